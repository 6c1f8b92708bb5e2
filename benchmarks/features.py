"""Seconds for each feature on a small and a large input, through the API and the command line.

    ./run python benchmarks/features.py

Calls through the API are timed with the libraries loaded and R running. Commands are timed as whole processes.
"""

import io
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from measure import process, table, timed

import pyspot as ps
from pyspot.document import Table
from pyspot.planning.power import rotation_power

PYSPOT = Path(sys.executable).with_name("pyspot")
Job = tuple[str, Callable[[], object], list[object] | None]  # a name, a call, and the same as a command
SERIES = 'file = "series.csv"\nperiod = 12'
STUDIES = {
    "ES, time series": ('type = "time-series"', 'type = "es"'),
    "ES, Gaussian landscapes": ('type = "gaussian-landscapes"\ndimension = 10', 'type = "es"'),
    "ES, fitted series": (f'type = "fitted-series"\n{SERIES}', 'type = "es"'),
    "ES, perturbed series": (f'type = "perturbed-series"\n{SERIES}', 'type = "es"'),
    "random search": ('type = "gaussian-landscapes"', 'type = "random-search"'),
    "a Python function": ('type = "gaussian-landscapes"', 'type = "python"\nfunction = "solver.py:solve"'),
    "a program on a pool": ('type = "pool"\nfolder = "pool"', 'type = "program"\ncommand = ["cat", "{instance}"]'),
}


def studies(instances: int) -> Iterator[Job]:
    pd.DataFrame({"value": 50 + np.arange(144) / 4 + np.sin(np.arange(144)) * 5}).to_csv("series.csv", index=False)
    Path("solver.py").write_text("def solve(f, budget, rng):\n    for x in rng.uniform(-5, 5, (budget, 2)): f(x)\n")
    Path("pool").mkdir(exist_ok=True)
    for number in range(instances):
        Path("pool", str(number)).write_text(str(number))
    for name, (problems, algorithm) in STUDIES.items():
        Path("study.toml").write_text(
            f"instances = {instances}\nreplicates = 5\nbudget = "
            f"500\n[problems]\n{problems}\n[[algorithms]]\n{algorithm}"
        )
        folder = tempfile.mkdtemp(dir=".")
        yield f"run: {name}", lambda: ps.run(ps.read_study("study.toml")), ["run", "study.toml", "--out", folder]
    yield (
        "resume a finished study",
        lambda: ps.run(ps.read_study("study.toml"), store=f"{folder}/runs.db"),
        ["run", "study.toml", "--out", folder],
    )


def analyses(k: int, n: int, r: int) -> Iterator[Job]:
    frame = table(k, n, r, seed=7)
    files = {
        "runs.csv": frame.to_csv,
        "commas.csv": lambda path, index: frame.to_csv(path, index=index, sep=";", decimal=","),
        "runs.xlsx": frame.to_excel,
        "runs.parquet": frame.to_parquet,
    }
    for name, write in files.items():
        write(name, index=False)
        yield f"analyze {name}", lambda name=name: ps.analyze(name), ["analyze", name]
    for method in ("anova", "friedman", "permutation"):
        for flags in ([], ["--fixed-instances"]):
            options = {"method": method, "fixed_instances": bool(flags)}
            yield (
                f"test {method} {''.join(flags)}",
                lambda options=options: ps.test(frame, **options),
                ["test", "runs.csv", "--method", method, *flags],
            )
    yield "race", lambda: ps.race(frame, log=None), ["race", "runs.csv"]

    def plan() -> object:
        rotation_power.cache_clear()
        return ps.plan(frame, difference=0.9)

    yield "plan", plan, ["plan", "runs.csv", "--difference", 0.9]
    analysis = ps.analyze(frame)
    for name in sorted(set(ps.plots.__all__) - {"instances", "power_curves", "qq", "race"}):
        yield f"plot: {name}", lambda name=name: getattr(ps.plots, name)(analysis).figure.savefig(io.BytesIO()), None
    others = {"qq": analysis.results, "race": ps.race(frame, log=None), "power_curves": plan()}
    others["instances"] = ps.Design(ps.GaussianLandscapes(), ps.ES, instances=n)
    for name, source in others.items():
        yield (
            f"plot: {name}",
            lambda name=name, source=source: getattr(ps.plots, name)(source).figure.savefig(io.BytesIO()),
            None,
        )
    yield "report", lambda: ps.write_report(analysis, "report.html"), ["analyze", "runs.csv", "--report", "report.html"]
    yield "export", lambda: ps.export(analysis, "files"), ["analyze", "runs.csv", "--export", "files"]


def main() -> None:
    rows: dict[str, dict[str, float]] = {}
    paper = [("reproduce", lambda: ps.paper.reproduce().write("reproduction"), ["reproduce"])]
    for size, groups in (
        ("small", (studies(10), analyses(5, 20, 5), paper)),
        ("large", (studies(400), analyses(60, 400, 10))),
    ):
        for name, call, command in (job for group in groups for job in group):
            row = rows.setdefault(name, {})
            row[f"API, {size}"] = timed(call, 2).seconds
            row[f"command, {size}"] = process([PYSPOT, *command], 1).seconds if command else np.nan
            print(name, row, file=sys.stderr)
    frame = pd.DataFrame(rows).T.rename_axis("feature").reset_index()
    formats = dict.fromkeys(frame.columns[1:], lambda value: "" if np.isnan(value) else f"{value:.2f}")
    print(Table("Seconds", frame, formats=formats).to_markdown())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main()
