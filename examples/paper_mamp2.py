"""The paper's second MAMP study: 32 configurations, with trimming and back-fitting."""

import pyspot as ps

runs = ps.paper.mamp2()
random = "(1 | fSeed) + (1 | fSeed:mut) + (1 | fSeed:sreco) + (1 | fSeed:oreco)"
fit = ps.stats.lmer(f"yLog ~ (mut + sreco + oreco)^2 + {random}", runs, contrasts="sum")
print(ps.stats.pamer(fit, digits=4).to_string())

trimmed = ps.stats.romr(fit, trim=2.5)
reduced = ps.stats.backfit(fit.refit(data=trimmed.data), alpha=0.005)
print(trimmed, reduced, ps.stats.pamer(reduced.fit, digits=4).to_string(), sep="\n")

# The same question with pyspot's defaults, whose tests count instances and not rows.
print(ps.analyze(runs, response="y", algorithm=["mut", "sreco", "oreco"], instance="fSeed", transform="log").verdict)
