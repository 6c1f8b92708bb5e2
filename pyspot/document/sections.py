"""Results that describe themselves as sections of text and tables."""

from dataclasses import dataclass
from typing import ClassVar

from pyspot.document import markup
from pyspot.document.rendering import render
from pyspot.document.table import Table


@dataclass(frozen=True)
class Listing:
    """Lines that are shown as they are."""

    text: str

    def __str__(self) -> str:
        return self.text


Part = str | Table | Listing


@dataclass(frozen=True)
class Section:
    """A heading with paragraphs, tables and listings. An empty paragraph is not shown."""

    title: str
    parts: list[Part]

    def to_text(self) -> str:
        """The section for a terminal."""
        title = markup.one_line(self.title)
        blocks = [markup.wrapped(part) if isinstance(part, str) else str(part) for part in self.parts if part]
        return "\n\n".join([f"{title}\n{'=' * len(title)}", *blocks])


class Document:
    """A result that describes itself once, for the terminal, Jupyter and the report."""

    title: ClassVar[str] = "Results"

    def opening(self) -> str:
        """One line that says what was read."""
        return ""

    def sections(self) -> list[Section]:
        """All that the result has to say, the verdict first."""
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
        text = "\n\n\n".join(section.to_text() for section in self.sections())
        return f"{markup.one_line(self.opening())}\n\n{text}" if self.opening() else text

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return render("notebook.html", opening=self.opening(), sections=self.sections())
