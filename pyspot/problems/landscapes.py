"""Gaussian landscapes after Gallagher and Yuan (2006), IEEE Trans. Evolutionary Computation 10(5)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from pyspot.arrays import Floats
from pyspot.errors import check_count, check_number
from pyspot.problems.instance import Evaluator, Instance


def _gaps(points: Floats, axes: Floats, shifts: Floats, drops: Floats, height: Floats | float) -> Floats:
    """One product takes the points [..., point, d] into the standard coordinates of every peak."""
    z = points @ axes
    z -= shifts
    z = z.reshape(*points.shape[:-1], drops.shape[-1], -1)
    exponents = np.einsum("...i,...i->...", z, z) / (2 * points.shape[-1]) + drops
    # height - height * exp(-e) would lose every digit near the optimum.
    return np.asarray(height * -np.expm1(-exponents.min(axis=-1)))


class Landscape(Instance):
    """The gap between the global height and the highest peak above a point. It is 0 at `optimum`."""

    stateless = True

    def __init__(self, centres: Floats, rotations: Floats, widths: Floats, heights: Floats, bounds: Floats) -> None:
        super().__init__(self._values, bounds, vectorized=True)
        self.centres, self.rotations, self.widths, self.heights = centres, rotations, widths, heights
        self.optimum: Floats = centres[heights.argmax()]
        scaled = rotations / widths[:, None, :]
        self._axes = np.concatenate(list(scaled), axis=1)
        # Measuring from the optimum makes its own gap exactly zero.
        self._shifts = np.einsum("pi,pij->pj", centres - self.optimum, scaled).reshape(1, -1)
        self._drops = np.log(heights.max() / heights)[None]
        self._height = heights.max(keepdims=True)
        self.footprint = self._axes.size + 16 * self._shifts.size

    def _values(self, points: Floats) -> Floats:
        return _gaps(points - self.optimum, self._axes, self._shifts, self._drops, self._height)

    @classmethod
    def stack(cls, instances: Sequence[Self], rngs: Sequence[Generator | None]) -> Evaluator:
        if len({len(one.heights) for one in instances}) > 1:
            return super().stack(instances, rngs)
        columns = zip(*((i.optimum[None], i._axes, i._shifts, i._drops, i._height) for i in instances), strict=True)
        optima, axes, shifts, drops, height = map(np.array, columns)
        return lambda points, normals: _gaps(points - optima, axes, shifts, drops, height)


@dataclass(frozen=True)
class GaussianLandscapes:
    """The maximum of randomly placed, stretched and rotated Gaussian peaks, as a gap to minimize.

    One peak has the global `height`. The others have a uniform share of at most `ratio` of it. Centres are uniform in
    the box. Along each of its axes a peak's standard deviation is uniform between 5% and 25% of the box's side, and
    the exponent is divided by the dimension, so that peaks do not vanish as it grows.
    """

    dimension: int = 2
    peaks: int = 10
    ratio: float = 0.8
    height: float = 100.0
    lower: float = -5.0
    upper: float = 5.0

    def __post_init__(self) -> None:
        check_count("dimension", self.dimension)
        check_count("peaks", self.peaks)
        check_number("ratio", self.ratio, 0, 1)
        check_number("height", self.height, 0)
        check_number("lower", self.lower, -np.inf)
        check_number("upper", self.upper, self.lower)

    def __call__(self, rng: Generator) -> Landscape:
        m, d = self.peaks, self.dimension
        centres = rng.uniform(self.lower, self.upper, (m, d))
        # Q of a normal matrix is a uniform rotation up to the signs of its axes, which a Gaussian ignores.
        rotations = np.linalg.qr(rng.standard_normal((m, d, d)))[0]
        widths = (self.upper - self.lower) * rng.uniform(0.05, 0.25, (m, d))
        heights = self.height * np.append(1.0, self.ratio * (1 - rng.random(m - 1)))
        return Landscape(centres, rotations, widths, heights, np.tile([self.lower, self.upper], (d, 1)))
