"""`rsclf predict` from a saved logistic model, beside read_csv, the same pipeline and to_csv.

The rows are drawn from --table, such as adult.csv, with a continuous column added. Both sides run
as whole commands, in turn, and each time is the best of --tries. With `--peer no`, only ours runs,
for sizes at which the peer would not fit in memory.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from common import show, start
from peers.on_a_table import pipelines

import rsclf

OURS = [sys.executable, "-m", "rsclf"]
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
    X = drawn(data.X, 20_000, random)
    y = data.y[X.index]
    X.assign(label=y.to_numpy()).to_csv("train.csv", index=False)
    for done in range(0, n_rows, ROWS_AT_ONCE):
        rows = drawn(data.X, min(ROWS_AT_ONCE, n_rows - done), random)
        rows.to_csv("new.csv", mode="a", header=not done, index=False)
    options = {"splits": "holdout", "repeats": 1, "format": "csv", "jobs": 1, "out": "run"}
    rsclf.run_benchmark(datasets="train.csv", methods="logistic", **options)
    measure([*OURS, "fit", "run", "-m", "logistic", "--out", "model.rsclf"])
    X = pd.read_csv("train.csv").drop(columns="label")
    joblib.dump(pipelines(X)["LogisticRegression"].fit(X, y), "peer.joblib")


def measure(command):
    """Return a command's wall time, processor time and peak memory in GB."""
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak / 1e9


def main():
    options = start(__doc__, table="adult.csv", rows=1_000_000, tries=2, peer="yes")
    table = Path(options.table).resolve()
    sides = {"rsclf predict": [*OURS, "predict", "model.rsclf", "new.csv", "--out", "ours.csv"]}
    if options.peer == "yes":
        sides["pandas and scikit-learn"] = [sys.executable, "-c", PEER]
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        prepare(table, options.rows)
        tries = [[measure(command) for command in sides.values()] for _ in range(options.tries)]
        best = np.min(tries, axis=0)
        show(
            {"side": side, "rows": options.rows, "s": wall, "processor s": cpu, "peak GB": peak}
            for side, (wall, cpu, peak) in zip(sides, best, strict=True)
        )
        if options.peer == "yes":
            ours, theirs = (pd.read_csv(name).iloc[:, 1:] for name in ("ours.csv", "peer.csv"))
            print(f"Ours takes {best[0, 0] / best[1, 0]:.2f} times as long.")
            print(f"The probabilities differ by at most {abs(ours - theirs).max(axis=None):.1e}.")


if __name__ == "__main__":
    main()
