"""The closed-form criterion against the dense matrices of its definition."""

import numpy as np
import pytest

from pyspot.numerics.reml import Reml

RNG = np.random.default_rng(0)
COUNTS = RNG.integers(1, 4, size=(7, 4))
COUNTS[1, 2] = COUNTS[5, 0] = 0
GROUPS = np.array([0, 0, 0, 1, 1, 1, 1])
CELL = np.repeat(np.arange(COUNTS.size), COUNTS.ravel())
Y = RNG.normal(size=len(CELL)) + CELL // 4
RATIOS = np.array([2.0, 0.3, 0.7, 0.5])


@pytest.fixture
def model():
    means = np.array([Y[cell == CELL].mean() if count else np.nan for cell, count in enumerate(COUNTS.ravel())])
    within = ((Y - means[CELL]) ** 2).sum()
    return Reml(means.reshape(7, 4), COUNTS, within, GROUPS, {"a": 2, "b": 2}, [(), ("a",), ("b",), ("a", "b")])


def test_the_fit_is_generalized_least_squares(model):
    instance, algorithm = np.divmod(CELL, 4)
    levels = [instance, instance * 2 + algorithm // 2, instance * 2 + algorithm % 2, CELL]
    v = np.eye(len(Y)) + sum(ratio * (codes[:, None] == codes) for ratio, codes in zip(RATIOS, levels, strict=True))
    x = np.eye(8)[GROUPS[instance] * 4 + algorithm]
    precision = x.T @ np.linalg.solve(v, x)
    means = np.linalg.solve(precision, x.T @ np.linalg.solve(v, Y))
    residuals = Y - x @ means
    point = model.at(RATIOS)
    assert point.means.ravel() == pytest.approx(means)
    assert point.squares == pytest.approx(residuals @ np.linalg.solve(v, residuals))
    assert point.log_determinant == pytest.approx(np.linalg.slogdet(v)[1] + np.linalg.slogdet(precision)[1])


@pytest.mark.parametrize("term", range(4))
def test_the_slopes_are_the_derivatives(model, term):
    step = 1e-6 * np.eye(4)[term]
    point, up, down = model.at(RATIOS), model.at(RATIOS + step), model.at(RATIOS - step)
    assert point.squares_slopes[term] == pytest.approx((up.squares - down.squares) / 2e-6, rel=1e-5)
    change = up.log_determinant - down.log_determinant
    assert point.log_determinant_slopes[term] == pytest.approx(change / 2e-6, rel=1e-5)
    change = np.linalg.inv(up.covariance) - np.linalg.inv(down.covariance)
    np.testing.assert_allclose(point.precision_slopes[term], -change / 2e-6, atol=1e-6)
