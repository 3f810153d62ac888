"""Encoding a table as E: four sigmoids for each numeric column, and an indicator for each level."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike, NDArray

from rsclf.numerics.arrays import Array, Floats, block_slices
from rsclf.numerics.scaling import ROUND_OFF
from rsclf.support.split import Rows

SIGMOIDS = 4
_MOST_LEVELS = 512
_IQR_OF_A_NORMAL = 1.35
_CLIP = 3.0
# Differences between values of this size do not overflow.
_LARGEST = 1e300
# As a level, a gap has to equal itself, which NaN does not.
_GAP = np.inf


@dataclass(frozen=True, eq=False)
class Sigmoids:
    """The sigmoids of the numeric ``columns``, spread evenly over their clipped ranges."""

    columns: Rows
    median: Array
    spread: Array
    low: Array
    high: Array

    @classmethod
    def learn(cls, ordered: Array, columns: Rows) -> "Sigmoids":
        """Learn from ``ordered``, whose row i holds column i's values, sorted, with gaps last."""
        known = ordered[columns].clip(-_LARGEST, _LARGEST)
        least, lower, median, upper, most = _quartiles(known)
        reach = np.maximum(most - median, median - least)
        deviation = reach * np.nanstd((known - median[:, None]) / reach[:, None], axis=1)
        spread = np.where(upper > lower, (upper - lower) / _IQR_OF_A_NORMAL, deviation)
        low, high = _clip_smoothly(np.array([least, most]), median, spread)
        return cls(columns, median, spread, low, high)

    def clipped(self, table: Array) -> Array:
        """Return the columns standardised, and bent into (−3, 3)."""
        return _clip_smoothly(table[:, self.columns], self.median, self.spread)

    def __call__(self, table: Array, dtype: DTypeLike) -> Floats:
        clipped = self.clipped(table)
        position = (SIGMOIDS * (clipped - self.low) / (self.high - self.low)).astype(dtype)
        # σ(4x) is (1 + tanh 2x)/2, and the columns are centred and scaled afterwards.
        return np.hstack([np.tanh(2 * (position - step - 0.5)) for step in range(SIGMOIDS)])


@dataclass(frozen=True, eq=False)
class Indicators:
    """The indicators of levels. Number i says whether column ``columns[i]`` holds ``levels[i]``."""

    columns: Rows
    levels: Array
    # A measurement with only two training values has an indicator for each, and any other value
    # counts as the nearer. This holds each column's two values, or NaN.
    pairs: Array | None = None

    @classmethod
    def learn(
        cls, ordered: Array, has_levels: NDArray[np.bool_], is_pair: NDArray[np.bool_]
    ) -> "Indicators":
        """Choose the levels that recur but are not in every row. A gap is a level of any column."""
        n_rows = ordered.shape[1]
        cells = np.where(np.isnan(ordered), _GAP, ordered)
        starts = np.flatnonzero(_first_of_its_value(cells))
        counts = np.diff(starts, append=cells.size)
        columns, levels = starts // n_rows, cells.ravel()[starts]
        useful = (has_levels[columns] | (levels == _GAP)) & (counts > 1) & (counts < n_rows)
        columns, levels, counts = columns[useful], levels[useful], counts[useful]
        commonest_first = np.lexsort((-counts, columns))
        rank_in_column = np.arange(len(columns)) - np.searchsorted(columns, columns)
        kept = commonest_first[rank_in_column < _MOST_LEVELS]
        pairs = np.where(is_pair, [ordered[:, 0], np.fmax.reduce(ordered, axis=1)], np.nan)
        return cls(columns[kept], levels[kept], pairs if is_pair.any() else None)

    def nearest(self, table: Array) -> Array:
        """Return the table with each two-valued measurement at the nearer of its two values."""
        if self.pairs is None:
            return table
        low, high = self.pairs
        middle = low / 2 + high / 2
        return np.where(table >= middle, high, np.where(table < middle, low, table))

    def __call__(self, table: Array) -> NDArray[np.bool_]:
        cells = np.where(np.isnan(table), _GAP, self.nearest(table))
        return np.asarray(cells[:, self.columns] == self.levels)


@dataclass(frozen=True, eq=False)
class FeatureMap:
    """The sigmoids and the indicators together, before centring and scaling."""

    sigmoids: Sigmoids
    indicators: Indicators

    @classmethod
    def learn(cls, table: Array, nominal: NDArray[np.bool_]) -> "FeatureMap":
        """Learn from a table in which a gap is NaN, and each level is some number."""
        ordered = np.sort(np.ascontiguousarray(table.T), axis=1)
        lowest = ordered[:, :1].clip(-_LARGEST, _LARGEST)
        is_near = ~(ordered - lowest > ROUND_OFF * np.abs(lowest))
        # A column that is constant up to round-off keeps only its gaps.
        flat = ~nominal & is_near.all(axis=1)
        ordered[flat] = np.where(np.isnan(ordered[flat]), np.nan, 0.0)
        is_new = _first_of_its_value(ordered.clip(-_LARGEST, _LARGEST)) & ~np.isnan(ordered)
        has_levels = nominal | (is_new.sum(axis=1) <= 2)
        sigmoids = Sigmoids.learn(ordered, np.flatnonzero(~has_levels))
        is_pair = has_levels & ~nominal & ~flat
        return cls(sigmoids, Indicators.learn(ordered, has_levels & ~flat, is_pair))

    @property
    def width(self) -> int:
        return SIGMOIDS * len(self.sigmoids.columns) + len(self.indicators.columns)

    def __call__(self, table: Array, dtype: DTypeLike) -> Floats:
        features = np.empty((len(table), self.width), dtype)
        first_indicator = SIGMOIDS * len(self.sigmoids.columns)
        for rows in block_slices(len(table), self.width + table.shape[1]):
            features[rows, :first_indicator] = self.sigmoids(table[rows], dtype)
            features[rows, first_indicator:] = self.indicators(table[rows])
        return features


@dataclass(frozen=True, eq=False)
class Encoding:
    """The map from a table to E: a feature map, then centring and scaling."""

    features: FeatureMap
    mean: Array
    scale: Array

    def __call__(self, table: Array) -> Array:
        return (self.features(table, np.float64) - self.mean) * self.scale


def encode(features: FeatureMap, table: Array, dtype: DTypeLike) -> tuple[Encoding, Floats]:
    """Return the encoding that is learnt from a table, and the table's E.

    The features are centred, and each numeric column's sigmoids get a total variance of 1.
    Indicators are multiplied by √2, which gives two equally common levels the same total.
    """
    E = features(table, dtype)
    mean = E.mean(axis=0, dtype=np.float64)
    E -= mean.astype(dtype)
    n_measurements = len(features.sigmoids.columns)
    sigmoids = E[:, : SIGMOIDS * n_measurements]
    variances = np.einsum("ij,ij->j", sigmoids, sigmoids, dtype=np.float64) / len(E)
    totals = variances.reshape(SIGMOIDS, n_measurements).sum(axis=0)
    scale = np.full(features.width, np.sqrt(2))
    scale[: len(variances)] = np.tile(1 / np.sqrt(totals), SIGMOIDS)
    E *= scale.astype(dtype)
    return Encoding(features, mean, scale), E


def _first_of_its_value(ordered: Array) -> NDArray[np.bool_]:
    first = np.ones(ordered.shape, dtype=bool)
    first[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    return first


def _quartiles(ordered: Array) -> Array:
    """Return the quantiles 0, ¼, ½, ¾ and 1 of each sorted row, faster than ``np.nanquantile``."""
    last = np.count_nonzero(~np.isnan(ordered), axis=1) - 1
    place = np.linspace(0, 1, 5)[:, None] * last
    each = np.arange(len(ordered))
    below = ordered[each, np.floor(place).astype(int)]
    above = ordered[each, np.ceil(place).astype(int)]
    return np.asarray(below + (above - below) * (place % 1))


def _clip_smoothly(values: Array, median: Array, spread: Array) -> Array:
    """Standardise, and bend the result into (−3, 3). A gap counts as the median."""
    with np.errstate(over="ignore"):
        u = ((values - median) / spread).clip(-1e9, 1e9)
    u[np.isnan(u)] = 0
    return np.asarray(u / np.sqrt(1 + (u / _CLIP) ** 2))
