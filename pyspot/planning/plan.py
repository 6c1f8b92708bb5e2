"""`plan`: the cheapest design that has the power, or the best one that the runs allow."""

import bisect
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Unpack

import pandas as pd

from pyspot.analysis import Analysis
from pyspot.errors import InputError, check_count, check_number
from pyspot.io import READING, Reading, Source, read_results
from pyspot.keywords import takes
from pyspot.planning.pilot import Pilot
from pyspot.planning.power import f_power, noncentrality, rotation_power
from pyspot.planning.result import Plan

MAX_INSTANCES = 10_000_000
_REPLICATES = (*range(1, 31), *range(35, 101, 5), 150, 200, 300, 500, 1000)


@dataclass(frozen=True)
class Planner:
    pilot: Pilot
    difference: float
    alpha: float
    instance_cost: float
    side: int | None = None  # 0 or 1: take the variance at the lower or upper end of its interval

    def power(self, instances: int, replicates: int, test: Callable[..., float] = rotation_power) -> float:
        """For the factor whose effect is the hardest to see."""
        powers = []
        for factor in self.pilot.factors:
            variance = (
                factor.variance(replicates)
                if self.side is None
                else factor.variance_limits(replicates, 0.05)[self.side]
            )
            signal = noncentrality(instances, self.difference, variance)
            powers.append(test(factor.levels, instances - self.pilot.groups, signal, self.alpha))
        return min(powers)

    def runs(self, instances: int, replicates: int) -> int:
        return round(instances * replicates * self.pilot.algorithms * self.pilot.runs_per_unit)

    def cost(self, instances: int, replicates: int) -> float:
        return self.runs(instances, replicates) + instances * self.instance_cost

    def needed(self, power: float, replicates: int, simulate: bool = True) -> int | None:
        """The fewest instances, with equally many at each level of the features."""
        step = self.pilot.groups
        sizes = range(2 * step, MAX_INSTANCES + 1, step)
        place = bisect.bisect_left(sizes, power, key=lambda n: self.power(n, replicates, f_power))
        while simulate and place < len(sizes) and self.power(sizes[place], replicates) < power:
            place += 1  # the rotation test needs a few more than the F test
        return sizes[place] if place < len(sizes) else None

    def affordable(self, max_runs: int, replicates: int) -> int | None:
        each = replicates * self.pilot.algorithms * self.pilot.runs_per_unit + self.instance_cost
        count = int(max_runs / each / self.pilot.groups + 1e-9)
        return count * self.pilot.groups if count >= 2 else None


@takes(*READING)
def plan(
    pilot: Analysis | Source,
    *,
    difference: float,
    power: float = 0.8,
    max_runs: int | None = None,
    instance_cost: float = 0.0,
    instances: int | None = None,
    replicates: int | None = None,
    alpha: float | None = None,
    **reading: Unpack[Reading],
) -> Plan:
    """Plan a study of the pilot's algorithms, for the default global test of `analyze`.

    It assumes normal data with the pilot's variance components, equal for all algorithms.

    Args:
        difference: between two algorithms, on the scale of the analysis. The others are taken to lie midway.
        max_runs: find the best split of this many runs, instead of the cheapest design with that `power`.
        instance_cost: what one new instance costs, in runs.
        instances, replicates: fix these. With both, the plan gives the power of that design.
    """
    if alpha is None:
        alpha = pilot.alpha if isinstance(pilot, Analysis) else 0.05
    check_number("difference", difference, 0)
    check_number("alpha", alpha, 0, 1)
    check_number("power", power, alpha, 1)
    check_number("instance_cost", instance_cost, 0, 1e12, closed=True)
    found = Pilot.of(read_results(pilot.results if isinstance(pilot, Analysis) else pilot, **reading))
    for name, value, least in (
        ("max_runs", max_runs, 1),
        ("instances", instances, 2 * found.groups),
        ("replicates", replicates, 1),
    ):
        if value is not None:
            check_count(name, value, least)
    planner = Planner(found, difference, alpha, instance_cost)
    choices = [replicates] if replicates else _REPLICATES if found.replicated else [1]
    if instances:
        if max_runs:
            raise InputError("Give the number of instances or a limit on runs, not both.")
        enough = (
            r for r in choices if planner.power(instances, r, f_power) >= power and planner.power(instances, r) >= power
        )
        designs = [(instances, next(enough, choices[-1]))]
    elif max_runs:
        designs = _best_splits(planner, max_runs, choices)
    else:
        designs = _cheapest(planner, power, choices)
    n, r = designs[0]
    table = pd.DataFrame(
        [(*own, planner.runs(*own), planner.cost(*own), planner.power(*own)) for own in designs],
        columns=["instances", "replicates", "runs", "cost", "power"],
    )
    sides = {"lower limit": replace(planner, side=0), "estimate": planner, "upper limit": replace(planner, side=1)}
    uncertainty = pd.DataFrame(
        [(name, own.power(n, r), own.needed(power, r) or math.inf) for name, own in sides.items()],
        columns=["variance", "power", "instances_needed"],
    )
    return Plan(found, difference, power, alpha, max_runs, instance_cost, table, uncertainty, planner.power)


def _with_one_run(ranked: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The best few by formula, and the lecture's rule for comparison."""
    return [design for place, design in enumerate(ranked) if place < 3 or design[1] == 1]


def _cheapest(planner: Planner, power: float, choices: Any) -> list[tuple[int, int]]:
    rough = [(n, r) for r in choices if (n := planner.needed(power, r, simulate=False))]
    rough.sort(key=lambda design: planner.cost(*design))
    designs = [(n, r) for _, r in _with_one_run(rough) if (n := planner.needed(power, r))]
    if not designs:
        raise InputError(f"A difference of {planner.difference:g} would need more than {MAX_INSTANCES:,} instances.")
    return sorted(designs, key=lambda design: (planner.cost(*design), design[1]))


def _best_splits(planner: Planner, max_runs: int, choices: Any) -> list[tuple[int, int]]:
    designs = [(n, r) for r in choices if (n := planner.affordable(max_runs, r))]
    if not designs:
        smallest = math.ceil(planner.cost(2 * planner.pilot.groups, choices[0]))
        raise InputError(f"{max_runs:,} runs are too few: the smallest study costs {smallest:,}.")
    designs.sort(key=lambda design: -round(planner.power(design[0], design[1], f_power), 9))
    if not planner.instance_cost:  # more instances are never worse, so only the simulation's noise could say so
        return designs[:3]
    return sorted(_with_one_run(designs), key=lambda design: (-round(planner.power(*design), 9), design[1]))
