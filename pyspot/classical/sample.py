"""The data as a test sees them: one value per instance, or the single runs on fixed instances."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pyspot.arrays import Floats, Ints, rounding_of
from pyspot.comparison.estimability import missing_cells
from pyspot.comparison.sampling import Units
from pyspot.data import Cells, Results
from pyspot.data.ranking import midranks
from pyspot.errors import InputError, listing
from pyspot.numerics.layout import Layout
from pyspot.numerics.mean_ranks import unanimous_p
from pyspot.numerics.ranks import Friedman
from pyspot.options import option


@dataclass(frozen=True, eq=False)
class Sample:
    """Results with their sampled units, in the shapes that the tests need."""

    results: Results
    units: Units

    @property
    def cells(self) -> Cells:
        """The results by instance and algorithm."""
        return self.results.cells

    @property
    def layout(self) -> Layout:
        """The means by unit and algorithm."""
        return self.units.layout

    @property
    def replicated(self) -> bool:
        """Whether the single runs are the observations, which they are only on fixed instances."""
        return self.layout.fixed

    def require_complete(self, what: str) -> None:
        """Refuse missing cells, naming `what` as the test that cannot do without them."""
        if not self.layout.complete:
            raise InputError(
                f"{what} needs every algorithm on every {self.units.kind}. Missing: {missing_cells(self.cells)}. "
                f"Give {option('complete_instances', True)}, or use the pairs 't', 'wilcoxon', 'sign' or "
                "'permutation'."
            )

    @cached_property
    def observations(self) -> tuple[Floats, Ints, Ints]:
        """Values with their units and algorithms, in an order that the order of the rows does not affect."""
        if not self.replicated:
            unit, algorithm = np.nonzero(~np.isnan(self.layout.table))
            return self.layout.table[unit, algorithm], unit, algorithm
        order = self.cells.run_order
        return self.cells.values[order], self.cells.run_instances[order], self.cells.factors.codes[order]

    @cached_property
    def runs(self) -> Floats:
        """The observations as [unit, algorithm, replicate]. Without replicates, the last axis has length 1."""
        if not self.replicated:
            return self.layout.table[:, :, None]
        counts = self.cells.counts
        if not self.cells.balanced:
            raise InputError(
                f"With replicates, this test needs {counts.max()} runs in every cell. Fewer: "
                f"{listing(self.cells.name_cells(counts < counts.max()))}. Use {option('method', 'anova')}."
            )
        return self.cells.replicates()

    @cached_property
    def ranks(self) -> Floats:
        """Within each unit, shaped as `runs`. The best has rank 1."""
        rows = self.cells.sign * self.runs.reshape(len(self.runs), -1)
        rounding = rounding_of(rows) if self.replicated else self.layout.rounding
        return midranks(rows, rounding).reshape(self.runs.shape)

    @cached_property
    def friedman(self) -> Friedman:
        """Friedman's test of those ranks."""
        return replace(Friedman.of(self.ranks), least_p=unanimous_p(self.ranks.reshape(len(self.ranks), -1)))

    @cached_property
    def paired(self) -> Layout:
        """A row for each set of values that belong together. Runs do if they share their instance and their number."""
        if not self.replicated:
            return self.layout
        cells, frame = self.cells, self.results.frame[self.results.used]
        k = len(cells.algorithms)
        numbering_columns = self.results.roles.run
        for name in numbering_columns:
            number = pd.factorize(frame[name].astype(str), sort=True)[0]
            row = pd.factorize(cells.run_instances * len(frame) + number, sort=True)[0]
            at_least_half_full = (row.max() + 1) * k <= 2 * len(row)
            one_run_per_place = len(np.unique(row * k + cells.factors.codes)) == len(row)
            if at_least_half_full and one_run_per_place:
                table = np.full((row.max() + 1, k), np.nan)
                table[row, cells.factors.codes] = cells.values
                if (~np.isnan(table)).sum(axis=1).max() > 1:
                    return Layout.plain(table)
        raise InputError(
            "To pair single runs, a column such as 'run' or 'replicate' must number them alike for all algorithms: "
            "the order of the rows is no pairing. Use the pairs 'tukey', 'conover' or 'permutation'."
        )


def best_values(cells: Cells) -> pd.DataFrame:
    """The lecture's descriptive table: each cell's best value, and how many of its runs reached it."""
    cell, costs = cells.run_cells, cells.sign * cells.values
    best = np.full(cells.counts.size, np.inf)
    np.minimum.at(best, cell, costs)
    reached = np.bincount(cell[costs - best[cell] <= rounding_of(costs)], minlength=len(best))
    instance, algorithm = np.nonzero(cells.observed)
    seen = cells.observed.ravel()
    return pd.DataFrame(
        {
            "instance": pd.Index(cells.instances, dtype=str).take(instance),
            "algorithm": pd.Index(cells.algorithms, dtype=str).take(algorithm),
            "best": cells.sign * best[seen],
            "reached": reached[seen],
            "runs": cells.counts[cells.observed],
        }
    )
