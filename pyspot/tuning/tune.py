"""`tune`: search for the best configuration, and confirm it."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Unpack

import numpy as np
from threadpoolctl import ThreadpoolController

from pyspot.analysis import Analysis, analyze
from pyspot.arrays import Floats
from pyspot.errors import check_choice, check_count
from pyspot.experiment import Design, Runner, Running
from pyspot.experiment.design import derive_seed
from pyspot.experiment.runner import block, progress_bar
from pyspot.experiment.variants import Variant
from pyspot.keywords import takes
from pyspot.options import option
from pyspot.tuning.instances import MOST_RUNS, Split
from pyspot.tuning.parameters import Parameter
from pyspot.tuning.result import Tuning
from pyspot.tuning.search import BATCH, Search
from pyspot.tuning.space import Rule, Space
from pyspot.tuning.target import DEFAULTS, TUNED, Target

_HOPELESS = 100  # failed runs, with none finished, after which a tuning stops


@takes(Running)
def tune(
    problems: Any,
    algorithm: Any,
    space: Mapping[str, Parameter],
    *,
    max_runs: int = 1000,
    budget: int | str | Callable[[int], int] | None = None,
    seed: int = 0,
    maximize: bool = False,
    time_limit: float | None = None,
    basis: str = "ranks",
    forbidden: Rule | Sequence[Rule] = (),
    initial: Mapping[str, Any] | Sequence[Mapping[str, Any]] = (),
    confirm: int | None = None,
    replicates: int = 1,
    parallel: int = BATCH,
    progress: bool | None = None,
    **options: Unpack[Running],
) -> Tuning:
    """Find good parameters for a problem class, and compare them with the defaults on instances that were not used.

    Batches of ten configurations share a fresh instance. A mixed model, with the instances as random blocks and a
    Gaussian process for the effect of the parameters, chooses the next ones. A failed run counts as worst.

    The result does not depend on the workers or on interruptions. With a store, a higher `max_runs` goes on from the
    runs that were made.

    Args:
        problems: a problem class, a Pool, or several, as for `Design`.
        algorithm: a function with the parameters as keywords, a built-in algorithm, or a Program with placeholders.
        space: a `Real`, `Integer` or `Choice` for each parameter's name, or what `read_irace` returned.
        max_runs: the runs of the search. Those of the confirmation come on top.
        budget, seed, maximize, time_limit: as for `Design`.
        basis: "ranks" tunes the rank within instances. "means" tunes the mean, in which rare bad runs count in full.
        forbidden: combinations that never run: conditions such as "rho > mu" or {"kind": "a", "size": [1, 2]}, or
            functions of a dict of the active parameters.
        initial: configurations to try first, after the defaults. A parameter that one leaves out has its default.
        confirm: unseen instances of each class for the confirmation, or 0 for none. By default 30, and at most a third
            of a pool.
        replicates: runs on each instance of the confirmation.
        parallel: the fewest runs in a round. Raise it to keep more than ten workers busy. It changes the result.
        progress: whether to show a progress bar. By default, on a terminal and in a notebook.

    Returns:
        The winner as `best`, its `confirmation`, and what the model says about the parameters.

    Raises:
        StoreError: if the store's runs came from other settings, code or data.
        StudyError: if the first runs all fail.

    Examples:
        >>> from pyspot import Integer
        >>> def solver(instance, budget, rng, size=1):
        ...     return instance + abs(size - 7)
        >>> tune(lambda rng: rng.normal(), solver, {"size": Integer(1, 20)}, max_runs=100, confirm=0).best
        {'size': 7}
    """
    check_count(option("max_runs"), max_runs, 2, MOST_RUNS)
    check_count(option("parallel"), parallel, 1, 10_000)
    check_choice("basis", basis, ("means", "ranks"))
    if confirm is not None and (confirm != 0 or isinstance(confirm, bool)):
        check_count(f"{option('confirm')}, unless it is 0,", confirm, 2, MOST_RUNS)
    target = Target(algorithm, _with_rules(space, forbidden))
    given = target.first_points([initial] if isinstance(initial, Mapping) else initial)
    settings: dict[str, Any] = {"budget": budget, "seed": seed, "maximize": maximize, "time_limit": time_limit}
    design = Design(problems, target.baseline, instances=1, replicates=replicates, **settings)
    search = Search(target.space, given, target.allows, basis, derive_seed(design.seed, "tuning"), parallel)
    with Runner(design, **options) as runner:
        split, session = Split(runner, confirm), _Session(runner, target)
        with progress_bar(max_runs + 2 * replicates * len(split.confirmation), progress) as bar:
            instances = session.search(search, split.search(), max_runs, bar)
            confirmation = session.confirm(search.leaders[-1][1], split.confirmation, basis, bar)
    refusal = next(iter(target.refusals.values()), "")
    return Tuning(target, design, basis, search.record(), instances, refusal, confirmation)


def _with_rules(space: Mapping[str, Parameter], forbidden: Any) -> Space:
    rules = list(forbidden) if isinstance(forbidden, list | tuple) else [forbidden]
    return Space(space, [*space.forbidden, *rules] if isinstance(space, Space) else rules)


class _Session:
    """Makes the runs that the search and the confirmation want."""

    def __init__(self, runner: Runner, target: Target) -> None:
        self._runner, self._target, self._indices = runner, target, {DEFAULTS: 0}

    def _enter(self, points: Floats) -> list[int]:
        """The runner's index for each point's configuration."""
        configurations: list[Variant] = [one for one in map(self._target.configuration, points) if one is not None]
        new = {one.name: one for one in configurations if one.name not in self._indices}
        self._indices.update(zip(new, self._runner.add(list(new.values())), strict=True))
        return [self._indices[one.name] for one in configurations]

    def search(self, search: Search, places: Iterator[tuple[int, int]], max_runs: int, bar: Any) -> int:
        """Spend the runs, and return the number of different instances that they used."""
        # Sums that are split over threads round differently, and the search would then take another course.
        threads, used = ThreadpoolController(), set()
        while search.runs < max_runs:
            with threads.limit(limits=1):
                batches = _first(search.ask(), max_runs - search.runs)
            where = np.repeat([next(places) for _ in batches], [len(batch) for batch in batches], axis=0)
            values = self._runner.evaluate(np.column_stack([self._enter(np.vstack(batches)), where]), bar)
            self._runner.stop_if_hopeless(_HOPELESS)
            used.update(where[:, 0].tolist())
            with threads.limit(limits=1):
                search.tell(batches, -values if self._runner.design.maximize else values)
        self._runner.stop_if_hopeless(1)
        return len(used)

    def confirm(self, winner: Floats, instances: list[int], basis: str, bar: Any) -> Analysis | None:
        """The winner against the defaults, or the defaults alone if they won."""
        if not instances:
            return None
        runner, (index,) = self._runner, self._enter(winner[None])
        pair, replicates = sorted({0, index}), runner.design.replicates
        keys = block(pair, instances, replicates)
        bar.total -= 2 * replicates * len(instances) - len(keys)
        runner.evaluate(keys, bar)
        results = runner.results(pair, instances, failed="worst")
        results = results.subset(results.frame["replicate"] <= replicates)
        if index:  # the store knows the winner by its parameters, which are too long for a sentence
            results = results.renamed({runner.configurations[index].name: TUNED})
        return dataclasses.replace(analyze(results, **_analysing(basis, index > 0)), selected=TUNED if index else None)


def _analysing(basis: str, compared: bool) -> dict[str, Any]:
    """The keywords of `analyze` for a confirmation of what was tuned on this basis."""
    return {"control": DEFAULTS if compared else None, "basis": "means" if basis == "means" else None}


def _first(batches: list[Floats], runs: int) -> list[Floats]:
    """The batches, cut off after so many runs."""
    kept = []
    for batch in batches:
        if runs > 0:
            kept.append(batch[:runs])
        runs -= len(batch)
    return kept
