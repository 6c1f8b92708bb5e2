"""A study's transcript, and each number that the paper prints beside the one that is computed."""

from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from pyspot.document import Listing, Part, Section, Table
from pyspot.report import Illustration
from pyspot.stats import AnovaTable, Fit

UNEXPLAINED = "No known cause."
COLUMNS = ["study", "quantity", "printed", "computed", "status", "note"]
DIGITS = {"computed": "{:.7g}".format}


def matches(printed: str, computed: float, *, constructed: bool = False, zero_below: float = 0.0) -> bool:
    """Whether it rounds to the printed digits. Constructed data carry only seven digits into their results.

    >>> matches("2.28", 2.2804), matches("2.28", 2.286), matches("8.5e-12", 8.498e-12)
    (True, False, True)
    """
    value, place = float(printed), int(Decimal(printed).as_tuple().exponent)
    if printed == "0e+00":  # pamer.fnc rounds to four decimals
        place = -4
    if abs(value) < zero_below:
        return abs(computed) < zero_below
    tolerance = 0.5 * 10.0**place * (1 + 1e-9)
    if constructed:
        tolerance = max(tolerance, 1e-5 * abs(value))
    return abs(computed - value) <= tolerance


class Ledger:
    """One study's transcript (`parts`), its figures, and its `rows` of the comparison.

    Printed numbers are given as text, separated by spaces, since their digits say how closely they must match.
    """

    def __init__(self, study: str, title: str, *, constructed: bool = False) -> None:
        self.study, self.title, self._constructed = study, title, constructed
        self.parts: list[Part] = []
        self.rows: list[tuple[str, str, str, float, str, str]] = []
        self.figures: list[Illustration] = []
        self._step = ""

    def section(self) -> Section:
        """The transcript, and then every printed number."""
        frame = pd.DataFrame(self.rows, columns=COLUMNS).drop(columns="study")
        table = Table(f"{self.title}: printed numbers", frame, formats=DIGITS, most=len(frame))
        return Section(self.title, [*self.parts, table])

    def step(self, name: str, words: str) -> None:
        """Begin one of the paper's steps. Its name goes before the quantities that follow."""
        self._step = name
        self.say(f"{name} {words}")

    def say(self, text: str) -> None:
        """Add a paragraph to the transcript."""
        self.parts.append(text)

    def show(self, command: str, output: object) -> None:
        """A listing, under the R command that the paper has for it."""
        text = Table("", output, most=100).to_text() if isinstance(output, pd.DataFrame) else str(output)
        listing = f"> {command}\n{text}"
        last = self.parts[-1] if self.parts else None
        if isinstance(last, Listing):
            self.parts[-1] = Listing(f"{last.text}\n{listing}")
        else:
            self.parts.append(Listing(listing))

    def figure(self, name: str, caption: str, draw: Callable[[], Any]) -> None:
        """Add a figure, which is drawn only when it is written."""
        self.figures.append(Illustration(self.title, name, caption, draw))

    def check(
        self,
        quantity: str,
        printed: str,
        computed: Any,
        note: str = "",
        *,
        given: bool = False,
        cause: str = "",
        differs_by: float = 0.0,
        zero_below: float = 0.0,
    ) -> None:
        """Compare one number, or several if `printed` has several.

        Args:
            quantity, printed, computed: its name, the paper's digits and the value.
            note: how the value was obtained, if not as the listing shows.
            given: it went into constructed data, and so cannot count as a match.
            cause, differs_by: a known cause of a difference, and the relative difference that it can explain.
            zero_below: numbers smaller than this are all an optimizer's zero, and match each other.
        """
        words, values = printed.split(), np.ravel(computed).astype(float)
        for place, (word, value) in enumerate(zip(words, values.tolist(), strict=True), 1):
            if matches(word, value, constructed=self._constructed, zero_below=zero_below):
                status, why = "input" if given else "match", note
            else:
                status = "differs"
                explained = abs(value - float(word)) <= differs_by * abs(float(word))
                why = f"{cause} {note}".strip() if explained else UNEXPLAINED
            name = f"{quantity} [{place}]" if len(words) > 1 else quantity
            self.rows.append((self.study, f"{self._step} {name}", word, value, status, why))

    def value(self, command: str, printed: str, computed: Any, note: str = "", **options: Any) -> None:
        """Show numbers as R prints a vector, and check them. `options` are those of `check`."""
        self.show(command, "[1] " + " ".join(f"{value:.7g}" for value in np.ravel(computed)))
        self.check(command, printed, computed, note, **options)
        if note:
            self.say(note)

    def columns(
        self, name: str, frame: pd.DataFrame, printed: Mapping[str, str], note: str = "", **options: Any
    ) -> None:
        """Printed columns against the top of a frame whose first column names the rows."""
        for column, words in printed.items():
            if len(words.split()) > len(frame):
                self.rows.append((self.study, f"{self._step} {name}: {column}", words, np.nan, "differs", UNEXPLAINED))
            for word, row, value in zip(words.split(), frame.iloc[:, 0], frame[column], strict=False):
                self.check(f"{name}: {row}: {column}", word, value, note, **options)

    def anova(
        self, name: str, command: str, table: AnovaTable, printed: Sequence[str], given: Sequence[str] = ()
    ) -> None:
        """Show an ANOVA table, and check its five columns. Those in `given` went into constructed data."""
        self.show(command, table.table)
        for column, words in zip(("df", "sum_squares", "mean_square", "F", "p"), printed, strict=True):
            self.columns(name, table.table, {column: words}, given=column in given)

    def structure(self, name: str, frame: pd.DataFrame, size: str, levels: str) -> None:
        """Show a frame as R's `str` does, and check its size and its factors' numbers of levels."""
        factors = [column for _, column in frame.items() if column.dtype == "category"]
        lines = [f"{len(frame)} obs. of {frame.shape[1]} variables:"]
        for column, values in frame.items():
            kind = f"Factor w/ {values.nunique()} levels" if values.dtype == "category" else "num"
            lines.append(f" $ {column:<8}: {kind} {' '.join(f'{value:.4g}' for value in values.iloc[:5])} ...")
        self.show(f"str({name})", "\n".join(lines))
        self.check(f"{name}: rows and columns", size, [len(frame), frame.shape[1]][: len(size.split())])
        self.check(f"{name}: levels", levels, [column.nunique() for column in factors])

    def fit(self, name: str, fit: Fit, printed: Mapping[str, str], note: str = "") -> None:
        """Show a mixed model, and check what lme4 printed of it.

        `printed` has the keys criteria, variance, sd, sizes, estimate, standard_error and t.
        """
        criteria = [fit.aic, fit.bic, fit.log_likelihood, fit.deviance, -2 * fit.log_likelihood]
        self.show(f"print({name})", fit)
        self.show("c(AIC, BIC, logLik, deviance, REMLdev)", "[1] " + " ".join(f"{value:.1f}" for value in criteria))
        quantities = ("AIC", "BIC", "logLik", "deviance", "REMLdev")
        for quantity, word, value in zip(quantities, printed["criteria"].split(), criteria, strict=True):
            self.check(f"{name}: {quantity}", word, value, note)
        self.columns(name, fit.variance_components, {"variance": printed["variance"]}, note, zero_below=1e-8)
        self.columns(name, fit.variance_components, {"sd": printed["sd"]}, note, zero_below=1e-4)
        self.check(f"{name}: observations and groups", printed["sizes"], [len(fit.data), *fit.groups.values()])
        self.columns(name, fit.fixed_effects, {"estimate": printed["estimate"]}, given=self._constructed)
        self.columns(name, fit.fixed_effects, {key: printed[key] for key in ("standard_error", "t")}, note)
