"""The budgets at which runs are compared."""

import math
from collections.abc import Sequence

import numpy as np

from pyspot.arrays import Floats

ONE_DIGIT = (1, 2, 3, 4, 5, 6, 7, 8, 9)
TWO_DIGITS = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9)


def round_numbers(first: float, last: float, digits: Sequence[float]) -> Floats:
    """The numbers with these digits from `first` on, and `last` itself.

    >>> round_numbers(0.75, 2.2, TWO_DIGITS).tolist()
    [0.8, 0.9, 1.0, 1.2, 1.5, 2.0, 2.2]
    """
    powers = range(math.floor(math.log10(first)), math.floor(math.log10(last)) + 1)
    numbers = [float(f"{digit}e{power}") for power in powers for digit in digits]
    return np.array([*(number for number in numbers if first <= number < last), last])
