from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from rsclf import ReciprocalSigmoidClassifier, StretchyClassifier, load_dataset, load_run
from rsclf.evaluation.predictor import predict_splits
from rsclf.methods.encoder import Codable, Encoder
from rsclf.methods.method import Method
from rsclf.methods.preprocessing import Paper
from rsclf.methods.spec import MethodSpec
from tests.helpers import holdouts_for, write_table


@pytest.fixture
def problem(tmp_path):
    return load_dataset(write_table(tmp_path / "churn.csv")).packed()


@pytest.fixture
def guests(tmp_path):
    rows = range(300)
    columns = {
        "age": np.random.RandomState(0).rand(len(rows)),
        "name": [f"guest {at}" for at in rows],
        "room": ["" if at % 2 else "hall" if at % 50 == 0 else f"r{at}" for at in rows],
        "postcode": [f"p{at % 75}" for at in rows],
        "left": ["yes" if at % 7 < 3 else "no" for at in rows],
    }
    pd.DataFrame(columns).to_csv(tmp_path / "guests.csv", index=False)
    return tmp_path / "guests.csv"


def test_only_id_like_columns_lose_their_rare_levels(guests):
    problem = load_dataset(guests).packed()
    frame = problem.X
    postcodes = OneHotEncoder(sparse_output=False).fit_transform(frame[["postcode"]])
    expected = np.column_stack([frame.age, frame.room == "hall", frame.room.isna(), postcodes])
    coded = Encoder().fit_transform(frame)
    np.testing.assert_array_equal(coded, expected)


def test_an_id_column_changes_no_count_and_the_run_says_so(guests, cli, no_report):
    run = ["bench", "-d", guests, "-m", "rm-invsig,logistic", "--repeats", 1, "--folds", 3]
    result = cli(*run, "--drop", "room,postcode", "--out", "with")
    assert 'leaves out the levels of "name"' in result.stderr
    assert "leaves out" not in cli(*run, "--drop", "room,postcode,name", "--out", "without").stderr
    pd.testing.assert_frame_equal(load_run("with").folds, load_run("without").folds)


@pytest.mark.parametrize("standardise", [False, True])
def test_the_encoder_equals_scikit_learns_transformers(problem, standardise):
    for one in (problem, *(load_dataset(name) for name in ("tic-tac-toe", "wine"))):
        frame = one.X
        numeric = make_pipeline(
            SimpleImputer(strategy="median"), StandardScaler() if standardise else "passthrough"
        )
        nominal = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        plain = make_column_transformer(
            (numeric, one.numeric), (nominal, list(one.levels)), verbose_feature_names_out=False
        )
        for holdout in holdouts_for(len(frame), repeats=1):
            train = frame.take(holdout.train)
            ours = Encoder(standardise).fit(train)
            np.testing.assert_array_equal(ours.transform(frame), plain.fit(train).transform(frame))
            assert ours.get_feature_names_out().tolist() == plain.get_feature_names_out().tolist()


def test_coding_many_folds_of_a_table_equals_the_pipelines_step(problem, guests):
    for one in (problem, load_dataset(guests).packed()):
        table, frame = Codable.of_dataset(one), one.X
        for holdout in holdouts_for(len(frame)):
            plain = Encoder().fit(frame.iloc[holdout.train]).transform(frame)
            np.testing.assert_array_equal(table.coded(table.learn(holdout.train)), plain)


def with_a_changed_row(problem, row):
    X, y = problem.X.copy(), problem.y.copy()
    X.iloc[row] = [1e6, np.nan, -1e6, "trial"]
    y[row] = problem.classes[1 - problem.codes[row]]
    return replace(problem, X=X, y=y)


@pytest.mark.parametrize("model", [LogisticRegression(), StretchyClassifier()], ids=repr)
def test_changing_a_test_row_never_changes_the_fitted_model(problem, model):
    setup = Method("m", "m", "m", MethodSpec(use=model))
    for holdout in holdouts_for(60, repeats=1):
        before, after = (
            setup.fit(one, setup.table(one), holdout.train, {})[-1]
            for one in (problem, with_a_changed_row(problem, holdout.test[0]))
        )
        np.testing.assert_array_equal(before.coef_, after.coef_)


def test_nor_does_it_change_the_shortcuts_other_predictions(problem):
    model = ReciprocalSigmoidClassifier()
    setup = Method("m", "m", "m", MethodSpec(use=model))
    holdouts = holdouts_for(60)
    for holdout in holdouts:
        before, after = (
            {at: found.classes for at, _, found in predict_splits(setup, one, holdouts)}[holdout]
            for one in (problem, with_a_changed_row(problem, holdout.test[0]))
        )
        np.testing.assert_array_equal(before[0, 1:], after[0, 1:])


def test_the_papers_coding_counts_from_one_and_divides_by_the_largest():
    board = load_dataset("tic-tac-toe")
    coded = Paper().applied(board.packed()).values
    expected = board.X.iloc[:, 0].map({"x": 1 / 3, "o": 2 / 3, "b": 1.0}).astype(float)
    np.testing.assert_allclose(coded[:, 0], expected)


@pytest.mark.parametrize("numeric", [["x"], []])
def test_a_sparse_coding_equals_the_dense_one(monkeypatch, numeric):
    monkeypatch.setattr("rsclf.methods.encoder._SPARSE_FROM", 0)
    random = np.random.RandomState(0)
    table = pd.DataFrame({name: random.randint(12, size=200).astype(str) for name in "ab"})
    table = table.mask(random.rand(200, 2) < 0.1).astype("category")
    table = table.assign(x=np.where(random.rand(200) < 0.1, np.nan, random.randn(200)))
    table = table[["a", *numeric, "b"]]
    train = table[table["a"] != "3"]
    sparse, dense = (
        Encoder(True, may_be_sparse).fit(train).transform(table) for may_be_sparse in (True, False)
    )
    assert sparse.has_canonical_format
    np.testing.assert_array_equal(sparse.toarray(), dense)
