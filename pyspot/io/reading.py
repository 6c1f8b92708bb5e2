"""Results from whatever a user has: files, folders, a store, DataFrames or Results."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict, Unpack

import pandas as pd

from pyspot.data import Results
from pyspot.data.intake import TableOptions, interpret
from pyspot.data.intake.columns import conditions, matching
from pyspot.data.intake.interpret import with_index_as_columns
from pyspot.data.intake.options import Names, as_tuple
from pyspot.data.intake.saved import FACTOR
from pyspot.data.results import Reference
from pyspot.data.traces import Traces
from pyspot.errors import InputError, check_choice, listing
from pyspot.io import logs, output, store, tables
from pyspot.io.containers import is_container, unpack
from pyspot.io.store import StoredTable
from pyspot.keywords import among, takes
from pyspot.options import TRANSFORMS, option

File = str | os.PathLike[str]
Source = Results | pd.DataFrame | File | Sequence[File] | Mapping[str, pd.DataFrame]


class FileOptions(TypedDict, total=False):
    """Keywords for files that leave something open.

    Args:
        separator: the character between the cells of a text file, or "tab".
        sheet: the sheets of a workbook to read. By default, all that hold results.
    """

    separator: str | None
    sheet: Names | None


class ScaleOptions(TypedDict, total=False):
    """Keywords that choose what is compared.

    Args:
        at: take each run's best value after this many evaluations, or after so many for each dimension, as in "100d".
        transform: "log", "rank", "relative-error" or "scale-invariant".
        offset: is added before the log.
        best: the known optimum for an error, as a column, a number or a mapping from instances.
        worst: likewise the worst value, for the scale-invariant error.
    """

    at: int | str | None
    transform: str | None
    offset: float | None
    best: Reference
    worst: Reference


class Reading(TableOptions, FileOptions, ScaleOptions, total=False):
    """The keywords of every function that takes results."""


READING = (TableOptions, FileOptions, ScaleOptions)


@takes(*READING)
def read_results(path: Source, **options: Unpack[Reading]) -> Results:
    """Read the runs of some algorithms on some instances.

    Every column and row is accounted for. Where the meaning of one is in doubt, the error says which keyword
    settles it.

    Args:
        path: CSV, TSV, a workbook or Parquet, compressed or not; a store or the folder of `pyspot run`; a folder or
            an archive of tables or of COCO or IOHprofiler logs; or a list of any of these. A DataFrame, a dict of
            them and Results are taken too. Of several tables, each one's name is the algorithm where no column says.

    Returns:
        The table of runs. Its `summary()` says what was read and what was left out.

    Examples:
        >>> tabu = pd.DataFrame({"instance": ["g1", "g2"], "cost": [212, 198]})
        >>> anneal = pd.DataFrame({"instance": ["g1", "g2"], "cost": [230, 205]})
        >>> read_results({"tabu": tabu, "anneal": anneal}, response="cost").summary()
        'Read 2 algorithms (anneal and tabu), 2 instances and 4 runs. Lower cost is better.'
    """
    transform = options.get("transform")
    check_choice("transform", transform, (None, *TRANSFORMS))
    for name, users in (("offset", TRANSFORMS[:1]), ("best", TRANSFORMS[2:]), ("worst", TRANSFORMS[3:])):
        if options.get(name) is not None and transform not in users:
            raise InputError(f"{option(name)} belongs to the transform {' or '.join(users)}.")
    results = _adjusted(path, options) if isinstance(path, Results) else _loaded(path, options)
    if (budget := options.get("at")) is not None:
        results = results.at(budget)
    match transform:
        case "log":
            return results.log(options.get("offset") or 0.0)
        case "rank":
            return results.rank()
        case "relative-error":
            return results.relative_error(options.get("best"))
        case "scale-invariant":
            return results.scale_invariant_error(options.get("best"), options.get("worst"))
    return results


def _adjusted(results: Results, options: Reading) -> Results:
    for name in among(options, TableOptions, FileOptions):
        if name not in ("failed", "cutoff", "precision", "where"):
            raise InputError(f"These results already have their roles. Give {option(name)} when you read them.")
    if "where" in options:
        results = results.subset(matching(results.frame, conditions(options["where"])))
    return results.with_limits(options.get("cutoff"), options.get("precision")).with_failed(options.get("failed"))


def _loaded(source: object, options: Reading) -> Results:
    if isinstance(source, pd.DataFrame):
        table = StoredTable(source, None, {})
    elif isinstance(source, Mapping) and source and all(isinstance(one, pd.DataFrame) for one in source.values()):
        frames = {str(name): with_index_as_columns(frame) for name, frame in source.items()}
        table = StoredTable(tables.joined(frames), None, {})
    else:
        files = [source] if isinstance(source, str | os.PathLike) else source
        if not isinstance(files, Sequence) or not files or not all(isinstance(one, str | os.PathLike) for one in files):
            raise InputError(f"Expected Results, a DataFrame, a dict of them or paths, not {type(source).__name__}.")
        results = as_results(_read_files([Path(file) for file in files], options), options)
        results.name = listing((Path(file).resolve().name for file in files), 3)
        return results
    return as_results(table, options)


def _read_files(paths: list[Path], options: Reading) -> StoredTable:
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("A file is named twice, so its runs would count twice.")
    left_out: list[str] = []
    found = [named for path in paths for named in _tables_at(path, options, left_out)]
    names = tables.short_names([name for name, _ in found])
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two files are named {twice[0]!r} apart from their endings. Name the one to read.")
    table = found[0][1] if len(found) == 1 else _joined(dict(zip(names, (table for _, table in found), strict=True)))
    table.frame.attrs["left_out"] = left_out
    return table


def as_results(table: StoredTable, options: Mapping[str, Any]) -> Results:
    """Interpret a table as its user's options, and otherwise as its origin, say."""
    given = {**(store.READ_AS if table.provenance else {}), **among(options, TableOptions)}
    references = [name for name in (options.get("best"), options.get("worst")) if isinstance(name, str)]
    return Results.of(interpret(table.frame, given, references, table.traces), table.provenance)


def _tables_at(path: Path, options: Reading, left_out: list[str]) -> list[tuple[str, StoredTable]]:
    """Each table in a store, a file, a folder or an archive, with its path."""
    if (stored := store.file_of(path)) is not None:
        return [(path.resolve().as_posix(), store.read(stored))]
    exported = output.written_in(path)
    contents = unpack(path, lambda name: (tables.is_table(name) or logs.is_log(name)) and name not in exported)
    output.protect([path / name for name in contents] if path.is_dir() else [path])
    if (logged := logs.read_logs(path, contents, left_out)) is not None:
        return [(path.resolve().as_posix(), logged)]
    expected = [
        *(as_tuple(options.get("algorithm")) or ["algorithm"]),
        *(as_tuple(options.get("instance")) or ["instance"]),
        options.get("response") or "value",
    ]
    found = []
    for name, content in contents.items():
        if is_container(path) and not tables.is_table(name):
            continue
        source = (path / name if is_container(path) else path.with_name(name)).as_posix()
        frames = tables.tables_in(
            source, content, expected, left_out, options.get("separator"), as_tuple(options.get("sheet"))
        )
        found += [(place, StoredTable(frame, None, {})) for place, frame in frames.items()]
    if not found:
        raise InputError(f"{path} holds no table of results, no logs and no store.")
    return found


def _joined(parts: Mapping[str, StoredTable]) -> StoredTable:
    studies = [part.provenance for part in parts.values() if "seed" in part.provenance]
    for setting in ("seed", "budget", "maximize", "problems"):
        if any(study[setting] != studies[0][setting] for study in studies):
            raise InputError(f"These studies differ in their {setting}, so their runs are not one experiment.")
    # Each study has its own factors, so the algorithms are compared by name.
    frames = {
        name: part.frame.rename(columns=lambda name: name.removeprefix(FACTOR)) if studies else part.frame
        for name, part in parts.items()
    }
    traces = [part.traces for part in parts.values() if part.traces is not None]
    provenance = next(iter(parts.values())).provenance if all(part.provenance for part in parts.values()) else {}
    return StoredTable(tables.joined(frames), Traces.joined(traces) if len(traces) == len(parts) else None, provenance)
