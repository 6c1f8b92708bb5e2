"""Which runs go to the workers next, and in chunks of what size."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from typing import Any

from pyspot.arrays import Ints
from pyspot.data.run_record import RunRecord
from pyspot.experiment.execution import SLICE, Answer, Chunk, Key, Lost
from pyspot.experiment.workers import Workers

_MAX_CHUNK = 4096


@dataclass
class Pace:
    """How many runs of one kind fill a time slice, as far as is known."""

    size: int = 1

    def learn(self, records: Sequence[RunRecord], seconds: float) -> None:
        """Adapt to a chunk that took this long."""
        fitting = len(records) * SLICE / max(seconds, 1e-9)
        self.size = int(max(1, min(_MAX_CHUNK, max(self.size, 64 * len(records)), fitting)))


@dataclass
class Lane:
    """Waiting runs that can share a chunk and should take similar times."""

    keys: Ints
    pace: Pace
    taken: int = 0
    returned: deque[Key] = field(default_factory=deque)
    suspects: deque[Key] = field(default_factory=deque)  # from a chunk whose worker died: they run alone

    def __len__(self) -> int:
        return len(self.keys) - self.taken + len(self.returned) + len(self.suspects)

    def take(self, most: int) -> list[Key]:
        """The keys of the next chunk."""
        if self.suspects:
            return [self.suspects.popleft()]
        size = min(self.pace.size, most)
        chunk = [self.returned.popleft() for _ in range(min(size, len(self.returned)))]
        fresh = self.keys[self.taken : self.taken + size - len(chunk)].tolist()
        self.taken += len(fresh)
        return chunk + list(fresh)


def drain(
    lanes: list[Lane],
    workers: Workers,
    chunk_of: Callable[[list[Key]], Chunk],
    accept: Callable[[list[Key], Answer | Lost], None],
) -> None:
    """Make every run of the lanes. `accept` gets each answer, and the loss of each run that was alone in its chunk."""
    flying: dict[Future[Any], tuple[Lane, list[Key]]] = {}

    def land(future: Future[Any]) -> None:
        lane, keys = flying[future]
        answer = workers.answer(future)
        if isinstance(answer, Lost) and len(keys) > 1:
            lane.suspects.extend(keys)
        else:
            accept(keys, answer)
        if isinstance(answer, Answer):
            records = list(answer.records.values())
            lane.pace.learn(records, sum(record.seconds for record in records))
            lane.returned.extend(key for position, key in enumerate(keys) if position not in answer.records)
        del flying[future]

    try:
        while flying or any(lanes):
            capacity = workers.capacity
            while len(flying) < capacity and (waiting := [lane for lane in lanes if lane]):
                lane = min(waiting, key=lambda lane: lane.taken / len(lane.keys))
                # Chunks shrink towards the end, so that the workers finish together.
                keys = lane.take(-(-sum(map(len, waiting)) // capacity))
                flying[workers.submit(chunk_of(keys))] = lane, keys
            wait(flying, timeout=2, return_when=FIRST_COMPLETED)  # meanwhile a cluster may grow, or die
            for future in [future for future in flying if future.done()]:
                land(future)
    except KeyboardInterrupt:
        for future in [future for future in flying if future.done()]:
            if not future.cancelled() and not future.exception():
                land(future)
        raise
