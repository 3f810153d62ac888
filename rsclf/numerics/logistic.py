"""Unpenalised logistic regression by damped Newton steps, for many training sets at once.

With s_i = ±1 and margins m_i = s_i·x_iᵀθ, the loss is Σ log(1 + exp(−m_i)). The training sets
are subsets of one matrix, so a step for all of them is a few large matrix products.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rsclf.numerics.arrays import Array

Mask = NDArray[np.bool_]

# A fit has converged when the Newton decrement is below this share of the loss.
TOLERANCE = 1e-9
# Eigenvalues of the Hessian below this share of the largest count as zero.
SINGULAR = 1e-12
_MAX_HALVINGS = 30
_MAX_MARGIN = 500.0
# Towards a finite optimum the decrement is squared at each step; towards an infinite one it
# only falls by about e.
_QUADRATIC_RATIO = 0.02
_WARM_STEPS = 6
# A subset's own fit from zero can take a few more steps than the fit on all rows.
_SPARE_STEPS = 4
_FEWEST_TO_BATCH = 6
_MAX_PRODUCT_VALUES = 2**24
_BLOCK_VALUES = 2**16


class LogisticFits(NamedTuple):
    """Fitted models, with a row or an entry for each training set.

    ``finite`` marks those that converged to a unique, finite optimum. Separable classes have none.
    """

    coefficients: Array
    steps: NDArray[np.int64]
    converged: Mask
    finite: Mask


class LogisticDesign:
    """The design matrix [1 | X], in coordinates where it has full rank and columns of like size."""

    def __init__(self, X: Array) -> None:
        design = np.column_stack([np.ones(len(X)), X])
        largest = np.abs(design).max(axis=0)
        # Coarse steps, so that columns of ordinary size are left exactly as they are.
        units = 256.0 ** np.round(np.log2(np.where(largest > 0, largest, 1.0)) / 8)
        design /= units
        values, vectors = np.linalg.eigh(design.T @ design)
        kept = values > SINGULAR * values[-1]
        # The steps of least norm never leave the row space, so the rest can be dropped once.
        rotation = np.eye(len(units)) if kept.all() else vectors[:, kept]
        self.to_features: Array = rotation.T / units
        self.matrix: Array = design if kept.all() else design @ rotation
        self.size = self.matrix.shape[1]
        self._pairs = np.triu_indices(self.size)
        self._unpack = np.empty((self.size, self.size), dtype=np.intp)
        self._unpack[self._pairs] = self._unpack.T[self._pairs] = np.arange(len(self._pairs[0]))
        self._products: Array | None = None

    def blocks(self, n_fits: int) -> Iterator[slice]:
        step = max(_BLOCK_VALUES // max(n_fits, self.size // 4 + 1), 256)
        return (slice(at, at + step) for at in range(0, len(self.matrix), step))

    def packed_hessians(self, curvatures: Array, rows: slice) -> Array:
        """Return the upper triangle of Σ w_i x_i x_iᵀ, for each row w of ``curvatures``."""
        first, second = self._pairs
        if len(curvatures) >= _FEWEST_TO_BATCH:
            if self._products is None and len(self.matrix) * len(first) <= _MAX_PRODUCT_VALUES:
                self._products = self.matrix[:, first] * self.matrix[:, second]
            if self._products is not None:
                return curvatures @ self._products[rows]
        weighted = (self.matrix[rows] * roots[:, None] for roots in np.sqrt(curvatures))
        return np.array([(part.T @ part)[first, second] for part in weighted])

    def unpack(self, packed: Array) -> Array:
        return packed.take(self._unpack, axis=1)


class _State(NamedTuple):
    """Each fit's loss, negative gradient and packed Hessian."""

    loss: Array
    descent: Array
    hessian: Array


class _Objective:
    """The loss, evaluated for many training sets at once."""

    def __init__(self, design: LogisticDesign, positive: Mask) -> None:
        self.design = design
        self._against = design.matrix * np.where(positive, -1.0, 1.0)[:, None]

    def at(self, theta: Array, training: Mask) -> _State:
        loss, descent, hessian = np.zeros(len(theta)), np.zeros_like(theta), np.zeros(1)
        # Fits that all start at one point differ only in their rows.
        points = theta[:1] if (theta == theta[0]).all() else theta
        for rows in self.design.blocks(len(theta)):
            against, used = self._against[rows], training[:, rows]
            odds = points @ against.T
            if odds.max() > _MAX_MARGIN:
                loss += (used * (odds - _MAX_MARGIN).clip(0)).sum(axis=1)
            np.exp(odds.clip(-_MAX_MARGIN, _MAX_MARGIN, out=odds), out=odds)
            odds = odds * used
            loss += np.log1p(odds).sum(axis=1)
            right = np.reciprocal(odds + 1.0)
            wrong = np.multiply(odds, right, out=odds)
            descent -= wrong @ against
            curvatures = np.multiply(wrong, right, out=right)
            hessian = hessian + self.design.packed_hessians(curvatures, rows)
        return _State(loss, descent, hessian)


def newton_steps(hessians: Array, descents: Array) -> tuple[Array, Mask]:
    """Return the solution of each system, of least norm if it is singular, and which ones are."""
    size = hessians.shape[1]
    traces = np.einsum("bii->b", hessians) + 1e-300
    hessians, descents = hessians / traces[:, None, None], descents / traces[:, None]
    # Two rounds of inverse iteration on a fixed vector would estimate the least eigenvalue; one
    # is enough with a margin. The shift only keeps LU from meeting an exact zero.
    probe = np.broadcast_to(np.cos(np.arange(size) ** 2 + 1.0), descents.shape)
    try:
        shifted = hessians + 1e-17 * np.eye(size)
        solved = np.linalg.solve(shifted, np.stack([descents, probe], axis=2))
        steps = solved[:, :, 0]
        doubtful = ~(np.abs(solved[:, :, 1]).max(axis=1) < 0.01 / SINGULAR)
    except np.linalg.LinAlgError:
        steps, doubtful = np.empty_like(descents), np.ones(len(descents), dtype=bool)
    singular = np.zeros(len(steps), dtype=bool)
    if doubtful.any():
        values, vectors = np.linalg.eigh(hessians[doubtful])
        kept = values > SINGULAR * values[:, -1:]
        along = np.einsum("bij,bi->bj", vectors, descents[doubtful])
        along = np.divide(along, values, out=np.zeros_like(along), where=kept)
        steps[doubtful] = np.einsum("bij,bj->bi", vectors, along)
        singular[doubtful] = ~kept.all(axis=1)
    return steps, singular


def _newton(objective: _Objective, training: Mask, start: Array, max_steps: int) -> LogisticFits:
    """Fit each training set from ``start``. A fit drops out of the batch once it converges."""
    count = len(training)
    fits = LogisticFits(
        np.tile(start, (count, 1)),
        np.zeros(count, dtype=np.int64),
        np.zeros(count, dtype=bool),
        np.zeros(count, dtype=bool),
    )
    active, previous = np.arange(count), np.zeros(count)
    state = objective.at(fits.coefficients, training)
    for step_number in range(1, max_steps + 1):
        steps, singular = newton_steps(objective.design.unpack(state.hessian), state.descent)
        decrement = np.einsum("bi,bi->b", steps, state.descent)
        done = decrement <= TOLERANCE * state.loss
        fits.steps[active] = step_number
        fits.coefficients[active[done]] += steps[done]
        fits.converged[active[done]] = True
        fits.finite[active] = done & ~singular & (decrement < _QUADRATIC_RATIO * previous)
        if done.all():
            break
        going = ~done
        active, previous = active[going], decrement[going]
        theta = fits.coefficients[active]
        state, stuck = _halve_until_lower(
            objective, training[active], theta, steps[going], state.loss[going]
        )
        fits.coefficients[active] = theta
        if stuck.any():
            # No step lowers the loss, so it is at its least in float64.
            fits.converged[active[stuck]] = True
            active, previous = active[~stuck], previous[~stuck]
            state = _State(*(part[~stuck] for part in state))
            if not len(active):
                break
    return fits


def _halve_until_lower(
    objective: _Objective, training: Mask, theta: Array, steps: Array, loss: Array
) -> tuple[_State, Mask]:
    """Halve each step until it lowers the loss, and add it to ``theta`` in place.

    Full Newton steps diverge on nearly separable data. Return the new state, and which fits found
    no step that helps.
    """
    state = objective.at(theta + steps, training)
    for _ in range(_MAX_HALVINGS):
        worse = np.flatnonzero(~(state.loss < loss))
        if not len(worse):
            break
        steps[worse] /= 2
        retried = objective.at(theta[worse] + steps[worse], training[worse])
        for whole, part in zip(state, retried, strict=True):
            whole[worse] = part
    stuck = ~(state.loss < loss)
    theta[~stuck] += steps[~stuck]
    return state, stuck


def fit_logistic(
    design: LogisticDesign, positive: Mask, training: Mask, max_steps: int
) -> LogisticFits:
    """Fit once for each row of ``training``, as if each fit began at zero.

    Where the optimum is finite the start cannot change it, so those fits begin at the optimum
    for all rows. Elsewhere the result depends on the path, and the fit does begin at zero.
    """
    objective, zero = _Objective(design, positive), np.zeros(design.size)
    fits = None
    if len(training) >= _FEWEST_TO_BATCH:
        every_row = np.ones((1, len(positive)), dtype=bool)
        whole = _newton(objective, every_row, zero, max_steps - _SPARE_STEPS)
        if whole.finite[0]:
            fits = _newton(objective, training, whole.coefficients[0], _WARM_STEPS)
    if fits is None:
        fits = _newton(objective, training, zero, max_steps)
    elif not fits.finite.all():
        redo = np.flatnonzero(~fits.finite)
        again = _newton(objective, training[redo], zero, max_steps)
        fits.coefficients[redo], fits.steps[redo] = again.coefficients, again.steps
        fits.converged[redo], fits.finite[redo] = again.converged, again.finite
    return fits._replace(coefficients=fits.coefficients @ design.to_features)
