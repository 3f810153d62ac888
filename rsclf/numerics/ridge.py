"""Ridge regression by QR: Θ minimises ‖Y − PΘ‖² + b‖Θ‖².

PᵀP is singular in float64 from about order 6, so it is never formed. R is the triangular factor
of P stacked on √b·I.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import sqrt
from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.linalg import lapack

from rsclf.flags import Flag
from rsclf.numerics.arrays import EPSILON, Array, block_rows, blocks
from rsclf.support.split import Rows

# Below these reciprocal condition numbers, even a direct fit can depend on round-off.
MIN_RCOND = 1e-13
MIN_RCOND_WITHOUT_RIDGE = 1e-12
# The reduction of a wide problem holds all its terms for all its rows at once.
_MAX_WIDE_TERMS = 250_000


class TermOverflowError(ValueError):
    def __init__(self) -> None:
        super().__init__("The terms overflow float64. Scale the features, or lower the order.")


@dataclass(frozen=True, eq=False)
class RidgeProblem:
    """A design matrix that is made on demand, a block of rows at a time.

    ``terms(rows, copy)`` returns those rows of P. In scaling space each row trains ``copies``
    times with the same target, and copy 0 is the row itself.
    """

    terms: Callable[[Rows, int], Array]
    n_terms: int
    targets: Array
    ridge: float
    copies: int = 1
    weights: Array | None = None
    # Set once the columns have been rotated: their norms then say nothing about round-off.
    rotated: bool = False

    def leading(self, size: int) -> "RidgeProblem":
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


class RidgeFit(NamedTuple):
    coefficients: Array
    flags: frozenset[Flag]


def is_wide(n_terms: int, n_stacked_rows: int) -> bool:
    """Whether it pays to reduce the terms to as many as there are rows."""
    return max(2 * n_stacked_rows, 200) < n_terms <= _MAX_WIDE_TERMS


def triangular_factor(problem: RidgeProblem, rows: Rows) -> Array:
    """Return [R | QᵀY], by Householder QR: start from √b·I, and take in each block of rows."""
    size = problem.n_terms
    width = size + problem.targets.shape[1]
    factor = np.zeros((width, width), order="F")
    np.fill_diagonal(factor[:size, :size], sqrt(problem.ridge))
    panel = min(width, 16 if width < 500 else 48)
    for block in problem.blocks(rows):
        lapack.dtpqrt(0, panel, factor, problem.augmented(block), overwrite_a=1, overwrite_b=1)
    return factor[:size]


def conditioning(problem: RidgeProblem, R: Array) -> float:
    """The reciprocal condition number that limits the accuracy, or 0 after an overflow."""
    if problem.ridge > 0 and not problem.rotated:
        R = R / np.sqrt(np.einsum("ij,ij->j", R, R))
    rcond = lapack.dtrcon(R)[0] if np.isfinite(R).all() else 0.0
    return float(rcond)


def count_well_conditioned(problem: RidgeProblem, R: Array, sizes: Sequence[int]) -> int:
    """How many of the ascending leading sizes are safe. More columns are never safer."""
    least = MIN_RCOND if problem.ridge > 0 else MIN_RCOND_WITHOUT_RIDGE
    for count in range(len(sizes), 0, -1):
        if conditioning(problem, R[: sizes[count - 1], : sizes[count - 1]]) > least:
            return count
    return 0


def fit_ridge(problem: RidgeProblem, rows: Rows, sizes: Sequence[int]) -> list[RidgeFit | None]:
    """Fit the leading ``size`` columns, for each of the ascending sizes. None means overflow."""
    if problem.weights is not None:
        rows = rows[problem.weights[rows] > 0]
    narrow = [size for size in sizes if not is_wide(size, problem.copies * len(rows))]
    fits = dict(zip(narrow, _fit_narrow(problem, rows, narrow), strict=True))
    return [fits[s] if s in fits else _fit_wide(problem.leading(s), rows) for s in sizes]


def _fit_narrow(
    problem: RidgeProblem, rows: Rows, sizes: Sequence[int]
) -> Iterable[RidgeFit | None]:
    if not sizes:
        return
    factor = triangular_factor(problem.leading(sizes[-1]), rows)
    n_safe = count_well_conditioned(problem, factor, sizes)
    for position, size in enumerate(sizes):
        R, projected = factor[:size, :size], factor[:size, sizes[-1] :]
        if position < n_safe:
            yield RidgeFit(lapack.dtrtrs(R, projected)[0], frozenset())
        elif not (np.isfinite(R).all() and np.isfinite(projected).all()):
            yield None
        elif problem.ridge > 0:
            yield RidgeFit(lapack.dtrtrs(R, projected)[0], frozenset({Flag.ILL_CONDITIONED}))
        else:
            coefficients, _, rank, _ = linalg.lstsq(R, projected, cond=size * EPSILON)
            flag = Flag.RANK_DEFICIENT if rank < size else Flag.ILL_CONDITIONED
            yield RidgeFit(coefficients, frozenset({flag}))


def _fit_wide(problem: RidgeProblem, rows: Rows) -> RidgeFit | None:
    reduction = reduce_terms(problem, rows)
    if reduction is None:
        return None
    reduced, rotation = reduction
    (fit,) = _fit_narrow(reduced, np.arange(len(rows)), [reduced.n_terms])
    if fit is None:
        return None
    deficient = {Flag.RANK_DEFICIENT} if problem.ridge == 0 else set()
    return RidgeFit(rotation @ fit.coefficients, fit.flags | deficient)


def reduce_terms(problem: RidgeProblem, rows: Rows) -> tuple[RidgeProblem, Array] | None:
    """Rotate K terms into as many as there are rows. None means overflow.

    With Pᵀ = VT and V orthonormal, Θ = VΘ′ where Θ′ is the ridge solution for Tᵀ: the penalty
    does not change under rotation. The new problem numbers the given rows from 0.
    """
    P = np.concatenate([problem.terms(rows, copy) for copy in range(problem.copies)])
    magnitudes = np.abs(P).max(axis=0)
    if not np.isfinite(magnitudes).all():
        return None
    # Sorting and pivoting keep the small terms accurate beside the huge ones.
    by_size = np.argsort(-magnitudes, kind="stable")
    V, T, pivots = linalg.qr(
        P[:, by_size].T, mode="economic", pivoting=True, overwrite_a=True, check_finite=False
    )
    reduced = T.T[np.argsort(pivots)].reshape(problem.copies, len(rows), -1)
    new_problem = replace(
        problem,
        terms=lambda wanted, copy: reduced[copy, wanted],
        n_terms=reduced.shape[2],
        targets=problem.targets[rows],
        weights=None if problem.weights is None else problem.weights[rows],
        rotated=True,
    )
    return new_problem, V[np.argsort(by_size)]
