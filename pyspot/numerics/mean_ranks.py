"""Mean ranks within instances, their simultaneous intervals, and the median differences that go with them."""

import math

import numpy as np
from scipy import special

from pyspot.arrays import Floats, Ints, divide, observed_mean
from pyspot.data.ranking import midranks
from pyspot.numerics.distributions import range_critical, range_p, t_critical, t_p
from pyspot.numerics.intervals import Columns, in_blocks, unit_differences
from pyspot.numerics.layout import Layout, sign_test_p, welch_df
from pyspot.numerics.ranks import sign_p
from pyspot.numerics.strata import means_by

PRIOR_UNITS = 3  # the weight of the variance that unrelated ranks would have
MOST_STUDENTIZED = 12  # algorithms


def rank_table(costs: Floats, rounding: Floats, units: Ints) -> Floats:
    """[unit, algorithm]: ranks of costs [instance, algorithm], averaged over the instances of each unit.

    An algorithm's rank is 1 plus the number of others that are ahead of it, a tie being half. With gaps, its mean rank
    is therefore estimated as 1 + sum_b P(b is ahead), each chance from the units that both have. That stays between 1
    and k, and is no better for skipping strong rivals. The table then holds pseudo-values

        mean rank + sum_b (n / n_b) (b is ahead on this unit - P(b is ahead)),

    over the b that share this unit and n_b units in all. Their mean is the mean rank, and their variance gives its own.
    """
    ranks = midranks(costs, rounding)
    is_nested = units.max() + 1 < len(units)
    if not np.isnan(costs).any():
        return means_by(ranks, units) if is_nested else ranks
    table = np.empty((units.max() + 1, costs.shape[1]))
    for algorithm, rank in enumerate(ranks.T):
        ahead = (np.sign(rank[:, None] - np.delete(ranks, algorithm, axis=1)) + 1) / 2
        ahead = means_by(ahead, units) if is_nested else ahead
        chance, shared = np.nan_to_num(observed_mean(ahead, 0), nan=0.5), (~np.isnan(ahead)).sum(axis=0)
        table[:, algorithm] = 1 + chance.sum() + np.nan_to_num(ahead - chance) @ (len(ahead) / np.maximum(shared, 1))
    return table


def _moderated(table: Floats, squares: Floats, shared: Floats, prior: float) -> tuple[Floats, Floats]:
    """The variance (SS + 3 prior) / (m + 2) / m of a mean over m shared units, and its m + 2 degrees of freedom.

    The pseudo-values of a table with gaps are n / m times as far apart as ranks.
    """
    df = shared + PRIOR_UNITS - 1
    return divide(squares * (shared / len(table)) ** 2 + PRIOR_UNITS * prior, df * shared), df


def _spread_within(table: Floats) -> float:
    """The mean over units of the variance of their ranks."""
    return float(table.var(axis=1, ddof=1).mean())


def mean_rank_intervals(ranks: Layout, present: Floats, alpha: float) -> Columns:
    """Each algorithm's mean rank with its own interval. `present` is 1 where [unit, algorithm] has a run."""
    k, means, variances, dfs = ranks.table.shape[1], [], [], []
    for units in ranks.members:
        table = ranks.table[units]
        means.append(table.mean(axis=0))
        squares, prior = ((table - means[-1]) ** 2).sum(axis=0), _spread_within(table) * (k - 1) / k
        variance, df = _moderated(table, squares, present[units].sum(axis=0), prior)
        variances.append(variance)
        dfs.append(df)
    mean = np.mean(means, axis=0).round(12)
    half = (
        t_critical(alpha, welch_df(np.array(variances), np.array(dfs)))
        * np.sqrt(np.sum(variances, axis=0))
        / len(means)
    )
    return {"mean": mean, "lower": np.maximum(mean - half, 1), "upper": np.minimum(mean + half, k)}


def rank_pairs(ranks: Layout, present: Floats, a: Ints, b: Ints, alpha: float, sharing: int = 1) -> Columns:
    """Differences of mean ranks, with simultaneous intervals and the p-values that agree with them.

    A pair's variance is moderated towards that of unrelated ranks, twice their variance within a unit. So a perfect
    order has a finite interval, and a few lucky units prove little. All pairs are referred to the studentized range,
    and pairs with a control to Bonferroni's t. `sharing` such sets of pairs share the error rate.
    """
    k, means, variances, dfs, shared = ranks.table.shape[1], [], [], [], np.zeros(len(a))
    for units in ranks.members:
        table = ranks.table[units]
        means.append(table.mean(axis=0))
        products = (table - means[-1]).T @ (table - means[-1])
        squares = np.maximum(products[a, a] + products[b, b] - 2 * products[a, b], 0)
        count = (present[units].T @ present[units])[a, b]
        variance, df = _moderated(table, squares, np.where(count > 1, count, np.nan), 2 * _spread_within(table))
        variances.append(variance)
        dfs.append(df)
        shared += count
    mean = np.mean(means, axis=0).round(12)
    difference, error = mean[a] - mean[b], np.sqrt(np.sum(variances, axis=0)) / len(means)
    df = dfs[0] if len(dfs) == 1 else np.floor(welch_df(np.array(variances), np.array(dfs)) + 1e-9)
    t = np.where(difference == 0, 0 * df, divide(np.abs(difference), error))
    p, critical = np.full(len(a), np.nan), np.full(len(a), np.nan)
    for value in np.unique(df[~np.isnan(df)]):
        rows = df == value
        if len(a) == k * (k - 1) // 2 and k > 2:
            p[rows], critical[rows] = _among_all_pairs(t[rows], k, value, alpha / sharing)
        else:
            p[rows], critical[rows] = len(a) * t_p(t[rows], value), t_critical(alpha / sharing / len(a), value)
    p = np.minimum(p * sharing, 1)
    sweep = sign_test_p(shared - 1)  # no pair can show more than a win on every unit
    p = np.maximum(p, sweep)
    half = np.where((sweep >= alpha) & ~np.isnan(p), 2 * k, critical * error)
    lower, upper = np.maximum(difference - half, 1 - k), np.minimum(difference + half, k - 1)
    if k == 2 and (exact := two_ranks_p(ranks, present)) is not None:
        p = np.maximum(p, min(1, exact * sharing))
        lower, upper = np.where(p < alpha, (lower, upper), (np.minimum(lower, 0), np.maximum(upper, 0)))
    return {"difference": difference, "lower": lower, "upper": upper, "p": p}


def _among_all_pairs(t: Floats, k: int, df: float, alpha: float) -> tuple[Floats, float]:
    """The p of each t among all pairs of k algorithms, and the critical t, by the studentized range.

    That assumes one variance estimate for all pairs. Among many pairs with their own, some get a small one by luck.
    So each t is then turned into the normal deviate with its p, and referred to the range of normals.
    """
    if k <= MOST_STUDENTIZED:
        return range_p(math.sqrt(2) * t, k, df), range_critical(alpha, k, df) / math.sqrt(2)
    level = 2 * float(special.ndtr(-range_critical(alpha, k, np.inf) / math.sqrt(2)))
    return range_p(-math.sqrt(2) * special.ndtri(t_p(t, df) / 2), k, np.inf), float(t_critical(level, df))


def two_ranks_p(ranks: Layout, present: Floats) -> float | None:
    """The ranks of two algorithms are wins and losses, for which t is too bold. This is the exact sign test's p.

    It is None where ranks are averaged within families, or groups are weighted.
    """
    differences, shared = ranks.table[:, 0] - ranks.table[:, 1], present.all(axis=1)
    signs = (differences.mean() + (differences[shared] - differences.mean()) * shared.mean()).round(9)
    if len(ranks.members) > 1 or not np.isin(signs, (-1, 0, 1)).all():
        return None
    return float(sign_p(np.asarray((signs < 0).sum()), np.asarray((signs > 0).sum())))


def median_differences(layout: Layout, a: Ints, b: Ints, alpha: float) -> Columns:
    """Each pair's median difference over the units that both have, with the sign test's interval.

    Of m sorted differences, the c-th and the (m + 1 - c)-th enclose the median, for the largest c with
    P(binomial(m, 1/2) < c) <= alpha / 2. That holds for any distribution, and for each pair on its own.
    """
    n = len(layout.table)
    table, rounding = np.asfortranarray(layout.table), np.asfortranarray(layout.rounding)
    found = np.empty((3, len(a)))
    outside: dict[int, int] = {}
    for block in in_blocks(len(a), n):
        d = np.sort(unit_differences(table, rounding, a[block], b[block])[0], axis=1)
        m, rows = (~np.isnan(d)).sum(axis=1), np.arange(len(d))
        sizes, which = np.unique(m, return_inverse=True)
        for size in set(sizes.tolist()) - outside.keys():
            outside[size] = int((special.bdtr(np.arange(size // 2 + 1), size, 0.5) <= alpha / 2).sum())
        c = np.array([outside[size] for size in sizes.tolist()])[which]
        found[0, block] = (d[rows, np.maximum(m - 1, 0) // 2] + d[rows, np.minimum(m // 2, n - 1)]) / 2
        found[1, block] = np.where(c > 0, d[rows, c - 1], -np.inf)
        found[2, block] = np.where(c > 0, d[rows, np.minimum(m - c, n - 1)], np.inf)
    return dict(zip(("median", "median_lower", "median_upper"), found, strict=True))


def unanimous_p(ranks: Floats) -> float:
    """The chance that all rows of ranks [unit, place] come out in one order, if every order is as likely.

    No rank test can have a smaller p. For n units and k untied algorithms it is (k!)^(1 - n).
    """
    ordered = np.sort(ranks, axis=1)
    begins_tie = np.ones(ordered.shape, dtype=bool)
    begins_tie[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    places = np.arange(ordered.shape[1])
    in_tie = places + 1 - np.maximum.accumulate(np.where(begins_tie, places, 0), axis=1)
    log_orders = special.gammaln((~np.isnan(ranks)).sum(axis=1) + 1) - np.log(in_tie).sum(axis=1)
    log_orders = log_orders[log_orders > 1e-9]
    return float(np.exp(log_orders.min() - log_orders.sum())) if len(log_orders) else 1.0
