"""The ways to draw folds: stratified, by groups, and forward in time.

Folds depend only on the seed and the data. Classes and groups are numbered by first appearance,
so their spelling plays no part, and ``RandomState``'s stream is the same in every NumPy.
"""

from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import RandomState
from numpy.typing import NDArray

from rsclf.errors import InputError
from rsclf.support.split import Rows, Split

# If more than this share of the earlier rows are of groups in a forward split's block, it tests one
# in this many of the block's groups.
_MOST_RECURRING, _PARTS_OF_GROUPS = 0.75, 3


class Moments(NamedTuple):
    """The rows that have a time, oldest first, and the time of each."""

    rows: Rows
    times: NDArray[np.float64]


def by_first_appearance(values: Any) -> Rows:
    """Return a number for each value, counting from 0 in the order that they first appear."""
    return np.asarray(pd.factorize(values, use_na_sentinel=False)[0])


def divide(
    labels: Rows,
    n_folds: int,
    groups: Rows | None = None,
    *,
    in_time_order: bool = False,
    times: NDArray[np.float64] | None = None,
    seed: int = 0,
) -> list[Split]:
    """Return up to ``n_folds`` splits of some training rows, for tuning or stacking inside them.

    The folds are stratified, and keep each group whole. Rows that are in time order get forward
    splits, so their earliest rows are never tested. The list is empty if the rows cannot be
    divided at all, as those of a single group cannot.
    """
    n_rows = len(labels)
    units = n_rows if groups is None or in_time_order else len(np.unique(groups))
    if units < 2:
        return []
    if in_time_order:
        # The first folds are short, and often lie within a single group such as a day.
        time = None if times is None else Moments(np.arange(n_rows), times)
        return usable_forward_splits(n_rows, groups, min(n_folds, n_rows - 1), time)
    n_folds = min(n_folds, units)
    folds = draw_folds(labels, groups, n_folds, RandomState([seed, 0]))
    return [Split(n_rows, (test,)) for test in fold_members(folds, n_folds)]


def shuffled_within_classes(labels: Rows, random: RandomState) -> Rows:
    """Return the rows' positions class by class, in a random order within each class."""
    shuffled = random.permutation(len(labels))
    return shuffled[np.argsort(by_first_appearance(labels)[shuffled], kind="stable")]


def with_fewer_training_rows(split: Split, labels: Rows, n_rows: int, seed: int) -> Split:
    """Return the split with this many of its training rows, in their order and classes' shares.

    With one seed, a smaller number's rows are among those of a larger.
    """
    if n_rows >= split.n_train:
        return split
    train, own = split.train, by_first_appearance(labels[split.train])
    shuffled, counts = shuffled_within_classes(own, RandomState(seed)), np.bincount(own)
    # Each row's turn is its place within its class, as a share. Every class starts at 0.
    turns = np.concatenate([np.arange(count) / count for count in counts])
    chosen = shuffled[np.argsort(turns, kind="stable")[:n_rows]]
    return replace(split, listed_train=train[np.sort(chosen)])


def stratified_folds(labels: Rows, n_folds: int, random: RandomState) -> Rows:
    """Return each row's fold. Rows are dealt like cards, class after class, to even out both."""
    folds = np.empty(len(labels), dtype=np.int64)
    folds[shuffled_within_classes(labels, random)] = np.arange(len(labels)) % n_folds
    return folds


def grouped_folds(labels: Rows, groups: Rows, n_folds: int, random: RandomState) -> Rows:
    """Return each row's fold. A group goes whole to the fold that has least of its classes."""
    labels, groups = by_first_appearance(labels), by_first_appearance(groups)
    counts = np.zeros((groups.max() + 1, labels.max() + 1), dtype=np.int64)
    np.add.at(counts, (groups, labels), 1)
    # Large groups tend to go first, which evens the folds; the jitter makes repeats differ.
    order = np.argsort(-counts.sum(axis=1) * random.randint(250, 1000, len(counts)), kind="stable")
    # Whole numbers, so that no rounding can differ between machines.
    rarity = len(labels) // counts.sum(axis=0)
    held = np.zeros((n_folds, counts.shape[1]), dtype=np.int64)
    fold_of_group = np.empty(len(counts), dtype=np.int64)
    for position, group in enumerate(order):
        crowding = held @ (counts[group] * rarity)
        least = np.lexsort((held.sum(axis=1), crowding))[0]
        fold_of_group[group] = position if position < n_folds else least
        held[fold_of_group[group]] += counts[group]
    return fold_of_group[groups]


def draw_folds(labels: Rows, groups: Rows | None, n_folds: int, random: RandomState) -> Rows:
    """Return each row's fold: stratified or, if there are groups, with each group kept whole."""
    if groups is None:
        return stratified_folds(labels, n_folds, random)
    return grouped_folds(labels, groups, n_folds, random)


def fold_members(folds: Rows, n_folds: int) -> list[Rows]:
    """Return the rows of each fold, given the fold of each row."""
    order = np.argsort(folds, kind="stable").astype(np.int32)
    return np.split(order, np.cumsum(np.bincount(folds, minlength=n_folds))[:-1])


def forward_splits(
    n_rows: int, groups: Rows | None, n_folds: int, time: Moments | None = None
) -> list[Split]:
    """Return splits that each test a block of rows, and train on those that came before it.

    Without ``time``, the rows are in order, and these are scikit-learn's TimeSeriesSplit. A group
    that is tested is left out of the training rows.
    """
    if n_rows <= n_folds:
        fix = f"Pass --folds {n_rows - 1} or fewer." if n_rows > 2 else "Give it more rows."
        raise InputError(f"{n_rows} rows cannot fill {n_folds} forward folds.\n{fix}")
    splits = usable_forward_splits(n_rows, groups, n_folds, time)
    n_blocks = len(usable_forward_splits(n_rows, None, n_folds, time))
    if not n_blocks:
        raise InputError("nearly all its rows have one time.\nName another column with --time.")
    if len(splits) < n_blocks:
        raise InputError(
            "it has too few groups to keep each on one side of every forward split.\n"
            "Leave out --groups, or the order of time."
        )
    return splits


def usable_forward_splits(
    n_rows: int, groups: Rows | None, n_folds: int, time: Moments | None = None
) -> list[Split]:
    """Return the forward splits that have rows on both sides. No moment is on both."""
    rows = np.arange(n_rows, dtype=np.int32) if time is None else time.rows.astype(np.int32)
    size = len(rows) // (n_folds + 1)
    starts = len(rows) - size * np.arange(n_folds, 0, -1) if size else np.empty(0, int)
    if time is not None:
        starts = np.unique(np.searchsorted(time.times, time.times[starts]))
    splits: list[Split] = []
    for start, stop in pairwise([*starts.tolist(), len(rows)]):
        train, test = rows[:start], rows[start:stop]
        if groups is not None:
            if np.isin(groups[train], groups[test]).sum() > _MOST_RECURRING * start:
                # The same groups come back throughout, so only some of them can be tested.
                tested = by_first_appearance(groups[test]) % _PARTS_OF_GROUPS == 0
                test = test[tested]
            train = train[~np.isin(groups[train], groups[test])]
        if len(train):
            splits.append(Split(n_rows, (test,), train, fold=len(splits)))
    return splits


def rows_of(size: float, n_rows: int) -> int:
    """Return the rows that a ``train_size`` stands for: their number, or a share of these."""
    return int(size) if size >= 1 else round(size * n_rows)
