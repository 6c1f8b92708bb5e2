import numpy as np
import pytest
from support import frame_of, in_r

import pyspot as ps


def test_the_statistic_follows_the_published_formula_if_blocks_differ_in_size():
    table = np.random.default_rng(3).normal(size=(9, 4)) + 0.6 * np.arange(4)
    table[0, :2] = table[1, 2:] = table[2, 1] = table[3, 3] = np.nan
    frame = frame_of(table)
    # Without ties, two algorithms' covariance is minus the number of blocks that they share.
    code = """
    size <- ave(d$value, d$instance, FUN = length)
    scores <- sqrt(12 / (size + 1)) * (ave(d$value, d$instance, FUN = rank) - (size + 1) / 2)
    a <- tapply(scores, d$algorithm, sum)[-1]
    covariance <- -crossprod(table(d$instance, d$algorithm))
    diag(covariance) <- 0; diag(covariance) <- -rowSums(covariance)
    statistic <- sum(a * solve(covariance[-1, -1], a))
    c(statistic, pchisq(statistic, 3, lower.tail = FALSE))"""
    overall = ps.test(frame).overall
    assert [overall.statistic, overall.p] == pytest.approx(in_r(code, frame))
