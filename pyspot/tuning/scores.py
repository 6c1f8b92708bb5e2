"""From the values of runs to what the model is fitted to. Arrays are [batch, slot], and lower is better."""

import numpy as np
from scipy.linalg import cholesky
from scipy.special import expit

from pyspot.arrays import Bools, Floats, divide
from pyspot.data.failures import count_as_worst
from pyspot.tuning.kernel import inverse_and_log_determinant
from pyspot.tuning.model import Model, Posterior, Regression

_NEIGHBOURS = 21  # batches whose gaps set a batch's scale
_SLOPE, _SLOPE_SPREAD = 0.4, 0.15  # the prior of beta
_CORRECTION, _CORRECTION_WEIGHT = 0.06, 0.5  # the prior of a variance of h, and how many observations it is worth


def rank_scores(costs: Floats, filled: Bools, expected: Floats) -> tuple[Floats, Floats]:
    """Normal observations, and their covariances, that stand for the order within each batch (Laplace's method).

    Run j loses to run k with the chance p = expit(f_j - f_k). A tie is half a loss, and a failed run (NaN) loses to all
    others. The pairs of n runs are not independent, and the weight 3 / (n + 1) makes the likelihood's curvature W equal
    the variance of its gradient g when all are alike. The observations are f + W^-1 g at the `expected` f.
    """
    costs, identity = np.where(np.isnan(costs), np.inf, costs), np.eye(filled.shape[1])
    losses = (costs[:, :, None] > costs[:, None, :]) + 0.5 * (costs[:, :, None] == costs[:, None, :])
    chances = expit(expected[:, :, None] - expected[:, None, :])
    weights = (filled[:, :, None] & filled[:, None, :]) * 3 / (filled.sum(axis=1) + 1)[:, None, None]
    gradient = (weights * (losses - chances)).sum(axis=2)
    links = weights * np.maximum(chances * (1 - chances), 0.01)
    # An order says nothing of the batch's level, which thus gets a huge variance.
    noise = np.linalg.inv((links.sum(axis=2)[..., None] + 1e-4) * identity - links)
    return expected + (noise @ gradient[..., None])[..., 0], noise


def gaps_to_best(costs: Floats, filled: Bools) -> Floats:
    """Each run's cost above the best in its batch. A failed run counts as `analyze` counts the worst."""
    gaps, batches = np.full(costs.shape, np.inf), np.nonzero(filled)[0]
    finished = ~np.isnan(costs[filled])
    if not finished.any():
        return np.zeros(costs.shape)
    gaps[filled] = costs[filled] if finished.all() else count_as_worst(costs[filled], batches, maximize=False)
    return np.where(filled, gaps - gaps.min(axis=1, keepdims=True), 0)


def relative_gaps(gaps: Floats, filled: Bools, expected: Floats) -> Floats:
    """d / (c_b exp(eta)): each gap over its expectation, where eta is `expected`.

    c_b is the average over neighbouring batches. A batch's own average would shrink exactly the rare bad runs that
    set the mean apart from the median. The ratio is capped at the root of the number of runs, so that one absurd value
    cannot blind the model, while the cap's bias vanishes as runs are added.
    """
    ratios = gaps * np.exp(-np.clip(expected, -50, 50))
    cap, counts = np.sqrt(filled.sum()), filled.sum(axis=1).astype(float)
    if not ratios.any():
        return np.ones(gaps.shape)
    window = np.ones(min(_NEIGHBOURS, len(gaps) - 1 + len(gaps) % 2))
    scale = np.full((len(gaps), 1), np.median(ratios[ratios > 0]))
    for _ in range(8):
        totals = np.convolve(np.minimum(ratios, cap * scale).sum(axis=1), window, "same")
        scale = np.where(totals > 0, totals / np.convolve(counts, window, "same"), scale[:, 0])[:, None]
    return np.minimum(divide(ratios, scale), cap)


def _centred(values: Floats, filled: Bools) -> Floats:
    """Less the batch's mean, with 0 in the empty slots."""
    mask = filled.reshape(filled.shape + (1,) * (values.ndim - 2))
    return np.asarray(mask * (values - (values * mask).sum(axis=1, keepdims=True) / mask.sum(axis=1, keepdims=True)))


class MeanModel:
    """A model of the log of the mean gap, which borrows its shape from the model of the ranks.

    log E[d] = c_b + beta f(x) + h(x), where f is the rank model's score and h a further process with a variance for
    each main effect and one for the joint part. Where the ranks tell the whole story, those shrink to nothing. It is
    fitted by the gamma quasi-likelihood, whose estimating equation is linear in d and so aims at the mean.
    """

    def __init__(self, size: int) -> None:
        self._variances = np.full(size + 1, _CORRECTION)
        self._model: Model | None = None

    def fit(self, regression: Regression, ranks: Posterior, points: Floats, costs: Floats) -> Model:
        """Fisher's scoring from the last fit: regress eta + d / E[d] on the features, and update the variances.

        A variance is (|w|^2 + k v0) / (g + k), where w are its weights and g is how many of them the data determine
        (MacKay 1992), and k v0 is a weak prior.
        """
        basis, filled = regression.basis, regression.filled
        gaps, typical = gaps_to_best(costs, filled), regression.features @ ranks.mean
        expected = _SLOPE * typical
        if self._model is not None:
            expected = self._model.predict(points.reshape(filled.size, -1)).reshape(filled.shape)
        features = np.concatenate([regression.features, typical[..., None]], axis=2)
        design = _centred(features, filled).reshape(filled.size, -1)
        groups, units = basis.groups, np.append(basis.variances.main, basis.variances.joint)
        residuals = _centred(relative_gaps(gaps, filled, expected), filled)
        noise = max(np.square(residuals).sum() / max(filled.sum() - len(filled), 1), 0.1)
        prior = np.append((self._variances / units)[groups], _SLOPE_SPREAD**2)
        precision = design.T @ design / noise + np.diag(1 / prior)
        covariance, _ = inverse_and_log_determinant(precision)
        for _ in range(2):
            target = design.T @ (expected + residuals).ravel() / noise
            target[-1] += _SLOPE / prior[-1]
            weights = covariance @ target
            expected = features @ weights
            residuals = _centred(relative_gaps(gaps, filled, expected), filled)
        determined = np.bincount(groups, 1 - np.diag(covariance)[:-1] / prior[:-1], len(units))
        sizes = np.bincount(groups, weights[:-1] ** 2, len(units)) * units
        self._variances = (sizes + _CORRECTION_WEIGHT * _CORRECTION) / (determined + _CORRECTION_WEIGHT)
        slope = max(weights[-1], 0.05)
        correction = Posterior(weights[:-1], cholesky(precision[:-1, :-1], lower=True))
        scaled = Posterior(slope * ranks.mean, ranks.factor / slope)
        self._model = Model(basis, scaled.mean + correction.mean, (scaled, correction))
        return self._model
