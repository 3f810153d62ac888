"""Pipelines that ``Run.refit()`` of release 0.2.0 returned must load and give the same answers.

They were fitted to 48 made-up rows, and cover each first step and each preprocessing.
``answers.json`` holds some new rows and that release's answers. Never regenerate these files.
"""

import io
import json
import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import InconsistentVersionWarning

FOLDER = Path(__file__).with_name("release_0.2.0")
ANSWERS = json.loads((FOLDER / "answers.json").read_text())


@pytest.mark.filterwarnings("ignore:.*(holds a level|keep_default_na)")
@pytest.mark.parametrize("name", ANSWERS)
def test_a_released_pipeline_gives_the_same_answers(name):
    with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
        pipeline = pickle.loads((FOLDER / f"{name}.pickle").read_bytes())
    expected = ANSWERS[name]
    rows = pd.read_csv(io.StringIO(expected["rows"]))
    for model in (pipeline, pickle.loads(pickle.dumps(pipeline))):
        assert repr(model.predict(rows).tolist()) == repr(expected["classes"])
        scores = getattr(model, expected["method"])(rows)
        np.testing.assert_allclose(scores, expected["scores"], atol=1e-6)
        assert "age" in model.feature_names_in_
