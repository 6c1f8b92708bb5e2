"""What an algorithm is given for one run, and what it gives back."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.random import Generator

from pyspot.arrays import Floats


@dataclass(slots=True)
class Run:
    algorithm: Any
    instance: Any
    budget: int | None
    rng: Generator
    replicate: int = 1
    maximize: bool = False


@dataclass(slots=True)
class Outcome:
    """The end of a run. `status` is "ok", or one of "error", "timeout", "nan" and "crash" with a `message`."""

    value: float
    solution: Floats | None = None
    evaluations: int | None = None
    status: str = "ok"
    message: str = ""


def failure(status: str, message: str) -> Outcome:
    return Outcome(float("nan"), status=status, message=message)


# The form that the runner knows: it yields (position in the runs, outcome) as runs finish.
RunMany = Callable[[Sequence[Run]], Iterator[tuple[int, Outcome]]]
