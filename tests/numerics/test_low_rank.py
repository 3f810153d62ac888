"""Kernel ridge on a low-rank factor, against the same problem on the whole matrix."""

import numpy as np
import pytest

from rsclf import ReciprocalSigmoidKernelClassifier as KernelClassifier
from rsclf.errors import TooLargeError
from rsclf.flags import Flag
from rsclf.numerics import kernel_cv, kernel_ridge
from rsclf.numerics.kernel_ridge import LARGE, KernelProblem, Points, fit_at_low_rank
from rsclf.numerics.low_rank import pivoted_cholesky
from rsclf.support.threads import blas_threads
from tests.helpers import assert_shortcut_equals_refit, holdouts_for


def table(n_rows, n_causes=4, n_columns=24, noise=0.0):
    """Columns that repeat a few causes, so that the rank is far below the number of terms."""
    random = np.random.RandomState(0)
    causes = random.rand(n_rows, n_causes)
    score = causes[:, 0] * causes[:, 1] + noise * random.randn(n_rows)
    return causes[:, np.arange(n_columns) % n_causes], np.digitize(score, [0.1, 0.3])


def problem_of(X, y, degree=3, ridge=1.0, weights=None):
    return KernelProblem.of(1 + np.exp(-X), np.eye(3)[y], degree, ridge, weights)


def on_the_whole_matrix(problem, train, test):
    return kernel_ridge.factorise(problem.take(train), 1)[1].scores(problem.points.take(test))


def factor_of(points, most_rank, asked=None):
    def kernel(rows, columns):
        if asked is not None and isinstance(columns, slice):
            asked.extend(rows)
        return points.take(rows).kernel(points.take(columns))

    return pivoted_cholesky(kernel, len(points.directions), 1e-12, most_rank)


@pytest.fixture
def small_is_large(monkeypatch):
    monkeypatch.setattr(kernel_ridge, "LARGE", 1)


def test_the_factor_has_the_true_rank_and_gives_the_matrix():
    points = Points.of(np.random.RandomState(0).randn(700, 8), 3)
    F, pivots, error = factor_of(points, most_rank=350)
    assert len(F) == 165  # the monomials in 8 variables, up to degree 3
    np.testing.assert_allclose(F.T @ F, points.kernel(points), atol=1e-12)
    np.testing.assert_allclose(np.tril(F[:, pivots], -1), 0, atol=1e-10)
    assert error < 1e-13
    assert factor_of(points, most_rank=164) is None


def test_a_high_rank_is_given_up_early():
    asked = []
    assert factor_of(Points.of(np.random.RandomState(0).randn(2000, 30), 9), 1000, asked) is None
    assert len(asked) < 700


@pytest.mark.parametrize("n_rows", [LARGE - 1, LARGE])
def test_both_sides_of_the_size_give_the_scores_of_the_whole_matrix(n_rows):
    problem, holdouts = problem_of(*table(n_rows), ridge=10.0), holdouts_for(n_rows, repeats=1)
    assert (fit_at_low_rank(problem) is not None) == (n_rows == LARGE)
    results = {r.holdout: r for r in kernel_cv.cross_validate_kernel_ridge(problem, holdouts)}
    split, rows = holdouts[0], np.arange(n_rows)
    assert len(results) == len(holdouts) and not results[split].flags
    expected = on_the_whole_matrix(problem, split.train, split.test)
    np.testing.assert_allclose(results[split].scores[0].T, expected, atol=1e-6)
    fitted = kernel_ridge.fit_kernel_ridge(problem, rows).scores(problem.points)
    np.testing.assert_allclose(fitted, on_the_whole_matrix(problem, rows, rows), atol=1e-6)


def test_weights_and_rows_unlike_any_trained_on(small_is_large):
    X, y = table(600)
    X[-20:] = np.random.RandomState(1).rand(20, 24)
    problem = problem_of(X, y, ridge=10.0, weights=np.random.RandomState(2).randint(4, size=600))
    train, test = np.arange(550), np.arange(550, 600)
    scores = fit_at_low_rank(problem.take(train)).model.scores(problem.points.take(test))
    np.testing.assert_allclose(scores, on_the_whole_matrix(problem, train, test), atol=1e-6)


def test_the_folds_equal_refits_and_form_no_matrix(small_is_large, monkeypatch):
    for module in (kernel_ridge, kernel_cv):
        monkeypatch.setattr(module, "factorise", None)
    model = KernelClassifier(alpha=10.0, class_weight="balanced", scaling=None)
    assert not assert_shortcut_equals_refit(model, *table(600), holdouts_for(600), atol=1e-6)


def test_a_close_call_is_refitted(small_is_large, monkeypatch):
    refit, refitted = kernel_cv._refit, []
    monkeypatch.setattr(kernel_cv, "_refit", lambda *a: refitted.append(a[1]) or refit(*a))
    X, y = table(600)
    tied = KernelProblem.of(1 + np.exp(-X), np.eye(3)[y][:, [0, 0]], 3, 10.0)
    holdouts = holdouts_for(600, repeats=1)
    assert fit_at_low_rank(tied)
    list(kernel_cv.cross_validate_kernel_ridge(tied, holdouts))
    assert refitted == holdouts


def test_a_floored_result_keeps_its_flag_and_stays_within_the_gates_tolerance():
    X, y = table(2 * LARGE, noise=0.05)
    train, test = np.arange(2 * LARGE).reshape(2, -1)
    problem = problem_of(X, y, degree=6, ridge=1e-4)
    model = fit_at_low_rank(problem.take(train)).model
    assert model.flags == {Flag.RIDGE_FLOOR}
    scores = model.scores(problem.points.take(test)), on_the_whole_matrix(problem, train, test)
    ours, plain = (np.mean(one.argmax(axis=1) == y[test]) for one in scores)
    assert plain > 0.7 and ours == pytest.approx(plain, abs=0.01)


def test_a_factor_that_could_change_predictions_is_a_flagged_last_resort(
    small_is_large, monkeypatch
):
    problem = problem_of(*table(600, noise=0.2), ridge=1e-3)
    assert not kernel_ridge.factorise(problem, 1)[1].flags
    assert fit_at_low_rank(problem) is None
    monkeypatch.setattr(kernel_ridge, "available_memory", lambda: 4 * 600**2)
    assert fit_at_low_rank(problem).model.flags == {Flag.ROUND_OFF}


def test_a_high_rank_without_room_is_refused(small_is_large, monkeypatch):
    monkeypatch.setattr(kernel_ridge, "available_memory", lambda: 4 * 600**2)
    with pytest.raises(TooLargeError, match="600 rows, which is not of low rank"):
        KernelClassifier().fit(*table(600, n_causes=24))


def test_a_huge_table_is_tried_on_a_sample_first(monkeypatch):
    sizes = []

    def spy(kernel, n_rows, **limits):
        sizes.append(n_rows)
        return pivoted_cholesky(kernel, n_rows, **limits)

    monkeypatch.setattr(kernel_ridge, "pivoted_cholesky", spy)
    monkeypatch.setattr(kernel_ridge, "available_memory", lambda: 5e6)
    assert fit_at_low_rank(problem_of(*table(LARGE, n_causes=24))) is None
    assert len(sizes) == 1 and sizes[0] < LARGE / 6
    assert fit_at_low_rank(problem_of(*table(LARGE)))
    assert sizes[1:] == [sizes[0], LARGE]


def test_a_fit_repeats_exactly_on_any_number_of_threads():
    X, y = table(LARGE)
    duals = []
    for threads in (1, 3):
        with blas_threads(threads):
            duals.append(KernelClassifier(alpha=10.0).fit(X, y)._model.dual)
    np.testing.assert_array_equal(*duals)
