"""Kernel ridge regression with K(x, z) = (1 + x·z)^d.

The kernel is scaled to a unit diagonal, so that a large d cannot overflow. The model is the same
if row i has the ridge b/K_ii and the target Y_i/√K_ii, and a test row's scores are multiplied by
√K(x, x).

A large kernel matrix is often of low rank to working precision. It is then never formed, and the
model is ridge regression on its factor.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from math import log, sqrt
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from rsclf.flags import Flag
from rsclf.numerics.arrays import EPSILON, Array
from rsclf.numerics.low_rank import Factor, pivoted_cholesky
from rsclf.numerics.ridge import triangular_factor
from rsclf.numerics.ridge_problem import RidgeProblem
from rsclf.support.memory import available_memory, require_memory
from rsclf.support.split import Rows
from rsclf.support.threads import blas_threads

# Matrices of fewer rows take under a second, so they are formed whole, and keep to one thread and
# to float64.
LARGE = 3000
STRIP_ROWS = 16
# With fewer rows than this for each unit of rank, a factor saves little time or memory.
_ROWS_PER_RANK = 6
_SAMPLE_ROWS_PER_RANK = 2
# Cross-validating on a factor holds about this many matrices of rank × rank.
_GRAM_MATRICES = 26
_MAX_EXPONENT = 300.0
# With more noise than this in the scores, another processor can change one prediction in 2,000.
_MOST_NOISE = 1e-4
# A factor is a few times noisier than the whole matrix. This little noise changes no prediction
# in a million.
_NEGLIGIBLE_NOISE = 1e-7
# A matrix larger than this takes minutes, so even a noisy factor is better.
HUGE_BYTES = 2e9
# As measured, a factor moves the scores as much as round-off of this share of its error would.
_ERROR_AS_ROUND_OFF = 0.1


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
    """A fitted model: the training points that it needs, and their dual coefficients."""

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

    @cached_property
    def ridges(self) -> Array:
        """Each row's ridge after scaling, before the floor is applied."""
        log_ridge = log(self.ridge) if self.ridge else -np.inf
        ridges: Array = np.exp(log_ridge - 2 * self.points.log_lengths)
        return ridges if self.weights is None else ridges / self.weights

    @cached_property
    def reference(self) -> float:
        """The logarithm of the common length."""
        return float(np.median(self.points.log_lengths))

    @cached_property
    def scaled_targets(self) -> Array:
        return self.targets / self.points.lengths(self.reference)[:, None]


class LowRankFit(NamedTuple):
    """A model, with the ridge regression that gave it and that regression's triangular factor.

    ``noise`` is what the low rank adds to the targets.
    """

    model: KernelModel
    ridge: RidgeProblem
    R: Array
    noise: float


def fit_kernel_ridge(problem: KernelProblem, rows: Rows, threads: int = 1) -> KernelModel:
    """Return the model fitted to these rows."""
    problem = problem.take(rows)
    fit = fit_at_low_rank(problem)
    return fit.model if fit else factorise(problem, threads)[1]


def fit_at_low_rank(problem: KernelProblem) -> LowRankFit | None:
    """Fit all the rows without forming their matrix, or return None if it should be formed.

    A result that has no flag must predict as the whole matrix would. So a factor that could change
    predictions is used only if the result is flagged anyway, or if the matrix is huge. It then
    flags the result.
    """
    factor = _low_rank_factor(problem)
    if factor is None:
        return None
    F, n = factor.F, len(problem.targets)
    ridge = _ridge_on_factor(problem, factor)
    R = triangular_factor(ridge, np.arange(n))
    coefficients = lapack.dtrtrs(*np.hsplit(R, [len(F)]))[0]
    residuals = problem.scaled_targets - F.T @ coefficients
    dual = residuals / np.maximum(problem.ridges, problem.floor)[:, None]
    flags = _flags(problem.ridges, problem.floor, dual)
    noise = round_off_noise(dual) * max(1.0, _ERROR_AS_ROUND_OFF * factor.error / EPSILON)
    if not flags and noise > _NEGLIGIBLE_NOISE:
        if 8 * n**2 <= min(HUGE_BYTES, available_memory()):
            return None
        flags = frozenset({Flag.ROUND_OFF})
    support, triangle = problem.points, F[:, factor.pivots]
    if flags:
        # The remainder would only add noise, and without it the pivots are enough.
        support, dual = support.take(factor.pivots), lapack.dtrtrs(triangle, coefficients)[0]
    else:
        # A new row that the factor does not span needs every row's dual coefficient. F·dual should
        # equal the coefficients, and the pivots make up what round-off has taken from that.
        dual[factor.pivots] += lapack.dtrtrs(triangle, coefficients - F @ dual)[0]
    return LowRankFit(KernelModel(support, dual, problem.reference, flags), ridge, R, noise)


def _low_rank_factor(problem: KernelProblem) -> Factor | None:
    """Return a factor that gives a large kernel matrix to working precision, if a small one can."""
    points, n = problem.points, len(problem.targets)
    if n < LARGE or not np.isfinite(points.log_lengths).all():
        return None
    # This is the rank k that fills the memory with k·n + _GRAM_MATRICES·k² values. It is the lower
    # limit only if the whole matrix would not fit, so free memory never changes the factor.
    values = available_memory() / 8
    fits = (sqrt(n**2 + 4 * _GRAM_MATRICES * values) - n) / (2 * _GRAM_MATRICES)
    most_rank = min(n // _ROWS_PER_RANK, int(fits))

    def factor_of(some: Points) -> Factor | None:
        return pivoted_cholesky(
            lambda rows, columns: some.take(rows).kernel(some.take(columns)),
            n_rows=len(some.directions),
            negligible=problem.floor,
            most_rank=most_rank,
        )

    # A sample's rank is no higher than the whole's, so it can refuse a huge table much sooner.
    step = n // (_SAMPLE_ROWS_PER_RANK * most_rank + 1)
    if step > _ROWS_PER_RANK and factor_of(points.take(slice(None, None, step))) is None:
        return None
    return factor_of(points)


def _ridge_on_factor(problem: KernelProblem, factor: Factor) -> RidgeProblem:
    """Return the same problem as a ridge regression. A row's own ridge becomes its weight."""
    ridges = np.maximum(problem.ridges, problem.floor)
    return RidgeProblem(
        lambda rows, _: factor.F.take(rows, axis=1).T,
        n_terms=len(factor.F),
        targets=problem.scaled_targets,
        ridge=float(ridges.min()),
        weights=ridges.min() / ridges,
    )


def factorise(problem: KernelProblem, threads: int) -> tuple[Array, KernelModel]:
    """Return the lower Cholesky factor of the whole regularised matrix, and the fitted model."""
    points, ridges, size = problem.points, problem.ridges, len(problem.targets)
    if size >= LARGE:
        subject = f"A kernel matrix on {size:,} rows, which is not of low rank,"
        require_memory(8 * size**2, available_memory(), subject)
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
    dual = lapack.dpotrs(L, problem.scaled_targets, lower=1)[0]
    return L, KernelModel(points, dual, problem.reference, _flags(ridges, floor, dual))


def _flags(ridges: Array, floor: float, dual: Array) -> frozenset[Flag]:
    if ridges.min() < floor:
        return frozenset({Flag.RIDGE_FLOOR})
    return frozenset({Flag.ROUND_OFF} if round_off_noise(dual) > _MOST_NOISE else ())


def round_off_noise(dual: Array) -> float:
    """Return the size of the noise on the targets that equals the kernel matrix's round-off."""
    return EPSILON * float(np.linalg.norm(dual, axis=0).max())


def _fill_lower_triangle(A: Array, points: Points) -> None:
    """Fill in the kernel matrix, in strips that stay in cache while their power is taken."""
    for at in range(0, len(A), STRIP_ROWS):
        strip, rest = slice(at, at + STRIP_ROWS), slice(at, None)
        A[rest, strip] = points.take(strip).kernel(points.take(rest)).T
