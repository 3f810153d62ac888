import mpmath
import numpy as np
import pytest

from rsclf import PolynomialClassifier, ReciprocalSigmoidClassifier
from rsclf.flags import Flag
from rsclf.numerics import arrays, ridge_problem
from rsclf.numerics.expansions import expand, reciprocal_sigmoid
from rsclf.numerics.ridge import fit_ridge
from rsclf.numerics.ridge_problem import RidgeProblem
from tests.helpers import blobs


def fit(P, Y, b, weights=None):
    problem = RidgeProblem(lambda rows, _: P[rows], P.shape[1], Y, b, weights=weights)
    return fit_ridge(problem, np.arange(len(P)), [P.shape[1]])[0]


def exact_scores(P, y, b, test):
    """In the dual form, which is the smaller one here, with 80 digits."""
    with mpmath.workdps(80):
        A, T = mpmath.matrix(P.tolist()), mpmath.matrix(test.tolist())
        dual = mpmath.lu_solve(A * A.T + b * mpmath.eye(len(P)), mpmath.matrix(y.tolist()))
        return np.array((T * (A.T * dual)).tolist(), dtype=float)


pytestmark = pytest.mark.usefixtures("soon_wide")


@pytest.mark.parametrize(("n_features", "order"), [(3, 2), (4, 7), (8, 6), (12, 7), (40, 4)])
def test_matches_high_precision_arithmetic(n_features, order):
    X, y = blobs(40, n_features, 2)
    X[1] = X[0]  # with another label
    P, Y = expand(reciprocal_sigmoid(X), "rm2", order), 2.0 * y[:30, None] - 1
    found = fit(P[:30], Y, 1e-4)
    assert not found.flags
    expected = exact_scores(P[:30], Y, 1e-4, P[30:])
    np.testing.assert_allclose(P[30:] @ found.coefficients, expected, atol=1e-6)


def test_the_papers_xor_example():
    """Appendix A.2 prints no outputs, so they come from its formula, with a pseudoinverse."""
    X, y = np.array([[0.0, 0], [0, 1], [1, 1], [1, 0]]), [0, 1, 0, 1]
    model = ReciprocalSigmoidClassifier(order=2, rho=0.05, alpha=0, scaling=None).fit(X, y)
    a, b = (1 + np.exp(-np.vstack([X, 0.95 * X, 1.05 * X]))).T
    P = np.column_stack([np.ones(12), a, b, a**2, b**2, a * (a + b), b * (a + b)])
    expected = P[:4] @ np.linalg.pinv(P, rcond=1e-12) @ np.tile(y, 3)
    np.testing.assert_allclose((model.decision_function(X) + 1) / 2, expected, atol=1e-8)
    assert model.predict(X).tolist() == y
    assert model._flags == {Flag.RANK_DEFICIENT}


@pytest.mark.parametrize("shape", [(30, 8), (8, 30), (8, 300)])
def test_without_ridge_the_solution_has_least_norm(shape):
    random = np.random.RandomState(0)
    P, Y = random.randn(*shape), random.randn(shape[0], 2)
    P[:, 1], P[1] = P[:, 0], P[0]
    P[1, 1] = P[0, 0]
    found = fit(P, Y, 0.0)
    np.testing.assert_allclose(found.coefficients, np.linalg.pinv(P, 1e-12) @ Y, atol=1e-10)
    assert found.flags == {Flag.RANK_DEFICIENT}


def test_blocks_of_rows_equal_one_factorisation(monkeypatch):
    X, y = blobs(700)
    whole = PolynomialClassifier(rho=0.1).fit(X, y)
    monkeypatch.setattr(arrays, "_BLOCK_VALUES", 16)
    np.testing.assert_allclose(
        PolynomialClassifier(rho=0.1).fit(X, y).coef_, whole.coef_, atol=1e-8
    )


def test_reducing_a_wide_problem_changes_nothing(monkeypatch):
    X, y = blobs(30, 60)
    weights = 1.0 + np.arange(30) % 3
    reduced = ReciprocalSigmoidClassifier(rho=0.2).fit(X, y, weights).decision_function(1 - X)
    monkeypatch.setattr(ridge_problem, "_MAX_WIDE_TERMS", 0)
    plain = ReciprocalSigmoidClassifier(rho=0.2).fit(X, y, weights).decision_function(1 - X)
    np.testing.assert_allclose(reduced, plain, atol=1e-6)
