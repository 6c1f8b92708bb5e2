"""What `test` returns."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pyspot.classical.overall import Overall
from pyspot.classical.pairwise import PAIRWISE
from pyspot.classical.sample import Sample, best_values
from pyspot.comparison.instances import per_instance_table
from pyspot.comparison.pairs import Comparison
from pyspot.comparison.provenance import (
    describe_data,
    early_ends,
    failure_notes,
    heading,
    study_provenance,
    uneven_gaps,
)
from pyspot.comparison.tables import PAIR_HEADERS
from pyspot.comparison.wording import contradictions, outcome, scope, separated_pairs
from pyspot.data import Results
from pyspot.document import Document, Part, Section, Table, confidence_level, number, p_phrase, records
from pyspot.numerics.intervals import differences
from pyspot.numerics.layout import sign_test_p
from pyspot.version import __version__


@dataclass(frozen=True, eq=False, repr=False)
class Test(Document):
    """The outcome of a classical test: its global `statistic` and `p`, the `means` and the `pairs`."""

    __test__ = False
    title = "Test of algorithms"

    read: str
    sample: Sample
    fixed_instances: bool
    overall: Overall
    comparison: Comparison
    pairwise: str
    notes: tuple[str, ...]
    seed: int | None

    @property
    def results(self) -> Results:
        """The runs that were tested."""
        return self.sample.results

    @property
    def statistic(self) -> float:
        """The global test's. Friedman's is the chi-square, corrected for ties."""
        return self.overall.statistic

    @property
    def p(self) -> float:
        """The global test's."""
        return self.overall.p

    @property
    def means(self) -> pd.DataFrame:
        """Means or mean ranks, best first. Their limits span the minimal significant difference."""
        return self.comparison.means

    @property
    def pairs(self) -> pd.DataFrame:
        """Each difference a - b, with its effect size and adjusted p."""
        return self.comparison.pairs

    @cached_property
    def best_values(self) -> pd.DataFrame:
        """Each cell's best value, and how many of its runs reached it."""
        return best_values(self.results.cells)

    @property
    def question(self) -> str:
        """Whether the answer holds "on the class" or "on these instances"."""
        return "on these instances" if self.fixed_instances else "on the class"

    @property
    def difference_scale(self) -> str:
        """What the differences of the pairs are in."""
        on_ranks = self.pairwise in PAIRWISE and PAIRWISE[self.pairwise].on_ranks
        return "mean ranks" if on_ranks else f"mean {self.results.scale}"

    def _reduction(self) -> str:
        if self.sample.replicated:
            return "The single runs were used, with the instances as fixed."
        reduced = self.results.cells.within_df or self.results.roles.family
        return f"The runs were reduced to one mean per algorithm and {self.sample.units.kind}." if reduced else ""

    @cached_property
    def lead(self) -> Comparison:
        """The comparison as shown: without limits of the means that would separate other pairs than the verdict."""
        comparison, means = self.comparison, self.comparison.means
        a, b = comparison.places
        apart = np.abs(means["mean"].to_numpy()[a] - means["mean"].to_numpy()[b]) > self.overall.least_difference
        if (apart == comparison.separated).all() and self.overall.least_difference > 0:
            return comparison
        return replace(comparison, means=means.assign(lower=np.nan, upper=np.nan))

    def heading(self) -> str:
        """The title of the page."""
        return heading(self.title, self.results)

    def opening(self) -> str:
        """What was read."""
        return self.read

    def _verdict(self) -> Section:
        found, comparison = self.overall, self.lead
        p, kind = (found.p, "") if found.exact_p is None else (found.exact_p, "exact ")
        finding = "differ" if p < comparison.alpha else "are not shown to differ"
        sentences = [outcome(comparison, brief=True), separated_pairs(comparison)] if len(self.pairs) else []
        sentences.append(f"{'Higher' if self.results.maximize else 'Lower'} {self.results.scale} is better.")
        paragraphs = [
            f"{scope(self.sample.units, self.fixed_instances)}, the {len(self.means):,} algorithms {finding} "
            f"({found.name}, statistic {number(found.statistic)}, {kind}{p_phrase(p)}).",
            " ".join(sentence for sentence in sentences if sentence),
            self._pair_caveats(),
            f"This answers the question {self.question!r}. {self._reduction()}".strip(),
            uneven_gaps(self.results.cells),
            early_ends(self.results),
        ]
        return Section("Verdict", [*paragraphs, *failure_notes(self.results), *self.notes])

    def _pair_caveats(self) -> str:
        """Where the pairs' ranks say more than their own wins do."""
        comparison, units = self.lead, self.sample.units
        if not comparison.on_ranks or not len(self.pairs):
            return ""
        names = pd.Index(self.results.cells.algorithms)
        found = differences(units.layout, *(names.get_indexer(pd.Index(self.pairs[side])) for side in "ab"))
        a_ahead, b_ahead = found.ahead(self.results.maximize)
        counted_pairs = replace(comparison, pairs=self.pairs.assign(a_ahead=a_ahead, b_ahead=b_ahead))
        sentences = [contradictions(counted_pairs, units)]
        if self.overall.exact_p is not None and self.pairwise == "conover" and len(self.pairs) > 1:
            sweep = p_phrase(float(sign_test_p(len(units.names) - 1)))
            sentences.append(
                f"Conover's pairs borrow from the whole order. On its own, a pair has {sweep} (sign test)."
            )
        return " ".join(sentences).strip()

    def _global_test(self) -> Section:
        found = self.overall
        name, size = found.effect
        effect = "" if math.isnan(size) else f"Effect size: {name} = {number(size, 3)}."
        title = found.name[0].upper() + found.name[1:]
        return Section(
            "Global test", [Table(title, found.table.dropna(axis=1, how="all"), f"{effect} {found.note}".strip())]
        )

    def _means_table(self, most: int) -> Table:
        comparison = self.lead
        note = f"Mean {comparison.scale}, best first."
        if comparison.means["lower"].notna().any():
            note += (
                f" The limits are {confidence_level(comparison.alpha)} {comparison.intervals}, which is "
                f"{number(self.overall.least_difference)}. Two algorithms are separated if theirs do not overlap."
            )
        best = (self.means["mean"] == self.means["mean"].iloc[0]).to_numpy()
        headers = {"mean": "mean rank"} if comparison.on_ranks else {}
        frame = comparison.means.dropna(axis=1, how="all")
        return Table("Means", frame, note, most=most, headers=headers, bold={"algorithm": best, "mean": best})

    def brief(self) -> list[Section]:
        """The verdict, the global test and the ranking."""
        return [self._verdict(), self._global_test(), Section("Ranking", [self._means_table(20)])]

    def sections(self) -> list[Section]:
        """With the pairs and the data as well."""
        comparison = self.lead
        tables: list[Part] = [self._means_table(100)]
        if procedure := PAIRWISE.get(self.pairwise):
            note = (
                f"First minus second in {self.difference_scale}, by {comparison.procedure}. "
                "Separated pairs are marked. "
                f"The effect is {procedure.effect}."
            )
            tables.append(
                Table("Pairs", self.pairs, note, most=70, headers=PAIR_HEADERS, marked=comparison.separated, labels=2)
            )
        best = Table("Best values", self.best_values, "Reached: how many runs had that value.", most=24, labels=2)
        data = [*per_instance_table(self.results, comparison, comparison.control), best]
        return [self._verdict(), Section("Ranking", tables), self._global_test(), Section("Data", data)]

    def methods(self) -> str:
        """What was done, as a paragraph for a paper."""
        comparison = self.comparison
        procedure = comparison.procedure.replace("Conover's", "Conover's (1999)").replace("Holm's", "Holm's (1979)")
        pairs = f" We compared the pairs by {procedure}." if len(self.pairs) else ""
        source = " (Friedman 1937)" if "Friedman" in self.overall.name else ""
        sentences = [
            describe_data(self.results),
            *self.notes,
            self._reduction(),
            f"We applied the {self.overall.name}{source} at the level {comparison.alpha:g}.{pairs}",
            f"The conclusions hold {self.question}. The tests were made with pyspot {__version__}.",
        ]
        return " ".join(filter(None, sentences))

    def provenance(self) -> dict[str, str]:
        """The seeds."""
        return study_provenance(self.results) | (
            {} if self.seed is None else {"seed of the permutations": str(self.seed)}
        )

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        found = self.overall
        return {
            "read": self.read,
            "test": found.name,
            "question": self.question,
            "statistic": found.statistic,
            "p": found.p,
            "exact_p": found.exact_p,
            "table": records(found.table),
            "effect": {"name": found.effect[0], "value": found.effect[1]},
            "minimal_significant_difference": found.least_difference,
            "procedure": self.comparison.procedure,
            **self.comparison.to_dict(),
            "best_values": records(self.best_values),
            "notes": [*failure_notes(self.results), *self.notes],
        }
