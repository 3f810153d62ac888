"""The scores of ridge models trained without some folds, from one factorisation.

Let Q be the data rows of the orthonormal factor of [P; √b·I], C = QᵀY and E = Y − QC, and let f
index the rows left out. The model trained without them scores them exactly as either of

    Y_f − (I − Q_f Q_fᵀ)⁻¹ E_f              the row form, when f is small
    Q_f (I − Q_fᵀ Q_f)⁻¹ (C − Q_fᵀ Y_f)     the term form, when K is small

Each form gives scores only where its small system is safe. The caller refits the rest.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import reduce
from hashlib import sha256
from itertools import chain, pairwise
from math import prod
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from rsclf.numerics.arrays import Array
from rsclf.numerics.basis import Basis
from rsclf.numerics.ridge_problem import RidgeProblem
from rsclf.support.split import Rows

# The small systems have eigenvalues in (0, 1] and errors of about ε, so their solutions have
# errors of about ε over the least eigenvalue.
MIN_FOLD_RCOND = 1e-6
_MAX_HAT_ROWS = 3000


class LeftOut(NamedTuple):
    """Which rows each of several fits leaves out.

    ``folds`` are the distinct sets of rows. Each of ``fits`` lists the positions of the folds that
    it leaves out: one in plain cross-validation, and two in an inner fit of nested tuning.
    """

    folds: list[Rows]
    fits: list[list[int]]

    @classmethod
    def of(cls, fits: Sequence[Sequence[Rows]]) -> "LeftOut":
        positions: dict[bytes, int] = {}
        folds: list[Rows] = []

        def position(fold: Rows) -> int:
            at = positions.setdefault(sha256(fold.tobytes()).digest(), len(folds))
            if at == len(folds):
                folds.append(fold)
            return at

        return cls(folds, [[position(fold) for fold in fit] for fit in fits])

    def rows(self, fit: Sequence[int]) -> Rows:
        return self.folds[fit[0]] if len(fit) == 1 else np.concatenate([self.folds[f] for f in fit])

    def uses(self) -> Counter[int]:
        """Return how many fits leave out each fold."""
        return Counter(chain.from_iterable(self.fits))


def term_form(
    basis: Basis, left_out: LeftOut, sizes: Sequence[int], least: float
) -> Iterator[Array]:
    """Yield each fit's scores, as sizes × outputs × test rows, for as many sizes as are safe.

    One Cholesky factorisation serves every size. Y is included as extra columns, so that the
    factor's last rows hold L⁻¹(C − Q_fᵀY_f). ``least`` is the smallest eigenvalue that counts as
    safe.
    """
    in_model = 1.0 * (np.arange(basis.width) < np.array(sizes)[:, None, None])
    system = np.empty((basis.width, basis.width), order="F")
    for fit, (gram, last_fold) in zip(left_out.fits, _grams(basis, left_out), strict=True):
        n_safe = len(sizes)
        while n_safe:
            np.subtract(gram, last_fold, out=system)
            if _factorise_if_safe(system, sizes[n_safe - 1], basis.size, least):
                break
            n_safe -= 1
        test = left_out.rows(fit)
        if n_safe == 0:
            yield np.empty((0, basis.n_outputs, len(test)))
            continue
        right = (system[basis.size :].copy() * in_model[:n_safe]).reshape(-1, basis.width).T
        coefficients = blas.dtrsm(1.0, system, right, lower=1, trans_a=1, overwrite_b=1)
        yield basis.scores(coefficients, test).reshape(n_safe, basis.n_outputs, -1)


def _grams(basis: Basis, left_out: LeftOut) -> Iterator[tuple[Array, Array]]:
    """For each fit, yield the Gram matrix less all but its last fold, and its last fold's."""
    new_grams = basis.fold_grams(left_out.folds)
    # Asked for first, because the folds of one repeat add up to the total at no cost.
    kept = {0: next(new_grams)}
    total = basis.total_gram()
    # The Y block of the factor is never used. This keeps it positive definite and harmless.
    padding = np.arange(basis.size, basis.width)
    total[padding, padding] = 1e12 * (1.0 + total[padding, padding].sum())
    uses = left_out.uses()

    def gram_of(fold: int) -> Array:
        if fold not in kept:
            kept[fold] = next(new_grams)
        uses[fold] -= 1
        return kept[fold] if uses[fold] else kept.pop(fold)

    subtracted: list[int] = []
    remainder = total
    for fit in left_out.fits:
        *others, last = map(gram_of, fit)
        # Pairs of folds come in runs that share their first fold.
        if fit[:-1] != subtracted:
            subtracted, remainder = fit[:-1], reduce(np.subtract, others, total)
        yield remainder, last


def _factorise_if_safe(system: Array, kept: int, size: int, least: float) -> bool:
    """Overwrite the system with its Cholesky factor. Terms from ``kept`` on become the identity."""
    if kept < size:
        system[kept:size] = system[:, kept:size] = 0.0
        np.fill_diagonal(system[kept:size, kept:size], 1.0)
    trace = sum(system.diagonal()[:kept].tolist())
    failed = lapack.dpotrf(system, lower=1, clean=0, overwrite_a=1)[1]
    return not failed and is_safe(system, kept, least, trace)


def is_safe(L: Array, size: int, least: float, trace: float | None = None) -> bool:
    """Return whether the leading ``size`` rows of LLᵀ have no eigenvalue below ``least``.

    The least eigenvalue is the determinant over the product of the others. They are at most 1, and
    their product is at most their mean to the power of their number. That bound is often enough.
    Otherwise LAPACK estimates the condition, since large pivots alone prove nothing.
    """
    others = 1.0 if trace is None or size == 1 else min(trace / (size - 1), 1.0) ** (size - 1)
    if prod(L.diagonal()[:size].tolist()) ** 2 > least * others > 0:
        return True
    return bool(lapack.dpocon(L, 1.0, uplo="L")[0] > least)


def row_form(
    basis: Basis, left_out: LeftOut, sizes: Sequence[int], least: float
) -> Iterator[tuple[int, int, Array]]:
    """Yield a fit's position, a size, and the scores (outputs × test rows), where they are safe."""
    Q, Y = basis.orthonormal()
    C = Q.T @ Y
    offsets = basis.n_rows * np.arange(basis.problem.copies)[:, None]
    tests = [left_out.rows(fit) for fit in left_out.fits]
    stacked = [(offsets + test).ravel() for test in tests]
    # Forming I − QQᵀ whole pays when the fits between them need most of it.
    needed = sum(len(rows) ** 2 for rows in stacked)
    hat = np.eye(len(Q)) if len(Q) <= _MAX_HAT_ROWS and needed > 2 * len(Q) ** 2 else None
    for done, size in pairwise([0, *sizes]):
        residuals = Y - Q[:, :size] @ C[:size]
        if hat is not None:
            hat -= Q[:, done:size] @ Q[:, done:size].T
        for at, (test, rows) in enumerate(zip(tests, stacked, strict=True)):
            if hat is None:
                system = _identity_less_products(Q[rows, :size])
            else:
                system = hat.take(rows, axis=0).take(rows, axis=1).T
            L, errors, failed = lapack.dposv(system, residuals[rows], lower=1, overwrite_a=1)
            if not failed and is_safe(L, len(L), least):
                yield at, size, basis.unweighted((Y[test] - errors[: len(test)]).T, test)


def _identity_less_products(Q: Array) -> Array:
    """Return the lower triangle of I − QQᵀ."""
    system: Array = blas.dsyrk(-1.0, Q.T, trans=1, lower=1)
    system.T.reshape(-1)[:: len(Q) + 1] += 1.0
    return system


def count_for_term_form(problem: RidgeProblem, left_out: LeftOut, sizes: Sequence[int]) -> int:
    """Return how many of the sizes are cheaper in the term form. The rest take the row form."""
    if not Basis.fits_in_memory(problem):
        return len(sizes)
    test_rows = problem.copies * len(left_out.rows(left_out.fits[0]))
    gram_rows = problem.copies * sum(map(len, left_out.folds)) / len(left_out.fits)

    def cholesky_flops(order: int) -> float:
        # The lower powers stand for passes over memory and for the calls themselves.
        return order**3 / 3 + 120.0 * order**2 + 6e5

    def flops(count: int) -> float:
        by_terms = sizes[count - 1] if count else 0
        shared = cholesky_flops(by_terms) + gram_rows * by_terms**2 if count else 0.0
        building = test_rows**2 * sizes[-1] if count < len(sizes) else 0.0
        return shared + building + (len(sizes) - count) * cholesky_flops(test_rows)

    return min(range(len(sizes), -1, -1), key=flops)
