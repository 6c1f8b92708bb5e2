"""Logarithmic axes for values that span orders of magnitude."""

import math
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator, FuncFormatter, NullLocator
from numpy.typing import ArrayLike

from pyspot.arrays import Floats
from pyspot.plots.ticks import power_of_ten

_SPAN = 100  # from the lowest decile to the largest size. A normal sample reaches about 30.


def _finite(values: ArrayLike) -> Floats:
    flat = np.asarray(values, dtype=float).ravel()
    return flat[np.isfinite(flat)]


def log_if_wide(
    ax: Axes, which: Literal["x", "y"], values: ArrayLike, others: ArrayLike = (), *, ticks: int = 5
) -> str:
    """Make an axis logarithmic if the values span orders of magnitude. With zeros or both signs it is linear near 0.

    Args:
        ax, which: the axis.
        values: those that decide.
        others: further values that must be in view, such as the limits of intervals.
        ticks: how many have room.

    Returns:
        Words to append to the axis's label: none if it stays linear.
    """
    deciding = _finite(values)
    sizes = np.abs(deciding[deciding != 0])
    if not len(sizes):
        return ""
    small = float(np.quantile(sizes, 0.1, method="lower"))
    # Among a few values of both signs, one is close to zero by chance.
    typical = float(np.median(sizes)) if deciding.min() < 0 < deciding.max() else small
    if sizes.max() < _SPAN * typical:
        return ""
    drawn = np.append(deciding, _finite(others))
    axis, set_scale = (ax.xaxis, ax.set_xscale) if which == "x" else (ax.yaxis, ax.set_yscale)
    top = math.floor(math.log10(np.abs(drawn).max()))
    if drawn.min() > 0:
        # Matplotlib 3.8 forgets the smallest positive value of a collection, and would cut it off.
        ax.update_datalim([(drawn.min(), drawn.min())], updatex=which == "x", updatey=which == "y")
        set_scale("log")
        bottom = math.ceil(math.log10(drawn.min()))
        step = math.ceil((top - bottom + 1) / ticks)
        places = [10.0**exponent for exponent in range(bottom - step, top + step + 1) if exponent % step == 0]
        words = ", log scale"
    else:
        signs = [sign for sign in (-1, 1) if (sign * drawn > 0).any()]
        bottom = math.floor(math.log10(small))
        step = math.ceil((top - bottom + 1) / max(1, (ticks - 1) // len(signs)))
        exponents = range(top, bottom - 1, -step)
        # The linear part is as wide as a step, so that the label of zero has room.
        set_scale("symlog", linthresh=10.0**bottom, linscale=0.9 * step)
        places = sorted([0, *(sign * 10.0**exponent for sign in signs for exponent in exponents)])
        words = f", log scale beyond {'±' if len(signs) > 1 else ''}{power_of_ten(signs[-1] * 10.0**bottom)}"
    axis.set(major_locator=FixedLocator(places), minor_locator=NullLocator())
    axis.set_major_formatter(FuncFormatter(power_of_ten))
    return words
