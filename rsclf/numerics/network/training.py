"""Training one network: its batches, its learning rate, and when it stops."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from rsclf.numerics.arrays import Floats
from rsclf.numerics.network.inputs import Encoded
from rsclf.numerics.network.layers import DEPTH, WIDTH, Network, backward, forward, initial_network
from rsclf.numerics.network.optimiser import Optimiser
from rsclf.support.split import Rows

_DROPOUT_RANGE = 0.08, 0.35
_UNKNOWN_SHARE = 0.2
_AVERAGING = 0.97
_WARM_UP_STEPS = 10
_USUAL_PASSES = 10
_PATIENCE = 3
# A fall in log loss by less than this share does not put off stopping.
_LEAST_GAIN = 5e-4
# Up to this many rows, the batches and the most steps have these sizes. Then both grow.
_USUAL_ROWS, _USUAL_BATCH, _USUAL_STEPS = 10_000, 256, 800
_MOST_ROWS_TO_JUDGE = 20_000
_ROWS_FOR_MEAN_CODES = 512


class Examples(NamedTuple):
    """The encoded rows of a table, with each one's class."""

    rows: Encoded
    codes: Rows
    n_classes: int
    n_level_vectors: int


class Effort(NamedTuple):
    """How a network is to be trained, going by what an earlier one found."""

    dropout: float = 0.2
    # The steps to take without rows to be judged on, if an earlier network has shown them.
    n_steps: int | None = None


def batch_size(n_rows: int) -> int:
    growth = max(n_rows / _USUAL_ROWS, 1) ** 0.25
    return min(max(n_rows // 4, 8), 32 * round(_USUAL_BATCH * growth / 32), n_rows)


def most_steps(n_rows: int) -> int:
    growth: float = max(n_rows / _USUAL_ROWS, 1) ** 0.4
    return round(_USUAL_STEPS * growth)


def train_until_no_gain(
    examples: Examples, train: Rows, test: Rows, effort: Effort, seed: int
) -> tuple[Network, Effort]:
    """Return the network whose log loss on ``test`` was least, and the effort for the next one.

    One that soon stopped gaining was fitting noise, so the next gets more dropout. One that
    gained to the end had more to learn, so the next gets less.
    """
    judged = test[:: len(test) // _MOST_ROWS_TO_JUDGE + 1]
    rows, truth = examples.rows.take(judged), (np.arange(len(judged)), examples.codes[judged])
    interval = max(min(len(train) // batch_size(len(train)), most_steps(len(train)) // 40), 4)
    least_loss, best_step, last_gain = np.inf, 0, 0
    for step, network in enumerate(_averages(examples, train, effort.dropout, seed)):
        if step % interval:
            continue
        loss = -np.log(network.probabilities(rows)[truth]).mean()
        if loss < least_loss * (1 - _LEAST_GAIN):
            last_gain = step
        if loss < least_loss:
            least_loss, best_step, best = loss, step, _copy(network)
        if step - last_gain >= max(_PATIENCE * interval, step / 4):
            break
    change = np.interp(best_step / most_steps(len(train)), [0.2, 0.6, 0.9], [0.1, 0, -0.1])
    return best, Effort(float(np.clip(effort.dropout + change, *_DROPOUT_RANGE)), best_step)


def train_for(examples: Examples, train: Rows, effort: Effort, seed: int) -> Network:
    """Return the network after the effort's steps, or after the most that the rows allow."""
    usual = _USUAL_PASSES * len(train) // batch_size(len(train))
    n_steps = usual if effort.n_steps is None else effort.n_steps
    for step, network in enumerate(_averages(examples, train, effort.dropout, seed)):  # noqa: B007
        if step == n_steps:
            break
    return _copy(network)


def _copy(network: Network) -> Network:
    weights = network.weights.viewing(network.weights.flattened())
    return replace(network, weights=weights)


def _averages(examples: Examples, train: Rows, dropout: float, seed: int) -> Iterator[Network]:
    """Yield the moving average of the weights, at the start and after each step. It is reused."""
    random = RandomState(seed)
    counts = np.bincount(examples.codes[train], minlength=examples.n_classes) + 0.5
    sample = examples.rows.take(random.permutation(train)[:_ROWS_FOR_MEAN_CODES])
    initial = initial_network(sample, examples.n_level_vectors, counts / counts.sum(), random)
    optimiser = Optimiser(initial.weights)
    network = replace(initial, weights=optimiser.weights)
    average = optimiser.vector.copy()
    averaged = replace(initial, weights=initial.weights.viewing(average))
    yield averaged

    size, n_steps = batch_size(len(train)), most_steps(len(train))
    batches, masks = _batches(train, size, random), _dropout_masks(dropout, size, random)
    unknown = np.arange(sample.levels.shape[1])
    for step in range(1, n_steps + 1):
        batch = next(batches)
        rows = examples.rows.take(batch)
        np.copyto(rows.levels, unknown, where=random.rand(*rows.levels.shape) < _UNKNOWN_SHARE)
        trace = forward(network, rows, next(masks))
        errors = trace.probabilities.copy()
        errors[examples.codes[batch], np.arange(size)] -= 1
        backward(network, rows, trace, errors / size, into=optimiser.gradient)
        optimiser.step(pace=min(step / _WARM_UP_STEPS, 1, 2 * (1 - step / n_steps)))
        average += max(1 - _AVERAGING, 2 / (step + 1)) * (optimiser.vector - average)
        yield averaged


def _batches(train: Rows, size: int, random: RandomState) -> Iterator[Rows]:
    while True:
        yield from random.permutation(train)[: len(train) // size * size].reshape(-1, size)


def _dropout_masks(dropout: float, n_rows: int, random: RandomState) -> Iterator[list[Floats]]:
    """Yield a mask for each layer. They are cut from one draw, since drawing is slow."""
    size = WIDTH * n_rows
    drawn = ((random.rand(4 * size) >= dropout) / (1 - dropout)).astype(np.float32)
    while True:
        for starts in random.randint(3 * size, size=(100, DEPTH)).tolist():
            yield [drawn[start : start + size].reshape(-1, n_rows) for start in starts]
