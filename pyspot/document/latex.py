"""Tables as floats for a two-column paper. They need the package booktabs and nothing else."""

import math
import re
import unicodedata
from dataclasses import dataclass

from pyspot.document import markup
from pyspot.document.grid import Cell, Grid
from pyspot.document.rendering import Typeset, render

MOST_ROWS = 1_000
# Points. These are the narrowest of the usual classes, with the widest of their fonts: Computer Modern at 8 pt.
_COLUMN, _PAGE, _FONT, _GAP, _WIDEST_CELL = 228, 468, 8, 6, 100
_MOST_LINES = 44  # in one float, which leaves room for a long caption
_FLOATS_AT_ONCE = 12  # LaTeX can hold only so many before it must place them
# Ems, rounded up. Any other character counts as wide as a capital.
_BY_WIDTH = {
    0.3: "il.,:;!'[]",
    0.36: "fj -",
    0.42: "rstI()",
    0.48: "cez",
    0.535: "0123456789ago/_*$",
    0.6: "bdhknpquvxyJS",
    0.9: "mw%",
    1.1: "MW@ÆŒ—…™←→∞",
}
_WIDTHS = {letter: width for width, letters in _BY_WIDTH.items() for letter in letters}
_NUMBER = re.compile(r"(?<![\w.-])(-?)(inf|\d+(?:\.\d+)?)(?:e([-+]\d+))?(?!\w)")


def typeset(text: str) -> str:
    r"""Text whose numbers are set as in print.

    >>> print(typeset("-1.365e-14 ± 2"))
    $-$1.365$\times$10\textsuperscript{$-$14} \ensuremath{\pm} 2
    """
    pieces, end = [], 0
    for found in _NUMBER.finditer(text):
        sign, digits, exponent = found.groups()
        number = r"$\infty$" if digits == "inf" else digits
        if exponent:
            factor = "" if digits == "1" else digits + r"$\times$"
            number = rf"{factor}10\textsuperscript{{{int(exponent)}}}"
        pieces += [markup.latex(text[end : found.start()]), (sign + number).replace("-", "$-$")]
        end = found.end()
    return "".join(pieces) + markup.latex(text[end:])


def _width(cell: Cell) -> float:
    """At least as wide as the cell will be."""
    ems = sum(_WIDTHS.get(letter, 0.84) for letter in cell.text)
    ems += sum(0.5 * bool(sign) + 1.8 * bool(exponent) for sign, _, exponent in _NUMBER.findall(cell.text))
    ems += 4 * markup.latex(cell.text).count(markup.IF_UNICODE)  # their code points are printed
    return _FONT * ems * (1.17 if cell.bold else 1)


def _set(cell: Cell, is_number: bool, room: float, alignment: str = "t") -> Typeset:
    """A cell that is wider than its room is broken into lines."""
    if _width(cell) <= room or is_number:
        text = typeset(cell.text) if is_number else markup.latex(cell.text)
    else:
        pieces = re.findall(r"[A-Za-z0-9]{1,5}[ ,_/-]?|.", unicodedata.normalize("NFC", cell.text), re.DOTALL)
        # A break after a space or a comma is the best, but a name may have neither.
        broken = "".join(
            markup.latex(piece) + (r"\penalty900{}" if piece[-1].isalnum() else r"\allowbreak{}") for piece in pieces
        )
        side = r"\raggedright" if alignment == "t" else r"\centering"
        text = rf"\parbox[{alignment}]{{{room:.0f}pt}}{{{side} {broken}\strut}}"
    return Typeset(rf"\textbf{{{text}}}" if cell.bold else text)


@dataclass(frozen=True)
class _Float:
    environment: Typeset
    alignment: str
    head: list[Typeset]
    body: list[list[Typeset]]
    footer: list[Typeset]


def _column_width(grid: Grid, place: int) -> float:
    cells = max((_width(cell) for cell in grid.column(place)), default=0)
    cells = cells if grid.numeric[place] else min(cells, _WIDEST_CELL)
    longest_word = max((_width(Cell(word)) for word in grid.head[place].split()), default=0)
    head = _width(Cell(grid.head[place]))
    return math.ceil(max(cells, min(longest_word, 60), min(head / 2.5, _WIDEST_CELL), min(head, 30)))


def _floats(grid: Grid) -> list[_Float]:
    widths = [_column_width(grid, place) for place in range(len(grid.head))]
    found = []
    for places in grid.side_by_side([width + _GAP for width in widths], _PAGE):
        part, rooms = grid.with_columns(places), [widths[place] for place in places]
        environment = Typeset("table" if sum(rooms) + _GAP * len(rooms) <= _COLUMN else "table*")
        alignment = "".join("r" if numeric else "l" for numeric in part.numeric)
        head = [_set(Cell(text), False, room, "b") for text, room in zip(part.head, rooms, strict=True)]
        pages: list[list[list[Typeset]]] = [[]]
        lines = 0
        for row in part.body:
            needed = max(
                1 if _width(cell) <= room else math.ceil(1.3 * _width(cell) / room)
                for cell, room in zip(row, rooms, strict=True)
            )
            if pages[-1] and lines + needed > _MOST_LINES:
                pages.append([])
                lines = 0
            lines += needed
            pages[-1].append([_set(*cell) for cell in zip(row, part.numeric, rooms, strict=True)])
        footer = [Typeset(typeset(text)) for text in part.footer]
        found += [_Float(environment, alignment, head, page, footer if page is pages[-1] else []) for page in pages]
    return found


def as_latex(grid: Grid, title: str, note: str) -> str:
    """In one column if it fits, else across both. A long or very wide table becomes several."""
    if grid.total > len(grid.body):
        note += f" These are the first {len(grid.body):,} of {grid.total:,} rows."
    note = re.sub(r"(?<= )\d[\d.]*e[-+]\d+(?=[.,]? |\.$)", lambda found: "\0" + found[0] + "\0", note)
    caption = "".join(typeset(text) if place % 2 else markup.latex(text) for place, text in enumerate(note.split("\0")))
    return render(
        "table.tex",
        title=title,
        note=Typeset(caption),
        label=markup.slug(title),
        floats=_floats(grid),
        gap=_GAP / 2,
        at_once=_FLOATS_AT_ONCE,
    )
