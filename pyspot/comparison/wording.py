"""Sentences about a comparison that several commands share. Their words match the claim: ranks or means."""

import math
from typing import Any

import numpy as np

from pyspot.comparison.pairs import MEANS, RANKS, Comparison
from pyspot.comparison.sampling import Units
from pyspot.document import confidence_level, number, p_phrase, percent, records
from pyspot.errors import counted, listing

_LOSES = {MEANS: "has a worse mean than", RANKS: "ranks worse than"}


def span(lower: float, upper: float) -> str:
    """The limits of an interval."""
    return f"{precise(lower, lower, upper)} to {precise(upper, lower, upper)}"


def precise(value: float, lower: float, upper: float) -> str:
    """Enough digits to tell the ends of its interval apart."""
    width, digits = upper - lower, 3
    if value and math.isfinite(value) and 0 < width < math.inf:
        digits = min(12, max(3, math.ceil(math.log10(abs(value) / width)) + 2))
    return number(value, digits)


def estimate(value: float, lower: float, upper: float, interval: str) -> str:
    """A number and, if it has one that says anything, its interval under this name."""
    if not (math.isfinite(lower) or math.isfinite(upper)):
        return number(value, 4)
    return f"{precise(value, lower, upper)} ({interval} {span(lower, upper)})"


def scope(units: Units, fixed: bool) -> str:
    """What a claim is about."""
    if len(units.names) == 1:
        return "On this one instance"
    return f"On these {units.count()}" if fixed else f"On the class that these {units.count()} represent"


def mean_with_interval(comparison: Comparison, row: dict[str, Any]) -> str:
    """One row of the means."""
    words = estimate(row["mean"], row["lower"], row["upper"], f"{confidence_level(comparison.alpha)} interval")
    if "geometric" in row:
        geometric = precise(row["geometric"], row["geometric_lower"], row["geometric_upper"])
        words += f", which is a geometric mean of {geometric}"
    return words


def leader(comparison: Comparison, *, brief: bool = False) -> str:
    """Who is first. Nobody is called best while a pair says otherwise."""
    names, row = np.array(comparison.algorithms, dtype=object), records(comparison.means.iloc[:1])[0]
    means = comparison.means["mean"].to_numpy()
    what = "mean rank" if comparison.on_ranks else f"mean {comparison.scale}"
    top = int(means.argmax() if comparison.maximize else means.argmin())
    if top and means[top] != means[0]:
        return f"{names[0]} comes first, since its pairs overrule the {what}, by which {names[top]} would."
    a, b = comparison.places
    direction = np.where(a == 0, comparison.wins, -comparison.wins)
    is_doubted = comparison.separated | (comparison.has_gaps and not comparison.on_ranks)
    rivals = np.where(a == 0, b, a)[((a == 0) | (b == 0)) & (direction < 0) & is_doubted]
    if len(rivals):
        return (
            f"No algorithm is best: {names[0]} leads by {what}, "
            f"but is behind {listing(names[rivals], 3)} where both ran."
        )
    level_with = names[means == means[0]]
    value = number(row["mean"], 4) if brief else mean_with_interval(comparison, row)
    return f"{listing(level_with, 4)} {'has' if len(level_with) == 1 else 'share'} the best {what}, {value}."


def standings(comparison: Comparison, subject: str | None = None, *, after: str = "") -> str:
    """Whom the subject is separated from. By default that is the control, or else the first.

    `after` is the sentence before. If that is about the subject alone, the name is not repeated.
    """
    subject = subject or comparison.control or comparison.algorithms[0]
    names = np.array(comparison.algorithms, dtype=object)
    outcomes = comparison.outcomes[comparison.algorithms.index(subject)]
    untested = np.isnan(outcomes) & (names != subject) & (comparison.control in (None, subject))
    clauses = [
        f"{words} {listing(names[chosen], 4)}"
        for words, chosen in (
            (comparison.claim, outcomes == 1),
            (_LOSES.get(comparison.claim, "is usually behind"), outcomes == -1),
            ("is not separated from", outcomes == 0),
            ("shares too few instances for a test with", untested),
        )
        if chosen.any()
    ]
    opening = f"The control {subject}" if subject == comparison.control else subject
    if after.startswith(f"{subject} has the best ") and subject != comparison.control:
        opening = "It"
    return f"{opening} {'. It '.join(clauses)}." if clauses else ""


def outcome(comparison: Comparison, *, brief: bool = False) -> str:
    """Who is first, and whom that one or the control is separated from."""
    first = leader(comparison, brief=brief)
    return f"{first} {standings(comparison, after=first)}".strip()


def separated_pairs(comparison: Comparison) -> str:
    """How many there are, if there is more than one pair."""
    total = len(comparison.pairs)
    return f"Separated: {comparison.separated.sum():,} of {counted(total, 'pair')}." if total > 1 else ""


def key_pair(comparison: Comparison, subject: str | None = None) -> dict[str, Any]:
    """The pair that says most: the subject and the control, or the first and the nearest that it is separated from."""
    if comparison.control is not None:
        control = comparison.algorithms.index(comparison.control)
        place = comparison.algorithms.index(subject) if subject and subject != comparison.control else int(control == 0)
        return comparison.pair(place, control)
    place = comparison.algorithms.index(subject) if subject else 0
    outcomes = comparison.outcomes[place]
    rivals = [*np.flatnonzero(outcomes == 1), *np.flatnonzero(~np.isnan(outcomes)), int(place == 0)]
    return comparison.pair(place, int(rivals[0]))


def amount(pair: dict[str, Any], comparison: Comparison, scale: str, units: Units) -> str:
    """By how much a pair differs in the response's own units, and how often each is ahead."""
    level, names = confidence_level(comparison.alpha), f"{pair['a']} and {pair['b']}"
    if "median" in pair:
        column, what = ("median_ratio", "ratio") if "median_ratio" in pair else ("median", f"difference in {scale}")
        size = estimate(pair[column], pair[f"{column}_lower"], pair[f"{column}_upper"], f"this pair's {level} interval")
        sentences = [f"The median {what} between {names} is {size}."]
    else:
        columns = ("ratio", "ratio_lower", "ratio_upper") if "ratio" in pair else ("difference", "lower", "upper")
        size = estimate(pair[columns[0]], pair[columns[1]], pair[columns[2]], f"{level} interval")
        sentences = [f"The {columns[0]} between {names} is {size}, {p_phrase(pair['p'])}."]
        if math.isnan(pair["p"]):
            return ""
    shared = pair["a_ahead"] + pair["ties"] + pair["b_ahead"]
    if comparison.has_gaps and shared < len(units.names):
        sentences.append(f"That is on the {units.count(shared)} that both have.")
    if len(units.names) > 1:
        sentences.append(
            f"{pair['a']} wins on {units.count(pair['a_ahead'])}, "
            f"ties on {pair['ties']:,} and loses on {pair['b_ahead']:,}."
        )
    if not math.isnan(pair.get("chance", math.nan)):
        ties = ", with a tie counted as half a win" if pair["ties"] else ""
        sentences.append(f"Its chance of a win on a new {units.kind} is {percent(pair['chance'])}{ties}.")
    return " ".join(sentences)


def contradictions(comparison: Comparison, units: Units) -> str:
    """Pairs whose own wins go against their ranks: those with the first algorithm, and those that are separated."""
    pairs = comparison.pairs
    if not comparison.on_ranks or "a_ahead" not in pairs:
        return ""
    a, b = comparison.places
    against = np.sign((pairs["a_ahead"] - pairs["b_ahead"]).to_numpy()) * comparison.wins < 0
    rows = np.flatnonzero(against & (comparison.separated | (a == 0) | (b == 0)))
    if not len(rows):
        return ""
    sentences = ["Ranks depend on the whole field."]
    if len(units.of_instance) > len(units.names):
        sentences.append("They are taken on each instance, while wins count the families' means.")
    for row, pair in zip(rows[:3], records(pairs.iloc[rows[:3]]), strict=True):
        first, second = "ab" if comparison.wins[row] > 0 else "ba"
        verb = RANKS if pair["p"] < comparison.alpha else "has a better mean rank than"
        sentences.append(
            f"{pair[first]} {verb} {pair[second]}, yet wins {pair[f'{first}_ahead']:,} and loses "
            f"{pair[f'{second}_ahead']:,} against it."
        )
    if len(rows) > 3:
        sentences.append(f"So it is for {counted(len(rows) - 3, 'more pair')}.")
    return " ".join(sentences)
