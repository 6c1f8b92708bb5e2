"""Sentences about a comparison that several commands share."""

import math

import numpy as np
import pandas as pd

from pyspot.comparison.pairs import Comparison
from pyspot.comparison.sampling import Units
from pyspot.document import confidence_level, number, p_phrase
from pyspot.errors import counted, listing


def span(lower: float, upper: float) -> str:
    return f"{precise(lower, lower, upper)} to {precise(upper, lower, upper)}"


def precise(value: float, lower: float, upper: float) -> str:
    """Enough digits to tell the ends of its interval apart."""
    width = upper - lower
    finer = (
        math.ceil(math.log10(abs(value) / width)) + 2 if value and math.isfinite(value) and 0 < width < math.inf else 0
    )
    return number(value, min(12, max(3, finer)))


def scope(units: Units, fixed: bool) -> str:
    if len(units.names) == 1:
        return "On this one instance"
    return f"On these {units.count()}" if fixed else f"On the class that these {units.count()} represent"


def mean_with_interval(comparison: Comparison, row: "pd.Series[float]") -> str:
    def interval(mean: float, lower: float, upper: float) -> str:
        return f"{precise(mean, lower, upper)} ({confidence_level(comparison.alpha)} interval {span(lower, upper)})"

    words = interval(row["mean"], row["lower"], row["upper"])
    if "geometric" in row:
        geometric = precise(row["geometric"], row["geometric_lower"], row["geometric_upper"])
        words += f", which is a geometric mean of {geometric}"
    return words


def _gap(comparison: Comparison, first: str, second: str) -> str:
    pairs = comparison.pairs
    row = pairs[(pairs["a"] == first) & (pairs["b"] == second)].iloc[0]
    what, (value, lower, upper) = (
        "difference",
        (row["difference"], row.get("lower", math.nan), row.get("upper", math.nan)),
    )
    if "ratio" in row:
        what, (value, lower, upper) = "ratio", (row["ratio"], row["ratio_lower"], row["ratio_upper"])
    interval = "" if math.isnan(lower) else f", interval {span(lower, upper)}"
    return f"{what} {precise(value, lower, upper)}{interval}, {p_phrase(row['p'])}"


def standings(comparison: Comparison, *, brief: bool = False) -> str:
    """Who leads, and whom the leader or the control is separated from."""
    names, row = np.array(comparison.algorithms, dtype=object), comparison.means.iloc[0]
    level_with = names[comparison.means["mean"].to_numpy() == row["mean"]]
    value = number(row["mean"]) if brief or math.isnan(row["lower"]) else mean_with_interval(comparison, row)
    sentences = [
        f"{listing(level_with)} {'has' if len(level_with) == 1 else 'share'} the best mean {comparison.scale}, {value}."
    ]
    subject = comparison.control or names[0]
    outcomes = comparison.outcomes[comparison.algorithms.index(subject)]
    beaten, unseparated, better = names[outcomes == 1], names[outcomes == 0], names[outcomes == -1]
    clauses = []
    if len(beaten):
        clauses.append(f"beats {listing(beaten, 4)}")
    if len(better):
        clauses.append(f"loses to {listing(better, 4)}")
    if len(unseparated):
        clauses.append(f"is not separated from {listing(unseparated, 4)}")
    if len(untested := names[np.isnan(outcomes) & (names != subject)]):
        clauses.append(f"shares too few instances with {listing(untested, 4)} for a test")
    opening = f"The control {subject}" if comparison.control else subject if len(level_with) > 1 else "It"
    sentences.append(f"{opening} {'; it '.join(clauses)}.")
    if not brief and comparison.control is None and len(shown := beaten if len(beaten) else unseparated):
        sentences.append(f"Against {shown[0]}: {_gap(comparison, subject, shown[0])}.")
    if len(comparison.pairs) > 1:
        sentences.append(f"Separated: {comparison.separated.sum():,} of {counted(len(comparison.pairs), 'pair')}.")
    return " ".join(sentences)
