"""Means, differences, groups and predictions."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from pyspot.analysis import Analysis
from pyspot.classical import Test
from pyspot.comparison.pairs import Comparison
from pyspot.document import confidence_level, number
from pyspot.errors import InputError, check_choice, counted
from pyspot.plots import style
from pyspot.plots.style import BLUE, GREY, ORANGE, PALE, TEXT

Compared = Analysis | Test | Comparison
_MOST_PAIRS = 15


def _comparison(result: Compared, *, with_pairs: bool = False) -> Comparison:
    """An analysis is drawn on the scale of its verdict."""
    found = result.lead if isinstance(result, Analysis) else result.comparison if isinstance(result, Test) else result
    if not isinstance(found, Comparison):
        raise InputError(f"Expected the result of analyze or test, not {type(result).__name__}.")
    if with_pairs and not len(found.pairs):
        raise InputError("This result has no pairs to draw.")
    return found


def _intervals(ax: Axes, centre: Any, lower: Any, upper: Any, marked: Any = None) -> None:
    places = np.arange(len(centre))
    marked = np.ones(len(centre), dtype=bool) if marked is None else marked
    bounded = np.isfinite(lower) & np.isfinite(upper)
    for place in places[np.isinf(upper)]:
        ax.axhline(place, color=GREY, linewidth=1.5)
    for chosen, colour, fill in ((marked, BLUE, BLUE), (~marked, GREY, "white")):
        ax.hlines(
            places[chosen & bounded], lower[chosen & bounded], upper[chosen & bounded], color=colour, linewidth=1.5
        )
        ax.plot(centre[chosen], places[chosen], "o", color=colour, markerfacecolor=fill, markersize=5)


def means(result: Compared | pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Means with their intervals: of confidence for an analysis, of the minimal significant difference for a test.

    A frame needs names in its first column, and the columns mean, lower and upper.
    """
    if isinstance(result, pd.DataFrame):
        frame, label, kind = result, "mean", ""
    else:
        comparison = _comparison(result)
        frame, label = comparison.means, style.direction(f"mean {comparison.scale}", comparison.maximize)
        kind = f"{confidence_level(comparison.alpha)} {comparison.intervals}" if frame["lower"].notna().any() else ""
        if "comparison_lower" in frame:
            frame = frame.assign(lower=frame["comparison_lower"], upper=frame["comparison_upper"])
            kind = f"{confidence_level(comparison.alpha)} paired-comparison intervals"
    top = frame.iloc[: style.shown(len(frame))]
    ax = style.rows(ax, style.fitted(top.iloc[:, 0].astype(str).tolist()))
    _intervals(ax, *(top[name].to_numpy(dtype=float) for name in ("mean", "lower", "upper")))
    style.describe(ax, label, title=". ".join(filter(None, [style.part_of(len(top), len(frame)), kind])))
    return ax


def differences(result: Compared | pd.DataFrame, ax: Axes | None = None, *, alpha: float = 0.05) -> Axes:
    """Differences with their simultaneous intervals, as in a Tukey plot. Separated pairs are filled.

    Of many pairs, those with the best algorithm or the control are drawn. `alpha` is for a frame from `tukey_hsd`.
    """
    if isinstance(result, pd.DataFrame):
        frame, scale = result, "the means"
    else:
        comparison = _comparison(result, with_pairs=True)
        frame, alpha = comparison.pairs, comparison.alpha
        scale = result.difference_scale if isinstance(result, Test) else comparison.scale
    total, title = len(frame), "Filled points are separated pairs"
    if total <= _MOST_PAIRS:
        names = style.fitted([*frame["a"], *frame["b"]], 30, 1)
        joint = " − " if max(map(len, names)) <= 14 else "\n− "
        labels, label = (
            [a + joint + b for a, b in zip(names[:total], names[total:], strict=True)],
            f"difference in {scale}",
        )
    else:
        common, other = ("b", "a") if frame["b"].nunique() == 1 else ("a", "b")
        subject = frame[common].iloc[0]
        frame = frame[frame[common] == subject]
        frame = frame.iloc[: style.shown(len(frame))]
        name, *labels = style.fitted([subject, *frame[other]])
        label = f"{name} − other, in {scale}" if common == "a" else f"other − {name}, in {scale}"
        title += f". Shown: {len(frame)} of the {total:,} pairs" * (len(frame) < total)
    ax = style.rows(ax, labels)
    ax.axvline(0, color="black", linewidth=0.8, linestyle="--")
    centre, lower, upper, p = frame.reindex(columns=["difference", "lower", "upper", "p"]).to_numpy(dtype=float).T
    _intervals(ax, centre, lower, upper, p < alpha)
    style.describe(ax, label, title=title)
    return ax


def critical_difference(result: Compared, ax: Axes | None = None) -> Axes:
    """Each algorithm hangs from its mean. A bar joins algorithms of which no two are separated.

    The bars cross the algorithms' own lines, not the axis, so that equal means cannot put an outsider under one.
    """
    comparison = _comparison(result, with_pairs=True)
    count = style.shown(len(comparison.means), 30, 25)
    values = comparison.means["mean"].to_numpy()[:count]
    clipped = [range(group.start, min(group.stop, count)) for group in comparison.cliques if group.start < count - 1]
    groups = [group for i, group in enumerate(clipped) if not i or group.stop > clipped[i - 1].stop]
    lanes: list[int] = []  # where each one's last bar ends
    placed = []
    for group in groups:
        lane = next((i for i, stop in enumerate(lanes) if stop <= group.start), len(lanes))
        lanes[lane : lane + 1] = [group.stop]
        placed.append(lane)
    ax = style.rows(ax, style.fitted(comparison.algorithms[:count]), 1.4)
    reach = (values[-1] - values[0]) or (abs(values[0]) or 1.0) * (-0.1 if comparison.maximize else 0.1)
    gap = reach * min(0.06, 0.7 / max(1, len(lanes)))
    edge = values[0] - gap * (len(lanes) + 1)
    for row, value in enumerate(values):
        ax.plot([edge, value, value], [row, row, -1], color=GREY, linewidth=0.7)
    for group, lane in zip(groups, placed, strict=True):
        x = values[0] - gap * (len(lanes) - lane)
        ax.plot(
            [x, x],
            [group.start - 0.15, group.stop - 0.85],
            color=BLUE,
            linewidth=3.5,
            solid_capstyle="butt",
            gid="group",
        )
    ax.plot(values, range(count), "o", color="black", markersize=3)
    ax.set(xlim=(edge, values[0] + 1.04 * reach), ylim=(count - 0.4, -1))
    ends = sorted([values[0] - 0.02 * reach, values[0] + 1.04 * reach])
    ax.set_xticks([tick for tick in ax.xaxis.get_major_locator().tick_values(*ends) if ends[0] <= tick <= ends[1]])
    ax.grid(False)
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.spines["top"].set(visible=True, bounds=ends)
    ax.xaxis.tick_top()
    ax.ticklabel_format(axis="x", style="plain" if 1e-3 < np.abs(values).max() < 1e9 else "sci", useOffset=False)
    joined = np.zeros((count, count), dtype=bool)
    for group in groups:
        joined[group.start : group.stop, group.start : group.stop] = True
    unjoined = int(np.triu((comparison.outcomes[:count, :count] == 0) & ~joined).sum())
    notes = ["Bars join algorithms that are not separated", style.part_of(count, len(comparison.means))]
    notes.append(f"No bar fits {counted(unjoined, 'further such pair')}" * bool(unjoined))
    if isinstance(result, Test) and result.pairwise == "nemenyi":
        notes.append(f"Critical difference: {number(result.overall.least_difference, 3)}")
    style.describe(ax, ". ".join(filter(None, notes)), title=f"mean {comparison.scale}")
    return ax


def pair_matrix(result: Compared, ax: Axes | None = None) -> Axes:
    """The outcome of every pair, with the algorithms in the order of their means."""
    comparison = _comparison(result, with_pairs=True)
    outcomes, k = comparison.outcomes, len(comparison.means)
    if k <= 24:
        labels = [f"{name} (#{place})" for place, name in enumerate(style.fitted(comparison.algorithms, 24), 1)]
        ax = style.rows(ax, labels)
        ax.set_xticks(range(k), [str(place) if k <= 12 or place % 2 else "" for place in range(1, k + 1)], **TEXT)
        ax.grid(False)
        for outcome, marker, colour in ((1, "+", "white"), (-1, "_", "black")):
            row, column = np.nonzero(outcomes == outcome)
            ax.plot(column, row, marker, color=colour, markersize=5)
        extent = -0.5, k - 0.5, k - 0.5, -0.5
    else:
        ax, extent = style.axes(ax, 4.6), (0.5, k + 0.5, k + 0.5, 0.5)
    colours = ["#E69F00", PALE, "#004C78"]
    ax.imshow(
        outcomes,
        cmap=ListedColormap(colours),
        vmin=-1.5,
        vmax=1.5,
        extent=extent,
        aspect="auto",
        interpolation="nearest",
    )
    style.legend(ax, [Patch(color=colour) for colour in colours[::-1]], ["row wins", "not separated", "row loses"])
    style.describe(ax, "place by mean", "place by mean" * (k > 24))
    return ax


def predictions(analysis: Analysis, ax: Axes | None = None, *, feature_level: str | None = None) -> Axes:
    """What to expect on a new instance. With features, at one of their levels: by default the first."""
    if (frame := analysis.predictions) is None:
        raise InputError("Predictions need random instances.")
    title = f"{confidence_level(analysis.alpha)} prediction intervals"
    if "level" in frame:
        check_choice("level", feature_level := feature_level or frame["level"].iloc[0], frame["level"].unique())
        frame, title = frame[frame["level"] == feature_level], f"{title} with {feature_level}"
    top = frame.iloc[: style.shown(len(frame))]
    ax = style.rows(ax, style.fitted(top["algorithm"].tolist()), 1.2)
    if "run_lower" in top:
        ax.hlines(range(len(top)), top["run_lower"], top["run_upper"], color=ORANGE, linewidth=1, linestyle=":")
        handles = [Line2D([], [], color=BLUE), Line2D([], [], color=ORANGE, linestyle=":")]
        style.legend(ax, handles, ["mean", "one run"])
    _intervals(ax, *(top[name].to_numpy(dtype=float) for name in ("mean", "lower", "upper")))
    label = f"{analysis.comparison.scale} on a new {analysis.units.kind}"
    style.describe(ax, label, title=". ".join(filter(None, [style.part_of(len(top), len(frame)), title])), width=40)
    return ax
