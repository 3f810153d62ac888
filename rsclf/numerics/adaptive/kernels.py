"""Kernel ridge regression on distances, with exact leave-one-out residuals."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import get_blas_funcs, get_lapack_funcs

from rsclf.numerics.arrays import Floats

_PANEL_ROWS = 96
_SMALL_TRIANGLE = 96


@dataclass(frozen=True)
class Kernel:
    """The kernel 1 + exp(−rate·r^power), and its ridge. The 1 stands for an intercept."""

    rate: float
    power: int
    ridge: float

    def __call__(self, r: Floats) -> Floats:
        values = self.decay(r)
        values += 1
        return values

    def decay(self, r: Floats) -> Floats:
        values = r * -self.rate
        if self.power == 2:
            values *= r
        np.exp(values, out=values)
        return values


class KernelFit(NamedTuple):
    """The dual coefficients α, and the leave-one-out residuals that were asked for."""

    alpha: Floats
    residuals: Floats


def distances(queries: Floats, points: Floats) -> Floats:
    """Return the Euclidean distances, as queries × points."""
    squares = _as_queries(queries) @ _as_points(points).T
    # The root would magnify the round-off in a square that should be zero.
    squares[squares < 1e-11] = 0
    return _root(squares)


class PairDistances:
    """The distances among some points, for every kernel that is fitted to them.

    LAPACK reads one triangle of a symmetric matrix, so only that is computed. It is held as
    panels of rows, each from the diagonal rightwards, and small enough to stay in cache.
    """

    def __init__(self, points: Floats) -> None:
        # Distances come from inner products, which lose least to round-off near the origin.
        centred = points - points.mean(axis=0)
        left, right = _as_queries(centred), _as_points(centred)
        self._panels = []
        for start in range(0, len(points), _PANEL_ROWS):
            panel = _root(left[start : start + _PANEL_ROWS] @ right[start:].T)
            np.fill_diagonal(panel, 0)
            self._panels.append(panel)
        self._matrix = np.empty((len(points), len(points)), points.dtype, order="F")

    def lower_triangle(self, entry: Callable[[Floats], Floats]) -> Floats:
        """Return a matrix whose lower triangle holds ``entry(r)``. The next call overwrites it."""
        for number, r in enumerate(self._panels):
            start = number * _PANEL_ROWS
            self._matrix.T[start : start + _PANEL_ROWS, start:] = entry(r)
        return self._matrix


def fit_kernel(pairs: PairDistances, kernel: Kernel, Y: Floats, n_left_out: int) -> KernelFit:
    """Solve Aα = Y, and give the leave-one-out residuals of the last ``n_left_out`` rows.

    Row i's residual is α_i/(A⁻¹)_ii. With A = LLᵀ, that divisor is the squared length of column i
    of L⁻¹, and the last columns of L⁻¹ need only the last corner of L.
    """
    factor = _factorise(pairs, kernel)
    alpha, _ = get_lapack_funcs("potrs", (factor,))(factor, Y, lower=True)
    if n_left_out == 0:
        return KernelFit(alpha, alpha[:0])
    divisors = invert_triangle(factor[-n_left_out:, -n_left_out:])
    return KernelFit(alpha, alpha[-n_left_out:] / divisors[:, None])


def invert_triangle(L: Floats) -> Floats:
    """Invert L's lower triangle in place, and return the squared length of each of its columns.

    Working by halves is up to twice as fast as one call of trtri.
    """
    if len(L) <= _SMALL_TRIANGLE:
        L[:], _ = get_lapack_funcs("trtri", (L,))(np.tril(L), lower=True)
        return np.asarray(np.vecdot(L.T, L.T))
    half = len(L) // 2
    first, second = L[:half, :half], L[half:, half:]
    of_first, of_second = invert_triangle(first), invert_triangle(second)
    multiply = get_blas_funcs("trmm", (L,))
    between = multiply(1, first, L[half:, :half], side=1, lower=True)
    L[half:, :half] = between = multiply(-1, second, between, lower=True, overwrite_b=True)
    return np.append(of_first + np.vecdot(between.T, between.T), of_second)


def _factorise(pairs: PairDistances, kernel: Kernel) -> Floats:
    """Return A's Cholesky factor. If round-off outweighs the ridge, the ridge is raised."""
    for ridge in kernel.ridge * 10.0 ** np.arange(8):
        A = pairs.lower_triangle(kernel)
        np.fill_diagonal(A, 2 + ridge)
        cholesky = get_lapack_funcs("potrf", (A,))
        factor, failed = cholesky(A, lower=True, overwrite_a=True, clean=False)
        if not failed:
            return np.asarray(factor)
    raise np.linalg.LinAlgError("The kernel matrix is not positive definite with any ridge.")


# With two more coordinates, one matrix product gives |q|² − 2q·p + |p|².
def _as_queries(Z: Floats) -> Floats:
    return np.column_stack([-2 * Z, np.vecdot(Z, Z), np.ones(len(Z), Z.dtype)])


def _as_points(Z: Floats) -> Floats:
    return np.column_stack([Z, np.ones(len(Z), Z.dtype), np.vecdot(Z, Z)])


def _root(squares: Floats) -> Floats:
    """Take square roots in place. Round-off can leave a square just below zero."""
    return np.sqrt(np.abs(squares, out=squares), out=squares)
