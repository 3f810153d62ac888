"""The network's weights, and its forward and backward passes.

Activations are units × rows, because NumPy is quickest along a long last axis.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from rsclf.numerics.arrays import Array, Floats
from rsclf.numerics.network.inputs import BINS, Encoded

WIDTH = 96
DEPTH = 2
CODE_OUTPUTS = 2
LEVEL_OUTPUTS = 8
_ROWS_AT_ONCE = 384
_BIN_STARTS = np.arange(BINS, dtype=np.float32)[:, None]


@dataclass(frozen=True, eq=False)
class Weights:
    """All that one network learns. The same class holds their gradients."""

    # One for each input of the first layer.
    scales: Floats
    # Measurements × outputs × bins: the linear map of each measurement's code.
    code_maps: Floats
    level_vectors: Floats
    # Outputs × inputs, for the hidden layers and then the last.
    matrices: list[Floats]
    biases: list[Floats]

    def arrays(self) -> list[Floats]:
        return [self.scales, self.code_maps, self.level_vectors, *self.biases, *self.matrices]

    def flattened(self) -> Floats:
        """Return a copy of every weight in one vector."""
        return np.concatenate([array.ravel() for array in self.arrays()])

    def viewing(self, vector: Floats) -> "Weights":
        """Return weights of these shapes that are views of a vector, as ``flattened`` lays out."""
        ends = np.cumsum([array.size for array in self.arrays()])
        scales, code_maps, level_vectors, *layers = (
            vector[end - array.size : end].reshape(array.shape)
            for array, end in zip(self.arrays(), ends, strict=True)
        )
        biases, matrices = layers[: len(self.biases)], layers[len(self.biases) :]
        return Weights(scales, code_maps, level_vectors, matrices, biases)


@dataclass(frozen=True, eq=False)
class Network:
    """One network: its weights, and the mean codes of its training rows, as measurements × bins."""

    weights: Weights
    mean_codes: Floats

    def probabilities(self, rows: Encoded) -> Array:
        """Return rows × classes."""
        n_rows, weights = len(rows.numbers), self.weights
        found = np.empty((n_rows, len(weights.biases[-1])))
        for start in range(0, n_rows, _ROWS_AT_ONCE):
            block = np.arange(start, min(start + _ROWS_AT_ONCE, n_rows))
            found[block] = forward(self, rows.take(block)).probabilities.T
        return found


class Trace(NamedTuple):
    """A forward pass, with what the backward pass needs of it."""

    probabilities: Floats
    codes: Floats
    # The input of each layer, and the slope of each hidden layer's outputs.
    activations: list[Floats]
    slopes: list[Floats]


def initial_network(rows: Encoded, n_vectors: int, shares: Array, random: RandomState) -> Network:
    """Return a network for rows like these, which gives each the classes' ``shares``."""
    n_coded = rows.positions.shape[1]
    n_inputs = rows.numbers.shape[1] + rows.indicators.shape[1]
    n_inputs += CODE_OUTPUTS * n_coded + LEVEL_OUTPUTS * rows.levels.shape[1]
    fan_ins = [n_inputs] + [WIDTH] * (DEPTH - 1)
    hidden = [random.randn(WIDTH, fan_in) / np.sqrt(max(fan_in, 1)) for fan_in in fan_ins]
    weights = Weights(
        scales=np.ones(n_inputs),
        code_maps=0.05 * random.randn(n_coded, CODE_OUTPUTS, BINS),
        level_vectors=0.03 * random.randn(n_vectors, LEVEL_OUTPUTS),
        matrices=[*hidden, np.zeros((len(shares), WIDTH))],
        biases=[*np.zeros((DEPTH, WIDTH, 1)), np.log(shares)[:, None]],
    )
    dtype = rows.numbers.dtype
    return Network(
        weights.viewing(weights.flattened().astype(dtype)), _codes(rows.positions).mean(axis=2)
    )


def _codes(positions: Floats) -> Floats:
    """Return how far each bin is passed, from 0 to 1, as measurements × bins × rows."""
    codes = np.ascontiguousarray(positions.T)[:, None, :] - _BIN_STARTS
    return np.asarray(codes.clip(0, 1, out=codes))


def forward(network: Network, rows: Encoded, masks: list[Floats] | None = None) -> Trace:
    """Return the pass for some rows. Only with dropout's ``masks`` does it find the slopes."""
    weights, n_rows = network.weights, len(rows.numbers)
    codes = _codes(rows.positions)
    coded = weights.code_maps @ codes
    coded -= weights.code_maps @ network.mean_codes[:, :, None]
    vectors = weights.level_vectors[rows.levels]
    parts = [coded.reshape(-1, n_rows), vectors.reshape(n_rows, -1).T]
    activations: list[Floats] = [np.concatenate([*parts, rows.numbers.T, rows.indicators.T])]
    # Scaling the first matrix's columns is quicker than scaling the inputs.
    hidden, slopes = [weights.matrices[0] * weights.scales, *weights.matrices[1:-1]], []
    for layer, matrix in enumerate(hidden):
        sums = matrix @ activations[-1]
        sums += weights.biases[layer]
        # SiLU is x·σ(x), and σ(x) is (1 + tanh(x/2))/2, which cannot overflow.
        sums *= 0.5
        tanh = np.tanh(sums)
        gates = tanh + 1
        if masks is not None:
            gates *= masks[layer]
        activations.append(np.multiply(sums, gates, out=sums))
        if masks is not None:
            slope = np.subtract(1, tanh, out=tanh)
            slope *= activations[-1]
            slope += gates
            slope *= 0.5
            slopes.append(slope)
    logits = weights.matrices[-1] @ activations[-1] + weights.biases[-1]
    # The floor keeps very small numbers, which processors handle slowly, out of the gradients.
    odds = np.exp(np.maximum(logits - logits.max(axis=0), -30))
    return Trace(odds / odds.sum(axis=0), codes, activations, slopes)


def backward(network: Network, rows: Encoded, trace: Trace, errors: Floats, into: Weights) -> None:
    """Write a loss's gradient ``into`` weights. ``errors`` is its gradient in the logits."""
    weights, n_rows = network.weights, len(rows.numbers)
    ones = np.ones((n_rows, 1), errors.dtype)
    for layer in reversed(range(len(weights.matrices))):
        np.matmul(errors, trace.activations[layer].T, out=into.matrices[layer])
        np.matmul(errors, ones, out=into.biases[layer])
        if layer:
            errors = weights.matrices[layer].T @ errors
            errors *= trace.slopes[layer - 1]
    into.scales[:] = np.einsum("oi,oi->i", into.matrices[0], weights.matrices[0])
    into.matrices[0] *= weights.scales

    # Only the first inputs are learnt: the codes' outputs, and then the levels' vectors.
    n_coded = CODE_OUTPUTS * len(trace.codes)
    learnt = slice(n_coded + LEVEL_OUTPUTS * rows.levels.shape[1])
    errors = (weights.matrices[0][:, learnt] * weights.scales[learnt]).T @ errors
    of_codes = errors[:n_coded].reshape(-1, CODE_OUTPUTS, n_rows)
    np.matmul(of_codes, trace.codes.transpose(0, 2, 1), out=into.code_maps)
    into.code_maps[:] -= (of_codes @ ones) * network.mean_codes[:, None, :]

    places = LEVEL_OUTPUTS * rows.levels.T[:, None, :] + np.arange(LEVEL_OUTPUTS)[:, None]
    sums = np.bincount(places.ravel(), errors[n_coded:].ravel(), minlength=into.level_vectors.size)
    into.level_vectors[:] = sums.reshape(-1, LEVEL_OUTPUTS)
