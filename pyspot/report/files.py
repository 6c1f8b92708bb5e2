"""Tables and figures as files for a paper."""

import os
import re
from pathlib import Path

from pyspot.document import Document, Table, markup
from pyspot.document.references import bibtex, cited_in, with_cites
from pyspot.document.rendering import render
from pyspot.io.output import write_files
from pyspot.options import FIGURE_WIDTH
from pyspot.plots.canvas import check_width
from pyspot.report.illustrations import illustrations

_TABLE_FORMS = {"tex": Table.to_latex, "md": Table.to_markdown, "csv": Table.to_csv}
_FIGURE_FORMS = ("pdf", "svg", "png")


def export(result: Document, folder: str | os.PathLike[str], *, width: float = FIGURE_WIDTH) -> list[Path]:
    """Write every table as LaTeX, Markdown and CSV, every figure as PDF, SVG and PNG, and the methods paragraph.

    The captions of the figures and the methods come as text and as LaTeX, and `references.bib` has the cited works.

    Args:
        result: what `analyze`, `test`, `curves`, `race`, `tune`, `plan` or `paper.reproduce` returned.
        folder: it is made if need be. An earlier export there is replaced, and nothing else is.
        width: of the figures, in inches. The default is a column of a two-column paper, and 7.16 spans both.

    Returns:
        The files.
    """
    check_width(width)
    files: dict[str, bytes] = {}
    figures = illustrations(result)
    if figures:
        files["captions.txt"] = "".join(
            f"figure-{one.name}: {markup.one_line(one.caption)}\n" for one in figures
        ).encode()
        files["captions.tex"] = render("captions.tex", figures=figures).encode()
    for figure in figures:
        images = zip(_FIGURE_FORMS, figure.render(*_FIGURE_FORMS, width=width), strict=True)
        files |= {f"figure-{figure.name}.{kind}": image for kind, image in images}
    for title, table in result.tables().items():
        files |= {f"{_file_name(title)}.{kind}": form(table).encode() for kind, form in _TABLE_FORMS.items()}
    if methods := result.methods():
        files["methods.txt"] = "\n\n".join([methods, *result.references()]).encode() + b"\n"
        files["methods.tex"] = with_cites(methods).encode() + b"\n"
        files["references.bib"] = bibtex(cited_in(methods)).encode()
    return write_files(folder, "export", files, lambda path: _exported_by_first_release(path, path.name in files))


def _file_name(title: str) -> str:
    return f"table-{markup.slug(title)}"


_FIRST_FIGURES = re.compile(
    "figure-(differences|means|boxes|per-instance|residuals|interaction|factors|features|variance-shares"
    "|critical-difference|pair-matrix|predictions|race|power)"
)


def _exported_by_first_release(path: Path, is_wanted: bool) -> bool:
    """Version 0.1 wrote each table and figure in three forms, of which one shows where it comes from."""

    def beginning(name: str) -> str:
        sibling = path.with_name(name)
        return sibling.read_bytes()[:4000].decode(errors="replace") if sibling.is_file() else ""

    if path.name == "methods.txt":
        return "with pyspot 0.1.0" in beginning(path.name)
    if path.suffix[1:] in _TABLE_FORMS:
        title = re.match(r"\*\*(.+)\*\*\n\n\| ", beginning(f"{path.stem}.md"))
        return bool(title and _file_name(title[1]) == path.stem and beginning(f"{path.stem}.tex").startswith("% "))
    is_known = is_wanted or _FIRST_FIGURES.fullmatch(path.stem) is not None
    svg = beginning(f"{path.stem}.svg")
    return path.suffix[1:] in _FIGURE_FORMS and is_known and "Matplotlib" in svg and "<dc:date>" not in svg
