"""alternatives.py JOB FILE: a Python alternative. It prints its seconds, then its answer."""

import math
import random
import sys
import time

import numpy as np
import pandas as pd
import scikit_posthocs
import scipy.stats
from deap import algorithms, base, creator, tools

creator.create("Fitness", base.Fitness, weights=(-1.0,))
creator.create("Individual", list, fitness=creator.Fitness, strategy=None)


def objective(b: list[float], individual: list[float], noise: float = 0.01) -> tuple[float]:
    (x,) = individual
    waves = math.sin(b[3] * math.pi * x / 12) + math.cos(b[4] * math.pi * x / 12)
    return (abs(b[0] + b[1] * x + b[2] * x * x + waves + random.gauss(0, noise)),)


def mate(child, other):
    """DEAP's loop either recombines or mutates, so this does both. In one dimension, dominant means one mate's x."""
    child.strategy = [(child.strategy[0] + other.strategy[0]) / 2]
    return tools.mutESLogNormal(child, c=1.0, indpb=1.0)[0], other


def deaps_loop(parents: list, toolbox: base.Toolbox, best: tools.HallOfFame) -> None:
    algorithms.eaMuCommaLambda(parents, toolbox, 5, 10, cxpb=1, mutpb=0, ngen=99, halloffame=best, verbose=False)


def lean_loop(parents: list, toolbox: base.Toolbox, best: tools.HallOfFame) -> None:
    """The same with half the copies, and no logbook."""
    for generation in range(100):
        pairs = (random.sample(parents, 2) for _ in range(10))
        offspring = [mate(toolbox.clone(first), second)[0] for first, second in pairs] if generation else parents
        for child in offspring:
            child.fitness.values = toolbox.evaluate(child)
        best.update(offspring)
        parents = toolbox.select(offspring, 5)


def deap_es(coefficients: pd.DataFrame, loop) -> list[float]:
    """The default ES of pyspot, with one run of 995 evaluations for each row."""
    toolbox, outcomes = base.Toolbox(), []
    toolbox.register("mate", mate)
    toolbox.register("select", tools.selBest)
    random.seed(1)
    for b in coefficients.to_numpy().tolist():
        toolbox.register("evaluate", objective, b)
        parents = [creator.Individual([-120 + 48 * (place + random.random())]) for place in range(5)]
        for parent in parents:
            parent.strategy = [1.0]
        loop(parents, toolbox, best := tools.HallOfFame(1))
        outcomes += objective(b, best[0], noise=0)
    return outcomes


def upper(matrix: pd.DataFrame) -> np.ndarray:
    return matrix.to_numpy()[np.triu_indices(len(matrix), 1)]


def wide(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.pivot(index="instance", columns="algorithm", values="value")


def friedman(frame: pd.DataFrame, posthoc, **options) -> list[float]:
    table = wide(frame)
    return [scipy.stats.friedmanchisquare(*table.to_numpy().T).statistic, *upper(posthoc(table, **options))]


def permutation(frame: pd.DataFrame) -> list[float]:
    def squares(*samples: np.ndarray, axis: int) -> np.ndarray:
        return np.var([sample.sum(axis=axis) for sample in samples], axis=0)

    options = {"permutation_type": "samples", "vectorized": True, "alternative": "greater", "batch": 200, "rng": 1}
    return [scipy.stats.permutation_test(wide(frame).to_numpy().T, squares, n_resamples=10_000, **options).pvalue]


JOBS = {
    "es": lambda frame: deap_es(frame, deaps_loop),
    "lean-es": lambda frame: deap_es(frame, lean_loop),
    "wilcoxon": lambda frame: upper(
        scikit_posthocs.posthoc_wilcoxon(frame, "value", "algorithm", method="approx", correction=True, p_adjust="holm")
    ),
    "conover": lambda frame: friedman(frame, scikit_posthocs.posthoc_conover_friedman, p_adjust="holm"),
    "nemenyi": lambda frame: friedman(frame, scikit_posthocs.posthoc_nemenyi_friedman),
    "permutation": permutation,
}

if __name__ == "__main__":
    job, data, times = JOBS[sys.argv[1]], pd.read_csv(sys.argv[2]), []
    while len(times) < 5 and sum(times) < 10:
        start = time.perf_counter()
        answer = job(data)
        times.append(time.perf_counter() - start)
    print(min(times), *answer)
