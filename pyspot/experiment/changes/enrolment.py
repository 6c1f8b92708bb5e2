"""Entering a design's algorithms and instances in the store, unless their stored runs came from others."""

import os
import platform
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pyspot.algorithms import Program
from pyspot.data.status import Status
from pyspot.errors import StoreError
from pyspot.experiment.changes.fingerprint import Fingerprint, fingerprint, is_same
from pyspot.experiment.changes.sources import Sources
from pyspot.experiment.design import Design
from pyspot.experiment.variants import Variant, name_of
from pyspot.experiment.watching import PROBLEMS
from pyspot.io.output import content_digest
from pyspot.io.store import Member, Store
from pyspot.options import option
from pyspot.version import __version__

ALGORITHM, INSTANCE = "algorithm", "instance"
_DERIVED = "derived from "  # begins the description of a configuration that shares the code of another


def changed(store: Store, what: str, change: str, owner: str) -> StoreError:
    """The refusal to add runs of something that is no longer what it was."""
    remedy = "Use a new store" if owner == PROBLEMS else "Use a new name or a new store"
    return StoreError(
        f"The {what} has changed ({change}) since its runs in {store.path}. {remedy}. If the change cannot alter a "
        f"finished run, say so with {option('unchanged', [owner])}."
    )


class Enrolment:
    """The members of one session by their ids in the store. Without a file, nothing can change and nothing is checked.

    Attributes:
        provenance: the settings and versions of this session.
        sources: the record of the user's files, if the store is a file.
        vouched_for: the owners that the user has, now or earlier, declared unchanged.
    """

    def __init__(self, store: Store, design: Design, unchanged: Sequence[str], extend: bool) -> None:
        self._store, self._design, self._unchanged = store, design, set(unchanged)
        self._home = store.path.resolve().parent if store.path else None
        self.members: dict[int, Member] = {}
        self.from_format_1: set[int] = set()
        self._finished = {kind: store.with_finished_runs(kind) for kind in (ALGORITHM, INSTANCE)}
        if not self._finished[ALGORITHM] and not extend:
            store.start_over()  # there is nothing to mix with, so a mended study begins afresh
        self._stored = {
            kind: {member.name: (number, member) for number, member in store.members(kind).items()}
            for kind in self._finished
        }
        # A configuration answers for the runs of those derived from it, even if it has none itself.
        algorithms = self._stored[ALGORITHM]
        descriptions = {one.description for number, one in algorithms.values() if number in self._finished[ALGORITHM]}
        self._finished[ALGORITHM] |= {algorithms[name][0] for name in algorithms if _DERIVED + name in descriptions}
        self.sources = Sources(store, self._home) if self._home else None
        self._checked: set[str] = set()
        self._classes: dict[tuple[str, int], Fingerprint] = {}
        self._earlier = store.settings()
        self.provenance = self._settle(extend)
        self.vouched_for = {name for session in store.history() for name in session["declared_unchanged"]}

    def _settle(self, extend: bool) -> dict[str, Any]:
        design, budget = self._design, self._design.budget
        if callable(budget):
            dimensions = (2, 3, 5, 10, 20, 40)
            budget = f"{[design.budget_for(dimension) for dimension in dimensions]} in the dimensions {dimensions}"
        settings = {"seed": design.seed, "budget": budget, "maximize": design.maximize}
        for name, value in settings.items():
            if self._earlier.get(name, value) != value:
                raise StoreError(
                    f"{self._store.path} holds runs with {name} = {self._earlier[name]}, and the design has {value}. "
                    "Restore it, or use a new store."
                )
        if not extend:
            self._store.abandon_members()
        replicates = max(design.replicates, self._earlier.get("replicates", 1) if extend else 1)
        self._store.set({**settings, "replicates": replicates})
        provenance = {
            **settings,
            "time_limit": design.time_limit,
            "instances": design.instances,
            "replicates": design.replicates,
            "family": design.family,
            "versions": {"pyspot": __version__, "Python": platform.python_version(), "NumPy": np.__version__},
        }
        self._store.note({**provenance, "declared_unchanged": sorted(self._unchanged)})
        return provenance

    def algorithm(self, configuration: Variant) -> int:
        """Enter an algorithm, and return its id."""
        value, owner = configuration.value, configuration.owner
        parameters = {name: _for_json(setting) for name, setting in configuration.parameters.items()}
        is_own = self._home is not None and configuration.derived_from is None
        found = self._fingerprint(value) if is_own else Fingerprint()
        member = Member(
            configuration.name,
            configuration.levels,
            _describe(value) if is_own else _DERIVED + owner,
            found.digest,
            parameters=parameters,
        )
        number = self._enter(ALGORITHM, member, owner, value if is_own else None)
        if is_own:
            self._enrol_sources(owner, f"algorithm {owner!r}", found, number in self._finished[ALGORITHM])
        if self._home is not None:
            self._apply_time_limit(number, configuration)
        return number

    def instance(self, index: int) -> int:
        """Enter an instance of the design, and return its id."""
        problem, _, item = self._design.locate(index)
        levels = {**problem.levels, **(problem.value.levels(item) if item else {})}
        name = self._design.instance_name(index)
        if self.sources is None:
            return self._enter(INSTANCE, Member(name, levels), PROBLEMS, None)
        value = problem.value
        if item is None:
            found, description = self._fingerprint(value, cached_as=problem.name), _describe(value)
        else:
            value = self._pool_item(value, item)
            found, description = self._fingerprint(value), "pool"
        number = self._enter(
            INSTANCE, Member(name, levels, description, found.digest), PROBLEMS, value, None if item else problem.name
        )
        if problem.name not in self._checked:
            self._checked.add(problem.name)
            self._enrol_sources(PROBLEMS, "problem class", found, bool(self._finished[INSTANCE]))
        return number

    def _pool_item(self, pool: Any, name: str) -> Any:
        """What identifies an item. A file counts by its contents."""
        item = pool.items[name]
        if pool.family:
            return [item, pool.levels(name)]
        if self.sources and isinstance(item, str | Path) and os.path.isfile(item):
            self.sources.known_otherwise.add(os.path.abspath(item))
            item = content_digest(Path(item))
        return [item, pool.load]

    def _fingerprint(self, value: Any, version: int = 2, cached_as: str | None = None) -> Fingerprint:
        if cached_as is None:
            return fingerprint(value, self._home or Path(), version)
        if (cached_as, version) not in self._classes:
            self._classes[cached_as, version] = self._fingerprint(value, version)
        return self._classes[cached_as, version]

    def _enter(self, kind: str, member: Member, owner: str, value: Any, cached_as: str | None = None) -> int:
        number, stored = self._stored[kind].get(member.name, (None, member))
        digest = member.fingerprint
        if number is not None and stored.fingerprint_format == 1 and value is not None:
            digest = self._fingerprint(value, 1, cached_as).digest
            self.from_format_1.add(number)
        if number is not None and not is_same(stored.fingerprint, digest) and owner not in self._unchanged:
            if number in self._finished[kind]:
                same_words = stored.description == member.description
                change = "its settings, code or data" if same_words else f"{stored.description} to {member.description}"
                change = (self.sources and self.sources.change(owner)) or change
                raise changed(self._store, f"{kind} {member.name!r}", change, owner)
            self._store.forget_failed_runs(kind, number)
        number = self._store.put_member(kind, member, number)
        self._stored[kind][member.name], self.members[number] = (number, member), member
        return number

    def _enrol_sources(self, owner: str, what: str, found: Fingerprint, has_finished_runs: bool) -> None:
        if self.sources is None:
            return
        if change := self.sources.change(owner):
            if has_finished_runs and owner not in self._unchanged:
                raise changed(self._store, what, change, owner)
            self.sources.forget(owner)
            if not has_finished_runs and owner != PROBLEMS:
                self._store.forget_failed_runs(ALGORITHM, self._stored[ALGORITHM][owner][0])
        self.sources.enrol(owner, found)

    def _apply_time_limit(self, number: int, configuration: Variant) -> None:
        """A limit may come and go, as long as every stored run is what it would be under the present one."""
        limits = [
            self._design.time_limit,
            configuration.value.time_limit if isinstance(configuration.value, Program) else None,
        ]
        limit, setting = min(filter(None, limits), default=None), f"time limit of {configuration.name}"
        earlier = self._earlier.get(setting)
        if number in self.from_format_1:  # which held the design's limit, and had a program's in its fingerprint
            earlier = min(filter(None, [self._earlier.get("time_limit"), limits[1]]), default=None)
        if (limit or np.inf) > (earlier or np.inf):
            self._store.forget_failed_runs(ALGORITHM, number, Status.TIMEOUT)
        elif limit and limit != earlier and configuration.owner not in self._unchanged:
            longest = self._store.longest_finished_run(number)
            if longest > limit:
                change = f"a time limit of {limit:g} s, while a stored run took {longest:.3g} s"
                raise changed(self._store, f"algorithm {configuration.name!r}", change, configuration.owner)
        if limit != self._earlier.get(setting):
            self._store.set({setting: limit})


def _describe(value: Any) -> str:
    text = getattr(value, "__name__", None) or repr(value)
    return type(value).__name__ if " at 0x" in text else text[:500]


def _for_json(setting: Any) -> Any:
    plain = setting.item() if isinstance(setting, np.generic) else setting
    return plain if isinstance(plain, bool | int | float | str | None) else name_of(plain)[:500]
