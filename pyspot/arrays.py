"""Array types, and arithmetic that may meet empty cells."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]

# Values that agree to this relative precision differ only by rounding.
ROUNDING = 1e-13


def divide(numerator: ArrayLike, denominator: ArrayLike) -> Floats:
    """A quotient in which 0/0 is NaN and x/0 is infinite, without a warning."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        return np.asarray(np.divide(numerator, denominator, dtype=float))


def observed_mean(values: Floats, axis: int) -> Floats:
    """The mean of the values that are not NaN, or NaN if there are none."""
    return divide(np.nansum(values, axis=axis), np.sum(~np.isnan(values), axis=axis))


def rounding_of(values: Floats) -> Floats:
    """How far rounding may have moved each value. Whole numbers that differ are never that close."""
    size = np.abs(values)
    is_whole = (values == np.floor(values)) & (size <= 2**53)
    return np.where(is_whole, np.minimum(ROUNDING * size, 0.25), ROUNDING * size)
