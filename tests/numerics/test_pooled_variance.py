import numpy as np
import pytest
from support import frame_of, in_r

from pyspot.numerics.intervals import pooled_variance
from pyspot.numerics.layout import Layout


def test_each_level_of_a_feature_costs_degrees_of_freedom():
    table, groups = np.random.default_rng(0).normal(size=(9, 4)), np.arange(9) % 3
    frame = frame_of(table).assign(size=np.repeat(groups, 4))
    code = "m <- lm(value ~ instance + algorithm * factor(size), d); c(sigma(m)^2, df.residual(m))"
    assert pooled_variance(Layout(table, {"algorithm": 4}, groups, {"size": 3})) == pytest.approx(in_r(code, frame))
