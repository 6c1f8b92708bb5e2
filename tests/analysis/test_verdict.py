"""What the verdict rests on, and that its words, order and numbers agree."""

import numpy as np
import pytest
import scipy.stats
from designs import functions_in_dimensions, heavy, with_feature
from hypothesis import given
from hypothesis import strategies as st
from support import cli_json, frame_of, in_r, simulated

import pyspot as ps


def test_normal_data_lead_with_means_and_run_times_with_ranks():
    normal, skewed = ps.analyze(simulated(4, 20, spread=3)), ps.analyze(heavy(n=30))
    assert (normal.basis, skewed.basis) == ("means", "ranks")
    assert "has a better mean than" in normal.verdict and "ranks better" not in normal.verdict
    assert "ranks better than" in skewed.verdict and "better mean than" not in skewed.verdict


@pytest.mark.parametrize("basis", ["means", "ranks"])
def test_the_basis_can_be_fixed_and_the_json_keeps_the_means(basis):
    heavy().to_csv("runs.csv", index=False)
    found = cli_json("analyze", "runs.csv", "--basis", basis)
    assert found["basis"] == basis and (found["ranks"] is not None) == (basis == "ranks")
    expected = heavy().groupby("algorithm")["value"].mean().sort_values()
    assert [row["mean"] for row in found["means"]] == pytest.approx(expected.tolist())


def test_few_or_fixed_instances_stay_on_means():
    few = ps.analyze(heavy(n=5))
    assert few.basis == "means" and "assumes" in few.verdict
    assert ps.analyze(heavy(n=6, seed=1)).basis == "ranks"
    assert ps.analyze(heavy(r=3), fixed_instances=True).basis == "means"


def test_on_ranks_the_means_are_shown_without_intervals():
    analysis = ps.analyze(heavy(n=30))
    limit = analysis.means["upper"].iloc[0]
    for table in analysis.tables().values():
        assert not np.isclose(table.frame.select_dtypes("number"), limit, rtol=1e-12).any()


@pytest.mark.parametrize("maximize", [False, True])
@pytest.mark.parametrize("basis", ["means", "ranks"])
def test_wins_belong_to_the_algorithm_that_is_ahead(basis, maximize):
    table = np.array([[1.0, 2]] * 7 + [[3, 3]] * 2 + [[5, 4]])
    analysis = ps.analyze(frame_of(-table if maximize else table), basis=basis, maximize=maximize)
    pair = analysis.lead.pairs.iloc[0]
    assert pair[["a", "a_ahead", "ties", "b_ahead"]].tolist() == ["a00", 7, 2, 1]
    assert pair["chance"] == pytest.approx(8.5 / 11)
    assert "a00 wins on 7 instances, ties on 2 and loses on 1" in analysis.verdict


def test_the_median_has_the_interval_of_the_sign_test():
    frame = heavy(2, 20)
    values = frame.pivot(index="instance", columns="algorithm", values="value")
    pair = ps.analyze(frame).lead.pairs.iloc[0]
    differences = values["a00"] - values["a01"]
    expected = scipy.stats.quantile_test(differences, p=0.5).confidence_interval()
    assert pair[["median", "median_lower", "median_upper"]].tolist() == pytest.approx([differences.median(), *expected])
    ratio = ps.analyze(frame, transform="log", basis="ranks").lead.pairs["median_ratio"][0]
    assert ratio == pytest.approx(np.exp(np.log(values["a00"] / values["a01"]).median()))


def test_a_geometric_mean_has_its_offset_taken_off_again():
    frame = simulated(2)
    means = ps.analyze(frame, transform="log", offset=100).means
    expected = (frame["value"] + 100).groupby(frame["algorithm"]).agg(scipy.stats.gmean) - 100
    assert means["geometric"].tolist() == pytest.approx(sorted(expected))
    assert means["geometric_upper"].tolist() == pytest.approx(np.exp(means["upper"]) - 100)


def test_it_says_when_wins_contradict_ranks():
    table = np.array([[1.0, 5, 2, 3, 4]] * 40 + [[2, 1, 3, 4, 5]] * 60)
    analysis = ps.analyze(frame_of(table), basis="ranks")
    assert "a00 ranks better than a01, yet wins 40 and loses 60 against it" in analysis.verdict
    assert "beats" not in str(analysis)


def test_a_perfect_order_is_the_strongest_evidence():
    perfect = np.arange(6.0)[:, None] + [0, 0.1, 0.2]
    flawed = perfect.copy()
    flawed[0, :2] = flawed[0, 1::-1]
    strong, weak = (ps.test(frame_of(table), method="friedman") for table in (perfect, flawed))
    assert strong.comparison.separated.all() and (strong.pairs["p"] <= weak.pairs["p"]).all()
    strong, weak = (ps.analyze(frame_of(table), basis="ranks") for table in (perfect, flawed))
    assert strong.lead_tests["p"][0] == pytest.approx(6.0**-5) and weak.lead_tests["p"][0] >= 6.0**-5
    assert "the exact chance" in strong.methods()


@given(st.integers(2, 6), st.integers(6, 12), st.floats(0, 0.3), st.integers(0, 999))
def test_mean_ranks_stay_in_range_and_intervals_agree_with_p(k, n, lost, seed):
    rng = np.random.default_rng(seed)
    table = (np.arange(k) + rng.standard_cauchy((n, k))).round()
    table[3:][rng.random((n - 3, k)) < lost] = np.nan
    lead = ps.analyze(frame_of(table), basis="ranks").lead
    assert lead.means[["lower", "mean", "upper"]].stack().between(1, k).all()
    assert lead.means["mean"].sum() == pytest.approx(k * (k + 1) / 2)
    assert ((lead.pairs["lower"] > 0) | (lead.pairs["upper"] < 0)).tolist() == lead.separated.tolist()


def test_nobody_is_best_who_loses_wherever_both_ran():
    nan = np.nan
    table = np.array([[10, 9.9, 11]] * 4 + [[0, nan, 9]] * 4 + [[nan, 10, 10.5]] * 4) + np.arange(12)[:, None]
    verdict = ps.analyze(frame_of(table + np.random.default_rng(0).normal(0, 0.01, table.shape)), basis="means").verdict
    assert "a00 has the best" not in verdict


def test_uneven_gaps_are_named():
    frame = simulated(3, 20, 1)
    frame = frame[(frame["algorithm"] != "a02") | (frame["instance"] < "i010")]
    assert "The gaps are uneven: a02 lacks 10 of the 20 instances" in ps.analyze(frame).verdict


def test_integers_tie_only_if_equal_and_precision_ties_what_is_solved():
    large = ps.analyze(frame_of(10.0**15 + np.arange(8)[:, None] + [0, 1]), basis="ranks").lead.pairs
    assert (large["a_ahead"][0], large["ties"][0]) == (8, 0)
    errors = frame_of(np.array([[1e-12, 1e-10]] * 7 + [[1, 2]]))
    assert ps.analyze(errors).lead.pairs["ties"][0] == 0
    assert ps.analyze(errors, precision=1e-8).lead.pairs["ties"][0] == 7


@pytest.mark.parametrize("basis", ["means", "ranks"])
@pytest.mark.parametrize("maximize", [False, True])
def test_a_margin_sorts_the_pairs(basis, maximize):
    table = np.random.default_rng(0).normal(size=(60, 5)) * 0.1 + [0, 0.01, 5, 1, -5]
    frame = frame_of(-table if maximize else table)
    pairs = ps.analyze(frame, margin=1, control="a00", basis=basis, maximize=maximize).lead.pairs
    expected = {"a01": "equivalent", "a02": "worse", "a03": "undecided", "a04": "better"}
    assert pairs.set_index("a")["outcome"].to_dict() == expected


@pytest.mark.parametrize("method", ["bonferroni", "holm", "tukey"])
def test_the_levels_share_one_error_rate(method):
    frame = with_feature(30, crossing=3, spread=2)
    level = ps.analyze(frame, feature="dimension", basis="means", pairs=method).by_feature["dimension=2"].pairs
    alone = ps.analyze(frame[frame["dimension"] == 2], pairs=method, alpha=0.025).pairs
    assert (alone["p"] < 0.5).any()
    np.testing.assert_allclose(level["p"], np.minimum(1, 2 * alone["p"]))
    np.testing.assert_allclose(level["lower"], alone["lower"])


def test_a_function_in_several_dimensions_is_one_unit_with_a_verdict_for_each():
    frame = functions_in_dimensions()
    analysis = ps.analyze(frame, family="function", feature="dimension", ignore="run", basis="means")
    assert len(analysis.units.names) == 12
    assert [found.algorithms[0] for found in analysis.by_feature.values()] == ["a00", "a01"]
    code = """
    d <- aggregate(value ~ algorithm + unit + dimension, transform(d, dimension = factor(dimension)), mean)
    strata <- summary(aov(value ~ algorithm * dimension + Error(unit / (algorithm * dimension)), d))[-1]
    sapply(strata, function(s) s[[1]][1, "F value"])"""
    assert analysis.fixed_effects["F"].tolist() == pytest.approx(in_r(code, frame.rename(columns={"function": "unit"})))


def test_confirm_names_the_winner_and_compares_with_the_baseline():
    finished = ps.race(simulated(4, 60, 1, spread=12), log=None)
    analysis = ps.confirm(finished, baseline="a03")
    assert analysis.verdict.startswith("The winner of the selection is a00.")
    assert set(analysis.lead.pairs["b"]) == {"a03"}


def test_a_plan_on_ranks_has_the_power_that_the_analysis_reaches():
    def table(n, shift, seed):
        return frame_of(np.random.default_rng(seed).standard_t(1.5, (n, 2)) + np.array([0, shift]))

    plan = ps.plan(table(400, 0, 0), difference=1.5)
    studies = (ps.analyze(table(plan.instances, 1.5, seed), basis="ranks") for seed in range(1, 121))
    assert np.mean([study.lead_tests["p"][0] < 0.05 for study in studies]) == pytest.approx(0.8, abs=0.12)


def test_single_instances_have_rs_rank_sum_tests_and_a12():
    frame = simulated(3, 3, 8, spread=2).round({"value": 0})
    found = ps.analyze(frame, control="a00").tables()["Results by instance"].frame
    found = found[found["algorithm"] != "a00"].sort_values(["instance", "algorithm"])
    code = """
    lapply(split(d, d$instance), function(i) {
      runs <- split(i$value, i$algorithm)
      tests <- lapply(runs[-1], function(x) wilcox.test(runs$a00, x, exact = FALSE))
      rbind(p.adjust(sapply(tests, `[[`, "p.value"), "holm"), sapply(tests, `[[`, "statistic") / 64)
    })"""
    np.testing.assert_allclose(found[["p", "A12"]].to_numpy().ravel(), in_r(code, frame))
    assert found["mark"].tolist() == np.where(found["p"] >= 0.05, "=", np.where(found["A12"] > 0.5, "+", "−")).tolist()


@pytest.mark.parametrize(("wins", "ties", "losses"), [(6, 0, 1), (10, 2, 3), (12, 0, 4), (14, 1, 2), (26, 0, 0)])
def test_two_algorithms_on_ranks_get_the_exact_sign_test(wins, ties, losses):
    table = np.array([[1.0, 2]] * wins + [[3, 3]] * ties + [[5, 4]] * losses + [[1, np.nan]])
    analysis = ps.analyze(frame_of(table), basis="ranks")
    exact, pair = scipy.stats.binomtest(wins, wins + losses).pvalue, analysis.lead.pairs.iloc[0]
    assert analysis.lead_tests["p"][0] == pytest.approx(exact) and pair["p"] >= exact * (1 - 1e-9)
    assert "with the exact sign test" in analysis.methods()
    assert (pair["upper"] < 0) == (pair["p"] < 0.05) == (exact < 0.05)


def test_friedmans_verdict_takes_the_exact_p_of_a_perfect_order():
    result = ps.test(frame_of(np.arange(4.0)[:, None] + [0, 1]), method="friedman")
    assert "are not shown to differ (Friedman test, statistic 4, exact p = 0.125)" in " ".join(str(result).split())


def test_a_classical_test_also_says_when_wins_contradict_ranks():
    result = ps.test(frame_of(np.array([[1.0, 5, 2, 3, 4]] * 40 + [[2, 1, 3, 4, 5]] * 60)), method="friedman")
    assert "a00 ranks better than a01, yet wins 40 and loses 60" in " ".join(str(result).split())


def test_with_gaps_the_table_of_means_is_that_of_the_json():
    frame = heavy(3, 20)
    analysis = ps.analyze(frame[(frame["algorithm"] != "a02") | (frame["value"] < 5)], basis="ranks")
    shown = analysis.tables()["Means"].frame.set_index("algorithm")["mean"]
    assert shown.to_dict() == analysis.means.set_index("algorithm")["mean"].to_dict()
