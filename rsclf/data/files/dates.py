"""Reading a column of dates and times, however they are written, as seconds since 1970.

pandas does the calendar. dateutil's parser would need no table of formats, but it takes a cell at
a time, which is ten times slower, and it fills in from today's date whatever a cell leaves out.
"""

import math
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rsclf.data.files.number_reader import NumberReader
from rsclf.data.files.numbers import MISSING_NUMBER, Numbers
from rsclf.data.files.spellings import SpeltColumn
from rsclf.notices import Notice, NoticeKind
from rsclf.support.text import quoted

DAY = 86_400
_EXCEL_DAYS_AT_EPOCH = 25_569
_GAPS = {*MISSING_NUMBER, "0000-00-00", "0000-00-00 00:00:00"}
# In English whatever the locale, which strptime's %b would follow.
_MONTHS = "january february march april may june july august september october november december"
_FILLER = r"(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?|st|nd|rd|th|of|at|t"
# The formats of a day once it is tidied, so that "March 31st, 2024" is "m3 31 2024".
_FORMATS = (
    *("%Y %m %d", "%Y%m%d", "%Y %m", "%m %Y"),
    *("%d m%m %Y", "m%m %d %Y", "%Y m%m %d", "%Y %d m%m", "m%m %Y", "%Y m%m"),
    *("%d m%m %y", "m%m %d %y"),
)
_DAY_FIRST, _MONTH_FIRST = ("%d %m %Y", "%d %m %y"), ("%m %d %Y", "%m %d %y")
# Hours east of UTC.
_ZONES = {
    **{"z": 0, "utc": 0, "gmt": 0, "bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9},
    **{"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7},
}
_TIME = (
    r"^(?P<before>|.*?[^\d:])(?P<hour>[01]?\d|2[0-4]):(?P<minute>[0-5]\d)"
    r"(?::(?P<second>(?:[0-5]\d|60)(?:[.,]\d+)?))?(?:\s?(?P<half>[ap])\.?m\.?)?"
    rf"(?P<zone>(?:\s?(?:{'|'.join(_ZONES)}))?(?:\s?[-+][01]?\d(?::?[0-5]\d)?)?)"
    r"(?P<after>|[^\w:].*)$"
)
_NUMBER = r"-?\d+([.,]\d+)?"
_MAY_BE_DATE = re.compile(
    rf"\d[-/.:\s年년]+\d|\dt\d|(?<![a-z])({'|'.join(name[:3] for name in _MONTHS.split())}).*\d"
)
# These can be read as dates, but are more often a number, a version, a range or a code.
_SELDOM_DATE = re.compile(
    rf"{_NUMBER}|\d[-. ]\d\d?[-. ]\d\d|\d\d[-. ]\d[-. ]\d\d|\d{{4}}[- ]\d|\d[- ]\d{{4}}"
    r"|(?!19|20)\d{4}\W\d\d?|\w+\W(?!19|20)\d{4}"
)


class Dates(NamedTuple):
    """A column as seconds since 1970 on one clock, with NaN for a gap, and how it was written.

    ``day_first`` is None if no date in it starts with a number that may be a day or a month.
    ``utc_offset`` is the clock's, in seconds, or None if no cell names a time zone.
    """

    seconds: Numbers
    day_first: bool | None
    utc_offset: int | None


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
        if len(cells) <= needed or _read(cells).is_date.sum() <= needed:
            return False
    return True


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
        moments = _read(self.spellings)
        self.if_day_first, self.if_month_first, self.needs_order, self.utc_offsets = moments
        self.refuse(
            ~moments.is_date,
            "which is not a date that rsclf can read.\nEmpty the cell, or write it as "
            "2024-03-31, 2024-03-31 14:30 or 2024-03-31 14:30+02:00.",
        )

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
        day = pd.Timestamp(math.floor(seconds), unit="s")
        return f"{day.day} {day.month_name()} {day.year}"

    def seconds(self, day_first: bool | None, utc_offset: int | None) -> Numbers:
        """Return each row's moment on this clock. A cell that names no zone is already on it."""
        seconds = self.if_day_first if day_first else self.if_month_first
        if utc_offset is not None:
            seconds = seconds + np.nan_to_num(utc_offset - self.utc_offsets)
        return np.asarray(seconds[self.codes], np.float64)


def _is_unlike_iso(spelling: str) -> bool:
    return not re.match(r"\d{4}-|\d\d?:", spelling)


class _Moments(NamedTuple):
    """Cells as the seconds that their own clocks show. An impossible reading is NaN."""

    if_day_first: Numbers
    if_month_first: Numbers
    needs_order: np.ndarray
    utc_offsets: Numbers

    @property
    def is_date(self) -> np.ndarray:
        return np.asarray(~np.isnan(np.fmax(self.if_day_first, self.if_month_first)))


def _read(spellings: Sequence[str]) -> _Moments:
    """Read each cell in both orders of day and month."""
    cells = pd.Series([each if each.isascii() else _plain(each) for each in spellings], dtype="str")
    cells = cells.str.lower()
    days, clock, utc_offsets = _split_off_times(cells)
    is_number = cells.str.fullmatch(_NUMBER).to_numpy()
    codes, days = pd.factorize(days.mask(is_number, ""))  # many timestamps share each day
    days = _tidied(pd.Series(days))
    fixed = _parsed(days, _FORMATS)[codes] + clock
    fixed[is_number] = _from_numbers(cells[is_number].str.replace(",", ".").to_numpy(np.float64))
    is_time_alone = (days == "").to_numpy()[codes] & cells.str.contains(r"\d:\d").to_numpy()
    fixed[is_time_alone] = clock[is_time_alone]
    day_first, month_first = (
        np.fmax(fixed, _parsed(days, formats)[codes] + clock)
        for formats in (_DAY_FIRST, _MONTH_FIRST)
    )
    needs_order = np.isnan(fixed) & ~np.isnan(np.fmax(day_first, month_first))
    return _Moments(day_first, month_first, needs_order, utc_offsets)


def _plain(cell: str) -> str:
    """Return a cell with the digits and spaces of ASCII."""
    return re.sub(r"\d", lambda digit: str(int(digit[0])), unicodedata.normalize("NFKC", cell))


def _split_off_times(cells: pd.Series) -> tuple[pd.Series, Numbers, Numbers]:
    """Return each cell without its time, that time in seconds, and its zone's offset or NaN."""
    found = pc.extract_regex(pa.array(cells), _TIME)
    parts = pa.table(found.flatten(), [field.name for field in found.type]).to_pandas()
    hour, minute, second = (
        pc.cast(pa.array("0" + parts[name].fillna("").str.replace(",", ".")), "float64").to_numpy()
        for name in ("hour", "minute", "second")
    )
    hour = np.where(parts["half"].isin(["a", "p"]), hour % 12 + 12 * (parts["half"] == "p"), hour)
    codes, zones = pd.factorize(parts["zone"].fillna(""))
    utc_offsets = np.array([_utc_offset(zone) for zone in zones])[codes]
    days = (parts["before"] + " " + parts["after"]).fillna(cells)
    return days, 3600 * hour + 60 * minute + second, utc_offsets


def _utc_offset(zone: str) -> float:
    """Return the seconds east of UTC of a zone such as "cet", "+0530" or "gmt-5", or NaN."""
    if offset := re.search(r"([-+])(\d\d??):?(\d\d)?$", zone):
        return int(offset[1] + "60") * (60 * int(offset[2]) + int(offset[3] or 0))
    return 3600 * _ZONES.get(zone.strip(), math.nan)


def _tidied(days: pd.Series) -> pd.Series:
    """Return days as their parts with a space between each two, and with March as m3."""
    days = days.str.replace(r"[^\pL\d]|[年月日년월일]", " ", regex=True)
    if days.str.contains("[a-z]").any():
        days = days.str.replace(r"([a-z]+)", r" \1 ", regex=True)
        days = days.str.replace(f" ({_FILLER}) ", " ", regex=True)
        for number, name in enumerate(_MONTHS.split(), 1):
            days = days.str.replace(f" ({name[:3]}|{name[:4]}|{name}) ", f" m{number} ", regex=True)
    return days.str.replace(" +", " ", regex=True).str.strip()


def _parsed(days: pd.Series, formats: Sequence[str]) -> Numbers:
    """Return the start of each day that is in one of these formats, and NaN for the others."""
    seconds = np.full(len(days), np.nan)
    for form in formats:
        # strptime is slow to fail, and would take 2024111 for a day.
        shape = form.replace("%Y%m%d", r"\d{8}").replace("%Y", r"\d{4}").replace("%y", r"\d\d")
        if (fits := days.str.fullmatch(re.sub("%[dm]", r"\\d\\d?", shape)).to_numpy()).any():
            seconds[fits] = _seconds(pd.to_datetime(days[fits], format=form, errors="coerce"))
    return seconds


def _seconds(moments: pd.Series) -> Numbers:
    return np.asarray((moments.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "s"))


def _from_numbers(numbers: Numbers) -> Numbers:
    """Read years, Excel's counts of days, 20240331, and Unix time in seconds or milliseconds."""
    seconds = np.full(len(numbers), np.nan)

    def within(low: float, high: float) -> np.ndarray:
        return (low <= numbers) & (numbers < high)

    excel, unix, unix_ms = within(1000, 1e5), within(1e8, 1e10), within(1e12, 1e13)
    seconds[excel] = np.round((numbers[excel] - _EXCEL_DAYS_AT_EPOCH) * DAY)
    seconds[unix], seconds[unix_ms] = numbers[unix], numbers[unix_ms] / 1000
    digits = (within(1000, 2200) | within(1e7, 1e8)) & (numbers == np.floor(numbers))
    seconds[digits] = _parsed(
        pd.Series(numbers[digits].astype(int)).astype("str"), ("%Y", "%Y%m%d")
    )
    return seconds
