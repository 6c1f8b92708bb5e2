"""What the data were and where they came from, in words."""

import re

import numpy as np
from scipy import special

from pyspot.arrays import Bools
from pyspot.data import Cells, Results
from pyspot.data.failures import penalty_factor
from pyspot.errors import counted, listing


def describe_data(results: Results) -> str:
    """The first sentences of a methods paragraph."""
    cells = results.cells
    low, high = int(cells.counts[cells.observed].min()), int(cells.counts.max())
    times = {1: "once", 2: "twice"}.get(high, f"{high:,} times") if low == high else f"{low:,} to {high:,} times"
    algorithms = "the algorithm" if len(cells.algorithms) == 1 else f"each of {len(cells.algorithms):,} algorithms"
    instances = "one instance" if len(cells.instances) == 1 else f"each of {len(cells.instances):,} instances"
    if not cells.complete:
        fewest, most = np.sort(cells.observed.sum(axis=0))[[0, -1]]
        instances = f"{fewest:,}{f' to {most:,}' if most > fewest else ''} of {len(cells.instances):,} instances"
    budget = results.provenance.get("budget")
    limit = f", with a budget of {evaluations_in_words(budget)}" if re.fullmatch(r"\d+d?", str(budget)) else ""
    direction = "higher" if cells.maximize else "lower"
    sentences = [
        f"We ran {algorithms} {times} on {instances}{limit}.",
        f"We compared {response_in_words(results)}, where {direction} is better.",
    ]
    if results.precision is not None:
        sentences.append(f"Values of at most {results.precision:g} counted as equal.")
    if not cells.complete:
        sentences.append(
            f"Of the {cells.counts.size:,} combinations of algorithm and instance, "
            f"{(~cells.observed).sum():,} had no run."
        )
    if failed := int(results.failures.sum()):
        sentences.append(
            f"The {counted(failed, 'failed run')} {'was' if failed == 1 else 'were'} {treatment(results)}."
        )
    return " ".join([*sentences, early_ends(results)]).strip()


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


def early_ends(results: Results) -> str:
    """A sentence on the runs that did not use the budget at which they are compared."""
    if not results.ended_early:
        return ""
    return (
        f"Runs of {listing(results.ended_early)} ended before {evaluations_in_words(results.budget)}, "
        "and keep their last value."
    )


def study_provenance(results: Results) -> dict[str, str]:
    """The seed and the versions that the runs were made with, as far as they are known."""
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


def uneven_gaps(cells: Cells) -> str:
    """A sentence on the algorithms that lack far more instances than the others, if there are any.

    Gaps are uneven if chance would rarely give one algorithm so many, or if it lacks a quarter more than another.
    """
    gaps, (n, k) = (~cells.observed).sum(axis=0), cells.observed.shape
    if k < 2 or not gaps.any():
        return ""
    unlikely = special.bdtrc(gaps - 1, gaps.sum(), 1 / k) < 0.05 / k
    uneven = (gaps > 0) & (unlikely | (4 * (gaps - gaps.min()) >= n))
    if not uneven.any():
        return ""
    lacking = listing(
        (f"{cells.algorithms[code]} lacks {gaps[code]:,}" for code in np.argsort(-gaps, kind="stable") if uneven[code]),
        4,
    )
    return (
        f"The gaps are uneven: {lacking} of the {n:,} instances. If runs are missing because they went badly, "
        "the comparison flatters those that lack them."
    )


def evaluations_in_words(budget: object) -> str:
    """500 or "100d" for a sentence."""
    count = int(str(budget).removesuffix("d").replace(",", ""))
    return f"{count:,} evaluations{' per dimension' if str(budget).endswith('d') else ''}"


def response_in_words(results: Results) -> str:
    """What was compared, as a person would say it."""
    name = results.roles.response.replace("_", " ")
    if results.budget:
        what = f"the best value of each run after {evaluations_in_words(results.budget)}"
    else:
        what = "the value that each run reached" if name == "value" else f"the {name} of each run"
    if results.transform is None:
        return what
    against = results.transform.description.partition(" against ")[2]
    offset = f" plus {results.transform.offset:g}" if results.transform.offset else ""
    return {
        "log": f"the natural logarithm of {what}{offset}",
        "rank": f"{what} by its rank among all runs on the same instance",
        "relative-error": f"{what} by its relative distance from {against}",
        "scale-invariant": f"{what} by its distance from {against}, as a share of the range on that instance",
    }[results.transform.name]


def heading(title: str, results: Results) -> str:
    """A page's title, with the name of its data and their direction."""
    name = f": {results.name}" if results.name else ""
    return f"{title}{name} ({'higher' if results.maximize else 'lower'} {results.scale} is better)"
