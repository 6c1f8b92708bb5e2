import ctypes
import os
import sqlite3
import sys
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from support import python, timeless, wait_until

import pyspot as ps
from pyspot.experiment import Runner


def one_point(instance, budget, rng):
    return rng.uniform(*instance.bounds.T)


def design(**changes):
    settings = {
        "instances": 4,
        "replicates": 2,
        "budget": 60,
        "seed": 3,
        "algorithms": [ps.grid(ps.ES, mu=[2, 4]), one_point],
    }
    return ps.Design(ps.GaussianLandscapes(), **settings | changes)


def stored(path="runs.db"):
    with closing(sqlite3.connect(path)) as connection:
        return set(connection.execute("SELECT * FROM runs"))


def test_every_way_of_running_gives_one_table():
    expected = timeless(ps.run(design()))
    assert len(expected) == 24 == expected["seed"].nunique()
    for options in ({"workers": 2}, {"store": "runs.db"}, {"store": "runs.db", "workers": 0}):
        pd.testing.assert_frame_equal(timeless(ps.run(design(), **options)), expected)
    pd.testing.assert_frame_equal(timeless(ps.read_results("runs.db")), expected)
    assert not set(ps.run(design(seed=4)).frame["value"]) & set(expected["value"])


def test_growing_a_design_computes_only_the_new_runs():
    ps.run(design(), store="runs.db")
    before = stored()  # with the seconds that each took
    larger = design(instances=5, replicates=3, algorithms=[ps.RandomSearch, one_point, ps.grid(ps.ES, mu=[2, 3, 4])])
    pd.testing.assert_frame_equal(timeless(ps.run(larger, store="runs.db")), timeless(ps.run(larger)))
    assert before < stored() and len(stored()) == 5 * 3 * 5


@pytest.mark.parametrize(
    ("changed", "words"),
    [
        (design(budget=61), "budget = 60"),
        (design(seed=4), "seed = 3"),
        (design(algorithms={"one_point": lambda instance, budget, rng: 0}), "'one_point' has changed"),
        (design(algorithms=ps.grid(ps.ES, mu=[2, 4], nu=3)), "has changed"),
        (replace(design(), problems=ps.GaussianLandscapes(3)), "instance '1' has changed"),
    ],
)
def test_a_changed_design_is_never_mixed_in(changed, words):
    ps.run(design(), store="runs.db", workers=0)
    before = stored()
    with pytest.raises(ps.StoreError, match=words):
        ps.run(changed, store="runs.db")
    assert stored() == before


def test_a_second_writer_and_foreign_files_are_refused():
    with Runner(design(), store="runs.db"), pytest.raises(ps.StoreError, match="Another process"):
        ps.run(design(), store="runs.db")
    Path("notes.db").write_text("my notes " * 200)
    with pytest.raises(ps.StoreError, match="not a database"):
        ps.run(design(), store="notes.db")
    assert Path("notes.db").read_text() == "my notes " * 200
    with closing(sqlite3.connect("runs.db")) as connection:
        connection.execute("PRAGMA user_version = 3")
    with pytest.raises(ps.StoreError, match="has format 3"):
        ps.read_results("runs.db")


def test_factors_and_features_reach_the_analysis():
    grids = {
        "problems": ps.grid(ps.GaussianLandscapes, dimension=[2, 3]),
        "algorithms": ps.grid(ps.ES, mu=[2, 4], nu=[2, 3]),
    }
    results = ps.run(replace(design(), **grids))
    results.to_csv("results.csv")
    for source in (results, "results.csv"):
        assert ps.analyze(source).fixed_effects["term"].tolist()[:3] == ["mu", "nu", "dimension"]


def test_the_budget_is_counted_and_enforced():
    def greedy(instance, budget, rng):
        while True:
            try:
                instance(rng.uniform(-5, 5, (7, 2)))
            except Exception:
                continue

    frame = ps.run(design(algorithms=greedy)).frame
    assert set(frame["evaluations"]) == {60} and set(frame["status"]) == {"ok"}


def test_a_function_on_a_noisy_instance_gets_the_noise_free_value():
    def noisy(rng):
        return ps.Instance(lambda x, rng: 5 + rng.normal(), [(0, 1)], noisy=True, noise_free=lambda x: 5)

    algorithms = {"lowest seen": lambda f, budget, rng: min(f([0.5]) for _ in range(budget)), "es": ps.ES()}
    assert set(ps.run(ps.Design(noisy, algorithms, instances=2, budget=30)).frame["value"]) == {5}


def troubled(instance, budget, rng):
    if instance == 0:
        ctypes.string_at(0)
    if instance == 1 and not os.path.exists("mended"):
        raise ValueError("no licence")
    if instance == 2:
        time.sleep(600)
    return np.nan if instance == 3 else instance


def test_each_failure_costs_one_run_and_can_be_retried():
    study = ps.Design(ps.Pool({str(i): i for i in range(30)}), troubled, instances=30, time_limit=1)
    frame = ps.run(study, store="runs.db", workers=2).frame.set_index("instance")
    failed = frame[frame["status"] != "ok"].sort_index()
    assert failed["status"].to_dict() == {"0": "crash", "1": "error", "2": "timeout", "3": "nan"}
    assert "Segmentation fault" in failed["message"]["0"] and "ValueError: no licence" in failed["message"]["1"]
    Path("mended").touch()
    assert ps.run(study, store="runs.db").failures.sum() == 4
    assert ps.run(study, store="runs.db", retry_failed=True).failures.sum() == 3


def test_a_study_in_which_everything_fails_stops_early():
    calls = []
    with pytest.raises(ps.StudyError, match="ZeroDivisionError"):
        ps.run(design(algorithms=lambda *_: calls.append(1) or 1 / 0, instances=50_000))
    assert len(calls) < 100


def test_a_script_needs_no_main_guard():
    Path("script.py").write_text(
        "import pyspot as ps\nscale = 2\n"
        "design = ps.Design(lambda rng: 1.5, lambda x, budget, rng: scale * x, instances=4)\n"
        "print(ps.run(design, workers=2).frame['value'].sum())"
    )
    assert python("import runpy; runpy.run_path('script.py', run_name='__main__')").strip() == "12.0"


def program(code, *arguments, **options):
    return ps.Program([sys.executable, "-c", code, *arguments], **options)


def test_a_program_gets_its_arguments_without_a_shell():
    name = "a b; touch injected $(touch injected)"
    solver = program(
        "import sys; print('log'); print(len(sys.argv[1]) * int(sys.argv[2]))", "{instance}", "{size}", "{seed}"
    )
    results = ps.run(ps.Design(ps.Pool([name]), ps.grid(solver, "solver", size=[1, 2]), instances=1))
    assert results.frame["value"].tolist() == [len(name), 2 * len(name)] and not Path("injected").exists()
    assert program("print('cost=3.5 s=2')", pattern=r"cost=(\S+)")("x", None, np.random.default_rng()).value == 3.5


def test_a_programs_error_shows_the_command_and_its_output():
    outcome = program("print('so far'); raise SystemExit('out of cheese')")("x", None, np.random.default_rng())
    assert outcome.status == "error"
    assert all(words in outcome.message for words in ("status 1", "Command: ", "Output: so far", "out of cheese"))


def test_a_time_limit_ends_the_whole_process_group():
    code = (
        "import subprocess, time; open('pid', 'w').write(str(subprocess.Popen(['sleep', '600']).pid)); time.sleep(600)"
    )
    assert program(code, time_limit=1.5)("x", None, np.random.default_rng()).status == "timeout"
    pid = int(Path("pid").read_text())
    wait_until(lambda: not psutil.pid_exists(pid) or psutil.Process(pid).status() == "zombie", 10)


def test_the_runner_evaluates_any_run_and_takes_new_configurations():
    whole = ps.run(design(algorithms=ps.grid(ps.ES, mu=[2, 3]), instances=9, replicates=3)).frame
    expected = whole.set_index(["algorithm", "instance", "replicate"])["value"]
    with Runner(design(algorithms=ps.grid(ps.ES, mu=[2])), store="runs.db") as runner:
        assert runner.add(ps.grid(ps.ES, mu=[3])) == [1]
        values = runner.evaluate(np.array([[1, 8, 3], [0, 0, 1], [1, 2, 2]]))
    assert values.tolist() == expected[[("ES(mu=3)", "9", 3), ("ES(mu=2)", "1", 1), ("ES(mu=3)", "3", 2)]].tolist()
    assert sorted(ps.read_results("runs.db").frame["value"]) == sorted(values)
    with closing(sqlite3.connect("runs.db")) as connection:
        assert connection.execute("SELECT parameters FROM members WHERE name = 'ES(mu=3)'").fetchone() == ('{"mu": 3}',)


def test_a_folder_is_analysed_in_its_current_design():
    ps.run(design(instances=5, replicates=3), store="runs.db", workers=0)
    smaller = ps.run(design(algorithms=ps.grid(ps.ES, mu=[2, 3])), store="runs.db", workers=0)
    pd.testing.assert_frame_equal(ps.read_results("runs.db").frame, smaller.frame)
    before = stored()
    assert len(ps.run(design(instances=5, replicates=3), store="runs.db", workers=0)) == 45 and stored() == before


@pytest.mark.parametrize(("budget", "expected"), [("20d", {40, 60}), (lambda dimension: 10 + dimension**2, {14, 19})])
def test_a_budget_may_depend_on_the_dimension(budget, expected):
    study = replace(
        design(algorithms=[ps.ES, ps.RandomSearch], budget=budget),
        problems=ps.grid(ps.GaussianLandscapes, dimension=[2, 3]),
    )
    assert set(ps.run(study, store="runs.db", workers=0).frame["evaluations"]) == expected
    with pytest.raises(ps.StoreError, match="holds runs with budget"):
        ps.run(replace(study, budget=lambda dimension: 11 * dimension), store="runs.db", workers=0)
