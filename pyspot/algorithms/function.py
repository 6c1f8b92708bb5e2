"""Any Python function as an algorithm, with its evaluations counted and its budget enforced."""

import math
import numbers
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from pyspot.algorithms.runs import Outcome, Run, failure
from pyspot.arrays import Floats
from pyspot.errors import InputError
from pyspot.problems import Instance


class BudgetSpent(BaseException):
    """Ends a run. It is no `Exception`, so that a solver's own error handling lets it pass."""


class Objective:
    """An instance as a function sees it during one run.

    Call it with a point to get a number, or with an (n, d) array to get n numbers. The call that would pass the budget
    ends the run. `dimension`, `bounds`, `region` and the instance's other attributes are available on it.
    """

    def __init__(self, instance: Instance, budget: int | None, rng: Generator, *, maximize: bool = False) -> None:
        self.maximize = maximize
        self.evaluations = 0
        self.best_point: Floats | None = None
        self.best_value = math.nan
        self._instance, self._rng = instance, rng
        self._budget = math.inf if budget is None else budget
        self._best_cost = math.inf

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._instance, name)

    def __call__(self, points: ArrayLike) -> Any:
        batch = np.asarray(points, dtype=float)
        return self.evaluate(batch) if batch.ndim == 2 else float(self.evaluate(batch.reshape(1, -1))[0])

    def evaluate(self, points: ArrayLike, rng: Generator | None = None) -> Floats:
        """As `Instance.evaluate`, but counted, and always with the run's noise."""
        wanted = np.array(points, dtype=float, ndmin=2)
        if (left := self._budget - self.evaluations) <= 0:
            raise BudgetSpent
        batch = wanted if len(wanted) <= left else wanted[: int(left)]
        values = self._instance.evaluate(batch, self._rng)
        self.evaluations += len(batch)
        costs = -values if self.maximize else values
        better = costs < self._best_cost
        if np.count_nonzero(better) and (better := better & self._instance.holds(batch)).any():
            best = np.where(better, costs, np.inf).argmin()
            self.best_point, self.best_value, self._best_cost = batch[best].copy(), float(values[best]), costs[best]
        if len(batch) < len(wanted):
            raise BudgetSpent
        return values


def run_each(runs: Sequence[Run]) -> Iterator[tuple[int, Outcome]]:
    """Loop plain functions into the form that the runner knows."""
    # Many solvers draw from the global generators, so those follow the run's seed too.
    states = random.getstate(), np.random.get_state()
    try:
        for position, run in enumerate(runs):
            seed = int(run.rng.integers(2**32))
            random.seed(seed)
            np.random.seed(seed)
            yield position, _run(run)
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])


def _run(run: Run) -> Outcome:
    if not isinstance(run.instance, Instance):
        returned = run.algorithm(run.instance, run.budget, run.rng)
        if isinstance(returned, Outcome):
            return returned
        if not isinstance(returned, numbers.Real):
            raise InputError(f"The algorithm must return a number or an Outcome, not {type(returned).__name__}.")
        return Outcome(float(returned))
    objective = Objective(run.instance, run.budget, run.rng, maximize=run.maximize)
    try:
        returned = run.algorithm(objective, run.budget, run.rng)
    except BudgetSpent:
        returned = None
    outcome = _judge(returned, objective, run)
    outcome.evaluations = objective.evaluations
    return outcome


def _judge(returned: Any, objective: Objective, run: Run) -> Outcome:
    """Value what a function returned: nothing, a number, a point, an object with `.x`, or an Outcome."""
    instance: Instance = run.instance
    if isinstance(returned, Outcome):
        if returned.status != "ok" or returned.solution is None:
            return returned
        returned = returned.solution
    if isinstance(returned, numbers.Real):
        # The lowest of many noisy values flatters the run.
        flattered = instance.noisy and instance.has_noise_free and objective.best_point is not None
        if not flattered or math.isnan(returned):
            return Outcome(float(returned))
        returned = None
    point = objective.best_point if returned is None else getattr(returned, "x", returned)
    if point is None:
        return failure("nan", "The algorithm returned nothing and found no point with a value within the bounds.")
    solution = np.asarray(point, dtype=float).ravel()
    if solution.shape != (instance.dimension,) or not instance.holds(solution):
        return failure("error", f"The returned solution is no point within the bounds: {solution}")
    if returned is None and not instance.noisy:
        return Outcome(objective.best_value, solution)
    return Outcome(float(instance.evaluate(solution, None if instance.has_noise_free else run.rng)[0]), solution)


@dataclass(frozen=True)
class RandomSearch:
    """The baseline: uniform points in the instance's start region, of which the best is returned."""

    def __call__(self, instance: Objective, budget: int | None, rng: Generator) -> None:
        if budget is None:
            raise InputError("Random search needs a budget.")
        lower, upper = instance.region.T
        for done in range(0, budget, 4096):
            instance(rng.uniform(lower, upper, (min(4096, budget - done), instance.dimension)))

    def __repr__(self) -> str:
        return "RandomSearch"
