"""The best value so far of many runs, as a function of their evaluations."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np

from pyspot.arrays import Bools, Floats, Ints

MOST_POINTS = 1_000  # a run with more improvements keeps only those that `essential` marks
TARGETS_PER_DECADE = 5


def is_round(budgets: Floats, dimensions: Any) -> Bools:
    """Budgets with two significant digits, or with one for each dimension."""
    return np.asarray(next_round(budgets, dimensions) == budgets)


def next_round(budgets: Floats, dimensions: Any) -> Floats:
    """The smallest round budget that is not below each of these."""

    def rounded_up(numbers: Floats, digits: int) -> Floats:
        unit = 10.0 ** np.maximum(np.floor(np.log10(np.maximum(numbers, 1))) + 1 - digits, 0)
        return np.asarray(np.ceil(numbers / unit) * unit)

    return np.asarray(np.fmin(rounded_up(budgets, 2), rounded_up(budgets / dimensions, 1) * dimensions))


def standard_target(step: Any) -> Any:
    """COCO's targets are the powers of 10 in fifths of a decade. This is the one of a whole number of fifths."""
    return 10.0 ** (step / TARGETS_PER_DECADE)


_STANDARD_TARGETS = standard_target(np.arange(-20 * TARGETS_PER_DECADE, 20 * TARGETS_PER_DECADE + 1))


def is_standard(targets: Floats) -> Bools:
    """Which of these are standard targets, to which a thinned trace keeps its exact times."""
    nearest = _STANDARD_TARGETS[_STANDARD_TARGETS[:-1].searchsorted(targets * (1 - 1e-14))]
    return np.asarray(np.abs(targets - nearest) <= 1e-14 * nearest)


def essential(points: Floats, dimension: int) -> Bools:
    """Of one run's rows (evaluation, value), those that decide a round budget or first reach a standard target."""
    evaluations, values = points.T
    decides_budget = np.append(next_round(evaluations[:-1], dimension) < evaluations[1:], True)
    first = np.zeros(len(points), dtype=bool)
    for reached in (
        np.searchsorted(_STANDARD_TARGETS, np.minimum.accumulate(values)),
        np.searchsorted(_STANDARD_TARGETS, np.maximum.accumulate(values), "right"),
    ):
        first |= np.diff(reached, prepend=-1) != 0
    return np.asarray(decides_budget | first)


def encode(points: Floats, bounds: Ints, thinned: Bools) -> list[bytes]:
    """Rows (evaluation, value) as little-endian doubles, for the runs whose rows lie between these bounds.

    A negative first evaluation says that a run's rows were thinned out.
    """
    points = points.astype("<f8", order="C")
    firsts = bounds[:-1][thinned]
    points[firsts, 0] = -np.maximum(points[firsts, 0], 1)
    encoded = points.tobytes()
    return [encoded[start:end] for start, end in pairwise((16 * bounds).tolist())]


@dataclass(frozen=True, eq=False)
class Traces:
    """Step functions, one for each run. Run i has the points from `starts[i]` up to `starts[i + 1]`.

    Attributes:
        evaluations, values: at each of these evaluations, which rise within a run, that value became the best.
        lengths: the evaluations that each run made in all.
        dimensions: of each run's instance, or NaN.
        thinned: the runs that are exact only at round budgets and standard targets.
    """

    starts: Ints
    evaluations: Floats
    values: Floats
    lengths: Floats
    dimensions: Floats
    thinned: Bools

    @classmethod
    def of(cls, sizes: Any, evaluations: Any, values: Any, lengths: Any, dimensions: Any) -> Self:
        """From the number of points of each run, and all points in a row."""
        starts = np.concatenate([[0], np.cumsum(sizes)]).astype(np.intp)
        filled = np.diff(starts) > 0
        thinned, last = np.zeros(len(filled), dtype=bool), np.zeros(len(filled))
        thinned[filled] = evaluations[starts[:-1][filled]] < 0
        evaluations = np.abs(evaluations) if thinned.any() else evaluations
        last[filled] = evaluations[starts[1:][filled] - 1]
        lengths = np.fmax(np.asarray(lengths, dtype=float), last)
        return cls(starts, evaluations, values, lengths, np.asarray(dimensions, dtype=float), thinned)

    @classmethod
    def decode(cls, encoded: Sequence[bytes | None], lengths: Any, dimensions: Any) -> Self:
        """From what `encode` wrote for each run, or None for a run without a trace."""
        points = np.frombuffer(b"".join(filter(None, encoded)), dtype="<f8").reshape(-1, 2)
        sizes = [len(trace) // 16 if trace else 0 for trace in encoded]
        return cls.of(sizes, points[:, 0], points[:, 1], lengths, dimensions)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The runs of all parts in turn."""
        sizes = np.concatenate([part.sizes for part in parts])
        fields = ("evaluations", "values", "lengths", "dimensions", "thinned")
        arrays = [np.concatenate([getattr(part, name) for part in parts]) for name in fields]
        return cls(np.concatenate([[0], np.cumsum(sizes)]), *arrays)

    @property
    def sizes(self) -> Ints:
        """The number of points of each run."""
        return np.diff(self.starts)

    @cached_property
    def owners(self) -> Ints:
        """The run of each point."""
        return np.repeat(np.arange(len(self.lengths)), self.sizes)

    def take(self, runs: Ints) -> Self:
        """These runs, in this order."""
        if len(runs) == len(self.lengths) and (runs == np.arange(len(runs))).all():
            return self
        sizes = self.sizes[runs]
        starts = np.concatenate([[0], np.cumsum(sizes)])
        points = np.repeat(self.starts[runs] - starts[:-1], sizes)
        points += np.arange(len(points))
        described = self.lengths[runs], self.dimensions[runs], self.thinned[runs]
        return type(self)(starts, self.evaluations[points], self.values[points], *described)

    def at(self, budgets: Floats, unit: Floats | None = None) -> Floats:
        """[run, budget]: the best value after each of these rising budgets, times each run's `unit`.

        It is NaN before a run's first point. A run that ended earlier keeps its last value.
        """
        runs, count = len(self.lengths), len(budgets) + 1
        spent = self.evaluations if unit is None else self.evaluations / unit[self.owners]
        first_budget = np.searchsorted(budgets * (1 + 1e-14), spent)
        passed = np.bincount(self.owners * count + first_budget, minlength=runs * count).reshape(runs, count)
        passed = passed[:, :-1].cumsum(axis=1)
        found = np.append(self.values, np.nan)[np.where(passed > 0, self.starts[:-1, None] + passed - 1, -1)]
        return np.asarray(found)

    def until(self, limits: Floats | float) -> Self:
        """The runs as if each had ended at its limit."""
        lengths = np.minimum(self.lengths, limits)
        kept = self.evaluations <= lengths[self.owners]
        starts = np.append(0, np.cumsum(kept))[self.starts]
        return type(self)(starts, self.evaluations[kept], self.values[kept], lengths, self.dimensions, self.thinned)

    def times_to(self, target: Floats | float, sign: float) -> Floats:
        """Each run's first evaluation whose value is as good as the target, or as its own, or else infinity.

        Times `sign`, lower is better.
        """
        times = np.full(len(self.lengths), np.inf)
        reached = sign * self.values <= np.broadcast_to(sign * target, times.shape)[self.owners]
        np.minimum.at(times, self.owners[reached], self.evaluations[reached])
        return times
