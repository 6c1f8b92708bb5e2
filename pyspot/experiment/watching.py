"""Which of the user's files the runs open, as Python's audit hook reports it."""

import os
import re
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from stat import S_ISREG
from typing import Any

PROBLEMS = "problems"  # the owner of what is opened while an instance is made
EVERYONE = ""  # the owner of what is opened while the user's modules are imported

_INSTALLED = re.compile(r"/(site|dist)-packages/|/\.(cache|config|local|matplotlib|conda)/")
_SYSTEM = ("/proc", "/sys", "/dev", "/etc", "/usr/lib", "/usr/lib64", "/usr/share", "/usr/bin", "/bin", "/lib")


def is_users(path: str) -> bool:
    """Whether an absolute path lies outside the system, Python's installation and pyspot."""
    pythons = [
        os.path.join(prefix, part)
        for prefix in {sys.prefix, sys.base_prefix}
        for part in ("lib", "bin", "share", "etc")
    ]
    homes = (*_SYSTEM, *pythons, str(Path(__file__).parent.parent))
    return not _INSTALLED.search(path) and not path.startswith(tuple(home + "/" for home in homes))


def stamp(path: str) -> tuple[int, int] | None:
    """A file's size and the time of its last change, or None if it is no file."""
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return None
    return (found.st_size, found.st_mtime_ns) if S_ISREG(found.st_mode) else None


@dataclass
class Opened:
    """Absolute paths. `read` has pairs (owner, path). `edited` changed after a run had read them."""

    read: set[tuple[str, str]] = field(default_factory=set)
    written: set[str] = field(default_factory=set)
    edited: set[str] = field(default_factory=set)


class Watcher:
    """Notes the files that are opened while `owner` is set. One that a run has written is no input."""

    def __init__(self, active: bool) -> None:
        self.owner: str | None = None
        self._since = time.time_ns()
        self._opened, self._seen = Opened(), set[tuple[str, Any, bool]]()
        self._stamps: dict[str, tuple[int, int]] = {}
        self._updatable: dict[str, tuple[int, int]] = {}
        if active:
            _activate(self)

    def note(self, given: Any, flags: int) -> None:
        """Called for each `open` in this process."""
        writes = flags & os.O_ACCMODE != os.O_RDONLY
        if self.owner is None or isinstance(given, int) or (self.owner, given, writes) in self._seen:
            return
        self._seen.add((self.owner, given, writes))
        path = os.path.abspath(os.fsdecode(given))
        if "__pycache__" in path:
            if writes or not path.endswith(".pyc"):
                return
            path = os.path.join(Path(path).parent.parent, Path(path).name.partition(".")[0] + ".py")
        if not is_users(path):
            return
        if writes and not flags & (os.O_CREAT | os.O_TRUNC | os.O_APPEND) and (found := stamp(path)):
            self._updatable.setdefault(path, found)  # "r+", as np.memmap opens a file: an input until it changes
            self._opened.read.add((self.owner, path))
        elif writes:
            self._opened.written.add(path)
        # What is newer than the study was written by a run or by a program that it started.
        elif (found := stamp(path)) and (found[1] < self._since or path.endswith(".py")):
            self._opened.read.add((self.owner, path))
            self._stamps.setdefault(path, found)

    def take(self) -> Opened:
        """What is new since the last call."""
        opened, self._opened = self._opened, Opened()
        opened.written |= {path for path, then in self._updatable.items() if stamp(path) != then}
        opened.edited = {path for path, then in self._stamps.items() if stamp(path) not in (then, None)}
        self._stamps = {}
        return opened


_active: list[Watcher] = []


def _activate(watcher: Watcher) -> None:
    """A hook cannot be removed, so one hook serves the latest watcher."""
    if not _active:
        sys.addaudithook(_hook)
    _active[:] = [watcher]


def _hook(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open":
        _active[0].note(arguments[0], arguments[2])
