import base64
import csv
import io
import re
from dataclasses import replace
from itertools import combinations, pairwise
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from support import AWKWARD, python, simulated

import pyspot as ps
from pyspot.plots.style import fitted
from pyspot.report.illustrations import illustrations


@pytest.fixture(scope="module")
def awkward():
    frame = simulated(len(AWKWARD), 6, 2, spread=6, names=AWKWARD).replace({"i000": "<b>$i_$</b>"})
    return ps.analyze(frame.rename(columns={"value": "<i>$cost_$ in %"}), response="<i>$cost_$ in %")


def test_the_page_has_its_parts_in_order_and_names_stay_text(awkward):
    settings = matplotlib.rcParams.copy()
    page = ps.write_report(awkward, "report.html").read_text()
    assert dict.items(matplotlib.rcParams) == dict.items(settings)
    assert re.findall("<h2>(.*?)</h2>", page) == [
        *["Verdict", "Audit", "Assumptions", "Model", "Variance components", "Tests", "Means and pairs", "Predictions"],
        *["Methods", "Versions"],
    ]
    assert page[: page.index("<nav")].count("<figure") == 1 and page.count("<figure") >= 5
    assert not re.search("<script|<b>|<i>|https?://", page) and "&lt;script&gt;" in page
    images = [ElementTree.fromstring(base64.b64decode(image)) for image in re.findall('base64,([^"]+)', page)]
    labels = {element.text for element in images[1].iter("{http://www.w3.org/2000/svg}text")}
    assert labels >= set(AWKWARD)
    assert ps.write_report(awkward, "again.html").read_text() == page
    assert "&lt;script&gt;" in awkward._repr_html_() and "<table>" in awkward.results._repr_html_()


def test_every_table_and_figure_is_exported(awkward):
    files = ps.export(awkward, "out")
    suffixes = pd.Series([path.suffix for path in files]).value_counts().to_dict()
    tables, figures = len(awkward.tables()), len(illustrations(awkward))
    assert suffixes == {
        **dict.fromkeys((".tex", ".md", ".csv"), tables),
        **dict.fromkeys((".pdf", ".svg", ".png"), figures),
        ".txt": 1,
    }
    rows = list(csv.DictReader(io.StringIO(Path("out/table-means.csv").read_text())))
    assert {row["algorithm"] for row in rows} == set(AWKWARD) - {"=1+1"} | {"'=1+1"}
    assert [float(row["mean"]) for row in rows] == awkward.means["mean"].tolist()
    assert r"EA\_\{r/2,2r\}" in Path("out/table-means.tex").read_text()
    assert r"\<script\>" in Path("out/table-means.md").read_text()


def test_the_methods_paragraph_says_what_was_done():
    frame = simulated()
    default = ps.analyze(frame).methods()
    assert all(
        words in default for words in ("4 algorithms on 8 instances", "rotation", "Bonferroni", "REML", "random sample")
    )
    other = ps.analyze(frame, fixed_instances=True, pairs="tukey", transform="log", control="a01", alpha=0.01).methods()
    assert all(words in other for words in ("log(value)", "fixed", "Tukey", "compared with a01", "0.01"))
    assert not any(words in other for words in ("rotation", "Bonferroni", "REML", "random sample"))
    assert "Greenhouse-Geisser" in ps.analyze(frame[3:]).methods()


@given(st.lists(st.sampled_from([0.0, 0.01, 0.5, 1.0, np.nan]), min_size=15, max_size=15))
def test_a_diagram_never_joins_what_the_text_separates(p):
    comparison = ps.test(simulated(6, 5, 1)).comparison
    comparison = replace(comparison, pairs=comparison.pairs.assign(p=p), wins=np.ones(15))
    ax = ps.plots.critical_difference(comparison, Figure().add_subplot())
    names = [label.get_text() for label in ax.get_yticklabels()]
    bars = [line.get_ydata() for line in ax.lines if line.get_gid() == "group"]
    joined = {
        pair for low, high in bars for pair in combinations([n for row, n in enumerate(names) if low <= row <= high], 2)
    }
    unseparated = {(a, b) for a, b, p in comparison.pairs[["a", "b", "p"]].to_numpy() if p >= 0.05}
    assert joined <= unseparated
    assert joined >= unseparated & set(pairwise(names))
    assert (joined == unseparated) == ("No bar fits" not in " ".join(ax.get_xlabel().split()))


def test_plots_draw_the_tables_numbers_on_the_given_axes():
    analysis, ax = ps.analyze(simulated(spread=3)), Figure().add_subplot()
    assert ps.plots.differences(analysis, ax) is ax
    separated = analysis.pairs[analysis.comparison.separated]
    assert 0 < len(separated) < 6
    assert [segment[:, 0].tolist() for segment in ax.collections[0].get_segments()] == separated[
        ["lower", "upper"]
    ].to_numpy().tolist()
    figure = Figure()
    assert ps.plots.residuals(analysis, figure) is figure and len(figure.axes) == 4


@pytest.mark.parametrize(("k", "n", "long"), [(2, 4, False), (12, 4, True), (12, 900, False), (100, 30, True)])
def test_no_label_overlaps_another_or_leaves_the_figure(k, n, long):
    names = [
        f"A rather long name of configuration {number} with restarts and {number % 3} islands" for number in range(k)
    ]
    frame = simulated(k, n, 2, names=names if long else None)
    frame["instance"] = "some/folder/of/instances/" * long + frame["instance"]
    for illustration in [*illustrations(ps.analyze(frame)), *illustrations(ps.race(frame, first_test=2, log=None))]:
        figure = illustration.draw().figure
        figure.draw_without_rendering()
        texts = [text for ax in figure.axes for text in (ax.title, ax.xaxis.label, ax.yaxis.label)]
        texts += [
            tick.label1 if tick.label1.get_visible() else tick.label2
            for ax in figure.axes
            for axis in (ax.xaxis, ax.yaxis)
            for tick in axis._update_ticks()
        ]
        texts += [text for ax in figure.axes if ax.get_legend() for text in ax.get_legend().get_texts()]
        boxes = [text.get_window_extent().padded(-1) for text in texts if text.get_text()]
        assert all(figure.bbox.contains(*box.p0) and figure.bbox.contains(*box.p1) for box in boxes), illustration.name
        assert not any(first.overlaps(second) for first, second in combinations(boxes, 2)), illustration.name


@given(st.lists(st.text("ab1 /", min_size=1, max_size=90), min_size=1, max_size=6, unique=True))
def test_shortened_names_stay_apart(names):
    assert len(set(fitted(names))) == len(names)


def test_pictures_of_instances():
    for problems in (
        ps.TimeSeries(),
        ps.GaussianLandscapes(2),
        ps.GaussianLandscapes(5),
        ps.PerturbedSeries(np.arange(24.0), 4),
    ):
        figure = ps.plots.instances(ps.Design(problems, ps.ES, instances=2))
        assert [ax.get_title() for ax in figure.axes if ax.get_title()] == ["1", "2"]
        assert figure._repr_png_().startswith(b"\x89PNG")


def test_a_report_needs_no_pyplot_and_a_million_rows_stay_under_5_mb():
    simulated(100, 1000, 10).to_parquet("runs.parquet")
    code = "import sys, pyspot as ps; ps.write_report(ps.analyze('runs.parquet'), 'r.html')\n"
    code += "print('matplotlib.pyplot' in sys.modules)"
    assert python(code).strip() == "False"
    assert Path("r.html").stat().st_size < 5e6
