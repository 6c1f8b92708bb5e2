"""Tests of the fixed terms: algorithm factors, instance features and their interactions."""

from dataclasses import dataclass

import numpy as np

from pyspot.arrays import Floats, divide
from pyspot.numerics.contrasts import Term, orthonormal, terms_of
from pyspot.numerics.distributions import f_p
from pyspot.numerics.layout import Estimate, Layout, sign_test_p, welch_df
from pyspot.numerics.rotation import rotation_p

ROTATION, CORRECTED, WELCH = "rotation", "Greenhouse-Geisser", "Welch-Box"
SIGN, EXACT = "sign", "exact"  # for differences that do not vary, and for a perfect order


@dataclass(frozen=True)
class TermTest:
    """`p` is the default test's, named by `method`. F and its df are the uncorrected test's."""

    term: str
    F: float
    df1: float
    df2: float
    p: float
    p_greenhouse_geisser: float
    p_uncorrected: float
    epsilon: float
    method: str


def fixed_terms(layout: Layout) -> list[tuple[Term, Term]]:
    """Each term as its algorithm factors and its features, lower orders first."""
    pairs = [(within, between) for between in terms_of(layout.features) for within in terms_of(layout.factors)]
    return sorted(pairs[1:], key=lambda pair: len(pair[0] + pair[1]))


def term_tests(layout: Layout) -> list[TermTest]:
    """With missing cells the uncorrected F needs a REML fit, and is NaN here."""
    return [_test(layout, within, between) for within, between in fixed_terms(layout)]


def _test(layout: Layout, within: Term, between: Term) -> TermTest:
    """Test the term of the algorithm factors `within` and the features `between`."""
    across = orthonormal(layout.factors, within)  # contrasts of the algorithms
    among = orthonormal(layout.features, between)  # contrasts of the groups
    estimates = layout.estimates
    effect, rows = _contrasted(estimates, across, among, bool(within))
    df1 = float(effect.size)
    f, df2 = _uncorrected(layout, effect, rows, across, among)

    if layout.fixed:
        method = WELCH
    elif layout.complete and not between:
        method = ROTATION
    else:
        method = CORRECTED
    projector = among @ among.T
    shares = np.diag(projector) * _squares(rows)  # each group's part of the effect's variance
    epsilon = np.nan
    if not effect.any():
        p = corrected = 1.0
    elif not shares.any():
        method = SIGN
        p = corrected = float(sign_test_p(sum(estimate.df.min() for estimate in estimates)))
    else:
        corrected, epsilon = _box(effect, rows, projector, shares, estimates, across)
        p = _rotation(effect[0], rows, shares, estimates) if method == ROTATION else corrected
    return TermTest(":".join(within + between), f, df1, df2, p, corrected, f_p(f, df1, df2), epsilon, method)


def _contrasted(estimates: list[Estimate], across: Floats, among: Floats, within: bool) -> tuple[Floats, list[Floats]]:
    """The effect among' means across, and for each group the rows R such that R'R is the covariance of its part.

    Terms of a factorial design that are absent still pick up the rounding errors of those that are present. What is
    no more than that becomes zero.
    """
    if within:
        means = np.array([estimate.effects @ across for estimate in estimates])
        rows = [estimate.effect_rows @ across for estimate in estimates]
        size = np.abs([estimate.effects for estimate in estimates]).max()
        scatter = max(np.abs(estimate.effect_rows).max() for estimate in estimates)
    else:
        means = np.array([estimate.level * across.sum(axis=0) for estimate in estimates])
        rows = [estimate.level_rows[:, None] * across.sum(axis=0) for estimate in estimates]
        size, scatter = np.abs(means).max(), 0
    effect = _unless_rounding(among.T @ means, max(size, scatter))
    return effect, [_unless_rounding(group_rows, scatter) for group_rows in rows]


def _unless_rounding(values: Floats, scale: float) -> Floats:
    return np.zeros_like(values) if np.abs(values).max() <= 1e-13 * scale else values


def _squares(rows: list[Floats]) -> Floats:
    return np.array([(group_rows**2).sum() for group_rows in rows])


def _uncorrected(
    layout: Layout, effect: Floats, rows: list[Floats], across: Floats, among: Floats
) -> tuple[float, float]:
    """The paper's F and its df2: against the term's interaction with the instances or, if fixed, against the runs.

    The term's sum of squares is effect' C^-1 effect, where C is the effect's covariance if the error variance is 1.
    """
    if not layout.complete:
        return np.nan, np.nan
    if layout.fixed:
        errors, weights = layout.run_errors, layout.unscaled_variances.ravel()
        both = np.kron(among, across)
        squares = float(effect.ravel() @ np.linalg.solve(both.T * weights @ both, effect.ravel()))
        return float(divide(squares / effect.size, errors.pooled)), errors.pooled_df
    n = np.array([len(units) for units in layout.members])
    squares = (effect * np.linalg.solve(among.T / n @ among, effect)).sum()
    df = float((n - 1).sum() * across.shape[1])
    interaction_squares = (n * (n - 1)) @ _squares(rows)
    return float(divide(squares / effect.size, interaction_squares / df)), df


def _box(
    effect: Floats, rows: list[Floats], projector: Floats, shares: Floats, estimates: list[Estimate], across: Floats
) -> tuple[float, float]:
    """The p of Box's (1954) approximation with each group's own covariance, and its epsilon.

    For the effect's covariance S, |effect|^2 / trace(S) is referred to F with df1 = trace(S)^2 / trace(S S) and with
    Satterthwaite's df2 for the estimate of trace(S). For one complete group it is Greenhouse-Geisser's.
    """
    total = shares.sum()
    covariances = np.array([(group_rows.T @ group_rows).ravel() for group_rows in rows]) / total
    overlaps = projector**2 * (covariances @ covariances.T)
    inverse_df2 = 0.0
    for g, (group_rows, estimate) in enumerate(zip(rows, estimates, strict=True)):
        if estimate.independent:
            by_algorithm = (group_rows**2).sum(axis=1) / total
            inverse_df2 += projector[g, g] ** 2 * (by_algorithm**2 / estimate.df).sum()
        elif overlaps[g, g]:
            # An algorithm's few instances count as far as it supplies the variance.
            supplied = ((group_rows @ across.T) ** 2).sum(axis=0)
            inverse_df2 += overlaps[g, g] * (supplied / estimate.df).sum() / supplied.sum()
    df1 = 1 / overlaps.sum()
    return f_p((effect**2).sum() / total, df1, 1 / inverse_df2), float(df1 / effect.size)


def _rotation(effect: Floats, rows: list[Floats], shares: Floats, estimates: list[Estimate]) -> float:
    """Exact for one group. Several groups are weighted equally, and unequal variances cost degrees of freedom."""
    group_df = np.array([estimate.df[0] for estimate in estimates])
    df = max(float(welch_df(shares, group_df)), min(group_df.sum(), len(effect)))
    return float(rotation_p(effect, np.vstack(rows) * np.sqrt(df / len(rows)), df))
