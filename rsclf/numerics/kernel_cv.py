"""Cross-validating kernel ridge regression: by a shortcut where that is safe, or else by refits.

Let H be the inverse of the regularised kernel matrix. A model trained without fold f gives that
fold the scores Y_f − H_ff⁻¹ (HY)_f. A matrix of low rank is cross-validated as ridge
regression on its factor instead.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import get_lapack_funcs, lapack

from rsclf.numerics.arrays import Array, HeldOutScores
from rsclf.numerics.kernel_ridge import (
    LARGE,
    STRIP_ROWS,
    KernelModel,
    KernelProblem,
    LowRankFit,
    factorise,
    fit_at_low_rank,
    fit_kernel_ridge,
    round_off_noise,
)
from rsclf.numerics.ridge_cv import cross_validate_on_factor
from rsclf.support.split import Rows, Split
from rsclf.support.threads import blas_threads

# The inverse costs about as much as four refits.
_FEWEST_TO_SHARE = 5
_LEAST_EIGENVALUE = 1e-10
_LEAST_FLOAT32_EIGENVALUE = 1e-4
# About a hundred times the precision of float32.
_LEAST_NOISE_FOR_FLOAT32 = 1e-5
# The shortcut finds a score as a difference from a target of size 1, so it loses smaller ones.
_SMALLEST_SCORE = 1e-9
# A fold is refitted if a prediction is within this many times its estimated error of changing.
_SAFETY = 30.0
_PROBES = 4
# A refit has no probes, so it assumes that a test row amplifies the noise this much.
_MOST_AMPLIFIED = 10.0


def cross_validate_kernel_ridge(
    problem: KernelProblem, holdouts: Sequence[Split], threads: int = 1
) -> Iterator[HeldOutScores]:
    """Yield each holdout's scores, in no particular order."""
    threads = threads if len(problem.targets) >= LARGE else 1
    positive = problem.weights is None or problem.weights.min() > 0
    can_share = positive and np.isfinite(problem.points.log_lengths).all()
    shared = []
    for holdout in holdouts:
        if can_share and holdout.trains_on_the_rest:
            shared.append(holdout)
        else:
            yield _refit(problem, holdout, threads)
    if len(shared) >= _FEWEST_TO_SHARE and (fit := fit_at_low_rank(problem)):
        yield from _from_the_factor(problem, fit, shared, threads)
    else:
        yield from _from_the_inverse(problem, shared, threads, may_round=True)


def _from_the_factor(
    problem: KernelProblem, fit: LowRankFit, holdouts: Sequence[Split], threads: int
) -> Iterator[HeldOutScores]:
    """Score holdouts by ridge regression. The factor has seen their test rows, but no labels."""
    ridge, lengths = fit.ridge, problem.points.lengths(problem.reference)
    for result in cross_validate_on_factor(ridge, fit.R, holdouts, [ridge.n_terms], skip=False):
        assert result.scores is not None
        holdout, scaled, flags = result.holdout, result.scores, fit.model.flags | result.flags
        if flags or (_margins(scaled[0].T) > _SAFETY * _MOST_AMPLIFIED * fit.noise).all():
            yield HeldOutScores(holdout, [0], scaled * lengths[holdout.test], flags)
        else:
            yield _refit(problem, holdout, threads)


def _from_the_inverse(
    problem: KernelProblem, holdouts: Sequence[Split], threads: int, *, may_round: bool
) -> Iterator[HeldOutScores]:
    """Score holdouts by the shortcut. Unsafe ones are retried in float64, and then refitted."""
    if len(holdouts) < _FEWEST_TO_SHARE:
        yield from (_refit(problem, holdout, threads) for holdout in holdouts)
        return
    inverse, declined = _Inverse(problem, threads, may_round=may_round), []
    for holdout in holdouts:
        if (scores := inverse.held_out(holdout.test)) is None:
            declined.append(holdout)
        else:
            yield HeldOutScores(holdout, [0], scores.T[None], inverse.flags)
    rounded = inverse.rounded
    # Free the matrix before the next one is made.
    del inverse
    if rounded:
        yield from _from_the_inverse(problem, declined, threads, may_round=False)
    else:
        yield from (_refit(problem, holdout, threads) for holdout in declined)


def _refit(problem: KernelProblem, holdout: Split, threads: int) -> HeldOutScores:
    model = fit_kernel_ridge(problem, holdout.train, threads)
    points = problem.points.take(holdout.test)
    scores = model.scores(points)
    doubt = (
        _SAFETY * _MOST_AMPLIFIED * round_off_noise(model.dual) * points.lengths(model.reference)
    )
    if threads > 1 and not model.flags and (_margins(scores) <= doubt).any():
        # Each thread count rounds differently, and only a flagged result may depend on it.
        return _refit(problem, holdout, threads=1)
    return HeldOutScores(holdout, [0], scores.T[None], model.flags)


class _Inverse:
    """The matrix H, of which the lower triangle is held, and estimates of its round-off."""

    def __init__(self, problem: KernelProblem, threads: int, *, may_round: bool) -> None:
        L, model = factorise(problem, threads)
        self.flags = model.flags
        self._noise = round_off_noise(model.dual)
        self._lengths = problem.points.lengths(model.reference)[:, None]
        # Held-out scores of random targets show how much of the noise reaches each test row.
        probes = np.random.RandomState(0).choice([-1.0, 1.0], (len(L), _PROBES))
        self._targets = np.hstack([problem.scaled_targets, probes])
        self._duals = np.hstack([model.dual, lapack.dpotrs(L, probes, lower=1)[0]])
        # If the result is flagged, a refit is no more accurate than the shortcut.
        self._least_eigenvalue = 0.0 if self.flags else _LEAST_EIGENVALUE
        self.rounded = may_round and _float32_is_enough(model)
        factor: NDArray[np.floating] = L
        if self.rounded:
            factor, self._least_eigenvalue = _to_float32(L), _LEAST_FLOAT32_EIGENVALUE
        with blas_threads(threads):
            self._H = get_lapack_funcs("potri", [factor])(factor, lower=1, overwrite_c=1)[0]

    def held_out(self, test: Rows) -> Array | None:
        """Return the scores (test rows × outputs), or None if round-off could change a class."""
        # Only the lower triangle of H is filled, so the block's rows must ascend.
        rows, places = np.unique(test, return_inverse=True)
        block = _lower_block(self._H, rows)
        errors = _solve(block, self._duals[rows], self._least_eigenvalue)
        if errors is None:
            return None
        scaled, probed = np.hsplit(self._targets[rows] - errors, [-_PROBES])
        doubt = _SAFETY * self._noise * np.sqrt(1.0 + (probed**2).mean(axis=1))
        if not (self.flags or (_margins(scaled) > doubt).all()):
            return None
        scores: Array = (scaled * self._lengths[rows])[places]
        return scores if np.abs(scores).max(axis=1).min() > _SMALLEST_SCORE else None


def _float32_is_enough(model: KernelModel) -> bool:
    """Return whether the factor can be inverted in float32, which is twice as fast.

    It can if the result is already so noisy that float32 adds little. Equal rows rule it out,
    because they make a fold's block of H nearly singular.
    """
    rows = model.support.directions
    noisy = bool(model.flags) and round_off_noise(model.dual) > _LEAST_NOISE_FOR_FLOAT32
    return noisy and len(rows) >= LARGE and len(np.unique(rows, axis=0)) == len(rows)


def _to_float32(A: Array) -> NDArray[np.float32]:
    """Round a column-major matrix into the first half of its own memory."""
    rounded = A.T.reshape(-1).view(np.float32)[: A.size].reshape(A.shape).T
    for at in range(0, len(A), STRIP_ROWS):
        rounded[:, at : at + STRIP_ROWS] = A[:, at : at + STRIP_ROWS]
    return rounded


def _lower_block(H: NDArray[np.floating], rows: Rows) -> Array:
    """Return the lower triangle of H[rows][:, rows], for a column-major H."""
    block, step = np.zeros((len(rows), len(rows)), order="F"), 4 * STRIP_ROWS
    for at in range(0, len(rows), step):
        positions = rows[at : at + step, None] * np.int64(len(H)) + rows[at:]
        block[at:, at : at + step] = H.T.reshape(-1).take(positions, mode="clip").T
    return block


def _solve(system: Array, right: Array, least_eigenvalue: float) -> Array | None:
    """Solve the system. Return None if, with a unit diagonal, it has too small an eigenvalue."""
    roots = np.sqrt(system.diagonal())[:, None]
    L, solution, failed = lapack.dposv(system, right, lower=1, overwrite_a=1)
    if failed:
        return None
    if least_eigenvalue and not lapack.dpocon(L / roots, 1.0, uplo="L")[0] > least_eigenvalue:
        return None
    return np.asarray(solution)


def _margins(scores: Array) -> Array:
    """Return how far each row's best class is ahead of the next."""
    if scores.shape[1] == 1:
        return np.abs(scores[:, 0])
    return np.diff(np.sort(scores, axis=1)[:, -2:])[:, 0]
