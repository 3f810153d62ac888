from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rsclf
from rsclf.planning.prediction_files import contradictions
from rsclf.predictions import Predictions
from rsclf.support.paths import folder_names
from tests.helpers import blobs, write_config, write_table

pytestmark = pytest.mark.usefixtures("no_report")
SPLITS = ["--offline", "--repeats", 2, "--folds", 3]


@pytest.fixture
def exported(cli, tmp_path):
    write_table(tmp_path / "churn.csv")
    cli("bench", *SPLITS, "-d", "churn.csv", "-m", "glm,rm2", "--out", "run")
    assert cli("export", "run", "--to", "out").exit_code == 0
    rows = pd.read_csv("out/churn/predictions.csv", engine="pyarrow")
    return rows[rows.method == "glm"].drop(columns=["method", "true"])


def bring_back(cli, rows, **options):
    rows.to_csv("theirs.csv", index=False, **options)
    write_config(
        Path("back.yaml"), datasets=["churn.csv"], methods={"r": {"predictions": "theirs.csv"}}
    )
    return cli("bench", "back.yaml", *SPLITS)


def metrics_of(folder, method):
    table = rsclf.load_run(folder).metrics
    return table[table.method == method].drop(columns="method").reset_index(drop=True)


def test_the_files_hold_the_data_and_the_splits_exactly(exported):
    data = pd.read_csv("out/churn/data.csv")
    pd.testing.assert_frame_equal(data.drop(columns="row"), pd.read_csv("churn.csv"))
    assert data.row.tolist() == list(range(60))
    splits = pd.read_csv("out/churn/splits.csv")
    tests = [part.row.tolist() for _, part in splits.groupby(["repeat", "fold"])]
    assert tests == [test.tolist() for _, test in rsclf.load_run("run").splits("churn")]
    assert set(splits.set) == {"test"}
    header = Path("out/churn/predictions.csv").read_text().partition("\n")[0]
    assert header == "method,repeat,fold,row,true,predicted,p:no,p:yes"


def test_training_rows_are_listed_when_they_are_not_all_the_others(cli):
    cli("bench", "-d", "iris", "-m", "glm", "--splits", "forward", "--folds", 2, "--out", "run")
    cli("export", "run", "--to", "out")
    sizes = pd.read_csv("out/iris/splits.csv").groupby(["fold", "set"]).size()
    assert sizes.to_dict() == {(0, "test"): 50, (0, "train"): 50, (1, "test"): 50}


def test_an_export_brought_back_gives_identical_scores(cli, exported, tmp_path):
    methods = {
        "glm": {"predictions": "../out/{dataset}/predictions.csv"},
        "rm2": {"predictions": "../out/{dataset}/decision_values.csv"},
    }
    write_config(tmp_path / "in/back.yaml", datasets=["../churn.csv"], methods=methods)
    assert cli("bench", "in/back.yaml", *SPLITS).exit_code == 0
    for name in ("metrics.csv", "fold_metrics.csv", "confusion.csv"):
        assert Path("results/back", name).read_bytes() == Path("run", name).read_bytes()
    assert "came from a file" in cli("predict", "results/back", "churn.csv").stderr


def test_rows_may_come_in_any_order_and_a_changed_file_is_read_again(cli, exported):
    shuffled = exported.sample(frac=1, random_state=0).iloc[:, ::-1].assign(note="x")
    assert bring_back(cli, shuffled, sep=";", decimal=",").exit_code == 0
    pd.testing.assert_frame_equal(metrics_of("results/back", "r"), metrics_of("run", "glm"))
    bring_back(cli, exported.iloc[:, :4].assign(predicted="no"))
    labels_only = metrics_of("results/back", "r").set_index("metric")["mean"]
    assert (labels_only["accuracy"], "roc-auc" in labels_only) == (0.5, False)


def test_scores_that_contradict_the_classes_are_warned_of_unless_a_threshold_explains_it(exported):
    def warnings(rows):
        parts = [part for _, part in rows.groupby(["repeat", "fold"])]
        yes, scores = ([p.predicted == "yes" for p in parts], [p[["p:no", "p:yes"]] for p in parts])
        pairs = enumerate(zip(yes, scores, strict=True))
        return contradictions(
            {at: Predictions(c.to_numpy(int), s.T.to_numpy()) for at, (c, s) in pairs}
        )

    assert warnings(exported) == []
    high = exported["p:yes"] > exported["p:yes"].quantile(0.2)
    assert warnings(exported.assign(predicted=np.where(high, "yes", "no"))) == []
    (warning,) = warnings(exported.rename(columns={"p:no": "p:yes", "p:yes": "p:no"}))
    assert "In 120 of 120 rows" in warning


def changed(rows, column, value):
    rows = rows.astype({column: object})
    rows.iloc[3, rows.columns.get_loc(column)] = value
    return rows


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda r: r.assign(row=r.row + 1), "count row from 1"),
        (lambda r: r.assign(fold=r.fold + 1, repeat=r.repeat + 1), "count repeat and fold from 1"),
        (lambda r: r.assign(row=r.row.to_numpy()[::-1]), "made for other splits"),
        (lambda r: r[r.repeat == 0], "lacks 60 predictions of 120, the first for repeat 1, fold 0"),
        (lambda r: pd.concat([r, r.head(1)]), "line 122: repeat 0, fold 0, row"),
        (lambda r: changed(r, "predicted", "maybe"), 'line 5: predicted holds "maybe"'),
        (lambda r: r.assign(predicted=1 + (r.predicted == "yes")), "count them from 1"),
        (lambda r: changed(r, "p:no", 3.0), "line 5: the probabilities must sum to 1"),
        (lambda r: changed(r, "p:no", ""), 'line 5: "p:no" is empty'),
        (lambda r: changed(r, "p:no", "high"), "line 5"),
        (lambda r: changed(r, "row", 1.5), "line 5: row is not a whole number"),
        (lambda r: r.drop(columns="p:no"), 'Add the column "p:no"'),
        (lambda r: r.rename(columns={"p:no": "p:nay"}), '"p:nay" names no class'),
        (lambda r: r.rename(columns=lambda name: name.replace(":", ".")), "check.names"),
        (lambda r: r.assign(true=np.roll(r["true"], 1)), "in another order"),
        (lambda r: r.assign(method=np.where(r.fold == 0, "a", "b")), 'none is called "r"'),
        (lambda r: r.drop(columns="fold"), 'no column "fold"'),
    ],
)
def test_a_faulty_file_is_refused_with_its_likely_cause(cli, tmp_path, damage, message):
    write_table(tmp_path / "churn.csv")
    run = rsclf.run_benchmark(datasets="churn.csv", methods="glm", repeats=2, folds=3, out="run")
    result = bring_back(cli, damage(run.predictions("churn", "glm")))
    assert result.exit_code == 2
    assert "theirs.csv" in result.stderr
    assert message in result.stderr
    assert not Path("results/back").exists()


def test_awkward_names_and_labels_survive_the_round_trip(cli, tmp_path):
    X, y = blobs(40, 2, 4)
    labels = np.array(["NA", "=1+1", 'a,"b"', "007"])[y]
    data, options = rsclf.Dataset("../up", X, labels), {"repeats": 1, "folds": 2}
    first = rsclf.run_benchmark(datasets=data, methods="glm", out="run", **options)
    assert "There is no data.csv" in cli("export", "run", "--to", "out").stderr
    methods = {"glm": {"predictions": "out/{dataset}/predictions.csv"}}
    second = rsclf.run_benchmark(datasets=data, methods=methods, out="back", **options)
    pd.testing.assert_frame_equal(second.metrics, first.metrics)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["back", "out", "run"]


def test_folder_names_are_safe_on_any_system():
    safe = ["iris", "my data", "ρ", "console"]
    unsafe = ["Iris", "..", "a/b", "a:b", "NUL", "com1.txt", "dot.", "x" * 300, "line\n"]
    folders = folder_names([*safe, *unsafe])
    assert [name for name in folders if folders[name] == name] == safe
    assert len({folder.casefold() for folder in folders.values()}) == len(folders)
    assert all(folders[name].replace("-", "").isalnum() for name in unsafe)


def test_only_an_earlier_export_is_replaced(cli, exported):
    assert cli("export", "run", "--to", "out").exit_code == 0
    Path("out/churn/data.csv").write_text("my own notes")
    result = cli("export", "run", "--to", "out")
    assert (result.exit_code, "not from an earlier export" in result.stderr) == (2, True)
    assert Path("out/churn/data.csv").read_text() == "my own notes"


def test_the_exported_data_outlives_its_source(cli, exported):
    before = Path("out/churn/data.csv").read_bytes()
    Path("churn.csv").unlink()
    assert "is from an earlier export" in cli("export", "run", "--to", "out").stderr
    assert Path("out/churn/data.csv").read_bytes() == before


def test_a_column_of_dates_is_exported_as_dates(cli):
    days = pd.date_range("2024-02-20 08:30", periods=30).astype(str).tolist()
    days[3] = ""
    pd.DataFrame({"day": days, "y": ["a", "b"] * 15}).to_csv("t.csv", index=False)
    options = {"dates": "day", "repeats": 1, "folds": 2, "jobs": 1, "format": "csv", "out": "run"}
    rsclf.run_benchmark(datasets="t.csv", methods="majority", **options)
    cli("export", "run", "--to", "out")
    assert pd.read_csv("out/t/data.csv").day.fillna("").tolist() == days
