"""How many instances and runs a study needs, from a pilot."""

from pyspot.planning.plan import plan
from pyspot.planning.result import Plan

__all__ = ["Plan", "plan"]
