"""By how much one algorithm leads another on each instance: from -1 to 1, and symmetric about 0 if they are equal.

That symmetry needs equally many runs of both. Of skewed values, the mean of few is usually better than that of many.
"""

import zlib
from collections.abc import Callable, Iterator

import numpy as np

from pyspot.anytime.sample import Sample
from pyspot.arrays import Floats, Ints, rounding_of
from pyspot.data import Cells

Lead = Callable[[Floats, Floats], Floats]


def by_shares(own: Floats, other: Floats) -> Floats:
    """From the shares of runs that are unsolved."""
    return other - own


def by_ranks(own: Floats, other: Floats) -> Floats:
    """1 for the lower mean, -1 for the higher, and 0 for a tie."""
    return np.asarray(np.sign(other - own) * (np.abs(other - own) > rounding_of(own) + rounding_of(other)))


def leads(sample: Sample, costs: Floats, a: Ints, b: Ints, lead: Lead) -> Iterator[Floats]:
    """[instance, pair] at each budget of costs [run, budget]. The one with more runs takes a random part of them."""
    counts = sample.cells.counts
    sizes = np.minimum(counts[:, a], counts[:, b])
    is_unequal = (sizes > 0) & (counts[:, a] != counts[:, b])
    smaller = np.unique(sizes[is_unequal])
    places = _random_places(sample.cells, costs) if len(smaller) else smaller
    for column in costs.T:
        means = sample.cell_means(column)
        found = lead(means[:, a], means[:, b])
        for size in smaller:
            means = sample.cell_sums(column * (places < size)) / size
            found = np.where(is_unequal & (sizes == size), lead(means[:, a], means[:, b]), found)
        yield found


def _random_places(cells: Cells, costs: Floats) -> Ints:
    """Each run's place in a random order of its cell, which the order of the rows does not affect.

    The data give the seed, since a fixed one would take the same order statistics in every study of this size.
    """
    order = np.lexsort((*costs.T, cells.run_cells))
    cell, rng = cells.run_cells[order], np.random.default_rng(zlib.crc32(costs[order].tobytes()))
    order = order[np.lexsort((rng.random(len(order)), cell))]
    return np.asarray((np.arange(len(order)) - np.searchsorted(cell, cell))[np.argsort(order)])
