import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import rsclf
from rsclf.errors import TooLargeError
from rsclf.estimators.polynomial import BaggedPolynomialClassifier
from rsclf.estimators.stretchy import LassoClassifier
from tests.helpers import blobs

LEAST_SQUARES = [
    rsclf.ReciprocalSigmoidClassifier(),
    rsclf.ReciprocalSigmoidClassifier(rho=0.1),
    rsclf.ReciprocalSigmoidKernelClassifier(),
    rsclf.PolynomialClassifier(),
    rsclf.StretchyClassifier(),
    rsclf.StretchyClassifier(solver="exact"),
]
ALL = [
    *LEAST_SQUARES,
    rsclf.StretchyClassifier(scaling="exponential"),
    LassoClassifier(),
    rsclf.LogisticGLMClassifier(),
    rsclf.ReciprocalSigmoidClassifierCV(),
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("model", ALL, ids=repr)
def test_scikit_learns_checks(model):
    results = check_estimator(model, on_fail=None)
    assert [one["check_name"] for one in results if one["status"] == "failed"] == []
    assert len(results) > 50


@pytest.mark.filterwarnings("ignore:.*ill-conditioned")
@pytest.mark.parametrize("model", ALL, ids=repr)
def test_in_a_search_on_a_data_frame_with_string_labels(model):
    data = rsclf.load_dataset("iris")
    pipeline = make_pipeline(SimpleImputer().set_output(transform="pandas"), model)
    grid = {f"{pipeline.steps[-1][0]}__scaling": ["minmax", "maxabs"]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(data.X, data.y)
    copy = pickle.loads(pickle.dumps(search))
    assert (copy.predict(data.X) == data.y).mean() > 0.8
    assert copy.decision_function(data.X).shape == (150, 3)


@pytest.mark.parametrize("load", [load_wine, load_breast_cancer])
def test_the_defaults_work_on_raw_data(load):
    scores = cross_val_score(rsclf.ReciprocalSigmoidClassifier(), *load(return_X_y=True), cv=10)
    assert scores.mean() > 0.93


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("model", [*LEAST_SQUARES, rsclf.LogisticGLMClassifier()], ids=repr)
def test_scores_stay_finite_far_outside_the_training_range(model):
    far = np.array([[-1e300, 0, 0, 0], [1e300, -1e300, 5, 0], [-800, -800, -800, -800]])
    assert np.isfinite(clone(model).fit(*blobs()).decision_function(far)).all()


@pytest.mark.parametrize("model", LEAST_SQUARES, ids=repr)
def test_class_weight_is_sample_weight_and_zero_weight_is_absence(model):
    X, y = blobs()
    by_class = clone(model).set_params(class_weight={0: 4.0}).fit(X, y)
    weights = np.append(np.where(y == 0, 4.0, 1.0), 0.0)
    by_row = clone(model).fit(np.vstack([X, [-1e6] * 4]), np.append(y, 0), weights)
    np.testing.assert_allclose(by_class.decision_function(X), by_row.decision_function(X))


def test_scaling_space_is_three_copies_even_at_rho_zero():
    X, y = blobs()
    for rho in (0, 0.3):
        copies = np.vstack([(1 - rho) * X, X, (1 + rho) * X])
        plain = rsclf.ReciprocalSigmoidClassifier(scaling=None).fit(copies, np.tile(y, 3))
        model = rsclf.ReciprocalSigmoidClassifier(rho=rho, scaling=None).fit(X, y)
        np.testing.assert_allclose(
            model.decision_function(X), plain.decision_function(X), atol=1e-8
        )


def test_bagging_is_the_mean_of_fits_on_bootstrap_samples():
    X, y = blobs(60, 2, 2)
    bagged = BaggedPolynomialClassifier(n_bags=5, scaling=None, random_state=3).fit(X, y)
    one = rsclf.PolynomialClassifier(expansion="full", alpha=0.1, scaling=None)
    samples = np.random.RandomState(3).randint(60, size=(5, 60))
    scores = [one.fit(X[rows], y[rows]).decision_function(X) for rows in samples]
    np.testing.assert_allclose(bagged.decision_function(X), np.mean(scores, axis=0))


@pytest.mark.parametrize(
    "params",
    [{"order": 0}, {"order": 2.5}, {"rho": 1}, {"alpha": -1}, {"alpha": np.nan}, {"scaling": "z"},
     {"class_weight": "even"}, {"class_weight": {7: 1}}, {"expansion": "all"}],
    ids=repr,
)  # fmt: skip
def test_a_bad_parameter_is_named(params):
    with pytest.raises(ValueError, match=next(iter(params))):
        rsclf.PolynomialClassifier(**params).fit(*blobs())


def test_a_model_too_large_for_memory_is_refused_with_its_size():
    with pytest.raises(TooLargeError, match=r"terms would need .*B of memory"):
        rsclf.PolynomialClassifier(expansion="full", order=9).fit(*blobs(60, 30))


def test_every_public_name_exists():
    assert all(getattr(rsclf, name).__name__ == name for name in rsclf.__all__)
    assert not hasattr(rsclf, "ScoringClassifier")
