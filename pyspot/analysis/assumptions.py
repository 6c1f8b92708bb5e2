"""The model's assumptions, checked and put into words."""

import math
from dataclasses import dataclass

import numpy as np

from pyspot.arrays import Floats, Ints, divide, observed_mean
from pyspot.comparison.sampling import Units, best_first
from pyspot.data import Cells, Results
from pyspot.data.failures import count_as_worst
from pyspot.document import number
from pyspot.errors import counted
from pyspot.numerics.layout import Layout
from pyspot.options import option


@dataclass(frozen=True, eq=False)
class Assumptions:
    """`fitted`, `residuals` and `leverages` are those of the runs or, without replicates, of the cells."""

    findings: tuple[str, ...]
    transform: str | None  # the one that is recommended
    offset_warning: str
    fitted: Floats
    residuals: Floats
    leverages: Floats

    @property
    def standardized(self) -> Floats:
        """The residuals in units of their own standard deviations."""
        variance = divide(self.residuals @ self.residuals, (1 - self.leverages).sum())
        return np.nan_to_num(divide(self.residuals, np.sqrt(variance * (1 - self.leverages))), posinf=0, neginf=0)


def residuals_of(cells: Cells, layout: Layout) -> tuple[Floats, Floats, Floats]:
    """Fitted values, residuals and leverages, in an order that the order of the rows does not affect."""
    if cells.stochastic:
        counts = cells.counts[cells.run_instances, cells.factors.codes]
        order = np.lexsort((cells.values, counts))
        order = order[counts[order] > 1]
        return (cells.values - cells.residuals)[order], cells.residuals[order], 1 / counts[order]
    observed = ~np.isnan(layout.table)
    n, k = observed.shape
    errors = layout.interaction if k > 1 else layout.table - layout.table.mean()
    leverages = 1 - (1 - 1 / observed.sum(axis=0)) * (1 - 1 / observed.sum(axis=1, keepdims=True) * (k > 1))
    return (layout.table - errors)[observed], errors[observed], np.broadcast_to(leverages, (n, k))[observed]


def _shape(values: Floats, what: str) -> tuple[str, bool]:
    """Skewness and kurtosis count if they are large and also beyond three standard errors."""
    if len(values) < 8 or not np.ptp(values):
        return "", True
    z = (values - values.mean()) / np.ptp(values)
    z /= z.std()
    skewness, kurtosis = float((z * z * z).mean()), float((z * z * z * z).mean() - 3)
    skewed = abs(skewness) > max(0.6, 3 * math.sqrt(6 / len(z)))
    heavy = kurtosis > max(2, 3 * math.sqrt(24 / len(z)))
    flaws = [text for text, found in (("are skewed", skewed), ("have heavy tails", heavy)) if found]
    words = " and ".join(flaws) or "look roughly normal"
    return f"{what} {words} (skewness {skewness + 0.0:.2f}, excess kurtosis {kurtosis:.2f}).", not (skewed or heavy)


def _spread_follows_level(levels: Floats, spreads: Floats) -> bool:
    usable = (levels > 0) & (spreads > 0)
    if usable.sum() < 5:
        return False
    x, y = (np.log(values[usable]) - np.log(values[usable]).mean() for values in (levels, spreads))
    correlation = float(divide(x @ y, math.sqrt((x @ x) * (y @ y))))
    return bool(correlation > max(0.5, 2.5 / math.sqrt(len(x))) and x @ y > 0.5 * x @ x and np.ptp(x) > math.log(3))


def check(results: Results, units: Units, dominated: bool, on_ranks: bool) -> Assumptions:
    """`dominated` says that a few units carry the means, and `on_ranks` that the verdict does not rest on those."""
    cells, layout = results.cells, units.layout
    n, k = layout.table.shape
    fitted, residuals, leverages = residuals_of(cells, layout)
    findings, normal = [], not dominated
    samples = [(residuals, "The runs within cells")] if cells.stochastic else []
    if n > 1 and not layout.fixed:
        observed = ~np.isnan(layout.table)
        samples.append(
            (layout.interaction[observed], f"The algorithms' deviations from {units.kind} to {units.kind}")
            if k > 1
            else (
                layout.table[:, 0] - np.array([estimate.level for estimate in layout.estimates])[layout.groups],
                f"The means of the {units.plural}",
            )
        )
    for values, what in samples:
        words, passed = _shape(values, what)
        findings.append(words)
        normal &= passed
    findings.append(_erratic(cells, units))
    if cells.stochastic:
        growing = _spread_follows_level(cells.means, np.sqrt(divide(cells.squares, cells.counts - 1)))
    else:
        growing = _spread_follows_level(observed_mean(layout.table, 1), np.sqrt(observed_mean(layout.centred**2, 1)))
    if growing:
        findings.append("The spread grows with the mean.")
    if 1 < n < 10 and not layout.fixed:
        findings.append(
            f"With {units.count()}, these checks see little, and a rare hard {units.kind} is probably not in the "
            "sample."
        )
    transform, advice = _advice(results, normal, growing, dominated, n > 1 and k > 1, on_ranks)
    on_log_scale = transform == "log" or results.log_offset is not None
    warning = (
        _offset_warning(results, layout.groups[units.of_instance]) if on_log_scale and k > 1 and not on_ranks else ""
    )
    findings = [text for text in (*findings, advice, warning) if text] or ["There is too little variation to check."]
    return Assumptions(tuple(findings), transform, warning, fitted, residuals, leverages)


def _erratic(cells: Cells, units: Units) -> str:
    layout = units.layout
    if len(cells.algorithms) < (2 if layout.fixed else 3) or (len(units.names) < 2 and not layout.fixed):
        return ""
    where = "between runs" if layout.fixed else f"across {units.plural}"
    squares = divide(cells.squares, cells.counts - 1) if layout.fixed else layout.interaction**2 + 0 * layout.table
    spreads = np.nan_to_num(np.sqrt(observed_mean(squares, 0)))
    if not spreads.any():
        return ""
    typical = np.sort(spreads)[(len(spreads) - 1) // 2]
    if spreads.max() < 2 * typical:
        return f"The algorithms vary about equally {where}."
    how = f"{spreads.max() / typical:.3g} times as much as" if typical else "far more than"
    return (
        f"{cells.algorithms[spreads.argmax()]} varies {how} the median algorithm {where}. The default tests allow for "
        "that. The uncorrected F and Tukey's test do not."
    )


def _advice(
    results: Results, normal: bool, growing: bool, dominated: bool, rankable: bool, on_ranks: bool
) -> tuple[str | None, str]:
    values = results.cells.values
    if normal and not growing:
        return None, ""
    right_skewed = ((values - values.mean()) ** 3).sum() > 0 and np.median(values) < values.mean()
    if not results.transform and values.min() >= 0 and (growing or (right_skewed and not dominated)):
        zeros = int((values == 0).sum())
        offset = (
            f" It needs an {option('offset')} or a {option('precision')}, because of {counted(zeros, 'zero')}."
            if zeros
            else ""
        )
        return "log", f"Recommended: the log transform ({option('transform', 'log')}).{offset}"
    if on_ranks:
        return None, ""
    if not rankable or (results.transform and results.transform.name == "rank"):
        return None, "Read the intervals as approximate."
    if dominated and not results.transform:
        return "scale-invariant", f"Recommended: a scale-free transform ({option('transform', 'scale-invariant')})."
    return "rank", f"Recommended: confirm the verdict on ranks ({option('basis', 'ranks')})."


def _offset_warning(results: Results, groups: Ints) -> str:
    """Whether other plausible offsets would put the algorithms in another order."""
    cells, transform = results.cells, results.transform
    values = (transform.original if transform else results.finished_values())[results.used]
    floor = max(0.0, -float(np.nanmin(values)))
    if np.nanmin(values) > 0 and not (transform and transform.offset):
        return ""
    positive = (values + floor)[values + floor > 0]
    steps = [1e-8, 1.0, *(np.quantile(positive, [0, 0.5]) if len(positive) else [])]
    offsets = [*([transform.offset] if transform else []), *(floor + step for step in steps if floor + step > floor)]
    cell = cells.run_cells

    def places(offset: float) -> np.ndarray:
        logs = np.log(values + offset)
        if np.isnan(logs).any():
            logs = count_as_worst(logs, cells.run_instances, cells.maximize)
        table = divide(np.bincount(cell, logs, cells.counts.size).reshape(cells.counts.shape), cells.counts)
        return best_first(Layout(table, cells.factors.sizes, groups), cells.sign).argsort() + 1

    first = places(offsets[0])
    for offset in offsets[1:]:
        if (moves := np.abs((other := places(offset)) - first)).any():
            who = int(moves.argmax())
            return (
                f"The ranking depends on the offset: {cells.algorithms[who]} is in place {first[who]} of {len(first)} "
                f"with {number(offsets[0], 3)}, and in place {other[who]} with {number(offset, 3)}."
            )
    return ""
