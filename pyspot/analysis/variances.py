"""Variance components: by REML in lme4, with the ANOVA route's estimates, intervals and tests beside them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from pyspot import rbridge
from pyspot.arrays import Floats, Ints, divide
from pyspot.data import Cells
from pyspot.errors import RError, RUnavailableError
from pyspot.numerics.cell_model import closed_form, run_counts
from pyspot.numerics.components import RESIDUAL, Stratum, components
from pyspot.numerics.contrasts import Sizes, Term, against_first, indicators, terms_of
from pyspot.numerics.layout import Layout
from pyspot.numerics.reml import MAX_RATIO, Point, Reml, satterthwaite
from pyspot.numerics.strata import FAMILY, INSTANCE, strata
from pyspot.numerics.terms import fixed_terms

MAX_DESIGN_MATRIX = 100_000_000  # numbers. lme4 holds it densely, in several copies.
_MAX_FACTORS = 4
MAX_WORK = 10_000_000_000  # multiplications for its cross product
_MAX_FACTOR_COLUMNS = 400
_UNRESOLVED = "the variances differ by more orders of magnitude than lme4 can resolve."


@dataclass(frozen=True, eq=False)
class Variances:
    """`table` has the REML estimate in `variance`, which is NaN if `note` says why there is none."""

    table: pd.DataFrame
    note: str = ""
    criterion: float = math.nan
    versions: Mapping[str, str] = field(default_factory=dict)


def random_sizes(sizes: Sizes) -> Sizes:
    """The factors that get their own interactions with the instances. Very many count as one."""
    columns = math.prod(size + 1 for size in sizes.values()) - math.prod(sizes.values())
    if len(sizes) <= _MAX_FACTORS and columns <= _MAX_FACTOR_COLUMNS:
        return sizes
    return {"algorithm": math.prod(sizes.values())}


def random_terms(cells: Cells, found: list[Stratum]) -> dict[str, tuple[str, Term]]:
    """By name: the unit and the factors of each random term that the data can tell from the residual."""
    candidates = {
        ":".join([unit, *term]): (unit, term)
        for unit in (FAMILY, INSTANCE)
        for term in terms_of(random_sizes(cells.factors.sizes))
    }
    return {stratum.name: candidates[stratum.name] for stratum in found[:-1]}


class Model:
    """The mixed model of some cells. NumPy finds its optimum, and lme4 evaluates it there."""

    def __init__(self, cells: Cells, layout: Layout) -> None:
        self._cells, self._layout = cells, layout
        self.strata = strata(cells, random_sizes(cells.factors.sizes))

    @cached_property
    def _closed_form(self) -> Reml:
        return closed_form(self._cells, self._layout, random_sizes(self._layout.factors))

    @cached_property
    def _optimum(self) -> Point | None:
        has_residual = self._closed_form.within > 0 or self._layout.interaction.any()
        return self._closed_form.optimum() if has_residual else None

    @property
    def _is_too_large(self) -> bool:
        rows, columns = int(self._cells.observed.sum()), len(self._cells.algorithms) * len(self._cells.features.levels)
        return rows * columns > MAX_DESIGN_MATRIX or rows * columns**2 > MAX_WORK

    def satterthwaite_tests(self) -> list[tuple[float, float]]:
        """F and its denominator's df for each fixed term, as in lmerTest's `anova`."""
        layout, terms, optimum = self._layout, fixed_terms(self._layout), self._optimum
        if optimum is None:
            return [(math.nan, math.nan)] * len(terms)
        uncertainty = self._closed_form.uncertainty(optimum)
        if len(terms) == 1:  # lmerTest then takes the sequential contrasts, whose df differ a little
            return [satterthwaite(optimum, uncertainty, _sequential_contrasts(self._closed_form.counts.sum(axis=0)))]
        tests = []
        for within, between in terms:
            contrasts = np.kron(against_first(layout.features, between), against_first(layout.factors, within))
            tests.append(satterthwaite(optimum, uncertainty, np.asarray(contrasts, dtype=float)))
        return tests

    def variances(self, alpha: float) -> Variances:
        """The components with their shares, intervals and tests.

        Where REML would give the ANOVA route's estimates and lme4 cannot compute them, those stand in.
        """
        table = components(self.strata, alpha).rename(columns={"term": "component", "variance": "anova"})
        table.insert(1, "variance", np.nan)
        note, criterion, versions = "", math.nan, dict[str, str]()
        squares = [stratum.mean_square for stratum in self.strata]
        beyond_rounding = max(squares) / MAX_RATIO > squares[-1]
        same_as_anova = self._cells.balanced and not self._cells.families and (table["anova"] >= 0).all()
        if len(table) == 1 or squares[-1] == 0 or ((beyond_rounding or self._is_too_large) and same_as_anova):
            table["variance"] = table["anova"].clip(lower=0)
        elif beyond_rounding:
            note = f"There are no REML estimates: {_UNRESOLVED}"
        else:
            try:
                table["variance"], criterion, versions, note = self._reml(table["anova"].to_numpy())
            except RUnavailableError as error:
                note = f"There are no REML estimates. {error}"
            except RError as error:
                note = f"There are no REML estimates: {error}"
        best = table["variance"].fillna(table["anova"].clip(lower=0))
        if not self._cells.balanced and table["variance"].notna().all():
            table = table.drop(columns="anova")
        table.insert(table.columns.tolist().index("lower"), "share", divide(best, best.sum()))
        table["lower"], table["upper"] = np.minimum(table["lower"], best), np.maximum(table["upper"], best)
        return Variances(table, note, criterion, versions)

    def _reml(self, moments: Floats) -> tuple[list[float], float, dict[str, str], str]:
        """lme4's variances, its criterion, the versions used, and its remarks.

        With a closed-form optimum lme4 only evaluates it. Otherwise it searches, from the ANOVA estimates `moments`.
        """
        cells = self._cells
        if self._is_too_large:
            raise RError("there are too many algorithms and cells for lme4's dense design matrix.")
        closed = None if cells.families else self._optimum
        ratios = closed.ratios if closed else moments[:-1].clip(0) / moments[-1]
        terms = list(random_terms(cells, self.strata).values())
        if len(terms) != len(ratios):
            raise RError("too many cells are missing to tell the components apart.")
        frame = _cell_frame(cells, terms)
        theta = dict(zip(frame.columns[3:], np.sqrt(ratios).tolist(), strict=True))
        search = closed is None
        reply = rbridge.call("fit_cells", cells=frame, theta=theta, within=float(cells.squares.sum()), search=search)
        fit = reply.value
        criterion = float(fit["criterion"][0])
        if closed and not abs(criterion - closed.criterion) <= 1e-3 + 1e-7 * abs(criterion):
            raise RError(_UNRESOLVED)
        estimates = [*(float(fit["variances"][name][0]) for name in theta), float(fit["residual"][0])]
        versions = {"R": fit["versions"]["version"][0], "lme4": fit["versions"]["packages"]["lme4"][0]}
        return estimates, criterion, versions, " ".join(f"lme4 reports: {text}." for text in reply.findings)


def _sequential_contrasts(runs: Ints) -> Floats:
    """Each level but the first against the mean of the first and the later ones, weighted by their runs."""
    included = np.tril(np.ones((len(runs), len(runs))))[:, 1:]
    included[0] = 1
    weights = included * runs[:, None]
    contrasts = np.eye(len(runs))[:, 1:] - weights / weights.sum(axis=0)
    return np.asarray(contrasts / np.diag(contrasts, -1))


def _factor(codes: Ints) -> pd.Categorical:
    consecutive, levels = pd.factorize(codes, sort=True)
    return pd.Categorical.from_codes(consecutive, pd.RangeIndex(len(levels)))


def _cell_frame(cells: Cells, terms: list[tuple[str, Term]]) -> pd.DataFrame:
    """One row per cell, centred, with a factor for the fixed part and one for each random term."""
    instance, algorithm = np.nonzero(cells.observed)
    k, y = len(cells.algorithms), cells.means[cells.observed]
    fixed = _factor(cells.features.codes[instance] * k + algorithm)
    columns = {"y": y - y.mean(), "runs": run_counts(cells)[cells.observed], "fixed": fixed}
    for number, (unit, term) in enumerate(terms):
        units = cells.families.codes[instance] if cells.families and unit == FAMILY else instance
        levels = indicators(random_sizes(cells.factors.sizes), term).argmax(axis=1)
        columns[f"random{number:02}"] = _factor(units * k + levels[algorithm])
    return pd.DataFrame(columns)


def residual_only(cells: Cells, alpha: float) -> Variances:
    """With fixed instances, nothing but the runs is random."""
    stratum = Stratum(RESIDUAL, frozenset(), cells.within_df, cells.within_variance, 1.0)
    table = components([stratum], alpha).rename(columns={"term": "component"})
    return Variances(table.assign(share=1.0)[["component", "variance", "share", "lower", "upper"]])
