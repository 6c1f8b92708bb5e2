"""What the tests share: simulated runs, R as a reference, and the command line."""

import contextlib
import io
import json
import os
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path

import numpy as np
import pandas as pd

from pyspot import rbridge
from pyspot.cli import main

ROOT = Path(__file__).parent.parent
AWKWARD = ["<script>alert(1)</script>", "(1+10) EA_{r/2,2r}", "$x$", "50%", "λ", "=1+1", "a & b #1", "$\\bad{$", "_x"]


def frame_of(values, names=None):
    """A long table from values [instance, algorithm] or [instance, algorithm, run], without the NaN."""
    values = np.atleast_3d(values)
    instance, algorithm, run = np.indices(values.shape).reshape(3, -1)
    names = np.array(names or [f"a{number:02}" for number in range(values.shape[1])])
    columns = {"algorithm": names[algorithm], "instance": [f"i{i:03}" for i in instance], "run": run + 1}
    return pd.DataFrame({**columns, "value": values.ravel()}).dropna().reset_index(drop=True)


def simulated(k=4, n=8, r=3, *, spread=1.5, interaction=0.6, seed=0, names=None):
    rng = np.random.default_rng(seed)
    means = 20 + np.linspace(0, spread, k) + 2 * rng.normal(size=(n, 1)) + interaction * rng.normal(size=(n, k))
    return frame_of(means[:, :, None] + rng.normal(size=(n, k, r)), names)


def without_cells(frame, *cells):
    return frame[[cell not in cells for cell in zip(frame["algorithm"], frame["instance"], strict=True)]]


def in_r(code, data=None):
    """The numbers of the last expression, from a plain Rscript. `data` is there as `d`, with text as factors."""
    with tempfile.TemporaryDirectory() as folder:
        (pd.DataFrame({"x": [0]}) if data is None else data).to_csv(Path(folder, "d.csv"), index=False)
        script = Path(folder, "reference.R")
        script.write_text(
            "d <- read.csv(commandArgs(TRUE), stringsAsFactors = TRUE)\n"
            f"cat(sprintf('%.17g', as.numeric(unlist({{{code}}}))))"
        )
        finished = rbridge.rscript(script, str(Path(folder, "d.csv")))
    assert finished.returncode == 0, finished.stderr
    return np.array([np.nan if word == "NA" else float(word) for word in finished.stdout.split()])


def cli(*arguments):
    output, errors = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(errors):
        status = main([str(argument) for argument in arguments])
    return subprocess.CompletedProcess(arguments, status, output.getvalue(), errors.getvalue())


def cli_json(*arguments):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    finished = cli(*arguments, "--json")
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout, parse_constant=refuse)


def python(code, **options):
    finished = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


def timeless(results):
    """A study's table without the one column that differs from time to time."""
    return results.frame.drop(columns="seconds")


def command(*arguments, environment=None):
    """The command line in a process of its own, which imports the user's modules afresh."""
    variables = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"} | (environment or {})
    return subprocess.run(
        [sys.executable, *map(str, arguments)], capture_output=True, text=True, env=variables, timeout=120
    )


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(textwrap.dedent(text))


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))
