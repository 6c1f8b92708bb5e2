"""Models on any DataFrame, fitted by R."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pyspot.errors import check_choice
from pyspot.stats.fit import Fit, fit_model


def lmer(
    formula: str,
    data: pd.DataFrame,
    *,
    reml: bool = True,
    contrasts: str = "treatment",
    optimizer: str = "bobyqa",
    theta: Sequence[float] | None = None,
) -> Fit:
    """Fit a linear mixed model with lme4.

    Random effects and errors are assumed to be normal and independent of each other. Text and categorical columns are
    factors, and numbers are numbers: convert an integer code with `.astype("category")`. Rows with a missing value in
    a term are left out.

    Args:
        formula: As in lme4, such as "y ~ algorithm + (1 | instance) + (1 | instance:algorithm)". It is run as R code.
        data: One row for each observation.
        reml: Whether to maximize the restricted likelihood instead of the likelihood.
        contrasts: The coding of unordered factors: "treatment", "sum" or "helmert".
        optimizer: "bobyqa", "nloptwrap" or "Nelder_Mead".
        theta: Evaluate the model at these covariance parameters, in lme4's order, instead of optimizing. For a random
            intercept, that is its standard deviation over the residual's.

    Returns:
        The fit, which prints as R's summary.

    References:
        Bates, Mächler, Bolker and Walker (2015), Fitting linear mixed-effects models using lme4, Journal of
        Statistical Software 67(1).

    Examples:
        >>> from pyspot.stats import dataset
        >>> fit = lmer("Reaction ~ Days + (Days | Subject)", dataset("sleepstudy", "lme4"))
        >>> fit.fixed_effects["estimate"].round(2).tolist()
        [251.41, 10.47]
    """
    check_choice("optimizer", optimizer, ("bobyqa", "nloptwrap", "Nelder_Mead"))
    given = None if theta is None else np.array(theta, dtype=float, ndmin=1)
    return fit_model(formula, data, {"reml": reml, "contrasts": contrasts, "optimizer": optimizer, "theta": given})


def lm(formula: str, data: pd.DataFrame, *, contrasts: str = "treatment") -> Fit:
    """Fit a linear model without random effects, for `likelihood_ratio` against one with them.

    Errors are assumed to be independent and normal. Columns are read as by `lmer`.

    Args:
        formula: As in R's `lm`. It is run as R code.
        data: One row for each observation.
        contrasts: The coding of unordered factors: "treatment", "sum" or "helmert".

    Returns:
        The fit, which prints as R's summary.

    Examples:
        >>> lm("y ~ x", pd.DataFrame({"x": [0, 1, 2], "y": [1, 2, 6]})).fixed_effects["estimate"].round(2).tolist()
        [0.5, 2.5]
    """
    return fit_model(formula, data, {"reml": False, "contrasts": contrasts, "optimizer": None})
