"""Models that a release saved must load, and give the answers that it gave.

Release 0.3.0 fitted them to made-up rows: one for each method in its catalogue, and one for each
way of preparing the rows. Release 0.4.0 added those that hold something new. Never regenerate them.
"""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rsclf
from rsclf.model.storage import read_card

FOLDER = Path(__file__).with_name("release_0.3.0")
ANSWERS = {
    f"{path.parent.name}/{name}": rows
    for path in sorted(FOLDER.parent.glob("release_*/answers.csv"))
    for name, rows in pd.read_csv(path).groupby("model")
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", ANSWERS)
def test_a_released_model_gives_the_same_answers(name, cli):
    path, expected = FOLDER.parent / f"{name}.rsclf", ANSWERS[name]
    if "fastrvm" in read_card(path).versions:
        pytest.importorskip("fastrvm")
    model, rows = rsclf.load_model(path), pd.read_csv(path.with_name("new.csv"))
    assert model.predict(rows).tolist() == expected.predicted.tolist()
    has_probabilities = hasattr(model, "predict_proba")
    scores = model.predict_proba(rows)[:, 1] if has_probabilities else model.decision_function(rows)
    np.testing.assert_allclose(scores, expected.score, rtol=1e-5, atol=1e-5)
    printed = pd.read_csv(io.StringIO(cli("predict", path, path.with_name("new.csv")).stdout))
    assert printed.predicted.tolist() == expected.predicted.tolist()


def test_predicting_with_a_saved_model_imports_nothing_of_the_benchmark():
    script = (
        "import sys; from rsclf.cli import main; "
        "main(sys.argv[1:], standalone_mode=False); print(*sys.modules)"
    )
    arguments = ["predict", FOLDER / "blend.rsclf", FOLDER / "new.csv", "--out", "answers.csv"]
    command = [sys.executable, "-c", script, *map(str, arguments)]
    modules = subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()
    packages = {name.split(".")[1] for name in modules if name.startswith("rsclf.")}
    assert "model" in packages
    assert not packages & {"planning", "evaluation", "execution", "analysis", "report"}
