"""What was sampled, instances or families of them, and the table of their means."""

from dataclasses import dataclass, replace

import numpy as np

from pyspot.arrays import Bools, Floats, Ints, divide, observed_mean
from pyspot.comparison.estimability import check_connected, missing_cells
from pyspot.data import Cells, Factors, Results
from pyspot.errors import InputError, counted, listing
from pyspot.numerics.layout import Layout, RunErrors
from pyspot.numerics.strata import FAMILY, INSTANCE, family_features, instance_layout, means_by


@dataclass(frozen=True, eq=False)
class Units:
    """What was sampled, and the table of means with a row for each.

    Attributes:
        kind: "instance" or "family".
        of_instance: each instance's unit.
        features: the combinations of features that form the layout's groups.
    """

    kind: str
    names: list[str]
    layout: Layout
    of_instance: Ints
    features: Factors

    @property
    def plural(self) -> str:
        """The kind, of several."""
        return "families" if self.kind == FAMILY else "instances"

    def count(self, number: int | None = None) -> str:
        """So many of them in words. By default, all."""
        return counted(len(self.names) if number is None else number, self.kind, self.plural)


def sampled_units(cells: Cells) -> Units:
    """The instances or, if they come in families, those. A family's value is the mean of its instances."""
    layout = instance_layout(cells)
    if not cells.families:
        return Units(INSTANCE, cells.instances, layout, np.arange(len(cells.instances)), cells.features)
    families, features = cells.families.codes, family_features(cells)
    table = means_by(cells.means, families)
    if not cells.complete:  # skipping a family's hard instance must be no advantage
        layout = replace(layout, groups=features.codes[families], features=features.sizes)
        check_connected(layout, cells, features)
        # An instance that one algorithm has to itself says nothing about the differences.
        alone = (cells.observed.sum(axis=1) == 1) & (len(cells.algorithms) > 1)
        levels = layout.levels[:, None]
        compared = means_by(np.where(alone[:, None], np.nan, cells.means - levels), families)
        table = np.where(np.isnan(compared), means_by(cells.means - levels, families), compared) + means_by(
            levels, families
        )
    layout = Layout(
        table, layout.factors, features.codes, features.sizes, known_rounding=means_by(cells.rounding, families)
    )
    return Units(FAMILY, cells.families.labels, layout, families, features)


def fixed_units(cells: Cells) -> Units:
    """Complete cells in which chance lies in the runs alone. A cell with one run borrows the pooled variance."""
    pooled = cells.within_variance
    replicated = cells.counts > 1
    variances = np.where(replicated, divide(cells.squares, cells.counts - 1), pooled) / cells.counts
    df = np.where(replicated, cells.counts - 1.0, cells.within_df / max(1, int((~replicated).sum())))
    errors = RunErrors(variances, df, cells.counts, pooled, float(cells.within_df))
    layout = replace(instance_layout(cells), errors=errors)
    return Units(INSTANCE, cells.instances, layout, np.arange(len(cells.instances)), cells.features)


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
    return fixed_units(cells) if fixed and cells.stochastic else sampled_units(cells)


def on_instances(results: Results, instances: Bools) -> Results:
    """The runs on the marked instances of the cells."""
    rows = results.used.copy()
    rows[results.used] = instances[results.cells.run_instances]
    return results.subset(rows)


def adjusted_means(layout: Layout) -> Floats:
    """Each algorithm's mean, adjusted for the units that it has."""
    if layout.complete:
        return np.asarray(np.mean([observed_mean(layout.table[units], 0) for units in layout.members], axis=0))
    return np.asarray(np.mean([levels.mean() + effects for effects, levels, _ in layout.additive], axis=0))


def best_first(layout: Layout, sign: float) -> np.ndarray:
    """By the effects, which keep their digits when the instances' levels are huge."""
    return np.argsort(sign * layout.effects, kind="stable")


def by_level(results: Results, features: list[str]) -> dict[str, Results]:
    """The runs at each combination of these features. One that stands for several, joined by "/", stands for all."""
    cells = results.cells
    names = [name for name in results.roles.features if name in features or not cells.features.crossed]
    levels = Factors.of(cells.features.levels, names)
    return {
        setting: on_instances(results, levels.codes[cells.features.codes] == code)
        for code, setting in enumerate(levels.settings)
    }
