"""Classes made from a real series: drawn from a fitted model, or by perturbing the data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from pyspot.arrays import Floats
from pyspot.errors import InputError, check_count, check_number
from pyspot.problems.instance import Evaluator, Instance

Task = Callable[[Floats, int], Any]


def _forecast_error(series: Floats, period: int, points: Floats) -> Floats:
    """Additive Holt-Winters for series [..., time] and smoothing parameters [..., point, 3]."""
    alpha, beta, gamma = np.moveaxis(points, -1, 0)
    y = np.moveaxis(series, -1, 0)[..., None]
    # Summed along the last axis, so that the order of additions does not depend on the number of runs.
    level = series[..., :period].mean(axis=-1, keepdims=True)
    slope = (series[..., period : 2 * period].mean(axis=-1, keepdims=True) - level) / period
    season = list(y[:period] - level)
    slope_gain, season_gain = alpha * beta, gamma * (1 - alpha)
    squares = np.zeros(alpha.shape)
    for t in range(period, len(y)):
        level = level + slope
        error = y[t] - level - season[t % period]
        squares += error * error
        level = level + alpha * error
        slope = slope + slope_gain * error
        season[t % period] = season[t % period] + season_gain * error
    return np.asarray(np.sqrt(squares / (len(y) - period)))


class SmoothingInstance(Instance):
    stateless = True

    def __init__(self, series: Floats, period: int) -> None:
        super().__init__(self._values, [(0, 1)] * 3, vectorized=True)
        self.series, self.period = series, period
        self.footprint = len(series) + 16 * period

    def _values(self, points: Floats) -> Floats:
        return _forecast_error(self.series, self.period, points)

    @classmethod
    def stack(cls, instances: Sequence[Self], rngs: Sequence[Generator | None]) -> Evaluator:
        if len({(len(one.series), one.period) for one in instances}) > 1:
            return super().stack(instances, rngs)
        series = np.array([one.series for one in instances])
        return lambda points, normals: _forecast_error(series, instances[0].period, points)


def smoothing_task(series: ArrayLike, period: int) -> SmoothingInstance:
    """Choose Holt-Winters' three smoothing parameters to minimize the root mean square one-step forecast error."""
    return SmoothingInstance(_checked(series, period, multiplicative=False), period)


def _checked(series: ArrayLike, period: int, multiplicative: bool) -> Floats:
    check_count("period", period, 2)
    values = np.array(series, dtype=float)
    if values.ndim != 1 or len(values) < 3 * period:
        raise InputError(f"The series must be one column with at least three periods ({3 * period} values).")
    if not np.isfinite(values).all():
        raise InputError(f"Value {np.argmin(np.isfinite(values)) + 1} of the series is missing or infinite.")
    if multiplicative and values.min() <= 0:
        raise InputError("A multiplicative series must be positive.")
    return values


@dataclass(frozen=True, eq=False)
class FittedSeries:
    """New series from the trend, season and noise of a real one, each turned into an instance by `task`.

    statsmodels' STL splits the series (its logarithm if `multiplicative`), and an AR(1) process is fitted to the
    remainder. `trend`, `season` and `noise` scale the three parts. Each instance also scales each part by its own
    lognormal factor, whose logarithm has the standard deviation `variation`.
    """

    series: ArrayLike
    period: int
    multiplicative: bool = False
    trend: float = 1.0
    season: float = 1.0
    noise: float = 1.0
    variation: float = 0.1
    task: Task = smoothing_task

    def __post_init__(self) -> None:
        _checked(self.series, self.period, self.multiplicative)
        for name in ("trend", "season", "noise", "variation"):
            check_number(name, getattr(self, name), 0, closed=True)

    @cached_property
    def components(self) -> tuple[Floats, Floats, Floats]:
        """The fitted trend, season and remainder."""
        from statsmodels.tsa.seasonal import STL

        values = _checked(self.series, self.period, self.multiplicative)
        # A long seasonal window keeps the noise out of the season.
        fit = STL(np.log(values) if self.multiplicative else values, period=self.period, seasonal=13).fit()
        return fit.trend, fit.seasonal, fit.resid

    def draw_series(self, rng: Generator) -> Floats:
        trend, season, remainder = self.components
        deviations = remainder - remainder.mean()
        lag = float(deviations[1:] @ deviations[:-1] / (deviations @ deviations or 1))  # Yule-Walker
        noise = rng.standard_normal(len(trend)) * deviations.std()
        for t in range(1, len(noise)):
            noise[t] = lag * noise[t - 1] + (1 - lag**2) ** 0.5 * noise[t]
        scale = np.array([self.trend, self.season, self.noise]) * rng.lognormal(0, self.variation, 3)
        values = trend.mean() + scale[0] * (trend - trend.mean()) + scale[1] * season + scale[2] * noise
        return np.asarray(np.exp(values) if self.multiplicative else values)

    def __call__(self, rng: Generator) -> Any:
        return self.task(self.draw_series(rng), self.period)


@dataclass(frozen=True, eq=False)
class PerturbedSeries:
    """The real series with noise added, and no model: for studies in which a model would be its own best answer.

    The noise is normal with `noise` times the series' standard deviation, on the log scale if `multiplicative`.
    `transform(series, rng)` is applied before it.
    """

    series: ArrayLike
    period: int
    multiplicative: bool = False
    noise: float = 0.05
    transform: Callable[[Floats, Generator], ArrayLike] | None = None
    task: Task = smoothing_task

    def __post_init__(self) -> None:
        _checked(self.series, self.period, self.multiplicative)
        check_number("noise", self.noise, 0, closed=True)

    def draw_series(self, rng: Generator) -> Floats:
        values = np.array(self.series, dtype=float)
        if self.transform:
            values = _checked(self.transform(values, rng), self.period, self.multiplicative)
        noise = self.noise * rng.standard_normal(len(values))
        if self.multiplicative:
            return np.asarray(values * np.exp(noise * np.log(values).std()))
        return np.asarray(values + noise * values.std())

    def __call__(self, rng: Generator) -> Any:
        return self.task(self.draw_series(rng), self.period)
