from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import ExtraTreeClassifier

import rsclf
from rsclf.support import stopwatch
from tests.helpers import outcome_of, plan_of, write_config
from tests.models import Centroid


def test_each_split_has_a_seed_of_its_own_unless_the_user_gave_one():
    seeds = []

    class Noting(ExtraTreeClassifier):
        def fit(self, X, y):
            seeds.append(self.random_state)
            return super().fit(X, y)

    def seeds_of(model, **options):
        seeds.clear()
        outcome_of(plan_of("iris", model, repeats=2, **options).results[0])
        return list(seeds)

    first = seeds_of(Noting())
    assert len(set(first)) == len(first) >= 6
    assert seeds_of(Noting()) == first
    assert not set(seeds_of(Noting(), seed=1)) & set(first)
    assert set(seeds_of(Noting(random_state=7))) == {7}


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (ExtraTreeClassifier(), True),
        (Centroid(noise=2), True),
        ("random-forest", True),
        (ExtraTreeClassifier(random_state=0), False),
        (LogisticRegression(), False),
        ("logistic", False),
    ],
    ids=repr,
)
def test_a_result_says_whether_its_seed_matters(model, expected):
    assert outcome_of(plan_of("iris", model).results[0]).is_randomised is expected


def test_a_methods_times_are_its_own_and_leave_out_preprocessing(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(stopwatch, "processor_time", lambda: clock[0])

    def taking(seconds, function):
        def slow(*args, **kwargs):
            clock[0] += seconds
            return function(*args, **kwargs)

        return slow

    encoder = rsclf.methods.encoder.Encoder
    monkeypatch.setattr(encoder, "_fit", taking(1000, encoder._fit))
    for name, seconds in [("fit", 5), ("predict_proba", 1), ("predict", 1)]:
        monkeypatch.setattr(
            LogisticRegression, name, taking(seconds, getattr(LogisticRegression, name))
        )
    outcome = outcome_of(plan_of("iris", "logistic").results[0])
    assert (outcome.fit_seconds, outcome.predict_seconds) == (15, 3)


@pytest.mark.parametrize("splits", ["stratified", "subsample"])
def test_a_learning_curve_has_nested_training_rows_and_the_same_test_rows(splits):
    plan = plan_of("iris", "rm-invsig", train_size=[0.4, 12, 90], splits=splits)
    results = sorted(
        plan.results, key=lambda one: one.method.with_train_size(one.dataset).splits[0].n_train
    )
    assert [one.method.label[9:] for one in results] == [f"[train_size={n}]" for n in (12, 0.4, 90)]
    small, middle, large = (one.method.with_train_size(one.dataset).splits[0] for one in results)
    assert [split.n_train for split in (small, middle, large)] == [12, 60, 90]
    assert set(small.train) < set(middle.train) < set(large.train)
    assert small.test.tolist() == large.test.tolist()
    assert np.bincount(plan.datasets["iris"].codes[small.train]).tolist() == [4, 4, 4]
    assert {outcome_of(one).status for one in results} == {"ok"}


def test_a_learning_curve_refuses_more_rows_than_a_split_has():
    with pytest.raises(rsclf.RsclfError, match="iris allows from 3 to 100"):
        plan_of("iris", "glm", train_size=[50, 120])


def test_a_report_has_the_curves_and_the_times(cli):
    keys = {"datasets": ["iris", "wine"], "repeats": 1, "folds": 3, "methods": ["knn", "rm-invsig"]}
    write_config(Path("curves.yaml"), **keys, train_size=[20, 60])
    cli("bench", "curves.yaml", "--out", "curves", "--format", "md,csv")
    curve = pd.read_csv("curves/tables/learning-curve1.csv")
    folds = rsclf.load_run("curves").folds.query(
        "dataset == 'iris' and method == 'knn[train_size=20]'"
    )
    scores = folds.correct / folds.total
    assert curve.iloc[0, 1:3].tolist() == pytest.approx([scores.mean(), scores.std()], abs=1e-4)
    assert Path("curves/figures/learning-curve2.png").exists()

    run = rsclf.run_benchmark(keys, out="run", format="csv")
    times = pd.read_csv("run/tables/times.csv").set_index("Method")
    assert "shared" in times.Remarks["rm-invsig"]
    assert pd.isna(times.Remarks["knn"])
    knn = run.leaderboard.query("method == 'knn'")
    assert knn.seconds.tolist() == (knn.fit_seconds + knn.predict_seconds).tolist()


def test_the_gate_fails_a_run_that_is_older_than_its_code_or_its_config(cli, mylab):
    config = write_config(
        Path("c.yaml"), datasets=["iris"], methods=["mylab:Centroid"], repeats=1, folds=2
    )
    cli("bench", config, "--out", "run", "--format", "csv")
    cli("check", "run", "--baseline", "before", "--accept")
    for path in (config, Path("mylab.py")):
        assert cli("check", "run", "--baseline", "before").exit_code == 0
        text = path.read_text()
        path.write_text(f"{text}# edited\n")
        stale = cli("check", "run", "--baseline", "before")
        assert (stale.exit_code, f"older than {path.name}" in stale.stdout) == (1, True)
        path.write_text(text)


def test_gradient_boosting_takes_a_large_table_with_a_class_of_one_row():
    X = np.random.RandomState(0).rand(21_000, 1)
    y = np.append((X[1:, 0] > 0.5).astype(int), 2)
    method = {"gradient-boosting": {"params": {"max_iter": 2}}}
    (result,) = plan_of(rsclf.Dataset("d", X, y), method, folds=2).results
    assert outcome_of(result).status == "ok"
