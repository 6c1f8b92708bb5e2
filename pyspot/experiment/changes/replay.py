"""Making a stored run again. It notices what no file shows, such as a new release of a library."""

import math
from collections.abc import Callable, Mapping

from pyspot.data.run_record import RunRecord
from pyspot.data.status import Status
from pyspot.experiment.execution import Key

SECONDS = 20.0  # that the replays of one start may take, by the stored runs' times
_MOST_RUNS = 50
_REPEATS = 8


def _agree(first: RunRecord, second: RunRecord) -> bool:
    """A store of format 1 has no traces."""
    if first.status != Status.OK or second.status != Status.OK:
        return first.status == second.status
    same_course = first.trace is None or second.trace is None or len(first.trace) == len(second.trace)
    return (
        math.isclose(first.value, second.value, rel_tol=1e-9)
        and first.evaluations in (second.evaluations, None)
        and same_course
    )


def first_change(
    stored: Mapping[Key, RunRecord], make: Callable[[list[Key]], list[RunRecord]]
) -> tuple[Key, str] | None:
    """The first of the quickest stored runs that now ends otherwise, and in words how.

    An algorithm that ignores its seed, or stops on the clock, never repeats itself. So a different end counts only if
    further replays all give that same end.
    """
    keys, left = [], SECONDS
    for key in sorted(stored, key=lambda key: stored[key].seconds)[:_MOST_RUNS]:
        left -= stored[key].seconds
        if left >= 0:
            keys.append(key)
    for key, now in zip(keys, make(keys), strict=True):
        then = stored[key]
        if _agree(then, now) or now.status == Status.TIMEOUT:
            continue
        repeats = max(2, min(_REPEATS, int(SECONDS / max(now.seconds, 1e-3))))
        if all(_agree(now, make([key])[0]) for _ in range(repeats)):
            if now.status != Status.OK:
                return key, f"a stored run now fails: {now.message.splitlines()[0]}"
            if not math.isclose(then.value, now.value, rel_tol=1e-9):
                return key, f"a stored run gave {then.value:.10g}, and now gives {now.value:.10g}"
            return key, "a stored run now takes another course"
    return None
