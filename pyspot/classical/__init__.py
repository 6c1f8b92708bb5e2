"""The tests of Chiarandini's lecture: parametric, on ranks and by permutation, with and without replicates."""

from pyspot.classical.result import Test
from pyspot.classical.test import test

__all__ = ["Test", "test"]
