"""Stores of format 1 open whole, and their studies resume."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pandas as pd
from support import command, edit, timeless, write

import pyspot as ps

OWN_CODE = {
    "study.py": """
        import sys
        import numpy as np
        import pyspot as ps

        SCALE = 2

        def solve(instance, budget, rng, shift):
            print("ran", file=open("calls.txt", "a"))
            size = float(instance.read_text())
            if size == 3:
                return np.inf
            return ps.Outcome(SCALE * size + shift, evaluations=np.int64(5))

        program = ps.Program(["sh", "solve.sh", "{instance}"], time_limit=60)
        design = ps.Design(ps.Pool("pool"), [ps.grid(solve, shift=[0, 1]), program], instances=int(sys.argv[1]))
        ps.run(design, store="runs.db")
        """,
    "solve.sh": 'echo ran >> calls.txt\ncat "$1"\n',
    **{f"pool/{size}.txt": str(size) for size in range(1, 5)},
}


def restore(name):
    with closing(sqlite3.connect("runs.db")) as connection:
        connection.executescript(Path(__file__).with_name(name).read_text())


def stored():
    with closing(sqlite3.connect("runs.db")) as connection:
        return set(connection.execute("SELECT algorithm, instance, replicate, seed, value, seconds FROM runs"))


def test_a_store_of_format_1_is_read_as_it_is_and_resumes():
    restore("store_format_1.sql")
    content, before = Path("runs.db").read_bytes(), stored()
    same = ps.Design(ps.GaussianLandscapes(), ps.grid(ps.ES, mu=[2, 4]), instances=2, replicates=2, budget=60, seed=3)
    pd.testing.assert_frame_equal(timeless(ps.read_results("runs.db")), timeless(ps.run(same)))
    assert Path("runs.db").read_bytes() == content
    for instances in (3, 4):
        assert len(ps.run(replace(same, instances=instances), store="runs.db")) == 4 * instances and before < stored()


def test_a_study_of_ones_own_code_resumes_with_no_run_repeated():
    write(OWN_CODE)
    restore("store_format_1_own_code.sql")
    before, frame = stored(), ps.read_results("runs.db").frame
    assert frame["status"].value_counts().to_dict() == {"ok": 7, "nan": 2} and set(frame["evaluations"].dropna()) == {5}
    edit("study.py", "SCALE = 2", "SCALE = 3")
    assert "has changed" in command("study.py", 4).stderr
    edit("study.py", "SCALE = 3", "SCALE = 2")
    finished = command("study.py", 4)
    assert finished.returncode == 0, finished.stderr
    assert before < stored() and len(stored()) == 12 and Path("calls.txt").read_text().count("ran") == 3


def test_the_results_file_of_version_0_1_keeps_its_roles():
    header = (
        "algorithm,instance,replicate,seed,value,evaluations,status,message,factor:mu,feature:dimension,direction\n"
    )
    rows = [f"ES(mu={mu}),dimension={d}: 1,1,7,{mu * d},60,ok,,{mu},{d},maximize\n" for mu in (2, 4) for d in (2, 3)]
    Path("results.csv").write_text(header + "".join(rows))
    results = ps.read_results("results.csv")
    assert (results.roles.algorithm, results.roles.features, results.maximize) == (("mu",), ("dimension",), True)
    assert results.cells.algorithms == ["ES(mu=2)", "ES(mu=4)"] and results.cells.means.tolist() == [[4, 8], [6, 12]]
