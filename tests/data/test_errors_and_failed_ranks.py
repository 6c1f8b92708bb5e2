"""Relative errors of negative values, and the ranks of failed runs."""

import numpy as np
import pytest
import scipy.stats
from support import frame_of

import pyspot as ps


@pytest.mark.parametrize(
    ("maximize", "expected"), [(False, [[0, 0.2, 0.5], [0, 1, 3]]), (True, [[1, 0.6, 0], [0.75, 0.5, 0]])]
)
def test_a_relative_error_is_positive_whatever_the_sign_and_direction(maximize, expected):
    results = ps.read_results(frame_of(np.array([[-10.0, -8, -5], [2, 4, 8]])), maximize=maximize)
    np.testing.assert_allclose(results.relative_error().cells.means, expected)


def test_failed_runs_share_the_last_ranks():
    table = np.array([[3, np.inf, 1, 2], [np.inf, 5, np.inf, 4], [1, 2, 4, 3]])
    results = ps.read_results(frame_of(table), failed="worst", transform="rank")
    np.testing.assert_allclose(results.cells.means, scipy.stats.rankdata(table, axis=1))
