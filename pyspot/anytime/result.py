"""What `curves` returns for runs with traces."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pyspot.anytime import area, convergence, targets, wording
from pyspot.anytime.progress import Progress
from pyspot.anytime.sample import ALL
from pyspot.anytime.standings import Standings
from pyspot.anytime.targets import Targets
from pyspot.arrays import Floats
from pyspot.comparison.provenance import describe_data, failure_notes, heading, study_provenance
from pyspot.data import Results
from pyspot.data.traces import MOST_POINTS
from pyspot.document import Document, Part, Section, Table, confidence_level, percent, records
from pyspot.errors import listing
from pyspot.version import __version__


@dataclass(frozen=True, eq=False, repr=False)
class Curves(Document):
    """How algorithms compare over their budgets. Its tables are DataFrames.

    In `convergence` and `ecdf`, the column `level` is "all" or one level of the features, such as "dimension=5".

    Attributes:
        read: what was read.
        progress: the runs at each budget.
        standings: the tests behind the verdict.
        targets: those of `ert` and `ecdf`.
    """

    read: str
    progress: Progress
    standings: Standings
    targets: Targets

    title = "Anytime performance"

    @cached_property
    def ranges(self) -> pd.DataFrame:
        """The verdict's claims: `better` ranks better than `worse` at the budgets `from` one `to` another."""
        return self.standings.ranges()

    @cached_property
    def convergence(self) -> pd.DataFrame:
        """The mean value at each budget with its confidence interval. On a log scale, the geometric mean."""
        return convergence.for_the_class(self.progress, self.standings.alpha)

    @cached_property
    def per_function(self) -> pd.DataFrame:
        """The median and the quartiles of the runs on each function, family or instance, at each budget."""
        return convergence.for_each_function(self.progress)

    @cached_property
    def ecdf(self) -> pd.DataFrame:
        """The share of the targets that a run reaches within each budget."""
        return targets.ecdf(self.progress, self.targets.for_ecdf)

    @cached_property
    def ert(self) -> pd.DataFrame:
        """The expected running time in evaluations, for each algorithm, instance and target."""
        return targets.expected_running_times(self.progress, self.targets.for_ert)

    @cached_property
    def area(self) -> Results:
        """Each run's area over its convergence curve, from 0 to 1, for `analyze`. Higher is better."""
        return area.as_results(self.progress, self._areas)

    @cached_property
    def _areas(self) -> Floats:
        return area.areas(self.progress)

    @cached_property
    def overview(self) -> pd.DataFrame:
        """For each algorithm, the largest mean area first: its runs, and where they stood at the last budget."""
        sample, progress = self.progress.sample, self.progress
        counts = {"runs": sample.cells.counts.sum(axis=0), "ended_early": progress.ended[:, -1].astype(int)}
        frame = pd.DataFrame({"algorithm": sample.cells.algorithms, **counts})
        if not sample.common.any():
            return frame
        last = f"level == '{ALL}' and budget == {float(progress.budgets[-1])}"
        frame["value"] = self.convergence.query(last)["value"].to_numpy()
        frame["targets_reached"] = self.ecdf.query(last)["share"].to_numpy()
        areas = sample.cell_means(np.where(progress.failures, 0, self._areas))
        frame["area"] = sample.unit_means(areas, sample.common).mean(axis=0)
        return frame.sort_values("area", ascending=False, kind="stable", ignore_index=True)

    @property
    def verdict(self) -> str:
        """The answer in plain words."""
        progress = self.progress
        words = wording.Words("ranks better", "worse", "budget", progress.unit_name)
        return " ".join(
            [
                *wording.verdict(self.standings, words, self.overview["algorithm"].tolist(), progress.stops),
                *self._late_start(),
                *self._early_ends(),
            ]
        )

    def _late_start(self) -> list[str]:
        if not self.progress.starts_late:
            return []
        first = f"{wording.amount(self.progress.budgets[0])} {self.progress.unit_name}"
        return [f"Nothing is said of budgets below {first}, because a few runs have no value before that."]

    def _early_ends(self) -> list[str]:
        progress, early = self.progress, self.overview.query("ended_early > 0")
        if early.empty:
            return []
        counts = listing(f"{row['ended_early']:,} of {row['algorithm']}'s {row['runs']:,}" for row in records(early))
        first = progress.budgets[np.argmax(progress.ended.any(axis=0))]
        return [
            f"Some runs ended early ({counts}), the first before {wording.amount(first)} {progress.unit_name}. They "
            "keep their last value, so the verdict does not say what they would have reached by going on."
        ]

    def _notes(self) -> list[Part]:
        results = self.progress.results
        equal = "" if results.precision is None else f"Values of at most {results.precision:g} count as equal."
        gaps = wording.gaps_note(self.progress.sample, "the curves of the class and the overview's means")
        return [" ".join(note for note in (equal, gaps, *failure_notes(results)) if note)]

    @property
    def average(self) -> str:
        """What the curves of the class show."""
        return f"{'geometric ' if self.progress.logarithmic else ''}mean over the {self.progress.sample.plural}"

    def heading(self) -> str:
        """The title of the page."""
        return heading(self.title, self.progress.results)

    def opening(self) -> str:
        """What was read."""
        return self.read

    def brief(self) -> list[Section]:
        """The verdict, the overview and, for targets that the user chose, the expected running times."""
        return [self._verdict(), *([Section("Run times", [self._ert(12)])] if self.targets.given else [])]

    def _verdict(self) -> Section:
        progress = self.progress
        note = (
            f"The value is the {self.average} after {wording.amount(progress.budgets[-1])} {progress.unit_name}. By "
            f"then a run had reached that share of {self.targets.words}. {area.area_in_words(progress)}"
        )
        overview = Table(
            "Overview", self.overview, note if "area" in self.overview else "", {"targets_reached": percent}
        )
        ranges = wording.range_table(self.standings, progress.unit_name)
        return Section("Verdict", [self.verdict, ranges, overview, *self._notes()])

    def _ert(self, most: int = 60) -> Table:
        note = (
            "The ERT is the evaluations of all runs until they reached the target or ended, divided by the successes."
        )
        if self.progress.traces.thinned.any() and not self.targets.given and not self.progress.gaps:
            note += (
                f" Rows that rest on runs with over {MOST_POINTS:,} improvements would be inexact, and are left out."
            )
        return Table("Expected running times", self.ert, note, most=most, labels=self.ert.shape[1] - 3)

    def sections(self) -> list[Section]:
        """The verdict, and then the numbers behind each figure."""
        unit, formats = f"Budgets are in {self.progress.unit_name}.", {"budget": wording.amount}
        band = f"The {self.average}, with a {confidence_level(self.standings.alpha)} interval for each budget alone."
        needless = ["level"] if len(self.progress.sample.levels()) == 1 else []
        curve, ecdf = (
            Table(title, frame.drop(columns=needless), f"{note} {unit}", formats, labels=3 - len(needless))
            for title, frame, note in (
                ("Convergence of the class", self.convergence, band),
                ("ECDF of run times", self.ecdf, f"The share of runs and targets reached, for {self.targets.words}."),
            )
        )
        sections = [
            self._verdict(),
            Section("Convergence", [curve if len(curve.frame) else "No instance has runs of every algorithm."]),
            Section("Run times", [self._ert(), ecdf if len(ecdf.frame) else ""]),
        ]
        return sections + ([Section("Pairs", [wording.pair_table(self.standings)])] if len(self.standings.a) else [])

    def methods(self) -> str:
        """What was done, as a paragraph for a paper."""
        progress = self.progress
        lead = "the ranks of their runs" if self.standings.fixed else "the ranks of their means"
        sentences = [
            describe_data(progress.results),
            f"We followed each run's best value from {wording.amount(progress.budgets[0])} to "
            f"{wording.amount(progress.budgets[-1])} {progress.unit_name}. A run that had ended kept its last value.",
            wording.test_in_words(self.standings, "budget", lead),
            f"Convergence curves show the {self.average}, with pointwise {confidence_level(self.standings.alpha)} t "
            "intervals. Expected running times follow Hansen et al. (2021). The empirical distribution of run times "
            f"is over {self.targets.words}, without simulated restarts.",
            area.area_in_words(progress),
            f"The analysis was made with pyspot {__version__}.",
        ]
        return " ".join(sentence for sentence in sentences if sentence)

    def provenance(self) -> dict[str, str]:
        """The seed of the study."""
        return study_provenance(self.progress.results)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        tables = ("ranges", "overview", "ert", "ecdf", "convergence")
        return {
            "read": self.read,
            "verdict": self.verdict,
            "fixed_instances": self.standings.fixed,
            "budget_unit": self.progress.unit_name,
            "budgets": self.progress.budgets.tolist(),
            "precision": self.progress.results.precision,
            "logarithmic": self.progress.logarithmic,
            "pairs": records(self.standings.pairs()),
            **{name: records(getattr(self, name)) for name in tables},
        }
