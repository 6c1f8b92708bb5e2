"""Races and plans."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from pyspot.document import percent
from pyspot.planning import Plan
from pyspot.plots import style
from pyspot.plots.style import BLUE, GREY
from pyspot.racing import Race


def race(result: Race, ax: Axes | None = None) -> Axes:
    """How long each candidate stayed in the race. Of many candidates, how many were alive.

    Args:
        result: that of `race`.
        ax: where to draw. By default, in a new figure.

    Returns:
        The axes.
    """
    candidates = result.candidates
    if len(candidates) > style.MOST_ROWS:
        ax = style.axes(ax)
        alive = np.append(len(candidates), result.log["alive"])
        ax.stairs(alive[:-1], np.arange(len(alive)), fill=True, color=BLUE)
        style.describe(
            ax, "instances seen", "candidates run", f"{len(result.survivors):,} of {len(candidates):,} survived"
        )
    else:
        ax = style.rows(ax, style.row_names(candidates["algorithm"].tolist(), ax))
        fills = [BLUE if survived else "white" for survived in candidates["survived"]]
        ax.barh(range(len(candidates)), candidates["instances"], 0.6, color=fills, edgecolor=BLUE)
        style.describe(ax, "instances seen", title="Filled: survivors")
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    return ax


def power_curves(plan: Plan, ax: Axes | None = None) -> Axes:
    """Power by the number of instances, with the plan ringed.

    Args:
        plan: the result of `plan`.
        ax: where to draw. By default, in a new figure.

    Returns:
        The axes.
    """
    ax, lines, labels = style.axes(ax), [], []
    for place, (replicates, curve) in enumerate(plan.curves.groupby("replicates", sort=False)):
        lines += ax.plot(curve["instances"], 100 * curve["power"], **style.series(place))
        labels.append("1 run each" if replicates == 1 else f"{replicates} runs each")
    lines.append(ax.axhline(100 * plan.target, color=GREY, linewidth=0.8, linestyle=":"))
    lines += ax.plot(plan.instances, 100 * plan.power, "o", color="black", markerfacecolor="none", markersize=11)
    ax.set_ylim(0, 104)
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    style.legend(ax, lines, [*labels, f"target, {percent(plan.target)}", "plan"])
    style.describe(ax, plan.pilot.units, "power (%)")
    return ax
