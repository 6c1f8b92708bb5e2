"""R's random numbers as of 2012, and the order in which the paper's evolution strategy used them."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from pyspot.algorithms import ES
from pyspot.algorithms.draws import Draws, Needs
from pyspot.algorithms.runs import Run
from pyspot.arrays import Floats


class Stream:
    """What R draws after `set.seed(seed)`, with its default generator, the Mersenne Twister.

    Args:
        seed: the integer that R would be given.

    Examples:
        >>> Stream(1).uniforms(3).round(8)
        array([0.26550866, 0.3721239 , 0.57285336])
    """

    def __init__(self, seed: int) -> None:
        # R scrambles the seed 50 times, and then fills the position and the 624 words of the state.
        words = [seed]
        for _ in range(50 + 625):
            words.append((69069 * words[-1] + 1) % 2**32)
        self._bits = np.random.MT19937()
        self._bits.state = {
            "bit_generator": "MT19937",
            "state": {"key": np.array(words[-624:], dtype=np.uint32), "pos": 624},
        }

    def uniforms(self, count: int) -> Floats:
        """The next `count` numbers of R's `runif`."""
        return np.asarray(self._bits.random_raw(count) * 2.0**-32)


def _normals(pairs: Floats) -> Floats:
    """R inverts the distribution function at a uniform made of two."""
    return np.asarray(special.ndtri((np.floor(2**27 * pairs[..., 0]) + pairs[..., 1]) / 2**27))


_CHOICE_DRAWS = {"none": 0, "dominant": 1, "intermediate": 2, "average": 0}


class PaperSource:
    """The stream decoded for the product's ES, in one dimension with two mates. A run's seed is its replicate."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self._es: ES = runs[0].algorithm
        seeds, self._which = np.unique([run.replicate for run in runs], return_inverse=True)
        self._streams = [Stream(seed) for seed in seeds.tolist()]

    def start(self, mu: int, dimension: int) -> tuple[Floats, Floats]:
        """The uniforms and the normals from which each run makes its first `mu` parents."""
        drawn = np.array([stream.uniforms(4 * mu) for stream in self._streams])[self._which]
        return drawn[:, : 2 * mu].reshape(-1, 2, 1, mu), _normals(drawn[:, 2 * mu :].reshape(-1, mu, 2))

    def ahead(self, needs: Needs, offspring: int) -> Draws:
        """The numbers for each run's next offspring."""
        drawn = np.array([[self._offspring(stream) for _ in range(offspring)] for stream in self._streams])[self._which]
        uniforms = np.moveaxis(drawn[..., :5], -1, 0)
        normals = np.moveaxis(_normals(drawn[..., 5:].reshape(*drawn.shape[:2], 4, 2)), -1, 0)
        # In the order of the fields of `Needs`: the two mates, then one number of each other kind.
        kinds = [uniforms[:2], *uniforms[2:, None], *normals[:, None]]
        return Draws(*(numbers[:count] for numbers, count in zip(kinds, vars(needs).values(), strict=True)))

    def _offspring(self, stream: Stream) -> list[float]:
        """Two mates, two choices and the restart, then the uniforms of four normals. Places without a draw hold 0.5."""
        es = self._es

        def draw(places: int, used: bool = True) -> list[float]:
            return list(stream.uniforms(places).tolist()) if used else [0.5] * places

        def choice(recombination: str) -> float:
            drawn = stream.uniforms(_CHOICE_DRAWS[recombination])  # only the first decides
            return float(drawn[0]) if len(drawn) else 0.5

        mates = draw(2)
        choices = [choice(es.strategy_recombination), choice(es.object_recombination)]
        restart = draw(1, used=es.mutation)
        step_size = draw(4, used=es.mutation and restart[0] >= es.restart_probability)
        mutation = draw(2, used=es.mutation)
        noise = draw(2)
        return mates + choices + restart + step_size + mutation + noise
