import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, softmax
from scipy.stats import rankdata

from rsclf.numerics.network import inputs as inputs_module
from rsclf.numerics.network import training
from rsclf.numerics.network.inputs import BINS, Bins, Inputs, Levels
from rsclf.numerics.network.layers import DEPTH, WIDTH, backward, forward, initial_network
from rsclf.numerics.network.optimiser import whitener_of

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

NOMINAL = np.array([False, False, True, True, True])


def mixed_table(n_rows):
    random = np.random.RandomState(0)
    levels = [random.randint(count, size=n_rows) for count in (3, 20, 25)]
    table = np.column_stack([*random.randn(2, n_rows), *levels])
    table[::7, [0, 3]] = np.nan
    return table


def random_network(n_rows):
    """Return a float64 network with no weight at a special value, and some rows for it."""
    table, random = mixed_table(n_rows), np.random.RandomState(1)
    inputs = Inputs.learn(table, NOMINAL)
    rows = inputs(table, np.float64)
    assert all(part.shape[1] for part in rows)
    network = initial_network(rows, inputs.levels.n_vectors, np.ones(3) / 3, random)
    vector = network.weights.flattened()
    vector += 0.1 * random.randn(len(vector))
    return replace(network, weights=network.weights.viewing(vector)), vector, rows


def test_the_gradient_matches_finite_differences():
    (network, vector, rows), random = random_network(120), np.random.RandomState(2)
    truth = np.eye(3)[random.randint(3, size=120)].T
    masks = list((random.rand(DEPTH, WIDTH, 120) > 0.2) / 0.8)

    def loss():
        return -(truth * np.log(forward(network, rows, masks).probabilities)).sum()

    gradient = network.weights.viewing(np.full(len(vector), np.nan))
    trace = forward(network, rows, masks)
    backward(network, rows, trace, trace.probabilities - truth, into=gradient)
    for array, slopes in zip(network.weights.arrays(), gradient.arrays(), strict=True):
        step = 1e-6 * random.randn(*array.shape)
        array += step
        above = loss()
        array -= 2 * step
        assert (above - loss()) / 2 == pytest.approx((slopes * step).sum(), rel=1e-5)
        array += step


@pytest.mark.parametrize("n_rows", [100, 900])
def test_the_forward_pass_is_the_plain_formula(n_rows):
    network, _, rows = random_network(n_rows)
    weights = network.weights
    codes = (rows.positions[:, :, None] - np.arange(BINS)).clip(0, 1) - network.mean_codes
    coded = np.einsum("rcb,cob->rco", codes, weights.code_maps).reshape(n_rows, -1)
    vectors = weights.level_vectors[rows.levels].reshape(n_rows, -1)
    values = np.hstack([coded, vectors, rows.numbers, rows.indicators]) * weights.scales.T
    for matrix, bias in zip(weights.matrices, weights.biases, strict=True):
        sums = values @ matrix.T + bias.T
        values = sums * expit(sums)
    np.testing.assert_allclose(network.probabilities(rows), softmax(sums, axis=1), atol=1e-12)


@pytest.mark.parametrize("n_inputs", [5, 300])
def test_the_whitener_takes_the_plain_newton_schulz_steps(n_inputs):
    matrix = np.random.RandomState(0).randn(20, n_inputs)
    plain = matrix / np.linalg.norm(matrix)
    for _ in range(3):
        gram = plain @ plain.T
        plain = 3.4445 * plain + (-4.7750 * gram + 2.0315 * gram @ gram) @ plain
    np.testing.assert_allclose(whitener_of(matrix) @ matrix, plain, atol=1e-9)


def test_bins_give_quantiles_with_and_without_ties():
    random = np.random.RandomState(0)
    values = np.column_stack([random.randn(2400), random.randint(3, size=2400)])
    positions, quantiles = Bins.learn(values)(values)
    np.testing.assert_allclose(quantiles, (rankdata(values, axis=0) - 0.5) / 2400, atol=1 / BINS)
    np.testing.assert_allclose(positions.max(axis=0), [BINS, 2])


def test_a_level_needs_two_rows_for_a_vector_of_its_own():
    table = np.array([[0, 0, 1, 2, 2, np.nan, np.nan], [0, 0, 0, 0, 0, 1, np.nan]]).T
    levels = Levels.learn(table, np.arange(2))
    new = np.array([[0, 2, np.nan, 1, -1], [0, 0, np.nan, 1, -1]]).T
    first, second = levels(new).T.tolist()
    assert first[3:] == [0, 0]
    assert second[2:] == [1, 1, 1]
    assert {*first[:3], second[0]} == {2, 3, 4, 5}


def test_inputs_learnt_from_a_sample_are_near_those_from_every_row(monkeypatch):
    table = mixed_table(4000)
    whole = Inputs.learn(table, NOMINAL)(table, np.float64)
    monkeypatch.setattr(inputs_module, "_ROWS_TO_LEARN_FROM", 2000)
    sampled = Inputs.learn(table, NOMINAL)(table, np.float64)
    np.testing.assert_allclose(sampled.numbers, whole.numbers, atol=0.15)
    np.testing.assert_array_equal(sampled.levels, whole.levels)


def test_memory_does_not_grow_with_the_codes_of_all_rows():
    def peak_bytes(n_rows):
        table = np.random.RandomState(0).randn(n_rows, 10)
        inputs, every_row = Inputs.learn(table[:500], np.zeros(10, bool)), np.arange(n_rows)
        tracemalloc.start()
        examples = training.Examples(inputs(table, np.float32), every_row % 2, 2, 0)
        network = training.train_for(examples, every_row, training.Effort(n_steps=3), seed=0)
        network.probabilities(examples.rows)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    bytes_a_cell = (peak_bytes(60_000) - peak_bytes(20_000)) / 400_000
    assert bytes_a_cell < BINS
