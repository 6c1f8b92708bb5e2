"""A comparison's two tables: its ranking and its pairs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyspot.comparison.pairs import Comparison
from pyspot.comparison.sampling import Units
from pyspot.data import Results
from pyspot.document import Table, confidence_level, percent

PAIR_HEADERS = {
    "a": "first",
    "b": "second",
    "a_ahead": "wins",
    "b_ahead": "losses",
    "median_lower": "lower",
    "median_upper": "upper",
    "ratio_lower": "lower",
    "ratio_upper": "upper",
    "median_ratio_lower": "lower",
    "median_ratio_upper": "upper",
}


@dataclass(frozen=True)
class Tables:
    """What the notes of the tables need to know. Several comparisons become one table, with the column "level"."""

    results: Results
    units: Units

    def ranking(self, title: str, comparisons: dict[str, Comparison]) -> Table:
        """The algorithms in order. The best is in bold."""
        first = next(iter(comparisons.values()))
        level = confidence_level(first.alpha)
        if first.on_ranks:
            notes = [f"Mean rank within the instances, from 1 for the best, with {level} confidence intervals."]
        else:
            direction = "Higher" if first.maximize else "Lower"
            notes = [f"Mean {first.scale}, best first, with {level} confidence intervals. {direction} is better."]
        if first.has_gaps:
            notes.append(f"It is adjusted for the {self.units.plural} that an algorithm lacks.")
        if "comparison_lower" in first.means:
            notes.append("Two algorithms are separated if their comparison intervals do not overlap.")
        frame = _stacked({name: one.means for name, one in comparisons.items()})
        best = np.concatenate([one.means["mean"] == one.means["mean"].iloc[0] for one in comparisons.values()])
        headers = {"mean": "mean rank" if first.on_ranks else "mean", "geometric": "geometric mean"}
        headers |= {"geometric_lower": "lower", "geometric_upper": "upper"}
        return Table(title, frame, " ".join(notes), most=100, headers=headers, bold={"algorithm": best, "mean": best})

    def pairs(self, title: str, comparisons: dict[str, Comparison]) -> Table:
        """Every pair. The p of a separated one is in bold."""
        first = next(iter(comparisons.values()))
        frame = _stacked({name: one.pairs for name, one in comparisons.items()})
        level, units, scale = confidence_level(first.alpha), self.units, self.results.scale
        notes = [f"First minus second in {'mean rank' if first.on_ranks else f'mean {scale}'}, by {first.procedure}."]
        notes.append(
            f"Its {level} intervals hold for all pairs at once." if "lower" in frame else "It has no intervals."
        )
        if len(comparisons) > 1:
            notes.append("All levels share one error rate.")
        notes.append(f"Separated pairs are marked. Wins, ties and losses count the {units.plural}.")
        if "chance" in frame:
            notes.append(f"The chance is that of a win on a new {units.kind}, with a tie as half.")
        offset = ", with the offset added" if self.results.log_offset else ""
        if "ratio" in frame:
            notes.append(f"The ratio is that of the geometric means{offset}.")
        if "median_ratio" in frame:
            frame = frame.drop(columns=["median", "median_lower", "median_upper"], errors="ignore")
        if first.on_ranks:
            what = f"ratio of first to second{offset}" if "median_ratio" in frame else f"difference in {scale}"
            has_limits = "median_lower" in frame or "median_ratio_lower" in frame
            notes.append(
                f"The median {what} has a {level} interval for that pair alone."
                if has_limits
                else f"The median is the {what}."
            )
        if "outcome" in frame:
            notes.append("The outcome is the first's, given the margin.")
        separated = np.concatenate([one.separated for one in comparisons.values()])
        headers = PAIR_HEADERS | {"difference": "rank difference" if first.on_ranks else "difference"}
        return Table(
            title,
            frame,
            " ".join(notes),
            {"chance": percent},
            most=70,
            headers=headers,
            marked=separated,
            labels=2 + (len(comparisons) > 1),
        )


def _stacked(frames: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Without the columns that hold no number."""
    frame = pd.concat(frames, names=["level"]).reset_index(level=0) if "" not in frames else frames[""]
    return frame.reset_index(drop=True).dropna(axis=1, how="all")
