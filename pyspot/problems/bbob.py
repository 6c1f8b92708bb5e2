"""The 24 noiseless BBOB functions, as the package `cma` implements them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from pyspot.arrays import Floats
from pyspot.errors import InputError, check_count
from pyspot.problems.instance import Instance
from pyspot.problems.pool import Pool

_INSTANCE_NUMBERS = 1_000  # of each function


def _benchmarks() -> Any:
    try:
        from cma import bbobbenchmarks
    except ImportError:
        raise InputError("BBOB needs the package `cma`, which pyspot's extra `bbob` installs.") from None
    return bbobbenchmarks


class BBOBInstance(Instance):
    """One function, shifted and rotated as COCO's instance `number`. Its values are gaps to the optimum."""

    stateless = True

    def __init__(self, function: int, number: int, dimension: int) -> None:
        super().__init__(self._gaps, [(-5, 5)] * dimension, vectorized=True)
        self.function, self.number = function, number
        self._benchmark, self._optimal_value = _benchmarks().instantiate(function, number)
        self.footprint = 4 * dimension**2

    def _gaps(self, points: Floats) -> Floats:
        return np.atleast_1d(self._benchmark(points)) - self._optimal_value  # type: ignore[no-any-return]

    def value_at(self, point: Floats, rng: Generator | None = None) -> float:
        """The gap at one point."""
        return float(self._benchmark(point) - self._optimal_value)


class BBOB(Pool):
    """The BBOB suite (Hansen, Finck, Ros and Auger 2009) as a problem class. It needs the extra `bbob`.

    A design takes the functions in a random order, and then again with further instance numbers. So 24 instances are
    one of each function, and 120 are five of each. The function is the unit that is sampled: a verdict speaks of
    functions like these. Values are gaps to the optimum, which lies in [-5, 5].

    Args:
        dimension: the number of variables. A list makes it a feature, with the same functions at each level.
        functions: the numbers of the functions to use, from 1 to 24.

    Examples:
        >>> BBOB(dimension=5, functions=[1, 8, 15])
        BBOB(dimension=5, functions=[1, 8, 15])
    """

    family = "function"

    def __init__(self, dimension: int | Sequence[int] = 5, functions: Sequence[int] = range(1, 25)) -> None:
        self.dimension, self.functions = dimension, list(dict.fromkeys(functions))
        for size in np.ravel(dimension).tolist():
            check_count("dimension", size, 2, 640)
        for function in self.functions or [0]:
            check_count("A function of BBOB", function, 1, 24)
        _benchmarks()
        numbers = range(1, _INSTANCE_NUMBERS + 1)
        self.items = {f"f{function} i{number}": (function, number) for number in numbers for function in self.functions}
        self.load = self._instance

    def _instance(self, item: tuple[int, int]) -> BBOBInstance:
        return BBOBInstance(*item, int(np.ravel(self.dimension)[0]))

    def sampled(self, chance: Callable[[str], int]) -> list[str]:
        """Every function once before any comes again."""
        place = {function: chance(f"f{function}") for function in self.functions}
        return sorted(self.items, key=lambda name: (self.items[name][1], place[self.items[name][0]]))

    def levels(self, name: str) -> dict[str, str]:
        """The item's function and dimension."""
        return {"function": str(self.items[name][0]), "dimension": str(self.dimension)}

    def __reduce__(self) -> tuple[Any, ...]:
        return BBOB, (self.dimension, self.functions)

    def __repr__(self) -> str:
        chosen = "" if self.functions == list(range(1, 25)) else f", functions={self.functions}"
        return f"BBOB(dimension={self.dimension}{chosen})"
