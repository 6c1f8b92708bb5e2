"""The table by instance, and tables in LaTeX and on the page."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu
from statsmodels.stats.multitest import multipletests
from support import frame_of, simulated

import pyspot as ps
from pyspot.document import Table
from pyspot.document.latex import typeset


@pytest.mark.parametrize("maximize", [False, True])
def test_the_table_by_instance_agrees_with_scipy(maximize):
    frame = simulated(4, 6, 9, spread=3).round(1).iloc[2:]
    table = ps.analyze(frame, control="a01", maximize=maximize).tables()["Results by instance"]
    runs = dict(list(frame.groupby(["instance", "algorithm"])["value"]))
    counts = {name: dict.fromkeys("+=−", 0) for name in ("a00", "a02", "a03")}
    for instance, rows in table.frame.groupby("instance"):
        samples = [runs[instance, name] for name in rows["algorithm"]]
        np.testing.assert_allclose(rows[["mean", "sd"]], [[sample.mean(), sample.std()] for sample in samples])
        assert rows.loc[rows["best"], "mean"].tolist() == [rows["mean"].max() if maximize else rows["mean"].min()]
        control, *others = samples
        is_tied = [pd.concat([sample, control]).duplicated().any() for sample in others]
        tests = [
            mannwhitneyu(sample, control, method="asymptotic" if tied else "exact")
            for sample, tied in zip(others, is_tied, strict=True)
        ]
        p = multipletests([test.pvalue for test in tests], method="holm")[1]
        higher = np.array([test.statistic for test in tests]) / [len(sample) * len(control) for sample in others]
        a12 = higher if maximize else 1 - higher
        np.testing.assert_allclose(rows[["p", "A12"]][1:], np.column_stack([p, a12]))
        marks = np.where(p >= 0.05, "=", np.where(a12 > 0.5, "+", "−"))
        shown = table.display.set_index("").loc[instance]
        for name, mark in zip(rows["algorithm"][1:], marks, strict=True):
            assert shown[name].endswith(mark)
            counts[name][mark] += 1
    assert all(any(record[mark] for record in counts.values()) for mark in "+=−")
    footer = dict(zip(table.display.columns[2:], table.footer[2:], strict=True))
    assert footer == {name: "/".join(map(str, record.values())) for name, record in counts.items()}


def test_without_replicates_the_table_by_instance_has_no_deviations_or_marks():
    table = ps.analyze(frame_of(np.array([[1.0, 2], [3, 3], [5, 4], [1, 9]]))).tables()["Results by instance"]
    assert table.display["a01"].tolist() == ["2", "3", "4", "9"]
    assert table.footer == ("wins/ties/losses", "", "1/1/2")
    assert re.findall(r"textbf{(\d)}", table.to_latex()) == list("13341")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1e-05", r"10\textsuperscript{$-$5}"),
        ("<1e-300", r"\textless{}10\textsuperscript{$-$300}"),
        ("2.1e+12", r"2.1$\times$10\textsuperscript{12}"),
        ("-inf", r"$-$$\infty$"),
        ("-3 ± 0.5 −", r"$-$3 \ensuremath{\pm} 0.5 \ensuremath{-}"),
        ("12.5%", r"12.5\%"),
    ],
)
def test_numbers_are_typeset(text, expected):
    assert typeset(text) == expected


def test_a_large_table_is_split_without_losing_a_cell_or_parting_limits_from_their_estimate():
    columns = [f"x{number}{end}" for number in range(7) for end in ("", "_lower", "_upper")]
    frame = pd.DataFrame(np.arange(100_000, 102_100).reshape(100, 21), columns=columns)
    latex = Table("Wide", frame.rename_axis("row").reset_index()).to_latex()
    assert sorted(map(int, re.findall(r"\b10\d{4}\b", latex))) == list(range(100_000, 102_100))
    heads = re.findall(r"\\toprule\n(.*)", latex)
    assert len(set(heads)) > 1 and len(heads) == 3 * len(set(heads))
    assert all(re.match(r"row & x\d &", head) for head in heads)


def test_the_page_holds_every_row_up_to_its_limit():
    whole, cut = (Table("Long", pd.DataFrame({"x": range(rows)})).to_html() for rows in (5_000, 5_001))
    assert whole.count("<td") == cut.count("<td") == 5_000
    assert "first 5,000" not in whole and cut.index("first 5,000 of 5,001 rows") < cut.index("<table")
