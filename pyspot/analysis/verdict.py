"""The verdict in plain words."""

import math

import numpy as np

from pyspot.analysis.findings import Findings
from pyspot.comparison.pairs import Comparison
from pyspot.comparison.provenance import failure_notes
from pyspot.comparison.wording import mean_with_interval, scope, span, standings
from pyspot.document import confidence_level, number, p_phrase, percent
from pyspot.errors import counted, listing
from pyspot.numerics.terms import fixed_terms

_MOST_LEVELS = 8


def verdict(analysis: Findings) -> list[str]:
    """Paragraphs."""
    cells, lead = analysis.results.cells, analysis.lead
    if not np.ptp(cells.values):
        return [f"Every run has the same value, {number(float(cells.values[0]))}, so nothing differs."]
    if len(cells.instances) == 1 and not cells.stochastic:
        best = lead.means.iloc[0]
        return [
            f"On this one instance, {best['algorithm']} has the {'best ' * (len(lead.means) > 1)}value "
            f"{number(best['mean'])}. Without runs that vary or further instances, nothing can be tested."
        ]
    paragraphs = [_dominance(analysis)]
    if len(cells.algorithms) == 1:
        paragraphs.append(_one_algorithm(analysis))
    else:
        tests, differ = _algorithm_terms(analysis)
        paragraphs += [
            tests,
            " ".join(filter(None, [standings(lead), _prediction(lead, analysis), _disagreement(lead, differ)])),
        ]
    paragraphs += _features(analysis)
    caveats = failure_notes(analysis.results)
    if len(cells.instances) == 1:
        caveats.append("One instance says nothing about others of its class.")
    if analysis.results.transform:
        caveats.append(analysis.assumptions.offset_warning)
    return [text for text in (*paragraphs, " ".join(caveats).strip()) if text]


def _dominance(analysis: Findings) -> str:
    if not (ranked := analysis.ranked):
        return ""
    units, one = analysis.units, len(ranked.dominant) == 1
    return (
        f"This verdict rests on ranks within {units.plural}. The {units.kind if one else units.plural} "
        f"{listing(ranked.dominant)} alone {'supplies' if one else 'supply'} {ranked.share:.0%} of the interaction's "
        "sum of squares, so a test of the means cannot be trusted."
    )


def _one_algorithm(analysis: Findings) -> str:
    comparison, predictions = analysis.comparison, analysis.predictions
    row = comparison.means.iloc[0]
    sentences = [
        f"{scope(analysis.units, analysis.fixed_instances)}, the mean {comparison.scale} of {row['algorithm']} is "
        f"{mean_with_interval(comparison, row)}."
    ]
    table = analysis.variances.table
    if len(table) > 1 and not math.isnan(p := table["p"].iloc[0]):
        finding = "depends" if p < analysis.alpha else "is not shown to depend"
        sentences.append(f"Its performance {finding} on the {analysis.units.kind} ({p_phrase(p)}).")
    if predictions is not None and len(predictions) == 1:
        limits = span(predictions["lower"].iloc[0], predictions["upper"].iloc[0])
        sentences.append(
            f"On a new {analysis.units.kind}, expect a mean of {limits} ({confidence_level(analysis.alpha)} "
            "prediction)."
        )
    return " ".join(sentences)


def _algorithm_terms(analysis: Findings) -> tuple[str, bool]:
    tests = analysis.lead_tests
    names = [":".join(within) for within, between in fixed_terms(analysis.units.layout) if not between]
    tests = tests[tests["term"].isin(names)]
    found, method = tests["p"] < analysis.alpha, tests["method"].iloc[0]
    subject = f"the {len(analysis.means):,} algorithms"
    if len(tests) == 1:
        finding = f"{subject} differ" if found.any() else f"{subject} are not shown to differ"
        return (
            f"{scope(analysis.units, analysis.fixed_instances)}, {finding} ({method} test, "
            f"{p_phrase(tests['p'].iloc[0])}).",
            bool(found.any()),
        )
    effects = listing(f"{term} ({p_phrase(p)})" for term, p in tests.loc[found, ["term", "p"]].itertuples(index=False))
    sentences = [
        f"{scope(analysis.units, analysis.fixed_instances)}, "
        + (f"there is an effect of {effects}." if effects else "no effect is shown.")
    ]
    if effects and not found.all():
        sentences.append(f"None is shown for {listing(tests.loc[~found, 'term'])}.")
    return " ".join([*sentences, f"Each term has its own {method} test."]), bool(found.any())


def _prediction(lead: Comparison, analysis: Findings) -> str:
    row = lead.pairs.iloc[0]
    if math.isnan(row.get("chance", math.nan)):
        return ""
    return f"The chance that {row['a']} beats {row['b']} on a new {analysis.units.kind} is {percent(row['chance'])}."


def _disagreement(lead: Comparison, differ: bool) -> str:
    if differ and not lead.separated.any():
        return (
            "The global test pools the evidence of all algorithms. It shows that some differ, but no single pair is "
            "clear enough to say which."
        )
    if lead.separated.any() and not differ:
        return (
            "The pairs hold their own error rate and stand although the global test finds nothing: an erratic "
            "algorithm, or many alike, can hide a steady difference from it."
        )
    return ""


def _features(analysis: Findings) -> list[str]:
    layout = analysis.units.layout
    tests = analysis.fixed_effects.set_index("term")["p"]
    alone = [":".join(between) for within, between in fixed_terms(layout) if not within]
    effects = listing(f"{term} ({p_phrase(tests[term])})" for term in alone if tests[term] < analysis.alpha)
    sentences = [f"The level of the results depends on {effects}."] if effects else []
    if not analysis.by_feature:
        if alone and len(analysis.means) > 1:
            sentences.append(
                f"The differences between the algorithms are not shown to depend on {listing(layout.features)}."
            )
        return [" ".join(sentences)]
    sentences.append(
        "The differences between the algorithms depend on the features, so the above is an average over their levels."
    )
    levels = [
        f"With {name}: {standings(own, brief=True)}" for name, own in list(analysis.by_feature.items())[:_MOST_LEVELS]
    ]
    more = len(analysis.by_feature) - _MOST_LEVELS
    return [" ".join(sentences), *levels, f"The tables have {counted(more, 'further level')}." if more > 0 else ""]
