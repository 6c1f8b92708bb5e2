"""Results from whatever a user has: a file, a store, a DataFrame or Results."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from pyspot.data.results import Reference, Results
from pyspot.errors import InputError, check_choice
from pyspot.io import store
from pyspot.io.files import read_table

Source = Results | pd.DataFrame | str | os.PathLike[str]

TRANSFORMS = ("log", "rank", "relative-error", "scale-invariant")


def read_results(
    path: str | os.PathLike[str], *, separator: str | None = None, sheet: str | None = None, **roles: Any
) -> Results:
    """Read CSV, TSV, a workbook, Parquet, a store or the output folder of `pyspot run`.

    The separator and the header are found from the file. `roles` are the keywords of `Results`.
    """
    path = Path(path)
    if (path / store.FILE_NAME).is_file():
        path /= store.FILE_NAME
    if path.suffix.lower() in store.SUFFIXES:
        return store.read(path, **roles)
    named = [roles.get(role) or role for role in ("algorithm", "instance")] + [roles.get("response") or "value"]
    expected = [name for entry in named for name in ([entry] if isinstance(entry, str) else entry)]
    return Results(read_table(path, expected, separator=separator, sheet=sheet), **roles)


def as_results(
    source: Source,
    *,
    transform: str | None = None,
    offset: float | None = None,
    best: Reference = None,
    worst: Reference = None,
    **roles: Any,
) -> Results:
    """Load the source if need be, and apply the transform of that name."""
    check_choice("transform", transform, (None, *TRANSFORMS))
    for name, given, users in (
        ("offset", offset, ["log"]),
        ("best", best, TRANSFORMS[2:]),
        ("worst", worst, TRANSFORMS[3:]),
    ):
        if given is not None and transform not in users:
            raise InputError(f"--{name} belongs to the transform {' or '.join(users)}.")
    if isinstance(source, Results):
        results = source.with_failed(choice) if (choice := roles.pop("failed", None)) else source
        if roles:
            raise InputError(f"These results already have their roles. Give {min(roles)!r} when you create them.")
    elif isinstance(source, pd.DataFrame):
        results = Results(source, **roles)
    elif isinstance(source, str | os.PathLike):
        results = read_results(source, **roles)
    else:
        raise InputError(f"Expected Results, a DataFrame or a path, not {type(source).__name__}.")
    match transform:
        case "log":
            return results.log(offset or 0.0)
        case "rank":
            return results.rank()
        case "relative-error":
            return results.relative_error(best)
        case "scale-invariant":
            return results.scale_invariant_error(best, worst)
    return results
