"""Columns, rows and names that would give another number if they were taken at face value."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import simulated, write

import pyspot as ps

RUNS = simulated(3, 6, 3, names=["DE", "GA", "PSO"]).round(3)
WIDE = "f,DE,PSO\nF1,1,2\nF2,3,5\nF3,8,7\n"


def means(source, **options):
    cells = ps.read_results(source, **options).cells
    return cells.algorithms, cells.counts.tolist(), cells.means.round(9).tolist()


@pytest.mark.parametrize(
    ("column", "good", "bad"),
    [
        ("runstatus", "ok", "memout"),
        ("exit_code", 0, 139),
        ("returncode", 0, -9),
        ("error", "", "Segmentation fault"),
        ("termination", "optimal", "infeasible"),
        ("oom", False, True),
    ],
)
def test_a_column_that_marks_failures_is_asked_about_and_can_be_named(column, good, bad):
    RUNS.assign(**{column: [bad] * 2 + [good] * 52}).to_csv("runs.csv", index=False)
    with pytest.raises(ps.InputError, match=f"success='{column}'"):
        ps.read_results("runs.csv")
    assert np.flatnonzero(ps.read_results("runs.csv", success=column, failed="drop").failures).tolist() == [0, 1]
    assert means(RUNS.assign(**{column: good})) == means(RUNS)


def test_a_column_of_measured_errors_marks_nothing():
    assert means(RUNS.assign(error=RUNS["value"] / 7)) == means(RUNS)


def test_run_numbers_do_not_hide_a_column_that_splits_the_cells():
    both = pd.concat([RUNS.assign(dim=10), RUNS.assign(dim=30, value=10 * RUNS["value"], run=RUNS["run"] + 3)])
    assert "'dim', over whose values the runs are pooled" in ps.read_results(both).summary()
    with pytest.raises(ps.InputError, match="differ in 'dim'"):
        ps.read_results(both.assign(run=range(108)))


def test_checkpoints_under_one_seed_are_no_replicates():
    runs = RUNS.rename(columns={"run": "seed"})
    with pytest.raises(ps.InputError, match="differ in 'time'"):
        ps.read_results(pd.concat([runs.assign(time=time, value=runs["value"] / time) for time in (1, 10, 100)]))


def test_it_says_when_rows_are_read_as_progress():
    steps = pd.concat([RUNS.assign(evaluations=10, value=RUNS["value"] + 1), RUNS.assign(evaluations=100)])
    assert "54 earlier rows, read as the progress" in ps.read_results(steps).summary()


def test_means_without_a_run_number_are_no_runs():
    summaries = RUNS.groupby(["algorithm", "instance"], as_index=False)["value"].mean()
    assert means(pd.concat([RUNS, summaries])) == means(RUNS)


@pytest.mark.parametrize("label", ["Ave.", "Avg. time (s)", "Average gap (%)", "Best count", "# optimal", "ARPD"])
def test_a_summary_at_the_foot_is_no_instance(label):
    write({"plain.csv": WIDE, "paper.csv": f"{WIDE}{label},11,12\n"})
    assert means("paper.csv") == means("plain.csv")


@pytest.mark.parametrize(
    "text",
    [
        "| f | DE | PSO |\n|---|--:|---|\n| F1 | 1 | 2 |\n| F2 | 3 | 5 |\n| F3 | 8 | 7 |\n",
        "f,DE,PSO\n,-,-\nF1,1,2\nF2,3,5\nF3,8,7\n",
        "f,DE,PSO\nF1,1%,2%\nF2,3 %,5%\nF3,8%,7%\n",
        "f,DE,PSO\nF1,10 × 10^-1,2\nF2,3,0.5x10^{1}\nF3,8,7\n",
    ],
)
def test_tables_as_they_are_typed(text):
    write({"plain.csv": WIDE, "typed.txt": text})
    assert means("typed.txt") == means("plain.csv")


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("f,DE,PSO\nD=10,,\nF1,1,2\nF2,3,4\nD=30,,\nF1,9,8\nF2,7,6\n", {"wide": True}, "another heading"),
        ("f,10D,,30D,\n,DE,PSO,DE,PSO\nF1,3,4,30,40\nF2,5,6,50,60\n", {}, "seem to name a dimension"),
        ("algorithm,instance,value\ntabu,a,1\ntabu.,b,2\n", {}, "a final period"),
    ],
)
def test_what_is_in_doubt_is_asked_about(text, options, words):
    write({"table.csv": text})
    with pytest.raises(ps.InputError, match=words):
        ps.read_results("table.csv", **options)


@pytest.mark.parametrize(("column", "word"), [("maximize", True), ("sense", "max"), ("minimize", False)])
def test_other_columns_give_the_direction_too(column, word):
    assert ps.read_results(RUNS.assign(**{column: word})).maximize


@pytest.mark.parametrize("options", [{"maximize": "False"}, {"fixed_instances": "no"}, {"response": ["value"]}])
def test_a_keyword_of_the_wrong_kind_is_refused(options):
    with pytest.raises(ps.InputError, match=f"`{min(options)}` takes"):
        ps.analyze(RUNS, **options)


@pytest.mark.parametrize(
    ("by", "path", "options"),
    [
        ("run", "{}_seed{}.csv", {}),
        ("run", "{}/run{}.csv", {}),
        ("instance", "{}/{}.csv", {"algorithm": "folder", "instance": "file"}),
    ],
)
def test_paths_that_hold_two_things(by, path, options):
    for key, part in RUNS.groupby(["algorithm", by]):
        write({Path("runs", path.format(*key)): part.drop(columns=["algorithm", by]).to_csv(index=False)})
    assert means("runs", **options) == means(RUNS)


@pytest.mark.parametrize("last", ["a00,NA,9,,x", "a00,NA,9"])
def test_a_large_file_is_read_as_a_small_one_is(last):
    bare = simulated(3, 400, 3).assign(seconds="").to_csv(index=False) + f"\n,,,,\n{last}\n"
    write({"bare.csv": f"Title\n\n{bare}", "padded.csv": f"Title\n\n{bare.replace(',', ', ')}"})
    first, second = (ps.read_results(name, failed="worst") for name in ("bare.csv", "padded.csv"))
    assert len(bare) > 100_000 and first.failures.sum() == 1 and "NA" in first.cells.instances
    pd.testing.assert_frame_equal(first.frame, second.frame)
