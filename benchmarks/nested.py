"""Order and ρ tuned inside each training fold, against GridSearchCV on the same classifier.

GridSearchCV is timed on the first outer folds, and its time scaled up to all of them.
"""

import warnings

import numpy as np
from common import cells, differences, paper_inputs, run_ours, show, start, timed
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, PredefinedSplit

from rsclf.experiment.methods import Setup
from rsclf.experiment.plan import Cell

DATASETS = "iris,pima,glass,bupa,heart,balance-scale,contraceptive,yeast"


def with_grid_search(cell, n_folds):
    X, codes, splits = paper_inputs(cell)
    if cell.setup.preprocessing == "train":
        X = cell.data.problem.values
    fold_of_row = np.empty(len(X), dtype=int)
    for fold, (_, test) in enumerate(splits[: cell.data.record.folds]):
        fold_of_row[test] = fold
    searches = []
    for train, test in splits[:n_folds]:
        inner = PredefinedSplit(fold_of_row[train])
        search = GridSearchCV(cell.setup.estimator, cell.setup.grid, cv=inner, refit=first_best)
        search.fit(X[train], codes[train])
        searches.append((search.best_params_, search.predict(X[test])))
    return searches


def first_best(results):
    """GridSearchCV's own rule lets the last bit of a mean break an exact tie."""
    means = results["mean_test_score"]
    return int(np.argmax(means >= means.max() - 1e-12))


def with_train_scaling(cell):
    estimator = clone(cell.setup.estimator).set_params(scaling="minmax")
    return Cell(cell.data, cell.method, Setup(estimator, cell.setup.grid, "train", is_users=False))


def compare(chosen, n_folds):
    rows = []
    for cell in chosen:
        (result, ours), seconds = timed(run_ours, cell)
        searches, peer_seconds = timed(with_grid_search, cell, n_folds)
        peer_seconds *= len(ours) / n_folds
        tuned = zip(result.predictions.tuned, searches, strict=False)
        rows.append(
            {
                "data set": cell.data.record.name,
                "preprocessing": cell.setup.preprocessing,
                "ours s": seconds,
                "GridSearchCV s": peer_seconds,
                "ratio": peer_seconds / seconds,
                "choices differ": sum(mine != params for mine, (params, _) in tuned),
                "predictions differ": differences(ours, [classes for _, classes in searches]),
                "flags": " ".join(result.flags),
            }
        )
    show(rows)
    total = sum(row["GridSearchCV s"] for row in rows) / sum(row["ours s"] for row in rows)
    print(f"GridSearchCV: {total:.0f} times our time in total\n")


def main():
    options = start(__doc__, peer_folds=2)
    warnings.simplefilter("ignore")
    chosen = cells("nested", "rm-invsig-s-tuned", options.datasets or DATASETS)
    compare(chosen, options.peer_folds)
    numeric = [cell for cell in chosen if not cell.data.problem.levels]
    compare([with_train_scaling(cell) for cell in numeric[:2]], options.peer_folds)


if __name__ == "__main__":
    main()
