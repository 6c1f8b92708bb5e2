"""Algorithms ranked within each instance."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pyspot.arrays import rounding_of
from pyspot.comparison.sampling import Units, fixed_units
from pyspot.data import Cells, Roles
from pyspot.data.factors import Factors
from pyspot.data.ranking import midranks, midranks_within
from pyspot.numerics.layout import Layout
from pyspot.numerics.mean_ranks import rank_table, two_ranks_p, unanimous_p
from pyspot.numerics.ranks import scaled_ranks
from pyspot.numerics.strata import means_by
from pyspot.numerics.terms import EXACT, SIGN, TermTest, fixed_terms, term_tests


@dataclass(frozen=True, eq=False)
class Ranks:
    """Ranks from 1, the best, to the number of algorithms.

    Attributes:
        layout: for the mean ranks and their pairs. It has no gaps: see `rank_table`.
        observed: for the global tests. A row with gaps is stretched to the same middle rank as the others.
    """

    layout: Layout
    observed: Layout

    def tests(self) -> list[TermTest]:
        """Of the terms with an algorithm factor. Every unit has the same mean rank, so the others mean nothing."""
        terms, tests = fixed_terms(self.observed), term_tests(self.observed)
        tests = [test for (within, _), test in zip(terms, tests, strict=True) if within]
        if self.observed.fixed or len(self.observed.factors) > 1:
            return tests
        table = self.observed.table
        if table.shape[1] == 2 and (exact := two_ranks_p(self.layout, 1.0 * ~np.isnan(table))) is not None:
            return [replace(tests[0], p=exact, method=SIGN)]
        # A perfect order leaves the test no variance to go by, and yet is the strongest evidence there can be.
        least = unanimous_p(midranks(table, np.full(table.shape, 1e-9)))
        is_perfect = tests[0].p < 1 and not self.observed.interaction.any()
        first = replace(tests[0], p=least, method=EXACT) if is_perfect else replace(tests[0], p=max(tests[0].p, least))
        return [first, *tests[1:]]


def ranks_of(cells: Cells, units: Units) -> Ranks:
    """The ranks of the cell means, averaged within each family. On fixed instances, those of the single runs."""
    if units.layout.fixed:
        layout = fixed_units(_ranked_runs(cells)).layout
        return Ranks(layout, layout)
    costs, layout = cells.sign * cells.means, units.layout
    table = np.empty(layout.table.shape)
    for members in layout.members:
        rows = np.isin(units.of_instance, members)
        table[members] = rank_table(
            costs[rows], cells.rounding[rows], np.searchsorted(members, units.of_instance[rows])
        )
    observed = table if cells.complete else means_by(scaled_ranks(costs, cells.rounding), units.of_instance)
    return Ranks(*(Layout(ranks, layout.factors, layout.groups, layout.features) for ranks in (table, observed)))


def _ranked_runs(cells: Cells) -> Cells:
    """A run's rank is 1/2 plus, summed over the algorithms, the share of their runs that are ahead of it.

    A tie is half, as is the run itself. An algorithm with more runs weighs no more.
    """
    order = midranks_within(cells.sign * cells.values, rounding_of(cells.values), cells.run_instances)
    weights = pd.Series(1 / cells.counts.ravel()[cells.run_cells]).groupby([cells.run_instances, order])
    tied = weights.sum()
    ranks = (tied.groupby(level=0).cumsum() - tied / 2 + 0.5).to_numpy().round(12)[weights.ngroup().to_numpy()]
    instances = Factors(cells.features.levels.iloc[cells.features.codes].reset_index(drop=True), cells.run_instances)
    roles = Roles("rank", features=tuple(map(str, cells.features.levels)))
    return Cells.of_runs(
        np.asarray(ranks, dtype=float), cells.factors, instances, roles, (cells.algorithms, cells.instances)
    )
