"""Runs reduced to a table of instances by algorithms: all that most statistics need."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from pyspot.arrays import ROUNDING, Bools, Floats, Ints, divide
from pyspot.data.factors import Factors
from pyspot.data.names import label
from pyspot.data.roles import Roles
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
    whole: bool  # every run is a whole number, and so free of rounding

    @classmethod
    def of_runs(
        cls, values: Floats, algorithms: Factors, instances: Factors, roles: Roles, names: tuple[list[str], list[str]]
    ) -> Self:
        """Reduce runs, each with its algorithm and instance. `names` are those of the algorithms and the instances."""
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
        whole = bool((values == np.floor(values)).all() and np.abs(values).max() <= 2**53)
        if not whole:
            squares[squares <= counts * (ROUNDING * means) ** 2] = 0
        return cls(
            *names,
            algorithms,
            Factors.of(instances.levels, roles.features),
            Factors.of(instances.levels, [roles.family]) if roles.family else None,
            instances.codes,
            values,
            counts.reshape(n, k),
            means.reshape(n, k),
            squares.astype(float).reshape(n, k),
            roles.maximize,
            whole,
        )

    @property
    def sign(self) -> float:
        """Times this, lower is better."""
        return -1.0 if self.maximize else 1.0

    @cached_property
    def observed(self) -> Bools:
        """Which cells have a run."""
        return self.counts > 0

    @property
    def complete(self) -> bool:
        """Whether every cell has a run."""
        return bool(self.observed.all())

    @property
    def balanced(self) -> bool:
        """Whether all cells have equally many runs."""
        return bool((self.counts == self.counts.flat[0]).all())

    @property
    def within_df(self) -> int:
        """The degrees of freedom between the runs of a cell, over all cells."""
        return int(self.counts.sum() - self.observed.sum())

    @property
    def within_variance(self) -> float:
        """The pooled variance between the runs of a cell."""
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
        rounding = ROUNDING * (np.abs(self.means) + np.sqrt(divide(self.squares, self.counts)))
        # Means of r and s whole numbers are equal, or at least 1 / (r s) apart.
        return np.asarray(np.minimum(rounding, 0.25 / self.counts.max() ** 2) if self.whole else rounding)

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
        """The marked cells in words."""
        return [f"{self.algorithms[a]} on {self.instances[i]}" for i, a in np.argwhere(where)]


def check_size(n: int, k: int, runs: int, names: Sequence[str]) -> None:
    """Refuse n instances by k algorithms if they pass a limit, or if the columns `names` seem to number the runs."""
    hint = f"Does {' and '.join(map(repr, names))} name the algorithm, or the run?"
    if k > MAX_ALGORITHMS:
        raise InputError(f"There are {k:,} algorithms. The limit is {MAX_ALGORITHMS:,}. {hint}")
    if n > 1 and k == runs:
        raise InputError(f"Each of the {k:,} algorithms has a single run, so none can be compared. {hint}")
    if n * k > MAX_CELLS:
        raise InputError(f"{k:,} algorithms on {n:,} instances pass the limit of {MAX_CELLS:,} cells.")


def algorithm_names(algorithms: Factors, frame: pd.DataFrame) -> list[str]:
    """Configurations keep the names in a column "algorithm", if it has exactly one for each."""
    if not algorithms.levels.shape[1]:
        return ["the algorithm"]
    if "algorithm" in frame and "algorithm" not in algorithms.levels:
        codes, names = pd.factorize(frame["algorithm"], use_na_sentinel=False)
        code_of = np.empty(len(algorithms.levels), dtype=np.intp)
        code_of[algorithms.codes] = codes
        if len(names) == len(code_of) and (code_of[algorithms.codes] == codes).all():
            return [label(name) for name in names[code_of]]
    return algorithms.labels


def instance_names(instances: Factors, roles: Roles) -> list[str]:
    """An instance keeps its own name, unless it takes its features or its family to tell it from the others."""
    if len(roles.instance) == 1 and instances.levels[roles.instance[0]].is_unique:
        return instances.levels[roles.instance[0]].tolist()
    return instances.labels
