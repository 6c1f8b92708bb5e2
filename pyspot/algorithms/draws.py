"""The random numbers of the evolution strategy. None depends on a fitness value, so they are drawn ahead."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from pyspot.algorithms.runs import Run
from pyspot.arrays import Floats


@dataclass(frozen=True)
class Needs:
    """How many numbers of each kind one offspring uses. Unused kinds are 0 and are not drawn."""

    mates: int
    strategy_choices: int
    object_choices: int
    restart: int
    global_normal: int
    strategy_normals: int
    object_normals: int
    noise: int


@dataclass(frozen=True)
class Draws:
    """The numbers of each kind in `Needs` as [number, run, offspring]: four kinds of uniforms, four of normals."""

    mates: NDArray[Any]
    strategy_choices: NDArray[Any]
    object_choices: NDArray[Any]
    restart: NDArray[Any]
    global_normal: Floats
    strategy_normals: Floats
    object_normals: Floats
    noise: Floats


class DrawSource(Protocol):
    def start(self, mu: int, dimension: int) -> tuple[Floats, Floats]:
        """Uniforms [run, 2, coordinate, parent] for a Latin hypercube, and normals [run, parent] for its noise."""

    def ahead(self, needs: Needs, offspring: int) -> Draws:
        """The numbers for the next `offspring` offspring of every run."""


class GeneratorSource:
    """Each run draws from its own generator, in an order that no other run affects."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self._rngs = [run.rng for run in runs]

    def _fill(self, uniform_shape: tuple[int, ...], normal_shape: tuple[int, ...], kind: Any) -> tuple[Floats, Floats]:
        uniforms = np.empty((len(self._rngs), *uniform_shape), dtype=kind)
        normals = np.empty((len(self._rngs), *normal_shape))
        for rng, run_uniforms, run_normals in zip(self._rngs, uniforms, normals, strict=True):
            rng.random(dtype=kind, out=run_uniforms)
            rng.standard_normal(out=run_normals)
        return uniforms, normals

    def start(self, mu: int, dimension: int) -> tuple[Floats, Floats]:
        return self._fill((2, dimension, mu), (mu,), np.float64)

    def ahead(self, needs: Needs, offspring: int) -> Draws:
        counts = list(vars(needs).values())
        uniform_ends, normal_ends = np.cumsum(counts[:4]), np.cumsum(counts[4:])
        # These uniforms only choose among a few, for which 24 bits are plenty.
        uniforms, normals = self._fill((uniform_ends[-1], offspring), (normal_ends[-1], offspring), np.float32)
        return Draws(
            *np.split(uniforms.swapaxes(0, 1), uniform_ends[:-1]), *np.split(normals.swapaxes(0, 1), normal_ends[:-1])
        )
