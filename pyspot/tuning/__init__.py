"""Tuning: propose configurations, run them, recommend one, and confirm it on unseen instances."""

from pyspot.tuning.irace import read_irace
from pyspot.tuning.parameters import Choice, Integer, Real
from pyspot.tuning.result import Tuning
from pyspot.tuning.tune import tune

__all__ = ["Choice", "Integer", "Real", "Tuning", "read_irace", "tune"]
