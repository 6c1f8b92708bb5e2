"""From cells as people write them to numbers, names and marks of failure."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from pyspot.arrays import Bools, Floats
from pyspot.data.names import column_key, to_names
from pyspot.errors import InputError, check_choice

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "-", "--", "\u2013", "\u2014", ".", "?"}
_FAILED = {"fail", "failed", "failure", "error", "crash", "crashed", "timeout", "timedout", "timelimit", "tle", "dnf"}
_FAILED |= {"memout", "oom", "killed", "abort", "aborted", "nan"}
_FINISHED = {"", "ok", "success", "succeeded", "done", "finished", "complete", "completed", "solved", "optimal"}
_FINISHED |= {"feasible", "converged"}
_YES, _NO = {"true", "t", "yes", "y", "1", "x"}, {"false", "f", "no", "n", "0", ""}
FAILURE_COLUMNS = ("failed", "crashed", "timeout", "timedout")


def to_numbers(column: "pd.Series[Any]", decimal: str | None = None, separator: str | None = None) -> Floats:
    """Missing cells become NaN, and words such as "timeout" become infinite."""
    if column.dtype.kind in "iufb":
        return column.to_numpy(dtype=float, na_value=np.nan, copy=True)
    if decimal is not None:
        check_choice("decimal mark", decimal, ".,")
    cells = column.to_numpy(dtype=object, na_value="")
    if decimal != "," and separator != ";":
        try:
            return np.where(cells == "", np.nan, cells).astype(float)
        except (ValueError, TypeError):
            pass
    codes, distinct = pd.factorize(cells)
    texts = {i: _tidy(cell) for i, cell in enumerate(distinct) if isinstance(cell, str)}

    def refuse(i: int, cause: str) -> InputError:
        row = column.index[int(np.argmax(codes == i))]
        return InputError(f"Column {column.name!r}, row {row}: {distinct[i]!r} {cause}")

    if decimal is None:
        decimal = next(filter(None, map(_decimal_mark, texts.values())), None)
    if decimal is None:
        # Only forms like 1,234 are left. A point counts as a decimal point, except where commas usually do.
        for i, written in texts.items():
            if re.fullmatch(r"[-+]?\d+[.,]\d+" if separator == ";" else r"[-+]?\d+,\d+", written):
                raise refuse(i, "could have decimals or thousands. Give --decimal , or --decimal .")
    grouping = "." if decimal == "," else ","
    grouped = re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{grouping}\d{{3}})+(\{decimal or '.'}\d*)?")
    numbers = np.empty(len(distinct))
    for i, cell in enumerate(distinct):
        text = texts.get(i)
        try:
            if text is None:
                numbers[i] = cell
            elif grouping in text and text not in _MISSING:
                if not grouped.fullmatch(text):
                    raise refuse(i, f"is not a number with the decimal mark {decimal or '.'!r}. See --decimal.")
                numbers[i] = float(text.replace(grouping, "").replace(",", "."))
            else:
                numbers[i] = np.nan if text in _MISSING else float(text.replace(",", "."))
        except InputError:
            raise
        except (ValueError, TypeError):
            if column_key(cell) not in _FAILED:
                raise refuse(i, "is not a number. Leave a missing run empty, and mark a failed one 'failed'.") from None
            numbers[i] = np.inf
    return np.asarray(numbers[codes])


def _tidy(text: str) -> str:
    text = text.strip().lower()
    if text.isascii() and " " not in text and "'" not in text:
        return text
    return re.sub(r"(?<=\d)[\s'\u2019](?=\d{3}(?!\d))", "", text).replace("\u2212", "-").replace("∞", "inf")


def _decimal_mark(text: str) -> str | None:
    """The decimal mark that a number reveals, if it reveals one."""
    if not re.fullmatch(r"[-+]?[\d.,]*\d[\d.,]*(e[-+]?\d+)?", text) or not (marks := re.findall("[.,]", text)):
        return None
    if len(marks) > 1:
        return str(marks[-1]) if marks[0] != marks[-1] else "." if marks[0] == "," else ","
    return None if re.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", text) else str(marks[0])


def marked_failed(column: "pd.Series[Any]", ok: Collection[str]) -> Bools:
    """Which rows a status column, or a yes-or-no column such as `timeout`, marks as failed."""
    names = to_names(column, "keep")
    words = {name: column_key(name) for name in names.unique()}
    if column_key(column.name) in FAILURE_COLUMNS:
        # A column of time limits is also called "timeout".
        failing = _YES if set(words.values()) <= _YES | _NO else set()
    elif ok:
        failing = set(words.values()) - {"", *map(column_key, ok)}
    else:
        failing = _FAILED
        for name, word in words.items():
            if word not in _FAILED | _FINISHED:
                raise InputError(
                    f"Column {column.name!r}, row {(names == name).idxmax()}: is a run with the status {name!r} "
                    "finished or failed? Name each status of a finished run with --ok."
                )
    return names.isin([name for name, word in words.items() if word in failing]).to_numpy(dtype=bool)
