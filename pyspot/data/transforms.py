"""Changes of scale. NaN marks a failed run throughout."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from pyspot.arrays import Bools, Floats, Ints, divide, rounding_of
from pyspot.data.factors import Factors
from pyspot.data.ranking import midranks_within
from pyspot.errors import InputError, check_number, counted
from pyspot.options import option


@dataclass(frozen=True, eq=False)
class Transform:
    """A change of scale that was applied, with the values as they were before."""

    name: str
    description: str
    offset: float
    original: Floats

    def subset(self, rows: Bools) -> Self:
        """The same for some of the runs."""
        return replace(self, original=self.original[rows])

    def saved(self) -> list[Any]:
        """What a file holds beside the transformed values."""
        return [self.name, self.description, self.offset]

    @classmethod
    def restored(cls, saved: list[Any], values: Floats) -> Self:
        """Undo `saved`. Only the original of a log is ever needed again."""
        name, description, offset = saved
        return cls(name, description, offset, np.exp(values) - offset if name == "log" else values)


def log(values: Floats, offset: float) -> Floats:
    """log(value + offset)"""
    check_number(option("offset"), offset, -np.inf)
    shifted = values + offset
    if (shifted <= 0).any():
        zeros, negatives = int((shifted == 0).sum()), int((shifted < 0).sum())
        raise InputError(
            f"The log needs positive values, but there are {counted(zeros, 'zero')} and "
            f"{counted(negatives, 'negative value')}{' after the offset' if offset else ''}. "
            f"Give an {option('offset')} above {0 - np.nanmin(values):g}, or a {option('precision')} for errors, "
            "or use the transform rank, relative-error or scale-invariant."
        )
    return np.log(shifted)


def per_instance(values: Floats, instances: Ints, statistic: Literal["min", "max", "count"]) -> Floats:
    """For each run, a statistic of the runs on its instance."""
    return pd.Series(values).groupby(instances).transform(statistic).to_numpy(dtype=float)


def rank(values: Floats, instances: Ints, maximize: bool) -> Floats:
    """Midranks among the runs on each instance."""
    return midranks_within(-values if maximize else values, rounding_of(values), instances)


def error(
    values: Floats, instances: Factors, maximize: bool, best: Floats | None, worst: Floats | None, *, relative: bool
) -> Floats:
    """The distance from the best value, as a share of that value or of the distance to the worst."""
    sign = -1.0 if maximize else 1.0
    costs, finished = sign * values, ~np.isnan(values)
    low = per_instance(costs, instances.codes, "min") if best is None else sign * best
    high = per_instance(costs, instances.codes, "max") if worst is None else sign * worst

    def refuse(rows: Bools, cause: str) -> None:
        if (rows & finished).any():
            raise InputError(f"On instance {instances.labels[instances.codes[rows & finished].min()]} {cause}")

    refuse(~np.isfinite(low + high), "the best or worst value is not given.")
    for given in (low, high):
        refuse(given != per_instance(given, instances.codes, "min"), "the best or worst value differs between rows.")
    refuse(costs < low - 1e-9 * np.abs(low), "a run is better than the given optimum. Check it, and the direction.")
    if relative:
        refuse(low == 0, "the best value is 0, so a relative error does not exist. Use scale-invariant or rank.")
        return divide(costs - low, np.abs(low))
    refuse((high <= low) & (costs > low), "the worst value is not worse than the best.")
    return np.where((high == low) & finished, 0.0, divide(costs - low, high - low))
