"""Classes made from a real series: drawn from a fitted model, or by perturbing the data.

The option `noise` scales the irregular part of a series. That is drawn once per instance, so the objective itself is
not noisy.
"""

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
    """Additive Holt-Winters' root mean square error, for series [..., time] and parameters [..., point, 3].

    With the error e = y - (level + slope + season), a step adds slope + alpha e to the level, alpha beta e to the slope
    and gamma (1 - alpha) e to that season. The first two periods give the starting values.
    """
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
    """Holt-Winters' forecast error on one series, as a function of (alpha, beta, gamma). See `smoothing_task`."""

    stateless = True

    def __init__(self, series: Floats, period: int) -> None:
        super().__init__(self._values, [(0, 1)] * 3, vectorized=True)
        self.series, self.period = series, period
        self.footprint = len(series) + 16 * period

    def _values(self, points: Floats) -> Floats:
        return _forecast_error(self.series, self.period, points)

    @classmethod
    def stack(cls, instances: Sequence[Self], rngs: Sequence[Generator | None]) -> Evaluator:
        """Evaluate the instances in one pass, if their series have the same length and period."""
        if len({(len(one.series), one.period) for one in instances}) > 1:
            return super().stack(instances, rngs)
        series = np.array([one.series for one in instances])
        return lambda points, normals: _forecast_error(series, instances[0].period, points)


def smoothing_task(series: ArrayLike, period: int) -> SmoothingInstance:
    """Choose Holt-Winters' three smoothing parameters to minimize the root mean square one-step forecast error.

    The model is additive. Its starting values come from the first two periods, and errors count from the second on.

    Args:
        series: equally spaced values without gaps, at least three periods of them.
        period: the number of values in one seasonal cycle, such as 12 for monthly data.

    Returns:
        An instance without noise. Its points are (alpha, beta, gamma), for level, slope and season, each in [0, 1].

    Examples:
        A series that only repeats its season is forecast without error.

        >>> task = smoothing_task([1, 5, 3] * 4, period=3)
        >>> task.evaluate([[0.5, 0.1, 0.1]])
        array([0.])
    """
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
    """A problem class of new series with the trend, season and remainder of a real one.

    statsmodels' STL splits the series, and an AR(1) process is fitted to the remainder. The instances resemble the real
    series as far as that model does. Calling the class with a random generator draws an instance.

    Args:
        series: equally spaced values without gaps, at least three periods of them.
        period: the number of values in one seasonal cycle.
        multiplicative: split the logarithm of the series, which must then be positive.
        trend: a factor on the trend's deviations from its mean.
        season: a factor on the season.
        noise: a factor on the remainder, which is drawn anew for each instance.
        variation: each instance also scales each of the three parts by a lognormal factor, whose logarithm has this
            standard deviation.
        task: `task(series, period)` turns a new series into the instance.

    References:
        Bartz-Beielstein (2013), "Mixed Models in SPOT", section 2.2.

    Examples:
        >>> sales = [10, 14, 12, 9, 11, 16, 13, 10, 13, 17, 15, 11]
        >>> instance = FittedSeries(sales, period=4)(np.random.default_rng(1))
        >>> len(instance.series)
        12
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
        # A long seasonal window keeps the remainder out of the season.
        fit = STL(np.log(values) if self.multiplicative else values, period=self.period, seasonal=13).fit()
        return fit.trend, fit.seasonal, fit.resid

    def draw_series(self, rng: Generator) -> Floats:
        """A new series, as long as the real one."""
        trend, season, remainder = self.components
        deviations = remainder - remainder.mean()
        squares = deviations @ deviations
        correlation = float(deviations[1:] @ deviations[:-1] / squares) if squares else 0.0  # Yule-Walker
        drawn = rng.standard_normal(len(trend)) * deviations.std()
        for t in range(1, len(drawn)):
            drawn[t] = correlation * drawn[t - 1] + (1 - correlation**2) ** 0.5 * drawn[t]
        scale = np.array([self.trend, self.season, self.noise]) * rng.lognormal(0, self.variation, 3)
        values = trend.mean() + scale[0] * (trend - trend.mean()) + scale[1] * season + scale[2] * drawn
        return np.asarray(np.exp(values) if self.multiplicative else values)

    def __call__(self, rng: Generator) -> Any:
        return self.task(self.draw_series(rng), self.period)


@dataclass(frozen=True, eq=False)
class PerturbedSeries:
    """A problem class of randomly perturbed copies of a real series.

    It fits no model, and so suits studies in which a model would be its own best answer. The perturbations are normal
    and independent. Calling the class with a random generator draws an instance.

    Args:
        series: equally spaced values without gaps, at least three periods of them.
        period: the number of values in one seasonal cycle.
        multiplicative: perturb the logarithm of the series, which must then be positive.
        noise: the perturbations' standard deviation, as a multiple of that of the series.
        transform: `transform(series, rng)` changes the series before it is perturbed.
        task: `task(series, period)` turns a new series into the instance.

    Examples:
        >>> problems = PerturbedSeries([1, 5, 3] * 3, period=3, noise=0.01)
        >>> problems(np.random.default_rng(1)).series.round()
        array([1., 5., 3., 1., 5., 3., 1., 5., 3.])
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
        """A perturbed copy of the series."""
        values = np.array(self.series, dtype=float)
        if self.transform:
            values = _checked(self.transform(values, rng), self.period, self.multiplicative)
        perturbation = self.noise * rng.standard_normal(len(values))
        if self.multiplicative:
            return np.asarray(values * np.exp(perturbation * np.log(values).std()))
        return np.asarray(values + perturbation * values.std())

    def __call__(self, rng: Generator) -> Any:
        return self.task(self.draw_series(rng), self.period)
