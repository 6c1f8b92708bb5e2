import numpy as np
import pytest

import pyspot as ps
from pyspot.data.traces import Traces


@pytest.mark.parametrize("batch", [1, 4, 12])
@pytest.mark.parametrize("maximize", [False, True])
def test_an_improvement_is_recorded_at_the_evaluation_that_made_it(batch, maximize):
    values = np.array([5.0, 6, 4, 4, 7, 3, 8, 1, 2, 9, 0, 5])
    objective = ps.Objective(ps.Instance(lambda x: x[0], [(0, 9)]), 12, np.random.default_rng(0), maximize=maximize)
    for points in values.reshape(-1, batch, 1):
        objective(points if batch > 1 else points[0])
    found = Traces.decode([objective.trace()], [12], [1]).at(np.arange(1.0, 13))
    np.testing.assert_array_equal(found[0], (np.maximum if maximize else np.minimum).accumulate(values))
