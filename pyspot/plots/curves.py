"""Performance over budgets: the verdict, convergence, and distributions of run times."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, NullLocator

from pyspot.anytime import Curves, RunTimes
from pyspot.anytime.sample import ALL
from pyspot.errors import InputError, check_choice
from pyspot.plots import style

MOST_LINES = 8
MOST_PANELS = 24
_MARKS = 5  # on a line


def budget_verdict(result: Curves | RunTimes, ax: Axes | None = None) -> Axes:
    """For each pair, the budgets or time limits at which one of the two is shown to be ahead.

    Args:
        result: what `curves` returned. Of many pairs, those of the best algorithms are shown.
        ax: axes to draw on.

    Returns:
        The axes.
    """
    standings = result.standings
    names, budgets = standings.sample.cells.algorithms, standings.budgets
    if not len(standings.a):
        raise InputError("There is one algorithm, and so no pair to draw.")
    count = style.shown(len(standings.a), 15, 12)
    pairs = standings.in_order(_best(result, len(names)))[:count]
    short = style.fitted(names, style.characters(0.36, ax), 1)
    ax = style.rows(ax, [f"A: {short[standings.a[pair]]}\nB: {short[standings.b[pair]]}" for pair in pairs], 0.5)
    looks: dict[int, dict[str, Any]] = {
        1: {"facecolor": style.BLUE, "edgecolor": style.BLUE},
        -1: {"facecolor": "white", "edgecolor": style.ORANGE, "hatch": "/////"},
    }
    for row, pair in enumerate(pairs):
        ax.plot(budgets[[0, -1]], [row, row], color=style.GREY, linewidth=0.6, zorder=1)
        for outcome, first, last in standings.stretches(pair):
            width = budgets[last] - budgets[first]
            ax.barh(row, width, 0.5, left=budgets[first], zorder=2, **looks[outcome]).patches[0].sticky_edges.x.clear()
    _log(ax, "x")
    title = f"{count} of {len(standings.a):,} pairs" if count < len(standings.a) else ""
    style.describe(ax, result.progress.unit_name if isinstance(result, Curves) else "time limit", title=title)
    handles = [Patch(**looks[1]), Patch(**looks[-1]), Line2D([], [], color=style.GREY, linewidth=0.6)]
    style.legend(ax, handles, ["A ahead", "B ahead", "undecided"])
    return ax


def convergence(result: Curves, ax: Axes | None = None, *, level: str = ALL) -> Axes:
    """The mean best value by budget, with a confidence band for the class.

    Args:
        result: what `curves` returned.
        ax: axes to draw on.
        level: of the features, such as "dimension=5".

    Returns:
        The axes.
    """
    ax, names = style.axes(ax), _best(result)
    handles = _bands(ax, result, _at_level(result.convergence, level), names)
    style.describe(ax, result.progress.unit_name, f"best {result.progress.results.scale}", _title(result, level))
    _legend_with_stops(ax, result, handles, names)
    return ax


def convergence_per_function(result: Curves, figure: Figure | None = None, *, level: str | None = None) -> Figure:
    """A panel for each of the first 24 functions, families or instances, with the runs' median and quartiles.

    Args:
        result: what `curves` returned.
        figure: an empty figure to draw on.
        level: of the features, such as "dimension=5". By default, the first.

    Returns:
        The figure.
    """
    frame, names = result.per_function, _best(result)
    level = frame["level"].iloc[0] if level is None else level
    frame = _at_level(frame, level)
    functions = frame["function"].unique().tolist()
    count = min(len(functions), MOST_PANELS)
    columns = min(count, max(2, style.characters() // 16))
    rows = math.ceil(count / columns)
    figure = figure or style.new_figure(0.6 + rows * (0.95 if rows > 1 else 1.6))
    panels = figure.subplots(rows, columns, sharex=True, squeeze=False).ravel().tolist()
    for ax in panels[count:]:
        ax.remove()
    titles = style.fitted(functions[:count], style.characters(0.85 / columns), 1)
    for place, (ax, title) in enumerate(zip(panels, titles, strict=False)):
        handles = _bands(style.tidy(ax), result, frame[frame["function"] == functions[place]], names, ticks=3)
        ax.set_title(title, pad=2, **style.TEXT)
        ax.tick_params(labelbottom=place + columns >= count, pad=1, length=2)
    part = f"The first {count} of {len(functions):,}" if count < len(functions) else ""
    figure.suptitle(style.fitted([style.sentences(_title(result, level), part)], style.characters())[0], **style.TEXT)
    figure.supylabel(style.fitted([f"best {result.progress.results.scale}"], 26, 1)[0], **style.TEXT)
    style.legend(panels[columns - 1], handles, names, f"Budgets in {result.progress.unit_name}")
    return figure


def ecdf(result: Curves, ax: Axes | None = None, *, level: str = ALL) -> Axes:
    """The share of the targets that a run reaches within each budget.

    Args:
        result: what `curves` returned.
        ax: axes to draw on.
        level: of the features, such as "dimension=5".

    Returns:
        The axes.
    """
    ax, names = style.axes(ax), _best(result)
    handles = _lines(ax, _at_level(result.ecdf, level), "budget", "share", names)
    _log(ax, "x")
    ax.set_ylim(-0.02, 1.02)
    style.describe(ax, result.progress.unit_name, "share of targets reached", _title(result, level))
    _legend_with_stops(ax, result, handles, names)
    return ax


def cactus(result: RunTimes, ax: Axes | None = None) -> Axes:
    """The time within which each solver, and the virtual best, solves each number of instances.

    Args:
        result: what `curves` returned for run times.
        ax: axes to draw on.

    Returns:
        The axes.
    """
    ax, names, times = style.axes(ax), _best(result), result.times
    frame = result.cactus.assign(time=result.cactus["time"].clip(lower=times.resolution))
    handles = _lines(ax, frame, "solved", "time", names, drawstyle="steps-pre")
    names = [*names, result.virtual_best["algorithm"]]
    virtual = frame[frame["algorithm"] == names[-1]]
    handles += ax.plot(
        virtual["solved"], virtual["time"], color="#BBBBBB", linewidth=2.5, drawstyle="steps-pre", zorder=1
    )
    ax.axhline(times.cutoff, color=style.GREY, linewidth=0.5)
    _log(ax, "y")
    style.describe(ax, f"instances solved, of {times.sample.common.sum():,}", "time", _title(result))
    style.legend(ax, handles, names)
    return ax


def performance_profiles(result: RunTimes, ax: Axes | None = None) -> Axes:
    """The share of the instances that each solver solves within a factor of the best time (Dolan and Moré 2002).

    Args:
        result: what `curves` returned for run times.
        ax: axes to draw on.

    Returns:
        The axes.
    """
    ax, names = style.axes(ax), _best(result)
    frame = result.profiles[result.profiles["algorithm"].isin(names)]
    ends = frame.groupby("algorithm").tail(1).assign(ratio=2 * frame["ratio"].max())
    handles = _lines(ax, pd.concat([frame, ends]), "ratio", "share", names, drawstyle="steps-post")
    _log(ax, "x")
    ax.set_ylim(-0.02, 1.02)
    style.describe(ax, "ratio to the best time", "share of instances", _title(result))
    style.legend(ax, handles, names)
    return ax


def _best(result: Curves | RunTimes, most: int = MOST_LINES) -> list[str]:
    return (result.overview if isinstance(result, Curves) else result.solved)["algorithm"].tolist()[:most]


def _title(result: Curves | RunTimes, level: str = ALL) -> str:
    total = len(result.standings.sample.cells.algorithms)
    return style.sentences("" if level == ALL else level, style.part_of(min(total, MOST_LINES), total))


def _at_level(frame: pd.DataFrame, level: str) -> pd.DataFrame:
    if frame.empty:
        raise InputError("No instance has runs of every algorithm, so there is no curve for the class.")
    check_choice("level", level, frame["level"].unique())
    return frame[frame["level"] == level]


def _legend_with_stops(ax: Axes, result: Curves, lines: list[Line2D], names: list[str]) -> None:
    """A cross shows where a curve turns flat because its runs have ended."""
    stops = dict(zip(result.progress.sample.cells.algorithms, result.progress.stops, strict=True))
    cross: dict[str, Any] = {"marker": "x", "markersize": 8, "markeredgewidth": 1.4, "linestyle": "none"}
    stopped = [(stops[name], line) for name, line in zip(names, lines, strict=True) if np.isfinite(stops[name])]
    for budget, line in stopped:
        ax.plot(budget, np.interp(budget, *np.asarray(line.get_xydata()).T), color=line.get_color(), **cross)
    if stopped:
        lines, names = [*lines, Line2D([], [], color=style.GREY, **cross)], [*names, "most runs have ended"]
    style.legend(ax, lines, names)


def _log(ax: Axes, name: str, ticks: int = 7) -> None:
    """Over many decades, only some of them get a tick."""
    ax.set(**{f"{name}scale": "log"})
    axis = ax.xaxis if name == "x" else ax.yaxis
    low, high = axis.get_view_interval()
    if high > 10 * low:
        axis.set(major_locator=LogLocator(numticks=ticks), minor_locator=NullLocator())


def _lines(ax: Axes, frame: pd.DataFrame, x: str, y: str, names: Sequence[str], **look: Any) -> list[Line2D]:
    """A line for each name, with a few markers that are staggered between the lines."""
    lines = []
    for number, name in enumerate(names):
        rows = frame[frame["algorithm"] == name]
        rows = rows.iloc[style.thinned(len(rows))]
        places = (np.arange(_MARKS) + (number + 0.5) / len(names)) / _MARKS * len(rows)
        marked = np.unique(places.astype(int)).tolist() if len(rows) else None
        lines += ax.plot(rows[x], rows[y], markevery=marked, **(style.series(number) | look))
    return lines


def _bands(ax: Axes, result: Curves, frame: pd.DataFrame, names: Sequence[str], ticks: int = 7) -> list[Line2D]:
    """The limits follow the lines, since a band from few units can be wider than all else together."""
    lines = _lines(ax, frame, "budget", "value", names, markersize=2 + ticks / 5)
    _log(ax, "x", ticks)
    if result.progress.logarithmic:
        _log(ax, "y", ticks + 1)
    ax.margins(y=0.15)
    ax.set_ylim(ax.get_ylim())
    for name, line in zip(names, lines, strict=True):
        rows = frame[frame["algorithm"] == name]
        ax.fill_between(rows["budget"], rows["lower"], rows["upper"], color=line.get_color(), alpha=0.15, linewidth=0)
    return lines
