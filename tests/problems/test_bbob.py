"""BBOB as a problem class."""

import numpy as np
import pytest
from cma import bbobbenchmarks

import pyspot as ps


def test_the_first_sphere_has_cocos_optimum():
    sphere = ps.BBOB(2, [1]).load((1, 1))
    assert sphere.evaluate([[0.2528, -1.1568], [1.2528, 0.8432]]) == pytest.approx([0, 5], abs=1e-12)


@pytest.mark.parametrize("function", range(1, 25))
def test_values_are_gaps_one_by_one_and_in_batches(function):
    instance, (reference, optimum) = ps.BBOB(3).load((function, 2)), bbobbenchmarks.instantiate(function, 2)
    points = np.random.default_rng(function).uniform(-5, 5, (4, 3))
    expected = [reference(point) - optimum for point in points]
    assert instance.evaluate(points) == pytest.approx(expected, rel=1e-9)
    assert [instance.value_at(point) for point in points] == expected
    assert instance.value_at(np.array(reference.xopt)) == pytest.approx(0, abs=1e-8)


def test_the_function_is_the_unit_and_dimension_a_feature():
    problems = ps.grid(ps.BBOB, dimension=[2, 4], functions=(1, 8, 15))
    results = ps.run(ps.Design(problems, ps.RandomSearch, instances=6, budget=lambda dimension: 5 * dimension))
    assert (results.roles.family, results.roles.features) == ("function", ("dimension",))
    assert results.frame.groupby(["function", "dimension"]).size().tolist() == [2] * 6
    assert (results.frame["evaluations"] == 5 * results.frame["dimension"].astype(int)).all()
    assert ps.curves(results).progress.sample.count() == "3 functions"


def test_curves_know_the_values_for_gaps_in_a_single_dimension():
    result = ps.curves(ps.run(ps.Design(ps.BBOB(2), ps.RandomSearch, instances=2, budget=10)))
    assert result.progress.logarithmic and result.ert["target"].min() == 1e-8


@pytest.mark.parametrize("options", [{"dimension": 1}, {"functions": [25]}, {"functions": []}])
def test_what_the_suite_lacks_is_refused(options):
    with pytest.raises(ps.InputError, match="must be a whole number"):
        ps.BBOB(**options)
