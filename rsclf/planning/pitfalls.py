"""Finding what would make a run's comparison mislead: its metric, its splits, or copies."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from rsclf.data.dataset import Dataset
from rsclf.data.files.assembly import times_in
from rsclf.errors import InputError
from rsclf.notices import Notice, NoticeKind
from rsclf.runs.records import SplitKind
from rsclf.support.split import Split
from rsclf.support.text import counted, quoted, shell_word

# From this share of the commonest class, accuracy says little about the others.
_LOPSIDED = 0.7
# A column drifts if it is this correlated with its previous row, among enough rows to tell.
_DRIFT, _FEWEST_ROWS, _MOST_ROWS = 0.8, 50, 20_000
_SAMPLE_OF_DATES = 2_000
# A block of forward splits seldom ends just where a date does, so a few tied rows are usual.
_TOLERATED_TIES = 0.1
_USE_FORWARD = (
    "Shuffled folds let a method see a row's neighbours in time, which flatters it. If you will "
    "predict later rows from earlier ones, pass --splits forward"
)


def about_accuracy(dataset: Dataset) -> Iterator[Notice]:
    """Warn if one class is so common that accuracy says little."""
    shares = np.bincount(dataset.codes) / len(dataset.codes)
    if shares.max() >= _LOPSIDED:
        yield Notice(
            NoticeKind.IMBALANCE,
            "The classes are imbalanced: always predicting "
            f"{quoted(dataset.classes[shares.argmax()])} "
            f"has an accuracy of {shares.max():.0%}. Consider --metric roc-auc or "
            "balanced-accuracy.",
        )


def about_overlap(splits: Sequence[Split]) -> Iterator[Notice]:
    """Warn if a data set's own splits test on rows that they also train on."""
    listed = [split for split in splits if split.listed_train is not None]
    if seen := sum(int(np.isin(split.test, split.train).sum()) for split in listed):
        yield Notice(
            NoticeKind.SPLITS,
            f"In its own splits, {seen:,} of the {sum(len(split.test) for split in splits):,} test "
            "rows are training rows too. A method that memorises them looks better than it is. "
            "For a fair test, use the data without these splits.",
        )


def about_one_class_folds(dataset: Dataset) -> Iterator[Notice]:
    """Warn if some test folds cannot give an AUC, which needs two classes to rank."""
    n_folds = len(dataset.splits)
    mixed = sum(bool(np.ptp(dataset.codes[split.test])) for split in dataset.splits)
    if 0 < mixed < n_folds:
        yield Notice(
            NoticeKind.SPLITS,
            f"In {n_folds - mixed:,} of the {n_folds:,} test folds every row has the same class, "
            f"so ROC AUC and average precision rest on only {counted(mixed, 'fold')}. "
            "A smaller --folds mixes the classes better.",
        )


def about_time(dataset: Dataset, kind: SplitKind) -> Iterator[Notice]:
    """Warn if the splits let a method see the future, or a row's neighbours in time."""
    if kind == "forward":
        return _about_forward_splits(dataset, dataset.splits)
    if kind == "fixed" or dataset.groups is not None:
        return iter(())
    return _about_shuffling(dataset)


def _about_shuffling(dataset: Dataset) -> Iterator[Notice]:
    dates = list(_dates(dataset, step=max(1, len(dataset.codes) // _SAMPLE_OF_DATES)))
    rising = [name for name, times in dates if times.dropna().is_monotonic_increasing]
    falling = [name for name, times in dates if times.dropna().is_monotonic_decreasing]
    if name := next(iter(rising or falling), None):
        advice = "" if rising else ", with the oldest rows first"
        text = f"The rows are in the order of {quoted(name)}. {_USE_FORWARD}{advice}."
        yield Notice(NoticeKind.TIME_ORDER, text, name)
    elif name := _drifting_column(dataset):
        text = (
            f"The rows look ordered in time: {quoted(name)} changes little from one to the next. "
            f"{_USE_FORWARD}."
        )
        yield Notice(NoticeKind.TIME_ORDER, text, name)


def _about_forward_splits(dataset: Dataset, splits: Sequence[Split]) -> Iterator[Notice]:
    """Check the splits against the column of dates that they fit best."""
    checked = [(*_early_and_tied(times, splits), name, times) for name, times in _dates(dataset)]
    if not checked:
        return
    early, tied, name, times = min(checked, key=lambda each: each[0])
    tested = sum(len(split.test) for split in splits)
    if early and times.dropna().is_monotonic_decreasing:
        text = (
            f"By {quoted(name)} the newest rows come first, so forward splits train on the future. "
            "Sort the file from the oldest."
        )
        yield Notice(NoticeKind.OUT_OF_TIME_ORDER, text, name)
    elif early:
        text = (
            f"The rows are not in the order of {quoted(name)}, so forward splits train on the "
            f"future: {early:,} of {tested:,} test rows are older than a training row. If that "
            "column says when each row happened, sort the file by it, from the oldest."
        )
        yield Notice(NoticeKind.OUT_OF_TIME_ORDER, text, name)
    elif tied > _TOLERATED_TIES * tested:
        text = (
            f"By {quoted(name)}, {tied:,} of {tested:,} test rows share a date with training rows, "
            f"which can flatter a method. To keep each date on one side, pass --groups "
            f"{shell_word(name)}."
        )
        yield Notice(NoticeKind.TIME_ORDER, text, name)


def _early_and_tied(times: pd.Series, splits: Sequence[Split]) -> tuple[int, int]:
    """Count the test rows that are older than their newest training row, and those as old as it."""
    early = tied = 0
    for split in splits:
        test, newest = times.iloc[split.test], times.iloc[split.train].max()
        early, tied = early + int((test < newest).sum()), tied + int((test == newest).sum())
    return early, tied


def _dates(dataset: Dataset, step: int = 1) -> Iterator[tuple[str, pd.Series]]:
    """Yield each column of dates that can be read, by name, from every ``step``th row."""
    schema = dataset.schema
    for name in schema.looking_like("dates"):
        if name in dataset.X:
            times = dataset.X[name].iloc[::step]
        elif name in schema.declared:
            continue
        else:
            try:
                times = times_in(dataset.take(np.arange(0, len(dataset.y), step)), name)
            except InputError:
                continue
        if times.nunique() > 2:
            yield name, times


def _drifting_column(dataset: Dataset) -> str | None:
    """Return a numeric column that wanders slowly down the rows, as one measured over time does.

    Sorting by class or by a column also makes neighbours alike, so those do not count.
    """
    codes = dataset.codes[:_MOST_ROWS]
    is_by_class = np.count_nonzero(np.diff(dataset.codes)) < len(dataset.classes)
    if len(codes) < _FEWEST_ROWS or is_by_class:
        return None
    values = dataset.values[:_MOST_ROWS, dataset.numeric]
    steps = np.nan_to_num(np.diff(values, axis=0))
    wanders = np.minimum((steps > 0).mean(axis=0), (steps < 0).mean(axis=0)) > 0.1
    within = values - pd.DataFrame(values).groupby(codes).transform("mean").to_numpy()
    within = np.nan_to_num(within)
    with np.errstate(all="ignore"):
        likeness = (within[1:] * within[:-1]).sum(axis=0) / (within**2).sum(axis=0)
    drifting = np.flatnonzero(wanders & (likeness > _DRIFT))
    return dataset.X.columns[dataset.numeric[drifting[0]]] if len(drifting) else None


def copies(datasets: Mapping[str, Dataset]) -> dict[str, str]:
    """Map each data set that repeats an earlier one to that one."""
    shapes = Counter(dataset.values.shape for dataset in datasets.values())
    firsts: dict[object, str] = {}
    found = {}
    for name, dataset in datasets.items():
        if shapes[dataset.values.shape] > 1:
            first = firsts.setdefault(_content(dataset), name)
            if first != name:
                found[name] = first
    return found


def _content(dataset: Dataset) -> frozenset[bytes]:
    """Return a hash that ignores the order of rows and columns, and all their names."""
    rows = np.zeros(len(dataset.codes), dtype=np.uint64)
    for column in dataset.values.T:
        cells = pd.util.hash_array(np.nan_to_num(column, nan=np.inf) + 0.0)
        rows += pd.util.hash_array(cells + cells.sum())
    by_class = (np.sort(rows[dataset.codes == code]) for code in range(len(dataset.classes)))
    return frozenset(hashlib.sha256(each.tobytes()).digest() for each in by_class)
