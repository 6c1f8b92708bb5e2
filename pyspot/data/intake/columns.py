"""Which column plays which role, and the long form of a wide table."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from pyspot.data.intake.values import FAILURE_COLUMNS, to_numbers
from pyspot.data.names import column_key
from pyspot.errors import InputError, listing, unknown

Column = str | Literal[False] | None  # False: the table has no such column. None: look for the usual name.

NUMBERING_COLUMNS = ("replicate", "run", "rep", "repetition", "trial", "seed", "algseed", "runid")
_BOOKKEEPING = {"", "status", "message", "direction", "evaluations", *FAILURE_COLUMNS, *NUMBERING_COLUMNS}
_ALGORITHM_WORDS = re.compile(r"alg|solver|method|optimi[sz]er|config|heuristic|variant")
_SUMMARY_ROWS = {"total", "sum", "mean", "average", "avg", "median"}


def find(frame: pd.DataFrame, name: str) -> str | None:
    matches = [c for c in frame.columns if c == name] or [c for c in frame.columns if column_key(c) == column_key(name)]
    if len(matches) > 1:
        raise InputError(f"The header has more than one column named {name!r}. Rename all but one.")
    return matches[0] if matches else None


def require(frame: pd.DataFrame, name: str) -> str:
    if (column := find(frame, name)) is None:
        raise unknown("column", name, frame.columns)
    return column


def optional(frame: pd.DataFrame, role: str, given: Column) -> str | None:
    return None if given is False else find(frame, role) if given is None else require(frame, given)


def check_nothing_overlooked(frame: pd.DataFrame, used: Sequence[str], role: str) -> None:
    """Pooling runs of different algorithms or instances would give a confident and wrong answer."""

    def could_be(name: str, column: "pd.Series[str]") -> bool:
        if name in used or column_key(name) in _BOOKKEEPING or not 1 < column.nunique() < len(frame):
            return False
        is_text = pd.to_numeric(column[column != ""].dropna().head(50), errors="coerce").isna().any()
        return role == "instance" or bool(is_text or _ALGORITHM_WORDS.search(name.lower()))

    if candidates := [str(name) for name, column in frame.items() if could_be(str(name), column)]:
        raise InputError(
            f"No column is named {role!r}. If {listing(map(repr, candidates)).replace(' and ', ' or ')} names the "
            f"{role}, say so with --{role}. If all runs share one {role}, give --single-{role}."
        )


def check_no_summary(labels: "pd.Series[str]", expected: str) -> None:
    if len(labels) and column_key(labels.iloc[-1]) in _SUMMARY_ROWS:
        raise InputError(f"Row {labels.index[-1]}: {labels.iloc[-1]!r} is a summary, not {expected}. Remove it.")


def lengthen(
    frame: pd.DataFrame, instance: Column, keep: Sequence[str], certain: bool, decimal: str | None
) -> tuple[pd.DataFrame, Column]:
    """Stack one column per algorithm. Unless the user is `certain`, the table must leave no doubt that it is wide."""
    no_response = InputError(
        f"No column is named 'value'. Name the response with --response, or give --wide if each algorithm has its own "
        f"column. The columns are {listing(map(repr, frame.columns), 20)}."
    )
    if frame.columns.has_duplicates:
        find(frame, frame.columns[frame.columns.duplicated()][0])
    column = optional(frame, "instance", instance)
    if column is None and instance is None:
        unused = [name for name in frame.columns if name not in keep and column_key(name) not in _BOOKKEEPING]
        if unused and pd.to_numeric(frame[unused[0]].astype(str).str.replace(",", "."), errors="coerce").isna().all():
            column = unused[0]
        elif "" in frame.columns:
            column = ""
        else:
            raise (
                InputError(
                    "No column names the instance. Give --instance, or --single-instance if the rows are runs on one."
                )
                if certain
                else no_response
            )
    identifiers = [name for name in frame.columns if name in (column, *keep) or column_key(name) in _BOOKKEEPING]
    algorithms = [name for name in frame.columns if name not in identifiers]
    one_row_each = column is None or not frame.duplicated(identifiers).any()
    if not algorithms or not (certain or (len(algorithms) > 1 and one_row_each and not find(frame, "algorithm"))):
        raise no_response
    if column is not None:
        check_no_summary(frame[column], "an instance")
    # All columns are read together, so that they share one decimal mark.
    cells = pd.concat([frame[name] for name in algorithms]).rename(listing(algorithms, 3))
    try:
        values = to_numbers(cells, decimal, frame.attrs.get("separator"))
    except InputError as error:
        if not certain and any(pd.to_numeric(frame[name], errors="coerce").isna().all() for name in algorithms):
            raise InputError(f"{no_response} ({error})") from None
        for name in algorithms:  # names the column at fault
            to_numbers(frame[name], decimal, frame.attrs.get("separator"))
        raise
    long = frame[identifiers].iloc[np.tile(np.arange(len(frame)), len(algorithms))]
    long = long.assign(algorithm=np.repeat(algorithms, len(frame)), value=values)
    return (long, False) if column is None else (long.rename(columns={column: column or "instance"}), column or None)
