"""The store's tables. The format is SQLite's `user_version`, and each step below leads to the next one."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pyspot.data.status import has_failed
from pyspot.errors import StoreError

FILE_NAME = "runs.db"
SUFFIXES = (".db", ".sqlite", ".sqlite3")

_APPLICATION = int.from_bytes(b"SPOT")
_STEPS = [
    f"""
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
    """,
    """
    ALTER TABLE members ADD COLUMN fingerprint_format INTEGER NOT NULL DEFAULT 1;
    ALTER TABLE members ADD COLUMN parameters TEXT NOT NULL DEFAULT '{}'; -- JSON, with their types
    ALTER TABLE members ADD COLUMN in_design INTEGER NOT NULL DEFAULT 1; -- 0 once the study has abandoned it
    ALTER TABLE runs ADD COLUMN dimension INTEGER;
    ALTER TABLE runs ADD COLUMN responses TEXT; -- JSON
    ALTER TABLE runs ADD COLUMN trace BLOB;
    -- The user's files that runs depend on. A part is a definition in Python source, or '' for the whole file.
    CREATE TABLE sources (
        owner TEXT NOT NULL, path TEXT NOT NULL, part TEXT NOT NULL, digest TEXT NOT NULL,
        PRIMARY KEY (owner, path, part)) WITHOUT ROWID;
    -- Format 1 held an infinite value as a finished run, and a NumPy integer as its bytes.
    UPDATE runs SET status = 'nan', message = 'The value of the run is ' || value || '.'
        WHERE status = 'ok' AND has_failed(1, value);
    UPDATE runs SET evaluations = from_bytes(evaluations) WHERE typeof(evaluations) IN ('blob', 'real');
    """,
]
FORMAT_VERSION = len(_STEPS)


@contextmanager
def explained(path: object) -> Iterator[None]:
    """Turn SQLite's errors into ones that name the store."""
    try:
        yield
    except sqlite3.Error as error:
        raise StoreError(f"The store {path} cannot be used: {error}. Runs stored earlier are kept.") from None


def connect(path: Path | None) -> sqlite3.Connection:
    """Open a file, or a store in memory. The path is absolute, since SQLite reads "file:x" as an address."""
    return sqlite3.connect(path.resolve() if path else ":memory:", timeout=120)  # a reader may hold it for a while


def format_of(connection: sqlite3.Connection, path: object) -> int:
    """The format of a store, or 0 for an empty file."""
    if not connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
        return 0
    if connection.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION:
        raise StoreError(f"{path} is not a pyspot store.")
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT_VERSION:
        raise StoreError(
            f"{path} has format {version}, and this pyspot reads up to format {FORMAT_VERSION}. Upgrade pyspot."
        )
    return version


def migrate(connection: sqlite3.Connection, version: int) -> None:
    """Bring a store from this format to the current one, in one transaction."""
    if version == FORMAT_VERSION:
        return
    connection.create_function("has_failed", 2, lambda finished, value: value is None or has_failed(finished, value))
    connection.create_function("from_bytes", 1, _whole_number)
    steps = "".join(_STEPS[version:])
    connection.executescript(f"BEGIN; {steps} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;")


def _whole_number(stored: bytes | float) -> int:
    return int.from_bytes(stored, "little") if isinstance(stored, bytes) else int(stored)
