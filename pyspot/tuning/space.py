"""A space of configurations. A point has a coordinate for each parameter, which is NaN where that is inactive."""

import graphlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from pyspot.arrays import Bools, Floats
from pyspot.errors import InputError, check_choice, listing, unknown
from pyspot.tuning.conditions import Condition, Values, condition, same
from pyspot.tuning.parameters import Choice, Integer, Parameter, Real

Rule = str | Values | Callable[[Values], bool]


def check_names(rule: Condition, parameters: Mapping[str, Parameter]) -> None:
    """Require that a condition speaks of these parameters and of values that their choices have."""
    for name in sorted(rule.names):
        check_choice("parameter in a condition", name, parameters)
    for name, level in rule.compared:
        parameter = parameters[name]
        if isinstance(parameter, Choice) and not any(same(level, value) for value in parameter.values):
            raise unknown(f"value of {name}", level, parameter.values)


class Space(Mapping[str, Parameter]):
    """Parameters by name, with the combinations that are forbidden.

    Attributes:
        forbidden: conditions, or functions of a dict of the active parameters.
        switches: for a space from irace, the arguments of a `Program` that pass all parameters.
    """

    def __init__(
        self, parameters: Mapping[str, Parameter], forbidden: Sequence[Rule] = (), switches: Sequence[str] = ()
    ) -> None:
        if not isinstance(parameters, Mapping) or not parameters:
            raise InputError('The space must be a dict of parameters, such as {"step": ps.Real(0.01, 1)}.')
        for name, parameter in parameters.items():
            if not isinstance(name, str) or not isinstance(parameter, Real | Integer | Choice):
                raise InputError(f"The parameter {name!r} must be a Real, an Integer or a Choice, not {parameter!r}.")
        self._parameters, self.forbidden, self.switches = dict(parameters), list(forbidden), list(switches)
        self.names, self.parameters = list(parameters), list(parameters.values())
        self.is_choice: Bools = np.array([isinstance(parameter, Choice) for parameter in self.parameters])
        conditions = {name: condition(one.when) for name, one in parameters.items() if one.when is not None}
        parsed = [condition(rule) for rule in forbidden if not callable(rule)]
        for rule in (*conditions.values(), *parsed):
            check_names(rule, parameters)
        self._bans = [*(rule.holds for rule in parsed), *(rule for rule in forbidden if callable(rule))]
        parents = {name: sorted(rule.names) for name, rule in conditions.items()}
        try:
            order = list(graphlib.TopologicalSorter(parents).static_order())
        except graphlib.CycleError as error:
            raise InputError(f"The conditions of {listing(error.args[1][1:])} go round in a circle.") from None
        self._conditions = {name: conditions[name] for name in order if name in conditions}

    def __getitem__(self, name: str) -> Parameter:
        return self._parameters[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._parameters)

    def __len__(self) -> int:
        return len(self._parameters)

    def __repr__(self) -> str:
        return repr(self._parameters)

    def active(self, values: Values) -> dict[str, Any]:
        """Those of a value for each parameter whose conditions hold."""
        kept = dict(values)
        for name, rule in self._conditions.items():
            if not rule.holds(kept):
                del kept[name]
        return kept

    def forbids(self, values: Values) -> bool:
        """Whether these active parameters are a forbidden combination."""
        try:
            return any(ban(values) for ban in self._bans)
        except KeyError as error:
            raise InputError(f"A rule for what is forbidden reads {error}, which is not active in {values}.") from None

    def settings(self, point: Floats) -> dict[str, Any]:
        """The active parameters at a point."""
        places = zip(self.names, self.parameters, point.tolist(), strict=True)
        return {name: parameter.value(place) for name, parameter, place in places if place == place}

    def point(self, values: Values) -> Floats:
        """The point of these active parameters."""
        return np.array([one.coordinate(values[name]) if name in values else np.nan for name, one in self.items()])

    def at(self, quantiles: Floats) -> Floats:
        """Rows of coordinates at these quantiles of each parameter, before any is made inactive."""
        return np.column_stack([one.at(column) for one, column in zip(self.parameters, quantiles.T, strict=True)])

    def deactivated(self, points: Floats) -> Floats:
        """Full rows of coordinates, with NaN where a condition fails."""
        points = points.copy()
        for name, rule in self._conditions.items():
            parents = sorted(rule.names)
            rows = np.nan_to_num(points[:, [self.names.index(parent) for parent in parents]], nan=-1)
            cases = list(map(tuple, rows.tolist()))
            fails = {}
            for case in set(cases):
                places = zip(parents, case, strict=True)
                fails[case] = not rule.holds({parent: self[parent].value(at) for parent, at in places if at != -1})
            points[np.array([fails[case] for case in cases], dtype=bool), self.names.index(name)] = np.nan
        return points

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        """A Latin hypercube, before any parameter is made inactive."""
        strata = rng.permuted(np.tile(np.arange(count), (len(self), 1)), axis=1).T
        return self.at((strata + rng.random(strata.shape)) / count)

    def mutated(self, points: Floats, rng: np.random.Generator) -> Floats:
        """A neighbour of each point: one, some or many parameters move, by a step of some size or to anywhere."""
        count, size = points.shape
        drawn = self.at(rng.random(points.shape))
        points = np.where(np.isnan(points), drawn, points)
        moves = rng.random(points.shape) < rng.choice([0, 2 / size, 0.6], (count, 1))
        moves[np.arange(count), rng.integers(size, size=count)] = True
        steps = rng.choice([0.03, 0.1, 0.3], (count, 1)) * rng.standard_normal(points.shape)
        moved = np.where(
            self.is_choice | (rng.random(points.shape) < 0.15), drawn, self.at(np.clip(points + steps, 0, 1))
        )
        return self.deactivated(np.where(moves, moved, points))
