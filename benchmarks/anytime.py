"""The verdict over budgets under calibration, and what traces and logs cost.

    python benchmarks/anytime.py [calibration] [copies] [crossing] [traces] [calls] [memory] [--archive FILE.tgz ...]

Speeds are ratios of processor times that were taken in turn.
"""

import argparse
import sys
import tarfile
import time
from collections.abc import Callable
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
from measure import process

import pyspot as ps
from pyspot.algorithms import lockstep
from pyspot.algorithms.runs import Run
from pyspot.data.intake import Interpreted
from pyspot.data.roles import Roles
from pyspot.data.traces import Traces


def ratio(ours: Callable[[], Any], theirs: Callable[[], Any], repeats: int = 9) -> float:
    """Of the fastest times."""
    times = np.empty((repeats, 2))
    for repeat, side in np.ndindex(times.shape):
        start = time.process_time()
        (ours, theirs)[side]()
        times[repeat, side] = time.process_time() - start
    return float(times[:, 0].min() / times[:, 1].min())


def equal_algorithms(
    rng: np.random.Generator, runs: list[int], units: int, members: int = 1, affinity: float = 0, ties: bool = False
) -> ps.Results:
    """Random searches with skewed values. Each unit may suit some of them, but none is better on the class."""
    evaluations = np.unique(np.geomspace(1, 1000, 30).round())
    instance, place = np.indices((units * members, sum(runs))).reshape(2, -1)
    algorithm, unit = np.repeat(np.arange(len(runs)), runs)[place], instance // members
    scales = np.exp(2 * rng.normal(size=(units, 1)) + affinity * rng.normal(size=(units, len(runs))))
    draws = rng.exponential(1 / np.diff(evaluations, prepend=0), (len(unit), len(evaluations))) ** 2
    values = np.minimum.accumulate(draws, axis=1) * scales[unit, algorithm, None]
    values = values.round(2) if ties else values
    frame = pd.DataFrame({"algorithm": algorithm, "instance": instance, "group": unit}).astype(str)
    roles = Roles("value", ("algorithm",), ("instance",), family="group" if members > 1 else None)
    each = np.ones(len(frame), dtype=int)
    traced = Traces.of(each * len(evaluations), np.tile(evaluations, len(frame)), values.ravel(), each, each)
    return ps.Results.of(Interpreted(frame.assign(value=values[:, -1]), roles, each == 0, (), {}, traced))


SCENARIOS: dict[str, dict[str, Any]] = {
    "2 algorithms, 30 instances, 1 run": {"runs": [1, 1], "units": 30},
    "5 algorithms, 30 instances, 3 runs": {"runs": [3] * 5, "units": 30, "affinity": 1},
    "8 algorithms, 14 instances, 1 run": {"runs": [1] * 8, "units": 14},
    "2, 5 and 15 runs, 24 instances, ties": {"runs": [2, 5, 15], "units": 24, "ties": True},
    "3 algorithms, 10 families of 5": {"runs": [1] * 3, "units": 10, "members": 5, "affinity": 2},
    "one instance, 5 and 15 runs": {"runs": [5, 15], "units": 1},
}


def calibration(studies: int = 600) -> None:
    for seed, (name, shape) in enumerate(SCENARIOS.items()):
        rng = np.random.default_rng(seed)
        false = sum(ps.curves(equal_algorithms(rng, **shape)).standings.outcomes.any() for _ in range(studies))
        print(f"{name}: a false claim in {false / studies:.1%} of {studies} studies", flush=True)


def _on_landscapes(algorithms: dict[str, Any], seed: int, budget: int, replicates: int) -> Any:
    problems = ps.GaussianLandscapes(dimension=5, peaks=20)
    return ps.curves(
        ps.run(ps.Design(problems, algorithms, instances=30, replicates=replicates, budget=budget, seed=seed))
    )


def copies(studies: int = 200) -> None:
    algorithms = {name: ps.ES() for name in "abc"}
    false = sum(len(_on_landscapes(algorithms, seed, 100, 1).ranges) > 0 for seed in range(studies))
    print(f"3 copies of the ES on 30 landscapes: a false claim in {false / studies:.1%} of {studies} studies")


def crossing(studies: int = 10) -> None:
    algorithms = {"greedy": ps.ES(mu=2, nu=5), "explorative": ps.ES(mu=50, nu=7)}
    results = [_on_landscapes(algorithms, seed, 5000, 5) for seed in range(studies)]
    orders = [result.ranges["better"].tolist() for result in results]
    found = sum("greedy" in order and order[-1] == "explorative" for order in orders)
    print(f"The crossing was found in {found} of {studies} studies. The first: {results[0].verdict}")


def traces() -> None:
    for dimension, count, budget in ((2, 1, 10_000), (2, 500, 1000), (10, 50, 2000)):
        design = ps.Design(ps.GaussianLandscapes(dimension=dimension), ps.ES, instances=count, budget=budget)
        instances = [design.instance(number) for number in range(count)]

        def traced(instances: list[Any] = instances, budget: int = budget) -> None:
            runs = [Run(ps.ES(), one, budget, np.random.default_rng(seed)) for seed, one in enumerate(instances)]
            list(ps.ES.run_many(runs))

        def untraced() -> None:
            with mock.patch.object(lockstep._Batch, "_record", lambda batch: batch.unrecorded.clear()):
                traced()

        print(
            f"{count} runs of {budget} evaluations in dimension {dimension}: "
            f"{ratio(traced, untraced):.3f} times as long with traces"
        )


def calls(count: int = 20_000) -> None:
    from cma import bbobbenchmarks

    sphere, instance = bbobbenchmarks.instantiate(1, 1)[0], ps.BBOB(5, [1]).load((1, 1))
    points = list(np.random.default_rng(0).uniform(-5, 5, (count, 5)))
    # A converging search improves at about every fifth call, where a random one almost never does.
    values = sphere(np.array(points))
    converging = [points[place] for place in np.argsort(-values).reshape(-1, 5)[:, ::-1].ravel()]
    for name, order in (("random points", points), ("every fifth point an improvement", converging)):

        def through_pyspot(order: list[Any] = order) -> None:
            objective = ps.Objective(instance, count, np.random.default_rng(0))
            list(map(objective, order))
            objective.trace()

        print(
            f"{name}: a call costs {ratio(through_pyspot, lambda order=order: list(map(sphere, order))):.2f} "
            "times cma's own"
        )


def memory() -> None:
    code = (
        "import pyspot as ps; "
        "design = ps.Design(ps.GaussianLandscapes(dimension=2), ps.ES, instances=1000, replicates=1000, budget=100); "
        "results = ps.run(design); print(len(results), len(results.traces.values))"
    )
    timing = process([sys.executable, "-c", code], repeats=1)
    runs, points = map(int, timing.answer.split())
    print(f"{runs:,} runs with {points:,} points in their traces: {timing.megabytes:.0f} MB at most")


def loading(path: str) -> None:
    def members() -> None:
        with tarfile.open(path) as archive:
            for member in archive:
                if file := archive.extractfile(member):
                    file.read()

    print(f"{path}: loading takes {ratio(lambda: ps.read_results(path), members, 5):.1f} times as long as tarfile")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (calibration, copies, crossing, traces, calls, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(parts)}; by default all")
    parser.add_argument("--archive", nargs="+", default=[], help="COCO archives to load")
    arguments = parser.parse_args()
    for name in arguments.parts or ([] if arguments.archive else parts):
        parts[name]()
    for archive in arguments.archive:
        loading(archive)
