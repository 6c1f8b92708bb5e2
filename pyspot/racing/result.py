"""What `race` returns."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pyspot.analysis.result import Analysis
from pyspot.analysis.sections import comparison_tables
from pyspot.arrays import Ints
from pyspot.comparison.provenance import heading, study_provenance, treatment
from pyspot.document import Document, Section, Table, number, records
from pyspot.errors import counted, listing
from pyspot.racing.live import Live
from pyspot.racing.log import MARKERS
from pyspot.racing.racer import Rules
from pyspot.racing.replay import Replay
from pyspot.racing.rules import TESTS
from pyspot.version import __version__


@dataclass(frozen=True, eq=False, repr=False)
class Race(Document):
    """The course and the outcome of a race.

    Attributes:
        log: a row for each step.
        history: each candidate's value on each instance, for as long as it ran.
        skipped: the instances on which a remaining candidate had no value.
        runs: how many the race used.
        confirmation: the analysis on unseen instances, after `confirmed_by`.
    """

    title = "Race"

    rules: Rules
    log: pd.DataFrame
    history: pd.DataFrame
    dropped_after: Ints  # for each candidate the task, or 0 if it survived
    skipped: tuple[str, ...]
    runs: int
    source: Replay | Live
    confirmation: Analysis | None = None

    def confirmed_by(self, analysis: Analysis) -> "Race":
        """The race together with what `confirm` returned, for one report of both."""
        return replace(self, confirmation=analysis)

    @property
    def best(self) -> str:
        """The candidate that led at the end."""
        return str(self.log["best"].iloc[-1])

    @property
    def survivors(self) -> list[str]:
        """The candidates that were never dropped."""
        return [str(name) for name in self.history.columns[self.dropped_after == 0]]

    @property
    def instances(self) -> int:
        """How many the race used."""
        return len(self.history)

    @property
    def candidates(self) -> pd.DataFrame:
        """Longest in the race first. A mean covers the instances on which that candidate ran."""
        frame = pd.DataFrame(
            {
                "algorithm": self.history.columns,
                "survived": self.dropped_after == 0,
                "instances": self.history.count().to_numpy(),
                "mean": self.history.mean().to_numpy(),
            }
        )
        costs = frame["mean"] * (-1 if self.source.maximize else 1)
        order = np.lexsort((costs, -frame["instances"], ~frame["survived"], frame["algorithm"] != self.best))
        return frame.iloc[order].reset_index(drop=True)

    def notes(self) -> list[str]:
        """What a reader must know besides the outcome."""
        notes = []
        if self.instances < self.rules.first_test:
            notes.append(f"The race ended before its first test, which needs {self.rules.first_test} instances.")
        if self.skipped:
            notes.append(f"Instances skipped, because a candidate had no value there: {listing(self.skipped)}.")
        if self.source.failed:
            how = "counted as worst"
            if isinstance(self.source, Replay) and self.source.results.failed != "worst":
                how = treatment(self.source.results)
            notes.append(f"{counted(self.source.failed, 'failed run')} {how}.")
        return notes

    def sections(self) -> list[Section]:
        """The verdict, any confirmation, the candidates and the log."""
        survivors, k = self.survivors, self.history.shape[1]
        verdict = [
            f"Selected: {self.best}, with a mean {self.source.scale} of {number(self.log['mean_best'].iloc[-1], 7)}. "
            f"After {counted(self.instances, 'instance')} and {counted(self.runs, 'run')}, {len(survivors):,} of {k:,} "
            f"candidates {'is' if len(survivors) == 1 else 'are'} left: {listing(survivors)}.",
            *self.notes(),
        ]
        confirmation = []
        if analysis := self.confirmation:
            tables = comparison_tables(analysis.lead, analysis)
            confirmation = [Section("Confirmation on unseen instances", [analysis.verdict, *tables])]
        else:
            verdict.append("A race's instances flatter its winner. Confirm it on new ones before you publish a claim.")
        note = "A mean covers only the instances on which that candidate ran."
        return [
            Section("Verdict", [*verdict]),
            *confirmation,
            Section("Candidates", [Table("Candidates", self.candidates, note, most=40)]),
            Section("Log", [Table("Log", self.log, MARKERS, {"mean_best": lambda mean: number(mean, 7)}, most=200)]),
        ]

    def brief(self) -> list[Section]:
        """Without the log, which the race has printed as it went."""
        return self.sections()[:-1]

    def heading(self) -> str:
        """The title of the page."""
        if isinstance(self.source, Live):
            return f"{self.title} ({'higher' if self.source.maximize else 'lower'} is better)"
        return heading(self.title, self.source.results)

    def methods(self) -> str:
        """What was done, as a paragraph for a paper."""
        rules = self.rules
        where = "on freshly drawn instances" if isinstance(self.source, Live) else "on stored results"
        limit = f" and a limit of {counted(rules.max_runs, 'run')}" if rules.max_runs else ""
        rule = (
            "the Friedman test, followed by Conover's comparison with the best candidate (Wilcoxon's signed-rank "
            "test for two)"
            if rules.test == "friedman"
            else f"{TESTS[rules.test]} against the best mean"
        )
        return " ".join(
            [
                f"We raced {self.history.shape[1]:,} candidates {where} (Birattari et al. 2002), "
                "with a confidence level of "
                f"{rules.confidence:g}{limit}. From instance {rules.first_test} on, candidates were dropped by {rule}.",
                f"The race used {counted(self.runs, 'run')} on {counted(self.instances, 'instance')}.",
                *self.notes(),
                f"To confirm it, we used unseen instances. {self.confirmation.methods()}"
                if self.confirmation
                else f"It was made with pyspot {__version__}.",
            ]
        )

    def provenance(self) -> dict[str, str]:
        """The seed or the order of the instances, and the versions of R."""
        versions = dict(self.confirmation.variances.versions) if self.confirmation else {}
        if isinstance(self.source, Live):
            return versions | {"seed of the study": str(self.source.design.seed)}
        order = "of first appearance" if self.rules.shuffle is None else f"shuffled with seed {self.rules.shuffle}"
        return versions | study_provenance(self.source.results) | {"order of the instances": order}

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        summary = {"best": self.best, "survivors": self.survivors, "runs": self.runs, "instances": self.instances}
        details = {"log": records(self.log), "candidates": records(self.candidates), "notes": self.notes()}
        return {**summary, **details, "confirmation": self.confirmation and self.confirmation.to_dict()}
