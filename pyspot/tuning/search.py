"""The search, as ask and tell. It knows nothing of the budget, so a longer search begins as a shorter one did."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from pyspot.arrays import Bools, Floats, Ints
from pyspot.errors import InputError
from pyspot.tuning.kernel import Encoding, Evidence, Variances
from pyspot.tuning.model import Basis, Model, Regression
from pyspot.tuning.scores import MeanModel, gaps_to_best, rank_scores
from pyspot.tuning.space import Space

BATCH = 10  # configurations that share an instance and a seed
_FIRST_BATCHES = 4
_GROWTH = 0.12  # of the runs in each round
_SPREAD = 1.2  # widens Thompson's draws, since a model with estimated variances is too sure of itself
_CANDIDATES = 400
_ANCHORS = 160
_EVIDENCE = 45  # batches from which the variances are estimated, each time that the runs have doubled
_FEWEST_SHARED = 10  # batches, before observed means overrule the model
_MOST_DRAWS = 20_000  # in search of allowed configurations


def distinct(points: Floats) -> Floats:
    """Each row once, in the order of first appearance."""
    return np.array(list({point.tobytes(): point for point in points}.values())).reshape(-1, points.shape[1])


@dataclass(frozen=True)
class Record:
    """What a search leaves.

    Attributes:
        points, costs, batches: each run's configuration, its cost or NaN if it failed, and the number of its batch.
        leaders: after each round, the number of runs and the point that then seemed best.
    """

    points: Floats
    costs: Floats
    batches: Ints
    leaders: list[tuple[int, Floats]]
    model: Model


class Search:
    """Proposes batches of configurations by Thompson sampling, and learns from their costs.

    Attributes:
        points, costs, filled: the runs so far as [batch, slot], and which slots are in use. A failure's cost is NaN.
        leaders: after each round, the number of runs and the point that then seemed best.
    """

    model: Model

    def __init__(
        self, space: Space, given: Floats, allowed: Callable[[Floats], bool], basis: str, seed: int, parallel: int
    ) -> None:
        self._space, self._given, self._allowed, self._parallel = space, given, allowed, parallel
        self._rng, self._encoding = np.random.default_rng(seed), Encoding(space)
        self._variances, self._fitted_at = Variances(Variances.prior(len(space))[0]), 0
        self._means = MeanModel(len(space)) if basis == "means" else None
        self._ranks: Model | None = None
        self._ranked = np.empty((0, len(space)))
        self.points, self.costs = np.empty((0, BATCH, len(space))), np.empty((0, BATCH))
        self.filled: Bools = np.empty((0, BATCH), dtype=bool)
        self.leaders: list[tuple[int, Floats]] = []

    @property
    def runs(self) -> int:
        """How many have been told."""
        return int(self.filled.sum())

    def record(self) -> Record:
        """The runs so far, with the model of them."""
        filled = self.filled
        return Record(self.points[filled], self.costs[filled], np.nonzero(filled)[0], self.leaders, self.model)

    def ask(self) -> list[Floats]:
        """The next round: batches of different points, each for an instance of its own."""
        least = -(-self._parallel // BATCH)
        if not self.runs:
            return self._first_round(max(least, _FIRST_BATCHES))
        count = max(least, round(_GROWTH * self.runs / BATCH))
        candidates = self._candidates(count)
        draws = self.model.basis.evaluate(candidates, self.model.draw_weights(count * BATCH, self._rng, _SPREAD))
        orders = np.argsort(draws.T, axis=1, kind="stable").reshape(count, BATCH, -1)
        return [self._batch(candidates, order) for order in orders]

    def _first_round(self, count: int) -> list[Floats]:
        """The given points, then a Latin hypercube. A space with few configurations has them repeated."""
        wanted = max(count, -(-len(self._given) // BATCH)) * BATCH
        points, drawn = self._given, 0
        while len(points) < wanted and drawn < (_MOST_DRAWS if len(points) < BATCH else 100 * wanted):
            sample = self._space.deactivated(self._space.sample(wanted, self._rng))
            points = distinct(np.vstack([points, *(point for point in distinct(sample) if self._allowed(point))]))
            drawn += wanted
        if len(points) < 2:
            raise InputError(f"There is nothing to tune: {drawn:,} draws from the space gave no two that are allowed.")
        size = min(BATCH, len(points))
        return list(points[np.arange(wanted // BATCH * size) % len(points)].reshape(-1, size, len(self._space)))

    def _batch(self, candidates: Floats, orders: Iterable[Iterable[int]]) -> Floats:
        """For each draw of the scores, its best candidate that is allowed and not yet in the batch."""
        chosen: list[int] = []
        for order in orders:
            for index in order:
                if index not in chosen and self._allowed(candidates[index]):
                    chosen.append(index)
                    break
        return candidates[chosen]

    def _candidates(self, batches: int) -> Floats:
        """The best points so far, the model's optima, neighbours of both, and points from anywhere."""
        space, rng, count = self._space, self._rng, _CANDIDATES + 10 * batches
        optima = self._climbed(self._ranked[:4])
        good = self._ranked[np.minimum(rng.geometric(1 / 15, count) - 1, len(self._ranked) - 1)]
        parents = np.where(rng.random((count, 1)) < 0.4, optima[rng.integers(len(optima), size=count)], good)
        anywhere = space.deactivated(space.sample(count // 5, rng))
        return distinct(np.vstack([self._ranked[:BATCH], optima, space.mutated(parents, rng), anywhere]))

    def _climbed(self, starts: Floats) -> Floats:
        """Each start after some steps to its best allowed neighbour."""
        points, tries = starts.copy(), 40
        for _ in range(3):
            near = self._space.mutated(np.repeat(points, tries, axis=0), self._rng).reshape(len(points), tries, -1)
            near[:, 0] = points
            scores = self.model.predict(near.reshape(-1, points.shape[1])).reshape(-1, tries)
            for place, order in enumerate(np.argsort(scores, axis=1, kind="stable")):
                points[place] = next(near[place, index] for index in order if self._allowed(near[place, index]))
        return points

    def tell(self, batches: list[Floats], costs: Floats) -> None:
        """Learn from a round, or from the beginning of the last one. `costs` follows the batches' points."""
        filled = np.arange(BATCH) < np.array([[len(batch)] for batch in batches])
        points, padded = np.zeros((*filled.shape, len(self._space))), np.full(filled.shape, np.nan)
        points[filled], padded[filled] = np.vstack(batches), costs
        self.points, self.costs = np.concatenate([self.points, points]), np.concatenate([self.costs, padded])
        self.filled = np.concatenate([self.filled, filled])
        scores = self._fit()
        order = np.argsort(scores[self.filled], kind="stable")
        self._ranked = distinct(self.points[self.filled][order])
        finished = order[~np.isnan(self.costs[self.filled][order])]
        leader = self.points[self.filled][finished[0] if len(finished) else 0]
        self.leaders.append((self.runs, self._by_observed_mean(leader) if self._means else leader))

    def _by_observed_mean(self, leader: Floats) -> Floats:
        """The leader, or a rival with a better mean on the batches that they share, if that is most batches.

        Then the runs themselves are the evidence. The model of the mean leans on the ranks, and is slow to believe
        that a usual winner has rare disasters.
        """
        gaps, needed = gaps_to_best(self.costs, self.filled), max(_FEWEST_SHARED, len(self.filled) / 2)
        is_leader = self.filled & np.isclose(self.points, leader, rtol=0, atol=0, equal_nan=True).all(axis=2)
        if is_leader.sum() < needed:
            return leader
        differences: dict[bytes, list[float]] = {}
        for batch, slot in zip(*np.nonzero(is_leader), strict=True):
            for rival in np.flatnonzero(self.filled[batch]):
                found = differences.setdefault(self.points[batch, rival].tobytes(), [])
                found.append(gaps[batch, rival] - gaps[batch, slot])
        means = {key: float(np.mean(found)) for key, found in differences.items() if len(found) >= needed}
        best = min(means, key=means.__getitem__)
        return np.frombuffer(best).copy() if means[best] < 0 else leader

    def _fit(self) -> Floats:
        """Update the model by Newton's steps from the last one, and return its scores of the runs."""
        expected = np.zeros(self.filled.shape)
        if self._ranks is not None:
            expected[self.filled] = self._ranks.predict(self.points[self.filled])
        anchors = distinct(self._rng.permutation(self.points[self.filled]))[:_ANCHORS]
        regression = Regression(Basis(self._encoding, self._variances, anchors), self.points, self.filled)
        _, expected = regression.fit(*rank_scores(self.costs, self.filled, expected))
        if self.runs >= 2 * self._fitted_at:
            self._fit_variances(*rank_scores(self.costs, self.filled, expected))
            regression = Regression(Basis(self._encoding, self._variances, anchors), self.points, self.filled)
        posterior, _ = regression.fit(*rank_scores(self.costs, self.filled, expected))
        self.model = self._ranks = Model(regression.basis, posterior.mean, (posterior,))
        if self._means:
            self.model = self._means.fit(regression, posterior, self.points, self.costs)
        return regression.features @ self.model.weights

    def _fit_variances(self, scores: Floats, noise: Floats) -> None:
        """On a sample of whole batches, since the cost is cubic."""
        chosen = self._rng.permutation(len(scores))[:_EVIDENCE]
        filled = self.filled[chosen]
        blocks = block_diag(*noise[chosen])[np.ix_(filled.ravel(), filled.ravel())]
        points, batches = self.points[chosen][filled], np.nonzero(filled)[0]
        evidence = Evidence(self._encoding, points, batches, scores[chosen][filled], blocks)
        self._variances, self._fitted_at = evidence.improved(self._variances), self.runs
