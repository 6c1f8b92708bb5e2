"""Whether the cells that have runs allow the algorithms to be compared."""

import numpy as np
import scipy

from pyspot.data import Cells, Factors
from pyspot.errors import InputError, listing
from pyspot.numerics.layout import Layout, in_company
from pyspot.options import option


def missing_cells(cells: Cells) -> str:
    """The cells without a run, in words."""
    return listing(cells.name_cells(~cells.observed))


def _where(features: Factors, group: int) -> str:
    return f" with {features.settings[group]}" if len(features.levels) > 1 else ""


def check_connected(layout: Layout, cells: Cells, features: Factors) -> None:
    """Algorithms that share no instance, not even through others, differ by their instances as much as by merit."""
    for group, members in enumerate([] if layout.complete else layout.members):
        observed = (~np.isnan(layout.table[members])).astype(float)
        islands, island = scipy.sparse.csgraph.connected_components(observed.T @ observed > 0)
        if islands > 1:
            smallest = island == np.bincount(island).argmin()
            raise InputError(
                f"No instance{_where(features, group)} links {listing(np.array(cells.algorithms)[smallest])} to "
                "the other "
                "algorithms, so they cannot be compared. Do all algorithms name the instances alike?"
            )


def check_estimable(layout: Layout, cells: Cells, features: Factors) -> None:
    """Require two sampled units in each group, and two on which each algorithm met the others."""
    kind, plural = ("family", "families") if cells.families else ("instance", "instances")
    for group, members in enumerate(layout.members):
        if len(members) < 2:
            role = "feature" if _where(features, group) else "family"
            remedy = f"Give {option('fixed_instances', True)}, or leave out {option(role)}."
            raise InputError(
                f"There is only one {kind}{_where(features, group)}, so its variation is unknown. {remedy}"
            )
    check_connected(layout, cells, features)
    for group, members in enumerate(layout.members):
        if (few := in_company(~np.isnan(layout.table[members])) < 2).any():
            raise InputError(
                f"{listing(np.array(cells.algorithms)[few])} met the other algorithms on fewer than two "
                f"{plural}{_where(features, group)}, which says nothing about the class. Add runs, or remove those "
                "rows."
            )
