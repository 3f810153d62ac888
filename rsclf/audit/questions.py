"""The audit's questions: copies, groups, time and a leak. Each respects the answers before it."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from math import lgamma, log, sqrt
from typing import NamedTuple

import numpy as np
from numpy.random import RandomState
from numpy.typing import NDArray

from rsclf.audit import candidates
from rsclf.audit.candidates import Grouping, joined
from rsclf.audit.probe import N_FOLDS, Gap, Probe, sample_rows
from rsclf.data.dataset import Dataset
from rsclf.support.folds import Moments, usable_forward_splits
from rsclf.support.split import Rows, Split

# The least fall in ROC AUC that counts. Forward splits are noisier, so there the fall must also
# exceed this over the root of the rows.
_FALL_FOR_COPIES, _FALL, _NOISE_OF_TIME = 0.01, 0.02, 1.5
_MOST_CANDIDATES = 4
# Below this, a gap is mostly luck.
_FEWEST_ROWS = 30
# A column is a leak if it alone reaches the second AUC. It is one from the first too, if all the
# others together have this many times its error, and at least this error.
_TELLING, _CERTAIN, _TIMES_THE_ERROR, _LEAST_ERROR = 0.97, 0.999, 4, 0.1
# How seldom some column of noise may separate the classes, for a leak to be looked for at all.
_CHANCE = 1e-3


class Copies(NamedTuple):
    groups: Rows
    gap: Gap


class Groups(NamedTuple):
    grouping: Grouping
    gap: Gap


class Drift(NamedTuple):
    """A column of dates, or None for the order of the file, with each row's time."""

    column: str | None
    times: NDArray[np.float64]
    gap: Gap


class Leak(NamedTuple):
    """A column, its ROC AUC alone, and that of all the others together."""

    column: str
    alone: float
    others: float


@dataclass(frozen=True)
class Audit:
    """What would make shuffled folds mislead on a table, beyond the groups that it already has."""

    copies: Copies | None = None
    groups: Groups | None = None
    drift: Drift | None = None
    leak: Leak | None = None


def audit(dataset: Dataset, kept: Collection[str], *, is_forward: bool) -> Audit:
    """Return the answers. Columns that are ``kept`` are ordinary features, whatever they hold."""
    known, copies, groups, drift = dataset.group_numbers, None, None, None
    if len(dataset.y) >= _FEWEST_ROWS:
        if copies := _copies(dataset, known):
            known = joined(known, copies.groups)
        if groups := _groups(dataset, kept, known):
            known = joined(known, groups.grouping.groups)
        if not is_forward:
            # Rows that are sorted by a group are like their neighbours too, kept or not.
            every = candidates.groupings(dataset, (), known) if kept else ()
            has_groups = bool(groups) or any(one.column in kept for one in every)
            drift = _drift(dataset, kept, known, by_row_order=not has_groups)
    not_features = [groups.grouping.column] if groups else []
    return Audit(copies, groups, drift, _leak(dataset, [*kept, *not_features], known))


def _copies(dataset: Dataset, known: Rows | None) -> Copies | None:
    groups = candidates.copies_in(dataset)
    gap = None if groups is None else _gap_between_groups(dataset, known, groups, _FALL_FOR_COPIES)
    return Copies(groups, gap) if gap and groups is not None else None


def _groups(dataset: Dataset, kept: Collection[str], known: Rows | None) -> Groups | None:
    found = [
        Groups(grouping, gap)
        for grouping in islice(candidates.groupings(dataset, kept, known), _MOST_CANDIDATES)
        if (gap := _gap_between_groups(dataset, known, grouping.groups, _FALL))
    ]
    # A column that is named for what it groups explains more than one that merely goes with it.
    return max(found, key=lambda one: (one.grouping.is_named, one.gap.fall), default=None)


def _gap_between_groups(
    dataset: Dataset, known: Rows | None, more: Rows, least_fall: float
) -> Gap | None:
    """Return the gap from keeping ``more`` groups whole as well as the ``known``, if real."""
    groups = joined(known, more)
    if np.bincount(groups).max() > len(groups) / 2 or groups.max() < N_FOLDS:
        return None  # The two chain nearly all the rows together, so no folds could be made.
    rows = sample_rows(dataset.codes, groups)
    probe, before = Probe(dataset, rows), None if known is None else known[rows]
    if not probe.has_likeness_within(groups[rows]):
        return None
    return probe.gap(
        lambda seed: probe.folds(before, seed),
        lambda seed: probe.folds(groups[rows], seed),
        least_fall,
    )


def _drift(
    dataset: Dataset, kept: Collection[str], known: Rows | None, *, by_row_order: bool
) -> Drift | None:
    orders: dict[str | None, NDArray[np.float64]] = {}
    orders.update(candidates.date_columns(dataset, kept).items())
    if not orders and by_row_order and candidates.looks_sorted_by_time(dataset):
        orders[None] = np.arange(len(dataset.y), dtype=np.float64)
    found = [
        Drift(column, times, gap)
        for column, times in islice(orders.items(), _MOST_CANDIDATES)
        if (gap := _gap_in_time(dataset, times, known))
    ]
    return max(found, key=lambda one: one.gap.fall, default=None)


def _gap_in_time(dataset: Dataset, times: NDArray[np.float64], known: Rows | None) -> Gap | None:
    """Return the gap between training on earlier rows and on as many from any time, if real."""
    # The sample is drawn from the rows in time order, so the order of the file plays no part.
    rows = dataset.moments_by(times).rows
    rows = rows[sample_rows(dataset.codes[rows], None if known is None else known[rows])]
    probe, groups = Probe(dataset, rows), None if known is None else known[rows]

    def forward(order: Rows) -> list[Split]:
        return usable_forward_splits(len(rows), groups, N_FOLDS, Moments(order, times[rows]))

    return probe.gap(
        lambda seed: forward(RandomState(seed).permutation(len(rows))),
        lambda _: forward(np.arange(len(rows))),
        max(_FALL, _NOISE_OF_TIME / sqrt(len(rows))),
    )


def _leak(dataset: Dataset, exempt: Collection[str], known: Rows | None) -> Leak | None:
    rows, names = sample_rows(dataset.codes, known), list(dataset.kinds)
    n_rows, n_others = len(rows), len(rows) - int(np.bincount(dataset.codes[rows]).max())
    log_orders = lgamma(n_rows + 1) - lgamma(n_others + 1) - lgamma(n_rows - n_others + 1)
    if log(2 * len(names)) - log_orders > log(_CHANCE):
        return None
    probe = Probe(dataset, rows)
    folds = probe.folds(None if known is None else known[rows])
    telling = [one for one in probe.telling_columns(folds, _TELLING) if names[one[0]] not in exempt]
    if not telling:
        return None
    position, alone = max(telling, key=lambda one: one[1])
    others = probe.score(folds, without=position)
    stands_out = 1 - others >= max(_TIMES_THE_ERROR * (1 - alone), _LEAST_ERROR)
    return Leak(names[position], alone, others) if alone >= _CERTAIN or stands_out else None
