"""Terms of a factorial design, and the contrasts that belong to each. The first factor varies slowest."""

from collections.abc import Callable, Iterable, Mapping
from functools import reduce
from itertools import combinations

import numpy as np
import scipy

from pyspot.arrays import Floats

Term = tuple[str, ...]
Sizes = Mapping[str, int]


def terms_of(factors: Iterable[str]) -> list[Term]:
    """The empty term, the main effects, then the interactions.

    >>> terms_of("ab")
    [(), ('a',), ('b',), ('a', 'b')]
    """
    names = list(factors)
    return [term for order in range(len(names) + 1) for term in combinations(names, order)]


def _product(sizes: Sizes, term: Term, inside: Callable[[int], Floats], outside: Callable[[int], Floats]) -> Floats:
    """The Kronecker product of one matrix per factor: `inside` for those of the term, `outside` for the others."""
    parts = [inside(size) if name in term else outside(size) for name, size in sizes.items()]
    return reduce(lambda left, right: np.asarray(np.kron(left, right), dtype=float), parts, np.ones((1, 1)))


def _helmert(size: int) -> Floats:
    return np.asarray(scipy.linalg.helmert(size).T)


def orthonormal(sizes: Sizes, term: Term) -> Floats:
    """The term's contrasts [combination, contrast], of length 1 and orthogonal to those of all other terms."""
    return _product(sizes, term, _helmert, lambda size: np.full((size, 1), size**-0.5))


def against_first(sizes: Sizes, term: Term) -> Floats:
    """Each level less the first, averaged over the other factors."""
    return _product(sizes, term, lambda n: np.eye(n)[:, 1:] - np.eye(n)[:, :1], lambda n: np.full((n, 1), 1 / n))


def indicators(sizes: Sizes, term: Term) -> Floats:
    """A matrix [combination, level of the term] with a 1 where the combination has that level."""
    return _product(sizes, term, np.eye, lambda size: np.ones((size, 1)))
