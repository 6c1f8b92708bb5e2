"""The covariance of the algorithm effect, and its estimation from batches of runs.

The score of configuration x in batch b is f(x) + u_b + g_b(x) + noise. The batch's level u_b has a flat prior, and

    cov f = v_f C(x, x') + sum_p a_p A_p(x_p, x'_p),    cov g_b = v_g C(x, x'),

where C is Matérn's 5/2 correlation with a length for each parameter, and A_p is that of p's main effect.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from pyspot.arrays import Floats, Ints
from pyspot.tuning.parameters import Choice
from pyspot.tuning.space import Space

_WAVES = 5
_STEPS = 10


class Encoding:
    """Points as columns of numbers. An inactive parameter's columns are 0, the centre of its values.

    Attributes:
        position_owners, effect_owners: the parameter that each column of `positions` or `effects` belongs to.
    """

    def __init__(self, space: Space) -> None:
        self.size = len(space)
        levels = [len(one.values) if isinstance(one, Choice) else 0 for one in space.parameters]
        self._numbers = np.flatnonzero(~space.is_choice)
        self._choices = np.repeat(np.arange(self.size), levels)
        self._levels = np.concatenate([np.arange(count) for count in levels])
        self._shares = 1 / np.repeat(levels, levels)
        self.position_owners: Ints = np.concatenate([self._numbers, self._choices])
        self.effect_owners: Ints = np.concatenate([np.tile(self._numbers, 1 + _WAVES), self._choices])

    def _indicators(self, points: Floats) -> Floats:
        chosen = points[:, self._choices]
        return np.where(np.isnan(chosen), 0, (chosen == self._levels) - self._shares)

    def positions(self, points: Floats) -> Floats:
        """The coordinates in which distances are measured."""
        return np.hstack([np.nan_to_num(points[:, self._numbers] - 0.5), 0.5 * self._indicators(points)])

    def effects(self, points: Floats) -> Floats:
        """A basis of main effects: a line and the waves cos(pi j x) / j for a number, indicators for a choice."""
        numbers = points[:, self._numbers]
        waves = [np.cos(np.pi * wave * numbers) / wave for wave in range(1, _WAVES + 1)]
        return np.nan_to_num(np.hstack([2 * numbers - 1, *waves, self._indicators(points)]))


@dataclass(frozen=True)
class Variances:
    """The covariance's parameters, as the logs of the lengths, the a_p, v_f and v_g."""

    logs: Floats

    @staticmethod
    def prior(size: int) -> tuple[Floats, Floats]:
        """The means and standard deviations of the normal priors of `logs`."""
        means = np.concatenate([np.full(size, 0.0), np.full(size, -1.0), [2, -2]])
        return means, np.concatenate([np.full(size, 1.0), np.full(size, 1.5), [1, 1]])

    @property
    def lengths(self) -> Floats:
        """For each parameter."""
        return np.exp(self.logs[: len(self.logs) // 2 - 1])

    @property
    def main(self) -> Floats:
        """The a_p."""
        return np.exp(self.logs[len(self.logs) // 2 - 1 : -2])

    @property
    def joint(self) -> float:
        """v_f"""
        return float(np.exp(self.logs[-2]))

    @property
    def interaction(self) -> float:
        """v_g"""
        return float(np.exp(self.logs[-1]))


def distances(left: Floats, right: Floats) -> Floats:
    """s = sqrt(5) |x - x'| between all rows, of two matrices or of each pair in two stacks of them."""
    squares = left @ (-10 * right.swapaxes(-1, -2))
    squares += 5 * np.square(left).sum(axis=-1)[..., :, None]
    squares += 5 * np.square(right).sum(axis=-1)[..., None, :]
    return np.asarray(np.sqrt(np.maximum(squares, 0, out=squares), out=squares))


def matern(s: Floats) -> Floats:
    """C = (1 + s + s^2 / 3) exp(-s)"""
    result = s / 3  # in place from here on, since this is where the search spends its time
    result += 1
    result *= s
    result += 1
    result /= np.exp(np.minimum(s, 700))
    return result


def inverse_and_log_determinant(matrix: Floats) -> tuple[Floats, float]:
    """Of a positive definite matrix, by Cholesky's factor."""
    factor, _ = lapack.dpotrf(matrix, lower=True)
    half, _ = lapack.dpotri(factor, lower=True)
    half[np.diag_indices_from(half)] /= 2
    return half + half.T, 2 * float(np.log(np.diag(factor)).sum())


class Evidence:
    """The posterior of the variances, given some runs' points, batches, scores and covariance of the noise."""

    def __init__(self, encoding: Encoding, points: Floats, batches: Ints, scores: Floats, noise: Floats) -> None:
        self._encoding, self._scores, self._noise = encoding, scores, noise
        self._positions, self._effects = encoding.positions(points), encoding.effects(points)
        self._together = (batches[:, None] == batches).astype(float)

    def loss(self, logs: Floats) -> tuple[float, Floats]:
        """Minus the log posterior, (z' K^-1 z + log det K) / 2 less the log prior, and its gradient.

        The derivative by t is sum(W * dK/dt) / 2 with W = K^-1 - K^-1 z z' K^-1. For the log of a length l,
        dC/dt = 5/3 (1 + s) exp(-s) (x_p - x'_p)^2 / l^2.
        """
        encoding, variances = self._encoding, Variances(logs)
        scaled = self._positions / variances.lengths[encoding.position_owners]
        effects = self._effects * np.sqrt(variances.main)[encoding.effect_owners]
        s = distances(scaled, scaled)
        decay = np.exp(-s)
        slope = (1 + s) * decay
        correlation = slope + s * s * decay / 3
        amplitude = variances.joint + variances.interaction * self._together
        covariance = amplitude * correlation + effects @ effects.T + self._noise
        inverse, log_determinant = inverse_and_log_determinant(covariance)
        solved = inverse @ self._scores
        w = inverse - np.outer(solved, solved)
        pull = w * amplitude * slope
        by_position = 10 / 3 * (pull.sum(axis=1) @ scaled**2 - (scaled * (pull @ scaled)).sum(axis=0))
        weighted = w * correlation
        gradient = np.concatenate(
            [
                np.bincount(encoding.position_owners, by_position, encoding.size),
                np.bincount(encoding.effect_owners, (effects * (w @ effects)).sum(axis=0), encoding.size),
                [variances.joint * weighted.sum(), variances.interaction * np.vdot(weighted, self._together)],
            ]
        )
        means, spreads = Variances.prior(encoding.size)
        standard = (logs - means) / spreads
        loss = float(self._scores @ solved + log_determinant + standard @ standard) / 2
        return loss, gradient / 2 + standard / spreads

    def improved(self, start: Variances) -> Variances:
        """A few steps towards the mode. The next call goes on from there."""
        means, spreads = Variances.prior(self._encoding.size)
        bounds = np.column_stack([means - 4 * spreads, means + 4 * spreads])
        options = {"maxiter": _STEPS, "maxfun": _STEPS}
        return Variances(minimize(self.loss, start.logs, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x)
