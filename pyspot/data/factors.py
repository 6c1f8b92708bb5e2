"""Combinations of columns, such as the settings that make up a configuration."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from pyspot.arrays import Ints
from pyspot.data.names import encode


@dataclass(frozen=True, eq=False)
class Factors:
    """The combinations of some columns that occur. `levels` has a row for each, and `codes` points to those rows."""

    levels: pd.DataFrame
    codes: Ints

    @classmethod
    def of(cls, frame: pd.DataFrame, names: Sequence[str]) -> Self:
        """The combinations of these columns of names, in natural order."""
        codes = np.zeros(len(frame), dtype=np.intp)
        for name in names:
            level_codes, levels = encode(frame[name])
            codes = pd.factorize(codes * len(levels) + level_codes, sort=True)[0] if codes.any() else level_codes
        representative = np.empty(codes.max() + 1, dtype=np.intp)
        representative[codes] = np.arange(len(codes))
        return cls(frame[list(names)].iloc[representative].reset_index(drop=True), codes)

    @cached_property
    def labels(self) -> list[str]:
        """A name for each combination."""
        if not self.levels.shape[1]:
            return ["all"]
        return self.levels.iloc[:, 0].tolist() if self.levels.shape[1] == 1 else self.settings

    @cached_property
    def settings(self) -> list[str]:
        """Each combination as "name=level, name=level"."""
        rows = self.levels.itertuples(index=False, name=None)
        return [", ".join(f"{name}={level}" for name, level in zip(self.levels, row, strict=True)) for row in rows]

    @cached_property
    def crossed(self) -> bool:
        """Whether every combination of the levels occurs."""
        return math.prod(self.levels.nunique()) == len(self.levels)

    @cached_property
    def sizes(self) -> dict[str, int]:
        """The factors that vary, the slowest first. Unless all combinations occur, they count as one factor."""
        varying = {str(name): int(size) for name, size in self.levels.nunique().items() if size > 1}
        return varying if self.crossed else {"/".join(varying): len(self.levels)}
