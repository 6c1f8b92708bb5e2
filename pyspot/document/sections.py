"""Results that describe themselves as sections of text and tables."""

from dataclasses import dataclass
from typing import ClassVar

from pyspot.document import markup
from pyspot.document.references import cited_in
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
        return f"{title}\n{'=' * len(title)}\n" + "\n\n".join(blocks)


class Document:
    """A result that describes itself once, for the terminal, Jupyter and the report."""

    title: ClassVar[str] = "Results"

    def heading(self) -> str:
        """The title of the page."""
        return self.title

    def opening(self) -> str:
        """One line that says what was read."""
        return ""

    def sections(self) -> list[Section]:
        """All that the result has to say, the verdict first."""
        raise NotImplementedError

    def brief(self) -> list[Section]:
        """What matters most, on about one screen."""
        return self.sections()

    def methods(self) -> str:
        """What was done, as a paragraph for a paper."""
        return ""

    def provenance(self) -> dict[str, str]:
        """Seeds, and the versions of software other than Python's libraries."""
        return {}

    def tables(self) -> dict[str, Table]:
        """Every table, by title."""
        return {part.title: part for section in self.sections() for part in section.parts if isinstance(part, Table)}

    def references(self) -> list[str]:
        """The works that `methods` cites."""
        return [str(work) for work in cited_in(self.methods())]

    def to_text(self, *, full: bool = False) -> str:
        """For a terminal: what matters most or, with `full`, everything."""
        blocks = [markup.one_line(self.opening())] if self.opening() else []
        return "\n\n".join(blocks + [section.to_text() for section in (self.sections() if full else self.brief())])

    def __str__(self) -> str:
        return self.to_text(full=True)

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return render("notebook.html", in_notebook=True, opening=self.opening(), sections=self.sections())
