"""A tuning's progress, and what its model says about the parameters."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from pyspot.arrays import Floats
from pyspot.document import percent
from pyspot.errors import InputError
from pyspot.plots import style
from pyspot.plots.canvas import current_width
from pyspot.plots.style import BLUE, GREY, PALE
from pyspot.plots.ticks import power_of_ten
from pyspot.tuning import Choice, Integer, Tuning
from pyspot.tuning.parameters import Parameter

_MOST_EFFECTS = 6
_MOST_LABELS = 12


def tuning_progress(tuning: Tuning, ax: Axes | None = None) -> Axes:
    """The final model's score of each run's configuration, and of the one that led after each round.

    Args:
        tuning: what `tune` returned.
        ax: where to draw. By default, in a new figure.

    Returns:
        The axes.
    """
    ax, history, progress = style.axes(ax, 3.0), tuning.history, tuning.progress
    shown = history.iloc[style.thinned(len(history))]
    failed = shown["value"].isna()
    ax.plot(shown.index[~failed] + 1, shown["score"][~failed], ".", color="#AAAAAA", markersize=3)
    ax.plot(shown.index[failed] + 1, shown["score"][failed], "x", color=style.ORANGE, markersize=3)
    ax.plot(progress["runs"], progress["score"], drawstyle="steps-post", color=BLUE, linewidth=1.5)
    title = "Line: the leader. Crosses: failed runs" if failed.any() else "Line: the leader"
    style.describe(ax, "runs", "score above the winner's", title)
    return ax


def importance(tuning: Tuning, ax: Axes | None = None) -> Axes:
    """Each parameter's share of the model's variation.

    Args:
        tuning: what `tune` returned.
        ax: where to draw. By default, in a new figure.

    Returns:
        The axes.
    """
    table = tuning.importance.iloc[: style.shown(len(tuning.importance))]
    ax = style.rows(ax, style.fitted(table["parameter"].tolist(), 22))
    bars = ax.barh(range(len(table)), 100 * table["share"], 0.6, color=BLUE)
    ax.bar_label(bars, [percent(share) for share in table["share"]], padding=3, fontsize=8)
    ax.set_xlim(0, 135 * max(table["share"].max(), 0.01))
    style.describe(
        ax, "share of the variation (%)", title=style.part_of(len(table), len(tuning.importance), "parameters")
    )
    return ax


def main_effects(tuning: Tuning, figure: Figure | None = None) -> Figure:
    """The main effects of the six parameters that matter most, with 95% bands. A dashed line marks the winner.

    Args:
        tuning: what `tune` returned.
        figure: an empty figure to draw in. By default, a new one.

    Returns:
        The figure.
    """
    names, space = tuning.importance["parameter"].tolist()[:_MOST_EFFECTS], tuning.target.space
    columns = min(len(names), 3 if (figure.get_figwidth() if figure else current_width()) > 5 else 2)
    rows = math.ceil(len(names) / columns)
    figure = figure or style.new_figure(0.3 + 1.8 * rows)
    for place, name in enumerate(names):
        ax = style.tidy(figure.add_subplot(rows, columns, place + 1, sharey=figure.axes[0] if place else None))
        effect, parameter = tuning.explanation.main_effect(name), space[name]
        x = _places(parameter, effect["value"].tolist())
        ax.axhline(0, color=PALE, linewidth=0.8, zorder=0)
        if isinstance(parameter, Choice):
            ax.vlines(x, effect["lower"], effect["upper"], color=BLUE)
            ax.plot(x, effect["effect"], "o", color=BLUE, markersize=4)
            ax.set_xlim(-0.5, len(parameter.values) - 0.5)
        else:
            ax.fill_between(x, effect["lower"], effect["upper"], color=BLUE, alpha=0.2, linewidth=0)
            ax.plot(x, effect["effect"], color=BLUE)
        if name in tuning.best:
            ax.axvline(_places(parameter, [tuning.best[name]])[0], color=GREY, linewidth=0.8, linestyle="--", zorder=1)
        _scale(ax, ax.xaxis, parameter, ticks=3)
        ax.tick_params(labelsize=8, labelleft=place % columns == 0)
        style.describe(ax, name, "effect on the score" if place % columns == 0 else "", width=22)
    return figure


def response_surface(tuning: Tuning, ax: Axes | None = None) -> Axes:
    """The model's score along the winner's two most important parameters. Lighter is better, and a star the winner.

    Args:
        tuning: what `tune` returned.
        ax: where to draw. By default, in a new figure.

    Returns:
        The axes.

    Raises:
        InputError: if the winner has only one parameter.
    """
    surface = tuning.explanation.surface
    if surface is None:
        raise InputError("A response surface needs two parameters.")
    ax, parameters = (
        style.axes(ax, min(3.8, 0.85 * current_width())),
        [tuning.target.space[name] for name in surface.names],
    )
    edges = [_edges(parameter, grid) for parameter, grid in zip(parameters, (surface.x, surface.y), strict=True)]
    if np.isnan(surface.scores).any():
        ax.patch.set(hatch="///", edgecolor=GREY)
    mesh = ax.pcolormesh(*edges, surface.scores, cmap="viridis_r", rasterized=True)
    x, y = (_places(one, [tuning.best[name]]) for one, name in zip(parameters, surface.names, strict=True))
    ax.plot(x, y, "*", color="white", markeredgecolor="black", markersize=12, clip_on=False, zorder=3)
    for axis, parameter in zip((ax.xaxis, ax.yaxis), parameters, strict=True):
        _scale(ax, axis, parameter, ticks=4)
    bar = ax.figure.colorbar(mesh, ax=ax)
    bar.set_label("score above the winner's", **style.TEXT)
    bar.ax.tick_params(labelsize=8)
    style.describe(ax, *surface.names, width=30)
    return ax


def _places(parameter: Parameter, values: list[object]) -> Floats:
    """Where values lie on an axis."""
    return np.array([parameter.coordinate(value) for value in values] if isinstance(parameter, Choice) else values)


def _edges(parameter: Parameter, grid: Floats) -> Floats:
    """The borders of the cells around these coordinates."""
    if isinstance(parameter, Choice):
        return np.linspace(-0.5, len(grid) - 0.5, len(grid) + 1)
    return np.asarray(parameter.unrounded(np.concatenate([[0], (grid[1:] + grid[:-1]) / 2, [1]])))


def _scale(ax: Axes, axis: Axis, parameter: Parameter, ticks: int) -> None:
    """Let an axis show a parameter's own values."""
    is_x = axis is ax.xaxis
    if isinstance(parameter, Choice):
        labels = style.fitted([str(value) for value in parameter.values], 14, 1)
        places = range(0, len(labels), math.ceil(len(labels) / _MOST_LABELS))
        crowded = is_x and len(places) * max(map(len, labels)) > 16
        text = dict(style.TEXT, fontsize=8)
        if crowded:
            text |= {"rotation": 90 if len(places) > 5 else 35, "ha": "right", "rotation_mode": "anchor"}
        axis.set_ticks(places, [labels[place] for place in places], **text)
        return
    axis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10], integer=isinstance(parameter, Integer)))
    if parameter.log:
        linear, decades = axis.get_major_locator(), math.log10(parameter.high / parameter.low)
        (ax.set_xscale if is_x else ax.set_yscale)("log")
        logarithmic = LogLocator(subs=[1, 3] if decades < 2 else [1], numticks=ticks + 1)
        axis.set_major_locator(linear if decades < 1 else logarithmic)
        axis.set_minor_locator(NullLocator())
        if decades > 3:
            axis.set_major_formatter(FuncFormatter(power_of_ten))
            return
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value + 0.0:.10g}"))
