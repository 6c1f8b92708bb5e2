"""A race that makes its own runs."""

import numpy as np

from pyspot.arrays import Floats, Ints, rounding_of
from pyspot.data.failures import count_as_worst
from pyspot.experiment import Runner, Running
from pyspot.experiment.runner import block


class Live:
    """Each candidate runs on a fresh instance of the design. A task is the index of an instance."""

    def __init__(self, runner: Runner, options: Running) -> None:
        self.design, self._runner, self.options = runner.design, runner, options
        self.candidates = [configuration.name for configuration in self.design.configurations]
        self.maximize, self.scale = self.design.maximize, "value"
        self.tasks, self.failed = self.design.instance_count, 0
        self._worst = np.nan

    def name(self, task: int) -> str:
        """The instance of a task."""
        return self.design.instance_name(task)

    def runs(self, task: int, alive: Ints) -> int:
        """What a task costs."""
        return len(alive) * self.design.replicates

    def values(self, task: int, alive: Ints) -> tuple[Floats, Floats]:
        """Each candidate's mean, and its rounding. A failed run counts as the worst, and if all fail they tie."""
        runs = self._runner.evaluate(block(alive, [task], self.design.replicates))
        self.failed += int(np.isnan(runs).sum())
        if np.isnan(runs).all():
            runs[:] = self._worst
        elif np.isnan(runs).any():
            runs = count_as_worst(runs, np.zeros(len(runs), dtype=np.intp), self.maximize)
        self._worst = (np.fmin if self.maximize else np.fmax).reduce([self._worst, *runs])
        runs = np.ascontiguousarray(runs.reshape(-1, len(alive)).T)
        return runs.mean(axis=1), rounding_of(runs).max(axis=1)
