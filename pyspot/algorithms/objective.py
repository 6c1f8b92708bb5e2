"""An instance as a function sees it: its evaluations counted, its budget enforced and its progress recorded."""

import math
import mmap
import os
import weakref
from array import array
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from pyspot.algorithms.recorder import Recorder, improvements
from pyspot.arrays import Floats
from pyspot.errors import PyspotError
from pyspot.problems import Instance

ESCAPED = (
    "The instance was evaluated in another process, where pyspot can neither count the evaluations nor enforce the "
    "budget. To evaluate many points at once, call it with an (n, d) array. For SciPy's differential_evolution, pass "
    "`lambda x: instance(x.T)` with vectorized=True in place of workers. pyspot's own workers run many runs at once."
)
_MOST_REMEMBERED = 4_000_000  # values, against which a returned number is checked


class BudgetSpent(BaseException):
    """Ends a run. It is no `Exception`, so that a solver's own error handling lets it pass."""


class Objective:
    """What a function gets as its `instance` during one run.

    Call it with a point to get a number, or with an (n, d) array to get n numbers. The call that would pass the budget
    ends the run. `dimension`, `bounds`, `region` and the instance's other attributes are available on it.

    Attributes:
        evaluations: how many have been made.
        best_point, best_value: the best so far within the bounds, as it was observed.
        maximize: whether higher values are better.

    Examples:
        >>> sphere = Instance(lambda x: x @ x, bounds=[(-5, 5)] * 2)
        >>> objective = Objective(sphere, budget=10, rng=np.random.default_rng(0))
        >>> objective([1, 2]), objective([[0, 1], [3, 0]]), objective.best_value
        (5.0, array([1., 9.]), 1.0)
    """

    def __init__(self, instance: Instance, budget: int | None, rng: Generator, *, maximize: bool = False) -> None:
        self.maximize = maximize
        self.evaluations = 0
        self.best_point: Floats | None = None
        self.best_value = math.nan
        self._instance, self._rng = instance, rng
        self._shape, self._value_at = (instance.dimension,), instance.value_at
        self._budget = math.inf if budget is None else budget
        self._sign, self._best_cost = -1.0 if maximize else 1.0, math.inf
        self._recorder, self._seen = Recorder(1, instance.dimension), array("d")
        self._escape: mmap.mmap | None = None
        _running.add(self)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        value = getattr(self._instance, name)
        if self._instance.stateless and isinstance(value, np.ndarray):  # other runs share that instance
            value = vars(self)[name] = value.copy()
        return value

    def __call__(self, points: ArrayLike) -> Any:
        point = np.array(points, dtype=float)  # a copy: the objective may write to it
        if point.shape != self._shape or self.evaluations >= self._budget:
            return self.evaluate(point) if point.ndim == 2 else float(self.evaluate(point.reshape(1, -1))[0])
        value = self._value_at(point, self._rng)
        self.evaluations += 1
        if self.evaluations <= _MOST_REMEMBERED:
            self._seen.append(value)
        if self._sign * value < self._best_cost and self._instance.holds(point := np.array(points, dtype=float)):
            self.best_point, self.best_value, self._best_cost = point, value, self._sign * value
            self._recorder.note(self.evaluations, self._instance.value_at(point.copy()) if self._is_judged else value)
        return value

    @property
    def _is_judged(self) -> bool:
        """Whether the trace follows noise-free values instead of the observed ones."""
        return self._instance.noisy and self._instance.has_noise_free

    def evaluate(self, points: ArrayLike, rng: Generator | None = None) -> Floats:
        """As `Instance.evaluate`, but counted, and always with the run's noise."""
        wanted = np.array(points, dtype=float, ndmin=2)
        left = self._budget - self.evaluations
        if left <= 0:
            raise BudgetSpent
        batch = wanted if len(wanted) <= left else wanted[: int(left)]
        values = self._instance.evaluate(batch, self._rng)
        if self.evaluations < _MOST_REMEMBERED:
            self._seen.frombytes(values.tobytes())
        costs = self._sign * values
        if np.count_nonzero(costs < self._best_cost):
            self._note(batch, values, np.where(self._instance.holds(batch), np.fmin(costs, np.inf), np.inf))
        self.evaluations += len(batch)
        if len(batch) < len(wanted):
            raise BudgetSpent
        return values

    def _note(self, batch: Floats, values: Floats, costs: Floats) -> None:
        runs, places = improvements(costs[None], np.array([self._best_cost]))
        if len(places):
            traced = self._instance.evaluate(batch[places]) if self._is_judged else values[places]
            self._recorder.note_many(runs, self.evaluations + 1 + places, traced)
            best = places[-1]
            self.best_point, self.best_value, self._best_cost = batch[best].copy(), float(values[best]), costs[best]

    def trace(self) -> bytes:
        """The run's progress so far, as the store holds it."""
        return self._recorder.encoded()[0]

    def has_returned(self, value: float) -> bool:
        """Whether an evaluation gave this value, within single precision. After very many, any value passes."""
        if math.isclose(value, self.best_value, rel_tol=2e-7, abs_tol=2e-38) or self.evaluations > _MOST_REMEMBERED:
            return True
        return bool(np.isclose(np.array(self._seen), value, rtol=2e-7, atol=2e-38).any())

    # Evaluations that pyspot would not see -----------------------------------------------------------------------

    @property
    def escaped(self) -> bool:
        """Whether a fork of this process has evaluated the instance."""
        return self._escape is not None and self._escape[0] == 1

    def __deepcopy__(self, memo: object = None) -> "Objective":
        return self

    __copy__ = __deepcopy__

    def __reduce__(self) -> tuple[Any, ...]:
        """A solver may save its state with the instance in it. That copy only cannot be evaluated."""
        return _Detached, (self._instance.dimension, self._instance.bounds, self._instance.region)


class _Detached:
    def __init__(self, dimension: int, bounds: Floats | None, region: Floats) -> None:
        self.dimension, self.bounds, self.region = dimension, bounds, region

    def __call__(self, *arguments: object) -> float:
        raise PyspotError(ESCAPED)

    evaluate = __call__


class _Telltale:
    """Stands in a fork for the list of values seen, and raises a flag in memory that the parent shares."""

    def __init__(self, flag: mmap.mmap) -> None:
        self._flag = flag

    def append(self, values: object) -> None:
        self._flag[0] = 1

    frombytes = append


_running: "weakref.WeakSet[Objective]" = weakref.WeakSet()


def _before_fork() -> None:
    for objective in _running:
        objective._escape = objective._escape or mmap.mmap(-1, 1)


def _in_fork() -> None:
    for objective in _running:
        vars(objective)["_seen"] = objective._escape and _Telltale(objective._escape)


os.register_at_fork(before=_before_fork, after_in_child=_in_fork)
