"""What `analyze` returns."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from pyspot.analysis.assumptions import Assumptions
from pyspot.analysis.audit import Audit
from pyspot.analysis.variances import Variances
from pyspot.comparison.pairs import Comparison
from pyspot.comparison.provenance import study_provenance
from pyspot.comparison.sampling import Units
from pyspot.data import Results
from pyspot.document import Document, Section, records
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
class Analysis(Document):
    """It prints the verdict, then the evidence. `means`, `pairs` and `fixed_effects` are always about the means.

    `lead` is the comparison on which the verdict rests, and `by_feature` has one like it for each level of a feature
    that interacts with the algorithm.
    """

    title = "Comparison of algorithms"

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

    @property
    def verdict(self) -> str:
        from pyspot.analysis.verdict import verdict

        return " ".join(verdict(self))

    def sections(self) -> list[Section]:
        from pyspot.analysis.sections import sections

        return sections(self)

    def methods(self) -> str:
        from pyspot.analysis.methods import methods

        return methods(self)

    def provenance(self) -> dict[str, str]:
        return {**self.variances.versions, **study_provenance(self.results)}

    def to_dict(self) -> dict[str, Any]:
        ranks = self.ranked and {
            "dominant": self.ranked.dominant,
            "share": self.ranked.share,
            "fixed_effects": records(self.ranked.fixed_effects),
            **self.ranked.comparison.to_dict(),
        }
        return {
            "verdict": self.verdict,
            "design": self.design,
            "scale": self.comparison.scale,
            "fixed_instances": self.fixed_instances,
            "fixed_effects": records(self.fixed_effects),
            "variance_components": self.variance_components,
            "variances": {"table": records(self.variances.table), "note": self.variances.note},
            **self.comparison.to_dict(),
            "ranks": ranks,
            "by_feature": {level: comparison.to_dict() for level, comparison in self.by_feature.items()},
            "predictions": None if self.predictions is None else records(self.predictions),
            "audit": self.audit.to_dict(),
            "assumptions": list(self.assumptions.findings),
            "recommended_transform": self.assumptions.transform,
            "simplification": None if self.simplification is None else records(self.simplification),
        }
