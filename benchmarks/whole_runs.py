"""Time and peak memory of whole commands, on all cores: the paper's run, and growing row counts.

Memory is the sum of the resident sizes of all processes, so it counts shared pages more than once.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import run_command, show, start

CONFIG = """
datasets: [rows.parquet]
methods:
  rm-invsig: {{params: {{order: 3}}, preprocessing: {preprocessing}}}
"""


def write_rows(path, n_rows):
    random = np.random.RandomState(0)
    X = random.rand(n_rows, 16)
    signal = X[:, 0] * X[:, 1] + np.sin(3 * X[:, 2]) + 0.2 * random.randn(n_rows)
    table = pd.DataFrame(X).add_prefix("x").assign(label=np.digitize(signal, [0.7, 1.1]))
    table.to_parquet(path)


def main():
    options = start(__doc__, rows="13000,130000,1300000", config="paper")
    results = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if options.config:
            chosen = ["-d", options.datasets] if options.datasets else []
            out = folder / "whole"
            seconds, memory = run_command(
                "bench", options.config, *chosen, "--strict", "--out", out
            )
            results.append({"run": options.config, "seconds": seconds, "peak GB": memory})
        for n_rows in map(int, filter(None, options.rows.split(","))):
            write_rows(folder / "rows.parquet", n_rows)
            for preprocessing in ("none", "train"):
                config = folder / "rows.yaml"
                config.write_text(CONFIG.format(preprocessing=preprocessing))
                out = folder / f"{preprocessing}{n_rows}"
                seconds, memory = run_command("bench", config, "--strict", "--out", out)
                run = f"{n_rows:,} rows, preprocessing: {preprocessing}"
                results.append({"run": run, "seconds": seconds, "peak GB": memory})
    show(results)


if __name__ == "__main__":
    main()
