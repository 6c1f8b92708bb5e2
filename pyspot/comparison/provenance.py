"""What the data were and where they came from, in words."""

import numpy as np

from pyspot.arrays import Bools
from pyspot.data import Results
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
    return np.bincount(results.codes[0].codes, results.used) > 0


def failure_notes(results: Results) -> list[str]:
    if not (count := int(results.failures.sum())):
        return []
    if results.failed == "worst":
        return [f"{counted(count, 'failed run')} counted as worse than every finished run on the instance."]
    gone = np.array(results.codes[0].labels)[~has_runs_left(results)]
    lost = f" No run of {listing(gone)} is left." if len(gone) else ""
    return [f"{counted(count, 'failed run')} dropped on request, which favours the algorithms that fail.{lost}"]


def study_provenance(results: Results) -> dict[str, str]:
    study = results.provenance
    if not study:
        return {"seed of the study": "not recorded with these results"}
    versions = ", ".join(f"{name} {version}" for name, version in study["versions"].items())
    return {"seed of the study": str(study["seed"]), "runs made with": versions}
