"""`analyze`: the paper's five steps in order."""

from dataclasses import replace
from typing import TypedDict, Unpack

import numpy as np
import pandas as pd

from pyspot import rbridge
from pyspot.analysis import assumptions, levels, refinement
from pyspot.analysis.audit import audit
from pyspot.analysis.basis import choose_basis
from pyspot.analysis.findings import Ranked
from pyspot.analysis.predictions import on_both_scales, predictions
from pyspot.analysis.result import Analysis
from pyspot.analysis.variances import Model, Variances, residual_only
from pyspot.comparison.comparer import Comparer
from pyspot.comparison.estimability import check_estimable
from pyspot.comparison.pairs import Comparison, named_frame
from pyspot.comparison.ranks import ranks_of
from pyspot.comparison.sampling import Units, choose_units, on_complete_instances
from pyspot.data import Results
from pyspot.data.names import label
from pyspot.errors import InputError, check_choice, check_number, counted, listing
from pyspot.io import READING, Reading, Source, read_results
from pyspot.keywords import takes
from pyspot.numerics.distributions import f_p
from pyspot.numerics.dominance import dominant_units
from pyspot.numerics.layout import Layout
from pyspot.numerics.terms import TermTest, term_tests
from pyspot.options import ALPHA, BASES, DEFAULT_PAIRS, PAIRS, option

MAX_FIXED_EFFECTS = 20_000  # algorithms times levels of the features
MAX_LEVELS = 500


class Analysing(TypedDict, total=False):
    """The keywords of `analyze` that `confirm` and `crosscheck` pass on.

    Args:
        basis, margin, fixed_instances, pairs, control, alpha, simplify, trim: as for `analyze`.
    """

    basis: str | None
    margin: float | None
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
    basis: str | None = None,
    margin: float | None = None,
    fixed_instances: bool = False,
    pairs: str = DEFAULT_PAIRS,
    control: str | None = None,
    alpha: float = ALPHA,
    simplify: bool = False,
    trim: float | None = None,
    **reading: Unpack[Reading],
) -> Analysis:
    """Say which algorithms differ on the class that the instances were drawn from, by how much, and how surely.

    It assumes that the instances, or their families, are independent draws from the class. It does not assume that
    the algorithms are equally erratic. The verdict rests on means only if their differences look normal, and
    otherwise on the algorithms' ranks within each instance.

    Args:
        source: Results, a DataFrame or files, as for `read_results`.
        basis: "means" or "ranks", to fix beforehand what "better" means.
        margin: differences up to this size do not matter. Each pair is then better, worse, equivalent or undecided.
            It is on the scale of the analysis, and on ranks it applies to the median difference.
        fixed_instances: speak of these instances only.
        pairs: how pairs of means are tested: "bonferroni", "holm", "tukey" or "paired-comparison".
        control: compare each algorithm with this one only.
        alpha: the level of the tests. That of the pairs holds for all of them at once.
        simplify: also report lmerTest's backward elimination of the fixed terms.
        trim: first remove the runs whose standardized residual is beyond this.

    Returns:
        The verdict, with the tests, means, pairs, variance components and predictions behind it.

    References:
        Bartz-Beielstein (2013), "Mixed Models in SPOT". Langsrud (2005), "Rotation tests".

    Examples:
        >>> table = pd.DataFrame({"graph": list("abcd"), "tabu": [212, 198, 251, 240], "anneal": [230, 207, 263, 257]})
        >>> analyze(table).pairs[["a", "b", "difference", "a_ahead"]]
              a       b  difference  a_ahead
        0  tabu  anneal       -14.0        4
    """
    check_choice("basis", basis, (None, *BASES))
    check_choice("method for pairs", pairs, PAIRS)
    check_number(option("alpha"), alpha, 0, 1)
    if margin is not None:
        check_number(option("margin"), margin, 0)
    given = read_results(source, **reading)
    results, notes = _prepared(given, fixed_instances, trim)
    cells = results.cells
    if control is not None:
        check_choice("algorithm", control := label(control), cells.algorithms)
    fixed = fixed_instances or len(cells.instances) == 1
    units = choose_units(results, fixed_instances)
    comparer = Comparer(cells.algorithms, results.scale, cells.maximize, alpha, pairs, control, margin, fixed)
    comparison, tests, variances = _on_means(results, units, comparer)
    grounds = choose_basis(basis, results, units, fixed)
    dominant, share = dominant_units(units.layout.interaction)
    ranked = None
    if grounds.on_ranks:
        ranks = ranks_of(cells, units)
        on_ranks = on_both_scales(comparer.on_ranks(ranks.layout, units), results)
        rank_tests = _frame([*ranks.tests(), *levels.tests_within_families(cells, units, on_ranks=True)])
        ranked = Ranked(on_ranks, rank_tests, [units.names[unit] for unit in dominant], share)
    # An additive fit to ranks with gaps would leave the range that ranks can have.
    are_patchy_ranks = (
        ranked is not None and not cells.complete and bool(results.transform and results.transform.name == "rank")
    )
    if ranked and are_patchy_ranks:
        comparison = ranked.comparison
    split = levels.features_to_split(cells, units, ranked.fixed_effects if ranked else tests, alpha)
    by_feature, skipped = levels.compare_levels(results, split, comparer, grounds.on_ranks) if split else ({}, [])
    if skipped:
        notes.append(f"Too little ran for a comparison with {listing(skipped)}.")
    return Analysis(
        read=given.summary(),
        results=results,
        units=units,
        fixed_instances=fixed,
        grounds=grounds,
        comparison=comparison,
        fixed_effects=tests,
        ranked=ranked,
        by_feature=by_feature,
        level_features=split,
        variances=variances,
        predictions=None if fixed or are_patchy_ranks else predictions(units, results, comparison),
        audit=audit(results, notes),
        assumptions=assumptions.check(results, units, len(dominant) > 0, grounds.on_ranks),
        pair_method=pairs,
        margin=margin,
        trim=trim,
        simplification=refinement.simplified(cells, alpha) if simplify else None,
    )


def _prepared(results: Results, fixed_instances: bool, trim: float | None) -> tuple[Results, list[str]]:
    notes = []
    count = len(results.cells.features.levels)
    if count > MAX_LEVELS or count * len(results.cells.algorithms) > MAX_FIXED_EFFECTS:
        raise InputError(
            f"The features have {count:,} levels. The limit is {MAX_LEVELS}, and {MAX_FIXED_EFFECTS:,} for levels "
            "times algorithms. A feature is a factor: round it, or group its values."
        )
    if trim is not None:
        results, removed = refinement.trimmed(results, trim)
        notes.append(f"Trimming removed {counted(removed, 'run')} with a standardized residual beyond {trim:g}.")
    if fixed_instances:
        results, left_out = on_complete_instances(results)
        notes += left_out
    return (results.without_families() if fixed_instances or len(results.cells.instances) == 1 else results), notes


def _on_means(results: Results, units: Units, comparer: Comparer) -> tuple[Comparison, pd.DataFrame, Variances]:
    cells, layout = results.cells, units.layout
    if len(cells.instances) == 1 and not cells.stochastic:
        variances = Variances(pd.DataFrame(columns=["component", "variance", "share", "lower", "upper"]))
        return _values_only(results, comparer.alpha), _frame([]), variances
    model = None
    if not layout.fixed:
        check_estimable(layout, cells, units.features)
        rbridge.warm_up()
        model = Model(cells, layout)
    comparison = on_both_scales(comparer.on_means(layout), results)
    tests = _frame([*_tests(layout, model), *levels.tests_within_families(cells, units, on_ranks=False)])
    return comparison, tests, model.variances(comparer.alpha) if model else residual_only(cells, comparer.alpha)


def _frame(tests: list[TermTest]) -> pd.DataFrame:
    return pd.DataFrame([vars(test) for test in tests], columns=list(TermTest.__annotations__))


def _tests(layout: Layout, model: Model | None) -> list[TermTest]:
    tests = term_tests(layout)
    if model is None or layout.complete:
        return tests
    return [
        replace(test, F=f, df2=df2, p_uncorrected=f_p(f, test.df1, df2))
        for test, (f, df2) in zip(tests, model.satterthwaite_tests(), strict=True)
    ]


def _values_only(results: Results, alpha: float) -> Comparison:
    """One value for each algorithm, and nothing to measure chance by."""
    cells = results.cells
    order = np.argsort(cells.sign * cells.means[0], kind="stable")
    unknown = {"lower": np.nan, "upper": np.nan}
    means = named_frame(cells.algorithms, {"algorithm": order}, {"mean": cells.means[0, order], **unknown})
    pairs = pd.DataFrame(columns=["a", "b", "difference", "lower", "upper", "p"], dtype=float)
    return Comparison(results.scale, cells.maximize, alpha, means, pairs, "no test", "", None, np.empty(0))
