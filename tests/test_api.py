import numpy as np
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB

import rsclf
from tests.helpers import blobs

pytestmark = pytest.mark.usefixtures("no_report")
QUICK = {"repeats": 1, "folds": 5, "jobs": 1, "offline": True}


def test_estimator_objects_and_datasets(tmp_path):
    class AlwaysZero(rsclf.ReciprocalSigmoidClassifier):
        def predict(self, X):
            return np.zeros(len(X), dtype=int)

    X, y = blobs()
    model = rsclf.ReciprocalSigmoidClassifier(order=2)
    methods = [model, GaussianNB(), {"subclass": AlwaysZero(), "named": "majority"}]
    run = rsclf.run_benchmark(
        datasets=rsclf.Dataset("mine", X, y), methods=methods, out=tmp_path, **QUICK
    )
    means = run.summary.set_index("method")["mean"]
    assert set(means.index) == {"ReciprocalSigmoidClassifier", "GaussianNB", "subclass", "named"}
    assert means["subclass"] == pytest.approx(1 / 3, abs=1e-6)
    plain = cross_val_score(model, X, y, cv=run.splits("mine")).mean()
    assert means["ReciprocalSigmoidClassifier"] == pytest.approx(plain, abs=1e-6)
    assert not hasattr(model, "classes_")
    assert rsclf.load_run(tmp_path).folds.equals(run.folds)


def test_a_class_missing_from_a_training_fold_does_not_shift_the_labels(tmp_path):
    y = np.array(["b"] * 10 + ["c"] * 10 + ["a"])
    X = (y == "c")[:, None] + 0.01 * np.arange(21)[:, None]
    methods = {"ours": rsclf.PolynomialClassifier(order=1), "glm": "glm", "knn": "knn"}
    run = rsclf.run_benchmark(
        datasets=rsclf.Dataset("rare", X, y), methods=methods, out=tmp_path, **QUICK
    )
    assert run.folds.groupby("method").correct.sum().tolist() == [20] * 3


def test_strict_raises_after_saving(tmp_path):
    config = {"datasets": ["iris", "pima"], "methods": ["glm"]}
    with pytest.raises(rsclf.RsclfError, match="skipped"):
        rsclf.run_benchmark(config, out=tmp_path, strict=True, **QUICK)
    assert len(rsclf.load_run(tmp_path).summary) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"repeat": 2}, "repeats"),
        ({"methods": [GaussianNB(), GaussianNB()]}, "Two methods are called"),
        ({"methods": []}, "empty"),
        ({"datasets": [3.5]}, "not a data set"),
    ],
)
def test_bad_arguments_are_explained(tmp_path, arguments, message):
    with pytest.raises(rsclf.RsclfError, match=message):
        rsclf.run_benchmark(out=tmp_path, offline=True, **arguments)
