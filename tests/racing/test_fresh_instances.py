import pytest

import pyspot as ps


def solver(instance, budget, rng, handicap):
    return instance + handicap + rng.normal()


@pytest.mark.parametrize("seen", [3, 4, 5])
def test_confirm_skips_a_round_of_the_classes_that_the_race_began(seen):
    problems = {"near": lambda rng: rng.normal(), "far": lambda rng: 10 + rng.normal()}
    design = ps.Design(problems, ps.grid(solver, handicap=[0, 0.1]), instances=6)
    race = ps.race(design, max_runs=2 * seen, first_test=10, log=None)
    fresh = set(ps.confirm(race, instances=3).results.frame["instance"])
    assert race.instances == seen and len(fresh) == 6
    assert fresh <= set(map(design.instance_name, range(seen, 12))) - set(race.history.index)
