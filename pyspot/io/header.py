"""Where the header of a table is, and the frame under it. The index holds the row numbers that people see."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from pyspot.data.intake import vocabulary
from pyspot.data.intake.values import is_number
from pyspot.data.names import column_key, label
from pyspot.errors import InputError

TOP = 200  # rows that decide the separator and the header

Row = list[str]


@dataclass(frozen=True)
class Header:
    """The names of the columns, and the place of the header's last row. `is_data` if that row seems to be a run."""

    names: Row
    last_row: int
    is_data: bool = False


def filled(row: Row) -> int:
    """How many cells of a row are not empty."""
    return sum(bool(cell.strip()) for cell in row)


def _is_rule(row: Row) -> bool:
    """A line of dashes, as Markdown has one under its header."""
    return not "".join(row).strip("-\u2013\u2014:=_+ ")


def hits(row: Row, expected: set[str]) -> int:
    """How many of the expected column names a row has."""
    return len(expected.intersection(column_key(cell.rpartition(":")[2]) for cell in row))


def find_header(rows: Sequence[Row], expected: set[str]) -> Header:
    """The header among the first rows of a table. Titles and remarks may stand above it, and it may span rows."""
    width = max(map(len, rows))
    grid = [[cell.strip() for cell in row] + [""] * (width - len(row)) for row in rows]
    grid = [[""] * width if _is_rule(row) else row for row in grid]
    numbers = [[is_number(cell) for cell in row] for row in grid]
    most = max(sum(row[column] for row in numbers) for column in range(width)) if width else 0
    numeric = [column for column in range(width) if most and 2 * sum(row[column] for row in numbers) >= most]

    def covers(place: int) -> int:
        return sum(bool(grid[place][column]) for column in numeric)

    # A title has a number now and then, but does not fill the table's width.
    usual = (
        sorted(filled(row) for row in grid if filled(row))[len([row for row in grid if filled(row)]) // 2]
        if most
        else 0
    )
    first_data = next(
        (
            place
            for place, row in enumerate(numbers)
            if 2 * sum(row[column] for column in numeric) > covers(place) and 2 * filled(grid[place]) > usual
        ),
        len(grid) - 1,
    )
    best_hits = max(range(len(grid)), key=lambda place: hits(grid[place], expected))
    above = [
        place for place in range(first_data) if 2 * covers(place) >= len(numeric) and filled(grid[place]) > (usual > 2)
    ]
    if hits(grid[best_hits], expected) > 1 or (hits(grid[best_hits], expected) and best_hits >= first_data):
        main = best_hits
    elif above:
        main = max(above, key=lambda place: (covers(place), hits(grid[place], expected), place))
    else:
        return Header(rows[first_data], first_data, _is_data(grid, first_data, numeric))
    return _spanning(rows, grid, main, numeric, expected)


def _is_data(grid: list[Row], place: int, numeric: list[int]) -> bool:
    """Numbers can name algorithms or runs, under a label of their own or as whole numbers above fractions."""
    row = grid[place]
    if not numeric or not row[0] or row[0].endswith(":") or not any(is_number(row[column]) for column in numeric):
        return False
    if set(vocabulary.words_in(row[0])) <= vocabulary.INSTANCE | vocabulary.RUN_NUMBERS and len(row[0]) > 1:
        return False

    def whole(cells: Row) -> bool:
        return all(re.fullmatch(r"\d*(\.0)?", cells[column]) for column in numeric)

    def stem(cell: str) -> str:
        return re.sub(r"\d+", "0", cell)

    like_those_below = any(stem(other[0]) == stem(row[0]) for other in grid[place + 1 :])
    return like_those_below or not whole(row) or all(map(whole, grid[place:]))


def _spanning(rows: Sequence[Row], grid: list[Row], main: int, numeric: list[int], expected: set[str]) -> Header:
    """Join the main row of a header with rows above it that tell its columns apart, and with pandas' row below it."""
    names, top = list(grid[main]), main

    def repeated() -> bool:
        named = [names[column] for column in numeric if names[column]]
        return len(set(named)) < len(named)

    below = main + 1
    is_statistics = (
        below < len(grid)
        and bool(numeric)
        and all(
            column_key(grid[below][column]) in vocabulary.MEAN | vocabulary.SPREAD | vocabulary.OTHER_STATISTICS | {""}
            for column in numeric
        )
        and any(grid[below][column] for column in numeric)
        and not any(column_key(cell) in vocabulary.FAILED for cell in grid[below])
    )
    if is_statistics:
        return _spanning(rows, grid, below, numeric, expected)
    while repeated() and top > 0 and filled(grid[top - 1]):
        top -= 1
        group = ""
        for column, cell in enumerate(grid[top]):
            if column < numeric[0] or not names[column]:
                names[column] = names[column] or cell
            else:
                group = cell or group  # a merged cell holds its text in its first column
                names[column] = f"{group} {names[column]}".strip() if group != names[column] else group
    last = main
    if below < len(grid) and numeric:
        first_value = next((column for column, cell in enumerate(grid[below]) if not cell), len(names))
        only_labels = 0 < first_value == filled(grid[below]) < len(names)
        has_levels = top < main or (main > 0 and filled(grid[main - 1][first_value:]) > 0)
        if only_labels and (has_levels or hits(grid[below], expected)) and not any(map(is_number, grid[below])):
            names[:first_value], last = grid[below][:first_value], below
    return Header(names[: max(len(row) for row in rows[top : last + 1])], last)


def under_header(body: pd.DataFrame, header: Header, source: str) -> pd.DataFrame:
    """The rows below a header under its names, without empty rows and columns, and without repeats of the header."""
    if header.is_data:
        raise InputError(
            f"{source} has no header: row {header.last_row + 1} looks like data. Put the names of the columns above it."
        )
    names = [label(name) for name in header.names]
    body = body.set_axis(pd.RangeIndex(header.last_row + 2, header.last_row + 2 + len(body)))
    blank = body == ""
    skipped = blank.all(axis=1)
    skipped.iloc[:1] |= _is_rule([str(cell) for cell in body.iloc[:1].to_numpy().ravel()])
    named = [place for place, name in enumerate(names) if name]
    if named:  # files joined end to end repeat their header
        suspects = body[body.iloc[:, named[0]] == names[named[0]]].iloc[:, named]
        skipped[suspects.index[(suspects == [names[place] for place in named]).all(axis=1)]] = True
    used = [place for place, name in enumerate(names) if name or not blank.iloc[:, place].all()]
    frame = (body[~skipped] if skipped.any() else body).iloc[:, used].set_axis([names[place] for place in used], axis=1)
    frame.attrs["numbered"] = True
    return frame
