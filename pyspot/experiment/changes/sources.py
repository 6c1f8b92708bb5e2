"""The files that a study's runs depend on: recorded in the store, and checked before and while it runs."""

import os
import re
import sys
import time
from collections.abc import Iterable
from pathlib import Path

from pyspot.errors import StoreError
from pyspot.experiment.changes import files
from pyspot.experiment.changes.definitions import reachable
from pyspot.experiment.changes.files import WHOLE
from pyspot.experiment.changes.fingerprint import Fingerprint
from pyspot.experiment.watching import EVERYONE, Opened, is_users, stamp
from pyspot.io.store import Store
from pyspot.options import option

_CLOCK = re.compile(
    r"\b(time\(|time_ns|perf_counter|monotonic|process_time|clock|now\(|Sys\.time|SECONDS|timeout)|time.?limit"
)


class Sources:
    """An owner is the name of an algorithm, or "problems". The store holds paths as seen from its own folder."""

    def __init__(self, store: Store, home: Path) -> None:
        self._store, self._home = store, home
        self._recorded = store.sources()
        self._roots: dict[str, dict[str, set[str]]] = {}  # of the owners in this session
        self._modules: dict[str, set[str]] = {}
        self._unproven: dict[str, dict[str, object]] = {}  # files that may turn out to be a run's output, with stamps
        self._outputs: set[str] = set()
        self._script = os.path.abspath(getattr(sys.modules["__main__"], "__file__", None) or "?")
        self._next_check = 0.0
        self.known_otherwise: set[str] = set()  # the files of a pool, which their instances' fingerprints cover
        self.on_the_clock: set[str] = set()  # owners whose code reads the time

    def change(self, owner: str, skip: str = "") -> str | None:
        """In words, a recorded part of this owner's files that is now different. A file that is gone proves nothing."""
        for (path, part), recorded in self._recorded.get(owner, {}).items():
            absolute = os.path.normpath(self._home / path)
            if absolute != skip and files.digest(absolute, part) not in (recorded, None):
                shown = os.path.relpath(absolute)
                return f"the file {shown}" if part == WHOLE else f"{part} in {shown}"
        return None

    def forget(self, owner: str) -> None:
        """Drop the records of an owner, whose files as they are now will be recorded instead."""
        if self._recorded.pop(owner, None):
            self._store.forget_sources(owner)

    def enrol(self, owner: str, found: Fingerprint) -> None:
        """Record what can be known without a run."""
        roots = self._roots.setdefault(owner, {})
        for file, names in found.names.items():
            roots.setdefault(file, set()).update(names)
        self._record_modules(owner, files.with_imports(found.names) if found.names else ())
        named = {path for path in map(os.path.abspath, found.paths) if stamp(path) and is_users(path)}
        for program in found.programs:
            code, others = files.program_files(program)
            self._record(owner, [(path, WHOLE) for path in code])
            named |= others
            texts = [Path(path).read_text(errors="replace") for path in code if path.lower().endswith(files.SCRIPTS)]
            if any(map(_CLOCK.search, [*texts, *program.arguments()])):
                self.on_the_clock.add(owner)
        self._unproven.setdefault(owner, {}).update({path: stamp(path) for path in named - self.known_otherwise})

    def _record_modules(self, owner: str, paths: Iterable[str]) -> None:
        modules = self._modules.setdefault(owner, set())
        modules.update(paths)
        defined = {path: files.definitions(path) for path in modules}
        parts = reachable(defined, self._roots[owner], self._script)
        self._record(owner, parts)
        if any(_CLOCK.search(defined[path][name].source) for path, name in parts):
            self.on_the_clock.add(owner)

    def _record(self, owner: str, parts: Iterable[tuple[str, str]]) -> None:
        recorded = self._recorded.setdefault(owner, {})
        new = {}
        for path, part in parts:
            where = os.path.relpath(path, self._home), part
            if where not in recorded and (digest := files.digest(path, part)) is not None:
                new[where] = digest
        if new:
            self._store.add_sources(owner, new)
            recorded.update(new)

    def after_runs(self, owners: set[str], opened: Opened) -> None:
        """Take in what a chunk of these owners has opened. Raises StoreError if its runs may stem from edited files."""
        for path in opened.written - self._outputs:
            self._outputs.add(path)
            self._forget_file(path)
        for owner in owners:
            unproven = self._unproven.pop(owner, {})
            self._record(
                owner,
                [(path, WHOLE) for path, then in unproven.items() if stamp(path) == then and path not in self._outputs],
            )
        is_new = False
        for reader, path in opened.read:
            if path in self._outputs or path in self.known_otherwise:
                continue
            for owner in [name for name, roots in self._roots.items() if roots] if reader == EVERYONE else [reader]:
                if not path.endswith(".py"):
                    if path in opened.edited:
                        raise _edited(owner, f"the file {os.path.relpath(path)}")
                    self._record(owner, [(path, WHOLE)])
                elif path not in self._modules[owner]:
                    self._record_modules(owner, files.with_imports([path]))
                is_new = True
        if is_new or time.monotonic() >= self._next_check:
            self._check_all()

    def _forget_file(self, path: str) -> None:
        where = os.path.relpath(path, self._home), WHOLE
        if [owner for owner, recorded in self._recorded.items() if recorded.pop(where, None)]:
            self._store.forget_sources(path=where[0])

    def _check_all(self) -> None:
        """The script itself was sent to the workers by value, so they cannot see an edit of it."""
        start = time.thread_time()  # a busy machine is no reason to check less often
        for owner in self._roots:
            if change := self.change(owner, skip=self._script):
                raise _edited(owner, change)
        took = time.thread_time() - start
        # Thousands of files must not slow the study.
        self._next_check = time.monotonic() + 20 * took if took > 0.01 else 0.0


def _edited(owner: str, change: str) -> StoreError:
    return StoreError(
        f"The study has stopped, because {change} was edited while it ran. Runs from before are stored. Undo the edit "
        f"and resume or, if it cannot alter a run, resume with {option('unchanged', [owner])}."
    )
