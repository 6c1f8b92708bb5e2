"""Rank tests."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import special

from pyspot.arrays import Floats, Ints, divide
from pyspot.data.ranking import midranks
from pyspot.numerics.distributions import chi2_p, f_p, range_critical, range_p, t_p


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
    least_p: float = 0.0  # that of a perfect order. The approximations must not make weaker data look stronger.

    @classmethod
    def of(cls, ranks: Floats) -> "Friedman":
        """From ranks [instance, algorithm, replicate]."""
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
        """The chi-square, corrected for ties."""
        return self._between / self._variance if self.squares else 0.0

    @property
    def p(self) -> float:
        """Of that statistic."""
        return chi2_p(self.statistic, self._k - 1)

    @property
    def residual_df(self) -> int:
        """Of the ANOVA on the ranks."""
        return self.instances * (self._k * self.replicates - 1) - self._k + 1

    @property
    def _residual(self) -> float:
        runs = self.instances * self.replicates
        rest = self.squares - self._between / runs
        return float(divide(rest * (rest > 1e-12 * self.squares), self.residual_df))

    def iman_davenport(self) -> tuple[float, float]:
        """The F of an ANOVA on the ranks, and its p. If all instances rank alike, F is infinite and p is `least_p`."""
        runs = self.instances * self.replicates
        f = float(divide(self._between / runs / (self._k - 1), self._residual)) if self.squares else 0.0
        return f, max(f_p(f, self._k - 1, self.residual_df), self.least_p) if np.isfinite(f) else self.least_p

    @property
    def _conover_error(self) -> float:
        return float(np.sqrt(2 * self.instances * self.replicates * self._residual))

    def conover_p(self, a: Ints, b: Ints) -> Floats:
        """Of Conover's t test for each pair."""
        gaps = self.sums[a] - self.sums[b]
        p = t_p(gaps / self._conover_error, self.residual_df) if self._conover_error else 0
        return np.where(gaps == 0, 1.0, np.maximum(p, self.least_p))

    def least_significant_difference(self, alpha: float) -> float:
        """Conover's, for rank sums."""
        return float(-special.stdtrit(self.residual_df, alpha / 2) * self._conover_error)

    @property
    def _untied_error(self) -> float:
        """Nemenyi's test ignores ties, which makes it conservative."""
        size = self._k * self.replicates
        return float(np.sqrt(self.instances * self.replicates * size * (size + 1) / 12))

    def nemenyi_p(self, a: Ints, b: Ints) -> Floats:
        """Of Nemenyi's test for each pair."""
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


@cache
def _rank_sum_tail(m: int, n: int) -> Floats:
    """P(U <= u) for m and n untied values. The counts are the coefficients of prod (1 - x^(n + i)) / (1 - x^i)."""
    counts = [1] + [0] * (m * n)
    for i in range(1, m + 1):
        for u in range(m * n, n + i - 1, -1):
            counts[u] -= counts[u - n - i]
        for u in range(i, m * n + 1):
            counts[u] += counts[u - i]
    return np.cumsum(np.array(counts, dtype=float)) / float(sum(counts))


def rank_sum(values: Floats, rounding: Floats, m: int) -> tuple[Floats, Floats]:
    """Wilcoxon's test of the first m values of each row against the others: the two-sided p, and A12.

    Vargha and Delaney's A12 is the chance that one of the first is lower, with a tie as half. As in R, p is exact
    below 50 values on each side without ties, and else normal with a continuity correction.
    """
    total = values.shape[1]
    n, ranks = total - m, midranks(values, rounding) - (total + 1) / 2
    excess, squares = ranks[:, :m].sum(axis=1), (ranks**2).sum(axis=1)
    z = divide(np.maximum(np.abs(excess) - 0.5, 0), np.sqrt(m * n * squares / (total * (total - 1))))
    p = np.where(squares > 0, 2 * special.ndtr(-z), 1.0)
    if max(m, n) < 50:
        untied = squares == total * (total**2 - 1) / 12
        p[untied] = np.minimum(1, 2 * _rank_sum_tail(m, n)[(m * n / 2 - np.abs(excess[untied])).astype(int)])
    return p, 0.5 - excess / (m * n)
