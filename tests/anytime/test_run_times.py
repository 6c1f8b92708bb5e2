"""Tables of run times, against their definitions."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import cli_json, frame_of

import pyspot as ps

TIMES = np.array([[2, 100, 4], [40, 1, 100], [100, 100, 100], [0, 0, 3.0]])


def test_a_small_table_by_hand():
    frame_of(TIMES, list("abc")).to_csv("times.csv", index=False)
    found = cli_json("curves", "times.csv", "--cutoff", 100, "--failed", "par10", "--export", "out")
    rows = [
        [row[key] for key in ("algorithm", "solved", "par2", "par10")]
        for row in (*found["solved"], found["virtual_best"])
    ]
    assert rows == [
        ["a", 3, 60.5, 260.5],
        ["b", 2, 100.25, 500.25],
        ["c", 2, 101.75, 501.75],
        ["virtual best", 3, 50.75, 250.75],
    ]
    assert [(row["ratio"], row["share"]) for row in found["profiles"] if row["algorithm"] == "c"] == [
        (1, 0),
        (2, 0.25),
        (3, 0.5),
    ]
    assert Path("out/figure-cactus.pdf").exists() and "dolan2002" in Path("out/references.bib").read_text()


@given(st.integers(0, 10**6))
def test_the_curves_count_what_the_definitions_count(seed):
    times = np.random.default_rng(seed).integers(1, 14, (7, 3)).astype(float)
    result, solved = ps.curves(frame_of(times, list("abc")), cutoff=10), np.where(times < 10, times, np.inf)
    columns = {**dict(zip("abc", solved.T, strict=True)), "virtual best": solved.min(axis=1)}
    for name, time, count in result.cactus.to_numpy():
        assert count == (columns[name] <= time).sum()
    for name, ratio, share in result.profiles.to_numpy():
        assert share == (np.isfinite(columns[name]) & (columns[name] <= ratio * solved.min(axis=1) + 1e-9)).mean()
    assert result.virtual_best["par2"] == pytest.approx(np.minimum(solved.min(axis=1), 20).mean())


def test_a_quick_crash_solves_nothing():
    frame = frame_of(TIMES, list("abc")).assign(status=["memout", *["ok"] * 11])
    assert ps.curves(frame, cutoff=100).solved.query("algorithm == 'a'")[["solved", "par2"]].to_numpy().tolist() == [
        [2, 110]
    ]


def test_replicates_share_their_instance():
    result = ps.curves(frame_of(np.array([[[1, 100], [5, 7]], [[2, 4], [9, 9.0]]]), list("ab")), cutoff=100)
    assert result.cactus.query("algorithm == 'a'")["solved"].tolist() == [0.5, 1, 1.5]
    assert result.virtual_best == {"algorithm": "virtual best", "runs": 4, "solved": 4, "par2": 4.5}


def test_the_verdict_is_over_time_limits():
    times = np.column_stack([[1] * 12 + [100] * 12, [20.0] * 24])
    verdict = ps.curves(frame_of(times, list("ab")), cutoff=100).verdict
    assert "a solves more than b with a time limit from 1 to 15, and fewer from 20." in verdict


def test_unsolved_runs_tie_for_last_in_other_commands():
    frame = frame_of(np.array([[1, 100, 150.0]] * 6) + np.arange(6)[:, None], list("abc"))
    ranked = ps.read_results(frame, cutoff=100, failed="par2", transform="rank")
    assert ranked.cells.means.mean(axis=0).tolist() == [1, 2.5, 2.5]


@pytest.mark.parametrize(("shift", "failed", "message"), [(-1, None, "negative"), (0, "drop", "Unsolved runs")])
def test_bad_input_is_named(shift, failed, message):
    with pytest.raises(ps.InputError, match=message):
        ps.curves(frame_of(TIMES + shift), cutoff=100, failed=failed)
