"""``rsclf check MODEL --on FILE``, and the same verdict from ``rsclf predict``."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.dummy import DummyClassifier
from sklearn.metrics import get_scorer

import rsclf
from rsclf.metrics import METRICS, OutputKind
from rsclf.model.scoring import LabelledRows
from rsclf.model.verdict import judge, no_model_score
from rsclf.predictions import Predictions

pytestmark = pytest.mark.usefixtures("no_report")
QUICK = {"repeats": 1, "folds": 3, "offline": True, "jobs": 1, "out": "run"}
COSTS = "miss=200,false-alarm=20,hit=20"


def customers(n_rows, seed, strength=1.0, monthly=0.5, name=None):
    random = np.random.default_rng(seed)
    plan = np.where(random.random(n_rows) < monthly, "monthly", "yearly")
    calls, age = random.normal(size=(2, n_rows)).round(2)
    chance = expit(strength * (2 * (plan == "monthly") - 1 + 1.2 * calls) - 2)
    left = np.where(random.random(n_rows) < chance, "yes", "no")
    table = pd.DataFrame({"plan": plan, "calls": calls, "age": age, "left": left})
    if name:
        table.to_csv(name, index=False)
    return table


def saved(name="m.rsclf", **options):
    customers(1500, 0, name="jan.csv")
    run = rsclf.run_benchmark(datasets="jan.csv", methods="logistic", **options, **QUICK)
    return run.save(name, method="logistic")


def failures(path="j.xml"):
    cases = ElementTree.parse(path).iter("testcase")
    return [case.get("name") for case in cases if case.find("failure") is not None]


def test_a_model_that_now_costs_more_than_none_fails_and_predict_says_so(cli):
    saved(costs=COSTS)
    customers(1500, 1, name="same.csv")
    result = cli("check", "m.rsclf", "--on", "same.csv", "--junit", "j.xml")
    assert (result.exit_code, failures()) == (0, [])
    assert "check: passed" in result.stdout
    assert "No column has clearly shifted" in result.stdout

    customers(1500, 1, strength=-1, name="july.csv")
    result = cli("check", "m.rsclf", "--on", "july.csv", "--junit", "j.xml")
    assert result.exit_code == 1
    assert failures() == ["against no model (cost)", "against promise (cost)"]
    predicted = cli("predict", "m.rsclf", "july.csv")
    assert predicted.exit_code == 0
    for text in (result.stdout, predicted.stderr):
        assert "worse than using no model (cost" in text.replace("\\", "")
        assert "against 20.0000" in text


def test_a_shifted_column_is_named_with_or_without_labels(cli):
    saved()
    rows = customers(400, 1, monthly=1, name="new.csv")
    assert "to 100%" in cli("check", "m.rsclf", "--on", "new.csv").stdout
    rows.drop(columns="left").assign(age=rows.age + 1).to_csv("new.csv", index=False)
    said = cli("predict", "m.rsclf", "new.csv").stderr
    assert ('"plan", "monthly" went' in said, '"age"' in said, '"calls"' in said) == (1, 1, 0)
    result = cli("check", "m.rsclf", "--on", "new.csv")
    assert (result.exit_code, "no labels" in result.stderr) == (2, True)


def test_too_few_rows_or_groups_are_said_to_be_too_few(cli):
    customers(1500, 0).assign(ward=np.arange(1500) // 5).to_csv("jan.csv", index=False)
    run = rsclf.run_benchmark(datasets="jan.csv", methods="logistic", groups="ward", **QUICK)
    run.save("m.rsclf")
    rows = customers(600, 1, strength=-1)
    for new, status in [(rows, 1), (rows.head(12), 0), (rows.assign(ward=rows.index % 4), 0)]:
        new.to_csv("new.csv", index=False)
        result = cli("check", "m.rsclf", "--on", "new.csv")
        assert (result.exit_code, "too few" in result.stdout) == (status, not status)


def test_a_model_fails_against_a_better_baseline_and_not_the_other_way_round(cli):
    saved("good.rsclf", metric="roc-auc")
    saved("poor.rsclf", metric="roc-auc", drop="calls")
    customers(1500, 1, name="new.csv")
    for model, old, failed in [("good", "poor", 0), ("good", "good", 0), ("poor", "good", 1)]:
        options = ["--on", "new.csv", "--baseline", f"{old}.rsclf", "--junit", "j.xml"]
        assert cli("check", f"{model}.rsclf", *options).exit_code == failed
        assert failures() == ["against baseline (roc-auc)"] * failed


@pytest.mark.parametrize("options", [{"costs": COSTS}, {"metric": "roc-auc"}, {"metric": "f1"}])
def test_an_unchanged_world_seldom_fails_and_a_useless_model_does(options):
    model = saved(**options)

    def fails(n_rows, seed, strength):
        rows = customers(n_rows, seed, strength)
        true, found = (rows.left == "yes").to_numpy(int), model.predict_proba(rows).T
        answers = Predictions(found.argmax(axis=0), found, OutputKind.PROBABILITIES)
        labelled = LabelledRows(true, answers.decided_by(model.rule), np.arange(n_rows))
        return judge(model.card, labelled).outcome == "failed"

    assert sum(fails(150, seed, 1) for seed in range(1, 41)) <= 2
    assert all(fails(1500, seed, 0) for seed in range(1, 4))


@pytest.mark.parametrize(
    ("name", "scorer", "sign"),
    [
        ("accuracy", "accuracy", 1),
        ("log-loss", "neg_log_loss", -1),
        ("brier", "neg_brier_score", -1),
        ("average-precision", "average_precision", 1),
    ],
)
def test_using_no_model_scores_as_a_dummy_classifier_does(name, scorer, sign):
    X, y = np.zeros((10, 1)), np.repeat([0, 1], [7, 3])
    expected = sign * get_scorer(scorer)(DummyClassifier().fit(X, y), X, y)
    assert no_model_score(METRICS[name], np.array([7, 3]), saved().card) == pytest.approx(expected)


def test_a_model_of_the_release_can_be_checked(cli):
    path = Path(__file__).parent.parent / "model/release_0.3.0/logistic.rsclf"
    model, rows = rsclf.load_model(path), pd.read_csv(path.with_name("new.csv"))
    rows = pd.concat([rows] * 20)
    wrong = model.classes_[(model.predict(rows) == model.classes_[0]).astype(int)]
    rows.assign(**{model.card.target: wrong}).to_csv("new.csv", index=False)
    result = cli("check", path, "--on", "new.csv")
    assert (result.exit_code, "Fit it again to see shifts" in result.stdout) == (1, True)


def test_the_options_of_runs_and_of_models_do_not_mix(cli):
    saved()
    for arguments, message in [
        ("m.rsclf", "--on FILE"),
        ("run", "--baseline"),
        ("run --on jan.csv", "not a saved model"),
        ("m.rsclf --on jan.csv --accept", "for a run"),
    ]:
        result = cli("check", *arguments.split())
        assert (result.exit_code, message in result.stderr) == (2, True), arguments
