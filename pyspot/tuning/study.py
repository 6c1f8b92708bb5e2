"""Study files for a tuning."""

import dataclasses
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pyspot.algorithms import Program
from pyspot.errors import InputError, check_choice
from pyspot.experiment.study import as_table, at, check_keys, opened, take_algorithm, take_problems
from pyspot.experiment.variants import configure
from pyspot.tuning.irace import read_irace
from pyspot.tuning.parameters import Choice, Integer, Parameter, Real
from pyspot.tuning.space import Space

_SETTINGS = ["max_runs", "budget", "seed", "maximize", "time_limit", "basis", "confirm", "replicates", "parallel"]
_KINDS: dict[str, Any] = {"real": Real, "integer": Integer, "choice": Choice}


def read_tuning(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Read the study file of a tuning.

    Args:
        path: a TOML file. Paths in it are relative to the file, and the Python code that it names is run.

    Returns:
        The keywords of `tune`.
    """
    with opened(path) as (study, folder):
        if "algorithms" in study and "algorithm" not in study:
            raise InputError("A tuning has one table [algorithm] and a table [space], in place of [[algorithms]].")
        needed = ["problems", "algorithm", "space"]
        check_keys(study, [*needed, *_SETTINGS, "forbidden", "initial"], needed)
        problems, space = take_problems(study, folder), _space(study.pop("space"), folder)
        with at("[algorithm]"):
            algorithm = _algorithm(as_table(study.pop("algorithm")), space, folder)
        return {"problems": problems, "algorithm": algorithm, "space": space, **study}


def _space(entry: Any, folder: Path) -> Space:
    if isinstance(entry, str):
        return read_irace(folder / entry)
    parameters = {}
    for name, table in as_table(entry).items():
        with at(f"[space] {name}"):
            parameters[name] = _parameter(as_table(table))
    with at("[space]"):
        return Space(parameters)


def _parameter(table: dict[str, Any]) -> Parameter:
    check_keys(table, list(table), ["type"])
    check_choice("type", kind := table.pop("type"), _KINDS)
    fields = dataclasses.fields(_KINDS[kind])
    check_keys(table, [field.name for field in fields], [field.name for field in fields if not field.kw_only])
    parameter: Parameter = _KINDS[kind](**table)
    return parameter


def _algorithm(table: dict[str, Any], space: Space, folder: Path) -> Any:
    """With the table's settings, which are the defaults of the parameters that are tuned."""
    if isinstance(command := table.get("command"), list) and "{switches}" in command and space.switches:
        place = command.index("{switches}")
        table["command"] = [*command[:place], *space.switches, *command[place + 1 :]]
    base = take_algorithm(table, folder)
    table.pop("name", None)
    for key, value in table.items():
        if isinstance(value, list):
            raise InputError(f"{key} has a list of levels. To tune it, make it a choice in [space].")
    return configure(base, table)


def study_lines(algorithm: Any, settings: Mapping[str, Any], space: Space) -> str:
    """The winner as one TOML key for each parameter, as a table [[algorithms]] takes them."""
    lines = []
    for name in space:
        key = name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else json.dumps(name, ensure_ascii=False)
        if settings.get(name) is not None:
            lines.append(f"{key} = {_toml(settings[name])}")
        elif isinstance(algorithm, Program):
            lines.append(f"# {key} is not passed: take it out of the command")
        elif name in settings:
            lines.append(f"# {key} is None, which a study file cannot say")
    return "\n".join(lines)


def _toml(value: Any) -> str:
    return repr(value) if isinstance(value, float) else json.dumps(value, ensure_ascii=False)
