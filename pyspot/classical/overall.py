"""Global tests, each with the means that it compares and their minimal significant difference."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator

from pyspot.arrays import Floats, divide, observed_mean
from pyspot.classical.sample import Sample
from pyspot.comparison.sampling import adjusted_means
from pyspot.document import p_phrase
from pyspot.errors import InputError
from pyspot.numerics.components import RESIDUAL
from pyspot.numerics.distributions import chi2_p, range_critical
from pyspot.numerics.intervals import pooled_differences
from pyspot.numerics.layout import sign_test_p
from pyspot.numerics.mean_ranks import rank_table
from pyspot.numerics.permutations import Synchronized, weighted_squares, within_instances
from pyspot.numerics.ranks import skillings_mack
from pyspot.numerics.squares import anova_frame, sequential_squares
from pyspot.options import option

MODELS = {"one-factor": "for one factor", "blocks": "for blocks", "interaction": "for blocks with interaction"}
_RANK_TEST_COLUMNS = ["test", "statistic", "df1", "df2", "p"]


@dataclass(frozen=True, eq=False)
class Overall:
    """A global test's result. `effect` is an effect size with its name.

    Two of the `means` differ significantly if they are further apart than `least_difference`.
    """

    name: str
    statistic: float
    p: float
    table: pd.DataFrame
    effect: tuple[str, float]
    means: Floats
    least_difference: float  # NaN where it would differ from pair to pair
    least_difference_by: str
    note: str = ""
    exact_p: float | None = None  # known where all instances show one order


def anova_table(sample: Sample, model: str) -> pd.DataFrame:
    """The algorithm enters after the instance, so that it is adjusted for missing runs."""
    y, unit, algorithm = sample.observations
    k, kind = len(sample.cells.algorithms), sample.units.kind
    if model != "one-factor" and len(sample.units.names) == 1:
        raise InputError("One instance forms no blocks. Use the model 'one-factor'.")
    if model == "interaction" and not sample.replicated:
        raise InputError(f"The interaction needs replicates that vary, and {option('fixed_instances', True)}.")
    if model == "one-factor":
        sample.require_complete("The F test for one factor")
    present, cell = np.unique(unit * k + algorithm, return_inverse=True)
    terms = {kind: present // k} if model != "one-factor" else {}
    terms["algorithm"] = present % k
    if model == "interaction":
        terms["instance:algorithm"] = np.arange(len(present))
    df, squares = sequential_squares(y, cell, list(terms.values()))
    if not df[-1]:
        raise InputError("No degree of freedom is left for the residual. Add instances or runs.")
    table = anova_frame([*terms, RESIDUAL], df, squares)
    table.loc[(squares == 0) & (table["term"] != RESIDUAL), ["F", "p"]] = [0.0, 1.0]
    table.loc[np.isinf(table["F"]), "p"] = float(sign_test_p(df[-1] / (k - 1)))
    return table


def anova(sample: Sample, model: str, alpha: float) -> Overall:
    """The F test of the algorithms. Partial eta squared is their sum of squares over itself plus the residual's."""
    table, k = anova_table(sample, model), len(sample.cells.algorithms)
    row = table.set_index("term").loc["algorithm"].to_dict()
    residual_df, residual_squares = table["df"].iloc[-1], table["sum_squares"].iloc[-1]
    _, unscaled = tukey_terms(sample, model, *np.triu_indices(k, 1))
    same_for_all_pairs = np.ptp(unscaled) < 1e-9 * unscaled[0]
    error = math.sqrt(residual_squares / residual_df * unscaled[0] / 2) if same_for_all_pairs else math.nan
    if model == "one-factor":
        y, _, algorithm = sample.observations
        means = np.bincount(algorithm, y) / np.bincount(algorithm)
    else:
        means = adjusted_means(sample.layout)
    return Overall(
        name=f"F test {MODELS[model]}",
        statistic=row["F"],
        p=row["p"],
        table=table,
        effect=("partial eta squared", float(divide(row["sum_squares"], row["sum_squares"] + residual_squares))),
        means=means,
        least_difference=range_critical(alpha, k, residual_df) * error,
        least_difference_by="Tukey's test",
        note="It takes all algorithms as equally erratic, which `analyze` does not.",
    )


def tukey_terms(sample: Sample, model: str, a: np.ndarray, b: np.ndarray) -> tuple[Floats, Floats]:
    """Differences, and their variances in units of the model's residual variance."""
    if model != "one-factor":
        return pooled_differences(sample.layout, a, b)
    y, _, algorithm = sample.observations
    counts = np.bincount(algorithm)
    means = np.bincount(algorithm, y - y[0]) / counts
    return means[a] - means[b], 1 / counts[a] + 1 / counts[b]


def friedman(sample: Sample, alpha: float) -> Overall:
    """Friedman's test of the ranks within n units, or Skillings and Mack's if cells are missing.

    The effect is chi-square / (n (k r - 1)), for k algorithms with r runs. With one run that is Kendall's W.
    """
    if not sample.layout.complete:
        return _skillings_mack(sample)
    n, k, r = sample.ranks.shape
    test = sample.friedman
    f, f_p = test.iman_davenport()
    rows = [
        ("chi-square, corrected for ties", test.statistic, k - 1, np.nan, test.p),
        ("Iman-Davenport F", f, k - 1, test.residual_df, f_p),
    ]
    return Overall(
        name="Friedman test" if r == 1 else "Friedman test in Conover's form for replicates",
        statistic=test.statistic,
        p=test.p,
        table=pd.DataFrame(rows, columns=_RANK_TEST_COLUMNS),
        effect=("Kendall's W" if r == 1 else "share of the ranks' variance", test.statistic / (n * (k * r - 1))),
        means=test.sums / (n * r),
        least_difference=test.critical_difference(alpha),
        least_difference_by="Nemenyi's test",
        note=f"All instances rank the algorithms alike, and exactly that has {p_phrase(f_p)}." if np.isinf(f) else "",
        exact_p=f_p if np.isinf(f) else None,
    )


def _skillings_mack(sample: Sample) -> Overall:
    statistic, df = skillings_mack(sample.ranks[:, :, 0])
    p = chi2_p(statistic, df) if df else 1.0
    table = sample.layout.table
    ranks = rank_table(sample.cells.sign * table, sample.layout.rounding, np.arange(len(table)))
    return Overall(
        name="Skillings-Mack test",
        statistic=statistic,
        p=p,
        table=pd.DataFrame([("Skillings-Mack", statistic, df, np.nan, p)], columns=_RANK_TEST_COLUMNS),
        effect=("", math.nan),
        means=observed_mean(ranks, 0),
        least_difference=math.nan,
        least_difference_by="",
        note="It stands in for Friedman's test, because cells are missing.",
    )


def permutation(sample: Sample, alpha: float, resamples: int, rng: Generator) -> Overall:
    """The permutation test of the algorithms' sum of squares: within units, or synchronized if there are replicates."""
    n, k, r = sample.runs.shape
    rows = []
    if sample.replicated:
        reference, interaction, interaction_p = Synchronized(sample.runs, resamples, rng).tests()
        centred = (sample.runs - sample.runs.mean(axis=(1, 2), keepdims=True)).swapaxes(1, 2).reshape(-1, k)
        if n > 1:
            rows.append(("instance:algorithm", interaction, interaction_p))
    else:
        centred = sample.layout.centred
        reference = within_instances(centred, resamples, rng)
    totals = np.nansum(centred, axis=0)
    squares = float(weighted_squares(totals, centred))
    # Totals that cancel but for rounding must not count as more extreme than others that do.
    p = reference.p(weighted_squares(reference.totals, centred), squares - 1e-20 * np.nansum(centred**2))
    count = len(reference.totals)
    return Overall(
        name="synchronized permutation test" if sample.replicated else f"permutation test within {sample.units.plural}",
        statistic=squares,
        p=p,
        table=pd.DataFrame([("algorithm", squares, p), *rows], columns=["term", "sum_squares", "p"]),
        effect=("share of the variance within instances", float(divide(squares, np.nansum(centred**2)))),
        means=adjusted_means(sample.layout),
        least_difference=reference.range_quantile(alpha) / (n * r) if sample.layout.complete else math.nan,
        least_difference_by="the permutations' range",
        note=f"It uses all {count:,} permutations." if reference.exact else f"It uses {count:,} random permutations.",
    )
