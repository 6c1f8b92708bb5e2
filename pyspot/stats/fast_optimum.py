"""The REML optimum of a large fit of the paper's model, found in NumPy so that lme4 only has to evaluate it."""

from typing import Any

import numpy as np
import pandas as pd

from pyspot.data import Cells, Factors, Roles
from pyspot.numerics.cell_model import closed_form
from pyspot.numerics.contrasts import terms_of
from pyspot.numerics.strata import instance_layout
from pyspot.stats.columns import r_type
from pyspot.stats.model import Model

_WORTHWHILE = 2_000  # rows


def known_optimum(model: Model) -> dict[str, float] | None:
    """Theta by term, or None if the search is lme4's job.

    The model must have all products of some crossed factors as fixed terms, and random intercepts for one block and
    its interactions with them. It must be fitted by REML without weights.
    """
    if not model.settings.reml or model.settings.weights is not None or model.rows.sum() < _WORTHWHILE:
        return None
    design = _design(model)
    if design is None:
        return None
    factors, block, terms = design
    data = model.table[model.rows].dropna()
    response = data[model.formula.response]
    if len(data) < _WORTHWHILE or r_type(response) != "numbers" or not np.isfinite(response).all():
        return None
    if not _names_groups(data[block]) or not all(_is_factor(data[name]) for name in factors):
        return None
    algorithms, instances = _codes(data, factors), _codes(data, [block])
    mostly_filled = len(instances.levels) * len(algorithms.levels) <= 4 * len(data)
    if not algorithms.crossed or len(instances.levels) < 2 or not mostly_filled:
        return None
    cells = Cells.of_runs(response.to_numpy(), algorithms, instances, Roles("y"), ([], []))
    if not cells.stochastic:
        return None
    optimum = closed_form(cells, instance_layout(cells), algorithms.sizes, terms).optimum()
    if optimum is None:
        return None
    names = [":".join(sorted([block, *term])) for term in terms]
    return dict(zip(names, np.sqrt(optimum.ratios).tolist(), strict=True))


def _design(model: Model) -> tuple[list[str], str, list[tuple[str, ...]]] | None:
    """The factors, the block, and the factors that each random term crosses it with."""
    products = model.formula.plain
    if products is None:
        return None
    fixed = {frozenset(term) for term in products["fixed"]}
    random = {frozenset(term) for term in products["random"]}
    # lme4 gives a repeated term, such as i:a beside a:i, a variance of its own.
    repeats = sum(map(len, random)) != sum(map(len, products["random"]))
    factors = sorted(set().union(*fixed))
    blocks = [name for name in model.formula.predictors if name not in factors]
    if not random or repeats or len(blocks) != 1 or not all(blocks[0] in term for term in random):
        return None
    if fixed != {frozenset(term) for term in terms_of(factors)[1:]}:
        return None
    return factors, blocks[0], [tuple(name for name in factors if name in term) for term in sorted(random, key=sorted)]


def _is_factor(column: "pd.Series[Any]") -> bool:
    return r_type(column) in ("labels", "booleans") and column.nunique() > 1


def _names_groups(column: "pd.Series[Any]") -> bool:
    """Whether R finds the same groups. It tells numbers apart by 15 digits."""
    if r_type(column) == "numbers":
        distinct = column.unique()
        return len({f"{value:.15g}" for value in distinct}) == len(distinct)
    return _is_factor(column)


def _codes(data: pd.DataFrame, names: list[str]) -> Factors:
    columns = {name: data[name].astype("category").cat.rename_categories(str) for name in names}
    return Factors.of(pd.DataFrame(columns, index=data.index), names)
