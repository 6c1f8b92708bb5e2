"""Who is ahead at each budget, with the error rate held over all budgets and pairs at once."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.random import Generator

from pyspot.anytime.leads import Lead, leads
from pyspot.anytime.sample import Sample
from pyspot.arrays import Floats, Ints, divide, observed_mean, rounding_of
from pyspot.comparison.pairs import pair_indices
from pyspot.data import Cells
from pyspot.data.ranking import midranks
from pyspot.errors import InputError
from pyspot.options import RESAMPLES, SEED, option

MAX_LEADS = 50_000_000  # instances times pairs times budgets
QUICK_LEADS = 10_000_000  # beyond which fewer budgets are tested
_FEWEST_BUDGETS = 5
_BLOCK = 1 << 21  # numbers that are resampled at a time


@dataclass(frozen=True)
class Testing:
    """The user's choices for the verdict."""

    alpha: float
    fixed_instances: bool
    control: str | None


@dataclass(frozen=True, eq=False)
class Standings:
    """Arrays are [pair, budget].

    Attributes:
        a, b: the algorithms of each pair.
        chance: that a is ahead of b on an instance, a tie being half. It is NaN if they share no instance.
        p: adjusted for all budgets and pairs.
        fixed: whether the claims are about these instances only.
    """

    sample: Sample
    budgets: Floats
    a: Ints
    b: Ints
    chance: Floats
    p: Floats
    alpha: float
    fixed: bool

    @classmethod
    def of(cls, sample: Sample, costs: Floats, budgets: Floats, testing: Testing, measure: Lead) -> Self:
        """From costs [run, budget], of which the lower is the better."""
        cells, fixed = sample.cells, testing.fixed_instances or sample.size == 1
        control = None if testing.control is None else cells.algorithms.index(testing.control)
        a, b = pair_indices(np.arange(len(cells.algorithms)), control)
        if not len(a):
            nothing = np.empty((0, len(budgets)))
            return cls(sample, budgets, a, b, nothing, nothing, testing.alpha, fixed)
        tested = _affordable(len(budgets), len(cells.instances) * len(a))
        costs, budgets = costs[:, tested], budgets[tested]
        if len(cells.instances) * len(a) * len(budgets) > MAX_LEADS:
            raise InputError(
                f"{len(a):,} pairs on {len(cells.instances):,} instances at {len(budgets)} budgets pass the "
                f"limit of {MAX_LEADS:,} "
                f"comparisons. Give {option('control')}, or choose runs with {option('where')}."
            )
        rng = np.random.default_rng(SEED)
        if fixed:
            found = np.array([_permuted(cells, costs, *pair, rng) for pair in zip(a, b, strict=True)])
            lead, p = found[:, 0], np.minimum(len(a) * found[:, 1], 1)
        else:
            table = sample.unit_means(
                np.stack(list(leads(sample, costs, a, b, measure)), axis=2), cells.observed.any(axis=1)
            )
            lead = observed_mean(table, 0)
            p = _flipped_p(np.nan_to_num(table).reshape(len(table), -1), rng).reshape(lead.shape)
        return cls(sample, budgets, a, b, (1 + lead) / 2, p, testing.alpha, fixed)

    @cached_property
    def outcomes(self) -> Ints:
        """1 where a is shown to be ahead, -1 where b is, and otherwise 0."""
        return np.where(self.p < self.alpha, np.sign(self.chance - 0.5), 0).astype(np.intp)

    def in_order(self, best_first: list[str]) -> list[int]:
        """The pairs by the place of their better algorithm, and then of the other."""
        places = np.array([best_first.index(name) for name in self.sample.cells.algorithms])
        both = np.sort([places[self.a], places[self.b]], axis=0)
        return [int(pair) for pair in np.lexsort(both[::-1])]

    def stretches(self, pair: int) -> list[tuple[int, int, int]]:
        """A pair's outcome with its first and last budget's place, for each unbroken row of the same claim."""
        outcomes = self.outcomes[pair]
        firsts = np.flatnonzero(np.diff(outcomes, prepend=2))
        lasts = np.append(firsts[1:], len(outcomes)) - 1
        return [(int(outcomes[i]), int(i), int(j)) for i, j in zip(firsts, lasts, strict=True) if outcomes[i]]

    def ranges(self) -> pd.DataFrame:
        """A row for each stretch, with the largest p in it."""
        names, rows = self.sample.cells.algorithms, []
        for pair, both in enumerate(zip(self.a, self.b, strict=True)):
            for outcome, first, last in self.stretches(pair):
                better, worse = both[::outcome]
                p = self.p[pair, first : last + 1].max()
                rows.append((names[better], names[worse], self.budgets[first], self.budgets[last], p))
        return pd.DataFrame(rows, columns=["better", "worse", "from", "to", "p"])

    def pairs(self) -> pd.DataFrame:
        """A row for each pair and budget."""
        names, count = np.array(self.sample.cells.algorithms, dtype=object), len(self.budgets)
        columns = {"a": names[self.a].repeat(count), "b": names[self.b].repeat(count)}
        numbers = {"budget": np.tile(self.budgets, len(self.a)), "chance": self.chance.ravel(), "p": self.p.ravel()}
        return pd.DataFrame({**columns, **numbers})


def _affordable(budgets: int, leads_each: int) -> Ints:
    """The places of the budgets to test: all or, for a large study, some that are evenly spread, with the last."""
    count = min(budgets, max(_FEWEST_BUDGETS, QUICK_LEADS // leads_each))
    return np.linspace(0, budgets - 1, count).round().astype(np.intp)


def _flipped_p(table: Floats, rng: Generator) -> Floats:
    """Westfall and Young's max-t for leads [unit, claim], where all of a unit's change their sign at once.

    The sum over its root sum of squares orders the flips as t does, and has the same divisor in each.
    """
    n = len(table)
    table = table.round(12)  # or rounding errors of one sign would count as much as real leads
    scaled = np.nan_to_num(divide(table, np.sqrt((table**2).sum(axis=0))))
    exact = 2 ** min(n - 1, 62) <= RESAMPLES
    count, size = 2 ** (n - 1) if exact else RESAMPLES, max(1, _BLOCK // max(scaled.shape))

    def flips() -> Iterator[Floats]:
        for done in range(0, count, size):
            numbers = np.arange(done, min(done + size, count))
            flipped = (numbers[:, None] >> np.arange(n)) & 1 if exact else rng.integers(0, 2, (len(numbers), n))
            yield (1.0 - 2 * flipped) @ scaled

    return _step_down(scaled.sum(axis=0), flips(), exact=exact)


def _permuted(cells: Cells, costs: Floats, a: int, b: int, rng: Generator) -> tuple[Floats, Floats]:
    """One pair's mean lead in single runs, and its max-t p if whole runs change sides within each fixed instance."""
    totals, variances = np.zeros((RESAMPLES + 1, costs.shape[1])), np.zeros(costs.shape[1])
    runs = np.split(np.argsort(cells.run_cells), cells.counts.cumsum()[:-1])
    shared = np.flatnonzero(cells.observed[:, a] & cells.observed[:, b])
    for instance in shared:
        of_a, of_b = (runs[instance * len(cells.algorithms) + one] for one in (a, b))
        pooled, m, n = costs[np.append(of_a, of_b)], len(of_a), len(of_b)
        ranks = midranks(pooled.T, rounding_of(pooled).T).T
        scores = (m + n + 1 - 2 * ranks) / (m * n)  # those of a's runs add up to the lead
        variances += (scores**2).sum(axis=0) * m * n / ((m + n) * (m + n - 1))
        totals[0] += scores[:m].sum(axis=0)
        scores = scores[np.lexsort(scores.T)]  # so that the order of the rows changes no p
        for block in np.array_split(totals[1:], 1 + RESAMPLES * (m + n) // _BLOCK):
            block += rng.permuted(np.tile(1.0 * (np.arange(m + n) < m), (len(block), 1)), axis=1) @ scores
    standardized = np.nan_to_num(divide(totals, np.sqrt(variances)))
    return divide(totals[0], len(shared)), _step_down(standardized[0], [standardized[1:]], exact=False)


def _step_down(observed: Floats, resampled: Iterable[Floats], *, exact: bool) -> Floats:
    """Refer each claim to the largest statistic, in blocks [resample, claim], of the claims that are no stronger.

    Random resamples are joined by the data themselves, so that p is never zero.
    """
    order = np.argsort(np.abs(observed))
    count = 0 if exact else 1
    as_large = np.full(len(order), count)
    for block in resampled:
        largest = np.maximum.accumulate(np.abs(block.take(order, axis=1)), axis=1)
        as_large += np.count_nonzero(largest >= np.abs(observed[order]) - 1e-9, axis=0)
        count += len(block)
    return np.asarray(np.maximum.accumulate(as_large[::-1])[::-1][np.argsort(order)] / count)
