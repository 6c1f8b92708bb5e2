"""`curves`: how algorithms compare over their budgets."""

import math
from collections.abc import Sequence
from typing import Unpack

import numpy as np

from pyspot.anytime.leads import by_ranks, by_shares
from pyspot.anytime.progress import Progress
from pyspot.anytime.result import Curves
from pyspot.anytime.run_times import RunTimes
from pyspot.anytime.standings import Standings, Testing
from pyspot.anytime.targets import Targets
from pyspot.anytime.times import Times
from pyspot.data.names import label
from pyspot.errors import InputError, check_choice, check_number
from pyspot.io import READING, Reading, Source, read_results
from pyspot.keywords import takes
from pyspot.options import ALPHA, option


@takes(*READING)
def curves(
    source: Source,
    *,
    target: float | Sequence[float] = (),
    fixed_instances: bool = False,
    control: str | None = None,
    alpha: float = ALPHA,
    **reading: Unpack[Reading],
) -> Curves | RunTimes:
    """Say at which budgets one algorithm ranks better than another, with the curves and run times that papers show.

    It assumes that the instances, or their families, are independent draws from the class. The error rate holds over
    all budgets and pairs at once. A run that ended early keeps its last value, and `at` cuts all runs off.

    Args:
        source: runs with traces: those of a study, COCO or IOHprofiler logs, or a table with several rows for each
            run. With `cutoff`, a table of run times.
        target: values to be reached, for the expected running times and the ECDF. By default COCO's if the values
            are gaps to the optimum, and otherwise some between each instance's first and best values.
        fixed_instances: speak of these instances only.
        control: compare each algorithm with this one only.
        alpha: the chance of any false claim.

    Returns:
        Curves: the verdict, convergence curves, the ECDF, expected running times and areas. With `cutoff`, RunTimes:
        the verdict over time limits, solved counts, PAR2, the virtual best solver, and cactus and profile curves.

    References:
        Westfall and Young (1993), "Resampling-Based Multiple Testing". Hansen et al. (2021), "COCO". Dolan and Moré
        (2002), "Benchmarking Optimization Software with Performance Profiles".

    Examples:
        >>> import pandas as pd
        >>> table = pd.DataFrame({"instance": list("abc"), "cdcl": [2.0, 40, 100], "walk": [100.0, 1, 100]})
        >>> curves(table, cutoff=100).solved
          algorithm  runs  solved        par2
        0      cdcl     3       2   80.666667
        1      walk     3       1  133.666667
    """
    check_number(option("alpha"), alpha, 0, 1)
    targets = _numbers(target)
    at = reading.pop("at", None)
    results = read_results(source, **reading)
    if results.transform:
        raise InputError(f"Curves choose their own scale, and ranks need none. Leave out {option('transform')}.")
    if control is not None:
        check_choice("algorithm", control := label(control), results.subset(results.used).algorithm_names())
    testing = Testing(alpha, fixed_instances, control)
    if results.cutoff is not None:
        if targets or at is not None:
            name = option("target" if targets else "at")
            raise InputError(f"{name} is for runs with traces, and {option('cutoff')} for run times. Give one of them.")
        times = Times.of(results, results.cutoff)
        unsolved = (times.times[:, None] > times.limits).astype(float)
        return RunTimes(
            results.summary(), times, Standings.of(times.sample, unsolved, times.limits, testing, by_shares)
        )
    try:
        results.require_traces()
    except InputError as error:
        raise InputError(f"{error} If the values are run times, give {option('cutoff')}.") from None
    progress = Progress.of(results, at)
    chosen = Targets.of(progress, targets)
    standings = Standings.of(progress.sample, progress.costs, progress.budgets, testing, by_ranks)
    return Curves(progress.results.summary(), progress, standings, chosen)


def _numbers(target: float | Sequence[float]) -> list[float]:
    given = [] if target is None else np.ravel(np.array(target, dtype=object)).tolist()
    for value in given:
        if isinstance(value, bool) or not isinstance(value, int | float | np.number) or not math.isfinite(value):
            raise InputError(f"{option('target')} must be a finite number, not {value!r}.")
    return list(dict.fromkeys(map(float, given)))
