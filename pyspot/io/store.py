"""The SQLite file that holds a study's runs and where they came from."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyspot.data.factors import Factors
from pyspot.data.results import Results
from pyspot.errors import StoreError

FORMAT_VERSION = 1
FILE_NAME = "runs.db"
SUFFIXES = (".db", ".sqlite", ".sqlite3")
RUN_COLUMNS = ("algorithm", "instance", "replicate", "seed", "value", "evaluations", "status", "message")

_APPLICATION = int.from_bytes(b"SPOT")
_SCHEMA = f"""
BEGIN;
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE members (
    id INTEGER PRIMARY KEY, kind TEXT NOT NULL, name TEXT NOT NULL, levels TEXT NOT NULL,
    description TEXT NOT NULL, fingerprint TEXT NOT NULL, UNIQUE (kind, name));
CREATE TABLE runs (
    algorithm INTEGER NOT NULL REFERENCES members, instance INTEGER NOT NULL REFERENCES members,
    replicate INTEGER NOT NULL, seed INTEGER NOT NULL, value REAL, evaluations INTEGER,
    status TEXT NOT NULL, message TEXT NOT NULL, seconds REAL NOT NULL,
    PRIMARY KEY (replicate, instance, algorithm)) WITHOUT ROWID;
CREATE TABLE history (time TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP, provenance TEXT NOT NULL);
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


@dataclass(frozen=True)
class Member:
    """An algorithm or an instance of a study. `levels` are its factor levels or its features."""

    name: str
    levels: Mapping[str, str]
    description: str = ""
    fingerprint: str = ""


@contextmanager
def _explained(path: Path | str) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise StoreError(f"The store {path} cannot be used: {error}. Runs stored earlier are kept.") from None


def _check_format(connection: sqlite3.Connection, path: Path | str) -> None:
    if connection.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION:
        raise StoreError(f"{path} is not a pyspot store.")
    if (version := connection.execute("PRAGMA user_version").fetchone()[0]) != FORMAT_VERSION:
        raise StoreError(f"{path} has format {version}, and this pyspot reads format {FORMAT_VERSION}. Upgrade pyspot.")


class Store:
    """The writing side. Each write is one transaction, so a kill leaves all of it or none."""

    def __init__(self, path: Path | None) -> None:
        import filelock

        self.path = path or ":memory:"
        self._lock = path and filelock.FileLock(f"{path.resolve()}.lock", timeout=0)
        try:
            if self._lock:
                self._lock.acquire()
        except filelock.Timeout:
            raise StoreError(f"Another process is writing to {path}. Wait for it, or use another store.") from None
        except OSError as error:
            raise StoreError(f"The store {path} cannot be opened: {error.strerror}.") from None
        try:
            with _explained(self.path):
                self._connection = sqlite3.connect(self.path, timeout=120)  # a reader may hold it for a while
                if not self._connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
                    self._connection.executescript(_SCHEMA)
                _check_format(self._connection, self.path)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        if hasattr(self, "_connection"):
            self._connection.close()
        if self._lock:
            self._lock.release()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with _explained(self.path), self._connection:
            yield self._connection

    def enrol(
        self,
        settings: Mapping[str, Any],
        members: Mapping[str, Sequence[Member]],
        provenance: Mapping[str, Any],
        unchanged: Sequence[str],
    ) -> dict[str, list[int]]:
        """Record a design, or refuse it if stored runs came from another. Returns the members' ids by kind."""
        with self._transaction() as db:
            # Without one finished run there is nothing to mix with, so a mended study starts over.
            if not db.execute("SELECT 1 FROM runs WHERE status = 'ok' LIMIT 1").fetchone():
                for table in ("runs", "members", "settings"):
                    db.execute(f"DELETE FROM {table}")
            stored = _settings(db)
            for name, value in settings.items():
                if stored.get(name, value) != value:
                    raise StoreError(
                        f"{self.path} holds runs with {name} = {stored[name]}, and the design has {value}. "
                        "Restore it, or use a new store."
                    )
            db.executemany(
                "INSERT OR IGNORE INTO settings VALUES (?, ?)", [(k, json.dumps(v)) for k, v in settings.items()]
            )
            ids = {kind: [self._member(kind, one, unchanged) for one in own] for kind, own in members.items()}
            record = json.dumps({**provenance, "declared_unchanged": list(unchanged)})
            db.execute("INSERT INTO history (provenance) VALUES (?)", [record])
        return ids

    def _member(self, kind: str, member: Member, unchanged: Sequence[str]) -> int:
        db = self._connection
        row = db.execute(
            "SELECT id, fingerprint, description FROM members WHERE kind = ? AND name = ?", [kind, member.name]
        ).fetchone()
        if row and row[1] == member.fingerprint:
            return int(row[0])
        word = member.name if kind == "algorithm" else "problems"
        if row and word not in unchanged:
            if db.execute(f"SELECT 1 FROM runs WHERE {kind} = ? AND status = 'ok' LIMIT 1", [row[0]]).fetchone():
                change = "its code or data" if row[2] == member.description else f"{row[2]} to {member.description}"
                raise StoreError(
                    f"The {kind} {member.name!r} has changed ({change}) since its runs in {self.path}. Use a new "
                    f"{'name or a new ' if kind == 'algorithm' else ''}store. If the change cannot alter a finished "
                    f"run, say so with --unchanged {word!r} (in Python, unchanged=[{word!r}])."
                )
            db.execute(f"DELETE FROM runs WHERE {kind} = ?", [row[0]])
        fields = [kind, member.name, json.dumps(member.levels), member.description, member.fingerprint]
        cursor = db.execute("INSERT OR REPLACE INTO members VALUES (?, ?, ?, ?, ?, ?)", [row and row[0], *fields])
        return int(cursor.lastrowid or 0)

    def add(self, rows: Iterable[Sequence[Any]]) -> None:
        """Store runs: `RUN_COLUMNS` with members' ids, then seconds. A finished run is never replaced."""
        with self._transaction() as db:
            db.executemany(
                "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET value = excluded.value, "
                "evaluations = excluded.evaluations, status = excluded.status, message = excluded.message, "
                "seconds = excluded.seconds WHERE status != 'ok'",
                rows,
            )

    def runs(self) -> pd.DataFrame:
        with _explained(self.path):
            return _runs(self._connection)


def _settings(connection: sqlite3.Connection) -> dict[str, Any]:
    return {name: json.loads(value) for name, value in connection.execute("SELECT * FROM settings")}


def _runs(connection: sqlite3.Connection) -> pd.DataFrame:
    types = {**dict.fromkeys(RUN_COLUMNS[:4], "int64"), "value": "float64", "evaluations": "Int64"}
    query = f"SELECT {', '.join(RUN_COLUMNS)} FROM runs"
    chunks = pd.read_sql_query(query, connection, chunksize=50_000)  # bounds the Python objects alive at once
    return pd.concat([chunk.astype({**types, "status": str, "message": str}) for chunk in chunks], ignore_index=True)


def to_results(
    runs: pd.DataFrame,
    algorithms: Mapping[int, Member],
    instances: Mapping[int, Member],
    provenance: Mapping[str, Any],
    **roles: Any,
) -> Results:
    """The runs of these members under their names, in the members' order."""
    places = [
        pd.Index(list(own)).get_indexer(pd.Index(runs[kind]))
        for kind, own in (("algorithm", algorithms), ("instance", instances))
    ]
    rows = np.lexsort([runs["replicate"].to_numpy(), *places])
    rows = rows[(places[0][rows] >= 0) & (places[1][rows] >= 0)]
    frame = runs.iloc[rows].reset_index(drop=True)
    described = {}
    for kind, members, place in zip(("algorithm", "instance"), (algorithms, instances), places, strict=True):
        table = pd.DataFrame([{kind: member.name, **member.levels} for member in members.values()]).fillna("")
        for name, column in table.items():
            frame[name] = column.astype(str).take(place[rows]).array
        levels = table.iloc[np.unique(place[rows]), 1:]
        varying = [str(name) for name, column in levels.items() if column.nunique() > 1]
        shared = bool(varying) and not (levels[varying] == "").any(axis=None)
        # Factors replace the names only where they identify the algorithm and every combination occurs.
        if shared and kind == "algorithm":
            shared = not levels[varying].duplicated().any() and Factors.of(levels, varying).crossed
        described[kind] = varying if shared else []
    defaults = {"algorithm": described["algorithm"] or None, "feature": described["instance"], "case": "keep"}
    results = Results(frame, **{**defaults, "maximize": provenance["maximize"], **roles})
    results.provenance = provenance
    return results


def read(path: Path, **roles: Any) -> Results:
    """Every run in a store, also while a study is writing to it."""
    if not path.is_file():
        raise StoreError(f"There is no store {path}.")
    with _explained(path), closing(sqlite3.connect(path, timeout=120)) as connection:
        _check_format(connection, path)
        connection.execute("BEGIN")
        members: dict[str, dict[int, Member]] = {"algorithm": {}, "instance": {}}
        for number, kind, name, levels in connection.execute("SELECT id, kind, name, levels FROM members ORDER BY id"):
            members[kind][number] = Member(name, json.loads(levels))
        runs = _runs(connection)
        if not len(runs):
            raise StoreError(f"The store {path} has no runs yet.")
        provenance = json.loads(connection.execute("SELECT provenance FROM history ORDER BY rowid DESC").fetchone()[0])
    return to_results(runs, members["algorithm"], members["instance"], provenance, **roles)
