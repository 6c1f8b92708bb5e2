"""The numbers of an analysis, under the keys that crosscheck.R also forms."""

from collections.abc import Iterator

import pandas as pd

from pyspot.analysis.findings import Findings
from pyspot.analysis.refinement import Coded
from pyspot.comparison.pairs import Comparison
from pyspot.comparison.sampling import by_level
from pyspot.document import records
from pyspot.numerics.basis import Tails
from pyspot.numerics.contrasts import terms_of

Claim = tuple[str, str, float]  # the key, the quantity in words, its value

_OF_TESTS = ("F", "df1", "df2", "p_uncorrected", "epsilon", "p_greenhouse_geisser", "p")
_OF_PAIRS = ("difference", "lower", "upper", "p", "a_ahead", "ties", "b_ahead", "chance")
_OF_MEDIANS = ("median", "median_lower", "median_upper")


def claims(analysis: Findings, model: Coded) -> Iterator[Claim]:
    """Whatever decides the verdict, and the variance components and predictions."""
    codes = {name: code for code, name in enumerate(analysis.results.cells.algorithms, 1)}
    terms = _term_keys(analysis, model)
    if analysis.grounds.tails:
        yield from _basis(analysis.grounds.tails)
    if analysis.ranked:
        yield from _tests(analysis.ranked.fixed_effects, terms, "rank")
        yield from _comparison(analysis.ranked.comparison, codes, "rank", "rank")
    yield from _tests(analysis.fixed_effects, terms, "value")
    if not analysis.comparison.on_ranks:
        yield from _comparison(analysis.comparison, codes, "value", "value")
    for number, (level, comparison) in enumerate(analysis.by_feature.items(), 1):
        yield from _comparison(comparison, codes, f"level{number}", f"with {level}")
    for name, variance in analysis.variance_components.items():
        yield f"variance {':'.join(model.random.get(name, [name]))}", f"variance of {name}", variance
    yield "criterion", "REML criterion", analysis.variances.criterion
    if analysis.predictions is not None and len(analysis.units.layout.members) == 1:
        for row in records(analysis.predictions):
            name = row["algorithm"]
            for side in ("lower", "upper"):
                yield f"prediction {codes[name]} {side}", f"prediction for {name}: {side}", row[side]


def level_codes(analysis: Findings, model: Coded) -> pd.Series:
    """For each coded run, the number of its comparison in `by_feature`, if it is part of one."""
    at_level = by_level(analysis.results, analysis.level_features)
    numbers = {
        instance: number
        for number, level in enumerate(analysis.by_feature, 1)
        for instance in at_level[level].cells.instances
    }
    instances = analysis.results.cells.instances
    return pd.Series([numbers.get(instances[code - 1]) for code in model.frame["instance"]], model.frame.index, "Int64")


def _term_keys(analysis: Findings, model: Coded) -> dict[str, str]:
    """From each term's name to that under the internal names. A feature that varies within families is a factor."""
    between, internal = analysis.units.layout.features, model.factors | model.features
    within = {name: 2 for name in internal if name not in between}
    terms = (first + second for first in terms_of(within) for second in terms_of(between))
    return {":".join(term): ":".join(internal.get(name, "") for name in term) for term in terms}


def _basis(tails: Tails) -> Iterator[Claim]:
    yield "basis kurtosis", "basis: mean kurtosis of the differences", tails.kurtosis
    yield "basis limit", "basis: its limit, from a simulation", tails.limit
    yield "basis tied", "basis: a pair is tied throughout", float(tails.has_tied_pair)
    yield "basis trend_p", "basis: p of a trend in the scatter", tails.trend_p
    yield "basis ranks", "basis: the data call for ranks", float(not tails.look_normal)


def _tests(tests: pd.DataFrame, terms: dict[str, str], scale: str) -> Iterator[Claim]:
    for row in records(tests):
        term = row["term"]
        for column in _OF_TESTS:
            yield f"{scale} test {terms.get(term)} {column}", f"{scale}: test of {term}: {column}", row[column]


def _comparison(comparison: Comparison, codes: dict[str, int], key: str, words: str) -> Iterator[Claim]:
    for row in records(comparison.means):
        name = row["algorithm"]
        for column in ("mean", "lower", "upper"):
            yield f"{key} mean {codes[name]} {column}", f"{words}: {name}: {column}", row[column]
    columns = [column for column in (*_OF_PAIRS, *_OF_MEDIANS) if column in comparison.pairs]
    for row in records(comparison.pairs):
        a, b = row["a"], row["b"]
        for column in columns:
            yield f"{key} pair {codes[a]} {codes[b]} {column}", f"{words}: {a} - {b}: {column}", row[column]
