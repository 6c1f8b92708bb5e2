"""A validated table of runs that knows its columns' roles, its direction and its scale."""

import copy
import os
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Self, Unpack

import numpy as np
import pandas as pd

from pyspot.arrays import Bools, Floats
from pyspot.data import budgets, failures, transforms
from pyspot.data.budgets import Budget
from pyspot.data.cells import Cells, algorithm_names, check_size, instance_names
from pyspot.data.factors import Factors
from pyspot.data.intake import Interpreted, TableOptions, interpret, saved, vocabulary
from pyspot.data.intake.columns import named_like, require
from pyspot.data.intake.values import to_numbers
from pyspot.data.names import label
from pyspot.data.roles import Roles
from pyspot.data.status import has_failed
from pyspot.data.traces import Traces
from pyspot.data.transforms import Transform
from pyspot.document import Table, spreadsheet_safe
from pyspot.errors import InputError, check_number, counted, listing
from pyspot.keywords import takes
from pyspot.options import option

Reference = str | float | Mapping[Any, float] | None


class Results:
    """One row per run: the table that every analysis takes.

    It never changes. Each method returns new results.

    Attributes:
        frame: the long table.
        roles: what its columns are.
        failures: for each row, whether the run failed.
        failed: the user's choice for those runs, or None.
        left_out: phrases that name what the source held besides.
        traces: each run's best value so far, or None if the source has only final values.

    Examples:
        >>> table = pd.DataFrame({"graph": ["g1", "g2"], "tabu": [212, 198], "anneal": [230, 205]})
        >>> Results(table).summary()
        'Read 2 algorithms (anneal and tabu), 2 instances and 4 runs. Lower value is better.'
    """

    frame: pd.DataFrame
    roles: Roles
    failures: Bools
    failed: str | None
    cutoff: float | None
    precision: float | None
    transform: Transform | None
    left_out: tuple[str, ...]
    provenance: Mapping[str, Any]
    traces: Traces | None
    budget: str | None
    name: str = ""  # of the files
    ended_early: tuple[str, ...] = ()  # after `at`, the algorithms with runs that had stopped before that budget
    _options: Mapping[str, Any]

    @takes(TableOptions)
    def __init__(self, frame: pd.DataFrame, **options: Unpack[TableOptions]) -> None:
        """Take a DataFrame. `read_results` takes files too.

        Args:
            frame: a long table, or a wide one with a column per algorithm. It is not modified.

        Raises:
            InputError: if the meaning of a column or a row is in doubt. The message names the keyword that settles it.
        """
        vars(self).update(vars(self.of(interpret(frame, options))))

    @classmethod
    def of(cls, table: Interpreted, provenance: Mapping[str, Any] | None = None) -> Self:
        """Hold a table that has been interpreted, and where its runs came from."""
        results, options = cls.__new__(cls), table.options
        results.frame, results.roles, results.failures = table.frame, table.roles, table.failures
        results.left_out, results.provenance, results._options = table.left_out, provenance or {}, options
        results.traces, results.budget = table.traces, options.get("budget")
        results.failed = results.cutoff = results.precision = results.transform = None
        if "transformed" in options:
            results.transform = Transform.restored(options["transformed"], results.finished_values())
            return results._replace(failed=options.get("failed"), cutoff=options.get("cutoff"))
        return results.with_limits(options.get("cutoff"), options.get("precision")).with_failed(options.get("failed"))

    def _replace(self, **attributes: Any) -> Self:
        other = copy.copy(self)
        vars(other).pop("cells", None)
        vars(other).update(attributes)
        return other

    def _with_values(self, values: Floats, **attributes: Any) -> Self:
        return self._replace(frame=self.frame.assign(**{self.roles.response: values}), **attributes)

    @property
    def maximize(self) -> bool:
        """Whether higher values are better."""
        return self.roles.maximize

    @property
    def scale(self) -> str:
        """What the numbers measure, for labels."""
        return self.transform.description if self.transform else self.roles.response

    @property
    def log_offset(self) -> float | None:
        """What was added before the log, or None if the values are no logs."""
        return self.transform.offset if self.transform and self.transform.name == "log" else None

    # Choosing runs -----------------------------------------------------------------------------------------------

    def with_failed(self, choice: str | None) -> Self:
        """Say what becomes of failed runs.

        Args:
            choice: "worst" counts them as worse than all others on their instance. "drop" leaves them out, which
                favours the algorithms that fail. "par2" or "par10" counts them as 2 or 10 times the cutoff.
        """
        if choice is None or choice == self.failed:
            return self
        if failures.penalty_factor(choice):
            if self.cutoff is None:
                raise InputError(f"{option('failed', choice)} needs the time limit. Give {option('cutoff')}.")
            self._require_untransformed()
        return self._replace(failed=choice)

    def with_limits(self, cutoff: float | None = None, precision: float | None = None) -> Self:
        """Mark the runs that reached the time limit `cutoff` as failed, and raise values below `precision` to it."""
        results = self
        for name, limit in (("cutoff", cutoff), ("precision", precision)):
            if limit is not None:
                check_number(option(name), limit, 0)
                self._require_untransformed()
                if self.maximize:
                    raise InputError(f"{option(name)} is for times and errors, of which the lower is the better.")
        values = self.frame[self.roles.response].to_numpy()
        if cutoff is not None:
            results = results._replace(failures=self.failures | (values >= cutoff), cutoff=cutoff)
        if precision is not None:
            results = results._with_values(np.maximum(values, precision), precision=precision)
        return results

    def at(self, budget: int | str) -> Self:
        """The results as they stood after fewer evaluations. A run that ended earlier keeps its last value.

        Args:
            budget: a number of evaluations, or one for each dimension, as in "100d".
        """
        self._require_untransformed()
        traces, limit = self.require_traces(), Budget.parse(budget, option("at"))
        values = budgets.values_at(traces, limit, self.failures)
        early = budgets.ended_early(traces, limit) & (values > (-np.inf if self.precision is None else self.precision))
        names = np.array(self.algorithm_names(), dtype=object)[np.unique(self.algorithms.codes[early])]
        values = values if self.precision is None else np.maximum(values, self.precision)
        return self._with_values(
            values, failures=has_failed(True, values), budget=str(limit), traces=None, ended_early=tuple(names)
        )

    def without_families(self) -> Self:
        """The same instances, for a claim about just these. Then nothing was sampled, not even families."""
        roles = self.roles
        if roles.family is None:
            return self
        instance = roles.instance if roles.family in roles.instance else (roles.family, *roles.instance)
        return self._replace(roles=replace(roles, family=None, instance=instance)).subset(
            np.ones(len(self), dtype=bool)
        )

    def require_traces(self) -> Traces:
        """The traces, or an error that says where to get some."""
        if self.traces is None:
            raise InputError(
                "These results have one value for each run, and no best values so far. Those come with the folder or "
                "store of a study, with COCO and IOHprofiler logs, and with a table in which each run has several rows "
                "with rising evaluations."
            )
        return self.traces

    def subset(self, rows: Any) -> Self:
        """The runs that a boolean mask over `frame` selects, as in `results.subset(results.frame["size"] == "50")`."""
        mask = np.asarray(rows, dtype=bool)
        if not mask.any():
            raise InputError("No run is left.")
        other = self._replace(
            frame=self.frame[mask].reset_index(drop=True),
            failures=self.failures[mask],
            transform=self.transform and self.transform.subset(mask),
            traces=self.traces and self.traces.take(np.flatnonzero(mask)),
        )
        for cached in ("algorithms", "instances"):
            vars(other).pop(cached, None)
        return other

    def renamed(self, names: Mapping[str, str]) -> Self:
        """The same runs, with these old names in the column `algorithm` replaced by new ones."""
        other = self._replace(frame=self.frame.assign(algorithm=self.frame["algorithm"].astype(str).replace(names)))
        vars(other).pop("algorithms", None)
        return other

    # The runs as numbers -----------------------------------------------------------------------------------------

    @cached_property
    def algorithms(self) -> Factors:
        """The algorithm of each run."""
        for name in self.roles.algorithm:  # before a million ids are sorted
            check_size(1, self.frame[name].nunique(), len(self.frame), [name])
        return Factors.of(self.frame, self.roles.algorithm)

    @cached_property
    def instances(self) -> Factors:
        """The instance of each run."""
        return Factors.of(self.frame, self.roles.instance_key)

    def algorithm_names(self) -> list[str]:
        """The names that the codes of `algorithms` stand for."""
        return algorithm_names(self.algorithms, self.frame)

    def instance_names(self) -> list[str]:
        """The names that the codes of `instances` stand for."""
        return instance_names(self.instances, self.roles)

    def finished_values(self) -> Floats:
        """The response, with NaN for failed runs unless they count as a multiple of the cutoff."""
        values, factor = self.frame[self.roles.response].to_numpy(), failures.penalty_factor(self.failed)
        if factor and self.cutoff:
            return values if self.transform else np.where(self.failures, factor * self.cutoff, values)
        return np.where(self.failures, np.nan, values)

    @property
    def used(self) -> Bools:
        """The rows of `frame` that `cells` holds."""
        return ~self.failures if self.failed == "drop" else np.ones(len(self.frame), dtype=bool)

    @cached_property
    def cells(self) -> Cells:
        """The runs as a table of instances by algorithms, after the choice for failed runs."""
        values, used = self.finished_values(), self.used
        if self.failures.all():
            raise InputError("Every run failed, so there is nothing to analyse.")
        if self.failures.any() and self.failed is None:
            raise failures.question(self.failures, self.algorithms.codes, self.algorithm_names(), self.cutoff)
        if self.failures.any() and self.failed == "worst":
            on_ranks = self.transform is not None and self.transform.name == "rank"
            values = failures.count_as_worst(values, self.instances.codes, self.maximize, on_ranks=on_ranks)
        source = self if used.all() else self.subset(used)
        names = source.algorithm_names(), source.instance_names()
        return Cells.of_runs(values[used], source.algorithms, source.instances, self.roles, names)

    # Transforms --------------------------------------------------------------------------------------------------

    def _require_untransformed(self) -> None:
        if self.transform:
            raise InputError(f"These results are already transformed ({self.transform.description}).")

    def _transformed(self, values: Floats, name: str, description: str, maximize: bool, offset: float = 0.0) -> Self:
        self._require_untransformed()
        transform = Transform(name, description, offset, self.finished_values())
        return self._with_values(values, transform=transform, roles=replace(self.roles, maximize=maximize))

    def log(self, offset: float = 0.0) -> Self:
        """The natural logarithm of the response plus `offset`. Differences become ratios."""
        response = self.roles.response
        description = f"log({response} + {offset:g})" if offset else f"log({response})"
        return self._transformed(
            transforms.log(self.finished_values(), offset), "log", description, self.maximize, offset
        )

    def rank(self) -> Self:
        """Each run's rank among all runs on its instance. The best has rank 1."""
        values = transforms.rank(self.finished_values(), self.instances.codes, self.maximize)
        return self._transformed(values, "rank", f"rank of {self.roles.response} within the instance", False)

    def relative_error(self, best: Reference = None) -> Self:
        """|x - best| / |best|. `best` is a column, a number or a mapping from instances; by default the best seen."""
        return self._error("relative-error", "relative error", best, None)

    def scale_invariant_error(self, best: Reference = None, worst: Reference = None) -> Self:
        """(x - best) / (worst - best), with `best` and `worst` given as for `relative_error`."""
        return self._error("scale-invariant", "scale-invariant error", best, worst)

    def _error(self, name: str, words: str, best: Reference, worst: Reference) -> Self:
        references = self._reference(best), self._reference(worst)
        relative = name == "relative-error"
        values = transforms.error(self.finished_values(), self.instances, self.maximize, *references, relative=relative)
        against = "the best value seen" if best is None else "the known optimum"
        return self._transformed(values, name, f"{words} of {self.roles.response} against {against}", False)

    def _reference(self, given: Reference) -> Floats | None:
        if given is None:
            return None
        if isinstance(given, str):
            column = self.frame[require(self.frame, given)]
            return to_numbers(column, self._options.get("decimal"), self.frame.attrs.get("separator"))
        if isinstance(given, Mapping):
            by_name = {label(name): value for name, value in given.items()}
            names = self.instance_names()
            if len(self.roles.instance) == 1:
                names = self.instances.levels[self.roles.instance[0]].tolist()
            return np.array([by_name.get(name, np.nan) for name in names], dtype=float)[self.instances.codes]
        return np.full(len(self.frame), given, dtype=float)

    # Showing and saving ------------------------------------------------------------------------------------------

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Write a file that `read_results` and the command line read back, without options, as the same analysis."""
        frame, roles = self.frame, self.roles
        for name in named_like(frame, ["direction"], roles.labels) or (["direction"] if self.maximize else []):
            frame = frame.assign(**{name: "maximize" if self.maximize else "minimize"})
        if self.failures.any() and not named_like(frame, ["status"]):
            frame = frame.assign(status=np.where(self.failures, "failed", "ok"))
        spreadsheet_safe(saved.with_roles(frame, roles, self._settings())).to_csv(path, index=False)

    def _settings(self) -> dict[str, Any]:
        """What the roles do not say, and reading the table again would need."""
        roles = self.roles
        settings: dict[str, Any] = {"failed": self.failed, "cutoff": self.cutoff, "precision": self.precision}
        settings |= {"budget": self.budget, "ok": self._options.get("ok"), "success": self._options.get("success")}
        settings = {name: value for name, value in settings.items() if value}
        settings |= {role: False for role in ("algorithm", "instance") if not getattr(roles, role)}
        if roles.response != "value":
            settings["response"] = roles.response
        if self.transform:
            settings["transformed"] = self.transform.saved()
        for name in roles.labels:
            names = self.frame[name].unique().tolist()
            if len({text.casefold() for text in names}) < len(names):
                settings["case"] = "keep"
            if any(not text.isdecimal() and vocabulary.may_be_summary(text) for text in names):
                settings["only_runs"] = True
        return settings

    def summary(self) -> str:
        """One line that says what was read, and what was left out."""
        names = self.algorithm_names()
        algorithms = counted(len(names), "algorithm") + (f" ({listing(names, 20)})" if self.roles.algorithm else "")
        runs = counted(len(self.frame), "run")
        if self.failures.any():
            runs += f", of which {int(self.failures.sum()):,} failed"
        after = f" after {self.budget} evaluations" if self.budget else ""
        line = (
            f"Read {algorithms}, {counted(len(self.instances.levels), 'instance')} and {runs}. "
            f"{'Higher' if self.maximize else 'Lower'} {self.scale}{after} is better."
        )
        return f"{line} Left out: {'; '.join(self.left_out)}." if self.left_out else line

    def _preview(self) -> Table:
        return Table(self.summary(), self.frame, most=10)

    def __len__(self) -> int:
        return len(self.frame)

    def __repr__(self) -> str:
        return self._preview().to_text()

    def _repr_html_(self) -> str:
        return self._preview().to_html()
