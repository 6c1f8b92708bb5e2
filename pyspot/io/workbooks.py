"""Workbooks of Excel and LibreOffice."""

import io
from collections.abc import Sequence
from typing import Any

import pandas as pd

from pyspot.data.intake.values import is_number
from pyspot.data.names import label
from pyspot.errors import InputError, check_choice
from pyspot.io.header import TOP, find_header, hits, under_header

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")


def read_workbook(
    content: bytes, source: str, expected: set[str], chosen: Sequence[str], left_out: list[str]
) -> dict[str, pd.DataFrame]:
    """The `chosen` sheets by name or, by default, all that hold a table of results. The others go to `left_out`."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for name in chosen:
            check_choice("sheet", name, book.sheet_names)
        sheets = {name: _rows(book.get_sheet_by_name(name)) for name in chosen or book.sheet_names}
    except CalamineError as error:
        raise InputError(f"{source} cannot be read as a workbook: {error}") from None
    tops = {name: [[label(cell) for cell in row] for row in rows[:TOP]] for name, rows in sheets.items() if rows}
    headers = {name: find_header(top, expected) for name, top in tops.items()}
    with_numbers = [name for name, top in tops.items() if any(is_number(cell) for row in top for cell in row)]
    with_names = [name for name in with_numbers if hits(headers[name].names, expected)]
    names = list(tops) if chosen else with_names or with_numbers or list(tops)
    if not names:
        raise InputError(f"{source} is empty.")
    left_out += [f"the sheet {name!r}, which has other columns" for name in tops if name not in names]
    tables = {}
    for name in names:
        header = headers[name]
        body = pd.DataFrame(sheets[name][header.last_row + 1 :], columns=range(len(header.names)), dtype=object)
        tables[name] = under_header(body, header, f"The sheet {name!r} of {source}")
    return tables


def _rows(sheet: Any) -> list[list[Any]]:
    """The cells, where one that is merged with those below it holds for each of their rows."""
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row):
                row[left] = rows[top][left]
    return rows
