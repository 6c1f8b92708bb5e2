"""Algorithms. One takes an instance, a budget and a random generator, and returns an outcome."""

from pyspot.algorithms.es import ES
from pyspot.algorithms.function import RandomSearch
from pyspot.algorithms.objective import Objective
from pyspot.algorithms.program import Program
from pyspot.algorithms.runs import Outcome

__all__ = ["ES", "Objective", "Outcome", "Program", "RandomSearch"]
