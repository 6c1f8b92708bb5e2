"""Runs that fail at the end, stop early, start late or are maximized."""

import numpy as np
import pandas as pd
import pytest

import pyspot as ps
from pyspot.anytime import standings


def progress(**algorithms):
    """Each algorithm's values by evaluations, the same on eight instances but for their level."""
    rows = [
        (name, f"p{instance}", 1, evaluations, value + instance)
        for name, values in algorithms.items()
        for instance in range(8)
        for evaluations, value in values.items()
    ]
    return pd.DataFrame(rows, columns=["algorithm", "instance", "run", "evaluations", "value"])


STEADY = {1: 9.0, 10: 5, 100: 4}


def test_a_run_that_fails_at_its_last_evaluation_is_worst_there():
    results = ps.read_results(progress(steady=STEADY, crashes={1: 9, 10: 1, 100: np.nan}), failed="worst")
    assert ps.test(results, at=100).means.equals(ps.test(results).means)
    assert ps.curves(results).ranges.set_index("better").loc["steady", ["from", "to"]].tolist() == [100, 100]


def test_values_that_only_rise_raise_the_question_of_the_direction():
    rising = progress(slow={1: 1, 10: 2, 100: 3}, fast={1: 0, 10: 5, 100: 9})
    with pytest.raises(ps.InputError, match="give `maximize=True`"):
        ps.curves(rising)
    assert ps.curves(rising, maximize=True).overview["algorithm"][0] == "fast"


def test_a_verdict_at_one_budget_names_those_that_ended_early():
    runs = progress(steady=STEADY, quits={1: 9, 10: 6, 20: 5})
    assert "Runs of quits ended before 100 evaluations" in ps.analyze(runs, at=100).verdict
    assert "ended before" not in ps.analyze(runs, at=20).verdict


def test_one_late_start_is_named():
    runs = progress(steady=STEADY, other={1: 8, 10: 6, 100: 5})
    assert "Nothing is said of budgets below 100 evaluations" in ps.curves(runs[2:]).verdict


def test_gaps_are_in_the_verdict_and_the_methods():
    runs = progress(steady=STEADY, other={1: 8, 10: 6, 100: 5})
    result = ps.curves(runs[:-12])
    assert "other lacks 4 of the 8 instances" in result.verdict and "on 4 to 8 of 8 instances" in result.methods()


def test_a_large_study_is_tested_at_fewer_budgets(monkeypatch):
    monkeypatch.setattr(standings, "QUICK_LEADS", 8 * 6)
    result = ps.curves(progress(steady=STEADY, other={1: 10, 10: 6, 100: 5}))
    assert "steady ranks better than other at every budget" in result.verdict
    assert "6 budgets from 1 to 100" in result.verdict and len(result.progress.budgets) > 6
    assert ps.plots.budget_verdict(result).patches
