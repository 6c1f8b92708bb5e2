"""Designs, and the runner that turns one into results."""

from pyspot.experiment.design import Design
from pyspot.experiment.run import run
from pyspot.experiment.runner import Runner, Running
from pyspot.experiment.study import read_study
from pyspot.experiment.variants import grid

__all__ = ["Design", "Runner", "Running", "grid", "read_study", "run"]
