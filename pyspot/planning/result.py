"""What `plan` returns."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pyspot.document import Document, Section, Table, number, percent, records
from pyspot.errors import counted
from pyspot.numerics.basis import FEWEST_FOR_RANKS
from pyspot.planning.pilot import Pilot
from pyspot.version import __version__


@dataclass(frozen=True, eq=False, repr=False)
class Plan(Document):
    """The size of a study.

    Attributes:
        designs: the plan, and then the nearest alternatives.
        uncertainty: the power and the instances needed at both ends of what the pilot leaves open.
        power_of: gives the power of any (instances, replicates).
    """

    title = "Plan of a study"

    read: str
    page_title: str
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
        """How many to draw, over all levels of the features."""
        return int(self.designs["instances"].iloc[0])

    @property
    def replicates(self) -> int:
        """Runs of each algorithm on each instance."""
        return int(self.designs["replicates"].iloc[0])

    @property
    def runs(self) -> int:
        """In all."""
        return int(self.designs["runs"].iloc[0])

    @property
    def power(self) -> float:
        """Of the planned design."""
        return float(self.designs["power"].iloc[0])

    @cached_property
    def curves(self) -> pd.DataFrame:
        """Power by instances, for the planned replicates and one other number of them."""
        step = self.pilot.groups
        sizes = np.unique(
            [
                *np.linspace(
                    min(FEWEST_FOR_RANKS if self.pilot.deviations else 2, self.instances), 2 * self.instances / step, 9
                ).astype(int)
                * step,
                self.instances,
            ]
        )
        others = [5 if self.replicates == 1 else 1] if self.pilot.replicated and not self.pilot.deviations else []
        rows = [(r, n, self.power_of(n, r)) for r in (self.replicates, *others) for n in sizes.tolist()]
        return pd.DataFrame(rows, columns=["replicates", "instances", "power"])

    @property
    def basis(self) -> str:
        """What the analysis is expected to rest on: "means" or "ranks"."""
        return "ranks" if self.pilot.deviations else "means"

    def heading(self) -> str:
        """The title of the page."""
        return self.page_title

    def opening(self) -> str:
        """What was read."""
        return self.read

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
        """The plan, its alternatives and its uncertainty."""
        pilot, (low, _, high) = self.pilot, self.uncertainty.itertuples()
        verdict = [self._summary()]
        if self.power < self.target:
            verdict.append(f"That falls short of {percent(self.target)}.")
        if pilot.deviations:
            cause = "As asked," if pilot.deviations.always_ranks else "The pilot is not normal, so"
            verdict.append(f"{cause} the analysis will rest on ranks. The power comes from the pilot's own deviations.")
            if (np.diff(np.sort(pilot.deviations.rows), axis=1) == 0).mean() > 0.25:
                verdict.append(
                    "The pilot has many ties. The plan takes the difference to break every one, however small."
                )
        if not pilot.replicated:
            verdict.append("The pilot has no replicates that vary, so it cannot show what further ones would gain.")
        elif self.replicates == 1 and not self.instance_cost:
            verdict.append("While instances are free, one run on each is the best use of any number of runs.")
        verdict.append(
            f"The pilot had {pilot.size:,} {pilot.units}. With {'roughly ' if pilot.deviations else ''}95% confidence, "
            "the power lies "
            f"between {percent(high[2])} and {percent(low[2])}, and a power of {percent(self.target)} needs "
            f"{low[3]:,.0f} {'or more' if math.isinf(high[3]) else f'to {high[3]:,.0f}'} {pilot.units}."
        )
        designs = self.designs if self.instance_cost else self.designs.drop(columns="cost")
        rows = [(factor.name, factor.levels, factor.interaction, factor.residual) for factor in pilot.factors]
        variances = pd.DataFrame(rows, columns=["factor", "levels", "interaction", "residual"])
        shares = {"power": percent}
        note = "ANOVA estimates for one level's mean on one instance, with one run per cell."
        tables = [
            Table("Designs", designs, "The plan first, then the nearest alternatives.", shares),
            Table("Uncertainty of the pilot", self.uncertainty, "", shares, headers={"variance": "scatter at its"}),
        ]
        if not pilot.deviations:
            tables.append(Table("Variances of the pilot", variances, note))
        return [Section("Verdict", [*verdict]), Section("Details", [*tables])]

    def methods(self) -> str:
        """How the size was chosen, as a paragraph for a paper."""
        source = "resampled deviations" if self.pilot.deviations else "variance components"
        return (
            f"The size of the study was planned with pyspot {__version__} from the {source} of a pilot on "
            f"{self.pilot.size:,} {self.pilot.units}. With {self.instances:,} {self.pilot.units} and "
            f"{counted(self.replicates, 'run')} on each, "
            f"the rotation test (Langsrud 2005) on {self.basis} at the level {self.alpha:g} has a power of "
            f"{percent(self.power)} for a difference of {number(self.difference)} in {self.pilot.scale} between two "
            "algorithms when the others lie midway."
        )

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        summary = {"instances": self.instances, "replicates": self.replicates, "power": self.power, "runs": self.runs}
        return {
            "read": self.read,
            **summary,
            "basis": self.basis,
            "designs": records(self.designs),
            "uncertainty": records(self.uncertainty),
        }
