"""An objective function with what an optimizer needs to know about it."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from pyspot.arrays import Floats
from pyspot.errors import InputError

# (points [run, point, coordinate], standard normals [run, point] or None) -> values [run, point]
Evaluator = Callable[[Floats, Floats | None], Floats]


class Instance:
    """A function of real variables.

    Args:
        objective: maps a point to a number or, if `vectorized`, an (n, d) array to n numbers.
        bounds: a (lower, upper) pair for each variable. Solutions must stay inside.
        region: where the search starts, in the same form. By default, the bounds.
        noisy: the objective takes the run's random generator as a second argument.
        noise_free: the objective of a noisy instance without its noise, which then judges the solution.

    >>> sphere = Instance(lambda x: x @ x, bounds=[(-5, 5)] * 2)
    >>> sphere.evaluate([[1, 2], [0, 0]])
    array([5., 0.])
    """

    # A user's objective may keep state, so it is drawn afresh for each run. Built-in instances are shared.
    stateless = False
    # The noise is one standard normal per evaluation, which an algorithm may draw ahead.
    takes_normals = False
    # Numbers held per run while many runs are evaluated together.
    footprint = 1

    def __init__(
        self,
        objective: Callable[..., Any],
        bounds: ArrayLike | None = None,
        *,
        region: ArrayLike | None = None,
        vectorized: bool = False,
        noisy: bool = False,
        noise_free: Callable[..., Any] | None = None,
    ) -> None:
        if bounds is None and region is None:
            raise InputError("An instance needs bounds, or a region in which the search starts.")
        self.bounds = None if bounds is None else _box("bounds", bounds)
        self.region = _box("region", bounds if region is None else region)
        if not np.isfinite(self.region).all():
            raise InputError("The search cannot start in an infinite box. Give a finite region.")
        if self.bounds is not None and (self.bounds.shape != self.region.shape or not self.holds(self.region.T).all()):
            raise InputError("The region must lie within the bounds.")
        self.dimension = len(self.region)
        self.noisy = noisy
        self.has_noise_free = not noisy or noise_free is not None
        self._objective = objective
        self._noise_free = noise_free if noisy else objective
        self._vectorized = vectorized

    def holds(self, points: Floats) -> Any:
        """Whether each point lies within the bounds."""
        if self.bounds is None:
            return np.ones(points.shape[:-1], dtype=bool)
        return ((points >= self.bounds[:, 0]) & (points <= self.bounds[:, 1])).all(axis=-1)

    def evaluate(self, points: ArrayLike, rng: Generator | None = None) -> Floats:
        """The values of an (n, d) array of points: with noise from `rng`, or noise-free without it."""
        batch = np.array(points, dtype=float, ndmin=2)  # a copy: the objective may write to it
        if batch.shape[1:] != (self.dimension,):
            raise InputError(f"Points must have the shape (n, {self.dimension}), not {batch.shape}.")
        function, extra = (self._objective, (rng,)) if self.noisy and rng is not None else (self._noise_free, ())
        if function is None:
            raise InputError("This instance has no noise-free value. Pass a random generator.")
        values = function(batch, *extra) if self._vectorized else [function(point, *extra) for point in batch]
        result = np.asarray(values, dtype=float).ravel()
        if len(result) != len(batch):
            raise InputError(f"The objective returned {len(result)} values for {len(batch)} points.")
        return result

    def value_at(self, point: Floats, rng: Generator | None = None) -> float:
        """As `evaluate` for one point of the right shape, without a batch's overhead. It may write to the point."""
        if self.noisy:
            return float(self.evaluate(point, rng)[0])
        value = self._objective(point[None] if self._vectorized else point)
        if isinstance(value, float):
            return float(value)
        values = np.asarray(value, dtype=float)
        if values.size != 1:
            raise InputError(f"The objective returned {values.size} values for 1 point.")
        return float(values.item())

    @classmethod
    def stack(cls, instances: Sequence[Self], rngs: Sequence[Generator | None]) -> Evaluator:
        """One function that evaluates many runs, each on its own instance.

        A run's values must not depend on the other runs, down to the last bit. Matrix products round differently
        for different numbers of rows, so a user's objective sees one run at a time.
        """

        def evaluate(points: Floats, normals: Floats | None) -> Floats:
            return np.array([one.evaluate(x, rng) for one, x, rng in zip(instances, points, rngs, strict=True)])

        return evaluate


def _box(name: str, pairs: Any) -> Floats:
    box = np.array(pairs, dtype=float, ndmin=2)
    if box.shape[1:] != (2,) or not len(box) or not (box[:, 0] < box[:, 1]).all():
        raise InputError(f"The {name} must be one (lower, upper) pair for each variable, with lower below upper.")
    box.flags.writeable = False
    return box
