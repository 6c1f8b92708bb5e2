"""The REML optimum of a large fit of the paper's model, found in NumPy so that lme4 only has to evaluate it."""

from typing import Any

import numpy as np
import pandas as pd

from pyspot.data import Cells, Factors, Roles
from pyspot.numerics.cell_model import closed_form
from pyspot.numerics.contrasts import terms_of
from pyspot.numerics.strata import instance_layout

_WORTHWHILE = 2_000  # rows


def known_optimum(structure: dict[str, Any], data: pd.DataFrame) -> dict[str, float] | None:
    """Theta by term, for all products of some factors plus random intercepts for a block and its interactions."""
    if not structure["plain"][0] or not structure["random"] or len(data) < _WORTHWHILE:
        return None
    response, *predictors = structure["variables"]
    fixed, random = ({frozenset(term) for term in structure[kind]} for kind in ("fixed", "random"))
    factors = sorted(set().union(*fixed))
    blocks = [name for name in predictors if name not in factors]
    if (
        len(blocks) != 1
        or fixed != {frozenset(term) for term in terms_of(factors)[1:]}
        or not all(blocks[0] in term for term in random)
        or not all(name.isidentifier() for name in predictors)
        or any(data[name].dtype != "category" or data[name].nunique() < 2 for name in factors)
        or data[response].dtype != float
        or not np.isfinite(data[response]).all()
    ):
        return None
    algorithms, instances = _codes(data, factors), _codes(data, blocks)
    if not algorithms.crossed or not 1 < len(instances.levels) <= 4 * len(data) / len(algorithms.levels):
        return None
    cells = Cells.of_runs(data[response].to_numpy(), algorithms, instances, Roles(response), ([], []))
    if not cells.stochastic:
        return None
    terms = [tuple(name for name in factors if name in term) for term in sorted(random, key=sorted)]
    optimum = closed_form(cells, instance_layout(cells), algorithms.sizes, terms).optimum()
    if optimum is None:
        return None
    names = [":".join(sorted([*blocks, *term])) for term in terms]
    return dict(zip(names, np.sqrt(optimum.ratios).tolist(), strict=True))


def _codes(data: pd.DataFrame, names: list[str]) -> Factors:
    columns = {name: data[name].astype("category").cat.rename_categories(str) for name in names}
    return Factors.of(pd.DataFrame(columns, index=data.index), names)
