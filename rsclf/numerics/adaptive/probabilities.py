"""Turning least-squares scores into probabilities, by a power that held-out scores choose."""

import numpy as np

from rsclf.numerics.arrays import Array
from rsclf.support.split import Rows

POWERS = np.geomspace(0.3, 10, 25)
_FLOOR = 0.01


def probabilities(scores: Array, power: float) -> Array:
    """Return probabilities for scores (rows × classes) that estimate the class indicators."""
    odds = (scores.clip(0, 1) + _FLOOR) ** power
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def choose_power(scores: Array, codes: Rows) -> float:
    """Return the power with the least log loss.

    The targets are smoothed as if by one more row, of no particular class, so that a few rows
    without an error do not lead to certainty.
    """
    n_rows, n_classes = scores.shape
    logs = np.log(np.ascontiguousarray(scores.T).clip(0, 1) + _FLOOR)
    of_true_class = logs[codes, np.arange(n_rows)].sum()
    of_targets = (n_rows * of_true_class + logs.sum() / n_classes) / (n_rows + 1)
    losses = [np.log(np.exp(p * logs).sum(axis=0)).sum() - p * of_targets for p in POWERS]
    return float(POWERS[np.argmin(losses)])
