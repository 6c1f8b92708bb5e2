import subprocess
from pathlib import Path

import pytest
from browser import open_page
from support import AWKWARD, simulated

import pyspot as ps

NAMES = [*AWKWARD, "[1] a~b^c", "*star", "é ü ß", "a very long name " * 8]
FRAME = simulated(len(NAMES), 12, 2, names=NAMES)


@pytest.fixture(scope="module")
def results():
    return [ps.analyze(FRAME, transform="log"), ps.test(FRAME), ps.race(FRAME, log=None), ps.plan(FRAME, difference=1)]


def test_a_report_loads_without_a_request_or_an_error_and_fits_the_screen(results):
    with open_page() as page:
        for result in results:
            path = ps.write_report(result, "report.html")
            for width in (1280, 375):
                page.load(path, width)
                requests = [event["request"]["url"] for event in page.named("Network.requestWillBeSent")]
                assert [url for url in requests if not url.startswith("data:")] == [path.resolve().as_uri()]
                assert page.named("Log.entryAdded", "Runtime.exceptionThrown", "Runtime.consoleAPICalled") == []
                assert page.evaluate("document.documentElement.scrollWidth") <= width
                assert page.evaluate("document.images.length && [...document.images].every(i => i.naturalWidth > 0)")
                assert page.evaluate("document.scripts.length") == 0
        page.load(ps.write_report(results[0], "report.html"), 1280)
        assert set(page.evaluate("[...document.querySelectorAll('td')].map(cell => cell.textContent)")) >= set(AWKWARD)


def test_the_browser_notices_a_broken_page():
    Path("broken.html").write_text('<img src="absent.png"><script>undefined()</script>')
    with open_page() as page:
        page.load(Path("broken.html"), 1280)
        assert len(page.named("Network.requestWillBeSent")) == 2 and page.named("Runtime.exceptionThrown")


def test_every_exported_table_and_figure_compiles(results):
    files = [path for number, result in enumerate(results) for path in ps.export(result, f"part{number}")]
    commands = {".tex": "\\input{%s}\n\n", ".pdf": "\\includegraphics[width=5cm]{%s}\n\n"}
    body = "".join(commands[path.suffix] % path for path in files if path.suffix in commands)
    preamble = "\\documentclass{article}\\usepackage{booktabs,longtable,graphicx}\\begin{document}\n"
    Path("paper.tex").write_text(f"{preamble}{body}\\end{{document}}\n")
    finished = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper.tex"], capture_output=True, text=True, errors="replace"
    )
    assert finished.returncode == 0, finished.stdout[-2000:]
    assert body.count("input") > 10 and "Missing character" not in Path("paper.log").read_text(errors="replace")
