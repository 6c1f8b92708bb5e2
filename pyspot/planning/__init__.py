"""How many instances and runs a study needs, from a pilot."""

from pyspot.planning.result import Plan
from pyspot.planning.steps import plan

__all__ = ["Plan", "plan"]
