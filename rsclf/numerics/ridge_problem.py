"""A ridge problem, and two exact ways to make one smaller."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256

import numpy as np
from scipy import linalg

from rsclf.numerics.arrays import EPSILON, Array, block_rows, blocks
from rsclf.support.split import Rows

# Reducing a wide problem is the less robust way, and holds all its terms for all its rows at once.
_MIN_WIDE_TERMS = 1500
_MAX_WIDE_TERMS = 250_000
_MAX_NOISE_OVER_RIDGE = 1e-6


@dataclass(frozen=True, eq=False)
class RidgeProblem:
    """The data and settings of a ridge regression, whose design matrix is made as it is needed.

    ``terms(rows, copy)`` returns those rows of P. With scaling space, each row is trained on
    ``copies`` times, at different scales and with the same target. Copy 0 is the row itself.
    """

    terms: Callable[[Rows, int], Array]
    n_terms: int
    targets: Array
    ridge: float
    copies: int = 1
    weights: Array | None = None
    # Set once the columns have been rotated: their norms then say nothing about round-off.
    rotated: bool = False
    # Set if the rotation's own round-off could decide predictions.
    noisy: bool = False

    def leading(self, size: int) -> "RidgeProblem":
        """Return the problem with only its first ``size`` terms."""
        if size == self.n_terms:
            return self
        return replace(self, terms=lambda rows, c: self.terms(rows, c)[:, :size], n_terms=size)

    def augmented(self, rows: Rows) -> Array:
        """Return √w·[P | Y] for every copy of the rows, in column-major layout."""
        stack = np.empty((self.copies * len(rows), self.n_terms + self.targets.shape[1]), order="F")
        for copy in range(self.copies):
            part = stack[copy * len(rows) :][: len(rows)]
            part[:, : self.n_terms] = self.terms(rows, copy)
            part[:, self.n_terms :] = self.targets[rows]
            if self.weights is not None:
                part *= np.sqrt(self.weights[rows])[:, None]
        return stack

    @cached_property
    def _block_rows(self) -> int:
        return block_rows(self.n_terms) // self.copies + 1

    def blocks(self, rows: Rows) -> list[Rows]:
        return blocks(rows, self._block_rows)


def _number_equal_rows(P: Array) -> tuple[Rows, Rows]:
    """Return the first of each set of equal rows, and the set that each row is in."""
    if len(np.unique(P.sum(axis=1))) == len(P):
        return np.arange(len(P)), np.arange(len(P))
    seen: dict[bytes, int] = {}
    set_of_row = np.array([seen.setdefault(sha256(row.tobytes()).digest(), len(seen)) for row in P])
    return np.unique(set_of_row, return_index=True)[1], set_of_row


def merge_equal_rows(problem: RidgeProblem, rows: Rows) -> tuple[RidgeProblem, Rows]:
    """Replace equal rows by one, with their total weight and mean target. Θ is the same.

    Round-off would tell them apart. If their labels differ, a model with terms to spare fits that
    difference, and its scores for other rows can be wrong by more than their size.
    """
    first, set_of_row = _number_equal_rows(problem.terms(rows, 0))
    if len(first) == len(rows):
        return problem, rows
    weights = np.ones(len(rows)) if problem.weights is None else problem.weights[rows]
    totals = np.bincount(set_of_row, weights).astype(np.float64)
    targets = np.zeros((len(first), problem.targets.shape[1]))
    np.add.at(targets, set_of_row, problem.targets[rows] * (weights / totals[set_of_row])[:, None])
    merged = replace(
        problem,
        terms=lambda wanted, copy: problem.terms(rows[first[wanted]], copy),
        targets=targets,
        weights=totals,
    )
    return merged, np.arange(len(first))


def is_wide(n_terms: int, n_stacked_rows: int) -> bool:
    """Return whether it pays to reduce the terms to as many as there are rows."""
    return max(2 * n_stacked_rows, _MIN_WIDE_TERMS) < n_terms <= _MAX_WIDE_TERMS


def reduce_terms(problem: RidgeProblem, rows: Rows) -> tuple[RidgeProblem, Array] | None:
    """Rotate K terms into as many as there are rows. None means overflow.

    With Pᵀ = VT and V orthonormal, Θ = VΘ′ where Θ′ is the ridge solution for Tᵀ: the penalty
    does not change under rotation. The new problem numbers the given rows from 0.
    """
    P = np.concatenate([problem.terms(rows, copy) for copy in range(problem.copies)])
    # Equal rows must stay exactly equal, for ``merge_equal_rows`` to find them.
    first, set_of_row = _number_equal_rows(P)
    P = P[first]
    magnitudes = np.abs(P).max(axis=0)
    if not np.isfinite(magnitudes).all():
        return None
    # Sorting and pivoting keep the small terms accurate beside the huge ones.
    by_size = np.argsort(-magnitudes, kind="stable")
    V, T, pivots = linalg.qr(
        P[:, by_size].T, mode="economic", pivoting=True, overwrite_a=True, check_finite=False
    )
    reduced = T.T[np.argsort(pivots)[set_of_row]].reshape(problem.copies, len(rows), -1)
    # Rows that nearly depend on others leave a residual, which round-off is then fitted to.
    spans = np.abs(T.diagonal())
    dependent = spans[-1] ** 2 < problem.ridge
    new_problem = replace(
        problem,
        terms=lambda wanted, copy: reduced[copy, wanted],
        n_terms=reduced.shape[2],
        targets=problem.targets[rows],
        weights=None if problem.weights is None else problem.weights[rows],
        rotated=True,
        noisy=bool(dependent and EPSILON * spans[0] > _MAX_NOISE_OVER_RIDGE * problem.ridge),
    )
    return new_problem, V[np.argsort(by_size)]
