import numpy as np
import pandas as pd
import pytest

import rsclf
from tests.helpers import plan_of

FEW_TREES = {"lightgbm": "n_estimators", "xgboost": "n_estimators", "catboost": "iterations"}


@pytest.mark.parametrize("name", FEW_TREES)
def test_it_takes_categories_natively_and_leaves_no_trace(name, tmp_path, capfd):
    random = np.random.default_rng(0)
    plan = random.choice(np.array(["a", "b", "c", None]), 600)
    X = pd.DataFrame({'plan [x]: "y"': plan, "size<2": random.choice([1, 2, np.nan], 600)})
    y = np.where(np.isin(plan, ["a", "c"]), "left", "stayed")
    entry = {"params": {FEW_TREES[name]: 30}}
    options = {"repeats": 1, "folds": 2, "format": "csv", "out": "run", "keep": [X.columns[0]]}
    run = rsclf.run_benchmark(datasets=rsclf.Dataset("d", X, y), methods={name: entry}, **options)
    assert run.summary["mean"].tolist() == [1.0]

    model, new = run.refit(), X.head(3).assign(**{X.columns[0]: ["c", "new", None]})
    with pytest.warns(UserWarning, match="new"):
        assert model.predict(new).tolist() == ["left", "stayed", "stayed"]
        assert model[:-1].transform(new).dtypes.astype(str).tolist() == ["category", "float64"]
    assert capfd.readouterr().out == ""
    assert [path.name for path in tmp_path.iterdir()] == ["run"]


@pytest.mark.parametrize("name", FEW_TREES)
def test_it_gets_the_runs_seed(name):
    assert plan_of("iris", name, seed=7).results[0].params["random_state"] == 7


def test_without_the_extra_the_message_says_how_to_install_it(cli, monkeypatch):
    monkeypatch.setattr("rsclf.methods.method.find_spec", lambda name: None)
    result = cli("bench", "-d", "iris", "-m", "catboost,glm", "--repeats", 1, "--format", "csv")
    assert 'pip install ".[boosting]"' in result.stderr
