"""What the fitted model says about the parameters. All of it describes the model, and none of it is a test."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pyspot.arrays import Floats
from pyspot.tuning.model import Model
from pyspot.tuning.parameters import Choice, Parameter
from pyspot.tuning.space import Space
from pyspot.tuning.target import Target

_SAMPLE = 2048
_BACKGROUND = 256  # points over which a main effect is averaged
_DRAWS = 400


@dataclass(frozen=True)
class Surface:
    """The score above the winner's as [y, x], NaN where that cannot run, at these coordinates of two parameters."""

    names: tuple[str, str]
    x: Floats
    y: Floats
    scores: Floats


def grid_of(parameter: Parameter, steps: int) -> Floats:
    """The coordinates of all values, or of so many across the range."""
    if isinstance(parameter, Choice):
        return np.arange(len(parameter.values), dtype=float)
    return np.unique(parameter.at(np.linspace(0, 1, steps)))


def shapley_shares(space: Space, model: Model, points: Floats, others: Floats, rng: np.random.Generator) -> Floats:
    """Each parameter's Shapley effect as a share of the variance of the score f (Goda 2021).

    A point x is turned into an independent point y one parameter at a time, in random order. If that parameter's step
    leads from x' to x'', its effect is the mean of (f(x) - (f(x') + f(x'')) / 2) (f(x') - f(x'')). These add up to the
    variance. Conditions are applied after each step, so a conditional parameter counts as often as it is active.
    """
    turns = rng.permuted(np.tile(np.arange(len(space)), (len(points), 1)), axis=1)
    steps = [np.where(turns < done, others, points) for done in range(len(space) + 1)]
    scores = np.column_stack([model.predict(space.deactivated(step)) for step in steps])
    gains = (scores[:, :1] - (scores[:, :-1] + scores[:, 1:]) / 2) * (scores[:, :-1] - scores[:, 1:])
    effects = np.maximum(np.take_along_axis(gains, turns, axis=1).mean(axis=0), 0)
    return np.asarray(effects / effects.sum() if effects.sum() > 1e-12 else np.zeros(len(space)))


class Explanation:
    """Averages are over the allowed configurations, with each parameter uniform on its scale."""

    def __init__(self, target: Target, model: Model, winner: Floats) -> None:
        self._target, self._space, self._model, self._winner = target, target.space, model, winner

    @cached_property
    def sample(self) -> Floats:
        """Allowed points, before any parameter is made inactive."""
        rng, space, found = np.random.default_rng(0), self._space, []
        for _ in range(10):
            drawn = space.sample(_SAMPLE, rng)
            found += list(drawn[[self._target.allows(point) for point in space.deactivated(drawn)]])
            if len(found) >= _SAMPLE:
                break
        return np.array(found[:_SAMPLE] or [np.nan_to_num(self._winner)])

    @cached_property
    def importance(self) -> pd.DataFrame:
        """The parameters, with the largest share first."""
        rng = np.random.default_rng(1)
        shares = shapley_shares(self._space, self._model, self.sample, rng.permutation(self.sample), rng)
        active = np.mean(~np.isnan(self._space.deactivated(self.sample)), axis=0)
        frame = pd.DataFrame({"parameter": self._space.names, "share": shares, "active": active})
        return frame.sort_values("share", ascending=False, kind="stable", ignore_index=True)

    def main_effect(self, name: str) -> pd.DataFrame:
        """The mean score at each value, less its mean over the values, with the 95% band of the posterior.

        It is averaged over the configurations in which the parameter is active.
        """
        space, place, basis = self._space, self._space.names.index(name), self._model.basis
        background = self.sample[~np.isnan(space.deactivated(self.sample)[:, place])][:_BACKGROUND]
        grid = grid_of(space[name], 21) if len(background) else np.empty(0)
        features = np.zeros((len(grid), len(self._model.weights)))
        for row, coordinate in enumerate(grid):
            background[:, place] = coordinate
            features[row] = basis.features(space.deactivated(background)).mean(axis=0)
        features -= features.sum(axis=0) / max(len(grid), 1)
        spread = (features @ self._model.draw_weights(_DRAWS, np.random.default_rng(2))).std(axis=1)
        effect = features @ self._model.weights
        values = pd.Series([space[name].value(coordinate) for coordinate in grid], dtype=object)
        return pd.DataFrame(
            {"value": values, "effect": effect, "lower": effect - 1.96 * spread, "upper": effect + 1.96 * spread}
        )

    @cached_property
    def surface(self) -> Surface | None:
        """Through the winner, along the two of its parameters that matter most. None if it has only one."""
        space, best = self._space, self._space.settings(self._winner)
        names = [name for name in self.importance["parameter"] if name in best and len(grid_of(space[name], 2)) > 1]
        if len(names) < 2:
            return None
        x, y = (grid_of(space[name], 31) for name in names[:2])
        # A parameter that the winner lacks, and that another value makes active, is put at its default.
        points = np.tile(np.where(np.isnan(self._winner), self._target.start, self._winner), (len(x) * len(y), 1))
        for name, coordinates in zip(names, np.meshgrid(x, y), strict=False):
            points[:, space.names.index(name)] = coordinates.ravel()
        points = space.deactivated(points)
        scores = self._model.predict(points) - self._model.predict(self._winner[None])
        scores[[not self._target.allows(point) for point in points]] = np.nan
        return Surface((names[0], names[1]), x, y, scores.reshape(len(y), len(x)))
