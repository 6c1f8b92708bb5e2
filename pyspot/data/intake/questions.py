"""Questions about columns that have no role, where guessing could give a confident and wrong answer."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyspot.arrays import Floats, Ints
from pyspot.data.intake import vocabulary
from pyspot.data.intake.columns import IGNORED
from pyspot.data.intake.values import is_text, truth
from pyspot.data.names import column_key, row_name
from pyspot.data.roles import Roles
from pyspot.errors import InputError, counted, listing
from pyspot.options import option

_LEVEL = 0.001  # of the test that the response depends on a column. It is the chance of a needless question.
_MOST_LEVELS = 50  # a column with more, and with no pattern, is a measurement


def combined(frame: pd.DataFrame, columns: Sequence[str], start: Ints | None = None) -> Ints:
    """A code for each combination of these columns, and of the codes `start`."""
    codes = np.zeros(len(frame), dtype=np.intp) if start is None else start
    for name in columns:
        levels, distinct = pd.factorize(frame[name], use_na_sentinel=False)
        codes = _crossed(codes, levels) if len(distinct) > 1 else codes
    return codes


def _crossed(first: Ints, second: Ints) -> Ints:
    return np.asarray(pd.factorize(first * (second.max() + 1) + second)[0])


def _all_distinct(codes: Ints) -> bool:
    return bool(codes.max() + 1 == len(codes))


def check_role_is_absent(frame: pd.DataFrame, unused: Sequence[str], role: str) -> None:
    """No column is named "algorithm" or "instance". Make sure that none has that role under another name."""

    def could_be(name: str) -> bool:
        column = frame[name]
        if not 1 < column.nunique() < len(frame):
            return False
        named_so = vocabulary.ALGORITHM.search(name.casefold())
        return role == "instance" or bool(named_so) or any(map(is_text, column.dropna().head(50)))

    if candidates := [name for name in unused if could_be(name)]:
        raise InputError(
            f"No column is named {role!r}. If {listing(map(repr, candidates), last='or')} names the {role}, say so "
            f"with {option(role)}. If all runs share one {role}, give {option(role, False)}."
        )


def check_replicates(
    frame: pd.DataFrame, roles: Roles, unused: Sequence[str], suspects: Sequence[str], is_wide: bool
) -> list[str]:
    """The rows of a cell are replicates only if nothing says otherwise. `suspects` are known to be no measurements.

    Returns the columns that would be asked about if a run column did not tell the rows apart.
    """
    algorithm, instance = combined(frame, roles.algorithm), combined(frame, roles.instance_key)
    cell = _crossed(algorithm, instance)
    ignored = [name for name in frame.columns if name.startswith(IGNORED)]
    numbers = [name for name in roles.run if column_key(name) not in vocabulary.SEEDS]
    run = combined(frame, roles.run, cell)
    repeated = not _all_distinct(run) and not _all_distinct(combined(frame, ignored, run))
    splitting = [name for name in unused if _names_another_problem(frame[name], instance, cell)]
    # Pooling over an ignored column was asked for, and so is pooling over all that follows from it.
    pooled = combined(frame, [name for name in ignored if 2 * frame[name].nunique() <= len(frame)], cell)
    splitter = _Splitter(frame[roles.response].to_numpy(), algorithm, instance, pooled)
    known = [*suspects, *(unused if numbers and repeated else ())]
    # Where a seed comes again and again, a column such as "time" may hold checkpoints.
    doubtful = [name for name in unused if (roles.run and repeated) or not _is_measurement(name)]
    found = [name for name in doubtful if splitter.splits(frame[name], name in known)]
    if found and numbers and _all_distinct(combined(frame, numbers, cell)):
        # A number that runs through the whole table tells all rows apart, and says nothing about replicates.
        counts_rows = _all_distinct(combined(frame, numbers))
        splitting += [name for name in found if counts_rows and column_key(name) in vocabulary.PROBLEM_SETTING]
    else:
        splitting += found
    if splitting:
        raise _splitting_question(frame, roles, list(dict.fromkeys(splitting)), is_wide)
    if repeated and numbers:
        again = pd.Series(combined(frame, ignored, run)).duplicated().to_numpy()
        raise InputError(
            f"{counted(int(again.sum()), 'run')} {'occurs' if again.sum() == 1 else 'occur'} twice under the same "
            f"number in the column {numbers[0]!r}, first in {row_name(frame.index, again)}. If a file was joined "
            f"twice, remove the copies. If each row is a run of its own, give {option('ignore', numbers[0])}."
        )
    return found


def _is_measurement(name: str) -> bool:
    words = set(vocabulary.words_in(name))
    return bool(words & vocabulary.MEASUREMENT) and not words & {*vocabulary.RUN_SETTING, "max"}


def _names_another_problem(column: "pd.Series[Any]", instance: Ints, cell: Ints) -> bool:
    """Whether algorithms that seem to share an instance ran in different dimensions, or on different functions."""
    if column_key(column.name) not in vocabulary.PROBLEM_SETTING:
        return False
    levels = pd.factorize(column, use_na_sentinel=False)[0]
    return bool(_crossed(instance, levels).max() > instance.max() and _crossed(cell, levels).max() == cell.max())


class _Splitter:
    """Tells a setting that splits the cells from a measurement in which their replicates differ."""

    def __init__(self, values: Floats, algorithm: Ints, instance: Ints, cell: Ints) -> None:
        self._values, self._algorithm, self._instance, self._cell = values, algorithm, instance, cell

    def splits(self, column: "pd.Series[Any]", is_setting: bool) -> bool:
        """Judge by the column's name, by whether its values follow a plan, and by whether the response follows it."""
        words = set(vocabulary.words_in(column.name))
        named_as_setting = bool(words & (vocabulary.PROBLEM_SETTING | vocabulary.RUN_SETTING)) or (
            "max" in words and bool(words & vocabulary.MEASUREMENT)
        )
        levels, distinct = pd.factorize(column, use_na_sentinel=False)
        part = _crossed(self._cell, levels)
        if part.max() == self._cell.max() or 3 * len(distinct) > 2 * len(levels) > 2:
            return False
        planned = self._is_planned(levels, part)
        few = len(distinct) <= _MOST_LEVELS
        if named_as_setting and (planned or few):
            return True
        if is_setting and planned:
            return True
        is_name = few and any(map(is_text, distinct.tolist())) and truth(column) is None
        return (planned or is_name) and self._response_depends_on(levels, part)

    def _is_planned(self, levels: Ints, part: Ints) -> bool:
        """Whether most cells are split, and into the same levels as others of their instance or their algorithm."""
        first_rows = np.unique(part, return_index=True)[1]
        cell = self._cell[first_rows]
        signature = np.bincount(
            cell, np.random.default_rng(0).integers(2**30, size=levels.max() + 1)[levels[first_rows]]
        )
        split = np.bincount(cell) > 1
        if 2 * split.sum() < (np.bincount(self._cell) > 1).sum():
            return False
        row_of_cell = np.unique(self._cell, return_index=True)[1]
        shared = np.zeros(len(split), dtype=bool)
        for owner in (self._algorithm[row_of_cell], self._instance[row_of_cell]):
            alike = _crossed(owner, pd.factorize(signature)[0])
            count = np.bincount(alike)[alike]
            shared |= (count > 1) & (3 * count > 2 * np.bincount(owner, split)[owner])
        return bool(shared[split].mean() > 2 / 3 or len(split) == 1)

    def _response_depends_on(self, levels: Ints, part: Ints) -> bool:
        """F tests on the ranks within cells: for an effect of the levels overall, by algorithm, instance or cell."""
        from scipy import special

        grouped = pd.Series(self._values).groupby(self._cell)
        ranks = np.nan_to_num(grouped.rank().to_numpy() / (grouped.transform("count").to_numpy() + 1) - 0.5)
        total, total_df = ranks @ ranks, len(ranks) - self._cell.max() - 1
        for owner in (np.zeros_like(levels), self._algorithm, self._instance, self._cell):
            group = part if owner is self._cell else _crossed(owner, levels)
            explained, df = (np.bincount(group, ranks) ** 2 / np.bincount(group)).sum(), group.max() - owner.max()
            if total and 0 < df < total_df:
                f = explained / df / max((total - explained) / (total_df - df), 1e-300)
                if special.fdtrc(df, total_df - df, f) < _LEVEL:
                    return True
        return False


def _splitting_question(frame: pd.DataFrame, roles: Roles, columns: list[str], is_wide: bool) -> InputError:
    if len(columns) > 1:  # a study's names of the algorithms follow from its factors
        columns = [name for name in columns if name != "algorithm"]
    described = [f"{name!r} ({listing(frame[name].unique()[:40], 3)})" for name in columns]
    first, named = columns[0], () if is_wide else roles.algorithm  # a wide table's algorithms are its columns
    choices = [
        f"{option('instance', [*roles.instance, *columns])} if it is part of the instance",
        f"{option('family', first)} if it groups related instances",
        f"{option('feature', first)} if it describes them",
        f"{option('algorithm', [*named, first])} if it is part of the algorithm",
        f"{option('where', {first: str(frame[first].iloc[0])})} to keep one value",
        f"{option('run', first)} if it numbers the replicates",
        f"{option('ignore', first)} to pool the rows",
    ]
    return InputError(
        f"Rows with the same algorithm or instance differ in {listing(described)}, so they may not belong together. "
        f"Say what {'each' if len(columns) > 1 else 'it'} is:\n  " + "\n  ".join(choices)
    )
