"""Ticks whose labels hold their whole value, and have room."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axis import Axis, XAxis
from matplotlib.ticker import LogFormatterSciNotation, MaxNLocator, ScalarFormatter

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_DIGIT, _SPACE, _LINE = 5.1, 6, 20  # points: a digit's width, the gap between labels, and from one to the next above


def _ten_to(exponent: int) -> str:
    """Mathtext would set the exponent smaller than publishers allow."""
    return "10" + str(exponent).translate(_SUPERSCRIPTS)


def power_of_ten(value: float, _place: int | None = None) -> str:
    """The label of a tick on a logarithmic axis.

    >>> power_of_ten(1e-8), power_of_ten(100), power_of_ten(0)
    ('10⁻⁸', '100', '0')
    """
    factor, _, power = f"{abs(value):.11e}".partition("e")
    exponent = int(power)
    size = (
        f"{abs(value):.12g}" if -2 <= exponent <= 3 else f"{float(factor):.12g}×{_ten_to(exponent)}".removeprefix("1×")
    )
    return f"−{size}" if value < 0 else size


def _labels(ticks: Sequence[float]) -> list[str]:
    """With the same decimals, and as few as tell the ticks apart."""
    largest = max(map(abs, ticks), default=0)
    exponent = math.floor(math.log10(largest) + 1e-13) if largest and not 1e-3 <= largest < 1e6 else 0
    scaled = np.asarray(ticks, dtype=float) / 10.0**exponent
    tolerance = 1e-3 * (np.ptp(scaled) if len(scaled) > 1 else 1e-3)
    decimals = next((d for d in range(16) if (np.abs(scaled.round(d) - scaled) <= tolerance).all()), 16)
    factor = f"×{_ten_to(exponent)}" if exponent else ""
    return [f"{x:.{decimals}f}{factor}".replace("-", "−") if x else "0" for x in scaled.round(decimals)]


class WholeLabels(ScalarFormatter):
    """Matplotlib puts a shared factor or offset in a corner, where it is overlooked or runs into other text."""

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        """Each label is the tick's whole value."""
        return _labels(values)


class LogLabels(LogFormatterSciNotation):
    """Labels for the ticks that matplotlib would label, without its small exponents."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        """Nothing for a tick without room."""
        return power_of_ten(x) if super().__call__(x, pos) else ""


class RoomyTicks(MaxNLocator):
    """As many round ticks as have room for their labels."""

    def __init__(self) -> None:
        super().__init__(steps=[1, 2, 5, 10], min_n_ticks=2)

    def tick_values(self, vmin: float, vmax: float) -> Sequence[float]:
        """Those in view. If two labels would touch, a single one is left."""
        axis = self.axis
        if not isinstance(axis, Axis):
            return super().tick_values(vmin, vmax)
        box, is_across = axis.axes.bbox, isinstance(axis, XAxis)
        length = (box.width if is_across else box.height) * 72 / axis.axes.figure.dpi
        low, high = sorted((vmin, vmax))
        slack = 1e-9 * (high - low)
        for bins in (7, 5, 4, 3, 2, 1):
            self.set_params(nbins=bins)
            ticks = [tick for tick in super().tick_values(vmin, vmax) if low - slack <= tick <= high + slack]
            if len(ticks) < 2:
                return ticks
            needed = _DIGIT * max(map(len, _labels(ticks))) + _SPACE if is_across else _LINE
            if length * (ticks[1] - ticks[0]) >= needed * (high - low):
                return ticks
        ends = [ticks[0], ticks[-1]]
        return ends if length * (ends[1] - ends[0]) >= needed * (high - low) else [ticks[len(ticks) // 2]]
