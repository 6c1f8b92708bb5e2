"""What `ps.stats.lmer` costs over plain `lmer` in a running R, on 100,000 rows that get no fast route.

    ./run python benchmarks/lmer_overhead.py

It prints CPU seconds, for Python and its R process together. They are means, since R collects garbage in some calls
only. The two sides take turns, so that a busy machine slows both.
The exit status is 1 if a ratio misses the target.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

import pyspot as ps
from pyspot.rbridge import launch

TARGET, REPEATS = 1.2, 12
FORMULAS = [
    "y ~ x + (1 | instance)",
    "y ~ x + algorithm + (1 | instance) + (1 | instance:algorithm)",
    "y ~ x + algorithm + (x | instance)",
    "y ~ x + (1 | instance) + (1 | algorithm)",
]
PLAIN = Path(__file__).with_suffix(".R")


def runs(rows: int = 100_000) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    instance, algorithm, x = rng.integers(500, size=rows), rng.integers(10, size=rows), rng.normal(size=rows)
    slopes, cells = 1 + 0.3 * rng.normal(size=500), 0.5 * rng.normal(size=(500, 10)) + 2 * rng.normal(size=(500, 1))
    y = 20 + 0.2 * algorithm + slopes[instance] * x + cells[instance, algorithm] + rng.normal(size=rows)
    names = {"instance": [f"i{i:03}" for i in instance], "algorithm": [f"a{a}" for a in algorithm]}
    return pd.DataFrame({"y": y, "x": x, **names})


def cpu_seconds() -> float:
    """Of this process and all its children. Plain R waits while pyspot is timed."""
    return time.process_time() + sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children(recursive=True))


def main(folder: str) -> int:
    data, file = runs(), Path(folder, "runs.csv")
    data.to_csv(file, index=False)
    command = [launch.rscript_path(), str(PLAIN), str(file)]
    environment = launch.environment() | {"OPENBLAS_NUM_THREADS": "1"}
    rows = []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment) as plain:
        for formula in FORMULAS:
            ours, theirs = [], []
            for _ in range(REPEATS):
                print(formula, file=plain.stdin, flush=True)
                seconds, criterion = map(float, plain.stdout.readline().split())
                theirs.append(seconds)
                start = cpu_seconds()
                fit = ps.stats.lmer(formula, data)
                ours.append(cpu_seconds() - start)
            assert not fit.model.full_rank and -2 * fit.log_likelihood <= criterion + 1e-4
            pyspot, lmer = np.mean(ours[2:]), np.mean(theirs[2:])  # the first calls load R's code
            rows.append((formula, pyspot, lmer, pyspot / lmer))
    table = pd.DataFrame(rows, columns=["formula", "pyspot", "lmer", "ratio"])
    print(table.round(2).to_string(index=False))
    return int(table["ratio"].max() > TARGET)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(scratch))
