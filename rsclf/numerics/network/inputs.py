"""What the network reads from a table. Nothing here depends on the labels."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from rsclf.numerics.adaptive.encoding import FeatureMap, Indicators, Sigmoids
from rsclf.numerics.arrays import Array, Floats, block_slices
from rsclf.support.split import Rows

BINS = 16
# A category with more levels than this gets a learnt vector for each, and no indicators.
_FEW_LEVELS = 16
_MOST_LEVELS = 8192
# With more measurements than this, their codes cost much and mostly fit noise.
_MOST_CODED = 500
_ROWS_TO_LEARN_FROM = 50_000


class Encoded(NamedTuple):
    """Rows as the network reads them. Each part is rows × columns, and about the table's size."""

    numbers: Floats
    # How many of its column's bins lie below each measurement, with the fraction of the next.
    positions: Floats
    indicators: NDArray[np.bool_]
    # Each cell's row in the table of level vectors.
    levels: Rows

    def take(self, rows: Rows) -> "Encoded":
        return Encoded._make([part.take(rows, axis=0) for part in self])


@dataclass(frozen=True, eq=False)
class Bins:
    """Each measurement's quantile bins, as columns × bins. A bin lost to ties has a slope of 0."""

    starts: Array
    slopes: Array
    # The quantile is ``lowest``, plus ``shares`` of each bin as far as it is passed.
    lowest: Array
    shares: Array

    @classmethod
    def learn(cls, values: Array) -> Self:
        starts, slopes, shares = np.zeros((3, values.shape[1], BINS))
        lowest = np.zeros(values.shape[1])
        places = np.linspace(0, len(values) - 1, BINS + 1).round().astype(int)
        for at, column in enumerate(np.sort(values.T, axis=1)):
            # Rounded, so that no bin is too narrow to divide by.
            column = column.round(12)
            edges = np.unique(column[places])
            below, up_to = (np.searchsorted(column, edges, side) for side in ("left", "right"))
            quantiles = (below + up_to) / (2 * len(column))
            used = slice(len(edges) - 1)
            starts[at, used], slopes[at, used] = edges[:-1], 1 / np.diff(edges)
            lowest[at], shares[at, used] = quantiles[0], np.diff(quantiles)
        return cls(starts, slopes, lowest, shares)

    def __call__(self, values: Array) -> tuple[Array, Array]:
        """Return each value's position among the bins, and its quantile."""
        passed = ((values[:, :, None] - self.starts) * self.slopes).clip(0, 1)
        quantiles = self.lowest + np.einsum("rcb,cb->rc", passed, self.shares)
        return np.einsum("rcb->rc", passed), quantiles


@dataclass(frozen=True, eq=False)
class Levels:
    """The categories with many levels. Vector i stands for "unknown" in the i-th of them."""

    columns: Rows
    # A cell's vector is ``vectors[offset + slot]``. Slots 0 and 1 are a gap and a new level.
    offsets: Rows
    vectors: Rows

    @classmethod
    def learn(cls, table: Array, columns: Rows) -> Self:
        offsets, vectors, n_vectors = [], [np.empty(0, np.int32)], len(columns)
        for at, column in enumerate(columns):
            counts = np.bincount(_slots(table[:, column]))
            commonest = np.argsort(-counts, kind="stable")[:_MOST_LEVELS]
            known = commonest[counts[commonest] > 1]
            offsets.append(sum(map(len, vectors)))
            vectors.append(np.full(len(counts), at, np.int32))
            vectors[-1][known] = n_vectors + np.arange(len(known))
            n_vectors += len(known)
        return cls(columns, np.array(offsets, dtype=np.intp), np.concatenate(vectors))

    @property
    def n_vectors(self) -> int:
        return int(self.vectors.max(initial=-1)) + 1

    def __call__(self, table: Array) -> Rows:
        return np.asarray(self.vectors[self.offsets + _slots(table[:, self.columns])])


def _slots(cells: Array) -> Rows:
    """Return 0 for a gap, 1 for a new level, and 2 onwards for the levels."""
    return np.where(np.isnan(cells), 0, cells + 2).astype(np.intp)


@dataclass(frozen=True, eq=False)
class Inputs:
    """The map from a table to ``Encoded`` rows."""

    measurements: Sigmoids
    bins: Bins
    indicators: Indicators
    levels: Levels

    @classmethod
    def learn(cls, table: Array, nominal: NDArray[np.bool_]) -> Self:
        """Learn from a table in which a gap is NaN, and levels are numbered from 0."""
        sample = table
        if len(table) > _ROWS_TO_LEARN_FROM:
            sample = table[np.random.RandomState(0).permutation(len(table))[:_ROWS_TO_LEARN_FROM]]
        features = FeatureMap.learn(sample, nominal)
        every = features.indicators
        has_many = np.bincount(every.columns, minlength=len(nominal)) > _FEW_LEVELS
        kept = ~has_many[every.columns]
        return cls(
            features.sigmoids,
            Bins.learn(features.sigmoids.clipped(sample)),
            Indicators(every.columns[kept], every.levels[kept], every.pairs),
            Levels.learn(table, np.flatnonzero(has_many)),
        )

    def __call__(self, table: Array, dtype: DTypeLike) -> Encoded:
        n_rows, n_measurements = len(table), len(self.measurements.columns)
        n_coded = n_measurements if n_measurements <= _MOST_CODED else 0
        encoded = Encoded(
            numbers=np.empty((n_rows, n_measurements), dtype),
            positions=np.empty((n_rows, n_coded), dtype),
            indicators=np.empty((n_rows, len(self.indicators.columns)), bool),
            levels=np.empty((n_rows, len(self.levels.columns)), np.int32),
        )
        for rows in block_slices(n_rows, BINS * table.shape[1]):
            standard = self.measurements.clipped(table[rows])
            positions, quantiles = self.bins(standard)
            encoded.numbers[rows] = 0.5 * standard + 1.7 * (quantiles - 0.5)
            encoded.positions[rows] = positions[:, :n_coded]
            encoded.indicators[rows] = self.indicators(table[rows])
            encoded.levels[rows] = self.levels(table[rows])
        return encoded
