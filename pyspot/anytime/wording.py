"""Standings in words."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from pyspot.anytime.sample import Sample
from pyspot.anytime.standings import Standings
from pyspot.arrays import Floats
from pyspot.comparison.provenance import uneven_gaps
from pyspot.document import Table, number
from pyspot.errors import counted, listing
from pyspot.options import RESAMPLES, option

_MOST_PAIRS = 6  # that a verdict spells out


@dataclass(frozen=True)
class Words:
    """How a claim reads: "A `better` than B `lead_in` from 10 to 50 `unit`, and `worse` from 90"."""

    better: str
    worse: str
    budget: str
    unit: str = ""
    lead_in: str = ""
    at: str = "at"  # before a single budget


def amount(budget: float) -> str:
    """A budget with all its digits."""
    return f"{budget:,.0f}" if budget % 1 == 0 else f"{budget:.12g}"


def verdict(standings: Standings, words: Words, best_first: list[str], stops: Floats | None = None) -> list[str]:
    """The best algorithm's pairs come first. By its `stops`, most of an algorithm's runs had ended."""
    if not len(standings.a):
        return ["There is one algorithm, so there is nothing to compare it with."]
    budgets = standings.budgets
    scope, ends = _scope(standings), f"from {amount(budgets[0])} to {amount(budgets[-1])} {words.unit}".strip()
    tested = f"{counted(len(budgets), words.budget)} {ends}"
    separated = [pair for pair in standings.in_order(best_first) if standings.outcomes[pair].any()]
    apart = np.isnan(standings.chance).all(axis=1)
    unshared = (
        [f"No instance is shared by {_pairs(standings, np.flatnonzero(apart).tolist(), 'and')}."] if apart.any() else []
    )
    if gaps := uneven_gaps(standings.sample.cells):
        unshared.append(f"A pair is compared on the instances that both have. {gaps}")
    if not separated:
        return [f"{scope}, no difference is shown at any of {tested}.", _why_not(standings), *unshared]
    claims = [_claim(standings, pair, words, stops) for pair in separated[:_MOST_PAIRS]]
    sentences = [f"{scope}, {claims[0]}", *claims[1:]]
    if len(separated) > _MOST_PAIRS:
        sentences.append(f"The table of ranges has {counted(len(separated) - _MOST_PAIRS, 'more pair')}.")
    if undecided := np.flatnonzero(~standings.outcomes.any(axis=1) & ~apart).tolist():
        sentences.append(f"No difference is shown for {_pairs(standings, undecided)}.")
    error = f"The chance of any false claim is at most {100 * standings.alpha:g}%, over all pairs and {tested}."
    return [*sentences, *unshared, error]


def _scope(standings: Standings) -> str:
    if not standings.fixed:
        return f"On the class that these {standings.sample.count()} represent"
    count = len(standings.sample.cells.instances)
    return "On this one instance" if count == 1 else f"On these {count:,} instances"


def _pairs(standings: Standings, pairs: list[int], link: str = "against") -> str:
    names = standings.sample.cells.algorithms
    if len(pairs) > 3:
        return counted(len(pairs), "pair")
    return listing(f"{names[standings.a[pair]]} {link} {names[standings.b[pair]]}" for pair in pairs)


def _why_not(standings: Standings) -> str:
    size = standings.sample.size
    is_sweep = np.isin(standings.chance, (0, 1)).any()
    if not standings.fixed and (is_sweep or 0.5 ** (size - 1) >= standings.alpha):
        return f"They are too few for that. {option('fixed_instances', True)} speaks of just these, from their runs."
    return "That does not show that the algorithms are equal."


def _claim(standings: Standings, pair: int, words: Words, stops: Floats | None) -> str:
    """One pair's sentence, about the algorithm that is ahead first."""
    names, budgets, stretches = standings.sample.cells.algorithms, standings.budgets, standings.stretches(pair)
    leading = stretches[0][0]
    subject, rival = (standings.a[pair], standings.b[pair])[::leading]
    clauses: list[str] = []
    for outcome, group in groupby(stretches, key=lambda stretch: stretch[0]):
        spans = listing((_span(budgets, first, last, words.at) for _, first, last in group), len(budgets))
        if clauses:
            clauses.append(f"{words.better.split()[-1] if outcome == leading else words.worse} {spans}")
        elif stretches[0][1:] == (0, len(budgets) - 1):
            clauses.append(f"{names[subject]} {words.better} than {names[rival]} at every {words.budget}")
        else:
            unit = words.unit.replace("evaluations", "evaluation") if spans.endswith(" 1") else words.unit
            parts = names[subject], words.better, "than", names[rival], words.lead_in, spans, unit
            clauses.append(" ".join(part for part in parts if part))
    sentence = ", and ".join([", ".join(clauses[:-1]), clauses[-1]]) if len(clauses) > 1 else clauses[0]
    for outcome, _, last in stretches[::-1]:
        loser = rival if outcome == leading else subject
        if stops is not None and stops[loser] <= budgets[last]:
            return f"{sentence}, but most runs of {names[loser]} had ended before {amount(stops[loser])}."
    return f"{sentence}."


def _span(budgets: Floats, first: int, last: int, at: str) -> str:
    if first == last:
        return f"{at} {amount(budgets[first])}"
    return f"from {amount(budgets[first])}" + (f" to {amount(budgets[last])}" if last < len(budgets) - 1 else "")


def range_table(standings: Standings, unit: str) -> Table | str:
    """The claims, if there are any."""
    ranges = standings.ranges()
    note = f"The ranges are in {unit}. p is the largest in the range, adjusted for all ranges and pairs at once."
    return Table("Ranges", ranges, note, dict.fromkeys(("from", "to"), amount), labels=2) if len(ranges) else ""


def pair_table(standings: Standings) -> Table | str:
    """The evidence for the claims, if there is a pair."""
    note = "The chance is that of a being ahead of b on an instance, a tie being half. p is adjusted for all rows."
    formats = {"budget": amount, "chance": lambda chance: number(chance, 3)}
    return Table("Pairs at each budget", standings.pairs(), note, formats, labels=3) if len(standings.a) else ""


def gaps_note(sample: Sample, what: str) -> str:
    """Which instances a summary rests on, unless on all."""
    common, count = int(sample.common.sum()), len(sample.common)
    if common == count:
        return ""
    if not common:
        return f"No instance has runs of every algorithm, so {what} are left out."
    return (
        f"Every algorithm ran on {common:,} of the {count:,} instances, and {what} rest on those. "
        "A pair is compared on all that it shares."
    )


def test_in_words(standings: Standings, budget: str, lead: str) -> str:
    """The sentences of a methods paragraph. `lead` says what puts an algorithm ahead."""
    if not len(standings.a):
        return ""
    estimate = (
        f"At each of {counted(len(standings.budgets), budget)}, we compared each pair on each instance by {lead}."
    )
    if standings.fixed:
        test = (
            f"The instances were fixed. We permuted whole runs within each instance {RESAMPLES:,} times, referred "
            f"each {budget} to the largest standardized statistic of its pair (step-down, "
            "Westfall and Young 1993), and applied "
            "Bonferroni's adjustment for the pairs."
        )
    else:
        test = (
            f"The {standings.sample.count()} were the units of sampling. We flipped the sign of each one's differences "
            f"and referred each t statistic to the largest over all {budget}s and pairs (step-down, "
            "Westfall and Young 1993)."
        )
    counts = standings.sample.cells.counts
    if not standings.fixed and ((counts > 0) & (counts < counts.max(axis=1, keepdims=True))).any():
        estimate += " Where one had more runs, we took as many at random as the other had."
    return f"{estimate} {test} The family-wise level was {standings.alpha:g}."
