"""One finished or failed run, as it goes from a worker to the store."""

from collections.abc import Mapping
from typing import NamedTuple

from pyspot.data.status import Status

# The columns that every study's table has.
RUN_COLUMNS = ("algorithm", "instance", "replicate", "seed", "value", "evaluations", "status", "message", "seconds")


class RunRecord(NamedTuple):
    """A run has failed exactly if its status is not `Status.OK`.

    Attributes:
        evaluations: None where pyspot cannot count them.
        dimension: of the instance, if it has one.
        responses: further measurements by name.
        trace: the best value so far, as `traces.encode` writes it.
    """

    seed: int
    status: Status
    value: float
    seconds: float
    message: str = ""
    evaluations: int | None = None
    dimension: int | None = None
    responses: Mapping[str, float] | None = None
    trace: bytes | None = None
