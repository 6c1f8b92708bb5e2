"""Tests of the fixed terms: algorithm factors, instance features and their interactions."""

from dataclasses import dataclass

import numpy as np

from pyspot.arrays import Floats, divide
from pyspot.numerics.contrasts import Term, orthonormal, terms_of
from pyspot.numerics.distributions import f_p
from pyspot.numerics.layout import Estimate, Layout, sign_test_p, welch_df
from pyspot.numerics.rotation import rotation_p

ROTATION, CORRECTED, WELCH = "rotation", "Greenhouse-Geisser", "Welch-Box"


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
    across, among = orthonormal(layout.factors, within), orthonormal(layout.features, between)
    estimates = layout.estimates
    projected = [_project(estimate, across, bool(within)) for estimate in estimates]
    means, rows = np.array([mean for mean, _ in projected]), [own for _, own in projected]
    # Terms of a factorial design that are absent still pick up the rounding errors of those that are present.
    size = np.abs(means if not within else [estimate.effects for estimate in estimates]).max()
    scatter = max(np.abs(estimate.effect_rows).max() for estimate in estimates) if within else 0
    effect = among.T @ means
    effect = np.where(np.abs(effect).max() <= 1e-13 * max(size, scatter), 0, effect)
    rows = [np.where(np.abs(own).max() <= 1e-13 * scatter, 0, own) for own in rows]
    df1 = float(effect.size)

    f, df2 = _uncorrected(layout, effect, rows, across, among)
    projector = among @ among.T
    shares = np.diag(projector) * [(own**2).sum() for own in rows]
    exact = layout.complete and not between and not layout.errors
    if not effect.any() or not shares.any():
        p = corrected = float(sign_test_p(sum(e.df.min() for e in estimates))) if effect.any() else 1.0
        epsilon = np.nan
    else:
        corrected, epsilon = _box(effect, rows, projector, shares, estimates, across)
        p = _rotation(effect[0], rows, shares, estimates) if exact else corrected
    method = WELCH if layout.errors else ROTATION if exact else CORRECTED
    return TermTest(":".join(within + between), f, df1, df2, p, corrected, f_p(f, df1, df2), epsilon, method)


def _project(estimate: Estimate, across: Floats, within: bool) -> tuple[Floats, Floats]:
    if within:
        return estimate.effects @ across, estimate.effect_rows @ across
    return estimate.level * across.sum(axis=0), estimate.level_rows[:, None] * across.sum(axis=0)


def _uncorrected(
    layout: Layout, effect: Floats, rows: list[Floats], across: Floats, among: Floats
) -> tuple[float, float]:
    """The paper's F: against the term's interaction with the instances or, if those are fixed, against the runs."""
    if not layout.complete:
        return np.nan, np.nan
    n = np.array([len(units) for units in layout.members])
    if errors := layout.errors:
        weights = np.concatenate([(1 / errors.counts[units]).sum(axis=0) / len(units) ** 2 for units in layout.members])
        both = np.kron(among, across)
        squares = float(effect.ravel() @ np.linalg.solve(both.T * weights @ both, effect.ravel()))
        return float(divide(squares / effect.size, errors.pooled)), errors.pooled_df
    squares = (effect * np.linalg.solve(among.T / n @ among, effect)).sum()
    df = float((n - 1).sum() * across.shape[1])
    return float(divide(squares / effect.size, n * (n - 1) @ [(own**2).sum() for own in rows] / df)), df


def _box(
    effect: Floats, rows: list[Floats], projector: Floats, shares: Floats, estimates: list[Estimate], across: Floats
) -> tuple[float, float]:
    """Box's (1954) approximation with each group's own covariance.

    For one complete group it is Greenhouse-Geisser's.
    """
    total = shares.sum()
    covariances = np.array([(own.T @ own).ravel() for own in rows]) / total
    overlaps = projector**2 * (covariances @ covariances.T)
    wobble = 0.0
    for g, (own, estimate) in enumerate(zip(rows, estimates, strict=True)):
        if estimate.independent:
            wobble += projector[g, g] ** 2 * (((own**2).sum(axis=1) / total) ** 2 / estimate.df).sum()
        elif overlaps[g, g]:
            # An algorithm's few instances count as far as it supplies the variance.
            supplied = ((own @ across.T) ** 2).sum(axis=0)
            wobble += overlaps[g, g] * (supplied / estimate.df).sum() / supplied.sum()
    df1 = 1 / overlaps.sum()
    return f_p((effect**2).sum() / total, df1, 1 / wobble), float(df1 / effect.size)


def _rotation(effect: Floats, rows: list[Floats], shares: Floats, estimates: list[Estimate]) -> float:
    """Exact for one group. Several groups are weighted equally, and unequal variances cost degrees of freedom."""
    own_df = np.array([estimate.df[0] for estimate in estimates])
    df = max(float(welch_df(shares, own_df)), min(own_df.sum(), len(effect)))
    return float(rotation_p(effect, np.vstack(rows) * np.sqrt(df / len(rows)), df))
