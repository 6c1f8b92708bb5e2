"""What the data were and where they came from, in words."""

import numpy as np

from pyspot.arrays import Bools
from pyspot.data import Results
from pyspot.data.failures import penalty_factor
from pyspot.errors import counted, listing


def describe_data(results: Results) -> str:
    cells = results.cells
    low, high = cells.counts[cells.observed].min(), cells.counts.max()
    runs = counted(int(high), "run") if low == high else f"{low} to {high} runs"
    budget = results.provenance.get("budget")
    sentences = [
        f"We ran {counted(len(cells.algorithms), 'algorithm')} on {counted(len(cells.instances), 'instance')}, with "
        f"{runs}{f' of {budget:,} evaluations' if budget else ''} per algorithm and instance.",
        f"The response was {results.scale}, to be {'maximized' if cells.maximize else 'minimized'}.",
    ]
    if not cells.complete:
        sentences.append(f"Of the {cells.counts.size:,} combinations, {(~cells.observed).sum():,} had no run.")
    if failed := int(results.failures.sum()):
        how = "dropped" if results.failed == "drop" else "counted as worse than every finished run on the instance"
        sentences.append(f"Failed runs ({failed:,}) were {how}.")
    return " ".join(sentences)


def has_runs_left(results: Results) -> Bools:
    """An algorithm whose runs all failed and were dropped has no column in the cells."""
    return np.bincount(results.algorithms.codes, results.used) > 0


def failure_notes(results: Results) -> list[str]:
    """What became of the failed runs, and who has none that finished."""
    count = int(results.failures.sum())
    if not count:
        return []
    finished = ~results.failures
    algorithms = np.array(results.algorithm_names())[np.bincount(results.algorithms.codes, finished) == 0]
    instances = np.array(results.instance_names())[np.bincount(results.instances.codes, finished) == 0]
    if results.failed == "drop":
        sentences = [f"{counted(count, 'failed run')} dropped on request, which favours the algorithms that fail."]
    else:
        sentences = [f"{counted(count, 'failed run')} {treatment(results)}."]
    if len(algorithms):
        sentences.append(f"Every run of {listing(algorithms)} failed.")
    if len(instances):
        outcome = "so no run is left there" if results.failed == "drop" else "so all tie there"
        sentences.append(f"Every run on {listing(instances)} failed, {outcome}.")
    return [" ".join(sentences)]


def study_provenance(results: Results) -> dict[str, str]:
    study = results.provenance
    if "seed" not in study:
        return {"seed of the study": "not recorded with these results"}
    versions = ", ".join(f"{name} {version}" for name, version in study["versions"].items())
    return {"seed of the study": str(study["seed"]), "runs made with": versions}


def treatment(results: Results) -> str:
    """How failed runs were counted."""
    if factor := penalty_factor(results.failed):
        return f"counted as {factor:g} times the cutoff of {results.cutoff:g}"
    return "dropped" if results.failed == "drop" else "counted as worse than every finished run on the instance"
