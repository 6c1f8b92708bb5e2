"""The functions that own_solver.toml names."""

import numpy as np

import pyspot as ps


def shifted_rastrigin(rng, dimension):
    shift = rng.uniform(-3, 3, dimension)

    def objective(x):
        return np.sum((x - shift) ** 2 + 10 - 10 * np.cos(2 * np.pi * (x - shift)))

    return ps.Instance(objective, bounds=[(-5, 5)] * dimension)


def hill_climber(instance, budget, rng, step):
    x = rng.uniform(*instance.bounds.T)
    value = instance(x)
    for _ in range(budget - 1):
        candidate = np.clip(x + step * rng.standard_normal(len(x)), *instance.bounds.T)
        if (new_value := instance(candidate)) < value:
            x, value = candidate, new_value
    return x
