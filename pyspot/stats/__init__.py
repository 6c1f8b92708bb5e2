"""Statistics on any DataFrame: mixed models through lme4, and the ANOVA route in NumPy and SciPy."""

from pyspot.numerics.adjust import adjust_p
from pyspot.stats.anova_tables import AnovaTable, aov, mean_interval, paired_comparison_intervals, tukey_hsd
from pyspot.stats.convenience import BackFit, Trimmed, backfit, pamer, romr
from pyspot.stats.datasets import dataset
from pyspot.stats.fit import Fit
from pyspot.stats.inference import LikelihoodRatio, Simplified, anova, likelihood_ratio, simplify
from pyspot.stats.mixed import glmer, lm, lmer

__all__ = [
    "AnovaTable",
    "BackFit",
    "Fit",
    "LikelihoodRatio",
    "Simplified",
    "Trimmed",
    "adjust_p",
    "anova",
    "aov",
    "backfit",
    "dataset",
    "glmer",
    "likelihood_ratio",
    "lm",
    "lmer",
    "mean_interval",
    "paired_comparison_intervals",
    "pamer",
    "romr",
    "simplify",
    "tukey_hsd",
]
