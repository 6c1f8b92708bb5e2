"""The values that COCO and IOHprofiler logs give, at the end of a run and before."""

import json

import pytest
from support import write

import pyspot as ps


def coco_blocks(*runs):
    header = "% f evaluations | g evaluations | best noise-free fitness - Fopt | measured fitness\n"
    return "".join(header + "".join(f"{spent} 0 {value:+e} {value + 80:+e}\n" for spent, value in run) for run in runs)


def test_each_coco_run_joins_its_own_targets_and_budgets():
    write(
        {
            "logs/bbobexp_f1.info": (
                "suite = 'bbob', funcId = 1, DIM = 2, Precision = 1.000e-08, algId = 'ES'\n% a comment\n"
                "data_f1/bbobexp_f1_DIM2.dat, 1:100|5.0e-01, 2:100|3.0e+00\n"
            ),
            "logs/data_f1/bbobexp_f1_DIM2.dat": coco_blocks([(1, 50), (40, 0.6)], [(1, 70), (60, 3.5)]),
            "logs/data_f1/bbobexp_f1_DIM2.tdat": coco_blocks(
                [(1, 50), (10, 45), (100, 0.5)], [(1, 70), (10, 65), (100, 3)]
            ),
        }
    )
    results = ps.read_results("logs")
    assert results.frame["value"].tolist() == [0.5, 3]
    assert results.at(10).frame["value"].tolist() == [45, 65]
    assert results.at(60).frame["value"].tolist() == [0.6, 3.5]


@pytest.mark.parametrize("maximize", [False, True])
def test_an_iohprofiler_log_gives_its_direction(maximize):
    sign = 1 if maximize else -1
    run = {"instance": 1, "evals": 20, "best": {"evals": 12, "y": sign * 9}}
    description = {
        "function_id": 1,
        "maximization": maximize,
        "algorithm": {"name": "EA"},
        "scenarios": [{"dimension": 16, "path": "data_f1/IOHprofiler_f1_DIM16.dat", "runs": [run]}],
    }
    lines = "".join(f"{spent} {sign * value}\n" for spent, value in [(1, 4), (5, 7), (12, 9), (20, 6)])
    write(
        {
            "logs/IOHprofiler_f1.json": json.dumps(description),
            "logs/data_f1/IOHprofiler_f1_DIM16.dat": f"evaluations raw_y\n{lines}",
        }
    )
    results = ps.read_results("logs")
    assert results.maximize == maximize and results.frame["value"].tolist() == [sign * 9]
    assert results.at(11).frame["value"].tolist() == [sign * 7]
