"""`test`: a global test, the pairs, and simultaneous intervals."""

from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from pyspot.classical import overall
from pyspot.classical.pairwise import PAIRWISE, Pairs
from pyspot.classical.result import Test
from pyspot.classical.sample import Sample
from pyspot.comparison.estimability import check_connected
from pyspot.comparison.pairs import Comparison, named_frame, pair_indices
from pyspot.comparison.sampling import choose_units, on_complete_instances
from pyspot.data import Results
from pyspot.errors import InputError, check_choice, check_count, check_number
from pyspot.io import READING, Reading, Source, read_results
from pyspot.keywords import takes
from pyspot.numerics.adjust import ADJUSTMENTS, adjust_p
from pyspot.numerics.layout import Layout

METHODS = ("anova", "friedman", "permutation")
MAX_RESAMPLES = 1_000_000
MAX_TOTALS = 100_000_000


@takes(*READING)
def test(
    source: Source,
    *,
    method: str = "friedman",
    pairwise: str | None = None,
    adjust: str = "holm",
    model: str | None = None,
    fixed_instances: bool = False,
    complete_instances: bool = False,
    control: str | None = None,
    alpha: float = 0.05,
    resamples: int = 10_000,
    seed: int = 0,
    **reading: Unpack[Reading],
) -> Test:
    """One of the lecture's tests. Replicates are first reduced to their mean, so that the answer is about the class.

    Args:
        source, roles: as for `analyze`.
        method: "anova", "friedman" or "permutation".
        pairwise: "t", "t-pooled", "t-welch", "tukey", "conover", "nemenyi", "wilcoxon", "sign", "permutation" or
            "none". The default suits the method and the design.
        adjust: "holm", "bonferroni", "bh" or "none". Tukey's and Nemenyi's tests need none.
        model: for F tests, "one-factor", "blocks" or "interaction". The default is the fullest that the data allow.
        fixed_instances: use the single runs, as the lecture does. The answer is then about these instances only.
        complete_instances: leave out the instances that some algorithm lacks.
    """
    for what, name, known in (
        ("method", method, METHODS),
        ("pairwise test", pairwise or "none", [*PAIRWISE, "none"]),
        ("adjustment", adjust, ADJUSTMENTS),
        ("model", model or "blocks", overall.MODELS),
    ):
        check_choice(what, name, known)
    check_number("alpha", alpha, 0, 1)
    check_count("resamples", resamples, 1, MAX_RESAMPLES)
    check_count("seed", seed, 0)
    if model and method != "anova" and pairwise != "tukey":
        raise InputError("A model belongs to the method 'anova' or the pairs 'tukey'.")
    sample, notes = _sample(read_results(source, **reading), fixed_instances, complete_instances)
    cells, single = sample.cells, len(sample.units.names) == 1
    if method == "permutation" and resamples * len(cells.algorithms) > MAX_TOTALS:
        raise InputError(f"Resamples times algorithms must not pass the limit of {MAX_TOTALS:,}.")
    if control is not None:
        check_choice("algorithm", control := str(control), cells.algorithms)
    model = model or ("one-factor" if single else "interaction" if sample.replicated else "blocks")
    for_overall, for_pairs = np.random.default_rng(seed).spawn(2)
    if method == "anova":
        found = overall.anova(sample, model, alpha)
    elif method == "friedman":
        found = overall.friedman(sample, alpha)
    else:
        found = overall.permutation(sample, alpha, resamples, for_overall)

    on_ranks = method == "friedman"
    maximize = cells.maximize and not on_ranks
    order = np.argsort(-found.means if maximize else found.means, kind="stable")
    means, half = found.means[order], found.least_difference / 2
    a, b = pair_indices(order, None if control is None else cells.algorithms.index(control))
    pairwise = pairwise or _default_pairwise(method, sample)
    procedure = PAIRWISE.get(pairwise)
    if procedure is None:
        a = b = a[:0]
        columns, words, wins = {"difference": means[:0], "p": means[:0]}, "no test", means[:0]
    else:
        columns, words = procedure.run(Pairs(sample, a, b, alpha, model, resamples, for_pairs)), procedure.name
        if not procedure.simultaneous:
            columns |= {"p_unadjusted": columns["p"], "p": adjust_p(columns["p"], adjust)}
            words += f" with {ADJUSTMENTS[adjust]} adjustment"
            notes += _resolution(pairwise, columns, alpha, resamples)
        wins = -np.sign(columns[procedure.directed_by]) * (1 if procedure.on_ranks else cells.sign)
    comparison = Comparison(
        f"rank within the {sample.units.kind}" if on_ranks else sample.results.scale,
        maximize,
        alpha,
        named_frame(
            cells.algorithms, {"algorithm": order}, {"mean": means, "lower": means - half, "upper": means + half}
        ),
        named_frame(cells.algorithms, {"a": a, "b": b}, columns),
        words,
        f"intervals of the minimal significant difference by {found.least_difference_by}",
        control,
        wins,
    )
    seeded = "permutation" in (method, pairwise)
    return Test(sample, fixed_instances or single, found, comparison, pairwise, tuple(notes), seed if seeded else None)


test.__test__ = False  # type: ignore[attr-defined]  # pytest would collect it wherever it is imported


def _sample(results: Results, fixed: bool, complete: bool) -> tuple[Sample, list[str]]:
    notes: list[str] = []
    if len(results.cells.algorithms) < 2:
        raise InputError("A test needs at least two algorithms. `analyze` describes a single one.")
    if complete or fixed:
        results, notes = on_complete_instances(results)
    cells, units = results.cells, choose_units(results, fixed)
    # The lecture's tests know neither features nor factors.
    layout = replace(Layout.plain(units.layout.table, units.layout.rounding), errors=units.layout.errors)
    if len(units.names) == 1 and not layout.errors:
        raise InputError(f"A test needs at least two {units.plural}, or runs that vary on one instance.")
    check_connected(layout, cells)
    return Sample(results, replace(units, layout=layout)), notes


def _default_pairwise(method: str, sample: Sample) -> str:
    if method == "anova":
        return "t" if not sample.replicated else "t-welch" if len(sample.units.names) == 1 else "tukey"
    if method == "friedman":
        return "conover" if sample.layout.complete else "wilcoxon"
    return "permutation"


def _resolution(pairwise: str, columns: dict[str, Any], alpha: float, resamples: int) -> list[str]:
    """Random permutations have a smallest p, which an adjustment for many pairs can lift above alpha."""
    count = len(columns["p"])
    at_floor = (columns["p_unadjusted"] <= 1 / (resamples + 1)) & (columns["p"] >= alpha)
    if pairwise != "permutation" or not at_floor.any():
        return []
    return [
        f"{resamples:,} resamples are too few to separate any of {count:,} pairs. Give --resamples "
        f"{int(2 * count / alpha)}."
    ]
