"""An external program as an algorithm."""

import contextlib
import math
import mmap
import os
import re
import shlex
import string
import subprocess
import tempfile
from array import array
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import IO, Any

import numpy as np
from numpy.random import Generator

from pyspot.algorithms.runs import Outcome, failure
from pyspot.arrays import Floats
from pyspot.data.status import Status
from pyspot.errors import InputError, check_number
from pyspot.processes import ProcessGroup, describe_exit, program_environment

_TAIL = 1 << 20  # bytes at the end of the output that are searched for the value
_MOST_NAMED = 50
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_NAMED = re.compile(rf"(?m)^[ \t]*([A-Za-z]\w*)[ \t]*[=:][ \t]*({_NUMBER})[ \t\r]*$")
_PROGRESS = re.compile(rf"(?m)^progress[ \t:]+({_NUMBER})[ \t,]+({_NUMBER})[ \t\r]*$".encode())


@dataclass(frozen=True)
class Program:
    """A command that prints the value of its run. It is started without a shell.

    Its last line is the value. A line such as "nodes = 5400" is a further response, and "progress 200 13.5" says that
    after 200 evaluations the value was 13.5.

    Args:
        command: the arguments, with the placeholders {instance}, {seed}, {budget} and one for each parameter.
            A literal brace is doubled.
        parameters: the values of your own placeholders. `grid` and `tune` set them too.
        time_limit: seconds after which the program and all that it started are ended.
        pattern: a regular expression whose last match in the output holds the value, in its first group. By default
            the last line is the value. Named groups are further responses.
        folder: where the program runs.

    Examples:
        >>> Program(["echo", "{size}"], {"size": 3})("instance", None, np.random.default_rng(0)).value
        3.0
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
        """The names in braces in the command."""
        return {name for argument in self.command for name in _placeholders(argument)}

    def arguments(self, instance: Any = "", budget: int | None = None, seed: int = 0) -> list[str]:
        """The command with its placeholders filled in. A parameter that is None is left out, with its flag."""
        values = {"instance": instance, "budget": budget, "seed": seed, **self.parameters}
        inactive = {name for name, value in self.parameters.items() if value is None}
        arguments: list[str] = []
        for previous, argument in pairwise(["", *map(str, self.command)]):
            if not inactive & _placeholders(argument):
                arguments.append(argument.format_map(values))
            elif argument.startswith("{") and previous.startswith("-") and not _placeholders(previous):
                arguments.pop()
        return arguments

    def __call__(self, instance: Any, budget: int | None, rng: Generator) -> Outcome:
        if "instance" in self.placeholders and not isinstance(instance, str | os.PathLike | int | float):
            raise InputError("A program needs instances that are paths, text or numbers, such as those of a Pool.")
        command = self.arguments(instance, budget, int(rng.integers(1, 2**31)))
        # Files, not pipes: a chatty program fills no memory, and a child that it leaves behind blocks nothing.
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            status, cause = self._execute(command, output, errors)
            printed, complaints, progress = _tail(output), _tail(errors), _progress(output)
        if status == Status.OK:
            responses = self._responses(printed)
            value = responses.pop("value", None)
            if value is not None:
                evaluations = responses.pop("evaluations", progress[:, 0].max() if len(progress) else None)
                counted = None if evaluations is None or not math.isfinite(evaluations) else int(evaluations)
                return Outcome(value, evaluations=counted, responses=responses, trace=progress)
            status = Status.ERROR
            cause = "printed no number " + (f"matching {self.pattern}" if self.pattern else "as its last line")
        shown = f"Command: {shlex.join(command)}\nOutput: {printed[-2000:]}\nStandard error: {complaints[-2000:]}"
        return replace(failure(status, f"The program {cause}.\n{shown}"), trace=progress)

    def _responses(self, printed: str) -> dict[str, float]:
        """The named numbers in the output, and under "value" that of the run."""
        texts = dict(_NAMED.findall(printed))
        matches = list(re.finditer(self.pattern or r"(?m)^(.*\S.*)$", printed))
        if self.pattern:
            texts.pop("value", None)
        found = {}
        last = [*matches[-1].groupdict().items(), ("value", matches[-1][1])] if matches else []
        for name, text in [*list(texts.items())[-_MOST_NAMED:], *last]:
            with contextlib.suppress(TypeError, ValueError):
                found[name] = float(text)
        return found

    def _execute(self, command: list[str], output: IO[bytes], errors: IO[bytes]) -> tuple[Status, str]:
        try:
            group = ProcessGroup(command, stdout=output, stderr=errors, cwd=self.folder, env=program_environment())
        except OSError as error:
            return Status.ERROR, f"could not be started: {error.strerror}"
        try:
            code = group.process.wait(self.time_limit)
        except subprocess.TimeoutExpired:
            return Status.TIMEOUT, f"passed its time limit of {self.time_limit:g} s"
        finally:
            group.end()
        if code == 0:
            return Status.OK, ""
        return Status.CRASH if code < 0 else Status.ERROR, describe_exit(code)

    def __repr__(self) -> str:
        return os.path.basename(self.command[0])


def _tail(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL))
    return file.read().decode(errors="replace").strip()


def _placeholders(argument: object) -> set[str]:
    return {name for _, name, _, _ in string.Formatter().parse(str(argument)) if name is not None}


def _progress(file: IO[bytes]) -> Floats:
    """Rows (evaluations, value) from the whole output."""
    if not file.seek(0, os.SEEK_END):
        return np.empty((0, 2))
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as output:
        numbers = array("d", (float(text) for line in _PROGRESS.finditer(output) for text in line.groups()))
    return np.array(numbers).reshape(-1, 2)
