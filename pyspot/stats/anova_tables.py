"""The ANOVA route on a DataFrame: tables, variance components, Tukey's test and intervals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyspot.data import Factors
from pyspot.data.names import to_names
from pyspot.document import Document, Section, Table
from pyspot.errors import InputError, check_choice, check_number
from pyspot.numerics.components import RESIDUAL, Stratum, components
from pyspot.numerics.distributions import range_critical, t_critical
from pyspot.numerics.squares import anova_frame, sequential_squares
from pyspot.numerics.tukey import tukey

Term = str | Sequence[str]


@dataclass(frozen=True, eq=False, repr=False)
class AnovaTable(Document):
    """An analysis of variance, as `aov` returns it.

    Attributes:
        table: Each term's df, sum of squares, mean square, and F test against the residual, as in R's `anova(aov())`.
        components: Each term's variance, and its F test by expected mean squares. None unless the data are balanced.
        means: For each factor, a table of its levels with their mean and number of runs.
        grand_mean: The mean of all rows.
    """

    table: pd.DataFrame
    components: pd.DataFrame | None
    means: dict[str, pd.DataFrame]
    grand_mean: float

    @property
    def variances(self) -> dict[str, float]:
        """The variance components by term. They need balanced data."""
        if self.components is None:
            raise InputError("Variance components by ANOVA need balanced data. `lmer` does without.")
        return dict(zip(self.components["term"], self.components["variance"].tolist(), strict=True))

    def mean_square(self, term: str = RESIDUAL) -> float:
        """The mean square of a term such as "a" or "a:b", by default of the residual."""
        return float(self._row(term)["mean_square"])

    def df(self, term: str = RESIDUAL) -> float:
        """The degrees of freedom of a term such as "a" or "a:b", by default of the residual."""
        return float(self._row(term)["df"])

    def _row(self, term: str) -> "pd.Series[float]":
        check_choice("term", term, self.table["term"])
        return self.table[self.table["term"] == term].iloc[0]

    def sections(self) -> list[Section]:
        """The tables, for printing."""
        tables = [Table("Sums of squares", self.table, "Each term is tested against the residual.")]
        if self.components is not None:
            tables.append(Table("Variance components", self.components, "F tests by expected mean squares."))
        return [Section("Analysis of variance", [*tables])]


def aov(data: pd.DataFrame, response: str, terms: Sequence[Term], *, random: Sequence[str] = ()) -> AnovaTable:
    """Analysis of variance with sequential (type I) sums of squares. It does not need R.

    The tests assume independent, normal errors of equal variance. Rows with a missing value are left out.

    Args:
        data: One row for each observation.
        response: The column of numbers to explain.
        terms: Columns, and tuples of columns for interactions, in the order of testing. All are taken as factors.
        random: The columns whose levels are a random sample. A term that contains one is random.

    Returns:
        The table, the means and, on balanced data, the variance components.

    References:
        Searle, Casella and McCulloch (1992), Variance Components, chapter 4.

    Examples:
        >>> runs = pd.DataFrame({"instance": [1, 1, 2, 2, 3, 3], "y": [1.0, 3.0, 4.0, 6.0, 7.0, 9.0]})
        >>> aov(runs, "y", ["instance"], random=["instance"]).components["variance"].tolist()
        [8.0, 2.0]
    """
    if isinstance(terms, str):
        terms = [terms]
    products = [(term,) if isinstance(term, str) else tuple(term) for term in terms]
    factors = list(dict.fromkeys(name for product in products for name in product))
    for name in (response, *factors):
        check_choice("column", name, data.columns)
    for name in random:
        check_choice("factor", name, factors)
    rows = data[[response, *factors]].dropna()
    if not len(rows) or rows[response].dtype.kind not in "iufb" or not np.isfinite(rows[response]).all():
        raise InputError(f"The response {response!r} must be finite numbers.")
    y = rows[response].to_numpy(dtype=float)
    cells = Factors.of(
        pd.DataFrame({name: to_names(rows[name], "keep") for name in factors}, index=rows.index), factors
    )
    codes = [Factors.of(cells.levels, product).codes for product in products]
    names = [*(":".join(product) for product in products), RESIDUAL]
    df, squares = sequential_squares(y, cells.codes, codes)
    if (empty := df[:-1] == 0).any():
        raise InputError(f"The term {names[int(empty.argmax())]!r} has one level, or adds nothing to those before it.")
    table = anova_frame(names, df, squares)
    counts = np.bincount(cells.codes)
    variances = None
    if df[-1] and counts.min() == counts.max() and _orthogonal(products, cells):
        runs_per_level = [*(len(y) / (term_codes.max() + 1) for term_codes in codes), 1.0]
        strata = [
            Stratum(name, frozenset(product), term_df, mean_square, runs, bool(set(product) & set(random)))
            for name, product, term_df, mean_square, runs in zip(
                names, [*products, ()], df, table["mean_square"], runs_per_level, strict=True
            )
        ]
        variances = components(strata)
    means = {}
    for name in factors:
        levels = Factors.of(cells.levels, [name])
        grouped = pd.Series(y).groupby(levels.codes[cells.codes])
        means[name] = pd.DataFrame({"level": levels.labels, "mean": grouped.mean(), "runs": grouped.size()})
    return AnovaTable(table, variances, means, float(y.mean()))


def _orthogonal(products: list[tuple[str, ...]], cells: Factors) -> bool:
    """Whether all combinations occur and each interaction comes after all its parts."""
    seen = [frozenset[str]()]
    for product in map(frozenset, products):
        if any(product - {name} not in seen for name in product):
            return False
        seen.append(product)
    return cells.crossed


def _levels(anova: AnovaTable, factor: str, alpha: float) -> pd.DataFrame:
    check_choice("factor", factor, anova.means)
    check_number("alpha", alpha, 0, 1)
    return anova.means[factor]


def tukey_hsd(anova: AnovaTable, factor: str, *, error: str = RESIDUAL, alpha: float = 0.05) -> pd.DataFrame:
    """Tukey's honest significant differences between all levels of a factor.

    It assumes normal errors of equal variance. With several factors the data must be balanced.

    Args:
        anova: What `aov` returned.
        factor: The column whose levels are compared.
        error: The term whose mean square is the error. For random instances, it is their interaction with `factor`.
        alpha: The chance that any of the intervals misses its true difference.

    Returns:
        A row for each pair of levels `a` and `b`, with the difference a - b, its interval and the adjusted p-value.

    References:
        Tukey (1949), Comparing individual means in the analysis of variance, Biometrics 5.

    Examples:
        >>> runs = pd.DataFrame({"solver": list("aabbcc"), "y": [1.0, 3.0, 4.0, 6.0, 7.0, 9.0]})
        >>> tukey_hsd(aov(runs, "y", ["solver"]), "solver")["difference"].tolist()
        [3.0, 6.0, 3.0]
    """
    levels = _levels(anova, factor, alpha)
    if len(anova.means) > 1 and anova.components is None:
        raise InputError("With several factors, Tukey's test needs balanced data. `analyze` handles the rest.")
    b, a = np.triu_indices(len(levels), 1)
    names, means, runs = (levels[column].to_numpy() for column in ("level", "mean", "runs"))
    errors = np.sqrt(anova.mean_square(error) * (1 / runs[a] + 1 / runs[b]))
    return pd.DataFrame(
        {"a": names[a], "b": names[b], **tukey(means[a] - means[b], errors, len(levels), anova.df(error), alpha)}
    )


def paired_comparison_intervals(
    anova: AnovaTable, factor: str, *, mean_square: float, df: float, alpha: float = 0.05
) -> pd.DataFrame:
    """Intervals around the means that overlap exactly if Tukey's test finds no difference.

    Each is the mean plus and minus q sqrt(mean_square / runs) / 2, with q the studentized range's critical value. They
    are not confidence intervals for single means. Every level needs the same number of runs.

    Args:
        anova: What `aov` returned.
        factor: The column whose levels are compared.
        mean_square: The error's mean square.
        df: Its degrees of freedom.
        alpha: The level of Tukey's test.

    Returns:
        The columns `level`, `mean`, `lower` and `upper`.
    """
    levels = _levels(anova, factor, alpha)
    if levels["runs"].nunique() > 1:
        raise InputError("Paired-comparison intervals need the same number of runs at every level.")
    half = range_critical(alpha, len(levels), df) * np.sqrt(mean_square / levels["runs"]) / 2
    return levels[["level", "mean"]].assign(lower=levels["mean"] - half, upper=levels["mean"] + half)


def mean_interval(mean: float, mean_square: float, runs: int, df: float, *, alpha: float = 0.05) -> tuple[float, float]:
    """A confidence interval for the mean over a problem class: mean plus and minus t sqrt(mean_square / runs).

    This is the paper's equation 12. It assumes balanced data and normal instance effects.

    Args:
        mean: The mean of all runs.
        mean_square: The instances' mean square.
        runs: The number of all runs.
        df: The degrees of freedom of `mean_square`.
        alpha: One minus the confidence level.

    Returns:
        The lower and the upper limit.

    Examples:
        >>> [round(limit, 2) for limit in mean_interval(5.0, 18.0, 6, 2)]
        [-2.45, 12.45]
    """
    half = float(t_critical(alpha, df) * np.sqrt(mean_square / runs))
    return mean - half, mean + half
