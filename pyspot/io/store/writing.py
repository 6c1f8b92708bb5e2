"""The writing side of the store. Each write is one transaction, so a kill leaves all of it or none."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from pyspot.arrays import Bools, Floats, Ints
from pyspot.data.run_record import RunRecord
from pyspot.data.status import Status
from pyspot.errors import StoreError
from pyspot.io.store import reading, schema
from pyspot.io.store.reading import Member, StoredTable

Ids = Sequence[int]  # of a run: its algorithm's id, its instance's id and its replicate

_ADD_RUN = f"""
    INSERT INTO runs (algorithm, instance, replicate, {", ".join(RunRecord._fields)})
    VALUES (?, ?, ?, {", ".join("?" for _ in RunRecord._fields)})
    ON CONFLICT (replicate, instance, algorithm)
    DO UPDATE SET {", ".join(f"{name} = excluded.{name}" for name in RunRecord._fields)} WHERE status != 'ok'
"""


class Store:
    """A store that this process alone may write, or one in memory if there is no path."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        with ExitStack() as stack:
            if path is not None:
                stack.enter_context(_locked(path))
            with schema.explained(path):
                self._connection = schema.connect(path)
                stack.callback(self._connection.close)
                schema.migrate(self._connection, schema.format_of(self._connection, path))
            self.close = stack.pop_all().close
        self._depth = 0

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All writes inside happen, or none. An inner transaction is part of the outer one."""
        self._depth += 1
        try:
            with schema.explained(self.path), self._connection if self._depth == 1 else ExitStack():
                yield self._connection
        finally:
            self._depth -= 1

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self.transaction() as connection:
            return connection.execute(query, values).fetchall()

    # The design --------------------------------------------------------------------------------------------------

    def settings(self) -> dict[str, Any]:
        """What holds for all runs."""
        with self.transaction() as connection:
            return reading.settings(connection)

    def set(self, settings: Mapping[str, Any]) -> None:
        """Add or replace settings."""
        for name, value in settings.items():
            self._rows("INSERT OR REPLACE INTO settings VALUES (?, ?)", name, json.dumps(value))

    def history(self) -> list[dict[str, Any]]:
        """The provenance of each time that the study was started, the oldest first."""
        return [json.loads(text) for (text,) in self._rows("SELECT provenance FROM history ORDER BY rowid")]

    def note(self, provenance: Mapping[str, Any]) -> None:
        """Add to the history."""
        self._rows("INSERT INTO history (provenance) VALUES (?)", json.dumps(provenance))

    def members(self, kind: str) -> dict[int, Member]:
        """Every algorithm or instance that the study has ever had, by id."""
        with self.transaction() as connection:
            return reading.members(connection, kind)

    def put_member(self, kind: str, member: Member, number: int | None = None) -> int:
        """Add a member to the current design, or replace the one with this id. Returns the id."""
        with self.transaction() as connection:
            cursor = connection.execute(
                "INSERT OR REPLACE INTO members (id, kind, name, levels, description, fingerprint, fingerprint_format, "
                "parameters) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    *(number, kind, member.name, json.dumps(member.levels), member.description),
                    *(member.fingerprint, member.fingerprint_format, json.dumps(member.parameters)),
                ),
            )
        return int(cursor.lastrowid or 0)

    def abandon_members(self) -> None:
        """Take all members out of the current design. Their runs stay, and return with them."""
        self._rows("UPDATE members SET in_design = 0")

    def sources(self) -> dict[str, dict[tuple[str, str], str]]:
        """By owner, the digest of each (file, part) that its runs depend on."""
        found: dict[str, dict[tuple[str, str], str]] = {}
        for owner, path, part, digest in self._rows("SELECT owner, path, part, digest FROM sources"):
            found.setdefault(owner, {})[path, part] = digest
        return found

    def add_sources(self, owner: str, digests: Mapping[tuple[str, str], str]) -> None:
        """Record the digests of (file, part)."""
        with self.transaction() as connection:
            rows = [(owner, *where, digest) for where, digest in digests.items()]
            connection.executemany("INSERT OR REPLACE INTO sources VALUES (?, ?, ?, ?)", rows)

    def forget_sources(self, owner: str | None = None, path: str | None = None) -> None:
        """Remove the records of one owner, or of one file."""
        self._rows("DELETE FROM sources WHERE owner = ? OR path = ?", owner, path)

    # The runs ----------------------------------------------------------------------------------------------------

    def with_finished_runs(self, kind: str) -> frozenset[int]:
        """The ids of the algorithms, or of the instances, that have a finished run."""
        return frozenset(number for (number,) in self._rows(f"SELECT DISTINCT {kind} FROM runs WHERE status = 'ok'"))

    def longest_finished_run(self, algorithm: int) -> float:
        """Its seconds, or 0."""
        return float(
            self._rows("SELECT max(seconds) FROM runs WHERE algorithm = ? AND status = 'ok'", algorithm)[0][0] or 0
        )

    def quickest_finished_runs(self, instances: Iterable[int]) -> dict[Ids, RunRecord]:
        """For each algorithm, its quickest run on these instances, without the further responses."""
        rows = self._rows(
            "SELECT algorithm, instance, replicate, seed, value, min(seconds), evaluations, trace FROM runs WHERE "
            f"status = 'ok' AND instance IN ({', '.join(map(str, instances))}) GROUP BY algorithm"
        )
        return {
            tuple(ids): RunRecord(seed, Status.OK, value, seconds, evaluations=evaluations, trace=trace)
            for *ids, seed, value, seconds, evaluations, trace in rows
        }

    def forget_failed_runs(self, kind: str, number: int, status: Status | None = None) -> None:
        """Remove a member's failed runs, or those with this status, so that they are made again."""
        self._rows(
            f"DELETE FROM runs WHERE {kind} = ? AND status != 'ok' AND status = coalesce(?, status)", number, status
        )

    def start_over(self) -> None:
        """Empty a store that has no finished run."""
        for table in ("runs", "members", "settings", "sources"):
            self._rows(f"DELETE FROM {table}")

    def add(self, runs: Iterable[tuple[Ids, RunRecord]]) -> None:
        """Store runs. A finished run is never replaced."""
        rows = (
            (
                *ids,
                run.seed,
                str(run.status),
                run.value,
                run.seconds,
                run.message,
                run.evaluations,
                run.dimension,
                json.dumps(run.responses) if run.responses else None,
                run.trace,
            )
            for ids, run in runs
        )
        with self.transaction() as connection:
            connection.executemany(_ADD_RUN, rows)

    def look_up(self, ids: Ints) -> tuple[Bools, Floats]:
        """For rows of `Ids`: whether that run is stored, and its value, which is NaN unless it finished."""
        low, high = ids.min(axis=0).tolist(), ids.max(axis=0).tolist()
        replicates = ", ".join(map(str, np.unique(ids[:, 2]).tolist()))
        query = (
            "SELECT algorithm, instance, replicate, CASE status WHEN 'ok' THEN value END FROM runs "
            f"WHERE replicate IN ({replicates}) AND instance BETWEEN ? AND ? AND algorithm BETWEEN ? AND ?"
        )
        with self.transaction() as connection:
            cursor = connection.execute(query, (low[1], high[1], low[0], high[0]))
            blocks = [np.array(rows, dtype=float) for rows in iter(lambda: cursor.fetchmany(50_000), [])]
        if not blocks:
            return np.zeros(len(ids), dtype=bool), np.full(len(ids), np.nan)
        found, shape = np.concatenate(blocks), tuple(most + 1 for most in high)
        codes = np.ravel_multi_index(tuple(found[:, :3].astype(np.intp).T), shape)
        wanted, order = np.ravel_multi_index(tuple(ids.T), shape), np.argsort(codes)
        nearest = order[np.minimum(np.searchsorted(codes, wanted, sorter=order), len(codes) - 1)]
        stored = codes[nearest] == wanted
        return stored, np.where(stored, found[nearest, 3], np.nan)

    def table(
        self,
        algorithms: Mapping[int, Member],
        instances: Mapping[int, Member],
        replicates: int,
        provenance: dict[str, Any],
    ) -> StoredTable:
        """The runs of these members."""
        with self.transaction() as connection:
            return reading.table(connection, algorithms, instances, replicates, provenance)


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    import filelock

    lock = filelock.FileLock(f"{path.resolve()}.lock", timeout=0)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise StoreError(f"Another process is writing to {path}. Wait for it, or use another store.") from None
    except OSError as error:
        raise StoreError(f"The store {path} cannot be opened: {error.strerror}.") from None
    try:
        yield
    finally:
        lock.release()
