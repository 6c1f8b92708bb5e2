"""The power of `analyze` where the pilot is not normal, from the pilot's own deviations."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from pyspot.arrays import Floats, rounding_of
from pyspot.comparison.sampling import Units
from pyspot.data import Cells
from pyspot.data.ranking import midranks
from pyspot.numerics.basis import tails
from pyspot.numerics.contrasts import Sizes, indicators, orthonormal
from pyspot.numerics.distributions import t_critical
from pyspot.numerics.layout import Layout
from pyspot.numerics.ranks import sign_p
from pyspot.numerics.rotation import rotation_p

STUDIES = 800
_VALUES = 400_000  # in the population from which the ranks' moments are taken
MOST_SIMULATED = 40, 600  # instances, and cells of a study. Larger studies rest on ranks, whose means are normal.


@dataclass(frozen=True, eq=False)
class Deviations:
    """What is left of the pilot without the levels of its instances and the algorithms' median effects.

    Attributes:
        rows: [unit, algorithm], with gaps filled from the same row.
        residuals: [unit, draw], distances of single runs from their cell's mean.
        replicates: the pilot's.
        always_ranks: whether the analysis will rest on ranks whatever the data look like.
    """

    rows: Floats
    residuals: Floats
    replicates: float
    factors: Sizes
    always_ranks: bool

    @classmethod
    def of(cls, cells: Cells, units: Units, replicates: float, always_ranks: bool) -> "Deviations":
        """Means would carry the hard instances' differences over to the easy ones, so medians are taken out."""
        rows, rng = cells.sign * units.layout.table, np.random.default_rng(0)
        for _ in range(5):
            rows = rows - np.nanmedian(rows, axis=1, keepdims=True)
            rows = rows - np.nanmedian(rows, axis=0)
        rows = np.array([np.where(np.isnan(row), rng.choice(row[~np.isnan(row)], len(row)), row) for row in rows])
        residuals = np.zeros((len(rows), 1))
        if cells.stochastic and not cells.families:
            counts = cells.counts.ravel()[cells.run_cells][cells.run_order]
            scaled = cells.sign * cells.residuals[cells.run_order] * np.sqrt(counts / np.maximum(counts - 1, 1))
            sizes = cells.counts.sum(axis=1)
            residuals = scaled[
                (np.cumsum(sizes) - sizes)[:, None] + rng.integers(sizes[:, None], size=(len(sizes), 64))
            ]
        return cls(rows, residuals, replicates, units.layout.factors, always_ranks)

    def draw(
        self, units: np.ndarray, factor: str, difference: float, replicates: int, rng: np.random.Generator
    ) -> Floats:
        """New instances like these units of the pilot, on which the first two levels of a factor are that far apart.

        Each row is dealt to the algorithms at random, so that they differ in nothing else. Fewer runs than the pilot
        had add their scatter. More are not credited with any gain.
        """
        values = rng.permuted(self.rows[units], axis=-1)
        if replicates < self.replicates and self.residuals.shape[1] > 1:
            drawn = self.residuals[units[..., None], rng.integers(self.residuals.shape[1], size=values.shape)]
            values += drawn * math.sqrt(1 / replicates - 1 / self.replicates)
        levels = indicators(self.factors, (factor,))
        return np.asarray(values + difference / 2 * (levels[:, 1] - levels[:, 0]))


def _ranked(values: Floats) -> Floats:
    rows = values.reshape(-1, values.shape[-1])
    return midranks(rows, rounding_of(rows)).reshape(values.shape)


@lru_cache(maxsize=256)
def signal(pilot: Deviations, factor: str, difference: float, replicates: int) -> tuple[float, float, float]:
    """The noncentrality that one instance adds on ranks, and its limits for the most and the least favourable class."""
    n, k = pilot.rows.shape
    units = np.repeat(np.arange(n)[:, None], max(2, _VALUES // (n * k)), axis=1)
    ranks = _ranked(pilot.draw(units, factor, difference, replicates, np.random.default_rng(1)))
    contrasts, levels = orthonormal(pilot.factors, (factor,)), indicators(pilot.factors, (factor,))
    direction = levels[:, 1] - levels[:, 0]
    effects = (ranks @ direction).mean(axis=1) / np.linalg.norm(direction)
    variance = max(float((ranks.reshape(-1, k) @ contrasts).var(axis=0).mean()), 1e-12)
    half = float(t_critical(0.05, n - 1)) * effects.std(ddof=1) / math.sqrt(n)
    estimate, upper, lower = (max(0.0, effects.mean() + shift) ** 2 / variance for shift in (0, half, -half))
    return estimate, upper, lower


@lru_cache(maxsize=256)
def simulated_power(
    pilot: Deviations, factor: str, difference: float, instances: int, replicates: int, alpha: float
) -> float:
    """The share of seeded studies in which the global test rejects, each on the basis that `analyze` would choose."""
    rng = np.random.default_rng(2)
    studies = pilot.draw(rng.integers(len(pilot.rows), size=(STUDIES, instances)), factor, difference, replicates, rng)
    on_means = np.zeros(STUDIES, dtype=bool)
    if not pilot.always_ranks:
        on_means = np.array([tails(Layout.plain(study)).look_normal for study in studies])
    projected = np.where(on_means[:, None, None], studies, _ranked(studies)) @ orthonormal(pilot.factors, (factor,))
    means = projected.mean(axis=1)
    p = rotation_p(means * math.sqrt(instances), projected - means[:, None], instances - 1)
    if studies.shape[-1] == 2:
        signs = np.sign(np.diff(_ranked(studies))[..., 0])
        p = np.where(on_means, p, sign_p((signs < 0).sum(axis=1), (signs > 0).sum(axis=1)))
    return float((p < alpha).mean())
