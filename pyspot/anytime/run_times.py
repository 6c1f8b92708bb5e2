"""What `curves` returns for a table of run times."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from pyspot.anytime import wording
from pyspot.anytime.standings import Standings
from pyspot.anytime.times import Times
from pyspot.comparison.provenance import describe_data, heading, study_provenance
from pyspot.document import Document, Section, Table, number, records
from pyspot.errors import listing
from pyspot.version import __version__


@dataclass(frozen=True, eq=False, repr=False)
class RunTimes(Document):
    """How many instances solvers solve, and how fast. Its tables are DataFrames.

    Attributes:
        read: what was read.
        times: the runs.
        standings: the tests behind the verdict.
    """

    read: str
    times: Times
    standings: Standings

    title = "Run times of solvers"

    @cached_property
    def _solved(self) -> pd.DataFrame:
        return self.times.solved()

    @property
    def solved(self) -> pd.DataFrame:
        """Each solver's runs, solved runs and PAR2, the lowest PAR2 first."""
        return self._solved.iloc[:-1].sort_values("par2", kind="stable", ignore_index=True)

    @property
    def virtual_best(self) -> dict[str, Any]:
        """The same for a solver that takes the best one on each instance."""
        return records(self._solved)[-1]

    @cached_property
    def ranges(self) -> pd.DataFrame:
        """The verdict's claims: `better` solves more than `worse` with the time limits `from` one `to` another."""
        return self.standings.ranges()

    @cached_property
    def cactus(self) -> pd.DataFrame:
        """The instances that each solver, and the virtual best, solves within each time."""
        return self.times.cactus()

    @cached_property
    def profiles(self) -> pd.DataFrame:
        """Dolan and Moré's performance profiles: the share of the instances within each ratio of the best time."""
        return self.times.profiles()

    @property
    def verdict(self) -> str:
        """The answer in plain words."""
        best, virtual = records(self.solved)[0], self.virtual_best
        tied = self.solved["algorithm"][self.solved["par2"] == best["par2"]]
        share = f" It shares that PAR2 with {listing(tied[1:], 3)}." if len(tied) > 1 else ""
        described = (
            f"Here {best['algorithm']} has the lowest PAR2, {number(best['par2'])}, "
            f"and solved {best['solved']:,} of "
            f"{best['runs']:,} runs.{share} The virtual best solver has {number(virtual['par2'])}, and solved "
            f"{virtual['solved']:,} of its {virtual['runs']:,}."
        )
        words = wording.Words("solves more", "fewer", "time limit", lead_in="with a time limit", at="of")
        return " ".join([described, *wording.verdict(self.standings, words, self.solved["algorithm"].tolist())])

    def heading(self) -> str:
        """The title of the page."""
        return heading(self.title, self.times.results)

    def opening(self) -> str:
        """What was read."""
        return self.read

    def brief(self) -> list[Section]:
        """The verdict and the solved counts."""
        note = (
            "PAR2 is the mean time if an unsolved run counts as twice the cutoff of "
            f"{wording.amount(self.times.cutoff)}. "
            "The virtual best takes the solver with the lowest PAR2 on each instance."
        )
        rows = pd.concat([self.solved, self._solved.iloc[-1:]], ignore_index=True)
        penalties = {name: name.upper() for name in map(str, rows) if name.startswith("par")}
        table = Table("Solved", rows, note, dict.fromkeys(penalties, lambda mean: number(mean, 7)), headers=penalties)
        return [
            Section("Verdict", [self.verdict, table, wording.gaps_note(self.times.sample, "the counts and curves")])
        ]

    def sections(self) -> list[Section]:
        """The verdict, and then the numbers behind each figure."""
        cactus = Table("Cactus plot", self.cactus, "The instances solved within each time.", most=10)
        profiles = Table("Performance profiles", self.profiles, self._profiles_in_words(), most=10)
        sections = [*self.brief(), Section("Profiles", [cactus, profiles])]
        ranges = wording.range_table(self.standings, "the unit of the run times")
        return sections + (
            [Section("Pairs", [ranges, wording.pair_table(self.standings)])] if len(self.standings.a) else []
        )

    def _profiles_in_words(self) -> str:
        times = self.times
        sentences = ["Performance profiles (Dolan and Moré 2002) divide a solver's time by the best on the instance."]
        if times.sample.cells.counts.max() > 1:
            sentences.append("A solver's time is the median of its runs.")
        if (times.times == 0).any():
            sentences.append(f"In those ratios, a time of 0 counts as the shortest other, {times.resolution:g}.")
        return " ".join(sentences)

    def methods(self) -> str:
        """What was done, as a paragraph for a paper."""
        test = wording.test_in_words(self.standings, "time limit", "the share of their runs that had solved it")
        sentences: tuple[str, ...] = describe_data(self.times.results), self._profiles_in_words(), test
        sentences = *sentences, f"The analysis was made with pyspot {__version__}."
        return " ".join(sentence for sentence in sentences if sentence)

    def provenance(self) -> dict[str, str]:
        """The seed of the study."""
        return study_provenance(self.times.results)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "read": self.read,
            "verdict": self.verdict,
            "fixed_instances": self.standings.fixed,
            "cutoff": self.times.cutoff,
            "virtual_best": self.virtual_best,
            **{name: records(getattr(self, name)) for name in ("solved", "ranges", "cactus", "profiles")},
        }
