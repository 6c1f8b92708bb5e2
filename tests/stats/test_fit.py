"""What can be asked of a fit, against plain R or against values that lme4's documentation prints."""

import datetime
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import in_r, simulated

import pyspot as ps
from pyspot import stats

INTERCEPTS = "Reaction ~ Days + (1 | Subject)"
HERDS = "cbind(incidence, size - incidence) ~ period + (1 | herd)"


@pytest.fixture(scope="module")
def sleep():
    rng = np.random.default_rng(0)
    return stats.dataset("sleepstudy", "lme4").assign(x=rng.normal(size=180), w=rng.uniform(0.5, 3, 180))


@pytest.fixture(scope="module")
def fit(sleep):
    return stats.lmer(INTERCEPTS, sleep)


@pytest.fixture(scope="module")
def herds():
    return stats.glmer(HERDS, stats.dataset("cbpp", "lme4"), "binomial")


def test_random_effects_belong_to_their_levels(sleep):
    formulas = ["Reaction ~ Days + (Days | Subject) + (1 | Days)", "Reaction ~ Days + (Days || Subject)"]
    effects = pd.concat([stats.lmer(formula, sleep).random_effects for formula in formulas])
    expected = in_r(
        f"e <- do.call(rbind, lapply(c({', '.join(formulas)}), function(f) "
        "as.data.frame(lme4::ranef(lme4::lmer(f, d, control = lme4::lmerControl('bobyqa'))))));"
        "c(as.numeric(as.character(e$grp)), e$term == 'Days', e$grpvar == 'Days', e$condval, e$condsd)",
        sleep,
    )
    names = [effects["level"].astype(float), effects["term"] == "Days", effects["group"] == "Days"]
    assert_allclose(np.concatenate([*names, effects["estimate"], effects["sd"]]), expected, rtol=1e-4, atol=1e-3)


@pytest.mark.filterwarnings("ignore:R. extreme order statistics")
def test_intervals_are_confints(sleep, fit):
    tables = [
        fit.confint(),
        fit.confint(0.8, method="wald"),
        fit.confint(method="boot", simulations=20, seed=3),
        stats.lm("Reaction ~ Days", sleep).confint(0.9),
    ]
    expected = in_r(
        f"m <- lme4::lmer({INTERCEPTS}, d); set.seed(3);"
        "b <- confint(m, method = 'boot', nsim = 20);"
        "rbind(confint(m), confint(m, level = 0.8, method = 'Wald'), b, confint(lm(Reaction ~ Days, d), level = 0.9))",
        sleep,
    )
    assert tables[0]["term"].tolist() == ["sd_(Intercept)|Subject", "sigma", "(Intercept)", "Days"]
    assert_allclose(pd.concat(tables)[["lower", "upper"]].to_numpy().T.ravel(), expected, rtol=1e-4)


def test_a_profile_with_weights_ends_where_the_likelihood_ratio_test_rejects(sleep, fit):
    limits = stats.lmer(INTERCEPTS, sleep, weights="w").confint(0.9).set_index("term")
    held = [f"Reaction ~ offset({slope} * Days)" for slope in limits.loc["Days"]]
    held += [f"Reaction ~ 0 + Days + offset({intercept} + 0 * Days)" for intercept in limits.loc["(Intercept)"]]
    deviances = in_r(
        f"sapply(c({INTERCEPTS}, {', '.join(f'{fixed} + (1 | Subject)' for fixed in held)}), "
        "function(f) deviance(lme4::lmer(f, d, REML = FALSE, weights = w)))",
        sleep,
    )
    assert_allclose(deviances[1:] - deviances[0], 2.705543, rtol=1e-5)
    assert (limits["lower"] < limits["upper"]).all()
    # Equal weights change nothing but sigma's unit. lme4 interpolates its profile, which costs a little.
    equal, plain = fit.refit(weights=np.full(180, 4)).confint(), fit.confint()
    assert_allclose(equal[["lower", "upper"]], plain[["lower", "upper"]].mul([1, 2, 1, 1], axis=0), rtol=1e-4)
    only_a_mean = stats.lmer("Reaction ~ (1 | Subject)", sleep)
    assert_allclose(
        only_a_mean.refit(weights=np.ones(180)).confint()["upper"], only_a_mean.confint()["upper"], rtol=1e-4
    )


def test_a_fit_by_the_fast_route_can_be_profiled():
    frame = simulated(2, 10, 100)
    formula = "value ~ algorithm + (1 | instance)"
    fit = stats.lmer(formula, frame)
    assert fit.model.full_rank
    expected = in_r(f"confint(lme4::lmer({formula}, d))", frame)
    assert_allclose(fit.confint()[["lower", "upper"]].to_numpy().T.ravel(), expected, rtol=1e-4)


def test_a_pickled_glmer_has_lme4s_tests_probabilities_and_intervals(herds):
    fit = pickle.loads(pickle.dumps(herds))
    test = stats.likelihood_ratio(fit, fit.refit(". ~ . - period"))
    expected = in_r(
        f"library(lme4); m <- glmer({HERDS}, cbpp, binomial); a <- anova(update(m, . ~ . - period), m);"
        "c(coef(summary(m))[, 3:4], predict(m, cbpp[1:5, ], type = 'response'), a$Chisq[2], t(confint(m)))"
    )
    found = [*fit.fixed_effects["z"], *fit.fixed_effects["p"], *fit.predict(fit.data[:5], scale="response")]
    found += [test.statistic, *fit.confint()[["lower", "upper"]].to_numpy().ravel()]
    assert_allclose(found, expected, rtol=1e-5)
    assert list(fit.variances) == ["herd"] and "Laplace" in str(fit)


def test_new_data_may_have_other_dtypes_gaps_and_levels(fit):
    intercept, slope = fit.fixed_effects["estimate"]
    effect = fit.random_effects.set_index("level")["estimate"]["309"]
    new = pd.DataFrame({"Days": [2, None, 3], "Subject": [309, 309, None]}, index=["a", "b", "c"])
    expected = pd.Series([intercept + 2 * slope + effect, np.nan, np.nan], index=new.index)
    pd.testing.assert_series_equal(fit.predict(new), expected)
    assert fit.predict(new, allow_new_levels=True)["c"] == pytest.approx(intercept + 3 * slope)
    assert fit.predict(new[["Days"]], random_effects=False)["c"] == pytest.approx(intercept + 3 * slope)
    assert fit.predict(new[:0]).empty
    stranger = pd.DataFrame({"Days": [1], "Subject": ["new"]})
    assert fit.predict(stranger, allow_new_levels=True)[0] == pytest.approx(intercept + slope)
    with pytest.raises(ps.RError, match="new levels"):
        fit.predict(stranger)
    with pytest.raises(ps.InputError, match="had numbers in the fit, but now has labels"):
        fit.predict(stranger.assign(Days="1"))
    with pytest.raises(ps.InputError, match="Unknown column 'Subject'"):
        fit.predict(stranger[["Days"]])
    with pytest.raises(ps.InputError, match="Unknown level of Subject 'new'"):
        fit.refit("Reaction ~ Subject + (1 | Days)").predict(stranger)


def test_the_response_as_a_term_is_dropped_with_rs_warning(sleep, fit):
    twice = stats.lmer("Reaction ~ Days + Reaction + (1 | Subject)", sleep)
    assert twice.log_likelihood == pytest.approx(fit.log_likelihood)
    assert any("appeared on the right-hand side" in finding for finding in twice.findings)


def test_a_refit_takes_dots_and_keeps_its_rows(sleep, fit):
    larger = fit.refit(". ~ . + x")
    assert larger.formula == "Reaction ~ Days + (1 | Subject) + x"
    assert larger.log_likelihood == pytest.approx(stats.lmer(f"{INTERCEPTS} + x", sleep).log_likelihood)
    assert fit.refit("log(.) ~ .").formula == "log(Reaction) ~ Days + (1 | Subject)"
    gaps = sleep.assign(x=sleep["x"].mask(sleep["Days"] == 9))
    scaled = stats.lmer("Reaction ~ scale(Days) + x + (1 | Subject)", gaps)
    smaller = scaled.refit("~ . - x")
    assert smaller.data.index.equals(scaled.data.index) and len(smaller.data) == 162
    # Days is still scaled over all rows.
    slope = stats.lmer(INTERCEPTS, scaled.data).fixed_effects["estimate"][1]
    assert smaller.fixed_effects["estimate"][1] == pytest.approx(slope * sleep["Days"].std())
    assert stats.likelihood_ratio(scaled, smaller).df == 1


def test_weights_stay_with_their_rows_through_every_step(sleep):
    gaps = sleep.assign(x=sleep["x"].mask(sleep.index % 20 == 0))
    fit = stats.lmer("Reaction ~ Days + x + (1 | Subject)", gaps, weights=gaps["w"].to_numpy())
    expected = stats.lmer(INTERCEPTS, gaps.dropna(), weights="w").log_likelihood
    assert stats.simplify(fit).fit.log_likelihood == pytest.approx(expected)
    assert stats.backfit(fit).fit.log_likelihood == pytest.approx(expected)
    with_slope = fit.refit(". ~ . + (0 + x | Subject)")
    assert stats.backfit(with_slope).fit.log_likelihood == pytest.approx(expected)
    trimmed = stats.romr(fit)
    residuals = (fit.residuals - fit.residuals.mean()) / fit.residuals.std()
    assert trimmed.removed.index.tolist() == residuals.index[residuals.abs() > 2.5].tolist() != []
    by_name = stats.lmer(fit.formula, trimmed.data, weights="w")
    assert fit.refit(data=trimmed.data).log_likelihood == pytest.approx(by_name.log_likelihood)
    by_ml = fit.refit(reml=False)
    assert by_ml.deviance == pytest.approx(-2 * by_ml.log_likelihood)
    with pytest.raises(ps.InputError, match="Give `weights`"):
        fit.refit(data=sleep)
    with pytest.raises(ps.InputError, match="different weights"):
        stats.likelihood_ratio(fit, stats.lmer(INTERCEPTS, fit.data))


def test_an_offset_survives_rescaling_simplification_and_pamer(sleep):
    tiny = sleep.assign(Reaction=sleep["Reaction"] * 1e-9)
    offset = stats.lmer("Reaction ~ Days + x + offset(5e-9 * Days) + (1 | Subject)", tiny)
    subtracted = stats.lmer("I(Reaction - 5 * Days) ~ Days + x + (1 | Subject)", sleep)
    for table in (lambda fit: stats.anova(fit, satterthwaite=True), lambda fit: stats.simplify(fit).steps):
        assert_allclose(table(offset)[["F", "df2"]], table(subtracted)[["F", "df2"]], rtol=1e-4)
    assert "offset" in stats.simplify(offset).fit.formula
    assert_allclose(stats.pamer(offset)["F"], stats.pamer(subtracted)["F"], rtol=1e-4)


def test_dates_count_days_and_times_count_seconds_in_their_zone(sleep, fit):
    times = pd.Timestamp("2020-03-01") + pd.to_timedelta(sleep["Days"], unit="D")
    slope = fit.fixed_effects["estimate"][1]
    by_date = fit.refit(data=sleep.assign(Days=times.dt.date))
    assert by_date.fixed_effects["estimate"][1] == pytest.approx(slope)
    assert fit.refit(data=sleep.assign(Days=times)).fixed_effects["estimate"][1] == pytest.approx(slope / 86400)
    with pytest.raises(ps.InputError, match="had dates in the fit, but now has times"):
        by_date.predict(sleep.assign(Days=times))
    for zone in (None, "Asia/Tokyo", datetime.timezone(datetime.timedelta(hours=-3.5))):
        hours = pd.DataFrame({"t": pd.date_range("2020-01-01", periods=4, freq="h", tz=zone), "y": [0, 1, 2, 3.001]})
        found = stats.lm("y ~ as.numeric(format(t, '%H'))", hours).fixed_effects["estimate"]
        assert_allclose(found, [0, 1], atol=1e-3)


def test_labels_with_colons_are_kept_unless_they_would_merge_groups():
    frame = simulated(2, 4).replace({"a00": "x:1", "a01": "x:2", "i000": "f:1"})
    fit = stats.lmer("value ~ algorithm + (1 | instance:algorithm)", frame)
    assert fit.fixed_effects["term"][1] == "algorithmx:2"
    merging = frame.replace({"x:1": "b:c", "x:2": "c", "f:1": "a", "i001": "a:b"})
    apart = fit.refit(data=merging)
    assert list(apart.groups.values()) == [8]
    assert_allclose(apart.predict(merging), fit.predict(), rtol=1e-6)


def test_data_sets_keep_their_gaps_and_types():
    air = stats.dataset("airquality")
    assert air["Ozone"].isna().sum() == 37 and air["Ozone"].mean() == pytest.approx(42.12931)
    assert stats.dataset("cake", "lme4")["temperature"].cat.ordered
    assert stats.dataset("EuStockMarkets").shape == (1860, 4)
    assert stats.dataset("state.x77")["Population"][0] == 3615
    assert stats.dataset("Titanic")["Freq"].sum() == 2201
    assert stats.dataset("state.region")["value"][0] == "South"
    assert stats.dataset("attenu")["station"].isna().sum() == 16
    assert stats.dataset("presidents")["value"].isna().sum() == 6


def test_a_later_change_to_the_frame_does_not_reach_the_fit(sleep):
    frame = sleep.copy()
    fit = stats.lmer(INTERCEPTS, frame)
    frame.loc[:, "Reaction"] = 0.0
    assert fit.refit().log_likelihood == fit.log_likelihood


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: stats.lmer("Reaction ~ log(Dais) + (1 | Subject)", d), "Did you mean 'Days'"),
        (lambda d: stats.lmer("Reaction ~ time + (1 | Subject)", d), "Unknown column 'time'"),
        (lambda d: stats.lmer(INTERCEPTS, d.assign(Days=d["Days"] + 1j)), "complex"),
        (lambda d: stats.lmer(INTERCEPTS, d.rename(columns={"x": "Days"})), "Several columns"),
        (lambda d: stats.lmer(INTERCEPTS, d.assign(Days=np.nan)), "No row"),
        (lambda d: stats.lmer(INTERCEPTS, d, weights="x"), "not negative"),
        (lambda d: stats.lmer(INTERCEPTS, d, weights="Days"), "weight of zero"),
        (lambda d: stats.lmer(INTERCEPTS, d, weights=[1, 2]), "each of the 180 rows"),
        (lambda d: stats.lmer(INTERCEPTS, d, weights=d["w"][::-1]), "another index"),
        (lambda d: stats.lm("Reaction ~ as.character(id)", d.assign(id=d.index + 2**53)), "cannot tell apart"),
        (lambda d: stats.lm("Subject ~ Days", d), "one numeric column"),
        (lambda d: stats.lm("Reaction ~ Days", d).refit(reml=True), "needs a fit by `lmer`"),
        (lambda d: stats.glmer(INTERCEPTS, d, "gamma"), "Unknown family"),
        (lambda d: stats.anova(stats.lmer("Reaction ~ jitter(Days) + (1 | Subject)", d)), "random numbers"),
    ],
)
def test_what_cannot_be_right_is_refused(sleep, call, message):
    with pytest.raises(ps.PyspotError, match=message):
        call(sleep)


def test_a_glmer_is_refused_where_only_an_lmer_will_do(herds):
    for step in (stats.pamer, stats.backfit, stats.simplify, lambda fit: stats.anova(fit, satterthwaite=True)):
        with pytest.raises(ps.InputError, match="not by `glmer`"):
            step(herds)
    with pytest.raises(ps.InputError, match="quadrature"):
        stats.likelihood_ratio(herds.refit(". ~ . - period"), stats.glmer(HERDS, herds.data, "binomial", link="probit"))


def test_a_large_fit_without_the_fast_route_is_lmers_with_all_its_defaults():
    frame = simulated(2, 100, 100)
    formula = "value ~ run + (1 | instance)"
    fit = stats.lmer(formula, frame)
    expected = in_r(f"m <- lme4::lmer({formula}, d); c(logLik(m), as.data.frame(lme4::VarCorr(m))$vcov)", frame)
    assert_allclose([fit.log_likelihood, *fit.variances.values()], expected, rtol=1e-5)
