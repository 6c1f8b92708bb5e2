"""The lecture's sequence of analyses, on graph colouring.

The lecture's own runs are not available. These come from four greedy heuristics on random graphs, so the steps are the
lecture's and the numbers are not. Figures go to the folder lecture-results.
"""

from pathlib import Path

import numpy as np

import pyspot as ps


def random_graph(rng):
    size = rng.integers(40, 80)
    edges = np.triu(rng.random((size, size)) < rng.uniform(0.3, 0.6), 1)
    return edges | edges.T


def greedy(graph, budget, rng, rule):
    """The number of colours when each vertex, in the order of the rule, takes the first that is free."""
    degrees, ties = graph.sum(axis=1), rng.random(len(graph))
    blocked, waiting = np.zeros_like(graph), np.ones(len(graph), dtype=bool)
    while waiting.any():
        priority = {"random": 0, "largest": degrees, "smallest": -degrees, "saturation": blocked.sum(axis=1)}[rule]
        vertex = np.where(waiting, priority + ties, -np.inf).argmax()
        blocked[graph[vertex], blocked[vertex].argmin()] = True
        waiting[vertex] = False
    return blocked.any(axis=0).sum()


print(__doc__)
heuristics = ps.grid(greedy, rule=["random", "largest", "smallest", "saturation"])
colours = ps.run(ps.Design(random_graph, heuristics, instances=6, replicates=10, seed=1))
errors = colours.scale_invariant_error()

parametric = ps.test(errors, method="anova", fixed_instances=True)
print(parametric.tables()["Best values"], parametric.tables()["F test for blocks with interaction"], sep="\n\n")
steps = {
    "Tukey's test on the runs": parametric,
    "t tests on the runs": ps.test(errors, method="anova", pairwise="t", fixed_instances=True),
    "t tests on the class": ps.test(errors, method="anova", pairwise="t"),
    "Friedman and Wilcoxon on the class": ps.test(colours, pairwise="wilcoxon"),
    "Friedman on the runs": ps.test(colours, fixed_instances=True),
    "Synchronized permutations": ps.test(errors, method="permutation", fixed_instances=True),
}
for name, result in steps.items():
    print(f"\n{name}: p = {result.p:.3g} {result.question}\n{result.tables()['Pairs']}")

print()
race = ps.race(ps.Design(random_graph, heuristics, instances=40, seed=2), first_test=10, max_runs=5000)
print("Selected:", race.best)

figures = {
    "per-instance": ps.plots.per_instance(colours),
    "errors": ps.plots.boxes(errors),
    "ranks": ps.plots.boxes(colours.rank()),
    "interaction": ps.plots.interaction(errors),
    "residuals": ps.plots.residuals(ps.analyze(errors, fixed_instances=True)),
    "tukey": ps.plots.differences(parametric),
    "least-difference": ps.plots.means(steps["Friedman on the runs"]),
    "race": ps.plots.race(race),
}
Path("lecture-results").mkdir(exist_ok=True)
for name, drawn in figures.items():
    drawn.figure.savefig(f"lecture-results/{name}.png")
