"""Fitting any ridge model whose terms are written out."""

from collections.abc import Callable

import numpy as np

from rsclf.numerics.arrays import Array, block_rows
from rsclf.numerics.ridge import RidgeFit, TermOverflowError, fit_ridge
from rsclf.numerics.ridge_problem import RidgeProblem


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
