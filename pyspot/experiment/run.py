"""`run`: every run of a design."""

from typing import Unpack

from pyspot.data import Results
from pyspot.experiment.design import Design
from pyspot.experiment.runner import Runner, Running, block, progress_bar
from pyspot.keywords import takes


@takes(Running)
def run(design: Design, *, progress: bool | None = None, **options: Unpack[Running]) -> Results:
    """Carry out a design. A run that fails is recorded with its message, and the study goes on.

    The results are the same however the runs are spread over workers, and however often the study is interrupted.

    Args:
        design: what to run.
        progress: whether to show a progress bar. By default, on a terminal and in a notebook.

    Returns:
        One row for each run, with its value, evaluations, seconds, status and further responses, and the traces.

    Raises:
        StoreError: if the store's runs came from other settings, code or data.
        StudyError: if the first runs all fail.

    Examples:
        >>> from pyspot import ES, GaussianLandscapes, RandomSearch
        >>> run(Design(GaussianLandscapes(), [ES, RandomSearch], instances=6, budget=100)).summary()
        'Read 2 algorithms (ES and RandomSearch), 6 instances and 12 runs. Lower value is better.'
    """
    with Runner(design, **options) as runner:
        configurations, instances = range(len(design.configurations)), range(design.instance_count)
        keys = block(configurations, instances, design.replicates)
        with progress_bar(len(keys), progress) as bar:
            runner.complete(keys, bar)
        del keys
        return runner.results(configurations, instances)
