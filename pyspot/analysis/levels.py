"""A comparison at each level of the features on which the outcome depends."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pyspot.analysis.predictions import on_both_scales
from pyspot.comparison.comparer import Comparer
from pyspot.comparison.estimability import check_estimable
from pyspot.comparison.pairs import Comparison
from pyspot.comparison.ranks import ranks_of
from pyspot.comparison.sampling import Units, by_level, choose_units
from pyspot.data import Cells, Factors, Results
from pyspot.errors import InputError
from pyspot.numerics.layout import Layout
from pyspot.numerics.ranks import scaled_ranks
from pyspot.numerics.strata import FAMILY, means_by, varying_features
from pyspot.numerics.terms import TermTest, fixed_terms, term_tests


def features_to_split(cells: Cells, units: Units, tests: pd.DataFrame, alpha: float) -> list[str]:
    """Those that vary within the families, and those that are shown to interact with the algorithm."""
    layout, significant = units.layout, set(tests.loc[tests["p"] < alpha, "term"])
    interacting = {
        name
        for within, between in fixed_terms(layout)
        if within and ":".join(within + between) in significant
        for name in between
    }
    varying = varying_features(cells) if units.kind == FAMILY and len(cells.algorithms) > 1 else []
    return [*(name for name in layout.features if name in interacting), *varying]


def compare_levels(
    results: Results, features: list[str], comparer: Comparer, on_ranks: bool
) -> tuple[dict[str, Comparison], list[str]]:
    """The comparisons by level, which share one error rate, and the levels at which too little ran for one."""
    usable, skipped = {}, []
    for level, runs in by_level(results, features).items():
        try:
            units = choose_units(runs, comparer.fixed)
            if not units.layout.fixed:
                check_estimable(units.layout, runs.cells, units.features)
        except InputError:
            skipped.append(level)
            continue
        names = runs.cells.algorithms
        if len(names) > 1 and comparer.control in (None, *names) and (comparer.fixed or len(units.names) > 1):
            usable[level] = runs, units
        else:
            skipped.append(level)
    found = {}
    for level, (runs, units) in usable.items():
        at_level = replace(comparer, names=runs.cells.algorithms, sharing=len(usable))
        comparison = (
            at_level.on_ranks(ranks_of(runs.cells, units).layout, units)
            if on_ranks
            else at_level.on_means(units.layout)
        )
        found[level] = on_both_scales(comparison, results)
    return found, skipped


def tests_within_families(cells: Cells, units: Units, on_ranks: bool) -> list[TermTest]:
    """The terms of the features that vary within families. Each family is measured at each of their levels, as it is
    with each algorithm, so they are tested in the same way. That needs every such combination to have run.
    """
    names = varying_features(cells) if units.kind == FAMILY else []
    if not names:
        return []
    levels = Factors.of(cells.features.levels, names)
    n, count = len(units.names), len(levels.levels)
    place = units.of_instance * count + levels.codes[cells.features.codes]
    if not cells.complete or len(np.unique(place)) < n * count:
        return []
    values = scaled_ranks(cells.sign * cells.means, cells.rounding) if on_ranks else cells.means
    factors = {**cells.factors.sizes, **levels.sizes}
    table = means_by(values, place).reshape(n, count, -1).swapaxes(1, 2).reshape(n, -1)
    layout = Layout(table, factors, units.layout.groups, units.layout.features)
    return [
        test
        for (within, _), test in zip(fixed_terms(layout), term_tests(layout), strict=True)
        if set(within) & set(levels.sizes) and (not on_ranks or set(within) - set(levels.sizes))
    ]
