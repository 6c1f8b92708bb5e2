"""The random strata of a design: instances and families, each crossed with the algorithm factors."""

import math

import numpy as np
import pandas as pd

from pyspot.arrays import Floats, Ints
from pyspot.data import Cells, Factors
from pyspot.numerics.components import RESIDUAL, Stratum
from pyspot.numerics.contrasts import Sizes, orthonormal, terms_of
from pyspot.numerics.layout import Layout

INSTANCE, FAMILY = "instance", "family"


def instance_layout(cells: Cells) -> Layout:
    """The layout whose units are the instances, even if they come in families."""
    return Layout(
        cells.means, cells.factors.sizes, cells.features.codes, cells.features.sizes, known_rounding=cells.rounding
    )


def strata(cells: Cells, sizes: Sizes) -> list[Stratum]:
    """Mean squares of the cell means, in units of single runs: the usual ones on balanced data.

    Unequal counts enter by their harmonic mean. Gaps are filled additively and cost their degrees of freedom. Without
    variance within cells the last interaction is the residual.
    """
    layout = instance_layout(cells)
    runs = 1 / np.mean(1 / cells.counts[cells.observed]) if cells.stochastic else 1.0
    # Level and interaction stay apart, so that instances of huge scale do not round the interaction away.
    table = np.column_stack([layout.levels, layout.interaction])
    parents, found, fitted = layout.groups, [], 0
    if cells.families:
        families = cells.families.codes
        if varying_features(cells):  # their levels' means are fixed effects within the families
            table = table - means_by(table, layout.groups)[layout.groups]
            fitted = len(layout.members) - len(family_features(cells).levels)
        behind = runs / np.mean(1 / np.bincount(families))
        found += _crossed(sizes, means_by(table, families), family_features(cells).codes, [FAMILY], behind, 0, 0)
        parents = families
    found += _crossed(sizes, table, parents, [FAMILY, INSTANCE], runs, int((~cells.observed).sum()), fitted)
    found = [stratum for stratum in found if stratum.df > 0]
    if cells.stochastic:
        return [*found, Stratum(RESIDUAL, frozenset(), cells.within_df, cells.within_variance, 1.0)]
    if not found:
        return []
    return [*found[:-1], Stratum(RESIDUAL, frozenset(), found[-1].df, found[-1].mean_square, 1.0)]


def means_by(table: Floats, codes: Ints) -> Floats:
    """For each code, the mean of its rows without their gaps."""
    return pd.DataFrame(table).groupby(codes).mean().to_numpy()


def _crossed(
    sizes: Sizes, table: Floats, parents: Ints, units: list[str], runs: float, gaps: int, fitted: int
) -> list[Stratum]:
    """The strata of one kind of unit: the units themselves, and their interaction with each term.

    A row of `table` is a unit's level and then its interactions, with `runs` behind each cell. Units vary about the
    mean of their parent, which is their group or their family. `units` names the nested kinds, this one last.
    `fitted` further means have been taken out.
    """
    k = table.shape[1] - 1
    deviations = table - means_by(table, parents)[parents]
    units_df = len(table) - parents.max() - 1 - fitted
    found = []
    for term in terms_of(sizes):
        if term:
            part = deviations[:, 1:] @ orthonormal(sizes, term)
            df = (units_df - gaps / (k - 1)) * part.shape[1]
        else:
            part = deviations[:, :1] * math.sqrt(k)
            df = units_df
        square = runs * (part**2).sum() / df if df > 1e-9 else np.nan
        behind = runs * k / math.prod(sizes[name] for name in term)
        # The colon keeps a factor that is named like a unit apart from it.
        factors = frozenset([*units, *(f":{name}" for name in term)])
        found.append(Stratum(":".join([units[-1], *term]), factors, round(df, 9), square, behind))
    return found


def varying_features(cells: Cells) -> list[str]:
    """The features that have several levels within a family, as the dimension has for a benchmark function."""
    if not cells.families:
        return []
    by_family = cells.features.levels.iloc[cells.features.codes].groupby(cells.families.codes)
    return [str(name) for name, counts in by_family.nunique().items() if counts.max() > 1]


def family_features(cells: Cells) -> Factors:
    """The combinations of the features that are constant within the families, with a code for each family."""
    families = cells.families.codes if cells.families else np.arange(len(cells.instances))
    one_instance_each = np.unique(families, return_index=True)[1]
    levels = cells.features.levels.iloc[cells.features.codes[one_instance_each]]
    varying = varying_features(cells)
    return Factors.of(levels, [str(name) for name in levels if name not in varying])
