"""One description of a table, with its text, HTML, LaTeX, Markdown and CSV forms."""

import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pyspot.document import markup
from pyspot.document.numbers import number, p_value
from pyspot.document.rendering import render

Format = Callable[[Any], str]


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows as dicts of plain Python values, for JSON."""
    names = [str(name) for name in frame.columns]
    columns = [frame[name].tolist() for name in frame]
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def _plain(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float):
        return number(value)
    return "" if value is None else str(value)


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """A titled DataFrame that knows how to show itself.

    Attributes:
        title: its name in `tables()`, and in exported files.
        frame: the numbers, with every digit.
        note: what a reader must know about them.
        formats: by column, a function that turns a value into text.
        most: the rows that text and HTML show. The other forms hold all rows.
    """

    title: str
    frame: pd.DataFrame
    note: str = ""
    formats: Mapping[str, Format] = field(default_factory=dict)
    most: int = 60

    def _grid(self, most: int | None = None) -> list[list[str]]:
        """The header and the first rows as text."""
        columns = []
        for name, column in self.frame.iloc[:most].items():
            holds_p = (name == "p" or str(name).startswith("p_")) and column.dtype.kind == "f"
            show = self.formats.get(str(name), p_value if holds_p else _plain)
            columns.append([str(name).replace("_", " "), *map(show, column.tolist())])
        return [list(row) for row in zip(*columns, strict=True)]

    def _numeric(self) -> list[bool]:
        return [dtype.kind in "iuf" for dtype in self.frame.dtypes]

    def _shown_note(self) -> str:
        if len(self.frame) <= self.most:
            return self.note
        return f"{self.note} The first {self.most} of {len(self.frame):,} rows; an export holds them all.".strip()

    def to_text(self) -> str:
        """Aligned columns for a terminal."""
        grid = [[markup.one_line(cell) for cell in row] for row in self._grid(self.most)]
        widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
        pads = [str.rjust if numeric else str.ljust for numeric in self._numeric()]
        lines = [markup.one_line(self.title)]
        for row in grid:
            cells = [pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True)]
            lines.append("  " + "  ".join(cells).rstrip())
        lines.append(textwrap.indent(markup.wrapped(self._shown_note()), "  "))
        return "\n".join(line for line in lines if line)

    def to_html(self) -> str:
        """A heading, the table and its note."""
        head, *body = self._grid(self.most)
        return render(
            "table.html", title=self.title, head=head, body=body, numeric=self._numeric(), note=self._shown_note()
        )

    def to_latex(self) -> str:
        """A booktabs `tabular`, or a `longtable` if it would not fit on a page."""
        head, *body = self._grid()
        return render("table.tex", title=self.title, head=head, body=body, numeric=self._numeric(), note=self.note)

    def to_markdown(self) -> str:
        """The title in bold, a pipe table and the note."""
        head, *body = [[markup.markdown(cell) for cell in row] for row in self._grid()]
        rule = ["---:" if numeric else ":---" for numeric in self._numeric()]
        rows = "\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *body))
        blocks = [f"**{markup.markdown(self.title)}**", rows, markup.markdown(self.note)]
        return "\n\n".join(block for block in blocks if block) + "\n"

    def to_csv(self) -> str:
        """Every digit of every number, and no text that a spreadsheet would run."""
        return spreadsheet_safe(self.frame).to_csv(index=False)

    __str__ = __repr__ = to_text
    __html__ = _repr_html_ = to_html  # for templates, and for Jupyter


def spreadsheet_safe(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with no text, in a cell or a header, that a spreadsheet would run."""
    safe = frame.copy(deep=False)
    for name, column in frame.items():
        if column.dtype.kind != "O":
            continue
        texts = [value for value in column.unique() if isinstance(value, str)]
        changed = {text: markup.spreadsheet(text) for text in texts if markup.spreadsheet(text) != text}
        if changed:
            safe[name] = column.astype(object).replace(changed)
    return safe.rename(columns=lambda name: markup.spreadsheet(str(name)))
