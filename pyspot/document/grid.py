"""A table as cells of text, which each format then lays out in its own way."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self


class Cell(NamedTuple):
    """One cell's text, and whether it stands out."""

    text: str
    bold: bool = False


@dataclass(frozen=True)
class Grid:
    """The first `labels` columns name a row. `marked` rows are separated pairs, and `total` counts unshown rows too."""

    head: list[str]
    body: list[list[Cell]]
    footer: list[str]
    numeric: list[bool]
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
        )

    def side_by_side(self, widths: list[float], room: float) -> list[list[int]]:
        """The columns of as few parts as fit the room, about equally wide. Each part repeats the labels."""
        labels, rest = list(range(self.labels)), range(self.labels, len(widths))
        room -= sum(widths[: self.labels])

        def packed(limit: float) -> list[list[int]]:
            parts: list[list[int]] = [[]]
            for place in rest:
                if parts[-1] and sum(widths[other] for other in parts[-1]) + widths[place] > limit:
                    parts.append([])
                parts[-1].append(place)
            return parts

        fewest = len(packed(room))
        evenest = next(parts for tenths in range(5, 11) if len(parts := packed(room * tenths / 10)) == fewest)
        return [labels + part for part in evenest]
