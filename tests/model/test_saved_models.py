"""``rsclf fit``, ``load_model`` and ``rsclf predict MODEL``."""

import io
import json
import pickle
import shutil
import sys
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_classifier
from sklearn.metrics import precision_score, recall_score, roc_auc_score
from threadpoolctl import threadpool_limits

import rsclf
from rsclf.data.sampling import sampled
from rsclf.methods.catalogue import CATALOGUE
from tests.helpers import write_table

pytestmark = pytest.mark.usefixtures("no_report", "one_thread")
QUICK = {"repeats": 1, "folds": 2, "offline": True, "jobs": 1, "out": "run"}
OWN = "mylab:Centroid"
STORED = Path(__file__).with_name("format_1")


def output_of(result):
    assert result.exit_code == 0, result.stderr
    return pd.read_csv(io.StringIO(result.stdout))


def card_of(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("model.json"))


def rewrite(path, member, old, new):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    assert old.encode() in members[member]
    members[member] = members[member].replace(old.encode(), new.encode())
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


@pytest.fixture
def one_thread():
    """Threads only slow down models as small as these, and greatly so on a busy machine."""
    with threadpool_limits(1):
        yield


@pytest.fixture
def new(tmp_path):
    """Run three methods on a table with True and False labels, and return other rows like it."""
    for seed, (name, n_rows) in enumerate([("churn.csv", 120), ("new.csv", 50)]):
        table = pd.read_csv(write_table(tmp_path / name, 170)).sample(n_rows, random_state=seed)
        table = table.assign(left=table.left == "yes")
        table.to_csv(name, index=False)
    methods = "logistic,knn,svm-rbf"
    rsclf.run_benchmark(
        datasets="churn.csv", methods=methods, metric="roc-auc", positive="true", **QUICK
    )
    return table


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("method", CATALOGUE)
def test_every_named_method_saves_and_predicts_as_its_run(cli, tmp_path, method):
    if CATALOGUE[method].extra:
        pytest.importorskip(CATALOGUE[method].estimator.partition(":")[0])
    table = pd.read_csv(write_table(tmp_path / "t.csv", 48))
    table.loc[::4, "left"] = "maybe"
    table.to_csv("t.csv", index=False)
    short = {
        "catboost": {"iterations": 5},
        "random-forest": {"n_estimators": 5},
        "mlp": {"max_iter": 9},
        "gradient-boosting": {"max_iter": 3},
    }
    entry = {"params": short.get(method, {})}
    rsclf.run_benchmark(datasets="t.csv", methods={method: entry}, splits="holdout", **QUICK)
    saved = cli("fit", "run", "-m", method, "--out", "m.rsclf")
    assert (saved.exit_code, "--trust" in saved.stdout) == (0, False), saved.output
    expected = cli("predict", "run", "t.csv", "-m", method).stdout
    assert cli("predict", "m.rsclf", "t.csv").stdout == expected != ""


def test_the_parts_that_only_large_or_troubled_fits_have_are_trusted(cli):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"a": random.normal(size=1200), "b": random.integers(60, size=1200)})
    table.assign(y=table.a > 0).to_csv("t.csv", index=False)
    methods = {"adaptive-kernel": {}, "glm": {"params": {"max_iter": 1}}}
    options = {"splits": "subsample", "train_size": 40, "nominal": "b"}
    run = rsclf.run_benchmark(datasets="t.csv", methods=methods, **options, **QUICK)
    assert "iteration-cap" in run.summary.set_index("method")["flags"]["glm"]
    for method in methods:
        saved = cli("fit", "run", "-m", method, "--out", "m.rsclf")
        assert (saved.exit_code, "--trust" in saved.stdout) == (0, False), saved.output
        assert (rsclf.load_model("m.rsclf").predict(table) == (table.a > 0)).mean() > 0.9


def test_a_model_with_text_and_dates_does_not_hold_the_training_texts(cli):
    notes = [f"{['please cancel', 'many thanks'][i % 2]} ref{i:03}" for i in range(60)]
    table = pd.DataFrame({"note": notes, "day": pd.date_range("2024-01-01", periods=60)})
    table.assign(y=["left", "stayed"] * 30).to_csv("t.csv", index=False)
    rsclf.run_benchmark(datasets="t.csv", methods="logistic", text="note", dates="day", **QUICK)
    assert "--trust" not in cli("fit", "run", "--out", "m.rsclf").stdout
    assert rsclf.load_model("m.rsclf").predict(table).tolist() == ["left", "stayed"] * 30
    assert cli("predict", "m.rsclf", "t.csv").stdout == cli("predict", "run", "t.csv").stdout
    with zipfile.ZipFile("m.rsclf") as archive:
        assert not any(notes[7].encode() in archive.read(one) for one in archive.namelist())


def test_a_model_needs_neither_the_run_nor_the_data(cli, new, tmp_path):
    expected = cli("predict", "run", "new.csv", "-m", "logistic")
    cli("fit", "run", "-m", "logistic", "--out", "m.rsclf")
    shutil.rmtree("run")
    Path("churn.csv").unlink()
    found = cli("predict", "m.rsclf", "new.csv")
    assert found.stdout == expected.stdout
    assert expected.stderr.endswith(found.stderr)
    with zipfile.ZipFile("m.rsclf") as archive:
        assert not any(tmp_path.name.encode() in archive.read(one) for one in archive.namelist())

    model = pickle.loads(pickle.dumps(rsclf.load_model("m.rsclf")))
    assert is_classifier(model)
    assert repr(model.classes_.tolist()) == "[False, True]"
    assert model.predict(new.iloc[:, ::-1]).tolist() == output_of(found).predicted.tolist()
    probabilities = model.predict_proba(new)[:, 1]
    np.testing.assert_allclose(probabilities, output_of(found)["p:true"])
    cross_validated = model.card.expected["roc-auc"]
    assert cross_validated < model.card.scores["roc-auc"]  # it was the best of three
    auc = roc_auc_score(new.left, probabilities)
    assert f"ROC AUC {auc:.4f} (cross-validated: {cross_validated:.4f})" in found.stderr


def test_the_card_can_be_read_without_loading_the_model(cli, new):
    assert "training rows" not in cli("fit", "run", "-m", "logistic", "--out", "m.rsclf").stdout
    assert "It holds training rows" in cli("fit", "run", "-m", "knn", "--out", "m.rsclf").stdout
    card, summary = card_of("m.rsclf"), rsclf.load_run("run").summary.set_index("method")
    assert (card["method"], card["holds_training_rows"], card["target"]) == ("knn", True, "left")
    assert card["scores"]["roc-auc"] == summary["mean"]["knn"]
    assert list(card["columns"]) == ["age", "spend", "visits", "plan"]
    assert {"basic", "max", "pro"} <= set(card["columns"]["plan"]["levels"])
    assert {"rsclf", "scikit-learn"} <= set(card["versions"])
    assert b'"method": "knn"' in Path("m.rsclf").read_bytes()[:200]


@pytest.mark.parametrize(
    ("rule", "threshold"),
    [
        (["--threshold", 0.2], 0.2),
        (["--costs", "miss=90,false-alarm=10"], 0.1),
        (["--recall", 0.95], None),
        (["--precision", 0.6], None),
    ],
)
def test_a_rule_decides_alike_whether_it_is_saved_or_given_later(cli, new, rule, threshold):
    cli("fit", "run", "-m", "logistic", "--out", "plain.rsclf")
    cli("fit", "run", "-m", "logistic", "--out", "ruled.rsclf", *rule)
    saved = card_of("ruled.rsclf")["rule"]["threshold"]
    assert saved == pytest.approx(threshold or saved)
    result = cli("predict", "ruled.rsclf", "new.csv")
    found = output_of(result)
    assert found.predicted.tolist() == (found["p:true"] >= saved).tolist()
    assert found.predicted.tolist() == rsclf.load_model("ruled.rsclf").predict(new).tolist()
    assert not found.equals(output_of(cli("predict", "plain.rsclf", "new.csv")))
    assert found.equals(output_of(cli("predict", "plain.rsclf", "new.csv", *rule)))
    assert found.equals(output_of(cli("predict", "run", "new.csv", "-m", "logistic", *rule)))
    for title, score in [("Precision", precision_score), ("Recall", recall_score)]:
        assert f"{title} {score(new.left, found.predicted):.4f} (cross-validated" in result.stderr


def test_a_runs_costs_decide_for_the_model_and_for_refit(cli, new):
    costs = "miss=90,false-alarm=10"
    run = rsclf.run_benchmark(
        datasets="churn.csv", methods="logistic", costs=costs, positive="true", **QUICK
    )
    cli("fit", "run", "--out", "m.rsclf")
    result = cli("predict", "m.rsclf", "new.csv")
    flagged = (output_of(result)["p:true"] >= 0.1).to_numpy()
    assert output_of(result).predicted.tolist() == flagged.tolist()
    assert run.refit().predict(new).tolist() == flagged.tolist()
    cost = np.mean(90 * (new.left & ~flagged) + 10 * (~new.left & flagged))
    assert f"Cost {cost:.4f} (cross-validated" in result.stderr


def test_a_method_without_the_runs_metric_is_held_to_its_accuracy(cli, new):
    run = rsclf.run_benchmark(datasets="churn.csv", methods="svm-rbf", metric="log-loss", **QUICK)
    accuracy = run.metrics.set_index("metric")["mean"]["accuracy"]
    result = cli("predict", "run", "new.csv", "-m", "svm-rbf")
    assert f"(cross-validated: {accuracy:.4f})" in result.stderr


def test_a_users_class_needs_consent_in_a_run_and_in_a_model(cli, mylab, tmp_path):
    write_table(tmp_path / "t.csv")
    rsclf.run_benchmark(datasets="t.csv", methods="mylab:Centroid", **QUICK).refit(method=OWN)
    trust, named = ["--trust", OWN], ["-m", OWN]
    assert "--trust mylab.Centroid" in cli("fit", "run", "--out", "m.rsclf", *trust, *named).stdout
    expected = cli("predict", "run", "t.csv", *trust, *named).stdout
    assert cli("export", "run", "--to", "out", *trust).exit_code == 0
    assert rsclf.load_run("run", trust=OWN).refit(method=OWN)
    del sys.modules["mylab"]
    sys.path.remove(str(tmp_path))
    for command in ("predict m.rsclf t.csv", "predict run t.csv", "fit run --out n", "explain run"):
        refused = cli(*command.split(), "--trust", "mylab:Other", *named * ("run" in command))
        assert (refused.exit_code, "--trust mylab" in refused.stderr) == (2, True)
    with pytest.raises(rsclf.RsclfError, match=r"mylab\.Centroid"):
        rsclf.load_model("m.rsclf", trust="mylab.Other")
    with pytest.raises(rsclf.RsclfError, match="--trust mylab:Centroid"):
        rsclf.load_run("run").refit(method=OWN)
    assert "mylab" not in sys.modules
    assert cli("predict", "m.rsclf", "t.csv", *trust).stdout == expected


def test_a_class_that_was_edited_since_the_run_does_not_get_its_scores(cli, mylab, tmp_path):
    write_table(tmp_path / "t.csv")
    rsclf.run_benchmark(datasets="t.csv", methods="mylab:Centroid", **QUICK)
    source = tmp_path / "mylab.py"
    source.write_text(source.read_text(encoding="utf-8") + "\nEDITED = True\n", encoding="utf-8")
    del sys.modules["mylab"]
    result = cli("fit", "run", "--out", "m.rsclf", "--trust", OWN, "-m", OWN)
    assert (result.exit_code, "The source of mylab has changed" in result.stderr) == (2, True)


def test_a_card_that_does_not_describe_its_model_is_refused(cli, new):
    cli("fit", "run", "-m", "logistic", "--out", "good.rsclf")
    for old, edited in [
        ('"false",\n    "true"', '"true",\n    "false"'),
        ('"false",\n    "true"', '"true"'),
        ('"positive": "true"', '"positive": "maybe"'),
        ('"target": "left"', '"target": "age"'),
    ]:
        shutil.copy("good.rsclf", "m.rsclf")
        rewrite("m.rsclf", "model.json", old, edited)
        result = cli("predict", "m.rsclf", "new.csv")
        assert (result.exit_code, "is damaged" in result.stderr) == (2, True)


def test_boosters_load_under_either_name_of_their_losses(cli, new):
    run = rsclf.run_benchmark(datasets="churn.csv", methods="boosted-trees", **QUICK)
    expected = run.save("m.rsclf", method="boosted-trees").predict_proba(new)
    names = ['"_loss"', '"sklearn._loss._loss"']
    with zipfile.ZipFile("m.rsclf") as archive:
        is_later = names[1].encode() in archive.read("schema.json")
    here, there = (f'"__module__": {name}' for name in names[:: -1 if is_later else 1])
    rewrite("m.rsclf", "schema.json", here, there)
    np.testing.assert_array_equal(rsclf.load_model("m.rsclf").predict_proba(new), expected)


def test_a_library_that_lacks_openmp_on_macos_says_how_to_get_it(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("booster.py").write_text("raise OSError('Library not loaded: @rpath/libomp.dylib')")
    result = cli("bench", "-d", "iris", "-m", "booster:Trees")
    assert (result.exit_code, "brew install libomp" in result.stderr) == (2, True)


def test_another_version_of_scikit_learn_is_named(cli, new):
    cli("fit", "run", "-m", "logistic", "--out", "m.rsclf")
    version = card_of("m.rsclf")["versions"]["scikit-learn"]
    rewrite("m.rsclf", "model.json", f'"scikit-learn": "{version}"', '"scikit-learn": "1.0.2"')
    message = f"saved with scikit-learn 1.0.2, but this is scikit-learn {version}"
    with pytest.warns(UserWarning, match=message):
        rsclf.load_model("m.rsclf")
    assert f"Warning: m.rsclf was {message}" in cli("predict", "m.rsclf", "new.csv").stderr
    rewrite("m.rsclf", "schema.json", '"ObjectNode"', '"OlderNode"')
    result = cli("predict", "m.rsclf", "new.csv")
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_bad_input_is_explained(cli, new):
    cli("fit", "run", "-m", "svm-rbf", "--out", "m.rsclf")
    Path("cut.rsclf").write_bytes(Path("m.rsclf").read_bytes()[:2000])
    shutil.copy("m.rsclf", "later.rsclf")
    rewrite("later.rsclf", "model.json", '"format_version": 2', '"format_version": 99')
    for arguments, message in [
        ("predict cut.rsclf new.csv", "or it is damaged"),
        ("predict new.csv m.rsclf", "first, and the file of new rows second"),
        ("predict later.rsclf new.csv", "Upgrade rsclf"),
        ("predict absent.rsclf new.csv", "no run folder or saved model"),
        ("predict m.rsclf new.csv -m knn", "-m and -d choose within a run"),
        ("predict m.rsclf new.csv --threshold 0.2", "gives no probabilities"),
        ("predict m.rsclf new.csv --out m.rsclf", "would replace"),
        ("predict m.rsclf new.csv --out scored.jsonl", "would hold plain CSV"),
        ("predict m.rsclf new.csv --out scored.csv.zst", "would hold plain CSV"),
        ("predict m.rsclf new.csv --reasons 2", "gives no probabilities"),
        ("fit run -m knn --out churn.csv", "not a saved model"),
    ]:
        result = cli(*arguments.split())
        assert (result.exit_code, result.stdout) == (2, ""), arguments
        assert message in result.stderr


@pytest.mark.parametrize("name", ["logistic", "adaptive-kernel"])
def test_a_model_in_format_1_gives_the_same_answers(name):
    """The models were fitted to made-up rows. Never regenerate them."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        model = rsclf.load_model(STORED / f"{name}.rsclf")
    rows = pd.read_csv(STORED / f"{name}.csv")
    assert model.predict(rows).tolist() == rows.predicted.tolist()
    np.testing.assert_allclose(model.predict_proba(rows)[:, 1], rows["p:yes"], atol=1e-6)


def test_a_sample_with_extra_rare_rows_gives_no_threshold_and_no_false_expectation(
    cli, monkeypatch
):
    """One row in twenty is positive, but one in four of a sample as release 0.3.0 drew it."""
    monkeypatch.setattr("rsclf.planning.descriptions.require_enough", lambda *_: None)
    monkeypatch.setattr("rsclf.planning.descriptions.sampled", lambda *given: sampled(*given, 100))
    random = np.random.RandomState(0)
    is_rare = np.arange(2000) % 20 == 0
    table = pd.DataFrame({"x": random.normal(2.0 * is_rare), "y": np.where(is_rare, "yes", "no")})
    table.to_csv("t.csv", index=False)
    options = {"methods": "logistic", "sample": 200, "costs": "miss=9,false-alarm=1"}
    rsclf.run_benchmark(datasets="t.csv", **options, **QUICK)
    stored = json.loads(Path("run/run.json").read_bytes())
    stored["datasets"][0]["sample"]["rows_of_a_rare_class"] = 100
    Path("run/run.json").write_text(json.dumps(stored))
    assert "only ROC AUC holds" in cli("fit", "run", "--out", "m.rsclf").stdout
    assert list(card_of("m.rsclf")["expected"]) == ["roc-auc"]
    for command in ("fit run --out n.rsclf", "predict run t.csv", "predict m.rsclf t.csv"):
        result = cli(*command.split(), "--recall", 0.8)
        assert (result.exit_code, "extra rows of a rare class" in result.stderr) == (2, True)


def test_an_edited_rule_is_described_as_it_is_followed_or_else_refused(cli, new):
    cli("fit", "run", "-m", "logistic", "--out", "m.rsclf", "--threshold", 0.25)
    rewrite("m.rsclf", "model.json", '"threshold": 0.25', '"threshold": 0.75')
    assert "is at least 0.75" in cli("predict", "m.rsclf", "new.csv").stderr
    rewrite("m.rsclf", "model.json", '"threshold": 0.75', '"threshold": 75')
    result = cli("predict", "m.rsclf", "new.csv")
    assert (result.exit_code, "not between 0 and 1" in result.stderr) == (2, True)


def test_a_file_without_positive_rows_has_no_recall(cli, new):
    new[~new.left].to_csv("stayed.csv", index=False)
    result = cli("predict", "run", "stayed.csv", "-m", "logistic", "--threshold", 0.2)
    assert "Recall has no value here" in result.stderr


def test_a_run_that_stored_no_scores_is_not_taken_for_a_method_without_probabilities(cli):
    run = Path(__file__).parent.parent / "runs/version_1"
    cli("fit", run, "-m", "knn[n_neighbors=3]", "--out", "m.rsclf")
    assert card_of("m.rsclf")["gives_probabilities"]
    refused = cli("fit", run, "-m", "knn[n_neighbors=3]", "--out", "m.rsclf", "--threshold", 0.2)
    assert "the run is in format version 1" in refused.stderr
