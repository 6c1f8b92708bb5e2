"""Sequential sums of squares, and the ANOVA table made of them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import scipy

from pyspot.arrays import ROUNDING, Floats, Ints, divide
from pyspot.errors import InputError
from pyspot.numerics.distributions import f_p

MAX_COLUMNS = 6_000


def sequential_squares(y: Floats, cell: Ints, terms: Sequence[Ints]) -> tuple[Floats, Floats]:
    """Degrees of freedom and sums of squares of the terms, and last of the residual.

    `cell` gives each value's cell, and each term is a code per cell. A term's sum of squares is |fit with it - fit with
    the terms before it|^2, and its df is the rank that it adds.
    """
    rounding = len(y) * (ROUNDING * np.abs(y).max()) ** 2
    y = y - y.mean()
    counts = np.bincount(cell)
    means = np.bincount(cell, y) / counts
    fitted, rank = np.zeros(len(means)), 1
    df, squares, blocks = [], [], []
    for codes in terms:
        if codes.max() + 1 == len(means):  # a level for each cell fits the means exactly
            better, new_rank = means, len(means)
        else:
            blocks.append(scipy.sparse.csr_array((np.ones(len(codes)), (np.arange(len(codes)), codes))))
            better, new_rank = (fitted, rank) if rank == len(means) else _least_squares(blocks, means, counts)
        df.append(new_rank - rank)
        squares.append(counts @ (better - fitted) ** 2)
        fitted, rank = better, new_rank
    result = np.array([*squares, ((y - fitted[cell]) ** 2).sum()])
    return np.array([*df, len(y) - rank], dtype=float), np.where(result <= rounding, 0, result)


def _least_squares(blocks: list["scipy.sparse.csr_array"], means: Floats, counts: Ints) -> tuple[Floats, int]:
    """The fit of the cells' means by blocks of indicator columns, weighted by `counts`, and its rank.

    The block with the most levels is swept out by its means, so that many instances cost no more than a few. With that
    sweep M, the other columns X get their coefficients from X' W M X b = X' W M means.
    """
    largest, *others = sorted(blocks, key=lambda block: -block.shape[1])
    weighted = largest.T.multiply(counts).tocsr()
    totals = weighted.sum(axis=1)

    def swept(values: Floats) -> Floats:
        return np.asarray(values - largest @ (weighted @ values / totals))

    if not others:
        return means - swept(means), largest.shape[1]
    x = scipy.sparse.hstack(others, format="csr")
    if x.shape[1] > MAX_COLUMNS:
        raise InputError(f"The terms have {x.shape[1]:,} levels besides the largest. The limit is {MAX_COLUMNS:,}.")
    cross = weighted @ x
    normal = (x.T.multiply(counts) @ x - cross.T.multiply(1 / totals) @ cross).toarray()
    values, vectors = np.linalg.eigh(normal)
    kept = values > 1e-10 * counts.sum() / len(values)
    coefficients = vectors[:, kept] @ (vectors[:, kept].T @ (x.T @ (counts * swept(means))) / values[kept])
    return means - swept(means - x @ coefficients), largest.shape[1] + int(kept.sum())


def anova_frame(names: Sequence[str], df: Floats, squares: Floats) -> pd.DataFrame:
    """The ANOVA table, with each term tested against the last line, which is the residual."""
    mean_squares = divide(squares, df)
    f = np.append(divide(mean_squares[:-1], mean_squares[-1]), np.nan)
    p = [f_p(statistic, df1, df[-1]) for statistic, df1 in zip(f, df, strict=True)]
    return pd.DataFrame({"term": names, "df": df, "sum_squares": squares, "mean_square": mean_squares, "F": f, "p": p})
