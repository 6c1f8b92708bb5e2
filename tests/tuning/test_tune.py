"""`tune` from end to end."""

import json
import sqlite3
import tomllib
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from support import AWKWARD, ROOT, cli, cli_json

import pyspot as ps
from pyspot.report.illustrations import illustrations

SPACE = {
    "step": ps.Real(0.01, 100, log=True),
    "kind": ps.Choice(["plain", "fancy"]),
    "depth": ps.Integer(1, 9, when={"kind": ["fancy"]}),
    "idle": ps.Real(0, 1),
}


def level(rng):
    return rng.normal(0, 10)


def cost(step=10.0, kind="plain", depth=2, idle=0.5):
    return np.log10(step / 0.3) ** 2 + (0.1 * (depth - 6) ** 2 if kind == "fancy" else 1)


def solver(instance, budget, rng, step=10.0, kind="plain", depth=2, idle=0.5):
    noise = np.random.default_rng([rng.integers(2**31), int(1e4 * step), int(1e4 * idle)]).normal(0, 0.3)
    return instance + cost(step, kind, depth) + noise


def spied():
    calls = []

    def spy(instance, budget, rng, step=10.0, kind="plain", depth=2, idle=0.5):
        value = solver(instance, budget, rng, step, kind, depth, idle)
        calls.append({"instance": instance, "value": value, "step": step, "kind": kind, "depth": depth, "idle": idle})
        return value

    return spy, calls


def stored(path):
    query = "SELECT a.name, i.name, replicate, seconds FROM runs JOIN members a ON a.id = algorithm "
    with closing(sqlite3.connect(path)) as connection:
        return set(connection.execute(query + "JOIN members i ON i.id = instance"))


@pytest.fixture(scope="module")
def tuned():
    spy, calls = spied()
    return ps.tune(level, spy, SPACE, max_runs=403, seed=1, initial={"step": 0.123456, "kind": "fancy"}), calls


def test_it_finds_the_optimum_and_spends_its_runs(tuned):
    tuning, calls = tuned
    assert cost(**tuning.best) < 0.15 and tuning.best["kind"] == "fancy"
    assert tuning.runs == 403 and len(calls) == 403 + 60
    assert [call["value"] for call in calls[:403]] == tuning.history["value"].tolist()
    first = [{"step": 10, "kind": "plain", "idle": 0.5}, {"step": 0.123456, "kind": "fancy", "depth": 2, "idle": 0.5}]
    assert tuning.history["parameters"][:2].tolist() == first


def test_the_confirmation_is_a_paired_t_test_on_unseen_instances(tuned):
    tuning, calls = tuned
    assert not {call["instance"] for call in calls[:403]} & {call["instance"] for call in calls[403:]}
    winner, defaults = (
        [call["value"] for call in calls[403:] if call["step"] == step] for step in (tuning.best["step"], 10)
    )
    test, (pair,) = stats.ttest_rel(winner, defaults), tuning.to_dict()["confirmation"]["pairs"]
    assert (pair["a"], pair["b"], len(winner)) == ("tuned", "defaults", 30)
    assert [pair["lower"], pair["upper"], pair["p"]] == pytest.approx([*test.confidence_interval(), test.pvalue])


def test_the_explanations_follow_the_truth(tuned):
    tuning, _ = tuned
    importance = tuning.importance.set_index("parameter")
    assert (
        importance.index[0] == "step"
        and importance.index[-1] == "idle"
        and importance["share"].sum() == pytest.approx(1)
    )
    assert importance["active"]["depth"] == pytest.approx(0.5, abs=0.01)
    effect, idle = (tuning.explanation.main_effect(name) for name in ("step", "idle"))
    assert np.corrcoef(effect["effect"], [cost(step) for step in effect["value"]])[0, 1] > 0.95
    assert ((idle["lower"] < 0) & (idle["upper"] > 0)).mean() > 0.8
    surface = tuning.explanation.surface
    row, column = np.unravel_index(np.nanargmin(surface.scores), surface.scores.shape)
    assert surface.names[0] == "step" and 0.15 < SPACE["step"].value(surface.x[column]) < 0.6
    assert SPACE[surface.names[1]].value(surface.y[row]) in ("fancy", 5, 6, 7)


def test_three_parameters_that_matter_lead_seven_that_do_not():
    def ten(instance, budget, rng, **given):
        noise = np.random.default_rng([rng.integers(2**31), int(1e4 * given["p0"])]).normal()
        return instance + 3 * given["p2"] + 12 * (given["p5"] - 0.5) ** 2 + 2 * (given["p8"] > 0.4) + noise

    tuning = ps.tune(level, ten, {f"p{number}": ps.Real(0, 1) for number in range(10)}, max_runs=400, confirm=0)
    assert set(tuning.importance["parameter"][:3]) == {"p2", "p5", "p8"}
    assert "lacks defaults" in str(tuning) and "lacks defaults" in tuning.methods()


@pytest.mark.parametrize(("basis", "low", "high"), [("ranks", 0.6, 1), ("means", 0, 0.45)])
def test_the_basis_decides_whether_rare_bad_runs_count(basis, low, high):
    """The median falls as the risk rises, while the mean, 2 - risk + 6 risk^2, is least at 0.08."""

    def gamble(instance, budget, rng, risk=0.5):
        luck = np.random.default_rng([rng.integers(2**31), int(1e4 * risk)])
        return -(2 - risk + luck.normal(0, 0.1) + 20 * (luck.random() < 0.3 * risk**2))

    tunings = [
        ps.tune(level, gamble, {"risk": ps.Real(0, 1)}, max_runs=500, basis=basis, maximize=True, confirm=0, seed=seed)
        for seed in range(3)
    ]
    assert low <= np.median([tuning.best["risk"] for tuning in tunings]) <= high


@pytest.mark.parametrize("rule", ["step < 1", lambda given: given["step"] < 1, ["step < 1", {"depth": [5, 6]}]])
def test_what_is_forbidden_never_runs(rule):
    spy, calls = spied()
    tuning = ps.tune(level, spy, SPACE, max_runs=150, forbidden=rule, confirm=0)
    assert len(calls) == 150 and min(call["step"] for call in calls) >= 1 and tuning.best["step"] < 3
    assert any(call["depth"] in (5, 6) for call in calls) != isinstance(rule, list)


@pytest.mark.parametrize("basis", ["ranks", "means"])
def test_failed_runs_steer_the_search_away(basis):
    def fragile(instance, budget, rng, x=0.9):
        if x < 0.6:
            raise RuntimeError("too small")
        return instance + x

    tuning = ps.tune(level, fragile, {"x": ps.Real(0, 1)}, max_runs=300, confirm=0, basis=basis)
    failed = tuning.history["value"].isna()
    assert 0.6 <= tuning.best["x"] < 0.72 and failed[150:].mean() < 0.3 < failed[:40].mean()
    assert f"{failed.sum()} failed runs counted as worst" in tuning.methods()


def test_a_solver_that_always_fails_stops_the_tuning():
    with pytest.raises(ps.StudyError, match=r"(?s)All 100 runs.*ZeroDivisionError"):
        ps.tune(level, lambda instance, budget, rng, x=0: 1 / 0, {"x": ps.Real(0, 1)})


def test_configurations_that_the_es_refuses_cost_no_runs():
    space = {"mu": ps.Integer(1, 6), "rho": ps.Integer(1, 6)}
    tuning = ps.tune(ps.GaussianLandscapes(), ps.ES, space, max_runs=60, budget=60, confirm=0)
    assert all(one["rho"] <= one["mu"] for one in tuning.history["parameters"]) and tuning.runs == 60
    assert tuning.history["value"].notna().all() and tuning.algorithm == ps.ES(**tuning.best)
    assert "first refusal: rho must be" in " ".join(tuning.notes()) and tuning.defaults == {"mu": 5, "rho": None}


def test_defaults_that_win_are_confirmed_alone():
    tuning = ps.tune(level, lambda x, budget, rng, k="a": x + (k == "b"), {"k": ps.Choice(["b", "a"])}, max_runs=21)
    assert tuning.best == {"k": "a"} and tuning.runs == 21 and tuning.confirmation.lead.algorithms == ["defaults"]
    assert "These are the defaults" in str(tuning)


def test_workers_and_lost_runs_change_nothing_and_a_higher_budget_goes_on():
    whole = ps.tune(level, solver, SPACE, max_runs=160, confirm=5)
    ps.tune(level, solver, SPACE, max_runs=95, confirm=5, store="t.db", workers=0)
    with closing(sqlite3.connect("t.db")) as connection, connection:  # as after a kill in the middle of a round
        connection.execute("DELETE FROM runs WHERE seed % 5 = 0")
    before = stored("t.db")
    resumed = ps.tune(level, solver, SPACE, max_runs=160, confirm=5, store="t.db", workers=2)
    assert json.dumps(resumed.to_dict()) == json.dumps(whole.to_dict()) and resumed.history.equals(whole.history)
    assert before < stored("t.db") and sum(int(run[1]) < 10**6 for run in stored("t.db")) == 160


def test_a_changed_solver_is_noticed_although_its_defaults_never_ran():
    def tune(offset):
        def shifted(instance, budget, rng, x=5.0):
            return x + offset

        return ps.tune(level, shifted, {"x": ps.Real(0, 1)}, max_runs=20, confirm=0, store="t.db", workers=0)

    assert "outside the space" in str(tune(1))
    with pytest.raises(ps.StoreError, match="has changed"):
        tune(2)


@pytest.mark.parametrize(
    ("slope", "maximize", "words"),
    [(1, False, "it beats the"), (1, True, "it beats the"), (-1, False, "it loses to the"), (0, False, "not shown to")],
)
def test_the_verdict_says_what_the_confirmation_found(slope, maximize, words):
    calls = []

    def fickle(instance, budget, rng, x=1 / 3):
        calls.append(x)
        return instance + (x if len(calls) <= 40 else slope * x * rng.uniform(1, 2))

    tuning = ps.tune(level, fickle, {"x": ps.Real(0, 1)}, max_runs=40, maximize=maximize)
    assert calls[0] == 1 / 3 and words in tuning.sections()[0].parts[0]


def test_a_pool_s_held_back_instances_stay_unseen_when_everything_else_changes():
    def pool(size):
        return ps.Pool({f"i{number}": float(number) for number in range(size)})

    first = ps.tune(pool(12), solver, SPACE, max_runs=100, store="t.db", workers=0, replicates=2)
    held = set(first.confirmation.results.instance_names())
    assert (len(held), first.instances, len(first.confirmation.results)) == (4, 8, 16)
    ps.tune(pool(20), solver, SPACE, max_runs=120, store="t.db", workers=0, confirm=0)
    last = ps.tune(pool(30), solver, SPACE, max_runs=300, store="t.db", workers=0, confirm=6)
    confirmed = set(last.confirmation.results.instance_names())
    assert held < confirmed and len(confirmed) == 6
    for name in confirmed:  # a batch of the search has ten configurations
        assert len({run[0] for run in stored("t.db") if run[1] == name}) <= 3
    with pytest.raises(ps.InputError, match="can spare 6 instances"):
        ps.tune(pool(30), solver, SPACE, store="t.db", workers=0, confirm=7)


def test_classes_take_turns_and_rounds_fill_the_workers():
    tuning = ps.tune(
        {"a": level, "b": ps.Pool([1.0, 2.0, 3.0, 4.0, 5.0, 6.0])}, solver, SPACE, max_runs=150, parallel=50
    )
    assert tuning.progress["runs"].tolist() == [50, 100, 150] and tuning.instances == 8 + 4
    assert tuning.confirmation.results.frame["problem"].value_counts().to_dict() == {"a": 4, "b": 4}


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"max_runs": 1}, "max_runs"),
        ({"confirm": 1}, "confirm"),
        ({"basis": "mean"}, "Did you mean 'means'"),
        ({"max_run": 9}, "Did you mean 'max_runs'"),
        ({"initial": [{"step": 500}]}, "not among 0.01 to 100"),
        ({"initial": {"step": 0.5}, "forbidden": "step < 1"}, "cannot run"),
        ({"forbidden": "step > 1"}, "defaults.*are forbidden"),
        ({"forbidden": lambda given: given["depth"] > 3}, "not active"),
        ({"space": {"stpe": ps.Real(0, 1)}}, "Did you mean 'step'"),
        ({"space": {"kind": ps.Choice(["plain"])}}, "nothing to tune"),
        ({"problems": ps.Pool([1.0, 2.0])}, "can spare 1 instance"),
    ],
)
def test_bad_input_is_explained(keywords, message):
    with pytest.raises(ps.InputError, match=message):
        ps.tune(**{"problems": level, "algorithm": solver, "space": SPACE, **keywords})


def test_a_program_is_tuned_from_an_irace_file():
    Path("pool").mkdir()
    for number in range(4):
        Path("pool", f"{number}.txt").write_text(str(number))
    Path("solve.sh").write_text('case "$*" in *"--fast --size 3") echo 1;; *--size*) echo 2;; *) echo 3;; esac')
    Path("p.txt").write_text('mode "--" c (slow, fast)\nsize "--size " i (1, 4) | mode == "fast"\n')
    Path("t.toml").write_text(
        'space = "p.txt"\n[problems]\ntype = "pool"\nfolder = "pool"\n[algorithm]\ntype = "program"\n'
        'command = ["sh", "solve.sh", "{instance}", "{switches}"]\nmode = "slow"\n'
    )
    found = cli_json("tune", "t.toml", "--max-runs", 30, "--confirm", 0)
    assert (found["best"], found["runs"], found["confirmation"]) == ({"mode": "fast", "size": 3}, 30, None)


def test_the_example_runs_and_its_winner_can_be_pasted():
    arguments = ("tune", ROOT / "examples" / "tune_es.toml", "--max-runs", 60, "--confirm", 6, "--workers", 0)
    found, text = cli_json(*arguments), cli(*arguments).stdout
    assert {row["algorithm"] for row in found["confirmation"]["means"]} == {"tuned", "defaults"}
    assert tomllib.loads(text.split("its fixed settings:")[1].split("What matters")[0]) == found["best"]
    Path("bad.toml").write_text((ROOT / "examples" / "tune_es.toml").read_text().replace("high = 20", "hihg = 20"))
    assert "bad.toml: [space] mu: Unknown key 'hihg'" in cli("tune", "bad.toml").stderr


@pytest.mark.parametrize("width", [6.4, 3.5])
def test_the_report_keeps_names_as_text_and_legible(width):
    space = {"$\\bad{$": ps.Choice(AWKWARD), "<b>": ps.Real(1, 5, log=True)}
    tuning = ps.tune(level, lambda x, budget, rng, **given: x + given["<b>"], space, max_runs=40, confirm=0)
    page = ps.write_report(tuning, "r.html").read_text()
    assert page.count("data:image/svg") == 4 and "<script>" not in page and "<b>" not in page
    with ps.plots.figure_width(width):
        figures = [one.draw().figure for one in illustrations(tuning)]
    for figure in figures:
        texts = figure.findobj(lambda artist: hasattr(artist, "get_fontsize") and artist.get_text())
        assert figure.get_figwidth() == width and min(text.get_fontsize() for text in texts) >= 7


@pytest.mark.parametrize("seed", range(3))
def test_a_usual_winner_with_rare_disasters_loses_by_the_mean(seed):
    def gamble(instance, budget, rng, kind="safe"):
        return instance + (0 if kind == "safe" else -1 if rng.random() > 0.1 else 30)

    space = {"kind": ps.Choice(["safe", "risky"])}
    tuning = ps.tune(level, gamble, space, max_runs=200, seed=seed, basis="means", confirm=0)
    assert tuning.best == {"kind": "safe"}


def test_the_verdict_names_failures_in_the_confirmation():
    def fragile(instance, budget, rng, kind="broken"):
        return instance + rng.random() if kind == "sound" else np.nan

    tuning = ps.tune(level, fragile, {"kind": ps.Choice(["broken", "sound"])}, max_runs=40, confirm=8)
    assert "8 of 8 runs of defaults failed" in tuning.sections()[0].parts[0]
