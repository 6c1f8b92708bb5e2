"""The runs themselves: boxes, and a panel for each instance."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from pyspot.analysis import Analysis
from pyspot.arrays import Floats, Ints, observed_mean
from pyspot.classical import Test
from pyspot.comparison.sampling import best_first
from pyspot.data import Cells, Results
from pyspot.io import Source, read_results
from pyspot.numerics.layout import Layout
from pyspot.plots import style
from pyspot.plots.scales import log_if_wide
from pyspot.plots.style import BLUE, GREY, TEXT

Runs = Source | Analysis | Test
_PANELS_HEIGHT = 6.5  # inches, which leaves a caption room on a page


def results_of(source: Runs) -> Results:
    """The runs behind a result, or those in a table."""
    return source.results if isinstance(source, Analysis | Test) else read_results(source)


def order_of(source: Runs, cells: Cells) -> Ints:
    """The codes of the algorithms, in the order of the verdict or else of the means."""
    if isinstance(source, Analysis | Test):
        return pd.Index(cells.algorithms).get_indexer(pd.Index(source.lead.algorithms))
    return best_first(Layout.plain(cells.means), cells.sign)


def _spread(values: Floats, most: int) -> Ints:
    """Places of values from the lowest to the highest, evenly spread."""
    if len(values) <= most:
        return np.arange(len(values))
    return np.argsort(values, kind="stable")[np.linspace(0, len(values) - 1, most).round().astype(np.intp)]


def _boxes(ax: Axes, samples: list[Floats]) -> None:
    """A few collections for all boxes. `Axes.boxplot` makes seven artists for each, and draws every outlier."""
    rows = np.flatnonzero([len(values) for values in samples])
    if not len(rows):
        return
    low, middle, high = np.array([np.quantile(samples[row], [0.25, 0.5, 0.75]) for row in rows]).T
    whiskers, far_rows, far = [], [], []
    for row, first, third in zip(rows, low, high, strict=True):
        values = samples[row]
        inside = (values >= first - 1.5 * (third - first)) & (values <= third + 1.5 * (third - first))
        whiskers.append((values[inside].min(), values[inside].max()))
        outliers = np.unique(values[~inside])
        far += [outliers[style.thinned(len(outliers), 30)]]
        far_rows += [row] * len(far[-1])
    ax.hlines(rows, *np.transpose(whiskers), color=GREY, linewidth=0.8, zorder=1)
    corners = np.stack([np.array([low, high, high, low]).T, rows[:, None] + np.array([-0.3, -0.3, 0.3, 0.3])], axis=-1)
    ax.add_collection(PolyCollection(list(corners), facecolors="#CFE6F5", edgecolors=BLUE, linewidths=0.8, zorder=2))
    ax.vlines(middle, rows - 0.3, rows + 0.3, color="black", linewidth=1.4, zorder=3)
    ax.plot(np.concatenate(far), far_rows, ".", color=GREY, markersize=3)


def _by_algorithm(values: Floats, algorithms: Ints, order: Ints) -> list[Floats]:
    return [values[algorithms == code] for code in order]


def boxes(source: Runs, ax: Axes | None = None) -> Axes:
    """A box for each algorithm, over all runs. Whiskers reach the last run within 1.5 interquartile ranges.

    It reads best on ranks or on the scale-invariant error. Of more than 40 algorithms, the best 30 are drawn.

    Args:
        source: the result of `analyze` or `test`, or anything that `read_results` reads.
        ax: where to draw. By default, in a new figure.

    Returns:
        The axes.
    """
    results = results_of(source)
    cells = results.cells
    order = order_of(source, cells)[: style.shown(len(cells.algorithms))]
    part = style.part_of(len(order), len(cells.algorithms))
    ax = style.rows(ax, style.row_names([cells.algorithms[code] for code in order], ax), 0.7 if part else 0.55)
    samples = _by_algorithm(cells.values, cells.factors.codes, order)
    scale = log_if_wide(ax, "x", np.concatenate(samples))
    _boxes(ax, samples)
    style.describe(ax, style.direction(results.scale, cells.maximize) + scale, title=part)
    return ax


def per_instance(source: Runs, figure: Figure | None = None, *, points: bool | None = None) -> Figure:
    """A panel for each instance, with the runs of each algorithm. Each panel has its own axis.

    Of many instances, a selection from the lowest to the highest mean is drawn, and of more than 12 algorithms the
    best 10.

    Args:
        source: the result of `analyze` or `test`, or anything that `read_results` reads.
        figure: an empty one to draw in. By default, a new one.
        points: whether to draw points or boxes. By default, points for up to 5 runs.

    Returns:
        The figure.
    """
    results = results_of(source)
    cells = results.cells
    n, k = cells.means.shape
    order = order_of(source, cells)[: style.shown(k, 12, 10)]
    room = min(28, style.characters(0.38))
    labels = style.fitted([cells.algorithms[code] for code in order], room, 2 if len(order) <= 5 else 1)
    longest = max(len(line) for label in labels for line in label.split("\n"))
    height = 0.55 + style.row_height(labels) * max(2, len(order))
    columns = min(n, 2 if n == 4 else max(2, (style.characters() - longest) // 16))
    chosen = _spread(observed_mean(cells.means, 1), columns * min(5, max(1, int(_PANELS_HEIGHT / height))))
    lines = math.ceil(len(chosen) / columns)
    figure = figure or style.new_figure(0.5 + lines * height)
    names = style.fitted([cells.instances[code] for code in chosen], (style.characters(0.9) - longest) // columns, 1)
    as_points = cells.counts.max() <= 5 if points is None else points
    for place, (instance, name) in enumerate(zip(chosen, names, strict=True)):
        ax = style.rows(figure.add_subplot(lines, columns, place + 1), labels)
        ax.tick_params(labelleft=place % columns == 0)
        here = cells.run_instances == instance
        samples = _by_algorithm(cells.values[here], cells.factors.codes[here], order)
        log_if_wide(ax, "x", np.concatenate(samples), ticks=3)
        if as_points:
            rows = np.repeat(range(len(order)), [len(values) for values in samples])
            ax.plot(np.concatenate(samples), rows, "o", color=BLUE, markerfacecolor="none", markersize=3.5)
            ax.plot(cells.means[instance, order], range(len(order)), "--", color=GREY, linewidth=0.8)
        else:
            _boxes(ax, samples)
        ax.set_title(name, **TEXT)
    part = f"{len(chosen)} of {n:,} instances" if len(chosen) < n else ""
    if title := style.sentences(style.part_of(len(order), k), part):
        figure.suptitle(style.fitted([title], style.characters())[0], **TEXT)
    figure.supxlabel(style.fitted([style.direction(results.scale, cells.maximize)], style.characters())[0], **TEXT)
    return figure
