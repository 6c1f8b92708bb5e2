"""The one ranking. Values that differ only by rounding are ties, which is why SciPy's is not used."""

import numpy as np

from pyspot.arrays import Bools, Floats, Ints


def midranks(values: Floats, rounding: Floats) -> Floats:
    """Ranks along the rows of a matrix. Neighbours within their rounding share a rank, and NaN stays NaN.

    >>> midranks(np.array([[0.3, 0.1 + 0.2, 0.1]]), np.full((1, 3), 1e-15))
    array([[2.5, 2.5, 1. ]])
    """
    rows, width = values.shape
    order = (np.argsort(values, axis=1) + width * np.arange(rows)[:, None]).ravel()
    return _ranks(values, rounding, order, np.tile(np.arange(width), rows))


def midranks_within(values: Floats, rounding: Floats, blocks: Ints) -> Floats:
    """As `midranks`, for values that belong to blocks of any sizes."""
    order = np.lexsort((values, blocks))
    return _ranks(values, rounding, order, np.arange(len(order)) - np.searchsorted(blocks[order], blocks[order]))


def _ranks(values: Floats, rounding: Floats, order: Ints, places: Ints) -> Floats:
    """`order` sorts the values block by block, and `places` counts from 0 within each block."""
    ordered, slack = values.take(order), rounding.take(order)
    begins_tie: Bools = places == 0
    with np.errstate(invalid="ignore"):
        begins_tie[1:] |= ~((ordered[1:] - slack[1:] <= ordered[:-1] + slack[:-1]) | (ordered[1:] == ordered[:-1]))
    starts = np.flatnonzero(begins_tie)
    lengths = np.diff(starts, append=len(order))
    ranks = np.empty(len(order))
    ranks[order] = np.repeat(places[starts] + (lengths + 1) / 2, lengths)
    return np.where(np.isnan(values), np.nan, ranks.reshape(values.shape))
