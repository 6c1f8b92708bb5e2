"""Rank tests."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import special

from pyspot.arrays import Floats, Ints, divide
from pyspot.data.ranking import midranks
from pyspot.numerics.distributions import chi2_p, f_p, range_critical, range_p, t_p
from pyspot.numerics.layout import sign_test_p


def scaled_ranks(table: Floats, rounding: Floats) -> Floats:
    """Ranks within each row. A row with gaps is stretched, so that the middle rank is the same in every row."""
    present = (~np.isnan(table)).sum(axis=1, keepdims=True)
    return np.asarray(midranks(table, rounding) * (table.shape[1] + 1) / (present + 1))


@dataclass(frozen=True)
class Friedman:
    """Friedman's test with ties, from ranks [instance, algorithm, replicate] taken within each instance.

    With replicates it is Conover's form (Practical Nonparametric Statistics, 3rd edition, section 5.8).
    """

    sums: Floats
    squares: float  # of the ranks about their mean
    instances: int
    replicates: int

    @classmethod
    def of(cls, ranks: Floats) -> "Friedman":
        n, k, r = ranks.shape
        return cls(ranks.sum(axis=(0, 2)), float(((ranks - (k * r + 1) / 2) ** 2).sum()), n, r)

    @property
    def _k(self) -> int:
        return len(self.sums)

    @property
    def _between(self) -> float:
        return float(((self.sums - self.sums.mean()) ** 2).sum())

    @property
    def _variance(self) -> float:
        """Half the variance of a difference of rank sums, under the null hypothesis."""
        return self.replicates * self.squares / (self._k * self.replicates - 1)

    @property
    def statistic(self) -> float:
        return self._between / self._variance if self.squares else 0.0

    @property
    def p(self) -> float:
        return chi2_p(self.statistic, self._k - 1)

    @property
    def residual_df(self) -> int:
        return self.instances * (self._k * self.replicates - 1) - self._k + 1

    @property
    def _residual(self) -> float:
        runs = self.instances * self.replicates
        rest = self.squares - self._between / runs
        return float(divide(rest * (rest > 1e-12 * self.squares), self.residual_df))

    def iman_davenport(self) -> tuple[float, float]:
        """The F of an ANOVA on the ranks, and its p."""
        runs = self.instances * self.replicates
        f = float(divide(self._between / runs / (self._k - 1), self._residual)) if self.squares else 0.0
        return f, f_p(f, self._k - 1, self.residual_df) if np.isfinite(f) else self._unanimous_p

    @property
    def _unanimous_p(self) -> float:
        """If all instances rank alike, F and t are infinite. So many agree on one pair with at most this chance."""
        return float(sign_test_p(self.instances * self.replicates - 1))

    @property
    def _conover_error(self) -> float:
        return float(np.sqrt(2 * self.instances * self.replicates * self._residual))

    def conover_p(self, a: Ints, b: Ints) -> Floats:
        gaps = self.sums[a] - self.sums[b]
        p = t_p(gaps / self._conover_error, self.residual_df) if self._conover_error else self._unanimous_p
        return np.where(gaps == 0, 1.0, p)

    def least_significant_difference(self, alpha: float) -> float:
        """Conover's, for rank sums."""
        return float(-special.stdtrit(self.residual_df, alpha / 2) * self._conover_error)

    @property
    def _untied_error(self) -> float:
        """Nemenyi's test ignores ties, which makes it conservative."""
        size = self._k * self.replicates
        return float(np.sqrt(self.instances * self.replicates * size * (size + 1) / 12))

    def nemenyi_p(self, a: Ints, b: Ints) -> Floats:
        return range_p(np.abs(self.sums[a] - self.sums[b]) / self._untied_error, self._k, np.inf)

    def critical_difference(self, alpha: float) -> float:
        """Nemenyi's, for mean ranks."""
        return range_critical(alpha, self._k, np.inf) * self._untied_error / (self.instances * self.replicates)


def skillings_mack(ranks: Floats) -> tuple[float, int]:
    """The statistic for incomplete blocks (Skillings and Mack 1981) and its df, from ranks with gaps.

    The covariance is conditional on the ties, so that complete data give Friedman's tie-corrected statistic.
    """
    observed = (~np.isnan(ranks)).astype(float)
    present = observed.sum(axis=1, keepdims=True)
    scores = np.nan_to_num(np.sqrt(12 / (present + 1)) * (ranks - (present + 1) / 2))
    spread = (scores**2).sum(axis=1, keepdims=True) / np.maximum(present - 1, 1)
    covariance = np.diag((observed * spread).sum(axis=0)) - observed.T @ (observed * spread / present)
    values, vectors = np.linalg.eigh(covariance)
    kept = values > 1e-9
    return float(((scores.sum(axis=0) @ vectors[:, kept]) ** 2 / values[kept]).sum()), int(kept.sum())


@cache
def _signed_rank_tail(n: int) -> Floats:
    """P(V <= v) for n untied differences."""
    chances = np.ones(1)
    for rank in range(1, n + 1):
        chances = (np.append(chances, np.zeros(rank)) + np.append(np.zeros(rank), chances)) / 2
    return np.cumsum(chances)


def signed_rank(differences: Floats, rounding: Floats, *, exact: bool = True) -> tuple[Floats, Floats]:
    """Wilcoxon's test for each row: two-sided p, and the rank-biserial correlation.

    As in R, it is exact below 50 differences without zeros or ties, and else normal with a continuity correction.
    """
    present = (~np.isnan(differences)).sum(axis=1)
    differences = np.nan_to_num(differences, posinf=np.inf, neginf=-np.inf)
    nonzero = differences != 0
    n = nonzero.sum(axis=1)
    # Zeros and gaps take the lowest ranks, and are then counted out.
    ranks = midranks(np.where(nonzero, np.abs(differences), -1), np.where(nonzero, rounding / 2, 0))
    signed = (ranks - (differences.shape[1] - n)[:, None]) * np.sign(differences)
    total, excess, squares = n * (n + 1) / 2, signed.sum(axis=1), np.einsum("pu,pu->p", signed, signed)
    z = divide(np.maximum(np.abs(excess) - 1, 0), np.sqrt(squares))
    p = np.where(n > 0, 2 * special.ndtr(-z), np.where(present > 0, 1.0, np.nan))
    enumerable = exact & (n > 0) & (n < 50) & (n == present) & (squares == total * (2 * n + 1) / 3)
    for size in np.unique(n[enumerable]):
        rows = enumerable & (n == size)
        p[rows] = np.minimum(1, 2 * _signed_rank_tail(int(size))[((total - np.abs(excess))[rows] / 2).astype(int)])
    return p, np.where(n > 0, divide(excess, total), 0.0)


def sign_p(below: Ints, above: Ints) -> Floats:
    """The two-sided binomial test. Ties are left out."""
    return np.asarray(np.minimum(1, 2 * special.bdtr(np.minimum(below, above), below + above, 0.5)))
