"""A small regression tree of the model's scores, in words."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from pyspot.arrays import Bools, Floats
from pyspot.errors import listing
from pyspot.tuning.parameters import Choice, Integer, Real
from pyspot.tuning.space import Space

_LEAVES = 6
_INACTIVE = -1.0  # below every coordinate, so that a split can set it apart

Split = tuple[int, float, bool]  # a column, its threshold, and whether the branch lies above it


def regions(space: Space, points: Floats, scores: Floats) -> tuple[pd.DataFrame, float]:
    """The leaves of a tree fitted to these scores, the best first, and the share of their variance that it explains."""
    from sklearn.tree import DecisionTreeRegressor

    owners, columns = [], []
    for place, parameter in enumerate(space.parameters):
        coordinates = np.nan_to_num(points[:, place], nan=_INACTIVE)
        levels = range(len(parameter.values)) if isinstance(parameter, Choice) else []
        added = [coordinates == level for level in levels] or [coordinates]
        columns += added
        owners += [place] * len(added)
    table = np.column_stack(columns).astype(np.float32)
    fitted = DecisionTreeRegressor(max_leaf_nodes=_LEAVES, max_depth=3, min_samples_leaf=0.02, random_state=0)
    fitted.fit(table, scores)
    rows = []
    for path in _paths(fitted.tree_, 0, []):
        kept: dict[int, Bools] = {}  # for each parameter on the path, the points that its splits let through
        for column, threshold, above in path:
            kept[owners[column]] = kept.get(owners[column], np.True_) & ((table[:, column] > threshold) == above)
        inside = np.logical_and.reduce([np.ones(len(points), dtype=bool), *kept.values()])
        words = [_words(space, place, points[:, place], mask, inside) for place, mask in kept.items()]
        rows.append(("; ".join(words) or "everywhere", inside.mean(), scores[inside].mean()))
    frame = pd.DataFrame(rows, columns=["where", "share_of_space", "score"]).sort_values("score", ignore_index=True)
    return frame, float(fitted.score(table, scores)) if np.ptp(scores) > 1e-9 else math.nan


def _paths(tree: Any, node: int, path: list[Split]) -> Iterator[list[Split]]:
    if tree.children_left[node] < 0:
        yield path
        return
    for above, children in ((False, tree.children_left), (True, tree.children_right)):
        yield from _paths(tree, children[node], [*path, (tree.feature[node], tree.threshold[node], above)])


def _words(space: Space, place: int, coordinates: Floats, kept: Bools, inside: Bools) -> str:
    """The values of one parameter among the points that are `kept`. It is called inactive only if so in the leaf."""
    name, parameter, active = space.names[place], space.parameters[place], coordinates[kept & ~np.isnan(coordinates)]
    if not len(active):
        return f"{name} is inactive"
    if isinstance(parameter, Choice):
        values = listing((parameter.value(level) for level in np.unique(active)), 20, last="or")
    else:
        lower, limits = coordinates[coordinates < active.min()], []
        if len(lower):
            limits.append(f"above {_short(parameter, lower.max())}")
        if active.max() < np.nanmax(coordinates):
            limits.append(f"at most {_short(parameter, active.max())}")
        values = " and ".join(limits) or "active"
    return f"{name} is {values}{' or inactive' if np.isnan(coordinates[inside]).any() else ''}"


def _short(parameter: Real | Integer, coordinate: float) -> str:
    """A real value has three digits, or more if its range is narrow."""
    value = parameter.value(coordinate)
    if isinstance(parameter, Integer) or value == 0:
        return str(value)
    digits = 3 + max(0, math.ceil(math.log10(abs(value) / (parameter.high - parameter.low))))
    return f"{float(f'{value:.{digits}g}'):.12g}"
