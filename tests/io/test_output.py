"""No command replaces its input, or a file that pyspot did not write."""

from pathlib import Path

import pandas as pd
import pytest
from support import cli, simulated

import pyspot as ps
from pyspot.io.output import MANIFEST


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(
    ("name", "arguments"),
    [("table-means.csv", ["test", "--export", "."]), ("crosscheck-data.csv", ["crosscheck", "--out", "."])],
)
def test_the_input_and_other_files_are_kept(name, arguments):
    simulated(2, 4, 1).to_csv(name, index=False)
    simulated(2, 5, 1).to_csv("runs.csv", index=False)
    before = contents()
    for source in ("runs.csv", name):
        finished = cli(arguments[0], source, *arguments[1:])
        assert finished.returncode == 2 and name in finished.stderr and contents() == before


@pytest.mark.parametrize("by_first_release", [False, True])
def test_an_export_replaces_an_earlier_one(by_first_release):
    simulated(2, 4, 1).to_csv("runs.csv", index=False)
    assert cli("test", "runs.csv", "--export", "out").returncode == 0
    if by_first_release:  # it kept no list, and wrote these forms
        for path in [
            Path("out", MANIFEST),
            Path("out", "methods.tex"),
            *Path("out").glob("captions.*"),
            *Path("out").glob("*.bib"),
        ]:
            path.unlink()
        Path("out/methods.txt").write_text("The tests were made with pyspot 0.1.0.\n")
    Path("out/table-mine.csv").write_text("mine")
    assert cli("test", "runs.csv", "--export", "out", "--method", "anova").returncode == 0
    assert not list(Path("out").glob("table-friedman*")) and Path("out/table-mine.csv").read_text() == "mine"
    assert pd.read_csv("out/table-means.csv")["mean"].min() > 10


def test_a_study_does_not_replace_its_edited_table():
    Path("s.toml").write_text(
        'instances = 2\nbudget = 20\n[problems]\ntype = "gaussian-landscapes"\n[[algorithms]]\ntype = "random-search"'
    )
    assert [cli("run", "s.toml").returncode for _ in range(2)] == [0, 0]
    table = Path("s-results/results.csv")
    table.write_text(edited := table.read_text() + "my note\n")
    assert "not as pyspot wrote it" in cli("run", "s.toml").stderr and table.read_text() == edited


def test_a_report_replaces_only_a_report():
    result = ps.race(simulated(), log=None)
    assert ps.write_report(result, "page.html") == ps.write_report(result, "page.html")
    Path("notes.html").write_text("<p>mine</p>")
    with pytest.raises(ps.InputError, match="is no report"):
        ps.write_report(result, "notes.html")
    assert Path("notes.html").read_text() == "<p>mine</p>"
