"""A table of run times under a cutoff, as numbers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from pyspot.anytime.grid import TWO_DIGITS, round_numbers
from pyspot.anytime.sample import Sample
from pyspot.arrays import Floats
from pyspot.data import Results
from pyspot.data.failures import penalty_factor
from pyspot.errors import InputError, counted
from pyspot.options import option

VIRTUAL_BEST = "virtual best"
_MOST_DECADES = 8  # of time limits below the cutoff


@dataclass(frozen=True, eq=False)
class Times:
    """`times` has each run's time, which is infinite if it solved nothing."""

    results: Results
    sample: Sample
    times: Floats
    cutoff: float

    @classmethod
    def of(cls, results: Results, cutoff: float) -> Self:
        """Failed runs are the unsolved ones, so they need no choice."""
        if results.failed == "drop":
            raise InputError(f"Unsolved runs are what these curves count. Leave out {option('failed', 'drop')}.")
        results = results if penalty_factor(results.failed) else results.with_failed("par2")
        times = np.where(results.failures, np.inf, results.frame[results.roles.response].to_numpy())
        if negative := int((times < 0).sum()):
            raise InputError(f"Run times cannot be negative, as that of {counted(negative, 'run')} is.")
        sample = Sample(results.cells, results.roles.family)
        if not sample.common.any():
            covered = sample.cells.observed.sum(axis=0)
            raise InputError(
                f"No instance has runs of every solver: {sample.cells.algorithms[covered.argmin()]!r} has "
                f"{covered.min():,} of {len(sample.common):,}. Choose solvers with {option('where')}."
            )
        return cls(results, sample, times, cutoff)

    @cached_property
    def resolution(self) -> float:
        """The shortest time above 0, which stands for 0 in a ratio or on a log axis."""
        return float(self.times[self.times > 0].min(initial=self.cutoff))

    @cached_property
    def limits(self) -> Floats:
        """The time limits at which solvers are compared."""
        return round_numbers(max(self.resolution, self.cutoff / 10**_MOST_DECADES), self.cutoff, TWO_DIGITS)

    def _penalized(self, factor: float) -> Floats:
        return self.sample.cell_means(np.where(np.isinf(self.times), factor * self.cutoff, self.times))

    @cached_property
    def _choices(self) -> list[tuple[str, np.ndarray]]:
        """The solver that each row of a table takes on each instance. The virtual best takes the one of least PAR2."""
        names, count = self.sample.cells.algorithms, len(self.sample.common)
        best = np.nanargmin(self._penalized(2), axis=1)
        return [*((name, np.full(count, code)) for code, name in enumerate(names)), (VIRTUAL_BEST, best)]

    def solved(self) -> pd.DataFrame:
        """Runs, solved runs and penalized mean times of each solver, and in the last row of the virtual best."""
        sample, instances = self.sample, np.flatnonzero(self.sample.common)
        counts = {"runs": sample.cells.counts, "solved": sample.cell_sums(np.isfinite(self.times)).astype(int)}
        means = {f"par{factor:g}": self._penalized(factor) for factor in (2, penalty_factor(self.results.failed) or 2)}
        return pd.DataFrame(
            {"algorithm": name}
            | {column: table[instances, chosen[instances]].sum() for column, table in counts.items()}
            | {column: table[instances, chosen[instances]].mean() for column, table in means.items()}
            for name, chosen in self._choices
        )

    def cactus(self) -> pd.DataFrame:
        """The instances solved within each time that occurs. Each of r runs on an instance counts as 1/r of it."""
        cells, frames = self.sample.cells, []
        counted_runs = np.isfinite(self.times) & self.sample.common[cells.run_instances]
        for name, chosen in self._choices:
            runs = counted_runs & (cells.factors.codes == chosen[cells.run_instances])
            solved = pd.Series(1 / cells.counts.ravel()[cells.run_cells[runs]]).groupby(self.times[runs]).sum().cumsum()
            frames.append(pd.DataFrame({"algorithm": name, "time": solved.index, "solved": solved.to_numpy()}))
        return pd.concat(frames, ignore_index=True)

    def profiles(self) -> pd.DataFrame:
        """The share of the instances on which a solver's median time is within each ratio of the best solver's."""
        cells, frames = self.sample.cells, []
        medians = pd.Series(np.maximum(self.times, self.resolution)).groupby([cells.run_instances, cells.factors.codes])
        table = medians.median().unstack().to_numpy()[self.sample.common]
        for name, times in zip(cells.algorithms, table.T, strict=True):
            solved = np.isfinite(times)
            ratios = np.sort(times[solved] / table[solved].min(axis=1))
            steps = np.unique(np.append(1.0, ratios))
            shares = np.searchsorted(ratios, steps, "right") / len(table)
            frames.append(pd.DataFrame({"algorithm": name, "ratio": steps, "share": shares}))
        return pd.concat(frames, ignore_index=True)
