"""Carrying out a chunk of runs, in whichever process that happens."""

import copy
import math
import pickle
import sys
import time
import traceback
from collections.abc import Sequence
from typing import Any

import numpy as np

from pyspot.algorithms.function import run_each
from pyspot.algorithms.runs import Outcome, Run, RunMany, failure
from pyspot.errors import PyspotError
from pyspot.experiment.design import Design
from pyspot.processes import serve

SLICE = 0.5  # seconds that a chunk should take: the most work that a kill can undo
_MOST_SHARED = 1 << 22  # numbers in the instances that are kept for later runs

Key = Sequence[int]  # algorithm index, instance index, replicate
Record = tuple[int, float, int | None, str, str, float]  # seed, value, evaluations, status, message, seconds


def run_many_of(algorithm: Any) -> RunMany:
    return getattr(algorithm, "run_many", run_each)


def record(seed: int, outcome: Outcome, seconds: float) -> Record:
    if outcome.status == "ok" and math.isnan(outcome.value):
        outcome = failure("nan", "The run's value is NaN.")
    return seed, float(outcome.value), outcome.evaluations, outcome.status, outcome.message, seconds


class Executor:
    def __init__(self, design: Design) -> None:
        self._design = design
        self._shared: dict[int, Any] = {}
        self._held = 0

    def _instance(self, index: int) -> Any:
        """An instance that no earlier run can have changed."""
        if index in self._shared:
            return self._shared[index]
        instance = self._design.instance(index)
        if not getattr(instance, "stateless", False):
            return copy.deepcopy(instance) if self._design.locate(index)[2] else instance  # a pool hands out its own
        if self._held > _MOST_SHARED:
            self._shared, self._held = {}, 0
        self._held += instance.footprint + 200
        return self._shared.setdefault(index, instance)

    def execute(self, keys: Sequence[Key]) -> dict[int, Record]:
        """Records by position. Once the time slice is used up, the remaining runs are left for another chunk."""
        design = self._design
        records: dict[int, Record] = {}
        seeds = design.run_seeds(keys)
        run_many = run_many_of(design.configurations[keys[0][0]].value)
        # Plain functions gain nothing from company, and their instances may be large.
        pending = [[p] for p in reversed(range(len(keys)))] if run_many is run_each else [list(range(len(keys)))]
        start = last = time.perf_counter()
        while pending and (not records or last - start < SLICE):
            batch = pending.pop()
            try:
                runs = [self._run(keys[position], seeds[position]) for position in batch]
                outcomes = dict(run_many(runs))
            except (Exception, SystemExit) as error:
                if len(batch) > 1:  # halve until the run at fault is alone
                    pending += [batch[len(batch) // 2 :], batch[: len(batch) // 2]]
                    continue
                outcomes = {0: failure("error", _explain(error))}
            now = time.perf_counter()
            seconds, last = (now - last) / len(batch), now
            for place, outcome in outcomes.items():
                late = design.time_limit is not None and seconds > design.time_limit
                records[batch[place]] = record(seeds[batch[place]], timed_out(design) if late else outcome, seconds)
        return records

    def _run(self, key: Key, seed: int) -> Run:
        design = self._design
        rng = np.random.Generator(np.random.SFC64(seed))
        return Run(
            design.configurations[key[0]].value, self._instance(key[1]), design.budget, rng, key[2], design.maximize
        )


def timed_out(design: Design) -> Outcome:
    return failure("timeout", f"The run passed its time limit of {design.time_limit:g} s.")


def _explain(error: BaseException) -> str:
    """The error, then the user's frames. Ours differ between processes and would only hide theirs."""
    if isinstance(error, PyspotError):
        return str(error)
    frames = [
        f"\n  {frame.f_code.co_filename}, line {line}, in {frame.f_code.co_name}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not frame.f_globals.get("__name__", "").startswith("pyspot.")
    ]
    return f"{type(error).__name__}: {error}"[:2000] + "".join(frames[-8:])


def main() -> None:
    """A worker: it is sent the pickled design once, then chunks of keys."""
    executors: list[Executor] = []

    def answer(request: Any) -> Any:
        if executors:
            records = executors[0].execute(request)
            sys.stdout.flush()  # the worker is killed when the study ends
            return records
        try:
            executors.append(Executor(pickle.loads(request)))
        except Exception as error:
            return _explain(error)
        return None

    serve(answer)
