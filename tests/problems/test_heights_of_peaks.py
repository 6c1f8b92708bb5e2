import numpy as np
import pytest
import scipy.stats

import pyspot as ps


@pytest.mark.parametrize("ratio", [0.3, 0.95])
def test_the_lesser_peaks_are_uniform_up_to_the_ratio(ratio):
    heights = np.sort(ps.GaussianLandscapes(peaks=1000, ratio=ratio, height=50)(np.random.default_rng(0)).heights)
    assert heights[-1] == 50 and heights[-2] <= 50 * ratio
    assert scipy.stats.kstest(heights[:-1], scipy.stats.uniform(0, 50 * ratio).cdf).pvalue > 0.01
