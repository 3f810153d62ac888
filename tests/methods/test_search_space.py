import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from xgboost import XGBClassifier

import rsclf
from rsclf.evaluation import predictor
from rsclf.methods.catalogue import CATALOGUE
from rsclf.methods.search_space import drawn_candidates
from tests.helpers import blobs, outcome_of, plan_of

X, Y = blobs(120, 4, 3)
DATA = rsclf.Dataset("d", pd.DataFrame(X), Y)


@pytest.mark.parametrize(
    ("use", "model", "grid"),
    [
        (
            "svm-rbf",
            SVC(),
            {"C": {"log": [1, 1000]}, "gamma": {"uniform": [0.1, 2]}, "shrinking": [True, False]},
        ),
        ("svm-rbf", SVC(), {"C": [0.01, 1, 9], "gamma": [9, 1, 0.1]}),
        (
            "rm-invsig",
            rsclf.ReciprocalSigmoidClassifier(scaling=None),
            {"order": [3, 1, 2], "alpha": {"log": [1e-3, 10]}},
        ),
    ],
    ids=["ranges", "lists", "shortcut"],
)
def test_trials_equal_a_search_over_the_same_draws(use, model, grid, monkeypatch):
    if use == "rm-invsig":
        monkeypatch.delattr(predictor, "_fit_by_fit")
    entry = {"use": use, "grid": grid, "trials": 6, "preprocessing": "none"}
    (cell,) = plan_of(DATA, {"m": entry}, seed=3, folds=4).results
    outcome, splits = outcome_of(cell), cell.dataset.splits
    for at, split in enumerate(splits):
        tested = [np.isin(split.train, other.test) for other in splits if other is not split]
        cv = [(np.flatnonzero(~rows), np.flatnonzero(rows)) for rows in tested]
        draws = [{name: [v] for name, v in one.items()} for one in cell.method.candidates]
        search = GridSearchCV(model, draws, cv=cv)
        search.fit(X[split.train], Y[split.train])
        assert outcome.predictions[at].params == pytest.approx(search.best_params_)
        assert outcome.predictions[at].classes.tolist() == search.predict(X[split.test]).tolist()


@pytest.mark.parametrize(
    ("model", "name", "kind"),
    [
        (SVC(), "C", float),
        (SVC(), "gamma", float),
        (SVC(), "degree", int),
        (RandomForestClassifier(), "max_depth", int),
        (RandomForestClassifier(), "max_features", int),
        (make_pipeline(LogisticRegression(C="unset")), "logisticregression__C", float),
        (XGBClassifier(), "gamma", float),
        (XGBClassifier(), "n_estimators", int),
    ],
)
def test_a_range_is_of_whole_numbers_only_where_the_parameter_is(model, name, kind):
    _, *draws = drawn_candidates({name: {"uniform": [1, 9]}}, 5, 0, model, {})
    assert {type(draw[name]) for draw in draws} == {kind}


@pytest.mark.parametrize("seed", range(3))
def test_the_first_trial_is_the_default_and_the_rest_cover_the_range(seed):
    (cell,) = plan_of("iris", {"logistic": {"trials": 7}}, seed=seed).results
    first, *draws = cell.method.candidates
    assert first == {"C": LogisticRegression().C}
    assert sorted(np.floor(np.log10([draw["C"] for draw in draws]))) == [-3, -2, -1, 0, 1, 2]


@pytest.mark.parametrize("name", [name for name, entry in CATALOGUE.items() if entry.grid])
def test_every_tunable_method_has_a_wide_space_that_it_accepts(name):
    pytest.importorskip(CATALOGUE[name].estimator.partition(":")[0])
    (cell,) = plan_of("iris", {name: {"grid": "default", "trials": 20}}).results
    assert len(cell.method.candidates) >= 4
    for candidate in cell.method.candidates:
        model = cell.method.estimator.set_params(**candidate)
        if hasattr(model, "_parameter_constraints"):
            model._validate_params()


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("{use: logistic, grid: {C: {log: [1, 10]}}}", "trials: 20"),
        ("{use: logistic, trials: 5, grid: {C: {log: [0, 10]}}}", "must start above 0"),
        ("{use: logistic, trials: 5, grid: {C: {log: [10, 1]}}}", "the lower comes first"),
        ("{use: logistic, trials: 5, grid: {C: {normal: [1, 2]}}}", "{uniform: [LOW, HIGH]}"),
        ("{use: logistic, trials: 0}", "trials"),
        ("{use: 'sklearn.svm:SVC', trials: 5}", "List its values"),
    ],
)
def test_a_bad_space_is_refused_with_its_cause(cli, tmp_path, entry, message):
    (tmp_path / "c.yaml").write_text(f"datasets: [iris]\nmethods:\n  m: {entry}\n")
    result = cli("bench", "c.yaml")
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr


def test_the_report_gives_the_budget_and_a_stored_run_tunes_alike(tmp_path):
    entry = {"grid": {"C": {"log": [0.01, 100]}}, "trials": 4}
    options = {"repeats": 1, "folds": 3, "format": "md", "out": tmp_path}
    run = rsclf.run_benchmark(datasets="iris", methods={"svm-rbf": entry}, **options)
    report = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert "svm-rbf (scikit-learn " in report
    assert "the defaults and 3 settings spread over" in report
    assert "C from 0.01 to 100 on a log scale" in report
    (result,) = plan_of("iris", {"svm-rbf": entry}, repeats=1, folds=3).results
    drawn = [candidate["C"] for candidate in result.method.candidates]
    assert run.refit()[-1].C == rsclf.load_run(tmp_path).refit()[-1].C
    assert min(abs(run.refit()[-1].C - value) for value in drawn) < 1e-12
