"""Linear mixed models on any DataFrame, fitted by lme4."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyspot import rbridge
from pyspot.data.names import natural_order
from pyspot.document import Document, Listing, Section, Table
from pyspot.errors import InputError, check_choice, check_number
from pyspot.numerics.distributions import chi2_p
from pyspot.stats.fast_optimum import known_optimum


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Document):
    """A fitted model. It holds no R object, so it can be pickled. It prints as R's summary.

    `data` has the rows that were used, `deviance` is the ML deviance at the estimates, and `findings` are R's
    warnings and messages, such as those on convergence.
    """

    formula: str
    data: pd.DataFrame
    reml: bool
    fixed_effects: pd.DataFrame
    covariance: pd.DataFrame
    variance_components: pd.DataFrame
    groups: dict[str, int]
    log_likelihood: float
    parameters: int
    deviance: float
    residuals: "pd.Series[float]"
    singular: bool
    findings: tuple[str, ...]
    summary: str
    model: Mapping[str, Any]  # what R needs to rebuild the fit

    @property
    def aic(self) -> float:
        return 2 * self.parameters - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        return math.log(len(self.data)) * self.parameters - 2 * self.log_likelihood

    @property
    def converged(self) -> bool:
        return not any("converge" in finding or "unidentifiable" in finding for finding in self.findings)

    @property
    def variances(self) -> dict[str, float]:
        """Variances by grouping factor. A slope's is named "group: slope"."""
        rows = self.variance_components[["group", "term", "variance"]].itertuples(index=False)
        return {
            group if term in ("", "(Intercept)") else f"{group}: {term}": variance for group, term, variance in rows
        }

    def refit(self, formula: str | None = None, data: pd.DataFrame | None = None, *, reml: bool | None = None) -> "Fit":
        """A new fit with the same settings, but for those given."""
        settings = {key: self.model[key] for key in ("contrasts", "optimizer")}
        data = self.data if data is None else data
        return _fit(formula or self.formula, data, {**settings, "reml": self.reml if reml is None else reml})

    def sections(self) -> list[Section]:
        return [
            Section("Model", [Listing(self.summary), *(text for text in self.findings if text not in self.summary)])
        ]

    def __str__(self) -> str:
        return "\n".join([self.summary, *(text for text in self.findings if text not in self.summary)])

    __repr__ = __str__


def lmer(
    formula: str,
    data: pd.DataFrame,
    *,
    reml: bool = True,
    contrasts: str = "treatment",
    optimizer: str = "bobyqa",
    theta: Sequence[float] | None = None,
) -> Fit:
    """Fit an lme4 formula, such as "y ~ algorithm + (1 | instance) + (1 | instance:algorithm)".

    Text, categorical and boolean columns are factors, and numbers are numbers: convert an integer code with
    `.astype("category")`. Rows with a missing value in a used column are left out. The formula is R code.

    Args:
        contrasts: "treatment", "sum" or "helmert".
        optimizer: "bobyqa", "nloptwrap" or "Nelder_Mead".
        theta: evaluate the model at these relative standard deviations, in lme4's order, instead of optimizing.
    """
    check_choice("optimizer", optimizer, ("bobyqa", "nloptwrap", "Nelder_Mead"))
    given = None if theta is None else np.array(theta, dtype=float, ndmin=1)
    return _fit(formula, data, {"reml": reml, "contrasts": contrasts, "optimizer": optimizer, "theta": given})


def lm(formula: str, data: pd.DataFrame, *, contrasts: str = "treatment") -> Fit:
    """A model without random effects, for `likelihood_ratio` against one with them."""
    return _fit(formula, data, {"reml": False, "contrasts": contrasts, "optimizer": None})


def _fit(formula: str, data: pd.DataFrame, settings: dict[str, Any]) -> Fit:
    check_choice("contrasts", settings["contrasts"], ("treatment", "sum", "helmert"))
    structure = rbridge.call("describe_formula", text=formula).value
    for name in structure["variables"]:
        check_choice("column", name, data.columns)
    data = data.dropna(subset=structure["variables"])
    if not len(data):
        raise InputError("No row has a value in every column of the formula.")
    model = {"formula": formula, "data": _typed(data[structure["variables"]]), **settings}
    if settings["reml"] and settings.get("theta") is None and (theta := known_optimum(structure, model["data"])):
        model |= {"theta": theta, "full_rank": True}
    reply = rbridge.call("summarize_model", model=model)
    fit = reply.value
    effects = fit["coefficients"].set_axis(["term", "estimate", "standard_error", "t"], axis=1)
    terms = effects["term"].tolist()
    return Fit(
        formula=formula,
        data=data,
        reml=settings["reml"],
        fixed_effects=effects,
        covariance=pd.DataFrame(fit["covariance"].reshape(len(terms), -1), index=terms, columns=terms),
        variance_components=fit["variances"],
        groups={name: int(count[0]) for name, count in dict(fit["groups"]).items()},
        log_likelihood=float(fit["log_likelihood"][0]),
        parameters=int(fit["parameters"][0]),
        deviance=float(fit["deviance"][0]),
        residuals=pd.Series(fit["residuals"], index=data.index),
        singular=bool(fit["singular"][0]),
        findings=reply.findings,
        summary=fit["summary"][0],
        model={**model, "theta": fit.get("theta")},
    )


def _typed(data: pd.DataFrame) -> pd.DataFrame:
    """Floats and categoricals. Python orders the levels, since R's order depends on the locale."""
    columns: dict[Any, Any] = {}
    for name, column in data.items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            columns[name] = column.cat.remove_unused_categories().cat.rename_categories(str)
        elif column.dtype.kind in "iuf":
            columns[name] = column.astype(float)
        else:
            text = column.astype(str)
            columns[name] = text.astype(pd.CategoricalDtype(natural_order(text.unique())))
    # R joins labels with ":", so "a:b" with "c" would be the same cell as "a" with "b:c".
    with_colons = [n for n, c in columns.items() if c.dtype == "category" and c.cat.categories.str.contains(":").any()]
    for name in with_colons if len(with_colons) > 1 else ():
        columns[name] = columns[name].cat.rename_categories(lambda level: level.replace("%", "%25").replace(":", "%3A"))
    return pd.DataFrame(columns)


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
    """lme4's sequential table of the fixed effects, or lmerTest's type III table with Satterthwaite's p-values."""
    reply = rbridge.call("anova_model", model=dict(fit.model), satterthwaite=satterthwaite)
    return r_table(reply.value, reply.findings)


@dataclass(frozen=True, eq=False, repr=False)
class LikelihoodRatio(Document):
    statistic: float
    df: int
    p: float
    models: pd.DataFrame

    def sections(self) -> list[Section]:
        test = pd.DataFrame([{"chi_square": self.statistic, "df": self.df, "p": self.p}])
        return [Section("Likelihood-ratio test", [Table("Models, fitted by ML", self.models), Table("Test", test)])]


def likelihood_ratio(first: Fit, second: Fit) -> LikelihoodRatio:
    """Compare nested models of the same rows. REML fits are refitted by ML, as R's `anova` does.

    The p-value is conservative for a variance, whose null value lies on the boundary.
    """
    small, large = sorted(
        (fit.refit(reml=False) if fit.reml else fit for fit in (first, second)), key=lambda f: f.parameters
    )
    responses = [fit.formula.partition("~")[0].replace(" ", "") for fit in (small, large)]
    shared = [name for name in small.model["data"] if name in large.model["data"]]
    if responses[0] != responses[1] or not small.model["data"][shared].equals(large.model["data"][shared]):
        raise InputError("The two models were not fitted to the same response on the same rows.")
    if small.parameters == large.parameters:
        raise InputError("The two models have the same number of parameters, so neither is nested in the other.")
    statistic, df = max(0.0, 2 * (large.log_likelihood - small.log_likelihood)), large.parameters - small.parameters
    models = pd.DataFrame(
        [(fit.formula, fit.parameters, fit.aic, fit.bic, fit.log_likelihood) for fit in (small, large)],
        columns=["formula", "parameters", "AIC", "BIC", "log_likelihood"],
    )
    return LikelihoodRatio(statistic, df, chi2_p(statistic, df), models)


@dataclass(frozen=True, eq=False, repr=False)
class Simplified(Document):
    fit: Fit
    steps: pd.DataFrame

    def sections(self) -> list[Section]:
        return [Section("Simplification", [Table("Terms", self.steps, "Kept terms have 0."), self.fit.formula])]


def simplify(fit: Fit, *, alpha: float = 0.05) -> Simplified:
    """lmerTest's backward elimination of fixed terms: the largest p goes first, and never before an interaction of
    it.
    """
    check_number("alpha", alpha, 0, 1)
    reply = rbridge.call("simplify_model", model=dict(fit.model), alpha=alpha)
    return Simplified(fit.refit(reply.value["formula"][0]), r_table(reply.value["steps"], reply.findings))


def dataset(name: str, package: str = "datasets") -> pd.DataFrame:
    """A data set that R ships, such as "AirPassengers", or "Machines" from "nlme". A series is the column "value"."""
    frame: pd.DataFrame = rbridge.call("dataset", name=name, package=package).value
    return frame
