"""IOHprofiler's logs. A .json file lists the runs on one function, and in a .dat file each header begins a run."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from pyspot.errors import InputError
from pyspot.io.logs.runs import LoggedRun, data_file, points_in, whole_lines


def is_index(name: str, content: bytes) -> bool:
    """Whether this file lists runs."""
    return name.lower().endswith(".json") and b'"function_id"' in content and b'"scenarios"' in content


def read(index: str, files: Mapping[str, bytes], path: Path) -> Iterator[LoggedRun]:
    """The runs that one .json file lists."""
    try:
        description = json.loads(files[index])
        for scenario in description["scenarios"]:
            yield from _runs_in(description, scenario, data_file(index, scenario["path"], files))
    except InputError as error:
        raise InputError(f"{path}, {index}: {error}.") from None
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}, {index}: this is not a whole IOHprofiler log ({error}).") from None


def _runs_in(description: dict[str, Any], scenario: dict[str, Any], content: bytes | None) -> Iterator[LoggedRun]:
    if content is None:
        raise InputError(f"the file {scenario['path']} is missing")
    header = content.partition(b"\n")[0].rstrip()
    columns = header.decode(errors="replace").split()
    if {"F2", "y1", "raw_y1", "raw_y2"} & set(columns):
        raise InputError("it logs several objectives, and pyspot compares single ones")
    blocks, listed = content.split(header)[1:] if header else [], scenario["runs"]
    for place in range(max(len(blocks), len(listed))):
        run = listed[place] if place < len(listed) else {}
        lines = whole_lines(blocks[place]) if place < len(blocks) else []
        points = points_in(lines, columns.index("evaluations"), columns.index("raw_y")) if lines else np.empty((0, 2))
        if run.get("best", {}).get("evals"):  # with all its digits, and even if no trigger logged it
            best = run["best"]["evals"], run["best"]["y"]
            points = np.vstack([points[points[:, 0] != best[0]], best])
        yield LoggedRun(
            algorithm=str(description["algorithm"]["name"]),
            function=str(description["function_id"]),
            dimension=int(scenario["dimension"]),
            instance=str(run.get("instance", "")),
            evaluations=run.get("evals", 0),
            points=points,
            maximize=bool(description["maximization"]),
            interrupted=not run,
        )
