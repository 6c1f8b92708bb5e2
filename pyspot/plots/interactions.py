"""Interaction plots: a line of means for each algorithm."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from pyspot.analysis import Analysis
from pyspot.arrays import Floats, Ints, observed_mean
from pyspot.comparison.wording import key_pair
from pyspot.data import Cells, Factors
from pyspot.errors import check_choice
from pyspot.numerics.dominance import dominant_units
from pyspot.plots import style
from pyspot.plots.runs import Runs, order_of, results_of
from pyspot.plots.scales import log_if_wide
from pyspot.plots.style import GREY, TEXT

_MOST_SINGLED_OUT = 4


def interaction(source: Runs, ax: Axes | None = None, *, x: str | None = None, trace: str | None = None) -> Axes:
    """A line of means for each algorithm across the instances. Lines that are not parallel interact.

    Of more than 8 algorithms, 6 are drawn: those that an analysis singles out, and the best. Instances that are too
    many to name are sorted by their means and averaged in groups, but those that dominate the means stay apart.

    Args:
        source: the result of `analyze` or `test`, or anything that `read_results` reads.
        ax: where to draw. By default, in a new figure.
        x: an algorithm factor or a feature to put along the axis, in place of the instances.
        trace: one whose levels give the lines, in place of the algorithms.

    Returns:
        The axes.
    """
    results = results_of(source)
    cells = results.cells
    table, across, traces = cells.means, cells.instances, cells.algorithms
    if x or trace:
        table, across, traces = _marginal_means(cells, x, trace)
    order = np.arange(len(traces)) if trace else order_of(source, cells)
    named = _named_algorithms(source) if isinstance(source, Analysis) and not trace else []
    chosen = list(dict.fromkeys([*named, *order]))[: style.shown(len(order), 8, 6)]
    drawn = order[np.isin(order, chosen)]
    notes = [f"{len(drawn)} of {len(order):,} {'levels' if trace else 'algorithms'}" if len(drawn) < len(order) else ""]
    ax = style.axes(ax, 2.5)
    room = style.characters(0.32, ax)
    if len(across) <= room:
        _name_columns(ax, range(len(across)), across)
        label, joined = x or "instance", len(across)
    else:
        apart = _dominant_instances(source) if isinstance(source, Analysis) and not x else np.empty(0, dtype=np.intp)
        rest = np.argsort(observed_mean(table, 1), kind="stable")
        rest = rest[~np.isin(rest, apart)]
        groups = np.array_split(rest, style.shown(len(rest), 2 * room, room))
        what = "levels" if x else "instances"
        notes.append(f"{len(rest):,} {what} in {len(groups)} groups" if len(groups) < len(rest) else "")
        table = np.vstack([*(observed_mean(table[members], 0) for members in groups), table[apart]])
        label, joined = f"{x or 'instances'}, from the lowest mean to the highest", len(groups)
        _name_columns(ax, _columns(joined, len(table))[joined:], [across[code] for code in apart])
        if len(apart):
            ax.axvline(_columns(joined, len(table))[joined - 1 : joined + 1].mean(), color=GREY, linewidth=0.6)
    scale, places = log_if_wide(ax, "y", table[:, drawn]), _columns(joined, len(table))
    lines = []
    for place, code in enumerate(drawn):
        lines += ax.plot(places[:joined], table[:joined, code], **style.series(place))
        ax.plot(places[joined:], table[joined:, code], **style.series(place))[0].set_linestyle("none")
    style.legend(ax, lines, [traces[code] for code in drawn], trace)
    style.describe(ax, label, f"mean {results.scale}{scale}", style.sentences(*notes))
    return ax


def _columns(joined: int, count: int) -> Floats:
    """Where they stand. Those after the first `joined` have names, which need more room."""
    return np.append(np.arange(joined), joined - 1 + max(1.5, joined / 10) * np.arange(1, count - joined + 1))


def _name_columns(ax: Axes, places: Floats | range, names: list[str]) -> None:
    labels = style.fitted(names, 16, 1)
    longest = max(map(len, labels), default=0)
    is_upright = not isinstance(places, range) or (longest + 1) * len(labels) > style.characters(0.7, ax)
    ax.set_xticks(places, labels, rotation=90 if is_upright else 0, **TEXT)
    style.make_room(ax, 0.5 * longest if is_upright else 0)


def _named_algorithms(analysis: Analysis) -> list[int]:
    """The codes of the first, the verdict's pair, and the one that varies most across the instances."""
    lead, algorithms, layout = analysis.lead, analysis.results.cells.algorithms, analysis.units.layout
    names = [lead.algorithms[0]]
    if len(lead.pairs):
        pair = key_pair(lead, analysis.selected if analysis.selected in algorithms else None)
        spreads = np.nan_to_num(observed_mean(layout.interaction**2 + 0 * layout.table, 0))
        names += [pair["a"], pair["b"], algorithms[spreads.argmax()]]
    return [algorithms.index(name) for name in names]


def _dominant_instances(analysis: Analysis) -> Ints:
    units = analysis.units
    dominant = dominant_units(units.layout.interaction)[0]
    members = [np.flatnonzero(units.of_instance == unit) for unit in dominant]
    return np.concatenate([np.empty(0, dtype=np.intp), *members])[:_MOST_SINGLED_OUT]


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
