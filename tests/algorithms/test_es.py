"""The evolution strategy against theory, through the points that it evaluates."""

import math
from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pyspot as ps
from pyspot.algorithms.runs import Run


def sphere(x):
    return (x**2).sum(axis=-1)


def generations(es, count, dimension=4, objective=sphere, seed=0, **box):
    """The parents at the start, then each generation's offspring."""
    seen = []

    def recording(points):
        seen.append(points.copy())
        return objective(points)

    instance = ps.Instance(recording, vectorized=True, **(box or {"region": [(-5, 5)] * dimension}))
    es(instance, es.mu + count * es.offspring, np.random.default_rng(seed))
    return seen


@pytest.mark.parametrize("step_sizes", [1, "d"])
def test_self_adaptation_converges_linearly_on_the_sphere(step_sizes):
    es = ps.ES(
        mu=10,
        nu=7,
        rho=10,
        tau0=0.22,
        tau=0.2,
        step_sizes=step_sizes,
        object_recombination="average",
        strategy_recombination="average",
    )
    logs = np.log([sphere(points).min() for points in generations(es, 300, 10)])[30:]
    slopes = [np.polyfit(range(len(part)), part, 1)[0] for part in np.split(logs[:270], 3)]
    assert max(slopes) < -0.15 and max(slopes) / min(slopes) > 0.7
    assert np.corrcoef(range(len(logs)), logs)[0, 1] < -0.995


def test_without_self_adaptation_it_stagnates():
    assert min(sphere(points).min() for points in generations(ps.ES(mu=10, nu=7, tau=0), 300, 10)) > 0.1


def test_the_progress_on_a_slope_is_the_expected_order_statistic():
    es = ps.ES(mu=1, nu=10, tau=0, initial_step_size=2)
    best = [points[:, 0].min() for points in generations(es, 2000, objective=lambda x: x[:, 0])]
    assert -np.diff(best).mean() / 2 == pytest.approx(1.53875, abs=0.04)  # the mean of the largest of ten normals


def test_the_start_is_a_latin_hypercube():
    parents = generations(ps.ES(mu=10), 0)[0]
    assert (np.sort(np.floor(parents + 5), axis=0) == np.arange(10)[:, None]).all()


@pytest.mark.parametrize("rho", [2, 3, 4])
@pytest.mark.parametrize("operator", ["none", "dominant", "intermediate", "average"])
def test_each_recombination_of_points(operator, rho):
    parents, children = generations(ps.ES(mu=4, nu=100, rho=rho, object_recombination=operator, mutation=False), 1, 30)
    size = {"intermediate": 2, "average": rho}.get(operator, 1)
    sets = list(combinations(range(4), size))
    means = np.array([parents[list(own)].mean(axis=0) for own in sets])
    distances = np.abs(children[:, None] - means)
    assert distances.min(axis=1).max() < 1e-12
    origins = distances.argmin(axis=1)
    mixed = {len({parent for origin in row for parent in sets[origin]}) for row in origins}
    assert mixed == {1 if operator == "none" else rho}
    assert max(len(set(row)) for row in origins) == {"dominant": rho, "intermediate": math.comb(rho, 2)}.get(
        operator, 1
    )
    assert np.bincount(origins.ravel()) / origins.size == pytest.approx(1 / len(sets), abs=0.07)


def log_steps(es, count, dimension=4000):
    """With one parent and many coordinates, an offspring's distance from it gives its step size."""
    seen = generations(es, count, dimension, objective=lambda x: np.zeros(len(x)))
    return np.array([np.log((children - before[0]).std(axis=1)) for before, children in pairwise(seen)])


def test_step_sizes_mutate_lognormally():
    logs = log_steps(ps.ES(mu=1, nu=1000, tau0=0.3, tau=0.4, tau_multiplier=2, initial_step_size=3), 1)[0]
    assert [logs.mean(), logs.std()] == pytest.approx([math.log(3), 2 * 0.5], abs=0.08)


def test_with_a_step_size_per_coordinate_only_tau0_is_shared():
    logs = log_steps(ps.ES(mu=1, nu=300, step_sizes="d", tau0=0.3, tau=0.5), 1)[0]
    assert [logs.mean(), logs.std()] == pytest.approx([0.5**2, 0.3], abs=0.05)


def test_restarts_reset_the_step_size():
    logs = log_steps(ps.ES(mu=1, nu=400, tau=3, restart_probability=0.25, initial_step_size=2), 3)[-1]
    assert (np.abs(logs - math.log(2)) < 0.04).mean() == pytest.approx(0.25, abs=0.07)


@pytest.mark.parametrize("operator", ["none", "dominant", "intermediate", "average"])
def test_each_recombination_of_step_sizes(operator):
    # On a flat objective the log of a copied step size is a random walk, while means of step sizes drift upwards.
    es = ps.ES(mu=8, nu=1, rho=8, tau=0.5, strategy_recombination=operator, object_recombination="average")
    drifts = []
    for seed in range(30):
        *_, before, last = generations(es, 40, 50, objective=lambda x: np.zeros(len(x)), seed=seed)
        drifts.append(np.log((last - before.mean(axis=0)).std(axis=1)).mean() / 40)
    low, high = {"intermediate": (0.07, 0.105), "average": (0.095, 0.125)}.get(operator, (-0.025, 0.025))
    assert low < np.mean(drifts) < high


@pytest.mark.parametrize("age", [1, 2, 3, math.inf])
def test_a_parent_serves_until_its_maximum_age(age):
    calls = iter(range(100))
    es = ps.ES(mu=1, nu=1, max_age=age, tau=0)
    seen = generations(es, 6, 4000, objective=lambda x: np.full(len(x), next(calls)))  # every child is worse
    from_first = [abs((points - seen[0]).std() - 1) < 0.1 for points in seen[1:]]
    assert sum(from_first) == min(age, 6)


CONFIGURATIONS = st.builds(
    ps.ES,
    mu=st.integers(3, 5),
    nu=st.sampled_from([1, 2.5]),
    rho=st.integers(1, 3),
    step_sizes=st.sampled_from([1, "d"]),
    max_age=st.sampled_from([1, 3, math.inf]),
    strategy_recombination=st.integers(1, 4),
    object_recombination=st.integers(1, 4),
    mutation=st.booleans(),
    restart_probability=st.sampled_from([0, 0.2]),
    initial_step_size=st.sampled_from([1, 50]),
)


@given(CONFIGURATIONS, st.integers(5, 90), st.integers(1, 5))
def test_it_spends_its_budget_exactly_and_stays_within_bounds(es, budget, dimension):
    seen = []
    instance = ps.Instance(lambda x: seen.append(x) or x.sum(), [(0, 1)] * dimension)
    outcome = es(instance, budget, np.random.default_rng(0))
    assert len(seen) == outcome.evaluations == budget
    assert 0 <= np.min(seen) <= np.max(seen) <= 1
    assert outcome.value == min(x.sum() for x in seen)


SERIES = 10 + np.sin(np.arange(24.0)) + np.arange(24) / 10


@given(
    st.lists(CONFIGURATIONS, min_size=2, max_size=4),
    st.sampled_from(
        [ps.TimeSeries(), ps.TimeSeries(dimension=9), ps.GaussianLandscapes(3), ps.PerturbedSeries(SERIES, 4)]
    ),
)
def test_a_run_depends_on_its_own_seed_alone(configurations, problems):
    def runs():
        return [
            Run(es, problems(np.random.default_rng(seed)), 150, np.random.default_rng(seed))
            for es in configurations
            for seed in range(3)
        ]

    together = dict(ps.ES.run_many(runs()))
    assert [together[i].value for i in range(len(together))] == [next(ps.ES.run_many([run]))[1].value for run in runs()]


def test_a_noisy_run_is_valued_without_its_noise():
    instance = ps.TimeSeries(noise=5)(np.random.default_rng(0))
    outcome = ps.ES()(instance, 200, np.random.default_rng(0))
    assert outcome.value == instance.evaluate(outcome.solution)[0]


@pytest.mark.parametrize(
    "settings", [{"mu": 0}, {"rho": 9}, {"nu": 0.5}, {"object_recombination": "blend"}, {"tau": -1}]
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(ps.InputError, match=next(iter(settings))):
        ps.ES(**settings)
