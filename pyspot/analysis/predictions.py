"""What to expect on a new instance, and results of the log scale on the original one."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pyspot.comparison.pairs import Comparison, named_frame, with_ratios
from pyspot.comparison.sampling import Units
from pyspot.data import Results
from pyspot.numerics.intervals import prediction_intervals


def predictions(units: Units, results: Results, comparison: Comparison) -> pd.DataFrame:
    """Prediction intervals for each group and algorithm, in the order of the comparison."""
    cells, layout, frames = results.cells, units.layout, []
    order = pd.Index(cells.algorithms).get_indexer(pd.Index(comparison.algorithms))
    for group, members in enumerate(layout.members):
        columns = prediction_intervals(layout, group, comparison.alpha)
        if cells.stochastic and not cells.families:
            counts = cells.counts[members]
            # A mean already holds its share of the runs' variance, and a single run holds all of it.
            extra = (cells.squares[members] / np.maximum(counts, 1)).sum(axis=0) / (counts > 0).sum(axis=0)
            single = prediction_intervals(layout, group, comparison.alpha, extra)
            columns |= {"run_lower": single["lower"], "run_upper": single["upper"]}
        frame = named_frame(
            cells.algorithms, {"algorithm": order}, {key: values[order] for key, values in columns.items()}
        )
        if len(layout.members) > 1:
            frame.insert(0, "level", units.features.settings[group])
        frames.append(frame)
    return _back_transformed(pd.concat(frames, ignore_index=True), results)


def on_both_scales(comparison: Comparison, results: Results) -> Comparison:
    """After a log, with geometric means and ratios beside the means and differences."""
    if results.log_offset is None:
        return comparison
    if comparison.on_ranks:
        return replace(comparison, pairs=with_ratios(comparison.pairs, "median", "median_ratio", "median_"))
    pairs = with_ratios(comparison.pairs, "difference", "ratio")
    return replace(comparison, means=_back_transformed(comparison.means, results), pairs=pairs)


def _back_transformed(frame: pd.DataFrame, results: Results) -> pd.DataFrame:
    if results.log_offset is None:
        return frame
    both = with_ratios(frame, "mean", "geometric")
    added = both.columns[len(frame.columns) :]
    return both.assign(**{name: both[name] - results.log_offset for name in added})
