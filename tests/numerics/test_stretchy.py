import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.linear_model import Lasso, Ridge
from sklearn.preprocessing import PolynomialFeatures

from rsclf import StretchyClassifier
from rsclf.estimators.stretchy import LassoClassifier
from rsclf.numerics.stretchy import left_form, right_form, stretchy_closed_form, stretchy_exact
from tests.helpers import blobs


def problem(n_rows, n_terms):
    random = np.random.RandomState(0)
    return random.rand(n_rows, n_terms), np.sign(random.randn(n_rows)), 0.5 + random.rand(n_rows)


def test_the_example_by_hand():
    P, y = np.array([[1.0, 2, 3], [1, 3, 1]]), np.array([1.0, -1])
    alpha = stretchy_closed_form(P, y, np.ones(2), 1.5, 0.0)
    np.testing.assert_allclose(alpha, [-1 / 80, -159 / 280, 401 / 560])


@pytest.mark.parametrize("shape", [(30, 6), (6, 30)])
def test_k_of_two_is_weighted_ridge_and_the_forms_agree(shape):
    P, y, w = problem(*shape)
    ridge = Ridge(alpha=0.1, fit_intercept=False).fit(P, y, w).coef_
    np.testing.assert_allclose(stretchy_closed_form(P, y, w, 2, 0.1), ridge)
    np.testing.assert_allclose(stretchy_exact(P, y, w, 2, 0.1)[0], ridge)
    np.testing.assert_allclose(left_form(P, P**2, y, w, 0.1), right_form(P, P**2, y, w, 0.1))


def test_without_ridge_the_right_form_interpolates_and_the_left_is_unbiased():
    P, y, w = problem(6, 30)
    np.testing.assert_allclose(P @ stretchy_closed_form(P, y, w, 1.5, 0), y)
    np.testing.assert_allclose(stretchy_closed_form(P.T, P.T @ y, np.ones(30), 1.5, 0), y)


@pytest.mark.parametrize("shape", [(25, 5), (5, 12)])
@pytest.mark.parametrize("k", [1.1, 1.5, 3.0])
def test_the_exact_solver_minimises_the_primal(shape, k):
    P, y, w = problem(*shape)

    def primal(alpha):
        return 0.3 * np.linalg.norm(alpha, k) ** 2 + w @ (y - P @ alpha) ** 2

    alpha, converged = stretchy_exact(P, y, w, k, 0.3)
    general = minimize(primal, np.full(shape[1], 0.1), method="SLSQP", options={"ftol": 1e-14})
    assert converged
    assert general.fun - 1e-5 < primal(alpha) < general.fun + 1e-10


def test_only_the_exact_solver_reaches_the_least_norm():
    P, y, w = problem(8, 40)
    exact, closed = stretchy_exact(P, y, w, 1.3, 0)[0], stretchy_closed_form(P, y, w, 1.3, 0)
    np.testing.assert_allclose(P @ exact, y)
    assert np.linalg.norm(exact, 1.3) < 0.99 * np.linalg.norm(closed, 1.3)


def test_the_exact_solver_is_sparse_on_a_wide_problem():
    random = np.random.RandomState(0)
    y = np.arange(600) % 2
    X = random.randn(600, 1000)
    X[:, :10] += 1.2 * y[:, None]
    sparse, ridge = (
        StretchyClassifier(k=k, solver="exact", scaling="standard").fit(X[:100], y[:100])
        for k in (1.2, 2)
    )
    assert sparse.n_active_[0] < ridge.n_active_[0] / 3
    assert sparse.score(X[100:], y[100:]) > ridge.score(X[100:], y[100:])


def test_balanced_weights_are_half_for_a_class_and_half_for_the_rest():
    X, y = blobs()
    balanced = StretchyClassifier(class_weight="balanced").fit(X, y)
    by_hand = StretchyClassifier().fit(X, y == 0, np.where(y == 0, 90 / 60, 90 / 120))
    np.testing.assert_allclose(balanced.coef_[0], by_hand.coef_[0])


def test_the_closed_form_guards_its_assumptions():
    X, y = blobs()
    with pytest.raises(ValueError, match="not negative"):
        StretchyClassifier(scaling=None).fit(X - 1, y)
    with pytest.raises(ValueError, match="scaling must be one of"):
        StretchyClassifier(scaling="standard").fit(X, y)
    with pytest.warns(UserWarning, match="below k = 1.2"):
        StretchyClassifier(k=1.1).fit(X, y)
    z = (X - X.mean(axis=0)) / X.std(axis=0)
    by_hand = StretchyClassifier(scaling=None).fit(np.exp(-0.2 * z), y)
    np.testing.assert_allclose(StretchyClassifier(scaling="exp").fit(X, y).coef_, by_hand.coef_)


@pytest.mark.parametrize("a", [0.5, -0.3])
def test_the_exponential_scaling_is_learnt_from_the_training_rows(a):
    X, y = blobs(n_classes=2)
    Z = np.exp(a * (X - X[:60].mean(axis=0)) / X[:60].std(axis=0))
    model = StretchyClassifier(scaling="exponential", a=a).fit(X[:60], y[:60])
    plain = StretchyClassifier(scaling=None).fit(Z[:60], y[:60])
    np.testing.assert_allclose(model.decision_function(X[60:]), plain.decision_function(Z[60:]))


def test_the_lasso_is_scikit_learns_on_the_polynomial_terms():
    X, y = blobs(n_classes=2)
    terms, weights = PolynomialFeatures(2, include_bias=False).fit_transform(X), 1.0 + y
    plain = Lasso(alpha=0.01, tol=1e-12, max_iter=10**6).fit(terms, 2.0 * y - 1, weights)
    model = LassoClassifier(order=2, scaling=None).fit(X, y, weights)
    np.testing.assert_allclose(model.decision_function(X), plain.predict(terms), atol=5e-3)
    assert model.n_active_[0] == np.count_nonzero(plain.coef_) < terms.shape[1]
