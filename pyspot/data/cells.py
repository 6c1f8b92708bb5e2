"""Runs reduced to a table of instances by algorithms: all that most statistics need."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from pyspot.arrays import ROUNDING, Bools, Floats, Ints, divide
from pyspot.data.factors import Factors
from pyspot.errors import InputError

MAX_ALGORITHMS = 2_000
MAX_CELLS = 20_000_000


@dataclass(frozen=True, eq=False)
class Cells:
    """Arrays are [instance, algorithm]. A cell without runs has the mean NaN."""

    algorithms: list[str]
    instances: list[str]
    factors: Factors  # its codes give each run's algorithm
    features: Factors  # combinations of features; its codes give each instance's
    families: Factors | None  # its codes give each instance's
    run_instances: Ints
    values: Floats
    counts: Ints
    means: Floats
    squares: Floats  # sums of squares within cells
    maximize: bool

    @classmethod
    def of(
        cls,
        frame: pd.DataFrame,
        values: Floats,
        algorithms: Factors,
        instances: Factors,
        features: Sequence[str],
        family: str | None,
        instance: str | None,
        maximize: bool,
    ) -> Self:
        n, k = len(instances.levels), len(algorithms.levels)
        check_size(n, k, len(values), list(algorithms.levels.columns))
        if 0 < np.ptp(values) < 1e-100:  # their squares would vanish
            raise InputError("The values differ by less than the limit of 1e-100. Use the transform log or rank.")
        # Sums run in the order of the values, so that the order of the rows cannot change a digit.
        order = np.argsort(values)
        cell, ordered = (instances.codes * k + algorithms.codes)[order], values[order]
        counts = np.bincount(cell, minlength=n * k)
        means = divide(np.bincount(cell, ordered, n * k), counts)
        means += divide(np.bincount(cell, ordered - means[cell], n * k), counts)  # identical runs get their own value
        squares = np.bincount(cell, (ordered - means[cell]) ** 2, n * k)
        squares[squares <= counts * (ROUNDING * means) ** 2] = 0
        return cls(
            _labels(algorithms, frame),
            _instance_labels(instances, instance),
            algorithms,
            Factors.of(instances.levels, features),
            Factors.of(instances.levels, [family]) if family else None,
            instances.codes,
            values,
            counts.reshape(n, k),
            means.reshape(n, k),
            squares.astype(float).reshape(n, k),
            maximize,
        )

    @property
    def sign(self) -> float:
        """Times this, lower is better."""
        return -1.0 if self.maximize else 1.0

    @cached_property
    def observed(self) -> Bools:
        return self.counts > 0

    @property
    def complete(self) -> bool:
        return bool(self.observed.all())

    @property
    def balanced(self) -> bool:
        return bool((self.counts == self.counts.flat[0]).all())

    @property
    def within_df(self) -> int:
        return int(self.counts.sum() - self.observed.sum())

    @property
    def within_variance(self) -> float:
        return float(self.squares.sum() / self.within_df)

    @property
    def run_cells(self) -> Ints:
        """Each run's place in the flattened table."""
        return self.run_instances * len(self.algorithms) + self.factors.codes

    @property
    def stochastic(self) -> bool:
        """Whether repeated runs differ anywhere."""
        return bool(self.squares.any())

    @cached_property
    def rounding(self) -> Floats:
        """How far rounding may have moved each mean."""
        return np.asarray(ROUNDING * (np.abs(self.means) + np.sqrt(divide(self.squares, self.counts))))

    @cached_property
    def residuals(self) -> Floats:
        """Each run's distance from the mean of its cell."""
        return np.asarray(self.values - self.means[self.run_instances, self.factors.codes])

    @cached_property
    def run_order(self) -> Ints:
        """By instance, algorithm and value: an order that the order of the rows does not affect."""
        return np.lexsort((self.values, self.run_cells))

    def replicates(self) -> Floats:
        """Balanced runs as [instance, algorithm, replicate], each cell in ascending order."""
        return self.values[self.run_order].reshape(*self.counts.shape, -1)

    def name_cells(self, where: Bools) -> list[str]:
        return [f"{self.algorithms[a]} on {self.instances[i]}" for i, a in np.argwhere(where)]


def check_size(n: int, k: int, runs: int, names: Sequence[str]) -> None:
    hint = f"Does {' and '.join(map(repr, names))} name the algorithm, or the run?"
    if k > MAX_ALGORITHMS:
        raise InputError(f"There are {k:,} algorithms. The limit is {MAX_ALGORITHMS:,}. {hint}")
    if n > 1 and k == runs:
        raise InputError(f"Each of the {k:,} algorithms has a single run, so none can be compared. {hint}")
    if n * k > MAX_CELLS:
        raise InputError(f"{k:,} algorithms on {n:,} instances pass the limit of {MAX_CELLS:,} cells.")


def _labels(algorithms: Factors, frame: pd.DataFrame) -> list[str]:
    """Configurations keep the names in a column "algorithm", if it has exactly one for each."""
    if "algorithm" in frame and "algorithm" not in algorithms.levels:
        pairs = pd.DataFrame({"code": algorithms.codes, "name": frame["algorithm"].to_numpy()}).drop_duplicates()
        if len(pairs) == len(algorithms.levels) == pairs["name"].nunique():
            return [str(name) for name in pairs.sort_values("code")["name"]]
    return algorithms.labels if algorithms.levels.shape[1] else ["the algorithm"]


def _instance_labels(instances: Factors, column: str | None) -> list[str]:
    return instances.levels[column].tolist() if column and instances.levels[column].is_unique else instances.labels
