"""Models on any DataFrame, fitted by R."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pyspot.errors import InputError, check_choice, check_count
from pyspot.stats.fit import Fit, fit_model
from pyspot.stats.model import Model, Settings, with_weights

_OPTIMIZERS = ("bobyqa", "nloptwrap", "Nelder_Mead")
_LINKS = {"binomial": ("logit", "probit", "cloglog", "cauchit", "log"), "poisson": ("log", "sqrt", "identity")}


def lmer(
    formula: str,
    data: pd.DataFrame,
    *,
    reml: bool = True,
    weights: str | ArrayLike | None = None,
    contrasts: str = "treatment",
    optimizer: str | None = None,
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
        weights: A column's name, or a number for each row. A row's error variance is the residual's over its weight.
        contrasts: The coding of unordered factors: "treatment", "sum" or "helmert".
        optimizer: "bobyqa", "nloptwrap" or "Nelder_Mead". The default is "bobyqa", and from 20,000 rows on lme4's
            quicker "nloptwrap".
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
    if optimizer is not None:
        check_choice("optimizer", optimizer, _OPTIMIZERS)
    given = None if theta is None else np.array(theta, dtype=float, ndmin=1)
    if given is not None and not np.isfinite(given).all():
        raise InputError("theta must be finite numbers.")
    data, weights = with_weights(data, weights)
    settings = Settings("lmer", contrasts, reml=bool(reml), optimizer=optimizer, weights=weights)
    return fit_model(replace(Model.of(formula, data, settings), theta=given))


def glmer(
    formula: str,
    data: pd.DataFrame,
    family: str,
    *,
    link: str | None = None,
    weights: str | ArrayLike | None = None,
    contrasts: str = "treatment",
    optimizer: str | None = None,
    quadrature_points: int = 1,
) -> Fit:
    """Fit a mixed model of successes or counts with lme4, by maximum likelihood.

    The random effects are assumed to be normal on the link's scale. Given them, the rows are independent and vary
    no more than the family allows. If they vary more, add a random intercept for each row. Columns are read as by
    `lmer`.

    Args:
        formula: As in lme4. It is run as R code. A binomial response is a boolean, 0 and 1, a factor whose first level
            is failure, "cbind(successes, failures)", or a share with the numbers of trials as `weights`.
        data: One row for each observation.
        family: "binomial" for successes, or "poisson" for counts.
        link: For successes "logit" (the default), "probit", "cloglog", "cauchit" or "log". For counts "log" (the
            default), "sqrt" or "identity".
        weights: R's prior weights: a column's name, or a number for each row.
        contrasts: The coding of unordered factors: "treatment", "sum" or "helmert".
        optimizer: "bobyqa", "nloptwrap" or "Nelder_Mead". The default is lme4's: the first, and then the last.
        quadrature_points: R's `nAGQ`. 1 is Laplace's approximation, and 0 a quicker and rougher one. More are more
            exact, but need a model with a single scalar random effect.

    Returns:
        The fit, whose fixed effects are on the link's scale and have Wald's `z` and `p`.

    References:
        Bolker et al. (2009), Generalized linear mixed models: a practical guide for ecology and evolution, Trends in
        Ecology and Evolution 24(3).

    Examples:
        >>> from pyspot.stats import dataset
        >>> herds = dataset("cbpp", "lme4")
        >>> fit = glmer("cbind(incidence, size - incidence) ~ period + (1 | herd)", herds, "binomial")
        >>> fit.fixed_effects["estimate"].round(2).tolist()
        [-1.4, -0.99, -1.13, -1.58]
    """
    check_choice("family", family, _LINKS)
    link = _LINKS[family][0] if link is None else link
    check_choice("link", link, _LINKS[family])
    if optimizer is not None:
        check_choice("optimizer", optimizer, _OPTIMIZERS)
    check_count("quadrature_points", quadrature_points, 0, 100)
    data, weights = with_weights(data, weights)
    settings = Settings(
        "glmer", contrasts, optimizer=optimizer, weights=weights, family=family, link=link, points=quadrature_points
    )
    return fit_model(Model.of(formula, data, settings))


def lm(
    formula: str, data: pd.DataFrame, *, weights: str | ArrayLike | None = None, contrasts: str = "treatment"
) -> Fit:
    """Fit a linear model without random effects, for `likelihood_ratio` against one with them.

    Errors are assumed to be independent and normal. Columns are read as by `lmer`.

    Args:
        formula: As in R's `lm`. It is run as R code.
        data: One row for each observation.
        weights: A column's name, or a number for each row. A row's error variance is the residual's over its weight.
        contrasts: The coding of unordered factors: "treatment", "sum" or "helmert".

    Returns:
        The fit, which prints as R's summary.

    Examples:
        >>> lm("y ~ x", pd.DataFrame({"x": [0, 1, 2], "y": [1, 2, 6]})).fixed_effects["estimate"].round(2).tolist()
        [0.5, 2.5]
    """
    data, weights = with_weights(data, weights)
    return fit_model(Model.of(formula, data, Settings("lm", contrasts, weights=weights)))
