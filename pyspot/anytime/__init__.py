"""Anytime performance: convergence, run times, and the verdict over budgets."""

from pyspot.anytime.curves import curves
from pyspot.anytime.result import Curves
from pyspot.anytime.run_times import RunTimes

__all__ = ["Curves", "RunTimes", "curves"]
