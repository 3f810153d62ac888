"""How often `rsclf check` fails a harmless change to a randomised model, and catches a real fall.

The model is a random hidden layer with a ridge readout. A harmless change gives it other seeds. A
harmful one also gives a share of the test rows another row's answer, on one of the data sets.
"""

import tempfile
from pathlib import Path

import numpy as np
from common import show, start
from simulated import problem_of, stored_run
from sklearn import datasets, model_selection
from sklearn.preprocessing import scale

from rsclf.analysis.gate import check_run
from rsclf.metrics import OutputKind
from rsclf.predictions import Predictions
from rsclf.runs.run import Run

HIDDEN = 50
HARMED = "noisy"
# Mixing up a row's answer makes it a coin toss, so on HARMED these cost about 3, 6 and 10 points.
MIXED_UP = [0.1, 0.2, 0.33]


def tables():
    found = {
        "iris": datasets.load_iris(return_X_y=True),
        "wine": datasets.load_wine(return_X_y=True),
        "wdbc": datasets.load_breast_cancer(return_X_y=True),
        "wide": datasets.make_classification(200, 60, n_informative=10, random_state=0),
        HARMED: datasets.make_classification(300, 12, n_informative=5, flip_y=0.1, random_state=0),
    }
    return {name: (scale(X), y) for name, (X, y) in found.items()}


def predict(X, y, split, random, mixed_up):
    weights = random.standard_normal((X.shape[1], HIDDEN)) / np.sqrt(X.shape[1])
    hidden = np.c_[np.tanh(X @ weights + random.standard_normal(HIDDEN)), np.ones(len(X))]
    train, targets = hidden[split.train], np.eye(y.max() + 1)[y[split.train]]
    readout = np.linalg.solve(train.T @ train + np.eye(HIDDEN + 1), train.T @ targets)
    is_mixed_up = random.random(len(split.test)) < mixed_up
    rows = np.where(is_mixed_up, random.choice(split.test, len(split.test)), split.test)
    scores = (hidden[rows] @ readout).T
    values = scores[1:] - scores[:1] if len(scores) == 2 else scores
    return Predictions(scores.argmax(axis=0), values, OutputKind.DECISION_VALUES)


class Study:
    """The data sets with one choice of splits, on which runs differ only by their seeds."""

    def __init__(self, folder, splitter, folds):
        self.folder, self.tables = folder, tables()
        self.problems = {
            name: problem_of(y, splitter.split(X, y), folds) for name, (X, y) in self.tables.items()
        }

    def run(self, seed, mixed_up=0, *, is_randomised=True, as_in_0_3=False):
        """``as_in_0_3`` makes a baseline with one seed for all folds, and no fold_metrics.csv."""
        predictions = {
            (name, "model"): [
                predict(
                    *self.tables[name],
                    split,
                    np.random.default_rng([seed, position, 0 if as_in_0_3 else 1 + at]),
                    mixed_up if name == HARMED else 0,
                )
                for at, split in enumerate(problem.splits)
            ]
            for position, (name, problem) in enumerate(self.problems.items())
        }
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        stored_run(folder, self.problems, predictions, is_randomised=is_randomised)
        if as_in_0_3:
            (folder / "fold_metrics.csv").unlink()
        return Run(folder)


def failures(runs, baselines):
    checks = [check_run(run, baseline) for run, baseline in zip(runs, baselines, strict=True)]
    return f"{sum(not check.passed for check in checks)} of {len(checks)}"


def main():
    options = start(__doc__, runs=200, harmful_runs=40, first_seed=0)
    ten_folds = model_selection.StratifiedKFold(10, shuffle=True, random_state=0)
    one_split = model_selection.StratifiedShuffleSplit(1, test_size=0.3, random_state=0)
    cases = {
        "10 folds": (ten_folds, 10, False),
        "10 folds, baseline of 0.3": (ten_folds, 10, True),
        "one split": (one_split, 1, False),
    }
    seeds, rows = range(options.first_seed, options.first_seed + options.runs), []
    few = seeds[: options.harmful_runs]
    for title, (splitter, folds, as_in_0_3) in cases.items():
        with tempfile.TemporaryDirectory() as folder:
            study = Study(folder, splitter, folds)
            baselines = [study.run(2 * seed, as_in_0_3=as_in_0_3) for seed in seeds]
            row = {"splits": title}
            row["harmless fail"] = failures((study.run(2 * seed + 1) for seed in seeds), baselines)
            exact = (study.run(2 * seed + 1, is_randomised=False) for seed in few)
            row["by the exact rule"] = failures(exact, baselines[: len(few)])
            for share in MIXED_UP:
                harmed = (study.run(2 * seed + 1, share) for seed in few)
                row[f"{share:.0%} mixed up"] = failures(harmed, baselines[: len(few)])
            rows.append(row)
    show(rows)


if __name__ == "__main__":
    main()
