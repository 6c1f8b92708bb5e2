"""The scenarios of the tuning benchmark. An instance and a run are each named by a seed, and lower is better."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import tuning_solvers as solvers

import pyspot as ps
from pyspot import Choice, Integer, Real
from pyspot.algorithms.runs import Run


@dataclass(frozen=True)
class Scenario:
    """`run` takes all parameters, the instance and the seed. `basis` also decides between irace's tests."""

    space: dict
    run: Callable
    basis: str = "ranks"
    sample: int = 3000  # the instances on which a winner's class mean is measured
    many: Callable | None = None  # all of those at once
    held_out: bool = False
    optuna_instances: int = 20

    @functools.cached_property
    def defaults(self):
        return {name: parameter.default for name, parameter in self.space.items()}

    def value(self, settings, instance, seed):
        return self.run(self.defaults | settings, instance, seed)

    def values(self, settings):
        """The runs from which the class mean is known. They are the same for all configurations."""
        if self.many:
            return self.many(self.defaults | settings, self.sample)
        return np.array([self.value(settings, number, 10**6 + number) for number in range(self.sample)])


def smooth_mean(p, shift=0.0):
    a, b, c = math.log10(p["a"]) / 4 + 0.2 - shift, p["b"] - 0.7 + shift, math.log(p["c"] / 24) / 5
    kinds = {"x": 0.6, "y": 4 * (p["y1"] - 0.25) ** 2 + (p["y2"] - 6) ** 2 / 40, "z": 0.3 + 3 * (p["z1"] - 0.8) ** 2}
    main = 12 * a * a + 6 * (b + 0.7 * a) ** 2 + 5 * c * c + 2 * (1 - math.cos(4 * (p["d"] - 0.35 + 0.5 * c)))
    return main + kinds[p["kind"]] + 0.25 * (p["flag"] == "off") + 0.4 * p["e"]


def smooth(p, instance, seed):
    drawn = np.random.default_rng(instance).standard_normal(3)
    # The noise differs between configurations even under one seed, as that of a real solver does.
    noise = np.random.default_rng([seed, hash(tuple(v for v in p.values() if not isinstance(v, str))) % 2**32])
    shift = 0.08 * drawn[0]
    return 5 * drawn[1] + math.exp(0.3 * drawn[2]) * (smooth_mean(p, shift) + 0.7 * noise.standard_normal())


def smooth_many(p, count):
    """Exactly: the shift adds the same to every configuration."""
    return np.full(count, math.exp(0.045) * smooth_mean(p))


def seconds(p, hardness, normal, uniform):
    """A simulated exact solver. Aggression and rare restarts speed up the typical run, and let a few get stuck."""
    branching = {"activity": 2.5 * (p["decay"] - 0.85) ** 2 / 0.25, "degree": 0.5, "random": 1.6}[p["branching"]]
    restarts = math.log10(p["interval"]) if p["restarts"] == "on" else 4.3
    typical = (
        branching
        + 0.25 * (math.log10(p["memory"]) - 2.6) ** 2
        + 0.5 * abs(p["cuts"] - 4 - 3 * p["aggression"]) / 4
        + {"none": 0.5, "light": 0.0, "full": 0.25}[p["presolve"]]
        + 1.5 * (p["tolerance"] > 2e-3)
        - 0.9 * p["aggression"]
        + 0.12 * (restarts - 3.5) ** 2
    )
    stuck = 0.005 + 0.22 * p["aggression"] ** 3 + 0.02 * max(0.0, restarts - 2.5) ** 2
    return np.minimum(np.exp(typical + 0.7 * hardness + 0.45 * normal) * np.where(uniform < stuck, 30, 1), 300)


def run_times(p, instance, seed):
    rng = np.random.default_rng([seed, hash(tuple(v for v in p.values() if not isinstance(v, str))) % 2**32])
    return float(seconds(p, np.random.default_rng(instance).standard_normal(), rng.standard_normal(), rng.random()))


@functools.cache
def _draws(count):
    rng = np.random.default_rng(0)
    return rng.standard_normal(count), rng.standard_normal(count), rng.random(count)


@functools.lru_cache(4096)
def _landscape(instance):
    return ps.GaussianLandscapes(dimension=4, peaks=3, ratio=0.5)(np.random.default_rng(instance))


def _es_runs(p, pairs):
    algorithm = ps.ES(**p | {"max_age": float(p["max_age"]), "step_sizes": "d" if p["step_sizes"] == "d" else 1})
    runs = [Run(algorithm, _landscape(instance), 200, np.random.default_rng(seed)) for instance, seed in pairs]
    return np.array([outcome.value for _, outcome in sorted(ps.ES.run_many(runs), key=lambda pair: pair[0])])


def _compiled(solver, space):
    """A solver that takes the parameters in the order of the space, and a choice as its position."""
    kinds = {
        name: one.values.index if isinstance(one, Choice) else int if isinstance(one, Integer) else float
        for name, one in space.items()
    }
    return lambda p, instance, seed: solver(instance, seed, *(kind(p[name]) for name, kind in kinds.items()))


SWITCH = ["off", "on"]
RECOMBINATIONS = ["none", "dominant", "intermediate"]
SMOOTH = {
    "a": Real(0.001, 100, log=True, default=3.0),
    "b": Real(0, 1, default=0.3),
    "c": Integer(1, 200, log=True, default=5),
    "d": Real(0, 1, default=0.6),
    "e": Real(0, 1, default=0.5),
    "kind": Choice(["x", "y", "z"], default="x"),
    "y1": Real(0, 1, when={"kind": ["y"]}, default=0.5),
    "y2": Integer(1, 10, when={"kind": ["y"]}, default=3),
    "z1": Real(0, 1, when={"kind": ["z"]}, default=0.5),
    "flag": Choice(SWITCH, default="off"),
    "inert1": Real(0, 1, default=0.5),
    "inert2": Choice(["p", "q", "r"], default="p"),
}
RUN_TIMES = {
    "aggression": Real(0, 1, default=0.1),
    "branching": Choice(["activity", "degree", "random"], default="degree"),
    "decay": Real(0.5, 1, when={"branching": ["activity"]}, default=0.95),
    "restarts": Choice(SWITCH, default="off"),
    "interval": Integer(10, 10_000, log=True, when={"restarts": ["on"]}, default=100),
    "memory": Integer(10, 10_000, log=True, default=100),
    "cuts": Integer(0, 12, default=2),
    "presolve": Choice(["none", "light", "full"], default="full"),
    "tolerance": Real(1e-6, 0.1, log=True, default=1e-4),
    "inert1": Real(0, 1, default=0.5),
    "inert2": Choice(SWITCH, default="off"),
}
ES = {
    "mu": Integer(2, 20, log=True, default=5),
    "nu": Real(2, 10, log=True, default=2.0),
    "initial_step_size": Real(0.05, 10, log=True, default=1.0),
    "step_sizes": Choice(["one", "d"], default="one"),
    "tau0": Real(0, 1.5, default=0.0),
    "tau": Real(0, 2, default=1.0),
    "max_age": Choice(["1", "3", "inf"], default="1"),
    "strategy_recombination": Choice(RECOMBINATIONS, default="intermediate"),
    "object_recombination": Choice(RECOMBINATIONS, default="dominant"),
    "restart_probability": Real(0, 0.5, default=0.0),
}
ANNEALING = {
    "start": Choice(["random", "sorted"], default="random"),
    "temperature": Real(0.001, 10, log=True, default=1.0),
    "cooling": Choice(["geometric", "polynomial", "constant"], default="geometric"),
    "rate": Real(0.8, 0.999, when={"cooling": ["geometric"]}, default=0.95),
    "power": Real(0.3, 6, log=True, when={"cooling": ["polynomial"]}, default=1.0),
    "plateau": Integer(1, 1000, log=True, default=50),
    "reverse": Real(0, 1, default=0.5),
    "near": Real(0, 1, default=0.2),
    "neighbours": Integer(1, 30, log=True, default=15),
    "reheat": Choice(SWITCH, default="off"),
    "heat": Real(1, 100, log=True, when={"reheat": ["on"]}, default=5.0),
}
SAT = {
    "rule": Choice(["walksat", "exponential", "polynomial"], default="walksat"),
    "noise": Real(0, 1, when={"rule": ["walksat"]}, default=0.2),
    "base": Real(1, 20, log=True, when={"rule": ["exponential"]}, default=2.0),
    "exponent": Real(0, 8, when={"rule": ["polynomial"]}, default=2.0),
    "greedy": Choice(SWITCH, default="on"),
    "tabu": Integer(0, 15, default=0),
    "oldest": Choice(SWITCH, default="off"),
    "restarts": Choice(SWITCH, default="off"),
    "interval": Integer(20, 3000, log=True, when={"restarts": ["on"]}, default=500),
    "bias": Real(0, 1, default=0.0),
}
DE = {
    "size": Integer(5, 100, log=True, default=50),
    "strategy": Choice(["rand", "best", "pbest"], default="rand"),
    "weight": Real(0.1, 1.2, default=0.8),
    "dither": Real(0, 1, default=0.0),
    "crossover": Choice(["binomial", "exponential"], default="binomial"),
    "rate": Real(0, 1, default=0.9),
    "elite": Real(0.02, 1, log=True, when={"strategy": ["pbest"]}, default=0.1),
    "repair": Choice(["clip", "midpoint", "redraw"], default="clip"),
    "shrink": Choice(SWITCH, default="off"),
    "last": Real(0.05, 1, when={"shrink": ["on"]}, default=0.5),
}
SCENARIOS = {
    "smooth": Scenario(SMOOTH, smooth, sample=2, many=smooth_many),
    "run-times": Scenario(
        RUN_TIMES, run_times, "means", 200_000, lambda p, count: seconds(p, *_draws(count)), optuna_instances=40
    ),
    "es": Scenario(
        ES,
        lambda p, instance, seed: float(_es_runs(p, [(instance, seed)])[0]),
        "means",
        many=lambda p, count: _es_runs(p, [(number, 10**6 + number) for number in range(count)]),
    ),
    "annealing": Scenario(ANNEALING, _compiled(solvers.anneal, ANNEALING), sample=2000),
    "sat": Scenario(SAT, _compiled(solvers.walk, SAT), "means", held_out=True, optuna_instances=40),
    "de": Scenario(DE, _compiled(solvers.evolve, DE), sample=2000, held_out=True),
}
