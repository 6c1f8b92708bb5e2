"""Tables with a column for each algorithm, and their long form."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyspot.data.intake import vocabulary
from pyspot.data.intake.columns import IGNORED, SOURCE, conditions, find, named_like, require
from pyspot.data.intake.options import as_tuple
from pyspot.data.intake.summaries import chosen_statistic, quoted
from pyspot.data.intake.values import is_number, is_text, to_numbers
from pyspot.data.names import column_key, to_names
from pyspot.errors import InputError, listing
from pyspot.options import option

_DIMENSION = re.compile(r"(?i)\b(\d+-?d|(d|dim|n) ?=? ?\d+)\b")
_RUN_HEADER = re.compile(r"(run|seed|rep|replicate|trial|fold)#?\d+")


def is_wide(frame: pd.DataFrame, options: Mapping[str, Any]) -> bool:
    """Whether no single column holds the response."""
    if options.get("wide"):
        return True
    if response := options.get("response"):  # it may be a word of several headers, as in "tabu cost"
        sharing = [name for name in frame.columns if column_key(response) in vocabulary.words_in(name)]
        return find(frame, response) is None and len(sharing) > 1 and not _algorithm_is_named(frame, options)
    return find(frame, "value") is None and as_tuple(options.get("algorithm")) in ((), (SOURCE,))


def _algorithm_is_named(frame: pd.DataFrame, options: Mapping[str, Any]) -> bool:
    return bool(options.get("algorithm")) or find(frame, "algorithm") is not None


def no_response(frame: pd.DataFrame) -> InputError:
    """The question for a table that may be long or wide."""
    return InputError(
        f"No column is named 'value'. Name the response with {option('response')}, or give {option('wide', True)} if "
        f"each algorithm has its own column. The columns are {listing(map(repr, frame.columns), 20)}."
    )


def holds_text(column: "pd.Series[Any]") -> bool:
    """Whether a column holds names or remarks. One with a few odd cells among numbers does not."""
    if column.dtype.kind in "iuf":
        return False
    cells = column.iloc[:2000].dropna().tolist()
    return sum(map(is_text, cells)) > 4 * sum(map(is_number, cells))


def lengthen(frame: pd.DataFrame, options: dict[str, Any], notes: list[str]) -> pd.DataFrame:
    """One row for each filled cell, with the column "value". `options` then describe the long table.

    The columns of values are algorithms. Where something else names the algorithm, they are runs, or instances if
    nothing names those.
    """
    if frame.columns.has_duplicates:
        find(frame, frame.columns[frame.columns.duplicated()][0])
    certain = bool(options.get("wide")) or options.get("algorithm") is not None
    texts = [name for name in frame.columns if holds_text(frame[name])]
    given = [require(frame, name) for name in as_tuple(options.get("algorithm"))]
    naming = [name for name in given if name in texts or name == SOURCE]
    declared = [name for name in given if name not in naming]
    described = [
        require(frame, name) for role in ("feature", "family", "run", "success") for name in as_tuple(options.get(role))
    ]
    selectors = [find(frame, name) for name in conditions(options.get("where", {}))]
    unused = [name for name in frame.columns if not name.startswith(IGNORED) and name not in (*described, *naming)]
    unused = [name for name in unused if column_key(name) not in vocabulary.BOOKKEEPING or name in declared]

    instance = _instance_columns(frame, options, [name for name in unused if name not in declared], texts, bool(naming))
    unused = [name for name in unused if name not in instance]
    indexes = [name for name in unused if vocabulary.INDEX.fullmatch(column_key(name)) and name not in declared]
    remarks = [name for name in unused if name in (*texts, *selectors, SOURCE) and name not in indexes]
    candidates = [name for name in unused if name not in (*indexes, *remarks)]
    chosen = chosen_statistic(
        [name for name in candidates if name not in declared], options.get("response"), notes, "column"
    )
    headers = {name: chosen.get(name, name) for name in candidates if name in (*chosen, *declared)}
    are_runs = options.get("algorithm") is False or all(_RUN_HEADER.fullmatch(column_key(name)) for name in headers)
    if not headers or not (certain or are_runs or len(headers) > 1):
        raise no_response(frame)
    if not naming and not are_runs:
        _check_no_algorithm_column(frame, remarks if "instance" in options else [*instance, *remarks])
    _check_no_description([name for name in headers if name not in declared])
    labels = [name for name in frame.columns if name not in candidates]
    if not certain:
        _check_no_dimensions(list(headers))
    if instance and not are_runs:
        _check_repeats(frame, instance, labels, list(headers), certain)
    if indexes:
        notes.append(f"{quoted('column', indexes)}, which names no algorithm")

    if naming and not instance and options.get("instance") is not False:
        header_role, instance = "instance", ["instance"]
    elif naming or are_runs:
        header_role = "column"
        options["run"] = (*as_tuple(options.get("run")), *named_like(frame, vocabulary.RUN_NUMBERS), "column")
    else:
        header_role, naming = "algorithm", ["algorithm"]
    long = _stack(frame, [name for name in labels if name not in indexes], headers, header_role, notes)
    options |= {
        "response": "value",
        "instance": instance or False,
        "wide": True,
        "declared": declared,
        "remarks": remarks,
    }
    if naming:
        options["algorithm"] = naming
    if "" in instance:
        long, options["instance"] = long.rename(columns={"": "instance"}), [name or "instance" for name in instance]
    return long


def _instance_columns(
    frame: pd.DataFrame, options: Mapping[str, Any], unused: list[str], texts: list[str], may_lack: bool
) -> list[str]:
    if options.get("instance") is not None:
        return [require(frame, name) for name in as_tuple(options["instance"])]
    if (column := find(frame, "instance")) is not None:
        return [column]
    unused = [name for name in unused if name != SOURCE]
    by_name = [name for name in unused[:2] if set(vocabulary.words_in(name)) & vocabulary.INSTANCE]
    by_name = [name for name in by_name if set(vocabulary.words_in(name)) <= vocabulary.INSTANCE | vocabulary.FILLER]
    unnamed = [name for name in unused[:1] if vocabulary.INDEX.fullmatch(column_key(name))]
    candidates = [*(name for name in unused if name in texts), *by_name, *unnamed]
    for name in candidates:
        names = to_names(frame[name], "keep")
        if names[names != ""].is_unique:
            return [name]
    if candidates or may_lack:
        return candidates[:1]
    if not options.get("wide") and options.get("algorithm") is None:
        raise no_response(frame)
    raise InputError(
        f"No column names the instance. Give {option('instance')}, or {option('instance', False)} if the rows are runs "
        "on one."
    )


def _check_no_algorithm_column(frame: pd.DataFrame, columns: list[str]) -> None:
    """With algorithms down the rows, the columns are instances, runs or different measurements."""
    for name in columns:
        if vocabulary.ALGORITHM.search(name.casefold()) and "best" not in vocabulary.words_in(name):
            raise InputError(
                f"The column {name!r} seems to name algorithms, and no column is named 'value'. Name the response "
                f"with {option('response')}. If the other columns are instances or runs, give {option('wide', True)} "
                f"and {option('algorithm', name)}. The columns are {listing(map(repr, frame.columns), 20)}."
            )


def _check_repeats(
    frame: pd.DataFrame, instance: list[str], labels: list[str], headers: list[str], certain: bool
) -> None:
    """Rows with the same labels are replicates only if the user says so, and if no heading stands between them."""
    rows = frame[(frame[instance] != "").all(axis=1)]
    rows = rows[~to_names(rows[instance[-1]], "keep").map(vocabulary.may_be_summary).to_numpy(dtype=bool)]
    repeated = rows.duplicated(labels)
    if not repeated.any():
        return
    is_heading = (rows[headers].isna() | (rows[headers] == "")).all(axis=1) & ~rows.duplicated(labels, keep=False)
    if is_heading.any():
        raise InputError(
            f"The instance {str(rows.loc[repeated, instance[-1]].iloc[0])!r} comes again under another heading, "
            "such as "
            f"{str(rows.loc[is_heading, instance[-1]].iloc[-1])!r}. Put the headings in a column of their own, or each "
            "block in its own file."
        )
    if not certain:
        raise no_response(frame)


def _check_no_dimensions(headers: list[str]) -> None:
    """A header of two rows may have dimensions above its algorithms."""
    rests = [_DIMENSION.sub("", name) for name in headers]
    if len(set(rests)) < len(rests) and all(map(_DIMENSION.search, headers)):
        raise InputError(
            f"The columns {listing(map(repr, headers), 4)} seem to name a dimension as well. "
            "Give each dimension its own "
            f"rows, with a column that names it. If each column is an algorithm, give {option('wide', True)}."
        )


def _check_no_description(headers: Sequence[str]) -> None:
    lettered = all(len(name) == 1 for name in headers)  # among A, B and C, the D is no dimension
    if doubtful := [name for name in headers if vocabulary.describes_instance(name) and not lettered]:
        first = doubtful[0]
        raise InputError(
            f"Is each column an algorithm? By name, {listing(map(repr, doubtful), 12)} may describe the instances or "
            f"be a measurement. For each, give {option('ignore', first)}, {option('feature', first)}, "
            f"{option('instance', first)} or {option('response', first)}. If it is the optimum, it can be "
            f"{option('best', first)} of a {option('transform')}. If it is an "
            f"algorithm, give {option('wide', True)} and {option('algorithm', first)}."
        )


def _stack(
    frame: pd.DataFrame, labels: list[str], headers: Mapping[str, str], role: str, notes: list[str]
) -> pd.DataFrame:
    """Row by row. `headers` maps the columns of values to their names. A cell without a value is a gap."""
    cells = pd.Series(frame[list(headers)].to_numpy().ravel())
    long = frame[labels].iloc[np.repeat(np.arange(len(frame)), len(headers))]
    long = long.rename(columns={name: f"{IGNORED}{name}" for name in labels if name in (role, "value")})
    long = long.assign(**{role: np.tile(list(headers.values()), len(frame)), "value": cells.to_numpy()})
    gaps = cells.isna()
    if cells.dtype.kind not in "iuf":
        gaps |= cells.astype(str).str.strip().str.lower().isin(vocabulary.NO_VALUE)
    filled = ~gaps.to_numpy().reshape(len(frame), -1)
    if empty := [name for name, any_value in zip(headers, filled.any(axis=0), strict=True) if not any_value]:
        notes.append(f"{quoted('column', empty)}, without any value")
    if labels and not filled.any(axis=1).all():
        rows = frame.loc[~filled.any(axis=1), labels].astype(str).agg(" ".join, axis=1).str.strip()
        notes.append(f"{quoted('row', rows.tolist())}, without any value")
    return long[filled.ravel()]


def numbers_of(long: pd.DataFrame, column: str, decimal: str | None) -> np.ndarray:
    """The values of a lengthened table, which share one decimal mark. An error names the column that was at fault."""
    separator = long.attrs.get("separator")
    try:
        return to_numbers(long["value"], decimal, separator)
    except InputError:
        for name, cells in long.groupby(column, sort=False)["value"]:
            to_numbers(cells.rename(str(name)), decimal, separator)
        raise
