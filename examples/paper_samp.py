"""The paper's first SAMP study: does the ES perform alike on all instances of a class?

The paper's runs are lost. The first frame is constructed from its printed summaries, and the second is run afresh.
"""

import numpy as np

import pyspot as ps

for runs in (ps.paper.constructed_samp(1), ps.paper.samp(1)):
    anova = ps.stats.aov(runs, "yLog", ["fSeed"], random=["fSeed"])
    print(anova, end="\n\n")
    print(ps.stats.lmer("yLog ~ 1 + (1 | fSeed)", runs))
    interval = ps.stats.mean_interval(anova.grand_mean, anova.mean_square("fSeed"), len(runs), anova.df("fSeed"))
    print("95% interval for the class mean:", np.exp(interval).round(4), end="\n\n")
