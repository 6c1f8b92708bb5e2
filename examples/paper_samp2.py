"""The paper's second SAMP study, on a class whose instances differ widely.

The paper's runs are lost. The first frame is constructed from its printed summaries, and the second is run afresh.
"""

import pyspot as ps

for runs in (ps.paper.constructed_samp(2), ps.paper.samp(2)):
    print(ps.stats.lmer("yLog ~ 1 + (1 | fSeed)", runs), end="\n\n")
    analysis = ps.analyze(runs, response="y", instance="fSeed", transform="log")
    print(analysis.verdict, analysis.tables()["Variances"], sep="\n\n", end="\n\n")
