"""How often `analyze` is wrong on simulated data whose truth is known.

    ./run python benchmarks/calibration.py [REPLICATIONS]

It prints the tables of docs/calibration.md, and exits with 1 if a scenario misses its mark.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy import optimize
from threadpoolctl import threadpool_limits

from pyspot.document import Table
from pyspot.numerics import intervals
from pyspot.numerics.basis import FEWEST_FOR_RANKS, tails
from pyspot.numerics.contrasts import orthonormal, terms_of
from pyspot.numerics.distributions import f_p
from pyspot.numerics.layout import Layout, in_company
from pyspot.numerics.mean_ranks import rank_pairs, rank_table
from pyspot.numerics.terms import term_tests
from pyspot.planning.power import f_power

ALPHA, RUNS = 0.05, 5
MOST_REJECTED, LEAST_COVERED, MOST_POWER_LOST, MOST_ON_RANKS = 6.5, 93, 10, 25
SIZES = [((2,), 5), ((2,), 100), ((5,), 10), ((10,), 5), ((10,), 30), ((30,), 5), ((30,), 30), ((30,), 100)]
SIZES += [((2, 4), 5), ((2, 4), 30)]


@dataclass(frozen=True)
class Condition:
    """Instances and runs have the standard deviation 1. The first algorithm is the erratic one."""

    name: str
    interaction: float = 1.0
    erratic: float = 1.0
    exponential: bool = False
    runs_missing: float = 0.0
    cells_missing: float = 0.0
    skew: str = ""

    def effects(self, rng: np.random.Generator, n: int, k: int) -> np.ndarray:
        """The true means of n instances. Every algorithm's expectation is 0."""
        deviations = rng.standard_normal((n, k))
        if self.skew == "exponential":
            deviations[:, 0] = rng.exponential(size=n) - 1
        elif self.skew == "lognormal":
            deviations[:, 0] = rng.lognormal(0, 1.5, n) - np.exp(1.5**2 / 2)
        deviations[:, 0] *= self.erratic
        return rng.standard_normal((n, 1)) + self.interaction * deviations

    def runs(self, rng: np.random.Generator, n: int, k: int) -> np.ndarray:
        """[instance, algorithm, run], NaN where missing."""
        noise = rng.exponential(size=(n, k, RUNS)) - 1 if self.exponential else rng.standard_normal((n, k, RUNS))
        values = self.effects(rng, n, k)[:, :, None] + noise
        while True:  # `analyze` refuses an algorithm that met the others on fewer than two instances
            lost = (rng.random((n, k, RUNS)) < self.runs_missing) | (rng.random((n, k, 1)) < self.cells_missing)
            present = ~lost.all(axis=2)
            if in_company(present).min() >= 2 and present.any(axis=1).all():
                return np.where(lost, np.nan, values)


CONDITIONS = [
    Condition("no interaction", interaction=0),
    Condition("interaction"),
    Condition("erratic", erratic=5),
    Condition("exponential noise", interaction=0.2, exponential=True),
    Condition("5% of runs missing", runs_missing=0.05),
    Condition("5% of cells missing", cells_missing=0.05),
    Condition("erratic, 5% of runs missing", erratic=5, runs_missing=0.05),
    Condition("erratic, 5% of cells missing", erratic=5, cells_missing=0.05),
]
FAILING = [
    Condition("skewed and erratic", erratic=5, skew="exponential"),
    Condition("lognormal differences", skew="lognormal"),
]


def layout_of(runs: np.ndarray, levels: tuple[int, ...]) -> Layout:
    counts = (~np.isnan(runs)).sum(axis=2)
    table = np.where(counts > 0, np.nansum(runs, axis=2) / np.maximum(counts, 1), np.nan)
    return Layout(table, dict(zip("ab", levels, strict=False)), np.zeros(len(table), dtype=np.intp))


def ranks_of(layout: Layout) -> Layout:
    return Layout.plain(rank_table(layout.table, layout.rounding, np.arange(len(layout.table))))


def verdict(layout: Layout, a: np.ndarray, b: np.ndarray) -> tuple[bool, dict]:
    """Whether `analyze` rests on ranks, and its pairs."""
    if len(layout.table) < FEWEST_FOR_RANKS or tails(layout).look_normal:
        return False, intervals.bonferroni(intervals.differences(layout, a, b), ALPHA)
    return True, rank_pairs(ranks_of(layout), 1.0 * ~np.isnan(layout.table), a, b, ALPHA)


def _true_ranks(condition: Condition, k: int) -> np.ndarray:
    """Equal means give equal mean ranks, unless an algorithm is skewed."""
    if not condition.skew:
        return np.zeros(k)
    return ranks_of(layout_of(condition.runs(np.random.default_rng(0), 200_000, k), (k,))).table.mean(axis=0)


def _fixed_effects_p(runs: np.ndarray, layout: Layout) -> list[float]:
    """Each term against the variance within cells, as if the instances were the whole class."""
    if not layout.complete:
        return [np.nan] * (len(terms_of(layout.factors)) - 1)
    counts = (~np.isnan(runs)).sum(axis=2)
    df = (counts - 1).sum()
    error = np.nansum((runs - layout.table[:, :, None]) ** 2) / df * np.mean(1 / counts) / len(runs)
    effects = [layout.table.mean(axis=0) @ orthonormal(layout.factors, term) for term in terms_of(layout.factors)[1:]]
    return [f_p((effect**2).mean() / error, len(effect), df) for effect in effects]


def errors(condition: Condition, levels: tuple[int, ...], n: int, replications: int) -> dict[str, float]:
    """Percentages under the null hypothesis: of a factorial its worst term's, of coverage the worse of the first
    algorithm's and the others' average."""
    k = int(np.prod(levels))
    rng = np.random.default_rng([n, *levels, *condition.name.encode()])
    a, b = np.triu_indices(k, 1)
    found: dict[str, list] = {
        key: [] for key in ("global", "pairs", "confidence", "prediction", "paper", "fixed", "ranks")
    }
    true_ranks = _true_ranks(condition, k)
    for _ in range(replications):
        runs = condition.runs(rng, n, k)
        layout = layout_of(runs, levels)
        tests = term_tests(layout)
        found["global"].append([test.p for test in tests])
        found["paper"].append([test.p_uncorrected for test in tests])
        found["fixed"].append(_fixed_effects_p(runs, layout))
        on_ranks, pairs = verdict(layout, a, b)
        truth = true_ranks[a] - true_ranks[b] if on_ranks else 0
        found["pairs"].append(((truth < pairs["lower"]) | (truth > pairs["upper"])).any())
        found["ranks"].append(on_ranks)
        new = Condition(**{**vars(condition), "runs_missing": 0, "cells_missing": 0}).runs(rng, 2, k)[0].mean(axis=1)
        means, predictions = intervals.mean_intervals(layout, ALPHA), intervals.prediction_intervals(layout, 0, ALPHA)
        found["confidence"].append((means["lower"] <= 0) & (means["upper"] >= 0))
        found["prediction"].append((predictions["lower"] <= new) & (new <= predictions["upper"]))

    def rejected(key: str) -> float:
        p = np.array(found[key])
        return (
            np.nan if np.isnan(p).mean() > 0.1 else 100 * ((p < ALPHA).sum(axis=0) / (~np.isnan(p)).sum(axis=0)).max()
        )

    def covered(key: str) -> float:
        shares = np.mean(found[key], axis=0)
        return 100 * min(shares[0], shares[1:].mean())

    return {
        "global": rejected("global"),
        "pairs": 100 * np.mean(found["pairs"]),
        "confidence": covered("confidence"),
        "prediction": covered("prediction"),
        "paper's F": rejected("paper"),
        "fixed ANOVA": rejected("fixed"),
        "on ranks": 100 * np.mean(found["ranks"]),
    }


def power(levels: tuple[int, ...], n: int, replications: int) -> dict[str, float]:
    """The last factor's levels are evenly spaced, so far apart that the uncorrected F finds them 80% of the time."""
    k, width = int(np.prod(levels)), levels[-1]
    signal = optimize.brentq(lambda x: f_power(width, n - 1, x, ALPHA) - 0.8, 0, 1e3)
    pattern = np.tile(np.linspace(-1, 1, width), k // width)
    shifts = pattern * np.sqrt(signal * (1 + 1 / RUNS) / n / (pattern @ pattern))
    rng = np.random.default_rng([n, *levels])
    samples = (Condition("").runs(rng, n, k) + shifts[:, None] for _ in range(replications))
    tests = [term_tests(layout_of(runs, levels))[len(levels) - 1] for runs in samples]
    columns = {"global": "p", "paper's F": "p_uncorrected", "Greenhouse-Geisser": "p_greenhouse_geisser"}
    return {name: 100 * np.mean([getattr(test, p) < ALPHA for test in tests]) for name, p in columns.items()}


def _row(job: tuple, replications: int) -> dict[str, object]:
    condition, (levels, n) = job
    with threadpool_limits(1):
        rates = errors(condition, levels, n, replications) if condition else power(levels, n, replications)
    return {
        **({"data": condition.name} if condition else {}),
        "algorithms": " x ".join(map(str, levels)),
        "instances": n,
        **rates,
    }


def main(replications: int = 4_000) -> int:
    jobs = {
        "Errors under the null hypothesis (%)": [(condition, size) for condition in CONDITIONS for size in SIZES],
        "Power (%)": [(None, size) for size in SIZES],
        "Where tests of means fail (%)": [
            (one, ((k,), n)) for one in FAILING for k in (2, 10) for n in (5, 10, 30, 100)
        ],
    }
    frames = []
    with ProcessPoolExecutor() as pool:
        for title, rows in jobs.items():
            frames.append(frame := pd.DataFrame(pool.map(partial(_row, replications=replications), rows)))
            formats = {name: lambda x: "" if np.isnan(x) else f"{x:.1f}" for name in frame.select_dtypes(float)}
            print(Table(title, frame, formats=formats).to_markdown(), flush=True)
    null, real, _ = frames
    worst = null[["global", "pairs"]].max(axis=None), null[["confidence", "prediction"]].min(axis=None)
    lost = (real["paper's F"] - real["global"]).max()
    print(
        f"At most {worst[0]:.1f}% rejected, at least {worst[1]:.1f}% covered, at most {lost:.1f} points of power lost."
    )
    on_ranks = null.loc[null["data"] != "exponential noise", "on ranks"].max()
    print(f"The means lead on at least {100 - on_ranks:.1f}% of normal tables.")
    return int(
        worst[0] > MOST_REJECTED or worst[1] < LEAST_COVERED or lost > MOST_POWER_LOST or on_ranks > MOST_ON_RANKS
    )


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
