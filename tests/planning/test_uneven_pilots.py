"""Pilots with a feature, and with cells of different sizes."""

import numpy as np
import pytest
import scipy.stats
from support import frame_of, simulated

import pyspot as ps


def test_each_level_of_a_feature_costs_the_power_a_degree_of_freedom():
    table, size = np.random.default_rng(0).normal(size=(12, 2)), np.arange(12) % 3
    pilot = frame_of(table).assign(size=np.repeat(size, 2))
    variance = np.mean([np.diff(table[size == level]).var(ddof=1) for level in range(3)])
    expected = scipy.stats.ncf.sf(scipy.stats.f.isf(0.05, 1, 3), 1, 3, 6 * 1.5**2 / variance)
    plan = ps.plan(pilot, feature="size", difference=1.5, instances=6, basis="means")
    assert plan.power == pytest.approx(expected)


def test_the_interaction_is_what_the_noise_of_each_cells_mean_leaves():
    pilot = simulated(3, 12, 8, interaction=2)
    pilot = pilot[(pilot["run"] <= 2) | (pilot["instance"] < "i006")]
    cells = pilot.groupby(["instance", "algorithm"])["value"]
    within = np.average(cells.var(), weights=cells.size() - 1)
    means = cells.mean().to_numpy().reshape(12, 3)
    observed = ((means - means.mean(axis=0) - means.mean(axis=1, keepdims=True) + means.mean()) ** 2).sum() / 22
    (factor,) = ps.plan(pilot, difference=1, basis="means").pilot.factors
    assert [factor.interaction, factor.residual] == pytest.approx([observed - (within / cells.size()).mean(), within])
