"""Designs, and the runner that turns one into results."""

from pyspot.experiment.design import Design, grid
from pyspot.experiment.runner import Runner, run
from pyspot.experiment.study import read_study

__all__ = ["Design", "Runner", "grid", "read_study", "run"]
