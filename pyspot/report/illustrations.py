"""Which figures go with a result, and in which of its sections."""

import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, singledispatch
from typing import Any

import matplotlib

from pyspot import plots
from pyspot.analysis import Analysis
from pyspot.classical import Test
from pyspot.document import Document
from pyspot.errors import InputError
from pyspot.planning import Plan
from pyspot.racing import Race


@dataclass(frozen=True)
class Illustration:
    section: str
    name: str
    caption: str
    draw: Callable[[], Any]  # returns a figure or its axes

    def render(self, *formats: str, selectable: bool = False) -> list[bytes]:
        """With `selectable`, an SVG holds text and not outlines, so a browser's fonts supply any script."""
        settings: Any = {
            "svg.hashsalt": self.name,
            "svg.fonttype": "none" if selectable else "path",
            "pdf.fonttype": 42,
        }
        images = []
        with matplotlib.rc_context(settings), warnings.catch_warnings():
            if selectable:
                warnings.filterwarnings("ignore", "Glyph .* missing")
            figure = self.draw().figure
            for kind in formats:
                undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
                figure.savefig(image := io.BytesIO(), format=kind, dpi=200 if kind != "svg" else 150, metadata=undated)
                figure.set_layout_engine("none")  # the next format reuses this layout
                images.append(image.getvalue())
        return images


@singledispatch
def illustrations(result: object) -> list[Illustration]:
    if not isinstance(result, Document):
        raise InputError(f"Expected the result of analyze, test, race or plan, not {type(result).__name__}.")
    return []


def _chosen(result: object, *entries: tuple[object, str, str, Callable[..., Any], str]) -> list[Illustration]:
    return [
        Illustration(section, name, caption, partial(plot, result))
        for wanted, section, name, plot, caption in entries
        if wanted
    ]


_BOXES = "Boxes span the quartiles, and whiskers reach the last run within 1.5 box lengths."
_GROUPS = "No two algorithms that a bar joins are separated by the tests of pairs."
_MATRIX = "The outcome of every pair."


@illustrations.register
def _(analysis: Analysis) -> list[Illustration]:
    cells, lead = analysis.results.cells, analysis.lead
    n, k = cells.means.shape
    pairs, section = len(lead.pairs) > 0, "Ranks" if analysis.ranked else "Means and pairs"
    means = "Each algorithm's mean. Overlap is no test, since the instances move all algorithms together."
    by_differences = pairs and lead.pairs["lower"].notna().any()
    factors, features = (list(own.sizes) * own.crossed for own in (cells.factors, cells.features))
    factorial = partial(plots.interaction, x=factors[1], trace=factors[0]) if len(factors) > 1 else plots.interaction
    featured = partial(plots.interaction, x=features[0]) if features else plots.interaction
    return _chosen(
        analysis,
        (
            by_differences,
            "Verdict",
            "differences",
            plots.differences,
            f"Differences by {lead.procedure}. A pair is separated if its interval excludes zero.",
        ),
        (
            True,
            section if by_differences else "Verdict",
            "means",
            plots.means,
            means if k > 1 and n > 1 else "The mean.",
        ),
        (True, "Audit", "boxes", plots.boxes, f"All runs. {_BOXES}"),
        (n > 1, "Audit", "per-instance", plots.per_instance, "The runs on each instance."),
        (
            analysis.assumptions.residuals.any(),
            "Assumptions",
            "residuals",
            plots.residuals,
            "Residuals should show no pattern, and follow the line in the Q-Q plot.",
        ),
        (
            n > 1 and k > 1,
            "Model",
            "interaction",
            plots.interaction,
            "Lines that are not parallel show an interaction with the instances.",
        ),
        (len(factors) > 1, "Tests", "factors", factorial, "The first two factors, averaged over the rest."),
        (bool(features) and k > 1, "Tests", "features", featured, "The algorithms at each level of the first feature."),
        (
            analysis.variances.table["share"].count() > 1,
            "Variance components",
            "variance-shares",
            plots.variance_shares,
            "Where the variance comes from.",
        ),
        (pairs and k > 2 and not lead.control, section, "critical-difference", plots.critical_difference, _GROUPS),
        (pairs and k > 2, section, "pair-matrix", plots.pair_matrix, _MATRIX),
        (
            analysis.predictions is not None,
            "Predictions",
            "predictions",
            plots.predictions,
            f"What to expect on a new {analysis.units.kind}.",
        ),
    )


@illustrations.register
def _(test: Test) -> list[Illustration]:
    pairs, several = len(test.pairs) > 0, len(test.results.cells.instances) > 1
    return _chosen(
        test,
        (pairs, "Verdict", "critical-difference", plots.critical_difference, _GROUPS),
        (
            True,
            "Means and pairs",
            "means",
            plots.means,
            "The means, with the minimal significant difference if there is one.",
        ),
        (pairs, "Means and pairs", "pair-matrix", plots.pair_matrix, _MATRIX),
        (True, "Data", "boxes", plots.boxes, f"All runs. {_BOXES}"),
        (several, "Data", "per-instance", plots.per_instance, "The runs on each instance."),
    )


@illustrations.register
def _(race: Race) -> list[Illustration]:
    return _chosen(race, (True, "Verdict", "race", plots.race, "The course of the race."))


@illustrations.register
def _(plan: Plan) -> list[Illustration]:
    return _chosen(plan, (True, "Verdict", "power", plots.power_curves, "Power by the size of the study."))
