"""Run folders from classifiers that are fitted here, for simulations of thousands of runs.

`rsclf bench` gives a user's class a process of its own, which would take most of their time. The
folders are written by rsclf's own writer.
"""

import numpy as np
import pandas as pd

from rsclf import Dataset
from rsclf.evaluation.fold_metrics import with_metrics
from rsclf.runs.records import DatasetRecord, Environment, Manifest, MethodRecord, Result
from rsclf.runs.run import Run
from rsclf.runs.writer import write_run
from rsclf.support.split import Split

ENVIRONMENT = Environment(python="", platform="", libraries={}, blas=[], source_fingerprint="")


def problem_of(y, pairs, folds, groups=None, costs=None):
    """A data set's classes, with (train, test) pairs that come in repeats of ``folds``."""
    splits = [Split.of(*divmod(at, folds), len(y), *pair) for at, pair in enumerate(pairs)]
    labels = pd.Series(pd.Categorical.from_codes(y, np.arange(y.max() + 1).astype(str)))
    groups = None if groups is None else pd.Series(groups)
    no_columns = pd.DataFrame(index=labels.index)
    return Dataset("", no_columns, labels, groups=groups, splits=splits, positive=1, costs=costs)


def stored_run(folder, problems, predictions, split_kind="stratified", **result_fields):
    """``predictions[dataset, method]`` holds the Predictions for each split."""
    results = [
        Result(
            dataset=dataset,
            method=method,
            use=f"simulated:{method}",
            status="ok",
            answer=found[0].answer,
            scores_kept=True,
            one_class=False,
            **result_fields,
        )
        for (dataset, method), found in predictions.items()
    ]
    methods = {result.method: result.use for result in results}
    manifest = Manifest(
        name="simulation",
        metric="accuracy",
        control=None,
        seed=0,
        config={},
        environment=ENVIRONMENT,
        datasets=[_record(name, problem, split_kind) for name, problem in problems.items()],
        methods=[MethodRecord(label=name, use=use, family=name) for name, use in methods.items()],
        results=results,
    )
    scored = {
        key: list(with_metrics(problems[key[0]], dict(enumerate(found)), keep_scores=True).values())
        for key, found in predictions.items()
    }
    write_run(folder, manifest, problems, scored)
    return Run(folder)


def _record(name, problem, split_kind):
    splits = problem.splits
    return DatasetRecord(
        name=name,
        rows=len(problem.codes),
        features=0,
        classes=list(problem.y.cat.categories),
        class_counts=np.bincount(problem.codes).tolist(),
        positive="1",
        costs=problem.costs,
        fingerprint="",
        split_fingerprint="",
        split_kind=split_kind,
        repeats=splits[-1].repeat + 1,
        folds=splits[-1].fold + 1,
        mean_train_rows=np.mean([split.n_train for split in splits]),
        mean_test_rows=np.mean([len(split.test) for split in splits]),
    )
