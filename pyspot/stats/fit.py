"""A fitted model."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from pyspot import rbridge
from pyspot.data.names import natural_order
from pyspot.document import Document, Listing, Section
from pyspot.errors import InputError, check_choice
from pyspot.stats.fast_optimum import known_optimum


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Document):
    """A fitted model. It prints as R's summary, and can be pickled.

    Attributes:
        formula: The model's formula.
        data: The rows that were used.
        reml: Whether the restricted likelihood was maximized.
        fixed_effects: The columns `term`, `estimate`, `standard_error` and `t`.
        covariance: The covariance matrix of those estimates.
        variance_components: The columns `group`, `term`, `variance` and `sd`.
        groups: The number of levels of each grouping factor.
        log_likelihood: The maximum, which is the restricted one if `reml`.
        parameters: The number of estimated parameters.
        deviance: Minus twice the unrestricted log-likelihood at the estimates.
        residuals: R's `residuals`, with the index of `data`.
        singular: Whether a variance is zero or a correlation is perfect.
        findings: R's warnings and messages, such as those on convergence.
        summary: What R's `summary` prints.
        model: What R needs to rebuild the fit. Its content is not public.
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
        """Akaike's information criterion."""
        return 2 * self.parameters - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        """The Bayesian information criterion."""
        return math.log(len(self.data)) * self.parameters - 2 * self.log_likelihood

    @property
    def converged(self) -> bool:
        """Whether R raised no doubt about the optimum. `findings` has its words."""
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
        return fit_model(formula or self.formula, data, {**settings, "reml": self.reml if reml is None else reml})

    def sections(self) -> list[Section]:
        """The summary and the findings, for printing."""
        return [
            Section("Model", [Listing(self.summary), *(text for text in self.findings if text not in self.summary)])
        ]

    def __str__(self) -> str:
        return "\n".join([self.summary, *(text for text in self.findings if text not in self.summary)])

    __repr__ = __str__


def fit_model(formula: str, data: pd.DataFrame, settings: dict[str, Any]) -> Fit:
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
