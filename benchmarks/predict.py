"""`rsclf predict` from a saved logistic model, beside read_csv, the same pipeline and to_csv.

The rows are drawn from --table, such as adult.csv, with a continuous column added. Both sides run
as whole commands, in turn, and each time is the best of --tries. With `--peer no`, only ours runs,
for sizes at which the peer would not fit in memory.
"""

import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from common import OURS, run_program, show, start
from peers.on_a_table import pipelines

import rsclf

PEER = """
import joblib, pandas as pd
model = joblib.load("peer.joblib")
p = model.predict_proba(pd.read_csv("new.csv"))
scored = pd.DataFrame(p, columns=[f"p:{name}" for name in model.classes_])
scored.insert(0, "predicted", model.classes_[p.argmax(axis=1)])
scored.to_csv("peer.csv", index=False)
"""
ROWS_AT_ONCE = 100_000


def drawn(X, n_rows, random):
    return X.sample(n_rows, replace=True, random_state=random).assign(
        measured=random.normal(size=n_rows).round(6)
    )


def prepare(table, n_rows):
    """Write the training file, the new rows and both models into the current folder."""
    data, random = rsclf.load_dataset(table), np.random.RandomState(0)
    X = drawn(data.X, min(20_000, n_rows), random)
    y = data.y[X.index]
    X.assign(label=y.to_numpy()).to_csv("train.csv", index=False)
    for done in range(0, n_rows, ROWS_AT_ONCE):
        rows = drawn(data.X, min(ROWS_AT_ONCE, n_rows - done), random)
        rows.to_csv("new.csv", mode="a", header=not done, index=False)
    options = {"splits": "holdout", "repeats": 1, "format": "csv", "jobs": 1, "out": "run"}
    rsclf.run_benchmark(datasets="train.csv", methods="logistic", **options)
    run_program([*OURS, "fit", "run", "-m", "logistic", "--out", "model.rsclf"])
    X = pd.read_csv("train.csv").drop(columns="label")
    joblib.dump(pipelines(X)["LogisticRegression"].fit(X, y), "peer.joblib")


def main():
    options = start(__doc__, table="adult.csv", rows=1_000_000, tries=2, peer="yes")
    table = Path(options.table).resolve()
    sides = {"rsclf predict": [*OURS, "predict", "model.rsclf", "new.csv", "--out", "ours.csv"]}
    if options.peer == "yes":
        sides["pandas and scikit-learn"] = [sys.executable, "-c", PEER]
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        prepare(table, options.rows)
        tries = [
            {"side": side} | run_program(command)
            for _ in range(options.tries)
            for side, command in sides.items()
        ]
        best = pd.DataFrame(tries).groupby("side", sort=False).min()
        show(best)
        if options.peer == "yes":
            ours, theirs = (pd.read_csv(name).iloc[:, 1:] for name in ("ours.csv", "peer.csv"))
            print(f"Ours takes {best.seconds.iloc[0] / best.seconds.iloc[1]:.2f} times as long.")
            print(f"The probabilities differ by at most {abs(ours - theirs).max(axis=None):.1e}.")


if __name__ == "__main__":
    main()
