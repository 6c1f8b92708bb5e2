"""COCO and IOHprofiler logs, written here as those tools write them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import cli_json, edit, write

import pyspot as ps
from pyspot.io import containers


def block(*rows):
    lines = [f"{evaluation} {gap + 1:+.9e} {gap:+.9e} {gap + 79:+.9e} {gap + 79:+.9e}\n" for evaluation, gap in rows]
    return "% function evaluation | noise-free fitness - Fopt | best noise-free fitness - Fopt\n" + "".join(lines)


def coco(folder="logs", name="A", dimension=2):
    header = f"funcId = 1, DIM = {dimension}, Precision = 1.000e-008, algId = '{name}'\n% a comment\n"
    runs = f"1:30|-1.0e-010, 41:{50 * dimension}|2.0e+000"
    write(
        {
            f"{folder}/f1_{dimension}.info": f"{header}data\\d{dimension}.dat, {runs}\n",
            f"{folder}/data/d{dimension}.dat": block((1, 50), (12, 0.5), (30, -1e-10)) + block((1, 70), (20, 3)),
            f"{folder}/data/d{dimension}.tdat": block((1, 50), (4, 10), (30, -1e-10)) + block((10, 65), (100, 2)),
        }
    )
    return folder


def ioh(header="evaluations raw_y", maximization=False):
    runs = [{"instance": 1, "evals": 9, "best": {"evals": 4, "y": 2.123456789012}}, {"instance": 2, "evals": 9}]
    description = {"function_id": 3, "maximization": maximization, "algorithm": {"name": "HC"}}
    description["scenarios"] = [{"dimension": 2, "path": "data/f3.dat", "runs": runs}]
    rows = f"{header}\n1 8.0\n4 2.1234567890\n9 6.0\n{header}\n1 5.0\n9 7.0\n"
    write({"ioh/f3.json": json.dumps(description), "ioh/data/f3.dat": rows})
    return "ioh"


@pytest.mark.parametrize("packing", [None, "gztar", "zip"])
def test_ert_from_a_folder_or_an_archive(packing):
    source = shutil.make_archive("packed", packing, coco()) if packing else coco()
    rows = cli_json("curves", source, "--target", 10, "--target", 1, "--target", 1e-8)["ert"]
    assert rows[0] == {
        "algorithm": "A",
        "function": "1",
        "dimension": "2",
        "target": 10,
        "runs": 2,
        "successes": 2,
        "ert": 16,
    }
    assert [(row["successes"], row["ert"]) for row in rows[1:]] == [(1, 112), (1, 130)]


def test_values_at_a_budget_use_both_files():
    assert ps.read_results(coco(), at="5d").frame["value"].tolist() == pytest.approx([10, 65])


def test_gaps_have_a_precision_and_several_dimensions_count_per_dimension():
    for dimension in (2, 10):
        coco(dimension=dimension)
    result = ps.curves("logs")
    assert (result.progress.unit_name, result.progress.budgets[-1]) == ("evaluations per dimension", 50)
    last = result.convergence.query("budget == 50")
    assert last["level"].tolist() == ["all", "dimension=2", "dimension=10"]
    assert last["value"].tolist() == pytest.approx([np.sqrt(2 * 1e-8)] * 3)
    assert result.overview["ended_early"].item() == 0  # the short runs had reached the last target
    gaps = np.repeat([50, 10, 0.5, 1e-8], [3, 8, 18, 71])
    assert result.area.frame.query("dimension == '2'")["area"].max() == pytest.approx(np.mean(2 - np.log10(gaps)) / 10)


def test_an_interrupted_run_counts_as_far_as_it_got():
    edit(f"{coco()}/f1_2.info", ", 41:100|2.0e+000\n", ", 41")
    results = ps.read_results("logs")
    assert results.frame["value"].tolist() == [-1e-10, 2] and "1 interrupted run" in results.summary()


def test_algorithms_without_a_common_instance_still_get_their_ert():
    result = ps.curves([coco("one", "A", 2), coco("two", "B", 3)], target=1)
    assert result.ert["ert"].tolist() == [112, 162] and "No instance is shared by A and B" in str(result)
    assert "<figure" in ps.write_report(result, "page.html").read_text()


def test_iohprofiler_logs_current_values():
    assert ps.read_results(ioh()).frame["value"].tolist() == [2.123456789012, 5]
    assert ps.curves("ioh", target=3).ert["ert"].item() == 4 + 9
    assert ps.read_results(ioh(maximization=True)).frame["value"].tolist() == [8, 7]


def test_several_objectives_are_refused():
    edit(f"{coco()}/f1_2.info", "funcId = 1,", "indicator = 'hyp', funcId = 1,")
    for source in ("logs", ioh("evaluations raw_y F2")):
        with pytest.raises(ps.InputError, match="several objectives"):
            ps.read_results(source)


def test_damaged_and_missing_files_are_named():
    edit(f"{coco()}/data/d2.dat", "+5.000000000e-01", "half")
    with pytest.raises(ps.InputError, match=r"d2\.dat: a line is damaged"):
        ps.read_results("logs")
    Path("logs/data/d2.dat").unlink()
    with pytest.raises(ps.InputError, match="missing"):
        ps.read_results("logs")


def test_an_archive_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(containers, "MAX_BYTES", 500)
    with pytest.raises(ps.InputError, match="once it is unpacked"):
        ps.read_results(shutil.make_archive("packed", "gztar", coco()))
