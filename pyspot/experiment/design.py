"""A factorial design: algorithms x instances x replicates, and the seed of each."""

import dataclasses
import functools
import hashlib
import inspect
import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from pyspot.algorithms import Program
from pyspot.errors import InputError, check_choice, check_count, check_number, unknown
from pyspot.io.store import RUN_COLUMNS
from pyspot.problems import Pool

MAX_RUNS = 20_000_000


@dataclass(frozen=True)
class Variant:
    """An algorithm or a problem class under its name, with the factor levels that set it apart in a grid."""

    name: str
    value: Any
    levels: Mapping[str, str] = field(default_factory=dict)


def _name(value: Any) -> str:
    if isinstance(value, functools.partial):
        return f"{_name(value.func)}({', '.join(f'{key}={_name(own)}' for key, own in value.keywords.items())})"
    if name := getattr(value, "__name__", None):
        return str(name)
    return type(value).__name__ if " at 0x" in str(value) else str(value)  # an address would change every seed


def configure(base: Any, settings: Mapping[str, Any]) -> Any:
    """A class, function, Program or dataclass instance with these settings applied."""
    if isinstance(base, Program):
        return dataclasses.replace(base, parameters={**base.parameters, **settings})
    is_dataclass_instance = dataclasses.is_dataclass(base) and not isinstance(base, type)
    parameters = inspect.signature(type(base) if is_dataclass_instance else base).parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        for key in settings:
            if key not in parameters:
                raise unknown(f"parameter of {_name(base)}", key, parameters)
    if is_dataclass_instance:
        return dataclasses.replace(base, **settings)
    if isinstance(base, type):
        return base(**settings)
    return functools.partial(base, **settings) if settings else base


def grid(base: Any, name: str | None = None, /, **factors: Any) -> list[Variant]:
    """Every combination of the settings that are given as lists. Other settings are the same for all.

    For algorithms the lists become factors of the analysis, and for problem classes features of the instances.

    >>> from pyspot import ES
    >>> [variant.name for variant in grid(ES, mu=[5, 10], nu=7)]
    ['ES(mu=5)', 'ES(mu=10)']
    """
    varied = {key: list(own) for key, own in factors.items() if isinstance(own, list | range | np.ndarray)}
    for key, levels in varied.items():
        if not levels:
            raise InputError(f"The list of levels for {key!r} is empty.")
    found = []
    for combination in itertools.product(*varied.values()):
        chosen = dict(zip(varied, combination, strict=True))
        levels_of = {key: _name(level) for key, level in chosen.items()}
        label = ", ".join(f"{key}={level}" for key, level in levels_of.items())
        value = configure(base, {**factors, **chosen})
        found.append(Variant(f"{name or _name(base)}({label})" if label else name or _name(value), value, levels_of))
    return found


def variants(given: Any, what: str) -> list[Variant]:
    def flatten(item: Any, name: str | None = None) -> list[Variant]:
        if isinstance(item, Mapping):
            return [variant for key, own in item.items() for variant in flatten(own, str(key))]
        if isinstance(item, list | tuple):
            return [variant for own in item for variant in flatten(own, name)]
        if isinstance(item, Variant):
            label = ", ".join(f"{key}={level}" for key, level in item.levels.items())
            return [dataclasses.replace(item, name=f"{name}({label})" if label else name) if name else item]
        value = item() if isinstance(item, type) else item
        if not callable(value) and not isinstance(value, Pool):
            raise InputError(f"{what} must be functions or callable objects, not {item!r}.")
        return [Variant(name or _name(value), value)]

    found = flatten(given)
    if not found:
        raise InputError(f"{what} is empty.")
    seen = set()
    for variant in found:
        if variant.name in seen:
            raise InputError(f"Two of the {what} are named {variant.name!r}. Give them as a dict of different names.")
        seen.add(variant.name)
    return found


def derive_seed(*identity: object) -> int:
    """63 bits that depend on the identity alone, and not on what else is in the design."""
    return int.from_bytes(hashlib.blake2b(repr(identity).encode(), digest_size=8).digest()) >> 1


@dataclass(frozen=True, eq=False)
class Design:
    """Every algorithm runs `replicates` times on each of `instances` instances of each problem class.

    Args:
        problems: a function of a random generator, a built-in class, a Pool, a `grid` of them, or a dict by name.
        algorithms: functions of (instance, budget, rng), built-in algorithms or Programs: one, a list, a `grid`, or
            a dict by name.
        budget: evaluations per run.
        time_limit: seconds per run.
    """

    problems: Any
    algorithms: Any
    _: KW_ONLY
    instances: int
    replicates: int = 1
    budget: int | None = None
    seed: int = 0
    maximize: bool = False
    time_limit: float | None = None

    def __post_init__(self) -> None:
        for name, least in (("instances", 1), ("replicates", 1), ("budget", 1), ("seed", 0)):
            if name != "budget" or self.budget is not None:
                check_count(name, getattr(self, name), least)
                object.__setattr__(self, name, int(getattr(self, name)))  # a NumPy integer would print differently
        check_choice("value of maximize", self.maximize, (False, True))
        if self.time_limit is not None:
            check_number("time_limit", self.time_limit, 0)
        if (runs := len(self.configurations) * len(self.classes) * self.instances * self.replicates) > MAX_RUNS:
            raise InputError(f"The design has {runs:,} runs. The limit is {MAX_RUNS:,}.")
        factors, features = ({key for one in own for key in one.levels} for own in (self.configurations, self.classes))
        if clashes := factors & features | (factors | features) & {*RUN_COLUMNS, "direction"}:
            raise InputError(f"The results would have two columns named {min(clashes)!r}. Rename that parameter.")
        for problem in self.classes:
            if isinstance(problem.value, Pool) and len(problem.value.items) < self.instances:
                raise InputError(f"The pool has {len(problem.value.items)} instances, not the {self.instances} needed.")
        for configuration in self.configurations:
            if isinstance(program := configuration.value, Program):
                known = ["instance", "seed", *["budget"] * (self.budget is not None), *program.parameters]
                for placeholder in program.placeholders:
                    check_choice("placeholder", placeholder, known)

    @cached_property
    def configurations(self) -> list[Variant]:
        return variants(self.algorithms, "algorithms")

    @cached_property
    def classes(self) -> list[Variant]:
        found = variants(self.problems, "problems")
        is_grid = isinstance(self.problems, list) and len({v.name.partition("(")[0] for v in found}) == 1
        if (len(found) == 1 and not isinstance(self.problems, Mapping)) or (is_grid and found[0].levels):
            return found
        return [Variant(variant.name, variant.value, {"problem": variant.name}) for variant in found]

    @cached_property
    def _pool_orders(self) -> dict[int, list[str]]:
        pools = {i: problem.value for i, problem in enumerate(self.classes) if isinstance(problem.value, Pool)}
        return {i: sorted(pool.items, key=lambda name: derive_seed(self.seed, name)) for i, pool in pools.items()}

    def locate(self, index: int) -> tuple[Variant, int, str | None]:
        """The class of an instance, its number there from 1, and its name in a pool. Classes take turns."""
        number, which = divmod(index, len(self.classes))
        order = self._pool_orders.get(which)
        return self.classes[which], number + 1, order[number] if order else None

    def instance_name(self, index: int) -> str:
        problem, number, item = self.locate(index)
        features = ", ".join(f"{key}={level}" for key, level in problem.levels.items())
        return f"{features}: {item or number}" if features else item or str(number)

    def instance(self, index: int) -> Any:
        """Draw the instance with this index, from 0. It is the same at every call."""
        problem, _, item = self.locate(index)
        if item is not None:
            pool: Pool = problem.value
            return pool.load(pool.items[item]) if pool.load else pool.items[item]
        draw: Callable[[np.random.Generator], Any] = problem.value
        return draw(np.random.default_rng(derive_seed(self.seed, self.instance_name(index))))

    @property
    def instance_count(self) -> int:
        return self.instances * len(self.classes)

    def run_seeds(self, keys: Sequence[Sequence[int]]) -> list[int]:
        """The seeds of runs given as (algorithm index, instance index, replicate)."""
        names = {index: self.instance_name(index) for index in {key[1] for key in keys}}
        return [derive_seed(self.seed, self.configurations[a].name, names[i], r) for a, i, r in keys]
