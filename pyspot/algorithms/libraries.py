"""Optimizers of other libraries as algorithms, which a study file can name. Both restart until the budget ends."""

from numpy.random import Generator

from pyspot.algorithms.objective import Objective
from pyspot.errors import InputError, check_number


def _require_budget(name: str, budget: int | None) -> None:
    if budget is None:
        raise InputError(f"{name} restarts until its budget is spent, so it needs one.")


def cma_es(instance: Objective, budget: int | None, rng: Generator, step_size: float = 0.2) -> None:
    """CMA-ES of the package `cma` with its defaults, from uniform points in the start region.

    Args:
        instance, budget, rng: what a study gives every algorithm.
        step_size: at the start, as a share of the region's width.
    """
    _require_budget("CMA-ES", budget)
    check_number("step_size", step_size, 0)
    try:
        import cma
    except ImportError:
        raise InputError("CMA-ES needs the package `cma`, which pyspot's extra `bbob` installs.") from None
    lower, upper = instance.region.T
    bounds = None if instance.bounds is None else instance.bounds.T.tolist()
    options = {"bounds": bounds, "CMA_stds": upper - lower, "verbose": -9}
    sign = -1.0 if instance.maximize else 1.0
    while True:
        seed = int(rng.integers(1, 2**31))
        strategy = cma.CMAEvolutionStrategy(rng.uniform(lower, upper), step_size, options | {"seed": seed})
        while not strategy.stop():
            points = strategy.ask()
            strategy.tell(points, (sign * instance(points)).tolist())


def differential_evolution(
    instance: Objective, budget: int | None, rng: Generator, popsize: int = 15, strategy: str = "best1bin"
) -> None:
    """SciPy's differential evolution within the start region, without its final local search.

    Args:
        instance, budget, rng: what a study gives every algorithm.
        popsize: individuals for each dimension.
        strategy: one of SciPy's.
    """
    from scipy import optimize

    _require_budget("Differential evolution", budget)
    sign = -1.0 if instance.maximize else 1.0
    options = {"popsize": popsize, "strategy": strategy, "maxiter": budget, "seed": rng, "polish": False}
    while True:
        # SciPy's tolerance is relative to the values, so adding a constant to a function would end its runs sooner.
        optimize.differential_evolution(lambda point: sign * instance(point), instance.region, tol=0, **options)
