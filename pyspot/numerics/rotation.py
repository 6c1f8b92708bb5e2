"""The rotation test (Langsrud 2005), without sampling: its p-value is a tail of a quadratic form."""

import numpy as np

from pyspot.arrays import Floats, Ints, divide


def rotation_p(effect: Floats, residuals: Floats, df: float) -> Floats:
    """The chance that a random rotation of the rows gives a larger F.

    `effect` [..., contrast] is the row that carries the mean, and `residuals` [..., row, contrast] hold `df` further
    rows of the same variance. Leading axes are separate tests.
    """
    rows = np.concatenate([effect[..., None, :], residuals], axis=-2)
    rows = rows / np.maximum(np.abs(rows).max(axis=(-2, -1), keepdims=True), 1e-300)
    turned = rows.swapaxes(-1, -2)
    gram = rows @ turned if rows.shape[-2] < rows.shape[-1] else turned @ rows
    eigenvalues = np.linalg.eigvalsh(gram)[..., ::-1][..., : int(df + 1 + 1e-9)]
    observed = (rows[..., 0, :] ** 2).sum(axis=-1, keepdims=True)
    weights = np.concatenate([eigenvalues, np.zeros_like(observed)], axis=-1) - observed
    repeats = np.append(np.ones(eigenvalues.shape[-1]), max(0, df + 1 - eigenvalues.shape[-1]))
    return positive_probability(weights, repeats)


def positive_probability(weights: Floats, repeats: Floats) -> Floats:
    """P(sum of weight_i X_i > 0) for independent chi-squares X_i with `repeats` degrees of freedom.

    The moment generating function is integrated along the vertical line through its saddlepoint, which keeps the
    relative error small however small p is.
    """
    weights, repeats = weights[..., repeats > 0], repeats[repeats > 0]
    largest, smallest = weights.max(axis=-1, keepdims=True), weights.min(axis=-1, keepdims=True)
    always, never = smallest >= -1e-30 * largest, largest <= 0
    w = np.where(always | never, 1.0, divide(weights, largest))
    low, high = np.zeros_like(largest), np.full_like(largest, 0.5)
    for turn in range(32):  # bisection on the slope of log(M(s) / s), in which the scale of s is unknown
        s = np.where(low > 0, np.sqrt(low * high), high / 64) if turn < 12 else (low + high) / 2
        rising = (repeats * w / (1 - 2 * s * w)).sum(axis=-1, keepdims=True) > 1 / s
        low, high = np.where(rising, low, s), np.where(rising, s, high)
    tilted = 2 * w / (1 - 2 * s * w)
    width = ((repeats * tilted**2).sum(axis=-1, keepdims=True) / 2 + s**-2) ** -0.5
    total = _integral((width * tilted).reshape(-1, len(repeats)), (width / s).reshape(-1, 1), repeats).reshape(s.shape)
    peak = np.exp(-(repeats * np.log1p(-2 * s * w)).sum(axis=-1, keepdims=True) / 2)
    p = np.clip(peak * width / s * total / np.pi, 0, 1)
    return np.where(always, 1.0, np.where(never, 0.0, p))[..., 0]


def _integral(slopes: Floats, pole: Floats, repeats: Floats) -> Floats:
    """The trapezoid rule in u, where t = width sinh(u) turns a slow power tail into an exponential one.

    Many rows make the integrand oscillate, so the step is halved until the sum has settled.
    """

    def nodes_sum(rows: Ints, step: float, first: float) -> Floats:
        total = np.zeros(len(rows))
        open_rows = np.arange(len(rows))
        for start in range(0, int(128 / step), 16):
            u = step * (np.arange(start, start + 16) + first)
            x, y = np.sinh(u)[:, None] * slopes[rows[open_rows], None, :], np.sinh(u) * pole[rows[open_rows]]
            size = np.exp(-np.log1p(x * x) @ repeats / 4) * np.cosh(u) / np.hypot(1, y)
            total[open_rows] += (size * np.cos(np.arctan(x) @ repeats / 2 - np.arctan(y))).sum(axis=-1)
            if not len(open_rows := open_rows[size[:, -1] > 1e-13]):
                break
        return step * total

    step, rows = 0.2, np.arange(len(slopes))
    total = nodes_sum(rows, step, 1) + step / 2
    while len(rows) and step > 1e-4:
        midpoints = nodes_sum(rows, step, 0.5)
        unsettled = np.abs(midpoints - total[rows]) > 1e-8 * np.abs(midpoints)
        total[rows] = (total[rows] + midpoints) / 2
        step, rows = step / 2, rows[unsettled]
    return total
