"""`rsclf compare` on a large table: its plan, one method, and a sample, each beside its peer.

The table is --rows rows drawn from adult.csv in the folder --tables, with a continuous column
added. --release is the Python of an environment that has rsclf 0.2.0. The times are those that a
user waits for, with the CPU time of all the processes beside them.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import run_program, show, start

PEER_SCRIPT = Path(__file__).with_name("peers") / "logistic_script.py"
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def write_table(path, adult, n_rows):
    random = np.random.RandomState(0)
    table = adult.iloc[random.randint(len(adult), size=n_rows)].reset_index(drop=True)
    table.insert(0, "measurement", random.randn(n_rows).round(6))
    table.to_csv(path, index=False)
    return path


def measure(name, command, folder, environment):
    """Run a command. Return its times, and the peak memory of all its processes together."""
    before = os.times()
    seconds, peak = run_program(command, cwd=folder, env=environment)
    cpu = sum(os.times()[2:4]) - sum(before[2:4])
    return {"work": name, "seconds": seconds, "CPU seconds": cpu, "peak GB": peak}


def side_by_side(ours, peer):
    figures = [key for key in ours if key != "work"]
    show([ours, peer, {"work": "ratio"} | {key: ours[key] / peer[key] for key in figures}])


def main():
    options = start(
        __doc__, tables=".", rows=1_000_000, sample=50_000, release="", parts="plan,logistic,sample"
    )
    adult, parts = pd.read_csv(Path(options.tables, "adult.csv")), options.parts.split(",")
    with tempfile.TemporaryDirectory() as folder:
        large = write_table(Path(folder, "large.csv"), adult, options.rows)

        def compare(name, *arguments):
            command = [sys.executable, "-m", "rsclf", "compare", *arguments, "--fresh"]
            return measure(name, command, folder, os.environ)

        if "plan" in parts and options.release:
            elsewhere = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
            command = [options.release, "-m", "rsclf", "compare", large, "--dry-run"]
            side_by_side(
                compare("compare --dry-run", large, "--dry-run"),
                measure("the same in 0.2.0", command, folder, elsewhere),
            )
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
