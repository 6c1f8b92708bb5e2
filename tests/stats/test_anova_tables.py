"""ANOVA tables and what is computed from them, against R and a textbook."""

import numpy as np
import pytest
from support import in_r, simulated

from pyspot import stats


@pytest.mark.parametrize("share", [1, 0.8])
def test_aov_is_rs(share):
    frame = simulated().sample(frac=share, random_state=1)
    table = stats.aov(frame, "value", ["algorithm", "instance", ("algorithm", "instance")]).table
    expected = in_r("anova(aov(value ~ algorithm * instance, d))", frame)
    np.testing.assert_allclose(table.iloc[:, 1:].to_numpy().T.ravel(), expected, rtol=1e-8)


def test_components_of_machines_are_the_textbooks():
    # Pinheiro and Bates' example: standard deviations 4.7811, 3.7295 and 0.96158, and F(2, 10) = 20.576.
    table = stats.aov(
        stats.dataset("Machines", "nlme"), "score", ["Machine", "Worker", ("Machine", "Worker")], random=["Worker"]
    )
    assert np.sqrt(table.components["variance"][1:]).tolist() == pytest.approx([4.7811, 3.7295, 0.96158], abs=5e-5)
    assert table.components.loc[0, ["F", "df1", "df2"]].tolist() == pytest.approx([20.576, 2, 10], abs=5e-4)


def test_intervals_of_components_cover():
    covered = []
    for seed in range(400):
        table = stats.aov(
            simulated(1, 8, 4, interaction=0, seed=seed), "value", ["instance"], random=["instance"]
        ).components
        covered.append((table["lower"] <= [4, 1]) & (table["upper"] >= [4, 1]))
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.03)


def test_tukey_hsd_is_rs():
    frame = simulated().sample(frac=0.8, random_state=2)
    found = stats.tukey_hsd(stats.aov(frame, "value", ["algorithm"]), "algorithm")
    expected = in_r("TukeyHSD(aov(value ~ algorithm, d))$algorithm", frame)
    np.testing.assert_allclose(found.iloc[:, 2:].to_numpy().T.ravel(), expected, atol=1e-6)
