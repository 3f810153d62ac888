"""Ridge regression by QR: Θ minimises ‖Y − PΘ‖² + b‖Θ‖².

PᵀP is singular in float64 from about order 6, so it is never formed. R is the triangular factor
of P stacked on √b·I.
"""

from collections.abc import Iterable, Sequence
from math import sqrt
from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.linalg import lapack

from rsclf.flags import Flag
from rsclf.numerics.arrays import EPSILON, Array
from rsclf.numerics.ridge_problem import RidgeProblem, is_wide, merge_equal_rows, reduce_terms
from rsclf.support.split import Rows

# Below these reciprocal condition numbers, even a direct fit can depend on round-off.
MIN_RCOND = 1e-13
MIN_RCOND_WITHOUT_RIDGE = 1e-12
# With more rows than this for each term, a model is far from fitting every row.
_MERGE_ROWS_PER_TERM = 3


class TermOverflowError(ValueError):
    """A polynomial term is too large for float64."""

    def __init__(self) -> None:
        super().__init__("The terms overflow float64. Scale the features, or lower the order.")


class RidgeFit(NamedTuple):
    """The coefficients Θ (terms × outputs), with what is known of their accuracy."""

    coefficients: Array
    flags: frozenset[Flag]
    condition: float | None = None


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
    """Return the reciprocal condition number that limits the accuracy, or 0 after an overflow."""
    if problem.ridge > 0 and not problem.rotated:
        R = R / np.sqrt(np.einsum("ij,ij->j", R, R))
    rcond = lapack.dtrcon(R)[0] if np.isfinite(R).all() and not problem.noisy else 0.0
    return float(rcond)


def condition_number(problem: RidgeProblem, R: Array) -> float | None:
    """Return LAPACK's estimate of R's condition number in the 1-norm, for the report.

    That of PᵀP + bI is about its square. It is None after a rotation, which leaves out the weakest
    directions.
    """
    rcond = 0.0 if problem.rotated else lapack.dtrcon(R)[0]
    return float(1 / rcond) if rcond > 0 else None


def count_well_conditioned(problem: RidgeProblem, R: Array, sizes: Sequence[int]) -> int:
    """Return how many of the ascending sizes are safe. More columns are never safer."""
    least = MIN_RCOND if problem.ridge > 0 else MIN_RCOND_WITHOUT_RIDGE
    for count in range(len(sizes), 0, -1):
        if conditioning(problem, R[: sizes[count - 1], : sizes[count - 1]]) > least:
            return count
    return 0


def fit_ridge(problem: RidgeProblem, rows: Rows, sizes: Sequence[int]) -> list[RidgeFit | None]:
    """Fit the leading ``size`` columns, for each of the ascending sizes. None means overflow."""
    if problem.weights is not None:
        rows = rows[problem.weights[rows] > 0]
    if len(rows) <= _MERGE_ROWS_PER_TERM * sizes[-1]:
        problem, rows = merge_equal_rows(problem, rows)
    narrow = [size for size in sizes if not is_wide(size, problem.copies * len(rows))]
    fits = dict(zip(narrow, _fit_narrow(problem, rows, narrow), strict=True))
    return [fits[s] if s in fits else _fit_wide(problem.leading(s), rows) for s in sizes]


def _fit_narrow(
    problem: RidgeProblem, rows: Rows, sizes: Sequence[int]
) -> Iterable[RidgeFit | None]:
    """Yield the fit for each size, all from the triangular factor of the largest."""
    if not sizes:
        return
    factor = triangular_factor(problem.leading(sizes[-1]), rows)
    n_safe = count_well_conditioned(problem, factor, sizes)
    for position, size in enumerate(sizes):
        R, projected = factor[:size, :size], factor[:size, sizes[-1] :]
        condition = condition_number(problem, R) if len(sizes) == 1 else None
        if position < n_safe:
            yield RidgeFit(lapack.dtrtrs(R, projected)[0], frozenset(), condition)
        elif not (np.isfinite(R).all() and np.isfinite(projected).all()):
            yield None
        elif problem.ridge > 0:
            flags = frozenset({Flag.ILL_CONDITIONED})
            yield RidgeFit(lapack.dtrtrs(R, projected)[0], flags, condition)
        else:
            coefficients, _, rank, _ = linalg.lstsq(R, projected, cond=size * EPSILON)
            flag = Flag.RANK_DEFICIENT if rank < size else Flag.ILL_CONDITIONED
            yield RidgeFit(coefficients, frozenset({flag}))


def _fit_wide(problem: RidgeProblem, rows: Rows) -> RidgeFit | None:
    """Fit a problem with far more terms than rows, by rotating it into a square one."""
    reduction = reduce_terms(problem, rows)
    if reduction is None:
        return None
    reduced, rotation = reduction
    (fit,) = _fit_narrow(reduced, np.arange(len(rows)), [reduced.n_terms])
    if fit is None:
        return None
    deficient = {Flag.RANK_DEFICIENT} if problem.ridge == 0 else set()
    return RidgeFit(rotation @ fit.coefficients, fit.flags | deficient)
