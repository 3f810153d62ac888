"""Fitting and costing any ridge model whose terms are written out."""

from collections.abc import Callable

import numpy as np

from rsclf.estimators.base import Footprint
from rsclf.numerics.arrays import Array, block_rows
from rsclf.numerics.basis import MAX_STORED_VALUES
from rsclf.numerics.ridge import RidgeFit, TermOverflowError, fit_ridge
from rsclf.numerics.ridge_problem import RidgeProblem, is_wide


def fit_all_rows(problem: RidgeProblem) -> RidgeFit:
    """Return the ridge fit on every row, or raise TermOverflowError."""
    (fit,) = fit_ridge(problem, np.arange(len(problem.targets)), [problem.n_terms])
    if fit is None:
        raise TermOverflowError
    return fit


def scores_in_blocks(terms: Callable[[Array], Array], Z: Array, coefficients: Array) -> Array:
    """Return ``terms(Z) @ coefficients``, without holding all the rows' terms at once."""
    step = block_rows(len(coefficients))
    return np.concatenate(
        [terms(Z[at : at + step]) @ coefficients for at in range(0, len(Z), step)]
    )


def ridge_footprint(n_terms: int, stacked_rows: int, n_classes: int) -> Footprint:
    """Return the cost of a ridge fit. ``stacked_rows`` counts every scaled copy of a row."""
    subject = f"A model of {n_terms:,} terms" if n_terms < 1e30 else "A model of over 10^30 terms"
    terms, values, reducing = float(min(n_terms, 10**60)), 0.0, 0.0
    if is_wide(n_terms, stacked_rows):
        values, reducing = 4 * terms * stacked_rows, 12 * terms * stacked_rows**2
        terms = stacked_rows
    # A Gram matrix for each fold of two repeats, and the stack that a block of rows makes with R.
    values += 26 * terms**2 + 3 * min(stacked_rows * terms, MAX_STORED_VALUES)
    one_fit = reducing + 4 * (stacked_rows + terms) * terms * (terms + 25) + 1e7
    small_system = min(terms, stacked_rows / 10)
    one_fold = stacked_rows / 10 * terms * (small_system + 3 * n_classes) + small_system**3 + 2e6
    return Footprint(n_terms, subject, 8 * values, one_fit, 2 * one_fit, one_fold)
