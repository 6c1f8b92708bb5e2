"""From a store to a long table, with the roles in its header."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyspot.arrays import Ints
from pyspot.data import Factors
from pyspot.data.intake import saved, vocabulary
from pyspot.data.names import column_key
from pyspot.data.run_record import RUN_COLUMNS
from pyspot.data.traces import Traces
from pyspot.errors import StoreError
from pyspot.io.store import schema

# A store holds nothing but runs, under names that a program gave them.
READ_AS = {"case": "keep", "only_runs": True}
_BLOCK = 50_000  # rows that are Python objects at one time


@dataclass(frozen=True)
class Member:
    """An algorithm or an instance of a study.

    Attributes:
        levels: its factor levels or its features, as text.
        description, fingerprint: what it is, in words and as a digest of the given `fingerprint_format`.
        parameters: an algorithm's settings, with their types.
    """

    name: str
    levels: Mapping[str, str]
    description: str = ""
    fingerprint: str = ""
    fingerprint_format: int = schema.FORMAT_VERSION
    parameters: Mapping[str, Any] = field(default_factory=dict)


class StoredTable(NamedTuple):
    """Runs with their traces, and the settings and versions that they were made with."""

    frame: pd.DataFrame
    traces: Traces | None
    provenance: dict[str, Any]


def file_of(path: Path) -> Path | None:
    """The store that a path stands for, if it stands for one."""
    if (path / schema.FILE_NAME).is_file():
        return path / schema.FILE_NAME
    return path if path.suffix.lower() in schema.SUFFIXES else None


def read(path: Path) -> StoredTable:
    """The runs of a store's current design, also while a study is writing to it. The file is left as it is."""
    if not path.is_file():
        raise StoreError(f"There is no store {path}.")
    with schema.explained(path), closing(schema.connect(path)) as original, closing(schema.connect(None)) as copy:
        connection, version = original, schema.format_of(original, path)
        if version < schema.FORMAT_VERSION:
            original.backup(connection := copy)
            schema.migrate(copy, version)
        connection.execute("BEGIN")
        if not connection.execute("SELECT 1 FROM runs LIMIT 1").fetchone():
            raise StoreError(f"The store {path} has no runs yet.")
        algorithms, instances = (members(connection, kind, only_current=True) for kind in ("algorithm", "instance"))
        provenance = json.loads(connection.execute("SELECT provenance FROM history ORDER BY rowid DESC").fetchone()[0])
        provenance["problems"] = next(iter(instances.values())).fingerprint
        replicates = settings(connection).get("replicates", np.inf)
        found = table(connection, algorithms, instances, replicates, provenance)
    if not len(found.frame):
        raise StoreError(f"The store {path} has no runs of its current design yet.")
    return found


def settings(connection: sqlite3.Connection) -> dict[str, Any]:
    """What holds for all runs, such as the seed and the budget."""
    return {name: json.loads(value) for name, value in connection.execute("SELECT name, value FROM settings")}


def members(connection: sqlite3.Connection, kind: str, *, only_current: bool = False) -> dict[int, Member]:
    """The algorithms or the instances, by their ids."""
    rows = connection.execute(
        "SELECT id, name, levels, description, fingerprint, fingerprint_format, parameters FROM members "
        "WHERE kind = ? AND in_design >= ? ORDER BY id",
        [kind, only_current],
    )
    return {
        number: Member(name, json.loads(levels), description, fingerprint, version, json.loads(parameters))
        for number, name, levels, description, fingerprint, version, parameters in rows
    }


def table(
    connection: sqlite3.Connection,
    algorithms: Mapping[int, Member],
    instances: Mapping[int, Member],
    replicates: float,
    provenance: dict[str, Any],
) -> StoredTable:
    """The runs of these members under their names, in the members' order."""
    runs, all_traces = _runs(connection, replicates)
    algorithm = pd.Index(list(algorithms)).get_indexer(pd.Index(runs["algorithm"]))
    instance = pd.Index(list(instances)).get_indexer(pd.Index(runs["instance"]))
    rows = np.lexsort([runs["replicate"].to_numpy(), algorithm, instance])
    rows = rows[(algorithm[rows] >= 0) & (instance[rows] >= 0)]
    traces = all_traces.take(rows) if len(all_traces.values) else None
    runs = runs.iloc[rows].reset_index(drop=True)
    labels = _label_columns("algorithm", list(algorithms.values()), algorithm[rows], None)
    labels |= _label_columns("instance", list(instances.values()), instance[rows], provenance.get("family"))
    taken = {column_key(name.rpartition(":")[2]) for name in labels} | set(RUN_COLUMNS) | vocabulary.BOOKKEEPING
    # A solver's own names must not pass for pyspot's columns.
    reported = {name: f"reported {name}" for name in runs.columns[len(RUN_COLUMNS) :]}
    names = {name: reported[name] if column_key(name[1:]) in taken else name for name in reported}
    runs = runs.rename(columns={name: new.replace("=", "", 1) for name, new in names.items()})
    if any(name.rpartition(":")[2] == "seconds" for name in labels):  # a parameter may have that name
        runs = runs.rename(columns={"seconds": "run seconds"})
    runs = runs.assign(**labels)
    if provenance["maximize"]:
        runs["direction"] = "maximize"
    return StoredTable(runs, traces, provenance)


def _runs(connection: sqlite3.Connection, replicates: float) -> tuple[pd.DataFrame, Traces]:
    """`RUN_COLUMNS`, then each further response with "=" before its name."""
    types: dict[str, Any] = {
        **dict.fromkeys(RUN_COLUMNS[:4], "int64"),
        "value": float,
        "evaluations": "Int64",
        "seconds": float,
    }
    cursor = connection.execute(
        f"SELECT {', '.join(RUN_COLUMNS)}, dimension, trace, responses FROM runs WHERE replicate <= ?", [replicates]
    )
    frames: list[pd.DataFrame] = []
    traces = []
    while (rows := cursor.fetchmany(_BLOCK)) or not frames:
        *columns, dimensions, encoded, responses = list(zip(*rows, strict=True)) or [()] * (len(RUN_COLUMNS) + 3)
        frame = pd.DataFrame(
            {
                name: pd.Series(cells, dtype=types.get(name, str))
                for name, cells in zip(RUN_COLUMNS, columns, strict=True)
            }
        )
        if any(responses):
            frame = frame.join(
                pd.DataFrame([json.loads(text or "{}") for text in responses], dtype=float).add_prefix("=")
            )
        frames.append(frame)
        lengths = frame["evaluations"].to_numpy(dtype=float, na_value=np.nan)
        traces.append(Traces.decode(encoded, lengths, np.array(dimensions, dtype=float)))
    return pd.concat(frames, ignore_index=True), Traces.joined(traces)


def _label_columns(kind: str, described: Sequence[Member], places: Ints, family: str | None) -> dict[str, Any]:
    """The members' names and levels for each run. Levels get their role where all members have them."""
    levels = pd.DataFrame([{kind: member.name, **member.levels} for member in described]).fillna("")
    present = levels.iloc[np.unique(places), 1:]
    varying = [str(name) for name, column in present.items() if column.nunique() > 1]
    shared = bool(varying) and not (present[varying] == "").any(axis=None)
    # Factors replace the names only where they identify the algorithm and every combination occurs.
    if shared and kind == "algorithm":
        shared = not present[varying].duplicated().any() and Factors.of(present, varying).crossed
    prefixes = dict.fromkeys(varying if shared else [], saved.FACTOR if kind == "algorithm" else saved.FEATURE)
    if family in prefixes:
        prefixes[family] = saved.FAMILY
    return {
        prefixes.get(str(name), "") + str(name): column.astype(str).take(places).array
        for name, column in levels.items()
    }
