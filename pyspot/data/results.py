"""A validated table of runs that knows its columns' roles, its direction and its scale."""

import copy
import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from pyspot.arrays import Bools, Floats, Ints
from pyspot.data import transforms
from pyspot.data.cells import Cells, check_size
from pyspot.data.factors import Factors
from pyspot.data.intake import columns
from pyspot.data.intake.values import FAILURE_COLUMNS, marked_failed, to_numbers
from pyspot.data.names import column_key, to_names
from pyspot.data.transforms import Transform
from pyspot.document import Table, spreadsheet_safe
from pyspot.errors import InputError, check_choice, counted, listing

MAX_ROWS = 20_000_000
# In a written file these prefixes and the column `direction` carry the roles, so that it needs no flags.
FACTOR, FEATURE = "factor:", "feature:"

Reference = str | float | Mapping[Any, float] | None


class Results:
    """One row per run. Column names match whatever their case or spacing.

    Args:
        frame: a long table, or a wide one with a column per algorithm. It is not modified.
        response, algorithm, instance: the columns, if not named "value", "algorithm" and "instance". Several
            algorithm columns are factors. `False` says that there is one algorithm, or one instance.
        feature: columns that describe the instances, such as their size. Instances are nested in them.
        family: the column that groups related instances. Families are then the unit that is sampled.
        maximize: whether higher values are better.
        failed: "drop" or "worst": what to do with runs that failed, timed out or are infinite.
        ok: the entries of the column "status" that mean a finished run, if they are not the usual words.
        case: "fold" or "keep", for names that differ only in case.
        wide: whether the table is wide, if that is not obvious.
        decimal: "." or ",", for numbers held as text.
    """

    def __init__(
        self,
        frame: pd.DataFrame,
        *,
        response: str | None = None,
        algorithm: columns.Column | Sequence[str] = None,
        instance: columns.Column = None,
        feature: str | Sequence[str] = (),
        family: str | None = None,
        maximize: bool | None = None,
        failed: str | None = None,
        ok: Sequence[str] = (),
        case: str | None = None,
        wide: bool = False,
        decimal: str | None = None,
    ) -> None:
        check_choice("choice for failed runs", failed, (None, "drop", "worst"))
        check_choice("case", case, (None, "fold", "keep"))
        if not len(frame):
            raise InputError("The table has no rows.")
        if len(frame) > MAX_ROWS:
            raise InputError(f"The table has {len(frame):,} rows. The limit is {MAX_ROWS:,}.")
        frame, marked = _plain_columns(frame)
        self.features = tuple(columns.require(frame, name) for name in _names(feature)) or marked[FEATURE]
        self.family = None if family is None else columns.require(frame, family)
        described = [*self.features, *filter(None, [self.family])]
        if wide or (response is None and not algorithm and not columns.find(frame, "value")):
            frame, instance = columns.lengthen(frame, instance, described, wide, decimal)
            response, algorithm = "value", "algorithm"
        self.response = columns.require(frame, response or "value")
        self.instance = columns.optional(frame, "instance", instance)
        self.algorithm = tuple(columns.require(frame, name) for name in _names(algorithm))
        if algorithm is not False and not self.algorithm:
            self.algorithm = marked[FACTOR] or _names(columns.find(frame, "algorithm"))
        labels = [*self.algorithm, *filter(None, [self.instance]), *described]
        roles = [self.response, *labels]
        if twice := [name for name in roles if roles.count(name) > 1]:
            raise InputError(f"The column {twice[0]!r} was given two roles.")
        if self.instance is None and instance is None:
            columns.check_nothing_overlooked(frame, roles, "instance")
        if not self.algorithm and algorithm is None:
            columns.check_nothing_overlooked(frame, roles, "algorithm")

        self.maximize = _direction(frame, maximize)
        self.failed = failed
        self.transform: Transform | None = None
        self.provenance: Mapping[str, Any] = {}
        self._decimal = decimal
        self.frame, self.failures = self._validated(frame, labels, ok, case)

    def _validated(
        self, frame: pd.DataFrame, labels: list[str], ok: Sequence[str], case: str | None
    ) -> tuple[pd.DataFrame, Bools]:
        values = to_numbers(frame[self.response], self._decimal, frame.attrs.get("separator"))
        failures = np.isinf(values)
        for name, column in frame.items():
            if column_key(name) in ("status", *FAILURE_COLUMNS) and name not in (self.response, *labels):
                failures |= marked_failed(column, ok)
        kept = failures | ~np.isnan(values)  # an empty cell means the same as an absent row
        if not kept.any():
            raise InputError(f"The column {self.response!r} has no values.")
        if np.abs(values[kept & ~failures]).max(initial=0) > 1e100:
            row = frame.index[int(np.argmax(kept & ~failures & (np.abs(values) > 1e100)))]
            raise InputError(
                f"Column {self.response!r}, row {row}: the value is beyond the limit of 1e100. "
                "If it stands for a failed run, write 'failed'."
            )
        frame = frame.copy()
        frame[self.response] = values
        frame = frame if kept.all() else frame.loc[kept].copy()
        for name in labels:
            frame[name] = names = to_names(frame[name], case)
            if (names == "").any():
                raise InputError(f"Column {name!r}, row {(names == '').idxmax()}: the run has a value but no name.")
        return frame.reset_index(drop=True), failures[kept]

    def _replace(self, **attributes: Any) -> Self:
        other = copy.copy(self)
        vars(other).pop("cells", None)
        vars(other).update(attributes)
        return other

    def with_failed(self, choice: str) -> Self:
        """The same results, with failed runs dropped ("drop") or counted as worst ("worst")."""
        check_choice("choice for failed runs", choice, ("drop", "worst"))
        return self._replace(failed=choice)

    def subset(self, rows: Any) -> Self:
        """The runs that a boolean mask over `frame` selects."""
        mask = np.asarray(rows, dtype=bool)
        if not mask.any():
            raise InputError("No run is left.")
        transform = self.transform and self.transform.subset(mask)
        other = self._replace(frame=self.frame[mask].reset_index(drop=True), failures=self.failures[mask])
        vars(other).pop("codes", None)
        other.transform = transform
        return other

    @cached_property
    def codes(self) -> tuple[Factors, Factors]:
        """The algorithm and the instance of each run."""
        nested = [*self.features, *filter(None, [self.family, self.instance])]
        return Factors.of(self.frame, self.algorithm), Factors.of(self.frame, nested)

    @cached_property
    def cells(self) -> Cells:
        """The runs as a table of instances by algorithms, after the choice for failed runs."""
        for name in self.algorithm:  # before a million ids are sorted
            check_size(1, self.frame[name].nunique(), len(self.frame), [name])
        values, used = self.finished_values(), self.used
        if self.failures.any():
            if self.failed is None or self.failures.all():
                raise self._failure_error()
            if self.failed == "worst":
                values = transforms.count_as_worst(values, self._instance_codes(), self.maximize, self.transform)
        source = self if used.all() else self.subset(used)
        return Cells.of(
            source.frame, values[used], *source.codes, self.features, self.family, self.instance, self.maximize
        )

    @property
    def used(self) -> Bools:
        """The rows of `frame` that `cells` holds."""
        return ~self.failures if self.failed == "drop" else np.ones(len(self.frame), dtype=bool)

    def _failure_error(self) -> InputError:
        if self.failures.all():
            return InputError("Every run failed, so there is nothing to analyse.")
        algorithms = self.codes[0]
        counts = np.bincount(algorithms.codes[self.failures], minlength=len(algorithms.labels))
        where = listing(f"{count} of {name}" for name, count in zip(algorithms.labels, counts, strict=True) if count)
        return InputError(
            f"{counted(int(self.failures.sum()), 'run')} failed, timed out or had no finite value ({where}). "
            "Dropping them favours the algorithm that fails, so choose: --failed worst or --failed drop "
            "(in Python, failed='worst' or failed='drop')."
        )

    def finished_values(self) -> Floats:
        """The response, with NaN for failed runs."""
        return np.where(self.failures, np.nan, self.frame[self.response].to_numpy())

    def _instance_codes(self) -> Ints:
        return self.codes[1].codes

    def _transformed(self, values: Floats, name: str, description: str, maximize: bool, offset: float = 0.0) -> Self:
        if self.transform:
            raise InputError(f"These results are already transformed ({self.transform.description}).")
        frame = self.frame.copy()
        frame[self.response] = values
        transform = Transform(name, description, offset, self.finished_values())
        return self._replace(frame=frame, transform=transform, maximize=maximize)

    def log(self, offset: float = 0.0) -> Self:
        """The natural logarithm of the response plus `offset`. Differences become ratios."""
        description = f"log({self.response} + {offset:g})" if offset else f"log({self.response})"
        values = transforms.log(self.finished_values(), offset)
        return self._transformed(values, "log", description, self.maximize, offset)

    def rank(self) -> Self:
        """Each run's rank among all runs on its instance. The best has rank 1."""
        values = transforms.rank(self.finished_values(), self._instance_codes(), self.maximize)
        return self._transformed(values, "rank", f"rank of {self.response} within the instance", False)

    def relative_error(self, best: Reference = None) -> Self:
        """|x - best| / |best|. `best` is a column, a number or a mapping from instances; by default the best seen."""
        return self._error("relative-error", "relative error", best, None)

    def scale_invariant_error(self, best: Reference = None, worst: Reference = None) -> Self:
        """(x - best) / (worst - best), with `best` and `worst` given as for `relative_error`."""
        return self._error("scale-invariant", "scale-invariant error", best, worst)

    def _error(self, name: str, words: str, best: Reference, worst: Reference) -> Self:
        values = transforms.error(
            self.finished_values(),
            self.codes[1],
            self.maximize,
            self._reference(best),
            self._reference(worst),
            relative=name == "relative-error",
        )
        against = "the best value seen" if best is None else "the known optimum"
        return self._transformed(values, name, f"{words} of {self.response} against {against}", False)

    def _reference(self, given: Reference) -> Floats | None:
        if given is None:
            return None
        if isinstance(given, str):
            column = self.frame[columns.require(self.frame, given)]
            return to_numbers(column, self._decimal, self.frame.attrs.get("separator"))
        if isinstance(given, Mapping) and self.instance:
            return np.asarray(self.frame[self.instance].map({str(key): own for key, own in given.items()}), dtype=float)
        return np.full(len(self.frame), given, dtype=float)

    @property
    def log_offset(self) -> float | None:
        """What was added before the log, or None if the values are no logs."""
        return self.transform.offset if self.transform and self.transform.name == "log" else None

    @property
    def scale(self) -> str:
        """What the numbers measure, for labels."""
        return self.transform.description if self.transform else self.response

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Write a file that `read_results` and the command line read back without flags."""
        frame = self.frame.assign(direction="maximize") if self.maximize else self.frame
        frame = frame.assign(direction="minimize") if "direction" in frame and not self.maximize else frame
        names = {self.response: "value"} | ({self.instance: "instance"} if self.instance else {})
        names |= {name: FEATURE + name for name in self.features}
        names |= {name: FACTOR + name for name in self.algorithm if name != "algorithm"}
        clashes = [new for old, new in names.items() if old != new and new in frame and new not in names]
        if self.failures.any() and not columns.find(frame, "status"):
            frame = frame.assign(status=np.where(self.failures, "failed", "ok"))
        names |= {name: f"{name} (unused)" for name in clashes}
        spreadsheet_safe(frame.rename(columns=names)).to_csv(path, index=False)

    def _preview(self) -> Table:
        algorithms, instances = (len(factors.labels) for factors in self.codes)
        title = f"{counted(len(self.frame), 'run')} of {counted(algorithms, 'algorithm')} on "
        title += f"{counted(instances, 'instance')}; {'maximize' if self.maximize else 'minimize'} {self.scale}"
        failures = int(self.failures.sum())
        return Table(title, self.frame, f"{counted(failures, 'run')} failed." if failures else "", most=10)

    def __len__(self) -> int:
        return len(self.frame)

    def __repr__(self) -> str:
        return self._preview().to_text()

    def _repr_html_(self) -> str:
        return self._preview().to_html()


def _names(given: columns.Column | Sequence[str]) -> tuple[str, ...]:
    return () if not given else (given,) if isinstance(given, str) else tuple(given)


def _plain_columns(frame: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, tuple[str, ...]]]:
    """Text headers without the role prefixes, and the columns that had each prefix."""
    if any(frame.index.names) or frame.index.dtype.kind == "O":
        names = [name or "" for name in frame.index.names]
        frame = frame.reset_index(names=names, drop=any(name in frame.columns for name in names))
    headers = [str(name).strip() for name in frame.columns]
    marked = {p: tuple(name.removeprefix(p) for name in headers if name.startswith(p)) for p in (FACTOR, FEATURE)}
    return frame.set_axis([name.removeprefix(FACTOR).removeprefix(FEATURE) for name in headers], axis=1), marked


def _direction(frame: pd.DataFrame, maximize: bool | None) -> bool:
    column = columns.find(frame, "direction")
    words = {column_key(word) for word in frame[column].dropna().unique()} - {""} if column else set()
    if words == {"maximize", "minimize"}:
        raise InputError(f"The column {column!r} says both maximize and minimize. Analyse the two parts separately.")
    return words == {"maximize"} if maximize is None else bool(maximize)
