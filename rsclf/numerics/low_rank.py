"""Finding a low-rank factor of a kernel matrix without forming the matrix.

The method is blocked, randomly pivoted Cholesky (Chen, Epperly, Tropp and Webber). Each step draws
some rows, in proportion to what is left of their diagonal, and eliminates them together. A small
pivot would magnify round-off in the other rows, so the rows with most left join every draw, and
only the pivots that come near theirs are kept.
"""

from collections.abc import Callable
from math import log
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from rsclf.numerics.arrays import Array
from rsclf.support.split import Rows

_DRAWS, _LARGEST = 128, 32
_LEAST_PIVOT_SHARE = 0.3
# The mean of the remaining diagonal must fall to this share of what any one entry may be.
_MEAN_SHARE = 0.01
# The remainder drops abruptly at a polynomial kernel's true rank, so its trend gets this slack.
_PATIENCE = 2


class Factor(NamedTuple):
    """``F`` (rank × rows), with K = FᵀF up to a small remainder.

    ``F[:, pivots]`` is upper triangular: it is the Cholesky factor of those rows' kernel matrix.
    ``error`` is the mean size of the remainder's diagonal, including round-off.
    """

    F: Array
    pivots: Rows
    error: float


def pivoted_cholesky(
    kernel: Callable[[Rows, Rows | slice], Array], n_rows: int, negligible: float, most_rank: int
) -> Factor | None:
    """Return a factor that leaves only ``negligible`` entries, or None if its rank is too high.

    ``kernel(rows, columns)`` returns a block of a kernel matrix with a unit diagonal. The draws are
    seeded, so the same matrix always gives the same factor.
    """
    random, goal = np.random.RandomState(0), _MEAN_SHARE * negligible
    F, pivots = np.empty((0, n_rows)), np.empty(most_rank, dtype=np.intp)
    remainder, rank = np.ones(n_rows), 0
    while (before := remainder.mean()) > goal or remainder.max() > negligible:
        drawn = random.choice(n_rows, _DRAWS, p=remainder / remainder.sum())
        drawn = np.union1d(drawn, np.argsort(remainder, kind="stable")[-_LARGEST:])
        block = kernel(drawn, drawn) - F[:, drawn].T @ F[:, drawn]
        least = max(goal, _LEAST_PIVOT_SHARE * block.diagonal().max())
        L, order, n_new, _ = lapack.dpstrf(block, tol=least, lower=1)
        if n_new == 0 or rank + n_new > most_rank:
            return None
        new = slice(rank, rank + n_new)
        pivots[new] = drawn[order[:n_new] - 1]
        left = kernel(pivots[new], slice(None)) - F[:, pivots[new]].T @ F
        # It grows in place, so the memory never has to hold it twice. No view of it is alive.
        F.resize((rank + n_new, n_rows), refcheck=False)
        F[new] = blas.dtrsm(1.0, L[:n_new, :n_new], left.T, side=1, lower=1, trans_a=1).T
        remainder = (remainder - np.einsum("ij,ij->j", F[new], F[new])).clip(0)
        remainder[pivots[new]] = 0
        rank += n_new
        if 2 * rank > most_rank and (after := remainder.mean()) > goal:
            fall_for_each_pivot = log(before / after) / n_new
            if log(after / goal) > fall_for_each_pivot * (_PATIENCE * most_rank - rank):
                return None
    return Factor(F, pivots[:rank], float(np.abs(1 - np.einsum("ij,ij->j", F, F)).mean()))
