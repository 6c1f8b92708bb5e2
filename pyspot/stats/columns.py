"""How each pandas dtype becomes one of R's types: numeric, logical, factor, Date, POSIXct or difftime."""

import datetime
import decimal
import numbers
from collections.abc import Collection, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from pyspot.data.names import natural_order
from pyspot.errors import InputError
from pyspot.rbridge.frames import DATE

Column: TypeAlias = "pd.Series[Any]"

_LONG_INTEGER = 10**15  # R makes the levels of a factor from 15 digits


def r_column(column: Column, uses: Collection[str] = ("plain",)) -> Column:
    """The column in the dtype that stands for its type in R.

    Args:
        column: A column of the user's frame.
        uses: How the formula uses it: "plain" as a term, "label" as a name only, or "computed" inside a function.
    """
    column = _unwrapped(column)
    if isinstance(column.dtype, pd.CategoricalDtype):
        labels = [str(level) for level in column.cat.categories]
        if len(set(labels)) < len(labels):
            raise InputError(f"Column {column.name!r} has different categories that are written alike.")
        return column.cat.rename_categories(labels)
    if isinstance(column.dtype, pd.PeriodDtype | pd.IntervalDtype):
        return _sorted_factor(column)
    match _content(column):
        case "integers":
            return _integers(column, set(uses))
        case "numbers":
            return _floats(column)
        case "booleans":
            return column.astype("boolean")
        case "dates":
            return pd.to_datetime(column).dt.to_period("D")
        case "times":
            return column if column.dtype.kind == "M" else _times(column)
        case "durations":
            return pd.to_timedelta(column)
        case "complex":
            raise InputError(f"Column {column.name!r} has complex numbers, which no model takes.")
    return _text_factor(column)


def _unwrapped(column: Column) -> Column:
    """Sparse and Arrow columns as ordinary ones."""
    if isinstance(column.dtype, pd.SparseDtype):
        return pd.Series(np.asarray(column), index=column.index, name=column.name)
    if isinstance(column.dtype, pd.ArrowDtype):
        import pyarrow

        plain = pyarrow.array(column).to_pandas(integer_object_nulls=True)
        return pd.Series(plain.set_axis(column.index), name=column.name)
    return column


# The first entry that fits all values counts: in Python a boolean is an integer, and a time is a date.
_OBJECTS: dict[str, tuple[type, ...]] = {
    "booleans": (bool, np.bool_),
    "durations": (datetime.timedelta, np.timedelta64),
    "integers": (numbers.Integral,),
    "numbers": (numbers.Real, decimal.Decimal),
    "complex": (numbers.Complex,),
    "times": (datetime.datetime, np.datetime64),
    "dates": (datetime.date,),
}
_KINDS = {"b": "booleans", "i": "integers", "u": "integers", "f": "numbers", "c": "complex"}
_KINDS |= {"M": "times", "m": "durations"}


def _content(column: Column) -> str:
    """What a column holds. For the dtype object, its values decide."""
    if column.dtype != object:
        return _KINDS.get(column.dtype.kind, "text")
    types = set(map(type, column.dropna().to_numpy()))
    content = next((name for name, bases in _OBJECTS.items() if all(issubclass(t, bases) for t in types)), "text")
    if content == "dates" and any(issubclass(kind, datetime.datetime) for kind in types):
        return "times"
    return content


def _floats(column: Column) -> Column:
    return pd.Series(column.to_numpy(dtype=float, na_value=np.nan), index=column.index, name=column.name)


def _integers(column: Column, uses: set[str]) -> Column:
    """Ids become a factor here, as they would in R, because a float cannot hold a long one."""
    if uses == {"label"}:
        return _sorted_factor(column)
    floats = _floats(column)
    if uses != {"plain"} and floats.abs().max() >= _LONG_INTEGER:
        distinct = column.dropna().unique()
        if len({f"{float(value):.15g}" for value in distinct}) < len(distinct):
            raise InputError(
                f"Column {column.name!r} has integers that R cannot tell apart. Convert it with "
                '`.astype("category")` if they are ids, or with `.astype(float)` if they are amounts.'
            )
    return floats


def _times(column: Column) -> Column:
    """Times in several zones have no common one but UTC."""
    zones = {getattr(time, "tzinfo", None) for time in column.dropna()}
    return pd.to_datetime(column, utc=len(zones) > 1)


def _factor(column: Column, codes: Any, levels: Iterable[object]) -> Column:
    factor = pd.Categorical.from_codes(codes, pd.Index([str(level) for level in levels], dtype=object))
    return pd.Series(factor, index=column.index, name=column.name)


def _sorted_factor(column: Column) -> Column:
    return _factor(column, *pd.factorize(column, sort=True))


def _text_factor(column: Column) -> Column:
    """Python orders the levels, since R's order depends on the locale."""
    is_text = pd.api.types.infer_dtype(column) == "string"
    factor = _factor(column, *pd.factorize(column if is_text else column.map(str, na_action="ignore")))
    return factor.cat.reorder_categories(natural_order(factor.cat.categories))


def r_type(column: Column) -> str:
    """In words, what a column that `r_column` returned is."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "labels"
    return "dates" if column.dtype == DATE else _KINDS[column.dtype.kind]


def r_column_like(column: Column, fitted: Column, escape: bool) -> Column:
    """A column of new data in the type and with the levels that it had in the fit, followed by any new levels."""
    if column.isna().all():
        return fitted.iloc[:0].reindex(range(len(column))).set_axis(column.index)
    if r_type(fitted) == "labels":
        return _factor_like(_unwrapped(column), fitted, escape)
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    typed = r_column(column)
    if r_type(typed) != r_type(fitted):
        raise InputError(f"Column {column.name!r} had {r_type(fitted)} in the fit, but now has {r_type(typed)}.")
    if r_type(typed) == "times" and typed.dt.tz is not None and fitted.dt.tz is not None:
        return typed.dt.tz_convert(fitted.dt.tz)
    return typed


def _factor_like(column: Column, fitted: Column, escape: bool) -> Column:
    known = set(fitted.cat.categories)

    def label(value: Any) -> str:
        spellings = [escape_colons(str(value)) if escape else str(value)]
        # One gap turns a column of integers into floats.
        if isinstance(value, numbers.Real) and not isinstance(value, bool) and abs(float(value)) < _LONG_INTEGER:
            number = float(value)
            spellings += [str(number), str(int(number))] if number.is_integer() else []
        return next((spelling for spelling in spellings if spelling in known), spellings[0])

    codes, distinct = pd.factorize(column)
    labels = [label(value) for value in distinct]
    levels = pd.Index([*fitted.cat.categories, *sorted(set(labels) - known)], dtype=object)
    recoded = np.append(levels.get_indexer(pd.Index(labels, dtype=object)), -1)[codes]
    return pd.Series(pd.Categorical.from_codes(recoded, levels, ordered=fitted.cat.ordered), index=column.index)


def escape_colons(label: str) -> str:
    """A label without ":", and different from that of any other label."""
    return label.replace("%", "%25").replace(":", "%3A")


def ambiguous_columns(table: pd.DataFrame, groups: Iterable[Sequence[str]]) -> list[str]:
    """The columns whose labels would merge groups in R, which joins them with ":": "a:b", "c" with "a", "b:c"."""
    found: set[str] = set()
    for group in groups:
        factors = [name for name in group if name in table and r_type(table[name]) == "labels"]
        with_colons = [name for name in factors if any(":" in level for level in table[name].cat.categories)]
        if len(with_colons) > 1:
            cells = table[factors].dropna().drop_duplicates().to_numpy()
            # Sorted, since a term may join its columns in any order.
            if len({tuple(sorted(":".join(cell).split(":"))) for cell in cells}) < len(cells):
                found.update(with_colons)
    return sorted(found)
