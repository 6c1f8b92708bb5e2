"""What was sampled, instances or families of them, and the table of their means."""

from dataclasses import dataclass, replace

import numpy as np

from pyspot.arrays import Bools, Floats, divide, observed_mean
from pyspot.comparison.estimability import check_connected, missing_cells
from pyspot.data import Cells, Factors, Results
from pyspot.errors import InputError, counted, listing
from pyspot.numerics.layout import Layout, RunErrors
from pyspot.numerics.ranks import scaled_ranks
from pyspot.numerics.strata import FAMILY, INSTANCE, family_groups, instance_layout, means_by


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
            f"{listing(cells.features.levels)}. A feature must be constant within a family: leave it out, or analyse "
            "each level on its own."
        )
    table = means_by(cells.means, families)
    if not cells.complete:  # skipping a family's hard instance must be no advantage
        check_connected(layout, cells)
        levels = layout.levels[:, None]
        table = means_by(cells.means - levels, families) + means_by(levels, families)
    rounding = means_by(cells.rounding, families)
    return Units(
        FAMILY, cells.families.labels, Layout(table, layout.factors, groups, layout.features, known_rounding=rounding)
    )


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


def rank_layout(layout: Layout, sign: float) -> Layout:
    return Layout(scaled_ranks(sign * layout.table, layout.rounding), layout.factors, layout.groups, layout.features)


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
        found[setting] = Layout(layout.table[rows], layout.factors, own_groups, others, errors, layout.rounding[rows])
    return found


def adjusted_means(layout: Layout) -> Floats:
    if layout.complete:
        return np.asarray(np.mean([observed_mean(layout.table[units], 0) for units in layout.members], axis=0))
    return np.asarray(np.mean([levels.mean() + effects for effects, levels, _ in layout.additive], axis=0))


def best_first(layout: Layout, sign: float) -> np.ndarray:
    """By the effects, which keep their digits when the instances' levels are huge."""
    return np.argsort(sign * layout.effects, kind="stable")
