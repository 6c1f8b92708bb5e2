"""The runner: it computes the runs that a store lacks, in chunks, and stores each chunk as it finishes."""

import os
import platform
import sys
from collections import defaultdict, deque
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from tqdm import tqdm

from pyspot.arrays import Floats, Ints
from pyspot.data import Results
from pyspot.errors import InputError, StudyError, check_choice, check_count
from pyspot.experiment.design import Design
from pyspot.experiment.execution import SLICE, Key, Record, run_many_of
from pyspot.experiment.fingerprint import fingerprint, item_fingerprint
from pyspot.experiment.workers import Answer, InProcess, Workers, lost_run
from pyspot.io.store import Member, Store, to_results
from pyspot.version import __version__

_MAX_CHUNK = 4096
_ABSENT, _FAILED, _FINISHED = 0, 1, 2


@dataclass
class _Lane:
    """Waiting runs that can share a chunk and should take similar times."""

    keys: Ints
    taken: int = 0
    size: int = 1
    returned: deque[Key] = field(default_factory=deque)
    suspects: deque[Key] = field(default_factory=deque)  # from a chunk whose worker died: they run alone

    def __len__(self) -> int:
        return len(self.keys) - self.taken + len(self.returned) + len(self.suspects)

    def take(self, most: int) -> list[Key]:
        if self.suspects:
            return [self.suspects.popleft()]
        size = min(self.size, most)
        chunk = [self.returned.popleft() for _ in range(min(size, len(self.returned)))]
        fresh = self.keys[self.taken : self.taken + size - len(chunk)].tolist()
        self.taken += len(fresh)
        return chunk + list(fresh)

    def learn(self, records: Sequence[Record]) -> None:
        seconds = sum(record[-1] for record in records)
        self.size = int(max(1, min(_MAX_CHUNK, 64 * len(records), len(records) * SLICE / max(seconds, 1e-9))))


class Runner:
    """An open study. `run` uses it once, and a race once for each instance. The keywords are those of `run`."""

    def __init__(
        self,
        design: Design,
        *,
        store: str | os.PathLike[str] | None = None,
        workers: int | None = None,
        scheduler: Any = None,
        retry_failed: bool = False,
        unchanged: Sequence[str] = (),
    ) -> None:
        if not isinstance(design, Design):
            raise InputError(f"Expected a Design, not {type(design).__name__}.")
        if workers is None:
            workers = int(store is not None or design.time_limit is not None)
        check_count("workers", workers, 0, 1024)
        unchanged = [unchanged] if isinstance(unchanged, str) else list(unchanged)
        for name in unchanged:
            check_choice("algorithm", name, ["problems", *(one.name for one in design.configurations)])
        self.design = design
        self._members = _members(design, identify=store is not None)
        settings = {name: getattr(design, name) for name in ("seed", "budget", "maximize", "time_limit")}
        versions = {"pyspot": __version__, "Python": platform.python_version(), "NumPy": np.__version__}
        sizes = {"instances": design.instances, "replicates": design.replicates}
        self._provenance = {**settings, **sizes, "versions": versions}
        with ExitStack() as stack:
            self._store = Store(None if store is None else Path(store))
            stack.callback(self._store.close)
            self._ids = self._store.enrol(settings, self._members, self._provenance, unchanged)
            self._load(retry_failed)
            isolated = workers or scheduler is not None
            self._pool = Workers(design, workers or 1, scheduler) if isolated else InProcess(design)
            stack.callback(self._pool.close)
            self._stack = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def _load(self, retry_failed: bool) -> None:
        design, stored = self.design, self._store.runs()
        shape = len(design.configurations), design.instance_count, design.replicates
        self._state, self._values = np.full(shape, _ABSENT, dtype=np.int8), np.full(shape, np.nan)
        a, i = (pd.Index(self._ids[kind]).get_indexer(pd.Index(stored[kind])) for kind in ("algorithm", "instance"))
        r = stored["replicate"].to_numpy() - 1
        ours = (a >= 0) & (i >= 0) & (r < design.replicates)
        finished = (stored["status"] == "ok").to_numpy()[ours]
        self._state[a[ours], i[ours], r[ours]] = np.where(finished, _FINISHED, _ABSENT if retry_failed else _FAILED)
        self._values[a[ours], i[ours], r[ours]] = np.where(finished, stored["value"].to_numpy()[ours], np.nan)
        self._any_finished, self._failures = bool(finished.any()), 0
        self._first_failure = ""

    def compute(self, algorithms: Sequence[int], instances: Sequence[int], progress: bool | None = False) -> Floats:
        """Make the missing runs. Returns values [algorithm, instance, replicate], NaN where a run failed."""
        block = np.ix_(algorithms, instances)
        # Replicates vary slowest: a study that is stopped early then covers as many instances as it can.
        r, i, a = np.nonzero(self._state[block].T == _ABSENT)
        keys = np.column_stack([np.asarray(algorithms)[a], np.asarray(instances)[i], r + 1])
        total = len(algorithms) * len(instances) * self.design.replicates
        hidden = None if progress is None else not progress  # None: tqdm shows it on a terminal only
        if progress is None and "ipykernel" in sys.modules:
            hidden = False
        with tqdm(total=total, initial=total - len(keys), unit="run", disable=hidden, smoothing=0) as bar:
            self._drain(self._lanes(keys), bar)
        return np.asarray(self._values[block])

    def _lanes(self, keys: Ints) -> list[_Lane]:
        together: dict[Any, int] = defaultdict(lambda: len(together))
        algorithms = [configuration.value for configuration in self.design.configurations]
        kinds = np.array(
            [together[run_many_of(one) if hasattr(one, "run_many") else a] for a, one in enumerate(algorithms)]
        )
        classes = len(self.design.classes)
        lanes = pd.Series(kinds[keys[:, 0]] * classes + keys[:, 1] % classes)
        return [_Lane(keys[rows]) for rows in lanes.groupby(lanes).indices.values()]

    def _drain(self, lanes: list[_Lane], bar: Any) -> None:
        flying: dict[Future[Answer], tuple[_Lane, list[Key]]] = {}
        try:
            while flying or any(lanes):
                capacity = self._pool.capacity
                while len(flying) < capacity and (waiting := [lane for lane in lanes if lane]):
                    lane = min(waiting, key=lambda lane: lane.taken / len(lane.keys))
                    # Chunks shrink towards the end, so that the workers finish together.
                    keys = lane.take(-(-sum(map(len, waiting)) // capacity))
                    flying[self._pool.submit(keys)] = lane, keys
                for future in wait(flying, return_when=FIRST_COMPLETED).done:
                    bar.update(self._accept(*flying[future], future.result()))
                    del flying[future]
                self._stop_if_hopeless(max(10, 3 * len(self.design.configurations)))
        except KeyboardInterrupt:
            for future, (lane, keys) in flying.items():
                if future.done() and not future.exception():
                    self._accept(lane, keys, future.result())
            raise

    def _accept(self, lane: _Lane, keys: list[Key], answer: Answer) -> int:
        if isinstance(answer, str):
            if len(keys) > 1:
                lane.suspects.extend(keys)
                return 0
            answer = lost_run(self.design, keys, answer)
        elif answer:
            lane.learn(list(answer.values()))
        algorithms, instances = self._ids["algorithm"], self._ids["instance"]
        done = [keys[position] for position in answer]
        self._store.add(
            (algorithms[a], instances[i], r, *own) for (a, i, r), own in zip(done, answer.values(), strict=True)
        )
        lane.returned.extend(key for position, key in enumerate(keys) if position not in answer)
        for (a, i, r), (_, value, _, status, message, _) in zip(done, answer.values(), strict=True):
            if status == "ok":
                self._state[a, i, r - 1], self._values[a, i, r - 1], self._any_finished = _FINISHED, value, True
            else:
                self._state[a, i, r - 1] = _FAILED
                self._failures += 1
                where = f"{self.design.configurations[a].name} on instance {self.design.instance_name(i)}"
                self._first_failure = self._first_failure or f"{where} ({status}): {message}"
        return len(answer)

    def _stop_if_hopeless(self, failures: int) -> None:
        if not self._any_finished and self._failures >= failures:
            raise StudyError(f"All {self._failures} runs so far have failed. The first was {self._first_failure}")

    def results(self, algorithms: Sequence[int], instances: Sequence[int], **roles: Any) -> Results:
        self._stop_if_hopeless(1)
        runs = self._store.runs()
        members = (
            {self._ids[kind][index]: self._members[kind][index] for index in indices}
            for kind, indices in (("algorithm", algorithms), ("instance", instances))
        )
        runs = runs[runs["replicate"] <= self.design.replicates]
        return to_results(runs, next(members), next(members), self._provenance, **roles)


def _members(design: Design, identify: bool) -> dict[str, list[Member]]:
    """Fingerprints only matter to a store that outlives the call."""

    def describe(value: Any) -> tuple[str, str]:
        text = getattr(value, "__name__", None) or repr(value)
        return (type(value).__name__ if " at 0x" in text else text[:500], fingerprint(value)) if identify else ("", "")

    algorithms = [Member(one.name, one.levels, *describe(one.value)) for one in design.configurations]
    classes: dict[str, tuple[str, str]] = {}
    instances = []
    for index in range(design.instance_count):
        problem, _, item = design.locate(index)
        if item is not None and identify:
            identity = "pool", item_fingerprint(problem.value.items[item], problem.value.load)
        else:
            identity = classes.get(problem.name) or classes.setdefault(problem.name, describe(problem.value))
        instances.append(Member(design.instance_name(index), problem.levels, *identity))
    return {"algorithm": algorithms, "instance": instances}


def run(
    design: Design,
    *,
    store: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    retry_failed: bool = False,
    unchanged: Sequence[str] = (),
    progress: bool | None = None,
) -> Results:
    """Carry out a design and return one row per run. A run that fails is recorded, and the study goes on.

    Args:
        store: a SQLite file. Runs that it holds are not computed again.
        workers: worker processes, or 0 to run in this process. The default is 1 with a store or a time limit, so that
            a crash costs one run, and otherwise 0.
        scheduler: the address of a Dask scheduler, or a Dask client.
        retry_failed: run again what failed before.
        unchanged: names of algorithms, or "problems", whose edits cannot alter a finished run.
        progress: whether to show a progress bar. By default, on a terminal and in a notebook.
    """
    options = {"store": store, "workers": workers, "scheduler": scheduler, "retry_failed": retry_failed}
    with Runner(design, unchanged=unchanged, **options) as runner:
        everything = range(len(design.configurations)), range(design.instance_count)
        runner.compute(*everything, progress)
        return runner.results(*everything)
