"""The lines that a race prints as it goes."""

from pyspot.document import markup, number
from pyspot.racing.racer import Step

MARKERS = "Markers: x no test, = nobody dropped, - some dropped."


def _columns(cells: tuple[object, ...], width: int) -> str:
    marker, task, alive, best, mean, runs = cells
    return f"|{marker}|{task:>6}|{alive:>6}| {markup.one_line(str(best)):<{max(4, width)}} |{mean:>13}|{runs:>12}|"


def log_header(width: int) -> str:
    """`width` is that of the longest name."""
    return f"{MARKERS}\n{_columns((' ', 'Task', 'Alive', 'Best', 'Mean best', 'Runs so far'), width)}"


def log_line(step: Step, width: int) -> str:
    """One step, under that header."""
    return _columns((step.marker, step.task, step.alive, step.best, number(step.mean_best, 7), step.runs), width)
