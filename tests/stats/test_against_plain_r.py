"""Every case is fitted through pyspot and by one plain Rscript, and all numbers must agree."""

import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lme4_cases import all_cases

import pyspot as ps
from pyspot import rbridge, stats

CASES = all_cases()
NEW_ROWS = [21, 3, 17, 29, 12, 3]


@pytest.fixture(scope="module")
def fits():
    found = {}
    for name, case in CASES.items():
        try:
            found[name] = getattr(stats, case.kind)(case.formula, case.data, **case.options)
        except ps.PyspotError as error:
            found[name] = error
    return found


@pytest.fixture(scope="module")
def references(fits, tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    rows = []
    for number, (name, case) in enumerate(CASES.items()):
        (case.data if case.for_r is None else case.for_r).to_csv(folder / f"{number}.csv", index=False)
        theta = fits[name].model.theta if isinstance(fits[name], stats.Fit) else None
        rows.append(
            {
                **{key: getattr(case, key) for key in ("formula", "prepare", "arguments", "kind", "written_out")},
                "name": name,
                "file": f"{number}.csv",
                "contrasts": case.options.get("contrasts", "treatment"),
                "theta": "" if theta is None else f"c{(*theta.tolist(),)}".replace(",)", ")"),
                "new_rows": f"c{tuple(NEW_ROWS)} + 1",
            }
        )
    pd.DataFrame(rows).to_csv(folder / "cases.csv", index=False)
    finished = rbridge.rscript(Path(__file__).with_name("plain_lme4.R"), str(folder))
    assert finished.returncode == 0, finished.stderr
    found = defaultdict(dict)
    for line in finished.stdout.splitlines():
        name, quantity, *words = line.split("\t")
        is_text = quantity in ("terms", "error")
        found[name][quantity] = words if is_text else np.array([word.replace("NA", "nan") for word in words], float)
    return found


def numbers_of(fit, case):
    new = case.data.iloc[NEW_ROWS]
    found = {
        "estimates": fit.fixed_effects["estimate"],
        "errors": fit.fixed_effects["standard_error"],
        "residuals": fit.residuals,
        "variances": fit.variance_components["variance"],
        "F": stats.anova(fit).get("F", []),
        "fitted": fit.predict(),
    }
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "R: contrasts dropped")  # R says so for C() in new data
        found["predicted"] = fit.predict(new)
        if case.kind != "lm":
            found["population"] = fit.predict(new, random_effects=False)
    if case.kind != "lm":
        found["modes"] = np.sort(fit.random_effects["estimate"])
    if case.kind == "lmer":
        table = stats.anova(fit, satterthwaite=True)
        found |= {"satterthwaite_F": table["F"], "satterthwaite_df": table["df2"]}
        found["satterthwaite_squares"] = table["sum_squares"]
    return found


@pytest.mark.parametrize("name", CASES)
def test_the_numbers_are_plain_rs(name, fits, references):
    case, fit, in_r = CASES[name], fits[name], references[name]
    if in_r["lme4"][0] < case.least_lme4:
        assert "error" in in_r and isinstance(fit, ps.PyspotError)
        return
    assert "error" not in in_r, in_r["error"]
    assert isinstance(fit, stats.Fit), fit
    assert fit.model.full_rank == case.fast
    assert fit.fixed_effects["term"].tolist() == in_r["terms"]
    assert fit.observations == in_r["rows"][0]
    assert -2 * fit.log_likelihood <= in_r["own_criterion"][0] + 1e-6
    np.testing.assert_allclose([fit.log_likelihood, fit.aic, fit.bic], in_r["criteria"], rtol=0, atol=1e-6)
    if case.kind == "lmer":
        assert -2 * fit.log_likelihood == pytest.approx(in_r["criterion_at_pyspots"][0], abs=1e-7)
    if case.kind != "lm":
        assert list(fit.groups.values()) == in_r["groups"].tolist()
        assert fit.singular == in_r["singular"][0] == any("boundary (singular)" in text for text in fit.findings)
    for quantity, values in numbers_of(fit, case).items():
        # Two searches end a little apart, so values near zero are judged by the size of their kind.
        size = np.nanmax(np.abs(in_r[quantity]), initial=0)
        np.testing.assert_allclose(values, in_r[quantity], rtol=1e-4, atol=1e-6 * size + 1e-12, err_msg=quantity)


def test_the_cases_lie_on_both_sides_of_the_fast_route(fits):
    assert len(CASES) >= 60
    assert fits["large, singular"].singular and fits["large, singular"].model.full_rank
    assert not fits["1999 rows"].model.full_rank and fits["2000 rows"].model.full_rank
