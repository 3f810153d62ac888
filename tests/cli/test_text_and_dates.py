"""--text and --dates from the command line: the suggestion, and new rows."""

import io
import json
import pickle
import shlex
from pathlib import Path

import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier

import rsclf
from rsclf.planning.plan import make_plan
from rsclf.planning.request import make_request
from tests.methods.test_text_and_dates import messages

pytestmark = pytest.mark.usefixtures("no_report")
QUICK = ["--repeats", "1", "--folds", "2", "--jobs", "1"]
BOTH = {"text": "note", "dates": "when", "repeats": 1, "folds": 2, "jobs": 1, "out": "run"}


class Spy(DummyClassifier):
    def fit(self, X, y):
        self.dtypes_ = X.dtypes.to_dict()
        return super().fit(X, y)


def save(frame, name="tickets.csv", **options):
    frame.to_csv(name, index=False, date_format="%d/%m/%Y %H:%M", **options)


def suggestions(result):
    assert result.exit_code == 0, result.stderr
    lines = [line for line in result.stdout.splitlines() if line.startswith("  rsclf compare")]
    return [shlex.split(line)[1:] for line in lines]


def kinds_of_notices(run):
    (record,) = json.loads(Path(run, "run.json").read_text())["datasets"]
    return {(one["kind"], one["subject"]) for one in record["notices"]}


def test_compare_ends_with_a_command_that_uses_the_other_columns(cli):
    frame = messages(300).rename(columns={"note": "it's, said"})
    frame.insert(0, "title", [f"grade {i % 100} clerk" for i in range(300)])
    frame.insert(0, "id", [f"AB-{i}" for i in range(300)])
    frame.insert(0, "plan", ["pay as you go", "by the year"] * 150)
    frame.insert(0, "month", [f"2023-{i % 12 + 1:02}" for i in range(300)])
    frame.insert(0, "took", ["3 days"] * 299 + ["2024-01-01"])
    save(frame, "my tickets.csv", sep="\t")
    given = ["compare", "my tickets.csv", "-m", "logistic", *QUICK, "--out", "run", "--sep", "tab"]
    (command,) = suggestions(cli(*given))
    assert sorted(command[:-6]) == sorted(given)
    assert command[-6:] == ["--text", "title", "--text", "it's, said", "--dates", "when,month"]
    assert ("unused-text", "title") in kinds_of_notices("run")
    before = rsclf.load_run("run").summary["mean"][0]

    assert suggestions(cli(*command)) == []
    assert rsclf.load_run("run").summary["mean"][0] > before + 0.15
    assert not {kind for kind, _ in kinds_of_notices("run")} & {"dates-left-out", "levels-left-out"}


def test_each_file_of_a_config_gets_its_own_command_with_its_own_keys(cli):
    frame = messages()
    save(frame.assign(body=frame["note"]), "a.csv")
    save(frame.drop(columns="note"), "b.csv")
    Path("both.yaml").write_text(
        "target: y\nmethods: [logistic]\n"
        "datasets: [{path: a.csv, text: note, drop: when}, {path: b.csv}]"
    )
    first, second = suggestions(cli("compare", "--config", "both.yaml", *QUICK))
    assert (first[1], first[first.index("--text") + 1]) == ("a.csv", "note,body")
    assert second[-2:] == ["--dates", "when"]
    assert suggestions(cli(*first)) == []


def test_bench_suggests_nothing(cli):
    save(messages())
    assert suggestions(cli("bench", "-d", "tickets.csv", "-m", "glm", *QUICK, "--out", "run")) == []
    assert not any(kind.startswith("unused") for kind, _ in kinds_of_notices("run"))


@pytest.mark.parametrize("method", ["glm", "adaptive-kernel"])
def test_predict_refit_and_a_saved_model_read_new_rows_as_training_did(cli, method):
    training, new = messages(), messages(40, seed=1)
    new["when"] = pd.Timestamp("2023-03-04 10:00")  # as 04/03/2023, it could be in April
    save(training)
    save(new, "new.csv")
    run = rsclf.run_benchmark(datasets="tickets.csv", methods=method, **BOTH)
    assert cli("fit", "run", "--out", "model.rsclf").exit_code == 0
    from_run, from_model = (cli("predict", one, "new.csv") for one in ("run", "model.rsclf"))
    assert from_run.stdout == from_model.stdout
    predicted = pd.read_csv(io.StringIO(from_run.stdout))["predicted"]
    assert (predicted == new["y"]).mean() > 0.7

    refitted, saved = run.refit(), rsclf.load_model("model.rsclf")
    assert refitted.predict(new).tolist() == saved.predict(new).tolist() == predicted.tolist()
    features = refitted[:2].transform(pd.read_csv("new.csv"))
    assert set(features["when_month"].astype(int)) == {3}
    assert training["note"][1].encode() not in pickle.dumps(saved)


@pytest.mark.parametrize("preprocessing", ["none", "raw"])
def test_other_preprocessing_gets_the_columns_unexpanded(preprocessing):
    frame = messages()
    frame.to_parquet("tickets.parquet")
    method = {"use": Spy(), "preprocessing": preprocessing}
    run = rsclf.run_benchmark(datasets="tickets.parquet", methods={"spy": method}, **BOTH)
    model = run.refit()
    typed = model[0].transform(frame[:5])
    assert typed.dtypes.to_dict() == model[-1].dtypes_
    assert typed["when"].dtype.kind == {"none": "f", "raw": "M"}[preprocessing]


def test_text_that_is_not_expanded_keeps_its_training_codes():
    frame = messages()
    method = {"use": Spy(), "preprocessing": "none"}
    model = rsclf.run_benchmark(datasets=frame, methods={"spy": method}, target="y", **BOTH).refit()
    codes = model[0].transform(frame)["note"].cat.codes
    assert model[0].transform(frame[:5])["note"].cat.codes.tolist() == codes[:5].tolist()


def test_a_file_that_is_listed_with_and_without_its_text_is_not_taken_for_one():
    save(messages())
    plain, with_text = {"path": "tickets.csv"}, {"path": "tickets.csv", "text": "note"}
    with pytest.raises(rsclf.RsclfError, match="Two data sets are called"):
        make_plan(make_request({"datasets": [plain, with_text]}, methods="majority"))


def test_a_data_frame_takes_the_options_too():
    run = rsclf.compare(messages(), "y", methods="logistic", **BOTH)
    new = messages(60, seed=1)
    assert (run.refit().predict(new) == new["y"]).mean() > 0.7
