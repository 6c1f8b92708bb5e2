"""`plan`: the cheapest design that has the power, or the best one that the runs allow."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

import pandas as pd

from pyspot.analysis import Analysis
from pyspot.comparison.provenance import heading
from pyspot.errors import InputError, check_choice, check_count, check_number
from pyspot.io import READING, Reading, Source, read_results
from pyspot.keywords import takes
from pyspot.options import ALPHA, BASES, INSTANCE_COST, POWER, option
from pyspot.planning.pilot import Pilot
from pyspot.planning.planner import MAX_INSTANCES, Planner
from pyspot.planning.result import Plan

_REPLICATES = (*range(1, 31), *range(35, 101, 5), 150, 200, 300, 500, 1000)


@takes(*READING)
def plan(
    pilot: Analysis | Source,
    *,
    difference: float,
    power: float = POWER,
    max_runs: int | None = None,
    instance_cost: float = INSTANCE_COST,
    instances: int | None = None,
    replicates: int | None = None,
    alpha: float | None = None,
    basis: str | None = None,
    **reading: Unpack[Reading],
) -> Plan:
    """Plan a study of the pilot's algorithms, for the global test of `analyze`.

    For a normal pilot it takes that pilot's variance components, equal for all algorithms. Otherwise the analysis will
    rest on ranks, and its power comes from the pilot's own deviations, shifted by the difference.

    Args:
        pilot: an Analysis, or whatever `analyze` takes.
        difference: between two algorithms, in the units of the response after any transform. The others lie midway.
        power: to be reached.
        max_runs: find the best split of this many runs, instead of the cheapest design with that `power`.
        instance_cost: what one new instance costs, in runs.
        instances, replicates: fix these. With both, the plan gives the power of that design.
        alpha: the level of the test. By default that of the pilot's analysis, or 0.05.
        basis: "means" or "ranks", if the analysis will be told which to use.

    Returns:
        The instances and replicates, their power, and how far the pilot leaves that uncertain.

    Examples:
        >>> table = pd.DataFrame({"graph": list("abcd"), "tabu": [212, 198, 251, 240], "anneal": [230, 207, 263, 257]})
        >>> plan(table, difference=3).instances
        18
    """
    check_choice("basis", basis, (None, *BASES))
    if alpha is None:
        alpha = pilot.alpha if isinstance(pilot, Analysis) else ALPHA
    check_number(option("difference"), difference, 0)
    check_number(option("alpha"), alpha, 0, 1)
    check_number(option("power"), power, alpha, 1)
    check_number(option("instance_cost"), instance_cost, 0, 1e12, closed=True)
    results = read_results(pilot.results if isinstance(pilot, Analysis) else pilot, **reading)
    found = Pilot.of(results, basis)
    for name, value, least in (
        ("max_runs", max_runs, 1),
        ("instances", instances, 2 * found.groups),
        ("replicates", replicates, 1),
    ):
        if value is not None:
            check_count(option(name), value, least)
    planner = Planner(found, difference, alpha, instance_cost)
    choices: Sequence[int] = _REPLICATES if found.replicated else [1]
    if found.deviations:  # beyond the pilot's own replicates, it shows no gain
        choices = sorted({1, min(choices[-1], math.ceil(found.deviations.replicates - 1e-9))})
    if replicates:
        choices = [replicates]
    if instances:
        if max_runs:
            raise InputError("Give the number of instances or a limit on runs, not both.")
        enough = (
            r
            for r in choices
            if planner.power(instances, r, rough=True) >= power and planner.power(instances, r) >= power
        )
        designs = [(instances, next(enough, choices[-1]))]
    elif max_runs:
        designs = _best_splits(planner, max_runs, choices)
    else:
        designs = _cheapest(planner, power, choices)
    n, r = designs[0]
    table = pd.DataFrame(
        [(*design, planner.runs(*design), planner.cost(*design), planner.power(*design)) for design in designs],
        columns=["instances", "replicates", "runs", "cost", "power"],
    )
    sides = {"lower limit": replace(planner, side=0), "estimate": planner, "upper limit": replace(planner, side=1)}
    uncertainty = pd.DataFrame(
        [(name, side.power(n, r), side.needed(power, r) or math.inf) for name, side in sides.items()],
        columns=["variance", "power", "instances_needed"],
    )
    # On ranks the limits come from a formula, and the estimate from a simulation.
    (_, power_at, needed), favourable, adverse = uncertainty.iloc[1], uncertainty.iloc[0], uncertainty.iloc[2]
    uncertainty["power"] = [max(favourable["power"], power_at), power_at, min(adverse["power"], power_at)]
    uncertainty["instances_needed"] = [min(favourable.iloc[2], needed), needed, max(adverse.iloc[2], needed)]
    return Plan(
        results.summary(),
        heading(Plan.title, results),
        found,
        difference,
        power,
        alpha,
        max_runs,
        instance_cost,
        table,
        uncertainty,
        planner.power,
    )


def _with_one_run(ranked: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The best few by formula, and the lecture's rule for comparison."""
    return [design for place, design in enumerate(ranked) if place < 3 or design[1] == 1]


def _cheapest(planner: Planner, power: float, choices: Sequence[int]) -> list[tuple[int, int]]:
    rough = [(n, r) for r in choices if (n := planner.needed(power, r, simulate=False))]
    rough.sort(key=lambda design: planner.cost(*design))
    designs = [(n, r) for _, r in _with_one_run(rough) if (n := planner.needed(power, r))]
    if not designs:
        raise InputError(f"A difference of {planner.difference:g} would need more than {MAX_INSTANCES:,} instances.")
    return sorted(designs, key=lambda design: (planner.cost(*design), design[1]))


def _best_splits(planner: Planner, max_runs: int, choices: Sequence[int]) -> list[tuple[int, int]]:
    designs = [(n, r) for r in choices if (n := planner.affordable(max_runs, r))]
    if not designs:
        smallest = math.ceil(planner.cost(planner.fewest, choices[0]))
        raise InputError(f"{max_runs:,} runs are too few: the smallest study costs {smallest:,}.")
    designs.sort(key=lambda design: -round(planner.power(design[0], design[1], rough=True), 9))
    if not planner.instance_cost:  # more instances are never worse, so only the simulation's noise could say so
        return designs[:3]
    return sorted(_with_one_run(designs), key=lambda design: (-round(planner.power(*design), 9), design[1]))
