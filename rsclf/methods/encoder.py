"""Turning a table of numeric and nominal columns into a complete matrix of numbers.

A gap in a numeric column gets the median of the training rows. A nominal column is one-hot coded,
with a gap as one more level. The numeric columns come first.

``Codable`` does the work. The shortcuts use it directly, to code many folds of one table, and
``Encoder`` makes a pipeline step of it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn import get_config
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import StandardScaler

from rsclf.data.dataset import Dataset
from rsclf.data.looks import is_id_like
from rsclf.numerics.arrays import Array
from rsclf.support.split import Rows

# An id or free text would get a column for nearly every row, and a run would take days. In such a
# column, only the levels that recur are coded.
_MANY_LEVELS = 50
ROWS_TO_RECUR = 5
# The number of coded values, 128 MB of them, from which a sparse matrix is worth making.
_SPARSE_FROM = 2**24


@dataclass(frozen=True)
class Coding:
    """What is learnt from the training rows. Folds with equal codings can share one matrix.

    ``medians`` has a value for each numeric column. ``levels`` has, for each nominal column, the
    levels that get an indicator. They are sorted, and None, which stands for a gap, comes last.
    """

    medians: tuple[float, ...]
    levels: tuple[tuple[str | None, ...], ...]

    @property
    def width(self) -> int:
        return len(self.medians) + sum(map(len, self.levels))


class _NominalColumn(NamedTuple):
    """A nominal column in which row ``i`` holds ``levels[positions[i]]``.

    The last level is None, which stands for a gap.
    """

    levels: list[str | None]
    positions: Rows

    @classmethod
    def of(cls, levels: Sequence[str], codes: NDArray[Any]) -> Self:
        """Return the column whose ``codes`` are positions among the levels, or NaN or −1."""
        return cls([*levels, None], np.where(codes >= 0, codes, len(levels)).astype(np.int32))

    def counts(self, rows: Rows | slice) -> Rows:
        return np.bincount(self.positions[rows], minlength=len(self.levels))

    def coded_levels(self, rows: Rows | slice) -> tuple[str | None, ...]:
        coded = np.flatnonzero(_has_indicator(self.counts(rows))).tolist()
        levels = (self.levels[position] for position in coded)
        return tuple(sorted(levels, key=lambda level: (level is None, level)))


def _looks_like_ids(counts: Rows) -> bool:
    """Return whether a column is like an id, given each level's rows and then the gaps'."""
    n_levels = int(np.count_nonzero(counts))
    return n_levels > _MANY_LEVELS and is_id_like(n_levels, int(counts[:-1].sum()))


def _has_indicator(counts: Rows) -> NDArray[np.bool_]:
    return counts >= (ROWS_TO_RECUR if _looks_like_ids(counts) else 1)


class Codable:
    """A table's columns, sorted by kind and ready to be coded for any training rows."""

    def __init__(self, numbers: Array, nominal: list[_NominalColumn]) -> None:
        self._numbers, self._nominal = numbers, nominal

    @classmethod
    def of_dataset(cls, dataset: Dataset) -> Self:
        values = dataset.values
        nominal = [_NominalColumn.of(each, values[:, at]) for at, each in dataset.levels.items()]
        return cls(values[:, dataset.numeric] if nominal else values, nominal)

    @classmethod
    def of_frame(cls, frame: pd.DataFrame) -> Self:
        """Return a frame's columns. Categorical ones are nominal, and the others numeric."""
        is_nominal = _are_nominal(frame)
        arrays = (frame.iloc[:, at].array for at in np.flatnonzero(is_nominal))
        nominal = [_NominalColumn.of(each.categories.tolist(), each.codes) for each in arrays]
        # The order in memory decides the order of a column's sum, and so its last bits.
        return cls(np.asfortranarray(frame.iloc[:, ~is_nominal], dtype=np.float64), nominal)

    @cached_property
    def _with_gaps(self) -> Rows:
        """The positions, among the numeric columns, of those that have a gap."""
        return np.flatnonzero(np.isnan(self._numbers.min(axis=0, initial=0.0)))

    def learn(self, rows: Rows | slice, *, for_other_tables: bool = False) -> Coding:
        """Return the coding that these training rows give.

        A column without gaps needs no median, unless the coding is ``for_other_tables`` too. It
        gets 0 instead, so that more folds have equal codings.
        """
        medians = np.zeros(self._numbers.shape[1])
        for at in range(len(medians)) if for_other_tables else self._with_gaps:
            column = self._numbers[rows, at]
            if len(known := column[~np.isnan(column)]):
                medians[at] = np.median(known)
        levels = tuple(column.coded_levels(rows) for column in self._nominal)
        return Coding(tuple(medians.tolist()), levels)

    def filled(self, coding: Coding) -> Array:
        """Return the numeric columns, with each gap filled."""
        if not len(self._with_gaps):
            return self._numbers
        filled = self._numbers.copy(order="K")
        np.copyto(filled, coding.medians, where=np.isnan(filled))
        return filled

    def coded(self, coding: Coding, scaler: StandardScaler | None = None) -> Array:
        """Return all the rows as numbers. A level that the coding lacks gets no indicator."""
        numbers = self._scaled(coding, scaler)
        if not self._nominal:
            return numbers
        X = np.zeros((len(numbers), coding.width))
        X[:, : numbers.shape[1]] = numbers
        for places in self._indicators(coding):
            rows = np.flatnonzero(places >= 0)
            X[rows, places[rows]] = 1.0
        return X

    def coded_sparsely(self, coding: Coding, scaler: StandardScaler | None = None) -> csr_array:
        """Return the same matrix as ``coded``, without storing the indicators that are 0."""
        n_rows, n_numeric = self._numbers.shape
        shape = n_rows, n_numeric + len(self._nominal)
        values, places = np.ones(shape), np.empty(shape, np.int32)
        values[:, :n_numeric], places[:, :n_numeric] = (
            self._scaled(coding, scaler),
            range(n_numeric),
        )
        for at, column in enumerate(self._indicators(coding), n_numeric):
            # A level with no indicator is stored as a 0 in the first column, which adds nothing.
            values[:, at], places[:, at] = column >= 0, np.maximum(column, 0)
        starts = np.arange(
            0, values.size + 1, shape[1], dtype=np.int32 if values.size < 2**31 else np.int64
        )
        X = csr_array((values.ravel(), places.ravel(), starts), (n_rows, coding.width))
        X.eliminate_zeros()
        return X

    def _scaled(self, coding: Coding, scaler: StandardScaler | None) -> Array:
        numbers = self.filled(coding)
        return numbers if scaler is None else np.asarray(scaler.transform(numbers))

    def _indicators(self, coding: Coding) -> Iterator[Rows]:
        """Yield, for each nominal column, the place of each row's indicator, or −1 for none."""
        start = self._numbers.shape[1]
        for column, levels in zip(self._nominal, coding.levels, strict=True):
            place_of = {level: place for place, level in enumerate(levels, start)}
            yield np.array([place_of.get(level, -1) for level in column.levels])[column.positions]
            start += len(levels)


def is_better_sparse(n_rows: int, n_columns: int, width: int) -> bool:
    """Return whether a table that is coded to this width is large, and mostly zeros."""
    return n_rows * width >= _SPARSE_FROM and n_columns <= width / 4


def _are_nominal(frame: pd.DataFrame) -> NDArray[np.bool_]:
    return np.array([isinstance(dtype, pd.CategoricalDtype) for dtype in frame.dtypes], bool)


class Encoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """The pipeline step that codes a data frame of float and categorical columns.

    It equals scikit-learn's ``SimpleImputer``, ``StandardScaler`` (if ``standardise``) and
    ``OneHotEncoder``, except that an id-like column loses its rare levels. It works on the
    categories' codes, which is many times quicker than on their text. If ``may_be_sparse``, a large
    table that is mostly indicators becomes a sparse matrix.
    """

    def __init__(self, standardise: bool = False, may_be_sparse: bool = False) -> None:
        self.standardise = standardise
        self.may_be_sparse = may_be_sparse

    def fit(self, X: pd.DataFrame, y: object = None) -> Self:
        self._fit(X)
        return self

    def fit_transform(self, X: pd.DataFrame, y: object = None) -> Any:
        return self._coded(self._fit(X), *X.shape)

    def _fit(self, X: pd.DataFrame) -> Codable:
        table, is_nominal = Codable.of_frame(X), _are_nominal(X)
        self.columns_ = [*X.columns[~is_nominal], *X.columns[is_nominal]]
        self.coding_ = table.learn(slice(None), for_other_tables=True)
        self.scaler_ = None
        if self.standardise and self.coding_.medians:
            self.scaler_ = StandardScaler().set_output(transform="default")
            self.scaler_.fit(table.filled(self.coding_))
        return table

    def transform(self, X: pd.DataFrame) -> Any:
        return self._coded(Codable.of_frame(X), *X.shape)

    def _coded(self, table: Codable, n_rows: int, n_columns: int) -> Any:
        # scikit-learn cannot wrap a sparse matrix in a data frame, if it is set to do that.
        is_allowed = self.may_be_sparse and get_config()["transform_output"] == "default"
        if is_allowed and is_better_sparse(n_rows, n_columns, self.coding_.width):
            return table.coded_sparsely(self.coding_, self.scaler_)
        return table.coded(self.coding_, self.scaler_)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[Any]:
        """Return the numeric columns' names, and then COLUMN_LEVEL for each indicator."""
        n_numeric = len(self.coding_.medians)
        names = self.columns_[:n_numeric]
        for name, levels in zip(self.columns_[n_numeric:], self.coding_.levels, strict=True):
            names += [f"{name}_{'nan' if level is None else level}" for level in levels]
        return np.array(names, dtype=object)


def _training_counts(dataset: Dataset, at: int) -> Iterator[Rows]:
    """Yield a nominal column's level counts in each split. With few levels, all rows will do."""
    column = _NominalColumn.of(dataset.levels[at], dataset.values[:, at])
    if len(column.levels) > _MANY_LEVELS:
        yield from (column.counts(split.train) for split in dataset.splits)
    else:
        yield column.counts(slice(None))


def coded_width(dataset: Dataset) -> int:
    """Return the most columns that any split's coding can give."""
    return len(dataset.numeric) + sum(
        max(int(_has_indicator(counts).sum()) for counts in _training_counts(dataset, at))
        for at in dataset.levels
    )


def id_like_columns(dataset: Dataset) -> list[str]:
    """Return the columns whose rare levels get no indicator in some split."""
    return [
        dataset.X.columns[at]
        for at, levels in dataset.levels.items()
        if dataset.X.columns[at] not in dataset.text_and_dates
        and len(levels) >= _MANY_LEVELS
        and any(map(_looks_like_ids, _training_counts(dataset, at)))
    ]
