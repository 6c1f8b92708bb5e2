"""COCO and IOHprofiler logs, read as runs with their traces."""

from collections.abc import Mapping
from pathlib import Path

from pyspot.errors import InputError
from pyspot.io.logs import coco, iohprofiler
from pyspot.io.logs.runs import as_table
from pyspot.io.store import StoredTable


def is_log(name: str) -> bool:
    """Whether a file in a folder or an archive may belong to a log."""
    return name.lower().endswith((".info", ".json", ".dat", ".tdat"))


def read_logs(path: Path, files: Mapping[str, bytes], left_out: list[str]) -> StoredTable | None:
    """The runs that these files of a folder or an archive log, or None if they are no logs."""
    indexes = {reader: [name for name in files if reader.is_index(name, files[name])] for reader in (coco, iohprofiler)}
    if not any(indexes.values()):
        return None
    if len(files) == 1 and path.is_file() and path.name in files:
        raise InputError(f"{path} lists runs whose data are in other files. Give the folder {path.resolve().parent}.")
    runs = [run for reader, names in indexes.items() for name in names for run in reader.read(name, files, path)]
    return as_table(runs, path, left_out, gaps=not indexes[iohprofiler])
