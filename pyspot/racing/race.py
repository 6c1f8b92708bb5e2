"""`race`: drop each candidate as soon as it is shown to be worse."""

from collections.abc import Callable
from typing import Any, Unpack

import pandas as pd

from pyspot.errors import InputError, check_choice, check_count, check_number, listing
from pyspot.experiment import Design, Runner, Running
from pyspot.io import READING, Reading, Source, read_results
from pyspot.keywords import among, takes
from pyspot.options import CONFIDENCE, DEFAULT_RACE_TEST, FIRST_TEST, RACE_TESTS, option
from pyspot.racing.live import Live
from pyspot.racing.log import log_header, log_line
from pyspot.racing.racer import Racer, Rules
from pyspot.racing.replay import Replay
from pyspot.racing.result import Race


class _Options(Running, Reading, total=False):
    """Those of `run` are for a design, and those of `read_results` for a table."""


@takes(Running, *READING)
def race(
    source: Design | Source,
    *,
    test: str = DEFAULT_RACE_TEST,
    first_test: int = FIRST_TEST,
    confidence: float = CONFIDENCE,
    max_runs: int | None = None,
    shuffle: int | None = None,
    log: Callable[[str], object] | None = print,
    **options: Unpack[_Options],
) -> Race:
    """Run candidates on one instance after another, and drop each as soon as it is shown to be worse than the best.

    A race selects. Its tests are not adjusted for being repeated, and its instances flatter the winner, so use
    `confirm` for a claim. Failed runs count as worst.

    Args:
        source: a Design, whose algorithms are raced on its instances, or results to replay.
        test: "friedman", "t-holm", "t-bonferroni" or "t-none".
        first_test: instances that are seen before any candidate is dropped.
        confidence: of each test.
        max_runs: stop before this many runs are passed.
        shuffle: a seed for another order of a table's instances.
        log: is called with each line of the log as the race goes. None keeps it quiet.

    Returns:
        The best candidate, the survivors, and the course of the race.

    References:
        Birattari, Stützle, Paquete and Varrentrapp (2002), "A racing algorithm for configuring metaheuristics".

    Examples:
        >>> table = pd.DataFrame({"instance": range(8), "a": range(8), "b": range(1, 9), "c": range(2, 10)})
        >>> finished = race(table, log=None)
        >>> finished.best, finished.instances
        ('a', 5)
    """
    check_choice("test", test, RACE_TESTS)
    check_count(option("first_test"), first_test, 2)
    check_number(option("confidence"), confidence, 0, 1)
    for name, value, least in (("max_runs", max_runs, 1), ("shuffle", shuffle, 0)):
        if value is not None:
            check_count(option(name), value, least)
    rules = Rules(test, first_test, confidence, max_runs, shuffle)
    running: Any = among(options, Running)
    reading = among(options, *READING)
    if not isinstance(source, Design):
        if running:
            raise InputError(f"{option(min(running))} belongs to a study, not to a replay.")
        results = read_results(source, **reading)
        if log:
            log(results.summary())
        return _race(Replay(results, shuffle), rules, log)
    if shuffle is not None:
        raise InputError("A live race draws its instances at random already. Change the design's seed instead.")
    if reading:
        raise InputError(f"{option(min(reading))} belongs to a replay, and is no option of a live race.")
    with Runner(source, **running) as runner:
        return _race(Live(runner, running), rules, log)


def _race(source: Replay | Live, rules: Rules, log: Callable[[str], object] | None) -> Race:
    if len(source.candidates) < 2:
        raise InputError("A race needs at least two candidates.")
    racer, width = Racer(source.candidates, source.maximize, rules), max(map(len, source.candidates))
    for task in range(source.tasks):
        alive = racer.ask()
        runs = source.runs(task, alive)
        if len(alive) == 1 or not racer.can_afford(runs):
            break
        step = racer.tell(source.name(task), *source.values(task, alive), runs)
        if log and step and step.task == 1:
            log(log_header(width))
        if log and step:
            log(log_line(step, width))
    if racer.skipped and not racer.steps:
        raise InputError(
            f"The race saw no instance: none has a finished run of every candidate ({listing(racer.skipped)})."
        )
    if not racer.steps:
        raise InputError(f"The race saw no instance: {runs:,} runs are needed for one.")
    steps = pd.DataFrame(racer.steps)
    return Race(rules, steps, racer.history(), racer.dropped_after, tuple(racer.skipped), racer.runs, source)
