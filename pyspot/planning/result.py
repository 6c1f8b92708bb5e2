"""What `plan` returns."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pyspot.document import Document, Section, Table, number, percent, records
from pyspot.errors import counted
from pyspot.planning.pilot import Pilot
from pyspot.version import __version__


@dataclass(frozen=True, eq=False, repr=False)
class Plan(Document):
    """The first row of `designs` is the plan. `power_of(instances, replicates)` gives the power of any other."""

    title = "Plan of a study"

    pilot: Pilot
    difference: float
    target: float
    alpha: float
    max_runs: int | None
    instance_cost: float
    designs: pd.DataFrame
    uncertainty: pd.DataFrame
    power_of: Callable[[int, int], float]

    @property
    def instances(self) -> int:
        return int(self.designs["instances"].iloc[0])

    @property
    def replicates(self) -> int:
        return int(self.designs["replicates"].iloc[0])

    @property
    def runs(self) -> int:
        return int(self.designs["runs"].iloc[0])

    @property
    def power(self) -> float:
        return float(self.designs["power"].iloc[0])

    @cached_property
    def curves(self) -> pd.DataFrame:
        """Power by instances, for the planned replicates and one other number of them."""
        step = self.pilot.groups
        sizes = np.unique([*np.linspace(2, 2 * self.instances / step, 9).astype(int) * step, self.instances])
        others = [5 if self.replicates == 1 else 1] * self.pilot.replicated
        rows = [(r, n, self.power_of(n, r)) for r in (self.replicates, *others) for n in sizes.tolist()]
        return pd.DataFrame(rows, columns=["replicates", "instances", "power"])

    def _summary(self) -> str:
        pilot = self.pilot
        who = "two algorithms" if len(pilot.factors) == 1 else "two levels of any one factor"
        return (
            f"Run each of the {pilot.algorithms:,} algorithms "
            f"{'once' if self.replicates == 1 else f'{self.replicates} times'} on each of {self.instances:,} "
            f"{pilot.units}: {counted(self.runs, 'run')} in all. The global test at the level {self.alpha:g} then "
            f"detects a difference of {number(self.difference)} in {pilot.scale} between {who} with a power of "
            f"{percent(self.power)}."
        )

    def sections(self) -> list[Section]:
        pilot, (low, _, high) = self.pilot, self.uncertainty.itertuples()
        verdict = [self._summary()]
        if self.power < self.target:
            verdict.append(f"That falls short of {percent(self.target)}.")
        if not pilot.replicated:
            verdict.append("The pilot has no replicates that vary, so it cannot show what further ones would gain.")
        elif self.replicates == 1 and not self.instance_cost:
            verdict.append("While instances are free, one run on each is the best use of any number of runs.")
        verdict.append(
            f"The pilot had {pilot.size:,} {pilot.units}. Within the 95% interval of its variance, the power lies "
            f"between {percent(high[2])} and {percent(low[2])}, and a power of {percent(self.target)} needs "
            f"{low[3]:,.0f} to {high[3]:,.0f} {pilot.units}."
        )
        designs = self.designs if self.instance_cost else self.designs.drop(columns="cost")
        rows = [(factor.name, factor.levels, factor.interaction, factor.residual) for factor in pilot.factors]
        variances = pd.DataFrame(rows, columns=["factor", "levels", "interaction", "residual"])
        shares = {"power": percent}
        note = "ANOVA estimates for one level's mean on one instance, with one run per cell."
        tables = [
            Table("Designs", designs, "The plan first, then the nearest alternatives.", shares),
            Table("Uncertainty of the pilot", self.uncertainty, "", shares),
            Table("Variances of the pilot", variances, note),
        ]
        return [Section("Verdict", [*verdict]), Section("Designs", [*tables])]

    def methods(self) -> str:
        return (
            f"The size of the study was planned with pyspot {__version__} from the variance components of a pilot on "
            f"{self.pilot.size:,} {self.pilot.units}. With {self.instances:,} {self.pilot.units} and "
            f"{counted(self.replicates, 'run')} on each, the rotation test at the level {self.alpha:g} has a power of "
            f"{percent(self.power)} for a difference of {number(self.difference)} in {self.pilot.scale} between two "
            "algorithms when the others lie midway."
        )

    def to_dict(self) -> dict[str, Any]:
        summary = {"instances": self.instances, "replicates": self.replicates, "power": self.power, "runs": self.runs}
        return {**summary, "designs": records(self.designs), "uncertainty": records(self.uncertainty)}
