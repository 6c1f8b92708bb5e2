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
        return float(self.log_determinant + self.df * (1 + np.log(2 * np.pi * self.squares / self.df)))


class Reml:
    """A mean for each algorithm in each group, and a random effect for the instances crossed with each of `terms`."""

    def __init__(
        self, means: Floats, counts: Ints, within: float, groups: Ints, sizes: Sizes, terms: Sequence[Term]
    ) -> None:
        k = means.shape[1]
        self.within, self.counts, self._terms, self._sizes = within, counts, terms, sizes
        self._groups = []
        for group in range(groups.max() + 1):
            own = groups == group
            centre = observed_mean(means[own], 0)
            # Instances with the same numbers of runs share their matrices.
            patterns, which, repeats = np.unique(counts[own], axis=0, return_inverse=True, return_counts=True)
            self._groups.append((centre, np.nan_to_num(means[own] - centre), patterns, which.ravel(), repeats))
        self._df = float(counts.sum() - k * len(self._groups))
        self._diagonal = np.array([len(term) == len(sizes) for term in terms])
        blocks = [
            np.zeros((k, 0)) if top else indicators(sizes, t) for t, top in zip(terms, self._diagonal, strict=True)
        ]
        self._columns = np.hstack(blocks)
        self._owner = np.repeat(np.arange(len(terms)), [block.shape[1] for block in blocks])

    def at(self, ratios: Floats) -> Point:
        u, count = self._columns, len(ratios)
        k, m = u.shape
        top = ratios[self._diagonal].sum()
        scaled = u * np.sqrt(ratios[self._owner])
        determinant, squares = 0.0, self.within
        determinant_slopes, squares_slopes = np.zeros(count), np.zeros(count)
        means, covariances, slopes = [], [], []
        for centre, y, patterns, which, repeats in self._groups:
            w = patterns / (1 + patterns * top)
            weighted = scaled.T * w[:, None, :]
            root = np.linalg.cholesky(np.eye(m) + weighted @ scaled)
            b = np.linalg.inv(root) @ weighted  # an instance's precision is diag(w) - b'b
            counted = b * repeats[:, None, None]
            precision = np.diag(repeats @ w) - _gram(counted, b)

            def apply(values: Floats, w: Floats = w[which], b: Floats = b[which]) -> Floats:
                return np.asarray(w * values - ((b @ values[:, :, None]).swapaxes(1, 2) @ b)[:, 0])

            covariance = np.linalg.inv(precision)
            shift = covariance @ apply(y).sum(axis=0)
            pull = apply(y - shift)
            # As penalized squares, which unlike y'Py do not cancel when the instances differ hugely.
            effects = pull @ scaled
            squares += float(np.nansum(divide(pull**2, w[which])[w[which] > 0]) + (effects**2).sum())
            determinant += float(
                repeats @ (np.log1p(patterns * top).sum(axis=1) + 2 * np.log(np.einsum("pii->pi", root)).sum(axis=1))
                + np.linalg.slogdet(precision)[1]
            )
            through = u.T * w[:, None, :] - (b @ u).swapaxes(1, 2) @ b  # U' times the precision
            own_slopes = np.empty((count, k, k))
            for t in range(count):
                if self._diagonal[t]:
                    cross = _gram(counted * w[:, None, :], b)
                    own_slopes[t] = np.diag(repeats @ w**2) - cross - cross.T + _gram(counted, b @ b.swapaxes(1, 2) @ b)
                    trace, lifted = np.trace(precision), pull
                else:
                    own = self._owner == t
                    own_slopes[t] = _gram(through[:, own] * repeats[:, None, None], through[:, own])
                    trace, lifted = (u[:, own] * (precision @ u[:, own])).sum(), pull @ u[:, own]
                determinant_slopes[t] += trace - (covariance * own_slopes[t]).sum()
                squares_slopes[t] -= (lifted**2).sum()
            means.append(centre + shift)
            covariances.append(covariance)
            slopes.append(own_slopes)
        fit = np.array(means), np.array(covariances), np.stack(slopes, axis=1)
        return Point(ratios, determinant, determinant_slopes, squares, squares_slopes, *fit, self._df)

    def _guess(self) -> tuple[Floats, Floats, Floats]:
        """Moment estimates, the size of each term's mean square in the same unit, and its degrees of freedom."""
        y = np.vstack([group[1] for group in self._groups])
        observed = np.vstack([group[2][group[3]] > 0 for group in self._groups])
        y = np.where(observed, y, (y.sum(axis=1) / observed.sum(axis=1))[:, None])
        within_df, k = self.counts.sum() - observed.sum(), y.shape[1]
        parts = {term: y @ orthonormal(self._sizes, term) for term in {*self._terms, tuple(self._sizes)}}
        squares = {
            term: (part**2).sum() / (part.size * (1 - len(self._groups) / len(y))) for term, part in parts.items()
        }
        residual = self.within / within_df if within_df else squares[tuple(self._sizes)]
        runs = np.array([k / np.prod([self._sizes[name] for name in term]) for term in self._terms])
        expectation = np.array([[set(s) >= set(t) for s in self._terms] for t in self._terms]) * runs
        own = np.array([squares[term] for term in self._terms]) / max(residual, 1e-20 * max(squares.values()))
        floor = np.mean(1 / self.counts[self.counts > 0])
        df = np.array([parts[term].size for term in self._terms], dtype=float)
        return np.linalg.solve(expectation, own - floor).clip(0), np.maximum(own, floor) / runs, df

    def optimum(self) -> Point | None:
        """None if it cannot be found. On balanced data without a negative estimate, the start is the answer."""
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
        bounds = [(0, most) for most in np.minimum(first + 12 * stretch, np.log1p(10 * MAX_RATIO / offset) * stretch)]
        options = {"ftol": 0, "gtol": 1e-7, "maxiter": 200, "maxls": 10}
        found = scipy.optimize.minimize(objective, first, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
        converged = np.abs(np.where(found.x > 0, found.jac, np.minimum(found.jac, 0))).max() < 1e-3
        return self.at(offset * np.expm1(found.x / stretch)) if converged else None

    def uncertainty(self, optimum: Point) -> Floats:
        """The covariance of the logs of the positive ratios and of sigma^2, from the criterion's curvature."""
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
    """Wald's F for contrasts [group x algorithm, contrast] with its denominator df, as lmerTest defines them."""
    by_group = contrasts.reshape(*optimum.means.shape, -1)
    variances, axes = np.linalg.eigh(_gram(by_group, optimum.covariance @ by_group))
    f = np.mean((optimum.means.ravel() @ contrasts @ axes) ** 2 / variances) * optimum.df / optimum.squares
    spread = optimum.covariance @ by_group @ axes
    free = optimum.ratios > 0
    slopes = (spread * (optimum.precision_slopes[free] @ spread)).sum(axis=(1, 2)) * optimum.ratios[free, None]
    slopes = np.vstack([slopes, variances])
    df = 2 * variances**2 / (slopes * (uncertainty @ slopes)).sum(axis=0)
    if np.ptp(df) < 1e-8 or df.min() <= 2:
        return float(f), float(df.mean() if np.ptp(df) < 1e-8 else 2)
    expected = (df / (df - 2)).sum()  # Fai and Cornelius (1996)
    return float(f), float(2 * expected / (expected - len(df)))
