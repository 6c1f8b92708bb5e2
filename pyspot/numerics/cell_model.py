"""From cells to the closed-form REML criterion of their mixed model."""

from collections.abc import Sequence

import numpy as np

from pyspot.arrays import Ints
from pyspot.data import Cells
from pyspot.numerics.contrasts import Sizes, Term, terms_of
from pyspot.numerics.layout import Layout
from pyspot.numerics.reml import Reml


def run_counts(cells: Cells) -> Ints:
    """The runs in each cell. Replicates that never differ count once."""
    return cells.counts if cells.stochastic else cells.observed.astype(np.intp)


def closed_form(cells: Cells, layout: Layout, sizes: Sizes, terms: Sequence[Term] | None = None) -> Reml:
    """The criterion of the model with a random effect for the units crossed with each of `terms`.

    The default is every term of `sizes` that the data can tell from the residual. If the units of `layout` are
    families, it is the model of their means.
    """
    if cells.families:
        counts, within = (~np.isnan(layout.table)).astype(np.intp), 0.0
    else:
        counts, within = run_counts(cells), float(cells.squares.sum())
    if terms is None:
        terms = terms_of(sizes) if within else terms_of(sizes)[:-1]
    return Reml(layout.table, counts, within, layout.groups, sizes, terms)
