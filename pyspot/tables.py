"""One description of a table or a section, with its text, HTML, LaTeX, Markdown and CSV forms."""

import html
import math
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pyspot import markup

Format = Callable[[Any], str]


def number(value: float, digits: int = 5) -> str:
    """Significant digits, without an exponent where people would not write one.

    >>> number(1083684.2), number(0.000012345678), number(3.0), number(float("nan"))
    ('1083684', '1.2346e-05', '3', '')
    """
    if math.isnan(value):
        return ""
    return f"{value:.0f}" if 10**digits - 0.5 <= abs(value) < 1e12 else f"{value + 0.0:.{digits}g}"


def p_value(p: float) -> str:
    return "<1e-300" if p < 1e-300 else number(p, 4)


def p_phrase(p: float) -> str:
    return "p < 1e-300" if p < 1e-300 else f"p = {number(p, 3)}"


def percent(share: float) -> str:
    """Only 0 and 1 themselves read as none and all."""
    if math.isnan(share):
        return ""
    return "<0.1%" if 0 < share < 0.0005 else ">99.9%" if 0.9995 < share < 1 else f"{100 * share:.3g}%"


def confidence_level(alpha: float) -> str:
    return f"{100 * (1 - alpha):.6g}%"


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    names = [str(name) for name in frame.columns]
    return [dict(zip(names, row, strict=True)) for row in zip(*(frame[name].tolist() for name in frame), strict=True)]


def _cell(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    return number(value) if isinstance(value, float) else "" if value is None else str(value)


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """A titled frame. Text and HTML show at most `most` rows; the other forms hold all of them."""

    title: str
    frame: pd.DataFrame
    note: str = ""
    formats: Mapping[str, Format] = field(default_factory=dict)
    most: int = 60

    def _grid(self, escape: Callable[[str], str], most: int | None = None) -> list[list[str]]:
        columns = []
        for name, column in self.frame.iloc[:most].items():
            is_p = (name == "p" or str(name).startswith("p_")) and column.dtype.kind == "f"
            form = self.formats.get(str(name), p_value if is_p else _cell)
            columns.append([escape(text) for text in (str(name).replace("_", " "), *map(form, column.tolist()))])
        return [list(row) for row in zip(*columns, strict=True)]

    def _numeric(self) -> list[bool]:
        return [dtype.kind in "iuf" for dtype in self.frame.dtypes]

    def _shown_note(self) -> str:
        if len(self.frame) <= self.most:
            return self.note
        return f"{self.note} The first {self.most} of {len(self.frame):,} rows; an export holds them all.".strip()

    def to_text(self) -> str:
        grid = self._grid(markup.one_line, self.most)
        widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
        pads = [str.rjust if numeric else str.ljust for numeric in self._numeric()]
        lines = [
            "  ".join(pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True)).rstrip()
            for row in grid
        ]
        return "\n".join(filter(None, [markup.one_line(self.title), *("  " + line for line in lines), self._footer()]))

    def _footer(self) -> str:
        return textwrap.indent(_wrap(self._shown_note()), "  ")

    def to_html(self) -> str:
        classes = [' class="number"' if numeric else "" for numeric in self._numeric()]
        head, *body = self._grid(html.escape, self.most)

        def row(tag: str, cells: list[str]) -> str:
            return f"<tr>{''.join(f'<{tag}{c}>{cell}</{tag}>' for c, cell in zip(classes, cells, strict=True))}</tr>"

        note = f'<p class="note">{html.escape(self._shown_note())}</p>' if self._shown_note() else ""
        return (
            f'<h3>{html.escape(self.title)}</h3><div class="table" tabindex="0"><table><thead>{row("th", head)}</thead>'
            f"<tbody>{''.join(row('td', cells) for cells in body)}</tbody></table></div>{note}"
        )

    def to_latex(self) -> str:
        """A booktabs `tabular`, or a `longtable` if it would not fit on a page."""
        head, *body = (" & ".join(row) + r" \\" for row in self._grid(markup.latex))
        kind = "longtable" if len(body) > 40 else "tabular"
        alignment = "".join("r" if numeric else "l" for numeric in self._numeric())
        comments = [f"% {markup.latex(text)}" for text in (self.title, self.note) if text]
        rule = r"\midrule\endhead" if kind == "longtable" else r"\midrule"
        lines = [
            rf"\begin{{{kind}}}{{{alignment}}}",
            r"\toprule",
            head,
            rule,
            *body,
            r"\bottomrule",
            rf"\end{{{kind}}}",
        ]
        return "\n".join([*comments, *lines, ""])

    def to_markdown(self) -> str:
        head, *body = self._grid(markup.markdown)
        rule = ["---:" if numeric else ":---" for numeric in self._numeric()]
        rows = "\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *body))
        return (
            "\n\n".join(filter(None, [f"**{markup.markdown(self.title)}**", rows, markup.markdown(self.note)])) + "\n"
        )

    def to_csv(self) -> str:
        """Every digit of every number."""
        return spreadsheet_safe(self.frame).to_csv(index=False)

    __str__ = __repr__ = to_text
    _repr_html_ = to_html


def spreadsheet_safe(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with no text, in a cell or a header, that a spreadsheet would run."""
    safe = frame.copy(deep=False)
    for name, column in frame.items():
        if column.dtype.kind == "O":
            changed = {v: s for v in column.unique() if isinstance(v, str) and (s := markup.spreadsheet(v)) != v}
            if changed:
                safe[name] = column.astype(object).replace(changed)
    return safe.rename(columns=lambda name: markup.spreadsheet(str(name)))


def _wrap(paragraph: str) -> str:
    return textwrap.fill(markup.one_line(paragraph), 100, break_on_hyphens=False, break_long_words=False)


@dataclass(frozen=True)
class Listing:
    """Lines that are shown as they are."""

    text: str


Part = str | Table | Listing


@dataclass(frozen=True)
class Section:
    title: str
    parts: list[Part]

    def to_text(self) -> str:
        title = markup.one_line(self.title)
        blocks = [_wrap(p) if isinstance(p, str) else p.text if isinstance(p, Listing) else str(p) for p in self.parts]
        return "\n\n".join([f"{title}\n{'=' * len(title)}", *filter(None, blocks)])

    def to_html(self) -> str:
        def block(part: Part) -> str:
            if isinstance(part, Listing):
                return f'<pre tabindex="0">{html.escape(part.text)}</pre>'
            return f"<p>{html.escape(part)}</p>" if isinstance(part, str) else part.to_html()

        return "\n".join([f"<h2>{html.escape(self.title)}</h2>", *(block(part) for part in self.parts if part)])


class Document:
    """A result that describes itself once, for the terminal, Jupyter and the report."""

    title: ClassVar[str] = "Results"

    def sections(self) -> list[Section]:
        raise NotImplementedError

    def methods(self) -> str:
        """What was done, as a paragraph for a paper."""
        return ""

    def provenance(self) -> dict[str, str]:
        """Seeds, and the versions of software other than Python's libraries."""
        return {}

    def tables(self) -> dict[str, Table]:
        """Every table, by title."""
        return {part.title: part for section in self.sections() for part in section.parts if isinstance(part, Table)}

    def __str__(self) -> str:
        return "\n\n\n".join(section.to_text() for section in self.sections())

    __repr__ = __str__

    def _repr_html_(self) -> str:
        # These classes keep Jupyter's MathJax away from dollar signs in names.
        body = "\n".join(section.to_html() for section in self.sections())
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'
