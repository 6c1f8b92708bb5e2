"""Columns that say how a run ended."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyspot.arrays import Bools
from pyspot.data.intake import vocabulary
from pyspot.data.intake.columns import named_like, require
from pyspot.data.intake.options import as_tuple
from pyspot.data.intake.values import is_number, truth
from pyspot.data.names import column_key, row_name, to_names
from pyspot.data.roles import Roles
from pyspot.errors import InputError, counted
from pyspot.options import option


def finished_runs(frame: pd.DataFrame, roles: Roles, options: Mapping[str, Any]) -> Bools:
    """The runs that no column marks as failed."""
    finished, ok = np.ones(len(frame), dtype=bool), as_tuple(options.get("ok"))
    success = [require(frame, name) for name in as_tuple(options.get("success"))]
    taken = (roles.response, *roles.labels, *success)
    for name in success:
        marked = None if ok and truth(frame[name]) is None else _by_name(frame[name], is_named=True)
        finished &= _by_status(frame[name], ok) if marked is None else marked
    for name in named_like(frame, ["status"], taken):
        finished &= _by_status(frame[name], ok)
    for name in named_like(frame, vocabulary.TRUE_IF_FAILED, taken):
        if (failed := truth(frame[name])) is not None:  # a column of time limits is also called "timeout"
            finished &= ~failed
    return finished


def check_outcomes(frame: pd.DataFrame, unused: Sequence[str]) -> None:
    """Ask about a column that seems to mark failures. A solver that gives up at once must not count as the fastest."""
    for name in unused:
        column = frame[name]
        finished = _by_name(column, is_named=False)
        if finished is None and column.dtype.kind not in "iuf" and not all(map(is_number, column.iloc[:20])):
            words = [cell for cell in column.unique()[:50] if column_key(cell) in vocabulary.FAILED - {"nan"}]
            finished = ~column.isin(words).to_numpy(dtype=bool)
        if finished is not None and not finished.all() and (to_names(column, "keep") != "").any():
            first = to_names(column, "keep")[~finished].iloc[0]
            raise InputError(
                f"The column {name!r} seems to mark {counted(int((~finished).sum()), 'run')} as failed, first with "
                f"{first!r} in {row_name(frame.index, ~finished)}. If those runs failed, give "
                f"{option('success', name)}. If their values count as they are, give {option('ignore', name)}."
            )


def _by_name(column: "pd.Series[Any]", is_named: bool) -> Bools | None:
    """The finished runs, if the column's name says how to read it. One that the user `is_named` may have any name."""
    words = set(vocabulary.words_in(column.name))
    if vocabulary.EXIT_CODE.fullmatch(column_key(column.name)):
        return to_names(column, "keep").isin(["0", "0.0", ""]).to_numpy(dtype=bool)
    if words & vocabulary.FAULTS:
        if (failed := truth(column)) is not None:
            return ~failed
        names = to_names(column, "keep")
        messages = [name for name in names.unique()[:50] if name.casefold() not in vocabulary.NO_VALUE]
        return None if any(map(is_number, messages)) else names.str.casefold().isin(vocabulary.NO_VALUE).to_numpy(bool)
    return truth(column) if is_named or words & vocabulary.OUTCOMES else None


def _by_status(column: "pd.Series[Any]", ok: Collection[str]) -> Bools:
    """Which rows a column of statuses marks as finished. `ok` are the user's words for that."""
    names = to_names(column, "keep")
    words = {name: column_key(name) for name in names.unique()}
    finished = {"", *map(column_key, ok)} if ok else vocabulary.FINISHED
    for name, word in words.items():
        if not ok and word not in finished | vocabulary.FAILED:
            raise InputError(
                f"Column {column.name!r}, {row_name(column.index, names == name)}: is a run with the status {name!r} "
                f"finished or failed? Name each status of a finished run with {option('ok')}."
            )
    return names.isin([name for name, word in words.items() if word in finished]).to_numpy(dtype=bool)
