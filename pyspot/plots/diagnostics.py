"""Residuals and variances."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from scipy import special

from pyspot.analysis import Analysis
from pyspot.arrays import Floats
from pyspot.data import Results
from pyspot.document import percent
from pyspot.errors import InputError
from pyspot.plots import style
from pyspot.plots.scales import log_if_wide
from pyspot.plots.style import BLUE, ORANGE, TEXT


def _points(ax: Axes, x: Floats, y: Floats) -> None:
    ax.plot(x, y, ".", color=BLUE, markersize=2 if len(x) > 100 else 4, rasterized=len(x) > 500)


def qq(values: Results | ArrayLike, ax: Axes | None = None, *, label: str = "") -> Axes:
    """Values against normal quantiles, with the line through the quartiles.

    Args:
        values: numbers, or a table of runs. Those that are not finite are left out.
        ax: where to draw. By default, in a new figure.
        label: what the values are.

    Returns:
        The axes.
    """
    if isinstance(values, Results):
        return qq(values.cells.values, ax, label=label or values.scale)
    ordered = np.sort(np.asarray(values, dtype=float).ravel())
    ordered = ordered[np.isfinite(ordered)]
    if not len(ordered):
        raise InputError("There is no value to draw.")
    ax, places = style.axes(ax), style.thinned(len(ordered), extremes=150)
    edge = 3 / 8 if len(ordered) <= 10 else 0.5  # as R's ppoints
    quantiles = special.ndtri((places + 1 - edge) / (len(ordered) + 1 - 2 * edge))
    _points(ax, quantiles, ordered[places])
    low, high = np.quantile(ordered, [0.25, 0.75])
    ends = quantiles[[0, -1]]
    ax.plot(ends, (low + high) / 2 + ends * (high - low) / 2 / special.ndtri(0.75), "--", color=ORANGE, linewidth=1)
    style.describe(ax, "normal quantile", label or "value")
    return ax


def residuals(analysis: Analysis, figure: Figure | None = None) -> Figure:
    """The four diagnostics of R's `plot.lm`. Of very many residuals, an even selection with the extremes is drawn.

    Args:
        analysis: the result of `analyze`.
        figure: an empty one to draw in. By default, a new one.

    Returns:
        The figure.
    """
    checks = analysis.assumptions
    if not len(checks.residuals):
        raise InputError("This analysis has no residuals.")
    figure = figure or style.new_figure(3.6)
    first, second, third, fourth = (style.tidy(ax) for ax in figure.subplots(2, 2).ravel())
    kept = np.argsort(checks.residuals, kind="stable")[style.thinned(len(checks.residuals))]
    fitted, standardized = checks.fitted[kept], checks.standardized
    for ax, x, y, labels in (
        (first, fitted, checks.residuals[kept], ("fitted value", "residual", "Residuals")),
        (
            third,
            fitted,
            np.sqrt(np.abs(standardized[kept])),
            ("fitted value", "√|standardized|", "Spread"),
        ),
        (
            fourth,
            checks.leverages[kept],
            standardized[kept],
            ("leverage", "standardized", "Leverage"),
        ),
    ):
        _points(ax, x, y)
        style.describe(ax, *labels)
    for ax in (first, third):
        log_if_wide(ax, "x", fitted, ticks=3)
        ax.autoscale_view()
    for ax in (first, fourth):
        ax.axhline(0, color=ORANGE, linewidth=1, linestyle="--")
    fourth.set_xlim(0, 1.2 * checks.leverages.max())
    qq(standardized, second, label="standardized").set_title("Normal Q-Q", **TEXT)
    return figure


def variance_shares(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """Each component's share of the variance.

    Args:
        analysis: the result of `analyze`.
        ax: where to draw. By default, in a new figure.

    Returns:
        The axes.
    """
    table = analysis.variances.table.dropna(subset="share")
    if not len(table):
        raise InputError("This analysis has no variance to share out.")
    ax = style.rows(ax, style.row_names(table["component"].tolist(), ax), 0.55)
    bars = ax.barh(range(len(table)), 100 * table["share"], color=BLUE, height=0.6)
    ax.bar_label(bars, [percent(share) for share in table["share"]], padding=3, **TEXT)
    ax.set(xlim=(0, 125), xticks=range(0, 101, 25))
    style.describe(ax, "share of the variance (%)")
    return ax
