"""One store never mixes two experiments, and harmless edits resume."""

import sqlite3
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
import scipy.stats
from support import command, edit, write

import pyspot as ps

SCRIPT = """
import pyspot as ps
{head}

def solve(instance, budget, rng):
    {body}

design = ps.Design(ps.Pool([1, 2, 3, 4, 5]), [solve], instances=3)
results = ps.run(design, store="runs.db")
"""
# Each edit changes only the runs on one instance, so that no replay would notice it.
EDITS = {
    "import inside": ("", "from helper import f; return f(instance)", {"helper.py": "def f(x): return 10 * (x == 5)"}),
    "dotted": (
        "import pkg.ops",
        "return pkg.ops.f(instance)",
        {"pkg/__init__.py": "", "pkg/ops.py": "def f(x): return 10 * (x == 5)"},
    ),
    "getattr": (
        "import helper",
        "return getattr(helper, 'f' + 'g')(instance)",
        {"helper.py": "def fg(x): return 10 * (x == 5)"},
    ),
    "import by name": (
        "import importlib",
        "return importlib.import_module('hel' + 'per').f(instance)",
        {"helper.py": "def f(x): return 10 * (x == 5)"},
    ),
    "property": ("class C:\n    @property\n    def p(self): return 10", "return C().p * (instance == 5)", {}),
    "private constant": ("class C:\n    _k = 10", "return C._k * (instance == 5)", {}),
    "private static method": (
        "class C:\n    @staticmethod\n    def _f(x): return 10 * (x == 5)",
        "return C._f(instance)",
        {},
    ),
    "vectorize": (
        "import numpy\ndef g(x): return 10 * (x == 5)\nf = numpy.vectorize(g)",
        "return float(f(instance))",
        {},
    ),
    "data file for update": ("", "return float(open('w' + '.txt', 'r+').read()) * (instance == 5)", {"w.txt": "10"}),
    "environment": ("import os\nos.environ['K'] = '10'", "return int(os.environ['K']) * (instance == 5)", {}),
    "data file": ("", "return float(open('weights' + '.txt').read()) * (instance == 5)", {"weights.txt": "10"}),
}


def stored():
    with closing(sqlite3.connect("runs.db")) as connection:
        return set(connection.execute("SELECT * FROM runs"))


def runs(*arguments):
    finished = command(*arguments or ["study.py"])
    assert finished.returncode == 0, finished.stderr
    return stored()


def is_refused(words, *arguments):
    before, finished = stored(), command(*arguments or ["study.py"])
    return finished.returncode != 0 and words in finished.stderr and stored() == before


@pytest.mark.parametrize("case", EDITS)
def test_an_edit_of_what_the_solver_uses_is_refused(case):
    head, body, files = EDITS[case]
    write({"study.py": SCRIPT.format(head=head, body=body), **files})
    runs()
    edit(next((name for name, text in files.items() if text), "study.py"), "10", "200")
    assert is_refused("'solve' has changed")


def test_harmless_edits_resume():
    helper = "def f(x): return 10 * x\ndef unused(): return 1\n"
    body = "results = helper.f(instance); open('log.txt', 'a').write('x'); open('log.txt').read(); return results"
    write({"study.py": SCRIPT.format(head="import helper", body=body), "helper.py": helper})
    before = runs()
    edit("helper.py", "return 1\n", "return 2  # a comment\ndef more(): pass\n")
    edit("study.py", "rng):\n", 'rng):\n    """A docstring."""\n    # and a comment\n')
    edit("study.py", "design = ", "def other(instance, budget, rng): return 1\ndesign = ")
    edit("study.py", "[solve], instances=3", "[solve, other], instances=5, time_limit=60")
    assert before < runs() and len(stored()) == 10
    edit("helper.py", "10 * x", "x * 10")
    assert is_refused("f in helper.py")
    edit("study.py", '"runs.db"', '"runs.db", unchanged="solve"')
    runs()
    edit("study.py", ', unchanged="solve"', "")
    assert len(runs()) == 10


PROGRAM = """
instances = 2
[problems]
type = "pool"
folder = "pool"
[[algorithms]]
type = "program"
name = "mine"
command = {command}
"""


@pytest.mark.parametrize(
    ("arguments", "changed"),
    [
        (["main.py"], "lib/ops.py"),
        (["-m", "main"], "main.py"),
        (["main.py", "--config=settings.cfg", "log.txt"], "settings.cfg"),
    ],
)
def test_an_edit_of_a_programs_files_is_refused(arguments, changed):
    """It reads the clock, so it is not replayed, and its files alone must tell."""
    main = "import time\nfrom lib import ops\nstart = time.time()\nopen('log.txt', 'a').write('x')\nprint(ops.K * 10)\n"
    files = {
        "main.py": main,
        "lib/ops.py": "K = 10\n",
        "settings.cfg": "10",
        "log.txt": "",
        "pool/a": "1",
        "pool/b": "2",
    }
    write({**files, "study.toml": PROGRAM.format(command=[sys.executable, *arguments])})
    study = ["-m", "pyspot", "run", "study.toml", "--out", "."]
    before = runs(*study)
    edit("main.py", "import time\n", "import time  # a comment\n")
    edit("study.toml", 'name = "mine"', 'name = "mine"\ntime_limit = 60')
    assert runs(*study) == before
    edit(changed, "10", "200")
    assert is_refused(f"the file {changed}", *study)


def test_a_script_edited_while_the_study_runs_stops_it():
    script = 'echo 1\n[ "$1" = 4 ] && echo "echo 2" >> solver.sh\nexit 0\n'
    write({"solver.sh": script})
    design = ps.Design(
        ps.Pool({str(i): i for i in range(30)}), ps.Program(["sh", "solver.sh", "{instance}"]), instances=30, seed=1
    )
    with pytest.raises(ps.StoreError, match=r"solver\.sh was edited while it ran"):
        ps.run(design, store="runs.db")
    assert len(stored()) < 30


def constant(instance, budget, rng, setting):
    return 1.0


@pytest.mark.parametrize(
    "make",
    [
        lambda x: scipy.stats.norm(100 * x),
        lambda x: scipy.sparse.csr_array(np.eye(3) + x),
        lambda x: Path(["old", "new"][x], "w.txt"),
        lambda x: Path(["old", "new"][x], "w.txt").resolve(),
    ],
)
def test_a_changed_setting_is_refused(make):
    def study(x):
        return ps.Design(ps.Pool([1, 2]), ps.grid(constant, "mine", setting=make(x)), instances=2)

    for _ in range(2):
        ps.run(study(0), store="runs.db", workers=0)
    with pytest.raises(ps.StoreError, match="has changed"):
        ps.run(study(1), store="runs.db", workers=0)


def test_a_replay_notices_another_order_of_draws(monkeypatch):
    design = ps.Design(ps.GaussianLandscapes(), ps.ES, instances=2, budget=400)
    ps.run(design, store="runs.db", workers=0)
    monkeypatch.setattr("pyspot.algorithms.lockstep._AHEAD", 64)
    with pytest.raises(ps.StoreError, match=r"a stored run gave .* and now gives"):
        ps.run(replace(design, instances=3), store="runs.db", workers=0)
    assert len(stored()) == 2


def test_solvers_that_stop_on_the_clock_or_ignore_their_seed_resume():
    solver = """
    import time, numpy
    def on_the_clock(instance, budget, rng):
        end = time.monotonic() + 0.02
        while time.monotonic() < end:
            instance(rng.uniform(-5, 5, 2))
    def unseeded(instance, budget, rng):
        return numpy.random.default_rng().uniform(-5, 5, 2)
    import pyspot as ps
    ps.run(ps.Design(ps.GaussianLandscapes(), [on_the_clock, unseeded], instances=2), store="runs.db")
    """
    write({"study.py": solver})
    before = runs()
    edit("study.py", "instances=2", "instances=3")
    assert before < runs()


def test_a_time_limit_may_change_while_the_stored_runs_stay_true():
    design = ps.Design(
        ps.Pool({"quick": 0, "slow": 0.4}), ps.Program(["sh", "-c", "sleep {instance}; echo 1"]), instances=2
    )
    assert ps.run(replace(design, time_limit=0.3), store="runs.db").failures.sum() == 1
    assert ps.run(design, store="runs.db").failures.sum() == 0
    with pytest.raises(ps.StoreError, match="a stored run took"):
        ps.run(replace(design, time_limit=0.3), store="runs.db")
