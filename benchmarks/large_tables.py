"""`rsclf compare` on a large table: one method, and a sample, each beside its peer.

The table is --rows rows drawn from adult.csv in the folder --tables, with a continuous column
added. The times are those that a user waits for, with the CPU time of all the processes.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import ONE_THREAD, OURS, run_program, show, start

PEER_SCRIPT = Path(__file__).with_name("peers") / "logistic_script.py"


def write_table(path, adult, n_rows):
    random = np.random.RandomState(0)
    table = adult.iloc[random.randint(len(adult), size=n_rows)].reset_index(drop=True)
    table.insert(0, "measurement", random.randn(n_rows).round(6))
    table.to_csv(path, index=False)
    return path


def measure(name, command, folder, environment):
    return {"work": name} | run_program(command, cwd=folder, env=environment)


def side_by_side(ours, peer):
    figures = [key for key in ours if key != "work"]
    show([ours, peer, {"work": "ratio"} | {key: ours[key] / peer[key] for key in figures}])


def main():
    options = start(__doc__, tables=".", rows=1_000_000, sample=50_000, parts="logistic,sample")
    adult, parts = pd.read_csv(Path(options.tables, "adult.csv")), options.parts.split(",")
    with tempfile.TemporaryDirectory() as folder:
        large = write_table(Path(folder, "large.csv"), adult, options.rows)

        def compare(name, *arguments):
            command = [*OURS, "compare", *arguments, "--fresh"]
            return measure(name, command, folder, os.environ)

        if "logistic" in parts:
            script = [sys.executable, PEER_SCRIPT, large]
            side_by_side(
                compare("compare -m logistic --jobs 1", large, "-m", "logistic", "--jobs", 1),
                measure("pandas and scikit-learn", script, folder, os.environ | ONE_THREAD),
            )
        if "sample" in parts:
            small = write_table(Path(folder, "small.csv"), adult, options.sample)
            side_by_side(
                compare(f"compare --sample {options.sample}", large, "--sample", options.sample),
                compare("compare on a file of that size", small),
            )


if __name__ == "__main__":
    main()
