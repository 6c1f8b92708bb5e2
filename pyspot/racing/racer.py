"""The race itself: ask it who is alive, and tell it their values on the next instance."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from pyspot.arrays import Floats, Ints
from pyspot.racing.rules import Judge


@dataclass(frozen=True)
class Rules:
    """The keywords of `race`."""

    test: str
    first_test: int
    confidence: float
    max_runs: int | None
    shuffle: int | None


class Step(NamedTuple):
    """A line of the log. `task` counts the instances so far, and `runs` the runs."""

    marker: str
    task: int
    alive: int
    best: str
    mean_best: float
    runs: int


class Racer:
    """The state of a race. It does not know where values come from.

    Attributes:
        steps: the log so far.
        skipped: the instances on which a candidate had no value.
        dropped_after: for each candidate, the task after which it was dropped, or 0.
    """

    def __init__(self, candidates: list[str], maximize: bool, rules: Rules) -> None:
        self._candidates, self._sign, self._rules = candidates, -1 if maximize else 1, rules
        self._judge = Judge(rules.test, 1 - rules.confidence)
        self._alive = np.arange(len(candidates))
        # Columns of dropped candidates are cut out, so that a step costs only as much as its survivors.
        self._costs, self._rounding = np.empty((16, len(candidates))), np.empty((16, len(candidates)))
        self._history: dict[str, Floats] = {}
        self.steps: list[Step] = []
        self.skipped: list[str] = []
        self.dropped_after = np.zeros(len(candidates), dtype=np.intp)
        self.runs = 0

    def ask(self) -> Ints:
        """The candidates that must run on the next instance. One alone has won."""
        return self._alive

    def can_afford(self, runs: int) -> bool:
        """Whether so many more runs stay within the limit."""
        return self._rules.max_runs is None or self.runs + runs <= self._rules.max_runs

    def tell(self, instance: str, values: Floats, rounding: Floats, runs: int) -> Step | None:
        """Take the values of those who were asked for, and drop the losers. With a NaN, the instance is skipped."""
        self.runs += runs
        if np.isnan(values).any():
            self.skipped.append(instance)
            return None
        self._history[instance] = np.full(len(self._candidates), np.nan)
        self._history[instance][self._alive] = values
        seen = len(self._history)
        if seen > len(self._costs):
            self._costs, self._rounding = np.tile(self._costs, (2, 1)), np.tile(self._rounding, (2, 1))
        self._costs[seen - 1], self._rounding[seen - 1] = self._sign * values, rounding
        testing = seen >= self._rules.first_test
        best, dropped = self._judge(self._costs[:seen], self._rounding[:seen], testing)
        leader, mean = self._candidates[self._alive[best]], self._sign * float(self._costs[:seen, best].mean())
        marker = "=" if testing else "x"
        if dropped.any():
            marker, self.dropped_after[self._alive[dropped]] = "-", seen
            self._alive = self._alive[~dropped]
            self._costs, self._rounding = self._costs[:, ~dropped], self._rounding[:, ~dropped]
        self.steps.append(Step(marker, seen, len(self._alive), leader, mean, self.runs))
        return self.steps[-1]

    def history(self) -> pd.DataFrame:
        """Each candidate's value on each instance, for as long as it ran."""
        instances = pd.Index(list(self._history), name="instance")
        return pd.DataFrame(list(self._history.values()), index=instances, columns=self._candidates)
