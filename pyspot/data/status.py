"""How a run ended, and the one definition of a failed run."""

from enum import StrEnum
from typing import Any

LARGEST_VALUE = 1e100  # squares of squares must still be floats


class Status(StrEnum):
    """How a run ended. The store and results.csv hold these words."""

    OK = "ok"
    ERROR = "error"  # the algorithm raised an error, or returned what cannot be its result
    TIMEOUT = "timeout"
    NAN = "nan"  # it ended without a usable value
    CRASH = "crash"  # its process died


def has_failed(finished: Any, value: Any) -> Any:
    """Whether a run has failed: it did not finish, or its value is missing, infinite or beyond `LARGEST_VALUE`.

    It takes single runs and arrays alike.

    >>> has_failed(True, 3.0), has_failed(True, float("inf")), has_failed(False, 3.0)
    (False, True, True)
    """
    return (finished & (abs(value) <= LARGEST_VALUE)) ^ True
