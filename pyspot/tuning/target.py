"""The algorithm that is tuned: its defaults, and a configuration of it for each point of the space."""

import dataclasses
import functools
import inspect
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pyspot.algorithms import Program
from pyspot.arrays import Floats
from pyspot.errors import InputError, check_choice, listing
from pyspot.experiment.variants import Variant, configure, name_of
from pyspot.tuning.parameters import Choice, Parameter, is_number
from pyspot.tuning.space import Space

DEFAULTS, TUNED = "defaults", "tuned"


class Target:
    """An algorithm with a space of its parameters.

    Attributes:
        defaults: the active parameters of the baseline, which may lie outside the space.
        start: the coordinates nearest to the defaults, of inactive parameters too.
        baseline: the algorithm with those.
        notes: what a reader must know about the defaults.
        refusals: the message for each configuration that the algorithm's constructor has refused.
    """

    def __init__(self, algorithm: Any, space: Space) -> None:
        if not callable(algorithm):
            raise InputError(f"The algorithm to tune must be one function, class or Program, not {algorithm!r}.")
        self.name, self.space, self.algorithm = name_of(algorithm), space, algorithm
        present = _present_settings(algorithm, space.names)
        # What is inactive is left to the algorithm, unless that would be a missing argument or a stale flag.
        named = (
            space.names if isinstance(algorithm, Program) else inspect.signature(algorithm).parameters.keys() - present
        )
        self._inactive = {name: None for name in space if name in named}
        present |= {name: one.default for name, one in space.items() if one.default is not None}
        centre = space.settings(space.at(np.full((1, len(space)), 0.5))[0])
        centre |= {name: one.values[0] for name, one in space.items() if isinstance(one, Choice)}
        complete = centre | present
        self._nearest = {name: _nearest(one, complete[name], centre[name]) for name, one in space.items()}
        self.start = space.point(self._nearest)
        self.defaults = space.active(complete)
        if space.forbids({name: self._nearest[name] if one is None else one for name, one in self.defaults.items()}):
            raise InputError(f"The defaults, {self.defaults}, are forbidden. Give the parameters another `default`.")
        self.baseline = self._variant(DEFAULTS, self.defaults, derived_from=None)
        self.notes = self._notes([name for name in self.defaults if name not in present])
        self.refusals: dict[bytes, str] = {}
        self._made: dict[bytes, Variant | None] = {}
        if all(space[name].holds(value) for name, value in self.defaults.items()):
            self._made[space.point(self.defaults).tobytes()] = self.baseline  # with all their digits

    def _notes(self, invented: list[str]) -> list[str]:
        notes = []
        if invented:
            taken = listing((f"{name} = {self.defaults[name]}" for name in invented), 20)
            notes.append(f"The algorithm lacks defaults, so pyspot took middle or first values for them: {taken}.")
        if outside := [name for name, value in self.defaults.items() if not self.space[name].holds(value)]:
            notes.append(
                f"The defaults lie outside the space in {listing(outside, 20)}, so the search could not try them as "
                "they are. The confirmation compares with the real ones."
            )
        return notes

    def _variant(self, name: str, settings: Mapping[str, Any], derived_from: str | None) -> Variant:
        value = configure(self.algorithm, {**self._inactive, **settings})
        return Variant(name, value, {}, settings, derived_from, seed_name=DEFAULTS)

    def configuration(self, point: Floats) -> Variant | None:
        """The algorithm at a point, named after its parameters, or None if it must not or cannot run."""
        key = point.tobytes()
        if key not in self._made:
            settings, self._made[key] = self.space.settings(point), None
            if settings == self.defaults:
                self._made[key] = self.baseline
            elif not self.space.forbids(settings):
                name = ", ".join(f"{parameter}={settings[parameter]!r}" for parameter in sorted(settings))
                try:
                    self._made[key] = self._variant(name, settings, derived_from=DEFAULTS)
                except Exception as error:  # a user's class may refuse with an error of any kind
                    self.refusals[key] = str(error)
        return self._made[key]

    def allows(self, point: Floats) -> bool:
        """Whether the configuration at a point may run."""
        return self.configuration(point) is not None

    def first_points(self, given: Sequence[Mapping[str, Any]]) -> Floats:
        """The defaults, or the nearest point to them, and then the user's configurations."""
        start = self.space.point(self.space.active(self._nearest))
        points = [start] if self.allows(start) else []
        for settings in given:
            if not isinstance(settings, Mapping):
                raise InputError(f"An initial configuration is a dict of parameters, not {settings!r}.")
            for name, value in settings.items():
                check_choice("parameter of an initial configuration", name, self.space)
                if not self.space[name].holds(value):
                    raise InputError(f"The initial {name} = {value!r} is not among {self.space[name].describe()}.")
            points.append(point := self.space.point(self.space.active({**self._nearest, **settings})))
            if not self.allows(point):
                reason = self.refusals.get(point.tobytes(), "It is forbidden.")
                raise InputError(f"The initial configuration {dict(settings)} cannot run. {reason}")
        return np.array(points).reshape(-1, len(self.space))


def _present_settings(algorithm: Any, names: Sequence[str]) -> dict[str, Any]:
    """The values that the algorithm has for these parameters before it is tuned."""
    if isinstance(algorithm, Program):
        for name in names:
            check_choice("placeholder of the program", name, sorted(algorithm.placeholders - {"instance", "seed"}))
        return {name: value for name, value in algorithm.parameters.items() if name in names}
    if dataclasses.is_dataclass(algorithm) and not isinstance(algorithm, type):
        return {name: getattr(algorithm, name) for name in names if hasattr(algorithm, name)}
    parameters = inspect.signature(algorithm).parameters.values()
    found = {one.name: one.default for one in parameters if one.default is not one.empty}
    found |= algorithm.keywords if isinstance(algorithm, functools.partial) else {}
    return {name: found[name] for name in names if name in found}


def _nearest(parameter: Parameter, value: Any, centre: Any) -> Any:
    if parameter.holds(value):
        return value
    if isinstance(parameter, Choice) or not is_number(value):
        return centre
    return parameter.value(float(parameter.coordinate(min(max(value, parameter.low), parameter.high))))
