"""The kinds of parameter, and their coordinates: 0 to 1 for a number, and the position of a choice's value."""

import math
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from pyspot.arrays import Floats
from pyspot.errors import InputError, check_choice, listing
from pyspot.tuning.conditions import condition

When = str | Mapping[str, Any] | None


def is_number(value: object) -> bool:
    """Whether it is a finite number, and no truth value."""
    return isinstance(value, numbers.Real) and not isinstance(value, bool) and math.isfinite(value)


@dataclass(frozen=True)
class _Number:
    low: float
    high: float
    _: KW_ONLY
    log: bool = False
    when: When = None
    default: float | None = None

    def __post_init__(self) -> None:
        if not (is_number(self.low) and is_number(self.high) and self.low < self.high):
            raise InputError(f"A range needs two finite numbers, the lower first, not {self.low!r} and {self.high!r}.")
        check_choice("value of log", self.log, (False, True))
        if self.log and self.low <= 0:
            raise InputError(f"A range on a log scale must start above 0, not at {self.low}.")
        if self.default is not None and not self.holds(self.default):
            raise InputError(f"The default {self.default!r} is not among the values, {self.describe()}.")
        if self.when is not None:
            condition(self.when)

    def _ends(self) -> tuple[float, float]:
        return self.low, self.high

    def holds(self, value: Any) -> bool:
        """Whether the parameter can take this value."""
        return is_number(value) and self.low <= value <= self.high

    def describe(self) -> str:
        """Its values in words."""
        return f"{self.low:.12g} to {self.high:.12g}{', log scale' if self.log else ''}"

    def coordinate(self, values: Any) -> Floats:
        """Where these values lie on the parameter's scale."""
        low, high = self._ends()
        values = np.asarray(values, dtype=float)
        return np.asarray(np.log(values / low) / math.log(high / low) if self.log else (values - low) / (high - low))

    def unrounded(self, coordinates: Any) -> Any:
        """The inverse of `coordinate`, for one number or an array."""
        low, high = self._ends()
        return low * (high / low) ** coordinates if self.log else low + (high - low) * coordinates

    def numbers(self, coordinates: Any) -> Floats:
        """The values that are run for these coordinates."""
        raise NotImplementedError

    def at(self, quantiles: Floats) -> Floats:
        """The coordinates of the values at these quantiles of the range."""
        return self.coordinate(self.numbers(quantiles))


@dataclass(frozen=True)
class Real(_Number):
    """A parameter that takes any number in a range. Values are rounded to a thousandth of the range, or finer.

    Args:
        low, high: the ends of the range, which belong to it.
        log: search on a log scale, for a parameter whose order of magnitude matters.
        when: the condition under which it is active: {"cooling": ["geometric"]}, or text such as "size > 2".
        default: the value to compare the winner with, in place of the algorithm's own.

    Examples:
        >>> Real(0.01, 100, log=True).describe()
        '0.01 to 100, log scale'
    """

    def numbers(self, coordinates: Any) -> Floats:
        """Rounded, so that the winner is short enough to print in full."""
        values = self.unrounded(coordinates)
        width = values * math.log(self.high / self.low) if self.log else self.high - self.low
        step = 10.0 ** np.floor(np.log10(width / 1000))
        rounded = np.clip(np.round(values / step) * step, self.low, self.high)
        return np.where(coordinates <= 0, self.low, np.where(coordinates >= 1, self.high, rounded))

    def value(self, coordinate: float) -> float:
        """The value at a coordinate that `at` or `coordinate` gave."""
        value = float(self.unrounded(coordinate))
        decimals = 12 - math.floor(math.log10(value if self.log else self.high - self.low))
        return float(min(max(round(value, decimals) + 0.0, self.low), self.high))


@dataclass(frozen=True)
class Integer(_Number):
    """A parameter that takes the whole numbers in a range.

    Args:
        low, high: the ends of the range, which belong to it.
        log: search on a log scale, for a parameter whose order of magnitude matters.
        when: the condition under which it is active: {"cooling": ["geometric"]}, or text such as "size > 2".
        default: the value to compare the winner with, in place of the algorithm's own.

    Examples:
        >>> Integer(1, 500).holds(2.5)
        False
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.low % 1 or self.high % 1:
            raise InputError(f"An integer's range needs whole numbers, not {self.low} and {self.high}.")

    def _ends(self) -> tuple[float, float]:
        return self.low - 0.5, self.high + 0.5  # so that the ends are drawn as often as their neighbours

    def holds(self, value: Any) -> bool:
        """Whether the parameter can take this value."""
        return super().holds(value) and value % 1 == 0

    def numbers(self, coordinates: Any) -> Floats:
        """The nearest whole numbers."""
        return np.asarray(np.clip(np.round(self.unrounded(coordinates)), self.low, self.high))

    def value(self, coordinate: float) -> int:
        """The value at a coordinate."""
        return int(min(max(round(float(self.unrounded(coordinate))), self.low), self.high))


@dataclass(frozen=True)
class Choice:
    """A parameter that takes one of some values, which have no order.

    Args:
        values: texts, numbers, truth values or None.
        when: the condition under which it is active: {"cooling": ["geometric"]}, or text such as "size > 2".
        default: the value to compare the winner with, in place of the algorithm's own.

    Examples:
        >>> Choice(["geometric", "linear"]).describe()
        'geometric or linear'
    """

    values: Sequence[Any]
    _: KW_ONLY
    when: When = None
    default: Any = None

    def __post_init__(self) -> None:
        if not isinstance(self.values, list | tuple | range | np.ndarray) or not len(self.values):
            raise InputError(f"A choice needs a list of values, not {self.values!r}.")
        values = tuple(value.item() if isinstance(value, np.generic) else value for value in self.values)
        object.__setattr__(self, "values", values)
        for value in values:
            if not isinstance(value, str | int | float | None) or value != value:
                raise InputError(f"A choice is among texts, numbers, truth values and None. Give {value!r} a name.")
            if values.count(value) > 1:
                raise InputError(f"The choice lists {value!r} twice.")
        if self.default is not None:
            check_choice("default", self.default, values)
        if self.when is not None:
            condition(self.when)

    def holds(self, value: Any) -> bool:
        """Whether the parameter can take this value."""
        return isinstance(value, str | numbers.Real | np.bool_ | None) and value in self.values

    def describe(self) -> str:
        """Its values in words."""
        return listing(self.values, 12, last="or")

    def coordinate(self, value: Any) -> float:
        """The position of a value."""
        return float(self.values.index(value))

    def at(self, quantiles: Floats) -> Floats:
        """The positions at these quantiles."""
        return np.minimum(np.floor(quantiles * len(self.values)), len(self.values) - 1)

    def value(self, coordinate: float) -> Any:
        """The value at a position."""
        return self.values[int(coordinate)]


Parameter = Real | Integer | Choice
