"""The paper's five steps, from a table of runs to a verdict about the problem class."""

from pyspot.analysis.comparison import Comparison
from pyspot.analysis.crosschecking import Crosscheck, crosscheck
from pyspot.analysis.result import Analysis
from pyspot.analysis.steps import analyze

__all__ = ["Analysis", "Comparison", "Crosscheck", "analyze", "crosscheck"]
