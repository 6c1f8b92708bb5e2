"""Timing of calls and of whole processes, and the tables that they are timed on."""

import contextlib
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import psutil


@dataclass(frozen=True)
class Timing:
    seconds: float
    answer: Any
    megabytes: float = np.nan


def timed(call: Callable[[], Any], repeats: int = 5) -> Timing:
    """The fastest of some calls. Slow ones are repeated less."""
    times: list[float] = []
    while len(times) < repeats and sum(times) < 10:
        start = time.perf_counter()
        answer = call()
        times.append(time.perf_counter() - start)
    return Timing(min(times), answer)


def process(command: Sequence[Any], repeats: int = 3, environment: Mapping[str, str] | None = None) -> Timing:
    """Wall time, standard output, and the peak of the resident memory of the process and its children together."""
    peaks = [0.0]

    def call() -> str:
        with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
            child = psutil.Popen(list(map(str, command)), stdout=output, stderr=errors, env=environment)
            while True:
                with contextlib.suppress(psutil.Error):
                    peaks.append(sum(own.memory_info().rss for own in (child, *child.children(recursive=True))) / 1e6)
                with contextlib.suppress(psutil.TimeoutExpired):
                    status = child.wait(0.1)
                    break
            output.seek(0)
            errors.seek(0)
            if status:
                raise subprocess.SubprocessError(f"{command} failed:\n{errors.read()}")
            return output.read()

    timing = timed(call, repeats)
    return Timing(timing.seconds, timing.answer, max(peaks))


def table(k: int, n: int, r: int = 1, *, lost: float = 0, spread: float = 1, seed: int = 0) -> pd.DataFrame:
    """Runs of k algorithms on n instances, from the paper's model."""
    rng = np.random.default_rng(seed)
    values = spread * rng.random((k, 1)) + 2 * rng.normal(size=(n, 1, 1)) + 0.5 * rng.normal(size=(n, k, 1))
    values = 20 + values + rng.normal(size=(n, k, r))
    instance, algorithm, _ = np.indices(values.shape).reshape(3, -1)
    names = {
        "algorithm": np.array([f"a{a:03}" for a in range(k)])[algorithm],
        "instance": np.array([f"i{i:04}" for i in range(n)])[instance],
    }
    frame = pd.DataFrame({**names, "value": values.ravel()})
    return frame[rng.random(len(frame)) >= lost]
