"""By how much one algorithm leads another on each instance: from -1 to 1, and 0 on average if they are equal.

A lead involves no third algorithm. Each function takes costs [run, budget], and yields [instance, pair] per budget.
"""

from collections.abc import Callable, Iterator

import numpy as np

from pyspot.anytime.sample import Sample
from pyspot.arrays import Floats, Ints, rounding_of
from pyspot.data import Cells
from pyspot.options import SEED

Leads = Callable[[Sample, Floats, Ints, Ints], Iterator[Floats]]


def by_shares(sample: Sample, unsolved: Floats, a: Ints, b: Ints) -> Iterator[Floats]:
    """The share of its runs that a has solved, less that of b."""
    for column in unsolved.T:
        shares = sample.cell_means(column)
        yield shares[:, b] - shares[:, a]


def by_ranks(sample: Sample, costs: Floats, a: Ints, b: Ints) -> Iterator[Floats]:
    """1 if a's runs have the better mean, -1 if b's have, and 0 for a tie.

    Of skewed values, the mean of few runs is usually better than that of many. So the algorithm with more runs is
    represented by means of as few as the other has, one beginning at each of its runs.
    """
    cells = sample.cells
    counts, instances = cells.counts, cells.run_instances
    fewest = np.where(cells.observed, counts, counts.max()).min(axis=1)
    ample = np.flatnonzero(counts.ravel()[cells.run_cells] > fewest[instances])
    sizes = set(counts[counts < counts.max(axis=1, keepdims=True)].tolist()) - {0}
    following = _rings(cells, costs) if sizes else ample
    for column in costs.T:
        means = sample.cell_means(column)
        leads = _is_ahead(means[:, a], means[:, b])
        totals, runs = np.zeros(len(column)), ample
        for size in range(1, max(sizes, default=0) + 1):
            totals[ample] += column[runs]
            runs = following[runs]
            for one in np.flatnonzero((counts == size).any(axis=0)) if size in sizes else ():
                lead = sample.cell_means(_is_ahead(means[instances, one], totals / size))
                has_fewer = (counts[:, [one]] == size) & (counts > size)
                for own, other, sign in ((a, b, 1), (b, a, -1)):
                    rivals = other[own == one]
                    leads[:, own == one] = np.where(has_fewer[:, rivals], sign * lead[:, rivals], leads[:, own == one])
        yield leads


def _is_ahead(own: Floats, other: Floats) -> Floats:
    return np.asarray(np.sign(other - own) * (np.abs(other - own) > rounding_of(own) + rounding_of(other)))


def _rings(cells: Cells, costs: Floats) -> Ints:
    """Each run's successor in a random circular order of its cell, which the order of the rows does not affect."""
    order = np.lexsort((*costs.T, cells.run_cells))
    order = order[np.lexsort((np.random.default_rng(SEED).random(len(order)), cells.run_cells[order]))]
    counts, successors = cells.counts[cells.observed], np.arange(1, len(order) + 1)
    successors[counts.cumsum() - 1] -= counts
    return order[successors][np.argsort(order)]
