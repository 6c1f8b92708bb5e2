"""A model as R receives it: a formula, the columns that it names, and the settings of the fit."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pyspot import rbridge
from pyspot.errors import InputError, check_choice
from pyspot.stats.columns import ambiguous_columns, escape_colons, r_column, r_column_like, r_type

# Columns that the R scripts know by name.
WEIGHTS, SUBSET = "(weights)", "(subset)"


@dataclass(frozen=True)
class Settings:
    """How a model is fitted, apart from its formula and data."""

    kind: str  # "lm", "lmer" or "glmer"
    contrasts: str
    reml: bool = False
    optimizer: str | None = None
    weights: str | None = None  # a column's name
    family: str | None = None
    link: str | None = None
    points: int = 1  # of the quadrature


@dataclass(frozen=True, eq=False)
class Formula:
    """What R found in a formula."""

    text: str
    expanded: str  # with the columns in place of a dot
    response: str
    uses: dict[str, list[str]]  # by column, as `r_column` takes them
    predictors: list[str]
    fixed_predictors: list[str]
    groups: list[list[str]]  # the columns of each grouping factor
    plain: dict[str, list[list[str]]] | None  # "fixed" and "random" products, if the formula has nothing else
    unknown: list[str]  # names that are neither a column nor R's own

    @classmethod
    def read(cls, text: str, columns: list[str], previous: str | None = None) -> Self:
        """Let R parse `text`. Its dots stand for the sides of `previous`, or else for the other columns."""
        if not isinstance(text, str):
            raise InputError(f'The formula must be text, such as "y ~ x + (1 | group)", not {type(text).__name__}.')
        ordinary = [name for name in columns if name != WEIGHTS]
        found = rbridge.call("describe_formula", text=text, columns=ordinary, previous=previous).value
        uses, unknown = {}, []
        for name, its_uses, known_to_r in zip(found["variables"], found["uses"], found["known_to_r"], strict=True):
            if name in columns:
                uses[name] = its_uses
            elif "plain" in its_uses or "label" in its_uses:
                check_choice("column", name, columns)
            elif not known_to_r:  # it may still be the argument of a function inside the formula
                unknown.append(name)
        return cls(
            text=found["text"][0],
            expanded=found["expanded"][0],
            response=found["response"][0],
            uses=uses,
            predictors=[name for name in uses if name in found["predictors"]],
            fixed_predictors=[name for name in uses if name in found["fixed_predictors"]],
            groups=found["groups"],
            plain=found["plain"],
            unknown=unknown,
        )


@dataclass(frozen=True, eq=False)
class Model:
    """All that R needs to fit a model, or to rebuild its fit.

    R gets every row, also those that it leaves out, because a term such as `scale(x)` depends on them.
    """

    formula: Formula
    settings: Settings
    source: pd.DataFrame  # the user's frame
    table: pd.DataFrame  # the formula's columns, in R's types
    escaped: list[str]  # the columns of `table` whose colons are escaped
    rows: np.ndarray[Any, np.dtype[np.bool_]]  # those that the fit may use
    theta: Any = None  # where to evaluate instead of searching: an array in lme4's order, or a dict by term
    full_rank: bool = False  # lme4 need not check the fixed effects
    state: dict[str, Any] | None = None  # from `summarize_model`

    @classmethod
    def of(cls, text: str, data: pd.DataFrame, settings: Settings, previous: str | None = None) -> Self:
        """Check a formula against the data, and convert its columns."""
        check_choice("contrasts", settings.contrasts, ("treatment", "sum", "helmert"))
        _check_frame(data)
        formula = Formula.read(text, [str(name) for name in data.columns], previous)
        if not formula.uses:
            raise InputError("The formula names no column of the data.")
        table = pd.DataFrame({name: r_column(column_of(data, name), uses) for name, uses in formula.uses.items()})
        escaped = ambiguous_columns(table, formula.groups)
        for name in escaped:
            if "computed" in formula.uses[name]:
                raise InputError(f"The colons in the labels of {name!r} would merge groups in R. Replace them.")
            table[name] = table[name].cat.rename_categories(escape_colons)
        required = [name for name, uses in formula.uses.items() if uses != ["computed"]]
        if not table[required].notna().all(axis=1).any():
            raise InputError("No row has a value in every column of the formula.")
        if settings.weights is not None:
            table[WEIGHTS] = _weights(data, settings)
        return cls(formula, settings, data.copy(), table, escaped, np.ones(len(data), dtype=bool))

    def call(self, function: str, **arguments: Any) -> rbridge.Reply:
        """Call an R function whose first argument is this model."""
        model = {
            **dataclasses.asdict(self.settings),
            "formula": self.formula.expanded,
            "data": self.table if self.rows.all() else self.table.assign(**{SUBSET: self.rows}),
            "theta": self.theta,
            "full_rank": self.full_rank,
            "state": self.state,
        }
        return rbridge.call(function, model=model, **arguments)

    def new_table(self, data: pd.DataFrame, random_effects: bool) -> pd.DataFrame:
        """The predictors of new data, in the types that they had in the fit."""
        _check_frame(data)
        names = self.formula.predictors if random_effects else self.formula.fixed_predictors
        columns = {name: r_column_like(column_of(data, name), self.table[name], name in self.escaped) for name in names}
        # Without any column, R would not know the number of rows.
        return pd.DataFrame({**columns, "(row)": np.arange(len(data))})

    def has_predictors(self, table: pd.DataFrame, allow_new_levels: bool) -> np.ndarray[Any, np.dtype[np.bool_]]:
        """Which rows of `new_table` can be predicted. lme4 would stop at a missing group, or give it no effect."""
        uses = self.formula.uses
        needed = [name for name in table if name in uses and uses[name] != ["computed"]]
        if allow_new_levels:  # a missing group then counts as a new one, as in R
            needed = [name for name in needed if name in self.formula.fixed_predictors or "plain" in uses[name]]
        return np.asarray(table[needed].notna().all(axis=1))

    def check_fixed_levels(self, table: pd.DataFrame) -> None:
        """Refuse a level of a fixed factor that the fit has not seen."""
        for name in self.formula.fixed_predictors:
            if r_type(table[name]) == "labels":
                seen = self.table[name][self.rows].dropna().unique()
                for level in table[name].dropna().unique():
                    check_choice(f"level of {name}", level, seen)

    def require_lmer(self, purpose: str) -> None:
        """Refuse a model that `lm` or `glmer` fitted."""
        if self.settings.kind != "lmer":
            raise InputError(f"{purpose} needs a fit by `lmer`, not by `{self.settings.kind}`.")


def _check_frame(data: object) -> None:
    if not isinstance(data, pd.DataFrame):
        raise InputError(f"data must be a DataFrame, not {type(data).__name__}.")


def column_of(data: pd.DataFrame, name: str) -> "pd.Series[Any]":
    """The one column that is written `name`, without the frame's index."""
    names = [str(label) for label in data.columns]
    check_choice("column", name, names)
    if names.count(name) > 1:
        raise InputError(f"Several columns are named {name!r}.")
    return data.iloc[:, names.index(name)].reset_index(drop=True)


def with_weights(data: pd.DataFrame, weights: str | ArrayLike | None) -> tuple[pd.DataFrame, str | None]:
    """The data and the name of their weights. An array becomes a column, so that it stays with its rows."""
    if weights is None or isinstance(weights, str):
        return data, weights
    _check_frame(data)
    if np.shape(weights) != (len(data),):
        raise InputError(f"weights must be a column's name, or one number for each of the {len(data):,} rows.")
    if isinstance(weights, pd.Series) and not weights.index.equals(data.index):
        raise InputError("weights has another index than the data. Align it, or give an array.")
    return data.assign(**{WEIGHTS: pd.Series(weights).array}), WEIGHTS


def _weights(data: pd.DataFrame, settings: Settings) -> "pd.Series[float]":
    if settings.weights == WEIGHTS and WEIGHTS not in data:
        raise InputError("The fit's weights were an array for its own rows. Give `weights` for the new data.")
    weights = r_column(column_of(data, str(settings.weights)))
    if r_type(weights) != "numbers" or (weights < 0).any() or np.isinf(weights).any():
        raise InputError("weights must be finite numbers, and not negative.")
    if settings.kind == "lmer" and (weights == 0).any():
        raise InputError("A weight of zero makes lme4's likelihood infinite. Leave those rows out instead.")
    return weights
