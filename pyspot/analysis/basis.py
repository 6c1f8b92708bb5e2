"""Whether a verdict rests on means or on ranks, and why."""

from dataclasses import dataclass

from pyspot.comparison.sampling import Units
from pyspot.data import Results
from pyspot.errors import InputError
from pyspot.numerics.basis import FEWEST_FOR_RANKS, Tails, tails
from pyspot.options import option


@dataclass(frozen=True)
class Basis:
    """`reason` is a sentence for the verdict, and `tails` are the figures behind it if the data decided."""

    on_ranks: bool
    reason: str = ""
    tails: Tails | None = None


def choose_basis(asked: str | None, results: Results, units: Units, fixed: bool) -> Basis:
    """Means need the data's support, unless ranks could show nothing or chance lies in the runs alone."""
    cells = results.cells
    if len(cells.algorithms) == 1 or (len(cells.instances) == 1 and not cells.stochastic):
        if asked == "ranks":
            raise InputError(
                f"{option('basis', 'ranks')} needs several algorithms, and several instances or runs that vary."
            )
        return Basis(False)
    few = len(units.names) < FEWEST_FOR_RANKS and not units.layout.fixed
    is_rank_transform = results.transform is not None and results.transform.name == "rank"
    if asked == "ranks" or (is_rank_transform and (not cells.complete or not (asked or few or fixed))):
        too_few = f" With only {units.count()}, ranks can separate no pair." if few else ""
        return Basis(True, f"The verdict rests on ranks within instances, as asked.{too_few}")
    if fixed:
        return Basis(False)
    if few:
        return Basis(
            False,
            f"With only {units.count()}, ranks can show nothing. So the verdict rests on means, and assumes that their "
            "differences are roughly normal, which so few cannot confirm.",
        )
    found = tails(units.layout)
    if found.look_normal:
        return Basis(False, "The verdict rests on means, whose differences look normal.", found)
    if found.kurtosis > found.limit:
        cause = "the differences have heavier tails than normal data"
    elif found.has_tied_pair:
        cause = f"two algorithms tie on every {units.kind}"
    else:
        cause = f"the size of the differences follows the level of the {units.kind}"
    if asked == "means":
        return Basis(
            False, f"The verdict rests on means, as asked. But {cause}, so the intervals may be too narrow.", found
        )
    return Basis(
        True, f"The verdict rests on ranks within instances, because {cause}. Intervals of means would not hold.", found
    )
