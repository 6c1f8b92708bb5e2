"""The table that papers have: mean ± sd of each algorithm on each instance, with marks against the control."""

import numpy as np
import pandas as pd

from pyspot.arrays import Floats, divide, rounding_of
from pyspot.comparison.pairs import Comparison
from pyspot.data import Cells, Results
from pyspot.document import Part, Table, number
from pyspot.numerics.adjust import adjust_p
from pyspot.numerics.ranks import rank_sum

_MOST_SHOWN = 1_000, 40  # instances and algorithms. The CSV holds all.
_MOST_CELLS = 200_000
BETTER, EQUAL, WORSE = "+", "=", "−"


def per_instance_table(results: Results, lead: Comparison, control: str | None) -> list[Part]:
    """The algorithms stand in the order of the ranking. Without a control, the first is the reference."""
    cells = results.cells
    n, k = cells.means.shape
    if n * k > _MOST_CELLS:
        return [f"There is no table by instance, since it would have more than {_MOST_CELLS:,} cells."]
    reference = cells.algorithms.index(control or lead.algorithms[0])
    order = pd.Index(cells.algorithms).get_indexer(pd.Index(lead.algorithms))
    order = np.append(reference, order[order != reference])
    costs = cells.sign * cells.means
    best = costs - cells.rounding <= np.nanmin(costs + cells.rounding, axis=1, keepdims=True)
    sd = np.sqrt(divide(cells.squares, cells.counts - 1.0 * (cells.counts > 0)))
    has_marks = cells.stochastic and k > 1
    data = {"runs": cells.counts, "mean": cells.means, "sd": sd, "best": best}
    marks = np.full((n, k), "", dtype=object)
    if has_marks:
        a12, p = _against(cells, reference)
        marks = np.select([np.isnan(p), p >= lead.alpha, a12 > 0.5], ["", EQUAL, BETTER], WORSE).astype(object)
        data |= {"p": p, "mark": marks, "A12": a12}
    long = pd.DataFrame(
        {
            "instance": np.repeat(cells.instances, k),
            "algorithm": np.tile(np.array(cells.algorithms, dtype=object)[order], n),
            **{name: values[:, order].ravel() for name, values in data.items() if name != "sd" or cells.stochastic},
        }
    )
    rows, shown = min(n, _MOST_SHOWN[0]), order[: _MOST_SHOWN[1]]
    digits = _digits(cells.means[:rows, shown])
    columns, bold = {"": cells.instances[:rows]}, {}
    for code in shown:
        texts = [
            _cell(cells.means[row, code], sd[row, code] if cells.stochastic else np.nan, marks[row, code], digits[row])
            for row in range(rows)
        ]
        columns[cells.algorithms[code]], bold[cells.algorithms[code]] = texts, best[:rows, code] & (k > 1)
    footer: tuple[str, ...] = ()
    if k > 1:
        counts = [_record(marks[:, code]) if has_marks else _by_value(cells, code, reference) for code in shown[1:]]
        footer = (f"{BETTER}/{EQUAL}/{WORSE}" if has_marks else "wins/ties/losses", "", *counts)
    table = Table(
        "Results by instance",
        long[long["runs"] > 0].reset_index(drop=True),
        _note(results, cells.algorithms[reference], lead.alpha, (rows, len(shown))),
        most=20,
        headers={"": "instance"} | {name: name for name in cells.algorithms},
        bold=bold,
        display=pd.DataFrame(columns),
        footer=footer,
    )
    return [table]


def _against(cells: Cells, reference: int) -> tuple[Floats, Floats]:
    """[instance, algorithm]: A12 and Holm's p of the rank-sum test of the runs against those of the reference."""
    n, k = cells.means.shape
    a12, p = np.full((n, k), np.nan), np.full((n, k), np.nan)
    costs = cells.sign * cells.values[cells.run_order]
    starts = np.append(0, np.cumsum(cells.counts))
    sizes = np.stack([cells.counts, np.broadcast_to(cells.counts[:, [reference]], (n, k))], axis=-1)
    sizes[:, reference] = 0
    for size, reference_size in np.unique(sizes[(sizes > 0).all(axis=-1)], axis=0):
        instance, algorithm = np.nonzero((sizes == (size, reference_size)).all(axis=-1))
        runs = costs[starts[instance * k + algorithm, None] + np.arange(size)]
        both = np.hstack([runs, costs[starts[instance * k + reference, None] + np.arange(reference_size)]])
        p[instance, algorithm], a12[instance, algorithm] = rank_sum(both, rounding_of(both), size)
    return a12, np.array([adjust_p(row, "holm") for row in p])


def _digits(means: Floats) -> list[int]:
    """For each instance, three significant digits, or as many as it takes to tell its best mean from the next."""
    found = []
    for row in means:
        distinct = np.unique(row[~np.isnan(row)])
        edges = [*distinct[:2], *distinct[-2:]]
        found.append(next((d for d in range(3, 8) if len({f"{x:.{d}g}" for x in edges}) == len(set(edges))), 8))
    return found


def _cell(mean: float, sd: float, mark: str, digits: int) -> str:
    if np.isnan(mean):
        return ""
    spread = "" if np.isnan(sd) else f" ± {number(sd, 2)}"
    return f"{number(mean, digits)}{spread} {mark}".rstrip()


def _record(marks: np.ndarray) -> str:
    return "/".join(str(int((marks == mark).sum())) for mark in (BETTER, EQUAL, WORSE))


def _by_value(cells: Cells, code: int, reference: int) -> str:
    difference = cells.sign * (cells.means[:, code] - cells.means[:, reference])
    tolerance = cells.rounding[:, code] + cells.rounding[:, reference]
    return (
        f"{(difference < -tolerance).sum()}/{(np.abs(difference) <= tolerance).sum()}/{(difference > tolerance).sum()}"
    )


def _note(results: Results, reference: str, alpha: float, shown: tuple[int, int]) -> str:
    cells = results.cells
    n, k = cells.means.shape
    what = f"Mean ± standard deviation of {results.scale}" if cells.stochastic else f"The {results.scale}"
    sentences = [f"{what} on each instance. {'Higher' if cells.maximize else 'Lower'} is better."]
    if k > 1:
        sentences.append("The best is in bold.")
    if k > 1 and cells.stochastic:
        sentences.append(
            f"The marks say whether the runs are better than ({BETTER}), not separated from ({EQUAL}) or worse than "
            f"({WORSE}) those of {reference}, by Wilcoxon's rank-sum test at the level {alpha:g} with Holm's "
            "correction "
            "over the algorithms on that instance. They speak of single instances, and not of the class."
        )
    elif k > 1:
        sentences.append(
            f"The last row counts the instances against {reference}. It speaks of these, and not of the class."
        )
    if results.failures.any() and results.failed != "drop":
        sentences.append("Failed runs enter with their penalty.")
    if shown != (n, k):
        sentences.append(
            f"Shown: {shown[0]:,} of {n:,} instances and {shown[1]:,} of {k:,} algorithms. The CSV holds all."
        )
    return " ".join(sentences)
