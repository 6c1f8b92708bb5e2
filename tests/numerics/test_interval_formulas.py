"""Intervals for means, differences, predictions and variances, against R and SciPy."""

import numpy as np
import pytest
import scipy.stats
from support import frame_of, in_r

from pyspot.numerics import intervals
from pyspot.numerics.components import limits
from pyspot.numerics.layout import Layout

TABLE = np.random.default_rng(4).normal(size=(8, 3)) * [1, 2, 3] + np.arange(8)[:, None] + [0, 1, 2]
A, B = np.triu_indices(3, 1)


def ends(columns):
    return np.array([columns["lower"], columns["upper"]])


def test_intervals_of_complete_data_are_those_of_rs_linear_model():
    layout = Layout.plain(TABLE)
    expected = in_r(
        """lapply(c("confidence", "prediction"), function(kind) t(sapply(split(d$value, d$algorithm),
             function(y) predict(lm(y ~ 1), data.frame(x = 1), interval = kind, level = 0.9)[2:3])))""",
        frame_of(TABLE),
    )
    found = [ends(intervals.mean_intervals(layout, 0.1)), ends(intervals.prediction_intervals(layout, 0, 0.1))]
    np.testing.assert_allclose(np.ravel(found), expected, rtol=1e-9)


def test_a_gap_gets_its_algorithms_usual_interaction_in_a_prediction():
    table = TABLE.copy()
    table[[0, 3, 5], 2] = table[1, 0] = np.nan
    layout = Layout.plain(table)
    by_algorithm = in_r(
        """m <- lm(value ~ instance + algorithm, d)
        lapply(levels(d$algorithm), function(a) {
          fit <- predict(m, data.frame(instance = levels(d$instance), algorithm = a))
          seen <- d$algorithm == a; r <- resid(m)[seen]; df <- sum(seen) - 1
          filled <- replace(fit, as.integer(d$instance[seen]), d$value[seen])
          c(mean(fit), var(filled) + (8 - sum(seen)) * sum(r^2) / df / 7, qt(0.975, df)) })""",
        frame_of(table),
    )
    mean, variance, t = by_algorithm.reshape(3, 3).T
    half = t * np.sqrt(variance + layout.estimates[0].variances + 0.25)
    found = intervals.prediction_intervals(layout, 0, 0.05, extra=0.25)
    np.testing.assert_allclose(ends(found), [mean - half, mean + half], rtol=1e-9)


def test_bonferronis_intervals_are_those_of_paired_t_tests():
    found = intervals.bonferroni(intervals.differences(Layout.plain(TABLE), A, B), 0.05, sharing=2)
    tests = scipy.stats.ttest_rel(TABLE[:, A], TABLE[:, B])
    np.testing.assert_allclose(ends(found), tests.confidence_interval(1 - 0.05 / 6))
    np.testing.assert_allclose(found["p"], np.minimum(6 * tests.pvalue, 1))


def test_the_chance_of_being_lower_is_the_mean_of_jeffreys_posterior():
    wins = (TABLE[:, A] < TABLE[:, B]).sum(axis=0)
    posterior = scipy.stats.beta(wins + 0.5, 8 - wins + 0.5)
    np.testing.assert_allclose(intervals.differences(Layout.plain(TABLE), A, B).chance_below, posterior.mean())


def test_the_counts_give_the_chance_if_differences_are_skewed():
    table = np.array([[0.0, 1]] * 18 + [[1, 1], [500, 0]])
    found = intervals.differences(Layout.plain(table), A[:1], B[:1])
    assert (found.below[0], found.above[0], found.shared[0]) == (18, 1, 20)
    assert found.chance_below[0] == pytest.approx(19 / 21)


def test_one_mean_square_has_the_chi_square_interval():
    expected = 12 * 3.0 / scipy.stats.chi2.ppf([0.975, 0.025], 12)
    assert limits(np.array([3.0]), np.array([12.0]), 0.05) == pytest.approx(expected)
