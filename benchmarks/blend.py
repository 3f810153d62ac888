"""Our classifiers beside release 0.3.0's blend, and beside tuned LightGBM.

--tables is a folder with the folders suite and suite-b. Each has CSV files, compressed or not,
whose labels are in the column "target". LightGBM is not run, since tuning it takes over half an
hour: its errors are read from suite-b/reference.csv. -d names data sets or files to use instead.
--release is the Python of an environment that has rsclf 0.3.0.

A table is split into three stratified folds. All three are scored if it has under 3,000 rows, and
otherwise the first. Its error is 1 − AUC for two classes, and log loss for more. Times are CPU
seconds to fit and predict, on one thread. A blend's time includes its members'.
"""

import os
import pickle
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from common import start
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold

import rsclf
from rsclf.estimators.members import MemberStore

RELEASE, PEER = "0.3.0's blend", "tuned lightgbm"
OURS = {
    "blend": rsclf.BlendClassifier(),
    "compact-blend": rsclf.BlendClassifier(members=("boosted-trees", "neural-net", "logistic")),
    "boosted-trees": rsclf.BoostedTreesClassifier(),
    "neural-net": rsclf.NeuralNetClassifier(),
    "adaptive-kernel": rsclf.AdaptiveKernelClassifier(),
}
FLOOR = 1e-4
MOST_ROWS_FOR_ALL_FOLDS = 2999
RELEASE_PROGRAM = """
import pickle, sys, time
from rsclf import BlendClassifier
from threadpoolctl import threadpool_limits
threadpool_limits(limits=1)
answers = []
for X, y, new in pickle.load(sys.stdin.buffer):
    started = time.process_time()
    found = BlendClassifier().fit(X, y).predict_proba(new)
    answers.append((found, time.process_time() - started))
pickle.dump(answers, sys.stdout.buffer)
"""


def tables(options):
    """Yield each table's suite, name, features and labels."""
    if options.datasets:
        for dataset in map(rsclf.load_dataset, options.datasets.split(",")):
            yield "named", dataset.name, dataset.X, dataset.y
        return
    paths = sorted(Path(options.tables).glob("suite*/*.csv*"))
    paths = [path for path in paths if "target" in pd.read_csv(path, nrows=0)]
    if not paths:
        sys.exit("Name the folder of the suites with --tables, or data sets with -d.")
    for path in paths:
        X = pd.read_csv(path)
        labels = X.pop("target")
        yield path.parent.name, path.name.partition(".")[0], X, labels


def our_answers(X, y, new):
    """Return each method's probabilities and time. Each member is fitted once."""
    store, answers = MemberStore(), {}
    for method, model in OURS.items():
        started = time.process_time() + store.saved_seconds
        found = model.fit(X, y, store=store).predict_proba(new)
        answers[method] = found, time.process_time() + store.saved_seconds - started
    return answers


def release_answers(python, folds):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    command, given = [python, "-P", "-c", RELEASE_PROGRAM], pickle.dumps(folds)
    done = subprocess.run(command, input=given, stdout=subprocess.PIPE, env=environment, check=True)
    return pickle.loads(done.stdout)


def error(y, found):
    if found.shape[1] == 2:
        return 1 - roc_auc_score(y, found[:, 1])
    floored = found.clip(FLOOR)
    return log_loss(y, floored / floored.sum(axis=1, keepdims=True), labels=range(found.shape[1]))


def score(X, labels, release):
    """Return each method's mean error and total time on one table."""
    y = pd.factorize(labels, sort=True)[0]
    splits = list(StratifiedKFold(3, shuffle=True, random_state=0).split(X, y))
    splits = splits if len(y) <= MOST_ROWS_FOR_ALL_FOLDS else splits[:1]
    folds = [(X.iloc[train], y[train], X.iloc[test]) for train, test in splits]
    answers = [our_answers(*fold) for fold in folds]
    if release:
        for ours, theirs in zip(answers, release_answers(release, folds), strict=True):
            ours[RELEASE] = theirs
    rows = pd.DataFrame(
        {"method": method, "error": error(y[test], found), "seconds": seconds}
        for (_, test), by_method in zip(splits, answers, strict=True)
        for method, (found, seconds) in by_method.items()
    )
    return rows.groupby("method", sort=False).agg({"error": "mean", "seconds": "sum"})


def against(errors, rival):
    """Return each method's wins over a rival, and how far its error is above the rival's."""
    ratios = errors.div(rival, axis=0).dropna()
    return pd.DataFrame(
        {
            f"wins of {len(ratios)}": (ratios < 1).sum(),
            "median, %": 100 * (ratios.median() - 1),
            "geometric mean, %": 100 * np.expm1(np.log(ratios).mean()),
        }
    )


def show(title, table, digits):
    print(f"{title}\n\n{table.to_markdown(floatfmt=digits)}\n")


def main():
    options = start(__doc__, tables=".", release="")
    results = {(suite, name): score(X, y, options.release) for suite, name, X, y in tables(options)}
    by_table = pd.concat({name: result for (_, name), result in results.items()})
    errors, seconds = (by_table[column].unstack(sort=False) for column in ("error", "seconds"))
    show("Error", errors, ".5f")
    show("CPU seconds", pd.concat([seconds, seconds.sum().to_frame("all").T]), ".2f")
    if options.release:
        summary = against(errors[list(OURS)], errors[RELEASE])
        summary["time, as a multiple"] = seconds.sum() / seconds[RELEASE].sum()
        show(f"Against {RELEASE}", summary, ".3g")
    if held_back := [name for suite, name in results if suite == "suite-b"]:
        reference = pd.read_csv(Path(options.tables, "suite-b/reference.csv"), index_col="table")
        rival = reference.error[reference.method == PEER][held_back]
        show(f"Against {PEER}, on suite-b", against(errors, rival), ".3g")


if __name__ == "__main__":
    main()
