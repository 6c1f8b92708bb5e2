"""Tail probabilities and quantiles on arrays. `scipy.special` loads in a third of the time of `scipy.stats`."""

from functools import lru_cache
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike
from scipy import special

from pyspot.arrays import Floats

_SPLINE_NODES = 4_000
_WIDEST = 60.0  # a range of normals beyond this has a probability below the smallest float


def t_p(t: ArrayLike, df: ArrayLike) -> Floats:
    """The two-sided p of Student's t."""
    return np.asarray(2 * special.stdtr(df, -np.abs(t)))


def t_critical(alpha: float, df: ArrayLike) -> Floats:
    """The two-sided critical t. Each distinct df is solved once, since thousands of pairs share a few."""
    distinct, which = np.unique(df, return_inverse=True)
    return np.asarray(-special.stdtrit(distinct, alpha / 2)[which].reshape(np.shape(df)))


def f_p(f: Any, df1: Any, df2: Any) -> float:
    """The upper tail of the F distribution."""
    return float(special.fdtrc(df1, df2, f))


def chi2_p(statistic: float, df: float) -> float:
    """The upper tail of the chi-square distribution. A statistic that rounding made negative counts as zero."""
    return float(special.chdtrc(df, max(statistic, 0.0)))


@lru_cache(maxsize=16)
def _log_range_tail(k: int) -> Any:
    """A spline of log P(the range of k standard normals > w).

    The tail is the integral over the largest value z of k phi(z) Phi(z)^(k-1) (1 - (1 - Phi(z - w) / Phi(z))^(k-1)).
    """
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
    values = np.nan_to_num(given.ravel(), posinf=1e150)
    if np.isinf(df):
        p = np.exp(_log_range_tail(k)(np.minimum(values, _WIDEST)))
    elif len(values) <= 2 * _SPLINE_NODES:
        p = _studentized_tail(values[:, None], k, df)
    else:  # millions of pairs share one smooth curve
        nodes = np.linspace(0, np.log1p(min(values.max(), 1e6) + 1), _SPLINE_NODES)
        logs = np.log(np.maximum(_studentized_tail(np.expm1(nodes)[:, None], k, df), 1e-305))
        p = np.exp(scipy.interpolate.CubicSpline(nodes, logs)(np.log1p(np.minimum(values, 1e6))))
    p = np.where(np.isinf(given.ravel()), 0, np.minimum(p, 1))
    return np.where(np.isnan(given), np.nan, np.where(given == 0, 1, p.reshape(given.shape)))


def _studentized_tail(q: Floats, k: int, df: float) -> Floats:
    """For a column of q, the mean of P(range > q s) over s^2 = chi-square / df, by the trapezoid rule in u = log s."""
    log_tail = _log_range_tail(k)
    # From where large q put the mass to where the density does.
    peak = -0.5 * np.log1p(q**2 / (2 * df))
    low = np.maximum(peak, -750 / df - 40 / np.sqrt(df)) - 30 / df - 6 / np.sqrt(df)
    high = np.minimum(np.maximum(low, peak) + 2.5, 0) + min(6 / np.sqrt(df), 2.5)
    width = high - low
    nodes = np.linspace(0, 1, int(width.max() / min(0.06, 0.55 / np.sqrt(df))) + 2)
    integrals = np.empty(len(q))
    for rows in np.array_split(np.arange(len(q)), 1 + len(q) * len(nodes) // 200_000):
        u = low[rows] + width[rows] * nodes
        log_density = df * (u - np.expm1(2 * u) / 2)
        log_terms = log_density + log_tail(np.minimum(q[rows] * np.exp(u), _WIDEST))
        integrals[rows] = np.exp(log_terms).sum(axis=1) * width[rows, 0] * nodes[1]
    density_constant = 2 * np.exp(df / 2 * (np.log(df / 2) - 1) - special.gammaln(df / 2))
    return np.asarray(integrals * density_constant)


def range_critical(alpha: float, k: int, df: float) -> float:
    # One pair's t test and Bonferroni's over all pairs enclose it.
    """The q that the studentized range of k means passes with the chance alpha."""
    low = np.sqrt(2) * float(t_critical(alpha, min(df, 1e12)))
    high = np.sqrt(2) * float(t_critical(alpha / (k * k), min(df, 1e12)))
    return float(scipy.optimize.brentq(lambda q: float(range_p(q, k, df)) - alpha, 0.9 * low, 1.1 * high, xtol=1e-11))
