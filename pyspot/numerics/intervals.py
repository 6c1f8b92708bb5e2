"""Means, paired differences and predictions, each with its own variance across the instances."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pyspot.arrays import Floats, Ints, divide
from pyspot.numerics.adjust import adjust_p
from pyspot.numerics.distributions import t_critical, t_p
from pyspot.numerics.layout import Layout, information, sign_test_p, welch_df

Columns = dict[str, Any]


def mean_intervals(layout: Layout, alpha: float) -> Columns:
    """Means adjusted for the units, with all groups weighted equally."""
    estimates = layout.estimates
    variances = np.array([estimate.variances for estimate in estimates]) / len(estimates) ** 2
    df = np.array([estimate.df for estimate in estimates])
    mean = np.mean([estimate.means for estimate in estimates], axis=0)
    half = t_critical(alpha, welch_df(variances, df)) * np.sqrt(variances.sum(axis=0))
    return {"mean": mean, "lower": mean - half, "upper": mean + half}


def prediction_intervals(layout: Layout, group: int, alpha: float, extra: Floats | float = 0.0) -> Columns:
    """For a new unit of a group, measured as the others were, plus `extra` variance within a unit.

    The limits are mean +- t sqrt(s^2 + variance of the mean + extra), where s^2 is the algorithm's variance across the
    group's units. Without gaps or `extra` that is mean +- t s sqrt(1 + 1 / n).
    """
    units, estimate = layout.members[group], layout.estimates[group]
    n = len(units)
    gaps = n - (estimate.df + 1)
    squares = ((layout.filled[units] - estimate.means) ** 2).sum(axis=0)
    # A filled gap has no interaction of its own, so it gets the algorithm's usual one.
    squares += (layout.interaction[units] ** 2).sum(axis=0) * gaps / estimate.df
    half = t_critical(alpha, estimate.df) * np.sqrt(squares / (n - 1) + estimate.variances + extra)
    return {"mean": estimate.means, "lower": estimate.means - half, "upper": estimate.means + half}


@dataclass(frozen=True)
class Differences:
    """a - b for each pair, on the units that both have."""

    mean: Floats
    error: Floats
    df: Floats
    below: Ints  # units on which a is lower
    above: Ints
    shared: Ints

    def ahead(self, maximize: bool) -> tuple[Ints, Ints]:
        """The units on which a is ahead, and those on which b is."""
        return (self.above, self.below) if maximize else (self.below, self.above)

    @property
    def chance_below(self) -> Floats:
        """That a is lower on a new unit: (wins + 1/2) / (units + 1), with a tie as half a win.

        It needs no assumption about the differences, and so cannot contradict the counts.
        """
        wins = (self.shared + self.below - self.above) / 2
        return np.where(self.shared > 0, (wins + 0.5) / (self.shared + 1), np.nan)


def unit_differences(table: Floats, rounding: Floats, a: Ints, b: Ints) -> tuple[Floats, Floats]:
    """Differences [pair, unit], with those that are only rounding set to zero, and their own rounding."""
    differences = table.T[a] - table.T[b]
    tolerance = rounding.T[a] + rounding.T[b]
    differences[np.abs(differences) <= tolerance] = 0
    return differences, tolerance


def in_blocks(pairs: int, width: int) -> list[slice]:
    """Slices of the pairs whose arrays stay in the processor's cache."""
    size = max(1, 65_536 // width)
    return [slice(start, start + size) for start in range(0, pairs, size)]


def _moments(table: Floats, rounding: Floats, a: Ints, b: Ints) -> Floats:
    """Rows: mean, variance, units shared, below and above."""
    table, rounding = np.asfortranarray(table), np.asfortranarray(rounding)
    result = np.empty((5, len(a)))
    for block in in_blocks(len(a), len(table)):
        d, tolerance = unit_differences(table, rounding, a[block], b[block])
        present = ~np.isnan(d)
        count = present.sum(axis=1)
        mean = divide(d.sum(axis=1, where=present), count)
        deviations = np.where(present, d - mean[:, None], 0)
        varies = (np.abs(deviations) > tolerance).any(axis=1)
        squares = np.where(varies, np.einsum("pu,pu->p", deviations, deviations), 0)
        result[:, block] = (
            mean,
            divide(squares, np.maximum(count - 1, 0)),
            count,
            (d < 0).sum(axis=1),
            (d > 0).sum(axis=1),
        )
    return result


def two_sample_df(variances: Floats, df: Floats) -> Floats:
    """Welch's, for a first axis of two. Without any variance, that of the smaller sample."""
    return np.where(variances.any(axis=0), welch_df(variances, df), df.min(axis=0))


def differences(layout: Layout, a: Ints, b: Ints) -> Differences:
    """The mean differences of the pairs (a[i], b[i]), with all groups weighted equally.

    A group's mean difference has the variance s^2 / n of a paired t test or, if the units are fixed, the sum of the
    two means' variances, as in Welch's test.
    """
    moments = np.array([_moments(layout.table[units], layout.rounding[units], a, b) for units in layout.members])
    mean, variance, shared, below, above = moments.swapaxes(0, 1)  # each [group, pair]
    if layout.fixed:
        variances = np.array([estimate.variances for estimate in layout.estimates])
        df = np.array([estimate.df for estimate in layout.estimates])
        mean_variance = variances[:, a] + variances[:, b]
        df = two_sample_df(np.array([variances[:, a], variances[:, b]]), np.array([df[:, a], df[:, b]]))
    else:
        mean_variance = divide(variance, shared)
        df = np.where(shared > 1, shared - 1, np.nan)
    return Differences(
        mean=mean.mean(axis=0),
        error=np.sqrt(mean_variance.sum(axis=0)) / len(mean),
        df=welch_df(mean_variance, df),
        below=below.sum(axis=0).astype(np.intp),
        above=above.sum(axis=0).astype(np.intp),
        shared=shared.sum(axis=0).astype(np.intp),
    )


def pooled_variance(layout: Layout) -> tuple[float, float]:
    """One error variance for all algorithms and its df: that of the runs if units are fixed, else the interaction."""
    if layout.fixed:
        return layout.run_errors.pooled, layout.run_errors.pooled_df
    n, k = layout.table.shape
    df = float((~np.isnan(layout.table)).sum() - n - (k - 1) * len(layout.members))
    return float(divide((layout.interaction**2).sum(), df)), df


def pooled_differences(layout: Layout, a: Ints, b: Ints) -> tuple[Floats, Floats]:
    """Differences of the adjusted means, and their variances in units of the pooled variance."""
    if layout.fixed:
        parts = [np.diag(variances) for variances in layout.unscaled_variances]
    else:
        parts = [np.linalg.inv(information(~np.isnan(layout.table[units]))) for units in layout.members]
    covariance = np.sum(parts, axis=0) / len(parts) ** 2
    difference = layout.effects[a] - layout.effects[b]
    difference[np.abs(difference) <= 2 * np.nanmean(layout.rounding)] = 0
    return difference, covariance[a, a] + covariance[b, b] - 2 * covariance[a, b]


def t_test_p(mean: Floats, error: Floats, df: Floats | float) -> Floats:
    """The two-sided p of mean / error. Where the error is zero it is a sign test's, or 1 if the mean is zero too."""
    return np.where(error == 0, np.where(mean == 0, 1.0, sign_test_p(df)), t_p(divide(mean, error), df))


def bonferroni(found: Differences, alpha: float, sharing: int = 1) -> Columns:
    """P-values and intervals that agree: an interval excludes zero exactly if p < alpha.

    `sharing` such sets of pairs share the error rate.
    """
    p = np.minimum(adjust_p(t_test_p(found.mean, found.error, found.df), "bonferroni") * sharing, 1)
    tests = max(1, int((~np.isnan(p)).sum()))
    half = t_critical(alpha / sharing / tests, found.df) * found.error
    # Without variance the interval would be a point, and exclude zero although the sign test does not.
    half = np.where((found.error == 0) & (found.mean != 0) & (p >= alpha), np.inf, half)
    return {"difference": found.mean, "lower": found.mean - half, "upper": found.mean + half, "p": p}
