"""Tables as papers print them."""

import numpy as np
import pandas as pd
import pytest

import pyspot as ps


def test_a_typeset_minus_is_a_minus():
    cells = {"GA": ["\u22121.5", "2e\u22123", "4"], "ES": ["\u22122.5 ± 0.1", "1", "\u22127"]}
    results = ps.read_results(pd.DataFrame({"instance": ["p1", "p2", "p3"], **cells}))
    found = dict(zip(results.cells.algorithms, results.cells.means.T.tolist(), strict=True))
    assert found == {"GA": [-1.5, 0.002, 4], "ES": [-2.5, 1, -7]}


@pytest.mark.parametrize("statistic", ["mean", "sum", "median", "min", "max"])
def test_a_column_that_summarizes_the_others_is_no_algorithm(statistic):
    table = pd.DataFrame(np.random.default_rng(0).uniform(1, 50, (6, 3)).round(2), columns=["DE", "ES", "GA"])
    table[statistic] = table.agg(statistic, axis=1).round(2)
    table.insert(0, "instance", [f"p{number}" for number in range(6)])
    assert sorted(ps.read_results(table).cells.algorithms) == ["DE", "ES", "GA"]
