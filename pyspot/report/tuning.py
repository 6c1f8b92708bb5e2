"""The figures of a tuning."""

from collections.abc import Callable
from functools import partial
from typing import Any

from pyspot import plots
from pyspot.report.illustrations import Illustration, illustrations
from pyspot.tuning import Tuning

_PROGRESS = (
    "Each run's configuration, and the leader after each round, as the final model scores them. The model was fitted "
    "to these runs and flatters the winner, so this shows whether the search has settled, and not what it gained."
)
_EFFECTS = (
    "Each parameter's effect, averaged over the others, with the model's 95% band. Lower is better, and the dashed "
    "line marks the winner."
)
_SURFACE = (
    "The model's score along the two of the winner's parameters that matter most, with the others as in the winner "
    "(the star). Lighter is better. What is hatched is forbidden or refused."
)


@illustrations.register
def _(tuning: Tuning) -> list[Illustration]:
    figures: list[tuple[str, str, str, Callable[[Tuning], Any]]] = [
        ("Verdict", "tuning-progress", _PROGRESS, plots.tuning_progress),
        ("What matters", "importance", "Each parameter's share of the model's variation.", plots.importance),
        ("What matters", "main-effects", _EFFECTS, plots.main_effects),
    ]
    if tuning.explanation.surface is not None:
        figures.append(("What matters", "response-surface", _SURFACE, plots.response_surface))
    return [Illustration(section, name, caption, partial(plot, tuning)) for section, name, caption, plot in figures]
