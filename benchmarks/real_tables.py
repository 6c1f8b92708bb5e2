"""How often the verdict's intervals miss on real tables, and how many true differences it finds.

    ./run python benchmarks/real_tables.py [--draws N] [--maximize FILE]... FILE...

A table's cell means stand for the class, from which instances are drawn with replacement. A FILE has the columns
algorithm, instance (or function_id) and value. Failed runs count at their recorded value, and instances that some
algorithm lacks are left out. It exits with 1 if a mark is missed.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from calibration import ranks_of, verdict
from threadpoolctl import threadpool_limits

from pyspot.document import Table
from pyspot.numerics import intervals
from pyspot.numerics.adjust import adjust_p
from pyspot.numerics.dominance import dominant_units
from pyspot.numerics.layout import Layout, in_company
from pyspot.numerics.ranks import signed_rank

ALPHA, SIZES, MISSING = 0.05, (10, 30), 0.05
MEAN_MISSED, WORST_MISSED, GAIN = 6.5, 13, 1.35


def cell_means(path: Path, maximize: bool) -> np.ndarray:
    frame = pd.read_csv(path, keep_default_na=False)
    instance = "instance" if "instance" in frame else "function_id"
    table = frame.pivot_table("value", instance, "algorithm").dropna().to_numpy()
    return -table if maximize else table


def first_release(layout: Layout, a: np.ndarray, b: np.ndarray) -> tuple[bool, dict]:
    """Version 0.1 took paired t tests, and moved to ranks only if a few instances dominated."""
    on_ranks = len(dominant_units(layout.interaction)[0]) > 0
    return on_ranks, intervals.bonferroni(intervals.differences(ranks_of(layout) if on_ranks else layout, a, b), ALPHA)


def rates(table: np.ndarray, n: int, draws: int, seed: list[int]) -> dict[str, float]:
    """In percent: draws in which any interval misses the table's own value, and pairs separated with the right sign."""
    rng, whole = np.random.default_rng(seed), Layout.plain(table)
    a, b = np.triu_indices(table.shape[1], 1)
    truths = {on_ranks: layout.table.mean(axis=0) for on_ranks, layout in ((False, whole), (True, ranks_of(whole)))}
    truths = {on_ranks: means[a] - means[b] for on_ranks, means in truths.items()}
    signed = np.sign(signed_rank(*intervals.unit_differences(table, whole.rounding, a, b))[1])

    def judged(on_ranks: bool, pairs: dict) -> tuple[bool, float]:
        truth = truths[on_ranks]
        slack = 1e-9 * np.abs(truth)
        missed = ((truth < pairs["lower"] - slack) | (truth > pairs["upper"] + slack)).any()
        return missed, np.mean((pairs["p"] < ALPHA) & (np.sign(pairs["difference"]) == np.sign(truth)))

    rows = []
    for _ in range(draws):
        layout = Layout.plain(table[rng.integers(len(table), size=n)])
        on_ranks, pairs = verdict(layout, a, b)
        p, excess = signed_rank(*intervals.unit_differences(layout.table, layout.rounding, a, b))
        wilcoxon = np.mean((adjust_p(p, "holm") < ALPHA) & (np.sign(excess) == signed))
        while True:  # as `analyze` requires
            present = rng.random(layout.table.shape) >= MISSING
            if in_company(present).min() >= 2 and present.any(axis=1).all():
                break
        patchy = judged(*verdict(Layout.plain(np.where(present, layout.table, np.nan)), a, b))[0]
        rows.append((on_ranks, *judged(on_ranks, pairs), patchy, *judged(*first_release(layout, a, b)), wilcoxon))
    names = ["on ranks", "missed", "found", "missed with gaps", "missed by 0.1", "found by 0.1", "found by Wilcoxon"]
    return dict(zip(names, 100 * np.mean(rows, axis=0), strict=True))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--maximize", action="append", type=Path, default=[])
    parser.add_argument("--draws", type=int, default=4_000)
    given = parser.parse_args()
    rows = []
    with threadpool_limits(1):
        for path in sorted([*given.files, *given.maximize]):
            table = cell_means(path, path in given.maximize)
            for n in SIZES:
                found = rates(table, n, given.draws, [n, *path.name.encode()])
                rows.append({"table": path.stem, "algorithms": table.shape[1], "instances": n, **found})
    frame = pd.DataFrame(rows)
    mean = frame.iloc[:, 3:].mean()
    shown = pd.concat(
        [
            frame.astype({"algorithms": str, "instances": str}),
            pd.DataFrame([{"table": "mean", "algorithms": "", "instances": "", **mean}]),
        ]
    )
    print(Table("Real tables (%)", shown, formats=dict.fromkeys(mean.index, "{:.1f}".format)).to_markdown())
    misses = frame[["missed", "missed with gaps"]]
    finds_enough = mean["found"] >= max(GAIN * mean["found by 0.1"], mean["found by Wilcoxon"])
    return int(misses.mean().max() > MEAN_MISSED or misses.max(axis=None) > WORST_MISSED or not finds_enough)


if __name__ == "__main__":
    sys.exit(main())
