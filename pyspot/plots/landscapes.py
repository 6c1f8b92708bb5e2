"""Pictures of instances."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pyspot.errors import InputError
from pyspot.experiment import Design
from pyspot.plots import style
from pyspot.plots.style import BLUE, TEXT
from pyspot.problems import Instance

_MOST = 12


def instances(source: Instance | Sequence[Instance] | Design, figure: Figure | None = None) -> Figure:
    """Up to 12 instances: a curve in one dimension, contours in two, and the series behind a forecasting task.

    In more dimensions it draws the first two, through the optimum if that is known and else through the centre.

    Args:
        source: instances that are functions of real variables, or a design with such instances.
        figure: an empty one to draw in. By default, a new one.

    Returns:
        The figure.
    """
    if isinstance(source, Design):
        total = source.instance_count
        named = {source.instance_name(i): source.instance(i) for i in range(min(_MOST, total))}
    else:
        given = list(source) if isinstance(source, Sequence) else [source]
        total, named = len(given), {str(number): one for number, one in enumerate(given[:_MOST], 1)}
    if not named or not all(isinstance(one, Instance) for one in named.values()):
        raise InputError("Only instances that are functions of real variables can be drawn.")
    has_colour_bars = any(one.dimension > 1 and not hasattr(one, "series") for one in named.values())
    is_tight = has_colour_bars and style.characters() < 70
    columns = min(len(named), 2 if is_tight or len(named) == 4 else 3)
    lines = math.ceil(len(named) / columns)
    figure = figure or style.new_figure(0.3 + lines * (0.3 + min(3, 0.55 * style.current_width() / columns)))
    for place, (name, instance) in enumerate(
        zip(style.fitted(list(named), style.characters(0.7 / columns)), named.values(), strict=True), 1
    ):
        ax = style.tidy(figure.add_subplot(lines, columns, place))
        _draw(ax, instance)
        ax.set_title(name if total > 1 else "", **TEXT)
    if total > len(named):
        figure.suptitle(f"The first {len(named)} of {total:,} instances", **TEXT)
    return figure


def _draw(ax: Axes, instance: Instance) -> None:
    if (series := getattr(instance, "series", None)) is not None:
        ax.plot(series, color=BLUE, linewidth=0.8)
        return
    rng = None if instance.has_noise_free else np.random.default_rng(0)
    if instance.dimension == 1:
        x = np.linspace(instance.region[0, 0], instance.region[0, 1], 1200)
        ax.plot(x, instance.evaluate(x[:, None], rng), color=BLUE, linewidth=0.7)
        return
    optimum = getattr(instance, "optimum", None)
    x, y = np.meshgrid(*(np.linspace(lower, upper, 80) for lower, upper in instance.region[:2]))
    points = np.tile(instance.region.mean(axis=1) if optimum is None else optimum, (x.size, 1))
    points[:, 0], points[:, 1] = x.ravel(), y.ravel()
    contours = ax.contourf(x, y, instance.evaluate(points, rng).reshape(x.shape), 12, cmap="viridis")
    ax.figure.colorbar(contours, ax=ax).ax.tick_params(labelsize=style.FONT_SIZE)
    if optimum is not None:
        ax.plot(*optimum[:2], "+", color="white")
