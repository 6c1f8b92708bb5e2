"""The numbers of an analysis, from which its words, tables and figures are made."""

from dataclasses import dataclass

import pandas as pd

from pyspot.analysis.assumptions import Assumptions
from pyspot.analysis.audit import Audit
from pyspot.analysis.basis import Basis
from pyspot.analysis.variances import Variances
from pyspot.comparison.pairs import Comparison
from pyspot.comparison.sampling import Units
from pyspot.data import Results


@dataclass(frozen=True, eq=False)
class Ranked:
    """The comparison on ranks.

    Attributes:
        comparison: the mean ranks, and the pairs with their median differences.
        fixed_effects: the tests of the terms, on ranks.
        dominant, share: any few units that supply this share of the interaction's sum of squares.
    """

    comparison: Comparison
    fixed_effects: pd.DataFrame
    dominant: list[str]
    share: float


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    """See `Analysis`."""

    read: str
    results: Results
    units: Units
    fixed_instances: bool
    grounds: Basis
    comparison: Comparison
    fixed_effects: pd.DataFrame
    ranked: Ranked | None
    by_feature: dict[str, Comparison]
    level_features: list[str]
    variances: Variances
    predictions: pd.DataFrame | None
    audit: Audit
    assumptions: Assumptions
    pair_method: str
    margin: float | None
    trim: float | None
    simplification: pd.DataFrame | None
    selected: str | None = None

    @property
    def basis(self) -> str:
        """What the verdict rests on: "means" or "ranks"."""
        return "ranks" if self.ranked else "means"

    @property
    def design(self) -> str:
        """SASP, SAMP, MASP or MAMP: a single algorithm or multiple, on a single problem instance or multiple."""
        n, k = self.results.cells.means.shape
        return f"{'M' if k > 1 else 'S'}A{'M' if n > 1 else 'S'}P"

    @property
    def alpha(self) -> float:
        """The level of the tests."""
        return self.comparison.alpha

    @property
    def means(self) -> pd.DataFrame:
        """Each algorithm's mean with its interval, best first, whatever the basis."""
        return self.comparison.means

    @property
    def pairs(self) -> pd.DataFrame:
        """The differences of the means, whatever the basis."""
        return self.comparison.pairs

    @property
    def lead(self) -> Comparison:
        """The comparison on which the verdict rests, with its `.means` and `.pairs`."""
        return self.ranked.comparison if self.ranked else self.comparison

    @property
    def lead_tests(self) -> pd.DataFrame:
        """The tests on which the verdict rests."""
        return self.ranked.fixed_effects if self.ranked else self.fixed_effects

    @property
    def variance_components(self) -> dict[str, float]:
        """The REML estimates by name. Without R there are none."""
        table = self.variances.table.dropna(subset="variance")
        return dict(zip(table["component"], table["variance"].tolist(), strict=True))
