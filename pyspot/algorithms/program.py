"""An external program as an algorithm."""

import os
import re
import shlex
import string
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import IO, Any

from numpy.random import Generator

from pyspot.algorithms.runs import Outcome, failure
from pyspot.errors import InputError, check_number
from pyspot.processes import ProcessGroup, describe_exit

_TAIL = 1 << 20  # bytes at the end of the output that are searched for the value


@dataclass(frozen=True)
class Program:
    """A command that prints the value of its run. It is started without a shell.

    Args:
        command: the arguments, with the placeholders {instance}, {seed}, {budget} and one for each parameter.
            A literal brace is doubled.
        time_limit: seconds after which the program and all that it started are ended.
        pattern: a regular expression whose last match in the output holds the value, in its first group. By default
            the last line is the value.
        folder: where the program runs.
    """

    command: Sequence[str]
    parameters: Mapping[str, Any] = field(default_factory=dict)
    time_limit: float | None = None
    pattern: str | None = None
    folder: str | os.PathLike[str] | None = None

    def __post_init__(self) -> None:
        if isinstance(self.command, str) or not self.command:
            raise InputError('command must be a list of arguments, such as ["./solver", "{instance}", "{seed}"].')
        if self.time_limit is not None:
            check_number("time_limit", self.time_limit, 0)
        try:
            if self.pattern is not None and not re.compile(self.pattern).groups:
                raise InputError("pattern needs a group in parentheses around the value.")
            used = self.placeholders
        except (re.error, ValueError) as error:
            raise InputError(f"The command or its pattern is malformed: {error}") from None
        if unused := set(self.parameters) - used:
            raise InputError(f"The command has no placeholder for the parameter {min(unused)!r}.")

    @property
    def placeholders(self) -> set[str]:
        parts = (part for argument in self.command for part in string.Formatter().parse(str(argument)))
        return {name for _, name, _, _ in parts if name is not None}

    def __call__(self, instance: Any, budget: int | None, rng: Generator) -> Outcome:
        if "instance" in self.placeholders and not isinstance(instance, str | os.PathLike | int | float):
            raise InputError("A program needs instances that are paths, text or numbers, such as those of a Pool.")
        values = {"instance": instance, "budget": budget, "seed": int(rng.integers(1, 2**31)), **self.parameters}
        command = [str(argument).format_map(values) for argument in self.command]
        # Files, not pipes: a chatty program fills no memory, and a child that it leaves behind blocks nothing.
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            status, cause = self._execute(command, output, errors)
            printed, complaints = _tail(output), _tail(errors)
        if status == "ok":
            found = [m[1] for m in re.finditer(self.pattern or r"(?m)^(.*\S.*)$", printed)]
            try:
                return Outcome(float(found[-1]))
            except (IndexError, ValueError, TypeError):
                status = "error"
                cause = "printed no number " + (f"matching {self.pattern}" if self.pattern else "as its last line")
        shown = f"Command: {shlex.join(command)}\nOutput: {printed[-2000:]}\nStandard error: {complaints[-2000:]}"
        return failure(status, f"The program {cause}.\n{shown}")

    def _execute(self, command: list[str], output: IO[bytes], errors: IO[bytes]) -> tuple[str, str]:
        try:
            group = ProcessGroup(command, stdout=output, stderr=errors, cwd=self.folder)
        except OSError as error:
            return "error", f"could not be started: {error.strerror}"
        try:
            code = group.process.wait(self.time_limit)
        except subprocess.TimeoutExpired:
            return "timeout", f"passed its time limit of {self.time_limit:g} s"
        finally:
            group.end()
        return "ok" if code == 0 else "crash" if code < 0 else "error", describe_exit(code)

    def __repr__(self) -> str:
        return os.path.basename(self.command[0])


def _tail(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL))
    return file.read().decode(errors="replace").strip()
