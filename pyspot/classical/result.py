"""What `test` returns."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from pyspot.classical.overall import Overall
from pyspot.classical.pairwise import PAIRWISE
from pyspot.classical.sample import Sample, best_values
from pyspot.comparison.pairs import Comparison
from pyspot.comparison.provenance import describe_data, failure_notes, study_provenance
from pyspot.comparison.wording import scope, standings
from pyspot.data import Results
from pyspot.document import Document, Part, Section, Table, confidence_level, number, p_phrase, records
from pyspot.version import __version__


@dataclass(frozen=True, eq=False, repr=False)
class Test(Document):
    """`statistic` and `p` are the global test's. The limits in `means` overlap unless two algorithms differ by more
    than the minimal significant difference."""

    __test__ = False
    title = "Test of algorithms"

    sample: Sample
    fixed_instances: bool
    overall: Overall
    comparison: Comparison
    pairwise: str
    notes: tuple[str, ...]
    seed: int | None

    @property
    def results(self) -> Results:
        return self.sample.results

    @property
    def statistic(self) -> float:
        return self.overall.statistic

    @property
    def p(self) -> float:
        return self.overall.p

    @property
    def means(self) -> pd.DataFrame:
        return self.comparison.means

    @property
    def pairs(self) -> pd.DataFrame:
        return self.comparison.pairs

    @cached_property
    def best_values(self) -> pd.DataFrame:
        return best_values(self.results.cells)

    @property
    def question(self) -> str:
        return "on these instances" if self.fixed_instances else "on the class"

    @property
    def difference_scale(self) -> str:
        on_ranks = self.pairwise in PAIRWISE and PAIRWISE[self.pairwise].on_ranks
        return "mean ranks" if on_ranks else f"mean {self.results.scale}"

    def _reduction(self) -> str:
        if self.sample.replicated:
            return "The single runs were used, with the instances as fixed."
        reduced = self.results.cells.within_df or self.results.roles.family
        return f"The runs were reduced to one mean per algorithm and {self.sample.units.kind}." if reduced else ""

    def sections(self) -> list[Section]:
        found, comparison = self.overall, self.comparison
        finding = "differ" if found.p < comparison.alpha else "are not shown to differ"
        verdict = [
            f"{scope(self.sample.units, self.fixed_instances)}, the {len(self.means):,} algorithms {finding} "
            f"({found.name}, statistic {number(found.statistic)}, {p_phrase(found.p)}).",
            standings(comparison, brief=True) if len(self.pairs) else "",
            f"This answers the question {self.question!r}. {self._reduction()}".strip(),
            *failure_notes(self.results),
            *self.notes,
        ]
        effect = (
            "" if math.isnan(found.effect[1]) else f"Effect size: {found.effect[0]} = {number(found.effect[1], 3)}."
        )
        tables: list[Part] = [Table("Means", self.means.dropna(axis=1, how="all"), self._means_note(), most=100)]
        if procedure := PAIRWISE.get(self.pairwise):
            note = f"Differences a - b in {self.difference_scale}, by {comparison.procedure}."
            note += f" The effect is {procedure.effect}."
            tables.append(Table("Pairs", self.pairs, note, most=70))
        overall = Table(
            found.name[0].upper() + found.name[1:],
            found.table.dropna(axis=1, how="all"),
            f"{effect} {found.note}".strip(),
        )
        descriptive = Table("Best values", self.best_values, "Reached: how many runs had that value.", most=24)
        return [
            Section("Verdict", [*verdict]),
            Section("Global test", [overall]),
            Section("Means and pairs", tables),
            Section("Data", [descriptive]),
        ]

    def _means_note(self) -> str:
        comparison, least = self.comparison, self.overall.least_difference
        if math.isnan(least):
            return (
                f"Mean {comparison.scale}, best first. Unbalanced data have no single minimal significant difference."
            )
        return (
            f"Mean {comparison.scale}, best first, with {confidence_level(comparison.alpha)} {comparison.intervals}, "
            f"which is {number(least)}. That test separates two algorithms whose intervals do not overlap."
        )

    def methods(self) -> str:
        comparison = self.comparison
        pairs = f" Pairs were compared by {comparison.procedure}." if len(self.pairs) else ""
        sentences = [
            describe_data(self.results),
            *self.notes,
            self._reduction(),
            f"We applied the {self.overall.name} at the level {comparison.alpha:g}.{pairs}",
            f"The conclusions hold {self.question}. The tests were made with pyspot {__version__}.",
        ]
        return " ".join(filter(None, sentences))

    def provenance(self) -> dict[str, str]:
        return study_provenance(self.results) | (
            {} if self.seed is None else {"seed of the permutations": str(self.seed)}
        )

    def to_dict(self) -> dict[str, Any]:
        found = self.overall
        return {
            "test": found.name,
            "question": self.question,
            "statistic": found.statistic,
            "p": found.p,
            "table": records(found.table),
            "effect": {"name": found.effect[0], "value": found.effect[1]},
            "minimal_significant_difference": found.least_difference,
            "procedure": self.comparison.procedure,
            **self.comparison.to_dict(),
            "best_values": records(self.best_values),
            "notes": [*failure_notes(self.results), *self.notes],
        }
