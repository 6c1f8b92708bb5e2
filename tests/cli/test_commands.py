import json
import os
from pathlib import Path

import pytest
from support import ROOT, cli, cli_json, python, simulated

import pyspot as ps


@pytest.fixture(autouse=True)
def table(in_an_empty_folder):
    simulated(4, 20).to_csv("runs.csv", index=False)


def test_the_json_contract():
    analysis = cli_json("analyze", "runs.csv")
    assert set(analysis["fixed_effects"][0]) >= {
        "term",
        "F",
        "df1",
        "df2",
        "p",
        "p_greenhouse_geisser",
        "p_uncorrected",
        "method",
    }
    assert set(analysis["means"][0]) >= {"algorithm", "mean", "lower", "upper"}
    assert set(analysis["pairs"][0]) >= {"a", "b", "difference", "lower", "upper", "p"}
    assert analysis["variance_components"] == ps.analyze("runs.csv").variance_components
    assert set(cli_json("test", "runs.csv")) >= {"statistic", "p", "pairs"}
    assert set(cli_json("race", "runs.csv")) >= {"best", "survivors", "runs", "instances"}
    assert set(cli_json("plan", "runs.csv", "--difference", 1)) >= {"instances", "replicates", "power"}
    assert cli_json("crosscheck", "runs.csv", "--out", "check")["agrees"]
    assert cli_json("analyze", "runs.csv", "--pairs", "holm")["pairs"][0]["lower"] is None


def test_roles_come_from_flags():
    frame = simulated(4, 6).set_axis(["Solver", "Graph", "run", "Cost"], axis=1)
    frame.assign(fast=frame["Solver"] < "a02", odd=frame["Solver"].isin(["a01", "a03"])).to_csv("own.csv", index=False)
    flags = ["--response", "cost", "--algorithm", "fast", "--algorithm", "odd", "--instance", "graph"]
    analysis = cli_json("analyze", "own.csv", *flags, "--maximize", "--transform", "log", "--offset", 1)
    assert [test["term"] for test in analysis["fixed_effects"]] == ["fast", "odd", "fast:odd"]
    assert analysis["scale"] == "log(Cost + 1)" and analysis["means"][0]["mean"] > analysis["means"][-1]["mean"]


@pytest.mark.parametrize(
    "command",
    [
        ["analyze"],
        ["test", "--method", "permutation"],
        ["race", "--max-runs", 90, "--confirm", 5, "--baseline", "a03"],
        ["plan", "--difference", 1],
    ],
)
def test_each_command_prints_a_verdict_and_writes_a_page(command):
    finished = cli(command[0], "runs.csv", *command[1:], "--report", "out/page.html")
    assert finished.returncode == 0 and "Verdict" in finished.stdout
    assert "<figure" in Path("out/page.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["analyze", "absent.csv"], "There is no file"),
        (["analyze", "runs.csv", "--response", "valeu"], "Did you mean 'value'"),
        (["analyze", "runs.csv", "--response", "instance", "--instance", "run"], "is not a number"),
        (["analyze", "runs.csv", "--offset", 1], "belongs to the transform log"),
        (["analyze", "runs.csv", "--report", "runs.csv"], "must end in .html"),
        (["analyze", "runs.csv", "--report", "runs.csv/page.html"], "runs.csv"),
        (["test", "runs.csv", "--pairwise", "wilcox"], "Did you mean 'wilcoxon'"),
        (["race", "runs.csv", "--workers", 2], "belongs to a study"),
        (["race", ROOT / "examples/landscapes.toml", "--maximize"], "option of a live race"),
        (["plan", "runs.csv", "--difference", 1, "--fixed-instances"], "does not apply"),
        (["run", "runs.csv"], "runs.csv"),
    ],
)
def test_bad_input_exits_with_2_and_a_message(arguments, words):
    before = Path("runs.csv").read_bytes()
    finished = cli(*arguments)
    assert finished.returncode == 2 and words in finished.stderr and finished.stdout == ""
    assert Path("runs.csv").read_bytes() == before


def test_a_terminal_without_greek():
    simulated(2, names=["λ", "μ"]).to_csv("greek.csv", index=False)
    code = "from pyspot.cli import main; main(['test', 'greek.csv'])"
    assert "\\u03bb has the best" in python(code, env=os.environ | {"PYTHONIOENCODING": "ascii"})


def test_doctor_fits_a_model():
    finished = cli("doctor")
    assert finished.returncode == 0 and "PROBLEM" not in finished.stdout
    assert all(words in finished.stdout for words in ("R 4.", "lme4", "LMERConvenienceFunctions", "A small model"))


def test_without_r_the_numbers_are_the_same_and_the_rest_says_what_to_install():
    simulated()[3:].to_csv("gaps.csv", index=False)
    code = """
import sys
from pyspot.cli import main
sys.prefix, sys.stderr = "/nowhere", sys.stdout
main(["analyze", "gaps.csv", "--json"])
print(main(["reproduce"]), main(["doctor"]))
"""
    bare = {name: value for name, value in os.environ.items() if not name.startswith("R_")} | {"PATH": "/nowhere"}
    first, *rest = python(code, env=bare).splitlines()
    without, with_r = json.loads(first), cli_json("analyze", "gaps.csv")
    assert all(without[key] == with_r[key] for key in ("verdict", "fixed_effects", "means", "pairs", "predictions"))
    assert without["variance_components"] == {} and "pyspot doctor" in without["variances"]["note"]
    assert "This needs R" in rest[0] and any("Mend it with" in line for line in rest) and rest[-1] == "2 1"
