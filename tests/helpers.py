"""Small problems, and the plain computations that the shortcuts are tested against."""

import csv
import json
import subprocess
import sys
import time

import numpy as np
import yaml
from sklearn.base import clone
from sklearn.model_selection import KFold

from rsclf.estimators.base import winners
from rsclf.estimators.fold_scoring import TrainingData
from rsclf.evaluation.evaluate import combine, evaluate
from rsclf.execution.estimates import Estimates
from rsclf.planning.plan import make_plan
from rsclf.planning.request import make_request
from rsclf.support.split import Split
from rsclf.support.threads import single_blas_thread


def blobs(n_rows=90, n_features=4, n_classes=3, seed=0):
    """Overlapping classes, with features from 0 to 1."""
    random = np.random.RandomState(seed)
    y = np.arange(n_rows) % n_classes
    X = random.rand(n_classes, n_features)[y] + 0.3 * random.randn(n_rows, n_features)
    return (X - X.min(axis=0)) / np.ptp(X, axis=0), y


def holdouts_for(n_rows, folds=5, repeats=2):
    splitters = (KFold(folds, shuffle=True, random_state=repeat) for repeat in range(repeats))
    tests = (test for splitter in splitters for _, test in splitter.split(np.zeros(n_rows)))
    return [Split(n_rows, (test,)) for test in tests]


def assert_shortcut_equals_refit(model, X, y, holdouts, candidates=({},), atol=1e-6):  # noqa: B006
    """Returns the flags that the shortcut raised."""
    classes, codes = np.unique(y, return_inverse=True)
    raised, seen = set(), []
    for holdout, models, scores, flags, _ in model._score_folds(
        TrainingData(X, codes, classes), holdouts, candidates
    ):
        raised |= flags
        for position, fast in zip(models, scores, strict=True):
            seen.append((holdout, position))
            plain = clone(model).set_params(**candidates[position])
            with single_blas_thread():
                plain.fit(X[holdout.train], y[holdout.train])
                expected = plain.predict(X[holdout.test])
            predicted = classes[winners(fast, model._tie_tolerance(X.shape[1]))]
            np.testing.assert_array_equal(predicted, expected)
            if atol is not None and len(plain.classes_) == len(classes):
                expected = plain.decision_function(X[holdout.test]).reshape(len(predicted), -1)
                np.testing.assert_allclose(fast.T, expected, atol=atol, rtol=atol)
    assert len(seen) == len(set(seen)) == len(holdouts) * len(candidates)
    return raised


def write_config(path, **keys):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump(keys, sort_keys=False), encoding="utf-8")
    return path


def write_table(path, n_rows=60, seed=0):
    """A CSV with numeric, nominal and missing cells, a rare level, and string labels."""
    X, y = blobs(n_rows, 3, 2, seed)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["age", "spend", "visits", "plan", "left"])
        for at, (row, label) in enumerate(zip(X.round(3), y, strict=True)):
            plan = "trial" if at == 7 else "" if at % 13 == 0 else ["basic", "pro", "max"][at % 3]
            writer.writerow(
                [row[0], "" if at % 9 == 0 else row[1], row[2], plan, ["no", "yes"][label]]
            )
    return path


def cells_of(folder):
    cells = json.loads((folder / "run.json").read_text(encoding="utf-8"))["cells"]
    return {(cell["dataset"], cell["method"]): cell for cell in cells}


def start_rsclf(*args, **options):
    command = [sys.executable, "-m", "rsclf", *map(str, args)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, text=True, **pipes, **options)


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def plan_of(datasets, methods, **options):
    options = {"offline": True, "repeats": 1, "folds": 3, **options}
    return make_plan(make_request(None, datasets, methods, options))


def outcome_of(cell):
    """A cell's whole outcome, computed in this process."""
    tasks = Estimates(cell.dataset).tasks(cell.method)
    parts = [evaluate(cell.dataset, task) for task in tasks]
    return combine(cell.method, len(cell.dataset.splits), parts)


def classes_of(outcome):
    assert outcome.status == "ok", outcome.reason
    return np.concatenate([one.classes for one in outcome.predictions.values()])
