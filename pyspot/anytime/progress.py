"""Runs with traces, read off at a grid of budgets."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from pyspot.anytime.grid import ONE_DIGIT, TWO_DIGITS, round_numbers
from pyspot.anytime.sample import Sample
from pyspot.arrays import Bools, Floats
from pyspot.data import Results
from pyspot.data.budgets import EARLY, Budget, check_traced, dimensions_of
from pyspot.data.failures import count_as_worst
from pyspot.data.traces import Traces

GAP_PRECISION = 1e-8  # COCO's last target, at which its runs stop
_LOG_SPAN = 1e3  # positive values that differ by this factor are shown and averaged as logs


def are_gaps(results: Results) -> bool:
    """Whether the values are gaps to the optimum: in COCO's logs, or on a suite of functions that stay above 0."""
    if results.maximize:
        return False
    traces = results.require_traces()
    is_suite = results.roles.family == "function" and not np.isnan(traces.dimensions).all()
    lowest = traces.values.min(initial=np.inf)
    return bool(results.provenance.get("gaps") or (is_suite and lowest >= -GAP_PRECISION))


@dataclass(frozen=True, eq=False)
class Progress:
    """The runs that count, in the order of the cells of `results`.

    Attributes:
        failures: the runs that failed, and so count as the worst once they have ended.
        per_dimension: whether a budget is so many evaluations for each dimension.
        gaps: whether the values are gaps to the optimum.
    """

    results: Results
    sample: Sample
    traces: Traces
    failures: Bools
    per_dimension: bool
    gaps: bool

    @classmethod
    def of(cls, results: Results, at: int | str | None) -> Self:
        """With `at`, the runs are cut off at that budget."""
        traces, gaps = results.require_traces(), are_gaps(results)
        check_traced(traces, results.failures)
        if gaps and results.precision is None:
            results = results.with_limits(precision=GAP_PRECISION)
        if at is not None:
            results, limit = results.at(at), Budget.parse(at)
            traces = traces.until(limit.count * (dimensions_of(traces) if limit.per_dimension else 1.0))
        sample, traces = Sample(results.cells, results.roles.family), traces.take(np.flatnonzero(results.used))
        return cls(results, sample, traces, results.failures[results.used], _grows_with_dimension(traces), gaps)

    @cached_property
    def unit(self) -> Floats:
        """The evaluations that a budget of 1 gives each run."""
        return dimensions_of(self.traces) if self.per_dimension else np.ones(len(self.failures))

    @property
    def unit_name(self) -> str:
        """What budgets count."""
        return "evaluations per dimension" if self.per_dimension else "evaluations"

    @cached_property
    def budgets(self) -> Floats:
        """From when every finished run has a value, to the end of the longest. Thinned traces are exact at these."""
        finished = ~self.failures
        first = (self.traces.evaluations[self.traces.starts[:-1][finished]] / self.unit[finished]).max()
        last = max(math.ceil((self.traces.lengths / self.unit).max()), 1)
        numbers = round_numbers(max(first, 1), last, ONE_DIGIT if self.per_dimension else TWO_DIGITS)
        return np.asarray(numbers[numbers % 1 == 0])

    @property
    def starts_late(self) -> bool:
        """Whether a few runs' first values delay the first budget, long after most runs have one."""
        traces, finished = self.traces, ~self.failures
        firsts = traces.evaluations[traces.starts[:-1][finished]] / self.unit[finished]
        return bool(firsts.max() > 10 * np.quantile(firsts, 0.9))

    def floored(self, values: Floats) -> Floats:
        """Raised to the precision."""
        return values if self.results.precision is None else np.maximum(values, self.results.precision)

    @cached_property
    def costs(self) -> Floats:
        """[run, budget]: the values times their sign. Once it has failed, a run is the worst on its instance."""
        costs = self.sample.cells.sign * self.floored(self.traces.at(self.budgets, self.unit))
        has_failed = self.failures[:, None] & ((self.traces.lengths / self.unit)[:, None] <= self.budgets)
        costs[has_failed | np.isinf(costs)] = np.nan
        for column in costs.T:
            if np.isnan(column).any():
                column[:] = count_as_worst(column, self.sample.cells.run_instances, maximize=False)
        return costs

    @cached_property
    def logarithmic(self) -> bool:
        """Whether the values are positive errors that span orders of magnitude."""
        values = self.floored(self.traces.values)
        values = values[np.isfinite(values)]
        return self.gaps or bool(not self.results.maximize and 0 < _LOG_SPAN * values.min() <= values.max())

    @cached_property
    def span(self) -> tuple[Floats, Floats]:
        """For each instance: the best value of any run, and the median of the runs' first values."""
        cells, traces = self.sample.cells, self.traces
        costs, every = pd.Series(cells.sign * self.floored(traces.values)), range(len(cells.instances))
        costs = costs.where(np.isfinite(costs))
        best = costs.groupby(cells.run_instances[traces.owners]).min().reindex(every)
        firsts = costs.groupby(traces.owners).first()
        start = firsts.groupby(cells.run_instances[firsts.index]).median().reindex(every)
        return np.asarray(cells.sign * best), np.asarray(cells.sign * start)

    @cached_property
    def ended(self) -> Floats:
        """[algorithm, budget]: how many runs had ended early. A run that failed or reached the precision has not."""
        cells, precision = self.sample.cells, self.results.precision
        could_go_on = ~self.failures & (self.costs[:, -1] > (-np.inf if precision is None else precision))
        ends = self.traces.lengths / self.unit
        counts = [
            np.bincount(cells.factors.codes, could_go_on & (ends < EARLY * budget), len(cells.algorithms))
            for budget in self.budgets
        ]
        return np.column_stack(counts).astype(float)

    @cached_property
    def stops(self) -> Floats:
        """For each algorithm, the first budget before which most of its runs had ended early, or infinity."""
        mostly = 2 * self.ended > self.sample.cells.counts.sum(axis=0)[:, None]
        return np.where(mostly, self.budgets, np.inf).min(axis=1)


def _grows_with_dimension(traces: Traces) -> bool:
    """Budgets count per dimension if there are several, unless all were given the same number of evaluations."""
    traced = traces.sizes > 0
    if np.isnan(traces.dimensions[traced]).any():
        return False
    longest = pd.Series(traces.lengths[traced]).groupby(traces.dimensions[traced]).max()
    return bool(longest.min() < EARLY * longest.max())
