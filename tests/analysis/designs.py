"""Simulated studies of each kind."""

import numpy as np
import pandas as pd
from support import frame_of, simulated


def factorial(**options):
    frame = simulated(6, **options)
    code = frame["algorithm"].str[1:].astype(int)
    return frame.assign(size=code // 3, rule=code % 3).drop(columns="algorithm")


def with_feature(n=18, crossing=0.0, **options):
    frame = simulated(3, n, **options)
    frame["dimension"] = np.where(frame["instance"].str[1:].astype(int) % 3 == 0, 2, 10)
    return frame.assign(value=frame["value"] + crossing * ((frame["algorithm"] == "a00") & (frame["dimension"] == 10)))


def with_families(**options):
    frame = simulated(3, 6, 6, **options)
    frame = frame.assign(family=frame["instance"], instance=frame["instance"] + (frame["run"] % 3).astype(str))
    return frame.assign(value=frame["value"] + np.sin(pd.factorize(frame["instance"])[0]))


def dominated():
    frame = simulated(4, 20, 1, spread=3)
    return frame.assign(value=frame["value"] + 500 * ((frame["algorithm"] == "a00") & (frame["instance"] == "i007")))


def far_apart(step):
    return simulated().assign(value=lambda frame: frame["value"] + step * frame["instance"].str[1:].astype(int))


def heavy(k=4, n=14, r=1, seed=0):
    """Run times: a lognormal level for each instance, and lognormal factors."""
    rng = np.random.default_rng(seed)
    logs = np.linspace(0, 2, k)[:, None] + 2 * rng.normal(size=(n, 1, 1)) + rng.normal(size=(n, k, r))
    return frame_of(np.exp(logs))


def functions_in_dimensions(crossing=5.0, seed=0):
    """Twelve functions, each in two dimensions. In the larger one a00 falls behind."""
    frame = simulated(3, 12, 4, spread=4, seed=seed).rename(columns={"instance": "function"})
    frame["dimension"] = np.where(frame["run"] <= 2, 2, 10)
    frame["instance"] = frame["function"] + "-" + frame["dimension"].astype(str)
    return frame.assign(value=frame["value"] + crossing * ((frame["algorithm"] == "a00") & (frame["dimension"] == 10)))
