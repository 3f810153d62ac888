"""Weighting each column by how much a first, pilot fit changes along it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import get_blas_funcs, helmert

from rsclf.numerics.adaptive.kernels import Kernel, KernelFit, PairDistances, fit_kernel
from rsclf.numerics.arrays import Floats

PILOT = Kernel(rate=0.5, power=1, ridge=0.1)
_FURTHER_STEPS = 2
_WORTHWHILE_GAIN = 1.2
_NEGLIGIBLE_WEIGHT = 1e-4
# The kernel has no gradient at distance 0, and float32 cannot tell this distance from 0.
_COINCIDENT = 0.006


class Pilot(NamedTuple):
    """The pilot kernel's fit under some column weights."""

    weights: Floats
    points: Floats
    pairs: PairDistances
    fit: KernelFit

    @property
    def error(self) -> float:
        return float(np.square(self.fit.residuals).sum())


def weigh(E: Floats, weights: Floats) -> Floats:
    """Return Z: the columns of E times their weights, without those of zero weight."""
    kept = np.flatnonzero(weights)
    Z = E.take(kept, axis=1)
    Z *= weights[kept]
    return Z


def learn_column_weights(E: Floats, Y: Floats) -> Pilot:
    """Return the pilot fit under the learnt weights.

    The weights start equal and are updated once. A further update is kept only if it lowers the
    leave-one-out error by a good margin.
    """
    variances = E.var(axis=0, dtype=np.float64).astype(E.dtype)

    def fit_pilot(weights: Floats, n_left_out: int) -> Pilot:
        mean_square_distance = 2 * (weights**2 @ variances)
        if mean_square_distance > 0:
            weights = weights / np.sqrt(mean_square_distance)
        points = weigh(E, weights)
        pairs = PairDistances(points)
        return Pilot(weights, points, pairs, fit_kernel(pairs, PILOT, Y, n_left_out))

    best = fit_pilot(_next_weights(fit_pilot(np.ones_like(variances), n_left_out=0)), len(E))
    for _ in range(_FURTHER_STEPS):
        trial = fit_pilot(_next_weights(best), len(E))
        if trial.error * _WORTHWHILE_GAIN >= best.error:
            break
        best = trial
    return best


def gradients(points: Floats, pairs: PairDistances, alpha: Floats) -> Iterator[Floats]:
    """Yield the gradient of the pilot's score at each point, for each column of ``alpha``.

    At z it is Σ_m α_m·s_m·(z_m − z), where s_m is the kernel's slope divided by the distance.
    """
    slopes = pairs.lower_triangle(lambda r: PILOT.decay(r) / np.where(r > _COINCIDENT, r, np.inf))
    symmetric_product = get_blas_funcs("symm", (slopes,))
    totals = symmetric_product(PILOT.rate, slopes, alpha, lower=True)
    points = np.asfortranarray(points)
    for coefficients, total in zip(alpha.T, totals.T, strict=True):
        pull = symmetric_product(PILOT.rate, slopes, coefficients[:, None] * points, lower=True)
        yield pull - total[:, None] * points


def _next_weights(pilot: Pilot) -> Floats:
    """Return the weights times the root sum of squares of each column's gradients."""
    alpha = pilot.fit.alpha
    if alpha.shape[1] == 1 or not pilot.weights.any():
        return pilot.weights
    # The classes' scores sum to zero, so one contrast fewer has the same sum of squares.
    contrasts = alpha @ helmert(alpha.shape[1]).T.astype(alpha.dtype)
    squares = sum(np.vecdot(G.T, G.T) for G in gradients(pilot.points, pilot.pairs, contrasts))
    weights = pilot.weights.copy()
    weights[pilot.weights > 0] *= np.sqrt(squares)
    if not weights.any():
        return pilot.weights
    weights /= weights.max()
    return np.where(weights < _NEGLIGIBLE_WEIGHT, 0, weights)
