"""Means and pairs of algorithms on one scale."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pyspot.arrays import Bools, Floats, Ints
from pyspot.comparison.sampling import best_first
from pyspot.document import records
from pyspot.errors import InputError
from pyspot.numerics import intervals
from pyspot.numerics.adjust import adjust_p
from pyspot.numerics.layout import Layout
from pyspot.numerics.tukey import tukey

PAIRS = ("bonferroni", "holm", "tukey", "paired-comparison")


@dataclass(frozen=True, eq=False)
class Comparison:
    """`means` is sorted best first. In `pairs`, `difference` is a - b and `p` is adjusted for their number.

    `procedure` says in words how the pairs were tested, and `intervals` what the limits of the means are.
    """

    scale: str
    maximize: bool
    alpha: float
    means: pd.DataFrame
    pairs: pd.DataFrame
    procedure: str
    intervals: str
    control: str | None
    wins: Floats  # for each pair: 1 if its test favours a, -1 if b

    @property
    def algorithms(self) -> list[str]:
        return self.means["algorithm"].tolist()

    @cached_property
    def outcomes(self) -> Floats:
        """[row, column] in the order of `means`: 1 if the row wins, -1 if it loses, 0 if unseparated, NaN if
        untested.
        """
        order = pd.Index(self.algorithms)
        a, b = (order.get_indexer(pd.Index(self.pairs[side])) for side in "ab")
        outcome = np.where(self.pairs["p"].isna(), np.nan, self.separated * self.wins)
        matrix = np.full((len(order), len(order)), np.nan)
        matrix[a, b], matrix[b, a] = outcome, -outcome
        return matrix

    @property
    def separated(self) -> Bools:
        return self.pairs["p"].to_numpy(dtype=float) < self.alpha

    @cached_property
    def cliques(self) -> list[range]:
        """The longest stretches of `means` in which every pair was tested and none is separated."""
        found: list[range] = []
        end = 0
        for start in range(len(self.means)):
            end = max(end, start + 1)
            while end < len(self.means) and (self.outcomes[start:end, end] == 0).all():
                end += 1
            if end - start > 1 and (not found or end > found[-1].stop):
                found.append(range(start, end))
        return found

    def to_dict(self) -> dict[str, Any]:
        return {"means": records(self.means), "pairs": records(self.pairs)}


def pair_indices(order: Ints, control: int | None) -> tuple[Ints, Ints]:
    """All pairs with the better one first, or each algorithm against the control."""
    if control is not None:
        return order[order != control], np.full(len(order) - 1, control)
    first, second = np.triu_indices(len(order), 1)
    return order[first], order[second]


def named_frame(names: Sequence[str], keys: Mapping[str, Ints], columns: Mapping[str, Any]) -> pd.DataFrame:
    index = pd.Index(names, dtype=str)
    return pd.DataFrame({**{key: index.take(codes) for key, codes in keys.items()}, **columns})


@dataclass(frozen=True)
class Comparer:
    """The settings that all comparisons of one analysis share."""

    names: list[str]
    alpha: float
    method: str
    control: str | None

    def __call__(self, layout: Layout, scale: str, maximize: bool, sharing: int = 1) -> Comparison:
        """`sharing` such comparisons share the error rate of their pairs."""
        order = best_first(layout, -1 if maximize else 1)
        a, b = pair_indices(order, None if self.control is None else self.names.index(self.control))
        found = intervals.differences(layout, a, b)
        means = {key: values[order] for key, values in intervals.mean_intervals(layout, self.alpha).items()}
        pairs, procedure = self._test(layout, found, a, b, sharing)
        if self.method == "paired-comparison" and len(a):
            half = (pairs["upper"] - pairs["lower"]) / 4
            if not np.allclose(bounded := half[np.isfinite(half)], bounded[:1], rtol=1e-6, atol=0):
                raise InputError("Paired-comparison intervals need balanced data. Use the pairs 'tukey'.")
            means |= {"comparison_lower": means["mean"] - half.max(), "comparison_upper": means["mean"] + half.max()}
        pairs["a_ahead"], pairs["b_ahead"] = (found.above, found.below) if maximize else (found.below, found.above)
        if not layout.errors:
            pairs["chance"] = 1 - found.chance_below if maximize else found.chance_below
        frames = named_frame(self.names, {"algorithm": order}, means), named_frame(self.names, {"a": a, "b": b}, pairs)
        wins = np.sign(pairs["difference"]) * (1 if maximize else -1)
        return Comparison(scale, maximize, self.alpha, *frames, procedure, "confidence intervals", self.control, wins)

    def _test(
        self, layout: Layout, found: intervals.Differences, a: Ints, b: Ints, sharing: int
    ) -> tuple[intervals.Columns, str]:
        tests = "Welch's t tests" if layout.errors else "paired t tests"
        if self.method == "bonferroni" or not len(a):
            return intervals.bonferroni(found, self.alpha, sharing), f"{tests} with Bonferroni's adjustment"
        if self.method == "holm":  # its steps have no matching intervals
            p = adjust_p(intervals.t_test_p(found.mean, found.error, found.df), "holm")
            none = np.full(len(a), np.nan)
            columns = {"difference": found.mean, "lower": none, "upper": none, "p": p}
            procedure = f"{tests} with Holm's adjustment"
        else:
            variance, df = intervals.pooled_variance(layout)
            gaps, unscaled = intervals.pooled_differences(layout, a, b)
            columns = tukey(gaps, np.sqrt(variance * unscaled), len(self.names), df, self.alpha / sharing)
            procedure = "Tukey's test with a pooled variance"
        return columns | {"p": np.minimum(columns["p"] * sharing, 1)}, procedure


def with_ratios(frame: pd.DataFrame, column: str, name: str) -> pd.DataFrame:
    """Columns on the log scale, and beside them their exponentials."""
    with np.errstate(over="ignore"):
        added = {f"{name}_{side}": np.exp(frame[side]) for side in ("lower", "upper") if side in frame}
        return frame.assign(**{name: np.exp(frame[column])}, **added)
