"""Which figures go with a result, and in which of its sections."""

import io
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial, singledispatch
from typing import Any

import matplotlib
from matplotlib.axes import Axes

from pyspot import plots
from pyspot.analysis import Analysis
from pyspot.classical import Test
from pyspot.comparison.pairs import Comparison
from pyspot.document import Document, confidence_level, markup
from pyspot.errors import InputError
from pyspot.options import FIGURE_WIDTH
from pyspot.planning import Plan
from pyspot.plots import style
from pyspot.racing import Race


@dataclass(frozen=True)
class Illustration:
    """A figure that is drawn when it is needed.

    Attributes:
        section: the title of the section that shows it.
        name: part of its file's name.
        draw: returns the figure or its axes.
    """

    section: str
    name: str
    caption: str
    draw: Callable[[], Any]

    def render(self, *formats: str, selectable: bool = False, width: float = FIGURE_WIDTH) -> list[bytes]:
        """The figure in each format, `width` inches wide.

        With `selectable`, an SVG holds text and not outlines, so a browser's fonts supply any script.
        """
        settings: Any = {"svg.hashsalt": self.name, "svg.fonttype": "none" if selectable else "path"}
        images = []
        with matplotlib.rc_context(settings), warnings.catch_warnings(), plots.figure_width(width):
            if selectable:
                warnings.filterwarnings("ignore", "Glyph .* missing")
            figure = self.draw().figure
            for kind in formats:
                undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
                figure.savefig(image := io.BytesIO(), format=kind, dpi=200 if kind == "svg" else 300, metadata=undated)
                figure.set_layout_engine("none")  # the next format reuses this layout
                images.append(image.getvalue())
        return images


@singledispatch
def illustrations(result: object) -> list[Illustration]:
    """The figures of a result."""
    if not isinstance(result, Document):
        raise InputError(f"Expected a result, such as that of analyze or test, not {type(result).__name__}.")
    return []


def _values(scale: str) -> str:
    return "values" if scale == "value" else f"values of {scale}"


def _basis(lead: Comparison) -> str:
    return "ranks" if lead.on_ranks else _values(lead.scale)


def _groups(result: Analysis | Test | Comparison, lead: Comparison, section: str) -> Illustration:
    caption = (
        f"Mean {_basis(lead)}, with the best on the left. A bar joins algorithms of which no two are separated, "
        f"at the level {lead.alpha:g}, by {lead.procedure}."
    )
    return Illustration(section, "critical-difference", caption, partial(plots.critical_difference, result))


def _matrix(lead: Comparison) -> Illustration:
    caption = (
        f"The outcome of every pair, by {lead.procedure}. The algorithms are in the order of their mean {_basis(lead)}."
    )
    return Illustration("Ranking", "pair-matrix", caption, partial(plots.pair_matrix, lead))


def _means(lead: Comparison, section: str, caveat: str = "") -> Illustration:
    caption = f"Mean {_basis(lead)}."
    if lead.means["lower"].notna().any():
        kind = "paired-comparison intervals" if "comparison_lower" in lead.means else lead.intervals
        caption = f"Mean {_basis(lead)}, with {confidence_level(lead.alpha)} {kind}. {caveat}".strip()
    return Illustration(section, "means", caption, partial(plots.means, lead))


def _runs(result: Analysis | Test, boxes: str, panels: str) -> Iterator[Illustration]:
    values = _values(result.results.scale)
    caption = (
        f"The {values} in all runs. Boxes span the quartiles, "
        "and whiskers reach the last run within 1.5 interquartile ranges."
    )
    yield Illustration(boxes, "boxes", caption, partial(plots.boxes, result))
    if len(result.results.cells.instances) > 1:
        caption = f"The {values} on single instances. Each panel has its own axis."
        yield Illustration(panels, "per-instance", caption, partial(plots.per_instance, result))


def _ranking(analysis: Analysis) -> Iterator[Illustration]:
    lead = analysis.lead
    has_pairs, has_limits = len(lead.pairs) > 0, len(lead.pairs) > 0 and lead.pairs["lower"].notna().any()
    if has_limits:
        caption = (
            f"Differences in mean {_basis(lead)}, by {lead.procedure}. "
            f"The {confidence_level(lead.alpha)} intervals hold for all pairs at once, and a pair is separated if its "
            "interval excludes zero."
        )
        yield Illustration("Verdict", "differences", caption, partial(plots.differences, analysis))
    if has_pairs and len(lead.means) > 2 and not lead.control:
        yield _groups(analysis, lead, "Verdict")
    caveat = "Overlap is no test of a pair." if has_pairs and "comparison_lower" not in lead.means else ""
    yield _means(lead, "Ranking" if has_limits else "Verdict", caveat)
    if has_pairs and len(lead.means) > 2:
        yield _matrix(lead)


def _levels(analysis: Analysis) -> Iterator[Illustration]:
    for place, (level, lead) in enumerate(analysis.by_feature.items(), 1):
        has_groups = len(lead.means) > 2 and not lead.control
        figure = _groups(lead, lead, "By feature") if has_groups else _means(lead, "By feature")
        caption = f"With {level}: {figure.caption[0].lower()}{figure.caption[1:]}"
        yield Illustration("By feature", _level_name("level", place, level), caption, partial(_titled, figure, level))


def _titled(figure: Illustration, title: str) -> Axes:
    ax: Axes = figure.draw()
    lines = style.fitted([title], style.characters(0.9))[0]
    ax.figure.suptitle(lines, fontweight="bold", **style.TEXT)
    style.make_room(ax, 1.5 + lines.count("\n"))
    return ax


def _level_name(kind: str, place: int, level: str) -> str:
    """The number keeps levels apart that differ only in what a file's name cannot hold."""
    return markup.slug(f"{kind} {place} {level[:40]}")


def _interactions(analysis: Analysis) -> Iterator[Illustration]:
    cells, shows = analysis.results.cells, f"Mean {_values(analysis.results.scale)}"
    draw = partial(plots.interaction, analysis)
    if len(cells.algorithms) == 1:
        return
    factors, features = list(cells.factors.sizes), list(cells.features.sizes)
    if cells.factors.crossed and len(factors) > 1:
        caption = f"{shows} by {factors[0]} and {factors[1]}, averaged over all else."
        yield Illustration("Tests", "factors", caption, partial(draw, x=factors[1], trace=factors[0]))
    for place, feature in enumerate(features if cells.features.crossed else [], 1):
        name = "features" if place == 1 else f"features-{place}"
        section = "By feature" if analysis.by_feature else "Tests"
        yield Illustration(section, name, f"{shows} at each level of {feature}.", partial(draw, x=feature))
    if len(cells.instances) > 1:
        caption = f"{shows} across the instances. Lines that are not parallel show an interaction."
        yield Illustration("Model", "interaction", caption, draw)


def _predictions(analysis: Analysis) -> Iterator[Illustration]:
    if analysis.ranked or analysis.predictions is None:
        return
    caption = f"The {_values(analysis.results.scale)} to expect on a new {analysis.units.kind}"
    if "level" not in analysis.predictions:
        yield Illustration("Predictions", "predictions", f"{caption}.", partial(plots.predictions, analysis))
        return
    for place, level in enumerate(analysis.predictions["level"].unique(), 1):
        draw = partial(plots.predictions, analysis, feature_level=level)
        yield Illustration("Predictions", _level_name("predictions", place, level), f"{caption} with {level}.", draw)


def _checks(analysis: Analysis) -> Iterator[Illustration]:
    values = f"the {_values(analysis.results.scale)}"
    if analysis.variances.table["share"].count() > 1:
        caption = f"Where the variance of {values} comes from."
        yield Illustration("Variance components", "variance-shares", caption, partial(plots.variance_shares, analysis))
    if analysis.assumptions.residuals.any():
        caption = f"Residuals of {values}. Normal ones show no pattern, and follow the line in the Q-Q plot."
        yield Illustration("Assumptions", "residuals", caption, partial(plots.residuals, analysis))


@illustrations.register
def _(analysis: Analysis) -> list[Illustration]:
    return [
        *_ranking(analysis),
        *_levels(analysis),
        *_interactions(analysis),
        *_runs(analysis, "Audit", "Single instances"),
        *_predictions(analysis),
        *_checks(analysis),
    ]


@illustrations.register
def _(test: Test) -> list[Illustration]:
    lead = test.lead
    has_groups = len(lead.pairs) > 0 and not lead.control
    return [
        *([_groups(test, lead, "Verdict")] if has_groups else []),
        _means(lead, "Ranking" if has_groups else "Verdict"),
        *([_matrix(lead)] if len(lead.pairs) else []),
        *_runs(test, "Data", "Data"),
    ]


@illustrations.register
def _(race: Race) -> list[Illustration]:
    return [Illustration("Verdict", "race", "The course of the race.", partial(plots.race, race))]


@illustrations.register
def _(plan: Plan) -> list[Illustration]:
    return [Illustration("Verdict", "power", "Power by the size of the study.", partial(plots.power_curves, plan))]
