"""A worker process. It is sent the design once, and then chunks of runs."""

import gc
import multiprocessing
import pickle
import sys
import types
from typing import Any, NamedTuple

from pyspot.experiment.execution import Chunk, Executor, explain
from pyspot.experiment.watching import EVERYONE, Watcher
from pyspot.processes import serve


class Job(NamedTuple):
    """All that it takes to start a worker, here or on another machine.

    Attributes:
        design: pickled, since only the worker should import the user's modules.
        watch: whether to report the files that runs open.
        script: the file of the caller's main module, if it has one.
        path, environment: to add to those of the machine.
    """

    design: bytes
    watch: bool
    script: str | None
    path: list[str]
    environment: dict[str, str]


def _load(job: Job) -> Executor:
    watcher = Watcher(job.watch)
    watcher.owner = EVERYONE
    design = pickle.loads(job.design)
    watcher.owner = None
    if b"__main__" in job.design:
        _adopt_script(job.script)
    gc.freeze()  # or the collector would go through the libraries again for every few thousand runs
    return Executor(design, watcher)


def _adopt_script(script: str | None) -> None:
    """Make the script's functions and classes findable by name, as `multiprocessing` needs them to be."""
    main = sys.modules["__main__"]
    for found in gc.get_objects():
        is_definition = issubclass(type(found), types.FunctionType | type)
        if is_definition and getattr(found, "__module__", None) == "__main__" and found.__qualname__.isidentifier():
            setattr(main, found.__qualname__, found)
    if script:
        main.__file__ = script
    multiprocessing.set_start_method("fork", force=True)  # any other method would import the script again


def main() -> None:
    """Answer a Job with None or with why it cannot be loaded, and then each chunk with its records."""
    executors: list[Executor] = []

    def answer(request: Any) -> Any:
        if not executors:
            try:
                executors.append(_load(request))
            except Exception as error:
                return explain(error)
            return None
        keys, added = request
        found = executors[0].execute(Chunk(keys, pickle.loads(added)))
        sys.stdout.flush()  # the worker is killed when the study ends
        return found

    serve(answer)
