"""Where chunks run: in this process, in local workers or on a Dask cluster."""

import os
import sys
import threading
import uuid
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from pyspot.algorithms.runs import failure
from pyspot.errors import InputError, StudyError
from pyspot.experiment.design import Design
from pyspot.experiment.execution import SLICE, Executor, Key, Record, record, timed_out
from pyspot.processes import Child, ChildDiedError

Answer = dict[int, Record] | str  # records, or why the worker ended
_TIMEOUT = "timeout"

_lock = threading.Lock()
_children: dict[str, dict[int, Child]] = {}  # by study, then by the thread that uses them
_ended: set[str] = set()


def _ask_child(study: str, payload: bytes, path: list[str], keys: list[Key], timeout: float | None) -> Answer:
    """Run a chunk in this thread's own process, so that a crash or a hang costs nothing else."""
    thread = threading.get_ident()
    with _lock:
        if study in _ended:
            return {}
        own = _children.setdefault(study, {})
        if fresh := thread not in own:
            sys.path.extend(entry for entry in path if entry not in sys.path and os.path.isdir(entry))
            single_threaded = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
            own[thread] = Child("pyspot.experiment.execution", {**single_threaded, **os.environ})
        child = own[thread]
    try:
        if fresh and (problem := child.ask(payload)):
            raise ChildDiedError(problem)
    except ChildDiedError as error:
        raise StudyError(
            f"A worker could not load the design: {error}\nIf a module of yours starts the study when it is imported, "
            'put that call under `if __name__ == "__main__":`. With workers=0 nothing leaves this process.'
        ) from None
    try:
        answer: Answer = child.ask(keys, timeout)
    except (ChildDiedError, TimeoutError) as error:
        with _lock:
            del own[thread]
        return str(error) or _TIMEOUT
    return answer


def _end_children(study: str) -> None:
    with _lock:
        _ended.add(study)
        children = list(_children.pop(study, {}).values())
    for child in children:
        child.end()


class InProcess:
    capacity = 1

    def __init__(self, design: Design) -> None:
        self._executor = Executor(design)

    def submit(self, keys: list[Key]) -> Future[Answer]:
        from threadpoolctl import threadpool_limits

        future: Future[Answer] = Future()
        if not hasattr(self, "_limits"):
            self._limits = threadpool_limits(1)  # as in a worker: threads change the rounding of matrix products
        future.set_result(self._executor.execute(keys))
        return future

    def close(self) -> None:
        if hasattr(self, "_limits"):
            self._limits.restore_original_limits()


class Workers:
    """Threads, here or on Dask workers, each of which drives one worker process."""

    def __init__(self, design: Design, count: int, scheduler: Any = None) -> None:
        import cloudpickle

        try:
            self._payload = cloudpickle.dumps(design)
        except Exception as error:
            raise InputError(
                f"The design cannot be sent to a worker ({error}). Create such objects inside your function, "
                "or run with workers=0."
            ) from None
        self._study = uuid.uuid4().hex
        self._timeout = None if design.time_limit is None else design.time_limit + SLICE + 0.5
        self._count = count
        self._owns_client = isinstance(scheduler, str)
        self._client = _connect(scheduler) if self._owns_client else scheduler
        self._pool = ThreadPoolExecutor(count) if self._client is None else self._client.get_executor(pure=False)

    @property
    def capacity(self) -> int:
        """Chunks in flight. One waits for each thread, so that none idles while results are stored."""
        return 2 * (self._count if self._client is None else max(1, sum(self._client.nthreads().values())))

    def submit(self, keys: list[Key]) -> Future[Answer]:
        path = [os.path.abspath(entry) for entry in sys.path if not entry.startswith((sys.prefix, sys.base_prefix))]
        return self._pool.submit(_ask_child, self._study, self._payload, path, keys, self._timeout)

    def close(self) -> None:
        if self._client is None:
            _end_children(self._study)
        elif self._client.status == "running":
            self._client.run(_end_children, self._study, on_error="ignore")
        self._pool.shutdown(wait=False)
        if self._owns_client:
            self._client.close()


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A scheduler needs Dask. Install the extra `dask`, or the package `distributed`.") from None
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None


def lost_run(design: Design, keys: Sequence[Key], cause: str) -> dict[int, Record]:
    """The record of a single run that took its worker with it."""
    outcome = timed_out(design) if cause == _TIMEOUT else failure("crash", f"The run's process {cause}.")
    return {0: record(design.run_seeds(keys)[0], outcome, 0.0)}
