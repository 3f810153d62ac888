"""The one-factorisation shortcut must give what a separate fit for each fold gives."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rsclf import (
    LogisticGLMClassifier,
    PolynomialClassifier,
    ReciprocalSigmoidClassifier,
    ReciprocalSigmoidKernelClassifier,
)
from rsclf.estimators.fold_scoring import TrainingData
from rsclf.flags import Flag
from rsclf.numerics import arrays, basis, leave_out, ridge_cv
from rsclf.numerics.ridge_problem import RidgeProblem
from rsclf.support.split import Split
from tests.helpers import assert_shortcut_equals_refit, blobs, holdouts_for

ORDERS = [{"order": order} for order in (1, 2, 4)]


@pytest.fixture
def refits(monkeypatch):
    calls, fit_ridge = [], ridge_cv.fit_ridge
    monkeypatch.setattr(ridge_cv, "fit_ridge", lambda *args: calls.append(1) or fit_ridge(*args))
    return calls


def pairs_for(n_rows):
    folds = [holdout.test for holdout in holdouts_for(n_rows, repeats=1)]
    return [Split(n_rows, pair) for pair in combinations(folds, 2)]


@pytest.mark.parametrize("by_terms", [0, 1, 3])
@pytest.mark.parametrize("rho", [None, 0, 0.2])
@pytest.mark.parametrize("make_holdouts", [holdouts_for, pairs_for])
def test_both_forms_equal_a_refit(monkeypatch, refits, by_terms, rho, make_holdouts):
    monkeypatch.setattr(leave_out, "count_for_term_form", lambda *_: by_terms)
    model = ReciprocalSigmoidClassifier(rho=rho, scaling=None)
    assert not assert_shortcut_equals_refit(model, *blobs(), make_holdouts(90), ORDERS, atol=1e-8)
    assert not refits


@pytest.mark.parametrize("by_terms", [0, 3])
def test_folds_are_matched_by_their_rows(monkeypatch, refits, by_terms):
    monkeypatch.setattr(leave_out, "count_for_term_form", lambda *_: by_terms)
    pairs = [tuple(fold.copy() for fold in pair.parts) for pair in pairs_for(90) * 2]
    assert len(leave_out.LeftOut.of(pairs).folds) == 5
    model, holdouts = ReciprocalSigmoidClassifier(scaling=None), [Split(90, p) for p in pairs]
    assert not assert_shortcut_equals_refit(model, *blobs(), holdouts, ORDERS, atol=1e-8)
    assert not refits


@pytest.mark.parametrize("stored", [True, False])
def test_many_rows_in_blocks_and_crossed_repeats(monkeypatch, refits, stored):
    monkeypatch.setattr(arrays, "_BLOCK_VALUES", 64)
    monkeypatch.setattr(basis, "_FEWEST_FLOPS_TO_CROSS", 0)
    monkeypatch.setattr(basis, "MAX_STORED_VALUES", 2**24 * stored)
    model = ReciprocalSigmoidClassifier(rho=0.1, scaling=None, class_weight={0: 3.0})
    assert_shortcut_equals_refit(model, *blobs(900), holdouts_for(900, repeats=3), ORDERS)
    assert not refits


@pytest.mark.parametrize("n_features", [12, 70])
def test_more_terms_than_rows_some_of_them_twins(soon_wide, n_features):
    X, y = blobs(30, n_features)
    X[:10] = X[10:20]
    model = ReciprocalSigmoidClassifier(scaling=None)
    assert not assert_shortcut_equals_refit(model, X, y, holdouts_for(30), ORDERS, 1e-5)


def test_a_wide_problem_of_low_rank_is_flagged(soon_wide):
    X, y = blobs(40, 2)
    model = ReciprocalSigmoidClassifier(order=4, scaling=None).fit(np.tile(X, 30), y)
    assert model._flags == {Flag.ILL_CONDITIONED}


def test_a_fold_that_alone_holds_a_direction_is_refitted(refits):
    X, y = blobs()
    X[:, 0] = 0
    X[0, 0] = 1e3
    model = PolynomialClassifier(order=1, scaling=None)
    assert not assert_shortcut_equals_refit(model, X, y, holdouts_for(90), atol=1e-8)
    assert len(refits) == 2


def test_an_ill_conditioned_problem_is_refitted_and_flagged(refits):
    X, y = blobs(60, 12)
    X[:, 1] = X[:, 0]
    X[:, 2] = 0
    model, holdouts = ReciprocalSigmoidClassifier(order=12, scaling=None), holdouts_for(60)
    flags = assert_shortcut_equals_refit(model, X, y, holdouts, atol=None)
    assert flags == {Flag.ILL_CONDITIONED}
    assert len(refits) == len(holdouts)
    data, candidates = TrainingData(X, y, np.arange(3)), [{"order": 2}, {"order": 12}]
    in_a_grid = model._score_folds(data, holdouts, candidates, skip_ill_conditioned=True)
    assert {(one.models[0], one.scores is None) for one in in_a_grid} == {(0, False), (1, True)}


def test_a_size_that_every_fold_has_ruled_out_is_not_refitted(monkeypatch):
    holdouts, refitted = pairs_for(90), []

    def refit(problem, holdout, sizes, skip):
        """Every fit without the first fold is ill-conditioned."""
        refitted.append(holdout)
        is_sound = holdouts.index(holdout) >= 4
        yield arrays.HeldOutScores(holdout, sizes, np.zeros(1) if is_sound else None)

    monkeypatch.setattr(ridge_cv, "_refit", refit)
    monkeypatch.setattr(ridge_cv, "_shortcuts", lambda *_: ())
    X, y = blobs()
    problem = RidgeProblem(lambda rows, _: X[rows], X.shape[1], 1.0 * y[:, None], 1.0)
    for order, n_refits in (holdouts, 4), (holdouts[::-1], 10):
        refitted.clear()
        results = ridge_cv.cross_validate_ridge(problem, order, [2], skip_ill_conditioned=True)
        assert [result.holdout for result in results] == order
        assert refitted == order[:n_refits]


@pytest.mark.parametrize(
    "model",
    [ReciprocalSigmoidClassifier(), ReciprocalSigmoidKernelClassifier(), LogisticGLMClassifier()],
    ids=repr,
)
def test_an_exact_tie_goes_to_the_first_class(model):
    X, y = (np.arange(36) // 18)[:, None] * 1.0, np.arange(36) % 3
    holdouts = [Split(36, (np.arange(at, at + 3),)) for at in range(0, 36, 3)]
    assert_shortcut_equals_refit(model, X, y, holdouts)
    assert model.fit(X, y).predict(X).tolist() == [0] * 36


def test_a_far_test_row_neither_overflows_nor_taints_the_model():
    X, y = blobs()
    X[0, 0] = -1e9
    folds = [holdout.test for holdout in holdouts_for(90, repeats=1)]
    far = next(fold for fold in folds if 0 in fold)
    holdouts = [Split(90, (far, fold)) for fold in folds if fold is not far]
    assert not assert_shortcut_equals_refit(ReciprocalSigmoidClassifier(), X, y, holdouts)


@given(
    seed=st.integers(0, 10**6),
    n_rows=st.integers(12, 70),
    n_features=st.integers(1, 9),
    n_classes=st.integers(2, 5),
    order=st.integers(1, 6),
    rho=st.sampled_from([None, 0, 0.05, 0.45]),
    alpha=st.sampled_from([1e-4, 1e-4, 0.1]),
    scaling=st.sampled_from([None, None, "minmax", "maxabs"]),
    class_weight=st.sampled_from([None, None, "balanced"]),
    coarse=st.booleans(),
)
def test_hostile_problems(seed, n_rows, n_features, n_classes, coarse, **params):
    """Duplicated rows and columns, a constant column, and a class with a single row."""
    X, y = blobs(n_rows, n_features, n_classes, seed)
    X = np.column_stack([X, X[:, 0], np.ones(n_rows)])
    X[1::4] = X[::4][: len(X[1::4])]
    y[-1] = n_classes
    X = (2 * X).round() / 2 if coarse else X
    model = ReciprocalSigmoidClassifier(**params)
    assert_shortcut_equals_refit(model, X, y, holdouts_for(n_rows), atol=1e-3)


@pytest.mark.parametrize("duplicate", [False, True])
def test_without_ridge(duplicate):
    X, y = blobs(60, 2)
    X = np.column_stack([X, X[:, 0]]) if duplicate else X
    model = PolynomialClassifier(expansion="full", alpha=0, scaling=None)
    flags = assert_shortcut_equals_refit(model, X, y, holdouts_for(60))
    assert flags == ({Flag.RANK_DEFICIENT} if duplicate else set())
