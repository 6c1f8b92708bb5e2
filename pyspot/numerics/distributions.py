"""Tail probabilities and quantiles on arrays. `scipy.special` loads in a third of the time of `scipy.stats`."""

from functools import lru_cache
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike
from scipy import special

from pyspot.arrays import Floats

_WIDEST = 60.0  # a range of normals beyond this has a probability below the smallest float


def t_p(t: ArrayLike, df: ArrayLike) -> Floats:
    """Two-sided."""
    return np.asarray(2 * special.stdtr(df, -np.abs(t)))


def t_critical(alpha: float, df: ArrayLike) -> Floats:
    """Two-sided. Each distinct df is solved once, since thousands of pairs share a few."""
    distinct, which = np.unique(df, return_inverse=True)
    return np.asarray(-special.stdtrit(distinct, alpha / 2)[which].reshape(np.shape(df)))


def f_p(f: Any, df1: Any, df2: Any) -> float:
    return float(special.fdtrc(df1, df2, f))


def chi2_p(statistic: float, df: float) -> float:
    return float(special.chdtrc(df, max(statistic, 0.0)))


@lru_cache(maxsize=16)
def _log_range_tail(k: int) -> Any:
    """A spline of log P(the range of k standard normals > w)."""
    w = np.append(np.arange(0, 12, 0.04), np.arange(12, _WIDEST + 0.5, 0.4))[:, None]
    z = w / 2 + np.arange(-9, 9.01, 0.12)  # where the largest one lies
    below = special.log_ndtr(z)
    ratio = np.minimum(special.log_ndtr(z - w) - below, -1e-300)
    with np.errstate(divide="ignore"):
        some_far_below = np.log(-np.expm1((k - 1) * np.log1p(-np.exp(ratio))))
    terms = (k - 1) * below - z**2 / 2 + np.where(ratio < -40, np.log(k - 1) + ratio, some_far_below)
    log_tail = special.logsumexp(terms, axis=1) + np.log(0.12 * k / np.sqrt(2 * np.pi))
    return scipy.interpolate.make_interp_spline(w[:, 0], log_tail, k=5)


def range_p(q: ArrayLike, k: int, df: float) -> Floats:
    """The upper tail of the studentized range, for thousands of values in the time that SciPy takes for a few."""
    given = np.asarray(q, dtype=float)
    values = np.nan_to_num(given.ravel(), posinf=1e150)[:, None]
    tail = _log_range_tail(k)
    if np.isinf(df):
        p = np.exp(tail(np.minimum(values[:, 0], _WIDEST)))
    else:
        # The trapezoid rule in u = log(s / sigma), from where large q put the mass to where the density does.
        peak = -0.5 * np.log1p(values**2 / (2 * df))
        low = np.maximum(peak, -750 / df - 40 / np.sqrt(df)) - 30 / df - 6 / np.sqrt(df)
        high = np.minimum(np.maximum(low, peak) + 2.5, 0) + min(6 / np.sqrt(df), 2.5)
        nodes = np.linspace(0, 1, int((high - low).max() / min(0.06, 0.55 / np.sqrt(df))) + 2)
        p = np.empty(len(values))
        for rows in np.array_split(np.arange(len(values)), 1 + len(values) * len(nodes) // 200_000):
            u = low[rows] + (high - low)[rows] * nodes
            terms = df * (u - np.expm1(2 * u) / 2) + tail(np.minimum(values[rows] * np.exp(u), _WIDEST))
            p[rows] = np.exp(terms).sum(axis=1) * (high - low)[rows, 0] * nodes[1]
        p *= 2 * np.exp(df / 2 * (np.log(df / 2) - 1) - special.gammaln(df / 2))
    p = np.where(np.isinf(given.ravel()), 0, np.minimum(p, 1))
    return np.where(np.isnan(given), np.nan, np.where(given == 0, 1, p.reshape(given.shape)))


def range_critical(alpha: float, k: int, df: float) -> float:
    # One pair's t test and Bonferroni's over all pairs enclose it.
    low, high = (np.sqrt(2) * float(t_critical(level, min(df, 1e12))) for level in (alpha, alpha / (k * k)))
    return float(scipy.optimize.brentq(lambda q: float(range_p(q, k, df)) - alpha, 0.9 * low, 1.1 * high, xtol=1e-11))
