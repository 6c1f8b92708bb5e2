import numpy as np
import pandas as pd
import pytest
from support import frame_of, in_r, simulated, without_cells

import pyspot as ps
from pyspot.racing.racer import Racer, Rules

# The rules, stated again with R's own tests.
REFERENCE = """
wide <- matrix(d$value, ncol = nlevels(d$algorithm), byrow = TRUE)
alive <- seq_len(ncol(wide)); runs <- 0
for (n in seq_len(nrow(wide))) {
  runs <- runs + length(alive); x <- wide[seq_len(n), alive, drop = FALSE]; k <- length(alive)
  if (n < 5) next
  if (test != "friedman") {
    best <- which.min(colMeans(x))
    p <- apply(x[, -best, drop = FALSE], 2, function(y) t.test(y, x[, best], paired = TRUE)$p.value)
    alive <- setdiff(alive, alive[-best][p.adjust(p, substring(test, 3)) < 0.05])
  } else if (k == 2) {
    w <- wilcox.test(x[, 1], x[, 2], paired = TRUE, exact = FALSE); m <- sum(x[, 1] != x[, 2])
    if (w$p.value < 0.05) alive <- alive[1 + (w$statistic > m * (m + 1) / 4)]
  } else if (friedman.test(x)$p.value < 0.05) {
    r <- t(apply(x, 1, rank)); sums <- colSums(r); df <- (n - 1) * (k - 1)
    alive <- alive[sums - min(sums) <= qt(0.975, df) * sqrt(2 * (n * sum(r^2) - sum(sums^2)) / df)]
  }
  if (length(alive) == 1) break
}
c(runs, n, alive)"""


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("test", ["friedman", "t-holm", "t-bonferroni", "t-none"])
def test_a_replay_follows_the_rules(test, seed):
    frame = simulated(10, 60, 1, spread=2.5, seed=seed).assign(value=lambda f: (2 * f["value"]).round())
    race = ps.race(frame, test=test, log=None)
    survivors = [int(name[1:]) + 1 for name in race.survivors]
    assert [race.runs, race.instances, *survivors] == in_r(f'test <- "{test}"\n{REFERENCE}', frame).tolist()
    assert race.history.count().sum() == race.runs and race.best in race.survivors
    flipped = ps.race(frame.assign(value=-frame["value"]), test=test, maximize=True, log=None)
    pd.testing.assert_frame_equal(flipped.log.assign(mean_best=-flipped.log["mean_best"]), race.log)


def test_order_limit_and_log(capsys):
    frame = simulated(4, 12, 1, spread=0)[::-1]
    race = ps.race(frame, max_runs=27, first_test=3)
    assert race.history.index.tolist() == [f"i{number:03}" for number in range(11, 5, -1)] and race.runs == 24
    assert "".join(line[1] for line in capsys.readouterr().out.splitlines()[3:]) == "xx===="
    orders = [ps.race(frame, shuffle=seed, first_test=12, log=None).history.index.tolist() for seed in (1, 1, 2)]
    assert orders[0] == orders[1] != orders[2]
    with pytest.raises(ps.InputError, match="4 runs are needed"):
        ps.race(frame, max_runs=3)


@pytest.mark.parametrize("test", ["friedman", "t-holm"])
def test_ties_gaps_and_failures_in_a_replay(test):
    assert len(ps.race(frame_of(np.ones((9, 3))), test=test, log=None).survivors) == 3
    assert "before its first test" in str(ps.race(simulated(2, 2), test=test, log=None))
    frame = without_cells(simulated(3, 8, 1, spread=0), ("a01", "i001"))
    frame.loc[0, "value"] = np.inf
    race = ps.race(frame, test=test, log=None)
    assert race.skipped == ("i001",) and race.history.iloc[0].idxmax() == "a00"
    assert "1 failed run counted as worst" in str(race)


def solver(instance, budget, rng, handicap):
    if handicap < 0:
        raise RuntimeError("too good to be true")
    return instance + handicap + rng.normal()


DESIGN = ps.Design(lambda rng: 10 * rng.normal(), ps.grid(solver, handicap=[-1, 0, 0.1, 3]), instances=14, seed=2)


def test_a_live_race_equals_its_replay_and_resumes():
    live = ps.race(DESIGN, log=None)
    replayed = ps.race(ps.run(DESIGN), log=None)
    assert live.log["alive"].tolist() == replayed.log["alive"].tolist() and live.runs < 4 * 14
    assert "solver(handicap=-1)" not in live.survivors and live.source.failed
    ps.race(DESIGN, store="race.db", max_runs=12, log=None)
    pd.testing.assert_frame_equal(ps.race(DESIGN, store="race.db", workers=2, log=None).log, live.log)
    assert len(ps.read_results("race.db")) == live.runs


def test_confirm_uses_only_unseen_instances():
    race = ps.race(DESIGN, store="race.db", log=None)
    analysis = ps.confirm(
        race, instances=10, replicates=2, baseline={"baseline": lambda instance, budget, rng: instance + 5}
    )
    cells = analysis.results.cells
    assert (
        set(cells.algorithms) == {*race.survivors, "baseline"}
        and cells.counts.tolist() == [[2] * len(cells.algorithms)] * 10
    )
    assert not set(cells.instances) & set(race.history.index)
    assert analysis.means["algorithm"].iloc[-1] == "baseline" and analysis.variance_components

    replay = ps.race(simulated(5, 30, 1, spread=6), shuffle=1, log=None)
    cells = ps.confirm(replay, baseline="a04").results.cells
    assert set(cells.algorithms) == {*replay.survivors, "a04"}
    assert sorted([*cells.instances, *replay.history.index]) == [f"i{number:03}" for number in range(30)]
    with pytest.raises(ps.InputError, match="never saw"):
        ps.confirm(replay, instances=29)


def test_a_live_race_averages_all_replicates():
    design = ps.Design(lambda rng: 0.0, ps.grid(solver, handicap=[0, 0.1]), instances=4, replicates=3)
    expected = ps.run(design).frame.pivot_table("value", "instance", "algorithm")
    race = ps.race(design, log=None)
    np.testing.assert_allclose(race.history, expected.loc[race.history.index, race.history.columns])
    assert race.runs == 24


@pytest.mark.parametrize("maximize", [False, True])
def test_a_failed_run_is_last_in_a_live_race(maximize):
    design = ps.Design(lambda rng: 0.0, ps.grid(solver, handicap=[-1, 0, 0.1]), instances=4, maximize=maximize)
    history = ps.race(design, log=None).history
    assert set(history.idxmin(axis=1) if maximize else history.idxmax(axis=1)) == {"solver(handicap=-1)"}


def test_the_racer_is_asked_and_told():
    racer = Racer(["a", "b", "c"], False, Rules("friedman", 3, 0.95, None, None))
    for task in range(3):
        assert racer.ask().tolist() == [0, 1, 2]
        step = racer.tell(str(task), np.array([2.0, 1, 3]) + task, np.zeros(3), 3)
    assert step == ("-", 3, 1, "b", 2.0, 9) and racer.ask().tolist() == [1]
