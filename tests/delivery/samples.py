"""A result of every kind, with names that are hard to typeset."""

from functools import cache

import numpy as np
import pandas as pd
from support import AWKWARD, frame_of, simulated

import pyspot as ps

NAMES = [*AWKWARD, "[1] a~b^c", "*star", "é ü ß ą «þ»", "Алгоритм", "W" * 40, "a very long name " * 8]


def awkward():
    return simulated(len(NAMES), 12, 2, names=NAMES)


def orders_of_magnitude():
    """Errors from 1e-12 up, with zeros, in two dimensions that order the algorithms differently."""
    rng = np.random.default_rng(1)
    parts = []
    for dimension, sign in ((2, 1), (20, -1)):
        exponents = rng.uniform(-10, 2, (30, 1, 1)) + sign * np.arange(5)[:, None] / 2 + rng.normal(size=(30, 5, 5))
        frame = frame_of(np.where(exponents < -12, 0, 10**exponents), NAMES[:5])
        parts.append(frame.assign(size=dimension, instance=f"f_{dimension}/" + frame["instance"]))
    return pd.concat(parts)


def traces():
    budgets = np.array([1, 3, 10, 30, 100, 300, 1000])
    frame = simulated(4, 8, 2, names=NAMES[:4]).merge(pd.DataFrame({"evaluations": budgets}), how="cross")
    speed = 1 + frame["algorithm"].map(NAMES.index) / 2
    return frame.assign(value=frame["value"] * speed**4 / frame["evaluations"] ** speed)


def run_times():
    times = 10 ** (np.random.default_rng(2).uniform(-3, 3, (40, 4)) + np.arange(4) / 2)
    return frame_of(times.clip(max=1000), NAMES[:4])


def search(instance, budget, rng, step_size=1.0, kind="50% & $x$", moves=10):
    x = rng.uniform(*instance.bounds.T)
    for _ in range(budget):
        instance(np.clip(x + rng.normal(0, step_size / moves + len(kind), len(x)), *instance.bounds.T))


def tuning():
    space = {
        "step_size": ps.Real(1e-6, 100, log=True),
        "kind": ps.Choice(["50% & $x$", "<b>", "a_{1}"]),
        "moves": ps.Integer(1, 500, log=True),
    }
    return ps.tune(ps.GaussianLandscapes(), search, space, max_runs=80, budget=10, seed=1, confirm=8)


_MAKERS = {
    "means": lambda: ps.analyze(awkward(), transform="log", basis="means"),
    "ranks": lambda: ps.analyze(orders_of_magnitude(), feature="size", basis="ranks", margin=0.1),
    "test": lambda: ps.test(awkward(), method="friedman"),
    "curves": lambda: ps.curves(traces(), target=[1, 1e-3]),
    "times": lambda: ps.curves(run_times(), cutoff=1000),
    "tuning": tuning,
    "race": lambda: ps.race(awkward(), log=None),
    "plan": lambda: ps.plan(awkward(), difference=1),
    "reproduction": ps.paper.reproduce,
}
KINDS = list(_MAKERS)


@cache
def result_of(kind):
    return _MAKERS[kind]()
