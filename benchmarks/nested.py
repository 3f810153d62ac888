"""Order and ρ tuned inside each training fold, against GridSearchCV.

It searches two models: scikit-learn's RidgeClassifier on the same terms, as a script without rsclf
would, and our own classifier, which is the quicker fit and must agree exactly. Each is timed on
the first outer folds, and its time scaled up to all of them.
"""

import warnings
from dataclasses import replace

import numpy as np
from common import cells, differences, paper_inputs, rm2_of_phi, run_ours, show, start, timed
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

DATASETS = "iris,pima,glass,bupa,heart,balance-scale,contraceptive,yeast"


class OnRidge(ClassifierMixin, BaseEstimator):
    def __init__(self, order=3, rho=0.0):
        self.order = order
        self.rho = rho

    def fit(self, X, y):
        factors = [1, 1 - self.rho, 1 + self.rho] if self.rho else [1]
        P = rm2_of_phi(np.vstack([factor * X for factor in factors]), self.order)
        self.ridge_ = RidgeClassifier(alpha=1e-4 * len(factors) / 3, fit_intercept=False)
        self.classes_ = self.ridge_.fit(P, np.tile(y, len(factors))).classes_
        return self

    def predict(self, X):
        return self.ridge_.predict(rm2_of_phi(X, self.order))


def with_grid_search(model, cell, n_folds):
    X, codes, splits = paper_inputs(cell)
    grid = cell.method.grid
    if cell.method.preprocessing.is_learnt:
        X = cell.dataset.values
        if isinstance(model, OnRidge):
            model = make_pipeline(MinMaxScaler(), model)
            grid = {f"onridge__{name}": values for name, values in grid.items()}
    fold_of_row = np.empty(len(X), dtype=int)
    for fold, (_, test) in enumerate(splits[: cell.record.folds]):
        fold_of_row[test] = fold
    choices, predictions = [], []
    for train, test in splits[:n_folds]:
        inner = PredefinedSplit(fold_of_row[train])
        search = GridSearchCV(model, grid, cv=inner, refit=first_best).fit(X[train], codes[train])
        choices.append(cell.method.candidates[search.best_index_])
        predictions.append(search.predict(X[test]))
    return choices, predictions


def first_best(results):
    """GridSearchCV's own rule lets the last bit of a mean break an exact tie."""
    means = results["mean_test_score"]
    return int(np.argmax(means >= means.max() - 1e-12))


def with_train_scaling(cell):
    spec = cell.method.spec.model_copy(update={"preprocessing": "train"})
    return replace(cell, method=replace(cell.method, spec=spec))


def compare(chosen, n_folds):
    rows = []
    for cell in chosen:
        (result, ours), seconds = timed(run_ours, cell)
        row = {"data set": cell.record.name, "scaling": cell.method.preprocessing.name}
        row["ours s"] = seconds
        for peer, model in [("Ridge", OnRidge()), ("own", cell.method.estimator)]:
            (choices, theirs), taken = timed(with_grid_search, model, cell, n_folds)
            row[f"{peer} s"] = taken * len(ours) / n_folds
            row[f"{peer} ratio"] = row[f"{peer} s"] / seconds
            pairs = zip((one.params for one in result.predictions.values()), choices, strict=False)
            other_choices = sum(mine != other for mine, other in pairs)
            row[f"{peer}: choices, predictions differ"] = (
                f"{other_choices}, {differences(ours, theirs)}"
            )
        rows.append(row)
    show(rows)
    for peer in ("Ridge", "own"):
        total = sum(row[f"{peer} s"] for row in rows) / sum(row["ours s"] for row in rows)
        print(f"GridSearchCV on {peer}: {total:.0f} times our time in total\n")


def main():
    options = start(__doc__, peer_folds=2, method="rm-invsig-s-tuned")
    warnings.simplefilter("ignore")
    chosen = cells("nested", options.method, options.datasets or DATASETS)
    compare(chosen, options.peer_folds)
    numeric = [cell for cell in chosen if not cell.dataset.levels]
    compare([with_train_scaling(cell) for cell in numeric[:2]], options.peer_folds)


if __name__ == "__main__":
    main()
