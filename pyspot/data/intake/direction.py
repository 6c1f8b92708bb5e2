"""Whether higher values are better, where a column says so."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from pyspot.data.intake import vocabulary
from pyspot.data.intake.columns import find, named_like
from pyspot.data.intake.values import truth
from pyspot.data.names import column_key
from pyspot.errors import InputError
from pyspot.options import option


def is_maximized(frame: pd.DataFrame, options: Mapping[str, Any], response: str, taken: list[str]) -> bool:
    """The user's keyword, or else what the table says. `taken` are the columns that have a role."""
    # A study's direction is that of its value, and not of its seconds.
    if find(frame, "value") not in (None, response):
        return bool(options.get("maximize"))
    for column in named_like(frame, vocabulary.DIRECTIONS, taken):
        words = _words(frame[column])
        odd = [word for key, word in words.items() if key not in vocabulary.MAXIMIZE | vocabulary.MINIMIZE]
        if odd and column_key(column) != "direction":
            continue
        highest, lowest = (bool(words.keys() & known) for known in (vocabulary.MAXIMIZE, vocabulary.MINIMIZE))
        if highest and lowest:
            raise InputError(
                f"The column {column!r} says both maximize and minimize. Analyse the two parts separately, with "
                f"{option('where')}."
            )
        if odd:
            raise InputError(
                f"The column {column!r} says {odd[0]!r}, which is neither 'maximize' nor 'minimize'. Write one of "
                f"those, or give {option('ignore', column)}."
            )
        return bool(options.get("maximize", highest))
    return bool(options.get("maximize"))


def _words(column: "pd.Series[Any]") -> dict[str, Any]:
    """What the column says, by its key. True under the header "maximize" says "max"."""
    name = column_key(column.name)
    if name in vocabulary.MAXIMIZE | vocabulary.MINIMIZE and (yes := truth(column)) is not None:
        return {"max" if answer == (name in vocabulary.MAXIMIZE) else "min": answer for answer in pd.unique(yes)}
    return {column_key(word): word for word in column.dropna().unique() if str(word).strip()}
