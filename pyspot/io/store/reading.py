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
from numpy.typing import NDArray

from pyspot.arrays import Ints
from pyspot.data import Factors
from pyspot.data.intake import saved, vocabulary
from pyspot.data.intake.columns import IGNORED
from pyspot.data.intake.outcomes import check_outcomes
from pyspot.data.names import column_key
from pyspot.data.run_record import RUN_COLUMNS
from pyspot.data.traces import Traces
from pyspot.errors import InputError, StoreError
from pyspot.io.store import schema

# A store holds nothing but runs, under names that a program gave them.
READ_AS = {"case": "keep", "only_runs": True}
_BLOCK = 20_000  # traces that are Python objects at one time
_NUMBERS = np.dtype(
    [(name, np.int64) for name in ("algorithm", "instance", "replicate", "seed")]
    + [(name, float) for name in ("value", "evaluations", "seconds", "dimension")]
    + [("has_more", bool)]
)
_HAS_MORE = "status != 'ok' OR message != '' OR responses IS NOT NULL"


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
    numbers = np.fromiter(_select(connection, [*(_NUMBERS.names or ())[:-1], _HAS_MORE], replicates), _NUMBERS)
    algorithm = pd.Index(list(algorithms)).get_indexer(pd.Index(numbers["algorithm"]))
    instance = pd.Index(list(instances)).get_indexer(pd.Index(numbers["instance"]))
    rows = np.lexsort([numbers["replicate"], algorithm, instance])
    rows = rows[(algorithm[rows] >= 0) & (instance[rows] >= 0)]
    traces = _traces(_select(connection, ["trace"], replicates), numbers, rows)
    texts = _select(connection, ["status", "message", "responses"], replicates, _HAS_MORE).fetchall()
    runs = _runs(numbers, texts, rows)
    del numbers
    features = _label_columns("instance", list(instances.values()), instance[rows], provenance.get("family"))
    labels = _label_columns("algorithm", list(algorithms.values()), algorithm[rows], None) | features
    taken = {column_key(name.rpartition(":")[2]) for name in labels} | set(RUN_COLUMNS) | vocabulary.BOOKKEEPING
    # A solver's own names must not pass for pyspot's columns.
    plain = {name: name[1:].replace(":", " ") for name in runs.columns[len(RUN_COLUMNS) :]}
    reported = {name: f"reported {new}" if column_key(new) in taken else new for name, new in plain.items()}
    runs = runs.rename(columns=reported)
    if any(name.rpartition(":")[2] == "seconds" for name in labels):  # a parameter may have that name
        runs = runs.rename(columns={"seconds": "run seconds"})
    runs = runs.assign(**labels)
    without_role = [*reported.values(), *(name for name in labels if ":" not in name)]
    misleading = [name for name in without_role if _would_mislead(runs, name, of_instance=name in features)]
    runs = runs.rename(columns={name: IGNORED + name for name in misleading})
    if provenance["maximize"]:
        runs["direction"] = "maximize"
    return StoredTable(runs, traces, provenance)


def _would_mislead(runs: pd.DataFrame, name: str, of_instance: bool) -> bool:
    """Whether a parameter or a response, such as timeout = 1, would be read as in a foreign table.

    In a study, only the design says what a run was made on, and only its status whether it failed.
    """
    key = column_key(name)
    if key in vocabulary.TRUE_IF_FAILED | vocabulary.DIRECTIONS or (
        key in vocabulary.PROBLEM_SETTING and not of_instance
    ):
        return True
    try:
        check_outcomes(runs, [] if name in RUN_COLUMNS else [name])
    except InputError:
        return True
    return False


def _select(
    connection: sqlite3.Connection, columns: Sequence[str], replicates: float, condition: str = "1"
) -> sqlite3.Cursor:
    """Runs, always in the same order. Numbers, traces and texts are read apart, which halves the time and memory."""
    return connection.execute(
        f"SELECT {', '.join(columns)} FROM runs WHERE replicate <= ? AND ({condition}) "
        "ORDER BY replicate, instance, algorithm",
        [replicates],
    )


def _traces(cursor: sqlite3.Cursor, numbers: NDArray[np.void], rows: Ints) -> Traces | None:
    """Those of these rows, or None if no run has one."""
    parts = []
    for start in range(0, len(numbers), _BLOCK):
        block, encoded = numbers[start : start + _BLOCK], [trace for (trace,) in cursor.fetchmany(_BLOCK)]
        parts.append(Traces.decode(encoded, block["evaluations"], block["dimension"]))
    if not any(len(part.values) for part in parts):
        return None
    joined = Traces.joined(parts)
    del parts
    return joined.take(rows)


def _runs(numbers: NDArray[np.void], texts: list[tuple[str, str, str | None]], rows: Ints) -> pd.DataFrame:
    """`RUN_COLUMNS`, then each further response with "=" before its name. Only runs that have more have `texts`."""
    statuses, messages, responses = zip(("ok", "", None), *texts, strict=True)
    places = (np.cumsum(numbers["has_more"]) * numbers["has_more"])[rows]
    columns: dict[str, Any] = {name: numbers[name][rows] for name in RUN_COLUMNS if name in (_NUMBERS.names or ())}
    columns["evaluations"] = pd.array(columns["evaluations"], dtype="Int64")
    columns["status"], columns["message"] = (
        pd.Series(cells, dtype=str).array.take(places) for cells in (statuses, messages)
    )
    further = pd.DataFrame([json.loads(text or "{}") for text in responses], dtype=float)
    named = {f"={name}": column.to_numpy()[places] for name, column in further.items()}
    return pd.DataFrame({name: columns[name] for name in RUN_COLUMNS} | named, copy=False)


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
        prefixes.get(str(name), "") + str(name): column.astype(str).array.take(places)
        for name, column in levels.items()
    }
