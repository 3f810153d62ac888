"""The same values get the same answer, whatever they came in, and each row gets one answer."""

import csv
import io
import subprocess
import sys
import warnings
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.base import clone

import rsclf
from tests.helpers import start_rsclf

pytestmark = pytest.mark.usefixtures("no_report")
QUICK = {"repeats": 1, "folds": 2, "offline": True, "jobs": 1, "out": "run"}


def generated(random, n_rows, gaps):
    table = pd.DataFrame(
        {
            "kg": random.integers(100, 3000, n_rows) / 1000,
            "visits": random.integers(0, 5000, n_rows).astype(float),
            "plan": random.choice(["basic", "pro, yearly", "crème", "# 1", "a;b"], n_rows),
            "member": random.choice(np.array([True, False], object), n_rows),
            "zone": random.choice([1.0, 2.0, 30.0], n_rows),
        }
    )
    return table.mask(random.random(table.shape) < gaps)


def text_dialect(random):
    sep = random.choice([",", ";", "\t", "|"])
    options = {
        "sep": sep,
        "decimal": "," if sep == ";" else ".",
        "na_rep": random.choice(["", "NA", "?", "null"]),
        "quoting": random.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]).item(),
        "lineterminator": random.choice(["\n", "\r\n"]),
        "encoding": random.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    }
    name = random.choice(["t.csv", "t.txt.gz", "t.zip"])
    return str(name), lambda table, path: table.to_csv(path, index=False, **options)


def to_arff(table, path):
    kinds = {name: "numeric" if table[name].dtype == float else "string" for name in table}
    header = "".join(f"@attribute {name} {kind}\n" for name, kind in kinds.items())
    rows = table.map(lambda cell: f"'{cell}'" if isinstance(cell, str) else cell)
    body = "".join(",".join(map(str, row)) + "\n" for row in rows.astype(object).fillna("?").values)
    Path(path).write_text(f"@relation r\n{header}@data\n{body}", encoding="utf-8")


FORMATS = {
    "t.xlsx": lambda table, path: table.to_excel(path, index=False),
    "t.parquet": lambda table, path: table.to_parquet(path),
    "nullable.parquet": lambda table, path: table.convert_dtypes().to_parquet(path),
    "t.arff": to_arff,
    "t.feather": lambda table, path: table.to_feather(path),
    "t.jsonl": lambda table, path: table.to_json(path, orient="records", lines=True),
    "t.dta": lambda table, path: table.astype({"member": float}).to_stata(
        path, write_index=False, version=118
    ),
}
FRAMES = [
    lambda table: table,
    lambda table: table.astype(object),
    lambda table: table.astype("category"),
    lambda table: table.convert_dtypes(),
    lambda table: table.convert_dtypes(dtype_backend="pyarrow"),
    lambda table: table.astype({"member": float}),
    lambda table: table.assign(kg=table.kg.map(lambda kg: Decimal(str(kg)), na_action="ignore")),
    lambda table: table.set_axis([7] * len(table)),
]


def output_of(result):
    assert result.exit_code == 0, result.stderr
    return pd.read_csv(io.StringIO(result.stdout), dtype={"id": str, "predicted": str})


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("seed", range(4))
def test_a_table_predicts_alike_in_every_format_dialect_and_frame(cli, seed):
    random = np.random.default_rng(seed)
    train = generated(random, 80, 0.05)
    train["y"] = np.where(train.kg.fillna(1) + random.normal(size=80) > 1.5, "hi", "lo")
    writers = [*FORMATS.items(), *(text_dialect(random) for _ in range(5))]
    # A training file that only has numbers such as 1,125 would need --decimal.
    train.loc[0, "kg"] = 0.5
    name, write = writers[[-1, -2, 0, 1][seed]]
    write(train, f"train-{name}")
    method = ["logistic", "adaptive-kernel"][seed % 2]
    run = rsclf.run_benchmark(datasets=f"train-{name}", methods=method, nominal="zone", **QUICK)
    model = run.refit(method=method)

    new = generated(random, 12, 0.15).iloc[:, random.permutation(5)]
    new.iloc[random.integers(1, 11)] = np.nan
    new.iloc[[0, -1]] = generated(random, 2, 0)[new.columns]
    expected = model.predict_proba(new)[:, 0]
    assert len(set(expected)) > 8
    for convert in FRAMES:
        np.testing.assert_allclose(model.predict_proba(convert(new))[:, 0], expected, atol=1e-12)
    for name, write in writers:
        write(new, name)
        found = output_of(cli("predict", "run", name, "-m", method))
        np.testing.assert_allclose(found["p:hi"], expected, atol=1e-12, err_msg=name)


@pytest.fixture
def trained():
    """Train on a column "x" whose first half is the class "lo", and on a column "n" of noise."""

    def train(values, method="logistic", labels=("lo", "hi"), noise=True, saved=None, **options):
        x = np.repeat(values, 40 // len(values))
        table = pd.DataFrame({"x": x, "n": np.arange(40) % 5, "y": np.repeat(labels, 20)})
        table.drop(columns=[] if noise else "n").to_csv("train.csv", index=False, **saved or {})
        run = rsclf.run_benchmark(datasets="train.csv", methods={"m": method}, **options, **QUICK)
        return run.refit(method="m")

    return train


@pytest.fixture
def predict(cli):
    def run(content, *arguments):
        if isinstance(content, pd.DataFrame):
            content.to_excel("new.xlsx", index=False)
            content = Path("new.xlsx").read_bytes()
        Path("new").write_bytes(content.encode() if isinstance(content, str) else content)
        return cli("predict", "run", "new", "-m", "m", *arguments)

    return run


EUROPEAN = {"saved": {"sep": ";", "decimal": ","}}


@pytest.mark.parametrize(
    ("values", "options", "content", "expected"),
    [
        ([10, 90], {}, "id,x,n\n11,10,1\n# 12,90,1\n13,10,1\n", ["lo", "hi", "lo"]),
        ([10, 10, 10, 90], {"noise": False}, "x\n90\n\n90\n\n", ["hi", "lo", "hi"]),
        ([10, 10, 10, 90], {}, pd.DataFrame({"x": [90, None, 90], "n": None}), ["hi", "lo", "hi"]),
        ([9.5, 0.5], EUROPEAN, 'x,n\n"1,125",1\n', ["hi"]),
        ([0.1, 0.9], {}, "x,n\n10%,1\n90%,1\n", ["lo", "hi"]),
        (["monthly", "two year"], {}, "x,n\nMonthly,1\nTWO YEAR,1\n", ["lo", "hi"]),
        ([False, True], {}, "x,n\n0,1\n1,1\n", ["lo", "hi"]),
        ([0, 1], {}, "x,n\nFalse,1\nTRUE,1\n", ["lo", "hi"]),
        ([0, 1], {"labels": [False, True]}, "x,n\n0,1\n1,1\n", ["False", "True"]),
        (
            [0.1, 0.3],
            {"method": "adaptive-kernel"},
            "x,n\n0.11,1\n0.31,1\n0.29,1\n",
            ["lo", "hi", "hi"],
        ),
        (
            ["нет", "да"],
            {"saved": {"encoding": "cp1251"}, "encoding": "cp1251"},
            "x,n\nнет,1\nда,1\n".encode("cp1251"),
            ["lo", "hi"],
        ),
    ],
)
def test_each_row_gets_its_answer(trained, predict, values, options, content, expected):
    trained(values, **options)
    assert output_of(predict(content)).predicted.tolist() == expected


def test_a_number_in_a_frame_is_never_parsed_as_text(trained):
    model = trained([0.5, 9.5], **EUROPEAN)
    rows = pd.DataFrame({"x": [1.125, "1,125"], "n": 1}, dtype=object)
    assert model[0].transform(rows).x.tolist() == [1.125, 1.125]


@pytest.mark.parametrize(
    ("values", "column", "message"),
    [
        (["a", "b"], ["a", "c"], 'In 1 of 2 rows, column "x" holds a level that the training rows'),
        ([18, 118], [2985, 50], "far outside its training values, which ran from 18 to 118"),
        ([18, 118], [15] * 10, "outside its usual training values"),
        ([1, 2], [np.nan] * 2, 'Column "x" is empty in every row'),
        (["10%", "90%"], [0.9], "holds fractions"),
        ([1, 2], [*[1] * 30, np.inf], "Read 1 cell as missing"),
    ],
)
def test_the_command_and_the_pipeline_give_the_same_warning(
    trained, predict, values, column, message
):
    model, rows = trained(values), pd.DataFrame({"x": column, "n": 1})
    with warnings.catch_warnings(record=True, action="always") as caught:
        model.predict(rows)
    assert message in str(caught[0].message)
    assert message in predict(rows.to_csv(index=False)).stderr


@pytest.mark.parametrize(
    ("values", "column", "message"),
    [
        (["$1", "$2"], ["€1"], "is written in €, but the model was trained on"),
        ([18, 118], [1800, 11800] * 5, "in another unit"),
        ([18, 118], [0.18, 1.18] * 5, "in another unit"),
        (["0%", "90%"], [0, 0.9] * 5, "holds fractions"),
        ([1, 2], [np.nan] * 10, "is empty in every row"),
    ],
)
def test_a_whole_column_in_another_unit_or_empty_is_a_stop(
    trained, predict, values, column, message
):
    model, rows = trained(values), pd.DataFrame({"x": column, "n": 1})
    with pytest.raises(rsclf.RsclfError, match=f'column "x" .*{message}'):
        model.predict(rows)
    result = predict(rows.to_csv(index=False))
    assert (result.exit_code, result.stdout, message in result.stderr) == (2, "", True)


@pytest.mark.parametrize("odd", ["€9", "lots", "$900000", ""])
def test_one_odd_value_stops_nothing_and_changes_no_other_answer(trained, predict, odd):
    trained(["$1", "$9"])
    for pairs in (1, 10):
        found = output_of(predict(f"x,n\n{odd},1\n" + "$1,1\n$9,1\n" * pairs))
        assert found.predicted.tolist()[1:] == ["lo", "hi"] * pairs


def test_later_years_are_no_other_unit(trained, predict):
    trained([2018, 2019])
    assert predict("x,n\n" + "2026,1\n" * 20).exit_code == 0


def test_labels_are_written_as_they_are_unless_they_could_run(trained, predict):
    trained([1, 9], labels=["+ve", "+SUM(A1)"])
    assert output_of(predict("x,n\n1,1\n9,1\n")).predicted.tolist() == ["+ve", "'+SUM(A1)"]


def test_an_empty_frame_gets_an_empty_answer(trained):
    trained([1, 9])
    model, rows = (
        rsclf.load_run("run").save("m.rsclf", method="m"),
        pd.read_csv("train.csv").head(0),
    )
    assert (model.predict(rows).shape, model.predict_proba(rows).shape) == ((0,), (0, 2))


@pytest.mark.filterwarnings("error")
def test_ordinary_rows_get_no_warning(trained, predict):
    model = trained(["10%", "30%", "70%", "90%"])
    rows = pd.DataFrame({"x": [0.5, 120, *[50] * 10], "n": [np.nan, *[1] * 11]})
    model.predict(rows)
    assert "Warning" not in predict(rows.to_csv(index=False)).stderr


def test_an_empty_cell_is_not_the_level_none(trained, predict):
    model = trained(["basic", "None"])
    gap, none, new = output_of(predict("x,n\n,1\nNone,1\nother,1\n"))["p:hi"]
    assert gap == new < none
    with pytest.warns(UserWarning, match="keep_default_na"):
        assert model.predict_proba(pd.read_csv("new"))[1, 0] == pytest.approx(none)
    with pytest.warns(UserWarning, match="holds a level"):
        found = model.predict_proba(pd.read_csv("new", keep_default_na=False))[:, 0]
    assert found == pytest.approx([gap, none, new])


def test_a_repeated_column_is_refused(trained, predict):
    model = trained([10, 90])
    assert 'more than one column named "x"' in predict("x,n,x\n10,1,90\n").stderr
    assert (
        'more than one column named "id"' in predict("id,x,n,id\n1,1,1,2\n", "--keep", "id").stderr
    )
    assert predict("a,x,n,a\n1,10,1,2\n").exit_code == 0
    with pytest.raises(rsclf.RsclfError, match='more than one column named "x"'):
        model.predict(pd.DataFrame([[10, 1, 90]], columns=["x", "n", "x"]))


def test_kept_columns_are_copied_exactly(trained, predict):
    trained([10, 90])
    ids = [1234567890123456789, None, 1234567890123456788]
    price = [Decimal("1.10")] * 3
    pq.write_table(pa.table({"id": ids, "price": price, "x": [1] * 3, "n": [1] * 3}), "t.parquet")
    lines = predict(Path("t.parquet").read_bytes(), "--keep", "id,price").stdout.splitlines()
    assert [line.split(",")[:2] for line in lines[1:]] == [[str(n or ""), "1.10"] for n in ids]
    assert "\n007,1.50," in predict("id,x,n\n007,1.50,1\n", "--keep", "id,x").stdout


def test_a_new_level_does_not_stop_xgboost(trained, predict):
    params = {"n_estimators": 3, "enable_categorical": True}
    trained(["a", "b"], {"use": "xgboost:XGBClassifier", "params": params, "preprocessing": "none"})
    result = predict("x,n\nb,1\nd,1\n", "--trust", "xgboost:XGBClassifier")
    assert output_of(result).predicted.tolist()[0] == "hi"
    assert (len(output_of(result)), '"d"' in result.stderr) == (2, True)


def test_the_pipeline_names_its_features_and_can_be_fitted_again(trained):
    model, table = trained(["a", "b"]), pd.read_csv("train.csv")
    assert model[:-1].get_feature_names_out().tolist() == ["n", "x_a", "x_b"]
    again = clone(model).set_output(transform="pandas").fit(table, table.y)
    np.testing.assert_allclose(again.predict_proba(table), model.predict_proba(table))


def test_blocks_change_no_answer_and_a_late_fault_leaves_no_file(trained, predict, monkeypatch):
    trained([0.5, 1.5])
    content = "x;n\n" + "".join(f"{i % 2},{i:03};1\n" for i in range(200)) + "99,5;1\n" * 30
    whole = predict(content)
    monkeypatch.setattr("rsclf.data.files.readers.data_file.BLOCK", 200)
    in_blocks = predict(content)
    pd.testing.assert_frame_equal(output_of(in_blocks), output_of(whole))
    assert in_blocks.stderr == whole.stderr
    assert "In 30 of 230 rows" in whole.stderr
    Path("scored.csv").write_text("predicted\nearlier")
    result = predict(content + "2,5;1\n" * 50 + "2.5;1\n" * 50, "--out", "scored.csv")
    assert (result.exit_code, "line 282" in result.stderr) == (2, True)
    assert [path.read_text() for path in Path().glob("*scored*")] == ["predicted\nearlier"]
    assert not list(Path().glob("*partial"))


def test_standard_output_holds_only_csv_and_a_failed_write_is_an_error(trained):
    trained([10, 90], {"use": "svm-rbf", "params": {"verbose": True}})
    Path("new.csv").write_text("x,n\n" + "90,1\n" * 2000)
    stdout, stderr = start_rsclf("predict", "run", "new.csv", "-m", "m").communicate()
    assert (stdout, "optimization finished" in stderr) == ("predicted\n" + "hi\n" * 2000, True)

    resource = pytest.importorskip("resource")
    with Path("scored.csv").open("wb") as out:
        done = subprocess.run(
            [sys.executable, "-u", "-m", "rsclf", "predict", "run", "new.csv", "-m", "m"],
            stdout=out,
            stderr=subprocess.PIPE,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        )
    assert (done.returncode, b"Free some space" in done.stderr) == (2, True)


def test_a_saved_threshold_holds_where_the_rows_are_coded_sparsely(cli, monkeypatch):
    random = np.random.RandomState(0)
    level = random.randint(30, size=600)
    labels = np.where(random.rand(600) < level / 60, "yes", "no")
    table = pd.DataFrame({"shop": [f"s{one}" for one in level], "y": labels})
    table.to_csv("t.csv", index=False)
    run = rsclf.compare("t.csv", methods="logistic", repeats=1, format="csv")
    model = run.save("m.rsclf", threshold=0.1)
    dense = cli("predict", "m.rsclf", "t.csv").stdout
    monkeypatch.setattr("rsclf.methods.encoder._SPARSE_FROM", 1000)
    sparse = pd.read_csv(io.StringIO(cli("predict", "m.rsclf", "t.csv").stdout))
    pd.testing.assert_frame_equal(sparse, pd.read_csv(io.StringIO(dense)))
    assert (sparse.predicted == "yes").tolist() == (sparse["p:yes"] >= 0.1).tolist()
    assert model.predict(table).tolist() == sparse.predicted.tolist()
