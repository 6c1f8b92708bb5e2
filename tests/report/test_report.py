import base64
import csv
import io
import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import pandas as pd
import pytest
from support import AWKWARD, python, simulated

import pyspot as ps
from pyspot.report.illustrations import illustrations
from pyspot.report.page import page_of


@pytest.fixture(scope="module")
def awkward():
    frame = simulated(len(AWKWARD), 6, 2, spread=6, names=AWKWARD).replace({"i000": "<b>$i_$</b>"})
    return ps.analyze(frame.rename(columns={"value": "<i>$cost_$ in %"}), response="<i>$cost_$ in %", basis="means")


def test_the_page_has_its_parts_in_order_and_names_stay_text(awkward):
    settings = matplotlib.rcParams.copy()
    page = ps.write_report(awkward, "report.html").read_text()
    assert dict.items(matplotlib.rcParams) == dict.items(settings)
    assert re.findall("<h2>(.*?)</h2>", page) == [
        *["Verdict", "Ranking", "Tests", "Single instances", "Predictions", "Model", "Variance components"],
        *["Assumptions", "Audit", "Methods", "Versions"],
    ]
    assert page.count("<figure") == len(illustrations(awkward)) >= 5
    assert not re.search(r"<script|<b>\$i|<i>|https?://", page) and "&lt;script&gt;" in page
    image = ElementTree.fromstring(base64.b64decode(re.search('figure-means.*?base64,([^"]+)', page)[1]))
    labels = "".join(element.text for element in image.iter("{http://www.w3.org/2000/svg}text"))
    assert all(name in labels for name in AWKWARD)
    assert ps.write_report(awkward, "again.html").read_text() == page
    assert "&lt;script&gt;" in awkward._repr_html_() and "<table" in awkward.results._repr_html_()


def test_every_table_and_figure_is_exported(awkward):
    files = ps.export(awkward, "out")
    suffixes = pd.Series([path.suffix for path in files]).value_counts().to_dict()
    tables, figures = len(awkward.tables()), len(illustrations(awkward))
    assert suffixes == {
        **dict.fromkeys((".md", ".csv"), tables),
        ".tex": tables + 2,
        **dict.fromkeys((".pdf", ".svg", ".png"), figures),
        ".txt": 2,
        ".bib": 1,
    }
    rows = list(csv.DictReader(io.StringIO(Path("out/table-means.csv").read_text())))
    assert {row["algorithm"] for row in rows} == set(AWKWARD) - {"=1+1"} | {"'=1+1"}
    assert [float(row["mean"]) for row in rows] == awkward.means["mean"].tolist()
    assert r"EA\_\{r/2,2r\}" in Path("out/table-means.tex").read_text()
    assert r"\<script\>" in Path("out/table-means.md").read_text()


def test_figures_are_exported_at_the_width_asked_for():
    result = ps.test(simulated(3, 6, 1))
    for options, points in (({}, "252pt"), ({"width": 7}, "504pt")):
        images = [path for path in ps.export(result, "out", **options) if path.suffix == ".svg"]
        assert {ElementTree.parse(path).getroot().get("width") for path in images} == {points}
    assert ps.plots.means(result).figure.get_figwidth() == 3.5
    with pytest.raises(ps.InputError, match="width"):
        ps.export(result, "out", width=1)


def with_feature():
    """The order of the algorithms is reversed on the large instances."""
    small, large = simulated(3, 10, 2, spread=6), simulated(3, 10, 2, spread=-6, seed=1)
    return pd.concat([small.assign(size="small"), large.assign(size="large", instance="l" + large["instance"])])


def with_factors():
    frame = simulated(4)
    codes = frame["algorithm"].str[1:].astype(int)
    return frame.assign(mu=codes // 2, nu=codes % 2).drop(columns="algorithm")


RESULTS = {
    "means": lambda: ps.analyze(simulated(), basis="means"),
    "ranks": lambda: ps.analyze(simulated(), basis="ranks"),
    "control": lambda: ps.analyze(simulated(), control="a01"),
    "holm": lambda: ps.analyze(simulated(), basis="means", pairs="holm"),
    "fixed": lambda: ps.analyze(simulated(), fixed_instances=True),
    "one algorithm": lambda: ps.analyze(simulated(1)),
    "one instance": lambda: ps.analyze(simulated(n=1, r=6)),
    "one value each": lambda: ps.analyze(simulated(n=1, r=1)),
    "feature": lambda: ps.analyze(with_feature(), feature="size", basis="means"),
    "factors": lambda: ps.analyze(with_factors(), algorithm=["mu", "nu"]),
    "test": lambda: ps.test(simulated()),
    "test with control": lambda: ps.test(simulated(), control="a01"),
    "race": lambda: ps.race(simulated(), log=None),
    "plan": lambda: ps.plan(simulated(), difference=1),
}


@pytest.mark.parametrize("kind", RESULTS)
def test_every_figure_has_its_section_and_is_on_the_page(kind):
    result = RESULTS[kind]()
    figures = illustrations(result)
    assert figures and {figure.section for figure in figures} <= {section.title for section in result.sections()}
    shown = re.findall('<figure id="figure-([^"]+)"', page_of(result))
    assert sorted(shown) == sorted({figure.name for figure in figures})


def test_a_figure_whose_section_has_no_text_gets_a_heading(monkeypatch):
    result = ps.race(simulated(), log=None)
    stray = replace(illustrations(result)[0], section="Elsewhere")
    monkeypatch.setattr("pyspot.report.page.illustrations", lambda _: [stray])
    assert re.search("<h2>Elsewhere</h2>\\s*<div[^>]*>\\s*<figure", page_of(result))


def test_captions_say_ranks_or_values_and_ranks_have_no_predictions():
    means, ranks = ({one.name: one.caption for one in illustrations(RESULTS[kind]())} for kind in ("means", "ranks"))
    assert set(means) - set(ranks) == {"predictions"}
    assert all("values" in caption and "rank" not in caption for caption in means.values())
    on_ranks = {name for name, caption in ranks.items() if "ranks" in caption and "values" not in caption}
    assert on_ranks == {"differences", "critical-difference", "means", "pair-matrix"}
    assert all("values" in ranks[name] for name in set(ranks) - on_ranks)


def test_each_level_of_a_feature_has_its_own_figure():
    figures = [figure for figure in illustrations(RESULTS["feature"]()) if figure.name.startswith("level-")]
    drawn = {
        figure.draw().figure.get_suptitle(): [text.get_text() for text in figure.draw().texts] for figure in figures
    }
    assert drawn == {"size=small": ["a00", "a01", "a02"], "size=large": ["a02", "a01", "a00"]}


def test_the_methods_paragraph_says_what_was_done():
    frame = simulated()
    default = ps.analyze(frame).methods()
    assert all(
        words in default
        for words in (
            "4 algorithms 3 times on each of 8 instances",
            "rotation",
            "Bonferroni",
            "restricted maximum",
            "random sample",
        )
    )
    other = ps.analyze(frame, fixed_instances=True, pairs="tukey", transform="log", control="a01", alpha=0.01).methods()
    assert all(words in other for words in ("logarithm", "fixed", "Tukey", "each algorithm with a01", "0.01"))
    assert not any(words in other for words in ("rotation", "Bonferroni", "restricted maximum", "random sample"))
    assert "Greenhouse and Geisser" in ps.analyze(frame[3:]).methods()


def test_a_report_needs_no_pyplot_and_a_million_rows_stay_under_5_mb():
    simulated(100, 1000, 10).to_parquet("runs.parquet")
    code = "import sys, pyspot as ps; ps.write_report(ps.analyze('runs.parquet'), 'r.html')\n"
    code += "print('matplotlib.pyplot' in sys.modules)"
    assert python(code).strip() == "False"
    assert Path("r.html").stat().st_size < 5e6
