"""ONNX files against their models: agreement on unseen rows, and the time for one row.

Each table in the folders of --tables has its label in "target". At most --rows of its rows train
each method, and at most as many others are compared.

With --table, one of its rows is timed through compact-blend in onnxruntime and in load_model.
--release is a Python that has another version of rsclf, whose blend is timed in load_model too.
"""

import logging
import os
import subprocess
import sys
import tempfile
import time
import timeit
import warnings
from contextlib import chdir
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
from common import show, start

import rsclf
from rsclf.errors import RsclfError
from rsclf.onnx import save_onnx
from rsclf.refit.training import Refit

METHODS = (
    "logistic,random-forest,gradient-boosting,boosted-trees,neural-net,compact-blend,rm-invsig"
)
# Tuning the order would take longer than all the rest.
PARAMS = {"rm-invsig": {"order": 3}}
# The run only has to exist, so it is made as cheaply as it can be.
QUICK = {"splits": "holdout", "train_size": 0.2, "repeats": 1, "format": "csv", "jobs": 1}
LOAD_MODEL = """
import sys, time, timeit, warnings
import pandas as pd, rsclf
from rsclf.cli import main
warnings.simplefilter("ignore")
table, method = sys.argv[1:]
options = dict(splits="holdout", repeats=1, format="csv", jobs=1, out="timed-" + method)
rsclf.compare(table, methods=method, **options)
main(["fit", options["out"], "-m", method, "--out", "timed.rsclf"], standalone_mode=False)
model, row = rsclf.load_model("timed.rsclf"), pd.read_csv(table, nrows=1)
print(min(timeit.repeat(lambda: model.predict_proba(row), timer=time.process_time, number=10)) / 10)
"""


def exported(run, method):
    """Return a method's model, and a session of its ONNX file on one thread."""
    refit = Refit(run, label=method)
    model = refit.fit(to_share=True)
    save_onnx(model, Path("model.onnx"), refit.dataset.X)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return model, onnxruntime.InferenceSession("model.onnx", options)


def inputs_of(session, model, rows):
    """Return the inputs for some rows: their own text for a category, and else the number read."""
    typed = model.first_step.transform(rows)
    return {
        one.name: rows[[one.name]].astype("str").fillna("").to_numpy(object)
        if one.type == "tensor(string)"
        else typed[[one.name]].to_numpy(float)
        for one in session.get_inputs()
    }


def agreement(path, methods, n_rows):
    """Yield each method's largest error, and how many of the new rows get another class."""
    table = pd.read_csv(path, low_memory=False).sample(frac=1, random_state=0)
    n_train = min(n_rows, len(table) * 2 // 3)
    table[:n_train].to_csv("train.csv", index=False)
    new_rows = table[n_train : n_train + n_rows]
    nominal = table.drop(columns="target").select_dtypes("str").columns.tolist()
    options = {"target": "target", "nominal": nominal, "out": path.name, **QUICK}
    specs = {method: {"params": PARAMS.get(method, {})} for method in methods}
    run = rsclf.run_benchmark(datasets="train.csv", methods=specs, **options)
    for method in methods:
        found = {"table": path.name, "method": method, "rows": len(new_rows)}
        try:
            model, session = exported(run, method)
        except RsclfError as error:
            print(f"{path.name}: {error}", file=sys.stderr)
            yield found | {"error": np.inf, "other class": len(new_rows)}
            continue
        predicted, scores = session.run(None, inputs_of(session, model, new_rows))
        expected = model.answer_typed(model.first_step.transform(new_rows))
        errors = np.abs(scores.T - expected.scores) / np.abs(expected.scores).clip(1)
        classes = pd.Index(model.card.classes).str.lower()[expected.classes]
        other_class = int((pd.Index(predicted).str.lower() != classes).sum())
        if errors.max() > 1e-5 or other_class:
            n_far = (errors.max(axis=0) > 1e-5).sum()
            print(f"{path.name}, {method}: {n_far} rows differ", file=sys.stderr)
        yield found | {"error": errors.max(), "other class": other_class}


def in_load_model(python, table, method, **options):
    command = [python, "-P", "-c", LOAD_MODEL, table, method]
    printed = subprocess.run(command, capture_output=True, check=True, **options).stdout
    return float(printed.split()[-1])


def one_row(table, release):
    """Return the processor seconds that one row takes, by each way."""
    run = rsclf.compare(table, methods="compact-blend", out="one-row", **QUICK)
    model, session = exported(run, "compact-blend")
    inputs = inputs_of(session, model, pd.read_csv(table, nrows=1))
    row = {name: cells.item() for name, cells in inputs.items()}

    def predict():
        return session.run(None, {name: [[cell]] for name, cell in row.items()})

    seconds = {
        "compact-blend in onnxruntime": min(
            timeit.repeat(predict, timer=time.process_time, number=200)
        )
        / 200,
        "compact-blend in load_model": in_load_model(sys.executable, table, "compact-blend"),
    }
    if release:
        its_own = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        seconds["the release's blend in load_model"] = in_load_model(
            release, table, "blend", env=its_own
        )
    return seconds


def main():
    options = start(__doc__, tables="", rows=1500, methods=METHODS, table="", release="")
    folders = [Path(folder).resolve() for folder in options.tables.split(",") if folder]
    paths = [path for folder in folders for path in sorted(folder.glob("*.csv.xz"))]
    if options.datasets:
        paths = [path for path in paths if path.name.split(".")[0] in options.datasets.split(",")]
    table = options.table and Path(options.table).resolve()
    if not paths and not table:
        sys.exit("Give --tables, --table or both.")
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        if paths:
            methods = options.methods.split(",")
            found = pd.DataFrame(
                each for path in paths for each in agreement(path, methods, options.rows)
            )
            show(
                {
                    "method": method,
                    "tables within 1e-5": f"{(part.error <= 1e-5).sum()} of {len(part)}",
                    "largest error": f"{part.error.max():.1e} ({part.table[part.error.idxmax()]})",
                    "rows in another class": f"{part['other class'].sum()} of {part.rows.sum():,}",
                }
                for method, part in found.groupby("method", sort=False)
            )
        if table:
            seconds = one_row(table, options.release)
            show(
                {"one row": way, "ms": 1000 * each, "times as long": each / min(seconds.values())}
                for way, each in seconds.items()
            )


if __name__ == "__main__":
    main()
