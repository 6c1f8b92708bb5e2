"""`analyze`: the five steps in order."""

from dataclasses import replace
from typing import TypedDict, Unpack

import numpy as np
import pandas as pd

from pyspot import rbridge
from pyspot.analysis import assumptions, refinement
from pyspot.analysis.audit import audit
from pyspot.analysis.findings import Ranked
from pyspot.analysis.result import Analysis
from pyspot.analysis.variances import Model, Variances, residual_only
from pyspot.comparison.estimability import check_estimable
from pyspot.comparison.pairs import PAIRS, Comparer, Comparison, named_frame, with_ratios
from pyspot.comparison.sampling import Units, best_first, by_level, choose_units, on_complete_instances, rank_layout
from pyspot.data import Cells, Results
from pyspot.errors import InputError, check_choice, check_number, counted
from pyspot.io import READING, Reading, Source, read_results
from pyspot.keywords import takes
from pyspot.numerics.distributions import f_p
from pyspot.numerics.dominance import dominant_units
from pyspot.numerics.intervals import prediction_intervals
from pyspot.numerics.layout import Layout
from pyspot.numerics.terms import TermTest, fixed_terms, term_tests

MAX_FIXED_EFFECTS = 20_000  # algorithms times levels of the features
MAX_LEVELS = 500


class Analysing(TypedDict, total=False):
    """The keywords of `analyze` that `confirm` and `crosscheck` pass on.

    Args:
        fixed_instances, pairs, control, alpha, simplify, trim, basis, margin: as for `analyze`.
    """

    fixed_instances: bool
    pairs: str
    control: str | None
    alpha: float
    simplify: bool
    trim: float | None


@takes(*READING)
def analyze(
    source: Source,
    *,
    fixed_instances: bool = False,
    pairs: str = "bonferroni",
    control: str | None = None,
    alpha: float = 0.05,
    simplify: bool = False,
    trim: float | None = None,
    **reading: Unpack[Reading],
) -> Analysis:
    """Say which algorithms differ on the class that the instances were drawn from, by how much, and how surely.

    It assumes that instances (or families) are independent draws, and that their means are roughly normal. It does not
    assume that the algorithms are equally erratic.

    Args:
        source: Results, a DataFrame or a file. `roles` are the keywords of `read_results`, and `transform` with its
            `offset`, `best` and `worst`.
        fixed_instances: speak of these instances only.
        pairs: "bonferroni", "holm", "tukey" or "paired-comparison".
        control: compare each algorithm with this one only.
        simplify: also report lmerTest's backward elimination of the fixed terms.
        trim: first remove the runs whose standardized residual is beyond this.
    """
    check_choice("method for pairs", pairs, PAIRS)
    check_number("alpha", alpha, 0, 1)
    given = read_results(source, **reading)
    results, notes = _prepared(given, fixed_instances, trim)
    cells = results.cells
    if control is not None:
        check_choice("algorithm", control := str(control), cells.algorithms)
    fixed = fixed_instances or len(cells.instances) == 1
    units = choose_units(results, fixed_instances)
    layout = units.layout
    compare = Comparer(cells.algorithms, alpha, pairs, control)
    model, ranked, by_feature = None, None, {}
    if len(cells.instances) == 1 and not cells.stochastic:
        comparison, tests = _values_only(results, alpha), _frame([])
        variances = Variances(pd.DataFrame(columns=["component", "variance", "share", "lower", "upper"]))
    else:
        if not layout.errors:
            check_estimable(units.layout, cells)
            rbridge.warm_up()
            model = Model(cells, layout)
        comparison, tests = compare(layout, results.scale, cells.maximize), _tests(layout, model)
        ranked = None if fixed else _ranked(units, cells, compare)
        if ranked:
            by_feature = _by_feature(ranked.layout, cells, ranked.fixed_effects, ranked.comparison, compare)
        else:
            by_feature = _by_feature(layout, cells, tests, comparison, compare)
        variances = model.variances(alpha) if model else residual_only(cells, alpha)
    if fixed:
        comparison = _without_chance(comparison)
        by_feature = {level: _without_chance(own) for level, own in by_feature.items()}
    return Analysis(
        read=given.summary(),
        results=results,
        units=units,
        fixed_instances=fixed,
        comparison=_on_both_scales(comparison, results),
        fixed_effects=tests,
        ranked=ranked,
        by_feature={level: own if ranked else _on_both_scales(own, results) for level, own in by_feature.items()},
        variances=variances,
        predictions=None if fixed else _predictions(units, results, alpha),
        audit=audit(results, notes),
        assumptions=assumptions.check(results, units, ranked is not None),
        pair_method=pairs,
        trim=trim,
        simplification=refinement.simplified(cells, alpha) if simplify else None,
    )


def _prepared(results: Results, fixed_instances: bool, trim: float | None) -> tuple[Results, list[str]]:
    notes = []
    levels = len(results.cells.features.levels)
    if levels > MAX_LEVELS or levels * len(results.cells.algorithms) > MAX_FIXED_EFFECTS:
        raise InputError(
            f"The features have {levels:,} levels. The limit is {MAX_LEVELS}, and {MAX_FIXED_EFFECTS:,} for levels "
            "times algorithms. A feature is a factor: round it, or group its values."
        )
    if trim is not None:
        results, removed = refinement.trimmed(results, trim)
        notes.append(f"Trimming removed {counted(removed, 'run')} with a standardized residual beyond {trim:g}.")
    if fixed_instances:
        results, left_out = on_complete_instances(results)
        notes += left_out
    return results, notes


def _frame(tests: list[TermTest]) -> pd.DataFrame:
    return pd.DataFrame([vars(test) for test in tests], columns=list(TermTest.__annotations__))


def _tests(layout: Layout, model: Model | None) -> pd.DataFrame:
    tests = term_tests(layout)
    if model and not layout.complete:
        tests = [
            replace(test, F=f, df2=df2, p_uncorrected=f_p(f, test.df1, df2))
            for test, (f, df2) in zip(tests, model.satterthwaite_tests(), strict=True)
        ]
    return _frame(tests)


def _ranked(units: Units, cells: Cells, compare: Comparer) -> Ranked | None:
    dominant, share = dominant_units(units.layout.interaction)
    if not len(dominant):
        return None
    layout = rank_layout(units.layout, cells.sign)
    comparison = compare(layout, f"rank within the {units.kind}", False)
    tests = _tests(layout, None)[[bool(within) for within, _ in fixed_terms(layout)]].reset_index(drop=True)
    return Ranked([units.names[unit] for unit in dominant], share, layout, comparison, tests)


def _by_feature(
    layout: Layout, cells: Cells, tests: pd.DataFrame, overall: Comparison, compare: Comparer
) -> dict[str, Comparison]:
    """A comparison at each level of the features that interact with the algorithm."""
    significant = set(tests.loc[tests["p"] < compare.alpha, "term"])
    involved = {name for w, b in fixed_terms(layout) if w and ":".join(w + b) in significant for name in b}
    levels = (
        by_level(layout, cells.features, [name for name in layout.features if name in involved]) if involved else {}
    )
    return {level: compare(own, overall.scale, overall.maximize, len(levels)) for level, own in levels.items()}


def _values_only(results: Results, alpha: float) -> Comparison:
    """One value for each algorithm, and nothing to measure chance by."""
    cells = results.cells
    order = np.argsort(cells.sign * cells.means[0], kind="stable")
    unknown = {"lower": np.nan, "upper": np.nan}
    means = named_frame(cells.algorithms, {"algorithm": order}, {"mean": cells.means[0, order], **unknown})
    pairs = pd.DataFrame(columns=["a", "b", "difference", "lower", "upper", "p"], dtype=float)
    return Comparison(results.scale, cells.maximize, alpha, means, pairs, "no test", "", None, np.empty(0))


def _without_chance(comparison: Comparison) -> Comparison:
    return replace(comparison, pairs=comparison.pairs.drop(columns="chance", errors="ignore"))


def _back_transformed(frame: pd.DataFrame, results: Results) -> pd.DataFrame:
    if results.log_offset is None:
        return frame
    both = with_ratios(frame, "mean", "geometric")
    added = both.columns[len(frame.columns) :]
    return both.assign(**{name: both[name] - results.log_offset for name in added})


def _on_both_scales(comparison: Comparison, results: Results) -> Comparison:
    if results.log_offset is None:
        return comparison
    pairs = with_ratios(comparison.pairs, "difference", "ratio")
    return replace(comparison, means=_back_transformed(comparison.means, results), pairs=pairs)


def _predictions(units: Units, results: Results, alpha: float) -> pd.DataFrame:
    cells, layout, frames = results.cells, units.layout, []
    order = best_first(layout, cells.sign)
    for group, members in enumerate(layout.members):
        columns = prediction_intervals(layout, group, alpha)
        if cells.stochastic and not cells.families:
            counts = cells.counts[members]
            # A mean already holds its share of the runs' variance, and a single run holds all of it.
            extra = (cells.squares[members] / np.maximum(counts, 1)).sum(axis=0) / (counts > 0).sum(axis=0)
            single = prediction_intervals(layout, group, alpha, extra)
            columns |= {"run_lower": single["lower"], "run_upper": single["upper"]}
        frame = named_frame(cells.algorithms, {"algorithm": order}, {key: own[order] for key, own in columns.items()})
        if len(layout.members) > 1:
            frame.insert(0, "level", cells.features.settings[group])
        frames.append(frame)
    return _back_transformed(pd.concat(frames, ignore_index=True), results)
