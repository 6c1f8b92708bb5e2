"""The evaluations that runs need to reach targets: their expectation and their distribution."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from pyspot.anytime.progress import Progress
from pyspot.arrays import Floats, divide
from pyspot.data.traces import MOST_POINTS, is_standard, standard_target
from pyspot.document import number
from pyspot.errors import InputError, listing

EASIEST_GAP = 100.0
_GAPS_FOR_ERT = (10.0, 1.0, 0.1, 1e-3, 1e-5, 1e-8)
_SHARES_FOR_ERT = (0.1, 0.01, 0.001)
_ERT_COLUMNS = ("target", "runs", "successes", "ert")


@dataclass(frozen=True, eq=False)
class Targets:
    """Arrays are [instance, target]. `words` says how those of the ECDF were chosen."""

    for_ert: Floats
    for_ecdf: Floats
    words: str
    given: bool = False

    @classmethod
    def of(cls, progress: Progress, given: Sequence[float]) -> Self:
        """Those given, or COCO's for gaps, or else some between each instance's first and best values."""
        each = np.ones((len(progress.sample.cells.instances), 1))
        if given:
            _check_exact(progress, np.array(given))
            words = f"the target{'s' if len(given) > 1 else ''} {listing(map(number, given))}"
            return cls(each * given, each * given, words, given=True)
        if progress.gaps:
            for_ert = np.unique(progress.floored(np.array(_GAPS_FOR_ERT)))[::-1]
            gaps = np.unique(progress.floored(np.array([standard_target(step) for step in range(-40, 11)])))
            words = f"{len(gaps)} targets from {gaps[-1]:g} to {gaps[0]:g}, five in each decade"
            return cls(each * for_ert, each * gaps, words)
        best, start = (ends[:, None] for ends in progress.span)
        if progress.logarithmic:
            words = (
                "15 targets on each instance, evenly on a log scale between the median first and the best value seen"
            )
            between = best * (start / best) ** (np.arange(15, 0, -1) / 16)
            return cls(between[:, 3::4], between, words)
        shares = standard_target(np.arange(-15, 0))
        words = (
            f"{len(shares)} targets on each instance, which leave from {shares[-1]:.0%} to {shares[0]:.1%} of the way "
            "from the median first value to the best value seen"
        )
        return cls(best + (start - best) * _SHARES_FOR_ERT, best + (start - best) * shares, words)


def _check_exact(progress: Progress, targets: Floats) -> None:
    for target in targets[~is_standard(targets)]:
        if (progress.traces.thinned & np.isfinite(progress.traces.times_to(target, progress.sample.cells.sign))).any():
            raise InputError(
                f"Runs with over {MOST_POINTS:,} improvements keep their exact times only to powers of 10 and to "
                f"fifths of a decade between them, and not to the target {target:g}."
            )


def expected_running_times(progress: Progress, targets: Floats) -> pd.DataFrame:
    """The evaluations until the target, or all of a run that missed it, summed and divided by the successes.

    A row is left out if a thinned trace does not say exactly when it reached the target.
    """
    sample, traces, results = progress.sample, progress.traces, progress.results
    cells = sample.cells
    frames: list[pd.DataFrame] = []
    algorithm, instance = np.nonzero(cells.observed.T)
    described = results.subset(results.used).instances.levels
    described = described[list(dict.fromkeys([*results.roles.instance, *described]))]
    described = described.rename(columns={name: f"instance {name}" for name in ("algorithm", *_ERT_COLUMNS)})
    for target in targets.T:
        times = traces.times_to(target[cells.run_instances], cells.sign)
        reached = np.isfinite(times)
        successes = sample.cell_sums(reached)[instance, algorithm]
        spent = sample.cell_sums(np.where(reached, times, traces.lengths))[instance, algorithm]
        ert = np.where(successes > 0, divide(spent, successes), np.inf)
        numbers = target[instance], cells.counts[instance, algorithm], successes.astype(int), ert
        frame = described.iloc[instance].reset_index(drop=True).assign(**dict(zip(_ERT_COLUMNS, numbers, strict=True)))
        frame.insert(0, "algorithm", np.array(cells.algorithms, dtype=object)[algorithm])
        inexact = (sample.cell_sums(reached & traces.thinned)[instance, algorithm] > 0) & ~is_standard(numbers[0])
        frames.append(frame[~inexact & ~np.isnan(numbers[0])])
    return pd.concat(frames).sort_index(kind="stable").reset_index(drop=True)


def ecdf(progress: Progress, targets: Floats) -> pd.DataFrame:
    """The share of pairs of a run and a target that is reached within each budget. All units weigh the same."""
    sample, cells, budgets = progress.sample, progress.sample.cells, progress.budgets
    width = len(budgets) + 1
    reached = np.zeros(cells.counts.size * width)
    for target in targets.T:
        times = progress.traces.times_to(target[cells.run_instances], cells.sign) / progress.unit
        reached += np.bincount(cells.run_cells * width + np.searchsorted(budgets, times), minlength=len(reached))
    counts = reached.reshape(*cells.counts.shape, width).cumsum(axis=2)
    table, levels = divide(counts[..., :-1], counts[..., -1:]), sample.levels()
    shares = [sample.unit_means(table, instances).mean(axis=0) for instances in levels.values()]
    index = pd.MultiIndex.from_product(
        [list(levels), cells.algorithms, budgets], names=["level", "algorithm", "budget"]
    )
    return pd.DataFrame({"share": np.ravel(shares)}, index).reset_index()
