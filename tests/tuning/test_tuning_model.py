"""The model's algebra against direct formulas, and its explanations against known functions."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import optimize, stats
from scipy.linalg import block_diag
from scipy.special import log_expit
from sklearn.gaussian_process.kernels import Matern

import pyspot as ps
from pyspot.tuning.explanation import shapley_shares
from pyspot.tuning.kernel import Encoding, Evidence, Variances
from pyspot.tuning.model import Basis, Regression
from pyspot.tuning.scores import rank_scores, relative_gaps
from pyspot.tuning.space import Space
from pyspot.tuning.tree import regions

SPACE = Space({"a": ps.Real(0, 1), "kind": ps.Choice(["x", "y"]), "b": ps.Real(0, 1, when={"kind": "y"})})
ENCODING = Encoding(SPACE)
VARIANCES = Variances(np.log([0.5, 0.8, 1.3, 0.2, 0.3, 0.4, 1.5, 0.6]))


def sample(count, seed=0):
    return SPACE.deactivated(SPACE.sample(count, np.random.default_rng(seed)))


def covariances(points):
    """That of f, and the correlation C, by scikit-learn's kernel."""
    correlation = Matern([0.5, 1.3, 0.8, 0.8], nu=2.5)(ENCODING.positions(points))
    effects = ENCODING.effects(points)
    return 1.5 * correlation + effects * np.array([0.2, 0.3, 0.4])[ENCODING.effect_owners] @ effects.T, correlation


def test_the_evidence_is_a_normal_density_and_has_its_gradient():
    points, batches, scores = sample(12), np.arange(12) // 4, np.random.default_rng(1).normal(size=12)
    evidence, (prior, correlation) = Evidence(ENCODING, points, batches, scores, np.eye(12)), covariances(points)
    whole = prior + 0.6 * correlation * (batches[:, None] == batches) + np.eye(12)
    means, spreads = Variances.prior(3)
    expected = -stats.multivariate_normal(cov=whole).logpdf(scores) - 6 * np.log(2 * np.pi)
    loss, gradient = evidence.loss(VARIANCES.logs)
    assert loss == pytest.approx(expected + np.square((VARIANCES.logs - means) / spreads).sum() / 2)
    assert gradient == pytest.approx(optimize.approx_fprime(VARIANCES.logs, lambda x: evidence.loss(x)[0]), abs=1e-4)


def test_the_features_give_the_exact_gaussian_process():
    points, rng = sample(12), np.random.default_rng(1)
    scores, basis = rng.normal(size=(3, 4)), Basis(ENCODING, VARIANCES, points)
    filled = np.arange(12).reshape(3, 4) < 11
    posterior, _ = Regression(basis, points.reshape(3, 4, 3), filled).fit(scores, np.tile(np.eye(4), (3, 1, 1)))
    prior, correlation = (matrix[:11, :11] for matrix in covariances(points))
    whole = prior + 0.6 * correlation * block_diag(*np.ones((3, 4, 4)))[:11, :11] + np.eye(11)
    mean = prior @ np.linalg.solve(whole, scores.ravel()[:11])
    assert basis.evaluate(points[:11], posterior.mean) == pytest.approx(mean, abs=1e-4)
    draws = basis.features(points[:11]) @ posterior.deviations(40_000, rng)
    assert draws.var(axis=1) == pytest.approx(np.diag(prior - prior @ np.linalg.solve(whole, prior)), rel=0.03)


def test_rank_scores_are_a_newton_step_of_the_pairs_likelihood():
    costs, expected = np.array([3.0, np.nan, 1.0, 3.0, 99.0]), np.array([0.2, -0.4, 0.9, 0.0, 0.0])
    scores, noise = rank_scores(costs[None], np.array([[True] * 4 + [False]]), expected[None])
    losses = [(1, 0, 1), (1, 2, 1), (1, 3, 1), (0, 2, 1), (3, 2, 1), (0, 3, 0.5), (3, 0, 0.5)]

    def gradient(at):
        return optimize.approx_fprime(at, lambda f: sum(0.6 * w * log_expit(f[j] - f[k]) for j, k, w in losses), 1e-5)

    precision = np.linalg.inv(noise[0])
    assert precision == pytest.approx(-optimize.approx_fprime(expected, gradient, 1e-4), abs=1e-3)
    assert precision @ (scores[0] - expected) == pytest.approx(gradient(expected), abs=1e-4)


def test_relative_gaps_keep_rare_bad_runs_and_survive_an_absurd_one():
    gaps, filled = np.ones((400, 10)), np.ones((400, 10), dtype=bool)
    gaps[::7, 0] = 50
    ratios = relative_gaps(gaps, filled, np.zeros(gaps.shape))
    assert ratios[:, 0].mean() / ratios[:, 1].mean() == pytest.approx(8, rel=0.05)
    gaps[200, 5] = 1e200
    assert relative_gaps(gaps, filled, np.zeros(gaps.shape))[199, 1] > 0.3


def test_shares_are_the_shapley_effects_of_a_known_function():
    """In 48ths, the variances of a, of b's main effect and of b's interaction with kind are 4, 1 and 1."""
    model = SimpleNamespace(predict=lambda points: points[:, 0] + np.nan_to_num(points[:, 2] - 0.5))
    rng = np.random.default_rng(0)
    shares = shapley_shares(SPACE, model, SPACE.sample(40_000, rng), SPACE.sample(40_000, rng), rng)
    assert shares == pytest.approx(np.array([4, 0.5, 1.5]) / 6, abs=0.01)


def test_the_tree_names_the_regions_of_a_step_function():
    points = sample(4000)
    frame, explained = regions(SPACE, points, 4.0 * (points[:, 2] > 0.5) + (points[:, 0] > 0.25))
    assert explained == 1 and frame["score"].tolist() == [0, 1, 4, 5]
    assert frame["share_of_space"].tolist() == pytest.approx([3 / 16, 9 / 16, 1 / 16, 3 / 16], abs=0.02)
    assert frame["where"][0] == "b is at most 0.5 or inactive; a is at most 0.25"
    assert frame["where"][3].startswith("b is above 0.5; a is above 0.25")
