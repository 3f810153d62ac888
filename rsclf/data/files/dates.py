"""Reading a column of dates and times, however they are written, as seconds since 1970."""

import datetime
import math
import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from rsclf.data.files.number_reader import NumberReader
from rsclf.data.files.numbers import MISSING_NUMBER, Numbers
from rsclf.data.files.spellings import SpeltColumn
from rsclf.notices import Notice, NoticeKind
from rsclf.support.text import quoted

DAY = 86_400
_EPOCH = datetime.date(1970, 1, 1)
_EXCEL_DAYS_AT_EPOCH = 25_569
# As in C's strptime, the year 69 is 1969 and the year 68 is 2068.
_FIRST_SHORT_YEAR = 1969
_GAPS = {*MISSING_NUMBER, "0000-00-00", "0000-00-00 00:00:00"}
# In English whatever the locale, which the calendar module would follow.
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name[:length]: number for number, name in enumerate(_MONTHS.split(), 1) for length in (3, 4, 9)
}
_FILLER = re.compile(r"(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?|st|nd|rd|th|of|at")
# Hours east of UTC.
_ZONES = {
    **{"z": 0, "utc": 0, "gmt": 0, "bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9},
    **{"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7},
}
_TIME = re.compile(
    r"(?:(?<=\d)t|(?<![\d:]))(?P<hour>[01]?\d|2[0-4]):(?P<minute>[0-5]\d)"
    r"(?::(?P<second>(?:[0-5]\d|60)(?:[.,]\d+)?))?(?:\s?(?P<half>[ap])\.?m\.?)?"
    rf"(?:\s?(?P<zone>{'|'.join(_ZONES)}))?"
    r"(?:\s?(?P<sign>[-+])(?P<hours>[01]?\d)(?::?(?P<minutes>[0-5]\d))?)?(?![\w:])"
)


class Dates(NamedTuple):
    """A column as seconds since 1970 on one clock, with NaN for a gap, and how it was written.

    ``day_first`` is None if no date in it starts with a number that may be a day or a month.
    ``utc_offset`` is the clock's, in seconds, or None if no cell names a time zone.
    """

    seconds: Numbers
    day_first: bool | None
    utc_offset: int | None


class _Moment(NamedTuple):
    """One cell, as the seconds that its own clock shows. An impossible reading is NaN."""

    if_day_first: float
    if_month_first: float
    utc_offset: float = math.nan
    needs_order: bool = False


def training_dates(column: pd.Series, reader: NumberReader) -> Dates:
    """Return a training column. All its cells settle the order of day and month, and the clock."""
    cells = _DateSpellings(column, reader)
    day_first = cells.evident_order()
    if day_first is None and cells.needs_order.any():
        day_first = cells.likelier_order()
        if example := cells.first(cells.if_day_first != cells.if_month_first):
            reader.warn(
                column.name,
                f"In column {quoted(column.name)}, every date could have its day or its month "
                f"first. {quoted(example)} is read as {cells.reading_of(example, day_first)}. "
                "If that is wrong, write the dates with the year first.",
            )
    elif example := cells.first(np.array([_is_unlike_iso(each) for each in cells.spellings])):
        text = f"{quoted(example)} is read as {cells.reading_of(example, day_first)}."
        reader.notices.append(
            Notice(NoticeKind.READING, f"In column {quoted(column.name)}, {text}", column.name)
        )
    offsets = pd.Series(cells.utc_offsets[cells.codes]).mode()
    utc_offset = int(offsets[0]) if len(offsets) else None
    return Dates(cells.seconds(day_first, utc_offset), day_first, utc_offset)


def new_dates(
    column: pd.Series, reader: NumberReader, day_first: bool | None, utc_offset: int | None
) -> Numbers:
    """Return a column of new rows, in training's order of day and month and on training's clock."""
    cells = _DateSpellings(column, reader)
    day_first = reader.day_first.get(column.name, day_first)
    if day_first is None and (evident := cells.evident_order()) is not None:
        day_first = reader.day_first[column.name] = evident
    if day_first is None:
        cells.refuse(
            cells.if_day_first != cells.if_month_first,
            "which could have its day or its month first, and the training dates do not say "
            "which.\nWrite the dates with the year first, as in 2024-03-31.",
        )
    cells.refuse(
        np.isnan(cells.if_day_first if day_first else cells.if_month_first),
        f"but this column's dates have their {'day' if day_first else 'month'} first.\n"
        "Write the dates in that order, or with the year first, as in 2024-03-31.",
    )
    if utc_offset is None and (example := cells.first(~np.isnan(cells.utc_offsets))):
        reader.warn(
            column.name,
            f"Column {quoted(column.name)} has time zones, as in {quoted(example)}, but its "
            "training dates had none. The times are read as they are written.",
        )
    return cells.seconds(day_first, utc_offset)


def spell_date(seconds: float) -> str:
    """Return a moment as 2024-03-31, with its time of day if it has one."""
    moment = np.datetime64(math.floor(seconds), "s")
    return str(np.datetime_as_string(moment, "m" if seconds % DAY else "D")).replace("T", " ")


class _DateSpellings:
    """A column's distinct spellings, each read in every way that it can be."""

    def __init__(self, column: pd.Series, reader: NumberReader) -> None:
        self._spelt, self._reader = SpeltColumn(column), reader
        self.spellings, self.codes = self._spelt.spellings, self._spelt.codes
        self._is_filled = np.array([each.lower() not in _GAPS for each in self.spellings], bool)
        moments = np.full((len(self.spellings), len(_Moment._fields)), np.nan)
        for at in np.flatnonzero(self._is_filled).tolist():
            try:
                moments[at] = _moment(self.spellings[at].lower())
            except (ValueError, OverflowError):
                raise reader.error_at(
                    self._spelt,
                    self.spellings[at],
                    "which is not a date that rsclf can read.\nEmpty the cell, or write it as "
                    "2024-03-31, 2024-03-31 14:30 or 2024-03-31 14:30+02:00.",
                ) from None
        self.if_day_first, self.if_month_first, self.utc_offsets, needs_order = moments.T
        self.needs_order = needs_order == 1

    def first(self, chosen: np.ndarray) -> str | None:
        """Return the first of the chosen spellings that is not a gap."""
        found = np.flatnonzero(chosen & self._is_filled)
        return self.spellings[found[0]] if len(found) else None

    def refuse(self, chosen: np.ndarray, problem: str) -> None:
        """Raise InputError at the first of the chosen spellings, if there is one."""
        if spelling := self.first(chosen):
            raise self._reader.error_at(self._spelt, spelling, problem)

    def evident_order(self) -> bool | None:
        """Return whether the day comes first, if some date such as 31/03/2024 shows it."""
        proofs = {True: np.isnan(self.if_month_first), False: np.isnan(self.if_day_first)}
        shown = [order for order, proof in proofs.items() if self.first(proof)]
        if len(shown) == 2:
            usual, odd = sorted(shown, key=lambda order: -proofs[order][self.codes].sum())
            self.refuse(
                proofs[odd],
                f"with the {'day' if odd else 'month'} first, but also "
                f"{quoted(self.first(proofs[usual]))}.\nWrite all its dates in one order.",
            )
        return shown[0] if shown else None

    def likelier_order(self) -> bool:
        """Guess whether the day comes first, in a column where no date shows it."""
        written = [self.spellings[at] for at in np.flatnonzero(self.needs_order)]
        firsts, seconds = zip(
            *(map(int, re.findall(r"\d+", one)[:2]) for one in written), strict=True
        )
        if (len(set(firsts)) == 1) != (len(set(seconds)) == 1):
            return len(set(firsts)) == 1  # monthly figures fall on one day of each month
        return bool(re.match(r"\d+\.", written[0]))  # no country writes month.day.year

    def reading_of(self, spelling: str, day_first: bool | None) -> str:
        """Return a cell's date in words that cannot be misread, such as 31 March 2024."""
        seconds = (self.if_day_first if day_first else self.if_month_first)[
            self.spellings.index(spelling)
        ]
        day = _EPOCH + datetime.timedelta(seconds // DAY)
        return f"{day.day} {_MONTHS.split()[day.month - 1].title()} {day.year}"

    def seconds(self, day_first: bool | None, utc_offset: int | None) -> Numbers:
        """Return each row's moment on this clock. A cell that names no zone is already on it."""
        seconds = self.if_day_first if day_first else self.if_month_first
        if utc_offset is not None:
            seconds = seconds + np.nan_to_num(utc_offset - self.utc_offsets)
        return np.asarray(seconds[self.codes], np.float64)


def _is_unlike_iso(spelling: str) -> bool:
    return not re.match(r"\d{4}-|\d\d?:", spelling)


def _moment(cell: str) -> _Moment:
    """Read one cell, in lower case, or raise ValueError."""
    if re.fullmatch(r"-?\d+([.,]\d+)?", cell):
        seconds = _from_number(float(cell.replace(",", ".")))
        return _Moment(seconds, seconds)
    time = _TIME.search(cell)
    if time is None:
        return _day(cell)
    rest = f"{cell[: time.start()]} {cell[time.end() :]}".strip()
    day = _day(rest) if rest else _Moment(0, 0)
    hour = int(time["hour"])
    if time["half"]:
        hour = hour % 12 + 12 * (time["half"] == "p")
    clock = (
        3600 * hour + 60 * int(time["minute"]) + float((time["second"] or "0").replace(",", "."))
    )
    offset = 3600 * _ZONES.get(time["zone"], math.nan)
    if time["sign"]:
        offset = int(time["sign"] + "60") * (60 * int(time["hours"]) + int(time["minutes"] or 0))
    return _Moment(day.if_day_first + clock, day.if_month_first + clock, offset, day.needs_order)


def _from_number(number: float) -> float:
    """Read a year, Excel's count of days, 20240331, or Unix time in seconds or milliseconds."""
    if 1000 <= number < 2200 and number.is_integer():
        return _seconds_at(int(number), 1, 1)
    if 1000 <= number < 1e5:
        return round((number - _EXCEL_DAYS_AT_EPOCH) * DAY)
    if 1e7 <= number < 1e8 and number.is_integer():
        return _seconds_at(int(number // 10_000), int(number // 100 % 100), int(number % 100))
    if 1e8 <= number < 1e10:
        return number
    if 1e12 <= number < 1e13:
        return number / 1000
    raise ValueError(number)


@lru_cache(maxsize=2**14)  # many timestamps share each day
def _day(text: str) -> _Moment:
    """Read a date without its time of day, or raise ValueError. 2024-03 is its first day."""
    parts = re.findall(r"\d+|[^\W\d_年月日년월일]+", text)
    figures = [part for part in parts if part.isdecimal()]
    words = [part for part in parts if not part.isdecimal() and not _FILLER.fullmatch(part)]
    if words and (len(words) > 1 or words[0] not in _MONTH_NUMBERS):
        raise ValueError(text)
    if len(parts) == 1 and re.fullmatch(r"\d{8}", text):
        figures = [text[:4], text[4:6], text[6:]]
    is_year_first = bool(figures) and len(figures[0]) == 4
    written_year, *rest = figures if is_year_first else [*figures[-1:], *figures[:-1]]
    year, others = int(written_year), [*map(_MONTH_NUMBERS.__getitem__, words), *map(int, rest)]
    if len(written_year) == 2 and len(others) == 2:
        year = _FIRST_SHORT_YEAR + (year - _FIRST_SHORT_YEAR) % 100
    elif len(written_year) != 4:
        raise ValueError(text)
    if is_year_first or words or len(others) == 1:
        month, day = others if len(others) != 1 else [*others, 1]
        seconds = _seconds_at(year, month, day)
        return _Moment(seconds, seconds)
    first, second = others
    if first > 12:
        return _Moment(_seconds_at(year, second, first), math.nan, needs_order=True)
    if_day_first = math.nan if second > 12 else _seconds_at(year, second, first)
    return _Moment(if_day_first, _seconds_at(year, first, second), needs_order=True)


def _seconds_at(year: int, month: int, day: int) -> float:
    return DAY * (datetime.date(year, month, day) - _EPOCH).days
