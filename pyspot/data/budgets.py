"""Budgets of evaluations, which may grow with the dimension, and the values that runs had reached by then."""

import numbers
import re
from dataclasses import dataclass
from typing import Self

import numpy as np

from pyspot.arrays import Bools, Floats
from pyspot.data.traces import MOST_POINTS, Traces, is_round, next_round
from pyspot.errors import InputError, counted

EARLY = 0.95  # a last generation that does not fit the budget is no early end


@dataclass(frozen=True)
class Budget:
    """A number of evaluations, in all or for each dimension."""

    count: int
    per_dimension: bool = False

    @classmethod
    def parse(cls, given: object, name: str = "budget") -> Self:
        """From 500, "500", "1e4" or "100d"."""
        is_plain = isinstance(given, str | numbers.Real) and not isinstance(given, bool)
        parts = re.fullmatch(r"(?i)\s*(\d+\.?\d*(?:e\+?\d{1,2})?)\s*(\*?\s*d)?\s*", str(given)) if is_plain else None
        if parts is None or float(parts[1]) < 1 or not float(parts[1]).is_integer():
            raise InputError(f"{name} must be a whole number of evaluations, or one like '100d', not {given!r}.")
        return cls(int(float(parts[1])), bool(parts[2]))

    def __str__(self) -> str:
        return f"{self.count:,}{'d' if self.per_dimension else ''}"


def dimensions_of(traces: Traces) -> Floats:
    """Each run's dimension, for budgets that are multiples of it."""
    if np.isnan(traces.dimensions[traces.sizes > 0]).any():
        raise InputError("These runs have no dimension. Give the budget as a plain number.")
    return np.nan_to_num(traces.dimensions, nan=1)


def check_traced(traces: Traces, failures: Bools) -> None:
    """Require a trace of every run that finished."""
    if untraced := int(((traces.sizes == 0) & ~failures).sum()):
        raise InputError(
            f"{counted(untraced, 'finished run')} recorded no best values so far. A store of version 0.1 has none, and "
            "a program must print its progress."
        )


def ended_early(traces: Traces, budget: Budget) -> Bools:
    """The runs that stopped well before this budget."""
    return np.asarray(traces.lengths < EARLY * budget.count * (dimensions_of(traces) if budget.per_dimension else 1))


def values_at(traces: Traces, budget: Budget, failures: Bools) -> Floats:
    """Each run's best value within the budget. It is NaN if the run had none yet, or had failed by then."""
    unit = dimensions_of(traces) if budget.per_dimension else np.ones(len(failures))
    limits = budget.count * unit
    check_traced(traces, failures)
    if (limits > traces.lengths).all():
        raise InputError(f"No run reached {budget} evaluations. The longest made {traces.lengths.max():,.0f}.")
    inexact = traces.thinned & (limits < traces.lengths) & ~is_round(limits, traces.dimensions)
    if inexact.any():
        raise InputError(
            f"Runs with over {MOST_POINTS:,} improvements keep their values only at round budgets, such as "
            f"{next_round(limits[inexact], np.nan)[0]:,.0f}."
        )
    values = traces.at(np.array([float(budget.count)]), unit)[:, 0]
    return np.where(failures & (traces.lengths <= limits), np.nan, values)
