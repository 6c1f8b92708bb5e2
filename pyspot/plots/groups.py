"""Which algorithms are separated: the critical-difference diagram and the matrix of pairs."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from pyspot.arrays import Floats
from pyspot.classical import Test
from pyspot.comparison.pairs import Comparison
from pyspot.document import number
from pyspot.errors import counted
from pyspot.plots import style
from pyspot.plots.lead import Compared, lead_of
from pyspot.plots.scales import log_if_wide
from pyspot.plots.style import TEXT

# Inches below the axis: for the lines to move apart, and for each lane of bars.
_FAN, _LANE = 0.12, 0.065
_GAP, _OVERHANG = 0.024, 0.06  # shares of the axis: between two lines, and from its end to a name
_MOST_NAMED = 24


def critical_difference(result: Compared, ax: Axes | None = None) -> Axes:
    """Demšar's diagram: each algorithm hangs from its mean rank, or from its mean if the verdict rests on means.

    A bar joins algorithms of which no two are separated. The bars follow the verdict's pairs, whatever tested them.
    Lines that start too close are moved apart, so a bar crosses those of its members only. Pairs that are not
    separated and fit under no bar are counted below. Of more than 30 algorithms, the best 25 are drawn.

    Args:
        result: of `analyze` or `test`, or one of `Analysis.by_feature`.
        ax: where to draw. By default, in a new figure.

    Returns:
        The axes.

    References:
        Demšar (2006), Statistical comparisons of classifiers over multiple data sets, JMLR 7.
    """
    lead = lead_of(result, with_pairs=True)
    count = style.shown(len(lead.means), 30, 25)
    values = lead.means["mean"].to_numpy()[:count]
    names = style.fitted(lead.algorithms[:count], style.characters(0.27, ax), 3 if count <= 12 else 2)
    groups = _groups(lead, count)
    lanes = _lanes(groups)
    first_row = _FAN + _LANE * max(lanes, default=0) + 0.15
    depth = first_row + style.row_height(names) * (math.ceil(count / 2) - 0.5)
    ax = style.axes(ax, depth + 0.5)
    label = f"mean {lead.scale}" + _axis(ax, lead, values)
    ax.set_ylim(depth, 0)
    starts = (ax.transScale + ax.transLimits).transform(np.column_stack([values, np.zeros(count)]))[:, 0]
    lines = _moved_apart(starts)
    across = ax.get_yaxis_transform()  # x as a share of the axis, y in inches
    look: dict[str, Any] = {"transform": across, "clip_on": False, "color": "black", "in_layout": False}
    for place, name in enumerate(names):
        is_left = place < math.ceil(count / 2)
        y = first_row + style.row_height(names) * (place if is_left else count - 1 - place)
        end = -_OVERHANG if is_left else 1 + _OVERHANG
        path = [starts[place], lines[place], lines[place], end], [0, _FAN - 0.04, y, y]
        ax.plot(*path, linewidth=0.6, gid=f"algorithm-{place}", scalex=False, scaley=False, **look)
        side, shift = ("right", -2) if is_left else ("left", 2)
        placing: dict[str, Any] = {"xycoords": across, "textcoords": "offset points", "annotation_clip": False}
        ax.annotate(name, (end, y), (shift, 0), ha=side, va="center", **placing, **TEXT)
    for index, (group, lane) in enumerate(zip(groups, lanes, strict=True)):
        ends = [lines[group[0]] - 0.35 * _GAP, lines[group[-1]] + 0.35 * _GAP]
        height = [_FAN + _LANE * lane] * 2
        ax.plot(ends, height, lw=2.4, solid_capstyle="butt", gid=f"group-{index}", scalex=False, scaley=False, **look)
    if isinstance(result, Test) and result.pairwise == "nemenyi":
        label += f" (CD = {number(result.overall.least_difference, 3)})"
    notes = style.sentences(style.part_of(count, len(lead.means)), _without_bar(lead, groups, count))
    style.describe(ax, notes, title=label)
    if notes:
        style.make_room(ax, 1)
    return ax


def _groups(lead: Comparison, count: int) -> list[range]:
    """The cliques among the first `count` algorithms."""
    clipped = [range(group.start, min(group.stop, count)) for group in lead.cliques if group.start < count - 1]
    return [group for place, group in enumerate(clipped) if not place or group.stop > clipped[place - 1].stop]


def _lanes(groups: list[range]) -> list[int]:
    """For each bar the highest lane that is free. Bars that met end to end would read as one."""
    stops: list[int] = []
    lanes = []
    for group in groups:
        lanes.append(next((lane for lane, stop in enumerate(stops) if stop < group.start), len(stops)))
        stops[lanes[-1] : lanes[-1] + 1] = [group.stop]
    return lanes


def _axis(ax: Axes, lead: Comparison, values: Floats) -> str:
    """On top, with the best end on the left. Returns any words for its label."""
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.spines["top"].set_visible(True)
    ax.xaxis.tick_top()
    ax.set_yticks([])
    words, k = "", len(lead.means)
    if lead.on_ranks and values.max() <= k:  # ranks of single runs go beyond k
        high = k if len(values) == k else max(2, math.ceil(values.max()))
        ax.set_xticks(_rank_ticks(high, style.characters(0.18, ax)))
        ax.set_xticks(range(1, high + 1) if high <= 40 else [], minor=True)
        ax.set_xlim(1, high)
    else:
        words = log_if_wide(ax, "x", values, ticks=4)
        ax.update_datalim(np.column_stack([values, np.zeros(len(values))]))
        ax.autoscale_view()
        ax.set_xlim(*sorted(ax.get_xlim(), reverse=lead.maximize))
    return words


def _rank_ticks(last: int, room: int) -> list[int]:
    """Every rank if so many have room, and else both ends with round ones that keep clear of them."""
    if last <= room:
        return list(range(1, last + 1))
    step = 5 * math.ceil(last / (2.5 * room))
    return [1, *(tick for tick in range(step, last, step) if min(tick - 1, last - tick) >= 1.3 * last / room), last]


def _moved_apart(starts: Floats) -> Floats:
    """Places between 0 and 1, in the given order and at least `_GAP` apart, near those where the lines start."""
    steps = _GAP * np.arange(len(starts))
    rightwards = np.maximum.accumulate(starts - steps)
    leftwards = np.minimum.accumulate((starts - steps)[::-1])[::-1]
    return np.clip((rightwards + leftwards) / 2, 0, 1 - steps[-1]) + steps


def _without_bar(lead: Comparison, groups: list[range], count: int) -> str:
    if lead.control and count > 2:
        return "Only pairs with the control were tested"
    joined = np.zeros((count, count), dtype=bool)
    for group in groups:
        joined[group.start : group.stop, group.start : group.stop] = True
    separated = np.abs(lead.outcomes[:count, :count]) == 1
    left_over = int(np.triu(~separated & ~joined, 1).sum())
    return f"No bar fits {counted(left_over, 'further unseparated pair')}" if left_over else ""


def pair_matrix(result: Compared, ax: Axes | None = None) -> Axes:
    """The outcome of every pair, with the algorithms in the order of the ranking. Untested pairs are white.

    Args:
        result: of `analyze` or `test`, or one of `Analysis.by_feature`.
        ax: where to draw. By default, in a new figure.

    Returns:
        The axes.
    """
    lead = lead_of(result, with_pairs=True)
    outcomes, k = lead.outcomes, len(lead.means)
    if k <= _MOST_NAMED:
        names = style.fitted(lead.algorithms, style.characters(0.42, ax), 2 if k <= 12 else 1)
        ax = style.rows(ax, [f"{name} ({place})" for place, name in enumerate(names, 1)], 0.55)
        ticks = range(0, k, math.ceil(k / style.characters(0.14, ax)))
        ax.set_xticks(ticks, [str(place + 1) for place in ticks], **TEXT)
        ax.grid(False)
        for outcome, marker, colour in ((1, "+", "white"), (-1, "_", "black")):
            row, column = np.nonzero(outcomes == outcome)
            ax.plot(column, row, marker, color=colour, markersize=4, markeredgewidth=0.8)
        extent = -0.5, k - 0.5, k - 0.5, -0.5
    else:
        ax, extent = style.axes(ax, 3.2), (0.5, k + 0.5, k + 0.5, 0.5)
    colours = ["#D98000", "#E4E4E4", "#003A5C"]  # far apart in greyscale too
    ax.imshow(
        outcomes,
        cmap=ListedColormap(colours),
        vmin=-1.5,
        vmax=1.5,
        extent=extent,
        aspect="auto",
        interpolation="nearest",
    )
    style.legend(ax, [Patch(color=colour) for colour in colours[::-1]], ["row better", "not separated", "row worse"])
    style.describe(ax, "place in the ranking", "" if k <= _MOST_NAMED else "place in the ranking")
    return ax
