"""DataFrames as plain arrays, so that the R process does not have to load pandas."""

from typing import Any

import pandas as pd

FRAME, FACTOR = "frame", "factor"


def to_wire(value: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        return FRAME, {str(name): _column(column) for name, column in value.items()}
    if isinstance(value, dict):
        return {key: to_wire(item) for key, item in value.items()}
    return [to_wire(item) for item in value] if isinstance(value, list | tuple) else value


def _column(column: "pd.Series[Any]") -> Any:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return FACTOR, column.cat.codes.to_numpy("int32") + 1, [str(level) for level in column.cat.categories]
    return column.to_numpy(dtype=float)


def from_wire(value: Any) -> Any:
    if isinstance(value, tuple):
        if value[0] == FACTOR:
            return pd.Categorical.from_codes(value[1].clip(0) - 1, value[2])
        return pd.DataFrame(from_wire(value[1]))
    if isinstance(value, dict):
        return {key: from_wire(item) for key, item in value.items()}
    return [from_wire(item) for item in value] if isinstance(value, list) else value
