"""Recorded traces, against every value that an objective returned."""

import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import write

import pyspot as ps
from pyspot.algorithms.libraries import cma_es, differential_evolution
from pyspot.data.traces import MOST_POINTS, Traces


def sphere(rng):
    return ps.Instance(lambda x: x @ x, [(-5, 5)] * 2)


def every_value(trace, count):
    return Traces.decode([trace], [count], [1]).at(np.arange(1.0, count + 1))[0]


@given(st.lists(st.lists(st.integers(-9, 9), min_size=1, max_size=4), min_size=1, max_size=12), st.booleans())
def test_single_points_and_batches_give_the_running_best(batches, maximize):
    objective = ps.Objective(ps.Instance(lambda x: x[0], [(-9, 9)]), None, np.random.default_rng(0), maximize=maximize)
    for batch in batches:
        objective(batch if len(batch) == 1 else np.array(batch)[:, None])
    best = (np.maximum if maximize else np.minimum).accumulate(np.concatenate(batches))
    assert every_value(objective.trace(), len(best)).tolist() == best.tolist()


def test_the_es_records_each_evaluation():
    seen = []
    instance = ps.Instance(lambda x: seen.append(x @ x) or seen[-1], [(-5, 5)] * 3)
    outcome = ps.ES()(instance, 703, np.random.default_rng(0))
    assert every_value(outcome.trace, 703).tolist() == np.minimum.accumulate(seen).tolist()


def test_with_noise_the_trace_is_the_true_value_of_the_point_that_looked_best():
    seen = []

    def noisy(x, rng):
        seen.append((x @ x + 5 * rng.normal(), x @ x))
        return seen[-1][0]

    instance = ps.Instance(noisy, [(-5, 5)] * 2, noisy=True, noise_free=lambda x: x @ x)
    outcome = ps.ES()(instance, 200, np.random.default_rng(0))
    assert every_value(outcome.trace, 200).tolist() == [min(seen[:count])[1] for count in range(1, 201)]


def creep(instance, budget, rng):
    for step in range(budget):
        instance([4 * 0.999**step, 0])


def test_a_long_trace_is_exact_where_it_answers():
    results = ps.run(ps.Design(sphere, creep, instances=1, budget=9000))
    values = (4 * 0.999 ** np.arange(9000)) ** 2
    assert results.traces.sizes[0] <= MOST_POINTS
    assert results.at(2300).frame["value"].item() == pytest.approx(values[2299], rel=1e-12)
    assert ps.curves(results, target=1e-5).ert["ert"].item() == np.argmax(values <= 1e-5) + 1
    with pytest.raises(ps.InputError, match="round budgets"):
        results.at(2345)
    with pytest.raises(ps.InputError, match=r"not to the target 0\.3"):
        ps.curves(results, target=0.3)


def test_traces_resume_with_the_store():
    def design(instances):
        return ps.Design(
            ps.GaussianLandscapes(dimension=3), [ps.ES, ps.RandomSearch], instances=instances, budget="20d"
        )

    ps.run(design(2), store="runs.db")
    ps.run(design(3), store="runs.db")
    stored, fresh = ps.read_results("runs.db", at="7d"), ps.run(design(3))
    assert stored.cells.means.tolist() == fresh.at(21).cells.means.tolist() != fresh.cells.means.tolist()


def test_a_program_prints_its_progress():
    write(
        {
            "solver.py": "print('progress 1 9'); print('progress 20 4.5'); print('progress 30 6'); print(4.5)",
            "pool/a": "",
        }
    )
    results = ps.run(ps.Design(ps.Pool("pool"), ps.Program([sys.executable, "solver.py", "{instance}"]), instances=1))
    assert [results.at(budget).frame["value"].item() for budget in (19, 20, 30)] == [9, 4.5, 4.5]


@pytest.mark.parametrize("optimizer", [cma_es, differential_evolution])
@pytest.mark.parametrize("maximize", [False, True])
def test_other_libraries_spend_the_budget_in_the_right_direction(optimizer, maximize):
    run = ps.run(ps.Design(sphere, optimizer, instances=1, budget=500, maximize=maximize)).frame.iloc[0]
    assert run["evaluations"] == 500 and run["value"] == pytest.approx(
        50 if maximize else 0, abs=0.3 if maximize else 1e-4
    )
