"""The figures that go with what `curves` returns."""

from collections.abc import Callable
from functools import partial
from typing import Any

from pyspot import plots
from pyspot.anytime import Curves, RunTimes
from pyspot.anytime.sample import ALL, MOST_LEVELS
from pyspot.document import confidence_level, markup
from pyspot.report.illustrations import Illustration, illustrations


def _verdict(result: Curves | RunTimes, section: str, budgets: str) -> list[Illustration]:
    caption = (
        f"The {budgets} at which one of a pair is shown to be ahead. The level {result.standings.alpha:g} holds over "
        f"all {budgets} and pairs at once."
    )
    return (
        [Illustration(section, "verdict", caption, partial(plots.budget_verdict, result))]
        if len(result.standings.a)
        else []
    )


def _named(name: str, level: str, place: int) -> tuple[str, str]:
    """A figure's name and the end of its caption. Two levels may have the same slug."""
    return (name, "") if level == ALL else (f"{name}-{place}-{markup.slug(level)}", f" For {level}.")


@illustrations.register
def _(result: Curves) -> list[Illustration]:
    figures, sample = _verdict(result, "Verdict", "budgets"), result.progress.sample
    band = (
        f"The best value so far, as the {result.average}. Bands are {confidence_level(result.standings.alpha)} "
        "intervals for each budget alone. Their overlap is no test, and a run that has ended keeps its last value."
    )
    reached = f"The share of runs and targets reached within each budget, for {result.targets.words}."
    quartiles = "The best value so far: the median of the runs, and a band between their quartiles."
    kinds: list[tuple[str, str, str, Callable[..., Any], list[str]]] = [
        ("Convergence", "convergence", band, plots.convergence, list(sample.levels())),
        ("Run times", "ecdf", reached, plots.ecdf, list(sample.levels())),
        ("Convergence", "per-function", quartiles, plots.convergence_per_function, sample.feature_levels[:MOST_LEVELS]),
    ]
    for section, kind, caption, plot, levels in kinds:
        for place, level in enumerate(levels, int(ALL not in levels)):
            name, ending = _named(kind, level, place)
            figures.append(Illustration(section, name, caption + ending, partial(plot, result, level=level)))
    return figures


@illustrations.register
def _(result: RunTimes) -> list[Illustration]:
    cactus = "The time within which each solver solves so many instances. The thin horizontal line is the cutoff."
    profiles = (
        "Performance profiles: the share of the instances that each solver solves within a factor of the best time."
    )
    return [
        Illustration("Verdict", "cactus", cactus, partial(plots.cactus, result)),
        Illustration("Profiles", "profiles", profiles, partial(plots.performance_profiles, result)),
        *_verdict(result, "Pairs", "time limits"),
    ]
