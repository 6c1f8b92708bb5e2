"""Where a race gets its values: from a stored table, or from runs that it makes."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pyspot.arrays import ROUNDING, Floats, Ints
from pyspot.comparison.sampling import on_instances, sampled_units
from pyspot.data import Results, transforms
from pyspot.errors import InputError, check_choice
from pyspot.experiment import Design, Runner
from pyspot.experiment.design import variants


class Replay:
    """Instances in order of first appearance, or shuffled."""

    def __init__(self, results: Results, shuffle: int | None) -> None:
        self.results = results if results.failed else results.with_failed("worst")
        cells = self.results.cells
        self._units = sampled_units(cells)
        self._unit_of = cells.families.codes if cells.families else np.arange(len(cells.instances))
        first_rows = np.unique(self._unit_of[cells.run_instances], return_index=True)[1]
        self._order = (
            first_rows.argsort() if shuffle is None else np.random.default_rng(shuffle).permutation(len(first_rows))
        )
        self._counts = np.zeros(self._units.layout.table.shape, dtype=np.intp)
        np.add.at(self._counts, self._unit_of, cells.counts)
        self.candidates, self.maximize, self.scale = cells.algorithms, cells.maximize, self.results.scale
        self.length, self.failed = len(self._order), int(self.results.failures.sum())

    def name(self, task: int) -> str:
        return self._units.names[int(self._order[task])]

    def runs(self, task: int, alive: Ints) -> int:
        return int(self._counts[self._order[task], alive].sum())

    def values(self, task: int, alive: Ints) -> tuple[Floats, Floats]:
        """Each candidate's value, NaN if it has none, and its rounding."""
        layout = self._units.layout
        return layout.table[self._order[task], alive], layout.rounding[self._order[task], alive]

    def unseen(
        self, seen: int, names: list[str], baseline: Any, instances: int | None, options: Mapping[str, Any]
    ) -> Results:
        if options:
            raise InputError(f"{min(options)!r} belongs to a live race, not to a replay.")
        if baseline is not None:
            check_choice("baseline", str(baseline), self.candidates)
        rest = self._order[seen:][:instances]
        if len(rest) < (instances or 2):
            raise InputError(
                f"The table has {self._units.count(len(rest))} that the race never saw, which is too few. Limit the "
                "race with --max-runs."
            )
        results = on_instances(self.results, np.isin(self._unit_of, rest))
        wanted = np.isin(results.cells.algorithms, [*names, *[str(baseline)] * (baseline is not None)])
        return results.subset(wanted[results.cells.factors.codes])


class Live:
    """Each candidate runs on a fresh instance of the design. A failed run counts as the worst there."""

    def __init__(self, design: Design, runner: Runner, options: Mapping[str, Any]) -> None:
        self.design, self._runner, self._options = design, runner, options
        self.candidates = [configuration.name for configuration in design.configurations]
        self.maximize, self.scale, self.length, self.failed = design.maximize, "value", design.instance_count, 0

    def name(self, task: int) -> str:
        return self.design.instance_name(task)

    def runs(self, task: int, alive: Ints) -> int:
        return len(alive) * self.design.replicates

    def values(self, task: int, alive: Ints) -> tuple[Floats, Floats]:
        runs = self._runner.compute(alive.tolist(), [task])[:, 0]
        runs = np.where(np.isfinite(runs), runs, np.nan)
        if np.isnan(runs).any():
            self.failed += int(np.isnan(runs).sum())
            same = np.zeros(runs.size, dtype=np.intp)
            runs = transforms.count_as_worst(runs.ravel(), same, self.maximize, None).reshape(runs.shape)
        return runs.mean(axis=1), ROUNDING * np.abs(runs).max(axis=1)

    def unseen(
        self, seen: int, names: list[str], baseline: Any, instances: int | None, options: Mapping[str, Any]
    ) -> Results:
        design, options = self.design, {**self._options, **options}
        if isinstance(baseline, str):
            check_choice("baseline", baseline, self.candidates)
            names = [*names, baseline]
        algorithms = [one for one in design.configurations if one.name in names]
        if baseline is not None and not isinstance(baseline, str):
            algorithms += [one for one in variants(baseline, "baseline") if one.name not in names]
        classes = len(design.classes)
        start = math.ceil(seen / classes)
        replicates = options.pop("replicates", design.replicates)
        design = dataclasses.replace(
            design, algorithms=algorithms, instances=start + (instances or 30), replicates=replicates
        )
        block: tuple[Sequence[int], Sequence[int]] = (
            range(len(algorithms)),
            range(start * classes, design.instance_count),
        )
        with Runner(design, **options) as runner:
            runner.compute(*block, None)
            return runner.results(*block, failed="worst")


Track = Replay | Live
