"""Carrying out a chunk of runs, in whichever process that happens."""

import copy
import numbers
import os
import time
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from pyspot.algorithms.function import run_each
from pyspot.algorithms.recorder import encode_progress
from pyspot.algorithms.runs import Outcome, Run, RunMany, failure
from pyspot.data.run_record import RunRecord
from pyspot.data.status import Status, has_failed
from pyspot.errors import InputError, PyspotError, check_choice
from pyspot.experiment.design import Design, derive_seed
from pyspot.experiment.variants import Variant
from pyspot.experiment.watching import PROBLEMS, Opened, Watcher
from pyspot.processes import Deadline, tell_parent

SLICE = 0.5  # seconds that a chunk should take: the most work that a kill can undo
_GRACE = 0.5  # seconds beyond a time limit, after which a worker is ended
_MOST_SHARED = 1 << 22  # numbers in the instances that are kept for later runs

Key = Sequence[int]  # of a run: the index of its configuration, the index of its instance, and its replicate from 1


class Chunk(NamedTuple):
    """Runs that can be made together, and by index those of their configurations that the design does not have."""

    keys: Sequence[Key]
    added: Mapping[int, Variant]


@dataclass
class Answer:
    """The records of a chunk by position, and the user's files that its runs opened for the first time."""

    records: dict[int, RunRecord] = field(default_factory=dict)
    opened: Opened = field(default_factory=Opened)

    def __getstate__(self) -> tuple[Any, ...]:
        """Plain columns are pickled four times as fast as named tuples."""
        return list(self.records), list(zip(*self.records.values(), strict=True)), self.opened

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        positions, columns, self.opened = state
        self.records = dict(zip(positions, map(RunRecord._make, zip(*columns, strict=True)), strict=True))


class Lost(NamedTuple):
    """Why a worker ended before it answered, and after how long."""

    status: Status
    message: str
    seconds: float


def run_many_of(algorithm: Any) -> RunMany:
    """How runs of this algorithm are made: by its own `run_many`, or one at a time."""
    return getattr(algorithm, "run_many", run_each)


def seed_of(design: Design, configuration: Variant, instance_name: str, replicate: int) -> int:
    """The seed of one run."""
    return derive_seed(design.seed, configuration.seed_name or configuration.name, instance_name, replicate)


def timed_out(limit: float | None) -> str:
    """The message of a run that took too long."""
    return f"The run passed its time limit of {limit:g} s."


class Executor:
    """Makes the runs of one design. Its watcher notes which of the user's files they open."""

    def __init__(self, design: Design, watcher: Watcher) -> None:
        self._design, self._watcher = design, watcher
        self._shared: dict[int, Any] = {}
        self._held = 0
        self._process = os.getpid()

    def execute(self, chunk: Chunk) -> Answer:
        """Once the time slice is used up, the remaining runs are left for another chunk."""
        design, keys, answer = self._design, chunk.keys, Answer()
        configurations = [chunk.added.get(key[0]) or design.configurations[key[0]] for key in keys]
        names = {index: design.instance_name(index) for index in {key[1] for key in keys}}
        seeds = [seed_of(design, one, names[key[1]], key[2]) for one, key in zip(configurations, keys, strict=True)]
        run_many = run_many_of(configurations[0].value)
        # Plain functions gain nothing from company, and their instances may be large.
        pending = [[p] for p in reversed(range(len(keys)))] if run_many is run_each else [list(range(len(keys)))]
        start = time.perf_counter()
        while pending and (not answer.records or time.perf_counter() - start < SLICE):
            batch, runs, error = pending.pop(), [], None
            began = time.perf_counter()
            try:
                self._watcher.owner = PROBLEMS
                runs = [self._run(configurations[p].value, keys[p], seeds[p]) for p in batch]
                self._watcher.owner, began = configurations[batch[0]].owner, time.perf_counter()
                outcomes = self._outcomes(run_many, runs)
                seconds = _seconds_since(began, len(batch))
                for place, outcome in outcomes:
                    answer.records[batch[place]] = self._record(seeds[batch[place]], runs[place], outcome, seconds)
            except (Exception, SystemExit) as raised:
                error = explain(raised)
            self._watcher.owner = None
            if error is not None and len(batch) > 1:  # halve until the run at fault is alone
                pending += [batch[len(batch) // 2 :], batch[: len(batch) // 2]]
            elif error is not None:
                seconds = _seconds_since(began)
                answer.records[batch[0]] = RunRecord(seeds[batch[0]], Status.ERROR, np.nan, seconds, _storable(error))
        answer.opened = self._watcher.take()
        return answer

    def _outcomes(self, run_many: RunMany, runs: list[Run]) -> list[tuple[int, Outcome]]:
        limit = self._design.time_limit
        if limit is not None:
            tell_parent(Deadline(limit + _GRACE if len(runs) == 1 else limit + _GRACE + SLICE))
        try:
            return list(run_many(runs))
        finally:
            if os.getpid() != self._process:  # a solver's fork has returned, and must not answer in our place
                os._exit(0)
            if limit is not None:
                tell_parent(Deadline(None))

    def _instance(self, index: int) -> Any:
        """An instance that no earlier run can have changed."""
        if index in self._shared:
            return self._shared[index]
        instance = self._design.instance(index)
        if not getattr(instance, "stateless", False):
            return copy.deepcopy(instance) if self._design.locate(index).item else instance  # a pool hands out its own
        if self._held > _MOST_SHARED:
            self._shared, self._held = {}, 0
        self._held += instance.footprint + 200
        return self._shared.setdefault(index, instance)

    def _run(self, algorithm: Any, key: Key, seed: int) -> Run:
        design, instance = self._design, self._instance(key[1])
        budget = design.budget
        if budget is not None and not isinstance(budget, int):
            budget = design.budget_for(_dimension(instance))
        return Run(algorithm, instance, budget, np.random.Generator(np.random.SFC64(seed)), key[2], design.maximize)

    def _record(self, seed: int, run: Run, outcome: Outcome, seconds: float) -> RunRecord:
        if self._design.time_limit is not None and seconds > self._design.time_limit:
            outcome = failure(Status.TIMEOUT, timed_out(self._design.time_limit))
        status, value, message = outcome.status, float(outcome.value), outcome.message
        if not isinstance(status, Status):
            check_choice("status of an Outcome", status, [known.value for known in Status])
            status = Status(status)
        if status is Status.OK and has_failed(True, value):
            status, message = Status.NAN, f"The run's value is {'NaN' if value != value else value}."
        trace = outcome.trace
        if trace is not None and not isinstance(trace, bytes):
            trace = encode_progress(trace, run.maximize)
        return RunRecord(
            seed,
            status,
            value,
            seconds,
            message and _storable(message),
            None if outcome.evaluations is None else int(outcome.evaluations),
            _dimension(run.instance),
            _numbers(outcome.responses) if outcome.responses else None,
            trace or None,
        )


def _seconds_since(start: float, runs: int = 1) -> float:
    """Each run's share. Further digits would be noise, and slow to write."""
    return float(f"{(time.perf_counter() - start) / runs:.5g}")


def _dimension(instance: Any) -> int | None:
    dimension = getattr(instance, "dimension", None)
    return int(dimension) if isinstance(dimension, (int, np.integer)) else None


def _numbers(responses: Mapping[str, Any]) -> dict[str, float]:
    for name, value in responses.items():
        if not isinstance(value, numbers.Real | np.bool_):
            raise InputError(f"The further response {name!r} must be a number, not {type(value).__name__}.")
    return {_storable(name): float(value) for name, value in responses.items()}


def _storable(text: object) -> str:
    """A file's name or a program's output can hold halves of characters, which SQLite refuses."""
    return str(text).encode(errors="backslashreplace").decode()


def explain(error: BaseException) -> str:
    """The error, then the user's frames. Ours differ between processes and would only hide theirs."""
    if isinstance(error, PyspotError):
        return str(error)
    frames = [
        f"\n  {frame.f_code.co_filename}, line {line}, in {frame.f_code.co_name}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not frame.f_globals.get("__name__", "").startswith("pyspot.")
    ]
    return f"{type(error).__name__}: {error}"[:2000] + "".join(frames[-8:])
