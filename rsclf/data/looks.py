"""Telling which columns look like ids, e-mail addresses or free text."""

import math
import re

import numpy as np
import pandas as pd

from rsclf.data.files.dates import looks_like_dates
from rsclf.data.files.spellings import SpeltColumn
from rsclf.support.roles import Look

ID_NAME = re.compile(r"(?i:(^|[^a-z])(id|idx|index|key|no|nr|number|row)$)|[a-z]I[dD]$")
# With fewer rows or values than these, a column can look like an id by chance.
_ENOUGH_ROWS, _ENOUGH_VALUES = 20, 10
# With fewer levels than this, a category says all that its words would.
_MANY_LEVELS = 100
_SAMPLE = 500
_WORDY_SHARE = 1 / 3
# Two words with a space between them, or a phrase in a script that is written without spaces.
_WORDY = re.compile(r"[^\W\d_]{2}\S*\s.*[^\W\d_]{2}|[\u0900-\u17ff\u2e80-\u9fff]{4}", re.DOTALL)
_EMAIL = re.compile(r"[^@\s]{1,64}@[^@\s.]+\.[^@\s]+")


def is_id_like(n_levels: int, n_filled: int) -> bool:
    """Return whether a nominal column has too many levels, for its filled cells, to learn from."""
    return n_levels > n_filled / 2


def is_mostly_distinct(column: pd.Series) -> bool:
    """Return whether a column has so many different values that a method can only memorise it."""
    if len(column) < _ENOUGH_ROWS:
        return False
    n_values = column.nunique()
    return n_values >= _ENOUGH_VALUES and is_id_like(n_values, column.count())


def looks_of_features(X: pd.DataFrame) -> dict[str, Look]:
    """Return the look of each float or categorical column that has one."""
    looks: dict[str, Look] = dict.fromkeys(_numbers_like_ids(X.select_dtypes("float64")), "ids")
    for name, dtype in X.dtypes.items():
        if isinstance(dtype, pd.CategoricalDtype):
            levels = dtype.categories
            may_have_look = len(levels) >= _ENOUGH_VALUES or "@" in "".join(levels[:2])
            if may_have_look and (look := _look_of_words(X[name], _sample(levels).tolist())):
                looks[name] = look
    return looks


def look_of_cells(column: pd.Series) -> Look | None:
    """Return the look of a column that has not been typed."""
    if column.dtype.kind == "M":
        return "dates"
    if column.dtype.kind in "iuf":
        return "ids" if _numbers_like_ids(column.astype("float64").to_frame()) else None
    sample = SpeltColumn(_sample(column)).filled
    if not sample:
        return None
    if looks_like_dates(sample):
        return "dates"
    return _look_of_words(column.astype("str"), sample)


def _sample(values: pd.Index | pd.Series | pd.DataFrame) -> pd.Index | pd.Series | pd.DataFrame:
    return values.take(np.arange(0, len(values), math.ceil(len(values) / _SAMPLE)))


def _look_of_words(column: pd.Series, sample: list[str]) -> Look | None:
    if sum(bool(_EMAIL.fullmatch(cell[:300])) for cell in sample) > len(sample) / 2:
        return "emails"
    is_distinct = is_mostly_distinct(column)
    if is_distinct and ID_NAME.search(column.name):
        return "ids"
    is_wordy = sum(bool(_WORDY.search(cell[:200])) for cell in sample) >= _WORDY_SHARE * len(sample)
    if is_wordy and (is_distinct or column.nunique() >= _MANY_LEVELS):
        return "text"
    return "ids" if is_distinct else None


def _numbers_like_ids(numbers: pd.DataFrame) -> list[str]:
    """Return the columns of distinct whole numbers that are consecutive, or named like an id."""
    if len(numbers) < _ENOUGH_ROWS or numbers.empty:
        return []
    # A sample rules out most columns quickly. The rest are judged on all their rows.
    sample = np.sort(_sample(numbers).to_numpy().T)
    is_filled = ~np.isnan(sample)
    n_distinct = np.count_nonzero(np.diff(sample) > 0, axis=1) + 1
    is_whole = ((sample == np.floor(sample)) | ~is_filled).all(axis=1)
    is_varied = (n_distinct >= _ENOUGH_VALUES) & (n_distinct > is_filled.sum(axis=1) / 2)
    return [name for name in numbers.columns[is_whole & is_varied] if _is_id(numbers[name])]


def _is_id(column: pd.Series) -> bool:
    values = column.to_numpy()
    values = values[~np.isnan(values)]
    are_consecutive = np.ptp(values) < 1.2 * len(values)
    if not (are_consecutive or ID_NAME.search(column.name)):
        return False
    return len(pd.unique(values)) > 0.9 * len(values)
