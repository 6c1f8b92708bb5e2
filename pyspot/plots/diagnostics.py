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
from pyspot.plots.style import BLUE, ORANGE, TEXT


def _points(ax: Axes, x: Floats, y: Floats) -> None:
    ax.plot(x, y, ".", color=BLUE, markersize=3 if len(x) > 100 else 5, rasterized=len(x) > 500)


def qq(values: Results | ArrayLike, ax: Axes | None = None, *, label: str = "") -> Axes:
    """Values against normal quantiles, with the line through the quartiles."""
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
    """The four diagnostics of R's `plot.lm`. Of very many residuals, an even selection with the extremes is drawn."""
    checks = analysis.assumptions
    if not len(checks.residuals):
        raise InputError("This analysis has no residuals.")
    figure = figure or style.new_figure(5)
    first, second, third, fourth = (style.tidy(ax) for ax in figure.subplots(2, 2).ravel())
    kept = np.argsort(checks.residuals, kind="stable")[style.thinned(len(checks.residuals))]
    fitted, standardized = checks.fitted[kept], checks.standardized
    for ax, x, y, labels in (
        (first, fitted, checks.residuals[kept], ("fitted value", "residual", "Residuals and fit")),
        (
            third,
            fitted,
            np.sqrt(np.abs(standardized[kept])),
            ("fitted value", "√|standardized residual|", "Scale and location"),
        ),
        (
            fourth,
            checks.leverages[kept],
            standardized[kept],
            ("leverage", "standardized residual", "Residuals and leverage"),
        ),
    ):
        _points(ax, x, y)
        style.describe(ax, *labels)
    for ax in (first, fourth):
        ax.axhline(0, color=ORANGE, linewidth=1, linestyle="--")
    fourth.set_xlim(0, 1.2 * checks.leverages.max())
    qq(standardized, second, label="standardized residual").set_title("Normal Q-Q", **TEXT)
    return figure


def variance_shares(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """Each component's share of the variance."""
    table = analysis.variances.table.dropna(subset="share")
    if not len(table):
        raise InputError("This analysis has no variance to share out.")
    ax = style.rows(ax, style.fitted(table["component"].tolist()), 0.7)
    bars = ax.barh(range(len(table)), 100 * table["share"], color=BLUE, height=0.6)
    ax.bar_label(bars, [percent(share) for share in table["share"]], padding=3, **TEXT)
    ax.set(xlim=(0, 116), xticks=range(0, 101, 25))
    style.describe(ax, "share of the variance (%)")
    return ax
