import numpy as np
import pytest
from support import frame_of

import pyspot as ps


def test_ties_count_in_the_effect_of_a_sign_test():
    table = np.arange(10.0)[:, None] + np.array([[0, 1]] * 6 + [[1, 0]] + [[0, 0]] * 3)
    pair = ps.test(frame_of(table), pairwise="sign").pairs.iloc[0]
    assert pair["a"] == "a00" and pair["effect"] == pytest.approx((1 - 6) / 10)


@pytest.mark.parametrize("maximize", [False, True])
def test_best_values_follow_the_direction(maximize):
    runs = np.random.default_rng(0).normal(size=(4, 3, 5))
    expected = runs.max(axis=2) if maximize else runs.min(axis=2)
    np.testing.assert_allclose(ps.test(frame_of(runs), maximize=maximize).best_values["best"], expected.ravel())
