"""What `tune` returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pyspot.analysis import Analysis
from pyspot.analysis.sections import comparison_tables
from pyspot.data import Results
from pyspot.document import Document, Listing, Part, Section, Table, p_phrase, percent, records
from pyspot.errors import counted, listing
from pyspot.experiment import Design
from pyspot.experiment.variants import Variant
from pyspot.tuning.explanation import Explanation
from pyspot.tuning.search import BATCH, Record, distinct
from pyspot.tuning.study import study_lines
from pyspot.tuning.target import DEFAULTS, TUNED, Target
from pyspot.tuning.tree import regions
from pyspot.version import __version__

_AIMS = {"ranks": "rank within instances", "means": "mean"}
_SCORES = {
    "ranks": "A score is on the model's scale, on which lower is better and a gap of 1 means winning about 73% of the "
    "comparisons on a shared instance.",
    "means": "A score is on the model's scale, on which lower is better: the log of the mean gap to the best run of a "
    "batch.",
}


@dataclass(frozen=True, eq=False, repr=False)
class Tuning(Document):
    """The course and the outcome of a tuning. Only the confirmation estimates how good the winner is.

    Attributes:
        basis: "ranks" or "means".
        instances: how many different ones the search used.
        refusal: the message with which the algorithm first refused a configuration of the search, if it did.
        confirmation: the analysis of "tuned" against "defaults" on unseen instances, or of the defaults alone if they
            won. None with `confirm=0`.

    Examples:
        >>> from pyspot import Choice, tune
        >>> def solver(instance, budget, rng, rule="first"):
        ...     return instance + (rule == "first")
        >>> tuning = tune(lambda rng: rng.normal(), solver, {"rule": Choice(["first", "best"])}, max_runs=20, confirm=0)
        >>> tuning.best, tuning.defaults, tuning.runs
        ({'rule': 'best'}, {'rule': 'first'}, 20)
    """

    title = "Tuning"

    target: Target
    design: Design
    basis: str
    record: Record
    instances: int
    refusal: str
    confirmation: Analysis | None

    @property
    def best(self) -> dict[str, Any]:
        """The winner's active parameters."""
        return dict(self._configuration().parameters)

    @property
    def defaults(self) -> dict[str, Any]:
        """The active parameters that the winner is compared with."""
        return dict(self.target.defaults)

    @property
    def algorithm(self) -> Any:
        """The algorithm with the winner's parameters, for a `Design`."""
        return self._configuration().value

    def _configuration(self) -> Variant:
        configuration = self.target.configuration(self.record.leaders[-1][1])
        assert configuration is not None, "the winner has run"
        return configuration

    @property
    def runs(self) -> int:
        """How many the search made."""
        return len(self.record.costs)

    @cached_property
    def explanation(self) -> Explanation:
        """The main effects and the response surface, as numbers."""
        return Explanation(self.target, self.record.model, self.record.leaders[-1][1])

    @property
    def importance(self) -> pd.DataFrame:
        """Each parameter's `share` of the model's variation, and the share of the space in which it is `active`."""
        return self.explanation.importance

    def _scores(self, points: Any) -> Any:
        """The final model's scores, above that of the winner."""
        model = self.record.model
        return model.predict(np.array(points)) - model.predict(self.record.leaders[-1][1][None])

    @cached_property
    def history(self) -> pd.DataFrame:
        """Each run of the search: its batch, its active parameters, its value or NaN if it failed, and its score."""
        record = self.record
        return pd.DataFrame(
            {
                "batch": record.batches + 1,
                "parameters": [self.target.space.settings(point) for point in record.points],
                "value": -record.costs if self.design.maximize else record.costs,
                "score": self._scores(record.points),
            }
        )

    @property
    def progress(self) -> pd.DataFrame:
        """After each round, the runs so far and the score of the configuration that then led."""
        runs, points = zip(*self.record.leaders, strict=True)
        return pd.DataFrame({"runs": runs, "score": self._scores(points)})

    @cached_property
    def tree(self) -> Table:
        """The regions of a small regression tree of the model's scores, the best first."""
        points = self.target.space.deactivated(self.explanation.sample)
        frame, explained = regions(self.target.space, points, self._scores(points))
        note = "Each region's mean score above the winner's."
        if not np.isnan(explained):
            note += f" The tree explains {percent(explained)} of the model's variation."
        return Table("Regression tree", frame, note, {"share_of_space": percent, "score": "{:.2f}".format})

    def notes(self) -> list[str]:
        """What a reader must know besides the outcome."""
        notes, costs = list(self.target.notes), self.record.costs
        if failed := int(np.isnan(costs).sum()):
            notes.append(f"In the search, {counted(failed, 'failed run')} counted as worst.")
        if self.refusal:
            notes.append(f"Configurations that the algorithm refused were not run. The first refusal: {self.refusal}")
        by_batch = pd.Series(np.nan_to_num(costs, nan=np.inf)).groupby(self.record.batches)
        if by_batch.nunique().max() == 1:
            notes.append("On each instance all configurations had the same value, so the search learned nothing.")
        return notes

    def heading(self) -> str:
        """The title of the page."""
        return f"{self.title} of {self.target.name} ({'higher' if self.design.maximize else 'lower'} is better)"

    def _search_sentence(self) -> str:
        tried = counted(len(distinct(self.record.points)), "configuration")
        return f"The search made {counted(self.runs, 'run')} of {tried} on {counted(self.instances, 'instance')}."

    def _winner(self) -> str:
        return listing((f"{name} = {value}" for name, value in self.best.items()), len(self.best))

    def _outcome(self) -> str:
        if self.best == self.defaults:
            return "These are the defaults."
        if self.confirmation is None:
            return "A search's runs flatter its winner. Confirm it on new instances before you publish a claim."
        lead = self.confirmation.lead
        outcome = lead.outcomes[lead.algorithms.index(TUNED), lead.algorithms.index(DEFAULTS)]
        finding = {1: "beats", -1: "loses to"}.get(outcome, "is not shown to differ from")
        p = "" if np.isnan(outcome) else f" ({p_phrase(lead.pairs['p'].iloc[0])})"
        return f"On unseen instances it {finding} the defaults{p}.{self._failures(self.confirmation.results)}"

    @staticmethod
    def _failures(results: Results) -> str:
        failed = pd.Series(results.failures).groupby(np.array(results.algorithm_names())[results.algorithms.codes])
        counts = [f"{runs.sum():,} of {len(runs):,} runs of {name}" for name, runs in failed if runs.any()]
        return f" There, {listing(counts)} failed and counted as worst, so means are not measured." if counts else ""

    def sections(self) -> list[Section]:
        """The winner, its confirmation, and what the model says about the parameters."""
        verdict: list[Part] = [
            f"Selected for {self.target.name}, by the {_AIMS[self.basis]}: {self._winner()}. {self._outcome()}",
            self._search_sentence(),
            *self.notes(),
        ]
        confirmation = []
        if analysis := self.confirmation:
            tables = comparison_tables(analysis.lead, analysis)
            confirmation = [
                Section("Confirmation on unseen instances", [analysis.opening(), analysis.verdict, *tables])
            ]
        paste = Listing(study_lines(self.target.algorithm, self.best, self.target.space))
        note = (
            "Shapley effects of the model's score over the space. They add up to 100% even if no parameter matters, so "
            "read them with the bands of the main effects. Active: in how much of the space the parameter is used."
        )
        importance = Table("Importance", self.importance, note, {"share": percent, "active": percent})
        return [
            Section("Verdict", verdict),
            *confirmation,
            Section(
                "Winner",
                [
                    self._parameters(),
                    "In a table [[algorithms]], put these beside its type and its fixed settings:",
                    paste,
                ],
            ),
            Section(
                "What matters",
                [f"This describes the search's model, and is no test. {_SCORES[self.basis]}", importance, self.tree],
            ),
        ]

    def _parameters(self) -> Table:
        best, defaults = self.best, self.defaults
        rows = [
            (name, str(best.get(name, "inactive")), str(defaults.get(name, "inactive")), parameter.describe())
            for name, parameter in self.target.space.items()
        ]
        return Table("Parameters", pd.DataFrame(rows, columns=["parameter", "tuned", "default", "values"]), most=500)

    def methods(self) -> str:
        """What was done, as a paragraph for a paper."""
        overruled = ", or a better observed mean on most batches" if self.basis == "means" else ""
        return " ".join(
            [
                f"We tuned {counted(len(self.target.space), 'parameter')} of {self.target.name} for the "
                f"{_AIMS[self.basis]}. Batches of up to {BATCH} configurations shared an instance and a seed. They "
                "were chosen by Thompson sampling from a mixed model with the batches as random blocks and a Gaussian "
                f"process for the effect of the parameters. {self._search_sentence()} Of these configurations we "
                f"selected the one with the best posterior mean{overruled}: {self._winner()}.",
                *self.notes(),
                f"To confirm it, we used instances that the search never saw. {self.confirmation.methods()}"
                if self.confirmation
                else f"It was made with pyspot {__version__}.",
            ]
        )

    def provenance(self) -> dict[str, str]:
        """The seed, and the versions of R."""
        versions = dict(self.confirmation.variances.versions) if self.confirmation else {}
        return versions | {"seed of the study": str(self.design.seed)}

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "best": self.best,
            "defaults": self.defaults,
            "basis": self.basis,
            "runs": self.runs,
            "instances": self.instances,
            "importance": records(self.importance),
            "tree": records(self.tree.frame),
            "notes": self.notes(),
            "confirmation": self.confirmation and self.confirmation.to_dict(),
        }
