"""The runs themselves: boxes, panels and interaction plots."""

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
from pyspot.data import Cells, Factors, Results
from pyspot.errors import check_choice
from pyspot.io import Source, read_results
from pyspot.numerics.layout import Layout
from pyspot.plots import style
from pyspot.plots.style import BLUE, GREY, TEXT

Runs = Source | Analysis | Test


def _results(source: Runs) -> Results:
    return source.results if isinstance(source, Analysis | Test) else read_results(source)


def _order(source: Runs, cells: Cells) -> Ints:
    """Best first, as in the tables."""
    if isinstance(source, Analysis | Test):
        return pd.Index(cells.algorithms).get_indexer(pd.Index(source.means["algorithm"]))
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
    """A box for each algorithm, over all runs. It reads best on ranks or on the scale-invariant error."""
    results = _results(source)
    cells = results.cells
    order = _order(source, cells)[: style.shown(len(cells.algorithms))]
    ax = style.rows(ax, style.fitted([cells.algorithms[code] for code in order]))
    _boxes(ax, _by_algorithm(cells.values, cells.factors.codes, order))
    style.describe(
        ax, style.direction(results.scale, cells.maximize), title=style.part_of(len(order), len(cells.algorithms))
    )
    return ax


def per_instance(source: Runs, figure: Figure | None = None, *, points: bool | None = None) -> Figure:
    """A panel for each instance, with a box or the `points` for each algorithm. Points are the default up to 5 runs.

    Of many instances, a selection from the lowest to the highest mean is drawn.
    """
    results = _results(source)
    cells = results.cells
    order = _order(source, cells)[: style.shown(len(cells.algorithms), 12, 10)]
    labels = style.fitted([cells.algorithms[code] for code in order], 22)
    height = 0.6 + style.row_height(labels) * 0.9 * len(order)
    columns = min(len(cells.instances), 2 if max(map(len, labels)) > 14 or len(cells.instances) == 4 else 3)
    chosen = _spread(observed_mean(cells.means, 1), columns * min(4, max(1, int(8 / height))))
    lines = math.ceil(len(chosen) / columns)
    figure = figure or style.new_figure(0.7 + lines * max(1.1, height))
    names = style.fitted([cells.instances[i] for i in chosen], 18, 1)
    for place, (instance, name) in enumerate(zip(chosen, names, strict=True)):
        ax = style.rows(
            figure.add_subplot(lines, columns, place + 1), labels if place % columns == 0 else [""] * len(labels)
        )
        own = cells.run_instances == instance
        samples = _by_algorithm(cells.values[own], cells.factors.codes[own], order)
        if cells.counts.max() <= 5 if points is None else points:
            rows = np.repeat(range(len(order)), [len(values) for values in samples])
            ax.plot(np.concatenate(samples), rows, "o", color=BLUE, markerfacecolor="none", markersize=4)
            ax.plot(cells.means[instance, order], range(len(order)), "--", color=GREY, linewidth=0.8)
        else:
            _boxes(ax, samples)
        ax.locator_params(axis="x", nbins=2)
        ax.tick_params(axis="x", labelsize=8)
        ax.set_title(name, **TEXT)
    parts = [style.part_of(len(order), len(cells.algorithms))]
    parts.append(f"{len(chosen)} of {len(cells.instances):,} instances" * (len(chosen) < len(cells.instances)))
    if title := ". ".join(filter(None, parts)):
        figure.suptitle(title, **TEXT)
    figure.supxlabel(style.fitted([style.direction(results.scale, cells.maximize)], 80)[0], **TEXT)
    return figure


def interaction(source: Runs, ax: Axes | None = None, *, x: str | None = None, trace: str | None = None) -> Axes:
    """A line of means for each algorithm across the instances. Lines that are not parallel interact.

    `x` and `trace` name algorithm factors or features to put along the axis and to give the lines.
    """
    results = _results(source)
    cells = results.cells
    table, across, traces = cells.means, cells.instances, cells.algorithms
    order, notes = _order(source, cells), []
    if x or trace:
        table, across, traces = _marginal_means(cells, x, trace)
        order = np.arange(len(traces)) if trace else order
    count = style.shown(len(order), 8, 6)
    notes.append(
        style.part_of(count, len(order)) if not trace else f"{count} of {len(order)} levels" * (count < len(order))
    )
    order, ax = order[:count], style.axes(ax, 4)
    if len(across) > 24:  # too many to name: they are sorted by their means, and very many are averaged in groups
        bins = np.array_split(np.argsort(observed_mean(table, 1), kind="stable"), style.shown(len(across), 60, 30))
        notes.append(
            f"{len(across):,} {'levels' if x else 'instances'} in {len(bins)} groups" * (len(bins) < len(across))
        )
        table = np.array([observed_mean(table[members], 0) for members in bins])
        ax.set_xticks([0, len(bins) - 1], ["lowest mean", "highest mean"], **TEXT)
    else:
        labels = style.fitted(across, 16, 1)
        upright = sum(len(label) + 1 for label in labels) > 36
        ax.set_xticks(range(len(labels)), labels, rotation=90 * upright, **{**TEXT, "fontsize": 8})
    lines = [ax.plot(table[:, code], **style.series(place))[0] for place, code in enumerate(order)]
    style.legend(ax, lines, [traces[code] for code in order], trace)
    style.describe(ax, x or "instance", f"mean {results.scale}", ". ".join(filter(None, notes)), 40)
    return ax


def _marginal_means(cells: Cells, x: str | None, trace: str | None) -> tuple[Floats, list[str], list[str]]:
    instance, algorithm = np.nonzero(cells.observed)

    def levels(name: str | None, codes: Ints, labels: list[str]) -> tuple[Ints, list[str]]:
        if name is None:
            return codes, labels
        check_choice("factor or feature", name, [*cells.factors.levels, *cells.features.levels])
        owner, rows = (
            (cells.factors, algorithm)
            if name in cells.factors.levels
            else (cells.features, cells.features.codes[instance])
        )
        found = Factors.of(owner.levels, [name])
        return found.codes[rows], found.labels

    (rows, across), (columns, traces) = levels(x, instance, cells.instances), levels(trace, algorithm, cells.algorithms)
    return pd.Series(cells.means[cells.observed]).groupby([rows, columns]).mean().unstack().to_numpy(), across, traces
