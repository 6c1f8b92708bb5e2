"""What `analyze` returns."""

from typing import Any

from pyspot.analysis.findings import Findings
from pyspot.analysis.methods import methods
from pyspot.analysis.sections import sections
from pyspot.analysis.verdict import verdict
from pyspot.comparison.provenance import study_provenance
from pyspot.document import Document, Section, records


class Analysis(Findings, Document):
    title = "Comparison of algorithms"

    @property
    def verdict(self) -> str:
        return " ".join(verdict(self))

    def opening(self) -> str:
        """What was read."""
        return self.read

    def sections(self) -> list[Section]:
        return sections(self)

    def methods(self) -> str:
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
            "read": self.read,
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
