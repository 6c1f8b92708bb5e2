"""Figures from results. Each function takes an optional `ax` or `figure` and returns it.

None uses pyplot or changes matplotlib's settings. Save one with `ax.figure.savefig(path)`.
"""

from pyspot.plots.comparisons import critical_difference, differences, means, pair_matrix, predictions
from pyspot.plots.diagnostics import qq, residuals, variance_shares
from pyspot.plots.landscapes import instances
from pyspot.plots.runs import boxes, interaction, per_instance
from pyspot.plots.tuning import importance, main_effects, response_surface, tuning_progress
from pyspot.plots.workflows import power_curves, race

__all__ = [
    "boxes",
    "critical_difference",
    "differences",
    "importance",
    "instances",
    "interaction",
    "main_effects",
    "means",
    "pair_matrix",
    "per_instance",
    "power_curves",
    "predictions",
    "qq",
    "race",
    "residuals",
    "response_surface",
    "tuning_progress",
    "variance_shares",
]
