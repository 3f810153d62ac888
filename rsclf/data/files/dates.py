"""Reading a column of dates and times, however they are written, as seconds since 1970.

The whole column settles what a cell leaves open: the order of its parts, its century and its clock.
"""

import datetime
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rsclf.data.files.date_formats import DAY as DAY
from rsclf.data.files.date_formats import MONTHS, NUMBER, ORDERS, read_moments
from rsclf.data.files.number_reader import NumberReader
from rsclf.data.files.numbers import MISSING_NUMBER, Numbers
from rsclf.data.files.spellings import SpeltColumn
from rsclf.notices import Notice, NoticeKind
from rsclf.support.text import quoted, shell_word

_GAPS = {*MISSING_NUMBER, "0000-00-00", "0000-00-00 00:00:00"}
# The range of days that shows an order. The year seldom comes first, so that takes more to show.
_MOST_OF_A_MONTH = {"day": 24, "month": 24, "year": 29}
_YEARS_AHEAD = 10  # years of two digits that centre on a later date are of the century before
_MAY_BE_DATE = re.compile(
    rf"\d[-/.:\s年년]+\d|\dt\d|(?<![a-z])({'|'.join(name[:3] for name in MONTHS.split())}).*\d"
)
# These can be read as dates, but are more often a number, a version, a range or a code.
_SELDOM_DATE = re.compile(
    rf"{NUMBER}|\d[-. ]\d\d?[-. ]\d\d|\d\d[-. ]\d[-. ]\d\d|\d{{4}}[- ]\d|\d[- ]\d{{4}}"
    r"|(?!19|20)\d{4}\W\d\d?|\w+\W(?!19|20)\d{4}"
)


@dataclass(frozen=True)
class Dates:
    """A column as seconds since 1970 on one clock, with NaN for a gap, and how it was written.

    ``day_first`` is None if no date in it starts with a number that may be a day or a month.
    ``utc_offset`` is the clock's, in seconds, or None if no cell names a time zone.
    ``year_first`` is true of 24/03/31. ``last_year`` is the latest that two digits stand for.
    """

    seconds: Numbers
    day_first: bool | None
    utc_offset: int | None
    year_first: bool
    last_year: int


def training_dates(
    column: pd.Series, reader: NumberReader, *, date_format: str | None = None
) -> Dates:
    """Return a training column. ``date_format`` is needed only if its order is in doubt."""
    cells = _DateSpellings(column, reader, date_format)
    order = cells.evident_order()
    last_year = cells.last_year(order)
    offsets = pd.Series(cells.moments.utc_offsets[cells.codes]).mode()
    utc_offset = int(offsets[0]) if len(offsets) else None
    unlike_iso = [not re.match(r"\d{4}-|\d\d?:", each) for each in cells.spellings]
    if example := cells.first(np.array(unlike_iso, bool)):
        seconds = cells.as_written(order, last_year)[cells.spellings.index(example)]
        day = pd.Timestamp(np.datetime64(math.floor(seconds), "s"))
        first = f", with the {order} first" if order else ""
        text = f"The dates in column {quoted(column.name)} are read as written{first}."
        with_cells = (
            f"In column {quoted(column.name)}, {quoted(example)} is read as "
            f"{day.day} {day.month_name()} {day.year}."
        )
        reader.notices.append(Notice(NoticeKind.READING, text, column.name, with_cells))
    day_first = {"day": True, "month": False}.get(order or "")
    rows = cells.rows(order, last_year, utc_offset)
    return Dates(rows, day_first, utc_offset, order == "year", last_year)


def new_dates(
    column: pd.Series,
    reader: NumberReader,
    day_first: bool | None,
    utc_offset: int | None,
    *,
    year_first: bool = False,
    last_year: int = 2068,
    date_format: str | None = None,
) -> Numbers:
    """Return a column of new rows, read as the training column that gave these ``Dates`` was."""
    cells = _DateSpellings(column, reader, date_format)
    day_first = reader.day_first.get(column.name, day_first)
    order = "year" if year_first else {True: "day", False: "month", None: None}[day_first]
    if order is None and (order := cells.evident_order()) in ("day", "month"):
        reader.day_first[column.name] = order == "day"  # for the blocks of rows that follow
    cells.refuse(
        np.isnan(cells.as_written(order)),
        f"but this column's dates have their {order} first.\n"
        "Write the dates in that order, or as 2024-03-31.",
    )
    if utc_offset is None and (example := cells.first(~np.isnan(cells.moments.utc_offsets))):
        reader.warn(
            column.name,
            f"Column {quoted(column.name)} has time zones, as in {quoted(example)}, but its "
            "training dates had none. The times are read as they are written.",
        )
    return cells.rows(order, last_year, utc_offset)


def looks_like_dates(spellings: Sequence[str]) -> bool:
    """Return whether over nine in ten of a column's distinct cells, gaps aside, are dates or times.

    Plain numbers do not count, although ``training_dates`` reads them.
    """
    sample = spellings[:: len(spellings) // 100 + 1]  # rules out most columns at once
    for part, share in ((sample, 0.5), (spellings, 0.9)):
        cells = [cell for each in part if (cell := each.strip().lower()) not in _GAPS]
        needed = share * len(cells)
        cells = [cell for cell in cells if _MAY_BE_DATE.search(cell)]
        cells = [cell for cell in cells if not _SELDOM_DATE.fullmatch(cell)]
        if len(cells) <= needed or read_moments(cells).is_date.sum() <= needed:
            return False
    return True


def spell_date(seconds: float) -> str:
    """Return a moment as 2024-03-31, with its time of day if it has one."""
    moment = np.datetime64(math.floor(seconds), "s")
    return str(np.datetime_as_string(moment, "m" if seconds % DAY else "D")).replace("T", " ")


class _DateSpellings:
    """A column's distinct spellings, each read in every way that it can be."""

    def __init__(self, column: pd.Series, reader: NumberReader, date_format: str | None) -> None:
        self._spelt, self._reader = SpeltColumn(column), reader
        self.spellings, self.codes = self._spelt.spellings, self._spelt.codes
        self._is_filled = np.array([each.lower() not in _GAPS for each in self.spellings], bool)
        self.moments = read_moments(self.spellings, date_format)
        kind = f"in the format {quoted(date_format)}" if date_format else "that rsclf can read"
        self.refuse(
            ~self.moments.is_date,
            f"which is not a date {kind}.\nEmpty the cell, write it as 2024-03-31 or "
            "2024-03-31 14:30+02:00, or give its format with --date-format.",
        )

    def first(self, chosen: np.ndarray) -> str | None:
        """Return the first of the chosen spellings that is not a gap."""
        found = np.flatnonzero(chosen & self._is_filled)
        return self.spellings[found[0]] if len(found) else None

    def refuse(self, chosen: np.ndarray, problem: str) -> None:
        """Raise InputError at the first of the chosen spellings, if there is one."""
        if spelling := self.first(chosen):
            raise self._reader.error_at(self._spelt, spelling, problem)

    def evident_order(self) -> str | None:
        """Return the part that comes first, or None if that makes no difference.

        Raise InputError unless the column shows it.
        """
        needs_order = np.isnan(self.moments.plain) & self._is_filled
        if not needs_order.any():
            return None
        readings = {order: self.as_written(order) for order in ORDERS}
        misfits = {order: needs_order & np.isnan(readings[order]) for order in ORDERS}
        orders = _orders_to_consider({order: readings[order][needs_order] for order in ORDERS})
        possible = [order for order in orders if not misfits[order].any()]
        if not possible:
            usual = min(orders, key=lambda order: misfits[order][self.codes].sum())
            odd = next(order for order in ORDERS if not misfits[order][misfits[usual].argmax()])
            self.refuse(
                misfits[usual],
                f"with the {odd} first, but its other dates have the {usual} first.\n"
                "Fix the cell, or write all the dates in one order.",
            )
        if len(possible) == 1:
            return possible[0]
        differ = np.ptp([readings[order] for order in possible], axis=0) > 0
        if example := self.first(differ):
            options = [f"--date-format {shell_word(_format_like(example, o))}" for o in possible]
            raise self._reader.error_at(
                self._spelt,
                example,
                f"and no date shows whether the {' or the '.join(possible)} comes first.\n"
                f"Write the dates as 2024-03-31, or pass {' or '.join(options)}",
            )
        return None

    def last_year(self, order: str | None) -> int:
        """Return the latest year that two digits stand for: fifty after the column's middle."""
        seconds, is_short = self.as_written(order), self.moments.has_short_year
        is_dated = ~np.isnan(seconds)
        years, is_short = _calendar(seconds[is_dated]).year.to_numpy(), is_short[is_dated]
        this_year = datetime.date.today().year
        if not is_short.any():
            years = years[abs(years - this_year) < 200]  # not 9999, which stands for "never"
            return int(np.median(years) if len(years) else this_year) + 50
        # The years are kept together, so a century ends in the widest gap between them.
        short = np.unique((years[is_short] - this_year) % 100)
        gaps = np.diff(short, append=short[0] + 100)
        middle = short[gaps.argmax()] + gaps.max() // 2 + 50
        ahead = (middle - _YEARS_AHEAD - 1) % 100 + _YEARS_AHEAD - 99
        return int(this_year + ahead + 50)

    def as_written(self, order: str | None, last_year: int | None = None) -> Numbers:
        """Return each spelling's moment on its own clock, or NaN if it is not in this order."""
        moments = self.moments
        seconds = np.fmax(moments.plain, moments.by_order.get(order or "day", np.nan))
        if last_year is not None and (short := moments.has_short_year & ~np.isnan(seconds)).any():
            months = _calendar(seconds[short]).to_numpy().astype("datetime64[M]")
            centuries = (last_year - _calendar(seconds[short]).year.to_numpy()) // 100
            moved = (months + 1200 * centuries).astype("datetime64[s]")
            seconds[short] += (moved - months.astype("datetime64[s]")).astype(np.float64)
        return seconds

    def rows(self, order: str | None, last_year: int, utc_offset: int | None) -> Numbers:
        """Return each row's moment on this clock. A cell that names no zone is already on it."""
        seconds = self.as_written(order, last_year)
        if utc_offset is not None:
            seconds = seconds + np.nan_to_num(utc_offset - self.moments.utc_offsets)
        return np.asarray(seconds[self.codes], np.float64)


def _orders_to_consider(readings: dict[str, Numbers]) -> list[str]:
    """Return all the orders, or only the one in which the days run through the month.

    24/03/15 is a date from either end, but a column has a wider range of days than of years.
    """
    spans = dict.fromkeys(readings, 0)
    for order, seconds in readings.items():
        if np.isnan(seconds).mean() < 0.1:
            spans[order] = np.ptp(_calendar(seconds[~np.isnan(seconds)]).day)
    widest, second, _ = sorted(spans, key=spans.__getitem__, reverse=True)
    is_shown = spans[widest] >= max(_MOST_OF_A_MONTH[widest], spans[second] + 1)
    return [widest] if is_shown else list(readings)


def _calendar(seconds: Numbers) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(np.floor(seconds).astype(np.int64).astype("datetime64[s]"))


def _format_like(spelling: str, order: str) -> str:
    """Return the format of the day in a cell such as 03/04/24 14:30, were it in this order."""
    day = re.search(r"\d\d?([^\d:]+)\d\d?([^\d:]+)(\d+)", spelling)
    if day is None:
        return ORDERS[order][0]
    first, second, third = ORDERS[order][0 if len(day[3]) == 4 else -1].split()
    return first + day[1] + second + day[2] + third
