"""Convergence curves with bands: for the class, and for each function."""

import numpy as np
import pandas as pd

from pyspot.anytime.progress import Progress
from pyspot.numerics.distributions import t_critical

_BAND = ["value", "lower", "upper"]


def for_the_class(progress: Progress, alpha: float) -> pd.DataFrame:
    """The mean over the units with its t interval at each budget, of the logs if the scale is logarithmic."""
    sample, values, frames = progress.sample, progress.sample.cells.sign * progress.costs, []
    scaled = np.log(values) if progress.logarithmic else values
    table = np.stack([sample.cell_means(column) for column in scaled.T], axis=2)
    for level, instances in sample.levels().items():
        units = sample.unit_means(table, instances)
        mean, n = units.mean(axis=0), len(units)
        half = t_critical(alpha, n - 1) * units.std(axis=0, ddof=1) / np.sqrt(n) if n > 1 else np.nan
        band = np.stack([mean, mean - half, mean + half], axis=2).reshape(-1, 3)
        index = pd.MultiIndex.from_product([[level], sample.cells.algorithms, progress.budgets])
        with np.errstate(over="ignore"):
            frames.append(pd.DataFrame(np.exp(band) if progress.logarithmic else band, index, _BAND))
    if not frames:
        return pd.DataFrame(columns=["level", "algorithm", "budget", *_BAND])
    return pd.concat(frames).rename_axis(["level", "algorithm", "budget"]).reset_index()


def for_each_function(progress: Progress) -> pd.DataFrame:
    """The median and the quartiles of the runs on each unit, at each level of the features."""
    cells = progress.sample.cells
    keys = [cells.features.codes[cells.run_instances], progress.sample.units[cells.run_instances], cells.factors.codes]
    grouped = pd.DataFrame(cells.sign * progress.costs).groupby(keys)
    quantiles = [grouped.quantile(share) for share in (0.5, 0.25, 0.75)]
    names = {
        "level": progress.sample.feature_levels,
        "function": cells.families.settings if cells.families else cells.instances,
        "algorithm": cells.algorithms,
    }
    index, count = quantiles[0].index, len(progress.budgets)
    columns = {
        name: np.array(labels, dtype=object)[index.get_level_values(place)].repeat(count)
        for place, (name, labels) in enumerate(names.items())
    }
    bands = {name: table.to_numpy().ravel() for name, table in zip(_BAND, quantiles, strict=True)}
    return pd.DataFrame({**columns, "budget": np.tile(progress.budgets, len(index)), **bands})
