from itertools import combinations, permutations, product

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st
from support import frame_of, in_r, simulated, without_cells

import pyspot as ps
from pyspot.classical.pairwise import PAIRWISE


def data(tied, **options):
    frame = simulated(**options)
    return frame.assign(value=(frame["value"] * 0.7).round()) if tied else frame


def in_rs_order(result, column="p"):
    """R lists pairs by the earlier name, then the later one."""
    pairs = result.pairs
    return pairs[column].to_numpy()[np.lexsort(np.sort(pairs[["a", "b"]].to_numpy(dtype=str)).T[::-1])]


TIES = pytest.mark.parametrize("tied", [False, True])


@TIES
def test_f_tests_and_tukey_are_rs(tied):
    frame = data(tied)
    for model, formula in {
        "one-factor": "algorithm",
        "blocks": "instance + algorithm",
        "interaction": "instance * algorithm",
    }.items():
        result = ps.test(frame, method="anova", model=model, fixed_instances=True)
        expected = in_r(
            f"m <- aov(value ~ {formula}, d); list(anova(m), TukeyHSD(m)$algorithm[, 4], "
            "diff(TukeyHSD(m)$algorithm[1, 2:3]))",
            frame,
        )
        np.testing.assert_allclose(result.overall.table.iloc[:, 1:].to_numpy().T.ravel(), expected[:-7], rtol=1e-8)
        np.testing.assert_allclose(in_rs_order(result), expected[-7:-1], atol=1e-7)
        assert 2 * result.overall.least_difference == pytest.approx(expected[-1], rel=1e-6)


def test_the_f_test_adjusts_for_missing_cells():
    frame = without_cells(simulated(r=1), ("a00", "i001"), ("a02", "i004"))
    result = ps.test(frame, method="anova")
    np.testing.assert_allclose(
        [result.statistic, result.p], in_r("anova(aov(value ~ instance + algorithm, d))[2, 4:5]", frame), rtol=1e-8
    )


@TIES
@pytest.mark.parametrize("n", [9, 60])
def test_unreplicated_tests_are_rs(tied, n):
    frame = data(tied, n=n, r=1)
    # R 4.5 and before fall back to the normal approximation when there are ties or zeros.
    code = """
    pairs <- function(f, ...) { p <- suppressWarnings(f(d$value, d$algorithm, ...)$p.value); p[!is.na(p)] }
    wide <- matrix(d$value, ncol = 4, byrow = TRUE)
    signs <- combn(4, 2, function(i) {
      s <- sign(wide[, i[1]] - wide[, i[2]]); binom.test(sum(s > 0), sum(s != 0))$p.value })
    list(friedman.test(wide)[c("statistic", "p.value")], pairs(pairwise.t.test, paired = TRUE),
      pairs(pairwise.t.test, p.adjust.method = "BH"),
      pairs(pairwise.t.test, pool.sd = FALSE, p.adjust.method = "bonferroni"),
      pairs(pairwise.wilcox.test, paired = TRUE, p.adjust.method = "none"), p.adjust(signs))"""
    shuffled = frame.sample(frac=1, random_state=0)
    overall = ps.test(shuffled)
    options = {"t": "holm", "t-pooled": "bh", "t-welch": "bonferroni", "wilcoxon": "none", "sign": "holm"}
    pairs = [in_rs_order(ps.test(shuffled, pairwise=name, adjust=adjust)) for name, adjust in options.items()]
    np.testing.assert_allclose([overall.statistic, overall.p, *np.ravel(pairs)], in_r(code, frame), rtol=1e-8)


def test_the_lectures_paired_tests_of_runs_pair_by_number():
    frame = simulated()
    expected = in_r("p <- pairwise.t.test(d$value, d$algorithm, paired = TRUE)$p.value; p[!is.na(p)]", frame)
    result = ps.test(frame.sample(frac=1, random_state=0), pairwise="t", fixed_instances=True)
    np.testing.assert_allclose(in_rs_order(result), expected, rtol=1e-8)
    with pytest.raises(ps.InputError, match="the order of the rows is no pairing"):
        ps.test(frame.drop(columns="run"), pairwise="t", fixed_instances=True)


@TIES
@pytest.mark.parametrize("r", [1, 3])
def test_conover_and_iman_davenport_are_an_anova_on_the_ranks(tied, r):
    frame = data(tied, r=r)
    code = """
    d$rank <- ave(d$value, d$instance, FUN = rank); m <- lm(rank ~ instance + algorithm, d)
    list(anova(m)[2, 4:5], tail(coef(summary(m))[, 4], 3))"""
    result = ps.test(frame, fixed_instances=True, adjust="none")
    found = [*result.overall.table.loc[1, ["statistic", "p"]], *in_rs_order(result)[:3]]
    np.testing.assert_allclose(found, in_r(code, frame), rtol=1e-8)


@TIES
def test_friedman_with_replicates_on_one_instance_is_kruskal_wallis(tied):
    frame = data(tied, n=1, r=7)
    assert ps.test(frame).statistic == pytest.approx(
        scipy.stats.kruskal(*(values for _, values in frame.groupby("algorithm")["value"])).statistic
    )


def test_nemenyis_critical_difference_is_the_tabulated_one():
    result = ps.test(simulated(4, 14, 1, spread=3), pairwise="nemenyi")
    assert result.overall.least_difference == pytest.approx(2.569 * np.sqrt(4 * 5 / (6 * 14)), abs=5e-4)
    assert (
        result.comparison.separated.tolist()
        == (result.pairs["difference"].abs() > result.overall.least_difference).tolist()
    )


def test_skillings_mack_has_the_mean_of_its_chi_square_over_all_orders():
    table = np.array([[1, 2, 3], [1, 2, np.nan], [np.nan, 1, 2], [1, 1, 2]])

    def orders(row):
        return [
            np.array([next(values) if present else np.nan for present in ~np.isnan(row)])
            for values in map(iter, permutations(row[~np.isnan(row)]))
        ]

    results = [ps.test(frame_of(np.array(rows)), pairwise="none") for rows in product(*map(orders, table))]
    assert results[0].overall.name == "Skillings-Mack test"
    assert np.mean([result.statistic for result in results]) == pytest.approx(2)
    with pytest.raises(ps.InputError, match="Missing: a02 on i001 and a00 on i002"):
        ps.test(frame_of(table), pairwise="conover")


@TIES
def test_permutations_within_instances_agree_with_enumeration(tied):
    table = data(tied, k=3, n=5, r=1)["value"].to_numpy().reshape(5, 3)
    result = ps.test(frame_of(table), method="permutation", adjust="none")
    squares = [np.sum(rows, axis=0).var() for rows in product(*map(permutations, table))]
    assert result.p == pytest.approx(np.mean(np.array(squares) >= squares[0] - 1e-9))
    flips = np.array(list(product([1, -1], repeat=5)))
    gaps = [np.abs(flips @ (table[:, a] - table[:, b])) for a, b in combinations(range(3), 2)]
    assert in_rs_order(result) == pytest.approx([(values >= values[0] - 1e-9).mean() for values in gaps])
    sampled = ps.test(frame_of(table), method="permutation", resamples=1000)
    assert "random" in sampled.overall.note and sampled.p == pytest.approx(result.p, abs=0.05)


def test_synchronized_permutations_agree_with_enumeration():
    runs = simulated(2, 2, 3, spread=1)["value"].to_numpy().reshape(2, 2, 3)
    main, interaction = [], []
    for first, second in product(permutations(runs[1, 0]), permutations(runs[1, 1])):
        rows = np.array([runs[0].ravel(), [*first, *second]])
        for chosen in combinations(range(6), 3):
            gaps = rows @ np.where(np.isin(range(6), chosen), 1, -1)
            main.append(abs(gaps.sum()))
            interaction.append(abs(gaps[0] - gaps[1]))
    result = ps.test(frame_of(runs), method="permutation", fixed_instances=True)
    expected = [np.mean(np.array(values) >= values[0] - 1e-9) for values in (main, interaction)]
    assert result.overall.table["p"].tolist() == pytest.approx(expected)
    assert result.pairs["p"][0] == pytest.approx(expected[0])


def test_random_permutations_are_seeded_and_never_give_zero():
    frame = simulated(3, 40, spread=20)
    for fixed in (False, True):
        result = ps.test(frame, method="permutation", resamples=199, fixed_instances=fixed)
        assert result.p >= 1 / 200 and result.pairs["p_unadjusted"].min() >= 1 / 200
    weak = simulated(3, 40, spread=0.2)
    p = [ps.test(weak, method="permutation", seed=seed).p for seed in (1, 1, 2)]
    assert p[0] == p[1] != p[2]
    assert "too few" in ps.test(simulated(12, 40, 1, spread=20), method="permutation", resamples=199).notes[0]


@pytest.mark.parametrize(
    ("options", "r", "lost"),
    [
        ({"method": "friedman"}, 1, 0),
        ({"method": "friedman", "pairwise": "nemenyi"}, 1, 0),
        ({"method": "friedman"}, 1, 0.1),
        ({"method": "friedman", "fixed_instances": True}, 4, 0),
        ({"method": "permutation", "resamples": 199}, 1, 0.1),
        ({"method": "permutation", "resamples": 199, "fixed_instances": True}, 4, 0),
    ],
)
def test_tests_hold_their_level(options, r, lost):
    rng, rejected = np.random.default_rng(0), []
    for seed in range(400):
        values = rng.exponential(size=(12, 3, r)) + 3 * rng.normal(size=(12, 1, 1))
        result = ps.test(frame_of(np.where(rng.random((12, 3, 1)) < lost, np.nan, values)), seed=seed, **options)
        apart = result.means["lower"].max() > result.means["upper"].min()
        rejected.append([result.p < 0.05, result.comparison.separated.any(), apart])
    rates = np.mean(rejected, axis=0)
    assert rates.max() < 0.08  # the standard error is 0.011
    if options["method"] != "permutation" or r == 1:  # averaging over the orders of few runs is conservative
        assert rates[0] > 0.02


def test_synchronized_tests_ignore_each_others_effect():
    rng, p = np.random.default_rng(0), []
    for seed in range(200):
        runs = rng.normal(size=(2, 3, 5))
        options = {"method": "permutation", "fixed_instances": True, "resamples": 99, "pairwise": "none"}
        crossing = ps.test(frame_of(runs + np.outer([5, -5], [1, 0, -1])[:, :, None]), seed=seed, **options)
        parallel = ps.test(frame_of(runs + np.array([5, 0, -5])[:, None]), seed=seed, **options)
        p.append([*crossing.overall.table["p"], *parallel.overall.table["p"]])
    assert (np.array(p) <= 0.05).mean(axis=0) == pytest.approx([0.05, 1, 1, 0.05], abs=0.04)


def test_replicates_are_reduced_unless_instances_are_fixed():
    frame = simulated(r=10, spread=0, interaction=2)
    on_class, on_these = ps.test(frame), ps.test(frame, fixed_instances=True)
    assert (
        on_class.p
        == ps.test(frame.groupby(["algorithm", "instance"], as_index=False)["value"].mean()).p
        > 0.05
        > on_these.p
    )
    assert "'on the class'" in str(on_class) and "'on these instances'" in str(on_these)


def test_the_descriptive_table():
    frame = frame_of(np.array([[[3, 3, 4], [0.3, 0.1 + 0.2, 0.3]], [[5, 6, 7], [2, 9, 9]]]))
    assert ps.test(frame).best_values[["best", "reached"]].to_numpy().tolist() == [[3, 2], [0.3, 3], [5, 1], [2, 1]]
    assert ps.test(frame, maximize=True).best_values["reached"].tolist() == [1, 3, 1, 2]


@pytest.mark.parametrize("pairwise", PAIRWISE)
@pytest.mark.parametrize("method", ["anova", "friedman", "permutation"])
def test_ties_and_two_instances_separate_nothing(method, pairwise):
    tied = np.arange(1, 7)[:, None] * [0.3, 0.1 + 0.2, 0.6 / 2]
    result = ps.test(frame_of(tied), method=method, pairwise=pairwise)
    assert result.p == 1 and set(result.pairs["p"]) == {1}
    result = ps.test(frame_of(np.array([[1.0, 2], [3, 4]])), method=method, pairwise=pairwise)
    assert min(result.p, result.pairs["p"][0]) > 0.05


def test_the_winner_of_a_sign_test_is_who_is_ahead_more_often():
    table = np.array([[0, 1]] * 11 + [[100, 0]], dtype=float)
    result = ps.test(frame_of(table), method="anova", pairwise="sign")
    assert "No algorithm is best: a01 leads by mean value, but is behind a00" in " ".join(str(result).split())


@given(
    st.sampled_from(["anova", "friedman", "permutation"]),
    st.sampled_from(list(PAIRWISE)),
    st.booleans(),
    st.integers(0, 99),
)
def test_neither_row_order_nor_a_flipped_direction_changes_a_test(method, pairwise, fixed, seed):
    frame, options = simulated(3, 5, 2, seed=seed), {"method": method, "pairwise": pairwise, "fixed_instances": fixed}
    result = ps.test(frame, resamples=99, **options)
    assert str(ps.test(frame.sample(frac=1, random_state=0), resamples=99, **options)) == str(result)
    if "permutation" not in (method, pairwise):
        flipped = ps.test(frame.assign(value=-frame["value"]), maximize=True, **options)
        np.testing.assert_array_equal(flipped.comparison.outcomes, result.comparison.outcomes)
        pd.testing.assert_series_equal(flipped.pairs["p"], result.pairs["p"])
