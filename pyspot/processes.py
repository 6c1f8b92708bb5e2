"""Child processes that never outlive their parent."""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from multiprocessing.connection import Connection, Pipe
from typing import Any


class ProcessGroup:
    """A command and all that it starts, in a process group that ends with this object or this process.

    The group's leader only waits for its input to close, which also happens after `kill -9`. Ctrl-C at a terminal
    does not reach the group, so the parent decides what an interrupt means.
    """

    def __init__(self, command: Sequence[str], **options: Any) -> None:
        self._leader = subprocess.Popen(["/bin/sh", "-c", "read _; kill -9 0"], stdin=subprocess.PIPE, process_group=0)
        try:
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, process_group=self._leader.pid, **options
            )
        except BaseException:
            self._leader.communicate()
            raise

    def end(self) -> None:
        if self._leader.returncode is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._leader.pid, signal.SIGKILL)
            self._leader.communicate()
        self.process.kill()
        self.process.wait()


def describe_exit(code: int) -> str:
    return f"was killed by signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"exited with status {code}"


class ChildDiedError(Exception):
    """The child ended before it answered."""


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

    def ask(self, request: object, timeout: float | None = None) -> Any:
        """Send a request and wait for the answer. After any exception the child is gone."""
        try:
            self._connection.send(request)
            if not self._connection.poll(timeout):
                raise TimeoutError
            return self._connection.recv()
        except (EOFError, ConnectionError):
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._group.process.wait(2)  # its own exit status says more than our kill
            self.end()
            raise ChildDiedError(describe_exit(self._group.process.returncode)) from None
        except BaseException:
            self.end()
            raise

    def end(self) -> None:
        self._group.end()


def serve(answer: Callable[[Any], object]) -> None:
    """The child's side: answer requests until the parent is gone."""
    connection = Connection(int(sys.argv[1]))
    os.set_inheritable(connection.fileno(), False)
    del sys.argv[1:]
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            connection.send_bytes(pickle.dumps(answer(connection.recv()), pickle.HIGHEST_PROTOCOL))
