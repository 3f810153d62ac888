import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from rsclf import LogisticGLMClassifier, load_dataset
from rsclf.flags import Flag
from rsclf.methods.preprocessing import Paper
from rsclf.numerics.logistic import newton_steps
from tests.helpers import assert_shortcut_equals_refit, blobs, holdouts_for


@pytest.mark.parametrize("units", [1.0, 1e7])
def test_converged_fits_equal_scikit_learns(units):
    X, y = blobs(300)
    scale = np.array([units, 1, 1 / units, 1])
    model = LogisticGLMClassifier(scaling=None).fit(X * scale, y)
    assert not model._flags
    for label in range(3):
        peer = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12).fit(X, y == label)
        np.testing.assert_allclose(model.coef_[label] * scale, peer.coef_[0], atol=1e-7)
        np.testing.assert_allclose(model.intercept_[label], peer.intercept_[0], atol=1e-7)


def test_duplicated_columns_share_their_coefficient():
    X, y = blobs(200, 3, 2)
    single = LogisticGLMClassifier().fit(X, y)
    doubled = LogisticGLMClassifier().fit(np.column_stack([X, X[:, 0]]), y)
    np.testing.assert_allclose(doubled.coef_[0, [0, 3]], single.coef_[0, 0] / 2)


def test_a_singular_hessian_gets_the_step_of_least_norm():
    random = np.random.RandomState(0)
    roots = random.randn(4, 6, 6)
    roots[:2, :, 4:] = 0
    hessians = roots @ roots.transpose(0, 2, 1)
    descents = np.einsum("bij,bj->bi", roots, random.randn(4, 6))
    steps, singular = newton_steps(hessians, descents)
    expected = np.einsum("bij,bj->bi", np.linalg.pinv(hessians, 1e-12), descents)
    np.testing.assert_allclose(steps, expected, rtol=1e-7)
    assert singular.tolist() == [True, True, False, False]


def test_separable_data_reaches_the_cap():
    X, _ = blobs()
    model = LogisticGLMClassifier().fit(X, X[:, 0] > 0.5)
    assert (model._flags, model.n_iter_.tolist()) == ({Flag.ITERATION_CAP}, [20])
    assert model.score(X, X[:, 0] > 0.5) == 1


@pytest.mark.parametrize("rho", [None, 0.2])
@pytest.mark.parametrize("case", ["finite", "separable", "separable without one row", "wide"])
def test_batch_and_warm_start_equal_a_fit_from_zero(case, rho):
    X, y = blobs(40, 45) if case == "wide" else blobs(150)
    if case.startswith("separable"):
        y = (X[:, 0] > 0.5).astype(int)
        y[X[:, 0].argmax()] = case == "separable"
    model = LogisticGLMClassifier(rho=rho, scaling=None)
    flags = assert_shortcut_equals_refit(model, X, y, holdouts_for(len(X)), atol=1e-5)
    assert case != "finite" or not flags


def test_halved_steps_do_not_diverge_on_thyroid(mirror):
    data = load_dataset("thyroid", mirror=mirror)
    problem, split = Paper().applied(data.packed()), data.splits[0]
    X, y = problem.values, problem.codes
    model = LogisticGLMClassifier(scaling=None).fit(X[split.train], y[split.train])
    assert model.score(X[split.test], y[split.test]) > 0.94
