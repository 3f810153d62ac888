"""The splits that a config asks for on a data set. They depend only on the seed and the data."""

import hashlib
import logging
from collections.abc import Callable, Sequence

import numpy as np
from numpy.random import RandomState

from rsclf.data.dataset import Dataset
from rsclf.errors import InputError
from rsclf.planning.automatic import fold_count, repeat_count
from rsclf.planning.config import Config
from rsclf.runs.records import SplitKind
from rsclf.support.folds import (
    by_first_appearance,
    divide,
    draw_folds,
    fold_members,
    forward_splits,
    rows_of,
    shuffled_within_classes,
)
from rsclf.support.split import Rows, Split, complement
from rsclf.support.text import printable

log = logging.getLogger(__name__)

_INNER_FOLDS = 10
# Fewer, because the first of them trains on only that share of an already short part.
_INNER_FORWARD_FOLDS = 3
_DRAWS_FOR_A_NEW_PARTITION = 50


def inner_fold_count(dataset: Dataset, chosen: int | None) -> int:
    """Return the number of folds that a grid is tuned on, if the user has not ``chosen`` it."""
    return chosen or (_INNER_FORWARD_FOLDS if dataset.in_time_order else _INNER_FOLDS)


def inner_splits(part: Dataset, n_folds: int | None, seed: int) -> list[Split]:
    """Return the folds of a training part, for a split that does not tune on its sibling folds."""
    count = inner_fold_count(part, n_folds)
    times = None if part.time is None else part.time.fillna(-np.inf).to_numpy(np.float64)
    splits = divide(
        part.codes,
        count,
        part.group_numbers,
        in_time_order=part.in_time_order,
        times=times,
        seed=seed,
    )
    if not splits:
        raise ValueError("Inner folds need at least two rows or groups in the training part.")
    return splits


def make_splits(dataset: Dataset, config: Config) -> tuple[SplitKind, list[Split]]:
    """Return the kind of splits that a data set gets, and the splits. Its own come first."""
    labels = by_first_appearance(dataset.y)
    groups = dataset.group_numbers
    fixed = dataset.splits
    n_folds, n_repeats = fold_count(dataset, config), repeat_count(dataset, config)
    try:
        if fixed and (config.splits != "subsample" or len(fixed) > 1):
            return "fixed", list(fixed)
        if fixed:
            return "subsample", _subsamples(fixed[0], config, n_repeats)
        if dataset.in_time_order:
            time = None if dataset.time is None else dataset.moments_by(dataset.time.to_numpy())
            return "forward", forward_splits(len(labels), groups, n_folds, time)
        if config.splits in ("holdout", "subsample"):
            repeats = 1 if config.splits == "holdout" else n_repeats
            return config.splits, [_holdout(labels, groups, config, r) for r in range(repeats)]
        if groups is None and config.splits == "grouped":
            raise InputError("grouped folds need groups.\nName their column with --groups.")
        splits = _repeated_folds(
            labels, groups, n_folds, n_repeats, config.seed, printable(dataset.name)
        )
        return ("stratified" if groups is None else "grouped"), splits
    except InputError as error:
        raise InputError(f"{printable(dataset.name)}: {error}") from None


def _repeated_folds(
    labels: Rows, groups: Rows | None, n_folds: int, n_repeats: int, seed: int, name: str
) -> list[Split]:
    """Return the folds of each repeat. Every repeat divides the rows in a different way."""
    units, unit = (len(labels), "rows") if groups is None else (int(groups.max()) + 1, "groups")
    if units < n_folds:
        fix = f"Pass --folds {units} or fewer." if units > 1 else "Check the --groups column."
        raise InputError(f"{units} {unit} cannot fill {n_folds} folds.\n{fix}")
    splits: list[Split] = []
    seen: set[bytes] = set()
    for repeat in range(n_repeats):
        random = RandomState([seed, repeat])
        folds = _new_partition(lambda r: draw_folds(labels, groups, n_folds, r), random, seen)
        if folds is None:
            log.warning(
                "%s: no further way to divide its %d %s into %d folds was found, so it gets "
                "%d of the %d repeats.",
                *(name, units, unit, n_folds, repeat, n_repeats),
            )
            break
        tests = fold_members(folds, n_folds)
        splits += [Split(len(labels), (test,), None, repeat, at) for at, test in enumerate(tests)]
    return splits


def _new_partition(
    draw: Callable[[RandomState], Rows], random: RandomState, seen: set[bytes]
) -> Rows | None:
    """Return a division into folds that is not in ``seen``, or None if none turns up."""
    for _ in range(_DRAWS_FOR_A_NEW_PARTITION):
        folds = draw(random)
        key = hashlib.sha256(by_first_appearance(folds).tobytes()).digest()
        if key not in seen:
            seen.add(key)
            return folds
    return None


def _training_rows(config: Config, available: int, spare: int) -> int:
    """Return ``train_size`` as a number of rows, which must leave ``spare`` rows over."""
    # A learning curve is split at its largest size, and the smaller ones take a part of that.
    sizes = config.train_size if isinstance(config.train_size, list) else [config.train_size]
    count, size = max((rows_of(size, available), size) for size in sizes)
    if not 2 <= count <= available - spare:
        most = available - spare
        fix = f"Set it to give from 2 to {most}." if most > 1 else "Give it more rows."
        raise InputError(f"train_size: {size:g} is {count} of {available} rows.\n{fix}")
    return count


def _holdout(labels: Rows, groups: Rows | None, config: Config, repeat: int) -> Split:
    """Return one split that keeps the classes' shares or, with groups, keeps each group whole."""
    n_rows, random = len(labels), RandomState([config.seed, repeat])
    count = _training_rows(config, n_rows, spare=1)
    if groups is None:
        # Evenly spaced picks from rows sorted by class give each class its share.
        picks = (2 * np.arange(count) + 1) * n_rows // (2 * count)
        test = complement(shuffled_within_classes(labels, random)[picks], n_rows)
    else:
        order = random.permutation(int(groups.max()) + 1)
        if len(order) < 2:
            raise InputError("one group cannot be split.\nCheck the --groups column.")
        taken = np.abs(np.cumsum(np.bincount(groups)[order])[:-1] - count).argmin() + 1
        test = np.flatnonzero(np.isin(groups, order[taken:]))
    return Split(n_rows, (test,), repeat=repeat)


def _subsamples(fixed: Split, config: Config, n_repeats: int) -> list[Split]:
    """Return splits that keep a data set's own test rows, and sample its training rows."""
    pool = fixed.train
    count = _training_rows(config, len(pool), spare=0)
    draws = (RandomState([config.seed, r]).permutation(pool)[:count] for r in range(n_repeats))
    return [Split(fixed.n_rows, fixed.parts, np.sort(rows), r) for r, rows in enumerate(draws)]


def split_fingerprint(splits: Sequence[Split]) -> str:
    """Return a hash of the rows of every split."""
    digest = hashlib.sha256()
    for split in splits:
        listed = np.empty(0) if split.listed_train is None else split.listed_train
        for part in ([split.repeat, split.fold, len(split.test), len(listed)], split.test, listed):
            digest.update(np.asarray(part, dtype="<i8").tobytes())
    return digest.hexdigest()
