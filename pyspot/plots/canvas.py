"""The figure itself: its width, and a layout that keeps text inside it."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import LogFormatterSciNotation

from pyspot.errors import check_number
from pyspot.options import FIGURE_WIDTH, option
from pyspot.plots.ticks import LogLabels

_WIDTH = ContextVar("width", default=FIGURE_WIDTH)
_MARGIN = 2  # points


def check_width(inches: float) -> None:
    """In a narrower figure, the text leaves no room for the data."""
    check_number(option("width"), inches, 2.5, 20, closed=True)


@contextmanager
def figure_width(inches: float) -> Iterator[None]:
    """Within a `with` block, new figures are drawn this wide. Their text keeps its size.

    Args:
        inches: from 2.5 to 20. Otherwise figures are 3.5 inches wide, a column of a two-column paper.

    Examples:
        >>> from pyspot import plots
        >>> with plots.figure_width(7.16):
        ...     ax = plots.qq([1, 2, 4])
        >>> float(ax.figure.get_figwidth())
        7.16
    """
    check_width(inches)
    token = _WIDTH.set(inches)
    try:
        yield
    finally:
        _WIDTH.reset(token)


def current_width() -> float:
    """Of a new figure, in inches."""
    return _WIDTH.get()


class _Layout(ConstrainedLayoutEngine):
    """Matplotlib centres a title or label on its axes, even if long names have pushed those to the figure's edge."""

    def execute(self, fig: Figure) -> Any:
        """Lay the figure out, then move back what sticks out."""
        for axis in (axis for ax in fig.axes for axis in (ax.xaxis, ax.yaxis)):
            # Making an axis logarithmic resets its labels, so this cannot be done when the axes are made.
            if type(axis.get_major_formatter()) is LogFormatterSciNotation:
                axis.set_major_formatter(LogLabels())
            if type(axis.get_minor_formatter()) is LogFormatterSciNotation:
                axis.set_minor_formatter(LogLabels())
        done = super().execute(fig)
        margin = _MARGIN * fig.dpi / 72
        for ax in fig.axes:
            for text in (ax.title, ax.xaxis.label):
                if text.get_text() and text.get_horizontalalignment() == "center":
                    half, middle = text.get_window_extent().width / 2 + margin, ax.bbox.x0 + ax.bbox.width / 2
                    middle = min(max(middle, half), fig.bbox.width - half)
                    text.set_x((middle - ax.bbox.x0) / ax.bbox.width)
        return done


class Canvas(Figure):
    """A figure that pyspot made, and may therefore enlarge."""

    legend_labels: list[str] | None = None

    def _repr_png_(self) -> bytes:
        """Jupyter shows a figure by itself only once pyplot has been used."""
        self.savefig(image := io.BytesIO(), format="png", dpi=150)
        return image.getvalue()

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        """With TrueType fonts, since publishers refuse matplotlib's default of Type 3."""
        with matplotlib.rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
            super().savefig(*args, **kwargs)


def new_figure(height: float) -> Figure:
    """An empty figure of the current width and this height, in inches."""
    return Canvas(figsize=(current_width(), height), layout=_Layout())
