"""Files as people save them, failed runs and transforms."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import AWKWARD, frame_of, in_r, simulated

import pyspot as ps

CLEAN = simulated(3, 4, 2, names=["NA", "None", "é, ü"]).assign(value=lambda frame: frame["value"].round(4))
TEXT = CLEAN.to_csv(index=False)


def cells_of(results):
    cells = results.cells
    return cells.algorithms, cells.instances, cells.counts.tolist(), cells.means.round(10).tolist()


def read(text, name="runs.csv", encoding="utf-8", **roles):
    Path(name).write_bytes(text.encode(encoding))
    return ps.read_results(name, **roles)


SAVED = {
    "tabs": CLEAN.to_csv(index=False, sep="\t"),
    "semicolons and decimal commas": CLEAN.to_csv(index=False, sep=";", decimal=","),
    "byte-order mark": "\ufeff" + TEXT,
    "title": "Results of March, final\n\n" + TEXT,
    "padded title": "Results,,,\n,,,\n" + TEXT,
    "blank rows": TEXT.replace("\n", "\n\n", 3) + ",,,\n\n",
    "headers": TEXT.replace("algorithm,instance,run,value", " Algorithm , INSTANCE,Run,Value "),
    "Windows": TEXT.replace("\n", "\r\n"),
    "index": CLEAN.to_csv(),
    "joined": CLEAN[:9].to_csv(index=False) + CLEAN[9:].to_csv(index=False),
    "remarks": TEXT + "\nMade on Monday\n",
    "wide": CLEAN.pivot(index=["instance", "run"], columns="algorithm", values="value").to_csv(),
    "shuffled": CLEAN.sample(frac=1, random_state=0).to_csv(index=False),
}


@pytest.mark.parametrize("variant", SAVED)
def test_a_file_as_people_save_it(variant):
    assert cells_of(read(SAVED[variant])) == cells_of(ps.Results(CLEAN))


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_other_encodings(encoding):
    assert cells_of(read(TEXT, encoding=encoding)) == cells_of(ps.Results(CLEAN))


def test_workbooks_and_parquet():
    CLEAN.to_parquet("runs.parquet")
    with pd.ExcelWriter("runs.xlsx") as book:
        pd.DataFrame({"note": ["see the next sheet"]}).to_excel(book, sheet_name="about")
        CLEAN.to_excel(book, sheet_name="runs", index=False, startrow=2, startcol=1)
    for name in ("runs.parquet", "runs.xlsx"):
        assert cells_of(ps.read_results(name)) == cells_of(ps.Results(CLEAN))


def test_rs_write_table(tmp_path):
    frame = simulated()
    in_r(f"write.table(d, '{tmp_path}/runs.txt'); write.csv2(d, '{tmp_path}/runs.csv'); 0", frame)
    for name in ("runs.txt", "runs.csv"):
        assert cells_of(ps.read_results(name)) == cells_of(ps.Results(frame))


def test_01_and_1_are_two_instances():
    assert read("algorithm,instance,value\na,01,1\na,1,2\n").cells.instances == ["01", "1"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "is empty"),
        ("algorithm,instance,value\n", "no rows"),
        ("algorithm,instance,value\na,1,3\na,2,fast\n", "Column 'value', row 3: 'fast' is not a number"),
        (
            "algorithm;instance;value\na;1;1,234\na;2;2,500\n",
            "row 2: '1,234' could have decimals or thousands. Give `decimal=','`",
        ),
        ("algorithm,instance,value\nES,1,3\nes,2,4\n", "row 3: 'es' and 'ES' differ only in case. Give `case='fold'`"),
        ("algorithm,instance,value\na,,3\n", "Column 'instance', row 2"),
        ("algorithm,problem,value\na,p,3\na,q,4\nb,p,5\nb,q,6\n", "say so with `instance`"),
        ("solver,instance,value\na,p,3\na,q,4\nb,p,5\nb,q,6\n", "say so with `algorithm`"),
        ("algorithm,instance,cost\na,p,3\nb,p,4\n", "`response`"),
        ("algorithm,instance,value,status\na,p,3,odd\n", "`ok`"),
        ("algorithm,instance,value\na,p,3,5\nb,p,4\na,q,1\na,r,1\n", "more cells than the header"),
        ("p1,1.5,2.5\np2,3.5,4.5\np3,2.5,3.5\n", "has no header"),
    ],
)
def test_what_is_wrong_or_ambiguous_gets_a_message(text, words):
    with pytest.raises(ps.InputError, match=words):
        read(text)


@pytest.mark.parametrize("mark", ["inf,ok", "timeout,ok", "0,failed", ",ok", "NaN,ok", "#DIV/0!,ok", ",Timed out"])
def test_a_failed_run_is_never_dropped_silently(mark):
    text = f"algorithm,instance,value,status\na,p,1,ok\nb,p,3,ok\na,q,5,ok\nb,q,8,ok\na,q,{mark}\n"
    with pytest.raises(ps.InputError, match=r"1 run failed.*`failed='worst'` or `failed='drop'`"):
        ps.analyze(read(text))
    assert read(text, failed="drop").cells.means.tolist() == [[1, 3], [5, 8]]
    assert read(text, failed="worst").cells.values[-1] > 8
    assert read(text, failed="worst", maximize=True).cells.values[-1] < 5
    assert read(text, failed="worst").rank().cells.values[-1] == 3
    assert "1 failed run" in ps.analyze(read(text, failed="drop")).verdict


def test_transforms():
    results = ps.Results(frame_of(np.array([[2.0, 4, 10], [5, 5, 6]])))
    assert results.rank().cells.means.tolist() == [[1, 2, 3], [1.5, 1.5, 3]]
    assert results.relative_error().cells.means.tolist() == [[0, 1, 4], [0, 0, 0.2]]
    assert results.relative_error({"i000": 1, "i001": 4}).cells.means.tolist() == [[1, 3, 9], [0.25, 0.25, 0.5]]
    assert results.scale_invariant_error().cells.means.tolist() == [[0, 0.25, 1], [0, 0, 1]]
    assert results.scale_invariant_error(0, 20).cells.means[0].tolist() == [0.1, 0.2, 0.5]
    assert results.log(1).cells.means[0] == pytest.approx(np.log([3, 5, 11]))
    highest = ps.Results(results.frame, maximize=True).scale_invariant_error()
    assert highest.cells.means[0].tolist() == [1, 0.75, 0] and not highest.maximize
    with pytest.raises(ps.InputError, match=r"2 zeros and 2 negative values.*offset.*rank"):
        ps.Results(results.frame.assign(value=results.frame["value"] - 5)).log()
    with pytest.raises(ps.InputError, match="better than the given optimum"):
        results.relative_error(3)


NAMES = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=6) | st.sampled_from(AWKWARD)


@given(st.lists(NAMES, min_size=2, max_size=4, unique_by=str.casefold), st.booleans())
def test_a_written_table_reads_back_whole(names, maximize):
    results = ps.Results(simulated(len(names), 3, 2, names=names), maximize=maximize)
    results.to_csv("runs.csv")
    again = ps.read_results("runs.csv")
    assert cells_of(again) == cells_of(results) and again.maximize == maximize
