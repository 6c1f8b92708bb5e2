"""From a file to a frame of its cells under their header. The index holds the row numbers that people see."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection
from itertools import islice
from pathlib import Path

import pandas as pd

from pyspot.data.names import column_key, label
from pyspot.errors import InputError, listing, unknown

MAX_BYTES = 2 << 30
_TOP = 200  # rows that decide the separator and the header
_SEPARATORS = ("\t", ";", "|", ",", " ")  # a comma or a space may also sit inside a value, so they come last


def read_table(
    path: Path, expected: Collection[str], *, separator: str | None = None, sheet: str | None = None
) -> pd.DataFrame:
    """Read CSV and its kin, a workbook or Parquet. `expected` column names help to find the header."""
    if not path.is_file():
        raise InputError(f"{path} is a folder, not a file." if path.is_dir() else f"There is no file {path}.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES >> 30} GB.")
    keys = {column_key(name) for name in expected}
    if path.suffix.lower() in (".parquet", ".pq"):
        try:
            frame = pd.read_parquet(path)
        except (OSError, ValueError) as error:
            raise InputError(f"{path} cannot be read as Parquet: {error}") from None
        frame = frame.reset_index(drop=frame.index.names == [None] and frame.index.dtype.kind in "iu")
        return frame.set_axis(frame.index + 1)
    if path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods"):
        return _read_workbook(path, keys, sheet)
    return _read_text(path, keys, separator)


def _read_workbook(path: Path, keys: set[str], sheet: str | None) -> pd.DataFrame:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_path(str(path))
        if sheet is not None and sheet not in book.sheet_names:
            raise unknown("sheet", sheet, book.sheet_names)
        names = book.sheet_names if sheet is None else [sheet]
        sheets = {name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in names}
    except CalamineError as error:
        raise InputError(f"{path} cannot be read as a workbook: {error}") from None
    tops = {name: [[str(cell) for cell in row] for row in rows[:_TOP]] for name, rows in sheets.items() if rows}
    candidates = [name for name, top in tops.items() if any(_hits(row, keys) for row in top)] or list(tops)
    if not candidates:
        raise InputError(f"{path} is empty.")
    if len(candidates) > 1:
        raise InputError(f"{path} has data in the sheets {listing(map(repr, candidates))}. Choose one with --sheet.")
    rows = sheets[candidates[0]]
    start = _header_row(tops[candidates[0]], keys)
    body = pd.DataFrame(rows[start + 1 :], columns=range(len(rows[start])), dtype=object)
    return _with_header(body, [label(cell) for cell in rows[start]], start + 2)


def _read_text(path: Path, keys: set[str], separator: str | None) -> pd.DataFrame:
    from bs4 import UnicodeDammit

    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV (UTF-8).")
    if not re.search(r"[^\s,;]", text):
        raise InputError(f"{path} is empty.")
    lines = io.StringIO(text, newline=None)
    top = list(islice(lines, _TOP))
    try:
        separator = "\t" if separator in ("tab", r"\t") else separator or _separator(top, keys)
        if len(separator) != 1:
            raise InputError(f"The separator must be one character or 'tab', not {separator!r}.")
        rows = _split(top, separator)
        start = _header_row(rows, keys)
        width = max(map(len, rows[start:]))
        lines.seek(0)
        for _ in range(start):
            lines.readline()
        # The header is parsed with the body, so that quotes in it and line numbers stay right.
        grid = pd.read_csv(
            lines,
            sep=r"\s+" if separator == " " else separator,
            header=None,
            names=range(width),
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=separator != "\t",
        )
    except (csv.Error, pd.errors.ParserError) as error:
        cause = str(error).split("error: ")[-1].strip()
        raise InputError(f"{path} is not a regular table: {cause}. Check its quotes, or give --separator.") from None
    header = [label(cell) for cell in grid.iloc[0]][: len(rows[start])]
    body = grid.iloc[1:].fillna("")
    if len(header) == width - 1 and _has_row_names(body):
        header.insert(0, "")
    overflow = (body.iloc[:, len(header) :] != "").any(axis=1)
    if overflow.any():
        raise InputError(
            f"Row {start + 1 + int(overflow.idxmax())} of {path} has more cells than the header. "
            f"Put quotes around values that contain {separator!r}, or give --separator."
        )
    frame = _with_header(body.iloc[:, : len(header)], header, start + 2)
    frame.attrs["separator"] = separator
    return frame


def _has_row_names(body: pd.DataFrame) -> bool:
    """R's write.table leaves the first column, of unique names, without a header."""
    names = body.iloc[:, 0]
    return bool(names[names != ""].is_unique and (body.iloc[:, -1] != "").any())


def _split(lines: list[str], separator: str) -> list[list[str]]:
    """One row for each line, so that a stray quote in a title spoils only that line."""
    trimmed = (line.strip() if separator == " " else line for line in lines)
    return [next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in trimmed]


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _hits(row: list[str], keys: set[str]) -> int:
    return len(keys.intersection(map(column_key, row)))


def _separator(lines: list[str], keys: set[str]) -> str:
    """The separator that reveals the expected names and gives the rows the width of their header."""

    def merit(separator: str) -> tuple[bool, int, float]:
        rows = _split(lines, separator)
        header, *body = rows[_header_row(rows, keys) :]
        widths = [len(row) for row in body if _filled(row)]
        regular = sum(width - len(header) in (0, 1) for width in widths) / max(1, len(widths))
        named = any(re.fullmatch(r"[-+]?[\d.,]+([eE][-+]?\d+)?", cell) is None for cell in header)
        hits = _hits(header, keys)
        return named and regular >= 0.5 and (len(header) > 1 or hits > 0), hits, round(regular, 1) * (len(header) > 1)

    return max(_SEPARATORS, key=merit)


def _header_row(rows: list[list[str]], keys: set[str]) -> int:
    """The first row that looks most like a header and not like a title or a note above one."""
    widths = Counter(_filled(row) for row in rows if _filled(row))
    usual = max(widths, key=lambda width: (widths[width], width), default=0)

    def merit(row: list[str]) -> tuple[int, bool]:
        unnamed_first = len(row) == usual and _filled(row) == usual - 1 and not row[0].strip()
        return _hits(row, keys), _filled(row) >= usual or unnamed_first or len(row) == _filled(row) == usual - 1 > 1

    return max(range(len(rows)), key=lambda i: merit(rows[i]))


def _with_header(body: pd.DataFrame, header: list[str], first_row: int) -> pd.DataFrame:
    body = body.set_axis(pd.RangeIndex(first_row, first_row + len(body)))
    blank = body == ""
    # Files joined end to end repeat their header.
    named = [i for i, name in enumerate(header) if name]
    repeats = (body.iloc[:, named] == [header[i] for i in named]).all(axis=1)
    used = [i for i, name in enumerate(header) if name or not blank.iloc[:, i].all()]
    kept = body.loc[~(blank.all(axis=1) | repeats)].iloc[:, used]
    return kept.set_axis([header[i] for i in used], axis=1)
