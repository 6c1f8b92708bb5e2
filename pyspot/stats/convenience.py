"""The three functions of LMERConvenienceFunctions that the paper uses."""

import re
from dataclasses import dataclass

import pandas as pd

from pyspot.errors import check_choice, check_number
from pyspot.stats.fit import Fit
from pyspot.stats.inference import r_table

_COLUMNS = {
    "upper.den.df": "df2_upper",
    "upper.p.val": "p_upper",
    "lower.den.df": "df2_lower",
    "lower.p.val": "p_lower",
    "expl.dev.(%)": "explained_percent",
}


def pamer(fit: Fit, *, digits: int = 15) -> pd.DataFrame:
    """F tests of the fixed terms with two bounds on the denominator's degrees of freedom, by `pamer.fnc`.

    Both bounds count rows, not instances, so both are too liberal for a claim about a class. `analyze` is for that.

    Args:
        fit: What `lmer` returned.
        digits: The decimals to which R rounds the table.

    Returns:
        lme4's sequential table, with `df2_upper`, `p_upper`, `df2_lower`, `p_lower` and `explained_percent`.
    """
    fit.model.require_lmer("pamer")
    reply = fit.model.call("pamer_model", digits=digits)
    if reply.value is None:
        return pd.DataFrame(columns=["term", "df", "sum_squares", "mean_square", "F", *_COLUMNS.values()])
    return r_table(reply.value.rename(columns=_COLUMNS), reply.findings)


@dataclass(frozen=True, eq=False, repr=False)
class Trimmed:
    """The rows of a fit, as `romr` divides them.

    Attributes:
        data: The rows that remain.
        removed: The outliers.
    """

    data: pd.DataFrame
    removed: pd.DataFrame

    @property
    def percent(self) -> float:
        """The share of the rows that was removed, in percent."""
        return 100 * len(self.removed) / (len(self.data) + len(self.removed))

    def __repr__(self) -> str:
        return f"n.removed = {len(self.removed)}\npercent.removed = {self.percent:.3g}"


def romr(fit: Fit, *, trim: float = 2.5) -> Trimmed:
    """Remove the rows with large residuals, by `romr.fnc`.

    Tests on the trimmed data take no account of the trimming, so their p-values tend to be too small.

    Args:
        fit: A fitted model.
        trim: The limit, in standard deviations of the residuals.

    Returns:
        The remaining and the removed rows. Go on with `fit.refit(data=trimmed.data)`.
    """
    check_number("trim", trim, 0)
    row_numbers = fit.model.call("romr_model", trim=trim).value
    kept = pd.RangeIndex(1, len(fit.data) + 1).isin(row_numbers)
    return Trimmed(fit.data[kept], fit.data[~kept])


@dataclass(frozen=True, eq=False, repr=False)
class BackFit:
    """What `backfit` did.

    Attributes:
        fit: The reduced model, fitted by REML.
        steps: Each term that the log considers, with its p-value and whether it was dropped.
        log: What R printed.
    """

    fit: Fit
    steps: pd.DataFrame
    log: str

    @property
    def dropped(self) -> list[str]:
        """The terms that were dropped, in that order."""
        return self.steps["term"][self.steps["dropped"]].tolist()

    def __repr__(self) -> str:
        return self.log


def backfit(fit: Fit, *, alpha: float = 0.05, bound: str = "upper") -> BackFit:
    """Drop fixed terms one at a time, by `bfFixefLMER_F.fnc`.

    It drops the term with the smallest mean square, which need not have the largest p, and skipping a term also skips
    those whose names contain its name. `simplify` has neither fault.

    Args:
        fit: What `lmer` returned.
        alpha: A term stays if its p-value is below this.
        bound: Which p-values of `pamer` to use, "upper" or "lower".

    Returns:
        The reduced fit, the steps and R's log.
    """
    check_number("alpha", alpha, 0, 1)
    check_choice("bound", bound, ("upper", "lower"))
    fit.model.require_lmer("backfit")
    reply = fit.model.call("backfit_model", alpha=alpha, bound=bound).value
    log = reply["log"][0]
    found = re.findall(r'p-value for term "(.+)" = (\S+) .*\n.*\n\s*(removing|skipping)', log)
    steps = pd.DataFrame(
        [(term, float(p), what == "removing") for term, p, what in found], columns=["term", "p", "dropped"]
    )
    return BackFit(fit.refit(reply["formula"][0], reml=True), steps.astype({"dropped": bool}), log)
