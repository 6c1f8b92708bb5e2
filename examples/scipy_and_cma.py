"""SciPy's optimizers and CMA-ES against random search. It needs the package `cma`.

A function gets an instance that counts its evaluations, and is stopped when the budget is spent.
"""

import cma
from scipy import optimize

import pyspot as ps


def nelder_mead(instance, budget, rng):
    while True:  # restarts until the budget ends the run
        optimize.minimize(instance, rng.uniform(*instance.bounds.T), method="Nelder-Mead", bounds=instance.bounds)


def differential_evolution(instance, budget, rng):
    return optimize.differential_evolution(instance, instance.bounds, popsize=5, seed=rng, polish=False)


def cma_es(instance, budget, rng):
    options = {"bounds": instance.bounds.T.tolist(), "seed": int(rng.integers(1, 2**31)), "verbose": -9}
    strategy = cma.CMAEvolutionStrategy(rng.uniform(*instance.bounds.T), 2.0, options)
    while not strategy.stop():
        points = strategy.ask()
        strategy.tell(points, instance(points).tolist())


design = ps.Design(
    problems=ps.GaussianLandscapes(dimension=4, peaks=5),
    algorithms=[nelder_mead, differential_evolution, cma_es, ps.RandomSearch],
    instances=12,
    replicates=2,
    budget=400,
    seed=1,
)
print(ps.analyze(ps.run(design, workers=2), control="RandomSearch").verdict)
