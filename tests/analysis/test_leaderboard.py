from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import calibration_curve
from sklearn.metrics import confusion_matrix

from rsclf import run_benchmark
from rsclf.analysis import curves as error_curves
from rsclf.analysis.findings import Findings
from rsclf.analysis.guessing import score_from_class_counts
from rsclf.analysis.leaderboard import find_leaders
from rsclf.analysis.significance import LEVEL
from rsclf.analysis.within_dataset import PairTest
from rsclf.metrics import METRICS, OutputKind
from rsclf.runs.run import Run
from tests.report.synthetic import make_run

ROWS, FOLDS, REPEATS, METHODS = 200, 5, 2, 6
NO_GUESSER = SimpleNamespace(guessers=[])


def simulated_scores(random, lead):
    """Cross-validate nearest-mean classifiers, each on its own equally good feature."""
    true = np.arange(ROWS) % 2
    X = random.randn(METHODS, ROWS) + true
    X[0] += lead * true
    accuracies = []
    for _ in range(REPEATS):
        for test in random.permutation(ROWS).reshape(FOLDS, -1):
            train = np.setdiff1d(np.arange(ROWS), test, assume_unique=True)
            cut = sum(X[:, train[true[train] == c]].mean(axis=1) for c in (0, 1)) / 2
            accuracies.append(((X[:, test] > cut[:, None]) == true[test]).mean(axis=1))
    by_fold = np.transpose(accuracies)
    record = SimpleNamespace(name="x", repeats=REPEATS, folds=FOLDS, split_kind="stratified")
    record.mean_test_rows, record.mean_train_rows = len(test), len(train)
    return SimpleNamespace(
        run=SimpleNamespace(
            datasets={"x": record},
            manifest=SimpleNamespace(significance=True),
            truth=lambda _: None,
        ),
        metric="accuracy",
        direction=1,
        by_fold=lambda _, method: dict(enumerate(by_fold[method])),
        merit=lambda _, method: float(by_fold[method].mean()),
        best_first=lambda _: np.argsort(-by_fold.mean(axis=1)).tolist(),
    )


def test_a_method_that_is_as_good_as_any_is_rarely_called_worse():
    random, dropped = np.random.RandomState(0), []
    for _ in range(200):
        scores = simulated_scores(random, lead=0)
        leaders = find_leaders(scores, "x", PairTest(scores, "x"), NO_GUESSER)
        dropped.append(1 - len(leaders.tied) / METHODS)
    assert 0 < np.mean(dropped) <= LEVEL


def test_a_real_lead_is_found():
    scores = simulated_scores(np.random.RandomState(0), lead=3)
    assert find_leaders(scores, "x", PairTest(scores, "x"), NO_GUESSER).tied == [0]


def test_a_wide_gap_that_never_varies_is_shown_in_five_folds(tmp_path):
    errors = {"x": {"perfect": 0, "guess": "one class"}}
    run = make_run(tmp_path, errors, datasets={"x": {"repeats": 1}}, metric="balanced-accuracy")
    assert Findings(run).leaders["x"].tied == ["perfect"]


@pytest.fixture(scope="module", params=[(90, 30), (60, 30, 15)])
def real(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("real")
    true = np.repeat(range(len(request.param)), request.param)
    feature = true + 0.3 * np.random.RandomState(0).randn(len(true))
    pd.DataFrame({"feature": feature, "class": true}).to_csv(folder / "x.csv", index=False)
    options = {"repeats": 1, "folds": 3, "jobs": 1, "out": folder / "run", "format": "csv"}
    # Class 1 is the cheapest to give every row, although it is not the commonest.
    (folder / "costs.csv").write_text(",0,1,2\n0,0,1,2\n1,9,0,9\n2,3,1,0\n")
    options["costs"] = folder / "costs.csv"
    run_benchmark(datasets=[folder / "x.csv"], methods=["majority", "logistic"], **options)
    return Run(folder / "run"), "x"


@pytest.mark.parametrize("metric", METRICS)
def test_the_class_counts_tell_what_majority_scores(real, metric):
    run, name = real
    findings = Findings(run, metric=metric)
    ran = float(findings.scores.mean(name, "majority"))
    assert score_from_class_counts(findings.scores, name) == pytest.approx(ran, abs=1e-6)
    assert findings.guessing[name].score == ran
    assert findings.guessing[name].is_passed_by("logistic")
    assert not findings.guessing[name].is_passed_by("majority")


def test_the_areas_under_the_curves_are_the_metrics(real):
    run, name = real
    for method in run.methods:
        curves = error_curves.curves_of(run, name, method)
        heights = {"roc-auc": curves.true_positive_rates, "average-precision": curves.precisions}
        for metric, height in heights.items():
            expected = float(Findings(run, metric=metric).scores.mean(name, method))
            assert np.trapezoid(height, error_curves.GRID) == pytest.approx(expected, abs=2e-3)


def test_calibration_and_confusion_equal_scikit_learns(tmp_path):
    run = make_run(tmp_path, {"x": {"a": 20}}, answers={"a": OutputKind.PROBABILITIES})
    folds = run.fold_predictions("x", "a", with_scores=True)
    true = np.concatenate([true for _, true, _ in folds])
    predicted = np.concatenate([one.classes for *_, one in folds])
    given = np.concatenate([one.scores[1] for *_, one in folds])
    shares, means = calibration_curve(true[:100], given[:100], n_bins=10, strategy="quantile")
    assert np.allclose(error_curves.curves_of(run, "x", "a").calibration, (means, shares))
    matrix = error_curves.confusion_matrix(run, "x", "a")
    assert np.array_equal(matrix, confusion_matrix(true, predicted))
