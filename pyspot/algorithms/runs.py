"""What an algorithm is given for one run, and what it gives back."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.random import Generator

from pyspot.arrays import Floats
from pyspot.data.status import Status


@dataclass(slots=True)
class Run:
    """One run that is to be made."""

    algorithm: Any
    instance: Any
    budget: int | None
    rng: Generator
    replicate: int = 1
    maximize: bool = False


@dataclass(slots=True)
class Outcome:
    """The end of a run. A function returns one to report a measure of its own, further responses or a failure.

    Attributes:
        value: the response. With a `solution` on an `Instance`, pyspot values that point instead.
        solution: the point that the run found.
        evaluations: how many it used, where pyspot cannot count them.
        status: "ok", or one of "error", "timeout", "nan" and "crash".
        message: why the run failed.
        responses: further numbers by name. Each becomes a column of the results.
        trace: pairs (evaluations, value) of the run's progress, where pyspot cannot see it.

    Examples:
        >>> Outcome(212.0, responses={"nodes": 5400}).responses
        {'nodes': 5400}
    """

    value: float
    solution: Floats | None = None
    evaluations: int | None = None
    status: Status | str = Status.OK
    message: str = ""
    responses: Mapping[str, float] | None = None
    trace: Any = None


def failure(status: Status, message: str) -> Outcome:
    """The outcome of a run that has no value."""
    return Outcome(float("nan"), status=status, message=message)


# The form that the runner knows: it yields (position in the runs, outcome) as runs finish.
RunMany = Callable[[Sequence[Run]], Iterator[tuple[int, Outcome]]]
