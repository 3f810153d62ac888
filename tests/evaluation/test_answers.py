import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

import rsclf
from rsclf.estimators.base import NEVER
from rsclf.evaluation import predictor
from rsclf.metrics import OutputKind
from rsclf.planning import plan
from rsclf.support.stopwatch import Stopwatch
from tests.helpers import blobs, cells_of, outcome_of, plan_of, write_table

pytestmark = pytest.mark.usefixtures("no_report")
QUICK = {"repeats": 2, "folds": 4, "offline": True}


def with_a_lone_row(n_classes):
    """The first class has one row, so one fold is trained without it."""
    X, y = blobs(61, 3, n_classes - 1)
    y += 1
    y[0] = 0
    return rsclf.Dataset("lone", X, y)


@pytest.mark.parametrize("n_classes", [2, 3, 5])
@pytest.mark.parametrize("method", ["rm-invsig-s", "fp-invsig-3", "glm"])
def test_the_shortcuts_scores_are_a_plain_refits(method, n_classes):
    params = {"order": 2, "rho": 0.1} if method == "rm-invsig-s" else {}
    (cell,) = plan_of(with_a_lone_row(n_classes), {method: {"params": params}}, **QUICK).results
    setup, problem = cell.method, cell.dataset
    fast = outcome_of(cell).predictions
    plain = predictor._fit_by_fit(setup, problem, problem.splits, [{}], False, Stopwatch())
    for at, (_, _, expected) in enumerate(plain):
        assert fast[at].answer is expected.answer is not OutputKind.LABELS
        np.testing.assert_array_equal(fast[at].classes, expected.classes[0])
        np.testing.assert_allclose(fast[at].scores, expected.scores[0], atol=1e-6, rtol=1e-6)


@pytest.mark.parametrize("n_classes", [3, 4])
@pytest.mark.parametrize(("model", "absent"), [(LogisticRegression(), 0.0), (SVC(), NEVER)])
def test_a_class_that_training_lacks_scores_nothing_and_shifts_no_column(model, absent, n_classes):
    (cell,) = plan_of(with_a_lone_row(n_classes), model).results
    at = next(at for at, split in enumerate(cell.dataset.splits) if 0 in split.test)
    found = outcome_of(cell).predictions[at]
    assert (found.scores[0] == absent).all()
    assert (found.scores.argmax(axis=0) == found.classes).mean() > 0.9


def test_scores_that_are_no_probabilities_fail_the_method():
    class Overconfident(LogisticRegression):
        def predict_proba(self, X):
            return 2 * super().predict_proba(X)

    outcome = outcome_of(plan_of("iris", Overconfident()).results[0])
    assert (outcome.status, "do not sum to 1" in outcome.reason) == ("failed", True)


def test_a_runs_metrics_follow_from_its_predictions(tmp_path):
    table = write_table(tmp_path / "churn.csv", n_rows=61)
    methods = ["logistic", "svm-rbf", "majority"]
    run = rsclf.run_benchmark(datasets=table, methods=methods, out=tmp_path / "run", **QUICK)
    means = run.metrics.set_index(["method", "metric"])["mean"]
    rows = run.predictions("churn", "logistic")
    is_yes = rows.true == "yes"

    def mean_over(keys, function):
        return np.mean([function(part) for _, part in rows.assign(y=is_yes).groupby(keys)])

    expected = {
        "roc-auc": mean_over(["repeat", "fold"], lambda r: sk.roc_auc_score(r.y, r["p:yes"])),
        "log-loss": mean_over("repeat", lambda r: sk.log_loss(r.y, r["p:yes"])),
        "precision": mean_over("repeat", lambda r: sk.precision_score(r.y, r.predicted == "yes")),
    }
    assert means["logistic"][list(expected)].to_dict() == pytest.approx(expected, abs=1e-6)
    assert (len(means["logistic"]), len(means["svm-rbf"])) == (11, 9)
    assert means["majority", "roc-auc"] == 0.5
    assert run.predictions("churn", "majority")["p:yes"].between(0.45, 0.55).all()
    assert list(run.predictions("churn", "svm-rbf"))[-1] == "d:yes"


def test_positive_chooses_the_class(cli, tmp_path):
    write_table(tmp_path / "churn.csv", n_rows=61)
    arguments = ["bench", "-d", "churn.csv", "-m", "majority", "--metric", "recall", "--repeats", 1]
    recalls = []
    for flags in ([], ["--positive", "no"]):
        cli(*arguments, *flags)
        recalls += rsclf.load_run("results/custom").summary["mean"].tolist()
    assert recalls[0] < 0.5 < recalls[1]
    assert 'no class "maybe"' in cli(*arguments, "--positive", "maybe").stderr


@pytest.mark.parametrize("by_size", [False, True])
def test_dropping_the_scores_keeps_their_metrics(tmp_path, monkeypatch, by_size):
    def run(**options):
        return rsclf.run_benchmark(datasets="wine", methods="glm", out=tmp_path, **QUICK, **options)

    kept = run().metrics
    if by_size:
        monkeypatch.setattr(plan, "MOST_SCORE_BYTES", 1000)
    dropped = run(keep_scores=by_size)
    pd.testing.assert_frame_equal(dropped.metrics, kept)
    assert list(dropped.predictions("wine", "glm"))[-1] == "predicted"
    assert not (tmp_path / "scores.npz").exists()
    notes = cells_of(tmp_path)["wine", "glm"]["notes"]
    assert any("only their metrics are kept" in note for note in notes) == by_size


@pytest.mark.parametrize("method", ["svm-rbf", "svm-poly", "stretchy"])
@pytest.mark.parametrize("spread", [1, 0])
def test_labels_taken_from_decision_values_are_those_of_predict(method, spread):
    """With no spread, the features say nothing, so decision values can tie."""
    X, y = blobs(60, 3, 2)
    data = rsclf.Dataset("two", spread * X + (np.arange(60) // 2 % 2)[:, None], y)
    (cell,) = plan_of(data, method).results
    setup, problem = cell.method, cell.dataset
    found, table = outcome_of(cell).predictions, setup.table(problem)
    for at, split in enumerate(problem.splits):
        plain = setup.fit(problem, table, split.train, {}).predict(table.take(split.test, axis=0))
        assert problem.classes[found[at].classes].tolist() == plain.tolist()
