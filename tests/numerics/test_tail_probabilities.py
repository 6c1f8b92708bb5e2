"""Distributions, the rotation test and adjusted p-values, each against something independent."""

import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st
from support import in_r

from pyspot import stats
from pyspot.numerics.distributions import range_critical, range_p
from pyspot.numerics.rotation import positive_probability, rotation_p


@pytest.mark.parametrize(("k", "df"), [(2, 1), (3, 4), (10, 27), (100, 19701), (30, np.inf)])
def test_the_studentized_range_is_scipys(k, df):
    q = np.array([0.3, 2, 4.5, 7])
    np.testing.assert_allclose(range_p(q, k, df), scipy.stats.studentized_range.sf(q, k, df), rtol=1e-6, atol=1e-10)
    assert scipy.stats.studentized_range.sf(range_critical(0.05, k, df), k, df) == pytest.approx(0.05, abs=1e-9)


@given(st.integers(1, 400), st.integers(1, 2000), st.floats(0.01, 60))
def test_quadratic_forms_give_the_f_distribution(df1, df2, f):
    p = positive_probability(np.array([1 / df1, -f / df2]), np.array([df1, df2], dtype=float))
    assert p == pytest.approx(scipy.stats.f.sf(f, df1, df2), rel=1e-7, abs=1e-250)


def test_a_small_p_with_many_rows_and_few_contrasts():
    # This integrand oscillates, and a fixed step of 0.2 is 10% off. The reference integrates over the positive term.
    weights, repeats = np.array([0.8, -1.2]), np.array([1.0, 320.0])
    assert positive_probability(weights, repeats) == pytest.approx(scipy.stats.f.sf(1.5 * 320, 1, 320), rel=1e-8)


def rotation(table):
    centred = table - table.mean(axis=1, keepdims=True)
    return rotation_p(centred.mean(axis=0) * np.sqrt(len(table)), centred - centred.mean(axis=0), len(table) - 1)


@given(st.integers(2, 300), st.floats(0, 3), st.integers(0, 99))
def test_rotation_of_two_algorithms_is_the_paired_t_test(n, shift, seed):
    table = np.random.default_rng(seed).normal(size=(n, 2)) + np.array([0, shift])
    assert rotation(table) == pytest.approx(scipy.stats.ttest_rel(*table.T).pvalue, rel=1e-7, abs=1e-250)


@pytest.mark.parametrize(("n", "k"), [(4, 6), (9, 3)])
def test_rotation_agrees_with_random_rotations(n, k):
    rng = np.random.default_rng(3)
    table = rng.normal(size=(n, k)) * np.arange(1, k + 1) + 0.8 * np.arange(k)
    centred = table - table.mean(axis=1, keepdims=True)
    directions = rng.normal(size=(400_000, n))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    sampled = (((directions @ centred) ** 2).sum(axis=1) >= n * (centred.mean(axis=0) ** 2).sum()).mean()
    assert rotation(table) == pytest.approx(sampled, abs=4 * np.sqrt(sampled / 400_000))


def test_adjustments_are_rs():
    p = [0.01, 0.04, 0.04, np.nan, 0.3, 0.002, 1]
    expected = in_r(
        "lapply(c('holm', 'bonferroni', 'BH', 'none'), p.adjust, p = c(0.01, 0.04, 0.04, NA, 0.3, 0.002, 1))"
    )
    found = [stats.adjust_p(p, method) for method in ("holm", "bonferroni", "bh", "none")]
    np.testing.assert_allclose(np.ravel(found), expected, rtol=1e-12)
