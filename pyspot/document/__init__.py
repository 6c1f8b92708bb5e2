"""Sections and tables, described once, with their text, HTML, LaTeX, Markdown and CSV forms."""

from pyspot.document.numbers import confidence_level, number, p_phrase, p_value, percent
from pyspot.document.sections import Document, Listing, Part, Section
from pyspot.document.table import Table, records, spreadsheet_safe

__all__ = [
    "Document",
    "Listing",
    "Part",
    "Section",
    "Table",
    "confidence_level",
    "number",
    "p_phrase",
    "p_value",
    "percent",
    "records",
    "spreadsheet_safe",
]
