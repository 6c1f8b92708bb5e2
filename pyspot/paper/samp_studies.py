"""The two studies of a single algorithm on multiple instances."""

import math
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from pyspot import plots, stats
from pyspot.numerics.distributions import f_p
from pyspot.paper import data
from pyspot.paper.data import INSTANCES, REPLICATES
from pyspot.paper.ledger import Ledger
from pyspot.plots.style import new_figure

FORMULA = "yLog ~ 1 + (1 | fSeed)"
_RUNS, _DF = INSTANCES * REPLICATES, (INSTANCES - 1, INSTANCES * (REPLICATES - 1))
_CONSTRUCTED = (
    "The paper's runs could not be recovered. These 45 values are constructed from its printed mean and mean squares, "
    "so those are inputs and no matches, and the raw values of its listing are not compared."
)
_STALLED = "From lme4 evaluated at theta = 0, where the optimizer of 2012 stalled."


def qq_pair(frame: pd.DataFrame) -> Figure:
    """Q-Q plots of the response before and after the logarithm."""
    figure = new_figure(2)
    for ax, column, title in zip(
        figure.subplots(1, 2), ("y", "yLog"), ("(a) before the log", "(b) after the log"), strict=True
    ):
        plots.qq(frame[column], ax, label=column).set_title(title, fontsize=8)
    return figure


def _one_way(frame: pd.DataFrame) -> stats.AnovaTable:
    return stats.aov(frame, "yLog", ["fSeed"], random=["fSeed"])


def _interval(ledger: Ledger, name: str, printed: str, mean: float, mean_square: float) -> None:
    right = np.exp(stats.mean_interval(mean, mean_square, _RUNS, INSTANCES - 1))
    note = f"Slip 3: this has 5 degrees of freedom. With q - 1 = 8 it is [{right[0]:.4f}, {right[1]:.4f}]."
    ledger.value(f"interval from {name}", printed, np.exp(stats.mean_interval(mean, mean_square, _RUNS, 5)), note)


def _prediction(ledger: Ledger, table: stats.AnovaTable) -> None:
    # A new instance's mean varies by MSA / r and the grand mean by MSA / (q r), together by MSA (q + 1) / (q r).
    mean_square = table.mean_square("fSeed") * (INSTANCES + 1)
    lower, upper = np.exp(stats.mean_interval(table.grand_mean, mean_square, _RUNS, INSTANCES - 1))
    ledger.say(
        "Slip 4: that interval is for the class mean, and no prediction. For the mean of five runs on a new instance, "
        f"the 95% prediction interval is [{lower:.4g}, {upper:.4g}]."
    )


def _afresh(ledger: Ledger, frame: pd.DataFrame) -> None:
    table = _one_way(frame)
    p = table.table["p"].iloc[0]
    ledger.say("The same study run afresh, by the recipe of the MAMP studies:")
    ledger.show("anova(aov(yLog ~ fSeed))", table.table)
    ledger.show(f"lmer({FORMULA})", stats.lmer(FORMULA, frame))
    ledger.say(
        f"The mean is {table.grand_mean:.2f}, and {'an' if p < 0.05 else 'no'} effect of the instances is shown (p = "
        f"{p:.2g})."
    )


def first(frame: pd.DataFrame, afresh: pd.DataFrame) -> Ledger:
    """The first SAMP study, on the constructed `frame`. The runs `afresh` give the Q-Q plots and a second opinion."""
    ledger = Ledger("samp", "First SAMP study", constructed=True)
    ledger.step("SAMP-1", f"Algorithm and problem instances. {_CONSTRUCTED}")
    ledger.structure("samp.df", frame, "45 4", "9 5")
    ledger.figure(
        "instances-1", "The nine instances of the first class.", partial(plots.instances, data.problem_instances(1))
    )
    ledger.step(
        "SAMP-2", "Model assumptions. Q-Q plots of constructed values mean nothing, so Figure 2 shows the fresh runs."
    )
    ledger.figure("02-qq", "Figure 2. Q-Q plots of the first SAMP study, run afresh.", partial(qq_pair, afresh))

    table, stalled = _first_models(ledger, frame)

    ledger.step("SAMP-4", "Hypothesis testing, with the stalled fit.")
    instance, residual = stalled.variances.values()
    ledger.value("sigma.tau", "5.117856e-06", math.sqrt(instance), zero_below=1e-4)
    ledger.value("sigma", "2.402944", math.sqrt(residual))
    by_reml = residual + REPLICATES * instance
    ledger.value("MSA", "5.774142", by_reml)
    ledger.value("MSE", "5.774142", residual)
    ledger.value("1 - pf(MSA/MSE)", "0.4529257", f_p(by_reml / residual, *_DF), _STALLED)

    ledger.step("SAMP-5", "Confidence intervals and prediction.")
    _interval(ledger, "REML", "0.1029441 0.6492394", table.grand_mean, by_reml)
    ledger.check("interval in the text", "0.10 0.65", np.exp(stats.mean_interval(table.grand_mean, by_reml, _RUNS, 5)))
    _interval(ledger, "ANOVA", "0.1003084 0.6662989", table.grand_mean, table.mean_square("fSeed"))
    _prediction(ledger, table)
    _afresh(ledger, afresh)
    return ledger


def _first_models(ledger: Ledger, frame: pd.DataFrame) -> tuple[stats.AnovaTable, stats.Fit]:
    """The ANOVA table, and the REML fit at the point where the paper's stalled."""
    ledger.step("SAMP-3", "The model and ANOVA.")
    table = _one_way(frame)
    printed = ["8 36", "48.832 205.230", "6.1040 5.7008", "1.0707", "0.4048"]
    ledger.anova("M1", "anova(aov(yLog ~ fSeed))", table, printed, given=["mean_square"])
    between, within = table.mean_square("fSeed"), table.mean_square()
    ledger.value("MSA", "6.10401", between, given=True)
    ledger.value("MSE", "5.700838", within, given=True)
    ledger.value("var.A", "0.0806345", table.variances["fSeed"])
    ledger.value("var.E", "5.700838", table.variances["residual"], given=True)
    ledger.value("var.A + var.E", "5.781472", sum(table.variances.values()))
    note = f"Slip 5: this is the first instance's mean. The grand mean is {table.grand_mean:.4f}."
    ledger.value("coef(samp.aov)[1]", "-1.136131", table.means["fSeed"]["mean"].iloc[0], note, given=True)
    ledger.value("1 - pf(MSA/MSE)", "0.4047883", table.table["p"].iloc[0])
    optimum, stalled = stats.lmer(FORMULA, frame), stats.lmer(FORMULA, frame, theta=[0])
    ledger.say(
        "The paper's REML fit stalled at an instance variance of zero, with the criterion "
        f"{-2 * stalled.log_likelihood:.4f}. The optimum has {optimum.variances['fSeed']:.4f} and "
        f"{-2 * optimum.log_likelihood:.4f}. Both follow."
    )
    ledger.show(f"lmer({FORMULA})", optimum)
    listed = {
        "criteria": "211.8 217.2 -102.9 205.6 205.8",
        "variance": "2.6192e-11 5.7741e+00",
        "sd": "5.1179e-06 2.4029e+00",
        "sizes": "45 9",
        "estimate": "-1.3528",
        "standard_error": "0.3582",
        "t": "-3.776",
    }
    ledger.fit("samp.lmer", stalled, listed, _STALLED)
    return table, stalled


def second(frame: pd.DataFrame, afresh: pd.DataFrame) -> Ledger:
    """The second SAMP study, whose instances differ. The arguments are as for `first`."""
    ledger = Ledger("samp2", "Second SAMP study", constructed=True)
    ledger.step("SAMP-1", f"Algorithm and problem instances. {_CONSTRUCTED}")
    ledger.structure("samp2.df", frame, "45 4", "9 5")
    ledger.figure(
        "03-instances-2",
        "Figure 3. The nine instances of the second class.",
        partial(plots.instances, data.problem_instances(2)),
    )
    ledger.step("SAMP-2", "Model assumptions. Figure 4 shows the fresh runs.")
    ledger.figure("04-qq", "Figure 4. Q-Q plots of the second SAMP study, run afresh.", partial(qq_pair, afresh))

    table, fit = _second_models(ledger, frame)

    ledger.step("SAMP-4", "Hypothesis testing.")
    ledger.value("1 - pf(MSA/MSE) from ANOVA", "6.805386e-05", table.table["p"].iloc[0])
    instance, residual = fit.variances.values()
    ledger.value("var.A", "1.724797", instance)
    ledger.value("var.E", "1.729791", residual)
    by_reml = residual + REPLICATES * instance
    ledger.value("MSA", "10.35378", by_reml)
    ledger.value("MSE", "1.729791", residual)
    ledger.value("1 - pf(MSA/MSE) from REML", "6.805392e-05", f_p(by_reml / residual, *_DF))

    ledger.step("SAMP-5", "Confidence intervals and prediction.")
    _interval(ledger, "ANOVA", "0.4260439 5.0171031", table.grand_mean, table.mean_square("fSeed"))
    _interval(ledger, "REML", "0.4260439 5.0171029", table.grand_mean, by_reml)
    _prediction(ledger, table)
    _afresh(ledger, afresh)
    return ledger


def _second_models(ledger: Ledger, frame: pd.DataFrame) -> tuple[stats.AnovaTable, stats.Fit]:
    """The ANOVA table and the REML fit."""
    ledger.step("SAMP-3", "The model and ANOVA.")
    table = _one_way(frame)
    printed = ["8 36", "82.830 62.272", "10.3538 1.7298", "5.9856", "6.805e-05"]
    ledger.anova("M2", "anova(aov(yLog ~ fSeed))", table, printed, given=["mean_square"])
    ledger.value("MSA", "10.35378", table.mean_square("fSeed"), given=True)
    ledger.value("MSE", "1.729791", table.mean_square(), given=True)
    ledger.value("var.A", "1.724798", table.variances["fSeed"])
    ledger.value("var.E", "1.729791", table.variances["residual"], given=True)
    note = "Slip 5: the text repeats the first study's variances."
    ledger.check("variances in the text", "0.08 5.7", list(table.variances.values()), cause=note, differs_by=math.inf)
    ledger.say(f"{note} It has 0.08 and 5.7 for the two above.")
    fit = stats.lmer(FORMULA, frame)
    listed = {
        "criteria": "173.1 178.5 -83.55 167.5 167.1",
        "variance": "1.7248 1.7298",
        "sd": "1.3133 1.3152",
        "sizes": "45 9",
        "estimate": "0.3798",
        "standard_error": "0.4797",
        "t": "0.792",
    }
    ledger.fit("samp2.lmer", fit, listed)
    return table, fit
