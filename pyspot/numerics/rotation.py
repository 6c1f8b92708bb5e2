"""The rotation test (Langsrud 2005), without sampling: its p-value is a tail of a quadratic form."""

import numpy as np

from pyspot.arrays import Floats, Ints, divide


def rotation_p(effect: Floats, residuals: Floats, df: float) -> Floats:
    """The chance that a random rotation of the rows gives a larger F.

    `effect` [..., contrast] is the row that carries the mean, and `residuals` [..., row, contrast] hold `df` further
    rows of the same variance. Leading axes are separate tests.

    A rotation turns the first row into z' R / |z|, for the rows R and a standard normal z. That is longer than `effect`
    if sum (eigenvalue_i of R R' - |effect|^2) z_i^2 > 0.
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

    With the moment generating function M(s) = prod (1 - 2 s weight_i)^(-repeats_i / 2), it is the integral of
    Re(M(s + it) / (s + it)) / pi over t > 0. Taking s at the saddlepoint keeps the relative error small however small
    p is.
    """
    weights, repeats = weights[..., repeats > 0], repeats[repeats > 0]
    largest, smallest = weights.max(axis=-1, keepdims=True), weights.min(axis=-1, keepdims=True)
    always, never = smallest >= -1e-30 * largest, largest <= 0
    w = np.where(always | never, 1.0, divide(weights, largest))
    s = _saddlepoint(w, repeats)
    tilted = 2 * w / (1 - 2 * s * w)
    width = ((repeats * tilted**2).sum(axis=-1, keepdims=True) / 2 + s**-2) ** -0.5
    total = _integral((width * tilted).reshape(-1, len(repeats)), (width / s).reshape(-1, 1), repeats).reshape(s.shape)
    peak = np.exp(-(repeats * np.log1p(-2 * s * w)).sum(axis=-1, keepdims=True) / 2)
    p = np.clip(peak * width / s * total / np.pi, 0, 1)
    return np.where(always, 1.0, np.where(never, 0.0, p))[..., 0]


def _saddlepoint(weights: Floats, repeats: Floats) -> Floats:
    """The s in (0, 1/2) at which M(s) / s is least, by bisection on its slope. The largest weight must be 1."""
    low = np.zeros((*weights.shape[:-1], 1))
    high = np.full_like(low, 0.5)
    for turn in range(32):
        # The first turns are geometric, because the scale of s is unknown.
        s = np.where(low > 0, np.sqrt(low * high), high / 64) if turn < 12 else (low + high) / 2
        rising = (repeats * weights / (1 - 2 * s * weights)).sum(axis=-1, keepdims=True) > 1 / s
        low, high = np.where(rising, low, s), np.where(rising, s, high)
    return s


def _integral(slopes: Floats, pole: Floats, repeats: Floats) -> Floats:
    """The trapezoid rule in u, where t = width sinh(u) turns a slow power tail into an exponential one.

    Many rows make the integrand oscillate, so the step is halved until the sum has settled.
    """

    def nodes_sum(rows: Ints, step: float, first: float) -> Floats:
        total = np.zeros(len(rows))
        open_rows = np.arange(len(rows))
        for start in range(0, int(128 / step), 16):
            u = step * (np.arange(start, start + 16) + first)
            x = np.sinh(u)[:, None] * slopes[rows[open_rows], None, :]
            y = np.sinh(u) * pole[rows[open_rows]]
            size = np.exp(-np.log1p(x * x) @ repeats / 4) * np.cosh(u) / np.hypot(1, y)
            phase = np.arctan(x) @ repeats / 2 - np.arctan(y)
            total[open_rows] += (size * np.cos(phase)).sum(axis=-1)
            open_rows = open_rows[size[:, -1] > 1e-13]
            if not len(open_rows):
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
