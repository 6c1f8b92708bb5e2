"""From cells as people write them to numbers and marks of failure."""

import re
from typing import Any

import numpy as np
import pandas as pd

from pyspot.arrays import Bools, Floats
from pyspot.data.intake import vocabulary
from pyspot.data.names import column_key, row_name, to_names
from pyspot.errors import InputError, check_choice
from pyspot.options import option

_NUMBER = r"[-+]?(?:\d[\d.,]*|[.,]\d+)(?:e[-+]?\d+)?"
# Papers put a test's outcome behind a mean, and the best one in bold.
_MARKS = r"(?:\s|[-+=≈~*†‡•◦↑↓]|\([-+=≈~]\))*"
_WITH_SPREAD = re.compile(
    rf"\**({_NUMBER})\**\s*(?:(?:±|\+/?-|\$?\\pm\$?)\s*{_NUMBER}|\(\s*±?\s*{_NUMBER}\s*\)){_MARKS}"
)
_WITH_MARKS = re.compile(rf"\**({_NUMBER})(?:\s|[*†‡≈=+%\-])+")


def to_numbers(column: "pd.Series[Any]", decimal: str | None = None, separator: str | None = None) -> Floats:
    """Cells without a value become NaN, words such as "timeout" become infinite, and "mean ± sd" becomes the mean."""
    if column.dtype.kind in "iufb":
        return column.to_numpy(dtype=float, na_value=np.nan, copy=True)
    if decimal is not None:
        check_choice("decimal mark", decimal, ".,")
    if decimal != "," and separator != ";":
        try:
            return _plain_numbers(column)
        except (ValueError, TypeError):
            pass
    codes, distinct = pd.factorize(column.to_numpy(dtype=object, na_value=""))
    texts = {code: _tidy(cell) for code, cell in enumerate(distinct) if isinstance(cell, str)}

    def refusal(code: int, cause: str) -> InputError:
        return InputError(
            f"Column {column.name!r}, {row_name(column.index, codes == code)}: {distinct[code]!r} {cause}"
        )

    if decimal is None:
        decimal = next(filter(None, map(_decimal_mark, texts.values())), None)
    if decimal is None:
        # Only forms like 1,234 are left. A point counts as a decimal point, except where commas usually do.
        for code, text in texts.items():
            if re.fullmatch(r"[-+]?\d+[.,]\d+" if separator == ";" else r"[-+]?\d+,\d+", text):
                choice = f"{option('decimal', ',')} or {option('decimal', '.')}"
                raise refusal(code, f"could have decimals or thousands. Give {choice}")
    numbers = np.empty(len(distinct))
    for code, cell in enumerate(distinct):
        try:
            numbers[code] = _parse(texts[code], decimal or ".") if code in texts else cell
        except (ValueError, TypeError):
            if re.fullmatch(_NUMBER, texts.get(code, "")):
                cause = f"is not a number with the decimal mark {decimal or '.'!r}. See {option('decimal')}."
                raise refusal(code, cause) from None
            raise refusal(code, "is not a number. Correct it or, if the run failed, write 'failed'.") from None
    return np.asarray(numbers[codes])


def _plain_numbers(column: "pd.Series[Any]") -> Floats:
    """The quick way, for cells that are all written as a program writes them."""
    if isinstance(column.dtype, pd.StringDtype):
        return np.array(column.mask(column == "").astype("float64[pyarrow]").to_numpy(na_value=np.nan), dtype=float)
    cells = column.to_numpy(dtype=object, na_value="")
    return np.where(cells == "", np.nan, cells).astype(float)


def _parse(text: str, decimal: str) -> float:
    if text in vocabulary.NO_VALUE:
        return np.nan
    grouping = "." if decimal == "," else ","
    if grouping in text and re.fullmatch(rf"[-+]?[1-9]\d{{0,2}}(\{grouping}\d{{3}})+(\{decimal}\d*)?", text):
        text = text.replace(grouping, "")
    try:
        return float(text.replace(grouping, "?").replace(",", "."))
    except ValueError:
        if column_key(text) in vocabulary.FAILED:
            return np.inf
        raise


def _tidy(text: str) -> str:
    """One spelling of signs, without spaces between thousands, and without what follows a mean."""
    text = text.strip().lower()
    if text.isascii() and text[-1:].isdigit() and not any(mark in text for mark in (" ", "'", "+-", "/", "\\", "^")):
        return text
    text = re.sub(r"(?<=\d)[\s'\u2019](?=\d{3}(?!\d))", "", text).replace("\u2212", "-").replace("∞", "inf")
    text = re.sub(r"\s*[×x]\s*10\^\{?([-+]?\d+)\}?", r"e\1", text)
    decorated = _WITH_SPREAD.fullmatch(text) or _WITH_MARKS.fullmatch(text)
    return decorated[1] if decorated else text


def _decimal_mark(text: str) -> str | None:
    """The decimal mark that a number reveals, if it reveals one."""
    marks: list[str] = re.findall("[.,]", text)
    if not marks or not re.fullmatch(_NUMBER, text):
        return None
    if len(marks) == 1:
        return None if re.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", text) else marks[0]
    if marks[0] != marks[-1]:
        return marks[-1]
    return "." if marks[0] == "," else ","


def is_number(cell: object) -> bool:
    """Whether a cell holds a number in any spelling, with or without its standard deviation."""
    return re.fullmatch(f"{_NUMBER}|[-+]?inf", _tidy(str(cell))) is not None


def is_text(cell: object) -> bool:
    """Whether a cell holds anything else than a number, a gap or a mark of failure."""
    text = str(cell).strip().lower()
    return not (is_number(text) or text in vocabulary.NO_VALUE or column_key(text) in vocabulary.FAILED)


def has_spread(column: "pd.Series[Any]") -> bool:
    """Whether the first cells are of the form "mean ± sd" or "mean (sd)"."""
    return any(_WITH_SPREAD.fullmatch(str(cell).strip().lower().replace("\u2212", "-")) for cell in column.iloc[:50])


def printed(cell: object) -> tuple[float, float]:
    """A cell's number, or NaN, and the unit of its last digit."""
    text = _tidy(str(cell))
    text = text.replace(",", "" if "." in text else ".").removesuffix(".0")
    parts = re.fullmatch(r"[-+]?(?=\.?\d)\d*\.?(\d*)(?:e([-+]?\d{1,2}))?", text)
    return (float(text), 10.0 ** (int(parts[2] or 0) - len(parts[1]))) if parts else (np.nan, np.nan)


def truth(column: "pd.Series[Any]") -> Bools | None:
    """Where a yes-or-no column says yes. None if it is no such column."""
    names = to_names(column, "keep")
    words = {name: name.casefold().removesuffix(".0") for name in names.unique()}
    if not set(words.values()) <= vocabulary.YES | vocabulary.NO | vocabulary.NO_VALUE:
        return None
    return names.isin([name for name, word in words.items() if word in vocabulary.YES]).to_numpy(dtype=bool)
