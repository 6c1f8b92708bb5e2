"""Figures from results. Each function takes an optional `ax` or `figure` and returns it.

None uses pyplot or changes matplotlib's settings. Save one with `ax.figure.savefig(path)`.
"""

from pyspot.plots.canvas import figure_width
from pyspot.plots.curves import (
    budget_verdict,
    cactus,
    convergence,
    convergence_per_function,
    ecdf,
    performance_profiles,
)
from pyspot.plots.diagnostics import qq, residuals, variance_shares
from pyspot.plots.groups import critical_difference, pair_matrix
from pyspot.plots.interactions import interaction
from pyspot.plots.intervals import differences, means, predictions
from pyspot.plots.landscapes import instances
from pyspot.plots.runs import boxes, per_instance
from pyspot.plots.tuning import importance, main_effects, response_surface, tuning_progress
from pyspot.plots.workflows import power_curves, race

__all__ = [
    "boxes",
    "budget_verdict",
    "cactus",
    "convergence",
    "convergence_per_function",
    "critical_difference",
    "differences",
    "ecdf",
    "figure_width",
    "importance",
    "instances",
    "interaction",
    "main_effects",
    "means",
    "pair_matrix",
    "per_instance",
    "performance_profiles",
    "power_curves",
    "predictions",
    "qq",
    "race",
    "residuals",
    "response_surface",
    "tuning_progress",
    "variance_shares",
]
