import io
import math
import re

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from support import cli, in_r

import pyspot as ps
from pyspot import rbridge
from pyspot.paper import data
from pyspot.paper.ledger import UNEXPLAINED, Ledger


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("reproduction")
    finished = cli("reproduce", "--out", out)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    assert "constructed" in finished.stdout and "regenerated" in finished.stdout
    return out


@pytest.fixture(scope="module")
def comparison(folder):
    return pd.read_csv(folder / "comparison.csv", dtype={"printed": str}, keep_default_na=False)


def test_the_stream_is_rs():
    np.testing.assert_array_equal(ps.paper.Stream(7).uniforms(700), in_r("set.seed(7); runif(700)"))


def test_only_the_known_cases_differ(comparison):
    assert list(comparison) == ["study", "quantity", "printed", "computed", "status", "note"]
    assert comparison["status"].value_counts().to_dict() == {"match": 361, "input": 13, "differs": 6}
    differing = comparison[comparison["status"] == "differs"]
    assert differing["printed"].tolist() == ["0.08", "5.7", "1701.0", "1701.0", "757.59", "20.363"]
    assert set(comparison.loc[comparison["status"] == "input", "study"]) == {"samp", "samp2"}
    assert not comparison.duplicated(["study", "quantity"]).any()


def test_the_written_data_have_the_printed_values(folder):
    mamp, mamp2 = (pd.read_csv(folder / name) for name in ("mamp.csv", "mamp2.csv"))
    assert list(mamp2) == ["y", "mut", "sreco", "oreco", "fSeed", "algSeed", "yLog"]
    assert mamp2["y"][:5].round(4).tolist() == [0.1218, 0.0123, 0.4072, 0.2941, 1.2331]
    assert mamp.groupby("sreco")["yLog"].mean().round(2).tolist() == [-5.82, -5.65, -5.18, -5.23]
    assert mamp["y"].tolist() == mamp2.query("mut == 2 and sreco == 3")["y"].tolist()
    assert mamp2.groupby(["mut", "sreco", "oreco"])["yLog"].mean().idxmin() == (2, 1, 2)


def test_r_alone_gets_the_same_numbers(folder, comparison):
    finished = rbridge.rscript(rbridge.SCRIPTS / "paper.R", str(folder))
    assert finished.returncode == 0, finished.stderr
    by_r = pd.read_csv(io.StringIO(finished.stdout))
    both = by_r.merge(comparison, on=["study", "quantity"])
    assert len(both) == len(by_r) > 220
    # bobyqa stops at about seven digits of theta. Tukey's limits carry the four decimals of R's qtukey.
    by_qtukey = both["quantity"].str.contains("(?:TukeyHSD|Y.j.).*(?:lower|upper)")
    np.testing.assert_allclose(both["computed"][~by_qtukey], both["value"][~by_qtukey], rtol=2e-6, atol=1e-7)
    np.testing.assert_allclose(both["computed"][by_qtukey], both["value"][by_qtukey], atol=1e-5)


def test_the_transcript_has_every_step_and_slip(folder):
    transcript = (folder / "transcript.txt").read_text()
    steps = [*(f"SAMP-{n}" for n in "12345"), *(f"MAMP-{n}" for n in ("1", "2", "3", "4a", "4b", "4c", "5"))]
    for words in (
        *steps,
        *(f"Slip {n}" for n in range(1, 10)),
        "n.removed = 50",
        "[0.1106, 0.6044]",
        "[0.4837, 4.4191]",
    ):
        assert words in transcript
    figures = {path.name.split("-")[1] for path in (folder / "figures").iterdir()}
    assert figures >= {f"{number:02}" for number in range(2, 12)}
    assert (folder / "report.html").read_text().count("<figure") == 12


def test_the_page_lists_every_printed_number(folder, comparison):
    page = BeautifulSoup((folder / "report.html").read_text(), "html.parser")
    head = ["quantity", "printed", "computed", "status", "note"]
    tables = [table for table in page("table") if [cell.text for cell in table("th")] == head]
    shown = pd.DataFrame([[cell.text for cell in row] for table in tables for row in table.tbody("tr")], columns=head)
    assert len(shown) == 380
    assert shown.drop(columns="computed").equals(comparison[head].drop(columns="computed"))
    np.testing.assert_allclose(shown["computed"].astype(float), comparison["computed"], rtol=5e-7)
    after_listings = [listing.find_next_sibling().text for listing in page("pre") if "> pamer.fnc" in listing.text]
    assert len(after_listings) == 2 and all("rescaled by (n - 1) / n" in text for text in after_listings)


def test_p_values_that_r_rounds_to_zero_are_shown_as_they_are(folder, comparison):
    transcript = (folder / "transcript.txt").read_text()
    assert "1e-300" not in transcript
    shown = re.search(r"mut:oreco +3 .* 92.519 +1417 +(\S+)", transcript)[1]
    assert float(shown) == pytest.approx(in_r("pf(92.519, 3, 1417, lower.tail = FALSE)")[0], rel=2e-3, abs=0)
    zeros = comparison[comparison["quantity"].str.contains(": p_") & (comparison["computed"] == 0)]
    assert len(zeros) == 8 and zeros["note"].str.contains(r"upper tail is \d\S*e-\d+").all()


@pytest.mark.parametrize(("study", "expected"), [(1, [-5.65, 0.91, 2.76]), (2, [-3.54, 11.38, 3.28])])
def test_the_fresh_samp_studies(study, expected):
    table = ps.stats.aov(ps.paper.samp(study), "yLog", ["fSeed"])
    assert np.round([table.grand_mean, *table.table["mean_square"]], 2).tolist() == expected


def test_other_data_fail_the_reproduction(monkeypatch):
    frame = data.mamp()
    monkeypatch.setattr(data, "mamp", lambda: frame.assign(yLog=frame["yLog"] * 1.01))
    monkeypatch.setattr(ps.paper.Reproduction, "write", lambda *_: None)
    finished = cli("reproduce")
    assert finished.returncode == 1
    assert UNEXPLAINED in finished.stdout


def test_a_known_cause_explains_only_a_small_difference():
    ledger = Ledger("study", "Study")
    ledger.check("x", "757.59 757.59 757.59", [757.63, 760, math.nan], cause="tolerance", differs_by=1e-4)
    assert [row[-1] for row in ledger.rows] == ["tolerance", UNEXPLAINED, UNEXPLAINED]
