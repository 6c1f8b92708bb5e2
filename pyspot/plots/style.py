"""What all figures share: size, colours, and names that stay text and fit."""

import io
import os
import re
import textwrap
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pyspot.arrays import Ints
from pyspot.document import markup

WIDTH = 6.4  # inches: a page's text block
MOST_ROWS, SHOWN_ROWS = 40, 30  # more rows than the first are cut to the second
MOST_POINTS = 1_500

# Okabe and Ito's colours. A colour never carries a meaning alone: markers, fills and dashes repeat it.
BLUE, ORANGE, GREY, PALE = "#0072B2", "#D55E00", "#555555", "#DDDDDD"
COLOURS = (BLUE, ORANGE, "#009E73", "#000000", "#CC79A7", "#E69F00", "#56B4E9", "#777777")
MARKERS, DASHES = "os^DvPX*", ("-", "--", ":", "-.")
TEXT: dict[str, Any] = {"parse_math": False, "usetex": False, "fontsize": 9}


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """Jupyter shows a figure by itself only once pyplot has been used."""
        self.savefig(image := io.BytesIO(), format="png", dpi=110)
        return image.getvalue()


def new_figure(height: float) -> Figure:
    return _Figure(figsize=(WIDTH, height), layout="constrained")


def tidy(ax: Axes) -> Axes:
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=9)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axis.get_offset_text().set_fontsize(8)
    ax.ticklabel_format(scilimits=(-3, 5))
    return ax


def axes(ax: Axes | None, height: float = 3.6) -> Axes:
    return tidy(ax or new_figure(height).add_subplot())


def series(number: int) -> dict[str, Any]:
    return {
        "color": COLOURS[number % 8],
        "marker": MARKERS[number % 8],
        "linestyle": DASHES[number % 4],
        "markersize": 4,
        "linewidth": 1.2,
    }


def fitted(names: Sequence[str], width: int = 28, lines: int = 2) -> list[str]:
    """Names wrapped and, if still too long, cut in the middle. Those that would then look alike get a number."""
    short, whole = [], [markup.one_line(name) for name in names]
    too_long = any(len(textwrap.wrap(name, width, break_on_hyphens=False)) > lines for name in whole)
    for name in _distinctive(whole) if too_long else whole:
        most = width * lines
        while len(parts := textwrap.wrap(_cut(name, most), width, break_on_hyphens=False)) > lines:
            most -= 2
        short.append("\n".join(parts))
    alike = {text for text, count in Counter(dict(zip(names, short, strict=True)).values()).items() if count > 1}
    places = {name: place for place, name in enumerate(dict.fromkeys(names), 1)}
    return [f"{text} [{places[name]}]" if text in alike else text for name, text in zip(names, short, strict=True)]


def _distinctive(names: list[str]) -> list[str]:
    """Without the long beginning and end that all names share."""
    if len(set(names)) < 2:
        return names
    words = [re.findall(r"[^ /,(]+|.", name) for name in names]
    for _ in range(2):
        shared = len(os.path.commonprefix([own[:-1] for own in words]))
        words = [(["…", *own[shared:]] if len("".join(own[:shared])) > 6 else own)[::-1] for own in words]
    return ["".join(own) for own in words]


def _cut(name: str, most: int) -> str:
    """Never through a number, whose rest would read as another one."""
    if len(name) <= most:
        return name
    head, tail = most // 2 - 1, len(name) - most // 2
    first = re.sub(r"\d+$", "", name[:head]) if name[head].isdigit() else name[:head]
    last = re.sub(r"^\d+", "", name[tail:]) if name[tail - 1].isdigit() else name[tail:]
    return f"{first}…{last}"


def shown(count: int, most: int = MOST_ROWS, cut: int = SHOWN_ROWS) -> int:
    return count if count <= most else cut


def row_height(labels: Sequence[str]) -> float:
    return 0.19 + 0.15 * max(label.count("\n") for label in labels)


def rows(ax: Axes | None, labels: Sequence[str], extra: float = 1.0) -> Axes:
    """Axes with a labelled row for each, the first on top."""
    ax = axes(ax, extra + row_height(labels) * max(4, len(labels)))
    ax.set_yticks(range(len(labels)), labels, **TEXT)
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.grid(axis="x", color=PALE, linewidth=0.6)
    ax.set_axisbelow(True)
    return ax


def describe(ax: Axes, x: str = "", y: str = "", title: str = "", width: int = 48) -> None:
    ax.set_xlabel(fitted([x], width, 3)[0], **TEXT)
    ax.set_ylabel(fitted([y], 36, 2)[0], **TEXT)
    ax.set_title(fitted([title], width, 3)[0], **TEXT)


def part_of(count: int, total: int, what: str = "algorithms") -> str:
    return f"The best {count} of {total:,} {what}" if count < total else ""


def direction(scale: str, maximize: bool) -> str:
    return f"{scale} ({'higher' if maximize else 'lower'} is better)"


def legend(ax: Axes, handles: Sequence[Artist], labels: Sequence[str], title: str | None = None) -> None:
    """Beside the axes, where it hides nothing."""
    box = ax.legend(
        handles,
        fitted(labels, 22),
        title=title and fitted([title], 22)[0],
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        frameon=False,
        fontsize=8,
    )
    for text in (*box.get_texts(), box.get_title()):
        text.set(**{**TEXT, "fontsize": 8})


def thinned(count: int, most: int = MOST_POINTS, extremes: int = 5) -> Ints:
    """Places in a sorted array: evenly spread, and the extremes at both ends."""
    if count <= most:
        return np.arange(count)
    ends = np.arange(extremes)
    return np.unique(
        np.concatenate([ends, np.linspace(0, count - 1, most - 2 * len(ends)).astype(np.intp), count - 1 - ends])
    )
