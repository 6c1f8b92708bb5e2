"""A table as cells of text, which each format then lays out in its own way."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self


class Cell(NamedTuple):
    """One cell's text, and whether it stands out."""

    text: str
    bold: bool = False


@dataclass(frozen=True)
class Grid:
    """Cells by row.

    Attributes:
        numeric, attached: by column, whether it holds numbers, and whether it belongs with the one before it.
        marked: by row, whether it is a separated pair.
        labels: how many of the first columns name a row.
        total: the number of rows, with those that are not shown.
    """

    head: list[str]
    body: list[list[Cell]]
    footer: list[str]
    numeric: list[bool]
    attached: list[bool]
    marked: list[bool]
    labels: int
    total: int

    def column(self, place: int) -> list[Cell]:
        """Its cells below the header."""
        return [*(row[place] for row in self.body), *([Cell(self.footer[place])] if self.footer else [])]

    def with_columns(self, places: list[int]) -> Self:
        """Only these columns."""
        return replace(
            self,
            head=[self.head[place] for place in places],
            body=[[row[place] for place in places] for row in self.body],
            footer=[self.footer[place] for place in places] if self.footer else [],
            numeric=[self.numeric[place] for place in places],
            attached=[self.attached[place] for place in places],
        )

    def side_by_side(self, widths: list[float], room: float) -> list[list[int]]:
        """The columns of as few parts as fit the room, about equally wide. Each part repeats the labels."""
        labels = list(range(self.labels))
        room -= sum(widths[: self.labels])
        bundles: list[list[int]] = []
        for place in range(self.labels, len(widths)):
            if bundles and self.attached[place] and sum(widths[bundles[-1][0] : place + 1]) <= room:
                bundles[-1].append(place)
            else:
                bundles.append([place])

        def packed(limit: float) -> list[list[int]]:
            parts: list[list[int]] = [[]]
            for bundle in bundles:
                if parts[-1] and sum(widths[place] for place in parts[-1] + bundle) > limit:
                    parts.append([])
                parts[-1] += bundle
            return parts

        fewest = len(packed(room))
        evenest = next(parts for tenths in range(5, 11) if len(parts := packed(room * tenths / 10)) == fewest)
        return [labels + part for part in evenest]
