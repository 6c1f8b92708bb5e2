import numpy as np
import pandas as pd
import pytest
from designs import dominated, factorial, far_apart, functions_in_dimensions, heavy, with_families, with_feature
from support import frame_of, simulated, without_cells

import pyspot as ps
from pyspot import rbridge

GAPS = [("a00", "i001"), ("a02", "i004")]
DESIGNS = {
    "balanced": (simulated(), {}),
    "runs missing": (simulated().sample(frac=0.93, random_state=3), {}),
    "cells missing": (without_cells(simulated(), *GAPS), {}),
    "one run": (simulated(r=1), {"maximize": True, "pairs": "holm"}),
    "one run, cells missing": (without_cells(simulated(r=1), *GAPS), {"control": "a01"}),
    "no interaction": (simulated(interaction=0, seed=4), {"pairs": "tukey"}),
    "one algorithm": (simulated(1), {}),
    "one instance": (simulated(n=1, r=6), {}),
    "fixed": (simulated(), {"fixed_instances": True}),
    "fixed, Tukey": (simulated(), {"fixed_instances": True, "pairs": "paired-comparison"}),
    "factorial": (factorial(), {"algorithm": ["size", "rule"]}),
    "factorial, cells missing": (factorial()[3:], {"algorithm": ["size", "rule"]}),
    "feature": (with_feature(crossing=4), {"feature": "dimension"}),
    "feature, cells missing": (without_cells(with_feature(), *GAPS), {"feature": "dimension"}),
    "families": (with_families(), {"family": "family"}),
    "families, cells missing": (without_cells(with_families(), ("a00", "i0011")), {"family": "family"}),
    "tiny": (simulated()[3:].assign(value=lambda f: f["value"] * 1e-90), {}),
    "huge": (with_feature().assign(value=lambda f: f["value"] * 1e90), {"feature": "dimension"}),
    "instances far apart": (far_apart(1e3), {}),
    "dominated": (dominated(), {}),
    "log": (simulated(), {"transform": "log", "alpha": 0.01}),
    "ranks": (heavy(), {"maximize": True}),
    "ranks of many": (heavy(13, 20), {}),
    "ranks of two": (heavy(2, 30, 2), {"margin": 1}),
    "ranks with ties": (heavy().round(), {"control": "a01"}),
    "ranks, cells missing": (without_cells(heavy(), *GAPS), {}),
    "ranks, few instances": (heavy(n=4), {"basis": "ranks"}),
    "ranks, fixed": (heavy(n=3, r=5).round()[1:], {"basis": "ranks", "fixed_instances": True}),
    "ranks, factorial": (factorial(), {"algorithm": ["size", "rule"], "basis": "ranks"}),
    "ranks, feature": (with_feature(crossing=4), {"feature": "dimension", "basis": "ranks"}),
    "ranks, families": (without_cells(with_families(), ("a00", "i0011")), {"family": "family", "basis": "ranks"}),
    "ranks, perfect order": (frame_of(np.exp(np.arange(7.0))[:, None] * [1, 2, 3]), {"basis": "ranks"}),
    "fixed, feature": (with_feature(crossing=4)[1:], {"feature": "dimension", "fixed_instances": True}),
    "levels, Holm": (with_feature(crossing=4), {"feature": "dimension", "basis": "means", "pairs": "holm"}),
    "levels, Tukey": (with_feature(crossing=4), {"feature": "dimension", "basis": "means", "pairs": "tukey"}),
    "dimensions": (functions_in_dimensions(), {"family": "function", "feature": "dimension", "ignore": "run"}),
    "dimensions, ranks": (
        functions_in_dimensions(),
        {"family": "function", "feature": "dimension", "ignore": "run", "basis": "ranks"},
    ),
}


@pytest.mark.parametrize("design", DESIGNS)
def test_r_agrees_on_every_design(design):
    frame, options = DESIGNS[design]
    before = frame.copy()
    analysis = ps.analyze(frame, **options)
    table = ps.crosscheck(analysis).table
    assert table[table["status"] == "differs"].to_dict("records") == []
    assert (table["status"] == "agrees").mean() > 0.75
    if options.get("pairs") != "tukey" or "feature" not in options:
        unchecked = table.loc[table["status"] != "agrees", "quantity"]
        assert unchecked[unchecked.str.contains(r"^basis|^with| - |: p$")].tolist() == []
    assert analysis.variance_components and analysis.variances.note == ""
    assert analysis.verdict.split(".")[0] in " ".join(str(analysis).split())
    pd.testing.assert_frame_equal(frame, before)


def test_crosscheck_notices_a_wrong_number_and_runs_alone(tmp_path):
    ps.crosscheck(simulated(), "out")
    claims = pd.read_csv("out/crosscheck-pyspot.csv")
    claims.loc[claims["key"] == "value test factor01 p", "pyspot"] *= 1.001
    claims.to_csv("out/crosscheck-pyspot.csv", index=False)
    finished = rbridge.rscript(tmp_path / "out" / "crosscheck.R", "out")
    assert finished.returncode == 1 and "test of algorithm: p" in finished.stdout
