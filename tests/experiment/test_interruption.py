"""A study loses nothing, whatever ends it."""

import contextlib
import os
import random
import resource
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dask
import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster
from support import timeless, wait_until

import pyspot as ps

STUDY = """
instances = 40
replicates = 6
budget = 50
[problems]
type = "gaussian-landscapes"
[[algorithms]]
type = "es"
[[algorithms]]
type = "python"
function = "pausing_solver.py:solve"
"""
SOLVER = """
import os, time
def solve(instance, budget, rng):
    time.sleep(float(os.environ.get("PAUSE", 0)))
    return rng.uniform(*instance.bounds.T)
"""
STORE = "study-results/runs.db"


@pytest.fixture
def expected(monkeypatch):
    Path("study.toml").write_text(STUDY)
    Path("pausing_solver.py").write_text(SOLVER)
    monkeypatch.delitem(sys.modules, "pausing_solver", raising=False)
    monkeypatch.setattr(sys, "path", sys.path[:])
    return timeless(ps.run(ps.read_study("study.toml")))


def start(pause, **options):
    command = [sys.executable, "-m", "pyspot", "run", "study.toml", "--workers", "2"]
    return subprocess.Popen(
        command, env=os.environ | {"PAUSE": str(pause)}, stderr=subprocess.PIPE, text=True, **options
    )


def stored():
    if not os.path.exists(STORE):
        return set()
    with contextlib.closing(sqlite3.connect(STORE, timeout=30)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        has_runs = connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'runs'").fetchone()
        return set(connection.execute("SELECT * FROM runs")) if has_runs else set()


def processes_here():
    """All that the study started share its folder."""
    return [p for p in psutil.process_iter(["cwd", "status"]) if p.info["cwd"] == os.getcwd() and p.pid != os.getpid()]


def resumes_to(expected):
    before, process = stored(), start(0)
    assert process.communicate()[1] and process.returncode == 0
    assert before <= stored()
    pd.testing.assert_frame_equal(timeless(ps.read_results("study-results")), expected)


def test_kill_9_at_20_random_moments(expected):
    moments, before = random.Random(1), set()
    for turn in range(20):
        process = start(0.15)
        if turn % 4:  # else it is killed while it starts
            wait_until(lambda before=before: stored() != before)
        time.sleep(moments.uniform(0, 0.4 if turn % 4 else 1.2))
        process.kill()
        process.communicate()
        wait_until(lambda: not processes_here())
        assert before <= stored()
        before = stored()
    assert 0 < len(before) < len(expected)
    resumes_to(expected)


def test_ctrl_c_and_slow_runs_are_stored_one_by_one(expected):
    process, counts = start(1), set()
    wait_until(lambda: counts.add(sum(row[8] >= 1 for row in stored())) or max(counts) >= 5)
    process.send_signal(signal.SIGINT)
    errors = process.communicate()[1]
    assert process.returncode == 130 and "resumes" in errors and "Traceback" not in errors
    assert len(counts) >= 4  # two workers may finish at once
    wait_until(lambda: not processes_here())
    resumes_to(expected)


def test_a_failed_write(expected):
    process = start(0, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (81_920, 81_920)))
    errors = process.communicate()[1]
    assert process.returncode == 2 and "Runs stored earlier are kept" in errors
    assert 0 < len(stored()) < len(expected)
    wait_until(lambda: not processes_here())
    resumes_to(expected)


def test_dask_with_a_worker_killed_midway(expected):
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "worker_dashboard_address": "127.0.0.1:0",
        "env": {"PAUSE": "0.02"},
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        victim = next(iter(client.run(os.getpid).values()))
        with ThreadPoolExecutor(1) as pool:
            os.mkdir("study-results")
            study = pool.submit(ps.run, ps.read_study("study.toml"), store=STORE, scheduler=cluster.scheduler_address)
            wait_until(lambda: len(stored()) > 60 and psutil.Process(victim).children())
            children = psutil.Process(victim).children(recursive=True)
            os.kill(victim, signal.SIGKILL)
            assert len(stored()) < len(expected)
            pd.testing.assert_frame_equal(timeless(study.result()), expected)
    wait_until(lambda: not set(children) & set(processes_here()))


@contextlib.contextmanager
def cluster_with(**settings):
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": "127.0.0.1:0"}
    with dask.config.set(settings), LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster:
        yield cluster


def test_a_run_that_kills_its_dask_workers_costs_only_itself():
    def deadly(instance, budget, rng):
        if instance == 3:
            os.kill(os.getppid(), signal.SIGKILL)
            time.sleep(60)
        return instance

    study = ps.Design(ps.Pool({str(i): i for i in range(4)}), deadly, instances=4)
    with cluster_with(**{"distributed.scheduler.allowed-failures": 0}) as cluster:
        frame = ps.run(study, scheduler=cluster.scheduler_address).frame.set_index("instance").sort_index()
    assert frame["status"].tolist() == ["ok", "ok", "ok", "crash"] and "Dask worker" in frame["message"]["3"]


def test_a_dead_client_leaves_no_children_and_a_dead_scheduler_gets_a_message(expected, monkeypatch):
    monkeypatch.setenv("PAUSE", "600")
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "5s")  # for which Dask tries to reconnect
    with cluster_with() as cluster:
        with Client(cluster) as client:
            worker = psutil.Process(next(iter(client.run(os.getpid).values())))
        arguments = [sys.executable, "-m", "pyspot", "run", "study.toml", "--scheduler", cluster.scheduler_address]
        with subprocess.Popen(arguments, stderr=subprocess.DEVNULL) as first:
            wait_until(worker.children)
            first.terminate()
        wait_until(lambda: not worker.children())
        with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as second:
            wait_until(worker.children)
            cluster.sync(cluster.scheduler.close)
            errors = second.communicate(timeout=90)[1]
    assert second.returncode == 2 and "scheduler is gone" in errors and "Traceback" not in errors
