"""Whether the data support a verdict on means. The burden of proof is theirs: otherwise it rests on ranks."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from pyspot.arrays import ROUNDING, Floats, Ints, divide, observed_mean
from pyspot.data.ranking import midranks
from pyspot.numerics.distributions import t_p
from pyspot.numerics.intervals import in_blocks, unit_differences
from pyspot.numerics.layout import Layout

FEWEST_FOR_RANKS = 6  # units. A sweep of five has the chance 1/16.
QUANTILE = 0.8  # of normal tables that pass
ERRATIC = 5.0  # times the others' standard deviation

_SIMULATIONS = 1_500
_MOST_SIMULATED = 100, 12  # units and algorithms
_MOST_PAIRS = 2_000


@dataclass(frozen=True)
class Tails:
    """The mean kurtosis of the pairs' differences, and the most that counts as normal.

    Attributes:
        has_tied_pair: two algorithms are equal on every unit. Normal data never are, and the interval of their
            difference would be a point.
        trend_p: of the test that the algorithms' scatter does not follow the level of the unit.
    """

    kurtosis: float
    limit: float
    has_tied_pair: bool
    trend_p: float
    trend_level: float

    @property
    def look_normal(self) -> bool:
        """Whether intervals for differences of means can be trusted."""
        return not (self.kurtosis > self.limit or self.has_tied_pair or self.trend_p < self.trend_level)


def tails(layout: Layout, quantile: float = QUANTILE) -> Tails:
    """Examine the differences between algorithms, each about its group's mean.

    A rare instance can carry a mean, and a small sample usually lacks it. But tables that have such instances show
    heavier tails than normal data even in their samples.
    """
    a, b = _pairs(np.argsort(layout.effects, kind="stable"))
    kurtoses, counts, tied = [], [], False
    for block in in_blocks(len(a), len(layout.table)):
        d, tolerance = unit_differences(layout.table, layout.rounding, a[block], b[block])
        count = (~np.isnan(d)).sum(axis=1)
        tied |= bool(((count >= FEWEST_FOR_RANKS) & ~(np.abs(d) > 0).any(axis=1)).any())
        for units in layout.members:
            d[:, units] -= observed_mean(d[:, units], 1)[:, None]
        varies = (np.abs(d) > tolerance).any(axis=1) & (count > 3)
        kurtoses.append(kurtosis(np.nan_to_num(d[varies]), count[varies]))
        counts.append(count[varies])
    found, count = np.concatenate(kurtoses), np.concatenate(counts)
    if not len(found):
        return Tails(np.nan, np.nan, tied, 1.0, 0.0)
    limit = normal_limit(round(count.mean()), layout.table.shape[1], quantile)
    return Tails(float(found.mean()), limit, tied, _trend_p(layout), (1 - quantile) / 10)


def _trend_p(layout: Layout) -> float:
    """The t test of the correlation between a unit's place by level and the log of its interactions' size.

    Where hard instances scatter more, the mean belongs to the hardest ones, of which a sample holds too few.
    """
    sizes = np.sqrt((layout.interaction**2).sum(axis=1) / (~np.isnan(layout.table)).sum(axis=1))
    places, logs = [], []
    for units in layout.members:
        units = units[sizes[units] > 0]
        if len(units) > 1:
            levels = layout.levels[units][None]
            places.append(midranks(levels, ROUNDING * np.abs(levels))[0] / (len(units) + 1) - 0.5)
            logs.append(np.log(sizes[units]) - np.log(sizes[units]).mean())
    df = sum(len(group) - 1 for group in places) - 1
    if df < 1:
        return 1.0
    x, y = np.concatenate(places), np.concatenate(logs).round(9)
    r = float(np.nan_to_num(divide(x @ y, np.sqrt((x @ x) * (y @ y)))))
    return float(t_p(divide(r * np.sqrt(df), np.sqrt(max(0.0, 1 - r * r))), df))


def _pairs(order: Ints) -> tuple[Ints, Ints]:
    """All pairs or, of very many, each algorithm with a few that follow it."""
    k = len(order)
    if k * (k - 1) // 2 <= _MOST_PAIRS:
        first, second = np.triu_indices(k, 1)
    else:
        first, step = np.divmod(np.arange(max(1, _MOST_PAIRS // k) * k), max(1, _MOST_PAIRS // k))
        second = (first + step + 1) % k
    return order[first], order[second]


def kurtosis(deviations: Floats, count: Ints | int) -> Floats:
    """n sum(d^4) / sum(d^2)^2 along the last axis. For many normal deviations it is 3."""
    squares = divide(deviations, np.abs(deviations).max(axis=-1, keepdims=True, initial=0)) ** 2
    return divide(count * (squares * squares).sum(axis=-1), squares.sum(axis=-1) ** 2)


@lru_cache(maxsize=256)
def normal_limit(n: int, k: int, quantile: float = QUANTILE) -> float:
    """This quantile of the mean kurtosis in normal tables of n units and k algorithms, from a seeded simulation.

    It is the larger of that with equal variances and that with one erratic algorithm. For larger tables, the distance
    from the expectation 3 (n - 1) / (n + 1) shrinks with the root of n.
    """
    units, algorithms = min(n, _MOST_SIMULATED[0]), min(k, _MOST_SIMULATED[1])
    if (units, algorithms) != (n, k):
        excess = normal_limit(units, algorithms, quantile) - 3 * (units - 1) / (units + 1)
        return float(3 * (n - 1) / (n + 1) + excess * np.sqrt(units / n))
    samples = np.random.default_rng([n, k]).standard_normal((k, _SIMULATIONS, n), dtype=np.float32)
    samples -= samples.mean(axis=2, keepdims=True)

    def summed(first: int, factor: float) -> Floats:
        squares = (factor * samples[first] - samples[first + 1 :]) ** 2
        return np.asarray((n * (squares * squares).sum(axis=2) / squares.sum(axis=2) ** 2).sum(axis=0))

    others = sum(summed(first, 1) for first in range(1, k - 1))
    means = [(summed(0, factor) + others) / (k * (k - 1) / 2) for factor in (1, ERRATIC)]
    return float(np.quantile(means, quantile, axis=1).max())
