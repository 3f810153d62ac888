"""Cross-validating ridge regression: by a shortcut where that is safe, or else by refits."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from rsclf.flags import Flag
from rsclf.numerics import leave_out
from rsclf.numerics.arrays import EPSILON, Array, HeldOutScores
from rsclf.numerics.basis import Basis
from rsclf.numerics.ridge import (
    TermOverflowError,
    condition_number,
    conditioning,
    count_well_conditioned,
    fit_ridge,
    triangular_factor,
)
from rsclf.numerics.ridge_problem import RidgeProblem, is_wide, reduce_terms
from rsclf.support.split import Split

# Sharing a factorisation costs about as much as two refits.
_FEWEST_TO_SHARE = 3
_ILL_CONDITIONED = frozenset({Flag.ILL_CONDITIONED})


def cross_validate_ridge(
    problem: RidgeProblem,
    holdouts: Sequence[Split],
    sizes: Sequence[int],
    *,
    skip_ill_conditioned: bool = False,
) -> Iterator[HeldOutScores]:
    """Score every holdout with the leading ``size`` terms, for each of the ascending sizes.

    The ``models`` of each result are sizes. Results come in no particular order.

    ``skip_ill_conditioned`` is for tuning, where one skipped fit rules a size out for each fold
    that it leaves out. A fit whose folds have all ruled a size out may then skip that size too.
    """
    skip = skip_ill_conditioned
    shared = [holdout for holdout in holdouts if holdout.trains_on_the_rest]
    positive = problem.weights is None or problem.weights.min() > 0
    if len(shared) < _FEWEST_TO_SHARE or not positive:
        shared = []
    for holdout in holdouts:
        if not (shared and holdout.trains_on_the_rest):
            yield from _refit(problem, holdout, sizes, skip)
    if not shared:
        return
    stacked_rows = problem.copies * len(problem.targets)
    wide = [size for size in sizes if problem.ridge > 0 and is_wide(size, stacked_rows)]
    if narrow := [size for size in sizes if size not in wide]:
        R = triangular_factor(problem.leading(narrow[-1]), np.arange(len(problem.targets)))
        yield from cross_validate_on_factor(problem, R, shared, narrow, skip)
    for size in wide:
        yield from _from_reduced_terms(problem.leading(size), shared, skip)


def _from_reduced_terms(
    problem: RidgeProblem, holdouts: Sequence[Split], skip: bool
) -> Iterator[HeldOutScores]:
    """Score the holdouts of a problem with far more terms than rows, after rotating it."""
    reduction = reduce_terms(problem, np.arange(len(problem.targets)))
    if reduction is None:
        for holdout in holdouts:
            yield from _refit(problem, holdout, [problem.n_terms], skip)
        return
    reduced = reduction[0]
    R = triangular_factor(reduced, np.arange(len(reduced.targets)))
    for result in cross_validate_on_factor(reduced, R, holdouts, [reduced.n_terms], skip):
        yield result._replace(models=[problem.n_terms])


def cross_validate_on_factor(
    problem: RidgeProblem, R: Array, holdouts: Sequence[Split], sizes: Sequence[int], skip: bool
) -> Iterator[HeldOutScores]:
    """Score the holdouts from R, the factor of all the rows, and refit whatever it cannot serve."""
    n_safe = count_well_conditioned(problem, R, sizes)
    condition = condition_number(problem, R[:, : len(R)]) if len(sizes) == 1 else None
    safe, troubled = sizes[:n_safe], sizes[n_safe:]
    left_out = leave_out.LeftOut.of([holdout.parts for holdout in holdouts])
    unscored = [set(safe) for _ in holdouts]
    for at, models, scores in _shortcuts(problem, R, left_out, safe) if safe else ():
        unscored[at].difference_update(models)
        yield HeldOutScores(holdouts[at], models, scores, condition=condition)

    # A row that no holdout trains on may be the only cause of the trouble.
    blame_the_model = problem.ridge > 0 and max(left_out.uses().values()) < len(holdouts)
    ruled_out: dict[int, set[int]] = defaultdict(set)
    for holdout, folds, unsafe in zip(holdouts, left_out.fits, unscored, strict=True):
        if troubled and blame_the_model:
            yield from _ill_conditioned(problem, holdout, troubled, skip)
        elif troubled:
            yield from _refit(problem, holdout, troubled, skip)
        if needless := unsafe.intersection(*(ruled_out[fold] for fold in folds)):
            yield HeldOutScores(holdout, sorted(needless), None, _ILL_CONDITIONED)
        if needed := sorted(unsafe - needless):
            for result in _refit(problem, holdout, needed, skip):
                for fold in folds if result.scores is None else ():
                    ruled_out[fold].update(result.models)
                yield result


def _shortcuts(
    problem: RidgeProblem, R: Array, left_out: leave_out.LeftOut, sizes: Sequence[int]
) -> Iterator[tuple[int, Sequence[int], Array]]:
    """Yield a fit's position, some sizes and their scores, wherever a shortcut is safe."""
    top = sizes[-1]
    least = leave_out.MIN_FOLD_RCOND
    if problem.ridge == 0:
        # A refit would drop directions this weak as rank-deficient, so it must be the one to run.
        least = max(least, (10 * top * EPSILON / conditioning(problem, R[:top, :top])) ** 2)
    count = leave_out.count_for_term_form(problem.leading(top), left_out, sizes)
    if by_rows := sizes[count:]:
        basis = Basis(problem.leading(top), R)
        for at, size, scores in leave_out.row_form(basis, left_out, by_rows, least):
            yield at, [size], scores[None]
    if by_terms := sizes[:count]:
        basis = Basis(problem.leading(by_terms[-1]), R)
        for at, scores in enumerate(leave_out.term_form(basis, left_out, by_terms, least)):
            if len(scores):
                yield at, by_terms[: len(scores)], scores


def _ill_conditioned(
    problem: RidgeProblem, holdout: Split, sizes: Sequence[int], skip: bool
) -> Iterator[HeldOutScores]:
    if skip:
        yield HeldOutScores(holdout, sizes, None, _ILL_CONDITIONED)
    else:
        for result in _refit(problem, holdout, sizes, skip):
            yield result._replace(flags=_ILL_CONDITIONED)


def _refit(
    problem: RidgeProblem, holdout: Split, sizes: Sequence[int], skip: bool
) -> Iterator[HeldOutScores]:
    by_flags: dict[frozenset[Flag], dict[int, Array]] = defaultdict(dict)
    fits = fit_ridge(problem, holdout.train, sizes)
    condition = fits[0].condition if len(fits) == 1 and fits[0] else None
    for size, fit in zip(sizes, fits, strict=True):
        if skip and (fit is None or Flag.ILL_CONDITIONED in fit.flags):
            yield HeldOutScores(holdout, [size], None, _ILL_CONDITIONED)
        elif fit is None:
            raise TermOverflowError
        else:
            by_flags[fit.flags][size] = fit.coefficients
    for flags, models in by_flags.items():
        scores = _apply(problem, holdout, list(models.values()))
        yield HeldOutScores(holdout, list(models), scores, flags, condition)


def _apply(problem: RidgeProblem, holdout: Split, models: Sequence[Array]) -> Array:
    """Return the scores of the test rows, as models × outputs × rows."""
    parts = []
    for block in problem.blocks(holdout.test):
        P = problem.terms(block, 0)
        parts.append([coefficients.T @ P[:, : len(coefficients)].T for coefficients in models])
    return np.concatenate(parts, axis=2)
