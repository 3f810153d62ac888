"""Kernel ridge regression with K(x, z) = (1 + x·z)^d.

The kernel is scaled to a unit diagonal, so that a large d cannot overflow. The model is the same
if row i has the ridge b/K_ii and the target Y_i/√K_ii, and a test row's scores are multiplied by
√K(x, x).
"""

from dataclasses import dataclass, replace
from math import log

import numpy as np
from scipy.linalg import lapack

from rsclf.flags import Flag
from rsclf.numerics.arrays import EPSILON, Array
from rsclf.support.split import Rows
from rsclf.support.threads import blas_threads

# Matrices of fewer rows take under a second, so they keep to one thread and to float64.
LARGE = 3000
STRIP_ROWS = 16
_MAX_EXPONENT = 300.0
# With more noise than this in the scores, another processor can change one prediction in 2,000.
_MOST_NOISE = 1e-4


@dataclass(frozen=True, eq=False)
class Points:
    """Rows as the scaled kernel needs them: unit vectors along (1, x), and log √K(x, x)."""

    directions: Array
    log_lengths: Array
    degree: int

    @classmethod
    def of(cls, Z: Array, degree: int) -> "Points":
        lifted = np.column_stack([np.ones(len(Z)), Z])
        lengths = np.linalg.norm(lifted, axis=1)
        return cls(lifted / lengths[:, None], degree * np.log(lengths), degree)

    def take(self, rows: Rows | slice) -> "Points":
        return Points(self.directions[rows], self.log_lengths[rows], self.degree)

    def kernel(self, other: "Points") -> Array:
        """Return the scaled kernel: cosines to the power d. Squaring is faster than ``pow``."""
        cosines = self.directions @ other.directions.T
        result: Array = cosines.copy()
        for bit in bin(self.degree)[3:]:
            result *= result
            if bit == "1":
                result *= cosines
        return result

    def lengths(self, reference: float) -> Array:
        """Return √K(x, x), relative to a common length that cancels out of the scores."""
        exponents: Array = (self.log_lengths - reference).clip(-_MAX_EXPONENT, _MAX_EXPONENT)
        return np.exp(exponents)


@dataclass(frozen=True, eq=False)
class KernelModel:
    """A fitted model: the training points, and their dual coefficients."""

    support: Points
    dual: Array
    reference: float
    flags: frozenset[Flag]

    def scores(self, points: Points) -> Array:
        """Return the scores of some points, as rows × outputs."""
        step = 2**17 // len(self.dual) + 8
        parts = [
            points.take(slice(at, at + step)).kernel(self.support) @ self.dual
            for at in range(0, len(points.directions), step)
        ]
        return np.asarray(np.concatenate(parts) * points.lengths(self.reference)[:, None])


@dataclass(frozen=True, eq=False)
class KernelProblem:
    """The data and settings of a kernel ridge regression.

    ``floor`` is the least ridge allowed after scaling. Below n·ε, Cholesky fails or returns noise.
    """

    points: Points
    targets: Array
    ridge: float
    floor: float
    weights: Array | None = None

    @classmethod
    def of(
        cls, Z: Array, targets: Array, degree: int, ridge: float, weights: Array | None = None
    ) -> "KernelProblem":
        return cls(Points.of(Z, degree), targets, ridge, len(Z) * EPSILON, weights)

    def take(self, rows: Rows) -> "KernelProblem":
        weights = self.weights
        if weights is not None:
            rows = rows[weights[rows] > 0]
            weights = weights[rows]
        points = self.points.take(rows)
        return replace(self, points=points, targets=self.targets[rows], weights=weights)


def factorise(problem: KernelProblem, threads: int) -> tuple[Array, KernelModel]:
    """Return the lower Cholesky factor of the regularised kernel matrix, and the fitted model."""
    points, size = problem.points, len(problem.targets)
    log_ridge = log(problem.ridge) if problem.ridge else -np.inf
    ridges = np.exp(log_ridge - 2 * points.log_lengths)
    if problem.weights is not None:
        ridges /= problem.weights
    A, floor = np.zeros((size, size), order="F"), problem.floor
    while True:
        _fill_lower_triangle(A, points)
        np.fill_diagonal(A, A.diagonal() + np.maximum(ridges, floor))
        with blas_threads(threads if size >= LARGE else 1):
            L, failed = lapack.dpotrf(A, lower=1, clean=0, overwrite_a=1)
        if not failed:
            break
        if not floor < 1:
            raise ValueError("The kernel overflows float64. Scale the features.")
        # The kernel's own round-off grows with d, and on few rows it can exceed n·ε.
        floor *= 10
    reference = float(np.median(points.log_lengths))
    dual = lapack.dpotrs(L, problem.targets / points.lengths(reference)[:, None], lower=1)[0]
    flags = set()
    if ridges.min() < floor:
        flags.add(Flag.RIDGE_FLOOR)
    elif round_off_noise(dual) > _MOST_NOISE:
        flags.add(Flag.ROUND_OFF)
    return L, KernelModel(points, dual, reference, frozenset(flags))


def round_off_noise(dual: Array) -> float:
    """Return the size of the noise on the targets that equals the kernel matrix's round-off."""
    return EPSILON * float(np.linalg.norm(dual, axis=0).max())


def _fill_lower_triangle(A: Array, points: Points) -> None:
    """Fill in the kernel matrix, in strips that stay in cache while their power is taken."""
    for at in range(0, len(A), STRIP_ROWS):
        strip, rest = slice(at, at + STRIP_ROWS), slice(at, None)
        A[rest, strip] = points.take(strip).kernel(points.take(rest)).T


def fit_kernel_ridge(problem: KernelProblem, rows: Rows, threads: int = 1) -> KernelModel:
    """Return the model fitted to these rows."""
    return factorise(problem.take(rows), threads)[1]
