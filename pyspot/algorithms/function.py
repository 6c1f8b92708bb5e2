"""Any Python function as an algorithm, and what its answer is worth."""

import math
import numbers
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from pyspot.algorithms.objective import ESCAPED, BudgetSpent, Objective
from pyspot.algorithms.runs import Outcome, Run, failure
from pyspot.data.status import Status
from pyspot.errors import InputError
from pyspot.problems import Instance

_OWN_MEASURE = "For a measure of your own, return ps.Outcome(value)."


def run_each(runs: Sequence[Run]) -> Iterator[tuple[int, Outcome]]:
    """Loop plain functions into the form that the runner knows."""
    # Many solvers draw from the global generators, so those follow the run's seed too.
    states = random.getstate(), np.random.get_state()
    try:
        for position, run in enumerate(runs):
            seed = int(run.rng.integers(2**32))
            random.seed(seed)
            np.random.seed(seed)
            yield position, _run_on_instance(run) if isinstance(run.instance, Instance) else _run_on_object(run)
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])


def _split(returned: Any) -> tuple[Any, Mapping[str, float] | None]:
    """What a function returned, and its further responses: the other entries of a dict with the key "value"."""
    if isinstance(returned, Outcome):
        return returned, returned.responses
    if isinstance(returned, Mapping) and "value" in returned:
        return returned["value"], {name: value for name, value in returned.items() if name != "value"}
    return returned, None


def _as_number(returned: Any) -> float | None:
    """None if it is no single number."""
    if isinstance(returned, np.ndarray) and returned.size == 1:
        returned = returned.item()
    if isinstance(returned, bool | np.bool_):
        raise InputError(f"The algorithm returned {returned}, which is no value. {_OWN_MEASURE}")
    return float(returned) if isinstance(returned, numbers.Real) else None


def _run_on_object(run: Run) -> Outcome:
    """On an object that is no Instance, pyspot sees nothing and takes the algorithm's word."""
    returned, responses = _split(run.algorithm(run.instance, run.budget, run.rng))
    if isinstance(returned, Outcome):
        return returned
    value = _as_number(returned)
    if value is None:
        raise InputError(f"The algorithm must return a number or an Outcome, not {type(returned).__name__}.")
    return Outcome(value, responses=responses)


def _run_on_instance(run: Run) -> Outcome:
    objective = Objective(run.instance, run.budget, run.rng, maximize=run.maximize)
    try:
        returned, responses = _split(run.algorithm(objective, run.budget, run.rng))
    except BudgetSpent:
        returned = responses = None
    outcome = failure(Status.ERROR, ESCAPED) if objective.escaped else _judge(returned, objective, run)
    # A measure of the user's own is on another scale than the values that the instance gave.
    is_own_measure = outcome is returned and outcome.status == Status.OK and not objective.has_returned(outcome.value)
    trace = outcome.trace if is_own_measure else objective.trace()
    return replace(outcome, evaluations=objective.evaluations, responses=responses, trace=trace)


def _judge(returned: Any, objective: Objective, run: Run) -> Outcome:
    """Value what a function returned: nothing, a number, a point, an object with `.x`, or an Outcome."""
    instance: Instance = run.instance
    if isinstance(returned, Outcome):
        if returned.status != Status.OK or returned.solution is None:
            return returned
        returned = np.atleast_1d(returned.solution)
    is_point = isinstance(returned, np.ndarray) and returned.ndim > 0 and instance.dimension == 1
    value = None if is_point else _as_number(returned)
    if value is not None:
        if not instance.noisy and math.isfinite(value) and not objective.has_returned(value):
            best = f" The best was {objective.best_value:.7g}." if objective.best_point is not None else ""
            cause = f"The algorithm returned {value:.7g}, which none of its evaluations gave.{best}"
            return failure(Status.ERROR, f"{cause} Return a point, its value or nothing. {_OWN_MEASURE}")
        # The lowest of many noisy values flatters the run.
        flattered = instance.noisy and instance.has_noise_free and objective.best_point is not None
        if not flattered or math.isnan(value):
            return Outcome(value)
        returned = None
    point = objective.best_point if returned is None else getattr(returned, "x", returned)
    if point is None:
        return failure(Status.NAN, "The algorithm returned nothing and found no point with a value within the bounds.")
    try:
        solution = np.asarray(point, dtype=float).ravel()
    except (TypeError, ValueError):
        return failure(
            Status.ERROR, f"The algorithm returned a {type(point).__name__}, which is neither a point nor a number."
        )
    if solution.shape != (instance.dimension,) or not instance.holds(solution):
        return failure(Status.ERROR, f"The returned solution is no point within the bounds: {solution}")
    if returned is None and not instance.noisy:
        return Outcome(objective.best_value, solution)
    return Outcome(float(instance.evaluate(solution, None if instance.has_noise_free else run.rng)[0]), solution)


@dataclass(frozen=True)
class RandomSearch:
    """The baseline: uniform points in the instance's start region, of which the best is returned.

    It has no settings, and needs a budget.
    """

    def __call__(self, instance: Objective, budget: int | None, rng: Generator) -> None:
        if budget is None:
            raise InputError("Random search needs a budget.")
        lower, upper = instance.region.T
        for done in range(0, budget, 4096):
            instance(rng.uniform(lower, upper, (min(4096, budget - done), instance.dimension)))

    def __repr__(self) -> str:
        return "RandomSearch"
