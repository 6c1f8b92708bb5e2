"""The sections of an analysis: the verdict, then the tables behind it."""

import numpy as np

from pyspot.analysis.findings import Findings
from pyspot.analysis.verdict import verdict
from pyspot.comparison.instances import per_instance_table
from pyspot.comparison.pairs import Comparison
from pyspot.comparison.tables import Tables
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
    """On ranks, the means only describe the sample. Their intervals and tests are shown nowhere."""
    found = [
        Section("Verdict", [*verdict(analysis)]),
        Section("Ranking", [*comparison_tables(analysis.lead, analysis), *_sample_means(analysis)]),
        Section("By feature", _by_feature(analysis)),
        Section("Tests", [_test_table(analysis)] if len(analysis.lead_tests) else []),
        Section(
            "Single instances",
            per_instance_table(analysis.results, analysis.lead, analysis.lead.control or analysis.selected),
        ),
        Section("Predictions", [] if analysis.ranked else _predictions(analysis)),
        Section("Model", _model(analysis)),
        Section("Variance components", _variances(analysis)),
        Section("Assumptions", [*analysis.assumptions.findings]),
        analysis.audit.section(),
    ]
    return [section for section in found if section.parts]


def _model(analysis: Findings) -> list[Part]:
    cells = analysis.results.cells
    fixed = analysis.fixed_effects["term"].tolist()
    components = [name for name in analysis.variances.table["component"] if name != RESIDUAL]
    if analysis.fixed_instances:
        components = []
        if len(cells.instances) > 1:
            fixed.append("instance")
        if min(cells.means.shape) > 1 and cells.stochastic:
            fixed.append("instance:algorithm")
    formula = " + ".join([*(fixed or ["1"]), *(f"(1 | {name})" for name in components)])
    sentences = [
        f"{_DESIGNS[analysis.design]} ({analysis.design}), {'balanced' if cells.balanced else 'not balanced'}."
    ]
    if len(cells.instances) > 1:
        sentences.append(f"The {analysis.units.plural} are {'fixed' if analysis.fixed_instances else 'random'}.")
        if not cells.stochastic:
            sentences.append("With one value per cell, the residual includes the last interaction with the instances.")
    if features := analysis.units.layout.features:
        sentences.append(f"They are nested in {listing(features)}, whose levels are weighted equally.")
    parts: list[Part] = [" ".join(sentences), f"{analysis.results.scale} ~ {formula}"]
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


def _test_table(analysis: Findings) -> Table:
    layout = analysis.units.layout
    columns = ["term", "p", "method", "epsilon", "p_greenhouse_geisser", "F", "df1", "df2", "p_uncorrected"]
    table = analysis.lead_tests[columns].dropna(axis=1, how="all")
    if layout.fixed:
        table, uncorrected = table.drop(columns="p_greenhouse_geisser"), "the F test against the runs"
    else:
        uncorrected = "the F test against the interaction" if layout.complete else "Satterthwaite's F, as in lmerTest"
    note = f"Tests on {'ranks within instances' if analysis.ranked else 'means'}. The column p decides."
    if analysis.ranked:  # the other columns are there to compare with the paper's tests, which are about means
        table = table[["term", "p", "method"]]
    elif "p_uncorrected" in table:
        note += f" The uncorrected test is {uncorrected}, which takes all algorithms as equally erratic."
    return Table("Fixed effects", table, note, headers={"p_greenhouse_geisser": "p corrected"})


def comparison_tables(comparison: Comparison, analysis: Findings) -> list[Part]:
    """The ranking and the pairs."""
    tables = Tables(analysis.results, analysis.units)
    ranking = tables.ranking("Mean ranks" if comparison.on_ranks else "Means", {"": comparison})
    return [ranking, tables.pairs("Pairs", {"": comparison})] if len(comparison.pairs) else [ranking]


def _by_feature(analysis: Findings) -> list[Part]:
    if not analysis.by_feature:
        return []
    tables, title = Tables(analysis.results, analysis.units), "Mean ranks" if analysis.ranked else "Means"
    return [
        tables.ranking(f"{title} by feature", analysis.by_feature),
        tables.pairs("Pairs by feature", analysis.by_feature),
    ]


def _predictions(analysis: Findings) -> list[Part]:
    if analysis.predictions is None:
        return []
    kind = analysis.units.kind
    note = (
        f"{confidence_level(analysis.alpha)} prediction intervals for the mean on a new {kind}, measured as these were."
    )
    if "run_lower" in analysis.predictions:
        note += " The run limits are for a single run on it."
    if analysis.assumptions.transform:
        note += " They assume normal data, which the checks of the assumptions put in doubt."
    return [Table(f"A new {kind}", analysis.predictions, note, most=100)]


def brief(analysis: Findings) -> list[Section]:
    """About one screen."""
    lead = analysis.lead
    frame = lead.means.dropna(axis=1, how="all").drop(columns=["geometric_lower", "geometric_upper"], errors="ignore")
    if len(lead.pairs):
        subject = lead.control or lead.algorithms[0]
        outcomes = lead.outcomes[:, lead.algorithms.index(subject)]
        words = np.select([outcomes == 1, outcomes == -1, outcomes == 0], ["better", "worse", "not separated"], "")
        frame = frame.assign(outcome=words)
    headers = {
        "mean": "mean rank" if lead.on_ranks else "mean",
        "outcome": f"against {'the control' if lead.control else 'the first'}",
    }
    ranking = Table("", frame, most=20, headers=headers)
    # The verdict has named the failed runs already, and the first line what was left out.
    warnings = [note for note in analysis.audit.notes if not note.startswith("Left out") and "failed run" not in note]
    if analysis.assumptions.transform and not analysis.ranked:
        warnings += [finding for finding in analysis.assumptions.findings if finding.startswith("Recommended")]
    found = [Section("Verdict", [*verdict(analysis)]), Section("Ranking", [ranking])]
    return [*found, Section("Warnings", [" ".join(warnings)])] if warnings else found


def _sample_means(analysis: Findings) -> list[Part]:
    if not analysis.ranked or analysis.comparison.on_ranks:
        return []
    cells, results = analysis.results.cells, analysis.results
    frame = analysis.means[["algorithm", "mean"]]
    if cells.complete:  # with gaps, a median would favour whoever skipped the hard instances
        medians = dict(zip(cells.algorithms, np.median(cells.means, axis=0), strict=True))
        frame = frame.assign(median=frame["algorithm"].map(medians))
    if results.log_offset is not None:
        frame = frame.assign(geometric_mean=analysis.means["geometric"])
    frame = frame.set_index("algorithm").loc[analysis.lead.algorithms].reset_index()
    note = f"Of {results.scale}, in the order of the ranks. They describe this sample only."
    if not cells.complete:
        note += " They are adjusted for the instances that an algorithm lacks."
    return [Table("Means", frame, note, most=100)]
