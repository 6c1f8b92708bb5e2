"""The table that class-level statistics work on, and the algorithms' means with their uncertainty."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from pyspot.arrays import Bools, Floats, Ints, divide, observed_mean, rounding_of
from pyspot.numerics.contrasts import Sizes


@dataclass(frozen=True)
class RunErrors:
    """For fixed instances: the variance of each cell's mean, its degrees of freedom, and the cell's runs."""

    variances: Floats
    df: Floats
    counts: Ints
    pooled: float
    pooled_df: float


@dataclass(frozen=True)
class Estimate:
    """One group's means, as a common level plus effects that sum to zero.

    The covariance of the estimates is rows' rows. Level and effects stay apart, since instances may differ by many
    orders of magnitude more than algorithms do.
    """

    level: float
    effects: Floats
    level_rows: Floats
    effect_rows: Floats
    df: Floats  # of each algorithm's variance
    independent: bool  # each row belongs to one algorithm, not to one instance

    @property
    def means(self) -> Floats:
        """Each algorithm's mean."""
        return self.level + self.effects

    @property
    def variances(self) -> Floats:
        """The variance of each algorithm's mean."""
        return np.asarray(((self.effect_rows + self.level_rows[:, None]) ** 2).sum(axis=0))


@dataclass(frozen=True)
class Layout:
    """Means [unit, algorithm], NaN where missing. A unit is what was sampled: an instance, or a family of them.

    `groups` gives each unit's combination of `features`. With `errors` the units are fixed: chance lies in the runs.
    """

    table: Floats
    factors: Sizes
    groups: Ints
    features: Sizes = field(default_factory=dict)
    errors: RunErrors | None = None
    known_rounding: Floats | None = None

    @classmethod
    def plain(cls, table: Floats, rounding: Floats | None = None) -> "Layout":
        """Without factors or features."""
        return cls(table, {"algorithm": table.shape[1]}, np.zeros(len(table), dtype=np.intp), known_rounding=rounding)

    @property
    def fixed(self) -> bool:
        """Whether the units are fixed, so that conclusions are about them and not about their class."""
        return self.errors is not None

    @property
    def run_errors(self) -> RunErrors:
        """`errors`, for code that knows the units to be fixed."""
        assert self.errors is not None
        return self.errors

    @cached_property
    def unscaled_variances(self) -> Floats:
        """For fixed units, the variances of the means [group, algorithm] if each run has the variance 1."""
        return np.array([(1 / self.run_errors.counts[units]).sum(axis=0) / len(units) ** 2 for units in self.members])

    @cached_property
    def rounding(self) -> Floats:
        """The floating-point slack of each cell. A difference within it is no difference."""
        return rounding_of(self.table) if self.known_rounding is None else self.known_rounding

    @cached_property
    def complete(self) -> bool:
        """Whether every algorithm has a value on every unit."""
        return not np.isnan(self.table).any()

    @cached_property
    def members(self) -> list[Ints]:
        """The units of each group."""
        return [np.flatnonzero(self.groups == group) for group in range(self.groups.max() + 1)]

    @cached_property
    def centred(self) -> Floats:
        """Each unit's row less its mean. Rows that differ only by rounding become exactly zero."""
        rows = self.table - observed_mean(self.table, 1)[:, None]
        flat = ~(np.abs(rows) > self.rounding).any(axis=1)
        return np.where(flat[:, None], 0 * rows, rows)

    @cached_property
    def additive(self) -> list[tuple[Floats, Floats, Floats]]:
        """For each group: the least-squares effects of the algorithms, the units' levels and the interaction."""
        fits = []
        for units in self.members:
            rows = self.centred[units]
            observed = ~np.isnan(rows)
            if observed.all():
                effects = rows.mean(axis=0)
            else:
                effects = np.linalg.solve(information(observed), np.nansum(rows, axis=0))
            shift = observed @ effects / observed.sum(axis=1)
            interaction = np.nan_to_num(rows - effects + shift[:, None])
            if not (np.abs(interaction) > np.nanmax(self.rounding[units], axis=1, keepdims=True)).any():
                interaction = np.zeros_like(interaction)
            fits.append((effects, observed_mean(self.table[units], 1) - shift, interaction))
        return fits

    @cached_property
    def effects(self) -> Floats:
        """The algorithms' effects, with all groups weighted equally."""
        return np.asarray(np.mean([effects for effects, _, _ in self.additive], axis=0))

    @cached_property
    def interaction(self) -> Floats:
        """What the additive fit leaves, with 0 for missing cells."""
        return self._by_unit([interaction for _, _, interaction in self.additive])

    @cached_property
    def levels(self) -> Floats:
        """Each unit's level in the additive fit: its mean, adjusted for the algorithms that it lacks."""
        return self._by_unit([levels for _, levels, _ in self.additive])

    @cached_property
    def filled(self) -> Floats:
        """The table with the additive fit in its gaps."""
        fit = self._by_unit([levels[:, None] + effects for effects, levels, _ in self.additive])
        return np.where(np.isnan(self.table), fit, self.table)

    def _by_unit(self, parts: list[Floats]) -> Floats:
        """Rows that are listed group by group, in the order of the units."""
        return np.concatenate(parts)[np.argsort(np.concatenate(self.members))]

    @cached_property
    def estimates(self) -> list[Estimate]:
        """Each group's means with their uncertainty."""
        estimate = self._from_runs if self.fixed else self._from_units
        return [estimate(units, *fit) for units, fit in zip(self.members, self.additive, strict=True)]

    def _from_runs(self, units: Ints, effects: Floats, levels: Floats, interaction: Floats) -> Estimate:
        """For fixed units: the algorithms' means are independent, with the variance sum(cell variances) / n^2."""
        parts = self.run_errors.variances[units] / len(units) ** 2
        rows = np.diag(np.sqrt(parts.sum(axis=0)))
        return Estimate(
            level=float(levels.mean()),
            effects=effects,
            level_rows=rows.mean(axis=1),
            effect_rows=rows - rows.mean(axis=1, keepdims=True),
            df=welch_df(parts, self.run_errors.df[units]),
            independent=True,
        )

    def _from_units(self, units: Ints, effects: Floats, levels: Floats, interaction: Floats) -> Estimate:
        """For sampled units: the sandwich estimator, scaled so that complete data give s^2 / n.

        A unit's row is its pull on the estimates: the inverse of `information` times its interaction.
        """
        n, level = len(units), float(levels.mean())
        observed = ~np.isnan(self.table[units])
        present = in_company(observed).astype(float)
        spread = levels - level
        if not (np.abs(spread) > np.nanmax(self.rounding[units], axis=1)).any():
            spread = np.zeros(n)
        pulls = interaction * np.sqrt(present / (present - 1))
        pulls = pulls / n if observed.all() else np.linalg.solve(information(observed), pulls.T).T
        pulls -= pulls.mean(axis=1, keepdims=True)
        # The levels are adjusted by the effects of the algorithms present, so a pull on those moves the level too.
        share_in_level = (observed / observed.sum(axis=1, keepdims=True)).mean(axis=0)
        level_rows = spread / np.sqrt(n * (n - 1)) - pulls @ share_in_level
        return Estimate(level, effects, level_rows, pulls, df=present - 1.0, independent=False)


def in_company(observed: Bools) -> Ints:
    """On how many units each algorithm met another. A unit that it has to itself says nothing about its effect."""
    needed = min(2, observed.shape[1])
    return np.asarray(observed[observed.sum(axis=1) >= needed].sum(axis=0))


def information(observed: Bools) -> Floats:
    """The normal matrix of the algorithms' effects, with their sum held at zero.

    For the incidence matrix N [unit, algorithm] it is diag(column sums) - N' diag(1 / row sums) N + 1 1'. It is
    singular if the algorithms form islands that share no unit.
    """
    counts = observed.astype(float)
    return np.asarray(np.diag(counts.sum(axis=0)) - counts.T @ (counts / counts.sum(axis=1, keepdims=True)) + 1)


def welch_df(variances: Floats, df: Floats) -> Floats:
    """The df of sums of variances v along the first axis: (sum v)^2 / sum(v^2 / df). If all v are 0, sum df."""
    total = variances.sum(axis=0)
    shares = divide(variances, total)
    return np.where(total == 0, df.sum(axis=0), divide(1, divide(shares**2, df).sum(axis=0)))


def sign_test_p(df: Floats | float) -> Floats:
    """Differences without any variance give t no footing. All df + 1 have one sign, and this is how likely that is."""
    return np.asarray(np.exp2(-np.asarray(df, dtype=float)))
