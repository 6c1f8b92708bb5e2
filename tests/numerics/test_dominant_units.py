import numpy as np
import pytest

from pyspot.numerics.dominance import dominant_units


@pytest.mark.parametrize("n", [5, 30, 200])
def test_normal_instances_rarely_count_as_dominant(n):
    rng = np.random.default_rng(n)
    samples = rng.normal(size=(1500, n, 2)) * [1, 5]
    interactions = (
        samples
        - samples.mean(axis=1, keepdims=True)
        - (samples - samples.mean(axis=1, keepdims=True)).mean(axis=2, keepdims=True)
    )
    assert np.mean([len(dominant_units(table)[0]) > 0 for table in interactions]) < 0.02
