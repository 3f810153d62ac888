"""Finding what would make a run's comparison mislead: its metric, its shuffling, or copies."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from rsclf.data.dataset import Dataset
from rsclf.data.files.raw import dates_in_order
from rsclf.data.problem import Problem
from rsclf.notices import Notice, NoticeKind
from rsclf.runs.records import SplitKind
from rsclf.support.text import quoted

# From this share of the commonest class, accuracy says little about the others.
_LOPSIDED = 0.7
# A column drifts if it is this correlated with its previous row, among enough rows to tell.
_DRIFT, _FEWEST_ROWS, _MOST_ROWS = 0.8, 50, 20_000
_USE_FORWARD = (
    "Shuffled folds let a method see a row's neighbours in time, which flatters it. If you will "
    "predict later rows from earlier ones, pass --splits forward"
)


def about_accuracy(problem: Problem) -> Iterator[Notice]:
    shares = np.bincount(problem.codes) / len(problem.codes)
    if shares.max() >= _LOPSIDED:
        yield Notice(
            NoticeKind.IMBALANCE,
            f"The classes are lopsided: always saying {quoted(problem.classes[shares.argmax()])} "
            f"has an accuracy of {shares.max():.0%}. Consider --metric roc-auc or "
            "balanced-accuracy.",
        )


def about_time(dataset: Dataset, problem: Problem, kind: SplitKind) -> Iterator[Notice]:
    dates = dates_in_order(dataset)
    name = next(iter(dates), None)
    newest_first = name is not None and "rising" not in dates.values()
    if kind == "forward" and newest_first:
        yield Notice(
            NoticeKind.TIME_ORDER,
            f"By {quoted(name)} the newest rows come first, so forward splits train on the future. "
            "Sort the file from the oldest.",
            name,
        )
    if kind in ("forward", "fixed") or problem.groups is not None:
        return
    if name is not None:
        advice = ", with the oldest rows first" if newest_first else ""
        text = f"The rows are in the order of {quoted(name)}. {_USE_FORWARD}{advice}."
        yield Notice(NoticeKind.TIME_ORDER, text, name)
    elif (name := _drifting_column(problem)) is not None:
        yield Notice(
            NoticeKind.TIME_ORDER,
            f"The rows look ordered in time: {quoted(name)} changes little from one to the next. "
            f"{_USE_FORWARD}.",
            name,
        )


def _drifting_column(problem: Problem) -> str | None:
    """Sorting by class or by a column also makes neighbours alike, and is not time."""
    codes = problem.codes[:_MOST_ROWS]
    is_by_class = np.count_nonzero(np.diff(problem.codes)) < len(problem.classes)
    if len(codes) < _FEWEST_ROWS or is_by_class:
        return None
    values = problem.values[:_MOST_ROWS, problem.numeric]
    steps = np.nan_to_num(np.diff(values, axis=0))
    wanders = np.minimum((steps > 0).mean(axis=0), (steps < 0).mean(axis=0)) > 0.1
    within = values - pd.DataFrame(values).groupby(codes).transform("mean").to_numpy()
    within = np.nan_to_num(within)
    with np.errstate(all="ignore"):
        likeness = (within[1:] * within[:-1]).sum(axis=0) / (within**2).sum(axis=0)
    drifting = np.flatnonzero(wanders & (likeness > _DRIFT))
    return problem.columns[problem.numeric[drifting[0]]] if len(drifting) else None


def copies(problems: Mapping[str, Problem]) -> dict[str, str]:
    """Map each data set that repeats an earlier one to that one."""
    shapes = Counter(problem.values.shape for problem in problems.values())
    firsts: dict[object, str] = {}
    found = {}
    for name, problem in problems.items():
        if shapes[problem.values.shape] > 1:
            first = firsts.setdefault(_content(problem), name)
            if first != name:
                found[name] = first
    return found


def _content(problem: Problem) -> frozenset[bytes]:
    """The same for any order of rows or columns, and any names of columns or classes."""
    rows = np.zeros(len(problem.codes), dtype=np.uint64)
    for column in problem.values.T:
        cells = pd.util.hash_array(np.nan_to_num(column, nan=np.inf) + 0.0)
        rows += pd.util.hash_array(cells + cells.sum())
    by_class = (np.sort(rows[problem.codes == code]) for code in range(len(problem.classes)))
    return frozenset(hashlib.sha256(each.tobytes()).digest() for each in by_class)
