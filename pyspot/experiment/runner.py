"""The runner: it evaluates the runs that it is asked for, and makes only those that its store lacks."""

import os
import sys
from collections.abc import Hashable, Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self, TypedDict, Unpack

import numpy as np
import pandas as pd
from tqdm import tqdm

from pyspot.arrays import Floats, Ints
from pyspot.data import Results, Status
from pyspot.data.run_record import RunRecord
from pyspot.errors import InputError, StudyError, check_choice, check_count
from pyspot.experiment.changes import replay
from pyspot.experiment.changes.enrolment import Enrolment, changed
from pyspot.experiment.cluster import Cluster
from pyspot.experiment.design import Design
from pyspot.experiment.execution import Answer, Chunk, Key, Lost, run_many_of, seed_of, timed_out
from pyspot.experiment.scheduling import Lane, Pace, drain
from pyspot.experiment.variants import Variant
from pyspot.experiment.watching import PROBLEMS
from pyspot.experiment.workers import InProcess, LocalWorkers, Workers
from pyspot.io.reading import as_results
from pyspot.io.store import Store
from pyspot.options import option


class Running(TypedDict, total=False):
    """The keywords of every function that makes runs.

    Args:
        store: a SQLite file. Runs that it holds are not made again, so the same call resumes.
        workers: worker processes, or 0 to run in this process. The default is 1 with a store or a time limit, so that
            a crash costs one run, and otherwise 0.
        scheduler: the address of a Dask scheduler, or a Dask client.
        retry_failed: make the runs again that failed before.
        unchanged: names of algorithms, or "problems", whose edits cannot alter a finished run.
    """

    store: str | os.PathLike[str] | None
    workers: int | None
    scheduler: Any
    retry_failed: bool
    unchanged: str | Sequence[str]


def progress_bar(total: int, shown: bool | None) -> Any:
    """By default it is shown on a terminal and in a notebook."""
    if shown is None and "ipykernel" not in sys.modules:
        return tqdm(total=total, unit="run", disable=None, smoothing=0)
    return tqdm(total=total, unit="run", disable=shown is False, smoothing=0)


def block(configurations: Iterable[int], instances: Iterable[int], replicates: int) -> Ints:
    """The keys of all these runs. Replicates vary slowest, so that a study that stops early covers many instances."""
    axes = np.meshgrid(np.arange(1, replicates + 1), list(instances), list(configurations), indexing="ij")
    return np.column_stack([axis.ravel() for axis in reversed(axes)])


class Runner:
    """An open study. A design, a race and a tuner ask it for runs, and so share workers, Dask and resuming.

    It starts with the design's configurations, takes more at any time, and draws instances of any index. With
    `extend`, what the store already holds stays part of its current design.
    """

    def __init__(self, design: Design, *, extend: bool = False, **options: Unpack[Running]) -> None:
        if not isinstance(design, Design):
            raise InputError(f"Expected a Design, not {type(design).__name__}.")
        path, workers = options.get("store"), options.get("workers")
        if workers is None:
            workers = int(path is not None or design.time_limit is not None)
        check_count(option("workers"), workers, 0, 1024)
        unchanged = options.get("unchanged", ())
        unchanged = [unchanged] if isinstance(unchanged, str) else list(unchanged)
        for name in unchanged:
            check_choice("algorithm", name, [PROBLEMS, *(one.name for one in design.configurations)])
        self.design, self.configurations = design, list(design.configurations)
        self._retry_failed = options.get("retry_failed", False)
        self._paces: dict[Hashable, Pace] = {}
        self._failures, self._first_failure, self._any_finished = 0, "", False
        self._replicates = design.replicates
        with ExitStack() as stack:
            self._store = Store(None if path is None else Path(path))
            stack.callback(self._store.close)
            self._workers = _workers(design, path is not None, workers, options.get("scheduler"))
            stack.callback(self._workers.close)
            with self._store.transaction():  # a design that is refused leaves no trace
                self._enrolment = Enrolment(self._store, design, unchanged, extend)
                self._instance_ids = {index: self._enrolment.instance(index) for index in range(design.instance_count)}
                self._algorithm_ids = [self._enrolment.algorithm(one) for one in self.configurations]
                self._replay()
            self._stack = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def store(self) -> Store:
        """The open store, in which a client may keep settings of its own."""
        return self._store

    def add(self, configurations: Sequence[Variant]) -> list[int]:
        """Take further configurations, and return their indices. Their names must be new."""
        with self._store.transaction():
            self._algorithm_ids += [self._enrolment.algorithm(one) for one in configurations]
        self.configurations += configurations
        return list(range(len(self.configurations) - len(configurations), len(self.configurations)))

    def evaluate(self, keys: Ints, bar: Any = None) -> Floats:
        """The values of runs, given as rows (configuration, instance, replicate). A failed run has NaN."""
        self.complete(keys, bar)
        return self._store.look_up(self._ids(keys))[1]

    def complete(self, keys: Ints, bar: Any = None) -> None:
        """Make those of these runs that the store lacks."""
        stored, values = self._store.look_up(self._ids(keys))
        self._any_finished |= not np.isnan(values).all()
        missing = np.isnan(values) if self._retry_failed else ~stored
        if bar is not None:
            bar.update(int((~missing).sum()))
        if not missing.any():
            return

        def accept(chunk: list[Key], answer: Answer | Lost) -> None:
            count = self._store_runs(chunk, self._records(chunk, answer))
            if bar is not None:
                bar.update(count)

        drain(self._lanes(keys[missing]), self._workers, self._chunk, accept)

    def results(self, configurations: Iterable[int], instances: Iterable[int], **options: Any) -> Results:
        """The stored runs of these configurations on these instances. `options` are those of `read_results`."""
        self.stop_if_hopeless(1)
        members = self._enrolment.members
        algorithm_ids = [self._algorithm_ids[index] for index in configurations]
        instance_ids = [self._instance_ids[index] for index in instances]
        algorithms, places = ({number: members[number] for number in ids} for ids in (algorithm_ids, instance_ids))
        return as_results(self._store.table(algorithms, places, self._replicates, self._enrolment.provenance), options)

    def stop_if_hopeless(self, failures: int) -> None:
        """Raise a StudyError if this many runs have failed, and none has finished."""
        if not self._any_finished and self._failures >= failures:
            raise StudyError(f"All {self._failures} runs so far have failed. The first was {self._first_failure}")

    def _ids(self, keys: Ints) -> Ints:
        """The keys as the store knows them. Instances and replicates beyond the design's are entered there now."""
        instances, which = np.unique(keys[:, 1], return_inverse=True)
        with self._store.transaction():
            for index in instances.tolist():
                if index not in self._instance_ids:
                    self._instance_ids[index] = self._enrolment.instance(index)
            if keys[:, 2].max() > self._replicates:
                self._replicates = int(keys[:, 2].max())
                self._store.set({"replicates": max(self._replicates, self._store.settings()["replicates"])})
        instance_ids = np.array([self._instance_ids[index] for index in instances.tolist()])
        return np.column_stack([np.array(self._algorithm_ids)[keys[:, 0]], instance_ids[which], keys[:, 2]])

    def _lanes(self, keys: Ints) -> list[Lane]:
        """Runs share a lane if they have the same problem class, and the same code or its `run_many`."""
        present, which = np.unique(keys[:, 0], return_inverse=True)
        configurations = [self.configurations[index] for index in present]
        kinds = [run_many_of(one.value) if hasattr(one.value, "run_many") else one.owner for one in configurations]
        distinct = list(dict.fromkeys(kinds))
        classes = len(self.design.classes)
        codes = pd.Series(np.array([distinct.index(kind) for kind in kinds])[which] * classes + keys[:, 1] % classes)
        lanes = []
        for rows in codes.groupby(codes).indices.values():
            kind, problem = divmod(int(codes.iloc[rows[0]]), classes)
            lanes.append(Lane(keys[rows], self._paces.setdefault((distinct[kind], problem), Pace())))
        return lanes

    def _chunk(self, keys: list[Key]) -> Chunk:
        designed = len(self.design.configurations)
        return Chunk(keys, {key[0]: self.configurations[key[0]] for key in keys if key[0] >= designed})

    def _records(self, keys: list[Key], answer: Answer | Lost) -> dict[int, RunRecord]:
        if isinstance(answer, Lost):
            ((configuration, instance, replicate),) = keys
            seed = seed_of(
                self.design, self.configurations[configuration], self.design.instance_name(instance), replicate
            )
            message = timed_out(self.design.time_limit) if answer.status == Status.TIMEOUT else answer.message
            return {0: RunRecord(seed, answer.status, np.nan, answer.seconds, message)}
        if sources := self._enrolment.sources:
            owners = {self.configurations[index].owner for index in {keys[position][0] for position in answer.records}}
            sources.after_runs({PROBLEMS, *owners}, answer.opened)
        return answer.records

    def _store_runs(self, keys: list[Key], records: dict[int, RunRecord]) -> int:
        algorithms, instances = self._algorithm_ids, self._instance_ids
        ids = ((algorithms[a], instances[i], replicate) for a, i, replicate in map(keys.__getitem__, records))
        self._store.add(zip(ids, records.values(), strict=True))
        failed = [(keys[position], record) for position, record in records.items() if record.status != Status.OK]
        self._any_finished |= len(failed) < len(records)
        self._failures += len(failed)
        if failed and not self._first_failure:
            (configuration, instance, _), record = failed[0]
            where = f"{self.configurations[configuration].name} on instance {self.design.instance_name(instance)}"
            self._first_failure = f"{where} ({record.status}): {record.message}"
        self.stop_if_hopeless(max(10, 3 * len(self.configurations)))
        return len(records)

    def _replay(self) -> None:
        """Make each algorithm's quickest stored run again, and refuse to go on if it ends otherwise."""
        enrolment = self._enrolment
        if enrolment.sources is None or PROBLEMS in enrolment.vouched_for:
            return
        exempt = enrolment.vouched_for | enrolment.sources.on_the_clock
        algorithm_of = {
            number: index
            for index, number in enumerate(self._algorithm_ids)
            if self.configurations[index].name not in exempt and number not in enrolment.from_format_1
        }
        instance_of = {number: index for index, number in self._instance_ids.items()}
        stored: dict[Key, RunRecord] = {
            (algorithm_of[algorithm], instance_of[instance], replicate): record
            for (algorithm, instance, replicate), record in self._store.quickest_finished_runs(instance_of).items()
            if algorithm in algorithm_of
        }
        if stored and (found := replay.first_change(stored, self._make)):
            name = self.configurations[found[0][0]].name
            raise changed(self._store, f"algorithm {name!r}, a library or the problem class", found[1], name)

    def _make(self, keys: list[Key]) -> list[RunRecord]:
        """Runs that are not stored."""
        made: dict[Key, RunRecord] = {}

        def accept(chunk: list[Key], answer: Answer | Lost) -> None:
            made.update({tuple(chunk[position]): record for position, record in self._records(chunk, answer).items()})

        drain(self._lanes(np.array(keys).reshape(-1, 3)), self._workers, self._chunk, accept)
        return [made[key] for key in keys]


def _workers(design: Design, watch: bool, count: int, scheduler: Any) -> Workers:
    if scheduler is not None:
        return Cluster(design, watch, scheduler)
    return LocalWorkers(design, watch, count) if count else InProcess(design, watch)
