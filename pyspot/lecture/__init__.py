"""The tests of Chiarandini's lecture: parametric, on ranks and by permutation, with and without replicates."""

from pyspot.lecture.result import Test
from pyspot.lecture.steps import test

__all__ = ["Test", "test"]
