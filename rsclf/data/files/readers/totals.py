"""Leaving out the rows of totals and subtotals that a spreadsheet adds to a table."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rsclf.data.files.numbers import fitting_marks, is_number, written_numbers
from rsclf.data.files.readers.data_file import DataFile
from rsclf.data.files.readers.layout import SAMPLE_ROWS, numbered_places
from rsclf.data.files.table import RawTable
from rsclf.notices import Notice, NoticeKind

_CAPTION = (
    r"(?i)^(?:.{0,40}\s)?(?:(?:sub-?)?tota(?:ls?|le|al)|sum|average|mean|summe|gesamt|ergebnis"
    r"|итого|[合小总総][计計]):?(?:\s.{0,40})?$"
)
_CAPTION_COLUMNS, _JUDGED_COLUMNS, _JUDGED_CAPTIONS = 5, 30, 20
_FEWEST_TERMS = 5  # a row with no caption may be the sum of fewer by chance


def without_totals(table: RawTable, file: DataFile) -> RawTable:
    """Return the table without the rows that sum up others. New rows all stay, to get an answer."""
    frame = table.frame
    if file.known or len(frame) < 3:
        return table
    is_total = np.zeros(len(frame), bool)
    for _, column in frame.iloc[:, :_CAPTION_COLUMNS].select_dtypes("string").items():
        if not pd.Series(column.unique()).str.contains(_CAPTION).any():
            continue
        captioned = column.str.contains(_CAPTION).to_numpy()
        if captioned.mean() < 0.5 and _sum_up_others(frame, captioned):
            is_total |= captioned
    is_total[-1] = is_total[-1] or _ends_in_sums(frame[~is_total] if is_total.any() else frame)
    if not is_total.any():
        return table
    places = numbered_places(table.unit, frame.index[is_total].tolist())
    table.notices.append(Notice(NoticeKind.ROWS_LEFT_OUT, f"Left out the totals in {places}."))
    return replace(table, frame=frame[~is_total])


def _sum_up_others(frame: pd.DataFrame, captioned: NDArray[np.bool_]) -> bool:
    """Return whether most captioned rows hold a sum or a mean, and are not just of a "total" kind.

    It may be that of all the other rows, or of those since an earlier caption.
    """
    rows = np.flatnonzero(captioned)[:_JUDGED_CAPTIONS]
    values = _numbers(frame)
    terms = np.where(captioned[:, None], np.nan, values)
    sums, counts = np.nancumsum(terms, axis=0), np.cumsum(~np.isnan(terms), axis=0)
    n_totals = 0
    for number, row in enumerate(rows):
        earlier = rows[:number]
        total = np.vstack([sums[-1], sums[row], sums[row] - sums[earlier]])
        count = np.vstack([counts[-1], counts[row], counts[row] - counts[earlier]])
        fits = _are_close(values[row], total) | _are_close(
            values[row], total / np.maximum(count, 1)
        )
        n_totals += _fit_half(fits, values[row])
    return n_totals > len(rows) / 2


def _ends_in_sums(frame: pd.DataFrame) -> bool:
    """Return whether the last row, whatever its caption, holds the sums of those above it."""
    tail = np.abs(_numbers(frame.tail(SAMPLE_ROWS)))
    is_largest = (tail[-1] > np.nan_to_num(tail[:-1])).all(axis=0)
    if not is_largest.any():  # this spares most tables the sums
        return False
    values = _numbers(frame)
    terms = np.nan_to_num(values[:-1])
    fits = is_largest & _are_close(values[-1], terms.sum(axis=0))
    return _fit_half(fits & (np.count_nonzero(terms, axis=0) >= _FEWEST_TERMS), values[-1])


def _are_close(written: NDArray[np.float64], exact: NDArray[np.float64]) -> NDArray[np.bool_]:
    return np.abs(written - exact) < 1e-3 * np.abs(exact)  # a total may be rounded


def _fit_half(fits: NDArray[np.bool_], row: NDArray[np.float64]) -> bool:
    """Return whether at least half of a row's numbers, zeros aside, fit in one of several ways."""
    n_fitting = np.atleast_2d(fits).sum(axis=1).max()
    return bool(n_fitting >= max(1, np.count_nonzero(np.nan_to_num(row)) / 2))


def _numbers(frame: pd.DataFrame) -> NDArray[np.float64]:
    """Return the first columns as numbers, with NaN for any other cell."""
    values = np.full((len(frame), min(frame.shape[1], _JUDGED_COLUMNS)), np.nan)
    for at, (_, column) in enumerate(frame.iloc[:, :_JUDGED_COLUMNS].items()):
        if column.dtype == np.float64:
            values[:, at] = column
        elif any(is_number(str(cell)) for cell in column.array[-_JUDGED_CAPTIONS:]):
            codes, cells = pd.factorize(column.astype("str").fillna(""))
            cells = [cell if is_number(cell) else "" for cell in cells]
            if marks := fitting_marks(list(filter(None, cells))):
                values[:, at] = written_numbers(cells, marks[0])[codes]
    return np.where(np.isinf(values), np.nan, values)
