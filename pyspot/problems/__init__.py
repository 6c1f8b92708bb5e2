"""Problem classes. A class is a function that draws an instance from a random generator."""

from pyspot.problems.bbob import BBOB
from pyspot.problems.instance import Instance
from pyspot.problems.landscapes import GaussianLandscapes
from pyspot.problems.natural import FittedSeries, PerturbedSeries, smoothing_task
from pyspot.problems.pool import Pool
from pyspot.problems.timeseries import TimeSeries

__all__ = [
    "BBOB",
    "FittedSeries",
    "GaussianLandscapes",
    "Instance",
    "PerturbedSeries",
    "Pool",
    "TimeSeries",
    "smoothing_task",
]
