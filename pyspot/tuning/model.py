"""The Gaussian process as a linear model on a fixed number of features, so that its cost is linear in the runs."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_solve, cholesky, lapack, solve_triangular

from pyspot.arrays import Bools, Floats
from pyspot.tuning.kernel import Encoding, Variances, distances, matern


class Basis:
    """Features phi(x) whose weights are independent standard normals (Nyström's approximation).

    phi(x) = [sqrt(a_p) effects(x), sqrt(v_f) L^-1 C(Z, x)], where L L' = C(Z, Z) at the anchors Z. So phi(x)'phi(x') is
    the covariance of f, exactly if x is an anchor.

    Attributes:
        groups: for each feature the parameter of its main effect, or the number of parameters for the joint part.
    """

    def __init__(self, encoding: Encoding, variances: Variances, anchors: Floats) -> None:
        self.encoding, self.variances = encoding, variances
        self._lengths = variances.lengths[encoding.position_owners]
        self._spreads = np.sqrt(variances.main)[encoding.effect_owners]
        self._anchors = self.scaled(anchors)
        correlation = matern(distances(self._anchors, self._anchors)) + 1e-6 * np.eye(len(anchors))
        inverse, _ = lapack.dtrtri(cholesky(correlation, lower=True, check_finite=False), lower=True)
        self._whitening = np.sqrt(variances.joint) * inverse.T
        self.groups = np.concatenate([encoding.effect_owners, np.full(len(anchors), encoding.size)])

    def scaled(self, points: Floats) -> Floats:
        """Positions in units of the lengths."""
        return self.encoding.positions(points) / self._lengths

    def _parts(self, points: Floats) -> tuple[Floats, Floats]:
        return self.encoding.effects(points) * self._spreads, matern(distances(self.scaled(points), self._anchors))

    def features(self, points: Floats) -> Floats:
        """phi, with a row for each point."""
        effects, correlations = self._parts(points)
        return np.hstack([effects, correlations @ self._whitening])

    def evaluate(self, points: Floats, weights: Floats) -> Floats:
        """phi times a vector or columns of weights, without forming phi."""
        effects, correlations = self._parts(points)
        count = effects.shape[1]
        return np.asarray(effects @ weights[:count] + correlations @ (self._whitening @ weights[count:]))


@dataclass(frozen=True)
class Posterior:
    """The weights are normal with this mean and the precision `factor factor'`."""

    mean: Floats
    factor: Floats

    def deviations(self, count: int, rng: np.random.Generator) -> Floats:
        """Columns of draws, less the mean."""
        normals = rng.standard_normal((len(self.mean), count))
        return np.asarray(solve_triangular(self.factor, normals, lower=True, trans="T", check_finite=False))


class Regression:
    """Generalized least squares for runs in batches. Arrays are [batch, slot], and `filled` marks the slots in use.

    What the features leave unexplained within a batch has the covariance S = v_g C + (v_f C - phi phi'). Its second
    term is what the anchors miss of the joint part.
    """

    def __init__(self, basis: Basis, points: Floats, filled: Bools) -> None:
        variances, flat = basis.variances, points.reshape(-1, points.shape[-1])
        self.basis, self.filled = basis, filled
        self.features = basis.features(flat).reshape(*filled.shape, -1) * filled[..., None]
        scaled = basis.scaled(flat).reshape(*filled.shape, -1)
        joint = self.features[..., len(basis.encoding.effect_owners) :]
        whole = (variances.joint + variances.interaction) * matern(distances(scaled, scaled))
        self._unexplained = (whole - joint @ joint.swapaxes(1, 2)) * (filled[:, :, None] & filled[:, None, :])

    def fit(self, scores: Floats, noise: Floats) -> tuple[Posterior, Floats]:
        """The posterior, and the fitted scores with their batches' own parts: phi w + S R^-1 (z - phi w).

        With R = S + noise, the precision is P = I + phi' R^-1 phi, and the mean is w = P^-1 phi' R^-1 z.
        """
        whitening = np.linalg.inv(np.linalg.cholesky(self._unexplained + noise))
        design = (whitening @ self.features).reshape(self.filled.size, -1)
        factor = cholesky(design.T @ design + np.eye(design.shape[1]), lower=True, check_finite=False)
        whitened = (whitening @ scores[..., None]).ravel()
        weights = cho_solve((factor, True), design.T @ whitened, check_finite=False)
        residuals = (whitened - design @ weights).reshape(*scores.shape, 1)
        local = self._unexplained @ (whitening.swapaxes(1, 2) @ residuals)
        return Posterior(weights, factor), self.features @ weights + local[..., 0]


@dataclass(frozen=True)
class Model:
    """What is known of the configurations' scores. Lower is better, and only differences have a meaning.

    Attributes:
        weights: the posterior mean of the weights.
        uncertainties: independent parts whose deviations add up to those of the weights.
    """

    basis: Basis
    weights: Floats
    uncertainties: tuple[Posterior, ...]

    def predict(self, points: Floats) -> Floats:
        """The posterior mean of the score."""
        return self.basis.evaluate(points, self.weights)

    def draw_weights(self, count: int, rng: np.random.Generator, spread: float = 1.0) -> Floats:
        """Columns of draws from the posterior, whose deviations are multiplied by `spread`."""
        deviations = sum(part.deviations(count, rng) for part in self.uncertainties)
        return np.asarray(self.weights[:, None] + spread * deviations)
