"""A quick part of benchmarks/calibration.py. With 800 replications, a rate of 5% has a standard error of 0.8."""

import calibration
import numpy as np
import pytest
from support import frame_of

import pyspot as ps
from pyspot.numerics.layout import Layout
from pyspot.numerics.terms import term_tests

CONDITIONS = {condition.name: condition for condition in calibration.CONDITIONS}


@pytest.mark.parametrize(
    ("name", "levels", "n"),
    [
        ("no interaction", (2,), 5),
        ("erratic", (10,), 5),
        ("erratic", (2, 4), 10),
        ("exponential noise", (5,), 10),
        ("erratic, 5% of runs missing", (5,), 10),
        ("erratic, 5% of cells missing", (10,), 10),
    ],
)
def test_the_defaults_hold_their_level(name, levels, n):
    rates = calibration.errors(CONDITIONS[name], levels, n, 800)
    assert max(rates["global"], rates["pairs"]) < 7.5
    assert min(rates["confidence"], rates["prediction"]) > 92.5
    assert (rates["on ranks"] < 25) == (name != "exponential noise")
    if name == "erratic" and len(levels) == 1:
        assert rates["paper's F"] > 12 and rates["fixed ANOVA"] > 50


def test_the_rotation_test_keeps_its_power():
    rates = calibration.power((30,), 5, 800)
    assert rates["paper's F"] - rates["global"] < 10 < rates["global"] - rates["Greenhouse-Geisser"]


def test_terms_with_features_hold_their_level_when_the_small_group_is_the_erratic_one():
    rng, groups = np.random.default_rng(0), np.repeat([0, 1], [6, 20])
    tables = rng.normal(size=(1000, 26, 4)) * np.where(groups == 0, 4, 1)[:, None] * [3, 1, 1, 1]
    p = [[test.p for test in term_tests(Layout(table, {"a": 4}, groups, {"size": 2}))] for table in tables]
    assert (np.array(p) < 0.05).mean(axis=0).max() < 0.07


def test_the_study_measures_what_analyze_prints():
    runs = CONDITIONS["erratic, 5% of cells missing"].runs(np.random.default_rng(0), 12, 5)
    layout, analysis = calibration.layout_of(runs, (5,)), ps.analyze(frame_of(runs))
    assert not layout.complete
    assert analysis.fixed_effects["p"][0] == pytest.approx(term_tests(layout)[0].p)
    on_ranks, pairs = calibration.verdict(layout, *np.triu_indices(5, 1))
    assert on_ranks == (analysis.basis == "ranks")
    np.testing.assert_allclose(np.sort(pairs["p"]), np.sort(analysis.lead.pairs["p"]))
    predictions = calibration.intervals.prediction_intervals(layout, 0, 0.05)["upper"]
    np.testing.assert_allclose(analysis.predictions.sort_values("algorithm")["upper"], predictions)
