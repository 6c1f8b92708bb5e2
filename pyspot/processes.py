"""Child processes that never outlive their parent."""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe
from typing import Any

# The watchdog reads the id of a session, and waits for a word or for its input to close, which also happens after
# `kill -9`. Then it ends the session's first process group and, unless told that the command has finished, all others
# that /proc shows in that session. GNU timeout, for one, makes a group of its own.
_WATCHDOG = """
read session || exit
read word
kill -9 -$session
[ "$word" = finished ] && exit
for file in /proc/[0-9]*/stat; do
  read -r line < $file || continue
  set -- ${line##*) }
  [ "$4" = $session ] && kill -9 -$3
done
"""
_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "BLIS_NUM_THREADS",
)
_SET_ASIDE = "PYSPOT_PROGRAM_"


def one_thread() -> dict[str, str]:
    """Variables that keep linear algebra in Python on one thread, since more would change its rounding.

    What the user has exported is set aside for `program_environment`.
    """
    exported = program_environment()
    return dict.fromkeys(_THREAD_VARIABLES, "1") | {_SET_ASIDE + name: exported[name] for name in _THREAD_VARIABLES}


def program_environment() -> dict[str, str]:
    """For an external program: the threads that the user has exported and otherwise one, wherever the run happens."""
    threads = {name: os.environ.get(_SET_ASIDE + name) or os.environ.get(name, "1") for name in _THREAD_VARIABLES}
    return {**os.environ, **threads}


class ProcessGroup:
    """A command and all that it starts, in a session that ends with this object or this process.

    Ctrl-C at a terminal does not reach the session, so the parent decides what an interrupt means.
    """

    def __init__(self, command: Sequence[str], **options: Any) -> None:
        quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self._watchdog = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHDOG], stdin=subprocess.PIPE, start_new_session=True, bufsize=0, **quiet
        )
        try:
            self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True, **options)
        except BaseException:
            self._watchdog.communicate()
            raise
        self._tell(str(self.process.pid))

    def _tell(self, word: str) -> None:
        with contextlib.suppress(OSError, ValueError):  # another thread may have ended it
            if self._watchdog.stdin:
                self._watchdog.stdin.write(f"{word}\n".encode())

    def end(self) -> None:
        """End the command, if it still runs, and whatever it has started."""
        self._tell("finished" if self.process.poll() == 0 else "end")
        self._watchdog.wait()
        if self._watchdog.stdin:
            self._watchdog.stdin.close()
        self.process.kill()
        self.process.wait()


def describe_exit(code: int) -> str:
    """An exit status as the end of a sentence."""
    return f"was killed by signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"exited with status {code}"


class ChildDiedError(Exception):
    """The child ended before it answered."""


@dataclass(frozen=True)
class Deadline:
    """What a child sends while it works: end me unless you hear from me within these seconds. None lifts the limit."""

    seconds: float | None


class Child:
    """A fresh Python process that answers requests. It never imports the caller's main script."""

    def __init__(self, module: str, environment: Mapping[str, str], **options: Any) -> None:
        self._connection, theirs = Pipe()
        # The caller's search path lets the child find pyspot and the caller's own modules.
        start = f"import sys; sys.path[:] = sys.argv[2:]; import {module} as m; m.main()"
        with theirs:
            self._group = ProcessGroup(
                [sys.executable, "-c", start, str(theirs.fileno()), *map(str, sys.path)],
                pass_fds=[theirs.fileno()],
                env=environment,
                **options,
            )

    def ask(self, request: object) -> Any:
        """Send a request and wait for the answer. After any exception the child is gone.

        Raises:
            ChildDiedError: if the child ended.
            TimeoutError: if it passed a `Deadline`.
        """
        try:
            self._connection.send(request)
            answer = self._receive(None)
            while isinstance(answer, Deadline):
                answer = self._receive(answer.seconds)
            return answer
        except (EOFError, ConnectionError):
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._group.process.wait(2)  # its own exit status says more than our kill
            self.end()
            raise ChildDiedError(describe_exit(self._group.process.returncode)) from None
        except BaseException:
            self.end()
            raise

    def _receive(self, seconds: float | None) -> Any:
        start = time.monotonic()
        while not self._connection.poll(0.1):
            # A fork of the child keeps the connection open, so its end must be looked for.
            if self._group.process.poll() is not None:
                raise EOFError
            if seconds is not None and time.monotonic() - start > seconds:
                raise TimeoutError
        return self._connection.recv()

    def end(self) -> None:
        """End the child and whatever it has started."""
        self._group.end()


_to_parent: Connection | None = None


def tell_parent(message: object) -> None:
    """In a child, send a message. Elsewhere it does nothing."""
    if _to_parent is not None:
        _to_parent.send_bytes(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))


def serve(answer: Callable[[Any], object]) -> None:
    """The child's side: answer requests until the parent is gone."""
    global _to_parent
    _to_parent = connection = Connection(int(sys.argv[1]))
    os.set_inheritable(connection.fileno(), False)
    del sys.argv[1:]
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            tell_parent(answer(connection.recv()))
