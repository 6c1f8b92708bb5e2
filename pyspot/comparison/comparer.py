"""From a table of means or ranks to its Comparison."""

from dataclasses import dataclass

import numpy as np

from pyspot.arrays import Floats, Ints
from pyspot.comparison.pairs import RANKS, Comparison, named_frame, pair_indices, respecting
from pyspot.comparison.sampling import Units, best_first
from pyspot.errors import InputError
from pyspot.numerics import intervals, mean_ranks
from pyspot.numerics.adjust import adjust_p
from pyspot.numerics.intervals import Columns, Differences
from pyspot.numerics.layout import Layout
from pyspot.numerics.tukey import tukey
from pyspot.options import option


@dataclass(frozen=True)
class Comparer:
    """The settings of the comparisons of one table.

    Attributes:
        method: how pairs of means are tested.
        fixed: whether the claim is about these instances only, so that there is no new one to win on.
        sharing: so many such comparisons share the error rate of their pairs.
    """

    names: list[str]
    scale: str
    maximize: bool
    alpha: float
    method: str
    control: str | None
    margin: float | None
    fixed: bool
    sharing: int = 1

    def _pairs_of(self, order: Ints) -> tuple[Ints, Ints]:
        return pair_indices(order, None if self.control is None else self.names.index(self.control))

    def on_means(self, layout: Layout) -> Comparison:
        """Differences of means, each pair on the units that both have."""
        sign = -1 if self.maximize else 1
        order = best_first(layout, sign)
        a, b = self._pairs_of(order)
        found = intervals.differences(layout, a, b)
        pairs, procedure = self._test(layout, found, a, b)
        if not layout.complete:  # an adjusted mean can contradict the units that a pair shares
            wins = np.where(pairs["p"] < self.alpha, -sign * np.sign(pairs["difference"]), 0)
            order = respecting(order, np.append(a[wins > 0], b[wins < 0]), np.append(b[wins > 0], a[wins < 0]))
            a, b = self._pairs_of(order)
            found = intervals.differences(layout, a, b)
            pairs, procedure = self._test(layout, found, a, b)
        means = {key: values[order] for key, values in intervals.mean_intervals(layout, self.alpha).items()}
        if self.method == "paired-comparison" and len(a):
            half = (pairs["upper"] - pairs["lower"]) / 4
            bounded = half[np.isfinite(half)]
            if not np.allclose(bounded, bounded[:1], rtol=1e-6, atol=0):
                raise InputError(f"Paired-comparison intervals need balanced data. Use {option('pairs', 'tukey')}.")
            means |= {"comparison_lower": means["mean"] - half.max(), "comparison_upper": means["mean"] + half.max()}
        limits = intervals.bonferroni(found, self.alpha, self.sharing) if self.method == "holm" else pairs
        pairs = pairs | self._counts(found) | self._outcomes(limits["lower"], limits["upper"])
        return Comparison(
            self.scale,
            self.maximize,
            self.alpha,
            named_frame(self.names, {"algorithm": order}, means),
            named_frame(self.names, {"a": a, "b": b}, pairs),
            procedure,
            "confidence intervals",
            self.control,
            -sign * np.sign(pairs["difference"]),
            has_gaps=not layout.complete,
        )

    def on_ranks(self, ranks: Layout, units: Units) -> Comparison:
        """Differences of mean ranks, and beside them the median difference and the wins in the units' own values."""
        layout, k = units.layout, len(self.names)
        present = 1.0 * ~np.isnan(layout.table)
        if ranks.fixed:
            means = {key: values.clip(1, k) for key, values in intervals.mean_intervals(ranks, self.alpha).items()}
        else:
            means = mean_ranks.mean_rank_intervals(ranks, present, self.alpha)
        order = np.argsort(means["mean"], kind="stable")
        a, b = self._pairs_of(order)
        found, medians = intervals.differences(layout, a, b), mean_ranks.median_differences(layout, a, b, self.alpha)
        limits = medians["median_lower"], medians["median_upper"]
        if ranks.fixed:  # the median of these very instances is no estimate, so a margin applies to the means
            pairs = intervals.bonferroni(intervals.differences(ranks, a, b), self.alpha, self.sharing)
            procedure = "Welch's t tests on the runs' ranks, with Bonferroni's adjustment"
            medians |= dict.fromkeys(("median_lower", "median_upper"), np.full(len(a), np.nan))
            of_means = intervals.bonferroni(found, self.alpha, self.sharing)
            limits = of_means["lower"], of_means["upper"]
        else:
            pairs = mean_ranks.rank_pairs(ranks, present, a, b, self.alpha, self.sharing)
            adjustment = "the studentized range" if len(a) > k - 1 else "Bonferroni's adjustment"
            procedure = f"paired t tests on the ranks, with moderated variances and {adjustment}"
            if k == 2 and mean_ranks.two_ranks_p(ranks, present) is not None:
                procedure = "a paired t test on the ranks, with a p no smaller than the exact sign test's"
        return Comparison(
            "rank within the instance",
            False,
            self.alpha,
            named_frame(self.names, {"algorithm": order}, {key: values[order] for key, values in means.items()}),
            named_frame(self.names, {"a": a, "b": b}, pairs | self._counts(found) | medians | self._outcomes(*limits)),
            procedure,
            "confidence intervals",
            self.control,
            -np.sign(pairs["difference"]),
            on_ranks=True,
            claim=RANKS,
            has_gaps=not layout.complete,
        )

    def _test(self, layout: Layout, found: Differences, a: Ints, b: Ints) -> tuple[Columns, str]:
        tests = "Welch's t tests" if layout.fixed else "paired t tests"
        if self.method == "bonferroni" or not len(a):
            return intervals.bonferroni(found, self.alpha, self.sharing), f"{tests} with Bonferroni's adjustment"
        if self.method == "holm":  # its steps have no matching intervals
            p = adjust_p(intervals.t_test_p(found.mean, found.error, found.df), "holm")
            none = np.full(len(a), np.nan)
            columns = {"difference": found.mean, "lower": none, "upper": none, "p": p}
            procedure = f"{tests} with Holm's adjustment"
        else:
            variance, df = intervals.pooled_variance(layout)
            differences, unscaled = intervals.pooled_differences(layout, a, b)
            columns = tukey(differences, np.sqrt(variance * unscaled), len(self.names), df, self.alpha / self.sharing)
            procedure = "Tukey's test with a pooled variance"
        return columns | {"p": np.minimum(columns["p"] * self.sharing, 1)}, procedure

    def _counts(self, found: Differences) -> Columns:
        a_ahead, b_ahead = found.ahead(self.maximize)
        counts = {"a_ahead": a_ahead, "ties": found.shared - a_ahead - b_ahead, "b_ahead": b_ahead}
        return (
            counts
            if self.fixed
            else counts | {"chance": 1 - found.chance_below if self.maximize else found.chance_below}
        )

    def _outcomes(self, lower: Floats, upper: Floats) -> Columns:
        """Where the interval of a - b lies: wholly beyond the margin, wholly within it, or across its edge."""
        if self.margin is None:
            return {}
        below, above = ("worse", "better") if self.maximize else ("better", "worse")
        cases = [upper < -self.margin, lower > self.margin, (lower >= -self.margin) & (upper <= self.margin)]
        return {"outcome": np.select(cases, [below, above, "equivalent"], "undecided")}
