"""The time of one row through a loaded model, and how much of it is the estimator's own.

--release is the Python of an environment that has another rsclf, which then fits and times its own
models too. Each time is the median processor time of --calls calls.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from common import show, start

# It uses only what every release since 0.3.0 has.
TIMER = """
import json, statistics, subprocess, sys, time
import pandas as pd, rsclf
table, methods, n_rows, calls = sys.argv[1], sys.argv[2].split(","), *map(int, sys.argv[3:])
rows = pd.read_csv(table).head(n_rows)
rows.to_csv("t.csv", index=False)
quick = {"splits": "holdout", "repeats": 1, "jobs": 1, "format": "csv"}
rsclf.compare("t.csv", methods=methods, out="run", **quick)

def milliseconds(call, given):
    times = []
    for _ in range(calls):
        started = time.process_time()
        call(given)
        times.append(time.process_time() - started)
    return 1000 * statistics.median(times)

found = {}
for method in methods:
    command = [sys.executable, "-m", "rsclf", "fit", "run", "-m", method, "--out", "m.rsclf"]
    subprocess.run(command, check=True, capture_output=True)
    model, row = rsclf.load_model("m.rsclf"), rows.iloc[[1]]
    found[method] = {
        "one row, ms": milliseconds(model.predict_proba, row),
        "reading it": milliseconds(model.pipeline[0].transform, row),
        "the estimator": milliseconds(
            model.pipeline[-1].predict_proba, model.pipeline[:-1].transform(row)
        ),
    }
print(json.dumps(found))
"""


def main():
    defaults = {"methods": "logistic,blend", "rows": 3000, "calls": 200, "release": ""}
    options = start(__doc__, table="telco.csv", **defaults)
    arguments = [Path(options.table).resolve(), options.methods, options.rows, options.calls]
    lines = []
    for side, python in {"this": sys.executable, "release": options.release}.items():
        environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        environment |= {"PYTHONPATH": ""} if side == "release" else {}
        if python:
            with tempfile.TemporaryDirectory() as folder:
                command = [python, "-c", TIMER, *map(str, arguments)]
                output = subprocess.check_output(command, cwd=folder, env=environment)
            lines += [{"rsclf": side, "method": m, **ms} for m, ms in json.loads(output).items()]
    show(lines)


if __name__ == "__main__":
    main()
