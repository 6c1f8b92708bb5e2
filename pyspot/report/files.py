"""Tables and figures as files for a paper."""

import os
import re
from pathlib import Path

from pyspot.document import Document, Table
from pyspot.report.illustrations import illustrations

_TABLE_FORMS = {"tex": Table.to_latex, "md": Table.to_markdown, "csv": Table.to_csv}
_FIGURE_FORMS = ("pdf", "svg", "png")


def export(result: Document, folder: str | os.PathLike[str]) -> list[Path]:
    """Write every table as LaTeX, Markdown and CSV, every figure as PDF, SVG and PNG, and the methods paragraph."""
    files: dict[str, bytes] = {}
    for figure in illustrations(result):
        files |= {
            f"figure-{figure.name}.{kind}": image
            for kind, image in zip(_FIGURE_FORMS, figure.render(*_FIGURE_FORMS), strict=True)
        }
    for title, table in result.tables().items():
        name = re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-")
        files |= {f"table-{name}.{kind}": form(table).encode() for kind, form in _TABLE_FORMS.items()}
    if methods := result.methods():
        files["methods.txt"] = f"{methods}\n".encode()
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        Path(folder, name).write_bytes(content)
    return [Path(folder, name) for name in files]
