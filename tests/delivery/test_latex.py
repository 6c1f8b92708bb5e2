"""Exports go into a two-column paper as they are."""

import re
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from samples import KINDS, result_of

import pyspot as ps
from pyspot.document import Table

IEEE, ARTICLE = r"\documentclass[journal]{IEEEtran}", r"\documentclass[twocolumn]{article}"


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, errors="replace").stdout


def faults_in(body, document_class=IEEE):
    """What pdfLaTeX complains of."""
    preamble = document_class + r"\usepackage{booktabs,graphicx}\begin{document}"
    Path("paper.tex").write_text(f"{preamble}\nText.\n\n{body}\n\\end{{document}}\n")
    Path("paper.pdf").unlink(missing_ok=True)
    output_of("pdflatex", "-interaction=nonstopmode", "paper.tex")
    log = Path("paper.log").read_text(errors="replace")
    faults = re.findall(r"^!.*|Overfull.*|Float too large.*|Missing character.*", log, re.MULTILINE)
    return faults if Path("paper.pdf").exists() else [*faults, "no PDF"]


@pytest.mark.parametrize("kind", KINDS)
def test_every_table_and_figure_compiles_without_an_overfull_box(kind):
    files = ps.export(result_of(kind), "files")
    tables = [f"\\input{{{path}}}" for path in files if path.match("table-*.tex")]
    figures = [path for path in files if path.suffix == ".pdf"]
    floats = [
        f"\\begin{{figure}}[tp]\\includegraphics[width=\\columnwidth]{{{path}}}"
        f"\\caption{{\\pyspotcaption{{{path.stem.removeprefix('figure-')}}}}}\\end{{figure}}"
        for path in figures
    ]
    assert len(tables) == len(result_of(kind).tables()) > 0 and floats
    for document_class in (IEEE, ARTICLE):
        assert faults_in("\n".join([r"\input{files/captions}", *tables, *floats]), document_class) == []
    for path in figures:
        fonts = output_of("pdffonts", path).splitlines()[2:]
        assert fonts and all("TrueType" in font and font.split()[-5] == "yes" for font in fonts), path


def test_the_references_pass_through_bibtex():
    ps.export(result_of("test"), "files")
    body = r"\input{files/methods}\bibliographystyle{IEEEtran}\bibliography{files/references}"
    faults_in(body)
    assert not re.search("(?i)warning|error", output_of("bibtex", "paper"))
    assert faults_in(body) == []
    faults_in(body)
    text = output_of("pdftotext", "paper.pdf", "-")
    assert text.count("[1]") == 2 and "[?]" not in text and "with pyspot" in " ".join(text.split())


def test_any_character_in_a_name_compiles():
    codes = [*range(0x500), *range(0x1E00, 0x2300), 0x7C92, 0x1F600]
    names = ["".join(map(chr, codes[start : start + 12])) for start in range(0, len(codes), 12)]
    table = Table(
        "Names", pd.DataFrame({"name": names, "again": names}), "Of 粒子 and ą.", bold={"again": [True] * 999}
    )
    assert faults_in(table.to_latex()) == []


def test_the_check_notices_a_table_that_is_too_wide_or_broken():
    assert "Overfull" in faults_in(r"\begin{table}\begin{tabular}{l}\rule{260pt}{1pt}\end{tabular}\end{table}")[0]
    assert faults_in("a_b")[0].startswith("!")
