"""Chunks on a Dask cluster. Each of Dask's threads drives one worker process of ours."""

import asyncio
import sys
import threading
import time
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from typing import Any

from pyspot.data.status import Status
from pyspot.errors import InputError, PyspotError, StudyError
from pyspot.experiment.design import Design
from pyspot.experiment.execution import Answer, Chunk, Key, Lost
from pyspot.experiment.worker import Job
from pyspot.experiment.workers import ask_worker, end_workers, job_for, pickled


class Cluster:
    """The workers of a Dask scheduler, given by its address or by a client."""

    def __init__(self, design: Design, watch: bool, scheduler: Any) -> None:
        self._job, self._study = job_for(design, watch), f"pyspot-{uuid.uuid4().hex}"
        self._owns_client = isinstance(scheduler, str)
        self._client = _connect(scheduler) if self._owns_client else scheduler
        self._threads, self._counted = -1, 0.0
        with _scheduler_needed():
            # The scheduler forgets this task when its client is gone, however that happens. Workers look for it.
            self._sign_of_life = self._client.submit(int, key=self._study)
            self._executor = self._client.get_executor(pure=False)

    @property
    def capacity(self) -> int:
        """Two chunks for each thread that the cluster has now."""
        if time.monotonic() - self._counted > 1:
            with _scheduler_needed():
                if self._client.status != "running":
                    raise CancelledError
                threads = sum(self._client.nthreads().values())
            if not threads and self._threads:
                print("The Dask scheduler has no workers. The study goes on when one joins.", file=sys.stderr)
            self._threads, self._counted = threads, time.monotonic()
        return 2 * max(1, self._threads)

    def submit(self, chunk: Chunk) -> Future[Any]:
        """Queue a chunk."""
        with _scheduler_needed():
            future: Future[Any] = self._executor.submit(
                _on_dask, self._study, _Parcel(self._job, chunk.keys, pickled(dict(chunk.added)))
            )
        return future

    def answer(self, future: Future[Answer | Lost]) -> Answer | Lost:
        """The chunk's records, or why it was lost."""
        from distributed import KilledWorker

        with _scheduler_needed():
            try:
                return future.result()
            except KilledWorker:
                return Lost(Status.CRASH, "Each Dask worker that took the run died.", 0.0)

    def close(self) -> None:
        """Let the workers see that the study has ended."""
        with suppress(Exception):  # the scheduler may be gone
            self._sign_of_life.release()
            self._executor.shutdown(wait=False)
            if self._owns_client:
                self._client.close(timeout=5)


class _Parcel:
    """Dask would search bare lists and tuples, element by element, for futures."""

    def __init__(self, job: Job, keys: Sequence[Key], added: bytes) -> None:
        self.job, self.keys, self.added = job, keys, added


@contextmanager
def _scheduler_needed() -> Iterator[None]:
    try:
        yield
    except PyspotError:
        raise
    except (Exception, asyncio.CancelledError) as error:
        cause = f"{type(error).__name__}: {error}".splitlines()[0].rstrip(": ")
        raise StudyError(
            f"The Dask scheduler is gone, or cannot run the study ({cause}). Finished runs are stored. Once it is "
            "back, the same command resumes."
        ) from None


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A scheduler needs Dask. Install the extra `dask`, or the package `distributed`.") from None
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None


_followed: dict[str, threading.Thread] = {}


def _on_dask(study: str, parcel: _Parcel) -> Answer | Lost:
    from distributed import get_worker

    follower = threading.Thread(target=_follow, args=(get_worker(), study), daemon=True)
    if _followed.setdefault(study, follower) is follower:
        follower.start()
    return ask_worker(study, parcel.job, parcel.keys, parcel.added)


def _follow(dask_worker: Any, study: str) -> None:
    """End the study's processes on this Dask worker once the scheduler has forgotten the study."""

    async def is_known() -> bool:
        return bool((await dask_worker.scheduler.get_task_status(keys=[study]))[study])

    while dask_worker.status.name not in ("closing", "closed", "failed"):
        time.sleep(1)
        with suppress(Exception, asyncio.CancelledError):  # no answer is no proof
            if not asyncio.run_coroutine_threadsafe(is_known(), dask_worker.loop.asyncio_loop).result(10):
                break
    end_workers(study)
