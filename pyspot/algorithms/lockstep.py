"""Many runs of the evolution strategy, advanced together on NumPy arrays."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyspot.algorithms import variation
from pyspot.algorithms.draws import DrawSource, GeneratorSource, Needs
from pyspot.algorithms.recorder import Recorder, improvements
from pyspot.algorithms.runs import Outcome, Run
from pyspot.arrays import Floats
from pyspot.errors import InputError
from pyspot.problems import Instance

_AHEAD = 256  # coordinates per run drawn at a time. Changing it changes every seeded result.
_BATCH = 1 << 18  # numbers per array in one lock-step batch


def evolve(
    runs: Sequence[Run], source: Callable[[Sequence[Run]], DrawSource] = GeneratorSource, *, judge: bool = True
) -> Iterator[tuple[int, Outcome]]:
    """Advance runs of any ES configurations together, and yield each one's position and outcome.

    Args:
        source: makes the random numbers for runs of one configuration.
        judge: value a solution on a noisy instance afresh, noise-free if possible, instead of as it was observed.
    """
    alike: dict[Any, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for position, run in enumerate(runs):
        es, instance = run.algorithm, run.instance
        if not isinstance(instance, Instance):
            raise InputError(f"The ES needs an Instance to optimize, not {type(instance).__name__}.")
        if run.budget is None or run.budget < es.mu:
            raise InputError(f"The ES needs a budget of at least mu = {es.mu} evaluations, not {run.budget}.")
        kind = type(instance), instance.dimension, instance.bounds is None, instance.noisy, instance.has_noise_free
        alike[es.shape, kind, run.budget, run.maximize][id(es)].append(position)
    for by_configuration in alike.values():
        positions = [position for shared in by_configuration.values() for position in shared]
        first = runs[positions[0]]
        numbers = max(_AHEAD, first.algorithm.offspring * first.instance.dimension, first.instance.footprint // 8)
        size = max(1, _BATCH // numbers)
        for start in range(0, len(positions), size):
            batch = positions[start : start + size]
            # Step sizes may overflow, and such offspring simply lose.
            with np.errstate(over="ignore", invalid="ignore"):
                outcomes = _Batch([runs[position] for position in batch], source).run(judge)
            yield from zip(batch, outcomes, strict=True)


class _Batch:
    """Runs whose populations have the same shape. Arrays are [run, individual, coordinate], sorted best first."""

    def __init__(self, runs: Sequence[Run], source: Callable[[Sequence[Run]], DrawSource]) -> None:
        self.runs = runs
        self.es = runs[0].algorithm
        self.instances: list[Instance] = [run.instance for run in runs]
        self.instance = self.instances[0]
        self.objective = type(self.instance).stack(self.instances, [run.rng for run in runs])
        self.sign = -1.0 if runs[0].maximize else 1.0
        self.bounds = None if self.instance.bounds is None else np.array([i.bounds for i in self.instances])[:, None]
        self.step_count = self.instance.dimension if self.es.step_sizes == "d" else 1
        self.initial_steps = np.array([run.algorithm.initial_step_size for run in runs], dtype=float)[:, None, None]
        self.rows = np.arange(len(runs))[:, None]
        self.parts: list[tuple[slice, Any, DrawSource]] = []
        for _, members in groupby(range(len(runs)), key=lambda i: id(runs[i].algorithm)):
            indices = list(members)
            part = slice(indices[0], indices[-1] + 1)
            self.parts.append((part, runs[part.start].algorithm, source(runs[part])))

    def run(self, judge: bool) -> list[Outcome]:
        mu, brood, budget = self.es.mu, self.es.offspring, self.runs[0].budget or 0
        self.recorder = Recorder(len(self.runs), self.instance.dimension)
        self.recorded, self.recorded_cost = 0, np.full(len(self.runs), np.inf)
        self.unrecorded: list[tuple[Floats, Floats]] = []
        self.noise_free = None
        if judge and self.instance.noisy and self.instance.has_noise_free:
            self.noise_free = type(self.instance).stack(self.instances, [None] * len(self.runs))
        self._start()
        ahead = max(1, _AHEAD // (brood * self.instance.dimension)) * brood
        for spent in range(mu, budget, ahead):
            starts = range(spent, min(spent + ahead, budget), brood)
            self._decode(len(starts))
            for number, start in enumerate(starts):
                self._generation(number, min(brood, budget - start))
            self._record()
        self._record()
        values = self.sign * np.where(self.best_cost == np.inf, np.nan, self.best_cost)
        if judge and self.instance.noisy:
            values = (self.noise_free or self.objective)(self.best_x[:, None], None)[:, 0]
        found = zip(values.tolist(), self.best_x, self.recorder.encoded(), strict=True)
        return [Outcome(value, x, budget, trace=trace) for value, x, trace in found]

    def _record(self) -> None:
        """Find the improvements of several generations at once, which costs far less than in each."""
        if not self.unrecorded:
            return
        points, parts = zip(*self.unrecorded, strict=True)
        costs = np.concatenate(parts, axis=1)
        runs, places = improvements(costs, self.recorded_cost)
        values = self.sign * costs[runs, places]
        if self.noise_free is not None and len(runs):
            # The evaluator takes equally many points from each run, so the short rows are padded.
            turn = np.arange(len(runs)) - np.searchsorted(runs, runs)
            padded = np.repeat(self.best_x[:, None], turn.max() + 1, axis=1)
            padded[runs, turn] = np.concatenate(points, axis=1)[runs, places]
            values = self.noise_free(padded, None)[runs, turn]
        self.recorder.note_many(runs, self.recorded + 1 + places, values)
        self.recorded += costs.shape[1]
        self.recorded_cost, self.unrecorded = self.best_cost.copy(), []

    def _cost(self, x: Floats, noise: Floats) -> Floats:
        values = self.objective(x, noise if self.instance.takes_normals else None)
        cost: Floats = np.fmin(self.sign * values, np.inf)  # NaN becomes the worst
        self.unrecorded.append((x, cost))
        return cost

    def _start(self) -> None:
        mu = self.es.mu
        drawn = [source.start(mu, self.instance.dimension) for _, _, source in self.parts]
        uniforms, noise = (np.concatenate(arrays) for arrays in zip(*drawn, strict=True))
        shares = ((uniforms[:, 0].argsort(axis=-1) + uniforms[:, 1]) / mu).swapaxes(1, 2)
        lower, upper = np.moveaxis(np.array([one.region for one in self.instances])[:, None], -1, 0)
        x = np.ascontiguousarray(lower + (upper - lower) * shares)
        self.best_x, self.best_cost = x[:, 0].copy(), np.full(len(x), np.inf)
        steps = np.broadcast_to(self.initial_steps, (len(x), mu, self.step_count))
        self._select(x, steps, self._cost(x, noise), np.zeros((len(x), mu)))

    def _decode(self, generations: int) -> None:
        """Turn the next generations' random numbers into donors, step-size factors and moves.

        These arrays are [generation, run, offspring, ...], so that a generation reads one stretch of memory.
        """
        shape = generations, len(self.runs), self.es.offspring
        d, s, mu = self.instance.dimension, self.step_count, self.es.mu
        step_donors, x_donors = np.max([es.donors for _, es, _ in self.parts], axis=0)
        self.step_donors = np.empty((step_donors, *shape, s), dtype=np.int32)
        self.x_donors = np.empty((x_donors, *shape, d), dtype=np.int32)
        self.factors, self.moves, self.noise = np.empty((*shape, s)), np.empty((*shape, d)), np.empty((*shape, 1))
        self.restarts = np.zeros((*shape, 1), dtype=bool)
        self.any_restart = any(es.restart_probability for _, es, _ in self.parts)
        for part, es, source in self.parts:

            def put(target: NDArray[Any], values: NDArray[Any], part: slice = part) -> None:
                target[:, part] = values.reshape(len(values), generations, shape[2], -1).swapaxes(0, 1)

            draws = source.ahead(self._needs(es), generations * shape[2])
            # Parents are numbered through all runs.
            mates = variation.sample(draws.mates, mu)
            for rank in mates:
                rank += mu * self.rows[part].astype(np.int32)
            for target, operator, choices in (
                (self.step_donors, es.strategy_recombination if es.mutation else "none", draws.strategy_choices),
                (self.x_donors, es.object_recombination, draws.object_choices),
            ):
                # Beside configurations with two donors, a lone one fills both places, which leaves its value.
                found = variation.donors(operator, mates, choices)
                for place, slot in enumerate(target):
                    put(slot, found[place % len(found)])
            if es.mutation:
                exponent = np.multiply(es.tau_multiplier * es.tau, draws.strategy_normals, out=draws.strategy_normals)
                if es.tau0:
                    exponent += es.tau_multiplier * es.tau0 * draws.global_normal
                put(self.factors, np.moveaxis(np.exp(exponent, out=exponent), 0, -1))
                put(self.moves, np.moveaxis(draws.object_normals, 0, -1))
            else:
                self.factors[:, part], self.moves[:, part] = 1, 0
            if len(draws.restart):
                put(self.restarts, draws.restart[0] < es.restart_probability)
            if len(draws.noise):
                put(self.noise, draws.noise[0])

    def _needs(self, es: Any) -> Needs:
        d, s = self.instance.dimension, self.step_count
        strategy = es.strategy_recombination if es.mutation else "none"  # without mutation, step sizes have no effect
        return Needs(
            mates=max(variation.mates_needed(operator, es.mates) for operator in (strategy, es.object_recombination)),
            strategy_choices=variation.choices_needed(strategy, es.mates, s),
            object_choices=variation.choices_needed(es.object_recombination, es.mates, d),
            restart=int(es.mutation and es.restart_probability > 0),
            global_normal=int(es.mutation and es.tau0 > 0),
            strategy_normals=s if es.mutation else 0,
            object_normals=d if es.mutation else 0,
            noise=int(self.instance.takes_normals),
        )

    def _inherit(self, parents: Floats, donors: variation.Ranks) -> Floats:
        width = parents.shape[2]
        total, *others = parents.take(donors if width == 1 else donors * width + np.arange(width))
        for further in others:
            total += further
        return np.asarray(total / len(donors) if others else total)

    def _generation(self, number: int, offspring: int) -> None:
        """steps' = recombined steps * exp(tau0 N + tau N_i), then x' = recombined x + steps' * N(0, I)."""
        now = np.s_[number, :, :offspring]
        steps = self._inherit(self.steps, self.step_donors[:, *now]) * self.factors[now]
        if self.any_restart:
            steps = np.where(self.restarts[now], self.initial_steps, steps)
        x = self._inherit(self.x, self.x_donors[:, *now])
        if self.bounds is None:
            x += steps * self.moves[now]
        else:
            lower, upper = self.bounds[..., 0], self.bounds[..., 1]
            # Steps wider than the box all land anywhere, so selection would never rein them in.
            sides = upper - lower
            steps = np.minimum(steps, sides if self.step_count > 1 else sides.max(axis=-1, keepdims=True))
            x = _mirror(x + steps * self.moves[now], lower, upper)
        cost = self._cost(x, self.noise[now][..., 0])
        if self.es.max_age < 2 and cost.shape[1] >= self.es.mu:
            self._select(x, steps, cost)
            return
        x, steps = np.concatenate([self.x, x], axis=1), np.concatenate([self.steps, steps], axis=1)
        ages = np.concatenate([self.ages + 1, np.zeros(cost.shape)], axis=1) if 2 <= self.es.max_age < np.inf else None
        self._select(x, steps, np.concatenate([self.cost, cost], axis=1), ages)

    def _select(self, x: Floats, steps: Floats, cost: Floats, ages: Floats | None = None) -> None:
        """Keep the best mu that are young enough, and the best point ever."""
        runs, size = cost.shape
        merit = cost if ages is None else np.where(ages + 1 > self.es.max_age, np.nan, cost)  # NaN sorts last
        kept = merit.argsort(axis=1, kind="stable")[:, : self.es.mu] + self.rows * size
        self.x = x.reshape(runs * size, -1).take(kept, axis=0)
        self.steps = steps.reshape(runs * size, -1).take(kept, axis=0)
        self.cost: Floats = cost.take(kept)
        if ages is not None:
            self.ages: Floats = ages.take(kept)
        better = self.cost[:, 0] < self.best_cost
        np.copyto(self.best_cost, self.cost[:, 0], where=better)
        np.copyto(self.best_x, self.x[:, 0], where=better[:, None])


def _mirror(x: Floats, lower: Floats, upper: Floats) -> Floats:
    """Reflect points at the bounds until they are inside. Clipping would pile them up on the faces."""
    x = np.where(x < lower, 2 * lower - x, np.where(x > upper, 2 * upper - x, x))
    outside = (x < lower) | (x > upper)
    if not outside.any():
        return x
    side = upper - lower
    return np.where(outside, np.clip(upper - np.abs((x - lower) % (2 * side) - side), lower, upper), x)
