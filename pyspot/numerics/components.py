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

    A mean square expects its own component and that of each random term that contains it (the paper's Table 3). Where
    no single mean square is the right denominator, sums are compared with Satterthwaite's degrees of freedom.
    """
    expectation = np.array(
        [
            [
                s.runs * (s is t or s is strata[-1] or (s.random and s.factors >= t.factors and t is not strata[-1]))
                for s in strata
            ]
            for t in strata
        ]
    )
    squares, df = (np.array([getattr(s, name) for s in strata], dtype=float) for name in ("mean_square", "df"))
    rows = []
    for stratum, weights in zip(strata, np.linalg.inv(expectation), strict=True):
        weights = np.round(weights * stratum.runs, 10)
        parts, plus, minus = weights * squares / stratum.runs, weights > 0, weights < 0
        f = df1 = df2 = np.nan
        if minus.any():
            f = float(divide(parts[plus].sum(), 0 - parts[minus].sum()))
            df1, df2 = (float(welch_df(parts[side], df[side]).round(9)) for side in (plus, minus))
        rows.append((stratum.name, parts.sum(), *limits(parts, df, alpha), f, df1, df2, f_p(f, df1, df2)))
    return pd.DataFrame(rows, columns=["term", "variance", "lower", "upper", "F", "df1", "df2", "p"])


def limits(parts: Floats, df: Floats, alpha: float) -> tuple[float, float]:
    """An interval for a sum of multiples of mean squares. It combines their chi-square limits, and stops at zero."""
    down, up = (df / special.chdtri(df, tail) - 1 for tail in (alpha / 2, 1 - alpha / 2))
    lower = parts.sum() - math.hypot(*parts * np.where(parts > 0, down, up))
    upper = parts.sum() + math.hypot(*parts * np.where(parts > 0, up, down))
    return max(float(lower), 0.0), max(float(upper), 0.0)
