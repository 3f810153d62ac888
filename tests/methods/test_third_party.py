"""What scikit-learn's own cross-validation can run, rsclf runs with the same result."""

import random
import warnings

import numpy as np
import pandas as pd
import pytest
import sklearn
from catboost import CatBoostClassifier
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from imblearn.under_sampling import RandomUnderSampler
from lightgbm import LGBMClassifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import StackingClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    TunedThresholdClassifierCV,
    cross_val_predict,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from xgboost import XGBClassifier

import rsclf
from rsclf.methods.fitting import fit_third_party
from rsclf.methods.relabelled import Relabelled
from rsclf.support.failures import describe_warning
from rsclf.support.stopwatch import Stopwatch
from tests.helpers import blobs, classes_of, outcome_of, plan_of
from tests.models import Centroid

QUIET = {"iterations": 5, "verbose": 0, "allow_writing_files": False}
X, Y = blobs(90, 3, 2)
RARE = (Y == 1) & (np.arange(90) % 3 == 0)


def run(model, labels, *, features=X, groups=None, **entry):
    """Return the outcome of a model on the data as it is, and its splits."""
    data = rsclf.Dataset("d", pd.DataFrame(features).add_prefix("x"), labels, groups=groups)
    (cell,) = plan_of(data, {"m": {"use": model, "preprocessing": "raw", **entry}}).results
    outcome = outcome_of(cell)
    assert outcome.status == "ok", outcome.reason
    return outcome, [(split.train, split.test) for split in cell.dataset.splits]


def assert_same_probabilities(outcome, cv, plain):
    for (_, test), found in zip(cv, outcome.predictions.values(), strict=True):
        np.testing.assert_allclose(found.scores.T, plain[test], rtol=1e-6)


def fit(model, y):
    return fit_third_party(model, X, y, {}, rsclf.Dataset("d", X, y), 0, Stopwatch())


@pytest.mark.parametrize(("rare", "common"), [("fraud", "legit"), ("yes", "no"), (1, 2)])
def test_the_positive_class_is_numbered_one(rare, common):
    model = XGBClassifier(n_estimators=5, scale_pos_weight=20, n_jobs=1)
    outcome, cv = run(model, np.where(RARE, rare, common))
    plain = cross_val_predict(model, X, RARE.astype(int), cv=cv, method="predict_proba")
    assert_same_probabilities(outcome, cv, plain[:, ::-1] if rare < common else plain)


def test_numbering_leaves_the_classes_sorted_and_their_scores_in_step():
    labels = np.where(RARE, "fraud", "legit")
    for kind, scores in [(GaussianNB, "predict_proba"), (RidgeClassifier, "decision_function")]:
        turned = Relabelled(kind(), [("legit", 0), ("fraud", 1)]).fit(X, labels)
        plain = kind().fit(X, labels)
        assert turned.classes_.tolist() == ["fraud", "legit"]
        np.testing.assert_allclose(getattr(turned, scores)(X), getattr(plain, scores)(X))


def test_parameters_keyed_by_class_follow_the_numbering():
    def model(label):
        sampler = RandomUnderSampler(sampling_strategy={label: 5}, random_state=0)
        return make_sampling_pipeline(sampler, XGBClassifier(n_estimators=3, n_jobs=1))

    outcome, cv = run(model(1), RARE + 1)
    plain = cross_val_predict(model(0), X, RARE.astype(int), cv=cv, method="predict_proba")
    assert_same_probabilities(outcome, cv, plain)


@pytest.mark.parametrize(
    "model",
    [
        GridSearchCV(LogisticRegression(), {"class_weight": [None, {True: 3}]}, scoring="f1", cv=2),
        CatBoostClassifier(**QUIET, thread_count=1),
        XGBClassifier(n_estimators=3, n_jobs=1),
        LGBMClassifier(n_estimators=3, n_jobs=1, verbose=-1),
        StackingClassifier([("bayes", GaussianNB())], cv=2),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_model_gets_booleans_as_booleans(model):
    outcome, cv = run(model, RARE)
    assert outcome.warnings == []
    for (train, test), found in zip(cv, outcome.predictions.values(), strict=True):
        plain = sklearn.clone(model).fit(X[train], RARE[train]).predict_proba(X[test])
        np.testing.assert_allclose(found.scores.T, plain, rtol=1e-6)


@pytest.mark.parametrize(
    ("model", "grid"),
    [
        (CatBoostClassifier(**QUIET, thread_count=1), {"depth": [1, 4]}),
        (LGBMClassifier(n_estimators=3, min_child_samples=3, verbose=-1), {"max_bin": [3, 63]}),
        (make_pipeline(GaussianNB()), {"gaussiannb": [SVC()], "gaussiannb__C": [1e-3, 1]}),
    ],
    ids=["catboost", "lightgbm", "a step of the grid's own"],
)
def test_a_grid_may_name_a_parameter_that_get_params_does_not_list(model, grid):
    outcome, cv = run(model, Y, grid=grid)
    train, test = cv[0]
    inner = [(np.isin(train, rows), ~np.isin(train, rows)) for rows, _ in cv[1:]]
    search = GridSearchCV(model, grid, cv=[tuple(map(np.flatnonzero, pair)) for pair in inner])
    expected = search.fit(X[train], Y[train]).predict(X[test])
    np.testing.assert_array_equal(outcome.predictions[0].classes, expected)


def test_catboost_takes_named_categories():
    frame = pd.DataFrame({"size": X[:, 0], "plan": np.array(["a", "b"])[Y]})
    model = CatBoostClassifier(**QUIET, cat_features=["xplan"])
    outcome, cv = run(model, Y, features=frame)
    order = np.concatenate([test for _, test in cv])
    np.testing.assert_array_equal(classes_of(outcome), Y[order])


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    "model",
    [
        CalibratedClassifierCV(GaussianNB(), cv=GroupKFold(2)),
        TunedThresholdClassifierCV(GaussianNB(), cv=GroupKFold(2), thresholds=5),
        make_pipeline(GridSearchCV(GaussianNB(), {"var_smoothing": [1e-9, 1]}, cv=GroupKFold(2))),
    ],
    ids=lambda model: type(model).__name__,
)
def test_groups_reach_any_splitter_that_needs_them(model, routing):
    groups = np.arange(90) // 10
    with sklearn.config_context(enable_metadata_routing=routing):
        outcome, cv = run(model, Y, groups=groups)
    with sklearn.config_context(enable_metadata_routing=True):
        fits = [sklearn.clone(model).fit(X[rows], Y[rows], groups=groups[rows]) for rows, _ in cv]
    for fitted, (_, test), found in zip(fits, cv, outcome.predictions.values(), strict=True):
        np.testing.assert_allclose(found.scores.T, fitted.predict_proba(X[test]))


def test_a_failure_that_is_not_about_labels_is_raised():
    class Diverging(Centroid):
        def fit(self, X, y):
            raise ValueError("the loss is not finite")

    with pytest.raises(ValueError, match="not finite"):
        fit(Diverging(), np.array(["a", "b"])[Y])


@pytest.mark.parametrize("parent", [rsclf.BlendClassifier, rsclf.BoostedTreesClassifier])
@pytest.mark.parametrize(
    "wrap", [lambda model: model, make_pipeline], ids=["alone", "in a pipeline"]
)
def test_a_subclass_of_ours_gets_its_groups_and_the_order_of_time(parent, wrap):
    told = []

    class Mine(parent):
        def fit(self, X, y, **metadata):
            told.append(metadata)
            return super().fit(X, y, **metadata)

    groups = np.arange(90) // 10
    data = rsclf.Dataset("d", X, Y, groups=groups)
    (result,) = plan_of(data, {"m": wrap(Mine())}, splits="forward", folds=2).results
    assert outcome_of(result).status == "ok"
    # The first split is fitted once more, to learn whether the seed matters.
    splits = [result.dataset.splits[0], *result.dataset.splits]
    for metadata, split in zip(told, splits, strict=True):
        assert metadata["in_time_order"]
        np.testing.assert_array_equal(metadata["groups"], groups[split.train])


def test_a_subclass_whose_fit_takes_no_groups_still_runs():
    class Mine(rsclf.BoostedTreesClassifier):
        def fit(self, X, y):
            return super().fit(X, y)

    run(Mine(), Y, groups=np.arange(90) // 10)


@pytest.mark.parametrize(
    "needs_numbers", [lambda y: y.astype(int), np.bincount, lambda y: np.eye(2)[y]]
)
def test_a_model_that_needs_numbers_gets_them(needs_numbers):
    class Numeric(GaussianNB):
        def fit(self, X, y):
            needs_numbers(y)
            return super().fit(X, y)

    labels = np.array(["a", "b"], dtype=object)[Y]
    expected = GaussianNB().fit(X, labels).predict(X)
    assert fit(Numeric(), labels).predict(X).tolist() == expected.tolist()


@pytest.mark.parametrize(("asked", "used"), [(None, 1), (2, 2)])
def test_a_boosting_library_has_one_thread_unless_told_otherwise(asked, used):
    assert fit(LGBMClassifier(n_estimators=2, n_jobs=asked, verbose=-1), Y).n_jobs == used
    catboost = fit(CatBoostClassifier(**QUIET, thread_count=asked), Y)
    assert catboost.get_params()["thread_count"] == used


def test_the_callers_global_generators_are_put_back():
    random.seed(5)
    np.random.seed(5)
    fit(Centroid(), Y)
    assert random.random() == random.Random(5).random()
    assert np.random.rand() == np.random.RandomState(5).rand()


def test_a_warning_keeps_the_cause_at_the_end_of_its_traceback():
    search = GridSearchCV(GaussianNB(), {"var_smoothing": [1e-9]}, scoring="f1", cv=2)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        search.fit(X, np.array(["a", "b"])[Y])
    assert "pos_label=1 is not a valid label" in describe_warning(caught[0].message)
