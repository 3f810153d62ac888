import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline

import rsclf
from rsclf.data.in_memory import normalised
from rsclf.evaluation.evaluate import combine, evaluate
from rsclf.evaluation.notes import flags_of, notes_of, warnings_of
from rsclf.evaluation.task import Task
from rsclf.methods.method import Method
from rsclf.methods.spec import MethodSpec
from rsclf.metrics import METRICS, Totals
from rsclf.planning.config import Config
from rsclf.planning.splits import inner_splits, make_splits
from tests.helpers import blobs, outcome_of, plan_of, write_table

GRID = {"order": [1, 2, 3], "rho": [0, 0.3]}
SCORING = {"accuracy": "accuracy", "balanced-accuracy": "balanced_accuracy", "macro-f1": "f1_macro"}
TUNING = SCORING | {"roc-auc": "roc_auc", "log-loss": "neg_log_loss", "brier": "neg_brier_score"}
TUNING |= {"average-precision": "average_precision", "mcc": "matthews_corrcoef", "f1": "f1"}


def problem_of(dataset, **keys):
    _, splits = make_splits(dataset, Config(**{"folds": 4, "repeats": 1, **keys}))
    return replace(dataset, splits=splits, positive=dataset.position_of(None)).packed()


def setup_of(model, grid, preprocessing, **more):
    params = {"scaling": model.scaling} if hasattr(model, "scaling") else {}
    spec = MethodSpec(use=model, params=params, grid=grid, preprocessing=preprocessing)
    return Method("m", "m", "m", spec, **more)


def run_cell(problem, setup, parts=None):
    everything = [(range(len(problem.splits)), tuple(range(len(setup.candidates))))]
    results = [evaluate(problem, Task(setup, *part)) for part in parts or everything]
    return combine(setup, len(problem.splits), results)


def tuned(outcome):
    return [one.params for one in outcome.predictions.values()]


def classes(outcome):
    return np.concatenate([one.classes for one in outcome.predictions.values()])


def plain_nested_search(problem, setup, metric):
    steps = setup.preprocessing.steps(problem.X)
    pipeline = Pipeline([*steps, ("model", setup.estimator)])
    grid = [{f"model__{name}": [v] for name, v in one.items()} for one in setup.candidates]
    X, y, chosen, predicted = problem.X, problem.codes, [], []
    for split in problem.splits:
        train = split.train
        others = [s.test for s in problem.splits if s.repeat == split.repeat and s is not split]
        inner = [np.flatnonzero(np.isin(train, rows)) for rows in others]
        if len(inner) < 2:
            inner = [one.test for one in inner_splits(problem.take(train), None, 0)]
        cv = [(np.setdiff1d(np.arange(len(train)), fold), fold) for fold in inner]
        search = GridSearchCV(pipeline, grid, cv=cv, scoring=TUNING[metric], refit=first_best)
        search.fit(X.iloc[train], y[train])
        chosen.append(setup.candidates[search.best_index_])
        predicted.append(search.predict(X.iloc[split.test]))
    return chosen, np.concatenate(predicted)


def first_best(results):
    return int(np.argmax(results["mean_test_score"].round(12)))


@pytest.mark.parametrize(
    ("model", "grid", "preprocessing", "keys", "metric"),
    [
        (rsclf.ReciprocalSigmoidClassifier(scaling=None), GRID, "none", {"repeats": 2}, "accuracy"),
        (rsclf.ReciprocalSigmoidClassifier(), GRID, "train", {}, "macro-f1"),
        (
            rsclf.PolynomialClassifier(),
            {"alpha": [10, 1e-4]},
            "train",
            {"splits": "holdout"},
            "accuracy",
        ),
        (rsclf.ReciprocalSigmoidKernelClassifier(), {"alpha": [1e-4, 10]}, "train", {}, "accuracy"),
        (rsclf.LogisticGLMClassifier(scaling=None), {"rho": [0, 0.4]}, "none", {}, "accuracy"),
        (KNeighborsClassifier(), {"n_neighbors": [1, 9]}, "train", {}, "balanced-accuracy"),
        (KNeighborsClassifier(), {"n_neighbors": [1, 9]}, "none", {"folds": 2}, "accuracy"),
        (rsclf.ReciprocalSigmoidClassifier(), GRID, "train", {}, "roc-auc"),
        (rsclf.PolynomialClassifier(), {"order": [1, 3]}, "train", {}, "average-precision"),
        (rsclf.PolynomialClassifier(), {"order": [1, 3]}, "train", {}, "mcc"),
        (rsclf.LogisticGLMClassifier(), {"max_iter": [1, 20]}, "train", {}, "log-loss"),
        (KNeighborsClassifier(), {"n_neighbors": [1, 9]}, "none", {}, "brier"),
        (KNeighborsClassifier(), {"n_neighbors": [1, 9]}, "none", {}, "f1"),
    ],
)
def test_picks_what_a_plain_nested_search_picks(tmp_path, model, grid, preprocessing, keys, metric):
    table = write_table(tmp_path / "churn.csv", seed=3)
    dataset = rsclf.load_dataset(table, drop=[] if preprocessing == "train" else ["spend", "plan"])
    problem, setup = (
        problem_of(dataset, **keys),
        setup_of(model, grid, preprocessing, metric=metric),
    )
    chosen, predicted = plain_nested_search(problem, setup, metric)
    found = run_cell(problem, setup)
    assert tuned(found) == chosen
    np.testing.assert_array_equal(classes(found), predicted)


@pytest.mark.parametrize("keys", [{}, {"splits": "holdout"}])
def test_shuffling_an_outer_folds_labels_does_not_change_its_choice(keys):
    problem = problem_of(rsclf.load_dataset("iris"), **keys)
    setup = setup_of(rsclf.ReciprocalSigmoidClassifier(scaling=None), GRID, "none")
    before, others_moved = tuned(run_cell(problem, setup)), False
    for at, split in enumerate(problem.splits):
        codes = problem.codes.copy()
        codes[split.test] = np.random.RandomState(at).permutation(codes[split.test])
        after = tuned(run_cell(replace(problem, y=pd.Series(problem.classes[codes])), setup))
        assert after[at] == before[at]
        others_moved |= after != before
    assert others_moved == (len(problem.splits) > 1)


def test_dividing_a_cell_does_not_change_it():
    problem = problem_of(rsclf.load_dataset("wine"), repeats=2)
    setup = setup_of(rsclf.ReciprocalSigmoidClassifier(), GRID, "train")
    parts = [
        (splits, some) for some in [(1, 3, 5), (0, 2, 4)] for splits in [range(4, 8), range(4)]
    ]
    whole, divided = run_cell(problem, setup), run_cell(problem, setup, parts=parts)
    assert tuned(divided) == tuned(whole)
    np.testing.assert_array_equal(classes(divided), classes(whole))


def test_a_failed_candidate_is_left_out_and_named():
    problem = problem_of(rsclf.load_dataset("iris"))
    setup = setup_of(KNeighborsClassifier(), {"n_neighbors": [999, 3]}, "train")
    some = run_cell(problem, setup)
    assert {json.dumps(one) for one in tuned(some)} == {'{"n_neighbors": 3}'}
    assert flags_of(some, setup) == ["candidates-left-out"]
    assert "n_neighbors=999" in warnings_of(some, setup)[0]
    none = run_cell(problem, setup_of(KNeighborsClassifier(), {"n_neighbors": [999, 0]}, "train"))
    assert (none.status, none.reason[:32]) == ("failed", "Every setting in its grid failed")


def test_ill_conditioned_candidates_are_used_only_when_there_is_no_other():
    X, y = blobs(60, 12)
    X[:, 1:3] = 0
    problem = problem_of(normalised(rsclf.Dataset("flat", X, y)))
    model = rsclf.ReciprocalSigmoidClassifier(scaling=None)
    setup = setup_of(model, {"order": [1, 14]}, "none")
    some = run_cell(problem, setup, parts=[(range(4), (0,)), (range(4), (1,))])
    assert (flags_of(some, setup), tuned(some)) == (["candidates-left-out"], [{"order": 1}] * 4)
    setup = setup_of(model, {"order": [13, 14]}, "none")
    assert "ill-conditioned" in flags_of(run_cell(problem, setup), setup)


def test_a_choice_at_the_top_of_the_grid_is_flagged():
    setup = setup_of(rsclf.PolynomialClassifier(), {"order": [1, 2]}, "train")
    result = run_cell(problem_of(rsclf.load_dataset("iris")), setup)
    assert flags_of(result, setup) == ["grid-edge"]
    assert notes_of(result, setup) == [
        "Tuning chose the largest order offered, 2, in 4 of 4 folds."
    ]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("metric", SCORING)
def test_both_ways_of_scoring_equal_scikit_learns(metric):
    random = np.random.RandomState(0)
    true, predicted = random.randint(3, size=25), random.randint(4, size=(6, 25))
    scorer = metrics.get_scorer(SCORING[metric])
    expected = [scorer._score_func(true, one, **scorer._kwargs) for one in predicted]
    np.testing.assert_allclose(METRICS[metric].each(Totals.of(true, predicted, 5)), expected)
    exact = [float(METRICS[metric].exact_each(Totals.of(true, one, 5))[0]) for one in predicted]
    np.testing.assert_allclose(exact, expected)


def test_a_method_that_lacks_the_metric_is_tuned_for_accuracy_and_says_so():
    problem = problem_of(rsclf.load_dataset("wine"))
    plain = setup_of(rsclf.PolynomialClassifier(), {"order": [1, 2, 4]}, "train")
    setup = replace(plain, metric="log-loss")
    outcome = run_cell(problem, setup)
    assert tuned(outcome) == tuned(run_cell(problem, plain))
    assert "tuned for accuracy, because log loss cannot be" in notes_of(outcome, setup)[-1]


@pytest.mark.parametrize("model", [KNeighborsClassifier(), rsclf.PolynomialClassifier()], ids=repr)
def test_forward_splits_tune_forward_as_a_plain_search_does(model):
    X, y = blobs(120, 3, 2)
    grid = {"order": [1, 3]} if hasattr(model, "order") else {"n_neighbors": [1, 3]}
    entry = {"use": model, "grid": grid, "preprocessing": "none"}
    plan = plan_of(rsclf.Dataset("d", X, y), {"m": entry}, splits="forward", inner_folds=4)
    (cell,) = plan.results
    search = GridSearchCV(cell.method.estimator, grid, cv=TimeSeriesSplit(4), refit=first_best)
    expected = [search.fit(X[a], y[a]).predict(X[b]) for a, b in TimeSeriesSplit(3).split(X)]
    np.testing.assert_array_equal(classes(outcome_of(cell)), np.concatenate(expected))


def test_inner_folds_sets_the_inner_split(monkeypatch):
    sizes, fit = [], KNeighborsClassifier.fit
    monkeypatch.setattr(
        KNeighborsClassifier, "fit", lambda self, X, y: sizes.append(len(y)) or fit(self, X, y)
    )
    (cell,) = plan_of("iris", {"knn": {"grid": {"n_neighbors": [1, 3]}}}, inner_folds=2).results
    outcome_of(cell)
    assert sorted(sizes) == [50] * 12 + [100] * 6
