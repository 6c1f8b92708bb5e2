"""The verdict in short sentences, the most important first."""

import math

import numpy as np

from pyspot.analysis.findings import Findings
from pyspot.comparison import wording
from pyspot.comparison.provenance import early_ends, failure_notes, uneven_gaps
from pyspot.comparison.wording import scope
from pyspot.document import confidence_level, number, p_phrase, records
from pyspot.errors import counted, listing
from pyspot.numerics.terms import fixed_terms

_MOST_LEVELS = 8


def verdict(analysis: Findings) -> list[str]:
    """Paragraphs."""
    cells, lead = analysis.results.cells, analysis.lead
    if not np.ptp(cells.values):
        return [f"Every run has the same value, {number(float(cells.values[0]))}, so nothing differs."]
    if len(cells.instances) == 1 and not cells.stochastic:
        best, what = lead.means.iloc[0], "best value" if len(lead.means) > 1 else "value"
        return [
            f"On this one instance, {best['algorithm']} has the {what} {number(best['mean'])}. Without runs that vary "
            "or further instances, nothing can be tested."
        ]
    paragraphs = [_one_algorithm(analysis)] if len(cells.algorithms) == 1 else _several_algorithms(analysis)
    paragraphs += _features(analysis)
    caveats = [uneven_gaps(cells), early_ends(analysis.results), *failure_notes(analysis.results)]
    if len(cells.instances) == 1:
        caveats.append("One instance says nothing about others of its class.")
    elif analysis.fixed_instances and not cells.stochastic:
        caveats.append("No runs vary, so chance is measured across the instances, as it is for a class.")
    if analysis.results.transform and not analysis.ranked:
        caveats.append(analysis.assumptions.offset_warning)
    return [text for text in (*paragraphs, _joined(*caveats)) if text]


def _joined(*sentences: str) -> str:
    return " ".join(sentence for sentence in sentences if sentence)


def _direction(analysis: Findings) -> str:
    return f"{'Higher' if analysis.results.maximize else 'Lower'} {analysis.results.scale} is better."


def _several_algorithms(analysis: Findings) -> list[str]:
    lead = analysis.lead
    subject = analysis.selected if analysis.selected in lead.algorithms else None
    pair = wording.key_pair(lead, subject)
    tests, differ = _algorithm_terms(analysis)
    outcome = [wording.outcome(lead)]
    if subject and subject != lead.control:
        outcome = [f"The winner of the selection is {subject}.", wording.standings(lead, subject), wording.leader(lead)]
    elif subject:
        outcome.insert(0, f"The winner of the selection is {subject}, the baseline itself.")
    if subject and lead.control and len(lead.pairs) > 1:
        outcome.append("Only the pairs with the baseline are tested.")
    return [
        _joined(*outcome, _direction(analysis)),
        _joined(
            wording.amount(pair, lead, analysis.results.scale, analysis.units),
            _margin(analysis, pair),
            wording.contradictions(lead, analysis.units),
        ),
        _joined(tests, wording.separated_pairs(lead), _disagreement(analysis, differ), analysis.grounds.reason),
    ]


def _margin(analysis: Findings, pair: dict[str, object]) -> str:
    if analysis.margin is None:
        return ""
    margin = f"the margin of {number(analysis.margin)}"
    if analysis.results.log_offset is not None:
        margin += f" (a factor of {number(math.exp(min(analysis.margin, 700)), 3)})"
    a, b = pair["a"], pair["b"]
    sentence = {
        "better": f"{a} is better than {b} by more than {margin}.",
        "worse": f"{a} is worse than {b} by more than {margin}.",
        "equivalent": f"{a} and {b} are equivalent within {margin}.",
        "undecided": f"Whether {a} and {b} differ by more than {margin} is undecided.",
    }[str(pair["outcome"])]
    if analysis.ranked and not analysis.units.layout.fixed:
        sentence = f"By the median difference alone: {sentence}"
    outcomes = analysis.lead.pairs["outcome"]
    if len(outcomes) == 1:
        return sentence
    equivalent, undecided = (int((outcomes == word).sum()) for word in ("equivalent", "undecided"))
    beyond = len(outcomes) - equivalent - undecided
    return f"{sentence} Pairs beyond the margin: {beyond:,}. Equivalent: {equivalent:,}. Undecided: {undecided:,}."


def _one_algorithm(analysis: Findings) -> str:
    comparison, predictions = analysis.comparison, analysis.predictions
    row = records(comparison.means)[0]
    sentences = [
        f"The winner of the selection is {analysis.selected}." if analysis.selected else "",
        f"{scope(analysis.units, analysis.fixed_instances)}, the mean {comparison.scale} of {row['algorithm']} is "
        f"{wording.mean_with_interval(comparison, row)}.",
    ]
    table = analysis.variances.table
    if len(table) > 1 and not math.isnan(p := table["p"].iloc[0]):
        finding = "depends" if p < analysis.alpha else "is not shown to depend"
        sentences.append(f"Its performance {finding} on the {analysis.units.kind} ({p_phrase(p)}).")
    if predictions is not None and len(predictions) == 1:
        limits = wording.span(predictions["lower"].iloc[0], predictions["upper"].iloc[0])
        level = confidence_level(analysis.alpha)
        sentences.append(f"On a new {analysis.units.kind}, expect a mean of {limits} ({level} prediction).")
    return _joined(*sentences, _direction(analysis))


def _algorithm_terms(analysis: Findings) -> tuple[str, bool]:
    """The global test in words, and whether it finds anything."""
    names = [":".join(within) for within, between in fixed_terms(analysis.units.layout) if not between]
    tests = analysis.lead_tests[analysis.lead_tests["term"].isin(names)]
    found, method = tests["p"] < analysis.alpha, tests["method"].iloc[0]
    opening = scope(analysis.units, analysis.fixed_instances)
    if len(tests) == 1:
        finding = "differ" if found.any() else "are not shown to differ"
        test = f"{method} test{' on ranks' if analysis.ranked else ''}, {p_phrase(tests['p'].iloc[0])}"
        return f"{opening}, the {len(analysis.means):,} algorithms {finding} ({test}).", bool(found.any())
    effects = listing(f"{term} ({p_phrase(p)})" for term, p in tests.loc[found, ["term", "p"]].itertuples(index=False))
    sentences = [f"{opening}, there is an effect of {effects}." if effects else f"{opening}, no effect is shown."]
    if effects and not found.all():
        sentences.append(f"None is shown for {listing(tests.loc[~found, 'term'])}.")
    return _joined(*sentences, f"Each term has its own {method} test."), bool(found.any())


def _disagreement(analysis: Findings, differ: bool) -> str:
    separated = analysis.lead.separated.any()
    if differ and not separated:
        return "The global test pools all algorithms. No single pair is clear enough to say which differ."
    if separated and not differ:
        return "The pairs hold their own error rate, and stand although the global test finds nothing."
    return ""


def _features(analysis: Findings) -> list[str]:
    features = list(analysis.results.cells.features.sizes)
    tests = analysis.fixed_effects.set_index("term")["p"]
    alone = [] if analysis.ranked else [term for term in tests.index if set(term.split(":")) <= set(features)]
    effects = listing(f"{term} ({p_phrase(tests[term])})" for term in alone if tests[term] < analysis.alpha)
    sentences = [f"The level of the results depends on {effects}."] if effects else []
    sizes = {len(members) for members in analysis.units.layout.members}
    if len(sizes) > 1 and len(analysis.means) > 1:
        sentences.append(
            f"The levels differ in size. {analysis.basis.capitalize()} weight them equally, while wins, chances and "
            f"medians pool all {analysis.units.plural}."
        )
    if not analysis.by_feature:
        if features and len(analysis.means) > 1 and not analysis.level_features:
            sentences.append(f"The differences between the algorithms are not shown to depend on {listing(features)}.")
        return [_joined(*sentences)]
    mixed = analysis.lead_tests.set_index("term")["p"]
    interactions = listing(
        f"{term}, {p_phrase(p)}"
        for term, p in mixed[mixed < analysis.alpha].items()
        if set(features) & (parts := set(str(term).split(":"))) and parts - set(features)
    )
    levels_of = listing(analysis.level_features)
    if interactions:
        sentences.append(f"The differences between the algorithms depend on {levels_of} ({interactions}).")
    sentences.append(f"The above covers all levels of {levels_of} together. Each has its own verdict.")
    levels = [
        _joined(
            f"With {name}:",
            wording.outcome(comparison, brief=True),
            wording.contradictions(comparison, analysis.units),
        )
        for name, comparison in list(analysis.by_feature.items())[:_MOST_LEVELS]
    ]
    more = len(analysis.by_feature) - _MOST_LEVELS
    return [_joined(*sentences), *levels, f"The tables have {counted(more, 'further level')}." if more > 0 else ""]
