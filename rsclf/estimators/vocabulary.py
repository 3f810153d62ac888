"""Turning a table with text columns and gaps into numbers, for every ``TableClassifier``."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import infer_dtype, is_object_dtype
from sklearn.utils import check_array

from rsclf.numerics.arrays import Array
from rsclf.support.split import Rows

_NUMBER_KINDS = "biuf"
_TIME_KINDS = "mM"
_NUMBERS_AS_OBJECTS = {"boolean", "decimal", "floating", "integer", "mixed-integer-float"}


def as_frame(X: Any) -> pd.DataFrame:
    """Return a data frame, an array or nested lists as a data frame that is not empty."""
    if not isinstance(X, pd.DataFrame):
        # Left to itself, NumPy would turn the numbers of a mixed list into text.
        cells = np.array(X, dtype=object) if isinstance(X, list | tuple) else X
        return pd.DataFrame(check_array(cells, dtype=None, ensure_all_finite=False), copy=False)
    if X.empty:
        raise ValueError(f"X needs at least one row and one column, but its shape is {X.shape}.")
    return X


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The levels of each nominal column, by the column's position.

    Levels are in order of first appearance, so their spelling and a categorical's own order play
    no part.
    """

    levels: dict[int, list[str]]

    @classmethod
    def learn(cls, frame: pd.DataFrame) -> "Vocabulary":
        levels = {}
        for at, dtype in enumerate(frame.dtypes):
            if dtype.kind not in _NUMBER_KINDS + _TIME_KINDS and _is_nominal(frame.iloc[:, at]):
                levels[at] = _in_order_of_appearance(frame.iloc[:, at])
        return cls(levels)

    def nominal(self, n_columns: int) -> NDArray[np.bool_]:
        """Return whether each column is nominal."""
        return np.isin(np.arange(n_columns), list(self.levels))

    def numbers(self, frame: pd.DataFrame) -> Array:
        """Return the table as an array of floats.

        A level becomes its position, or −1 if it is new. A time is in seconds, and a gap is NaN.
        """
        table = np.empty(frame.shape)
        is_plain = np.array([dtype.kind in _NUMBER_KINDS for dtype in frame.dtypes])
        is_plain[list(self.levels)] = False
        table[:, is_plain] = frame.iloc[:, is_plain].to_numpy(np.float64, na_value=np.nan)
        others = (column for _, column in frame.iloc[:, ~is_plain].items())
        for at, column in zip(np.flatnonzero(~is_plain).tolist(), others, strict=True):
            if at in self.levels:
                codes, levels = _factorise(column)
                known = {level: position for position, level in enumerate(self.levels[at])}
                table[:, at] = np.array([*(known.get(one, -1) for one in levels), np.nan])[codes]
            else:
                table[:, at] = _measurements(column)
        infinite = np.isinf(table).any(axis=0)
        if infinite.any():
            raise ValueError(
                f'Column "{frame.columns[infinite.argmax()]}" holds infinity.\n'
                "Replace it with a number, or with NaN for a gap."
            )
        return table


def _is_nominal(column: pd.Series) -> bool:
    if column.dtype.kind == "c":
        raise ValueError(f'Complex data not supported: column "{column.name}".')
    return not (is_object_dtype(column) and infer_dtype(column.dropna()) in _NUMBERS_AS_OBJECTS)


def _spelling(level: object) -> str:
    """Return a level as text that is the same for 3, 3.0 and "3".

    Which of those a file's reader gives depends on the other rows.
    """
    if isinstance(level, float | np.floating) and level.is_integer():
        return str(int(level))
    return str(level)


def _in_order_of_appearance(column: pd.Series) -> list[str]:
    codes, levels = _factorise(column)
    return list(dict.fromkeys(levels[code] for code in pd.unique(codes[codes >= 0])))


def _factorise(column: pd.Series) -> tuple[Rows, list[str]]:
    """Return each cell's position among some levels, or −1 for a gap, and the levels as text."""
    cells = column.array
    if isinstance(cells, pd.Categorical):
        codes, levels = cells.codes, cells.categories
    elif is_object_dtype(column):
        codes, levels = column.map(_spelling, na_action="ignore").array.factorize()
    else:
        codes, levels = cells.factorize()
    return codes, [_spelling(level) for level in levels.to_numpy(object)]


def _measurements(column: pd.Series) -> Any:
    if column.dtype.kind == "M":
        column = pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC").as_unit("s")
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    try:
        return column.astype(object).to_numpy(na_value=np.nan).astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f'Column "{column.name}" held numbers in training, but does not now: {error}.\n'
            "Fix the cell, or make it NaN for a gap."
        ) from None
