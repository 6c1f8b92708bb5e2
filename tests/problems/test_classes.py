import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.tsa.holtwinters import ExponentialSmoothing

import pyspot as ps


@pytest.fixture(scope="module")
def passengers():
    return ps.stats.dataset("AirPassengers")["value"].to_numpy()


@given(st.integers(1, 12), st.integers(1, 20), st.floats(0.1, 0.95), st.integers(0, 999))
def test_a_landscape_is_the_gap_below_its_highest_peak(dimension, peaks, ratio, seed):
    rng = np.random.default_rng(seed)
    landscape = ps.GaussianLandscapes(dimension, peaks, ratio)(rng)
    points = rng.uniform(-5, 5, (50, dimension))
    heights = []
    for centre, rotation, widths, height in zip(
        landscape.centres, landscape.rotations, landscape.widths, landscape.heights, strict=True
    ):
        precision = np.linalg.inv(rotation @ np.diag(widths**2) @ rotation.T)
        heights.append(
            height * np.exp(-np.einsum("pi,ij,pj->p", points - centre, precision, points - centre) / 2 / dimension)
        )
    np.testing.assert_allclose(landscape.evaluate(points), 100 - np.max(heights, axis=0), atol=1e-9)
    assert landscape.evaluate(landscape.optimum)[0] == 0 < landscape.evaluate(points).min()
    assert landscape.holds(landscape.optimum) and (np.sort(landscape.heights)[:-1] <= 100 * ratio).all()


def test_the_time_series_formula():
    instance = ps.TimeSeries()(np.random.default_rng(0))
    (b0, b1, b2, b3, b4), x = instance.coefficients[:, 0], 7.0
    expected = abs(b0 + b1 * x + b2 * x**2 + np.sin(b3 * np.pi * x / 12) + np.cos(b4 * np.pi * x / 12))
    assert instance.evaluate([[x]])[0] == pytest.approx(expected)
    assert instance.evaluate(np.full((4000, 1), 100), np.random.default_rng(0)).std() == pytest.approx(0.01, rel=0.05)


def test_the_smoothing_task_is_holt_winters(passengers):
    level, slope = passengers[:12].mean(), (passengers[12:24].mean() - passengers[:12].mean()) / 12
    start = {"initial_level": level, "initial_trend": slope, "initial_seasonal": passengers[:12] - level}
    model = ExponentialSmoothing(
        passengers[12:], "add", seasonal="add", seasonal_periods=12, initialization_method="known", **start
    )
    fit = model.fit(smoothing_level=0.3, smoothing_trend=0.1, smoothing_seasonal=0.5 * 0.7, optimized=False)
    assert ps.problems.smoothing_task(passengers, 12).evaluate([0.3, 0.1, 0.5])[0] == pytest.approx(
        np.sqrt(fit.sse / 132)
    )


def test_drawn_series_resemble_the_real_one_and_their_features_are_adjustable(passengers):
    def draws(**settings):
        fitted, rng = (
            ps.FittedSeries(passengers, 12, multiplicative=True, variation=0, **settings),
            np.random.default_rng(0),
        )
        return np.log([fitted.draw_series(rng) for _ in range(100)])

    usual = draws()
    assert np.abs(usual.mean(axis=0) - np.log(passengers)).max() < 0.1
    assert usual.std(axis=0).mean() == pytest.approx((usual.mean(axis=0) - np.log(passengers)).std(), rel=0.15)
    assert draws(noise=3).std(axis=0) == pytest.approx(3 * usual.std(axis=0))
    assert np.ptp(draws(trend=0, season=0, noise=0)) < 1e-12


def test_perturbed_series(passengers):
    perturbed = ps.PerturbedSeries(passengers, 12, noise=0.1, transform=lambda series, rng: series[::-1])
    noise = perturbed.draw_series(np.random.default_rng(0)) - passengers[::-1]
    assert noise.std() == pytest.approx(0.1 * passengers.std(), rel=0.2)


def test_a_pool_is_sampled_without_replacement(tmp_path):
    for number in range(9):
        (tmp_path / f"{number}.txt").write_text(str(number))
    pool = ps.Pool(tmp_path, load=lambda path: int(path.read_text()))

    def sample(count, seed=0):
        return (
            ps.run(ps.Design(pool, lambda instance, budget, rng: instance, instances=count, seed=seed))
            .frame["value"]
            .tolist()
        )

    assert sorted(sample(9)) == list(range(9))
    assert sample(4) == sample(9)[:4] != sample(4, seed=1)
    with pytest.raises(ps.InputError, match="has 9 instances"):
        sample(10)
