"""What an analysis says about single runs: their variance, their limits and their shape."""

import numpy as np
import pytest
import scipy.stats
from support import frame_of, simulated

import pyspot as ps


def test_the_limits_of_a_run_add_the_variance_that_a_mean_averages_out():
    runs = np.random.default_rng(1).normal(size=(7, 2, 3)) + np.arange(7)[:, None, None] + [[0], [2]]
    means, within = runs.mean(axis=2), runs.var(axis=2, ddof=1).mean(axis=0)
    variance = means.var(axis=0, ddof=1) * (1 + 1 / 7) + within * (1 - 1 / 3)
    expected = scipy.stats.t.interval(0.95, 6, means.mean(axis=0), np.sqrt(variance))
    found = ps.analyze(frame_of(runs), basis="means").predictions
    np.testing.assert_allclose(found[["run_lower", "run_upper"]].T, expected)


def test_on_fixed_instances_the_variance_has_the_chi_square_interval():
    frame = simulated(2, 3, 3)
    variance = frame.groupby(["algorithm", "instance"])["value"].var().mean()
    expected = [variance, *(12 * variance / scipy.stats.chi2.ppf([0.975, 0.025], 12))]
    table = ps.analyze(frame, fixed_instances=True).variances.table
    assert table.loc[0, ["variance", "lower", "upper"]].tolist() == pytest.approx(expected)


def test_skewness_and_kurtosis_are_scipys():
    runs = np.random.default_rng(2).exponential(size=(3, 2, 20))
    residuals = (runs - runs.mean(axis=2, keepdims=True)).ravel()
    words = f"(skewness {scipy.stats.skew(residuals):.2f}, excess kurtosis {scipy.stats.kurtosis(residuals):.2f})"
    assert words in ps.analyze(frame_of(runs), fixed_instances=True).assumptions.findings[0]
