"""Ordinary solvers never give a wrong run, lose a study or hang it."""

import multiprocessing
import os
import re
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from scipy import optimize
from support import cli_json, command, wait_until, write

import pyspot as ps
from pyspot.io.store import writing


def beside_a_sound_one(solver, problems=None, **options):
    design = ps.Design(
        problems or ps.GaussianLandscapes(),
        {"mine": solver, "sound": lambda *_: ps.Outcome(1.0)},
        instances=2,
        budget=200,
    )
    frame = ps.run(design, **options).frame
    return frame[frame["algorithm"] == "mine"].iloc[0]


def in_a_pool(instance, budget, rng):
    return optimize.differential_evolution(
        instance, instance.bounds, workers=2, updating="deferred", maxiter=3, polish=False
    )


def in_a_fork(instance, budget, rng):
    child = multiprocessing.get_context("fork").Process(target=lambda: instance([0, 0]))
    child.start()
    child.join()
    return [0, 0]


@pytest.mark.parametrize("solver", [in_a_pool, in_a_fork])
def test_evaluations_in_another_process_fail_the_run(solver):
    run = beside_a_sound_one(solver, workers=1)
    assert run["status"] == "error" and "(n, d) array" in run["message"]


def test_the_advice_for_many_points_works():
    def solver(instance, budget, rng):
        optimize.differential_evolution(
            lambda x: instance(x.T), instance.bounds, vectorized=True, updating="deferred", tol=0
        )

    assert beside_a_sound_one(solver)[["status", "evaluations"]].tolist() == ["ok", 200]


def test_a_solver_cannot_change_the_instance_for_others():
    def vandal(instance, budget, rng):
        instance.centres[:] = 0
        return [0, 0]

    alone, after = (
        ps.run(ps.Design(ps.GaussianLandscapes(), algorithms, instances=3, budget=50)).frame
        for algorithms in ([ps.ES], [vandal, ps.ES])
    )
    assert after["value"][1::2].tolist() == alone["value"].tolist()


@pytest.mark.parametrize(
    ("returned", "status"),
    [
        (lambda value: -value, "error"),
        (lambda value: -1e6, "error"),
        (lambda value: True, "error"),
        (lambda value: np.float32(value), "ok"),
        (lambda value: np.array(value), "ok"),
        (lambda value: ps.Outcome(-value), "ok"),
    ],
)
def test_a_returned_number_must_be_one_that_was_evaluated(returned, status):
    run = beside_a_sound_one(lambda instance, budget, rng: [returned(instance([1, 2])), instance(instance.optimum)][0])
    assert run["status"] == status and (status == "ok" or "Outcome" in run["message"])


def surrogate(*_):
    raise ValueError("no file \udcff")


@pytest.mark.parametrize(
    ("solver", "status"),
    [
        (lambda *_: sys.float_info.max, "nan"),
        (lambda *_: np.inf, "nan"),
        (lambda *_: np.True_, "error"),
        (lambda *_: np.array(3.0), "ok"),
        (lambda *_: ps.Outcome(3, evaluations=np.int64(5)), "ok"),
        (lambda *_: ps.Outcome(3, status="fine"), "error"),
        (lambda *_: ps.Outcome("three"), "error"),
        (surrogate, "error"),
    ],
)
def test_no_answer_makes_the_store_unreadable(solver, status):
    assert beside_a_sound_one(solver, ps.Pool([1, 2]), store="file:x.db", workers=0)["status"] == status
    ps.read_results("file:x.db").to_csv("results.csv")
    assert ps.read_results("results.csv").failures.sum() == (0 if status == "ok" else 2)


def test_an_infinite_run_is_retried():
    design = ps.Design(
        ps.Pool([1, 2]), lambda x, *_: np.inf if x == 1 and not os.path.exists("mended") else x, instances=2
    )
    assert ps.run(design, store="runs.db", workers=0).failures.sum() == 1
    Path("mended").touch()
    assert ps.run(design, store="runs.db", workers=0, retry_failed=True).failures.sum() == 0


def test_an_upsert_names_its_target_as_old_sqlite_needs():
    assert re.search(r"ON CONFLICT \(replicate, instance, algorithm\)", writing._ADD_RUN)


def test_numpys_true_and_a_month_are_settings_like_any():
    design = ps.Design(ps.Pool([1, 2]), lambda x, *_: x, instances=2, maximize=np.True_, time_limit=30 * 86_400)
    assert ps.run(design, store="runs.db").maximize is True


def test_loading_does_not_count_against_the_limit_and_a_killed_run_has_its_seconds():
    def load(seconds):
        time.sleep(1.6 if not seconds else 0)
        return seconds

    design = ps.Design(
        ps.Pool({"quick": 0, "endless": 600}, load=load), lambda x, *_: time.sleep(x) or 1, instances=2, time_limit=0.3
    )
    frame = ps.run(design).frame.set_index("instance")
    assert frame["status"].to_dict() == {"quick": "ok", "endless": "timeout"}
    assert frame["seconds"]["quick"] < 0.3 < frame["seconds"]["endless"]


def test_exported_threads_change_nothing():
    script = """
    import pyspot as ps
    def threads(instance, budget, rng):
        import scipy.linalg, threadpoolctl
        return max(library["num_threads"] for library in threadpoolctl.threadpool_info())
    design = ps.Design(ps.Pool([1]), [threads, ps.Program(["sh", "-c", "echo $OMP_NUM_THREADS"])], instances=1)
    print([ps.run(design, workers=workers).frame["value"].tolist() for workers in (0, 1)])
    """
    write({"study.py": script})
    finished = command("study.py", environment={"OPENBLAS_NUM_THREADS": "2", "OMP_NUM_THREADS": "2"})
    assert finished.stdout.strip() == "[[1.0, 2.0], [1.0, 2.0]]"


def forks_and_crashes(instance, budget, rng):
    if os.fork() == 0:
        time.sleep(600)
    os._exit(3)


def forks_and_returns(instance, budget, rng):
    if os.fork() == 0:
        return -1
    time.sleep(0.3)
    return 7


def test_a_fork_neither_hangs_the_study_nor_answers_for_it():
    assert beside_a_sound_one(forks_and_crashes, ps.Pool([1, 2]), workers=1)["status"] == "crash"
    assert beside_a_sound_one(forks_and_returns, ps.Pool([1, 2]), workers=1)["value"] == 7


def test_a_script_may_use_a_pool_on_its_own_function():
    script = """
    import multiprocessing, pyspot as ps
    def square(x): return x * x
    def solve(instance, budget, rng):
        with multiprocessing.Pool(2) as pool:
            return sum(pool.map(square, range(instance)))
    print(ps.run(ps.Design(ps.Pool([4]), solve, instances=1), workers=1).frame["value"].tolist())
    """
    write({"study.py": script})
    assert command("study.py").stdout.strip() == "[14.0]"


def test_a_program_under_timeout_ends_with_its_limit():
    program = ps.Program(["sh", "-c", "timeout 600 sh -c 'echo $$ > pid; sleep 600'; echo 1"], time_limit=0.5)
    assert program("x", None, np.random.default_rng()).status == "timeout"
    pid = int(Path("pid").read_text())
    wait_until(lambda: not psutil.pid_exists(pid) or psutil.Process(pid).status() == "zombie", 10)


def test_seconds_and_named_values_become_columns():
    algorithms = {
        "dict": lambda x, *_: {"value": x, "nodes": 10 * x, "seed": 1},
        "outcome": lambda x, *_: ps.Outcome(x, responses={"nodes": np.int64(20 * x)}),
        "program": ps.Program(["sh", "-c", "echo nodes = $((30 * {instance})); echo some log: 5; echo {instance}"]),
    }
    results = ps.run(
        ps.Design(ps.Pool({str(i): i for i in (1, 2, 3)}), algorithms, instances=3, maximize=True), store="runs.db"
    )
    assert list(results.frame)[8:] == ["seconds", "nodes", "reported seed", "direction"] and not results.failures.any()
    results.to_csv("results.csv")
    for source in ("runs.db", "results.csv"):
        means = pd.DataFrame(cli_json("analyze", source, "--response", "nodes")["means"])
        assert means[["algorithm", "mean"]].to_numpy().tolist() == [["dict", 20], ["outcome", 40], ["program", 60]]
        assert cli_json("analyze", source, "--response", "seconds")["means"][-1]["algorithm"] == "program"


@pytest.mark.parametrize("name", ["converged", "timeout", "exit_code", "maximize", "dim", "feature:x"])
@pytest.mark.parametrize("is_parameter", [False, True])
def test_no_name_of_the_users_changes_how_the_runs_are_read(name, is_parameter):
    def solver(instance, budget, rng, **parameters):
        return instance if parameters else {"value": instance, name: instance % 2}

    mine = ps.grid(solver, "mine", **{name.replace(":", "_"): [0, 1]}) if is_parameter else solver
    results = ps.run(ps.Design(ps.Pool([1, 2, 3]), [mine, lambda x, *_: x], instances=3))
    results.to_csv("results.csv")
    for read in (results, ps.read_results("results.csv")):
        assert not read.failures.any() and not read.maximize and read.roles.labels == ("algorithm", "instance")


def test_a_response_named_like_an_outcome_can_be_analysed():
    design = ps.Design(ps.Pool([1, 2, 3]), lambda x, *_: {"value": x, "converged": x > 1}, instances=3)
    ps.run(design, store="runs.db", workers=0).to_csv("results.csv")
    for source in ("runs.db", "results.csv"):
        assert sorted(ps.read_results(source, response="converged").cells.means.ravel()) == [0, 1, 1]
