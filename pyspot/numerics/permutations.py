"""Permutation tests. They enumerate when that takes no more than `resamples`, and otherwise count the data in."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations, permutations, product

import numpy as np
from numpy.random import Generator

from pyspot.arrays import Floats, Ints
from pyspot.numerics.intervals import in_blocks, unit_differences

_RANDOM_ORDERS = 200  # of the runs within their cells, in a synchronized test
_BLOCK = 1 << 17  # numbers permuted at a time
_ROUNDING_FACTOR = 1 - 1e-10  # a statistic that equals the observed one but for rounding counts as equal


@dataclass(frozen=True)
class Permuted:
    """The algorithms' totals under permutation, [permutation, algorithm]."""

    totals: Floats
    exact: bool

    def p(self, permuted: Floats, observed: float) -> float:
        """The chance of a statistic at least as large as the observed one."""
        return float(_p((permuted >= observed * _ROUNDING_FACTOR).sum(), len(permuted), self.exact))

    def range_quantile(self, alpha: float) -> float:
        """A range of totals that is passed with a chance of at most alpha."""
        ranges = np.sort(np.ptp(self.totals, axis=1))
        count = len(ranges) if self.exact else len(ranges) + 1
        place = math.ceil((1 - alpha) * count) - 1
        return float(ranges[place]) if place < len(ranges) else math.inf


def _p(extreme: Ints | np.integer, count: int, exact: bool) -> Floats:
    """The share of extreme permutations. Random ones are joined by the data themselves, so that p is never zero."""
    return np.asarray(extreme / count if exact else (extreme + 1) / (count + 1))


def _batches(count: int, width: int) -> Iterator[int]:
    """Sizes that add up to `count`, each small enough to hold that many rows of `width` numbers."""
    size = max(1, _BLOCK // width)
    return (min(size, count - done) for done in range(0, count, size))


def within_instances(centred: Floats, resamples: int, rng: Generator) -> Permuted:
    """Permute each row's observed values among the algorithms that have one."""
    rows = centred[np.nansum(np.abs(centred), axis=1) > 0]
    # Without gaps, relabelling all rows alike changes no statistic, so the first row can stay.
    staying = 1 if len(rows) and not np.isnan(rows).any() else 0
    sizes = (~np.isnan(rows[staying:])).sum(axis=1)
    log_orders = sum(math.lgamma(size + 1) for size in sizes.tolist())
    if log_orders <= math.log(resamples):
        return Permuted(_all_totals(rows[:staying], rows[staying:]), exact=True)
    return Permuted(_random_totals(rows, resamples, rng), exact=False)


def _all_totals(staying: Floats, moving: Floats) -> Floats:
    """The column totals for every combination of orders of the moving rows."""
    k = moving.shape[1]
    totals = staying.sum(axis=0, keepdims=True)
    for row in moving:
        observed = ~np.isnan(row)
        options = np.zeros((math.factorial(int(observed.sum())), k))
        options[:, observed] = list(permutations(row[observed]))
        totals = (totals[:, None] + options).reshape(-1, k)
    return totals


def _random_totals(rows: Floats, resamples: int, rng: Generator) -> Floats:
    """The column totals for random orders of the rows. Rows with the same gaps are handled together."""
    patterns, which = np.unique(~np.isnan(rows), axis=0, return_inverse=True)
    totals = np.zeros((resamples, rows.shape[1]))
    for number, pattern in enumerate(patterns):
        shuffled = rng.permuted(rows[which.ravel() == number][:, pattern], axis=1)
        n, width = shuffled.shape
        # Resample b gives row i the order b + i. So each has independent orders for all rows, and yet one order is
        # drawn per resample. The shuffle above keeps neighbouring resamples from resembling each other.
        orders = rng.permuted(np.tile(np.arange(width), (resamples + n, 1)), axis=1)
        for block in in_blocks(resamples, width):
            window = orders[block.start : min(block.stop, resamples) + n]
            totals[block, pattern] += sum(row.take(window[i : i - n]) for i, row in enumerate(shuffled))
    return totals


def sign_flips(
    table: Floats, rounding: Floats, a: Ints, b: Ints, resamples: int, rng: Generator
) -> tuple[Floats, bool]:
    """For each pair, the two-sided p of its total difference when each instance may swap the two."""
    n = len(table)
    exact = 2 ** min(n - 1, 62) <= resamples
    count = 2 ** (n - 1) if exact else resamples
    extreme, done = np.zeros(len(a), dtype=np.intp), 0
    for size in _batches(count, max(1, n // 8)):
        if exact:
            numbers = np.arange(done, done + size)
            swapped = (numbers[:, None] >> np.arange(n)) & 1  # their binary digits
        else:
            swapped = rng.integers(0, 2, (size, n))
        signs = (1.0 - 2 * swapped).T
        done += size
        for block in in_blocks(len(a), max(n, size) // 16 + 1):
            d = np.nan_to_num(unit_differences(table, rounding, a[block], b[block])[0])
            threshold = np.abs(d.sum(axis=1)) - 1e-12 * np.abs(d).sum(axis=1)
            extreme[block] += (np.abs(d @ signs) >= threshold[:, None]).sum(axis=1)
    return _p(extreme, count, exact), exact


@cache
def _all_splits(k: int, r: int) -> Ints:
    """Every way to deal k r places to k algorithms, as [split, place] with algorithm 0's places first."""
    if k == 1:
        return np.arange(r)[None]
    places, rest = np.arange(k * r), _all_splits(k - 1, r)
    splits = []
    for chosen in combinations(places, r):
        remaining = np.delete(places, chosen)
        splits.append(np.hstack([np.tile(chosen, (len(rest), 1)), remaining[rest]]))
    return np.vstack(splits)


class Synchronized:
    """Synchronized permutations (Pesarin 2001; Basso, Chiarandini and Salmaso 2007) of runs [instance, algorithm, run].

    One exchange between the algorithms is applied on every instance at once. The interaction then cancels from the
    algorithms' totals, and the main effects cancel from the interaction, so each is tested whatever the other is.
    Runs in a cell have no order, so the test averages over orders: all of them if they are few, or random ones.
    """

    def __init__(self, runs: Floats, resamples: int, rng: Generator) -> None:
        n, _, r = runs.shape
        self._runs = runs - runs.mean(axis=(1, 2), keepdims=True)
        self._resamples, self._rng = resamples, rng
        self._log_orders = (n - 1) * math.lgamma(r + 1)  # per algorithm; the first instance's order is arbitrary

    def _can_enumerate(self, k: int) -> bool:
        """Whether the splits among k algorithms, times the orders of their runs, are at most the resamples."""
        r = self._runs.shape[2]
        log_splits = math.lgamma(k * r + 1) - k * math.lgamma(r + 1)
        return bool(log_splits + k * self._log_orders <= math.log(self._resamples))

    @staticmethod
    def _all_exchanges(runs: Floats) -> Iterator[tuple[Floats, Ints]]:
        """The runs [instance, place] in every order within their cells, each time with all splits."""
        n, k, r = runs.shape
        orders = np.array(list(permutations(range(r)))) if n > 1 else np.empty((0, r), dtype=np.intp)
        for choice in product(range(len(orders)), repeat=k * (n - 1)):
            rest = np.take_along_axis(runs[1:], orders[list(choice)].reshape(n - 1, k, r), axis=2)
            yield np.concatenate([runs[:1], rest]).reshape(n, -1), _all_splits(k, r)

    def _random_exchanges(self) -> Iterator[tuple[Floats, Ints]]:
        """The runs [instance, place] in random orders within their cells, each time with some random splits."""
        n, k, r = self._runs.shape
        for size in self._resamples_per_order():
            runs = self._rng.permuted(self._runs, axis=2).reshape(n, -1)
            yield runs, self._rng.permuted(np.tile(np.arange(k * r), (size, 1)), axis=1)

    def _resamples_per_order(self) -> list[int]:
        return [len(part) for part in np.array_split(range(self._resamples), min(_RANDOM_ORDERS, self._resamples))]

    def tests(self) -> tuple[Permuted, float, float]:
        """The reference for the algorithms' totals, and the interaction's sum of squares with its p."""
        n, k, r = self._runs.shape
        exact = self._can_enumerate(k)
        exchanges = self._all_exchanges(self._runs) if exact else self._random_exchanges()
        totals, interactions = [], []
        for runs, splits in exchanges:
            sums = runs.sum(axis=0)
            totals.append(sums[splits].reshape(-1, k, r).sum(axis=2))
            # The interaction's squares are sums of inner products between places that end up together.
            deviations = runs - sums / n
            gram, together = deviations.T @ deviations, splits.reshape(-1, k, r)
            interactions.append(gram[together[..., None], together[..., None, :]].sum(axis=(1, 2, 3)) / r)
        cells = self._runs.sum(axis=2)
        observed = float(((cells - cells.mean(axis=0)) ** 2).sum() / r)
        reference = Permuted(np.concatenate(totals), exact)
        rounding = 1e-10 * (self._runs**2).sum()
        return reference, observed, reference.p(np.concatenate(interactions), observed - rounding)

    def pairs(self, a: Ints, b: Ints) -> tuple[Floats, bool]:
        """Each pair's two-sided p, from exchanges between those two alone, and whether it is exact."""
        totals = self._runs.sum(axis=(0, 2))
        thresholds = np.abs(totals[a] - totals[b]) - 1e-12 * np.abs(self._runs).sum()
        if self._can_enumerate(2):
            return self._exact_pairs(a, b, thresholds), True
        return self._random_pairs(a, b, thresholds), False

    def _exact_pairs(self, a: Ints, b: Ints, thresholds: Floats) -> Floats:
        signs = np.repeat([1, -1], self._runs.shape[2])
        p = np.empty(len(a))
        for i, pair in enumerate(zip(a, b, strict=True)):
            exchanges = self._all_exchanges(self._runs[:, list(pair)])
            differences = [runs.sum(axis=0)[splits] @ signs for runs, splits in exchanges]
            p[i] = (np.abs(differences) >= thresholds[i]).mean()
        return p

    def _random_pairs(self, a: Ints, b: Ints, thresholds: Floats) -> Floats:
        r = self._runs.shape[2]
        extreme = np.zeros(len(a), dtype=np.intp)
        for size in self._resamples_per_order():
            sums = self._rng.permuted(self._runs, axis=2).sum(axis=0)
            signs = self._rng.permuted(np.tile(np.repeat([1.0, -1.0], r), (size, 1)), axis=1)
            as_first, as_second = sums @ signs[:, :r].T, sums @ signs[:, r:].T
            for block in in_blocks(len(a), size):
                differences = as_first[a[block]] + as_second[b[block]]
                extreme[block] += (np.abs(differences) >= thresholds[block, None]).sum(axis=1)
        return _p(extreme, self._resamples, exact=False)


def weighted_squares(totals: Floats, centred: Floats) -> Floats:
    """The algorithms' sum of squares, from their totals of centred values: the sum of total^2 / count."""
    return np.asarray((totals**2 / (~np.isnan(centred)).sum(axis=0)).sum(axis=-1))
