"""A stored run as it would have been with other costs. Nothing is fitted, and no file changes."""

from copy import copy
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from rsclf.decisions import Costs
from rsclf.errors import InputError
from rsclf.metrics import COST, OutputKind, ScoredRows
from rsclf.runs import tables
from rsclf.runs.records import DatasetRecord
from rsclf.runs.run import Run
from rsclf.support.text import printable


def with_costs(run: Run, costs: Costs | None) -> Run:
    """Return the run with ``cost`` as its metric, worked out from the stored probabilities.

    Without costs, it is the run itself.
    """
    if costs is None:
        return run
    with_probabilities = [
        key for key, result in run.results.items() if result.answer is OutputKind.PROBABILITIES
    ]
    if not with_probabilities:
        first = next(iter(run.results))
        raise InputError(
            f"No method in {run.path} has a cost. {printable(first[1])} has none because "
            f"{run.why_no_value(first, COST)}.\n"
            "Run it again with a method that gives probabilities, such as logistic."
        )
    datasets = {
        name: record.model_copy(
            update={"costs": costs.matrix(name, record.classes, record.positive_position)}
        )
        for name, record in run.datasets.items()
    }
    scored = [_score(run, datasets[dataset], method) for dataset, method in with_probabilities]
    by_fold, spreads = (pd.DataFrame(chain(*rows)) for rows in zip(*scored, strict=True))
    keys = ["dataset", "method"]

    view = copy(run)
    view.datasets = datasets
    view.manifest = run.manifest.model_copy(
        update={"metric": COST.name, "datasets": list(datasets.values())}
    )
    view.metrics = pd.concat([run.metrics[run.metrics["metric"] != COST.name], spreads])
    summary = run.summary[[*keys, "status", "flags"]].merge(spreads, how="left", on=keys)
    view.summary = summary.assign(metric=COST.name)[list(tables.SUMMARY.columns)]
    if run.fold_metrics is not None:
        others = run.fold_metrics.drop(columns=COST.name, errors="ignore")
        by_fold = others.merge(by_fold, how="left", on=[*keys, "repeat", "fold"])
    view.fold_metrics = by_fold
    return view


def _score(
    run: Run, record: DatasetRecord, method: str
) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """Return a result's rows for fold_metrics.csv, and its row for metrics.csv."""
    folds = run.probabilities(record.name, method)
    if folds is None:
        raise InputError(
            f"{run.path} lacks each row's probabilities for {printable(method)} on "
            f"{printable(record.name)}, which --costs needs."
            "\nRun it again with --costs, or with keep_scores: true."
        )
    key = {"dataset": record.name, "method": method}
    values = np.array(
        [
            COST.each(ScoredRows(true, p, record.positive_position, record.costs))
            for _, true, p in folds
        ]
    )
    starts = np.arange(0, len(folds), record.folds)
    repeats = COST.over_folds(values, np.array([len(true) for _, true, _ in folds]), starts)
    spread = {name: round(getattr(repeats, name)(), 6) for name in ("min", "mean", "max", "std")}
    by_fold = [
        key | {"repeat": split.repeat, "fold": split.fold, COST.name: value}
        for (split, _, _), value in zip(folds, values, strict=True)
    ]
    return by_fold, [key | {"metric": COST.name} | spread]
