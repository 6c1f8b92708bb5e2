"""The area over the convergence curve: one number for a whole run."""

from dataclasses import replace

import numpy as np

from pyspot.anytime.progress import Progress
from pyspot.anytime.targets import EASIEST_GAP
from pyspot.arrays import Floats, divide
from pyspot.data import Results
from pyspot.data.intake import Interpreted

RESPONSE = "area"


def areas(progress: Progress) -> Floats:
    """Each run's mean, over all evaluations up to the last budget, of how far it had come on a scale from 0 to 1."""
    traces, cells = progress.traces, progress.sample.cells
    best, start = (ends[cells.run_instances[traces.owners]] for ends in progress.span)
    if progress.gaps:
        best, start = progress.floored(np.zeros(1)), progress.floored(np.array([EASIEST_GAP]))
    values = progress.floored(traces.values)
    if progress.logarithmic:
        values, best, start = np.log(values), np.log(best), np.log(start)
    left = divide(cells.sign * (values - best), np.abs(start - best))
    heights = 1 - np.nan_to_num(left).clip(0, 1)  # 0/0 is a run that starts at the best value

    budgets = progress.budgets[-1] * progress.unit
    begins = np.maximum(traces.evaluations, 1)
    ends, traced = np.roll(begins, -1), traces.sizes > 0
    ends[traces.starts[1:][traced] - 1] = budgets[traced] + 1
    return np.asarray(np.bincount(traces.owners, heights * (ends - begins), len(budgets)) / budgets)


def as_results(progress: Progress, values: Floats) -> Results:
    """The runs with these areas as their response. Those that failed still have."""
    results = progress.results
    roles = results.roles
    name = f"{RESPONSE} over the curve" if RESPONSE in (*roles.labels, *roles.run) else RESPONSE
    columns = [column for column in results.frame if column in ("algorithm", *roles.labels, *roles.run)]
    frame = results.frame.loc[results.used, columns].reset_index(drop=True).assign(**{name: values})
    table = Interpreted(
        frame=frame,
        roles=replace(roles, response=name, maximize=True),
        failures=progress.failures,
        left_out=results.left_out,
        options={"failed": results.failed},
        traces=None,
    )
    return Results.of(table, results.provenance)


def area_in_words(progress: Progress) -> str:
    """What the area measures."""
    ends = "the instance's median first value to the best value seen on it"
    if progress.gaps:
        ends = f"a gap of {EASIEST_GAP:g} to one of {progress.results.precision:g}"
    return (
        f"The area over the convergence curve is the mean, over all {progress.unit_name} up to "
        f"{progress.budgets[-1]:,.0f}, of the share of the way that a run had come from {ends}"
        f"{', on a log scale' if progress.logarithmic else ''}."
        f"{' A failed run has none, and counts as 0 in the overview.' if progress.failures.any() else ''}"
    )
