"""Blending several models' probabilities by a weighted sum of their logarithms."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from rsclf.numerics.arrays import Array
from rsclf.support.split import Rows

# No one member can rule a class out.
FLOOR = 1e-4
# How strongly the weights are drawn towards equal shares. It matters only with few rows.
PENALTY = 15.0


def pool(probabilities: Array, weights: Array) -> Array:
    """Return softmax(Σ w·log p), as rows × classes, for members × rows × classes."""
    logs = np.log(probabilities.clip(FLOOR))
    return np.asarray(softmax((weights[:, None, None] * logs).sum(axis=0), axis=1))


def pooling_weights(held_out: Array, codes: Rows) -> Array:
    """Return the weights, none negative, with the least summed log loss plus the penalty.

    ``held_out`` is members × rows × classes, and ``codes`` the true class of each row. With no
    rows, the weights are equal.
    """
    equal = np.full(len(held_out), 1 / len(held_out))
    if not len(codes):
        return equal
    # Classes before rows: NumPy sums slowly along a short last axis.
    logs = np.log(np.ascontiguousarray(held_out.transpose(0, 2, 1)).clip(FLOOR))
    truth = codes, np.arange(len(codes))

    def loss_and_gradient(weights: Array) -> tuple[float, Array]:
        pooled = log_softmax(np.tensordot(weights, logs, axes=1), axis=0)
        errors = np.exp(pooled)
        errors[truth] -= 1
        shift = weights - equal
        loss = PENALTY * shift @ shift - pooled[truth].sum()
        return loss, 2 * PENALTY * shift + np.tensordot(logs, errors, axes=2)

    bounds = [(0, None)] * len(equal)
    return np.asarray(minimize(loss_and_gradient, equal, jac=True, bounds=bounds).x)
