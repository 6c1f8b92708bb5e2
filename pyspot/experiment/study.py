"""Study files: a design in TOML."""

import dataclasses
import importlib
import os
import sys
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from pyspot.algorithms import ES, Program, RandomSearch
from pyspot.arrays import Floats
from pyspot.data.intake import columns, vocabulary
from pyspot.data.intake.values import to_numbers
from pyspot.errors import InputError, check_choice
from pyspot.experiment.design import Design
from pyspot.experiment.variants import Variant, grid
from pyspot.io.tables import read_table
from pyspot.problems import BBOB, FittedSeries, GaussianLandscapes, PerturbedSeries, Pool, TimeSeries

_PROBLEMS: dict[str, Any] = {
    "bbob": BBOB,
    "time-series": TimeSeries,
    "gaussian-landscapes": GaussianLandscapes,
    "fitted-series": FittedSeries,
    "perturbed-series": PerturbedSeries,
}
_ALGORITHMS: dict[str, Any] = {"es": ES, "random-search": RandomSearch}


@contextmanager
def at(place: object) -> Iterator[None]:
    """Begin the message of any error raised inside with the place in the file."""
    try:
        yield
    except (InputError, TypeError, ValueError) as error:
        raise InputError(f"{place}: {error}") from None


def read_study(path: str | os.PathLike[str]) -> Design:
    """Read a study file.

    Args:
        path: a TOML file. Paths in it are relative to the file, and the Python code that it names is run.

    Returns:
        The design that it describes, for `run` or `race`.
    """
    with opened(path) as (study, folder):
        check_keys(study, [field.name for field in dataclasses.fields(Design)], ["instances", "problems", "algorithms"])
        problems = take_problems(study, folder)
        entries, algorithms = study.pop("algorithms"), []
        for number, entry in enumerate(entries if isinstance(entries, list) else [entries], 1):
            with at(f"[[algorithms]] number {number}"):
                table = as_table(entry)
                base, name = take_algorithm(table, folder), table.pop("name", None)
                algorithms += grid(base, name, **table)
        return Design(problems, algorithms, **study)


@contextmanager
def opened(path: str | os.PathLike[str]) -> Iterator[tuple[dict[str, Any], Path]]:
    """The keys of a study file, and its folder. An error raised inside names the file."""
    path = Path(path)
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    with at(path):
        yield tomllib.loads(path.read_text(encoding="utf-8-sig")), path.resolve().parent


def check_keys(table: Mapping[str, Any], known: Sequence[str], needed: Sequence[str]) -> None:
    """Require that a table has only known keys, and all that are needed."""
    for key in table:
        check_choice("key", key, known)
    for key in needed:
        _need(table, key)


def take_problems(study: dict[str, Any], folder: Path) -> list[Variant]:
    """Remove the table [problems] from a study, and return its classes."""
    with at("[problems]"):
        return _problems(as_table(study.pop("problems")), folder)


def as_table(entry: Any) -> dict[str, Any]:
    """A copy of an entry that must be one table."""
    if not isinstance(entry, dict):
        raise InputError("Expected one table of keys.")
    return dict(entry)


def _need(table: Mapping[str, Any], key: str) -> Any:
    if key not in table:
        raise InputError(f"The key {key!r} is missing.")
    return table[key]


def _take(table: dict[str, Any], key: str) -> Any:
    _need(table, key)
    return table.pop(key)


def _kind(table: dict[str, Any], known: list[str]) -> str:
    kind = str(_take(table, "type")).lower().replace("_", "-")
    check_choice("type", kind, known)
    return kind


def _problems(table: dict[str, Any], folder: Path) -> list[Variant]:
    kind = _kind(table, [*_PROBLEMS, "pool", "python"])
    for key in ("load", "task", "transform"):
        if key in table and kind != "python":
            table[key] = _function(table[key], folder)
    if kind == "python":
        return grid(_function(_take(table, "function"), folder), **table)
    if kind == "pool":
        for key in table:
            check_choice("key", key, ("folder", "pattern", "load"))
        return [Variant("pool", Pool(folder / _take(table, "folder"), **table))]
    if kind in ("fitted-series", "perturbed-series"):
        _need(table, "period")
        table["series"] = tuple(_series(folder / _take(table, "file"), table.pop("column", "value")))
    if "functions" in table:
        table["functions"] = tuple(table["functions"])
    if weights := table.get("weights"):  # one list of numbers is one setting, not five levels
        table["weights"] = [tuple(level) for level in weights] if isinstance(weights[0], list) else tuple(weights)
    return grid(_PROBLEMS[kind], **table)


def _series(path: Path, name: str) -> Floats:
    frame = read_table(path, [name])
    if len(frame) and vocabulary.may_be_summary(last := str(frame.iloc[-1, 0])):
        raise InputError(f"Row {frame.index[-1]}: {last!r} is a summary, not part of the series. Remove it.")
    values = to_numbers(frame[columns.require(frame, name)], separator=frame.attrs.get("separator"))
    if not np.isfinite(values).all():
        raise InputError(f"{path.name}, row {frame.index[int(np.argmin(np.isfinite(values)))]}: the series has a gap.")
    return values


def take_algorithm(table: dict[str, Any], folder: Path) -> Any:
    """Remove the keys that say which algorithm a table means, and return it. Its name and its settings stay."""
    kind = _kind(table, [*_ALGORITHMS, "python", "program"])
    if kind == "python":
        return _function(_take(table, "function"), folder)
    if kind != "program":
        return _ALGORITHMS[kind]
    options = {key: table.pop(key) for key in ("time_limit", "pattern") if key in table}
    program = Program(_take(table, "command"), folder=folder, **options)
    check_keys(table, [*sorted(program.placeholders), "name", "time_limit", "pattern"], [])
    return program


def _function(reference: str, folder: Path) -> Any:
    """Import "solver.py:solve" from beside the study file, or "package.module:solve"."""
    source, _, name = str(reference).rpartition(":")
    if not source:
        raise InputError(f'Write a function as "file.py:name", not {reference!r}.')
    file = folder / source if source.endswith(".py") else None
    if file and not file.is_file():
        raise InputError(f"There is no file {file}.")
    if (home := str(file.parent if file else folder)) not in sys.path:
        sys.path.insert(0, home)
    try:
        module = importlib.import_module(file.stem if file else source)
    except Exception as error:
        raise InputError(f"Importing {source} failed: {type(error).__name__}: {error}") from None
    if file and Path(module.__file__ or "").resolve() != file.resolve():
        raise InputError(f"Another module is already named {file.stem!r}. Rename {source}.")
    check_choice(f"function of {source}", name, [key for key, item in vars(module).items() if callable(item)])
    return getattr(module, name)
