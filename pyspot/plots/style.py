"""What all figures share: colours, sizes of text, axes, labels and legends."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from pyspot.arrays import Ints
from pyspot.plots.canvas import Canvas
from pyspot.plots.canvas import current_width as current_width
from pyspot.plots.canvas import new_figure as new_figure
from pyspot.plots.names import fitted as fitted
from pyspot.plots.ticks import RoomyTicks, WholeLabels

MOST_ROWS, SHOWN_ROWS = 40, 30  # more rows than the first are cut to the second
MOST_POINTS = 1_500

# Okabe and Ito's colours. A colour never carries a meaning alone: markers, fills and dashes repeat it.
BLUE, ORANGE, GREY, PALE = "#0072B2", "#D55E00", "#555555", "#DDDDDD"
COLOURS = (BLUE, ORANGE, "#009E73", "#000000", "#CC79A7", "#E69F00", "#56B4E9", "#777777")
MARKERS = "os^DvPX*"
DASHES = ("-", "--", ":", "-.", (0, (7, 2)), (0, (5, 1, 1, 1, 1, 1)), (0, (1, 3)), (0, (3, 3)))
FONT_SIZE = 8  # points, so that a figure may shrink by an eighth and keep the 7 that publishers ask for
TEXT: dict[str, Any] = {"parse_math": False, "usetex": False, "fontsize": FONT_SIZE}
LINE_HEIGHT = 0.135  # inches
_CHARACTERS_PER_INCH = 14.5


def characters(share: float = 1.0, ax: Axes | None = None) -> int:
    """How many fit in this share of the width: of a new figure, or of the panel that `ax` is."""
    inches = current_width()
    if ax is not None:
        panel = ax.get_subplotspec()
        inches = ax.figure.bbox.width / ax.figure.dpi
        inches *= len(panel.colspan) / panel.get_gridspec().ncols if panel else 1
    return max(6, int(share * inches * _CHARACTERS_PER_INCH))


def row_names(names: Sequence[str], ax: Axes | None = None) -> list[str]:
    """Names that leave most of the width to the data, and the figure no higher than a page."""
    return fitted(names, characters(0.42, ax), 2 if len(names) <= 20 else 1)


def tidy(ax: Axes) -> Axes:
    """Axes without a box, and with few ticks."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(which="both", labelsize=FONT_SIZE)
    for axis in (ax.xaxis, ax.yaxis):
        if axis.get_scale() == "linear":
            axis.set(major_locator=RoomyTicks(), major_formatter=WholeLabels())
    return ax


def axes(ax: Axes | None, height: float = 2.4) -> Axes:
    """The given axes, or those of a new figure that is so many inches high."""
    return tidy(ax or new_figure(height).add_subplot())


def series(number: int) -> dict[str, Any]:
    """The look of a line. Eight differ in colour, in marker and in dashes."""
    return {
        "color": COLOURS[number % 8],
        "marker": MARKERS[number % 8],
        "linestyle": DASHES[number % 8],
        "markersize": 3.5,
        "linewidth": 1.0,
    }


def shown(count: int, most: int = MOST_ROWS, cut: int = SHOWN_ROWS) -> int:
    """All of a few, and `cut` of more than `most`."""
    return count if count <= most else cut


def row_height(labels: Sequence[str]) -> float:
    """In inches."""
    # Labels of several lines need more space between them, to be told apart.
    return (0.025 + LINE_HEIGHT) * (1 + max(label.count("\n") for label in labels))


def rows(ax: Axes | None, labels: Sequence[str], extra: float = 0.8) -> Axes:
    """Axes with a labelled row for each, the first on top. `extra` inches are for the text above and below."""
    ax = axes(ax, extra + row_height(labels) * max(4, len(labels)))
    ax.set_yticks(range(len(labels)), labels, **TEXT)
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.grid(axis="x", color=PALE, linewidth=0.6)
    ax.set_axisbelow(True)
    return ax


def describe(ax: Axes, x: str = "", y: str = "", title: str = "", width: int | None = None) -> None:
    """Label the axes, in lines of at most `width` characters."""
    room = characters(ax=ax)
    room = min(room, width or room)
    texts = [fitted([x], room, 4)[0], fitted([title], room, 4)[0]]
    ax.set_xlabel(texts[0], **TEXT)
    ax.set_ylabel(fitted([y], 26, 3)[0], **TEXT)
    ax.set_title(texts[1], **TEXT)
    if len(ax.figure.axes) == 1:
        make_room(ax, sum(text.count("\n") for text in texts))


def make_room(ax: Axes, lines: float) -> None:
    """Make the figure higher by so many lines of text, unless it is the caller's."""
    if isinstance(ax.figure, Canvas):
        ax.figure.set_figheight(ax.figure.get_figheight() + lines * LINE_HEIGHT)


def sentences(*parts: str) -> str:
    """Those that are not empty, as one title."""
    return ". ".join(part for part in parts if part)


def part_of(count: int, total: int, what: str = "algorithms") -> str:
    """Words for a figure that leaves some out."""
    return f"The best {count} of {total:,} {what}" if count < total else ""


def direction(scale: str, maximize: bool) -> str:
    """A label that says which way is better."""
    return f"{scale} ({'higher' if maximize else 'lower'} is better)"


def legend(ax: Axes, handles: Sequence[Artist], labels: Sequence[str], title: str | None = None) -> None:
    """Below the figure, which grows by that much. In a figure of the caller's, it stands beside the axes."""
    figure = ax.figure
    if isinstance(figure, Canvas) and figure.legend_labels == list(labels):
        return  # panels with the same lines share one legend
    room = characters() if isinstance(figure, Canvas) else 28
    texts = fitted(labels, room - 8)
    look: dict[str, Any] = {"title": title and fitted([title], room, 1)[0], "frameon": False, "fontsize": FONT_SIZE}
    if isinstance(figure, Canvas) and not figure.legends:
        longest = max((len(line) for text in texts for line in text.split("\n")), default=0)
        fits_one_row = sum(len(text) + 6 for text in texts) <= room
        columns = max(1, len(texts) if fits_one_row else min(len(texts), room // (longest + 6)))
        spacing = {"columnspacing": 1, "handlelength": 2.4, "handletextpad": 0.4, "labelspacing": 0.3, "borderpad": 0}
        box = figure.legend(handles, texts, loc="outside lower center", ncols=columns, **spacing, **look)
        lines = math.ceil(len(texts) / columns) * (1.2 + max((text.count("\n") for text in texts), default=0))
        figure.legend_labels = list(labels)
        make_room(ax, lines + (1.5 if title else 0.5))
    else:
        box = ax.legend(handles, texts, loc="upper left", bbox_to_anchor=(1.01, 1), **look)
    for text in (*box.get_texts(), box.get_title()):
        text.set(**TEXT)


def thinned(count: int, most: int = MOST_POINTS, extremes: int = 5) -> Ints:
    """Places in a sorted array: evenly spread, and the extremes at both ends."""
    if count <= most:
        return np.arange(count)
    ends = np.arange(extremes)
    return np.unique(
        np.concatenate([ends, np.linspace(0, count - 1, most - 2 * len(ends)).astype(np.intp), count - 1 - ends])
    )
