"""Who leads and who is dropped, from costs [instance, candidate] of the candidates that are alive."""

import numpy as np

from pyspot.arrays import Bools, Floats
from pyspot.data.ranking import midranks
from pyspot.numerics.adjust import adjust_p
from pyspot.numerics.intervals import differences, t_test_p, unit_differences
from pyspot.numerics.layout import Layout
from pyspot.numerics.ranks import Friedman, signed_rank

TESTS = {
    "friedman": "Friedman test",
    "t-holm": "paired t tests with Holm's adjustment",
    "t-bonferroni": "paired t tests with Bonferroni's adjustment",
    "t-none": "paired t tests without adjustment",
}


class Judge:
    """The test of one race. It keeps the rank sums from step to step, as long as nobody is dropped."""

    def __init__(self, test: str, alpha: float) -> None:
        self._test, self._alpha = test, alpha
        self._sums, self._squares, self._ranked = np.empty(0), 0.0, 0

    def __call__(self, costs: Floats, rounding: Floats, testing: bool) -> tuple[int, Bools]:
        """The position of the best candidate, and which candidates to drop."""
        if self._test == "friedman":
            return self._by_ranks(costs, rounding, testing)
        k = costs.shape[1]
        best, dropped = int((costs - costs[:, :1]).sum(axis=0).argmin()), np.zeros(k, dtype=bool)
        if testing:
            others = np.delete(np.arange(k), best)
            layout = Layout.plain(costs, rounding)
            found = differences(layout, others, np.full(k - 1, best))
            p = adjust_p(t_test_p(found.mean, found.error, found.df), self._test.removeprefix("t-"))
            dropped[others] = p < self._alpha
        return best, dropped

    def _by_ranks(self, costs: Floats, rounding: Floats, testing: bool) -> tuple[int, Bools]:
        n, k = costs.shape
        if len(self._sums) != k:  # the survivors are ranked afresh
            self._sums, self._squares, self._ranked = np.zeros(k), 0.0, 0
        new = Friedman.of(midranks(costs[self._ranked :], rounding[self._ranked :])[:, :, None])
        self._sums, self._squares, self._ranked = self._sums + new.sums, self._squares + new.squares, n
        best, dropped = int(self._sums.argmin()), np.zeros(k, dtype=bool)
        if k == 2:
            p, excess = signed_rank(*unit_differences(costs, rounding, np.array([0]), np.array([1])), exact=False)
            best = int(excess[0] > 0)
            dropped[1 - best] = testing and p[0] < self._alpha
        elif testing and (test := Friedman(self._sums, self._squares, n, 1)).p < self._alpha:
            dropped = self._sums - self._sums[best] > test.least_significant_difference(self._alpha)
        return best, dropped
