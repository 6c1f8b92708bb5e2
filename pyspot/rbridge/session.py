"""The Python side of the bridge: one R process, started on first use and shared under a lock."""

import contextlib
import importlib.util
import os
import subprocess
import threading
from dataclasses import dataclass
from typing import Any

from pyspot.errors import RError, RUnavailableError
from pyspot.processes import Child, ChildDiedError
from pyspot.rbridge import launch

_lock = threading.Lock()
_child: Child | None = None


@dataclass(frozen=True)
class Reply:
    """A value in which R's vectors are arrays and its named lists dicts, and the warnings and messages of the call."""

    value: Any
    findings: tuple[str, ...]


def _forget() -> None:
    """A forked copy of this process must not share the connection."""
    global _child, _lock
    _child, _lock = None, threading.Lock()


os.register_at_fork(after_in_child=_forget)


def _started() -> Child:
    global _child
    if _child is None:
        launch.rscript_path()
        if importlib.util.find_spec("rpy2") is None:
            raise RUnavailableError(f"This needs the Python package rpy2, from pyspot's extra `r`. {launch.ADVICE}")
        # Few default packages, since rpy2 starts R three times. A large heap spares lme4 many collections.
        quick = {"R_DEFAULT_PACKAGES": "utils", "R_NSIZE": "2500000", "R_VSIZE": "128M", "OPENBLAS_NUM_THREADS": "1"}
        _child = Child("pyspot.rbridge.worker", launch.environment() | quick, stdout=subprocess.DEVNULL)
    return _child


def warm_up() -> None:
    """Let R load lme4 while Python does something else."""
    with _lock, contextlib.suppress(RUnavailableError):
        _started()


def call(function: str, **arguments: Any) -> Reply:
    """Call a function from `r_scripts`. Categorical columns become factors."""
    from pyspot.rbridge.frames import from_wire, to_wire

    global _child
    request = function, to_wire(arguments)
    with _lock:
        child = _started()
        try:
            reply = child.ask(request)
        except BaseException as error:  # also Ctrl-C: the child is gone, and the next call starts another
            _child = None
            if isinstance(error, ChildDiedError):
                raise RError(f"The R process {error}. It may have run out of memory.") from None
            raise
    if "unavailable" in reply:
        raise RUnavailableError(f"R could not be started through rpy2: {reply['unavailable']}. {launch.ADVICE}")
    if "missing" in reply:
        raise RUnavailableError(f"This needs the R package {reply['missing'][0]}. {launch.ADVICE}")
    if "error" in reply:
        raise RError(f"R stopped: {reply['error'][0]}")
    return Reply(from_wire(reply.get("value")), tuple(reply["findings"]))
