"""The paper's five steps, from a table of runs to a verdict about the problem class."""

from pyspot.analysis.analyze import analyze
from pyspot.analysis.crosscheck import Crosscheck, crosscheck
from pyspot.analysis.result import Analysis

__all__ = ["Analysis", "Crosscheck", "analyze", "crosscheck"]
