from dataclasses import replace

import mpmath
import numpy as np
import pytest
from sklearn.base import clone

from rsclf import ReciprocalSigmoidKernelClassifier as KernelClassifier
from rsclf import load_dataset
from rsclf.flags import Flag
from rsclf.methods.preprocessing import Paper
from rsclf.numerics import kernel_cv, kernel_ridge
from rsclf.numerics.kernel_ridge import KernelProblem
from rsclf.planning.config import Config
from rsclf.planning.splits import make_splits
from rsclf.support.split import Split
from rsclf.support.threads import blas_threads
from tests.helpers import assert_shortcut_equals_refit, blobs, holdouts_for


@pytest.fixture
def all_are_large(monkeypatch):
    for module in (kernel_ridge, kernel_cv):
        monkeypatch.setattr(module, "LARGE", 1)
    # These tests are of the whole matrix.
    monkeypatch.setattr(kernel_ridge, "pivoted_cholesky", lambda *_, **__: None)


@pytest.fixture
def refits(monkeypatch):
    """The number of threads of each refit."""
    calls, fit = [], kernel_cv.fit_kernel_ridge
    monkeypatch.setattr(kernel_cv, "fit_kernel_ridge", lambda *a: calls.append(a[2]) or fit(*a))
    return calls


@pytest.fixture
def inverted(monkeypatch):
    """The precision of each inverse."""
    types, get = [], kernel_cv.get_lapack_funcs
    monkeypatch.setattr(
        kernel_cv,
        "get_lapack_funcs",
        lambda f, arrays: types.append(arrays[0].dtype) or get(f, arrays),
    )
    return types


def held_out_scores(problem, holdouts, threads=1):
    results = kernel_cv.cross_validate_kernel_ridge(problem, holdouts, threads)
    scores = {result.holdout: result.scores[0].T for result in results}
    return np.concatenate([scores[holdout] for holdout in holdouts])


def refitted_scores(problem, holdouts):
    fits = ((kernel_ridge.fit_kernel_ridge(problem, one.train), one.test) for one in holdouts)
    return np.concatenate([fit.scores(problem.points.take(test)) for fit, test in fits])


def as_a_problem(X, y, degree):
    return KernelProblem.of(1 + np.exp(-X), np.eye(y.max() + 1)[y], degree, 1e-4)


def paper_problem(name, mirror):
    data = load_dataset(name, mirror=mirror)
    return Paper().applied(replace(data, splits=make_splits(data, Config())[1]))


@pytest.mark.parametrize(("n_features", "degree", "n_rows"), [(5, 3, 30), (2, 2, 30), (12, 5, 25)])
def test_kernel_matrix_and_explicit_map_match_high_precision(n_features, degree, n_rows):
    X, y = blobs(n_rows + 8, n_features, 2)
    model = KernelClassifier(degree=degree, scaling=None).fit(X[:n_rows], y[:n_rows])
    with mpmath.workdps(60):
        phi = mpmath.matrix((1 + np.exp(-X)).tolist())
        K = (phi * phi.T).apply(lambda dot: (1 + dot) ** degree)
        system = K[:n_rows, :n_rows] + 1e-4 * mpmath.eye(n_rows)
        dual = mpmath.lu_solve(system, mpmath.matrix((2 * y[:n_rows] - 1).tolist()))
        expected = np.array((K[n_rows:, :n_rows] * dual).tolist(), dtype=float).ravel()
    np.testing.assert_allclose(model.decision_function(X[n_rows:]), expected, atol=1e-6)


@pytest.mark.parametrize("n_features", [2, 6])
@pytest.mark.parametrize("options", [{"scaling": None}, {"class_weight": "balanced"}])
def test_shortcut_equals_refit_with_duplicated_rows(n_features, options):
    X, y = blobs(80, n_features)
    X[40:50] = X[:10]
    flags = assert_shortcut_equals_refit(
        KernelClassifier(**options), X, y, holdouts_for(80), atol=1e-4
    )
    assert not flags


def test_one_inverse_serves_every_fold(monkeypatch):
    X, y = blobs(60, 6)
    monkeypatch.setattr(kernel_cv, "fit_kernel_ridge", None)
    assert_shortcut_equals_refit(KernelClassifier(scaling=None), X, y, holdouts_for(60))


@pytest.mark.parametrize("n_features", [60, 3000])
def test_a_huge_degree_is_floored_and_stays_finite(n_features):
    X, y = blobs(40, n_features)
    model = KernelClassifier(degree="n_features", scaling=None)
    flags = assert_shortcut_equals_refit(model, X, y, holdouts_for(40, repeats=1), atol=None)
    assert flags == {Flag.RIDGE_FLOOR}
    assert np.isfinite(model.fit(X, y).decision_function(X)).all()


def test_the_factor_is_that_of_the_whole_kernel_matrix():
    X, y = blobs(150, 6, 2)
    problem = KernelProblem.of(X, y[:, None] * 1.0, 3, 0.5)
    K = (1 + X @ X.T) ** 3
    scaled = (K + 0.5 * np.eye(150)) / np.sqrt(np.outer(K.diagonal(), K.diagonal()))
    L, model = kernel_ridge.factorise(problem, threads=1)
    np.testing.assert_allclose(np.tril(L), np.linalg.cholesky(scaled), atol=1e-10)
    expected = K @ np.linalg.inv(K + 0.5 * np.eye(150)) @ y
    np.testing.assert_allclose(model.scores(problem.points)[:, 0], expected, atol=1e-12)


def test_a_matrix_that_no_floor_makes_positive_definite_is_refused(monkeypatch):
    X, y = blobs(30, 6)
    monkeypatch.setattr(kernel_ridge.Points, "kernel", lambda a, b: -a.directions @ b.directions.T)
    with pytest.raises(ValueError, match="Scale the features"):
        KernelClassifier().fit(X, y)


def test_a_small_matrix_gives_the_same_bits_on_any_number_of_threads():
    X, y = blobs(300, 12)
    duals = []
    for threads in (1, 3):
        with blas_threads(threads):
            duals.append(KernelClassifier(degree="n_features").fit(X, y)._model.dual)
    np.testing.assert_array_equal(*duals)


def test_a_large_matrix_is_factorised_and_inverted_on_every_thread(monkeypatch, all_are_large):
    X, y = blobs(60, 6)
    asked = []
    for module in (kernel_ridge, kernel_cv):
        monkeypatch.setattr(module, "blas_threads", lambda n: asked.append(n) or blas_threads(n))
    with blas_threads(2):
        assert_shortcut_equals_refit(KernelClassifier(scaling=None), X, y, holdouts_for(60))
    assert asked[:2] == [2, 2]


def test_the_rows_of_a_fold_may_come_in_any_order():
    X, y = blobs(60, 6)
    folds = np.random.RandomState(0).permutation(60).reshape(6, 10)
    holdouts = [Split(60, (fold,)) for fold in folds]
    assert_shortcut_equals_refit(KernelClassifier(scaling=None), X, y, holdouts)


@pytest.mark.parametrize(("name", "degree"), [("bupa", "n_features"), ("votes", 3)])
def test_a_prediction_within_round_off_of_changing_is_refitted(
    mirror, monkeypatch, refits, name, degree
):
    # Without its flag, bupa has a close call in most folds.
    monkeypatch.setattr(kernel_ridge, "_MOST_NOISE", np.inf)
    problem = paper_problem(name, mirror)
    model = KernelClassifier(degree=degree, scaling=None)
    assert not assert_shortcut_equals_refit(
        model, problem.values, problem.codes, problem.splits, atol=None
    )
    assert refits


def test_a_close_call_does_not_depend_on_the_number_of_threads(all_are_large, refits):
    X, y = blobs(60, 6)
    problem, holdouts = as_a_problem(X, y, 2), holdouts_for(60)[:1]
    held_out_scores(problem, holdouts, threads=2)
    assert refits == [2]
    tied = replace(problem, targets=problem.targets[:, [0, 0]])
    held_out_scores(tied, holdouts, threads=2)
    assert refits == [2, 2, 1]


@pytest.mark.parametrize(
    ("name", "degree", "flags"),
    [
        ("bupa", 6, {Flag.ROUND_OFF}),
        ("bupa", 7, {Flag.RIDGE_FLOOR}),
        ("monks-1", 6, set()),
        ("heart", 3, set()),
    ],
)
def test_the_flag_says_whether_round_off_moves_the_scores(mirror, name, degree, flags):
    """The order of the rows changes nothing but the round-off."""
    table = paper_problem(name, mirror)
    X, y, queries = table.values[30:], table.codes[30:], table.values[:30]
    first = KernelClassifier(degree=degree, scaling=None).fit(X, y)
    second = clone(first).fit(X[::-1], y[::-1])
    moved = np.median(np.abs(first.decision_function(queries) - second.decision_function(queries)))
    assert first._flags == second._flags == flags
    assert (moved > 1e-4) == bool(flags)


@pytest.mark.parametrize("n_features", [2, 6])
def test_float32_adds_less_than_the_round_off_that_is_there(
    monkeypatch, all_are_large, inverted, refits, n_features
):
    X, y = blobs(600, n_features)
    # Sorted rows make the factor harder to invert.
    order = np.argsort(X[:, 0])
    problem, holdouts = as_a_problem(X[order], y[order], 12), holdouts_for(600, repeats=1)
    rounded = held_out_scores(problem, holdouts)
    monkeypatch.setattr(kernel_cv, "_LEAST_NOISE_FOR_FLOAT32", np.inf)
    unrounded = held_out_scores(problem, holdouts)
    assert (inverted, refits) == ([np.float32, np.float64], [])
    added = np.abs(rounded - unrounded)
    there = np.abs(unrounded - refitted_scores(problem, holdouts))
    assert np.median(added) < np.median(there) / 10
    assert added.max() < there.max()


@pytest.mark.parametrize(
    ("apart", "precisions"), [(0, ["float64"]), (1e-9, ["float32", "float64"])]
)
def test_twin_rows_get_the_inverse_in_float64(
    monkeypatch, all_are_large, inverted, apart, precisions
):
    X, y = blobs(200, 14)
    X[100:] = X[:100] + apart
    problem, holdouts = as_a_problem(X, y, 14), holdouts_for(200, repeats=1)
    scores = held_out_scores(problem, holdouts)
    assert inverted == precisions
    monkeypatch.setattr(kernel_cv, "_LEAST_NOISE_FOR_FLOAT32", np.inf)
    np.testing.assert_array_equal(scores, held_out_scores(problem, holdouts))


def test_an_unflagged_cell_keeps_to_float64(all_are_large, inverted):
    X, y = blobs(150, 6)
    model = KernelClassifier(degree=5, scaling=None)
    assert not assert_shortcut_equals_refit(model, X, y, holdouts_for(150), atol=1e-3)
    assert inverted == [np.float64]


@pytest.mark.parametrize("size", [1, 17, 150])
def test_rounding_in_place_and_taking_a_block_equal_the_plain_ways(size):
    A = np.asfortranarray(np.random.RandomState(0).randn(size, size))
    expected, rows = A.astype(np.float32), np.arange(0, size, 2)
    rounded = kernel_cv._to_float32(A)
    assert np.shares_memory(rounded, A)
    np.testing.assert_array_equal(rounded, expected)
    block = kernel_cv._lower_block(rounded, rows)
    np.testing.assert_array_equal(np.tril(block), np.tril(expected[np.ix_(rows, rows)]))
