"""The power of the rotation test when two algorithms differ and the others lie midway, which is the hardest case."""

import math
from functools import lru_cache

import numpy as np
from scipy import special

from pyspot.numerics.rotation import rotation_p

SIMULATIONS = 2_000
_SIMULATE_BELOW = 80  # degrees of freedom. Beyond them the rotation test and the F test have the same power.


def f_power(levels: int, df: int, noncentrality: float, alpha: float) -> float:
    """Of the F test against the interaction, for df + 1 instances."""
    df1, df2 = levels - 1, (levels - 1) * df
    # The noncentral F does not converge for values that leave no doubt anyway.
    return 1 - float(special.ncfdtr(df1, df2, min(noncentrality, 1e7), special.fdtri(df1, df2, 1 - alpha)))


@lru_cache(maxsize=512)
def rotation_power(levels: int, df: int, noncentrality: float, alpha: float) -> float:
    """The F test's power by formula, corrected by how often the two tests disagree in a seeded simulation."""
    by_formula, width = f_power(levels, df, noncentrality, alpha), levels - 1
    if levels == 2 or df >= _SIMULATE_BELOW:
        return by_formula
    rng = np.random.default_rng(0)
    # Bartlett's triangular rows have the inner products of df + 1 normal rows, at a cost that does not grow with width.
    size = min(df + 1, width)
    rows = np.tril(rng.standard_normal((SIMULATIONS, df + 1, size)), -1)
    rows[:, range(size), range(size)] = np.sqrt(rng.chisquare(width - np.arange(size), (SIMULATIONS, size)))
    rows[:, 0, 0] = np.sqrt(rng.noncentral_chisquare(width, min(noncentrality, 1e12), SIMULATIONS))
    f = rows[:, 0, 0] ** 2 * df / (rows[:, 1:] ** 2).sum(axis=(1, 2))
    by_f, by_rotation = special.fdtrc(width, width * df, f) < alpha, rotation_p(rows[:, 0], rows[:, 1:], df) < alpha
    return min(1.0, max(0.0, by_formula + float(by_rotation.mean() - by_f.mean())))


def noncentrality(instances: int, difference: float, variance: float) -> float:
    """n D^2 / (2 variance)"""
    return instances * difference**2 / 2 / variance if variance else math.inf
