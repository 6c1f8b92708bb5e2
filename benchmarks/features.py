"""Seconds for each feature on a small and a large input, through the API and the command line.

    ./run python benchmarks/features.py [WORD]...

Calls through the API are timed with the libraries loaded and R running. Commands are timed as whole processes.
With words, only the features whose names contain one of them are timed.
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
from pyspot.planning import resampling
from pyspot.planning.power import rotation_power

PYSPOT = Path(sys.executable).with_name("pyspot")
Job = tuple[str, Callable[[], object], list[object] | None]  # a name, a call, and the same as a command
PLOTS = ["boxes", "critical_difference", "differences", "interaction", "means", "pair_matrix", "per_instance"]
PLOTS += ["predictions", "residuals", "variance_shares"]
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
    for name in PLOTS:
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


def real_tables(k: int, n: int, r: int) -> Iterator[Job]:
    """Run times with heavy tails, in the shapes in which people have them."""
    frame = table(k, n, r, seed=8)
    frame = frame.assign(value=np.exp(frame["value"] - 20))
    frame.to_csv("times.csv", index=False)
    folder = Path(tempfile.mkdtemp(dir="."))
    for name, runs in frame.groupby("algorithm"):
        runs.drop(columns="algorithm").to_csv(folder / f"{name}.csv.gz", index=False)
    cells = frame.groupby(["instance", "algorithm"])["value"].agg(lambda runs: f"{runs.mean():.4g} ± {runs.std():.2g}")
    cells.unstack().to_csv("paper.csv")
    yield "ranks: analyze", lambda: ps.analyze(frame, margin=1), ["analyze", "times.csv", "--margin", 1]
    yield "ranks: a folder of files", lambda: ps.analyze(folder), ["analyze", folder]
    yield "ranks: mean ± sd", lambda: ps.analyze("paper.csv"), ["analyze", "paper.csv"]

    def plan() -> object:
        resampling.signal.cache_clear()
        return ps.plan(frame, difference=0.5)

    yield "ranks: plan", plan, ["plan", "times.csv", "--difference", 0.5]
    yield "curves: run times", lambda: ps.curves(frame, cutoff=50), ["curves", "times.csv", "--cutoff", 50]


def over_time(instances: int, runs: int) -> Iterator[Job]:
    problems = '[problems]\ntype = "gaussian-landscapes"\n'
    algorithms = "".join(f'[[algorithms]]\ntype = "es"\nname = "ES {mu}"\nmu = {mu}\n' for mu in (2, 5, 10, 20))
    Path("traced.toml").write_text(f"instances = {instances}\nreplicates = 5\nbudget = 2000\n{problems}{algorithms}")
    store = f"{tempfile.mkdtemp(dir='.')}/runs.db"
    ps.run(ps.read_study("traced.toml"), store=store)
    yield "curves: traces", lambda: ps.curves(store), ["curves", store]
    yield "curves: analyze --at", lambda: ps.analyze(store, at=500), ["analyze", store, "--at", 500]
    result = ps.curves(store)
    yield "curves: report", lambda: ps.write_report(result, "curves.html"), ["curves", store, "--report", "curves.html"]
    space = 'mu = { type = "integer", low = 2, high = 20 }\nnu = { type = "real", low = 2, high = 10 }\n'
    Path("tuning.toml").write_text(f'budget = 500\n{problems}[algorithm]\ntype = "es"\n[space]\n{space}')
    parameters = {"mu": ps.Integer(2, 20), "nu": ps.Real(2, 10)}
    yield (
        "tune",
        lambda: ps.tune(ps.GaussianLandscapes(), ps.ES, parameters, max_runs=runs, budget=500),
        ["tune", "tuning.toml", "--max-runs", runs, "--out", tempfile.mkdtemp(dir=".")],
    )


def main(words: list[str]) -> None:
    rows: dict[str, dict[str, float]] = {}
    paper = [("reproduce", lambda: ps.paper.reproduce().write("reproduction"), ["reproduce"])]
    for size, groups in (
        ("small", (studies(10), analyses(5, 20, 5), real_tables(5, 20, 5), over_time(10, 200), paper)),
        ("large", (studies(400), analyses(60, 400, 10), real_tables(60, 400, 10), over_time(400, 2_000))),
    ):
        for name, call, command in (job for group in groups for job in group):
            if words and not any(word in name for word in words):
                continue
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
        main(sys.argv[1:])
