"""The REML criterion of the paper's model in closed form, on cell means.

An instance's means have the covariance sigma^2 (D + U U'), with D diagonal and U thin, so Woodbury's identity inverts
it without lme4's sparse factorization. lme4 then evaluates the optimum, and the two criteria must agree.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from pyspot.arrays import Floats, Ints, divide, observed_mean
from pyspot.numerics.contrasts import Sizes, Term, indicators, orthonormal

MAX_RATIO = 1e11  # of variances. Beyond it, rounding swamps the criterion, here and in lme4.


@dataclass(frozen=True)
class Point:
    """The fit at some variance ratios. Slopes are derivatives by those ratios."""

    ratios: Floats
    log_determinant: float
    log_determinant_slopes: Floats
    squares: float
    squares_slopes: Floats
    means: Floats  # [group, algorithm]
    covariance: Floats  # of the means, in units of sigma^2: [group, algorithm, algorithm]
    precision_slopes: Floats  # less the derivative of its inverse: [term, group, algorithm, algorithm]
    df: float

    @property
    def criterion(self) -> float:
        """-2 times the restricted log-likelihood, at the best sigma^2 = squares / df."""
        return float(self.log_determinant + self.df * (1 + np.log(2 * np.pi * self.squares / self.df)))


@dataclass(frozen=True)
class _Group:
    """One group's cell means. Instances with the same numbers of runs have one pattern, and share its matrices."""

    centre: Floats  # [algorithm]
    deviations: Floats  # from the centre, 0 in gaps: [instance, algorithm]
    patterns: Ints  # numbers of runs: [pattern, algorithm]
    which: Ints  # each instance's pattern
    repeats: Ints  # each pattern's instances

    @classmethod
    def of(cls, means: Floats, counts: Ints) -> "_Group":
        centre = observed_mean(means, 0)
        patterns, which, repeats = np.unique(counts, axis=0, return_inverse=True, return_counts=True)
        return cls(centre, np.nan_to_num(means - centre), patterns, which.ravel(), repeats)


class _Precision:
    """For each pattern of a group, the inverse P of an instance's covariance V = D + U U', in units of sigma^2.

    D is diag(1 / runs + `cell_ratio`), and W = diag(w) is its inverse. With the Cholesky factor L L' = I + U' W U and
    B = L^-1 U' W, Woodbury's identity gives P = W - B'B. A gap has w = 0.
    """

    def __init__(self, group: _Group, u: Floats, cell_ratio: float) -> None:
        self._group, self._u, self._cell_ratio = group, u, cell_ratio
        self._w = group.patterns / (1 + group.patterns * cell_ratio)
        weighted = u.T * self._w[:, None, :]
        self._root = np.linalg.cholesky(np.eye(u.shape[1]) + weighted @ u)
        self._b = np.linalg.inv(self._root) @ weighted
        self._repeated_b = self._b * group.repeats[:, None, None]
        self._instance_w, self._instance_b = self._w[group.which], self._b[group.which]
        self.total = np.diag(group.repeats @ self._w) - _gram(self._repeated_b, self._b)  # the sum of P over instances

    def times(self, values: Floats) -> Floats:
        """P y for each instance's row y."""
        b = self._instance_b
        return np.asarray(self._instance_w * values - ((b @ values[:, :, None]).swapaxes(1, 2) @ b)[:, 0])

    def squares(self, pulls: Floats) -> float:
        """The sum of r' P r over the instances, from their pulls z = P r.

        It is taken as z' D z + |U' z|^2, which unlike r' P r does not cancel when the instances differ hugely.
        """
        w = self._instance_w
        return float(np.nansum(divide(pulls**2, w)[w > 0]) + ((pulls @ self._u) ** 2).sum())

    def log_determinant(self) -> float:
        """The group's part of the criterion: log det(sum of P), plus the log det of the covariance of all its runs.

        For one instance the latter is sum log(1 + runs cell_ratio) + 2 log det L.
        """
        of_cells = np.log1p(self._group.patterns * self._cell_ratio).sum(axis=1)
        of_roots = 2 * np.log(np.einsum("pii->pi", self._root)).sum(axis=1)
        return float(self._group.repeats @ (of_cells + of_roots) + np.linalg.slogdet(self.total)[1])

    def total_squared(self) -> Floats:
        """The sum of P P = W W - W B'B - B'B W + B'B B'B over the instances."""
        w, b = self._w, self._b
        cross = _gram(self._repeated_b * w[:, None, :], b)
        fourth = _gram(self._repeated_b, b @ b.swapaxes(1, 2) @ b)
        return np.asarray(np.diag(self._group.repeats @ w**2) - cross - cross.T + fourth)

    def total_through(self, z: Floats) -> Floats:
        """The sum of P Z Z' P over the instances."""
        z_p = z.T * self._w[:, None, :] - (self._b @ z).swapaxes(1, 2) @ self._b
        return _gram(z_p * self._group.repeats[:, None, None], z_p)


class Reml:
    """A mean for each algorithm in each group, and a random effect for the instances crossed with each of `terms`.

    Args:
        means: the cells' means [instance, algorithm], NaN in gaps.
        counts: the runs behind each mean.
        within: the sum of squares of the runs about their cells' means.
        groups: each instance's group.
        sizes: the number of levels of each algorithm factor.
        terms: the random terms. The empty one is the instance itself.
    """

    def __init__(
        self, means: Floats, counts: Ints, within: float, groups: Ints, sizes: Sizes, terms: Sequence[Term]
    ) -> None:
        k = means.shape[1]
        self.within, self.counts, self._terms, self._sizes = within, counts, terms, sizes
        self._groups = [_Group.of(means[groups == group], counts[groups == group]) for group in range(groups.max() + 1)]
        self._df = float(counts.sum() - k * len(self._groups))
        # The term of all factors has an effect for each cell, so it belongs to D and takes no columns of U.
        self._diagonal = np.array([len(term) == len(sizes) for term in terms])
        self._indicators = [
            np.zeros((k, 0)) if diagonal else indicators(sizes, term)
            for term, diagonal in zip(terms, self._diagonal, strict=True)
        ]
        self._columns = np.hstack(self._indicators)
        self._term_of_column = np.repeat(np.arange(len(terms)), [block.shape[1] for block in self._indicators])

    def at(self, ratios: Floats) -> Point:
        """The fit where each term's variance is its ratio times sigma^2.

        A group's means are the generalized least-squares estimate (sum P)^-1 sum P y over its instances y. Determinants
        and squares add up over the groups.
        """
        u = self._columns * np.sqrt(ratios[self._term_of_column])
        cell_ratio = ratios[self._diagonal].sum()
        log_determinant, squares = 0.0, self.within
        log_determinant_slopes, squares_slopes = np.zeros(len(ratios)), np.zeros(len(ratios))
        means, covariances, precision_slopes = [], [], []
        for group in self._groups:
            precision = _Precision(group, u, cell_ratio)
            covariance = np.linalg.inv(precision.total)
            shift = covariance @ precision.times(group.deviations).sum(axis=0)
            pulls = precision.times(group.deviations - shift)
            log_determinant += precision.log_determinant()
            squares += precision.squares(pulls)
            of_log_determinant, of_squares, of_precision = self._slopes(precision, covariance, pulls)
            log_determinant_slopes += of_log_determinant
            squares_slopes += of_squares
            precision_slopes.append(of_precision)
            means.append(group.centre + shift)
            covariances.append(covariance)
        return Point(
            ratios=ratios,
            log_determinant=log_determinant,
            log_determinant_slopes=log_determinant_slopes,
            squares=squares,
            squares_slopes=squares_slopes,
            means=np.array(means),
            covariance=np.array(covariances),
            precision_slopes=np.stack(precision_slopes, axis=1),
            df=self._df,
        )

    def _slopes(self, precision: _Precision, covariance: Floats, pulls: Floats) -> tuple[Floats, Floats, Floats]:
        """One group's derivatives by each ratio: of the log determinant, of the squares and of -(sum P).

        A term with the indicators Z adds its ratio times Z Z' to V. With S = sum P Z Z' P, the three are
        trace(Z' (sum P) Z) - trace(covariance S), -sum |Z' pull|^2, and S. The diagonal term has Z = I.
        """
        count = len(self._terms)
        of_log_determinant, of_squares = np.empty(count), np.empty(count)
        of_precision = np.empty((count, *covariance.shape))
        for term, z in enumerate(self._indicators):
            if self._diagonal[term]:
                of_precision[term] = precision.total_squared()
                trace, projected = np.trace(precision.total), pulls
            else:
                of_precision[term] = precision.total_through(z)
                trace, projected = (z * (precision.total @ z)).sum(), pulls @ z
            of_log_determinant[term] = trace - (covariance * of_precision[term]).sum()
            of_squares[term] = -(projected**2).sum()
        return of_log_determinant, of_squares, of_precision

    def _guess(self) -> tuple[Floats, Floats, Floats]:
        """Moment estimates of the ratios, the size of each term's mean square in the same unit, and its df."""
        y = np.vstack([group.deviations for group in self._groups])
        observed = np.vstack([group.patterns[group.which] > 0 for group in self._groups])
        y = np.where(observed, y, (y.sum(axis=1) / observed.sum(axis=1))[:, None])
        all_factors = tuple(self._sizes)
        parts = {term: y @ orthonormal(self._sizes, term) for term in {*self._terms, all_factors}}
        free_share = 1 - len(self._groups) / len(y)
        mean_squares = {term: (part**2).sum() / (part.size * free_share) for term, part in parts.items()}
        within_df = self.counts.sum() - observed.sum()
        residual = self.within / within_df if within_df else mean_squares[all_factors]
        residual = max(residual, 1e-20 * max(mean_squares.values()))
        relative = np.array([mean_squares[term] for term in self._terms]) / residual

        # A mean square expects the runs' share, and the ratio of each term that contains it times its cells per level.
        from_runs = np.mean(1 / self.counts[self.counts > 0])
        cells = np.array([y.shape[1] / np.prod([self._sizes[name] for name in term]) for term in self._terms])
        contains = np.array([[set(other) >= set(term) for other in self._terms] for term in self._terms])
        ratios = np.linalg.solve(contains * cells, relative - from_runs).clip(0)
        df = np.array([parts[term].size for term in self._terms], dtype=float)
        return ratios, np.maximum(relative, from_runs) / cells, df

    def optimum(self) -> Point | None:
        """The fit with the smallest criterion, or None if it cannot be found.

        The search is in x, with ratio = offset (exp(x / stretch) - 1). On balanced data without a negative estimate,
        its start is the answer.
        """
        start, size, df = self._guess()
        if not size.max() < MAX_RATIO:
            return None
        # In x the criterion is about equally curved in every direction, and x = 0 is a variance of exactly zero.
        offset, stretch = np.maximum(size - start, 1e-12 * size), np.sqrt(df)

        def objective(x: Floats) -> tuple[float, Floats]:
            point = self.at(offset * np.expm1(x / stretch))
            slopes = point.log_determinant_slopes + point.df * point.squares_slopes / point.squares
            return point.criterion, slopes * (point.ratios + offset) / stretch

        first = np.log1p(start / offset) * stretch
        highest = np.minimum(first + 12 * stretch, np.log1p(10 * MAX_RATIO / offset) * stretch)
        bounds = [(0, most) for most in highest]
        options = {"ftol": 0, "gtol": 1e-7, "maxiter": 200, "maxls": 10}
        found = scipy.optimize.minimize(objective, first, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
        # At a variance of zero, only a slope that leads down into the positive ones counts.
        remaining_slopes = np.where(found.x > 0, found.jac, np.minimum(found.jac, 0))
        converged = np.abs(remaining_slopes).max() < 1e-3
        return self.at(offset * np.expm1(found.x / stretch)) if converged else None

    def uncertainty(self, optimum: Point) -> Floats:
        """The covariance of the logs of the positive ratios and of sigma^2.

        It is twice the inverse of the criterion's curvature, which comes from central differences of its slopes.
        """
        free = np.flatnonzero(optimum.ratios > 0)
        variance = optimum.squares / optimum.df

        def slopes(logs: Floats) -> Floats:
            ratios = optimum.ratios.copy()
            ratios[free] *= np.exp(logs[:-1])
            point, residual = self.at(ratios), variance * np.exp(logs[-1])
            by_ratio = (point.log_determinant_slopes + point.squares_slopes / residual) * ratios
            return np.append(by_ratio[free], point.df - point.squares / residual)

        curvature = np.array([slopes(step) - slopes(-step) for step in 1e-4 * np.eye(len(free) + 1)]) / 2e-4
        return np.asarray(2 * np.linalg.pinv((curvature + curvature.T) / 2, hermitian=True))


def _gram(left: Floats, right: Floats) -> Floats:
    """The sum over patterns of left' right."""
    k = left.shape[-1]
    return np.asarray(left.reshape(-1, k).T @ right.reshape(-1, k))


def satterthwaite(optimum: Point, uncertainty: Floats, contrasts: Floats) -> tuple[float, float]:
    """Wald's F for contrasts [group x algorithm, contrast] with its denominator df, as lmerTest defines them.

    The contrasts are turned into q uncorrelated ones. Each has a variance v and df = 2 v^2 / (g' A g), where g is the
    gradient of v and A is the `uncertainty`. The F distribution with the same expectation has 2 E / (E - q) degrees of
    freedom, where E = sum df / (df - 2) (Fai and Cornelius 1996).
    """
    by_group = contrasts.reshape(*optimum.means.shape, -1)
    variances, axes = np.linalg.eigh(_gram(by_group, optimum.covariance @ by_group))
    f = np.mean((optimum.means.ravel() @ contrasts @ axes) ** 2 / variances) * optimum.df / optimum.squares
    spread = optimum.covariance @ by_group @ axes
    free = optimum.ratios > 0
    slopes = (spread * (optimum.precision_slopes[free] @ spread)).sum(axis=(1, 2)) * optimum.ratios[free, None]
    slopes = np.vstack([slopes, variances])
    df = 2 * variances**2 / (slopes * (uncertainty @ slopes)).sum(axis=0)
    if np.ptp(df) < 1e-8:
        return float(f), float(df.mean())
    if df.min() <= 2:
        return float(f), 2.0
    expected = (df / (df - 2)).sum()
    return float(f), float(2 * expected / (expected - len(df)))
