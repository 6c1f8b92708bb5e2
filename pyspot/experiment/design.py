"""A factorial design: algorithms x instances x replicates, and the seed of each."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from pyspot.algorithms import Program
from pyspot.data.budgets import Budget
from pyspot.data.run_record import RUN_COLUMNS
from pyspot.errors import InputError, check_choice, check_count, check_number
from pyspot.experiment.variants import Variant, variants
from pyspot.problems import Pool

MAX_RUNS = 20_000_000


def derive_seed(*identity: object) -> int:
    """63 bits that depend on the identity alone, and not on what else is in the design."""
    return int.from_bytes(hashlib.blake2b(repr(identity).encode(), digest_size=8).digest()) >> 1


class Place(NamedTuple):
    """Where an instance comes from: its class, its number there from 1, and its name if the class is a pool."""

    problem: Variant
    number: int
    item: str | None


@dataclass(frozen=True, eq=False)
class Design:
    """A study in which every algorithm runs `replicates` times on each of `instances` instances of each class.

    A run's seed follows from `seed`, the names of its algorithm and instance, and its replicate. So a design can grow
    without changing a run.

    Args:
        problems: a function of a random generator, a built-in class, a Pool, a `grid` of them, or a dict by name.
        algorithms: functions of (instance, budget, rng), built-in algorithms or Programs: one, a list, a `grid`, or
            a dict by name.
        instances: how many are drawn from each problem class.
        replicates: runs of each algorithm on each instance.
        budget: evaluations per run: a number, one for each dimension as in "100d", or a function of the dimension.
        seed: decides the instances and the runs.
        maximize: whether higher values are better.
        time_limit: seconds after which a run has failed. Making its instance does not count.

    Examples:
        >>> from pyspot import ES, GaussianLandscapes, RandomSearch
        >>> design = Design(GaussianLandscapes(dimension=3), [ES, RandomSearch], instances=10, budget="100d")
        >>> design.instance(0).dimension
        3
    """

    problems: Any
    algorithms: Any
    _: KW_ONLY
    instances: int
    replicates: int = 1
    budget: int | str | Callable[[int], int] | None = None
    seed: int = 0
    maximize: bool = False
    time_limit: float | None = None

    def __post_init__(self) -> None:
        # NumPy's numbers would print differently, and so change the seeds.
        for name, least in (("instances", 1), ("replicates", 1), ("seed", 0)):
            check_count(name, getattr(self, name), least)
            object.__setattr__(self, name, int(getattr(self, name)))
        check_choice("value of maximize", self.maximize, (False, True))
        object.__setattr__(self, "maximize", bool(self.maximize))
        if self.budget is not None and not callable(self.budget):
            budget = Budget.parse(self.budget)
            object.__setattr__(self, "budget", f"{budget.count}d" if budget.per_dimension else budget.count)
        if self.time_limit is not None:
            check_number("time_limit", self.time_limit, 0)
            object.__setattr__(self, "time_limit", float(self.time_limit))
        runs = len(self.configurations) * self.instance_count * self.replicates
        if runs > MAX_RUNS:
            raise InputError(f"The design has {runs:,} runs. The limit is {MAX_RUNS:,}.")
        factors = {name for configuration in self.configurations for name in configuration.levels}
        features = {name for problem in self.classes for name in problem.levels}
        if clashes := factors & features | (factors | features) & {*RUN_COLUMNS, "direction"} - {"seconds"}:
            raise InputError(f"The results would have two columns named {min(clashes)!r}. Rename that parameter.")
        if self.instance_count > self.available:
            raise InputError(
                f"The pool has {self.available // len(self.classes):.0f} instances, not the {self.instances} needed."
            )
        for configuration in self.configurations:
            self.check_placeholders(configuration.value)

    def check_placeholders(self, algorithm: Any) -> None:
        """Require that this design can fill in the command, if the algorithm is a Program."""
        if isinstance(algorithm, Program):
            known = ["instance", "seed", *algorithm.parameters]
            for placeholder in algorithm.placeholders:
                check_choice("placeholder", placeholder, known if self.budget is None else [*known, "budget"])

    @cached_property
    def configurations(self) -> list[Variant]:
        """The algorithms as a flat list."""
        return variants(self.algorithms, "algorithms")

    @cached_property
    def classes(self) -> list[Variant]:
        """The problem classes as a flat list. Unless they are one grid, the feature "problem" tells them apart."""
        found = variants(self.problems, "problems")
        if not isinstance(self.problems, Mapping):
            is_grid = found[0].levels and len({variant.name.partition("(")[0] for variant in found}) == 1
            if len(found) == 1 or is_grid:
                return found
        return [Variant(variant.name, variant.value, {"problem": variant.name}) for variant in found]

    @property
    def instance_count(self) -> int:
        """The instances of all classes together."""
        return self.instances * len(self.classes)

    @property
    def available(self) -> float:
        """How many instances can be drawn in all, with equally many of each class. Only a pool sets a limit."""
        sizes = [len(problem.value.items) for problem in self.classes if isinstance(problem.value, Pool)]
        return min(sizes, default=np.inf) * len(self.classes)

    @property
    def family(self) -> str | None:
        """The level that groups related instances, if all classes have the same."""
        found = {problem.value.family if isinstance(problem.value, Pool) else None for problem in self.classes}
        return found.pop() if len(found) == 1 else None

    @cached_property
    def _pool_orders(self) -> dict[int, list[str]]:
        pools = {i: problem.value for i, problem in enumerate(self.classes) if isinstance(problem.value, Pool)}
        return {i: pool.sampled(partial(derive_seed, self.seed)) for i, pool in pools.items()}

    def locate(self, index: int) -> Place:
        """Where the instance with this index comes from. Classes take turns, and indices may pass `instance_count`."""
        number, which = divmod(index, len(self.classes))
        order = self._pool_orders.get(which)
        return Place(self.classes[which], number + 1, order[number] if order else None)

    def instance_name(self, index: int) -> str:
        """The instance's name in the results."""
        problem, number, item = self.locate(index)
        features = ", ".join(f"{key}={level}" for key, level in problem.levels.items())
        return f"{features}: {item or number}" if features else item or str(number)

    def instance(self, index: int) -> Any:
        """Draw the instance with this index, from 0. It is the same at every call."""
        problem, _, item = self.locate(index)
        if item is not None:
            pool: Pool = problem.value
            return pool.load(pool.items[item]) if pool.load else pool.items[item]
        return problem.value(np.random.default_rng(derive_seed(self.seed, self.instance_name(index))))

    def budget_for(self, dimension: int | None) -> int | None:
        """The evaluations of a run on an instance of this dimension."""
        if self.budget is None or isinstance(self.budget, int):
            return self.budget
        if dimension is None:
            raise InputError("A budget that depends on the dimension needs instances with the attribute `dimension`.")
        if isinstance(self.budget, str):
            return int(self.budget.removesuffix("d")) * dimension
        return Budget.parse(self.budget(dimension), "The value of the budget's function").count
