import numpy as np
import pytest
import scipy.stats
from support import frame_of

from pyspot import stats


@pytest.mark.parametrize(("factor", "kept"), [(0.9, False), (1.1, True)])
def test_a_term_stays_exactly_if_its_p_is_below_alpha(factor, kept):
    table = np.random.default_rng(1).normal(size=(10, 2)) + np.arange(10)[:, None] + [0, 0.3]
    p = scipy.stats.ttest_rel(*table.T).pvalue
    fit = stats.lmer("value ~ algorithm + (1 | instance)", frame_of(table))
    assert ("algorithm" in stats.simplify(fit, alpha=factor * p).fit.formula) == kept
