import numpy as np
import pytest

from pyspot.data.budgets import Budget, values_at
from pyspot.data.traces import Traces


@pytest.mark.parametrize(
    ("budget", "expected"), [(19, [9, 8]), (20, [np.nan, 8]), (21, [np.nan, 8]), (30, [np.nan, 2])]
)
def test_a_failed_run_has_no_value_from_its_last_evaluation_on(budget, expected):
    traces = Traces.of([2, 2], np.array([1.0, 20, 1, 30]), np.array([9.0, 5, 8, 2]), [20, 40], [2, 2])
    np.testing.assert_array_equal(values_at(traces, Budget(budget), np.array([True, False])), expected)
