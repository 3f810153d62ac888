"""blend, boosted-trees and adaptive-kernel beside CatBoost with its default settings.

--suite is a folder of CSV files, compressed or not, whose labels are in the column "target".
-d names data sets or files to use in its place. CatBoost needs the extra "boosting".

A table is split into three stratified folds. All three are scored if it has under 3,000 rows, and
otherwise the first. Its error is 1 − AUC for two classes, and log loss for more. Times are CPU
seconds to fit and predict, on one thread.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier
from common import start
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold

from rsclf import AdaptiveKernelClassifier, BlendClassifier, BoostedTreesClassifier, load_dataset

PEER = "CatBoost"
OURS = {
    "blend": BlendClassifier,
    "boosted-trees": BoostedTreesClassifier,
    "adaptive-kernel": AdaptiveKernelClassifier,
}
FLOOR = 1e-4
MOST_ROWS_FOR_ALL_FOLDS = 2999


def tables(options):
    """Yield each table's name, features and labels."""
    if options.datasets:
        for dataset in map(load_dataset, options.datasets.split(",")):
            yield dataset.name, dataset.X, dataset.y
        return
    paths = [path for path in sorted(Path(options.suite).glob("*.csv*")) if has_target(path)]
    if not paths:
        sys.exit("Name a folder of tables with --suite, or data sets with -d.")
    for path in paths:
        table = pd.read_csv(path)
        yield path.name.partition(".")[0], table.drop(columns="target"), table["target"]


def has_target(path):
    return "target" in pd.read_csv(path, nrows=0)


def probabilities(method, X, y, train, test):
    """Return the test rows' probabilities, and the time taken."""
    if method == PEER:
        # It takes categories natively, but not their gaps.
        nominal = list(X.select_dtypes(exclude="number"))
        X = X.assign(**{name: X[name].astype(object).fillna("").astype(str) for name in nominal})
        settings = {"thread_count": 1, "verbose": 0, "allow_writing_files": False}
        model, on_one_thread = (
            CatBoostClassifier(cat_features=nominal, **settings),
            {"thread_count": 1},
        )
    else:
        model, on_one_thread = OURS[method](), {}
    started = time.process_time()
    found = model.fit(X.iloc[train], y[train]).predict_proba(X.iloc[test], **on_one_thread)
    return found, time.process_time() - started


def error(y, found):
    if found.shape[1] == 2:
        return 1 - roc_auc_score(y, found[:, 1])
    floored = found.clip(FLOOR)
    return log_loss(y, floored / floored.sum(axis=1, keepdims=True), labels=range(found.shape[1]))


def score(X, labels):
    """Return each method's mean error and total time on one table."""
    y = pd.factorize(labels, sort=True)[0]
    folds = list(StratifiedKFold(3, shuffle=True, random_state=0).split(X, y))
    results = {}
    for method in (PEER, *OURS):
        errors, seconds = [], 0.0
        for train, test in folds if len(y) <= MOST_ROWS_FOR_ALL_FOLDS else folds[:1]:
            found, taken = probabilities(method, X, y, train, test)
            errors.append(error(y[test], found))
            seconds += taken
        results[method] = {"error": np.mean(errors), "seconds": seconds}
    return pd.DataFrame(results).T


def main():
    options = start(__doc__, suite=".")
    results = pd.concat({name: score(X, y) for name, X, y in tables(options)})
    errors, seconds = (results[column].unstack(sort=False) for column in ("error", "seconds"))
    excess = 100 * (errors[list(OURS)].div(errors[PEER], axis=0) - 1)
    summary = {
        f"wins of {len(errors)}": (excess < 0).sum(),
        "median error, % above CatBoost's": excess.median(),
        "total time, of CatBoost's": seconds[list(OURS)].sum() / seconds[PEER].sum(),
        "median time, of CatBoost's": seconds[list(OURS)].div(seconds[PEER], axis=0).median(),
    }
    for title, table, digits in [
        ("Error", errors, ".5f"),
        ("Error, % above CatBoost's", excess, "+.1f"),
        ("CPU seconds", seconds, ".2f"),
        ("Summary", pd.DataFrame(summary), ".3g"),
    ]:
        print(f"{title}\n\n{table.to_markdown(floatfmt=digits)}\n")


if __name__ == "__main__":
    main()
