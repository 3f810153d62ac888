"""Text, dates and ids from the command line: which are used, and new rows."""

import io
import pickle

import numpy as np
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


def columns_of(cli, *arguments):
    result = cli(*arguments, *QUICK, "-m", "logistic", "--out", "run", "--fresh")
    assert result.exit_code == 0, result.stderr
    (record,) = rsclf.load_run("run").datasets.values()
    roles, kinds = record.columns.roles, record.columns.kinds
    return {name: kinds[name] for name in roles if roles[name] == "feature"}


def test_compare_uses_text_and_dates_and_no_ids_unless_it_is_told(cli):
    frame = messages(300)[["note", "when", "y"]]
    frame.insert(0, "id", [f"AB-{i}" for i in range(300)])
    frame.insert(0, "agent", [f"agent{i % 5}@example.org" for i in range(300)])
    frame.insert(0, "plan", ["pay as you go", "by the year"] * 150)
    save(frame)
    used = columns_of(cli, "compare", "tickets.csv")
    assert used == {"plan": "nominal", "note": "text", "when": "date"}
    with_text = rsclf.load_run("run").summary["mean"][0]
    assert cli("fit", "run", "--out", "model.rsclf").exit_code == 0
    assert list(rsclf.load_model("model.rsclf").feature_names_in_) == list(used)

    told = columns_of(cli, "compare", "tickets.csv", "--drop", "note,when", "--keep", "agent")
    assert told == {"plan": "nominal", "agent": "nominal"}
    assert with_text > rsclf.load_run("run").summary["mean"][0] + 0.15
    in_bench = columns_of(cli, "bench", "-d", "tickets.csv")
    assert in_bench == dict.fromkeys(["plan", "agent", "id", "note"], "nominal")


def test_a_rank_that_predicts_the_label_is_a_stop_but_a_row_number_is_left_out(cli):
    random = np.random.RandomState(0)
    frame = pd.DataFrame({"place": range(200), "x": random.randn(200), "y": np.arange(200) // 100})
    save(frame)
    assert list(columns_of(cli, "compare", "tickets.csv")) == ["x"]
    save(frame.assign(place=random.permutation(200)))
    assert list(columns_of(cli, "compare", "tickets.csv")) == ["x"]
    save(frame.sample(frac=1, random_state=0))
    refusal = cli("compare", "tickets.csv").stderr
    assert "--keep place" in refusal
    assert "--drop place" in refusal
    assert list(columns_of(cli, "compare", "tickets.csv", "--keep", "place")) == ["place", "x"]


@pytest.mark.parametrize("method", ["glm", "adaptive-kernel"])
def test_predict_refit_and_a_saved_model_read_new_rows_as_training_did(cli, method):
    training, new = messages(), messages(40, seed=1)
    new["when"] = pd.Timestamp("2023-03-04 10:00")  # as 04/03/2023, it could be in April
    save(training)
    save(new, "new.csv")
    run = rsclf.run_benchmark(datasets="tickets.csv", methods=method, **BOTH)
    assert cli("fit", "run", "-m", method, "--out", "model.rsclf").exit_code == 0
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
    model = run.refit(method="spy")
    typed = model[0].transform(frame[:5])
    assert typed.dtypes.to_dict() == model[-1].dtypes_
    assert typed["when"].dtype.kind == {"none": "f", "raw": "M"}[preprocessing]


def test_text_that_is_not_expanded_keeps_its_training_codes():
    frame = messages()
    method = {"use": Spy(), "preprocessing": "none"}
    model = rsclf.run_benchmark(datasets=frame, methods={"spy": method}, target="y", **BOTH).refit(
        method="spy"
    )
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
