"""Permutation tests. They enumerate when that takes no more than `resamples`, and otherwise count the data in."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations, permutations

import numpy as np
from numpy.random import Generator

from pyspot.arrays import Floats, Ints
from pyspot.numerics.intervals import in_blocks, unit_differences

_BLOCK = 1 << 17  # numbers permuted at a time
_SLACK = 1 - 1e-10  # a statistic that equals the observed one but for rounding counts as equal


@dataclass(frozen=True)
class Permuted:
    """The algorithms' totals under permutation, [permutation, algorithm]."""

    totals: Floats
    exact: bool

    def p(self, permuted: Floats, observed: float) -> float:
        return float(_p((permuted >= observed * _SLACK).sum(), len(permuted), self.exact))

    def range_quantile(self, alpha: float) -> float:
        """A range of totals that is passed with a chance of at most alpha."""
        ranges = np.sort(np.ptp(self.totals, axis=1))
        place = math.ceil((1 - alpha) * (len(ranges) + (not self.exact))) - 1
        return float(ranges[place]) if place < len(ranges) else math.inf


def _p(extreme: Ints | np.integer, count: int, exact: bool) -> Floats:
    return np.asarray(extreme / count if exact else (extreme + 1) / (count + 1))


def _batches(count: int, width: int) -> Iterator[int]:
    size = max(1, _BLOCK // width)
    return (min(size, count - done) for done in range(0, count, size))


def within_instances(centred: Floats, resamples: int, rng: Generator) -> Permuted:
    """Permute each row's observed values among the algorithms that have one."""
    rows = centred[np.nansum(np.abs(centred), axis=1) > 0]
    k = centred.shape[1]
    patterns, which = np.unique(~np.isnan(rows), axis=0, return_inverse=True)
    # Without gaps, relabelling all rows alike changes no statistic, so the first row can stay.
    fixed = int(len(rows) > 0 and patterns.all())
    if _log_orders((~np.isnan(rows[fixed:])).sum(axis=1)) <= math.log(resamples):
        totals = rows[:fixed].sum(axis=0, keepdims=True)
        for row in rows[fixed:]:
            options = np.zeros((math.factorial(int((~np.isnan(row)).sum())), k))
            options[:, ~np.isnan(row)] = list(permutations(row[~np.isnan(row)]))
            totals = (totals[:, None] + options).reshape(-1, k)
        return Permuted(totals, True)
    totals = np.zeros((resamples, k))
    for number, pattern in enumerate(patterns):
        own = rng.permuted(rows[which.ravel() == number][:, pattern], axis=1)
        # Resample b gives row i the order b + i. So each has independent orders for all rows, and yet one order is
        # drawn per resample. The shuffle above keeps neighbouring resamples from resembling each other.
        orders = rng.permuted(np.tile(np.arange(own.shape[1]), (resamples + len(own), 1)), axis=1)
        for block in in_blocks(resamples, own.shape[1]):
            window = orders[block.start : min(block.stop, resamples) + len(own)]
            totals[block, pattern] += sum(row.take(window[i : i - len(own)]) for i, row in enumerate(own))
    return Permuted(totals, False)


def _log_orders(sizes: Ints) -> float:
    return sum(math.lgamma(size + 1) for size in sizes.tolist())


def sign_flips(
    table: Floats, rounding: Floats, a: Ints, b: Ints, resamples: int, rng: Generator
) -> tuple[Floats, bool]:
    """For each pair, the two-sided p of its total difference when each instance may swap the two."""
    n = len(table)
    exact = 2 ** min(n - 1, 62) <= resamples
    count = 2 ** (n - 1) if exact else resamples
    extreme, done = np.zeros(len(a), dtype=np.intp), 0
    for size in _batches(count, max(1, n // 8)):
        bits = np.arange(done, done + size)[:, None] >> np.arange(n) & 1 if exact else rng.integers(0, 2, (size, n))
        signs, done = (1.0 - 2 * bits).T, done + size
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
    return np.vstack(
        [
            np.hstack([np.tile(own, (len(rest), 1)), np.delete(places, own)[rest]])
            for own in map(list, combinations(places, r))
        ]
    )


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

    def _exchanges(self, runs: Floats) -> tuple[Iterator[tuple[Floats, Ints]], bool]:
        """Pairs of runs [instance, place] in some order and of splits to apply to them, and whether that is all."""
        n, k, r = runs.shape
        log_splits = math.lgamma(k * r + 1) - k * math.lgamma(r + 1)
        if log_splits + k * self._log_orders <= math.log(self._resamples):
            orders = np.array(list(permutations(range(r)))) if n > 1 else np.empty((0, r), dtype=np.intp)

            def arranged(choice: tuple[int, ...]) -> Floats:
                rest = np.take_along_axis(runs[1:], orders[list(choice)].reshape(n - 1, k, r), axis=2)
                return np.concatenate([runs[:1], rest]).reshape(n, -1)

            return ((arranged(c), _all_splits(k, r)) for c in np.ndindex(*[len(orders)] * (k * (n - 1)))), True
        sizes = [len(part) for part in np.array_split(range(self._resamples), min(200, self._resamples))]
        places = np.arange(k * r)
        return (
            (self._rng.permuted(runs, axis=2).reshape(n, -1), self._rng.permuted(np.tile(places, (size, 1)), axis=1))
            for size in sizes
        ), False

    def tests(self) -> tuple[Permuted, float, float]:
        """The reference for the algorithms' totals, and the interaction's sum of squares with its p."""
        n, k, r = self._runs.shape
        exchanges, exact = self._exchanges(self._runs)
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
        floor = 1e-10 * (self._runs**2).sum()
        return reference, observed, reference.p(np.concatenate(interactions), observed - floor)

    def pairs(self, a: Ints, b: Ints) -> tuple[Floats, bool]:
        """Each pair's two-sided p, from exchanges between those two alone."""
        r = self._runs.shape[2]
        totals = self._runs.sum(axis=(0, 2))
        threshold = np.abs(totals[a] - totals[b]) - 1e-12 * np.abs(self._runs).sum()
        if self._exchanges(self._runs[:, :2])[1]:
            p = np.empty(len(a))
            for i, pair in enumerate(zip(a, b, strict=True)):
                exchanges = self._exchanges(self._runs[:, list(pair)])[0]
                gaps = [runs.sum(axis=0)[splits] @ np.repeat([1, -1], r) for runs, splits in exchanges]
                p[i] = (np.abs(gaps) >= threshold[i]).mean()
            return p, True
        extreme = np.zeros(len(a), dtype=np.intp)
        for part in np.array_split(range(self._resamples), min(200, self._resamples)):
            sums = self._rng.permuted(self._runs, axis=2).sum(axis=0)
            signs = self._rng.permuted(np.tile(np.repeat([1.0, -1.0], r), (len(part), 1)), axis=1)
            as_first, as_second = sums @ signs[:, :r].T, sums @ signs[:, r:].T
            for block in in_blocks(len(a), len(part)):
                extreme[block] += (np.abs(as_first[a[block]] + as_second[b[block]]) >= threshold[block, None]).sum(
                    axis=1
                )
        return _p(extreme, self._resamples, False), False


def weighted_squares(totals: Floats, centred: Floats) -> Floats:
    """The algorithms' sum of squares, from their totals of centred values."""
    return np.asarray((totals**2 / (~np.isnan(centred)).sum(axis=0)).sum(axis=-1))
