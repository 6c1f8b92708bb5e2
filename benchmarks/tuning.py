"""Compare pyspot's tuner with irace and Optuna, and print the tables of docs/tuning.md.

In the environment of benchmarks/environment.yml, from the root of the repository:

    OMP_NUM_THREADS=1 PYTHONPATH=. python benchmarks/tuning.py FOLDER

Each finished tuning is kept in FOLDER, so the same command resumes. Delete a tuner's files to measure it again.
"""

import argparse
import itertools
import json
from pathlib import Path

import numpy as np
import pandas as pd
from tuning_scenarios import SCENARIOS
from tuning_tuners import TUNERS

BUDGETS = (500, 1000)
FINAL_SEEDS = range(1001, 1021)  # the tuner was developed on seeds below 100
REFERENCE = ("pyspot", 10_000, 2001)  # a long tuning, so that the best known is near the true best
RESAMPLES = 4000


def tuned(folder, scenario, tuner, runs, seed):
    """One tuning's winner, its class mean and the tuner's own seconds."""
    path = folder / f"{tuner}-{scenario}-{runs}-{seed}.json"
    if not path.exists():
        best, seconds = TUNERS[tuner](SCENARIOS[scenario], runs, seed)
        mean = float(SCENARIOS[scenario].values(best).mean())
        path.write_text(json.dumps({"best": best, "seconds": seconds, "mean": mean}))
    return {"scenario": scenario, "tuner": tuner, "runs": runs, "seed": seed, **json.loads(path.read_text())}


def with_regrets(rows):
    """Regret against the best known. Its floor is the standard error of the difference from the next few best."""
    ordered = rows.sort_values("mean")
    first, *others = (SCENARIOS[rows["scenario"].iloc[0]].values(best) for best in ordered["best"].iloc[:6])
    floor = max(np.median([np.std(other - first, ddof=1) for other in others]) / np.sqrt(len(first)), 1e-3)
    return rows.assign(regret=np.maximum(rows["mean"] - first.mean(), floor), floor=floor)


def interval(draws, digits=2):
    """The first draw is the data themselves, and the others are bootstrap samples of the seeds."""
    low, high = np.quantile(draws[1:], [0.025, 0.975])
    return "{} ({} to {})".format(*(f"{float(f'{value:.{digits}g}'):g}" for value in (draws[0], low, high)))


def show(title, rows):
    print(f"\n{title}\n\n| {' | '.join(rows[0])} |\n|{'---|' * len(rows[0])}")
    for row in rows[1:]:
        print(f"| {' | '.join(row)} |")


def report(frame):
    frame = pd.concat([with_regrets(rows) for _, rows in frame.groupby("scenario", sort=False)])
    names, rng, medians = list(dict.fromkeys(frame["scenario"])), np.random.default_rng(0), {}
    for key, regrets in frame.groupby(["scenario", "tuner", "runs"])["regret"]:
        samples = np.vstack([regrets, rng.choice(regrets, (RESAMPLES, len(regrets)))])
        medians[key] = np.median(samples, axis=1)
    columns = list(itertools.product(TUNERS, BUDGETS))
    floors = frame.groupby("scenario")["floor"].first()
    rows = [[name, *(interval(medians[name, *one]) for one in columns), f"{floors[name]:.2g}"] for name in names]
    show("Median regret", [["Scenario", *(f"{tuner}, {runs:,}" for tuner, runs in columns), "Floor"], *rows])

    def ratios(runs, rivals, rival_runs):
        found = [
            medians[name, "pyspot", runs] / np.min([medians[name, rival, rival_runs] for rival in rivals], axis=0)
            for name in names
        ]
        return [interval(draws) for draws in (*found, np.exp(np.log(found).mean(axis=0)))]

    both = ["irace", "optuna"]
    table = {
        "Scenario": [*names, "Geometric mean"],
        "500 against the better at 1,000": ratios(500, both, 1000),
        "500 against the better at 500": ratios(500, both, 500),
        "1,000 against the better at 1,000": ratios(1000, both, 1000),
        "1,000 against irace at 1,000": ratios(1000, ["irace"], 1000),
    }
    show("pyspot's median regret over an alternative's", [list(table), *zip(*table.values(), strict=True)])
    seconds = frame.groupby(["scenario", "tuner", "runs"])["seconds"].median()
    columns = [*((tuner, 1000) for tuner in TUNERS), REFERENCE[:2]]
    rows = [[name, *(f"{seconds[name, *one]:.2f}" for one in columns)] for name in names]
    show("Own CPU seconds", [["Scenario", *(f"{tuner}, {runs:,}" for tuner, runs in columns)], *rows])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tuners", nargs="+", choices=TUNERS, default=list(TUNERS), help="the tables need all")
    parser.add_argument("--scenarios", nargs="+", choices=SCENARIOS, default=list(SCENARIOS))
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    jobs = [(tuner, runs, seed) for seed in FINAL_SEEDS for tuner in given.tuners for runs in BUDGETS]
    if "pyspot" in given.tuners:
        jobs.append(REFERENCE)
    found = [tuned(given.folder, scenario, *job) for job in jobs for scenario in given.scenarios]
    if set(given.tuners) == set(TUNERS):
        report(pd.DataFrame(found))
