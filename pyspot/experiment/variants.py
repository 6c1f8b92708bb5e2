"""Algorithms and problem classes under their names, alone or in grids."""

import dataclasses
import functools
import inspect
import itertools
from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pyspot.algorithms import Program
from pyspot.errors import InputError, unknown
from pyspot.problems import BBOB, Pool


@dataclass(frozen=True)
class Variant:
    """An algorithm or a problem class under its name.

    Attributes:
        levels: the factor levels that set it apart in a grid, as text.
        parameters: the settings that made it, with their types.
        derived_from: the configuration whose code it shares, if only its parameters are its own.
        seed_name: configurations with the same one get the same seeds.
    """

    name: str
    value: Any
    levels: Mapping[str, str] = field(default_factory=dict)
    parameters: Mapping[str, Any] = field(default_factory=dict)
    derived_from: str | None = None
    seed_name: str | None = None

    @property
    def owner(self) -> str:
        """The name under which the store records the files that its runs depend on."""
        return self.derived_from or self.name


def name_of(value: Any) -> str:
    """The name under which an algorithm, a problem class or a setting appears in the results."""
    if isinstance(value, functools.partial):
        settings = {key: name_of(setting) for key, setting in value.keywords.items()}
        return f"{name_of(value.func)}({_label(settings)})"
    if name := getattr(value, "__name__", None):
        return str(name)
    return type(value).__name__ if " at 0x" in str(value) else str(value)  # an address would change every seed


_signature = functools.lru_cache(maxsize=16)(inspect.signature)  # a tuning asks for it with every configuration


def configure(base: Any, settings: Mapping[str, Any]) -> Any:
    """A class, function, Program or dataclass instance with these settings applied."""
    if isinstance(base, Program):
        return dataclasses.replace(base, parameters={**base.parameters, **settings})
    is_dataclass_instance = dataclasses.is_dataclass(base) and not isinstance(base, type)
    called = type(base) if is_dataclass_instance else base
    parameters = (_signature if isinstance(called, Hashable) else inspect.signature)(called).parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        for key in settings:
            if key not in parameters:
                raise unknown(f"parameter of {name_of(base)}", key, parameters)
    if is_dataclass_instance:
        return dataclasses.replace(base, **settings)
    if isinstance(base, type):
        return base(**settings)
    return functools.partial(base, **settings) if settings else base


def grid(base: Any, name: str | None = None, /, **factors: Any) -> list[Variant]:
    """Every combination of the settings that are given as lists.

    For algorithms the lists become factors of the analysis, and for problem classes features of the instances.

    Args:
        base: a class such as `ES`, a function with these keywords, or a `Program` with these placeholders.
        name: the name in the results, in place of that of `base`.
        factors: a list of levels for each setting that varies. Any other value is the same for all.

    Returns:
        What `Design` takes as its `algorithms` or its `problems`.

    Examples:
        >>> from pyspot import ES
        >>> [variant.name for variant in grid(ES, mu=[5, 10], nu=7)]
        ['ES(mu=5)', 'ES(mu=10)']
    """
    varied = {key: list(given) for key, given in factors.items() if isinstance(given, list | range | np.ndarray)}
    for key, values in varied.items():
        if not values:
            raise InputError(f"The list of levels for {key!r} is empty.")
    found = []
    for combination in itertools.product(*varied.values()):
        chosen = dict(zip(varied, combination, strict=True))
        levels = {key: name_of(level) for key, level in chosen.items()}
        value = configure(base, {**factors, **chosen})
        full_name = f"{name or name_of(base)}({_label(levels)})" if levels else name or name_of(value)
        found.append(Variant(full_name, value, levels, {**factors, **chosen}))
    return found


def variants(given: Any, what: str) -> list[Variant]:
    """One, a list, a grid or a dict of algorithms or problem classes as a flat list with different names."""
    found = _flattened(given, None, what)
    if not found:
        raise InputError(f"{what} is empty.")
    for name, count in Counter(variant.name for variant in found).items():
        if count > 1:
            raise InputError(f"Two of the {what} are named {name!r}. Give them as a dict of different names.")
    return found


def _flattened(item: Any, name: str | None, what: str) -> list[Variant]:
    if isinstance(item, Mapping):
        return [variant for key, inner in item.items() for variant in _flattened(inner, str(key), what)]
    if isinstance(item, list | tuple):
        return [variant for inner in item for variant in _flattened(inner, name, what)]
    if isinstance(item, Variant):
        if name is None:
            return [item]
        return [dataclasses.replace(item, name=f"{name}({_label(item.levels)})" if item.levels else name)]
    value = item() if isinstance(item, type) else item
    if isinstance(value, BBOB) and np.ndim(value.dimension):
        return grid(BBOB, name, dimension=np.ravel(value.dimension).tolist(), functions=tuple(value.functions))
    if not callable(value) and not isinstance(value, Pool):
        raise InputError(f"{what} must be functions or callable objects, not {item!r}.")
    return [Variant(name or name_of(value), value)]


def _label(levels: Mapping[str, str]) -> str:
    return ", ".join(f"{key}={level}" for key, level in levels.items())
