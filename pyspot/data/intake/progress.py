"""Long tables in which a run has several rows, with rising evaluations."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyspot.arrays import Bools, Floats, Ints
from pyspot.data.intake import vocabulary
from pyspot.data.intake.columns import SOURCE, named_like
from pyspot.data.intake.questions import combined
from pyspot.data.intake.values import to_numbers
from pyspot.data.roles import Roles
from pyspot.data.traces import Traces
from pyspot.errors import InputError
from pyspot.options import option


def as_traces(
    frame: pd.DataFrame, roles: Roles, unused: Sequence[str], failures: Bools
) -> tuple[pd.DataFrame, Bools, Traces] | None:
    """The last row of each run with its best value, which runs failed, and the traces. None if rows are whole runs."""
    columns = named_like(frame, vocabulary.EVALUATIONS, (roles.response, *roles.labels, *roles.run))
    if not columns:
        return None
    # These tell runs apart for now. The question about them comes later.
    settings = [
        name for name in unused if name == SOURCE or set(vocabulary.words_in(name)) & vocabulary.PROBLEM_SETTING
    ]
    run = combined(frame, (*roles.labels, *roles.run, *settings))
    if 3 * (run.max() + 1) > 2 * len(frame):
        return None
    evaluations = _counts(frame[columns[0]], frame.attrs.get("separator"))
    values = np.where(failures, np.nan, frame[roles.response].to_numpy())
    costs = -values if roles.maximize else values
    if not (evaluations >= 0).all():
        return None
    if not roles.run:
        found = _runs_without_numbers(run, evaluations, costs, columns[0])
        if found is None:
            return None
        run = found
    order = np.lexsort((evaluations, run))
    run, evaluations, costs = run[order], evaluations[order], costs[order]
    same_run = run[1:] == run[:-1]
    if 4 * (same_run & (np.diff(evaluations) == 0)).sum() > same_run.sum():
        return None  # copies of runs, which get their own question
    if not _improves(run, costs) and not _rises_in_the_table(order, same_run):
        return None

    if not _improves(run, costs) and _improves(run, -costs):
        raise InputError(
            f"As {columns[0]!r} rises, the values of a run only ever get "
            f"{'lower' if roles.maximize else 'higher'}. If that "
            f"is better, {'leave out' if roles.maximize else 'give'} {option('maximize', True)}. "
            "If each row is a run of "
            f"its own, choose one budget with {option('where')}."
        )
    best = pd.Series(np.fmin(costs, np.inf)).groupby(run).cummin().to_numpy()
    improved = np.isfinite(best) & np.append(True, ~same_run | (best[1:] < best[:-1]))
    last = np.append(~same_run, True)
    best = -best if roles.maximize else best
    runs = frame.iloc[order[last]].assign(**{roles.response: best[last]})
    dimension = next(iter(named_like(runs, ["dimension", "dim", "d"])), None)
    dimensions = pd.to_numeric(runs[dimension], errors="coerce") if dimension else np.full(len(runs), np.nan)
    sizes = np.bincount(run[improved], minlength=len(runs))
    traces = Traces.of(sizes, evaluations[improved], best[improved], evaluations[last], dimensions)
    return runs, failures[order[last]], traces


def _counts(column: "pd.Series[Any]", separator: str | None) -> Floats:
    """Evaluations are whole, so 2.000 beside 500, or between semicolons, is two thousand."""
    if column.dtype.kind != "O":
        return to_numbers(column)
    texts = pd.Series(column.unique()).astype(str).str.strip()
    may_be_grouped = texts.str.fullmatch(r"\d{1,3}(?:\.\d{3})*").all()
    is_grouped = may_be_grouped and (separator == ";" or not texts.str.endswith(".000").all())
    return to_numbers(column, "," if is_grouped else ".")


def _improves(run: Ints, costs: Floats) -> bool:
    """Whether no run's value ever gets worse."""
    return not ((run[1:] == run[:-1]) & (np.diff(costs) > 0)).any()


def _rises_in_the_table(order: Ints, same_run: Bools) -> bool:
    """Whether each run's rows stand in the order of their evaluations, as a log of current values has them."""
    return bool((np.diff(order)[same_run] > 0).all())


def _runs_without_numbers(cell: Ints, evaluations: Floats, costs: Floats, column: str) -> Ints | None:
    """Without a run column, a cell's rows may be replicates that used different numbers of evaluations.

    They are progress if the evaluations rise from row to row, or start again from their least, and if the values
    never get worse meanwhile.
    """
    order = np.argsort(cell, kind="stable")
    same_cell = cell[order][1:] == cell[order][:-1]
    rising = same_cell & (np.diff(evaluations[order]) > 0)
    run = np.cumsum(np.append(0, ~rising))
    firsts = pd.Series(evaluations[order][np.append(True, ~rising)]).groupby(cell[order][np.append(True, ~rising)])
    if rising.sum() < max(4, run.max() + 1) or (firsts.nunique() > 1).any():
        return None
    if _improves(run, costs[order]):
        return np.asarray(run[np.argsort(order)])
    if 2 * len(np.unique(evaluations)) > len(evaluations):
        return None  # replicates, sorted by what they used
    raise InputError(
        f"The column {column!r} rises within each cell, but the values do not improve with it. If the rows are the "
        "progress of runs, check the direction or add a column 'run'. If each is a run, "
        f"give {option('ignore', column)}."
    )
