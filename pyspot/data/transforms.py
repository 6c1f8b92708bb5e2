"""Changes of scale, and values for failed runs. NaN marks a failed run throughout."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import pandas as pd

from pyspot.arrays import ROUNDING, Bools, Floats, Ints, divide
from pyspot.data.factors import Factors
from pyspot.errors import InputError, check_number, counted


@dataclass(frozen=True, eq=False)
class Transform:
    name: str
    description: str
    offset: float
    original: Floats

    def subset(self, rows: Bools) -> Self:
        return replace(self, original=self.original[rows])


def log(values: Floats, offset: float) -> Floats:
    check_number("offset", offset, -np.inf)
    shifted = values + offset
    if (shifted <= 0).any():
        zeros, negatives = int((shifted == 0).sum()), int((shifted < 0).sum())
        raise InputError(
            f"The log needs positive values, but there are {counted(zeros, 'zero')} and "
            f"{counted(negatives, 'negative value')}{' after the offset' if offset else ''}. "
            f"Add an offset above {0 - np.nanmin(values):g} (--offset, or .log(offset=...)), "
            "or use the transform rank, relative-error or scale-invariant."
        )
    return np.log(shifted)


def _per_instance(values: Floats, instances: Ints, statistic: Literal["rank", "min", "max", "count"]) -> Floats:
    return pd.Series(values).groupby(instances).transform(statistic).to_numpy(dtype=float)


def rank(values: Floats, instances: Ints, maximize: bool) -> Floats:
    costs = -values if maximize else values
    order = np.lexsort((costs, instances))
    ordered = costs[order]
    distinct = np.append(True, ~(np.abs(np.diff(ordered)) <= ROUNDING * np.abs(ordered[1:])))
    levels = np.empty(len(values))
    levels[order] = np.cumsum(distinct)
    return _per_instance(np.where(np.isnan(values), np.nan, levels), instances, "rank")


def error(
    values: Floats, instances: Factors, maximize: bool, best: Floats | None, worst: Floats | None, *, relative: bool
) -> Floats:
    sign = -1.0 if maximize else 1.0
    costs, finished = sign * values, ~np.isnan(values)
    low = _per_instance(costs, instances.codes, "min") if best is None else sign * best
    high = _per_instance(costs, instances.codes, "max") if worst is None else sign * worst

    def refuse(rows: Bools, cause: str) -> None:
        if (rows & finished).any():
            raise InputError(f"On instance {instances.labels[instances.codes[rows & finished].min()]} {cause}")

    refuse(~np.isfinite(low + high), "the best or worst value is not given.")
    for given in (low, high):
        refuse(given != _per_instance(given, instances.codes, "min"), "the best or worst value differs between rows.")
    refuse(costs < low - 1e-9 * np.abs(low), "a run is better than the given optimum. Check it, and the direction.")
    if relative:
        refuse(low == 0, "the best value is 0, so a relative error does not exist. Use scale-invariant or rank.")
        return divide(costs - low, np.abs(low))
    refuse((high <= low) & (costs > low), "the worst value is not worse than the best.")
    return np.where((high == low) & finished, 0.0, divide(costs - low, high - low))


def count_as_worst(values: Floats, instances: Ints, maximize: bool, transform: Transform | None) -> Floats:
    """Failed runs take the last ranks, or lie one standard deviation beyond the worst run on their instance.

    A tie with the worst run would make a crash as good as finishing last.
    """
    failed = np.isnan(values)
    if transform and transform.name == "rank":
        last = (_per_instance(values, instances, "count") + 1 + np.bincount(instances)[instances]) / 2
        return np.where(failed, last, values)
    sign = -1.0 if maximize else 1.0
    order = np.argsort(values)  # sums in one order, whatever the order of the rows
    groups = pd.Series(sign * values[order]).groupby(instances[order])
    worst, spread = groups.max(), groups.std()
    varies = spread > ROUNDING * worst.abs()
    usual = spread[varies].median() if varies.any() else worst.abs().max() or 1.0
    penalty = worst.fillna(worst.max()) + spread.where(varies, usual)
    return np.where(failed, sign * penalty.to_numpy()[instances], values)
