"""Which runs belong together: by algorithm, by instance, and by the unit that was sampled."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pyspot.arrays import Bools, Floats, Ints
from pyspot.data import Cells
from pyspot.errors import counted
from pyspot.numerics.strata import means_by

ALL = "all"
MOST_LEVELS = 12  # of the features, for curves of their own


@dataclass(frozen=True, eq=False)
class Sample:
    """The runs of `cells`. `family` names the column that groups their instances, if there is one."""

    cells: Cells
    family: str | None

    @cached_property
    def units(self) -> Ints:
        """Each instance's unit: its family, or else itself."""
        return self.cells.families.codes if self.cells.families else np.arange(len(self.cells.instances))

    @property
    def size(self) -> int:
        """The number of units."""
        return int(self.units.max()) + 1

    @property
    def plural(self) -> str:
        """What the units are called."""
        return {None: "instances", "function": "functions"}.get(self.family, "families")

    def count(self) -> str:
        """The units in words."""
        return counted(self.size, {"families": "family"}.get(self.plural, self.plural[:-1]), self.plural)

    @cached_property
    def common(self) -> Bools:
        """The instances on which every algorithm ran."""
        return np.asarray(self.cells.observed.all(axis=1))

    @property
    def feature_levels(self) -> list[str]:
        """The name of each combination of the features."""
        return self.cells.features.settings if len(self.cells.features.levels) > 1 else [ALL]

    def levels(self) -> dict[str, Bools]:
        """The common instances: all of them, and those at each level of the features."""
        features, levels = self.cells.features, {ALL: self.common}
        if 1 < len(features.levels) <= MOST_LEVELS:
            levels |= {name: self.common & (features.codes == code) for code, name in enumerate(features.settings)}
        return {name: instances for name, instances in levels.items() if instances.any()}

    def cell_sums(self, values: Floats | Bools) -> Floats:
        """[instance, algorithm]: the sums of one number for each run."""
        counts = self.cells.counts
        return np.bincount(self.cells.run_cells, values, counts.size).reshape(counts.shape).astype(float)

    def cell_means(self, values: Floats | Bools) -> Floats:
        """[instance, algorithm]: the means of one number for each run, or NaN without a run."""
        return self.cell_sums(values) / np.where(self.cells.observed, self.cells.counts, np.nan)

    def unit_means(self, table: Floats, instances: Bools) -> Floats:
        """[unit, ...]: the means of a table [instance, ...] over the marked instances of each unit that has any."""
        rows = table[instances]
        units = np.unique(self.units[instances], return_inverse=True)[1]
        return means_by(rows.reshape(len(rows), -1), units).reshape(-1, *table.shape[1:])
