"""DataFrames as plain arrays, so that the R process does not have to load pandas.

What is more than an array travels as a tuple that starts with its kind. A missing value is NaN, or the code 0.
"""

import datetime
from typing import Any

import numpy as np
import pandas as pd

DATE = pd.PeriodDtype("D")  # pandas has no dtype for dates, so this one stands for R's Date
_EPOCH = pd.Timestamp(0).as_unit("s")


def to_wire(value: Any) -> Any:
    """Arguments for R, with each DataFrame taken apart."""
    if isinstance(value, pd.DataFrame):
        return "frame", {str(name): _column(column) for name, column in value.items()}
    if isinstance(value, dict):
        return {key: to_wire(item) for key, item in value.items()}
    return [to_wire(item) for item in value] if isinstance(value, list | tuple) else value


def _column(column: "pd.Series[Any]") -> Any:
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = [str(level) for level in column.cat.categories]
        return "factor", column.cat.codes.to_numpy("int32") + 1, levels, bool(column.cat.ordered)
    if column.dtype == DATE:
        return "classed", np.where(column.isna(), np.nan, column.astype("int64")), {"class": "Date"}
    if column.dtype.kind == "M":
        in_utc = column if column.dt.tz is None else column.dt.tz_convert(None)
        return "classed", _seconds(in_utc - _EPOCH), {"class": ("POSIXct", "POSIXt"), "tzone": _zone(column.dt.tz)}
    if column.dtype.kind == "m":
        return "classed", _seconds(column), {"class": "difftime", "units": "secs"}
    numbers = column.to_numpy(dtype=float, na_value=np.nan)
    return ("logical", numbers) if column.dtype.kind == "b" else numbers


def _seconds(durations: "pd.Series[Any]") -> Any:
    return durations.to_numpy() / np.timedelta64(1, "s")


def _zone(zone: datetime.tzinfo | None) -> str:
    """A time zone's name in R."""
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None):  # zoneinfo, pytz
        return str(name)
    if path := getattr(zone, "_filename", None):  # dateutil
        return str(path).rpartition("zoneinfo/")[2]
    offset = None if zone is None else zone.utcoffset(None)
    if not offset:
        return "UTC"
    hours, minutes = divmod(round(abs(offset.total_seconds()) / 60), 60)
    sign = "-" if offset.total_seconds() > 0 else "+"  # POSIX counts westward
    return f"LOC{sign}{hours:02}:{minutes:02}"


def from_wire(value: Any) -> Any:
    """R's answer, with each DataFrame put together."""
    match value:
        case tuple(("frame", columns)):
            return pd.DataFrame(from_wire(columns))
        case tuple(("factor", codes, levels, ordered)):
            return pd.Categorical.from_codes(codes - 1, levels, ordered=ordered)
        case tuple(("logical", numbers)):
            return pd.array(numbers, dtype="boolean")
        case tuple(("Date", days)):
            return pd.to_datetime(days, unit="D").date
        case tuple(("POSIXct", seconds, zone)):
            return pd.to_datetime(seconds, unit="s", utc=True).tz_convert(zone or "UTC")
        case dict():
            return {key: from_wire(item) for key, item in value.items()}
        case list():
            return [from_wire(item) for item in value]
    return value
