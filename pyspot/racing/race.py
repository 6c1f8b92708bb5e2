"""`race` and `confirm`."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from pyspot.analysis import Analysis, analyze
from pyspot.errors import InputError, check_choice, check_count, check_number, listing
from pyspot.experiment import Design, Runner
from pyspot.io import Source, as_results
from pyspot.racing.result import LOG_COLUMNS, Race, Rules, log_header, log_line
from pyspot.racing.rules import TESTS, Judge
from pyspot.racing.sources import Live, Replay, Track

_RUNNER_OPTIONS = ("store", "workers", "scheduler", "retry_failed", "unchanged")


def race(
    source: Design | Source,
    *,
    test: str = "friedman",
    first_test: int = 5,
    confidence: float = 0.95,
    max_runs: int | None = None,
    shuffle: int | None = None,
    log: Callable[[str], object] | None = print,
    **options: Any,
) -> Race:
    """Race the algorithms of a Design on its instances, or replay a table. Failed runs count as worst.

    A race selects, and its tests are not adjusted for being repeated. Use `confirm` for a claim about the winner.

    Args:
        test: "friedman", "t-holm", "t-bonferroni" or "t-none".
        first_test: instances that are seen before any candidate is dropped.
        shuffle: a seed for another order of a table's instances.
        log: is called with each line of the log as the race goes. None keeps it quiet.
        options: for a Design the keywords of `run`, and for a table the roles.
    """
    check_choice("test", test, TESTS)
    check_count("first_test", first_test, 2)
    check_number("confidence", confidence, 0, 1)
    for name, value, least in (("max_runs", max_runs, 1), ("shuffle", shuffle, 0)):
        if value is not None:
            check_count(name, value, least)
    rules = Rules(test, first_test, confidence, max_runs, shuffle)
    if not isinstance(source, Design):
        return _race(Replay(as_results(source, **options), shuffle), rules, log)
    if shuffle is not None:
        raise InputError("A live race draws its instances at random already. Change the design's seed instead.")
    for name in options:
        check_choice("option of a live race", name, _RUNNER_OPTIONS)
    with Runner(source, **options) as runner:
        return _race(Live(source, runner, options), rules, log)


def _race(track: Track, rules: Rules, log: Callable[[str], object] | None) -> Race:
    k, sign = len(track.candidates), -1 if track.maximize else 1
    if k < 2:
        raise InputError("A race needs at least two candidates.")
    alive, judge = np.arange(k), Judge(rules.test, 1 - rules.confidence)
    # Columns of dropped candidates are cut out, so that a step costs only as much as its survivors.
    costs, rounding = np.empty((track.length, k)), np.empty((track.length, k))
    history, seen, skipped, rows = [], list[str](), [], []
    dropped_after, runs, tasks = np.zeros(k, dtype=int), 0, 0
    width = max(map(len, track.candidates))
    while tasks < track.length and len(alive) > 1:
        needed = track.runs(tasks, alive)
        if rules.max_runs is not None and runs + needed > rules.max_runs:
            break
        values, tolerance = track.values(tasks, alive)
        name, tasks, runs = track.name(tasks), tasks + 1, runs + needed
        if np.isnan(values).any():
            skipped.append(name)
            continue
        step = len(seen)
        costs[step], rounding[step] = sign * values, tolerance
        history.append(np.full(k, np.nan))
        history[-1][alive] = values
        seen.append(name)
        testing = len(seen) >= rules.first_test
        best, dropped = judge(costs[: step + 1], rounding[: step + 1], testing)
        leader, mean = track.candidates[alive[best]], sign * float(costs[: step + 1, best].mean())
        if dropped.any():
            dropped_after[alive[dropped]] = len(seen)
            alive, costs, rounding = alive[~dropped], costs[:, ~dropped], rounding[:, ~dropped]
        rows.append(("-" if dropped.any() else "=" if testing else "x", len(seen), len(alive), leader, mean, runs))
        if log:
            log(("" if step else log_header(width) + "\n") + log_line(rows[-1], width))
    if not seen:
        cause = (
            f"none has a finished run of every candidate ({listing(skipped)})"
            if skipped
            else f"{needed:,} runs are needed for one"
        )
        raise InputError(f"The race saw no instance: {cause}.")
    table = pd.DataFrame(history, index=pd.Index(seen, name="instance"), columns=track.candidates)
    return Race(rules, pd.DataFrame(rows, columns=LOG_COLUMNS), table, dropped_after, tuple(skipped), runs, track)


def confirm(finished: Race, *, instances: int | None = None, baseline: Any = None, **options: Any) -> Analysis:
    """Analyse the survivors on instances that the race never saw, since its own flatter the winner.

    Args:
        instances: how many. By default 30 for each class after a live race, and all that are left after a replay.
        baseline: the name of a candidate, or after a live race any algorithm.
        options: the keywords of `analyze`. After a live race also those of `run`, and `replicates`.
    """
    if instances is not None:
        check_count("instances", instances, 2)
    for_runner = {name: options.pop(name) for name in (*_RUNNER_OPTIONS, "replicates") if name in options}
    seen = finished.instances + len(finished.skipped)
    return analyze(finished.track.unseen(seen, finished.survivors, baseline, instances, for_runner), **options)
