"""The paper's first MAMP study: four recombination operators on nine instances."""

import pyspot as ps

runs = ps.paper.mamp()
print(ps.stats.aov(runs, "yLog", ["sreco", "fSeed", ("sreco", "fSeed")], random=["fSeed"]))
one_way = ps.stats.aov(runs, "yLog", ["sreco"])
print(ps.stats.tukey_hsd(one_way, "sreco"))

fit = ps.stats.lmer("yLog ~ sreco + (1 | fSeed) + (1 | fSeed:sreco)", runs, contrasts="sum")
print(fit)
print(ps.stats.likelihood_ratio(fit, fit.refit("yLog ~ sreco + (1 | fSeed)")))
print(ps.stats.anova(fit))

mean_square = fit.variances["Residual"] + 5 * fit.variances["fSeed:sreco"]
print(ps.stats.paired_comparison_intervals(one_way, "sreco", mean_square=mean_square, df=3 * 8))
