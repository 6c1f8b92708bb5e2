"""The paper's class: trend, season and noise, as in a decomposed time series."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from pyspot.arrays import Floats
from pyspot.errors import InputError, check_count, check_number
from pyspot.problems.instance import Evaluator, Instance


def _series(b: Floats, points: Floats, noise: Floats | float) -> Floats:
    angle = points * (np.pi / 12)
    terms = np.sin(b[3] * angle)
    terms += np.cos(b[4] * angle)
    terms += b[0] + (b[1] + b[2] * points) * points
    total = terms[..., 0] if terms.shape[-1] == 1 else terms.sum(axis=-1)  # indexing is quicker than a sum of one
    return np.asarray(np.abs(total + noise))


class TimeSeriesInstance(Instance):
    """|b0 + b1 x + b2 x^2 + sin(b3 pi x / 12) + cos(b4 pi x / 12) + noise z|, with one b per coordinate."""

    stateless = True
    takes_normals = True

    def __init__(self, coefficients: ArrayLike, noise: float = 0.01) -> None:
        self.coefficients = np.array(coefficients, dtype=float).reshape(5, -1)
        self.noise = noise
        region = [(-120, 120)] * self.coefficients.shape[1]
        super().__init__(self._values, region=region, vectorized=True, noisy=noise > 0, noise_free=self._values)

    def _values(self, points: Floats, rng: Generator | None = None) -> Floats:
        return _series(self.coefficients, points, 0 if rng is None else self.noise * rng.standard_normal(len(points)))

    @classmethod
    def stack(cls, instances: Sequence[Self], rngs: Sequence[Generator | None]) -> Evaluator:
        """Evaluate the instances in one pass, each on its own points."""
        b = np.array([one.coefficients for one in instances]).swapaxes(0, 1)[:, :, None, :].copy()
        noise = np.array([[one.noise] for one in instances])

        @lru_cache(maxsize=1)
        def repeated(count: int) -> Floats:  # NumPy broadcasts slowly along short axes
            return np.repeat(b, count, axis=2)

        return lambda points, normals: _series(
            repeated(points.shape[1]), points, 0 if normals is None else noise * normals
        )


@dataclass(frozen=True)
class TimeSeries:
    """The paper's problem class: a trend, a season and noise, to be minimized in absolute value.

    An instance is |b0 + b1 x + b2 x^2 + sin(b3 pi x / 12) + cos(b4 pi x / 12) + noise z|, with a new standard normal z
    at each evaluation. The search starts in [-120, 120] and is not bounded. Calling the class with a random generator
    draws an instance.

    Args:
        weights: the coefficients b0 to b4 are these times independent uniforms in [0, 1).
        dimension: each coordinate has its own coefficients, and the terms are summed inside the absolute value.
        noise: the standard deviation of the noise. With 0 the objective is deterministic.

    References:
        Bartz-Beielstein (2013), "Mixed Models in SPOT".

    Examples:
        >>> instance = TimeSeries(dimension=2, noise=0)(np.random.default_rng(1))
        >>> instance.coefficients.shape
        (5, 2)
    """

    weights: Sequence[float] = (-0.1, 0.01, 0.001, 10.0, 10.0)
    dimension: int = 1
    noise: float = 0.01

    def __post_init__(self) -> None:
        if np.shape(self.weights) != (5,) or not np.isfinite(np.array(self.weights, dtype=float)).all():
            raise InputError(f"weights must be five numbers, not {self.weights!r}.")
        check_count("dimension", self.dimension)
        check_number("noise", self.noise, 0, closed=True)

    def __call__(self, rng: Generator) -> TimeSeriesInstance:
        return TimeSeriesInstance((np.array(self.weights) * rng.random((self.dimension, 5))).T, self.noise)
