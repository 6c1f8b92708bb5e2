"""From files, folders and archives to named DataFrames, and from several of those to one."""

import io
import os
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path, PurePosixPath

import pandas as pd

from pyspot.data.intake.columns import SOURCE
from pyspot.data.intake.interpret import with_index_as_columns
from pyspot.data.names import column_key, label
from pyspot.errors import InputError, listing
from pyspot.io import workbooks
from pyspot.io.containers import unpack
from pyspot.io.delimited import read_delimited
from pyspot.options import option

_RUN_AT_THE_END = re.compile(r"(?i)(.+?)[/_. -]+(?:run|seed|rep|replicate|trial)[_ -]?(\d+)")
_PARQUET = (".parquet", ".pq")
_SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".dat", *_PARQUET, *workbooks.SUFFIXES)


def is_table(name: str) -> bool:
    """Whether a file in a folder or an archive counts as a table of results."""
    path = PurePosixPath(name.lower())
    return path.suffix in _SUFFIXES and path.stem not in ("readme", "license", "licence", "notes", "requirements")


def tables_in(
    name: str,
    content: bytes,
    expected: Collection[str],
    left_out: list[str],
    separator: str | None = None,
    sheets: Sequence[str] = (),
) -> dict[str, pd.DataFrame]:
    """The tables of one file by their paths, of which a sheet's name is the last part. A new format goes here."""
    keys, path = {column_key(column) for column in expected}, PurePosixPath(name)
    stem = name.removesuffix(path.suffix)
    if path.suffix.lower() in workbooks.SUFFIXES:
        found = workbooks.read_workbook(content, name, keys, sheets, left_out)
        return {f"{stem}/{sheet}" if len(found) > 1 else stem: frame for sheet, frame in found.items()}
    if sheets:
        raise InputError(f"{name} is no workbook, so {option('sheet')} does not apply.")
    if path.suffix.lower() not in _PARQUET:
        return {stem: read_delimited(content, name, keys, separator)}
    try:
        frame = pd.read_parquet(io.BytesIO(content))
    except (OSError, ValueError) as error:
        raise InputError(f"{name} cannot be read as Parquet: {error}") from None
    frame = with_index_as_columns(frame)
    return {stem: frame.set_axis(pd.RangeIndex(1, len(frame) + 1))}


def read_table(path: Path, expected: Collection[str]) -> pd.DataFrame:
    """The one table in a file."""
    found = [
        frame
        for name, content in unpack(path, is_table).items()
        for frame in tables_in(name, content, expected, []).values()
    ]
    if len(found) != 1:
        raise InputError(f"{path} must hold one table, not {len(found)}.")
    return found[0]


def short_names(paths: Sequence[str]) -> list[str]:
    """Paths without the folders at their start and the names at their end that all of them share.

    >>> short_names(["runs/tabu/results", "runs/anneal/results"])
    ['tabu', 'anneal']
    """
    parts = [path.split("/") for path in paths]
    for _ in range(2):
        shared = len(os.path.commonprefix([path[:-1] for path in parts]))
        parts = [path[shared:][::-1] for path in parts]
    return ["/".join(path) for path in parts]


def _origins(names: list[str], columns: Collection[str]) -> dict[str, dict[str, str]]:
    """The columns that each table's name gives it. That is "source", unless the names hold two things."""
    runs = {name: match for name in names if (match := _RUN_AT_THE_END.fullmatch(name))}
    if len(runs) == len(names) and "algorithm" not in columns:
        return {name: {SOURCE: match[1], f"run of {SOURCE}": match[2]} for name, match in runs.items()}
    parts = {name: name.split("/") for name in names}
    is_crossed = all(len(part) == 2 for part in parts.values()) and len({part[1] for part in parts.values()}) < len(
        names
    )
    if is_crossed and not {"algorithm", "instance", "folder", "file"} & set(columns):
        return {name: {"folder": folder, "file": file} for name, (folder, file) in parts.items()}
    return {name: {SOURCE: name} for name in names}


def joined(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """One table, in which the column "source" and the index say where each row comes from."""
    spelling: dict[str, str] = {}
    frames = {}
    for name, frame in tables.items():
        if twice := [column for column, count in Counter(map(column_key, frame.columns)).items() if count > 1]:
            raise InputError(f"The header of {name} has more than one column named {twice[0]!r}. Rename all but one.")
        frame = frame.rename(columns=lambda column: spelling.setdefault(column_key(column), label(column)))
        frames[name] = frame.rename(columns={spelling.get(SOURCE): f"{SOURCE} column"})
    origins = _origins(list(tables), spelling.keys())
    frames = {name: frame.assign(**origins[name]) for name, frame in frames.items()}
    separators = {frame.attrs.get("separator") for frame in tables.values()}
    table = pd.concat(frames)
    table.attrs = {"numbered": True, "separator": ";" if ";" in separators else None}
    table.attrs["lacking"] = {
        column: listing(name for name, frame in frames.items() if column not in frame) for column in table.columns
    }
    return table
