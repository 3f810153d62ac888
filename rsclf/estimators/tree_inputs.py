"""The columns that the boosted trees split on.

A tree can only compare one number with a threshold. So a category becomes numbers that say how
its level goes with the classes, and two correlated measurements get a column that compares them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from rsclf.estimators.inner_folds import Labels
from rsclf.numerics.arrays import Array, block_slices
from rsclf.support.split import Rows

# A category with more levels than this is coded by its class shares, and not by an order.
FEW_LEVELS = 32
# A level's class shares are drawn towards those of all rows, as if it had this many more rows.
_PRIOR_ROWS = 10
_SHARE_FOLDS = 5
_LEAST_CORRELATION = 0.5
_FEWEST_VALUES_TO_PAIR = 11
_MOST_COLUMNS_TO_PAIR = 500
_ROWS_FOR_CORRELATIONS = 10_000
# Equal ratios give angles whose last bits differ, and by processor too. Trees would split on them.
_ANGLE_DECIMALS = 10
# Squares of values of this size do not overflow.
_LARGEST = 1e150


@dataclass(frozen=True, eq=False)
class Pairs:
    """Comparisons of the most strongly correlated measurements. They use no labels.

    What two such columns do not share, such as a price per unit, would take a tree many splits.
    A pair gives its ratio if neither is ever negative and they rise together. Otherwise it gives
    its difference, with the second column on the scale of the first.
    """

    first: Rows
    second: Rows
    scale: Array
    is_ratio: NDArray[np.bool_]
    # Models of format 1 do not round their angles.
    decimals: int | None = None

    @classmethod
    def learn(cls, table: Array, measurements: Rows) -> Self:
        """Choose the pairs. They are positions among the ``measurements``."""
        sample = _bounded(table[:: len(table) // _ROWS_FOR_CORRELATIONS + 1], measurements)
        n_values = np.array([len(np.unique(column)) for column in sample.T])
        columns = np.flatnonzero(n_values >= _FEWEST_VALUES_TO_PAIR)[:_MOST_COLUMNS_TO_PAIR]
        correlations, spreads = _robust_correlations(sample[:, columns])
        first, second = _strongest_pairs(correlations, most_pairs(len(measurements)))
        signs = np.sign(correlations[first, second])
        scale = signs * spreads[first] / spreads[second]
        first, second = columns[first], columns[second]
        is_signed = np.asarray((table < 0).any(axis=0))[measurements]
        is_ratio = (signs > 0) & ~is_signed[first] & ~is_signed[second]
        return cls(first, second, scale, is_ratio, _ANGLE_DECIMALS)

    def __call__(self, table: Array, measurements: Rows) -> Array:
        first = _bounded(table, measurements[self.first])
        second = _bounded(table, measurements[self.second])
        # The angle sorts rows as the ratio does, and needs no division by zero.
        angles = np.arctan2(first, second)
        if self.decimals is not None:
            angles = angles.round(self.decimals)
        return np.where(self.is_ratio, angles, first - self.scale * second)


def most_pairs(n_measurements: int) -> int:
    return min(max(n_measurements // 3, 4), 32)


def _bounded(table: Array, columns: Rows) -> Array:
    return table[:, columns].clip(-_LARGEST, _LARGEST)


def _robust_correlations(values: Array) -> tuple[Array, Array]:
    """Return the columns' correlations and standard deviations, with their outer 2% drawn in."""
    if not values.shape[1]:
        return np.empty((0, 0)), np.empty(0)
    low, median, high = np.nanquantile(values, [0.02, 0.5, 0.98], axis=0)
    tamed = np.nan_to_num(values.clip(low, high) - median)
    spreads = tamed.std(axis=0)
    standard = (tamed - tamed.mean(axis=0)) / np.where(spreads > 0, spreads, 1)
    return standard.T @ standard / len(values), spreads


def _strongest_pairs(correlations: Array, most: int) -> tuple[Rows, Rows]:
    """Return the positions of the most correlated pairs. No column is in more than two."""
    strength = np.triu(np.abs(correlations), 1)
    pairs: list[tuple[int, int]] = []
    while len(pairs) < most and strength.max(initial=0) >= _LEAST_CORRELATION:
        pair = divmod(int(strength.argmax()), len(strength))
        pairs.append(pair)
        strength[pair] = 0
        for column in pair:
            if sum(column in taken for taken in pairs) == 2:
                strength[column] = strength[:, column] = 0
    first, second = np.array(pairs, dtype=np.intp).reshape(-1, 2).T
    return first, second


@dataclass(frozen=True, eq=False)
class Category:
    """A nominal column. Its levels are numbered from 0, then come a gap and any new level."""

    column: int
    n_levels: int

    def levels(self, table: Array) -> Rows:
        known = np.fmin(table[:, self.column], self.n_levels).astype(np.intp)  # fmin skips NaN
        return np.where(known < 0, self.n_levels + 1, known)

    def effects(self, table: Array, labels: Labels) -> tuple[Array, Array]:
        """Return how far each level's class shares are from those of all rows, and its rows."""
        counts = np.zeros((self.n_levels + 2, labels.n_classes))
        np.add.at(counts, (self.levels(table), labels.codes), 1)
        sizes = counts.sum(axis=1, keepdims=True)
        return (counts - sizes * counts.sum(axis=0) / len(table)) / (sizes + _PRIOR_ROWS), sizes

    def order(self, table: Array, labels: Labels) -> Array:
        """Return each level's rank along the direction in which the class shares differ most."""
        effects, sizes = self.effects(table, labels)
        direction = np.linalg.eigh(effects.T @ (sizes * effects))[1][:, -1]
        ranks = np.argsort(np.argsort(effects @ direction, kind="stable"))
        return np.where(sizes > 0, ranks[:, None], np.nan)

    def shares(self, table: Array, labels: Labels) -> Array:
        """Return each level's effect on each class. Of two classes, one is enough."""
        effects, _ = self.effects(table, labels)
        return effects[:, 1:] if labels.n_classes == 2 else effects

    def sizes(self, table: Array) -> Array:
        """Return each level's number of rows, as a column."""
        return np.bincount(self.levels(table), minlength=self.n_levels + 2)[:, None].astype(float)


@dataclass(frozen=True, eq=False)
class TreeInputs:
    """The columns of a table by their treatment. Constant and empty ones are left out.

    What is learnt from the labels is kept apart, as a *coding*: for each category, an array with
    a row of numbers for each level. Each model has its own, from its own training rows.
    """

    measurements: Rows
    pairs: Pairs
    few_levels: list[Category]
    many_levels: list[Category]
    # The coding of the many levels by their number of training rows.
    sizes: list[Array]

    @classmethod
    def learn(cls, table: Array, nominal: NDArray[np.bool_]) -> Self:
        varies = ~((table == table[0]).all(axis=0) | np.isnan(table).all(axis=0))
        measurements = np.flatnonzero(varies & ~nominal)
        categories = [
            Category(column, int(np.nanmax(table[:, column])) + 1)
            for column in np.flatnonzero(varies & nominal).tolist()
        ]
        many_levels = [category for category in categories if category.n_levels > FEW_LEVELS]
        return cls(
            measurements,
            Pairs.learn(table, measurements),
            [category for category in categories if category.n_levels <= FEW_LEVELS],
            many_levels,
            [category.sizes(table) for category in many_levels],
        )

    def orders(self, table: Array, labels: Labels) -> list[Array]:
        """Return the coding of the categories with few levels."""
        return [category.order(table, labels) for category in self.few_levels]

    def shares(self, table: Array, labels: Labels) -> list[Array]:
        """Return the coding of the categories with many levels."""
        return [category.shares(table, labels) for category in self.many_levels]

    def for_new_rows(self, table: Array, orders: list[Array], shares: list[Array]) -> Array:
        """Return the inputs for rows that were not among the training rows."""
        return self._joined(table, orders, _coded(self.many_levels, table, shares), own_rows=0)

    def for_held_out(self, table: Array, orders: list[Array], shares: list[Array]) -> Array:
        """Return the inputs for training rows whose labels the codings have not seen."""
        return self._joined(table, orders, _coded(self.many_levels, table, shares), own_rows=1)

    def for_training(self, table: Array, labels: Labels, orders: list[Array], seed: int) -> Array:
        """Return the inputs for the rows that a model learns from.

        A rare level's class shares would give away the labels of its own rows. So each row gets
        the shares of the other folds, and a row that is in no fold gets those of a new level.
        """
        coded = np.zeros((len(table), sum(one.shape[1] for one in self.shares(table, labels))))
        for split in labels.divided(_SHARE_FOLDS, seed) if self.many_levels else []:
            shares = self.shares(table[split.train], labels.take(split.train))
            coded[split.test] = _coded(self.many_levels, table[split.test], shares)
        inputs = self._joined(table, orders, coded, own_rows=1)
        # scikit-learn cannot bin a column that is empty in these rows.
        inputs[:, np.isnan(inputs).all(axis=0)] = 0
        return inputs

    def _joined(self, table: Array, orders: list[Array], shares: Array, own_rows: int) -> Array:
        def columns(rows: slice) -> Array:
            values = _bounded(table[rows], self.measurements)
            pairs = self.pairs(table[rows], self.measurements)
            ranks = _coded(self.few_levels, table[rows], orders)
            # A training row does not count itself, so that a level of one row looks like a new one.
            sizes = _coded(self.many_levels, table[rows], self.sizes) - own_rows
            inputs = np.hstack([values, pairs, ranks, shares[rows], sizes])
            return inputs if inputs.shape[1] else np.zeros((len(inputs), 1))

        return by_blocks(columns, table)


def by_blocks(columns: Callable[[slice], Array], table: Array) -> Array:
    """Return the columns made from each block of a table's rows, with no temporary of its size."""
    first, *others = block_slices(*table.shape)
    start = columns(first)
    if not others:
        return start
    joined = np.empty((len(table), start.shape[1]))
    joined[first] = start
    for rows in others:
        joined[rows] = columns(rows)
    return joined


def _coded(categories: list[Category], table: Array, coding: list[Array]) -> Array:
    columns = [codes[one.levels(table)] for one, codes in zip(categories, coding, strict=True)]
    return np.hstack([np.empty((len(table), 0)), *columns])
