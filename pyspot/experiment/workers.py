"""Where chunks run on this machine: in this process, or in workers that threads drive."""

import os
import sys
import threading
import time
import uuid
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any, Protocol

from pyspot.data.status import Status
from pyspot.errors import InputError, StudyError
from pyspot.experiment.design import Design
from pyspot.experiment.execution import Answer, Chunk, Executor, Key, Lost
from pyspot.experiment.watching import Watcher
from pyspot.experiment.worker import Job
from pyspot.options import option
from pyspot.processes import Child, ChildDiedError, one_thread


class Workers(Protocol):
    """What the runner needs of any place where runs are made."""

    @property
    def capacity(self) -> int:
        """How many chunks should be in flight."""

    def submit(self, chunk: Chunk) -> Future[Any]:
        """Start a chunk."""

    def answer(self, future: Future[Any]) -> Answer | Lost:
        """What became of a chunk that is done."""

    def close(self) -> None:
        """End every process of the study."""


class InProcess:
    """Runs in the calling process, where a debugger can see them."""

    capacity = 1

    def __init__(self, design: Design, watch: bool) -> None:
        from threadpoolctl import threadpool_limits

        self._executor, self._stack = Executor(design, Watcher(watch)), ExitStack()
        self._stack.enter_context(threadpool_limits(1))
        for name, value in one_thread().items():  # for libraries that are loaded later
            self._stack.callback(_restore, name, os.environ.get(name))
            os.environ[name] = value

    def submit(self, chunk: Chunk) -> Future[Any]:
        """Make the runs at once."""
        future: Future[Answer] = Future()
        future.set_result(self._executor.execute(chunk))
        return future

    def answer(self, future: Future[Answer]) -> Answer:
        """The chunk's records."""
        return future.result()

    def close(self) -> None:
        """Give linear algebra its threads back."""
        self._stack.close()


def _restore(name: str, value: str | None) -> None:
    if value is None:
        os.environ.pop(name, None)
    else:
        os.environ[name] = value


class LocalWorkers:
    """Threads, each of which drives one worker process."""

    def __init__(self, design: Design, watch: bool, count: int) -> None:
        self._job, self._study = job_for(design, watch), uuid.uuid4().hex
        self._threads = ThreadPoolExecutor(count)
        self.capacity = 2 * count  # one chunk waits for each thread, so that none idles while results are stored

    def submit(self, chunk: Chunk) -> Future[Any]:
        """Queue a chunk."""
        return self._threads.submit(ask_worker, self._study, self._job, chunk.keys, pickled(dict(chunk.added)))

    def answer(self, future: Future[Answer | Lost]) -> Answer | Lost:
        """The chunk's records, or why its worker ended."""
        return future.result()

    def close(self) -> None:
        """End the workers."""
        end_workers(self._study)
        self._threads.shutdown(wait=False)


def pickled(value: object) -> bytes:
    """Also lambdas, and the functions of a script or a notebook."""
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps(value))
    except Exception as error:
        raise InputError(
            f"The design cannot be sent to a worker ({error}). Create such objects inside your function, "
            f"or run with {option('workers', 0)}."
        ) from None


def job_for(design: Design, watch: bool) -> Job:
    """What a worker needs to know about this design and this process."""
    path = [os.path.abspath(entry) for entry in sys.path if not entry.startswith((sys.prefix, sys.base_prefix))]
    return Job(pickled(design), watch, getattr(sys.modules["__main__"], "__file__", None), path, one_thread())


_lock = threading.Lock()
_children: dict[str, dict[int, Child]] = {}  # by study, then by the thread that drives them
_ended: set[str] = set()


def ask_worker(study: str, job: Job, keys: Sequence[Key], added: bytes) -> Answer | Lost:
    """Run a chunk in this thread's own process, so that a crash or a hang costs nothing else."""
    thread = threading.get_ident()
    with _lock:
        if study in _ended:
            return Answer()
        children = _children.setdefault(study, {})
        is_new = thread not in children
        if is_new:
            sys.path.extend(entry for entry in job.path if entry not in sys.path and os.path.isdir(entry))
            children[thread] = Child("pyspot.experiment.worker", {**os.environ, **job.environment})
        child = children[thread]
    if is_new:
        _start(child, job)
    start = time.perf_counter()
    try:
        answer: Answer = child.ask((keys, added))
    except (ChildDiedError, TimeoutError) as error:
        with _lock:
            del children[thread]
        status = Status.TIMEOUT if isinstance(error, TimeoutError) else Status.CRASH
        return Lost(status, f"The run's process {error}.", time.perf_counter() - start)
    return answer


def _start(child: Child, job: Job) -> None:
    try:
        problem = child.ask(job)
    except ChildDiedError as error:
        problem = f"it {error}"
    if problem:
        raise StudyError(
            f"A worker could not load the design: {problem}\nIf a module of yours starts the study when it is "
            'imported, put that call under `if __name__ == "__main__":`. With 0 workers nothing leaves this process.'
        )


def end_workers(study: str) -> None:
    """End this process's workers for a study, and start no more."""
    with _lock:
        _ended.add(study)
        children = list(_children.pop(study, {}).values())
    for child in children:
        child.end()
