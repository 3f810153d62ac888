"""Drawing the sample of a large data set that ``--sample`` compares the methods on."""

from dataclasses import replace
from math import ceil

import numpy as np
from numpy.random import RandomState

from rsclf.data.dataset import Dataset
from rsclf.data.kinds import Text
from rsclf.errors import InputError
from rsclf.notices import Notice, NoticeKind
from rsclf.support.folds import by_first_appearance, shuffled_within_classes
from rsclf.support.split import Rows
from rsclf.support.text import counted, printable, quoted

# With fewer rows of a class than this, a sample gives no usable score.
_FEWEST_OF_A_CLASS = 20
# Enough groups to fill the folds, however large each one is.
_FEWEST_GROUPS = 10
# A class is over-represented if its share in the sample is this many times its true share.
_OVER_REPRESENTED = 1.25


def sampled(dataset: Dataset, size: int, seed: int, rows_of_a_rare_class: int = 1) -> Dataset:
    """Return about ``size`` rows of a data set, in their own order, with notices that say so.

    The sample depends only on the data and the seed. It keeps each class's share, but at least
    ``rows_of_a_rare_class``. With groups it takes whole ones. A data set that has no more rows than
    that is returned as it is.
    """
    if len(dataset.y) <= size:
        return dataset
    labels, random = by_first_appearance(dataset.y), RandomState([seed, size])
    counts = np.bincount(labels)
    # The rare classes together never take more than half of the sample.
    least = np.minimum(counts, min(rows_of_a_rare_class, max(size // (2 * len(counts)), 1)))
    if dataset.groups is None:
        rows = _by_class(labels, _quotas(counts, least, size), random)
    else:
        rows = _by_group(labels, by_first_appearance(dataset.groups), least, size, random)
    if len(rows) == len(labels):
        return dataset
    sample = with_only_rows(dataset, rows)
    text = (
        f"The methods are compared on a random sample of {len(rows):,} of its "
        f"{len(labels):,} rows. With all the rows they may score better, and in another order."
    )
    return sample.with_notices([*dataset.notices, Notice(NoticeKind.ROWS_LEFT_OUT, text)])


def require_enough(dataset: Dataset, size: int) -> None:
    """Raise InputError if a sample of this size would have too few rows of some class."""
    counts, n_rows = dataset.y.value_counts(), len(dataset.y)
    if len(counts) > 2:
        counts = counts[counts >= _FEWEST_OF_A_CLASS]  # No sample could help the others.
    if size >= n_rows or counts.empty:
        return
    needed = ceil(_FEWEST_OF_A_CLASS * n_rows / counts.min())
    if size < needed:
        fix = f"Pass --sample {needed} or more." if needed < n_rows else "Leave out --sample."
        raise InputError(
            f"{printable(dataset.name)}: a sample of {size:,} would have about "
            f"{counted(round(counts.min() * size / n_rows), 'row')} of {quoted(counts.idxmin())}, "
            f"and a class needs {_FEWEST_OF_A_CLASS}.\n{fix}"
        )


def _quotas(counts: Rows, least: Rows, size: int) -> Rows:
    """Return each class's rows: its share of ``size``, but no fewer than its ``least``."""
    is_raised = np.zeros(len(counts), bool)
    while not is_raised.all():
        room, weights = size - int(least[is_raised].sum()), np.where(is_raised, 0, counts)
        # Rounding the running total, and not each share, makes the shares add up.
        shares = np.diff(np.cumsum(weights) * room // weights.sum(), prepend=0)
        if not (is_short := ~is_raised & (shares < least)).any():
            return np.where(is_raised, least, shares)
        is_raised |= is_short
    return least


def _by_class(labels: Rows, quotas: Rows, random: RandomState) -> Rows:
    ends = np.cumsum(np.bincount(labels))[:-1]
    classes = np.split(shuffled_within_classes(labels, random), ends)
    return np.sort(np.concatenate([rows[:n] for rows, n in zip(classes, quotas, strict=True)]))


def _by_group(labels: Rows, groups: Rows, least: Rows, size: int, random: RandomState) -> Rows:
    """Take groups in a random order up to ``size``, and then those that a rare class needs."""
    turn = random.permutation(int(groups.max()) + 1)[groups]
    in_order = np.sort(turn)
    taken = turn <= max(in_order[size - 1], _FEWEST_GROUPS - 1)
    for label in np.flatnonzero(np.bincount(labels[taken], minlength=len(least)) < least):
        taken |= np.isin(turn, np.sort(turn[labels == label])[: least[label]])
    return np.flatnonzero(taken)


def with_only_rows(dataset: Dataset, rows: Rows) -> Dataset:
    """Return the data set cut down to the rows at these positions."""

    kept = np.zeros(len(dataset.y), bool)
    kept[rows] = True
    splits = tuple(split.among(kept) for split in dataset.splits)
    if not all(split.n_train and len(split.test) for split in splits):
        raise InputError(
            f"{printable(dataset.name)}: the sample leaves one of its own splits with no rows.\n"
            "Pass a larger --sample."
        )
    part = dataset.take(rows)
    X = part.X
    for name, kind in dataset.kinds.items():
        if isinstance(kind, Text):
            # Every distinct text is a level, and would be analysed even if no row held it.
            X[name] = X[name].cat.remove_unused_categories()
    # The paper's settings and results are for all the rows.
    return replace(part, X=X, splits=splits, paper=None)


def is_skewed(whole: Dataset, sample: Dataset) -> bool:
    """Return whether some class has a much larger share of the sample than of all the rows."""
    true, drawn = (one.y.value_counts(normalize=True) for one in (whole, sample))
    return bool((drawn / true > _OVER_REPRESENTED).any())
