"""Tests on fitted models: F tests, likelihood ratios and backward elimination."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyspot.document import Document, Section, Table
from pyspot.errors import InputError, check_number
from pyspot.numerics.distributions import chi2_p
from pyspot.stats.fit import Fit
from pyspot.stats.model import WEIGHTS, column_of

_ANOVA_COLUMNS = {
    **dict.fromkeys(("npar", "Df", "NumDF"), "df"),
    "DenDF": "df2",
    "Sum Sq": "sum_squares",
    "Mean Sq": "mean_square",
    "F value": "F",
    "Pr(>F)": "p",
    "Eliminated": "dropped_at",
}


def r_table(table: pd.DataFrame, findings: Sequence[str] = ()) -> pd.DataFrame:
    """One of R's tables under our column names, with R's warnings in `attrs["findings"]`."""
    renamed = table.rename(columns=_ANOVA_COLUMNS)
    renamed.attrs["findings"] = tuple(findings)
    return renamed


def anova(fit: Fit, *, satterthwaite: bool = False) -> pd.DataFrame:
    """F tests of the fixed terms.

    Args:
        fit: A fitted model.
        satterthwaite: False gives lme4's sequential table, which has no p-values. True gives lmerTest's type III table
            with Satterthwaite's degrees of freedom, for a fit by `lmer`. Its p-values assume normal effects and errors.

    Returns:
        A row for each term, with `df`, `sum_squares`, `mean_square`, `F` and, from lmerTest, `df2` and `p`. R's
        warnings are in `attrs["findings"]`.

    References:
        Kuznetsova, Brockhoff and Christensen (2017), lmerTest package, Journal of Statistical Software 82(13).

    Examples:
        >>> from pyspot.stats import dataset, lmer
        >>> fit = lmer("Reaction ~ Days + (Days | Subject)", dataset("sleepstudy", "lme4"))
        >>> anova(fit, satterthwaite=True)[["F", "df2"]].round(2).to_numpy().tolist()
        [[45.85, 17.0]]
    """
    if satterthwaite:
        fit.model.require_lmer("Satterthwaite's test")
    reply = fit.model.call("anova_model", satterthwaite=satterthwaite)
    return r_table(reply.value, reply.findings)


@dataclass(frozen=True, eq=False, repr=False)
class LikelihoodRatio(Document):
    """The test that `likelihood_ratio` returns.

    Attributes:
        statistic: Twice the gain in log-likelihood.
        df: The number of parameters that the larger model adds.
        p: The p-value, from the chi-square distribution.
        models: Formula, parameters, AIC, BIC and log-likelihood of both models, the smaller first.
    """

    statistic: float
    df: int
    p: float
    models: pd.DataFrame

    def sections(self) -> list[Section]:
        """The tables, for printing."""
        test = pd.DataFrame([{"chi_square": self.statistic, "df": self.df, "p": self.p}])
        return [Section("Likelihood-ratio test", [Table("Models, fitted by ML", self.models), Table("Test", test)])]


def likelihood_ratio(first: Fit, second: Fit) -> LikelihoodRatio:
    """Test a model against a larger one that contains it, as R's `anova(first, second)` does.

    REML fits are refitted by ML. That one model is nested in the other is assumed, not checked. The p-value is
    conservative for a variance, whose null value lies on the boundary.

    Args:
        first: A fitted model.
        second: Another model of the same response on the same rows. Either may be the larger.

    Returns:
        The chi-square test and the criteria of both models.

    References:
        Pinheiro and Bates (2000), Mixed-Effects Models in S and S-PLUS, section 2.4.

    Examples:
        >>> from pyspot.stats import dataset, lmer
        >>> fit = lmer("Reaction ~ Days + (Days | Subject)", dataset("sleepstudy", "lme4"))
        >>> test = likelihood_ratio(fit, fit.refit("Reaction ~ Days + (1 | Subject)"))
        >>> round(test.statistic, 2), test.df
        (42.14, 2)
    """
    _check_comparable(first, second)
    by_ml = [fit.refit(reml=False) if fit.reml else fit for fit in (first, second)]
    small, large = sorted(by_ml, key=lambda fit: fit.parameters)
    if small.parameters == large.parameters:
        raise InputError("The two models have the same number of parameters, so neither is nested in the other.")
    statistic, df = max(0.0, 2 * (large.log_likelihood - small.log_likelihood)), large.parameters - small.parameters
    models = pd.DataFrame(
        [(fit.formula, fit.parameters, fit.aic, fit.bic, fit.log_likelihood) for fit in (small, large)],
        columns=["formula", "parameters", "AIC", "BIC", "log_likelihood"],
    )
    return LikelihoodRatio(statistic, df, chi2_p(statistic, df), models)


def _check_comparable(first: Fit, second: Fit) -> None:
    """Require two likelihoods of the same observations."""
    models = first.model, second.model
    # A quadrature's log-likelihood lacks a constant that Laplace's has.
    if len({(model.settings.family, model.settings.link, model.settings.points > 1) for model in models}) > 1:
        raise InputError("The two models differ in their family, link or quadrature.")
    shared = [name for name in models[0].formula.uses if name in models[1].formula.uses]
    same_rows = all(
        column_of(first.data, name).astype(object).equals(column_of(second.data, name).astype(object))
        for name in shared
    )
    if models[0].formula.response != models[1].formula.response or not same_rows:
        raise InputError("The two models were not fitted to the same response on the same rows.")
    weights = [model.table[WEIGHTS][model.rows] if WEIGHTS in model.table else 1 for model in models]
    if np.any(np.asarray(weights[0]) != np.asarray(weights[1])):
        raise InputError("The two models have different weights.")


@dataclass(frozen=True, eq=False, repr=False)
class Simplified(Document):
    """What `simplify` did.

    Attributes:
        fit: The reduced model.
        steps: The last F test of each term. `dropped_at` is the step that removed it, or 0 if it stays.
    """

    fit: Fit
    steps: pd.DataFrame

    def sections(self) -> list[Section]:
        """The steps and the final formula, for printing."""
        return [Section("Simplification", [Table("Terms", self.steps, "Kept terms have 0."), self.fit.formula])]


def simplify(fit: Fit, *, alpha: float = 0.05) -> Simplified:
    """Drop fixed terms one at a time, by lmerTest's `step`. The random terms stay.

    The term with the largest Satterthwaite p-value goes first, but never before an interaction that contains it. The
    p-values of the reduced model take no account of this selection.

    Args:
        fit: What `lmer` returned.
        alpha: A term is dropped while its p-value is above this.

    Returns:
        The reduced fit and the steps.

    References:
        Kuznetsova, Brockhoff and Christensen (2017), lmerTest package, Journal of Statistical Software 82(13).
    """
    check_number("alpha", alpha, 0, 1)
    fit.model.require_lmer("simplify")
    reply = fit.model.call("simplify_model", alpha=alpha)
    return Simplified(fit.refit(reply.value["formula"][0]), r_table(reply.value["steps"], reply.findings))
