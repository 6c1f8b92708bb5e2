"""One test for each way in which Python and R go wrong together, most of them silently."""

import os
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from support import in_r, python, simulated, wait_until

import pyspot as ps
from pyspot import rbridge, stats

MODEL = "value ~ algorithm + (1 | instance) + (1 | instance:algorithm)"
FIT = """
import pyspot as ps
fit = ps.stats.lmer("score ~ Machine + (1 | Worker)", ps.stats.dataset("Machines", "nlme"))
print(fit.fixed_effects["estimate"].round(4).tolist())
"""
MACHINES = "[52.3556, 7.9667, 13.9167]"


def factorial(seed=0):
    frame = simulated(6, 8, 3, seed=seed)
    code = frame["algorithm"].str[1:].astype(int)
    return frame.assign(mut=(code // 3).astype(str), rate=(code % 3).astype(str))


def test_another_r_and_a_users_profile_change_nothing(tmp_path):
    (tmp_path / "lme4").mkdir()
    (tmp_path / "lme4" / "DESCRIPTION").write_text("Package: lme4\nVersion: 99\n")
    for name in ("R", "Rscript"):
        (tmp_path / name).write_text("#!/bin/sh\nexit 1\n")
        (tmp_path / name).chmod(0o755)
    (tmp_path / ".Rprofile").write_text('options(contrasts = c("contr.helmert", "contr.poly")); stop("profile")\n')
    foreign = dict.fromkeys(("R_HOME", "R_LIBS", "R_LIBS_SITE", "R_LIBS_USER", "HOME"), str(tmp_path))
    foreign |= {
        "PATH": f"{tmp_path}:{os.environ['PATH']}",
        "R_PROFILE_USER": str(tmp_path / ".Rprofile"),
        "LANGUAGE": "de",
    }
    assert python(FIT, env=os.environ | foreign).strip() == MACHINES


def test_starting_r_leaves_the_callers_state_alone():
    state = "(dict(os.environ), locale.setlocale(locale.LC_ALL), signal.getsignal(signal.SIGINT))"
    code = f"import os, locale, signal, pandas\nbefore = {state}\n{FIT}\nprint(before == {state})"
    assert python(code).split()[-1] == "True"


def test_ctrl_c_interrupts_r_and_the_next_call_works():
    rbridge.call("need", package="lme4")
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        rbridge.call("Sys.sleep", time=60)
    assert rbridge.call("sqrt", x=9).value == 3


def test_r_ends_with_a_killed_parent():
    code = FIT + "import os, psutil; print(*[p.pid for p in psutil.Process().children(True)], flush=True); os._exit(0)"
    children = [int(pid) for pid in python(code).splitlines()[-1].split()]
    assert children
    wait_until(lambda: all(not psutil.pid_exists(pid) or psutil.Process(pid).status() == "zombie" for pid in children))


def test_threads_get_their_own_fits():
    frames = [simulated(seed=seed) for seed in range(12)]
    with ThreadPoolExecutor(4) as pool:
        fits = list(pool.map(lambda frame: stats.lmer("value ~ 1 + (1 | instance)", frame), frames))
    np.testing.assert_allclose([fit.fixed_effects["estimate"][0] for fit in fits], [f["value"].mean() for f in frames])


def test_a_forked_child_starts_its_own_r():
    fit = f"{FIT}sys.stdout.flush()"
    code = f"import os, sys\n{fit}\npid = os.fork()\n{fit}\nif pid: os.waitpid(pid, 0)"
    assert python(code).splitlines() == [MACHINES] * 3


def test_findings_come_with_their_own_fit():
    singular = stats.lmer("Yield ~ 1 + (1 | Batch)", stats.dataset("Dyestuff2", "lme4"))
    regular = stats.lmer("Yield ~ 1 + (1 | Batch)", stats.dataset("Dyestuff", "lme4"))
    assert singular.singular and singular.variances["Batch"] < 1e-10 and "singular" in singular.findings[0]
    assert not regular.singular and regular.converged and regular.findings == ()
    assert regular.variances == pytest.approx({"Batch": 1764.05, "Residual": 2451.25}, rel=1e-6)


def test_the_dtype_decides_what_lmer_takes_as_a_factor():
    frame = simulated().assign(algorithm=lambda f: f["algorithm"].str[1:].astype(int) * 5)
    assert stats.lmer(MODEL, frame).fixed_effects["term"].tolist() == ["(Intercept)", "algorithm"]
    as_text = stats.lmer(MODEL, frame.astype({"algorithm": str}))
    assert as_text.fixed_effects["term"].tolist()[1:] == ["algorithm5", "algorithm10", "algorithm15"]
    assert ps.analyze(frame).fixed_effects["df1"][0] == 3


def test_names_stay_text():
    plain = simulated(2, 4)
    odd = plain.replace({"a00": "b:c", "a01": "c", "i000": "a", "i001": "a:b", "i002": 'x"); stop("', "i003": "λ"})
    assert stats.lmer(MODEL, odd).variances == pytest.approx(stats.lmer(MODEL, plain).variances, rel=1e-5)
    analysis = ps.analyze(odd.rename(columns={"algorithm": "pop(n)"}), algorithm="pop(n)", simplify=True)
    assert analysis.simplification["term"].tolist() == ["pop(n)"]
    assert list(analysis.variance_components.values()) == pytest.approx(
        list(ps.analyze(plain).variance_components.values())
    )


def test_a_later_fit_never_lends_its_data_to_an_earlier_one():
    first = stats.lmer(MODEL, simulated(seed=1))
    expected = in_r(f"anova(lmerTest::lmer({MODEL}, d))[, c('F value', 'DenDF')]", first.data)
    stats.lmer(MODEL, simulated(seed=2))
    table = stats.anova(pickle.loads(pickle.dumps(first)), satterthwaite=True)
    np.testing.assert_allclose(table[["F", "df2"]].iloc[0], expected, rtol=1e-3)


def test_pamer_works_after_lmertest_was_used():
    fit = stats.lmer(MODEL, simulated())
    stats.anova(fit, satterthwaite=True)
    assert stats.pamer(fit)["df2_upper"].tolist() == [len(fit.data) - 4]
    assert "package:lmerTest" not in rbridge.call("search").value


def test_simplify_drops_the_largest_p_where_backfit_takes_the_smallest_mean_square():
    frame = factorial().rename(columns={"rate": "mutrate"})
    frame["value"] = simulated(6, 8, 3, spread=0, interaction=0, seed=3)["value"] + 3 * (frame["mut"] == "1")
    fit = stats.lmer("value ~ mut * mutrate + (1 | instance)", frame)
    steps = stats.simplify(fit).steps.set_index("term")["dropped_at"]
    assert steps.to_dict() == {"mut:mutrate": 1, "mutrate": 2, "mut": 0}
    assert stats.backfit(fit).dropped[0] == "mut:mutrate"


def test_a_failed_backfit_leaves_no_state_and_no_file(tmp_path):
    intercept_only = stats.lmer("value ~ 1 + (1 | instance)", simulated())
    assert stats.pamer(intercept_only).empty
    with pytest.raises(ps.RError, match="no fixed term"):
        stats.backfit(intercept_only)
    stats.backfit(stats.lmer("value ~ mut * rate + (1 | instance)", factorial()))
    assert rbridge.call("sink.number").value == 0
    assert rbridge.call("getOption", x="warn").value == 0
    assert list(Path(tmp_path).iterdir()) == []


def test_pamer_on_a_log_and_romr_on_gaps():
    frame = simulated()
    frame.loc[[3, 10], "value"], frame.loc[40, "value"] = np.nan, 60
    by_formula = stats.lmer("log(value) ~ algorithm + (1 | instance)", frame)
    by_column = stats.lmer("value ~ algorithm + (1 | instance)", frame.assign(value=np.log(frame["value"])))
    pd.testing.assert_frame_equal(stats.pamer(by_formula), stats.pamer(by_column))
    trimmed = stats.romr(by_formula)
    assert trimmed.removed.index.tolist() == [40]
    assert len(by_formula.refit(data=trimmed.data).data) == len(frame) - 3


def test_degrees_of_freedom_stay_finite_above_3000_rows():
    frame = simulated(2, 6, 300)
    assert stats.anova(stats.lmer(MODEL, frame), satterthwaite=True)["df2"][0] == pytest.approx(5, abs=0.01)


def test_a_tiny_response_gets_the_same_degrees_of_freedom():
    frame = simulated()[3:]
    tiny = frame.assign(value=frame["value"] * 1e-9)
    usual, small = (stats.anova(stats.lmer(MODEL, runs), satterthwaite=True).iloc[0] for runs in (frame, tiny))
    assert [small["df2"], small["mean_square"] * 1e18] == pytest.approx([usual["df2"], usual["mean_square"]], rel=1e-4)
    assert ps.analyze(tiny, simplify=True).simplification["df2"][0] == pytest.approx(usual["df2"], rel=1e-4)


def test_identical_replicates_count_once():
    once = simulated(r=1)
    first, second = ps.analyze(once), ps.analyze(pd.concat([once.assign(run=run) for run in range(5)]))
    pd.testing.assert_frame_equal(first.fixed_effects, second.fixed_effects)
    assert second.variance_components == pytest.approx(first.variance_components)


def test_a_large_offset_costs_no_digits():
    frame = simulated().assign(value=lambda f: (f["value"] * 1024).round() / 1024)
    shifted = frame.assign(value=frame["value"] + 1e9)
    assert stats.anova(stats.lmer(MODEL, shifted))["F"][0] == pytest.approx(
        stats.anova(stats.lmer(MODEL, frame))["F"][0], rel=1e-6
    )
    assert ps.analyze(shifted).variance_components == pytest.approx(ps.analyze(frame).variance_components, rel=1e-6)


@pytest.mark.parametrize("reml", [True, False])
def test_a_fit_is_lme4s(reml):
    sleep = stats.dataset("sleepstudy", "lme4")
    fit = stats.lmer("Reaction ~ Days + (Days | Subject)", sleep, reml=reml)
    expected = in_r(
        f"m <- lme4::lmer(Reaction ~ Days + (Days | Subject), d, REML = {str(reml).upper()}, "
        "control = lme4::lmerControl('bobyqa')); c(logLik(m), AIC(m), BIC(m), lme4::fixef(m), sigma(m)^2, "
        "resid(m)[1:3])",
        sleep,
    )
    found = [fit.log_likelihood, fit.aic, fit.bic, *fit.fixed_effects["estimate"], fit.variances["Residual"]]
    np.testing.assert_allclose([*found, *fit.residuals[:3]], expected, rtol=1e-5)
    assert "251.405" in str(fit) and "Random effects:" in str(fit)


@pytest.mark.parametrize(("lost", "interaction"), [(0, 0.6), (0.05, 0.6), (0.05, 0)])
def test_the_shortcut_for_large_fits_finds_lme4s_optimum(lost, interaction):
    frame = simulated(8, 40, 8, interaction=interaction).sample(frac=1 - lost, random_state=1)
    fit = stats.lmer(MODEL, frame)
    assert fit.model.full_rank
    criterion, *variances = in_r(
        f"m <- lme4::lmer({MODEL}, d); c(lme4::REMLcrit(m), as.data.frame(lme4::VarCorr(m))$vcov)", frame
    )
    assert -2 * fit.log_likelihood <= criterion + 1e-6
    np.testing.assert_allclose(list(fit.variances.values()), variances, rtol=1e-3, atol=1e-5)
    assert stats.likelihood_ratio(fit, fit.refit("value ~ algorithm + (1 | instance)")).df == 1


def test_errors_name_their_cause():
    frame = simulated()
    with pytest.raises(ps.InputError, match="Did you mean 'instance'"):
        stats.lmer("value ~ (1 | instanse)", frame)
    with pytest.raises(ps.RError, match="No random effects"):
        stats.lmer("value ~ algorithm", frame)
    with pytest.raises(ps.InputError, match="same rows"):
        stats.likelihood_ratio(stats.lmer(MODEL, frame), stats.lm("value ~ algorithm", frame[1:]))
    with pytest.raises(ps.RUnavailableError, match="R package absent"):
        rbridge.call("need", package="absent")
