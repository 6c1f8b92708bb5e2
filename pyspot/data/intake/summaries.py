"""Rows and columns that hold statistics of the others, and are therefore no runs."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyspot.arrays import Bools, Floats
from pyspot.data.intake import vocabulary
from pyspot.data.intake.columns import SOURCE, named_like
from pyspot.data.intake.values import printed
from pyspot.data.names import column_key, row_name, to_names
from pyspot.data.roles import Roles
from pyspot.errors import InputError, counted, listing
from pyspot.options import option

_STATISTICS = vocabulary.MEAN | vocabulary.SPREAD | vocabulary.OTHER_STATISTICS


def quoted(noun: str, names: Iterable[str]) -> str:
    """Rows or columns by name, for a sentence."""
    shown = [repr(name) if name else "without a name" for name in dict.fromkeys(names)]
    return f"the {noun}{'s' if len(shown) > 1 else ''} {listing(shown)}"


def _split(name: str, words: frozenset[str]) -> tuple[str, str]:
    """A name such as "JADE std" or "mean(JADE)" as its subject and its statistic, which may be empty."""
    pattern = "|".join(sorted(map(re.escape, words | {"std dev", "std. dev", "st. dev"}), key=len, reverse=True))
    last = re.fullmatch(rf"(?i)(.+?)[\s_.\-:/(\[]+({pattern})[.)\]]*", name)
    first = re.fullmatch(rf"(?i)({pattern})[\s_.\-:/(\[]+(.+?)[)\]]?", name)
    if last:
        return last[1].strip(" _-:"), column_key(last[2]).replace("stdev", "stddev")
    return (first[2].strip(" _-:"), column_key(first[1])) if first else (name, "")


def chosen_statistic(names: Sequence[str], response: str | None, notes: list[str], noun: str) -> dict[str, str]:
    """Of names such as "JADE mean" and "JADE std", those to keep, each with the name of its subject.

    The means are kept, or the statistic that `response` names.
    """
    wanted = frozenset([column_key(response)]) if response else vocabulary.MEAN
    parts = {name: _split(name, _STATISTICS | wanted) for name in names if not vocabulary.is_summary(name)}
    statistics_of: dict[str, set[str]] = {}
    for subject, statistic in parts.values():
        statistics_of.setdefault(subject, set()).add(statistic)
    several = [statistics for statistics in statistics_of.values() if len(statistics) > 1]
    if len(several) > 1 and not any(statistics & (wanted | {""}) for statistics in several) and noun == "column":
        found = sorted(several[0])
        raise InputError(
            f"Each algorithm has the columns {listing(map(repr, found))}. "
            f"Choose one, as in {option('response', found[0])}."
        )
    kept = {}
    for name in names:
        subject, statistic = parts.get(name, (name, ""))
        siblings = statistics_of.get(subject, set())
        if siblings & wanted and (response or siblings & (_STATISTICS - wanted)):
            if statistic in wanted:
                kept[name] = subject
        elif not (statistic in vocabulary.SPREAD and "" in siblings) and not response:
            kept[name] = name
    if others := [name for name in names if name not in kept]:
        notes.append(f"{quoted(noun, others)}, since the {response or 'mean'} is compared")
    return kept


def fill_merged(frame: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """Repeat a label that stands only in the first row of each of its blocks, as merged cells leave it."""
    blank = {name: _blank(frame[name]) for name in columns}
    for name, gaps in blank.items():
        if not gaps.any() or gaps[0]:
            continue
        continued = gaps & np.any([~other for other in blank.values()], axis=0)
        heads = ~gaps & np.append(continued[1:], False)
        if heads.any() and all(map(vocabulary.may_be_summary, frame[name][~gaps & ~heads].astype(str).unique())):
            frame = frame.assign(**{name: frame[name].mask(continued).ffill()})
    return frame


def _blank(column: "pd.Series[Any]") -> Bools:
    return (column.isna() | (column == "")).to_numpy(dtype=bool)


def only_means(frame: pd.DataFrame, columns: Sequence[str], notes: list[str]) -> pd.DataFrame:
    """Where one of these columns says "Mean" or "Std" for each row, the rows of the means."""
    for name in columns:
        if not any(column_key(cell) in vocabulary.MEAN for cell in frame[name].iloc[:20]):
            continue
        names = to_names(frame[name], "keep")
        keys = {text: column_key(text) for text in names.unique()}
        others = [text for text, key in keys.items() if key not in vocabulary.MEAN]
        if set(keys.values()) & (_STATISTICS - vocabulary.MEAN) and all(
            keys[text] in _STATISTICS or not text or vocabulary.may_be_summary(text) for text in others
        ):
            notes.append(f"{quoted('row', others)}, since the mean is compared")
            return frame[~names.isin(others).to_numpy()].drop(columns=name)
    return frame


def without_summaries(frame: pd.DataFrame, roles: Roles, options: Mapping[str, Any], notes: list[str]) -> pd.DataFrame:
    """The long table without totals, averages and remarks. Its label columns hold names."""
    wide = bool(options.get("wide"))
    if len(roles.instance) == 1 and wide:
        (name,) = roles.instance
        subjects = chosen_statistic(frame[name].unique().tolist(), None, notes, "row")
        frame = frame[frame[name].isin(list(subjects))].assign(**{name: lambda rows: rows[name].map(subjects)})
    frame = _without_unlabelled(frame, roles, notes, wide)
    for name in roles.run:
        frame = _without_unnumbered(frame, roles, name, notes)
        if frame[name].dtype.kind not in "iuf":
            texts = frame[name].astype(str)
            found = [text for text in texts[~texts.str.isdecimal()].unique() if vocabulary.may_be_summary(str(text))]
            frame = _without(frame, name, found, "row", notes)
    for name in roles.instance_key:
        labels = [text for text in frame[name].unique() if not text.isdecimal() and vocabulary.may_be_summary(text)]
        found = [text for text in labels if _is_summary_row(frame, roles, name, text, labels, wide)]
        frame = _without(frame, name, found, "row", notes)
    for name in roles.algorithm:
        labels = [text for text in frame[name].unique() if vocabulary.may_be_summary(text)]
        labels = [text for text in labels if text not in options.get("declared", ())]
        found = [text for text in labels if _is_summary_column(frame, roles, name, text, labels, wide)]
        frame = _without(frame, name, found, "column" if wide else "row", notes)
    return frame


def _without_unnumbered(frame: pd.DataFrame, roles: Roles, column: str, notes: list[str]) -> pd.DataFrame:
    """Rows without a run number are summaries if they hold a statistic of their cell's numbered rows."""
    blank = _blank(frame[column])
    if not 0 < 3 * blank.sum() <= len(frame) or not _is_statistic_of(
        frame, roles.response, blank, ~blank, roles.labels
    ):
        return frame
    notes.append(f"{counted(int(blank.sum()), 'summary row')} without a number in the column {column!r}")
    return frame[~blank]


def _without(frame: pd.DataFrame, column: str, labels: list[str], noun: str, notes: list[str]) -> pd.DataFrame:
    if not labels:
        return frame
    notes.append(quoted(f"summary {noun}", labels))
    return frame[~frame[column].isin(labels)]


def _is_logged_run(frame: pd.DataFrame, roles: Roles, rows: Bools) -> bool:
    """A summary has no status, seed or run number of its own."""
    columns = [*named_like(frame, ["status"]), *(name for name in roles.run if name != "column")]
    return any(
        not _blank(frame[name])[rows].any() and not frame[name][rows].astype(str).map(vocabulary.may_be_summary).any()
        for name in columns
    )


def _is_summary_row(frame: pd.DataFrame, roles: Roles, column: str, text: str, labels: list[str], wide: bool) -> bool:
    rows, data = (frame[column] == text).to_numpy(), ~frame[column].isin(labels).to_numpy()
    if not data.any() or _is_logged_run(frame, roles, rows):
        return False
    at_the_foot = wide and not data[np.flatnonzero(rows)[-1] :].any()
    if vocabulary.is_summary(text) or at_the_foot or column_key(text) == "all":
        return True
    return _is_statistic_of(frame, roles.response, rows, data, roles.algorithm)


def _is_summary_column(
    frame: pd.DataFrame, roles: Roles, column: str, text: str, labels: list[str], wide: bool
) -> bool:
    rows, data = (frame[column] == text).to_numpy(), ~frame[column].isin(labels).to_numpy()
    if not data.any() or (not wide and _is_logged_run(frame, roles, rows)):
        return False
    if _is_statistic_of(frame, roles.response, rows, data, roles.instance_key):
        return True
    could_be_a_method = column_key(text) in ("mean", "average", "avg", "sd") or not vocabulary.is_summary(text)
    if not could_be_a_method or (wide and column_key(text) in ("all", "rank", "count")):
        return True
    if wide:
        raise InputError(
            f"Is the column {text!r} a summary or an algorithm? It is not the mean, sum or best of the others. Give "
            f"{option('ignore', text)}. If it is an algorithm, give "
            f"{option('wide', True)} and {option('algorithm', text)}."
        )
    return False


def _is_statistic_of(frame: pd.DataFrame, response: str, rows: Bools, data: Bools, within: Sequence[str]) -> bool:
    """Whether the `rows` hold, to their printed digits, the mean, sum, median or an extreme of the `data` rows."""
    values, units = _printed(frame[response])
    key = frame.groupby(list(within), sort=False).ngroup().to_numpy() if within else np.zeros(len(frame), dtype=np.intp)
    grouped = pd.Series(values[data]).groupby(key[data])
    unit = units[rows] + pd.Series(units[data]).groupby(key[data]).median().reindex(key[rows]).to_numpy()
    for statistic in ("mean", "sum", "median", "min", "max", "std"):
        expected = grouped.agg(statistic).reindex(key[rows]).to_numpy()
        if (np.abs(values[rows] - expected) <= 0.51 * unit + 1e-9 * np.abs(expected)).all():
            return True
    return False


def _printed(column: "pd.Series[Any]") -> tuple[Floats, Floats]:
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    values, units = np.array([printed(cell) for cell in distinct]).T
    return values[codes], units[codes]


def _without_unlabelled(frame: pd.DataFrame, roles: Roles, notes: list[str], wide: bool) -> pd.DataFrame:
    """A row that lacks a label is a remark, a standard deviation or a summary. Otherwise the label was forgotten."""
    blank = {name: _blank(frame[name]) for name in roles.labels}
    lacking = np.any(list(blank.values()), axis=0) if blank else np.zeros(len(frame), dtype=bool)
    if not lacking.any():
        return frame
    cells = frame[roles.response].astype(str).str.strip()
    explained = _blank(frame[roles.response]) | cells.str.match(r"[(±]").to_numpy(dtype=bool, na_value=False)
    for name in roles.labels:  # as in "Total" under the algorithms, and nothing under the instances
        explained[lacking] |= (
            frame[name][lacking].map(lambda text: vocabulary.is_summary(text) or text == "All").to_numpy(dtype=bool)
        )
    source = frame.index.codes[0] if isinstance(frame.index, pd.MultiIndex) else np.zeros(len(frame))
    later_runs = pd.Series(~lacking[::-1]).groupby(source[::-1]).cumsum().to_numpy()[::-1]
    nameless = np.all(
        [blank[name] for name in (roles.instance_key if wide else roles.labels) if name != SOURCE], axis=0
    )
    explained |= nameless & (later_runs == 0) & (~lacking).any()
    doubtful = lacking & ~explained
    if doubtful.any():
        within = [name for name in roles.labels if not blank[name][doubtful].any()]
        if lacking.all() or not _is_statistic_of(frame, roles.response, doubtful, ~lacking, within):
            name = next(name for name in roles.labels if blank[name][doubtful].any())
            raise InputError(
                f"Column {name!r}, {row_name(frame.index, doubtful & blank[name])}: the run has a value but no name. "
                "Fill it in, or remove the row."
            )
    count = frame.index[lacking].nunique()
    others = f" and {count - 1:,} more like it" if count > 1 else ""
    notes.append(f"{row_name(frame.index, lacking)}{others}, a summary or a remark without a name")
    return frame[~lacking]
