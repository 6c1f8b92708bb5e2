"""One description of a table, with its text, HTML, LaTeX, Markdown and CSV forms."""

import re
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pyspot.document import latex, markup
from pyspot.document.grid import Cell, Grid
from pyspot.document.numbers import number, p_value
from pyspot.document.rendering import render

Format = Callable[[Any], str]

PAGE_ROWS = 5_000
_PRINTED_CHARACTERS = 150
_ATTACHED = re.compile(r"(\w+_)?(lower|upper)|p|ties|b_ahead")  # columns that mean little without the one before
_HEADERS = {
    "df1": "df 1",
    "df2": "df 2",
    "anova": "by ANOVA",
    "sum_squares": "sum of squares",
    "par2": "PAR2",
    "ert": "ERT",
}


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
        most: the rows that a terminal or a notebook shows.
        headers: by column, what readers see in place of its name.
        bold: by column, the rows whose cell stands out.
        marked: the rows that are separated pairs.
        labels: how many of the first columns name a row.
        display: cells of text that readers see in place of `frame`.
        footer: a last row of text.
    """

    title: str
    frame: pd.DataFrame
    note: str = ""
    formats: Mapping[str, Format] = field(default_factory=dict)
    most: int = 60
    headers: Mapping[str, str] = field(default_factory=dict)
    bold: Mapping[str, Any] = field(default_factory=dict)
    marked: Any = None
    labels: int = 1
    display: pd.DataFrame | None = None
    footer: tuple[str, ...] = ()

    def _grid(self, most: int | None = None) -> Grid:
        whole = self.frame if self.display is None else self.display
        frame, columns = whole.iloc[:most], []
        marked = [False] * len(frame) if self.marked is None else self.marked[:most].tolist()
        for name, column in frame.items():
            holds_p = (name == "p" or str(name).startswith("p_")) and column.dtype.kind == "f"
            show = self.formats.get(str(name), p_value if holds_p else _plain)
            bold = self.bold.get(str(name), marked if name == "p" else [False] * len(frame))
            columns.append(
                [Cell(show(value), bool(is_bold)) for value, is_bold in zip(column.tolist(), bold, strict=False)]
            )
        numeric = [dtype.kind in "iuf" for dtype in frame.dtypes]
        if self.display is not None:
            numeric = [place >= self.labels for place in range(len(numeric))]
        head = [
            self.headers.get(str(name), _HEADERS.get(str(name), str(name).replace("_", " "))) for name in frame.columns
        ]
        body = [list(row) for row in zip(*columns, strict=True)]
        attached = [_ATTACHED.fullmatch(str(name)) is not None for name in frame.columns]
        return Grid(head, body, list(self.footer), numeric, attached, marked, self.labels, len(whole))

    def _texts(self, grid: Grid, bold: str = "") -> list[list[str]]:
        """The header and the rows. The p of a separated pair gets a star, unless `bold` marks can show it."""
        escape = markup.markdown if bold else markup.one_line
        rows = [
            [f"{bold}{escape(cell.text)}{bold}" if cell.bold and cell.text else escape(cell.text) for cell in row]
            for row in grid.body
        ]
        if self.marked is not None and not bold:
            for row, is_marked in zip(rows, grid.marked, strict=True):
                row[grid.head.index("p")] += "*" if is_marked else " "
        return [list(map(escape, grid.head)), *rows, *([list(map(escape, grid.footer))] if grid.footer else [])]

    def to_text(self) -> str:
        """Aligned columns for a terminal."""
        grid = self._grid(self.most)
        rows = self._texts(grid)
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        pads = [str.rjust if numeric else str.ljust for numeric in grid.numeric]
        lines = [markup.one_line(self.title)]
        for row in rows:
            cells = [pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True)]
            lines.append("  " + "  ".join(cells).rstrip())
        note = f"{self.note.replace(' The best is in bold.', '')} {_notice(grid)}".strip()
        lines.append(textwrap.indent(markup.wrapped(note), "  "))
        return "\n".join(line for line in lines if line)

    def to_html(self, most: int = PAGE_ROWS) -> str:
        """A heading, the table and its note. A table too wide to print is shown in parts."""
        grid = self._grid(most)
        widths: list[float] = []
        for place, text in enumerate(grid.head):
            longest = max(len(word) for word in (*(cell.text for cell in grid.column(place)), *text[:12].split(), ""))
            widths.append(2 + (longest if grid.numeric[place] else min(longest, 16)))
        parts = [
            (grid.with_columns(places), sum(widths[place] for place in places))
            for places in grid.side_by_side(widths, _PRINTED_CHARACTERS)
        ]
        rows = len(grid.body)
        return render(
            "table.html",
            title=self.title,
            parts=parts,
            first_name=min(18, max(len(text) for text in (grid.head[0], *(cell.text for cell in grid.column(0))))),
            note=self.note,
            notice=_notice(grid),
            is_folded=rows > 30,
            is_open=rows <= 200,
        )

    def to_latex(self) -> str:
        """A float with booktabs rules and the note as its caption, for one column of a paper or across both."""
        return latex.as_latex(self._grid(latex.MOST_ROWS), self.title, self.note)

    def to_markdown(self) -> str:
        """The title in bold, a pipe table and the note."""
        grid = self._grid(PAGE_ROWS)
        head, *body = self._texts(grid, "**")
        rule = ["---:" if numeric else ":---" for numeric in grid.numeric]
        rows = "\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *body))
        blocks = [f"**{markup.markdown(self.title)}**", rows, markup.markdown(f"{self.note} {_notice(grid)}".strip())]
        return "\n\n".join(block for block in blocks if block) + "\n"

    def to_csv(self) -> str:
        """Every digit of every number, and no text that a spreadsheet would run."""
        return spreadsheet_safe(self.frame).to_csv(index=False)

    def _repr_html_(self) -> str:
        return self.to_html(self.most)

    __str__ = __repr__ = to_text
    __html__ = to_html  # for templates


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


def _notice(grid: Grid) -> str:
    if grid.total == len(grid.body):
        return ""
    return f"These are the first {len(grid.body):,} of {grid.total:,} rows. An exported CSV holds them all."
