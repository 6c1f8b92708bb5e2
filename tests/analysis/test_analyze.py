import numpy as np
import pandas as pd
import pytest
import scipy.stats
from designs import dominated, factorial, far_apart, with_families, with_feature
from hypothesis import given
from hypothesis import strategies as st
from support import frame_of, in_r, simulated, without_cells

import pyspot as ps


def test_variances_beyond_what_lme4_can_resolve():
    near, far = (ps.analyze(far_apart(step)) for step in (0, 1e8))
    assert list(far.variance_components.values())[1:] == pytest.approx(
        list(near.variance_components.values())[1:], rel=1e-5
    )
    unbalanced = ps.analyze(far_apart(1e8)[1:])
    assert unbalanced.variance_components == {} and "orders of magnitude" in str(unbalanced)
    assert unbalanced.pairs["p"].tolist() == pytest.approx(ps.analyze(far_apart(0)[1:]).pairs["p"].tolist(), rel=1e-5)


def test_machines():
    analysis = ps.analyze(
        ps.stats.dataset("Machines", "nlme"), response="score", algorithm="Machine", instance="Worker", maximize=True
    )
    assert analysis.variance_components == pytest.approx(
        {"instance": 22.8584, "instance:Machine": 13.9095, "residual": 0.92463}, rel=1e-5
    )
    assert analysis.means["algorithm"].tolist() == ["C", "B", "A"]
    assert set(ps.crosscheck(analysis).table["status"]) == {"agrees"}


def test_a_factorial_has_aovs_strata_and_mauchlys_epsilon():
    frame = factorial(r=1).astype({"size": str, "rule": str})
    tests = ps.analyze(frame, algorithm=["size", "rule"]).fixed_effects
    code = """
    d$size <- factor(d$size); d$rule <- factor(d$rule)
    strata <- summary(aov(value ~ size * rule + Error(instance / (size * rule)), d))[-1]
    wide <- lm(matrix(d$value, ncol = 6, byrow = TRUE) ~ 1)
    levels <- expand.grid(rule = gl(3, 1), size = gl(2, 1))
    c(sapply(strata, function(s) s[[1]][1, "Pr(>F)"]),
      anova(wide, M = ~ size + rule, X = ~ size, idata = levels, test = "Spherical")[1, "G-G Pr"])"""
    np.testing.assert_allclose(
        [*tests["p_uncorrected"], tests["p_greenhouse_geisser"][1]], in_r(code, frame), rtol=1e-8
    )


def outcome(analysis, names=lambda name: name):
    pairs = analysis.lead.pairs
    return (
        [names(name) for name in analysis.lead.algorithms],
        [(names(a), names(b)) for a, b in pairs.loc[analysis.lead.separated, ["a", "b"]].to_numpy()],
        pytest.approx([*analysis.fixed_effects["p"], *pairs["p"].fillna(2), *pairs["chance"].fillna(2)], rel=1e-6),
    )


@given(
    st.integers(2, 6),
    st.integers(4, 12),
    st.integers(1, 3),
    st.sampled_from([1, 0.9]),
    st.floats(-30, 30),
    st.integers(0, 999),
)
def test_the_verdict_survives_what_should_not_matter(k, n, r, share, magnitude, seed):
    frame = simulated(k, n, r, spread=3, seed=seed).sample(frac=share, random_state=seed)
    analysis = ps.analyze(frame)
    expected = outcome(analysis)
    assert str(ps.analyze(frame.sample(frac=1, random_state=1))) == str(analysis)
    renamed = frame.assign(
        algorithm=frame["algorithm"].map(lambda name: f"{9 - int(name[1:])}"), instance=frame["instance"].str[::-1]
    )
    for found in (
        outcome(ps.analyze(renamed), lambda name: f"a{9 - int(name):02}"),
        outcome(ps.analyze(frame.assign(value=(frame["value"] + 100) * 10**magnitude))),
        outcome(ps.analyze(frame.assign(value=-frame["value"]), maximize=True)),
    ):
        assert (*found[:2], found[2].expected) == expected


@given(
    st.integers(2, 6), st.integers(2, 9), st.sampled_from(["bonferroni", "tukey"]), st.booleans(), st.integers(0, 999)
)
def test_an_interval_excludes_zero_exactly_if_the_pair_is_separated(k, n, method, rounded, seed):
    frame = simulated(k, n, 1, spread=4, interaction=0, seed=seed)
    pairs = ps.analyze(frame.assign(value=(frame["value"] / 3).round()) if rounded else frame, pairs=method).pairs
    assert ((pairs["lower"] > 0) | (pairs["upper"] < 0)).tolist() == (pairs["p"] < 0.05).tolist()


def test_skipping_a_hard_instance_is_no_advantage():
    table = np.array([[1, 2], [2, 3.1], [3, 3.9], [100, np.nan]])
    analysis = ps.analyze(frame_of(table))
    assert analysis.means["algorithm"].tolist() == ["a00", "a01"]
    assert analysis.means["mean"].tolist() == pytest.approx([26.5, 27.5])


def test_a_dominant_instance_hands_the_verdict_to_the_ranks():
    analysis = ps.analyze(dominated())
    assert analysis.basis == "ranks" and analysis.ranked.dominant == ["i007"]
    assert analysis.lead.algorithms[0] == "a00" and analysis.means["algorithm"].iloc[-1] == "a00"
    assert ps.analyze(simulated(4, 20)).ranked is None


def test_the_verdict_explains_when_pairs_and_global_test_disagree():
    table = np.random.default_rng(1).normal(size=(12, 4)) * [0.1, 0.1, 0.1, 20] + [0, 1, 1, 1]
    analysis = ps.analyze(frame_of(table))
    assert analysis.fixed_effects["p"][0] > 0.05 and analysis.comparison.separated.any()
    assert "although the global test finds nothing" in analysis.verdict


def test_each_level_of_an_interacting_feature_has_its_verdict():
    frame = with_feature(30, crossing=6, spread=4)
    analysis = ps.analyze(frame, feature="dimension", basis="means")
    assert {level: found.algorithms[0] for level, found in analysis.by_feature.items()} == {
        "dimension=2": "a00",
        "dimension=10": "a01",
    }
    alone = ps.analyze(frame[frame["dimension"] == 2]).pairs
    np.testing.assert_allclose(analysis.by_feature["dimension=2"].pairs["p"], np.minimum(1, 2 * alone["p"]))
    assert "With dimension=10: a01 has the best" in analysis.verdict
    assert ps.analyze(with_feature(), feature="dimension").by_feature == {}


def test_families_are_the_unit():
    frame = with_families()
    by_family = frame.groupby(["algorithm", "family"], as_index=False)["value"].mean()
    expected = ps.analyze(by_family, instance="family")
    analysis = ps.analyze(frame, family="family")
    pd.testing.assert_frame_equal(analysis.pairs, expected.pairs)
    assert list(analysis.variance_components) == [
        "family",
        "family:algorithm",
        "instance",
        "instance:algorithm",
        "residual",
    ]


def test_one_instance_gives_welchs_tests():
    frame = simulated(2, 1, 7)
    samples = [values for _, values in frame.groupby("algorithm")["value"]]
    analysis = ps.analyze(frame)
    assert analysis.design == "MASP" and "says nothing about others" in analysis.verdict
    assert [analysis.pairs["p"][0], analysis.fixed_effects["p"][0]] == pytest.approx(
        [scipy.stats.ttest_ind(*samples, equal_var=False).pvalue] * 2
    )
    alone = ps.analyze(frame[frame["algorithm"] == "a00"])
    assert alone.design == "SASP"
    assert alone.means.loc[0, ["lower", "upper"]].tolist() == pytest.approx(
        scipy.stats.ttest_1samp(samples[0], 0).confidence_interval()
    )


def test_the_log_scale_is_also_given_as_ratios():
    frame = simulated(2)
    analysis = ps.analyze(frame, transform="log")
    means = frame.groupby("algorithm")["value"].agg(scipy.stats.gmean).sort_values()
    assert analysis.means["geometric"].tolist() == pytest.approx(means.tolist())
    assert analysis.pairs["ratio"][0] == pytest.approx(means.iloc[0] / means.iloc[1])


def test_the_chance_of_a_win_and_the_limits_of_a_run_hold_on_new_instances():
    frame = simulated(2, 4000, 2, spread=1)
    analysis = ps.analyze(frame[frame["instance"].str[1:].astype(int) < 1500])
    new = frame[frame["instance"].str[1:].astype(int) >= 1500]
    table = new.pivot_table("value", "instance", "algorithm")
    assert analysis.pairs["chance"][0] == pytest.approx((table["a00"] < table["a01"]).mean(), abs=0.03)
    limits = analysis.predictions.iloc[0]
    assert new.loc[new["algorithm"] == "a00", "value"].between(
        limits["run_lower"], limits["run_upper"]
    ).mean() == pytest.approx(0.95, abs=0.015)


def test_the_chance_of_a_win_follows_the_counts_when_differences_are_skewed():
    gaps = np.random.default_rng(0).exponential(size=2000) - 0.9  # a00 has the better mean, but wins on 41% only
    pair = ps.analyze(frame_of(np.column_stack([0 * gaps, gaps]))).pairs.iloc[0]
    assert pair["a"] == "a00" and pair["chance"] == pytest.approx(np.exp(-0.9), abs=0.03)


def test_a_transform_is_recommended_when_the_residuals_call_for_one():
    frame = simulated(4, 12, 6)
    assert ps.analyze(frame).assumptions.transform is None
    skewed = frame.assign(value=np.exp(frame["value"] - 20))
    assert ps.analyze(skewed).assumptions.transform == "log"
    assert ps.analyze(skewed, transform="log").assumptions.transform is None


def test_it_says_when_the_ranking_depends_on_the_offset():
    values = np.tile([[0, 0, 30, 40.0], [1, 2, 1, 2]], (5, 1, 1)) * np.arange(1, 6)[:, None, None]
    verdict = ps.analyze(frame_of(values), transform="log", offset=1e-8).verdict
    assert "depends on the offset: a00 is in place 1 of 2 with 1e-08, and in place 2 with 1" in verdict


def test_trimming_and_simplification_happen_only_on_request():
    frame = factorial(spread=0, interaction=0, r=4)
    frame["value"] += 3 * frame["size"] + 40 * (frame.index == 17)
    plain = ps.analyze(frame, algorithm=["size", "rule"])
    assert len(plain.results) == len(frame) and plain.simplification is None
    refined = ps.analyze(frame, algorithm=["size", "rule"], trim=4, simplify=True)
    assert len(refined.results) == len(frame) - 1 and refined.results.frame["value"].max() < 40
    assert refined.simplification.set_index("term")["dropped_at"].to_dict() == {"size:rule": 1, "rule": 2, "size": 0}
    assert "beyond 4" in refined.methods() and "beyond" not in plain.methods()


def test_the_audit():
    frame = without_cells(simulated(3, 5, 3), ("a01", "i002")).drop(index=0)
    frame.loc[(frame["instance"] == "i004") & (frame["algorithm"] != "a00"), "value"] = 7
    audit = ps.analyze(pd.concat([frame, frame.loc[[1]]]), ignore="run").audit
    assert audit.table[["runs", "missing_runs", "missing_cells", "cells_without_variance"]].to_numpy().tolist() == [
        [15, 0, 0, 0],
        [12, 3, 1, 1],
        [15, 0, 0, 1],
    ]
    assert (audit.duplicates, audit.tied_instances, audit.direction) == (5, 1, "minimize")


@pytest.mark.parametrize(
    ("values", "words"),
    [
        (np.ones((5, 3, 2)), "nothing differs"),
        (np.array([[1.0, 2, 3]]), "nothing can be tested"),
        (np.array([[4.0]]), "nothing differs"),
        (np.array([[1.0, 2], [3, 4]]), "are not shown to differ"),
        (np.arange(12.0)[:, None] + [0, 1], "differ (sign test, p = 0.000488)"),
        (
            np.arange(6.0)[:, None] * [0.1, 0.1] + [0.3, 0.1 + 0.2],
            "are not shown to differ (sign test on ranks, p = 1)",
        ),
        (np.arange(6.0)[:, None], "the mean value of a00 is 2.5"),
    ],
)
def test_degenerate_data_get_a_result(values, words):
    analysis = ps.analyze(frame_of(values))
    assert words in analysis.verdict
    assert "nan" not in str(analysis).split()
    assert ps.write_report(analysis, "report.html").stat().st_size


@pytest.mark.parametrize(
    ("frame", "options", "words"),
    [
        (simulated().assign(id=range(96)), {"algorithm": "id"}, "name the algorithm, or the run"),
        (frame_of(np.zeros((1, 2001))), {}, "The limit is 2,000"),
        (simulated().assign(instance=lambda f: f["instance"] + f["algorithm"]), {}, "cannot be compared"),
        (frame_of(np.array([[1, 2], [2, np.nan], [4, np.nan]])), {}, "fewer than two instances"),
        (simulated().assign(size=lambda f: f["instance"]), {"feature": "size"}, "only one instance with size=i000"),
        (simulated(), {"basis": "rank"}, "Did you mean"),
        (simulated(), {"margin": -1}, "margin"),
        (simulated(), {"control": "a0"}, "Did you mean"),
        (simulated().assign(value=lambda f: f["value"] * 1e-200), {}, "limit of 1e-100"),
        (simulated(), {"alpha": 5}, "between 0 and 1"),
        (simulated(n=1), {"simplify": True}, "needs a mixed model"),
    ],
)
def test_what_cannot_be_analysed_says_why(frame, options, words):
    with pytest.raises(ps.InputError, match=words):
        ps.analyze(frame, **options)


@given(st.integers(1, 4), st.integers(1, 5), st.integers(1, 3), st.floats(0, 0.4), st.booleans(), st.integers(0, 9999))
def test_small_tied_and_patchy_tables_never_end_in_a_traceback(k, n, r, lost, fixed, seed):
    rng = np.random.default_rng(seed)
    frame = frame_of(np.where(rng.random((n, k, r)) < lost, np.nan, rng.integers(0, 3, (n, k, r))))
    calls = [
        lambda method=method: ps.test(frame, method=method, fixed_instances=fixed, resamples=99)
        for method in ("anova", "friedman", "permutation")
    ]
    calls += [lambda: ps.analyze(frame, fixed_instances=fixed), lambda: ps.race(frame, first_test=2, log=None)]
    for call in (*calls, lambda: ps.plan(frame, difference=2)):
        try:
            result = call()
        except ps.InputError as error:
            assert len(str(error)) > 20
        else:
            assert "nan" not in str(result).replace(")", " ").replace(",", " ").split()
            assert result.to_dict() and result.methods()
