"""Finding what would make a run's comparison mislead: its metric, its splits, or copies."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from rsclf.data.dataset import Dataset
from rsclf.notices import Notice, NoticeKind
from rsclf.support.split import Split
from rsclf.support.text import counted, quoted

# From this share of the commonest class, accuracy says little about the others.
_LOPSIDED = 0.7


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
