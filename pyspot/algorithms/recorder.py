"""The one recorder of the best value so far, for one run or for many in lock-step."""

import numpy as np
from numpy.typing import ArrayLike

from pyspot.arrays import Floats, Ints
from pyspot.data import traces
from pyspot.errors import InputError


def improvements(costs: Floats, best: Floats) -> tuple[Ints, Ints]:
    """The runs and places at which costs [run, place] are below all before them, and below that run's `best`."""
    candidates = np.flatnonzero(costs.min(axis=1) < best)  # late in a search, few runs improve at all
    running = np.minimum.accumulate(np.column_stack([best[candidates], costs[candidates]]), axis=1)
    runs, places = np.nonzero(running[:, 1:] < running[:, :-1])
    return candidates[runs], places


class Recorder:
    """Collects the evaluations at which runs improved, and thins them out where they become too many."""

    def __init__(self, runs: int = 1, dimension: int = 1) -> None:
        self._runs, self._dimension = runs, dimension
        self._blocks: list[Floats] = []  # rows (run, evaluation, value)
        self._singles: list[tuple[int, int, float]] = []
        self._size = 0
        self._thinned = np.zeros(runs, dtype=bool)

    def note(self, evaluation: int, value: float) -> None:
        """One improvement of the first run."""
        self._singles.append((0, evaluation, value))
        if len(self._singles) > 4 * traces.MOST_POINTS:
            self._tidy()

    def note_many(self, runs: Ints, evaluations: Ints | Floats, values: Floats) -> None:
        """Improvements of any runs."""
        self._blocks.append(np.column_stack([runs, evaluations, values]))
        self._size += len(runs)
        if self._size > 4 * traces.MOST_POINTS * self._runs:
            self._tidy()

    def _tidy(self) -> Floats:
        """All rows in order, without those that a long trace can do without."""
        rows = np.concatenate([np.array(self._singles).reshape(-1, 3), *self._blocks])
        rows = rows[np.lexsort((rows[:, 1], rows[:, 0]))]
        counts = np.bincount(rows[:, 0].astype(np.intp), minlength=self._runs)
        ends, kept = np.cumsum(counts), np.ones(len(rows), dtype=bool)
        for run in np.flatnonzero(counts > traces.MOST_POINTS):
            part = slice(ends[run] - counts[run], ends[run])
            kept[part], self._thinned[run] = traces.essential(rows[part, 1:], self._dimension), True
        self._blocks, self._singles, self._size = [rows[kept]], [], int(kept.sum())
        return self._blocks[0]

    def encoded(self) -> list[bytes]:
        """Each run's trace, as the store holds it."""
        rows = self._tidy()
        bounds = np.searchsorted(rows[:, 0], np.arange(self._runs + 1))
        return traces.encode(rows[:, 1:], bounds, self._thinned)


def encode_progress(progress: ArrayLike, maximize: bool) -> bytes:
    """The trace of pairs (evaluations, value) that an algorithm has reported itself."""
    try:
        points = np.array(progress, dtype=float).reshape(-1, 2)
    except (TypeError, ValueError):
        raise InputError("The trace of an Outcome must be pairs of numbers (evaluations, value).") from None
    points = points[np.isfinite(points).all(axis=1) & (points[:, 0] >= 0)]
    if not len(points):
        return b""
    costs = -points[:, 1] if maximize else points[:, 1]
    order = np.lexsort((costs, points[:, 0]))
    runs, places = improvements(costs[order][None], np.array([np.inf]))
    recorder = Recorder()
    recorder.note_many(runs, *points[order[places]].T)
    return recorder.encoded()[0]
