"""Run folders with chosen counts, written by the real writer."""

import csv
import zlib
from dataclasses import replace
from itertools import cycle

import numpy as np
import pandas as pd
from scipy.special import expit

from rsclf import Dataset
from rsclf.evaluation.fold_metrics import with_metrics
from rsclf.metrics import OutputKind
from rsclf.predictions import Predictions
from rsclf.runs.records import DatasetRecord, Environment, Manifest, MethodRecord, Result
from rsclf.runs.run import Run
from rsclf.runs.writer import write_run
from rsclf.support.split import Split

EQUAL_COSTS = ((0, 50), (50, 0))
ENVIRONMENT = Environment(
    python="3.11.0",
    platform="linux",
    libraries={"rsclf": "0.1.0", "numpy": "2.2.0"},
    blas=["openblas"],
    source_fingerprint="source",
)


def make_run(folder, errors, *, datasets=None, methods=None, cells=None, tuned=None, **options):
    """``errors[dataset][method]`` is the number of wrong rows in each repeat, or a status.

    ``datasets``, ``methods`` and ``cells`` override fields of the records, by their keys.
    ``tuned[dataset, method]`` lists choices that the folds make in turn. ``answers[method]`` is
    what the method gives besides labels. With "one class" for a number, it always says "no".
    """
    grids, answers = options.pop("grids", None), options.pop("answers", {})
    costs = {"costs": EQUAL_COSTS} if options.get("metric") == "cost" else {}
    labels = list(dict.fromkeys(label for row in errors.values() for label in row))
    method_records = {
        label: MethodRecord(
            **{"label": label, "use": label, "family": label, **(methods or {}).get(label, {})}
        )
        for label in labels
    }
    records, problems, cell_records, predictions = [], {}, [], {}
    for name, row in errors.items():
        record, problems[name] = _dataset(name, costs | (datasets or {}).get(name, {}))
        records.append(record)
        for label, wrong in row.items():
            method = method_records[label]
            fields = {
                "dataset": name,
                "method": label,
                "use": method.use,
                "grid": method.grid,
                "preprocessing": method.preprocessing,
                "seconds": 0.5 + labels.index(label),
                "status": wrong if wrong in ("failed", "skipped") else "ok",
                "reason": "It broke" if wrong in ("failed", "skipped") else "",
                "answer": answers.get(label, OutputKind.LABELS),
                "scores_kept": label in answers and wrong not in ("failed", "skipped"),
                "one_class": wrong == "one class",
            }
            cell_records.append(Result(**fields | (cells or {}).get((name, label), {})))
            if fields["status"] == "ok":
                choices = cycle((tuned or {}).get((name, label), [{}]))
                seed = zlib.crc32(f"{name}{wrong}".encode())
                found = {
                    at: Predictions(
                        one, *_scores(one, fields["answer"], seed + at), params=next(choices)
                    )
                    for at, one in enumerate(_predict(problems[name], wrong, seed))
                }
                found = with_metrics(problems[name], found, keep_scores=True)
                predictions[name, label] = list(found.values())
    defaults = {"name": "trial", "metric": "accuracy", "control": labels[0], "seed": 0}
    manifest = Manifest(
        **defaults | {"config": {}, "environment": ENVIRONMENT} | options,
        datasets=records,
        methods=list(method_records.values()),
        cells=cell_records,
    )
    write_run(folder, manifest, problems, predictions, grids)
    return Run(folder)


def scored_run(folder, true, scores, *, folds=5, groups=None, answers=(), seconds=()):
    """A comparison by ROC AUC on the data set "x". ``scores[method]`` is each row's log odds.

    The folds are dealt out by group, or else are blocks of rows. One fold is the second half.
    """
    n, rows = len(true), np.arange(len(true))
    tests = np.array_split(rows, folds) if folds > 1 else [rows[n // 2 :]]
    if groups is not None and folds > 1:
        tests = [rows[groups % folds == fold] for fold in range(folds)]
    splits = [Split(n, (test,), None, 0, at) for at, test in enumerate(tests)]
    fields = {"rows": n, "repeats": 1, "folds": folds, "class_counts": np.bincount(true).tolist()}
    record, problem = _dataset("x", fields)
    labels = pd.Series(pd.Categorical.from_codes(true, record.classes))
    groups = None if groups is None else pd.Series(groups)
    problem = replace(problem, y=labels, splits=splits, groups=groups)
    cells, predictions = [], {}
    for method, odds in scores.items():
        answer = dict(answers).get(method, OutputKind.PROBABILITIES)
        given = expit([-odds, odds]) if answer is OutputKind.PROBABILITIES else odds[None]
        found = [
            Predictions((odds[test] > 0).astype(int), given[:, test], answer) for test in tests
        ]
        found = with_metrics(problem, dict(enumerate(found)), keep_scores=True)
        predictions["x", method] = list(found.values())
        fields = {"answer": answer, "scores_kept": True, "seconds": dict(seconds).get(method, 1)}
        cells.append(Result(dataset="x", method=method, use=method, status="ok", **fields))
    manifest = Manifest(
        **{"name": "trial", "metric": "roc-auc", "control": None, "seed": 0, "config": {}},
        leaderboard=True,
        environment=ENVIRONMENT,
        datasets=[record],
        methods=[MethodRecord(label=method, use=method, family=method) for method in scores],
        cells=cells,
    )
    write_run(folder, manifest, {"x": problem}, predictions)
    return Run(folder)


def _dataset(name, overrides):
    fields = {"rows": 100, "repeats": 2, "folds": 5, "split_kind": "stratified"} | overrides
    n, folds = fields["rows"], fields["folds"]
    classes = (np.arange(n) % 4 == 0).astype(int)
    splits = []
    for repeat in range(fields["repeats"]):
        order = np.random.RandomState(repeat).permutation(n)
        tests = np.array_split(order, folds) if folds > 1 else [np.arange(n // 2, n)]
        splits += [Split(n, (np.sort(test),), None, repeat, at) for at, test in enumerate(tests)]
    tested = np.mean([len(split.test) for split in splits])
    defaults = {
        "name": name,
        "features": 4,
        "classes": ["no", "yes"],
        "class_counts": np.bincount(classes).tolist(),
        "fingerprint": "data",
        "split_fingerprint": "splits",
        "mean_train_rows": n - tested,
        "mean_test_rows": tested,
    }
    labels = pd.Series(pd.Categorical.from_codes(classes, ["no", "yes"]))
    dataset = Dataset(
        name,
        pd.DataFrame(index=range(n)),
        labels,
        splits=splits,
        positive=1,
        costs=fields.get("costs"),
    )
    return DatasetRecord(**defaults | fields), dataset


def _scores(classes, answer, seed):
    if answer is OutputKind.LABELS:
        return None, answer
    yes = (classes + np.random.RandomState(seed % 2**32).uniform(0.05, 0.95, len(classes))) / 2
    return np.array([1 - yes, yes] if answer is OutputKind.PROBABILITIES else [yes - 0.5]), answer


def _predict(problem, wrong, seed):
    if wrong == "one class":
        return [np.zeros(len(split.test), int) for split in problem.splits]
    random = np.random.RandomState(seed)
    repeats = {}
    for split in problem.splits:
        repeats.setdefault(split.repeat, []).append(problem.codes[split.test])
    parts = [np.concatenate(folds) for folds in repeats.values()]
    for part, n_wrong in zip(parts, np.resize(wrong, len(parts)), strict=True):
        part[random.permutation(len(part))[:n_wrong]] ^= 1
    sizes = [len(split.test) for split in problem.splits]
    return np.split(np.concatenate(parts), np.cumsum(sizes)[:-1])


def read_table(run, name):
    with (run.path / "tables" / f"{name}.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def drawn(run):
    return {path.stem for path in (run.path / "figures").glob("*.png")}


def report_text(run):
    return (run.path / "report.md").read_text(encoding="utf-8")
