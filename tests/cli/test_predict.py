import io
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import rsclf
from tests.helpers import blobs, write_config, write_table

pytestmark = pytest.mark.usefixtures("no_report")
QUICK = ["--offline", "--repeats", 1, "--folds", 3]
OPTIONS = {"repeats": 1, "folds": 3, "offline": True, "jobs": 1}


def table_of(result):
    assert result.exit_code == 0, result.stderr
    return pd.read_csv(io.StringIO(result.stdout), keep_default_na=False)


@pytest.fixture
def churn(cli, tmp_path):
    write_table(tmp_path / "churn.csv")
    cli("bench", *QUICK, "-d", "churn.csv", "-m", "majority,logistic,rm2", "--out", "run")
    return pd.read_csv("churn.csv")


def test_probabilities_are_a_plain_pipelines_whatever_the_files_layout(cli, churn):
    numeric = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    nominal = OneHotEncoder(handle_unknown="ignore")
    coding = ColumnTransformer(
        [("a", numeric, ["age", "spend", "visits"]), ("b", nominal, ["plan"])]
    )
    plain = make_pipeline(coding, LogisticRegression(max_iter=1000)).fit(churn, churn.left)
    new = churn.head(5).assign(age=[np.nan, 0.1, 0.2, 0.3, 9], plan=["gold", np.nan, *["pro"] * 3])
    expected = plain.predict_proba(new)
    shuffled = new[["plan", "visits", "age", "spend"]].assign(extra="x")
    for rows in (5, 1):
        shuffled.head(rows).to_csv("new.csv", sep=";", decimal=",", index=False)
        result = cli("predict", "run", "new.csv", "-m", "logistic")
        found = table_of(result)
        assert list(found) == ["predicted", "p:no", "p:yes"]
        np.testing.assert_allclose(found.iloc[:, 1:], expected[:rows], atol=1e-9)
        assert found.predicted.tolist() == plain.predict(new)[:rows].tolist()
        assert '"gold"' in result.stderr


def test_kept_text_is_never_a_formula_and_signs_are_left_alone(cli, tmp_path):
    X, y = blobs(60, 2, 3)
    table = pd.DataFrame(X, columns=["a", "b"]).assign(y=np.array(["-1", "+", "=1+1"])[y])
    table.to_csv("signs.csv", index=False)
    cli("bench", *QUICK, "-d", "signs.csv", "-m", "rm2", "--out", "run")
    table.assign(**{"@id": ["007", "-2+3", "-4.5"] * 20}).to_csv("new.csv", index=False)
    result = cli("predict", "run", "new.csv", "-m", "rm2", "--keep", "@id", "--out", "p.csv")
    assert result.stdout == ""
    found = pd.read_csv("p.csv", dtype=str)
    assert list(found) == ["'@id", "predicted"]
    assert found["'@id"].tolist()[:3] == ["007", "'-2+3", "-4.5"]
    assert set(found.predicted) == {"-1", "+", "'=1+1"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["few.csv"], 'no column "spend"'),
        (["churn.csv", "-m", "logistc"], 'Did you mean "logistic"'),
        (["churn.csv", "-d", "chrun"], 'Did you mean "churn"'),
        (["churn.csv", "--keep", "nothing"], '"nothing", which --keep names'),
        (["churn.csv", "--out", "churn.csv"], "would replace the data"),
        (["churn.csv", "--out", "run/summary.csv"], "not an earlier output"),
        (["churn.csv", "--out", "scored.xlsx"], "would hold plain CSV"),
        (["absent.csv"], "absent.csv"),
    ],
)
def test_bad_input_is_explained(cli, churn, arguments, message):
    churn.drop(columns="spend").to_csv("few.csv", index=False)
    result = cli("predict", "run", *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_data_that_moved_can_be_pointed_to_and_data_that_changed_is_refused(
    cli, churn, tmp_path, monkeypatch
):
    before = cli("predict", "run", "churn.csv").stdout
    Path("project").mkdir()
    for name in ("run", "churn.csv"):
        shutil.move(name, "project")
    assert cli("predict", "project/run", "project/churn.csv").stdout == before
    shutil.move("project/churn.csv", "moved.csv")
    assert "-d FILE" in cli("predict", "project/run", "moved.csv").stderr
    assert cli("predict", "project/run", "moved.csv", "-d", "moved.csv").stdout == before
    write_table(tmp_path / "project/churn.csv", seed=1)
    result = cli("predict", "project/run", "moved.csv")
    assert (result.exit_code, "it has changed" in result.stderr) == (2, True)


def test_the_pipeline_gives_the_users_labels_in_a_new_process(tmp_path):
    table = pd.read_csv(write_table(tmp_path / "t.csv")).assign(left=lambda t: t.left == "yes")
    table.to_csv(tmp_path / "t.csv", index=False)
    methods = ["adaptive-kernel", "rm-invsig", "knn"]
    rsclf.run_benchmark(datasets=tmp_path / "t.csv", methods=methods, out=tmp_path / "r", **OPTIONS)
    models = [rsclf.load_run(tmp_path / "r").refit(method=method) for method in methods]
    expected = [model.predict(table).tolist() for model in models]
    assert all((table.left == labels).mean() > 0.7 for labels in expected)
    assert {type(label) for labels in expected for label in labels} == {bool}
    (tmp_path / "models").write_bytes(pickle.dumps(models))
    code = (
        "import pickle, pandas; rows = pandas.read_csv('t.csv').iloc[:, ::-1];"
        "print([m.predict(rows).tolist() for m in pickle.load(open('models', 'rb'))])"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout.strip() == str(expected), done.stderr


@pytest.mark.parametrize("name", ["iris", "tic-tac-toe"])
def test_the_papers_preprocessing_is_kept(tmp_path, name):
    run = rsclf.run_benchmark(datasets=name, methods="rm-invsig", out=tmp_path, **OPTIONS)
    data = rsclf.load_dataset(name)
    X = data.X.apply(lambda column: column.cat.codes + 1) if data.nominal else data.X
    X = (X / X.abs().max()).to_numpy()
    plain = rsclf.ReciprocalSigmoidClassifier(order=data.paper.order, scaling=None).fit(X, data.y)
    found = run.refit().decision_function(data.X)
    np.testing.assert_allclose(found, plain.decision_function(X), atol=1e-9)


def test_settings_that_json_would_change_survive(cli, tmp_path):
    X, y = blobs(60, 2, 2)
    pd.DataFrame(X, columns=["a", "b"]).assign(y=y).to_csv("t.csv", index=False)
    entry = {"params": {"class_weight": {0: 1, 1: 9}, "C": float("inf")}}
    write_config(tmp_path / "c.yaml", datasets=["t.csv"], methods={"logistic": entry}, out="run")
    cli("bench", "c.yaml", *QUICK)
    model = rsclf.load_run("run").refit(method="logistic")[-1]
    assert (model.class_weight, model.C) == ({0: 1, 1: 9}, np.inf)


def test_objects_are_refitted_from_the_run_that_holds_them(tmp_path):
    X, y = blobs()
    data, model = rsclf.Dataset("mine", X, y), make_pipeline(LogisticRegression(C=0.01))
    methods = {"p": model, "plain": LogisticRegression(C=0.01)}
    run = rsclf.run_benchmark(datasets=data, methods=methods, out=tmp_path, **OPTIONS)
    plain = make_pipeline(StandardScaler(), model).fit(X, y)
    np.testing.assert_allclose(
        run.refit(method="p").predict_proba(X), plain.predict_proba(X), atol=1e-9
    )
    with pytest.raises(rsclf.RsclfError, match="given in memory"):
        rsclf.load_run(tmp_path).refit()
    stored = rsclf.load_run(tmp_path, trust=[record.use for record in run.methods.values()])
    with pytest.raises(rsclf.RsclfError, match="the Run that run_benchmark returns"):
        stored.refit(data, "p")
    assert stored.refit(data, "plain")[-1].C == 0.01


def test_a_raw_pipeline_beside_its_config_is_found_from_elsewhere(cli, mylab, tmp_path):
    entry = {"use": "mylab:by_column_name", "preprocessing": "raw"}
    write_config(tmp_path / "lab/c.yaml", datasets=["t.csv"], methods={"m": entry}, out="run")
    shutil.move("mylab.py", "lab")
    table = pd.read_csv(write_table(tmp_path / "lab/t.csv"))
    cli("bench", "lab/c.yaml", *QUICK, "--jobs", 1)
    expected = sys.modules.pop("mylab").by_column_name().fit(table, table.left).predict(table)
    sys.path.remove(str(tmp_path / "lab"))
    found = table_of(cli("predict", "lab/run", "lab/t.csv", "-m", "m", "--trust", entry["use"]))
    assert found.predicted.tolist() == expected.tolist()


def test_a_run_in_format_1_can_be_refitted(tmp_path):
    run = rsclf.load_run(Path(__file__).parent.parent / "runs/version_1")
    iris = rsclf.load_dataset("iris")
    assert (run.refit("iris").predict(iris.X) == iris.y).mean() > 0.9


def test_out_may_be_standard_output_or_a_link(cli, churn):
    expected = cli("predict", "run", "churn.csv").stdout
    assert cli("predict", "run", "churn.csv", "--out", "-").stdout == expected
    Path("latest.csv").symlink_to("today.csv")
    cli("predict", "run", "churn.csv", "--out", "latest.csv")
    assert Path("today.csv").read_text() == expected


def test_a_carriage_return_in_a_kept_cell_starts_no_row(cli, churn):
    churn.head(2).assign(note=["a\r=1+1", "b"]).to_parquet("new.parquet")
    assert table_of(cli("predict", "run", "new.parquet", "--keep", "note")).note.tolist() == [
        "a\n=1+1",
        "b",
    ]
