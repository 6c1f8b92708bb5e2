"""P-values adjusted for many tests."""

import numpy as np
from numpy.typing import ArrayLike

from pyspot.arrays import Floats
from pyspot.errors import check_choice

ADJUSTMENTS = {"holm": "Holm's", "bonferroni": "Bonferroni's", "bh": "Benjamini and Hochberg's", "none": "no"}


def adjust_p(p: ArrayLike, method: str = "holm") -> Floats:
    """Adjust p-values for the number of tests, as R's `p.adjust` does.

    With the m values in ascending order, Bonferroni's p_i is m p_i, Holm's is the largest (m - j + 1) p_j for j <= i,
    and Benjamini and Hochberg's is the smallest m p_j / j for j >= i.

    Args:
        p: one p-value for each test. A NaN is no test, and stays NaN.
        method: "holm", "bonferroni", "bh" or "none".

    Returns:
        The adjusted values, at most 1, in the order of `p`.

    Examples:
        >>> adjust_p([0.01, 0.04, 0.03])
        array([0.03, 0.06, 0.06])
    """
    check_choice("adjustment", method, ADJUSTMENTS)
    adjusted = np.array(p, dtype=float)
    count = int((~np.isnan(adjusted)).sum())
    order = np.argsort(adjusted)[:count]
    ascending, rank = adjusted[order], np.arange(1, count + 1)
    if method == "holm":
        ascending = np.maximum.accumulate(ascending * rank[::-1])
    elif method == "bh":
        ascending = np.minimum.accumulate((ascending * count / rank)[::-1])[::-1]
    elif method == "bonferroni":
        ascending = ascending * count
    adjusted[order] = np.minimum(ascending, 1)
    return adjusted
