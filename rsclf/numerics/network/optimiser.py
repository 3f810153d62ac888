"""One step of training: Muon for the hidden layers' matrices, and Adam for the other weights."""

from math import sqrt

import numpy as np

from rsclf.numerics.arrays import Floats
from rsclf.numerics.network.layers import Weights

_MUON_RATE = 0.06
_MUON_DECAY = 0.1
_MOMENTUM = 0.9
_SECOND_MOMENT = 0.98
_ADAM_RATE = 0.005
_SCALE_RATE = 0.018
# An input's scale is drawn towards 0 by this share of its rate, so that useless inputs fade.
_SCALE_SHRINKAGE = 0.1
# Jordan's coefficients, which raise small singular values as quickly as possible.
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_NEWTON_SCHULZ_STEPS = 3
_STEPS_A_WHITENER = 8


class Optimiser:
    """Weights under training. Fill ``gradient``, and then call ``step``."""

    def __init__(self, initial: Weights) -> None:
        self.vector = initial.flattened()
        self.weights = initial.viewing(self.vector)
        self._gradient, self._mean, self._square, self._rates = np.zeros(
            (4, len(self.vector)), self.vector.dtype
        )
        self.gradient, self._momenta = initial.viewing(self._gradient), initial.viewing(self._mean)
        self._rates[:] = _ADAM_RATE
        initial.viewing(self._rates).scales[:] = _SCALE_RATE
        n_hidden = sum(matrix.size for matrix in initial.matrices[:-1])
        last = len(self.vector) - initial.matrices[-1].size
        self._by_adam = [slice(last - n_hidden), slice(last, None)]
        self._whiteners: dict[int, tuple[Floats, float]] = {}
        self._n_steps = 0

    def step(self, pace: float) -> None:
        """Move the weights, with every learning rate multiplied by ``pace``."""
        self._n_steps += 1
        self._mean *= _MOMENTUM
        self._mean += self._gradient
        for part in self._by_adam:
            self._adam(part, pace)
        for layer in range(len(self.weights.matrices) - 1):
            self._muon(layer, pace * _MUON_RATE)
        scales, shrinkage = self.weights.scales, pace * _SCALE_RATE * _SCALE_SHRINKAGE
        scales -= scales.clip(-shrinkage, shrinkage)

    def _adam(self, part: slice, pace: float) -> None:
        square = self._square[part]
        square *= _SECOND_MOMENT
        square += self._gradient[part] ** 2
        of_mean = (1 - _MOMENTUM) / (1 - _MOMENTUM**self._n_steps)
        of_square = (1 - _SECOND_MOMENT) / (1 - _SECOND_MOMENT**self._n_steps)
        direction = self._mean[part] / (np.sqrt(square) + 1e-7)
        self.vector[part] -= pace * of_mean / of_square**0.5 * self._rates[part] * direction

    def _muon(self, layer: int, rate: float) -> None:
        matrix = self.weights.matrices[layer]
        ahead = self.gradient.matrices[layer] + _MOMENTUM * self._momenta.matrices[layer]
        # The whitener costs as much as the rest of a step, and changes slowly.
        if self._n_steps in (1, 2, 4) or self._n_steps % _STEPS_A_WHITENER == 0:
            whitener = whitener_of(ahead)
            update = whitener @ ahead
            self._whiteners[layer] = whitener, _norm(update)
        else:
            update = self._whiteners[layer][0] @ ahead
        size = self._whiteners[layer][1] / _norm(update)
        matrix *= 1 - rate * _MUON_DECAY
        matrix -= rate * size * update


def whitener_of(matrix: Floats) -> Floats:
    """Return the square W for which the singular values of W·matrix are near 1, unless tiny.

    The Newton-Schulz steps work on the Gram matrix, so their cost does not grow with the inputs.
    """
    norm = _norm(matrix)
    unit = matrix / norm
    gram, identity = unit @ unit.T, np.eye(len(matrix), dtype=matrix.dtype)
    a, b, c = _NEWTON_SCHULZ
    whitener = factor = a * identity + b * gram + c * (gram @ gram)
    for _ in range(_NEWTON_SCHULZ_STEPS - 1):
        gram = factor @ gram @ factor
        factor = a * identity + b * gram + c * (gram @ gram)
        whitener = factor @ whitener
    return np.asarray(whitener / norm)


def _norm(matrix: Floats) -> float:
    return sqrt(np.vdot(matrix, matrix)) + 1e-12
