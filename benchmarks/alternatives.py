"""alternatives.py JOB FILE: a Python alternative. It prints its seconds, then its answer."""

import math
import random
import sys
import time

import numpy as np
import pandas as pd
import scikit_posthocs
import scipy.stats
from deap import base, creator, tools


def deap_es(coefficients: pd.DataFrame) -> list[float]:
    """The default ES of pyspot from DEAP's parts, with one run for each row."""
    creator.create("Fitness", base.Fitness, weights=(-1.0,))
    creator.create("Individual", list, fitness=creator.Fitness, strategy=None)
    toolbox, outcomes = base.Toolbox(), []
    random.seed(1)
    for b in coefficients.to_numpy().tolist():

        def objective(x: float, noise: float = 0.01, b: list[float] = b) -> float:
            waves = math.sin(b[3] * math.pi * x / 12) + math.cos(b[4] * math.pi * x / 12)
            return abs(b[0] + b[1] * x + b[2] * x * x + waves + random.gauss(0, noise))

        parents = [creator.Individual([-120 + 48 * (place + random.random())]) for place in range(5)]
        for parent in parents:
            parent.strategy, parent.fitness.values = [1.0], (objective(parent[0]),)
        best = tools.HallOfFame(1)
        best.update(parents)
        for spent in range(5, 1000, 10):
            offspring = []
            for _ in range(min(10, 1000 - spent)):
                first, second = random.sample(parents, 2)
                child = toolbox.clone(first)
                child.strategy = [(first.strategy[0] + second.strategy[0]) / 2]
                tools.mutESLogNormal(child, c=1.0, indpb=1.0)
                child.fitness.values = (objective(child[0]),)
                offspring.append(child)
            best.update(offspring)
            parents = tools.selBest(offspring, 5)
        outcomes.append(objective(best[0][0], 0))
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
    "es": deap_es,
    "wilcoxon": lambda frame: upper(scikit_posthocs.posthoc_wilcoxon(frame, "value", "algorithm", method="approx", correction=True, p_adjust="holm")),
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
