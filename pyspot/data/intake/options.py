"""What a user can say about a table."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

Names = str | Sequence[str]


class TableOptions(TypedDict, total=False):
    """Keywords that say what a table holds. Column names match whatever their case or spacing.

    Args:
        response: the column of the measured value, if it is not named "value".
        algorithm: the column that names the algorithm, if it is not named "algorithm". Several are factors. False
            says that there is one algorithm, so that the columns of a wide table are its runs.
        instance: the column that names the instance, if it is not named "instance", or several that do so together.
            False says that there is one instance.
        feature: columns that describe the instances, such as their size.
        family: the column that groups related instances. Families are then the unit that is sampled.
        run: the column that numbers the replicates, if it has none of the usual names.
        success: a column that is false where a run failed.
        where: keep only the rows with these values, as {column: value} or {column: [values]}.
        ignore: columns that mean nothing for the analysis.
        maximize: whether higher values are better. By default lower ones are.
        failed: what to do with failed runs. "worst" counts them as worse than all others on their instance, "drop"
            leaves them out, and "par2" or "par10" counts them as 2 or 10 times the `cutoff`.
        cutoff: the time limit, where the response is a run time. A run that reached it has failed.
        precision: values at or below this are equal, as errors of 1e-10 and 1e-12 are both "solved".
        ok: the entries of the column "status" that mean a finished run, if they are not the usual words.
        case: "fold" or "keep", for names that differ only in case.
        wide: whether each algorithm has its own column, if that is not obvious.
        decimal: "." or ",", for numbers that leave it open.
    """

    response: str | None
    algorithm: Names | Literal[False] | None
    instance: Names | Literal[False] | None
    feature: Names
    family: str | None
    run: Names
    success: str | None
    where: Mapping[str, Any] | Names
    ignore: Names
    maximize: bool | None
    failed: str | None
    cutoff: float | None
    precision: float | None
    ok: Names
    case: str | None
    wide: bool
    decimal: str | None


def as_tuple(given: Any) -> tuple[str, ...]:
    """None, False, one name or several, as a tuple of names."""
    if given is None or given is False:
        return ()
    return (str(given),) if isinstance(given, str | int) else tuple(map(str, given))
