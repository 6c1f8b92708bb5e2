"""What a pilot says about the variance that a new study will meet."""

import math
from dataclasses import dataclass

import numpy as np

from pyspot.comparison.estimability import check_estimable
from pyspot.comparison.sampling import sampled_units
from pyspot.data import Results
from pyspot.errors import InputError
from pyspot.numerics.basis import FEWEST_FOR_RANKS, tails
from pyspot.numerics.components import limits
from pyspot.numerics.contrasts import orthonormal
from pyspot.planning.resampling import Deviations


@dataclass(frozen=True)
class PilotFactor:
    """An algorithm factor. Variances are those of the mean of one of its levels on one instance."""

    name: str
    levels: int
    observed: float  # as the pilot saw it: the interaction with the instances, and the pilot's share of `residual`
    df: float
    residual: float  # with one run per cell
    residual_df: float
    replicates: float

    @property
    def interaction(self) -> float:
        """The variance that no replicate can reduce."""
        return max(0.0, self.observed - self.residual / self.replicates)

    def variance(self, replicates: int) -> float:
        """With so many runs on each instance."""
        return self.interaction + self.residual / replicates

    def variance_limits(self, replicates: int, alpha: float) -> tuple[float, float]:
        """A confidence interval for that variance."""
        parts = np.array([self.observed, self.residual * (1 / replicates - 1 / self.replicates)])
        lower, upper = limits(parts, np.array([self.df, max(1, self.residual_df)]), alpha)
        variance = self.variance(replicates)
        return min(max(lower, self.residual / replicates), variance), max(upper, variance)


@dataclass(frozen=True)
class Pilot:
    """`deviations` are there if the analysis of the new study will rest on ranks."""

    factors: tuple[PilotFactor, ...]
    algorithms: int
    groups: int  # combinations of features
    runs_per_unit: float  # of one algorithm and replicate: 1, or the size of a family
    replicated: bool
    units: str
    size: int
    scale: str
    deviations: Deviations | None

    @classmethod
    def of(cls, results: Results, basis: str | None) -> "Pilot":
        """A pilot is taken as normal unless it is plain that it is not, since a fifth of normal ones look doubtful."""
        cells = results.cells
        units, k = sampled_units(cells), len(cells.algorithms)
        if k < 2 or len(units.names) < 2:
            raise InputError(f"A pilot needs at least two algorithms on at least two {units.plural}.")
        check_estimable(units.layout, cells, units.features)
        layout = units.layout
        replicates = 1 / float(np.mean(1 / cells.counts[cells.observed]))
        size = len(cells.instances) / len(units.names)
        within = cells.within_variance / size if cells.stochastic else 0.0
        rows = len(units.names) - len(layout.members) - np.isnan(layout.table).sum() / (k - 1)
        factors = []
        for name, levels in layout.factors.items():
            df, behind = rows * (levels - 1), k / levels
            squares = float(((layout.interaction @ orthonormal(layout.factors, (name,))) ** 2).sum())
            observed = squares / df / behind if df > 0 else math.nan
            factors.append(PilotFactor(name, levels, observed, df, within / behind, cells.within_df, replicates))
        if not all(factor.variance(1) > 0 and factor.df > 0 for factor in factors):
            raise InputError(
                "The pilot's differences do not vary, so it gives no variance to plan with. Add instances."
            )
        replicated = cells.stochastic
        deviations = None
        if basis == "ranks" or (
            basis is None and len(units.names) >= FEWEST_FOR_RANKS and not tails(layout, 0.99).look_normal
        ):
            deviations = Deviations.of(cells, units, replicates, basis == "ranks")
        described = units.plural, len(units.names), results.scale
        return cls(tuple(factors), k, len(layout.members), size, replicated, *described, deviations)
