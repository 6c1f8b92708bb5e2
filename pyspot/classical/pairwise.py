"""Tests of pairs. Each gives the columns difference, effect and an unadjusted p, or a simultaneous one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator

from pyspot.arrays import ROUNDING, Floats, Ints, divide
from pyspot.classical.overall import anova_table, tukey_terms
from pyspot.classical.sample import Sample
from pyspot.numerics.intervals import (
    Columns,
    Differences,
    differences,
    in_blocks,
    t_test_p,
    two_sample_df,
    unit_differences,
)
from pyspot.numerics.permutations import Synchronized, sign_flips
from pyspot.numerics.ranks import Friedman, sign_p, signed_rank
from pyspot.numerics.tukey import tukey


def _standardized(difference: Floats, deviation: Floats) -> Floats:
    return np.where(difference == 0, 0, divide(difference, deviation))


@dataclass(frozen=True, eq=False)
class Pairs:
    """The pairs (a[i], b[i]) of a sample, with a method for each test. A new test is a method and an entry below."""

    sample: Sample
    a: Ints
    b: Ints
    alpha: float
    model: str
    resamples: int
    rng: Generator

    @cached_property
    def _paired(self) -> Differences:
        return differences(self.sample.paired, self.a, self.b)

    def t(self) -> Columns:
        """Paired t tests."""
        found = self._paired
        effect = _standardized(found.mean, found.error * np.sqrt(found.shared))
        return {"difference": found.mean, "effect": effect, "p": t_test_p(found.mean, found.error, found.df)}

    def _unpaired(self) -> tuple[Floats, Floats, Floats]:
        """The differences of the means, and each algorithm's variance and size."""
        self.sample.require_complete("A test that ignores the instances")
        y, _, algorithm = self.sample.observations
        floor = ROUNDING * np.abs(y).max()
        sizes, y = np.bincount(algorithm).astype(float), y - y[0]
        means = np.bincount(algorithm, y) / sizes
        variances = divide(np.bincount(algorithm, (y - means[algorithm]) ** 2), sizes - 1)
        gaps = means[self.a] - means[self.b]
        return np.where(np.abs(gaps) <= floor, 0, gaps), np.where(variances <= floor**2, 0, variances), sizes

    def t_pooled(self) -> Columns:
        """t tests that ignore the instances, with one variance for all."""
        gaps, variances, sizes = self._unpaired()
        df = (sizes - 1).sum()
        deviation = np.sqrt(np.nansum(variances * (sizes - 1)) / df)
        p = t_test_p(gaps, deviation * np.sqrt(1 / sizes[self.a] + 1 / sizes[self.b]), df)
        return {"difference": gaps, "effect": _standardized(gaps, deviation), "p": p}

    def t_welch(self) -> Columns:
        """t tests that ignore the instances, with each algorithm's own variance."""
        gaps, variances, sizes = self._unpaired()
        both = np.array([self.a, self.b])
        parts = (variances / sizes)[both]
        p = t_test_p(gaps, np.sqrt(parts.sum(axis=0)), two_sample_df(parts, sizes[both] - 1))
        effect = _standardized(gaps, np.sqrt(variances[both].mean(axis=0)))
        return {"difference": gaps, "effect": effect, "p": p}

    def tukey(self) -> Columns:
        """Tukey's test on the residual of the F test's model."""
        residual = anova_table(self.sample, self.model).iloc[-1]
        gaps, unscaled = tukey_terms(self.sample, self.model, self.a, self.b)
        k, deviation = len(self.sample.cells.algorithms), np.sqrt(residual["mean_square"])
        columns = tukey(gaps, deviation * np.sqrt(unscaled), k, residual["df"], self.alpha)
        p = columns.pop("p")
        return {**columns, "effect": _standardized(gaps, deviation), "p": p}

    def _on_ranks(self, p: Callable[[Friedman, Ints, Ints], Floats]) -> Columns:
        self.sample.require_complete("A post-hoc test after Friedman's")
        test = self.sample.friedman
        gaps = (test.sums[self.a] - test.sums[self.b]) / (test.instances * test.replicates)
        effect = gaps / ((len(test.sums) - 1) * test.replicates)
        return {"difference": gaps, "effect": effect, "p": p(test, self.a, self.b)}

    def conover(self) -> Columns:
        """Conover's t tests on the ranks."""
        return self._on_ranks(Friedman.conover_p)

    def nemenyi(self) -> Columns:
        """Nemenyi's test on the ranks."""
        return self._on_ranks(Friedman.nemenyi_p)

    def wilcoxon(self) -> Columns:
        """Signed-rank tests of the differences."""
        table, rounding = (
            np.asfortranarray(values) for values in (self.sample.paired.table, self.sample.paired.rounding)
        )
        found = np.empty((3, len(self.a)))
        for block in in_blocks(len(self.a), len(table)):
            d, rounding = unit_differences(table, rounding, self.a[block], self.b[block])
            found[:, block] = divide(np.nansum(d, axis=1), (~np.isnan(d)).sum(axis=1)), *signed_rank(d, rounding)
        return {"difference": found[0], "effect": found[2], "p": found[1]}

    def sign(self) -> Columns:
        """Binomial tests of their signs."""
        found = self._paired
        p = np.where(found.shared > 0, sign_p(found.below, found.above), np.nan)
        return {"difference": found.mean, "effect": divide(found.above - found.below, found.shared), "p": p}

    def permutation(self) -> Columns:
        """Sign flips or, with replicates, synchronized permutations."""
        sample = self.sample
        if sample.replicated:
            gaps = tukey_terms(sample, "interaction", self.a, self.b)[0]
            effect = _standardized(gaps, np.sqrt(sample.cells.within_variance))
            p = Synchronized(sample.runs, self.resamples, self.rng).pairs(self.a, self.b)[0]
            return {"difference": gaps, "effect": effect, "p": p}
        p = sign_flips(sample.layout.table, sample.layout.rounding, self.a, self.b, self.resamples, self.rng)[0]
        return self.t() | {"p": np.where(self._paired.shared > 0, p, np.nan)}


@dataclass(frozen=True)
class Procedure:
    """A test of pairs, with the words for it and for its effect size."""

    run: Callable[[Pairs], Columns]
    name: str
    effect: str
    simultaneous: bool = False
    on_ranks: bool = False
    directed_by: str = "difference"  # the column whose sign says who won


_COHEN = "the difference in standard deviations (Cohen's d)"
_RANK_SHARE = "the difference as a share of the largest possible one"
PAIRWISE = {
    "t": Procedure(Pairs.t, "paired t tests", _COHEN),
    "t-pooled": Procedure(Pairs.t_pooled, "t tests with a pooled variance", _COHEN),
    "t-welch": Procedure(Pairs.t_welch, "Welch's t tests", _COHEN),
    "tukey": Procedure(Pairs.tukey, "Tukey's test", _COHEN, simultaneous=True),
    "conover": Procedure(Pairs.conover, "Conover's post-hoc tests", _RANK_SHARE, on_ranks=True),
    "nemenyi": Procedure(Pairs.nemenyi, "Nemenyi's test", _RANK_SHARE, simultaneous=True, on_ranks=True),
    "wilcoxon": Procedure(
        Pairs.wilcoxon, "Wilcoxon signed-rank tests", "the rank-biserial correlation", directed_by="effect"
    ),
    "sign": Procedure(
        Pairs.sign, "sign tests", "the share of positive less that of negative differences", directed_by="effect"
    ),
    "permutation": Procedure(Pairs.permutation, "permutation tests", _COHEN),
}
