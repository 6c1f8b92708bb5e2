"""A fitted model, and what can be asked of it."""

import math
import warnings
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pyspot import rbridge
from pyspot.document import Document, Listing, Section
from pyspot.errors import InputError, RError, check_choice, check_count, check_number, unknown
from pyspot.stats.fast_optimum import known_optimum
from pyspot.stats.model import Model, with_weights


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Document):
    """A fitted model. It prints as R's summary, and can be pickled.

    Attributes:
        formula: The model's formula.
        data: The rows that were used.
        reml: Whether the restricted likelihood was maximized.
        fixed_effects: The columns `term`, `estimate`, `standard_error` and `t`, or for `glmer` `z` and `p`.
        covariance: The covariance matrix of those estimates.
        variance_components: The columns `group`, `term`, `variance` and `sd`.
        groups: The number of levels of each grouping factor.
        observations: The number of rows that count, as R's `nobs`.
        log_likelihood: The maximum, which is the restricted one if `reml`.
        parameters: The number of estimated parameters.
        deviance: Minus twice the unrestricted log-likelihood at the estimates.
        residuals: R's `residuals`, with the index of `data`. For `glmer` they are deviance residuals.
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
    observations: int
    log_likelihood: float
    parameters: int
    deviance: float
    residuals: "pd.Series[float]"
    singular: bool
    findings: tuple[str, ...]
    summary: str
    model: Model

    @property
    def aic(self) -> float:
        """Akaike's information criterion."""
        return 2 * self.parameters - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        """The Bayesian information criterion."""
        return math.log(self.observations) * self.parameters - 2 * self.log_likelihood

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

    @cached_property
    def random_effects(self) -> pd.DataFrame:
        """The conditional modes of the random effects, as R's `as.data.frame(ranef(fit))`.

        The columns are `group`, `term`, `level`, `estimate` and the conditional standard deviation `sd`.
        """
        if self.model.settings.kind == "lm":
            raise InputError("A fit by `lm` has no random effects.")
        effects: pd.DataFrame = self.model.call("random_effects_model").value
        return effects

    def predict(
        self,
        data: pd.DataFrame | None = None,
        *,
        random_effects: bool = True,
        allow_new_levels: bool = False,
        scale: str = "link",
    ) -> "pd.Series[float]":
        """The model's expected response, as R's `predict`. A transform in the formula, such as `log(y)`, stays.

        Args:
            data: New rows with the formula's predictors. The default is the rows of the fit.
            random_effects: Whether to add each group's own effects. False is R's `re.form = NA`, and needs no
                grouping columns.
            allow_new_levels: Whether a group that the fit has not seen gets the effect zero instead of an error.
            scale: For `glmer`, "link" gives the linear predictor, and "response" probabilities or expected counts.

        Returns:
            A prediction for each row, with the index of the data. It is NaN where a predictor is missing.

        Examples:
            >>> from pyspot.stats import dataset, lmer
            >>> fit = lmer("Reaction ~ Days + (1 | Subject)", dataset("sleepstudy", "lme4"))
            >>> fit.predict(pd.DataFrame({"Days": [0, 10]}), random_effects=False).round(1).tolist()
            [251.4, 356.1]
        """
        check_choice("scale", scale, ("link", "response"))
        options = {"random_effects": bool(random_effects), "allow_new_levels": bool(allow_new_levels), "scale": scale}
        if data is None:
            reply = self.model.call("predict_model", rows=None, **options)
            return pd.Series(reply.value, index=self.data.index)
        table = self.model.new_table(data, random_effects)
        known = self.model.has_predictors(table, allow_new_levels)
        predictions = np.full(len(data), np.nan)
        if known.any():
            try:
                reply = self.model.call("predict_model", rows=table[known], **options)
            except RError:
                self.model.check_fixed_levels(table[known])  # lme4 says only "non-conformable arguments"
                raise
            predictions[known] = reply.value
            self._warn(reply)
        return pd.Series(predictions, index=data.index)

    def confint(
        self, level: float = 0.95, *, method: str = "profile", simulations: int = 500, seed: int = 0
    ) -> pd.DataFrame:
        """Confidence intervals for the parameters, as R's `confint`. A fit by `lm` always gets t intervals.

        Args:
            level: The confidence level.
            method: "profile" inverts the likelihood-ratio test, by ML. "wald" assumes normal estimates, and gives
                limits for the fixed effects only. "boot" takes percentiles of a parametric bootstrap.
            simulations: The number of bootstrap samples.
            seed: R's `set.seed` for the bootstrap.

        Returns:
            The columns `term`, `lower` and `upper`: first standard deviations and correlations under lme4's names,
            then the fixed effects. R's warnings are in `attrs["findings"]`, and are raised as Python warnings.

        Examples:
            >>> from pyspot.stats import dataset, lmer
            >>> fit = lmer("Yield ~ 1 + (1 | Batch)", dataset("Dyestuff", "lme4"))
            >>> fit.confint().set_index("term").loc["sd_(Intercept)|Batch"].round(1).tolist()
            [12.2, 84.1]
        """
        check_number("level", level, 0, 1)
        methods = {"profile": "profile", "wald": "Wald", "Wald": "Wald", "boot": "boot"}
        check_choice("method", method, methods)
        check_count("simulations", simulations, 2)
        check_count("seed", seed, 0, 2**31 - 1)
        reply = self.model.call(
            "confint_model", level=level, method=methods[method], simulations=simulations, seed=seed
        )
        self._warn(reply)
        intervals: pd.DataFrame = reply.value
        intervals.attrs["findings"] = reply.findings
        return intervals

    def _warn(self, reply: rbridge.Reply) -> None:
        """Pass on what R said, unless it said so about the fit already."""
        for finding in reply.findings:
            if finding not in self.findings:
                warnings.warn(f"R: {finding}", stacklevel=3)

    def refit(
        self,
        formula: str | None = None,
        data: pd.DataFrame | None = None,
        *,
        reml: bool | None = None,
        weights: str | ArrayLike | None = None,
    ) -> "Fit":
        """Fit again with the same settings, but for those given, as R's `update`.

        Args:
            formula: A new formula. A dot stands for that side of the present one, as in ". ~ . + x".
            data: Other data. Without them, rows that this fit left out stay out, so that the fits can be compared.
            reml: For `lmer`, whether to maximize the restricted likelihood.
            weights: Other weights: a column's name, or a number for each row of `data`, by default of `fit.data`.

        Returns:
            The new fit.
        """
        settings = self.model.settings
        if reml:
            self.model.require_lmer("REML")
        if reml is not None:
            settings = replace(settings, reml=bool(reml))
        if weights is not None and not isinstance(weights, str) and data is None:
            data = self.data
        source = self.model.source if data is None else data
        if weights is not None:
            source, name = with_weights(source, weights)
            settings = replace(settings, weights=name)
        previous = self.model.formula.expanded
        model = Model.of(formula or previous, source, settings, previous)
        return fit_model(replace(model, rows=self.model.rows) if data is None else model)

    def sections(self) -> list[Section]:
        """The summary and the findings, for printing."""
        return [
            Section("Model", [Listing(self.summary), *(text for text in self.findings if text not in self.summary)])
        ]

    def __str__(self) -> str:
        return "\n".join([self.summary, *(text for text in self.findings if text not in self.summary)])

    __repr__ = __str__


def fit_model(model: Model) -> Fit:
    """Let R fit a model, or evaluate it at an optimum that is given or that NumPy can find."""
    if model.theta is None and (theta := known_optimum(model)):
        model = replace(model, theta=theta, full_rank=True)
    try:
        reply = model.call("summarize_model")
    except RError as error:
        for name in model.formula.unknown:
            if f"'{name}' not found" in str(error):
                raise unknown("column", name, model.source.columns) from None
        raise
    found = reply.value
    used = np.zeros(len(model.source), dtype=bool)
    used[found["rows"] - 1] = True
    data = model.source[used]
    tests = ["z", "p"] if model.settings.kind == "glmer" else ["t"]
    effects = found["coefficients"].set_axis(["term", "estimate", "standard_error", *tests], axis=1)
    terms = effects["term"].tolist()
    return Fit(
        formula=model.formula.text,
        data=data,
        reml=model.settings.reml,
        fixed_effects=effects,
        covariance=pd.DataFrame(found["covariance"].reshape(len(terms), len(terms)), index=terms, columns=terms),
        variance_components=found["variances"],
        groups={name: int(count[0]) for name, count in (found["groups"] or {}).items()},
        observations=int(found["observations"][0]),
        log_likelihood=float(found["log_likelihood"][0]),
        parameters=int(found["parameters"][0]),
        deviance=float(found["deviance"][0]),
        residuals=pd.Series(found["residuals"], index=data.index),
        singular=bool(found["singular"][0]),
        findings=reply.findings,
        summary=found["summary"][0],
        model=replace(model, rows=used, theta=found["theta"], state=found["state"]),
    )
