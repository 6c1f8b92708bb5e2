"""Roles and settings that travel in the header of a table that pyspot wrote.

A prefix gives a column its role, as in "feature:size". Settings that belong to no column stand in the header of an
empty one, as in 'saved:{"failed": "worst"}'.
"""

import json
import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

from pyspot.data.intake.columns import IGNORED
from pyspot.data.intake.options import as_tuple
from pyspot.data.intake.vocabulary import RUN_NUMBERS, SEEDS
from pyspot.data.names import column_key
from pyspot.data.roles import Roles
from pyspot.errors import InputError

FACTOR, FEATURE, FAMILY, INSTANCE, RUN = "factor:", "feature:", "family:", "instance:", "run:"
SETTINGS = "saved:"
_OPTION_OF = {
    FACTOR: "algorithm",
    FEATURE: "feature",
    FAMILY: "family",
    INSTANCE: "instance",
    RUN: "run",
    IGNORED: "ignore",
}
_PREFIXES = re.compile(f"(?:{'|'.join(_OPTION_OF)})*")


def with_roles(frame: pd.DataFrame, roles: Roles, settings: Mapping[str, Any]) -> pd.DataFrame:
    """The frame under a header from which `restore` gets these roles and settings back."""
    prefixes: dict[str, str] = {}
    for prefix, columns in (
        (FACTOR, () if roles.algorithm == ("algorithm",) else roles.algorithm),
        (FAMILY, as_tuple(roles.family)),
        (FEATURE, roles.features),
        (INSTANCE, () if roles.instance == ("instance",) else roles.instance),
        (RUN, () if all(column_key(name) in RUN_NUMBERS | SEEDS for name in roles.run) else roles.run),
    ):
        for name in columns:
            prefixes[name] = prefixes.get(name, "") + prefix
    names = {name: prefix + name for name, prefix in prefixes.items()} | {roles.response: "value"}
    if len(roles.instance) == 1 and prefixes.get(roles.instance[0]) == INSTANCE:
        names[roles.instance[0]] = "instance"
    for name in frame.columns:
        if name not in names and column_key(name.removeprefix(IGNORED)) in set(names.values()):
            names[name] = f"{IGNORED}{name.removeprefix(IGNORED)} (unused)"
    # The order of the columns is the order of the factors.
    ordered = iter(name for name in roles.labels if name in prefixes)
    frame = frame[[next(ordered) if name in prefixes and name in roles.labels else name for name in frame.columns]]
    frame = frame.rename(columns=names)
    return frame.assign(**{SETTINGS + json.dumps(settings): ""}) if settings else frame


def restore(frame: pd.DataFrame, given: Mapping[str, Any]) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The frame under plain names, and the saved roles and settings with the `given` ones in their place.

    A column that the user names loses the role that it was saved with.
    """
    settings = [name for name in frame.columns if name.startswith(SETTINGS + "{")]
    if len(settings) > 1:
        raise InputError("These tables were saved with different settings or transforms, so they are not one table.")
    try:
        saved: dict[str, Any] = json.loads(settings[0].removeprefix(SETTINGS)) if settings else {}
    except ValueError:
        raise InputError(f"The header {settings[0]!r} is damaged. Restore it, or remove that column.") from None
    frame = frame.drop(columns=settings)
    if "response" in saved:
        frame = frame.rename(columns={"value": saved["response"]})
        if column_key(given.get("response")) == "value":
            given = {**given, "response": saved["response"]}
    roles = ("response", "success", *_OPTION_OF.values())
    named = {column_key(name) for role in roles for name in as_tuple(given.get(role))}
    plain = [_PREFIXES.sub("", name, count=1) for name in frame.columns]
    for header, name in zip(frame.columns, plain, strict=True):
        for prefix, role in _OPTION_OF.items():
            still_names_the_instance = prefix == INSTANCE and name not in as_tuple(given.get("ignore"))
            if prefix in header.removesuffix(name) and (column_key(name) not in named or still_names_the_instance):
                saved[role] = name if role == "family" else [*as_tuple(saved.get(role)), name]
    options = saved | {name: value for name, value in given.items() if value is not None and not _is_empty(value)}
    options["settings"] = as_tuple(saved.get("algorithm"))  # these are no measurements, whatever becomes of them
    options["ignore"] = (*as_tuple(saved.get("ignore")), *as_tuple(given.get("ignore")))
    return frame.set_axis(plain, axis=1), options


def _is_empty(value: object) -> bool:
    return isinstance(value, list | tuple) and not value
