"""What was sampled, instances or families of them, and the table of their means."""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from pyspot.arrays import Bools, Floats, divide, observed_mean
from pyspot.errors import InputError, counted, listing
from pyspot.results import Cells, Factors, Results
from pyspot.stats.layout import Layout, RunErrors, in_company
from pyspot.stats.ranks import scaled_ranks
from pyspot.stats.strata import FAMILY, INSTANCE, family_groups, instance_layout, means_by


@dataclass(frozen=True, eq=False)
class Units:
    kind: str  # "instance" or "family"
    names: list[str]
    layout: Layout

    @property
    def plural(self) -> str:
        return "families" if self.kind == FAMILY else "instances"

    def count(self, number: int | None = None) -> str:
        return counted(len(self.names) if number is None else number, self.kind, self.plural)


def sampled_units(cells: Cells) -> Units:
    layout = instance_layout(cells)
    if not cells.families:
        return Units(INSTANCE, cells.instances, layout)
    families = cells.families.codes
    groups = family_groups(cells, families)
    if (split := groups[families] != layout.groups).any():
        raise InputError(
            f"The family {cells.families.labels[families[split][0]]} has instances at several levels of "
            f"{listing(cells.groups.levels)}. A feature must be constant within a family: leave it out, or analyse "
            "each level on its own."
        )
    table = means_by(cells.means, families)
    if not cells.complete:  # skipping a family's hard instance must be no advantage
        check_connected(layout, cells)
        levels = layout.levels[:, None]
        table = means_by(cells.means - levels, families) + means_by(levels, families)
    noise = means_by(cells.noise, families)
    return Units(FAMILY, cells.families.labels, Layout(table, layout.factors, groups, layout.features, rounding=noise))


def fixed_units(cells: Cells) -> Units:
    """Complete cells in which chance lies in the runs alone. A cell with one run borrows the pooled variance."""
    pooled = cells.within_variance
    replicated = cells.counts > 1
    variances = np.where(replicated, divide(cells.squares, cells.counts - 1), pooled) / cells.counts
    df = np.where(replicated, cells.counts - 1.0, cells.within_df / max(1, int((~replicated).sum())))
    errors = RunErrors(variances, df, cells.counts, pooled, float(cells.within_df))
    return Units(INSTANCE, cells.instances, replace(instance_layout(cells), errors=errors))


def on_complete_instances(results: Results) -> tuple[Results, list[str]]:
    """The results on the instances that every algorithm has, and a note on the others."""
    cells = results.cells
    complete = cells.observed.all(axis=1)
    if complete.all():
        return results, []
    if not complete.any():
        raise InputError(f"No instance has runs of every algorithm. Missing: {missing_cells(cells)}.")
    names = listing(cells.instances[i] for i in np.flatnonzero(~complete))
    return on_instances(results, complete), [f"Instances left out, because not every algorithm ran on them: {names}."]


def choose_units(results: Results, fixed_instances: bool) -> Units:
    """A single instance is always fixed. Without runs that vary, chance can only be measured across instances."""
    cells = results.cells
    fixed = fixed_instances or len(cells.instances) == 1
    if fixed and cells.families:
        raise InputError("Fixed instances, or a single one, are no sample of families. Leave out --family.")
    return fixed_units(cells) if fixed and cells.stochastic else sampled_units(cells)


def on_instances(results: Results, instances: Bools) -> Results:
    rows = results.used.copy()
    rows[results.used] = instances[results.cells.run_instances]
    return results.subset(rows)


def missing_cells(cells: Cells) -> str:
    return listing(cells.name_cells(~cells.observed))


def _where(cells: Cells, group: int) -> str:
    return f" with {cells.groups.settings[group]}" if len(cells.groups.levels) > 1 else ""


def check_connected(layout: Layout, cells: Cells) -> None:
    """Algorithms that share no instance, not even through others, differ by their instances as much as by merit."""
    for group, members in enumerate([] if layout.complete else layout.members):
        observed = (~np.isnan(layout.table[members])).astype(float)
        islands, island = scipy.sparse.csgraph.connected_components(observed.T @ observed > 0)
        if islands > 1:
            smallest = island == np.bincount(island).argmin()
            raise InputError(
                f"No instance{_where(cells, group)} links {listing(np.array(cells.algorithms)[smallest])} to the other "
                "algorithms, so they cannot be compared. Do all algorithms name the instances alike?"
            )


def check_estimable(units: Units, cells: Cells) -> None:
    for group, members in enumerate(units.layout.members):
        if len(members) < 2:
            remedy = f"Leave out --{'feature' if _where(cells, group) else 'family'}, or give --fixed-instances."
            raise InputError(
                f"There is only one {units.kind}{_where(cells, group)}, so its variation is unknown. {remedy}"
            )
    check_connected(units.layout, cells)
    for group, members in enumerate(units.layout.members):
        if (few := in_company(~np.isnan(units.layout.table[members])) < 2).any():
            raise InputError(
                f"{listing(np.array(cells.algorithms)[few])} met the other algorithms on fewer than two "
                f"{units.plural}{_where(cells, group)}, which says nothing about the class. Add runs, or remove those "
                "rows."
            )


def rank_layout(layout: Layout, sign: float) -> Layout:
    return Layout(scaled_ranks(sign * layout.table, layout.noise), layout.factors, layout.groups, layout.features)


def by_level(layout: Layout, groups: Factors, features: list[str]) -> dict[str, Layout]:
    """A layout for each combination of these features. The other features stay in it."""
    others = {name: size for name, size in layout.features.items() if name not in features}
    levels = Factors.of(groups.levels, features if others else list(groups.levels.columns))
    found = {}
    for code, setting in enumerate(levels.settings):
        rows = levels.codes[layout.groups] == code
        if errors := layout.errors:
            errors = replace(errors, variances=errors.variances[rows], df=errors.df[rows], counts=errors.counts[rows])
        own_groups = np.unique(layout.groups[rows], return_inverse=True)[1]
        found[setting] = Layout(layout.table[rows], layout.factors, own_groups, others, errors, layout.noise[rows])
    return found


def adjusted_means(layout: Layout) -> Floats:
    if layout.complete:
        return np.asarray(np.mean([observed_mean(layout.table[units], 0) for units in layout.members], axis=0))
    return np.asarray(np.mean([levels.mean() + effects for effects, levels, _ in layout.additive], axis=0))


def best_first(layout: Layout, sign: float) -> np.ndarray:
    """By the effects, which keep their digits when the instances' levels are huge."""
    return np.argsort(sign * layout.effects, kind="stable")
