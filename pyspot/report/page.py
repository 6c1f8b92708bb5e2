"""The HTML page."""

import base64
import os
import platform
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import scipy

from pyspot.document import Document, Section, Table
from pyspot.document.rendering import render
from pyspot.errors import InputError
from pyspot.report.illustrations import illustrations
from pyspot.version import __version__

_SOFTWARE = "Software and seeds"  # every report has this table


def closing_sections(result: Document) -> list[Section]:
    """The methods paragraph, if the result has one, and the software and seeds."""
    libraries = {"NumPy": np, "SciPy": scipy, "pandas": pd, "matplotlib": matplotlib}
    versions = {"pyspot": __version__, "Python": platform.python_version()}
    versions |= {name: library.__version__ for name, library in libraries.items()} | result.provenance()
    table = Table(_SOFTWARE, pd.DataFrame(list(versions.items()), columns=["item", "value"]))
    sections = [Section("Versions", [table])]
    if methods := result.methods():
        sections.insert(0, Section("Methods", [methods, *result.references()]))
    return sections


def page_of(result: Document, title: str | None = None) -> str:
    """The HTML of a result."""
    figures = [
        (figure, base64.b64encode(figure.render("svg", selectable=True)[0]).decode())
        for figure in illustrations(result)
    ]
    sections = result.sections()
    # A figure must not vanish because its section has no text.
    titles = {section.title for section in sections}
    missing = dict.fromkeys(figure.section for figure, _ in figures if figure.section not in titles)
    sections = [*sections, *(Section(title, []) for title in missing), *closing_sections(result)]
    return render(
        "page.html",
        title=title or result.heading(),
        in_notebook=False,
        opening=result.opening(),
        sections=sections,
        figures=figures,
    )


def write_report(result: Document, path: str | os.PathLike[str], *, title: str | None = None) -> Path:
    """Write a result as one HTML page, with its figures, that needs no network.

    Args:
        result: what `analyze`, `test`, `curves`, `race`, `tune`, `plan` or `paper.reproduce` returned.
        path: the file to write. Its folder is made if need be. It may replace only an earlier report.
        title: the page's heading, in place of the result's own.

    Returns:
        The path of the page.
    """
    path = Path(path)
    if path.is_file() and path.stat().st_size and _SOFTWARE.encode() not in path.read_bytes():
        raise InputError(f"{path} would be replaced, and is no report of pyspot's. Move it, or choose another name.")
    page = page_of(result, title)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(page, encoding="utf-8")
    return path
