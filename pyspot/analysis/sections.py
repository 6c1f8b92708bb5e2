"""The sections of an analysis: the verdict, then the tables behind it."""

import pandas as pd

from pyspot.analysis.findings import Findings
from pyspot.analysis.verdict import verdict
from pyspot.comparison.pairs import Comparison
from pyspot.document import Part, Section, Table, confidence_level, percent
from pyspot.errors import listing
from pyspot.numerics.components import RESIDUAL

_DESIGNS = {
    "SASP": "One algorithm on one instance",
    "SAMP": "One algorithm on several instances",
    "MASP": "Several algorithms on one instance",
    "MAMP": "Several algorithms on several instances",
}


def sections(analysis: Findings) -> list[Section]:
    comparison = analysis.comparison
    found = [
        Section("Verdict", [*verdict(analysis)]),
        analysis.audit.section(),
        Section("Assumptions", [*analysis.assumptions.findings]),
        Section("Model", _model(analysis)),
        Section("Variance components", _variances(analysis)),
        Section("Ranks", _ranks(analysis)),
        Section("Tests", _tests(analysis)),
        Section("Means and pairs" if len(comparison.pairs) else "Means", comparison_tables(comparison, analysis)),
        Section("By feature", _by_feature(analysis)),
        Section("Predictions", _predictions(analysis)),
    ]
    return [section for section in found if section.parts]


def _model(analysis: Findings) -> list[Part]:
    cells = analysis.results.cells
    fixed = analysis.fixed_effects["term"].tolist()
    components = [name for name in analysis.variances.table["component"] if name != RESIDUAL]
    if analysis.fixed_instances:
        fixed += ["instance", *["instance:algorithm"] * (len(cells.algorithms) > 1 and cells.stochastic)] * (
            len(cells.instances) > 1
        )
        components = []
    formula = " + ".join([*(fixed or ["1"]), *(f"(1 | {name})" for name in components)])
    sentences = [
        f"{_DESIGNS[analysis.design]} ({analysis.design}), {'balanced' if cells.balanced else 'not balanced'}."
    ]
    if len(cells.instances) > 1:
        sentences.append(f"The {analysis.units.plural} are {'fixed' if analysis.fixed_instances else 'random'}.")
        if not cells.stochastic:
            sentences.append("With one value per cell, the residual includes the last interaction with the instances.")
    if cells.features.sizes:
        sentences.append(f"Instances are nested in {listing(cells.features.sizes)}, whose levels are weighted equally.")
    parts: list[Part] = [" ".join(sentences), f"{analysis.comparison.scale} ~ {formula}"]
    if analysis.simplification is not None:
        note = "Kept terms have 0. These are lmerTest's uncorrected tests, and the verdict rests on the full model."
        parts.append(Table("Simplification", analysis.simplification, note))
    return parts


def _variances(analysis: Findings) -> list[Part]:
    variances = analysis.variances
    if not len(variances.table):
        return []
    table = variances.table.dropna(axis=1, how="all")
    notes = [f"{confidence_level(analysis.alpha)} intervals."]
    if variances.versions:
        notes.insert(0, f"REML by lme4, criterion {variances.criterion:.4f}.")
    if "anova" in table:
        notes.append("The ANOVA estimate can be negative.")
    if "p" in table:
        notes.append("Each p tests for a variance of zero by a one-sided F test, which stays valid at that boundary.")
        if not analysis.results.cells.balanced:
            notes.append("Intervals and tests are approximate, since the data are not balanced.")
    return [Table("Variances", table, " ".join(notes), {"share": percent}), variances.note]


def _test_table(title: str, tests: pd.DataFrame, analysis: Findings) -> Table:
    layout = analysis.units.layout
    uncorrected = "the paper's F" if layout.complete else "Satterthwaite's F, as in lmerTest"
    uncorrected = "the F test against the runs" if layout.errors else uncorrected
    columns = ["term", "p", "method", "epsilon", "p_greenhouse_geisser", "F", "df1", "df2", "p_uncorrected"]
    table = tests[columns].drop(columns=["p_greenhouse_geisser"] if layout.errors else []).dropna(axis=1, how="all")
    note = "The column p decides."
    if "p_uncorrected" in table:
        note += f" The uncorrected test is {uncorrected}, which takes all algorithms as equally erratic."
    return Table(title, table, note)


def _tests(analysis: Findings) -> list[Part]:
    if not len(analysis.fixed_effects):
        return []
    warning = "These tests are about the means, which a few instances dominate." if analysis.ranked else ""
    return [warning, _test_table("Fixed effects", analysis.fixed_effects, analysis)]


def _ranks(analysis: Findings) -> list[Part]:
    if not (ranked := analysis.ranked):
        return []
    tests = _test_table("Tests on ranks", ranked.fixed_effects, analysis)
    return [tests, *comparison_tables(ranked.comparison, analysis, " on ranks")]


def _notes(comparison: Comparison, analysis: Findings) -> tuple[str, str]:
    confidence, units = confidence_level(comparison.alpha), analysis.units
    means = [f"Mean {comparison.scale}, best first, with {confidence} confidence intervals."]
    if not units.layout.complete:
        means.append(f"Means are adjusted for the {units.plural}.")
    if "comparison_lower" in comparison.means:
        means.append("Two algorithms are separated if their comparison intervals do not overlap.")
    pairs = [f"Differences a - b, by {comparison.procedure}."]
    has_intervals = comparison.pairs["lower"].notna().any()
    pairs.append(f"Simultaneous {confidence} intervals." if has_intervals else "This procedure has no intervals.")
    pairs.append(f"Ahead: on how many {units.plural}.")
    if "chance" in comparison.pairs:
        pairs.append(f"Chance: that a beats b on a new {units.kind}, with a tie as half a win.")
    if "ratio" in comparison.pairs:
        offset = ", each with the offset added" if analysis.results.log_offset else ""
        pairs.append(f"Ratio: a / b of the geometric means{offset}.")
    return " ".join(means), " ".join(pairs)


def _tables(means: pd.DataFrame, pairs: pd.DataFrame, notes: tuple[str, str], suffix: str) -> list[Part]:
    parts: list[Part] = [Table(f"Means{suffix}", means.dropna(axis=1, how="all"), notes[0], most=100)]
    if len(pairs):
        parts.append(Table(f"Pairs{suffix}", pairs.dropna(axis=1, how="all"), notes[1], {"chance": percent}, most=70))
    return parts


def comparison_tables(comparison: Comparison, analysis: Findings, suffix: str = "") -> list[Part]:
    return _tables(comparison.means, comparison.pairs, _notes(comparison, analysis), suffix)


def _by_feature(analysis: Findings) -> list[Part]:
    if not (levels := analysis.by_feature):
        return []
    means, pairs = (
        pd.concat({name: getattr(own, kind) for name, own in levels.items()}, names=["level"]).reset_index(level=0)
        for kind in ("means", "pairs")
    )
    notes = _notes(next(iter(levels.values())), analysis)
    return _tables(means, pairs, (notes[0], f"{notes[1]} All levels share one error rate."), " by feature")


def _predictions(analysis: Findings) -> list[Part]:
    if analysis.predictions is None:
        return []
    kind = analysis.units.kind
    note = (
        f"{confidence_level(analysis.alpha)} prediction intervals for the mean on a new {kind}, measured as these were."
    )
    if "run_lower" in analysis.predictions:
        note += " The run limits are for a single run on it."
    if analysis.ranked or analysis.assumptions.transform:
        note += " They assume normal data, which the checks of the assumptions put in doubt."
    return [Table(f"A new {kind}", analysis.predictions, note, most=100)]
