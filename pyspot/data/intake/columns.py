"""Finding columns by name, and choosing rows by their values."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyspot.arrays import Bools
from pyspot.data.names import column_key, label, natural_order, to_names
from pyspot.errors import InputError, unknown
from pyspot.options import option

# A column under this prefix stays in the table and means nothing. No rule that goes by names can match it.
IGNORED = "ignored:"
# The name of the file or sheet that a row comes from, where there are several.
SOURCE = "source"


def find(frame: pd.DataFrame, name: str) -> str | None:
    """The column of this name, whatever its case or spacing."""
    matches = [column for column in frame.columns if column == name]
    matches = matches or [column for column in frame.columns if column_key(column) == column_key(name)]
    if len(matches) > 1:
        raise InputError(f"The header has more than one column named {name!r}. Rename all but one.")
    return matches[0] if matches else None


def require(frame: pd.DataFrame, name: str) -> str:
    """As `find`, for a column that the user has named."""
    column = find(frame, name)
    if column is None:
        column = find(frame, IGNORED + name)
    if column is None:
        raise unknown("column", name, frame.columns)
    return column


def named_like(frame: pd.DataFrame, keys: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """The columns that have one of these names, apart from those that are taken."""
    wanted, others = set(keys), set(taken)
    return [name for name in frame.columns if column_key(name) in wanted and name not in others]


def conditions(where: Any) -> dict[str, list[Any]]:
    """The wanted values by column, from a mapping or from texts of the form COLUMN=VALUE."""
    if isinstance(where, Mapping):
        return {
            str(name): list(value) if isinstance(value, list | tuple | set | range) else [value]
            for name, value in where.items()
        }
    found: dict[str, list[Any]] = {}
    for text in [where] if isinstance(where, str) else where:
        name, equals, value = str(text).partition("=")
        if not equals:
            raise InputError(f"{option('where')} takes COLUMN=VALUE, not {text!r}.")
        found.setdefault(name.strip(), []).append(value)
    return found


def matching(frame: pd.DataFrame, wanted: Mapping[str, list[Any]]) -> Bools:
    """The rows that have, in each of these columns, one of its values."""
    rows = np.ones(len(frame), dtype=bool)
    for name, values in wanted.items():
        names = to_names(frame[require(frame, name)], "keep")
        present = natural_order(names.unique())
        chosen = [match for value in values for match in _spellings(label(value), present, name)]
        rows &= names.isin(chosen).to_numpy()
    if not rows.any():
        raise InputError(f"No row meets all the conditions of {option('where')}.")
    return rows


def _spellings(value: str, present: list[str], column: str) -> list[str]:
    """The value itself or, failing that, the same number or the same word in another case."""
    if value in present:
        return [value]
    numbers = pd.to_numeric(pd.Series([value, *present]), errors="coerce").to_numpy()
    alike = [
        name
        for name, number in zip(present, numbers[1:], strict=True)
        if number == numbers[0] or name.casefold() == value.casefold()
    ]
    if not alike:
        raise unknown(f"value of {column!r}:", value, present)
    return alike
