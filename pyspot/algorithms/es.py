"""The self-adaptive evolution strategy of the paper's Table 1, for many runs in lock-step."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator

from pyspot.algorithms import variation
from pyspot.algorithms.lockstep import evolve
from pyspot.algorithms.objective import Objective
from pyspot.algorithms.runs import Outcome, Run
from pyspot.errors import InputError, check_choice, check_count, check_number
from pyspot.problems import Instance


@dataclass(frozen=True, repr=False)
class ES:
    """An evolution strategy (Beyer and Schwefel 2002). The defaults are those of the paper's Table 1.

    Args:
        mu: parents.
        nu: offspring per parent. Their number is mu * nu, rounded.
        initial_step_size: the standard deviation of mutation at the start and after a restart.
        step_sizes: 1, or "d" for one per coordinate.
        tau0, tau, tau_multiplier: step sizes are multiplied by exp(tau_multiplier (tau0 N + tau N_i)).
        rho: the mixing number, the mates of one offspring. By default 2, or 1 if there is one parent.
        max_age: generations for which an individual can be a parent: 1 is comma and `math.inf` plus selection.
        strategy_recombination, object_recombination: per coordinate, "none" (1) takes the first mate's value,
            "dominant" (2) a random mate's, "intermediate" (3) the mean of two mates and "average" (4) that of all.
        mutation: whether step sizes and points are mutated.
        restart_probability: the chance that an offspring's step sizes start afresh.

    A run starts from a Latin hypercube, mirrors points at the bounds, spends exactly its budget and returns the best
    point that it evaluated.

    Examples:
        >>> sphere = Instance(lambda x: x @ x, bounds=[(-5, 5)] * 2)
        >>> ES(mu=3, nu=7)(sphere, 1000, np.random.default_rng(1)).value < 1e-6
        True
    """

    mu: int = 5
    nu: float = 2.0
    initial_step_size: float = 1.0
    step_sizes: int | str = 1
    tau0: float = 0.0
    tau: float = 1.0
    tau_multiplier: float = 1.0
    rho: int | None = None
    max_age: float = 1
    strategy_recombination: str = "intermediate"
    object_recombination: str = "dominant"
    mutation: bool = True
    restart_probability: float = 0.0

    def __post_init__(self) -> None:
        check_count("mu", self.mu, most=100_000)
        check_count("rho", self.mates, most=self.mu)
        for name in ("nu", "initial_step_size"):
            check_number(name, getattr(self, name), 0)
        for name in ("tau0", "tau", "tau_multiplier"):
            check_number(name, getattr(self, name), 0, closed=True)
        check_number("max_age", self.max_age, 1, closed=True)
        check_number("restart_probability", self.restart_probability, 0, 1, closed=True)
        check_choice("step_sizes", self.step_sizes, (1, "d"))
        if not isinstance(self.mutation, bool | np.bool_):
            raise InputError(f"mutation must be true or false, not {self.mutation!r}.")
        for name in ("strategy_recombination", "object_recombination"):
            if getattr(self, name) in (1, 2, 3, 4):
                object.__setattr__(self, name, variation.RECOMBINATIONS[int(getattr(self, name)) - 1])
            check_choice(name, getattr(self, name), variation.RECOMBINATIONS)
        if self.offspring < (1 if self.max_age == math.inf else self.mu):
            raise InputError(f"{self.offspring} offspring cannot replace {self.mu} aging parents: raise nu.")

    @cached_property
    def offspring(self) -> int:
        """Their number in each generation, lambda."""
        return math.floor(self.mu * self.nu + 0.5)

    @cached_property
    def mates(self) -> int:
        """The mixing number in effect."""
        return min(2, self.mu) if self.rho is None else self.rho

    @cached_property
    def donors(self) -> list[int]:
        """How many parents are averaged for a step size, and for a coordinate."""
        operators = (self.strategy_recombination, self.object_recombination)
        return [variation.donors_needed(operator, self.mates) for operator in operators]

    @cached_property
    def shape(self) -> tuple[Any, ...]:
        """Configurations that agree in this can share arrays."""
        return self.mu, self.offspring, self.step_sizes, self.max_age, *(max(2, count) for count in self.donors)

    def __repr__(self) -> str:
        changed = [f"{f.name}={v}" for f in dataclasses.fields(self) if (v := getattr(self, f.name)) != f.default]
        return f"ES({', '.join(changed)})" if changed else "ES"

    def __call__(self, instance: Instance | Objective, budget: int, rng: Generator) -> Outcome:
        maximize = False
        if isinstance(instance, Objective):  # called from a user's function, whose evaluations are counted
            maximize = instance.maximize
            # Only the observed values are known here, so the caller's objective judges the solution.
            instance = Instance(
                lambda x, _, f=instance: f(x), instance.bounds, region=instance.region, vectorized=True, noisy=True
            )
            return next(evolve([Run(self, instance, budget, rng, maximize=maximize)], judge=False))[1]
        return next(self.run_many([Run(self, instance, budget, rng)]))[1]

    @staticmethod
    def run_many(runs: Sequence[Run]) -> Iterator[tuple[int, Outcome]]:
        """Advance many runs together."""
        return evolve(runs)
