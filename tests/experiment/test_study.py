from pathlib import Path

import pytest
from support import cli, cli_json

import pyspot as ps

STUDY = """
instances = 4
replicates = 2
budget = 40
maximize = true
[problems]
type = "gaussian-landscapes"
dimension = [2, 3]
[[algorithms]]
type = "es"
mu = [2, 4]
"""


def test_the_output_of_run_goes_straight_into_analyze():
    Path("study.toml").write_text(STUDY)
    finished = cli("run", "study.toml", "--out", "out")
    assert finished.returncode == 0 and "32/32" in finished.stderr
    from_table, from_store = cli_json("analyze", "out/results.csv"), cli_json("analyze", "out")
    assert from_table == from_store
    assert [test["term"] for test in from_table["fixed_effects"]] == ["mu", "dimension", "mu:dimension"]
    assert from_table["audit"]["direction"] == "maximize"


def test_run_never_overwrites_a_table_of_the_user():
    Path("study.toml").write_text(STUDY)
    Path("results.csv").write_text("mine")
    assert cli("run", "study.toml", "--out", ".").returncode == 2
    assert Path("results.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("replicates", "replicats", "Unknown key 'replicats'. Did you mean 'replicates'"),
        ("dimension", "dimensions", r"\[problems\].*'dimensions'. Did you mean 'dimension'"),
        ("mu =", "muu =", r"\[\[algorithms\]\] number 1.*Did you mean 'mu'"),
        ('"es"', '"ess"', "Did you mean 'es'"),
        ("instances = 4", "", "'instances' is missing"),
        ("instances = 4", 'instances = "four"', "instances must be a whole number"),
        ("instances = 4", "instances = 400000000", "The limit is"),
        ("budget = 40", "budget 40", "line 4"),
        ('"es"', '"python"\nfunction = "absent.py:solve"', "There is no file"),
    ],
)
def test_errors_name_the_key(old, new, words):
    Path("study.toml").write_text(STUDY.replace(old, new))
    with pytest.raises(ps.InputError, match=words):
        ps.read_study("study.toml")


@pytest.mark.parametrize("kind", ["fitted-series", "perturbed-series"])
def test_a_series_from_a_file(kind):
    Path("sales.csv").write_text("Sales by month\nMonth;Sales\n" + "".join(f"{t};{10 + t % 4},5\n" for t in range(24)))
    problems = f'type = "{kind}"\nfile = "sales.csv"\ncolumn = "sales"\nperiod = 4\nnoise = 0'
    Path("study.toml").write_text(STUDY.replace('type = "gaussian-landscapes"\ndimension = [2, 3]', problems))
    design = ps.read_study("study.toml")
    assert design.instance(0).series[:4] == pytest.approx([10.5, 11.5, 12.5, 13.5], abs=0.5)
    assert not ps.run(design).failures.any()
    Path("sales.csv").write_text(Path("sales.csv").read_text() + "Total;288\n")
    with pytest.raises(ps.InputError, match="Row 27: 'Total' is a summary"):
        ps.read_study("study.toml")
