"""``rsclf fit --out MODEL.onnx``, and what it refuses before it fits."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest

import rsclf
from rsclf.refit.training import Refit
from tests.helpers import write_table
from tests.test_docs import ROOT, blocks

pytestmark = pytest.mark.usefixtures("no_report")


def run_of(methods, table="table.csv", **options):
    if not Path(table).exists():
        write_table(Path(table), 120)
    return rsclf.run_benchmark(
        datasets=table, methods=methods, folds=5, repeats=2, jobs=1, out="run", **options
    )


@pytest.fixture
def never_fits(monkeypatch):
    monkeypatch.setattr(Refit, "fit", lambda self: pytest.fail("It fitted the method."))


def test_the_command_and_the_run_write_the_same_file(cli):
    run = run_of("logistic")
    result = cli("fit", "run", "--out", "one.onnx", "--threshold", 0.3)
    assert result.exit_code == 0 and "any ONNX runtime" in result.output
    model = run.save("two.ONNX", threshold=0.3)
    row = {"age": 0.4, "spend": np.nan, "visits": 0.6, "plan": "pro"}
    for name in ("one.onnx", "two.ONNX"):
        inputs = {name: [[cell]] for name, cell in row.items()}
        predicted, probabilities = onnxruntime.InferenceSession(name).run(None, inputs)
        assert predicted == model.predict(pd.DataFrame([row]))
        np.testing.assert_allclose(probabilities, model.predict_proba(pd.DataFrame([row])))
    result = cli("predict", "one.onnx", "table.csv")
    assert result.exit_code == 2 and "is for an ONNX runtime" in result.output


@pytest.mark.usefixtures("never_fits")
def test_another_method_is_refused_with_one_that_can_follow_the_rule(cli):
    run_of({"knn": {}, "svm-rbf": {}, "ridge": {}, "majority": {}})
    result = cli("fit", "run", "-m", "knn", "--out", "model.onnx")
    assert result.exit_code == 2 and "knn cannot be exported" in result.output
    assert "It is tied with the best. Pass -m ridge." in result.output
    result = cli("fit", "run", "-m", "knn", "--out", "model.onnx", "--threshold", 0.3)
    assert "Compare again with a method that can" in result.output


@pytest.mark.usefixtures("never_fits")
@pytest.mark.parametrize(
    ("column", "options", "message"),
    [
        ("note", {"text": "note"}, 'free text in "note"'),
        ("predicted", {}, '"predicted" has the name of an output'),
    ],
)
def test_a_column_that_cannot_be_exported_is_named(column, options, message):
    table = pd.read_csv(write_table(Path("table.csv")))
    table.insert(0, column, np.resize(["very good", "too slow", "all is well"], len(table)))
    table.to_csv("table.csv", index=False)
    with pytest.raises(rsclf.RsclfError, match=message):
        run_of("logistic", **options).save("model.onnx", method="logistic")


@pytest.mark.usefixtures("never_fits")
def test_without_the_extra_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "rsclf.onnx", None)
    with pytest.raises(rsclf.RsclfError, match=r'pip install "\.\[onnx\]"'):
        run_of("logistic").save("model.onnx")


@pytest.mark.skipif("RSCLF_ONNX_PYTHON" not in os.environ, reason="RSCLF_ONNX_PYTHON is not set")
def test_the_manuals_example_needs_neither_rsclf_nor_scikit_learn():
    table = shutil.copy(ROOT / "docs/examples/customers.csv", ".")
    run = rsclf.compare(table, methods="compact-blend", splits="holdout", repeats=1, jobs=1)
    run.save("churn.onnx", recall=0.8)
    _, example, shown = (content for *_, content in blocks(ROOT / "docs/onnx.md"))
    is_bare = "from importlib.util import find_spec\n"
    is_bare += "assert not find_spec('rsclf') and not find_spec('sklearn')\n"
    command = [os.environ["RSCLF_ONNX_PYTHON"], "-I", "-c", is_bare + example]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == shown


def test_a_private_level_gets_the_models_answer_but_is_not_in_the_file():
    table = pd.read_csv(write_table(Path("table.csv"), 120))
    agents = [f"agent{at % 20}@example.org" for at in range(len(table))]
    table.assign(plan=agents).to_csv("table.csv", index=False)
    model = run_of("logistic", nominal="plan").save("model.onnx", method="logistic")
    assert b"example.org" not in Path("model.onnx").read_bytes()
    rows = pd.DataFrame({"age": 0.5, "spend": 0.5, "visits": 0.5, "plan": agents[:20]})
    inputs = {name: rows[[name]].to_numpy() for name in rows}
    _, probabilities = onnxruntime.InferenceSession("model.onnx").run(None, inputs)
    np.testing.assert_allclose(probabilities, model.predict_proba(rows))
    assert len(np.unique(probabilities[:, 0])) == 20


def test_it_replaces_only_its_own_file():
    run = run_of("logistic")
    for _ in range(2):
        run.save("model.onnx")
    Path("model.onnx").write_text("someone else's")
    with pytest.raises(rsclf.RsclfError, match="would replace"):
        run.save("model.onnx")
