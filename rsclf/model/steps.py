"""The first step of a fitted model, which finds its training columns among new rows.

The same step reads a data frame, through ``transform``, and a file, through ``read_file``. So the
same values give the same answers and the same warnings, whichever way they come.
"""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from rsclf.data.files.matching import RowReader, frame_as_table, named_tables, new_rows_file
from rsclf.data.files.raw import raw_new_rows, with_padding_noted
from rsclf.data.files.table import RawTable, column_names
from rsclf.data.kinds import Date, Nominal, Text
from rsclf.data.options import FileOptions
from rsclf.data.schema import Schema
from rsclf.errors import InputError
from rsclf.notices import warning_texts
from rsclf.support.text import listed, quoted

# Some rows of a file as it spells them, and as the model's next step takes them.
Block = tuple[RawTable, pd.DataFrame]


class _FirstStep(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[misc,call-arg]
    """A step that is made with all that it needs, and so learns nothing when it is fitted."""

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def set_output(self, *, transform: str | None = None) -> Self:
        """Do nothing, since the output is always a data frame."""
        return self

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        return self.feature_names_in_

    @property
    def n_features_in_(self) -> int:
        return len(self.feature_names_in_)


class TypedColumns(_FirstStep):
    """Picks the training columns by name, and gives each the kind that it had in training."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema

    @property
    def feature_names_in_(self) -> Any:
        return np.array(list(self.schema.features), dtype=object)

    def transform(self, X: Any) -> pd.DataFrame:
        return _typed_with_warnings(X, self.schema)

    def cells_of(self, X: Any) -> pd.DataFrame:
        """Return X's cells as they are, with the training columns under their names."""
        return frame_as_table(X, self.schema).frame

    def read_file(self, path: Path, options: FileOptions, reader: RowReader) -> Iterator[Block]:
        """Yield a file's rows, a block at a time. The reader collects the notices."""
        names = list(self.schema.features)
        file = new_rows_file(path, options, self.schema, names)
        for table in named_tables(file, self.schema, names, in_blocks=True):
            yield table, reader.typed(table)


class RawColumns(_FirstStep):
    """Picks the training columns by name, and leaves them as pandas reads them.

    ``text_columns`` are those that held text in training. A file's cells stay text there, even if
    they all look like numbers.
    """

    def __init__(self, columns: list[Any], text_columns: list[Any], schema: Schema) -> None:
        self.columns = columns
        self.text_columns = text_columns
        self.schema = schema

    @property
    def feature_names_in_(self) -> Any:
        return np.array(self.columns, dtype=object)

    def transform(self, X: Any) -> pd.DataFrame:
        X = self._named(X)
        # Only the warnings are wanted. The user's own pipeline decides what it can take.
        with suppress(InputError):
            _typed_with_warnings(X, self.schema)
        return X[self.columns]

    def cells_of(self, X: Any) -> pd.DataFrame:
        """Return X's cells as they are, with the training columns under their names."""
        return self._named(X)[self.columns].set_axis(column_names(self.columns), axis=1)

    def _named(self, X: Any) -> pd.DataFrame:
        if isinstance(X, np.ndarray) and X.shape[1:] == (len(self.columns),):
            X = pd.DataFrame(X, columns=self.columns).infer_objects()
        X = pd.DataFrame(X)
        if not set(self.columns) <= set(X):
            X = X.set_axis(column_names(X.columns), axis=1)
        if absent := [name for name in self.columns if name not in X]:
            raise InputError(
                f"X has no column {listed(map(quoted, absent))}, which the model was trained on.\n"
                "Add or rename it."
            )
        return X

    def read_file(self, path: Path, options: FileOptions, reader: RowReader) -> Iterator[Block]:
        """Yield a file's rows as one block, because pandas types a column by all of its cells."""
        names, text = column_names(self.columns), column_names(self.text_columns)
        file = new_rows_file(path, options, self.schema, names)
        (table,) = named_tables(file, self.schema, names, in_blocks=False)
        dates = [name for name, kind in self.schema.features.items() if isinstance(kind, Date)]
        typed = reader.typed(table).drop(columns=dates)
        frame = raw_new_rows(with_padding_noted(table, file), typed, names, text, options.decimal)
        yield table, frame.set_axis(self.columns, axis=1)


class NewLevelsAsGaps(TypedColumns):
    """Follows ``TypedColumns``, for an estimator that refuses a category which it has not seen."""

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        X = X.copy(deep=False)
        for name, kind in self.schema.features.items():
            if isinstance(kind, Nominal) and (kind.levels or not isinstance(kind, Text)):
                X[name] = X[name].cat.set_categories(list(kind.levels))
        return X


def _typed_with_warnings(X: Any, schema: Schema) -> pd.DataFrame:
    table, reader = frame_as_table(X, schema), RowReader(schema)
    frame = reader.typed(table)
    reader.refuse_unlike_columns()
    for text in warning_texts(reader.notices()):
        warnings.warn(text, stacklevel=3)
    return frame.set_axis(table.frame.index)


def with_new_levels_first(rows: pd.DataFrame) -> pd.DataFrame:
    """Return a copy whose first row has a level that training lacked, in each categorical."""
    rows = rows.copy()
    for name in rows.select_dtypes("category"):
        # XGBoost notices a new level only if it sorts last. It takes any other for its neighbour.
        new_level = max(rows[name].cat.categories, default="") + " (new)"
        rows[name] = rows[name].cat.add_categories(new_level)
        rows.loc[rows.index[0], name] = new_level
    return rows
