"""`test`: a global test, the pairs, and simultaneous intervals."""

import math
from dataclasses import replace
from typing import Unpack

import numpy as np

from pyspot.arrays import Floats
from pyspot.classical import overall
from pyspot.classical.pairwise import PAIRWISE, Pairs
from pyspot.classical.result import Test
from pyspot.classical.sample import Sample
from pyspot.comparison.estimability import check_connected
from pyspot.comparison.pairs import MEANS, RANKS, USUALLY, Comparison, named_frame, pair_indices
from pyspot.comparison.sampling import choose_units, on_complete_instances
from pyspot.data import Factors, Results
from pyspot.data.names import label
from pyspot.errors import InputError, check_choice, check_count, check_number
from pyspot.io import READING, Reading, Source, read_results
from pyspot.keywords import takes
from pyspot.numerics.adjust import ADJUSTMENTS, adjust_p
from pyspot.numerics.intervals import Columns
from pyspot.numerics.layout import Layout
from pyspot.options import ALPHA, DEFAULT_ADJUSTMENT, DEFAULT_METHOD, METHODS, RESAMPLES, SEED, option

MAX_RESAMPLES = 1_000_000
MAX_TOTALS = 100_000_000
_CLAIMS = {"conover": RANKS, "nemenyi": RANKS, "wilcoxon": USUALLY, "sign": USUALLY}


@takes(*READING)
def test(
    source: Source,
    *,
    method: str = DEFAULT_METHOD,
    pairwise: str | None = None,
    adjust: str = DEFAULT_ADJUSTMENT,
    model: str | None = None,
    fixed_instances: bool = False,
    complete_instances: bool = False,
    control: str | None = None,
    alpha: float = ALPHA,
    resamples: int = RESAMPLES,
    seed: int = SEED,
    **reading: Unpack[Reading],
) -> Test:
    """Test whether algorithms differ, by a classical global test and a test of each pair.

    Replicates are first reduced to their mean, so that the answer is about the class. The F test assumes normal data
    with equal variances. The other two assume that the algorithms are exchangeable if they do not differ.

    Args:
        source: Results, a DataFrame or files, as for `read_results`.
        method: "anova", "friedman" or "permutation".
        pairwise: "t", "t-pooled", "t-welch", "tukey", "conover", "nemenyi", "wilcoxon", "sign", "permutation" or
            "none". The default suits the method and the design.
        adjust: "holm", "bonferroni", "bh" or "none". Tukey's and Nemenyi's tests need none.
        model: for F tests, "one-factor", "blocks" or "interaction". The default is the fullest that the data allow.
        fixed_instances: use the single runs, as the lecture does. The answer is then about these instances only.
        complete_instances: leave out the instances that some algorithm lacks.
        control: compare each algorithm with this one only.
        alpha: the level of the tests.
        resamples: random permutations. If there are no more than this in all, they are enumerated.
        seed: of the permutations.

    Returns:
        The global test's statistic and p, the means or mean ranks, and the pairs with their effect sizes.

    References:
        Chiarandini, "Empirical Methods for Configuring and Tuning". Conover (1999), "Practical Nonparametric
        Statistics".

    Examples:
        >>> import pandas as pd
        >>> table = pd.DataFrame({"graph": list("wxyz"), "a": [1, 5, 2, 7], "b": [2, 6, 4, 9], "c": [3, 9, 5, 8]})
        >>> round(test(table).statistic, 3)
        6.5
    """
    check_choice("method", method, METHODS)
    check_choice("pairwise test", pairwise or "none", [*PAIRWISE, "none"])
    check_choice("adjustment", adjust, ADJUSTMENTS)
    check_choice("model", model or "blocks", overall.MODELS)
    check_number(option("alpha"), alpha, 0, 1)
    check_count(option("resamples"), resamples, 1, MAX_RESAMPLES)
    check_count(option("seed"), seed, 0)
    if model and method != "anova" and pairwise != "tukey":
        raise InputError("A model belongs to the method 'anova' or the pairs 'tukey'.")
    given = read_results(source, **reading)
    sample, notes = _sample(given, fixed_instances, complete_instances)
    cells, single = sample.cells, len(sample.units.names) == 1
    if method == "permutation" and resamples * len(cells.algorithms) > MAX_TOTALS:
        raise InputError(f"Resamples times algorithms must not pass the limit of {MAX_TOTALS:,}.")
    if control is not None:
        check_choice("algorithm", control := label(control), cells.algorithms)
    model = model or _fullest_model(sample)
    for_overall, for_pairs = np.random.default_rng(seed).spawn(2)
    if method == "anova":
        found = overall.anova(sample, model, alpha)
    elif method == "friedman":
        found = overall.friedman(sample, alpha)
    else:
        found = overall.permutation(sample, alpha, resamples, for_overall)

    on_ranks, pairwise = method == "friedman", pairwise or _default_pairwise(method, sample)
    maximize = cells.maximize and not on_ranks
    order = np.argsort(-found.means if maximize else found.means, kind="stable")
    a, b = pair_indices(order, None if control is None else cells.algorithms.index(control))
    if pairwise == "none":
        a = b = a[:0]
    columns, words, wins = _test_pairs(Pairs(sample, a, b, alpha, model, resamples, for_pairs), pairwise, adjust)
    notes += _resolution(pairwise, columns, alpha, resamples)
    if on_ranks and pairwise == "conover":
        least = _conovers_difference(sample, columns, adjust, alpha)
        found = replace(found, least_difference=least, least_difference_by=words)
    means, half = found.means[order], found.least_difference / 2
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
        on_ranks,
        _CLAIMS.get(pairwise, MEANS),
        not sample.layout.complete,
    )
    used_seed = seed if "permutation" in (method, pairwise) else None
    return Test(
        given.summary(), sample, fixed_instances or single, found, comparison, pairwise, tuple(notes), used_seed
    )


test.__test__ = False  # type: ignore[attr-defined]  # pytest would collect it wherever it is imported


def _sample(results: Results, fixed: bool, complete: bool) -> tuple[Sample, list[str]]:
    notes: list[str] = []
    if len(results.cells.algorithms) < 2:
        raise InputError("A test needs at least two algorithms. `analyze` describes a single one.")
    if complete or fixed:
        results, notes = on_complete_instances(results)
    if fixed or len(results.cells.instances) == 1:
        results = results.without_families()
    cells, units = results.cells, choose_units(results, fixed)
    # The lecture's tests know neither features nor factors.
    layout = replace(Layout.plain(units.layout.table, units.layout.rounding), errors=units.layout.errors)
    if len(units.names) == 1 and not layout.fixed:
        raise InputError(f"A test needs at least two {units.plural}, or runs that vary on one instance.")
    check_connected(layout, cells, Factors.of(cells.features.levels, []))
    return Sample(results, replace(units, layout=layout)), notes


def _default_pairwise(method: str, sample: Sample) -> str:
    if method == "anova":
        return "t" if not sample.replicated else "t-welch" if len(sample.units.names) == 1 else "tukey"
    if method == "friedman":
        return "conover" if sample.layout.complete else "wilcoxon"
    return "permutation"


def _resolution(pairwise: str, columns: Columns, alpha: float, resamples: int) -> list[str]:
    """Random permutations have a smallest p, which an adjustment for many pairs can lift above alpha."""
    if (
        pairwise != "permutation"
        or not ((columns["p_unadjusted"] <= 1 / (resamples + 1)) & (columns["p"] >= alpha)).any()
    ):
        return []
    count = len(columns["p"])
    enough = option("resamples", int(2 * count / alpha))
    return [f"{resamples:,} resamples are too few to separate any of {count:,} pairs. Give {enough}."]


def _fullest_model(sample: Sample) -> str:
    if len(sample.units.names) == 1:
        return "one-factor"
    return "interaction" if sample.replicated else "blocks"


def _test_pairs(pairs: Pairs, pairwise: str, adjust: str) -> tuple[Columns, str, Floats]:
    """The columns of the pairs, the procedure in words, and 1 where it favours a and -1 where b."""
    if pairwise == "none":
        return {"difference": np.empty(0), "p": np.empty(0)}, "no test", np.empty(0)
    procedure = PAIRWISE[pairwise]
    columns, words = procedure.run(pairs), procedure.name
    if not procedure.simultaneous:
        columns |= {"p_unadjusted": columns["p"], "p": adjust_p(columns["p"], adjust)}
        words += f" with {ADJUSTMENTS[adjust]} adjustment"
    sign = 1 if procedure.on_ranks else pairs.sample.cells.sign
    return columns, words, -sign * np.sign(columns[procedure.directed_by])


def _conovers_difference(sample: Sample, columns: Columns, adjust: str, alpha: float) -> float:
    """The difference of mean ranks beyond which the adjusted tests separate a pair.

    All pairs share one standard error, so each adjustment comes down to one level: that at which its steps ended.
    """
    count, found = len(columns["p"]), int((columns["p"] < alpha).sum())
    share = {"holm": 1 / max(1, count - found), "bonferroni": 1 / count, "bh": max(1, found) / count, "none": 1}[adjust]
    friedman = sample.friedman
    if friedman.least_p >= alpha * share:
        return math.nan
    return friedman.least_significant_difference(alpha * share) / (friedman.instances * friedman.replicates)
