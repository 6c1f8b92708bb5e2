"""Effect sizes, means and least differences of `test`, each computed here from its definition."""

from itertools import permutations, product

import numpy as np
import pytest
import scipy.stats
from support import frame_of, in_r

import pyspot as ps
from pyspot.options import spelled_as_flags

RUNS = np.random.default_rng(2).normal(size=(6, 3, 2)) * [[1], [2], [3]] + [[0], [1], [3]] + np.arange(6)[:, None, None]
TABLE = RUNS.mean(axis=2)
RANKS = scipy.stats.rankdata(TABLE, axis=1)


def pairs_of(values, pairwise, **options):
    """The effects, and the columns of the two algorithms of each pair."""
    pairs = ps.test(frame_of(values), method="anova", pairwise=pairwise, resamples=99, **options).pairs
    a, b = ([int(name[1:]) for name in pairs[side]] for side in "ab")
    return pairs["effect"].to_numpy(), a, b


@pytest.mark.parametrize("pairwise", ["t", "permutation"])
def test_cohens_d_of_paired_tests_uses_the_deviation_of_the_differences(pairwise):
    table = TABLE.copy()
    table[0, 1] = np.nan
    effect, a, b = pairs_of(table, pairwise)
    d = table[:, a] - table[:, b]
    np.testing.assert_allclose(effect, np.nanmean(d, axis=0) / np.nanstd(d, axis=0, ddof=1))


def test_cohens_d_of_unpaired_tests_pools_all_variances_or_the_pairs():
    means, variances = TABLE.mean(axis=0), TABLE.var(axis=0, ddof=1)
    effect, a, b = pairs_of(TABLE, "t-pooled")
    np.testing.assert_allclose(effect, (means[a] - means[b]) / np.sqrt(variances.mean()))
    effect, a, b = pairs_of(TABLE, "t-welch")
    np.testing.assert_allclose(effect, (means[a] - means[b]) / np.sqrt((variances[a] + variances[b]) / 2))


@pytest.mark.parametrize("pairwise", ["tukey", "permutation"])
def test_cohens_d_on_fixed_instances_uses_the_deviation_within_cells(pairwise):
    effect, a, b = pairs_of(RUNS, pairwise, fixed_instances=True)
    means = TABLE.mean(axis=0)
    np.testing.assert_allclose(effect, (means[a] - means[b]) / np.sqrt(RUNS.var(axis=2, ddof=1).mean()))


@pytest.mark.parametrize("pairwise", ["conover", "nemenyi"])
def test_a_difference_of_ranks_is_a_share_of_the_largest_possible_one(pairwise):
    effect, a, b = pairs_of(TABLE, pairwise)
    np.testing.assert_allclose(effect, (RANKS[:, a] - RANKS[:, b]).mean(axis=0) / 2)
    always_in_order = np.arange(36.0).reshape(6, 3, 2)
    assert sorted(pairs_of(always_in_order, pairwise, fixed_instances=True)[0]) == [-1, -0.5, -0.5]


def test_the_effects_of_sign_and_signed_rank_tests():
    effect, a, b = pairs_of(TABLE, "sign")
    d = TABLE[:, a] - TABLE[:, b]
    np.testing.assert_allclose(effect, np.sign(d).mean(axis=0))
    signed_ranks = np.sign(d) * scipy.stats.rankdata(np.abs(d), axis=0)
    np.testing.assert_allclose(pairs_of(TABLE, "wilcoxon")[0], signed_ranks.sum(axis=0) / 21)


def test_kendalls_w_follows_from_the_mean_spearman_correlation():
    spearman = np.corrcoef(RANKS)[np.triu_indices(6, 1)].mean()
    overall = ps.test(frame_of(TABLE)).overall
    assert overall.effect == ("Kendall's W", pytest.approx((5 * spearman + 1) / 6))
    assert overall.means == pytest.approx(RANKS.mean(axis=0))


def test_shares_of_variance_are_rs():
    frame = frame_of(RUNS)
    expected = in_r(
        """d$rank <- ave(d$value, d$instance, FUN = rank)
        share <- function(formula) { s <- anova(lm(formula, d))[, 2]; s[2] / (s[2] + s[length(s)]) }
        lapply(c(value ~ instance * algorithm, rank ~ instance + algorithm, value ~ instance + algorithm), share)""",
        frame,
    )
    methods = ("anova", "friedman", "permutation")
    found = [ps.test(frame, method=method, fixed_instances=True, resamples=99).overall for method in methods]
    assert [overall.effect[1] for overall in found] == pytest.approx(expected)


def test_the_least_difference_of_a_permutation_test_is_a_quantile_of_the_range():
    table = TABLE[:4]
    ranges = [np.ptp(np.mean(rows, axis=0)) for rows in product(*map(permutations, table))]
    overall = ps.test(frame_of(table), method="permutation").overall
    assert overall.least_difference == pytest.approx(np.quantile(ranges, 0.95, method="inverted_cdf"))
    assert overall.note == "It uses all 216 permutations."


def test_advice_names_the_keyword_in_python_and_the_flag_on_the_command_line():
    with pytest.raises(ps.InputError, match="`fixed_instances=True`"):
        ps.test(frame_of(TABLE), method="anova", model="interaction")
    with spelled_as_flags(), pytest.raises(ps.InputError, match="--fixed-instances"):
        ps.test(frame_of(TABLE), method="anova", model="interaction")
