"""The numbers of an analysis, from which its words, tables and figures are made."""

from dataclasses import dataclass

import pandas as pd

from pyspot.analysis.assumptions import Assumptions
from pyspot.analysis.audit import Audit
from pyspot.analysis.variances import Variances
from pyspot.comparison.pairs import Comparison
from pyspot.comparison.sampling import Units
from pyspot.data import Results
from pyspot.numerics.layout import Layout


@dataclass(frozen=True, eq=False)
class Ranked:
    """The comparison on ranks, made because the `dominant` units supply this `share` of the interaction's squares."""

    dominant: list[str]
    share: float
    layout: Layout
    comparison: Comparison
    fixed_effects: pd.DataFrame


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    """It prints the verdict, then the evidence. `means`, `pairs` and `fixed_effects` are always about the means.

    `lead` is the comparison on which the verdict rests, and `by_feature` has one like it for each level of a feature
    that interacts with the algorithm.
    """

    read: str
    results: Results
    units: Units
    fixed_instances: bool
    comparison: Comparison
    fixed_effects: pd.DataFrame
    ranked: Ranked | None
    by_feature: dict[str, Comparison]
    variances: Variances
    predictions: pd.DataFrame | None
    audit: Audit
    assumptions: Assumptions
    pair_method: str
    trim: float | None
    simplification: pd.DataFrame | None
    selected: str | None = None

    @property
    def design(self) -> str:
        """SASP, SAMP, MASP or MAMP: a single algorithm or multiple, on a single problem instance or multiple."""
        n, k = self.results.cells.means.shape
        return f"{'M' if k > 1 else 'S'}A{'M' if n > 1 else 'S'}P"

    @property
    def alpha(self) -> float:
        return self.comparison.alpha

    @property
    def means(self) -> pd.DataFrame:
        return self.comparison.means

    @property
    def pairs(self) -> pd.DataFrame:
        return self.comparison.pairs

    @property
    def lead(self) -> Comparison:
        return self.ranked.comparison if self.ranked else self.comparison

    @property
    def lead_tests(self) -> pd.DataFrame:
        return self.ranked.fixed_effects if self.ranked else self.fixed_effects

    @property
    def variance_components(self) -> dict[str, float]:
        """The REML estimates by name. Without R there are none."""
        table = self.variances.table.dropna(subset="variance")
        return dict(zip(table["component"], table["variance"].tolist(), strict=True))
