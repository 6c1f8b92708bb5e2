"""Variance components from mean squares and their expectations."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from pyspot.arrays import Floats, divide
from pyspot.numerics.distributions import f_p
from pyspot.numerics.layout import welch_df

RESIDUAL = "residual"


@dataclass(frozen=True)
class Stratum:
    """A line of an ANOVA table. `runs` is the number of runs behind each level of its `factors`."""

    name: str
    factors: frozenset[str]
    df: float
    mean_square: float
    runs: float
    random: bool = True


def components(strata: Sequence[Stratum], alpha: float = 0.05) -> pd.DataFrame:
    """Estimates, F tests and intervals. The last stratum is the residual.

    The mean squares expect E v, for the variances v, so each estimate is a weighted sum of mean squares with weights
    from the inverse of E. F is the positive part of that sum over its negative part. Where a part has several mean
    squares, it gets Satterthwaite's degrees of freedom.
    """
    squares = np.array([stratum.mean_square for stratum in strata], dtype=float)
    df = np.array([stratum.df for stratum in strata], dtype=float)
    rows = []
    for stratum, weights in zip(strata, np.linalg.inv(_expectations(strata)), strict=True):
        weights = np.round(weights * stratum.runs, 10)
        parts = weights * squares / stratum.runs
        plus, minus = weights > 0, weights < 0
        f = df1 = df2 = np.nan
        if minus.any():
            f = float(divide(parts[plus].sum(), abs(parts[minus].sum())))
            df1 = float(welch_df(parts[plus], df[plus]).round(9))
            df2 = float(welch_df(parts[minus], df[minus]).round(9))
        rows.append((stratum.name, parts.sum(), *limits(parts, df, alpha), f, df1, df2, f_p(f, df1, df2)))
    return pd.DataFrame(rows, columns=["term", "variance", "lower", "upper", "F", "df1", "df2", "p"])


def _expectations(strata: Sequence[Stratum]) -> Floats:
    """The coefficients [mean square, component] of the paper's Table 3.

    A mean square expects its own component, the residual, and that of each random term that contains it.
    """
    residual = strata[-1]
    coefficients = np.zeros((len(strata), len(strata)))
    for row, line in enumerate(strata):
        for column, component in enumerate(strata):
            contains = component.random and component.factors >= line.factors and line is not residual
            if component is line or component is residual or contains:
                coefficients[row, column] = component.runs
    return coefficients


def limits(parts: Floats, df: Floats, alpha: float) -> tuple[float, float]:
    """An interval for a sum of multiples of mean squares, which stops at zero.

    Each part alone has the limits part df / chi-square quantile. The distances from the parts to their limits are
    added in squares, and a negative part lowers the sum by its upper limit.
    """
    down = df / special.chdtri(df, alpha / 2) - 1
    up = df / special.chdtri(df, 1 - alpha / 2) - 1
    lower = parts.sum() - math.hypot(*parts * np.where(parts > 0, down, up))
    upper = parts.sum() + math.hypot(*parts * np.where(parts > 0, up, down))
    return max(float(lower), 0.0), max(float(upper), 0.0)
