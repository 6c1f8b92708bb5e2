"""Estimates with their intervals: means, differences and predictions."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from pyspot.analysis import Analysis
from pyspot.arrays import Bools
from pyspot.classical import Test
from pyspot.document import confidence_level
from pyspot.errors import InputError, check_choice
from pyspot.plots import style
from pyspot.plots.lead import Compared, lead_of
from pyspot.plots.scales import log_if_wide
from pyspot.plots.style import BLUE, GREY, ORANGE

_MOST_PAIRS = 15


def _intervals(ax: Axes, frame: pd.DataFrame, column: str, filled: Bools | None = None) -> None:
    centre, lower, upper = frame.reindex(columns=[column, "lower", "upper"]).to_numpy(dtype=float).T
    places = np.arange(len(centre))
    filled = np.ones(len(centre), dtype=bool) if filled is None else filled
    bounded = np.isfinite(lower) & np.isfinite(upper)
    for place in places[np.isinf(upper)]:
        ax.axhline(place, color=GREY, linewidth=1.2)
    for chosen, colour, fill in ((filled, BLUE, BLUE), (~filled, GREY, "white")):
        drawn = chosen & bounded
        ax.hlines(places[drawn], lower[drawn], upper[drawn], color=colour, linewidth=1.2)
        ax.plot(centre[chosen], places[chosen], "o", color=colour, markerfacecolor=fill, markersize=4)


def _scale(ax: Axes, frame: pd.DataFrame, column: str, *also: float) -> str:
    limits = frame.filter(["lower", "upper", "run_lower", "run_upper"])
    return log_if_wide(ax, "x", frame[column], np.append(limits, also), ticks=4)


def means(result: Compared | pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The ranking: means or, if the verdict rests on ranks, mean ranks, with their intervals.

    An analysis has confidence intervals. A test has those of the minimal significant difference, if they separate
    the same pairs as its verdict. Of more than 40 algorithms, the best 30 are drawn.

    Args:
        result: of `analyze` or `test`, or one of `Analysis.by_feature`. Or a frame with names in its first column,
            and the columns mean, lower and upper.
        ax: where to draw. By default, in a new figure.

    Returns:
        The axes.
    """
    if isinstance(result, pd.DataFrame):
        frame, label, kind, on_ranks = result, "mean", "", False
    else:
        lead = lead_of(result)
        frame, label, on_ranks = lead.means, style.direction(f"mean {lead.scale}", lead.maximize), lead.on_ranks
        kind = f"{confidence_level(lead.alpha)} {lead.intervals}" if frame["lower"].notna().any() else ""
        if "comparison_lower" in frame:
            frame = frame.assign(lower=frame["comparison_lower"], upper=frame["comparison_upper"])
            kind = f"{confidence_level(lead.alpha)} paired-comparison intervals"
    top = frame.iloc[: style.shown(len(frame))]
    ax = style.rows(ax, style.row_names(top.iloc[:, 0].astype(str).tolist(), ax))
    label += "" if on_ranks else _scale(ax, top, "mean")
    _intervals(ax, top, "mean")
    style.describe(ax, label, title=style.sentences(style.part_of(len(top), len(frame)), kind))
    return ax


def differences(result: Compared | pd.DataFrame, ax: Axes | None = None, *, alpha: float = 0.05) -> Axes:
    """Differences of means or of mean ranks with their simultaneous intervals, as in a Tukey plot.

    Separated pairs are filled. Of more than 15 pairs, those with the best algorithm or the control are drawn.

    Args:
        result: of `analyze` or `test`, one of `Analysis.by_feature`, or a frame from `tukey_hsd`.
        ax: where to draw. By default, in a new figure.
        alpha: the level for a frame. A result has its own.

    Returns:
        The axes.
    """
    if isinstance(result, pd.DataFrame):
        frame, scale, on_ranks = result, "the means", False
    else:
        lead = lead_of(result, with_pairs=True)
        frame, alpha, scale, on_ranks = lead.pairs, lead.alpha, f"mean {lead.scale}", lead.on_ranks
        if isinstance(result, Test):
            scale = result.difference_scale
    total, room = len(frame), style.characters(0.5, ax)
    if total <= _MOST_PAIRS:
        names = style.fitted([*frame["a"], *frame["b"]], room - 2, 1)
        pairs = list(zip(names[:total], names[total:], strict=True))
        joint = " − " if max(len(a + b) for a, b in pairs) + 3 <= room else "\n− "
        labels, label = [a + joint + b for a, b in pairs], f"difference in {scale}"
    else:
        common, other = ("b", "a") if frame["b"].nunique() == 1 else ("a", "b")
        subject = frame[common].iloc[0]
        frame = frame[frame[common] == subject]
        frame = frame.iloc[: style.shown(len(frame))]
        name, *labels = style.row_names([subject, *frame[other]], ax)
        name = name.replace("\n", " ") if "…" in name else subject
        label = f"{name} − other, in {scale}" if common == "a" else f"other − {name}, in {scale}"
    ax = style.rows(ax, labels)
    label += "" if on_ranks else _scale(ax, frame, "difference", 0)
    ax.axvline(0, color="black", linewidth=0.8, linestyle="--")
    _intervals(ax, frame, "difference", frame["p"].to_numpy(dtype=float) < alpha)
    part = f"{len(frame)} of the {total:,} pairs" if len(frame) < total else ""
    style.describe(ax, label, title=style.sentences(part, "Filled: separated"))
    return ax


def predictions(analysis: Analysis, ax: Axes | None = None, *, feature_level: str | None = None) -> Axes:
    """Prediction intervals for the mean on a new instance, and for one run on it.

    Args:
        analysis: one on random instances, whose verdict rests on means.
        ax: where to draw. By default, in a new figure.
        feature_level: with features, the level to draw. By default, the first.

    Returns:
        The axes.
    """
    if analysis.ranked:
        raise InputError("Predictions need a verdict on means, and this one rests on ranks.")
    if (frame := analysis.predictions) is None:
        raise InputError("Predictions need random instances.")
    title = f"{confidence_level(analysis.alpha)} prediction intervals"
    if "level" in frame:
        feature_level = feature_level or frame["level"].iloc[0]
        check_choice("level", feature_level, frame["level"].unique())
        frame, title = frame[frame["level"] == feature_level], f"{title} with {feature_level}"
    top = frame.iloc[: style.shown(len(frame))]
    ax = style.rows(ax, style.row_names(top["algorithm"].tolist(), ax))
    label = f"{analysis.comparison.scale} on a new {analysis.units.kind}{_scale(ax, top, 'mean')}"
    if "run_lower" in top:
        ax.hlines(range(len(top)), top["run_lower"], top["run_upper"], color=ORANGE, linewidth=1, linestyle=":")
        handles = [Line2D([], [], color=BLUE), Line2D([], [], color=ORANGE, linestyle=":")]
        style.legend(ax, handles, ["mean", "one run"])
    _intervals(ax, top, "mean")
    style.describe(ax, label, title=style.sentences(style.part_of(len(top), len(frame)), title))
    return ax
