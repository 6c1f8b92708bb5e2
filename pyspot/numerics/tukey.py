"""Tukey's simultaneous intervals and tests."""

import numpy as np

from pyspot.arrays import Floats, divide
from pyspot.numerics.distributions import range_critical, range_p
from pyspot.numerics.layout import sign_test_p


def tukey(difference: Floats, error: Floats, k: int, df: float, alpha: float) -> dict[str, Floats]:
    """Simultaneous intervals and p-values for differences among k means, from their standard errors.

    sqrt(2) |difference| / error is referred to the studentized range. Where the error is zero, p is that of a sign
    test with Bonferroni's adjustment.
    """
    half = range_critical(alpha, k, df) / np.sqrt(2) * error
    p = range_p(np.where(difference == 0, 0, np.sqrt(2) * divide(np.abs(difference), error)), k, df)
    without_variance = (error == 0) & (difference != 0)
    p = np.where(without_variance, np.minimum(1, sign_test_p(df / (k - 1)) * k * (k - 1) / 2), p)
    half = np.where(without_variance & (p >= alpha), np.inf, half)
    return {"difference": difference, "lower": difference - half, "upper": difference + half, "p": p}
