"""The power, the cost and the size of designs."""

import bisect
import math
from dataclasses import dataclass

from pyspot.numerics.basis import FEWEST_FOR_RANKS
from pyspot.planning import resampling
from pyspot.planning.pilot import Pilot, PilotFactor
from pyspot.planning.power import f_power, noncentrality, rotation_power

MAX_INSTANCES = 10_000_000


@dataclass(frozen=True)
class Planner:
    """`side` takes the pilot at the most (0) or the least (1) favourable end of its 95% interval."""

    pilot: Pilot
    difference: float
    alpha: float
    instance_cost: float
    side: int | None = None

    def power(self, instances: int, replicates: int, *, rough: bool = False) -> float:
        """For the factor whose effect is the hardest to see. A `rough` power is the F test's, and is quick."""
        return min(self._power_for(factor, instances, replicates, rough) for factor in self.pilot.factors)

    def _power_for(self, factor: PilotFactor, instances: int, replicates: int, rough: bool) -> float:
        deviations = self.pilot.deviations
        if deviations is None:
            variance = factor.variance(replicates)
            if self.side is not None:
                variance = factor.variance_limits(replicates, 0.05)[self.side]
            signal = noncentrality(instances, self.difference, variance)
        else:
            most_instances, most_cells = resampling.MOST_SIMULATED
            is_small = instances <= most_instances and instances * self.pilot.algorithms <= most_cells
            if is_small and self.side is None and not rough:
                return resampling.simulated_power(
                    deviations, factor.name, self.difference, instances, replicates, self.alpha
                )
            signals = resampling.signal(deviations, factor.name, self.difference, replicates)
            signal = instances * signals[0 if self.side is None else self.side + 1]
        test = f_power if rough else rotation_power
        return test(factor.levels, instances - self.pilot.groups, signal, self.alpha)

    @property
    def fewest(self) -> int:
        """The instances of the smallest study. Each group needs two, and ranks need six in all."""
        groups = self.pilot.groups
        return groups * max(2, math.ceil(FEWEST_FOR_RANKS / groups) if self.pilot.deviations else 0)

    def runs(self, instances: int, replicates: int) -> int:
        """Of all algorithms together."""
        return round(instances * replicates * self.pilot.algorithms * self.pilot.runs_per_unit)

    def cost(self, instances: int, replicates: int) -> float:
        """In runs."""
        return self.runs(instances, replicates) + instances * self.instance_cost

    def needed(self, power: float, replicates: int, simulate: bool = True) -> int | None:
        """The fewest instances, with equally many at each level of the features."""
        sizes = range(self.fewest, MAX_INSTANCES + 1, self.pilot.groups)
        place = bisect.bisect_left(sizes, power, key=lambda n: self.power(n, replicates, rough=True))
        while simulate and place < len(sizes) and self.power(sizes[place], replicates) < power:
            place += 1  # the rotation test needs a few more than the F test
        return sizes[place] if place < len(sizes) else None

    def affordable(self, max_runs: int, replicates: int) -> int | None:
        """The most instances that so many runs pay for."""
        each = replicates * self.pilot.algorithms * self.pilot.runs_per_unit + self.instance_cost
        count = int(max_runs / each / self.pilot.groups + 1e-9) * self.pilot.groups
        return count if count >= self.fewest else None
