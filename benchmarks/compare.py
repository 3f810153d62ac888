"""The whole `rsclf compare` command, on all cores: against its peers, and on awkward shapes.

--tables is a folder with telco.csv and adult.csv. --peers is a Python that has lazypredict and
skore, which need an environment of their own. --parts release times telco beside --release, a
Python that has an earlier rsclf.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import run_command, show, start, timed

from rsclf import load_run

PEER_SCRIPT = Path(__file__).with_name("peers") / "on_a_table.py"


def run_peer(python, *arguments):
    command = [python, PEER_SCRIPT, *arguments]
    subprocess.run(list(map(str, command)), capture_output=True, check=True)


def against_the_peers(options, folder):
    telco, out = Path(options.tables, "telco.csv"), folder / "telco"
    ours = ["compare", telco, "--fresh", "--out", out]
    run_command(*ours)
    run_command("export", out, "--to", folder)
    arguments = telco, "customerID", folder / "telco" / "splits.csv"
    baselines = "majority,logistic,knn,random-forest,gradient-boosting,svm-rbf"
    sides = {
        "rsclf compare": lambda: run_command(*ours),
        "rsclf compare, the six baselines": lambda: run_command(*ours, "-m", baselines),
        "LazyPredict, one split": lambda: run_peer(options.peers, "lazypredict", *arguments),
        "skore, the six baselines": lambda: run_peer(options.peers, "skore", *arguments),
        "scikit-learn, the same": lambda: run_peer(sys.executable, "scikit-learn", *arguments),
    }
    rounds = [[timed(side)[1] for side in sides.values()] for _ in range(options.tries)]
    best = map(min, zip(*rounds, strict=True))
    show([{"on telco": name, "seconds": s} for name, s in zip(sides, best, strict=True)])


def against_a_release(options, folder):
    arguments = ["compare", Path(options.tables, "telco.csv").resolve(), "--fresh", "--out"]

    def run(python, name):
        # Isolated, so that neither the current folder nor PYTHONPATH can supply its rsclf.
        command = [python, "-I", "-m", "rsclf", *arguments, folder / name]
        subprocess.run(list(map(str, command)), capture_output=True, check=True)

    sides = {"this version": sys.executable, "the release": options.release}
    rounds = [[timed(run, sides[name], name)[1] for name in sides] for _ in range(options.tries)]
    best = map(min, zip(*rounds, strict=True))
    show([{"compare on telco": name, "seconds": s} for name, s in zip(sides, best, strict=True)])


def write_table(path, n_rows, n_columns, n_levels=0):
    random = np.random.RandomState(0)
    X = random.randn(n_rows, n_columns - bool(n_levels)).round(4)
    table, signal = pd.DataFrame(X).add_prefix("x"), X[:, 0] * X[:, 1] + X[:, 2:6].sum(axis=1)
    if n_levels:
        codes = random.randint(n_levels, size=n_rows)
        table["postcode"] = [f"p{code}" for code in codes]
        signal += random.randn(n_levels)[codes]
    table["label"] = np.where(signal + random.randn(n_rows) > 0, "yes", "no")
    table.to_csv(path, index=False)
    return path


def on_awkward_shapes(options, folder):
    tables = {
        "adult": Path(options.tables, "adult.csv"),
        "5,000 × 30, 200 levels": write_table(folder / "levels.csv", 5_000, 30, 200),
        "200 × 5,000": write_table(folder / "wide.csv", 200, 5_000),
    }
    rows = []
    for name, path in tables.items():
        seconds, memory = run_command("compare", path, "--out", folder / path.stem)
        methods = len(load_run(folder / path.stem).summary)
        rows.append({"table": name, "methods": methods, "seconds": seconds, "peak GB": memory})
    show(rows)


def main():
    pythons = {"peers": sys.executable, "release": sys.executable}
    options = start(__doc__, tables=".", **pythons, parts="peers,shapes", tries=2)
    parts = {"peers": against_the_peers, "release": against_a_release, "shapes": on_awkward_shapes}
    for part in options.parts.split(","):
        with tempfile.TemporaryDirectory() as name:
            parts[part](options, Path(name))


if __name__ == "__main__":
    main()
