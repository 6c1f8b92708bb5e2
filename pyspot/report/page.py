"""The HTML page."""

import base64
import html
import os
import platform
from importlib import resources
from pathlib import Path
from string import Template

import matplotlib
import numpy as np
import pandas as pd
import scipy

from pyspot import __version__
from pyspot.report.illustrations import Illustration, illustrations
from pyspot.tables import Document, Section, Table


def closing_sections(result: Document) -> list[Section]:
    libraries = {"NumPy": np, "SciPy": scipy, "pandas": pd, "matplotlib": matplotlib}
    versions = {"pyspot": __version__, "Python": platform.python_version()}
    versions |= {name: library.__version__ for name, library in libraries.items()} | result.provenance()
    table = Table("Software and seeds", pd.DataFrame(list(versions.items()), columns=["item", "value"]))
    return [*[Section("Methods", [result.methods()])] * bool(result.methods()), Section("Versions", [table])]


def _figure(illustration: Illustration) -> str:
    # As an image, an SVG can neither run a script nor clash with another's ids.
    image = base64.b64encode(illustration.render("svg", selectable=True)[0]).decode()
    caption = html.escape(illustration.caption)
    return (
        f'<figure id="figure-{illustration.name}"><img src="data:image/svg+xml;base64,{image}" alt="{caption}">'
        f"<figcaption>{caption}</figcaption></figure>"
    )


def write_report(result: Document, path: str | os.PathLike[str], *, title: str | None = None) -> Path:
    """Write one page that needs no network, for the result of `analyze`, `test`, `race`, `plan` or the reproduction."""
    figures = illustrations(result)
    sections = [*result.sections(), *closing_sections(result)]
    body = [
        f'<section id="part-{number}">{section.to_html()}'
        f"{''.join(_figure(figure) for figure in figures if figure.section == section.title)}</section>"
        for number, section in enumerate(sections)
    ]
    links = " ".join(
        f'<a href="#part-{number}">{html.escape(section.title)}</a>' for number, section in enumerate(sections)
    )
    template = Template(resources.files(__package__).joinpath("page.html").read_text(encoding="utf-8"))
    page = template.substitute(
        title=html.escape(title or result.title), first=body[0], links=links, rest="\n".join(body[1:])
    )
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(page, encoding="utf-8")
    return path
