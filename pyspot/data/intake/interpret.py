"""The steps from a DataFrame as a user has it to a validated long table with its roles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyspot.arrays import Bools, Floats
from pyspot.data.intake import questions, saved, summaries, vocabulary, wide
from pyspot.data.intake.columns import IGNORED, SOURCE, conditions, find, matching, named_like, require
from pyspot.data.intake.direction import is_maximized
from pyspot.data.intake.options import as_tuple
from pyspot.data.intake.outcomes import check_outcomes, finished_runs
from pyspot.data.intake.progress import as_traces
from pyspot.data.intake.values import has_spread, to_numbers
from pyspot.data.names import column_key, label, row_name, to_names
from pyspot.data.roles import Roles
from pyspot.data.status import LARGEST_VALUE, has_failed
from pyspot.data.traces import Traces
from pyspot.errors import InputError, check_choice, counted, listing
from pyspot.options import CASES, option

MAX_ROWS = 20_000_000


@dataclass(frozen=True, eq=False)
class Interpreted:
    """A long table whose response holds numbers and whose labels hold names.

    Attributes:
        failures: marks the runs that failed.
        left_out: phrases that name what is in the source and not in the table.
        options: the user's options together with those that were saved in the header.
    """

    frame: pd.DataFrame
    roles: Roles
    failures: Bools
    left_out: tuple[str, ...]
    options: Mapping[str, Any]
    traces: Traces | None


def interpret(
    frame: pd.DataFrame, given: Mapping[str, Any], references: Sequence[str] = (), traces: Traces | None = None
) -> Interpreted:
    """Account for each column and row, or raise an InputError that asks.

    Args:
        frame: a long or a wide table. It is not modified.
        given: the keywords of `TableOptions`.
        references: columns that a transform will use, such as that of the optimum.
        traces: one for each row, if they come from a store or a log.
    """
    check_choice("case", given.get("case"), (None, *CASES))
    if not len(frame):
        raise InputError("The table has no rows.")
    if len(frame) > MAX_ROWS:
        raise InputError(f"The table has {len(frame):,} rows. The limit is {MAX_ROWS:,}.")
    all_rows, attributes, notes = frame.index, dict(frame.attrs), list(frame.attrs.get("left_out", ()))
    frame, options = saved.restore(_with_plain_header(frame), given)
    frame = _hide_ignored(frame, options, references, notes)
    frame = _as_runs(frame, options, notes)
    frame.attrs = {"separator": attributes.get("separator")}
    roles = _roles(frame, options)
    for name in (roles.response, *roles.labels):
        if not options.get("wide") and (lacking := attributes.get("lacking", {}).get(name)):
            raise InputError(f"The column {name!r} is missing from {lacking}, so the sources are not one table.")
    frame = frame.assign(**{name: to_names(frame[name], "keep") for name in roles.labels})
    if not options.get("only_runs"):
        frame = summaries.without_summaries(frame, roles, options, notes)
    if options.get("case") != "keep":
        frame = frame.assign(**{name: to_names(frame[name], options.get("case")) for name in roles.labels})
    frame = frame.assign(**{roles.response: _numbers(frame, roles, options, notes)})

    used = {
        roles.response,
        *roles.labels,
        *roles.run,
        *(require(frame, name) for name in as_tuple(options.get("success"))),
    }
    unused = [name for name in _visible(frame) if name not in used and column_key(name) not in vocabulary.BOOKKEEPING]
    unused = [name for name in unused if not vocabulary.INDEX.fullmatch(column_key(name))]
    for role, columns in (("instance", roles.instance_key), ("algorithm", roles.algorithm)):
        if not columns and options.get(role) is None:
            questions.check_role_is_absent(frame, unused, role)
    failures = has_failed(finished_runs(frame, roles, options), frame[roles.response].to_numpy())
    if traces is not None:
        traces = traces.take(all_rows.get_indexer(frame.index)) if roles.response == "value" else None
    elif (progress := as_traces(frame, roles, unused, failures)) is not None:
        earlier = counted(len(frame) - len(progress[0]), "earlier row")
        notes.append(f"from the count of runs {earlier}, read as the progress of those runs")
        frame, failures, traces = progress
    check_outcomes(frame, unused)
    remarks = [name for name in options.get("remarks", ()) if name in unused]
    if pooled := questions.check_replicates(
        frame, roles, unused, [*remarks, *options["settings"]], bool(options.get("wide"))
    ):
        notes.append(f"{summaries.quoted('column', pooled)}, over whose values the runs are pooled")
    if remarks := [name for name in remarks if name != SOURCE]:
        notes.append(summaries.quoted("text column", remarks))
    return Interpreted(frame.reset_index(drop=True), roles, failures, tuple(notes), options, traces)


def _visible(frame: pd.DataFrame) -> list[str]:
    return [name for name in frame.columns if not name.startswith(IGNORED)]


def with_index_as_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """An index of names becomes a column. A reader's index of row numbers, and pandas' own, stay."""
    if frame.attrs.get("numbered") or not (any(frame.index.names) or frame.index.dtype.kind == "O"):
        return frame
    names = [name or (f"Unnamed: {level}" if level else "") for level, name in enumerate(frame.index.names)]
    return frame.reset_index(names=names, drop=any(name in frame.columns for name in names))


def _with_plain_header(frame: pd.DataFrame) -> pd.DataFrame:
    """Text for a header, and as columns what an index of names holds."""
    if isinstance(frame.columns, pd.MultiIndex):
        varying = [
            level for level in range(frame.columns.nlevels) if frame.columns.get_level_values(level).nunique() > 1
        ]
        parts = ([label(name[level]) for level in varying or [-1]] for name in frame.columns)
        frame = frame.set_axis(
            [" ".join(p for p in words if p and not p.startswith("Unnamed:")) for words in parts], axis=1
        )
    frame = with_index_as_columns(frame)
    headers = [label(name) for name in frame.columns]
    # Only the first column without a name can be the one that names the instances.
    nameless = [place for place, name in enumerate(headers) if not name]
    for place in nameless[1:]:
        headers[place] = f"Unnamed: {place}"
    return frame.set_axis(headers, axis=1)


def _hide_ignored(
    frame: pd.DataFrame, options: Mapping[str, Any], references: Sequence[str], notes: list[str]
) -> pd.DataFrame:
    ignored = [require(frame, name) for name in as_tuple(options.get("ignore"))]
    roles = ("response", "algorithm", "instance", "feature", "family", "run", "success")
    named = {find(frame, name) for role in roles for name in as_tuple(options.get(role))}
    if both := [name for name in ignored if name in named]:
        raise InputError(f"The column {both[0]!r} was given a role, and also to {option('ignore')}.")
    hidden = [require(frame, name) for name in references]
    hidden += [
        name for role in ("algorithm", "instance") if options.get(role) is False for name in named_like(frame, [role])
    ]
    if ignored:
        notes.append(f"{summaries.quoted('column', ignored)}, as asked")
    return frame.rename(columns={name: IGNORED + name for name in (*ignored, *hidden) if name not in named})


def _as_runs(frame: pd.DataFrame, options: dict[str, Any], notes: list[str]) -> pd.DataFrame:
    """One row for each wanted run, or for its summary. `options` are brought up to date."""
    means = named_like(frame, vocabulary.MEAN)
    is_long = (
        options.get("algorithm")
        or find(frame, "algorithm")
        or (SOURCE in frame and named_like(frame, vocabulary.SPREAD))
    )
    if len(means) == 1 and is_long and not (options.get("wide") or "response" in options or find(frame, "value")):
        options["response"] = means[0]
    is_wide = wide.is_wide(frame, options)
    named = [
        require(frame, name)
        for role in ("algorithm", "instance", "feature", "family")
        for name in as_tuple(options.get(role))
    ]
    texts = [name for name in _visible(frame) if frame.columns.is_unique and wide.holds_text(frame[name].iloc[:100])]
    labels = dict.fromkeys([*named, *named_like(frame, ["algorithm", "instance", *vocabulary.RUN_NUMBERS]), *texts])
    if not options.get("only_runs") and frame.columns.is_unique:
        frame = summaries.fill_merged(
            frame, [name for name in labels if name != SOURCE and column_key(name) not in ("status", "message")]
        )

    wanted = conditions(options.get("where", {}))
    # In a wide table, the column "algorithm" is yet to be made.
    later = {name: values for name, values in wanted.items() if is_wide and name == "algorithm" and name not in frame}
    frame = _chosen_rows(frame, {name: values for name, values in wanted.items() if name not in later}, notes)
    frame = summaries.only_means(frame, [name for name in texts if name not in named and name != "algorithm"], notes)
    if is_wide:
        return _chosen_rows(wide.lengthen(frame, options, notes), later, notes)
    if find(frame, options.get("response", "value")) is None and "response" not in options:
        raise wide.no_response(frame)
    return frame


def _chosen_rows(frame: pd.DataFrame, wanted: Mapping[str, list[Any]], notes: list[str]) -> pd.DataFrame:
    if not wanted:
        return frame
    rows = matching(frame, wanted)
    kept = listing(f"{name} is {listing(values, last='or')}" for name, values in wanted.items())
    notes.append(f"{counted(int((~rows).sum()), 'row')}, to keep those where {kept}")
    return frame[rows]


def _roles(frame: pd.DataFrame, options: Mapping[str, Any]) -> Roles:
    def columns(role: str, usual: str | None = None) -> tuple[str, ...]:
        if options.get(role) is None and usual is not None:
            return as_tuple(find(frame, usual))
        return tuple(dict.fromkeys(require(frame, name) for name in as_tuple(options.get(role))))

    response = require(frame, options.get("response", "value"))
    features, family = columns("feature"), columns("family")
    if len(family) > 1:
        raise InputError(f"{option('family')} takes one column.")
    given = {name for role in ("algorithm", "instance", "run") for name in columns(role)}
    algorithm, instance = (
        columns(role) if role in options else tuple(name for name in columns(role, role) if name not in given)
        for role in ("algorithm", "instance")
    )
    if options.get("algorithm") is None and not algorithm and isinstance(frame.index, pd.MultiIndex):
        others = [name for name in _visible(frame) if vocabulary.ALGORITHM.search(name.casefold())]
        if not others and SOURCE in frame and SOURCE not in (*given, *features, *family):
            algorithm = (SOURCE,)
    taken = [response, *algorithm, *dict.fromkeys((*instance, *features, *family)), *columns("run")]
    if twice := [name for name in taken if taken.count(name) > 1] or [name for name in family if name in features]:
        raise InputError(f"The column {twice[0]!r} was given two roles.")
    run = (*columns("run"), *named_like(frame, vocabulary.RUN_NUMBERS | vocabulary.SEEDS, taken))
    maximize = is_maximized(frame, options, response, taken)
    return Roles(response, algorithm, instance, features, family[0] if family else None, run, maximize)


def _numbers(frame: pd.DataFrame, roles: Roles, options: Mapping[str, Any], notes: list[str]) -> Floats:
    column = frame[roles.response]
    if options.get("wide"):
        header = next(name for name in ("column", "algorithm", "instance") if name in (*roles.run, *roles.labels))
        values = wide.numbers_of(frame, header, options.get("decimal"))
    else:
        values = to_numbers(column, options.get("decimal"), frame.attrs.get("separator"))
    if np.isnan(values).all() and not named_like(frame, ["status"]):
        raise InputError(f"The column {roles.response!r} has no values.")
    if has_spread(column):
        notes.append("what follows ± or stands in brackets, taken as the standard deviations beside the means")
    huge = np.isfinite(values) & (np.abs(values) > LARGEST_VALUE)
    if huge.any() and not named_like(frame, ["status"]) and not options.get("failed"):
        raise InputError(
            f"Column {roles.response!r}, {row_name(frame.index, huge)}: the value is beyond the limit of "
            f"{LARGEST_VALUE:g}. If it stands for a failed run, give {option('failed')}."
        )
    return values
