"""What the readers of logs share: a logged run, its rows of numbers, and the table of all runs."""

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from pyspot.arrays import Floats
from pyspot.data.intake.saved import FAMILY, FEATURE, INSTANCE
from pyspot.data.traces import Traces
from pyspot.errors import InputError, counted
from pyspot.io.store import StoredTable


@dataclass(frozen=True)
class LoggedRun:
    """`points` has rows (evaluation, value), in any order. A run is `interrupted` if its log has no end."""

    algorithm: str
    function: str
    dimension: int
    instance: str
    evaluations: float
    points: Floats
    maximize: bool = False
    interrupted: bool = False


def data_file(index: str, reference: str, files: Mapping[str, bytes]) -> bytes | None:
    """The file that an index refers to, whichever system wrote its path."""
    return files.get(posixpath.normpath(posixpath.join(posixpath.dirname(index), reference.replace("\\", "/"))))


def points_in(lines: Sequence[bytes], first: int, second: int) -> Floats:
    """Two columns of a run's lines. A last line that was cut off in the middle is left out."""
    width, rows = max(first, second) + 1, []
    for line in lines:
        cells = line.split(None, width)
        if len(cells) >= width:
            rows.append((cells[first], cells[second]))
    try:
        return np.array([(float(evaluation), float(value)) for evaluation, value in rows]).reshape(-1, 2)
    except ValueError as error:
        raise InputError(f"a line is damaged ({error})") from None


def whole_lines(text: bytes) -> list[bytes]:
    """The lines of a block. Without its line break, the last counts only if it is as long as the one before it."""
    *lines, rest = text.split(b"\n")
    if rest.strip() and lines and [*map(len, rest.split())][2:] >= [*map(len, lines[-1].split())][2:]:
        lines.append(rest)
    return lines


def as_table(runs: Sequence[LoggedRun], path: Path, left_out: list[str], *, gaps: bool) -> StoredTable:
    """A function in a dimension is an instance, and the function was sampled. Instance numbers are replicates."""
    with_values = [run for run in runs if not np.isnan(run.points[:, 1]).all()]
    if not with_values:
        raise InputError(f"The logs in {path} hold no evaluation.")
    if len(with_values) < len(runs):
        left_out.append(f"{counted(len(runs) - len(with_values), 'run')} of {path.name} that logged no evaluation")
    if interrupted := sum(run.interrupted for run in with_values):
        left_out.append(
            f"the end of {counted(interrupted, 'interrupted run')} of {path.name}, which count as far as they got"
        )
    if len({run.maximize for run in with_values}) > 1:
        raise InputError(f"The logs in {path} maximize some functions and minimize others. Read them separately.")
    steps = [_improvements(run) for run in with_values]
    lengths = [max(run.evaluations, run.points[:, 0].max()) for run in with_values]
    dimensions = [run.dimension for run in with_values]
    frame = pd.DataFrame(
        {
            "algorithm": [run.algorithm for run in with_values],
            f"{FAMILY}{INSTANCE}function": [run.function for run in with_values],
            f"{FEATURE}{INSTANCE}dimension": dimensions,
            "logged instance": [run.instance for run in with_values],
        }
    )
    frame["replicate"] = frame.groupby(list(frame.columns[:3])).cumcount() + 1
    frame["value"] = [points[-1, 1] for points in steps]
    frame["evaluations"] = np.array(lengths, dtype=np.int64)
    frame["direction"] = "maximize" if with_values[0].maximize else "minimize"
    evaluations, values = np.concatenate(steps).T
    traces = Traces.of([len(points) for points in steps], evaluations, values, lengths, dimensions)
    return StoredTable(frame, traces, {"logs": True, "gaps": gaps})


def _improvements(run: LoggedRun) -> Floats:
    points = run.points[~np.isnan(run.points[:, 1])]
    costs = -points[:, 1] if run.maximize else points[:, 1]
    order = np.lexsort((costs, points[:, 0]))
    best = np.minimum.accumulate(costs[order])
    return np.asarray(points[order][np.append(True, best[1:] < best[:-1])])
