"""Each job beside its alternative, in one run. A job fails if the two answers differ. Start it with benchmarks/run."""

import json
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from measure import Timing, process, table, timed
from numpy.testing import assert_allclose

import pyspot as ps
from pyspot.classical import Test
from pyspot.document import Table

HERE = Path(__file__).resolve().parent
PYSPOT = Path(sys.executable).with_name("pyspot")
Row = tuple[str, str, float, float, float]  # job, alternative, our figure, its figure, the least ratio that is wanted


def alternative(language: str, job: str, frame: pd.DataFrame, *, whole: bool = False) -> Timing:
    frame.to_csv("runs.csv", index=False)
    program = HERE / ".conda-env" / "bin" / {"py": "python", "R": "Rscript"}[language]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("R_")}
    timing = process([program, HERE / f"alternatives.{language}", job, "runs.csv"], 3 if whole else 1, environment)
    seconds, *answer = map(float, timing.answer.splitlines()[-1].split())
    return Timing(timing.seconds if whole else seconds, np.array(answer), timing.megabytes)


def size(k: int, n: int, r: int, lost: float = 0) -> str:
    return f"{k} x {n:,} x {r}{', 5% missing' * bool(lost)}"


def es() -> Iterator[Row]:
    design = ps.Design(ps.TimeSeries(), ps.ES(), instances=288, replicates=5, budget=1000)
    b = np.repeat([design.instance(index).coefficients[:, 0] for index in range(288)], 5, axis=0)
    ours, job = timed(lambda: ps.run(design).frame["value"]), "ES, 1,440 runs of 1,000 evaluations"
    for name, other, target in (("es", "DEAP's eaMuCommaLambda", 100), ("lean-es", "a lean loop of DEAP's parts", 2)):
        theirs = alternative("py", name, pd.DataFrame(b))
        gaps = np.log(ours.answer) - np.log(theirs.answer)
        assert abs(gaps.mean()) < 4 * gaps.sem(), "the two strategies do not perform alike"
        yield job, other, ours.seconds, theirs.seconds, target

    def floor() -> None:
        rng, (b0, b1, b2, b3, b4) = np.random.default_rng(0), b.T[:, :, None]
        for _ in range(100):
            x = 240 * rng.random((3, 1440, 10))[0] - 120  # two mates and one choice
            noise = rng.standard_normal((3, 1440, 10))[0]  # a step size, a move and the noise
            np.abs(b0 + (b1 + b2 * x) * x + np.sin(b3 * np.pi / 12 * x) + np.cos(b4 * np.pi / 12 * x) + 0.01 * noise)

    yield job, "only random numbers and objective", ours.seconds, timed(floor).seconds, 1 / 3


def lmer() -> Iterator[Row]:
    formula = "value ~ algorithm + (1 | instance) + (1 | instance:algorithm)"
    for k, n, target in ((32, 100, 5), (100, 200, 10)):
        for lost in (0, 0.05):
            frame = table(k, n, 10, lost=lost)
            ours, theirs = timed(lambda frame=frame: ps.stats.lmer(formula, frame)), alternative("R", "lmer", frame)
            assert -2 * ours.answer.log_likelihood <= theirs.answer[0] + 1e-6
            assert_allclose(sorted(ours.answer.variances.values()), theirs.answer[1:], rtol=5e-3)
            yield f"lme4 fit, {size(k, n, 10, lost)}", "plain lmer", ours.seconds, theirs.seconds, target


def analyze() -> Iterator[Row]:
    for k, n, lost, target in ((32, 100, 0, 2), (100, 200, 0, 10), (100, 200, 0.05, 5)):
        theirs = alternative("R", "analyze", table(k, n, 10, lost=lost), whole=True)
        ours = process([PYSPOT, "analyze", "runs.csv", "--json"])
        found = json.loads(ours.answer)
        widest = max(abs(pair["difference"]) for pair in found["pairs"])
        answer = [found["fixed_effects"][0]["F"], *sorted(found["variance_components"].values()), widest]
        assert_allclose(answer, theirs.answer, rtol=5e-3)  # with runs missing, lmer weights the cells a little
        job = f"pyspot analyze, {size(k, n, 10, lost)}"
        yield job, "lmer, lmerTest, emmeans", ours.seconds, theirs.seconds, target
        if k == 100:
            yield f"{job}: MB", "the same", ours.megabytes, theirs.megabytes, 2


def scaling() -> Iterator[Row]:
    timings = []
    for n in (1000, 100):
        table(100, n, 10).to_csv("runs.csv", index=False)
        timings.append(process([PYSPOT, "analyze", "runs.csv"]))
    job = f"pyspot analyze, {size(100, 1000, 10)}"
    yield job, f"itself on {size(100, 100, 10)}", timings[0].seconds, timings[1].seconds, 1 / 12
    yield f"{job}: MB", "the limit", timings[0].megabytes, 2000, 1


def factorial() -> Iterator[Row]:
    frame = table(32, 200, 10)
    code, instance = frame["algorithm"].str[1:].astype(int), frame["instance"].str[1:].astype(int)
    levels = {"a": code // 16, "b": code // 4 % 4, "c": code % 4}
    rng = np.random.default_rng(1)
    for name in ("a", "b", "c", "ab", "ac", "bc"):  # every variance is positive, so both F are the paper's
        frame["value"] += 0.4 * rng.normal(size=(200, 4, 4))[instance, levels[name[0]], levels[name[-1]]]
    frame = frame.drop(columns="algorithm").assign(**{name: name + own.astype(str) for name, own in levels.items()})
    ours, theirs = timed(lambda: ps.analyze(frame, algorithm=list(levels))), alternative("R", "factorial", frame)
    assert_allclose(
        [*ours.answer.fixed_effects["F"], *sorted(ours.answer.variance_components.values())], theirs.answer, rtol=1e-2
    )
    yield "analyze, 2 x 4 x 4 configurations x 200 x 10", "lmer, lmerTest", ours.seconds, theirs.seconds, 5


def _by_name(result: Test) -> np.ndarray:
    return result.pairs["p"].to_numpy()[np.lexsort(np.sort(result.pairs[["a", "b"]].to_numpy(dtype=str)).T[::-1])]


def posthoc() -> Iterator[Row]:
    frame = table(100, 200)
    for name, job, target in (
        ("wilcoxon", "All-pairs Wilcoxon", 30),
        ("conover", "Friedman, Conover", 10),
        ("nemenyi", "Friedman, Nemenyi", 10),
    ):
        ours, theirs = timed(lambda name=name: ps.test(frame, pairwise=name)), alternative("py", name, frame)
        assert_allclose(
            [*[ours.answer.statistic] * (name != "wilcoxon"), *_by_name(ours.answer)],
            theirs.answer,
            rtol=1e-6,
            atol=1e-9,
        )
        yield f"{job}, 100 x 200", "scikit-posthocs", ours.seconds, theirs.seconds, target


def tukey() -> Iterator[Row]:
    frame = table(100, 1, 30)
    ours, theirs = timed(lambda: ps.test(frame, method="anova", pairwise="tukey")), alternative("R", "tukey", frame)
    assert_allclose(_by_name(ours.answer), theirs.answer, atol=1e-5)  # the accuracy of ptukey
    yield "Tukey, 100 algorithms x 30 runs", "TukeyHSD", ours.seconds, theirs.seconds, 5


def permutation() -> Iterator[Row]:
    frame = table(20, 100, spread=0.2)
    ours, theirs = (
        timed(lambda: ps.test(frame, method="permutation", pairwise="none").p),
        alternative("py", "permutation", frame),
    )
    assert_allclose(ours.answer, theirs.answer[0], atol=0.025)  # over three standard errors of the two samples
    yield "10,000 permutations, 20 x 100", "SciPy, vectorized", ours.seconds, theirs.seconds, 2


def race() -> Iterator[Row]:
    frame = table(500, 200)
    ours, theirs = timed(lambda: ps.race(frame, log=None)), alternative("R", "race", frame)
    assert [ours.answer.runs, *(int(name[1:]) + 1 for name in ours.answer.survivors)] == theirs.answer.tolist()
    yield "Race, 500 candidates x 200 instances", "irace", ours.seconds, theirs.seconds, 20


def _study(text: str, *flags: object) -> Timing:
    Path("study.toml").write_text(text)
    folder = tempfile.mkdtemp(dir=".")
    timing = process([PYSPOT, "run", "study.toml", "--out", folder, *flags], 1)
    return Timing(timing.seconds, Path(folder, "results.csv").read_bytes(), timing.megabytes)


def workers() -> Iterator[Row]:
    Path("busy.py").write_text(
        "import time\ndef solve(instance, budget, rng):\n    end = time.process_time() + 0.05\n"
        "    while time.process_time() < end: pass\n    return rng.random()\n"
    )
    study = (
        'instances = 600\n[problems]\ntype = "time-series"\n[[algorithms]]\ntype = "python"\nfunction = "busy.py:solve"'
    )
    two, one = (_study(study, "--workers", count) for count in (2, 1))
    assert two.answer == one.answer
    yield "pyspot run, 600 runs of 50 ms, 2 workers", "1 worker", two.seconds, one.seconds, 1.8


def million() -> Iterator[Row]:
    study = 'instances = {}\nreplicates = 10\nbudget = 25\n[problems]\ntype = "time-series"\n'
    study += '[[algorithms]]\ntype = "es"\nmu = {}'
    large, small = (_study(study.format(count, list(range(2, 12)))) for count in (10_000, 1_000))
    job = "pyspot run, 1,000,000 short ES runs"
    yield job, "itself on 100,000", large.seconds, small.seconds, 1 / 12
    yield f"{job}: MB", "the limit", large.megabytes, 1000, 1


def help_text() -> Iterator[Row]:
    ours, theirs = process([PYSPOT, "--help"], 10), process([sys.executable, "-c", "import pandas"], 10)
    yield "pyspot --help", "import pandas", ours.seconds, theirs.seconds, 1


JOBS = {
    job.__name__: job
    for job in (es, lmer, analyze, scaling, factorial, posthoc, tukey, permutation, race, workers, million, help_text)
}

if __name__ == "__main__":
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in sys.argv[1:] or JOBS:
            for job, other, ours, theirs, target in JOBS[name]():
                rows.append((job, other, ours, theirs, theirs / ours, target, theirs / ours >= target))
                print(*rows[-1], sep=" | ", file=sys.stderr)
    frame = pd.DataFrame(rows, columns=["job", "alternative", "pyspot", "other", "ratio", "target", "met"])
    formats = dict.fromkeys(frame.columns[2:6], lambda value: f"{value:,.0f}" if value >= 100 else f"{value:.3g}")
    print(Table("Seconds, or MB where it says so", frame, formats=formats).to_markdown())
    sys.exit(int(not frame["met"].all()))
