"""`confirm`: the winner of a selection, on instances that the selection never saw."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

from pyspot.analysis import Analysis, analyze
from pyspot.analysis.analyze import Analysing
from pyspot.data import Results
from pyspot.errors import InputError, check_choice, check_count
from pyspot.experiment import Runner, Running
from pyspot.experiment.runner import block, progress_bar
from pyspot.experiment.variants import variants
from pyspot.io.reading import ScaleOptions
from pyspot.keywords import among, takes
from pyspot.options import CONFIRMATION_INSTANCES, option
from pyspot.racing.live import Live
from pyspot.racing.result import Race


class _Options(Analysing, ScaleOptions, Running, total=False):
    """Those of `run` are for a live race."""


@takes(Analysing, ScaleOptions, Running)
def confirm(
    finished: Race,
    *,
    instances: int | None = None,
    baseline: Any = None,
    replicates: int | None = None,
    **options: Unpack[_Options],
) -> Analysis:
    """Analyse a race's survivors on instances that it never saw, since its own flatter the winner.

    Args:
        finished: what `race` returned.
        instances: how many. By default 30 of each class after a live race, and all that are left after a replay.
        baseline: the name of a candidate or, after a live race, any algorithm. It is the control of the comparison.
        replicates: after a live race, the runs on each instance. By default, as in its design.

    Returns:
        An analysis whose verdict begins with the race's winner.

    Examples:
        >>> import pandas as pd
        >>> from pyspot import race
        >>> table = pd.DataFrame({"instance": range(20), "a": range(20), "b": range(1, 21), "c": range(2, 22)})
        >>> confirm(race(table, log=None), baseline="c").pairs[["a", "b", "difference"]]
           a  b  difference
        0  a  c        -2.0
    """
    if instances is not None:
        check_count("The number of instances to confirm on", instances, 2)
    source, names, seen = finished.source, finished.survivors, finished.instances + len(finished.skipped)
    running: Any = among(options, Running)
    if isinstance(source, Live):
        with Runner(source.design, extend=True, **{**source.options, **running}) as runner:
            control = _baseline_of(runner, baseline)
            indices = [index for index, one in enumerate(runner.configurations) if one.name in (*names, *control)]
            results = fresh_runs(runner, indices, seen, instances, replicates)
    elif running or replicates is not None:
        raise InputError(f"{option(min(running, default='replicates'))} belongs to a live race, not to a replay.")
    else:
        control = [] if baseline is None else [str(baseline)]
        results = source.unseen(seen, [*names, *control], instances)
    settings = among(options, Analysing, ScaleOptions)
    if len(control) == 1 and len(results.cells.algorithms) > 1:
        settings.setdefault("control", control[0])
    return replace(analyze(results, **settings), selected=finished.best)


def _baseline_of(runner: Runner, baseline: Any) -> list[str]:
    """The baseline's names. What is no candidate yet is given to the runner."""
    candidates = [configuration.name for configuration in runner.configurations]
    if baseline is None:
        return []
    if isinstance(baseline, str):
        check_choice("baseline", baseline, candidates)
        return [baseline]
    found = variants(baseline, "baseline")
    runner.add([one for one in found if one.name not in candidates])
    return [one.name for one in found]


def fresh_runs(
    runner: Runner, configurations: Sequence[int], seen: int, instances: int | None, replicates: int | None
) -> Results:
    """These configurations on so many instances of each class, after the first `seen` of the runner's design."""
    design, classes = runner.design, len(runner.design.classes)
    if replicates is not None:
        check_count(option("replicates"), replicates)
    start = math.ceil(seen / classes)
    left = design.available / classes - start
    if left < (instances or 2):
        raise InputError(f"The pool has {left:.0f} instances that the race never saw, which is too few.")
    fresh = range(start * classes, (start + (instances or int(min(left, CONFIRMATION_INSTANCES)))) * classes)
    keys = block(configurations, fresh, replicates or design.replicates)
    with progress_bar(len(keys), None) as bar:
        runner.evaluate(keys, bar)
    results = runner.results(configurations, fresh, failed="worst")
    return results.subset(results.frame["replicate"] <= keys[-1, 2])
