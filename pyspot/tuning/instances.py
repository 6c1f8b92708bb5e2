"""Which instances the search may use, and which are held back for the confirmation."""

import itertools
import math
from collections.abc import Iterator

from pyspot.errors import InputError, counted
from pyspot.experiment import Runner
from pyspot.options import CONFIRMATION_INSTANCES, option
from pyspot.problems import Pool

MOST_RUNS = 1_000_000  # so no search reaches the instances after this number, which are the confirmation's
_HELD_BACK = "instances held back from tuning"


class Split:
    """The instances of a tuning, by their indices in the runner's design.

    Of a pool, the store remembers the names of those held back, so that they stay unseen if the pool or the tuning
    changes. An instance on which the store has other runs is never held back.

    Attributes:
        confirmation: the instances to confirm on, equally many of each class.
    """

    def __init__(self, runner: Runner, confirm: int | None) -> None:
        design = runner.design
        self._classes = len(design.classes)
        self._pools: dict[int, list[int]] = {}
        self.confirmation: list[int] = []
        if confirm is None:
            confirm = CONFIRMATION_INSTANCES
            if math.isfinite(design.available):
                confirm = min(confirm, max(2, round(design.available / self._classes / 3)))
        for which, problem in enumerate(design.classes):
            if isinstance(problem.value, Pool):
                indices = [number * self._classes + which for number in range(len(problem.value.items))]
                self._pools[which], held = _divided(runner, indices, confirm)
            else:
                held = [(MOST_RUNS + number) * self._classes + which for number in range(confirm)]
            self.confirmation += held
        self.confirmation.sort()

    def search(self) -> Iterator[tuple[int, int]]:
        """Each batch's instance and replicate. Classes take turns, and a pool that is used up comes round again."""
        for number, which in ((number, which) for number in itertools.count() for which in range(self._classes)):
            if which in self._pools:
                lap, place = divmod(number, len(self._pools[which]))
                yield self._pools[which][place], lap + 1
            else:
                yield number * self._classes + which, 1


def _divided(runner: Runner, indices: list[int], wanted: int) -> tuple[list[int], list[int]]:
    """A pool's instances for the search, and so many for the confirmation. Those come from the end of its order."""
    store, names = runner.store, {index: runner.design.instance_name(index) for index in indices}
    recorded = set(store.settings().get(_HELD_BACK, []))
    members = store.members("instance")
    seen = {members[number].name for number in store.with_finished_runs("instance")}
    held = [index for index in reversed(indices) if names[index] in recorded]
    held += [index for index in reversed(indices[1:]) if names[index] not in recorded and names[index] not in seen][
        : max(0, wanted - len(held))
    ]
    if len(held) < wanted:
        raise InputError(
            f"The confirmation needs {wanted} instances that no search uses, and the pool of {len(indices):,} can "
            f"spare {counted(len(held), 'instance')}. Lower {option('confirm')}, add instances or use a new store."
        )
    recorded |= {names[index] for index in held}
    store.set({_HELD_BACK: sorted(recorded)})
    free = [index for index in indices if names[index] not in recorded]
    if not free:
        raise InputError("All instances of the pool are held back for a confirmation. Use a new store.")
    return free, held[:wanted]
