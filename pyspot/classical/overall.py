"""Global tests, each with the means that it compares and their minimal significant difference."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator

from pyspot.arrays import Floats, divide, observed_mean
from pyspot.classical.sample import Sample
from pyspot.comparison.sampling import adjusted_means
from pyspot.errors import InputError
from pyspot.numerics.components import RESIDUAL
from pyspot.numerics.distributions import chi2_p, range_critical
from pyspot.numerics.intervals import pooled_differences
from pyspot.numerics.layout import sign_test_p
from pyspot.numerics.permutations import Synchronized, weighted_squares, within_instances
from pyspot.numerics.ranks import Friedman, scaled_ranks, skillings_mack
from pyspot.numerics.squares import anova_frame, sequential_squares

MODELS = {"one-factor": "for one factor", "blocks": "for blocks", "interaction": "for blocks with interaction"}


@dataclass(frozen=True, eq=False)
class Overall:
    name: str
    statistic: float
    p: float
    table: pd.DataFrame
    effect: tuple[str, float]
    means: Floats
    least_difference: float  # NaN where it would differ from pair to pair
    least_difference_by: str
    note: str = ""


def anova_table(sample: Sample, model: str) -> pd.DataFrame:
    """The algorithm enters after the instance, so that it is adjusted for missing runs."""
    y, unit, algorithm = sample.observations
    k, kind = len(sample.cells.algorithms), sample.units.kind
    if model != "one-factor" and len(sample.units.names) == 1:
        raise InputError("One instance forms no blocks. Use the model 'one-factor'.")
    if model == "interaction" and not sample.replicated:
        raise InputError("The interaction needs replicates that vary, and --fixed-instances.")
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
    table, k = anova_table(sample, model), len(sample.cells.algorithms)
    y, _, algorithm = sample.observations
    df, squares = table["df"].to_numpy(), table["sum_squares"].to_numpy()
    row = table.set_index("term").loc["algorithm"].to_dict()
    _, unscaled = tukey_terms(sample, model, *np.triu_indices(k, 1))
    error = math.sqrt(squares[-1] / df[-1] * unscaled[0] / 2) if np.ptp(unscaled) < 1e-9 * unscaled[0] else math.nan
    means = (
        np.bincount(algorithm, y) / np.bincount(algorithm) if model == "one-factor" else adjusted_means(sample.layout)
    )
    share = float(divide(row["sum_squares"], row["sum_squares"] + squares[-1]))
    note = "It takes all algorithms as equally erratic, which `analyze` does not."
    least = range_critical(alpha, k, df[-1]) * error
    return Overall(
        f"F test {MODELS[model]}",
        row["F"],
        row["p"],
        table,
        ("partial eta squared", share),
        means,
        least,
        "Tukey's test",
        note,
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
    n, k, r = sample.ranks.shape
    columns = ["test", "statistic", "df1", "df2", "p"]
    if not sample.layout.complete:
        statistic, df = skillings_mack(sample.ranks[:, :, 0])
        p = chi2_p(statistic, df) if df else 1.0
        table = pd.DataFrame([("Skillings-Mack", statistic, df, np.nan, p)], columns=columns)
        means = observed_mean(scaled_ranks(sample.cells.sign * sample.layout.table, sample.layout.rounding), 0)
        note = "It stands in for Friedman's test, because cells are missing."
        return Overall("Skillings-Mack test", statistic, p, table, ("", math.nan), means, math.nan, "", note)
    test = Friedman.of(sample.ranks)
    f, f_p = test.iman_davenport()
    rows = [
        ("chi-square, corrected for ties", test.statistic, k - 1, np.nan, test.p),
        ("Iman-Davenport F", f, k - 1, test.residual_df, f_p),
    ]
    effect = ("Kendall's W" if r == 1 else "share of the ranks' variance", test.statistic / (n * (k * r - 1)))
    name = "Friedman test" if r == 1 else "Friedman test in Conover's form for replicates"
    table = pd.DataFrame(rows, columns=columns)
    return Overall(
        name,
        test.statistic,
        test.p,
        table,
        effect,
        test.sums / (n * r),
        test.critical_difference(alpha),
        "Nemenyi's test",
    )


def permutation(sample: Sample, alpha: float, resamples: int, rng: Generator) -> Overall:
    n, k, r = sample.runs.shape
    rows = []
    if sample.replicated:
        reference, interaction, interaction_p = Synchronized(sample.runs, resamples, rng).tests()
        centred = (sample.runs - sample.runs.mean(axis=(1, 2), keepdims=True)).swapaxes(1, 2).reshape(-1, k)
        rows = [("instance:algorithm", interaction, interaction_p)] * (n > 1)
    else:
        centred = sample.layout.centred
        reference = within_instances(centred, resamples, rng)
    totals = np.nansum(centred, axis=0)
    squares = float(weighted_squares(totals, centred))
    # Totals that cancel but for rounding must not count as more extreme than others that do.
    p = reference.p(weighted_squares(reference.totals, centred), squares - 1e-20 * np.nansum(centred**2))
    table = pd.DataFrame([("algorithm", squares, p), *rows], columns=["term", "sum_squares", "p"])
    least = reference.range_quantile(alpha) / (n * r) if sample.layout.complete else math.nan
    name = "synchronized permutation test" if sample.replicated else f"permutation test within {sample.units.plural}"
    note = (
        f"It uses {'all ' * reference.exact}{len(reference.totals):,} {'random ' * (not reference.exact)}permutations."
    )
    effect = "share of the variance within instances", float(divide(squares, np.nansum(centred**2)))
    return Overall(
        name, squares, p, table, effect, adjusted_means(sample.layout), least, "the permutations' range", note
    )
