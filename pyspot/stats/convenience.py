"""The three functions of LMERConvenienceFunctions that the paper uses."""

import re
from dataclasses import dataclass

import pandas as pd

from pyspot import rbridge
from pyspot.errors import check_choice, check_number
from pyspot.stats.mixed import Fit, r_table

_COLUMNS = {
    "upper.den.df": "df2_upper",
    "upper.p.val": "p_upper",
    "lower.den.df": "df2_lower",
    "lower.p.val": "p_lower",
    "expl.dev.(%)": "explained_percent",
}


def pamer(fit: Fit, *, digits: int = 15) -> pd.DataFrame:
    """`pamer.fnc`: F tests with an upper and a lower bound on the denominator's degrees of freedom.

    Both bounds count rows, not instances, so both are too liberal for a claim about a class. `analyze` is for that.
    """
    reply = rbridge.call("pamer_model", model=dict(fit.model), digits=digits)
    if reply.value is None:
        return pd.DataFrame(columns=["term", "df", "sum_squares", "mean_square", "F", *_COLUMNS.values()])
    return r_table(reply.value.rename(columns=_COLUMNS), reply.findings)


@dataclass(frozen=True, eq=False, repr=False)
class Trimmed:
    data: pd.DataFrame
    removed: pd.DataFrame

    @property
    def percent(self) -> float:
        return 100 * len(self.removed) / (len(self.data) + len(self.removed))

    def __repr__(self) -> str:
        return f"n.removed = {len(self.removed)}\npercent.removed = {self.percent:.3g}"


def romr(fit: Fit, *, trim: float = 2.5) -> Trimmed:
    """`romr.fnc`: remove the rows whose standardized residual is beyond `trim`. Then use `fit.refit(data=...)`."""
    check_number("trim", trim, 0)
    kept = pd.RangeIndex(1, len(fit.data) + 1).isin(rbridge.call("romr_model", model=dict(fit.model), trim=trim).value)
    return Trimmed(fit.data[kept], fit.data[~kept])


@dataclass(frozen=True, eq=False, repr=False)
class BackFit:
    """`steps` has each term that the log considers, with its p-value and whether it was dropped."""

    fit: Fit
    steps: pd.DataFrame
    log: str

    @property
    def dropped(self) -> list[str]:
        return self.steps["term"][self.steps["dropped"]].tolist()

    def __repr__(self) -> str:
        return self.log


def backfit(fit: Fit, *, alpha: float = 0.05, bound: str = "upper") -> BackFit:
    """`bfFixefLMER_F.fnc`, with the "upper" or "lower" p-values of `pamer`.

    It drops the term with the smallest mean square, which need not have the largest p, and skipping a term also skips
    those whose names contain its name. `simplify` has neither fault.
    """
    check_number("alpha", alpha, 0, 1)
    check_choice("bound", bound, ("upper", "lower"))
    reply = rbridge.call("backfit_model", model=dict(fit.model), alpha=alpha, bound=bound).value
    log = reply["log"][0]
    found = re.findall(r'p-value for term "(.+)" = (\S+) .*\n.*\n\s*(removing|skipping)', log)
    steps = pd.DataFrame(
        [(term, float(p), what == "removing") for term, p, what in found], columns=["term", "p", "dropped"]
    )
    return BackFit(fit.refit(reply["formula"][0], reml=True), steps.astype({"dropped": bool}), log)
