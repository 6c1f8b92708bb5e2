"""CSV and its kin."""

import csv
import io
import re
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import pandas as pd
import pyarrow
import pyarrow.csv

from pyspot.errors import InputError
from pyspot.io.header import TOP, Row, filled, find_header, hits, under_header
from pyspot.options import option

_SEPARATORS = ("\t", ";", "|", ",", " ")  # a comma or a space may also sit inside a value, so they come last
_LARGE = 100_000  # characters


def read_delimited(content: bytes, source: str, expected: set[str], separator: str | None) -> pd.DataFrame:
    """The cells of a text file as text, under its header. `expected` column names help to find that."""
    from bs4 import UnicodeDammit

    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise InputError(f"{source} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV (UTF-8).")
    if not re.search(r"[^\s,;]", text):
        raise InputError(f"{source} is empty.")
    lines = io.StringIO(text, newline=None)
    top = list(islice(lines, TOP))
    try:
        separator = "\t" if separator in ("tab", r"\t") else separator or _separator(top, expected)
        if len(separator) != 1:
            raise InputError(f"The separator must be one character or 'tab', not {separator!r}.")
        rows = _split(top, separator)
        header = find_header(rows, expected)
        width = max(len(header.names), *map(len, rows[header.last_row :]))
        lines.seek(0)
        for _ in range(header.last_row):
            lines.readline()
        # The header's last row is parsed with the body, so that the body is never empty.
        body = _cells(lines.read(), separator, width).iloc[1:]
    except (csv.Error, pd.errors.ParserError) as error:
        cause = str(error).split("error: ")[-1].strip()
        raise InputError(
            f"{source} is not a regular table: {cause}. Check its quotes, or give {option('separator')}."
        ) from None
    if len(header.names) == width - 1 and _has_row_names(body):
        header = replace(header, names=["", *header.names])
    count = len(header.names)
    overflow = (body.iloc[:, count:] != "").any(axis=1)
    if overflow.any():
        raise InputError(
            f"Row {header.last_row + 1 + int(overflow.idxmax())} of {source} has more cells than the header. "
            f"Put quotes around values that contain {separator!r}, or give {option('separator')}."
        )
    frame = under_header(body.iloc[:, :count], header, source)
    if separator == " ":
        _check_no_cell_is_missing(frame, text, count, source)
    frame.attrs["separator"] = separator
    return frame


def _cells(text: str, separator: str, width: int) -> pd.DataFrame:
    """Arrow reads the tables that programs write five times as fast, but knows neither padding nor short rows."""
    is_bare = (
        separator != " " and separator.isascii() and not any(mark in text for mark in ('"', f"{separator} ", "\n "))
    )
    if is_bare and len(text) > _LARGE:
        names = [str(place) for place in range(width)]
        with suppress(pyarrow.ArrowInvalid):
            table = pyarrow.csv.read_csv(
                io.BytesIO(text.encode()),
                pyarrow.csv.ReadOptions(column_names=names),
                pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pyarrow.large_string())),
            )
            return pd.DataFrame(table.to_pandas()).set_axis(range(width), axis=1)
    return pd.read_csv(
        io.StringIO(text),
        sep=r"\s+" if separator == " " else separator,
        header=None,
        names=range(width),
        dtype=str,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=separator != "\t",
    ).fillna("")


def _check_no_cell_is_missing(frame: pd.DataFrame, text: str, count: int, source: str) -> None:
    """Between spaces an empty cell cannot be seen, and the values after it would move to the wrong columns."""
    suspects = frame.index[frame.iloc[:, -1] == ""]
    lines = io.StringIO(text, newline=None).readlines() if len(suspects) else []
    for number in suspects:
        if 1 < len(_split([lines[number - 1]], " ")[0]) < count:
            raise InputError(
                f"Row {number} of {source} has fewer cells than the header, and between spaces it is not clear which "
                f"is missing. Write NA in the empty cell, or save the table with another {option('separator')}."
            )


def _has_row_names(body: pd.DataFrame) -> bool:
    """R's write.table leaves the first column, of unique names, without a header."""
    names = body.iloc[:, 0]
    return bool(names[names != ""].is_unique and (body.iloc[:, -1] != "").mean() > 0.5)


def _split(lines: list[str], separator: str) -> list[Row]:
    """One row for each line, so that a stray quote in a title spoils only that line."""
    trimmed = (line.strip() if separator == " " else line for line in lines)
    return [next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in trimmed]


def _separator(lines: list[str], expected: set[str]) -> str:
    """The separator that reveals the expected names and gives the rows the width of their header."""

    def merit(separator: str) -> tuple[bool, int, float]:
        rows = _split(lines, separator)
        header = find_header(rows, expected)
        names, found = header.names, hits(header.names, expected)
        widths = [len(row) for row in rows[header.last_row + 1 :] if filled(row)]
        regular = sum(width - len(names) in (0, 1) for width in widths) / max(1, len(widths))
        # Messages of several lines make a table look irregular, but its header still has the expected names.
        is_table = not header.is_data and (regular >= 0.5 or found > 1) and (len(names) > 1 or found > 0)
        return is_table, found, round(regular, 1) if len(names) > 1 else 0

    # With a tab that does not occur, the table has one column.
    return max((mark for mark in _SEPARATORS if mark == "\t" or any(mark in line for line in lines)), key=merit)
