import tracemalloc

import numpy as np
import pytest

from rsclf import AdaptiveKernelClassifier
from rsclf.estimators.costs import Shape, cost_of
from rsclf.numerics.adaptive import model, tree
from rsclf.numerics.adaptive.encoding import FeatureMap
from rsclf.numerics.adaptive.model import fit_adaptive, stratified_sample


def problem(n_rows, n_columns=4, n_classes=3):
    random = np.random.RandomState(0)
    table = random.randn(n_rows, n_columns)
    signal = table[:, 0] * table[:, 1] + (table[:, 2] > 0.3) + 0.3 * random.randn(n_rows)
    codes = signal.argsort().argsort() * n_classes // n_rows
    return FeatureMap.learn(table, np.zeros(n_columns, bool)), table, codes


@pytest.fixture
def small_leaves(monkeypatch):
    monkeypatch.setattr(model, "SAMPLE_ROWS", 200)
    monkeypatch.setattr(tree, "LEAF_ROWS", 250)


@pytest.mark.parametrize("n_rows", [300, 1600])
def test_float32_agrees_with_float64(n_rows):
    features, table, codes = problem(n_rows)
    queries = np.vstack([table[:100], table[:100] + 0.1])
    single = fit_adaptive(features, table, codes, np.float32).model.probabilities(queries)
    double = fit_adaptive(features, table, codes, np.float64).model.probabilities(queries)
    assert 0 < np.abs(single - double).max() < 2e-3


@pytest.mark.usefixtures("small_leaves")
@pytest.mark.parametrize("judged_rows", [300, 20_000])
def test_local_fits_are_accurate_and_calibrated_on_new_rows(monkeypatch, judged_rows):
    monkeypatch.setattr(model, "JUDGED_ROWS", judged_rows)
    _, table, codes = problem(3000)
    fitted = fit_adaptive(
        FeatureMap.learn(table[:1000], np.zeros(4, bool)), table[:1000], codes[:1000]
    ).model
    found = fitted.probabilities(table[1000:])
    accuracy = np.mean(found.argmax(axis=1) == codes[1000:])
    assert len(fitted.blend.leaves) == 8
    assert accuracy > 0.7
    assert found.max(axis=1).mean() == pytest.approx(accuracy, abs=0.05)


@pytest.mark.usefixtures("small_leaves")
def test_predicting_in_blocks_changes_nothing(monkeypatch):
    features, table, codes = problem(601)
    fitted = fit_adaptive(features, table, codes).model
    whole = fitted.probabilities(table)
    monkeypatch.setattr(model, "_QUERY_VALUES", 256 * 7)
    np.testing.assert_allclose(fitted.probabilities(table), whole, atol=1e-6)


def test_the_sample_has_each_class_in_proportion():
    codes = np.repeat([0, 1, 2], [900, 90, 10])
    sample = stratified_sample(codes, 100)
    assert len(set(sample)) == 100
    assert np.bincount(codes[sample]).tolist() == [90, 9, 1]


@pytest.mark.parametrize("shape", [(600, 4, 2), (50, 3000, 2), (1600, 3, 100)], ids=repr)
def test_the_memory_estimate_covers_the_peak(shape):
    tracemalloc.start()
    features, table, codes = problem(*shape)
    fit_adaptive(features, table, codes)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    size = Shape(*table.shape, table.shape[1], shape[2])
    assert peak < cost_of(AdaptiveKernelClassifier(), size).bytes < 5 * peak
