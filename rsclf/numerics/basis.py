"""A ridge problem in the nearly orthonormal basis PR⁻¹, and the Gram matrices of its folds."""

from collections.abc import Iterator, Sequence
from math import sqrt

import numpy as np
from scipy.linalg import blas, lapack

from rsclf.numerics.arrays import Array
from rsclf.numerics.ridge_problem import RidgeProblem
from rsclf.support.split import Rows

MAX_STORED_VALUES = 2**25
# Crossing two repeats pays when the product for an intersection outweighs adding it up twice.
_FEWEST_ROWS_TO_CROSS = 30
_FEWEST_FLOPS_TO_CROSS = 2e5
_MOST_FOLDS_AT_ONCE = 10


class Basis:
    """The matrix A = [PR⁻¹ | Y], where R is the triangular factor of the whole ridge problem.

    Its rows are stored if they are few, and are otherwise made when needed. PR⁻¹ is orthonormal
    only to within ε·cond(R), so its computed Gram matrix is used in place of I. That makes the
    change of basis exact, whatever the error in R. Only the lower triangle of a Gram matrix is
    filled.
    """

    def __init__(self, problem: RidgeProblem, R: Array) -> None:
        self.problem = problem
        self.n_rows, self.n_outputs = problem.targets.shape
        self.size = problem.n_terms
        self.width = self.size + self.n_outputs
        self._R = np.asfortranarray(R[: self.size, : self.size])
        self._stored: Array | None = None
        self._data_gram: Array | None = None
        if self.fits_in_memory(problem):
            stored = np.empty((problem.copies, self.n_rows, self.width))
            for block in problem.blocks(np.arange(self.n_rows)):
                made = self._make(block)
                for copy in range(problem.copies):
                    stored[copy, block[0] : block[-1] + 1] = made[copy * len(block) :][: len(block)]
            self._stored = stored

    @staticmethod
    def fits_in_memory(problem: RidgeProblem) -> bool:
        return problem.copies * len(problem.targets) * problem.n_terms <= MAX_STORED_VALUES

    def _make(self, rows: Rows) -> Array:
        stack = self.problem.augmented(rows)
        blas.dtrsm(1.0, self._R, stack[:, : self.size], side=1, overwrite_b=1)
        return stack

    def rows(self, rows: Rows) -> Array:
        """Return these rows of A in every scaled copy, with copy 0 first."""
        if self._stored is None:
            return self._make(rows)
        return self._stored.take(rows, axis=1, mode="clip").reshape(-1, self.width)

    def total_gram(self) -> Array:
        """Return AᵀA over all rows, including the rows √b·I that stand for the ridge."""
        if self._data_gram is None:
            self._data_gram = self.gram_of(np.arange(self.n_rows))
        ridge_rows = np.zeros((self.size, self.width), order="F")
        ridge_rows[:, : self.size] = sqrt(self.problem.ridge) * lapack.dtrtri(self._R)[0]
        return np.asarray(blas.dsyrk(1.0, ridge_rows, 1.0, self._data_gram, trans=1, lower=1))

    def orthonormal(self) -> tuple[Array, Array]:
        """Return every copy of the rows of PR⁻¹, made orthonormal to round-off, and of Y."""
        A, size = self.rows(np.arange(self.n_rows)), self.size
        correction = lapack.dpotrf(self.total_gram()[:size, :size], lower=1)[0]
        return blas.dtrsm(1.0, correction, A[:, :size].T, lower=1).T, A[:, size:]

    def gram_of(self, rows: Rows, into: Array | None = None) -> Array:
        """Return AᵀA over these rows. It overwrites ``into``, if that is given."""
        gram = np.zeros((self.width, self.width), order="F") if into is None else into
        for position, block in enumerate(self.problem.blocks(rows)):
            A = self.rows(block)
            factor, transposed = (A, 1) if self._stored is None else (A.T, 0)
            blas.dsyrk(1.0, factor, position > 0, gram, transposed, lower=1, overwrite_c=1)
        return gram

    def fold_grams(self, folds: Sequence[Rows]) -> Iterator[Array]:
        """Yield each fold's Gram matrix, sharing work where some folds partition the rows."""
        start = 0
        while start < len(folds):
            first = self._partition_at(folds, start)
            if first is None:
                grams = [self.gram_of(folds[start])]
            else:
                count = int(first.max()) + 1
                second = (
                    self._partition_at(folds, start + count) if self._crossing_pays(count) else None
                )
                if second is None:
                    grams = [self.gram_of(fold) for fold in folds[start : start + count]]
                else:
                    grams = self._crossed_grams(first, second)
                if self._data_gram is None:
                    self._data_gram = sum(grams[1:count], grams[0].copy(order="F"))
            start += len(grams)
            yield from grams

    def _partition_at(self, folds: Sequence[Rows], start: int) -> Rows | None:
        """Return each row's fold if the next few folds partition the rows, or else None."""
        fold_of_row, covered = np.full(self.n_rows, -1, dtype=np.int8), 0
        for number, fold in enumerate(folds[start : start + _MOST_FOLDS_AT_ONCE]):
            fold_of_row[fold] = number
            covered += len(fold)
            if covered >= self.n_rows:
                break
        return fold_of_row if covered == self.n_rows and fold_of_row.min() >= 0 else None

    def _crossing_pays(self, n_folds: int) -> bool:
        """Return whether ``_crossed_grams`` pays for repeats of this many folds."""
        rows: float = self.problem.copies * self.n_rows / n_folds**2
        return rows >= _FEWEST_ROWS_TO_CROSS and rows * self.width**2 >= _FEWEST_FLOPS_TO_CROSS

    def _crossed_grams(self, first: Rows, second: Rows) -> list[Array]:
        """Return the Gram matrices of two repeats' folds, in one pass over the rows.

        The matrix of each intersection of two folds is computed once, and added to both.
        """
        n_first, n_second = int(first.max()) + 1, int(second.max()) + 1
        crossing = first * n_second + second
        order, ends = np.argsort(crossing, kind="stable"), np.bincount(crossing).cumsum().tolist()
        shape = (self.width, self.width)
        part, *grams = (np.zeros(shape, order="F") for _ in range(1 + n_first + n_second))
        for number, (start, end) in enumerate(zip([0, *ends], ends, strict=False)):
            if end > start:
                self.gram_of(order[start:end], into=part)
                grams[number // n_second] += part
                grams[n_first + number % n_second] += part
        return grams

    def scores(self, coefficients: Array, rows: Rows) -> Array:
        """Return the scores of copy 0, for coefficients in this basis (width × models)."""
        if self._stored is not None:
            A = self._stored[0].take(rows, axis=0, mode="clip")
            return self.unweighted(coefficients.T @ A.T, rows)
        plain = lapack.dtrtrs(self._R, coefficients[: self.size])[0]
        parts = [plain.T @ self.problem.terms(block, 0).T for block in self.problem.blocks(rows)]
        return np.concatenate(parts, axis=1)

    def unweighted(self, scores: Array, rows: Rows) -> Array:
        """Undo the factor √w that weighted rows carry."""
        weights = self.problem.weights
        return scores if weights is None else scores / np.sqrt(weights[rows])
