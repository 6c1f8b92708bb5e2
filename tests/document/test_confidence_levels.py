import pytest
from support import simulated

import pyspot as ps


@pytest.mark.parametrize(("alpha", "level"), [(0.05, "95%"), (0.025, "97.5%"), (0.001, "99.9%")])
def test_a_confidence_level_is_not_rounded(alpha, level):
    analysis = ps.analyze(simulated(), fixed_instances=True, alpha=alpha)
    assert f"with {level} confidence intervals" in " ".join(analysis.to_text(full=True).split())
