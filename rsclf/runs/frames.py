"""A stored run's predictions as data frames, with the classes by name."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from rsclf.errors import InputError, suggest
from rsclf.metrics import OutputKind
from rsclf.runs import arrays
from rsclf.runs.run import StoredRun
from rsclf.support.split import Rows, Split
from rsclf.support.text import listed, printable, quoted

# A column of scores is named by one of these and its class.
PREFIXES = {OutputKind.PROBABILITIES: "p:", OutputKind.DECISION_VALUES: "d:"}
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")


def require_dataset(run: StoredRun, name: str) -> str:
    """Return the name if the run has such a data set. Otherwise raise an error that lists them."""
    if name not in run.datasets:
        raise InputError(
            f"{run.path} has no data set {quoted(name)}.{suggest(name, run.datasets)}\n"
            f"It has {printable(listed(run.datasets))}."
        )
    return name


def require_result(run: StoredRun, dataset: str, method: str) -> None:
    """Raise an error, with the cause, unless the method has a result on the data set."""
    methods = [label for name, label in run.cells if name == dataset]
    if method not in methods:
        raise InputError(
            f"{run.path} has no method {quoted(method)} on {printable(dataset)}."
            f"{suggest(method, methods)}\nIt has {printable(listed(methods, 12))}."
        )
    cell = run.cells[dataset, method]
    if cell.status != "ok":
        raise InputError(
            f"{quoted(method)} has no result on {printable(dataset)}. {cell.reason}\n"
            "Choose another method."
        )


def require_truth(run: StoredRun, dataset: str) -> tuple[Rows, list[Split]]:
    """Return each row's class and the splits, or raise an error if their file is missing."""
    truth = run.truth(dataset)
    if truth is None:
        raise InputError(
            f"{run.path} has no {arrays.PREDICTIONS}, which holds the splits and the predictions.\n"
            "Run `rsclf bench` again to make it."
        )
    return truth


def split_keys(splits: Sequence[Split], rows: Sequence[Rows]) -> dict[str, Rows]:
    """Return the columns ``repeat``, ``fold`` and ``row`` for the given rows of each split."""
    sizes = [len(each) for each in rows]
    return {
        "repeat": np.repeat([split.repeat for split in splits], sizes),
        "fold": np.repeat([split.fold for split in splits], sizes),
        "row": np.concatenate(rows).astype(np.int64),
    }


def predictions_frame(run: StoredRun, dataset: str, method: str) -> pd.DataFrame:
    """Return a row for each test row of each split, as ``Run.predictions`` describes."""
    require_result(run, require_dataset(run, dataset), method)
    true, splits = require_truth(run, dataset)
    found = [one for _, _, one in run.predictions(dataset, method, with_scores=True) or []]
    names = run.datasets[dataset].classes
    labels = pd.Index(map(int, names) if all(map(_WHOLE_NUMBER.fullmatch, names)) else names)
    keys = split_keys(splits, [split.test for split in splits])
    predicted = np.concatenate([one.classes for one in found])
    columns = {**keys, "true": labels[true[keys["row"]]], "predicted": labels[predicted]}
    if found[0].scores is not None:
        scores = np.hstack([np.asarray(one.scores) for one in found])
        titles = [PREFIXES[found[0].answer] + name for name in names[-len(scores) :]]
        columns |= dict(zip(titles, scores, strict=True))
    return pd.DataFrame(columns)
