"""Pages in a browser: on a wide screen, on a telephone and in print."""

import base64
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from browser import open_page
from samples import KINDS, result_of
from support import AWKWARD

import pyspot as ps
from pyspot.report.illustrations import illustrations

PRINTED_WIDTH = 718  # pixels between the margins of A4
CLIPPED = """[...document.querySelectorAll('main *')].filter(element =>
    element.getBoundingClientRect().right > innerWidth + 1 || element.scrollWidth > element.clientWidth + 1
    && element.clientWidth > 0).map(element => element.tagName + ' ' + element.textContent.slice(0, 60))"""


@pytest.fixture(scope="module")
def page():
    with open_page() as opened:
        yield opened


@pytest.fixture(scope="module", params=KINDS)
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def report(kind, tmp_path_factory):
    return ps.write_report(result_of(kind), tmp_path_factory.mktemp(kind) / "report.html")


@pytest.mark.parametrize("width", [1280, 375])
def test_a_page_loads_without_a_request_or_an_error_and_fits_the_screen(page, report, width):
    page.load(report, width)
    requests = [event["request"]["url"] for event in page.named("Network.requestWillBeSent")]
    assert [url for url in requests if not url.startswith("data:")] == [report.resolve().as_uri()]
    assert page.named("Log.entryAdded", "Runtime.exceptionThrown", "Runtime.consoleAPICalled") == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.evaluate("document.scripts.length") == 0
    assert page.evaluate("scrollTo(0, 1e6), document.querySelector('nav').getBoundingClientRect().top") == 0


def test_every_figure_is_in_a_section_of_its_result(page, kind, report):
    figures = illustrations(result_of(kind))
    assert {figure.section for figure in figures} <= {section.title for section in result_of(kind).sections()}
    page.load(report, 1280)
    assert page.evaluate("document.images.length") == len(figures) > 0


def test_figure_text_has_7_pt_in_a_column_and_10_px_on_a_telephone(page, report):
    page.load(report, 375)
    for name, source, pixels in page.evaluate("[...document.images].map(i => [i.parentNode.id, i.src, i.width])"):
        svg = base64.b64decode(source.partition(",")[2]).decode()
        points = float(ElementTree.fromstring(svg).get("width").removesuffix("pt"))
        smallest = min(map(float, re.findall(r"font(?:-size)?: (?:\d+ )?([\d.]+)px", svg)))
        assert points == 252 and smallest >= 7 and smallest * pixels / points >= 10, name


def clipped_in_print(page, path):
    page.send("Emulation.setEmulatedMedia", media="print")
    page.load(path, PRINTED_WIDTH)
    clipped = page.evaluate(CLIPPED)
    page.send("Emulation.setEmulatedMedia", media="")
    return clipped


def test_in_print_nothing_is_cut_off_and_no_heading_is_stranded(page, report):
    assert clipped_in_print(page, report) == []
    pdf = page.send("Page.printToPDF", paperWidth=8.27, paperHeight=11.69, preferCSSPageSize=True)["data"]
    Path("page.pdf").write_bytes(base64.b64decode(pdf))
    text = subprocess.run(["pdftotext", "-layout", "page.pdf", "-"], capture_output=True, text=True, check=True).stdout
    headings = page.evaluate("[...document.querySelectorAll('h2, h3')].map(heading => heading.textContent)")
    last_lines = {sheet.strip().rpartition("\n")[2].strip() for sheet in text.split("\f")}
    assert last_lines & set(headings) == set()
    numbers = page.evaluate("[...document.querySelectorAll('td.number, pre')].map(cell => cell.textContent).join(' ')")
    assert set(re.findall(r"\d+\.\d+", numbers)) - set(re.findall(r"\d+\.\d+", text)) == set()


def test_names_stay_text(page):
    page.load(ps.write_report(result_of("means"), "report.html"), 1280)
    assert set(page.evaluate("[...document.querySelectorAll('td')].map(cell => cell.textContent)")) >= set(AWKWARD)


def test_the_checks_notice_a_broken_page(page):
    wide = '<main><pre style="overflow: auto">' + "wide " * 100
    Path("broken.html").write_text(f'<img src="absent.png"><script>undefined()</script>{wide}')
    page.load(Path("broken.html"), 1280)
    assert len(page.named("Network.requestWillBeSent")) == 2 and page.named("Runtime.exceptionThrown")
    assert clipped_in_print(page, Path("broken.html"))
