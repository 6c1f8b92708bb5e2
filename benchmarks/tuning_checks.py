"""How often a tuning claims a gain where there is none, and whether it finds the parameters that matter.

PYTHONPATH=. python benchmarks/tuning_checks.py [TUNINGS]
"""

import sys

import numpy as np
from scipy.stats import binomtest

import pyspot as ps


def instance(rng):
    return rng.normal(0, 5), rng.lognormal(0, 0.3)


def noise(rng, settings):
    """It differs between configurations although they share a seed. Otherwise all would tie."""
    return np.random.default_rng([rng.integers(2**31), *(int(1e4 * value) for value in settings.values())])


def idle(problem, budget, rng, **settings):
    return problem[0] + problem[1] * noise(rng, settings).lognormal(0, 0.5)


def three_of_ten(problem, budget, rng, **settings):
    effect = 2 * settings["p2"] + 8 * (settings["p5"] - 0.5) ** 2 + (settings["p8"] > 0.4)
    return problem[0] + problem[1] * (effect + noise(rng, settings).normal())


def space(size):
    return {f"p{number}": ps.Real(0, 1, default=0.5) for number in range(size)}


def claims_a_gain(seed):
    lead = ps.tune(instance, idle, space(4), max_runs=60, seed=seed).confirmation.lead
    return lead.algorithms == ["tuned", "defaults"] and lead.outcomes[0, 1] == 1


def finds_the_three(seed):
    tuning = ps.tune(instance, three_of_ten, space(10), max_runs=500, seed=seed, confirm=0)
    return set(tuning.importance["parameter"][:3]) == {"p2", "p5", "p8"}


def show(what, trial, count):
    hits = int(sum(trial(seed) for seed in range(1001, 1001 + count)))
    low, high = binomtest(hits, count).proportion_ci()
    print(f"{what}: {hits} of {count} ({low:.1%} to {high:.1%})", flush=True)


if __name__ == "__main__":
    tunings = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    show("No parameter matters, and a gain is claimed", claims_a_gain, tunings)
    show("Three of ten matter, and lead the table", finds_the_three, tunings // 20)
