"""The comparison that a figure follows, so that it agrees with the verdict."""

from pyspot.analysis import Analysis
from pyspot.classical import Test
from pyspot.comparison.pairs import Comparison
from pyspot.errors import InputError

Compared = Analysis | Test | Comparison


def lead_of(result: Compared, *, with_pairs: bool = False) -> Comparison:
    """The comparison on which the result's verdict rests."""
    found = result.lead if isinstance(result, Analysis | Test) else result
    if not isinstance(found, Comparison):
        raise InputError(f"Expected the result of analyze or test, not {type(result).__name__}.")
    if with_pairs and not len(found.pairs):
        raise InputError("This result has no pairs to draw.")
    return found
