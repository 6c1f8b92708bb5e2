import numpy as np
import pytest
from support import in_r, simulated

import pyspot as ps
from pyspot.numerics.layout import Layout
from pyspot.numerics.terms import term_tests


@pytest.mark.parametrize(
    ("k", "difference", "options"),
    [(2, 1, {}), (5, 2, {"instance_cost": 30}), (30, 5, {}), (12, 3, {"instances": 3, "replicates": 2}), (20, 0.7, {})],
)
def test_simulated_power_is_the_planned_one(k, difference, options):
    pilot = simulated(k, 20, 4)
    plan = ps.plan(pilot, difference=difference, **options)
    variances = ps.stats.aov(
        pilot, "value", ["algorithm", "instance", ("algorithm", "instance")], random=["instance"]
    ).variances
    rng, n = np.random.default_rng(1), plan.instances
    means = np.array([-difference / 2, *[0] * (k - 2), difference / 2])
    rejected = []
    for _ in range(2500):
        runs = np.sqrt(variances["residual"]) * rng.normal(size=(n, k, plan.replicates)).mean(axis=2)
        table = (
            means + rng.normal(size=(n, 1)) + np.sqrt(variances["algorithm:instance"]) * rng.normal(size=(n, k)) + runs
        )
        rejected.append(term_tests(Layout(table, {"algorithm": k}, np.zeros(n, dtype=np.intp)))[0].p < 0.05)
    assert np.mean(rejected) == pytest.approx(plan.power, abs=0.03)
    if "instances" not in options:
        assert plan.power_of(n - 1, plan.replicates) < 0.8 <= plan.power


def test_two_algorithms_need_what_r_says():
    pilot = simulated(2, 12, 1)
    plan = ps.plan(pilot, difference=0.5, power=0.9)
    code = f"""
    s <- sd(d$value[d$algorithm == "a00"] - d$value[d$algorithm == "a01"])
    planned <- function(...) power.t.test(delta = 0.5, sd = s, type = "paired", strict = TRUE, ...)
    c(ceiling(planned(power = 0.9)$n), planned(n = {plan.instances})$power)"""
    assert [plan.instances, plan.power] == pytest.approx(in_r(code, pilot), abs=1e-8)


def test_one_run_per_instance_unless_instances_cost_something():
    analysis = ps.analyze(simulated(4, 20, 4))
    free, costly = (ps.plan(analysis, difference=0.5, max_runs=2000, instance_cost=cost) for cost in (0, 100))
    assert (free.instances, free.replicates) == (500, 1) and "one run on each is the best use" in str(free)
    assert costly.replicates > 1 and costly.runs + 100 * costly.instances <= 2000
    assert costly.power >= max(costly.power_of(2000 // (4 * r + 100), r) for r in (1, 2, 20, 50))


def test_a_smaller_pilot_leaves_more_doubt():
    small, large = (ps.plan(simulated(3, n, 1), difference=1).uncertainty["instances_needed"] for n in (5, 100))
    assert small.is_monotonic_increasing and small[2] / small[0] > 3 * large[2] / large[0]


def test_a_factor_gains_from_the_other_factors_runs():
    frame = simulated(6, 200, 1, interaction=0)
    code = frame["algorithm"].str[1:].astype(int)
    plan = ps.plan(frame.assign(a=code // 3, b=code % 3), algorithm=["a", "b"], difference=1)
    assert [factor.variance(1) for factor in plan.pilot.factors] == pytest.approx([1 / 3, 1 / 2], rel=0.15)
    assert plan.runs == 6 * plan.instances


@pytest.mark.parametrize(
    ("pilot", "options", "words"),
    [
        (simulated(1), {}, "at least two algorithms"),
        (simulated().assign(value=1), {}, "do not vary"),
        (simulated(), {"max_runs": 7}, "too few"),
        (simulated(), {"difference": 1e-6}, "more than 10,000,000 instances"),
        (simulated(), {"power": 80}, "between"),
    ],
)
def test_impossible_plans_say_why(pilot, options, words):
    with pytest.raises(ps.InputError, match=words):
        ps.plan(pilot, **{"difference": 1, **options})
