"""What `analyze` returns."""

from typing import Any

from pyspot.analysis import methods, sections, verdict
from pyspot.analysis.findings import Findings
from pyspot.comparison.provenance import heading, study_provenance
from pyspot.document import Document, Section, records


class Analysis(Findings, Document):
    """The verdict on some algorithms, and the evidence for it.

    `print` shows all of it, and `to_text()` what matters most. `means`, `pairs` and `fixed_effects` are always about
    the means. `lead` is the comparison on which the verdict rests.

    Attributes:
        results: the runs that were analysed.
        fixed_effects: the test of each algorithm factor, feature and interaction.
        ranked: if the basis is ranks, their `comparison` and `fixed_effects`. Otherwise None.
        by_feature: a comparison like `lead` for each level of the features on which the outcome depends.
        predictions: what to expect on a new instance, if the data are normal.
        audit: what the data hold and what they lack.
        assumptions: the checks of the model, and the transform that they recommend.
        selected: after `confirm`, the algorithm that had been chosen.
    """

    title = "Comparison of algorithms"

    @property
    def verdict(self) -> str:
        """The answer in plain words."""
        return " ".join(verdict.verdict(self))

    def heading(self) -> str:
        """The title of the page."""
        return heading(self.title, self.results)

    def opening(self) -> str:
        """What was read."""
        return self.read

    def sections(self) -> list[Section]:
        """The verdict, the ranking, and then the evidence."""
        return sections.sections(self)

    def brief(self) -> list[Section]:
        """The verdict, the ranking and any warning."""
        return sections.brief(self)

    def methods(self) -> str:
        """What was done, as a paragraph for a paper."""
        return methods.methods(self)

    def provenance(self) -> dict[str, str]:
        """The seed of the study, and the versions of R."""
        return {**self.variances.versions, **study_provenance(self.results)}

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        ranks = self.ranked and {
            "dominant": self.ranked.dominant,
            "share": self.ranked.share,
            "fixed_effects": records(self.ranked.fixed_effects),
            **self.ranked.comparison.to_dict(),
        }
        return {
            "read": self.read,
            "verdict": self.verdict,
            "basis": self.basis,
            "design": self.design,
            "scale": self.comparison.scale,
            "fixed_instances": self.fixed_instances,
            "margin": self.margin,
            "selected": self.selected,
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
