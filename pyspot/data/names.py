"""Names of columns, algorithms and instances: their spelling and their order."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from pyspot.arrays import Ints
from pyspot.document import markup
from pyspot.errors import InputError
from pyspot.options import option


def column_key(name: object) -> str:
    """Headers match whatever their case, spaces or underscores."""
    return re.sub(r"[\s_.\-]+", "", unicodedata.normalize("NFC", str(name))).casefold()


def label(cell: object) -> str:
    """A cell as a name. Spreadsheets and frames with gaps hold the name 7 as 7.0."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return str(int(cell))
    return markup.from_spreadsheet(unicodedata.normalize("NFC", str(cell)).strip())


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().removesuffix(".")


def to_names(column: "pd.Series[Any]", case: str | None = None) -> "pd.Series[str]":
    """Names as text, with "" for none. Spellings that differ only in case need the user's word."""
    codes, distinct = pd.factorize(column)
    names = [label(cell) for cell in distinct.tolist()]
    if case != "keep":
        first: dict[str, str] = {}
        for name in sorted(names):
            if first.setdefault(_folded(name), name) != name and case is None:
                other = first[_folded(name)]
                what = "case" if other.casefold() == name.casefold() else "case, width or a final period"
                raise InputError(
                    f"Column {column.name!r}, {row_name(column.index, codes == names.index(name))}: "
                    f"{name!r} and {other!r} differ only in {what}. "
                    f"Give {option('case', 'fold')} if they are the same, or {option('case', 'keep')} if they are not."
                )
        names = [first[_folded(name)] for name in names]
    return pd.Series([*names, ""], dtype=str).take(codes).set_axis(column.index)


def _natural(name: str) -> tuple[Any, ...]:
    if re.fullmatch(r"-?\d+(\.\d+)?(e[-+]?\d+)?", name):
        return 0, float(name), name
    return 1, [(len(part), part) if part.isdecimal() else (99, part) for part in re.split(r"(\d+)", name)], name


def natural_order(names: Iterable[str]) -> list[str]:
    """Sorted as people count.

    >>> natural_order(["f10", "f2", "10", "9"])
    ['9', '10', 'f2', 'f10']
    """
    return sorted(names, key=_natural)


def encode(column: "pd.Series[str]") -> tuple[Ints, list[str]]:
    """Codes and their names, in an order that does not depend on the order of the rows."""
    codes, distinct = pd.factorize(column)
    names = natural_order(distinct.tolist())
    return np.asarray(pd.Index(names).get_indexer(distinct)[codes]), names


def row_name(index: "pd.Index[Any]", rows: Any) -> str:
    """The first of the marked rows, as its user would find it. Rows from several sources have (source, number)."""
    found = index[int(np.argmax(rows))]
    return f"row {found[1]} of {found[0]}" if isinstance(found, tuple) else f"row {found}"
