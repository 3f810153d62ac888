import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import RandomOverSampler
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import rsclf
from rsclf.methods.catalogue import CATALOGUE
from tests.helpers import blobs, classes_of, outcome_of, plan_of, write_table

XGB = XGBClassifier(n_estimators=3, n_jobs=1)
LGBM = LGBMClassifier(n_estimators=3, n_jobs=1, min_child_samples=3, verbose=-1)
SAMPLING = make_sampling_pipeline(RandomOverSampler(), XGB)


def outcome(data, entry, **options):
    (cell,) = plan_of(data, {"m": entry}, **options).results
    return outcome_of(cell)


def table_with(tmp_path, labels):
    X, y = blobs(60, 3, 2)
    path = tmp_path / f"{labels[0]}.csv"
    pd.DataFrame(X, columns=list("abc")).assign(y=np.array(labels)[y]).to_csv(path, index=False)
    return path


@pytest.mark.parametrize("model", [XGB, LGBM, SAMPLING], ids=["xgboost", "lightgbm", "imblearn"])
def test_real_libraries_take_any_labels_and_a_fold_that_lacks_a_class(model):
    X, y = blobs(61, 3, 2)
    y = 2 * y
    y[0] = 1
    spellings = ([0, 1, 2], [-1, 5, 9], ["a", "b", "c"])
    found = [outcome(rsclf.Dataset("d", X, np.array(names)[y]), model) for names in spellings]
    order = np.concatenate(
        [s.test for s in plan_of(rsclf.Dataset("d", X, y), "glm").results[0].dataset.splits]
    )
    assert (classes_of(found[0]) == y[order]).mean() > 0.6
    for other in found[1:]:
        np.testing.assert_array_equal(classes_of(other), classes_of(found[0]))
        np.testing.assert_array_equal(other.predictions[0].scores, found[0].predictions[0].scores)
    assert sum(not one.scores[1].any() for one in found[0].predictions.values()) == 1


@pytest.mark.parametrize("use", ["logistic", "sklearn.linear_model:LogisticRegression", "rm2"])
@pytest.mark.parametrize("labels", [[False, True], ["no", "yes"], [0.5, 1.5]], ids=str)
def test_class_weight_is_keyed_by_the_users_labels(tmp_path, use, labels):
    def predicted(names, weight):
        params = {"class_weight": dict(zip(names, [1, weight], strict=True))}
        return classes_of(outcome(table_with(tmp_path, names), {"use": use, "params": params}))

    np.testing.assert_array_equal(predicted(labels, 30), predicted([0, 1], 30))
    assert predicted(labels, 30).sum() > predicted(labels, 1).sum()


@pytest.mark.parametrize(
    "kind", [LogisticRegression, rsclf.PolynomialClassifier, rsclf.StretchyClassifier]
)
def test_a_weight_for_a_class_that_a_fold_lacks_does_no_harm(kind):
    X, y = blobs(61, 3, 2)
    labels = np.where(np.arange(61) == 0, "rare", np.array(["a", "b"])[y])
    model = kind(class_weight={"rare": 5})
    assert len(classes_of(outcome(rsclf.Dataset("d", X, labels), model))) == 61


def test_raw_gives_what_scikit_learn_gives_on_read_csv_and_none_fails(tmp_path):
    path = write_table(tmp_path / "t.csv")
    table = pd.read_csv(path).fillna({"spend": 0}).assign(plan=lambda t: t.left + "!")
    table.to_csv(path, index=False)
    by_type = make_column_transformer(
        (OneHotEncoder(), make_column_selector(dtype_include=["object", "string"])),
        (StandardScaler(), make_column_selector(dtype_include="number")),
    )
    model = make_pipeline(by_type, LogisticRegression())
    (cell,) = plan_of(path, {"m": {"use": model, "preprocessing": "raw"}}).results
    cv = [(split.train, split.test) for split in cell.dataset.splits]
    plain = cross_val_predict(model, table.iloc[:, :-1], table.left, cv=cv, method="predict_proba")
    for (_, test), found in zip(cv, outcome_of(cell).predictions.values(), strict=True):
        np.testing.assert_allclose(found.scores.T, plain[test])
    assert 'drops "plan"' in outcome(path, {"use": model, "preprocessing": "none"}).reason


def test_an_object_takes_every_key_that_a_name_does():
    keys = {"params": {"min_samples_leaf": 4}, "grid": {"max_depth": [1, 3]}}
    keys |= {"sweep": {"criterion": ["gini", "entropy"]}, "preprocessing": "none"}
    uses = (DecisionTreeClassifier(), DecisionTreeClassifier, "sklearn.tree:DecisionTreeClassifier")
    plans = [plan_of("wine,iris", {"t": {"use": u, "datasets": "wine", **keys}}) for u in uses]
    found = [[classes_of(outcome_of(cell)).tolist() for cell in plan.results] for plan in plans]
    assert found[0] == found[1] == found[2]
    assert [c.method.label for c in plans[0].results] == [
        "t[criterion=gini]",
        "t[criterion=entropy]",
    ]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"use": MultinomialNB()}, "Negative values in data"),
        ({"use": XGB, "preprocessing": "none"}, "may not contain ["),
        ({"use": LGBM, "preprocessing": "none"}, "special JSON characters"),
    ],
)
def test_a_failure_gives_the_librarys_own_message(entry, cause):
    X, y = blobs(30, 2, 2)
    data = rsclf.Dataset("d", pd.DataFrame(X, columns=["a[1]", "b<2"]), np.array(["p", "q"])[y])
    assert cause in outcome(data, entry).reason


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("{use: knn, grid: {n_jobs: [1, None]}}", "write null"),
        ("{use: random-forest, params: {max_depth: None}}", "write null"),
        ("{use: rm2, params: {rho: None}}", "write null"),
        ("{use: mlp, params: {hidden_layer_sizes: (4, 4)}}", "as [4, 4]"),
        ("{use: mlp, params: {hidden_layer_sizes: '(4, 4)'}}", "as [4, 4]"),
        ("{use: mlp, grid: {hidden_layer_sizes: [(4,), (4, 4)]}}", "as [4, 4]"),
        ("{use: 'sklearn.svm:SVC', grid: default}", "only a catalogue method"),
        ("{predictions: p.csv, params: {a: 1}}", "remove params"),
    ],
)
def test_pythons_spelling_in_yaml_and_other_slips_are_named(cli, tmp_path, entry, message):
    (tmp_path / "c.yaml").write_text(f"datasets: [iris]\nmethods:\n  m: {entry}\n")
    result = cli("bench", "c.yaml")
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr


def test_a_parameter_that_takes_the_word_none_keeps_it():
    entry = {"use": "lightgbm:LGBMClassifier", "params": {"metric": "None"}}
    assert plan_of("iris", {"m": entry}).results[0].params["metric"] == "None"


@pytest.mark.parametrize("name", CATALOGUE)
def test_every_default_grid_is_small_and_valid(name):
    pytest.importorskip(CATALOGUE[name].estimator.partition(":")[0])
    (cell,) = plan_of("iris", {name: {"grid": "default"}}).results
    ours = ("adaptive-kernel", "boosted-trees", "neural-net", "blend", "compact-blend")
    has_settings = name not in ("majority", *ours)
    assert (1 < len(cell.method.candidates) <= 30) == has_settings
    for candidate in cell.method.candidates:
        model = cell.method.estimator.set_params(**candidate)
        if hasattr(model, "_parameter_constraints"):
            model._validate_params()


def test_params_win_over_the_default_grid():
    (cell,) = plan_of("iris", {"svm-rbf": {"grid": "default", "params": {"gamma": 2}}}).results
    assert (list(cell.method.grid), cell.params["gamma"]) == (["C"], 2)
