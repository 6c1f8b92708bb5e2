"""A race on a table of results that exists already."""

import numpy as np

from pyspot.arrays import Floats, Ints
from pyspot.comparison.sampling import on_instances, sampled_units
from pyspot.data import Results
from pyspot.errors import InputError, check_choice
from pyspot.options import option


class Replay:
    """Instances in order of first appearance, or shuffled. A task is a place in that order."""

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
        self.tasks, self.failed = len(self._order), int(self.results.failures.sum())

    def name(self, task: int) -> str:
        """The instance of a task."""
        return self._units.names[int(self._order[task])]

    def runs(self, task: int, alive: Ints) -> int:
        """What a task costs."""
        return int(self._counts[self._order[task], alive].sum())

    def values(self, task: int, alive: Ints) -> tuple[Floats, Floats]:
        """Each candidate's value, NaN if it has none, and its rounding."""
        layout = self._units.layout
        return layout.table[self._order[task], alive], layout.rounding[self._order[task], alive]

    def unseen(self, seen: int, names: list[str], instances: int | None) -> Results:
        """The runs of these candidates on the instances after the first `seen`."""
        for name in names:
            check_choice("baseline", name, self.candidates)
        rest = self._order[seen:][:instances]
        if len(rest) < (instances or 2):
            raise InputError(
                f"The table has {self._units.count(len(rest))} that the race never saw, which is too few. Limit the "
                f"race with {option('max_runs')}."
            )
        results = on_instances(self.results, np.isin(self._unit_of, rest))
        return results.subset(np.isin(results.cells.algorithms, names)[results.cells.factors.codes])
