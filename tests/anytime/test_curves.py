"""Curves from long tables, against loops over their rows and against enumeration."""

from itertools import combinations, product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support import AWKWARD, cli, cli_json

import pyspot as ps


def progress(values, evaluations=(1, 10, 100, 1000), names="abcdefghij"):
    """A long table from values [instance, algorithm, run, step], without the NaN."""
    instance, algorithm, run, step = np.indices(values.shape).reshape(4, -1)
    columns = {"algorithm": np.array(list(names))[algorithm], "instance": [f"i{i:02}" for i in instance], "run": run}
    return pd.DataFrame({**columns, "evaluations": np.array(evaluations)[step], "value": values.ravel()}).dropna()


def searches(n=8, k=3, r=2, seed=0):
    return np.minimum.accumulate(np.random.default_rng(seed).uniform(1, 50, (n, k, r, 4)), axis=3)


def crossing(n=12):
    """a is ahead from 10 evaluations, and b from 100."""
    return np.array([[50, 20, 19, 18], [50, 30, 10, 5]])[None, :, None] + np.arange(n)[:, None, None, None] * 1.0


def test_the_verdict_names_the_ranges():
    result = ps.curves(progress(crossing()))
    assert (
        "these 12 instances represent, a ranks better than b from 10 to 90 evaluations, and worse from 100."
        in result.verdict
    )
    assert result.ranges.to_numpy().tolist() == [["a", "b", 10, 90, 2**-11], ["b", "a", 100, 1000, 2**-11]]
    assert ps.curves(progress(-crossing()), maximize=True).verdict == result.verdict
    assert "a ranks better than b from 10 evaluations." in ps.curves(progress(crossing()), at=50).verdict


def test_p_steps_down_from_the_largest_t_over_all_sign_flips():
    values = searches(n=9)
    values[:, 0, :, 2:] *= 0.4
    means = values.mean(axis=2)
    leads = np.stack([np.sign(means[:, b] - means[:, a]) for a, b in combinations(range(3), 2)], axis=1)
    flips = np.array(list(product([1, -1], repeat=9)))[:, :, None, None] * leads
    with np.errstate(divide="ignore"):
        t = np.abs(flips.mean(axis=1) / flips.std(axis=1)).round(9)
    steps = {size: (t[:, t[0] <= size].max(axis=1) >= size).mean() for size in t[0].ravel()}
    pairs = ps.curves(progress(values)).standings.pairs().query("budget in (1, 10, 100, 1000)")
    assert pairs["p"].tolist() == [max(p for size, p in steps.items() if size >= one) for one in t[0].ravel()]
    assert pairs["p"].nunique() > 2


def test_the_chances_add_up_to_the_mean_ranks_of_analyze():
    frame = progress(searches(k=2, r=3))
    ranks = ps.analyze(frame, at=100, basis="ranks").lead.means.set_index("algorithm")["mean"]
    assert ps.curves(frame).standings.pairs().query("budget == 100")["chance"].item() == pytest.approx(2 - ranks["a"])


def test_on_one_instance_p_is_that_of_mann_and_whitney():
    values = np.random.default_rng(1).uniform(1, 2, (1, 2, 8, 1)) + np.array([0, 0.3])[:, None, None]
    result = ps.curves(progress(np.concatenate([0 * values + 9, values], axis=3), (1, 10)))
    exact = stats.mannwhitneyu(values[0, 1, :, 0], values[0, 0, :, 0], method="exact")
    assert result.standings.chance[0, -1] == pytest.approx(exact.statistic / 64)
    assert result.standings.p[0, -1] == pytest.approx(exact.pvalue, abs=3 * np.sqrt(exact.pvalue / 10_000))
    assert result.verdict.startswith("On this one instance")


def test_fewer_runs_are_no_advantage():
    values = np.minimum.accumulate(np.random.default_rng(0).lognormal(0, 3, (300, 2, 12, 2)), axis=3)
    values[:, 0, 2:] = np.nan
    assert (np.nanmean(values[:, 0, :, 0], axis=1) < values[:, 1, :, 0].mean(axis=1)).mean() > 0.7
    result = ps.curves(progress(values, (1, 2)))
    assert result.ranges.empty and np.abs(result.standings.chance - 0.5).max() < 0.06
    shuffled = progress(values, (1, 2)).sample(frac=1, random_state=0)
    assert ps.curves(shuffled).standings.pairs().equals(result.standings.pairs())


def test_unequal_runs_keep_a_real_lead_and_its_direction():
    values = crossing().repeat(4, axis=2)
    values[:6, 0, 1:] = values[6:, 1, 2:] = np.nan
    assert ps.curves(progress(values)).ranges.equals(ps.curves(progress(crossing())).ranges)


def test_a_family_counts_once():
    frame = progress(crossing()).assign(kind=lambda rows: rows["instance"].str[1:].astype(int) % 3)
    assert "these 3 families represent, no difference" in ps.curves(frame, family="kind").verdict


def test_runs_that_ended_early_are_named():
    values = crossing()
    values[:, 0, :, 2:] = np.nan
    verdict = ps.curves(progress(values)).verdict
    assert "and worse from 100, but most runs of a had ended before 12." in verdict
    assert "ended early (12 of a's 12)" in verdict


def test_a_failed_run_is_last_once_it_has_failed():
    frame = progress(crossing()).query("algorithm == 'a' or evaluations <= 100")
    frame = frame.assign(status=np.where((frame["algorithm"] == "b") & (frame["evaluations"] == 100), "error", "ok"))
    with pytest.raises(ps.InputError, match="12 runs failed"):
        ps.curves(frame)
    assert "a ranks better than b from 10 evaluations." in ps.curves(frame, failed="worst").verdict
    assert "one algorithm" in ps.curves(frame, failed="drop").verdict


def test_the_band_is_the_t_interval_over_instances():
    values = searches()
    for scale, back in ((values, float), (np.exp(values), np.exp)):
        row = ps.curves(progress(scale)).convergence.query("algorithm == 'b' and budget == 50").iloc[0]
        means = values[:, 1, :, 1].mean(axis=1)
        expected = [means.mean(), *stats.ttest_1samp(means, 0).confidence_interval()]
        assert row[["value", "lower", "upper"]].tolist() == pytest.approx([back(number) for number in expected])


def test_each_function_has_its_quartiles():
    values = searches(r=5)
    row = ps.curves(progress(values)).per_function.query("function == 'i03' and algorithm == 'c' and budget == 100")
    assert row[["lower", "value", "upper"]].to_numpy()[0] == pytest.approx(
        np.percentile(values[3, 2, :, 2], [25, 50, 75])
    )


@given(st.integers(0, 10**6), st.integers(1, 50))
def test_ert_ecdf_and_area_agree_with_runs_written_out_in_full(seed, target):
    values, steps = searches(n=2, k=2, r=3, seed=seed).round(), (1, 4, 9, 20)
    full = values.repeat(np.diff([*steps, 21]), axis=3)
    result = ps.curves(progress(values, steps).sample(frac=1, random_state=seed), target=target)
    reached = full <= target
    successes, spent = reached[..., -1].sum(axis=2), np.minimum((~reached).sum(axis=3) + 1, 20).sum(axis=2)
    assert result.ert["successes"].tolist() == successes.T.ravel().tolist()
    with np.errstate(divide="ignore"):
        assert result.ert["ert"].tolist() == pytest.approx((spent / successes).T.ravel())
    shares = reached.mean(axis=(0, 2))[:, result.progress.budgets.astype(int) - 1]
    assert result.ecdf["share"].tolist() == pytest.approx(shares.ravel())
    best, start = full.min(axis=(1, 2, 3), keepdims=True), np.median(full[..., :1], axis=(1, 2), keepdims=True)
    areas = ((start - full) / (start - best)).clip(0, 1).mean(axis=3)
    assert result.area.maximize and result.area.cells.means == pytest.approx(areas.mean(axis=2))


def test_the_curves_of_the_class_use_the_instances_that_all_have():
    values = searches()
    values[0, 0] = np.nan
    result = ps.curves(progress(values))
    assert result.convergence.equals(ps.curves(progress(values[1:])).convergence)
    assert "7 of the 8 instances" in result.to_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": np.nan}, "finite number"),
        ({"target": "0.1"}, "finite number"),
        ({"transform": "log"}, "own scale"),
        ({"control": "z"}, "Unknown algorithm"),
        ({"at": 5000}, "No run reached"),
        ({"cutoff": 9, "target": 1}, "Give one of them"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ps.InputError, match=message):
        ps.curves(progress(crossing()), **options)


def test_final_values_are_refused():
    with pytest.raises(ps.InputError, match=r"no best values so far.*`cutoff`"):
        ps.curves(progress(crossing()).query("evaluations == 1000"))


def test_the_command_writes_a_page_figures_and_areas():
    progress(crossing(), names=[AWKWARD[0], AWKWARD[7]]).to_csv("runs.csv", index=False)
    found = cli_json("curves", "runs.csv", "--target", 5, "--report", "page.html", "--area", "area.csv")
    assert [row["ert"] for row in found["ert"] if row["instance"] == "i00"] == [1000, None]
    page = Path("page.html").read_text()
    assert page.count("<figure") == 4 and AWKWARD[0] not in page and "Westfall, P. H." in page
    saved = ps.read_results("area.csv")
    assert saved.maximize and saved.cells.means == pytest.approx(ps.curves("runs.csv").area.cells.means)
    assert "would overwrite" in cli("curves", "runs.csv", "--area", "runs.csv").stderr


@pytest.mark.parametrize("written", [("1", "500", "2.000"), ("1.000", "500.000", "2000.000"), ("1", "500", "2e3")])
def test_evaluations_are_whole_however_they_are_written(written):
    progress(crossing(2)[..., 1:], written).to_csv("runs.csv", sep=";", decimal=",", index=False)
    assert ps.read_results("runs.csv").traces.evaluations.tolist() == [1, 500, 2000] * 4


def test_more_runs_do_not_lose_by_meeting_rare_failures_more_often():
    values = np.ones((40, 2, 30, 2))
    values[:, 0, 1:] = np.nan
    values[:, 1, 0] = 2  # b is stuck in one run of 30, which a's single runs may well miss
    assert ps.curves(progress(values, (1, 2))).ranges.empty
