"""Whether a few instances carry the differences between the means."""

import numpy as np
from scipy import special

from pyspot.arrays import Floats, Ints

_LEVEL = 0.01


def dominant_units(interaction: Floats) -> tuple[Ints, float]:
    """The fewest units that supply over half of the interaction's squares, and their share; none if that is ordinary.

    It is not ordinary if they are at most a tenth of the units, and if normal data would rarely concentrate so much
    even with a single erratic algorithm. That bound is Grubbs', with Bonferroni over the choices of units.
    """
    squares, nothing = (interaction**2).sum(axis=1), (np.empty(0, dtype=np.intp), 0.0)
    n = len(squares)
    if n < 4 or not squares.any():
        return nothing
    order = np.argsort(-squares, kind="stable")
    shares = np.cumsum(squares[order]) / squares.sum()
    for count in range(int(np.argmax(shares > 0.5)) + 1, max(1, n // 10) + 1):
        # The units' own mean moves the overall one, which hides part of their weight.
        hidden = (interaction[order[:count]].sum(axis=0) ** 2).sum() / (n - count) / squares.sum()
        tail = special.betainc((n - 1 - count) / 2, count / 2, max(0.0, 1 - shares[count - 1] - hidden))
        log_choices = special.gammaln(n + 1) - special.gammaln(count + 1) - special.gammaln(n - count + 1)
        if tail == 0 or np.log(tail) + log_choices < np.log(_LEVEL):
            return order[:count], float(shares[count - 1])
    return nothing
