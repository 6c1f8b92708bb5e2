"""Means and pairs of algorithms on one scale."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pyspot.arrays import Bools, Floats, Ints
from pyspot.document import records

MEANS, RANKS, USUALLY = "has a better mean than", "ranks better than", "is usually ahead of"


@dataclass(frozen=True, eq=False)
class Comparison:
    """One order of the algorithms, and the outcome of each pair. All text, tables and figures are made from it.

    Attributes:
        means: a row for each algorithm, best first.
        pairs: `difference` is a - b, and `p` is adjusted for the number of pairs.
        procedure, intervals: in words, how the pairs were tested, and what the limits of the means are.
        wins: for each pair, 1 if its test favours a, and -1 if b.
        on_ranks: whether `means` are mean ranks.
        claim: the words for a pair that is separated.
        has_gaps: whether pairs were compared on different units.
    """

    scale: str
    maximize: bool
    alpha: float
    means: pd.DataFrame
    pairs: pd.DataFrame
    procedure: str
    intervals: str
    control: str | None
    wins: Floats
    on_ranks: bool = False
    claim: str = MEANS
    has_gaps: bool = False

    @property
    def algorithms(self) -> list[str]:
        """Best first."""
        return self.means["algorithm"].tolist()

    @cached_property
    def places(self) -> tuple[Ints, Ints]:
        """Where each pair's a and b stand in `means`."""
        order = pd.Index(self.algorithms)
        return order.get_indexer(pd.Index(self.pairs["a"])), order.get_indexer(pd.Index(self.pairs["b"]))

    @cached_property
    def outcomes(self) -> Floats:
        """[row, column] in the order of `means`: 1 for a win, -1 for a loss, 0 if unseparated, NaN if untested."""
        a, b = self.places
        outcome = np.where(self.pairs["p"].isna(), np.nan, self.separated * self.wins)
        matrix = np.full((len(self.means), len(self.means)), np.nan)
        matrix[a, b], matrix[b, a] = outcome, -outcome
        return matrix

    @property
    def separated(self) -> Bools:
        """The pairs that are shown to differ."""
        return self.pairs["p"].to_numpy(dtype=float) < self.alpha

    def pair(self, first: int, second: int) -> dict[str, Any]:
        """The row of `pairs` for two places in `means`, whichever is its a."""
        a, b = self.places
        row = np.flatnonzero(((a == first) & (b == second)) | ((a == second) & (b == first)))[0]
        return records(self.pairs.iloc[[row]])[0]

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
        """Both tables, for JSON."""
        return {"means": records(self.means), "pairs": records(self.pairs)}


def pair_indices(order: Ints, control: int | None) -> tuple[Ints, Ints]:
    """All pairs with the better one first, or each algorithm against the control."""
    if control is not None:
        return order[order != control], np.full(len(order) - 1, control)
    first, second = np.triu_indices(len(order), 1)
    return order[first], order[second]


def respecting(order: Ints, winners: Ints, losers: Ints) -> Ints:
    """The order, with an algorithm held back until those that it loses to have come. A circle is broken by force."""
    place = np.argsort(order)
    if (place[winners] < place[losers]).all():
        return order
    beats = np.zeros((len(order), len(order)), dtype=bool)
    beats[place[winners], place[losers]] = True
    waiting_for, taken = beats.sum(axis=0).astype(float), []
    for _ in order:
        taken.append(int(waiting_for.argmin()))
        waiting_for -= beats[taken[-1]]
        waiting_for[taken[-1]] = np.inf
    return order[taken]


def named_frame(names: Sequence[str], keys: Mapping[str, Ints], columns: Mapping[str, Any]) -> pd.DataFrame:
    """A table whose `keys` are columns of algorithms, given by their codes."""
    index = pd.Index(names, dtype=str)
    return pd.DataFrame({**{key: index.take(codes) for key, codes in keys.items()}, **columns})


def with_ratios(frame: pd.DataFrame, column: str, name: str, prefix: str = "") -> pd.DataFrame:
    """Columns on the log scale, and beside them their exponentials. The limits of `column` begin with `prefix`."""
    with np.errstate(over="ignore"):
        added = {
            f"{name}_{side}": np.exp(frame[prefix + side]) for side in ("lower", "upper") if prefix + side in frame
        }
        return frame.assign(**{name: np.exp(frame[column])}, **added)
