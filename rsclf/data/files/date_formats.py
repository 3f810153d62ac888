"""The ways in which a date is written, and what each cell could mean when it is taken alone.

pandas does the calendar. dateutil's parser would need no table of formats, but it takes a cell at
a time, which is far slower, and it fills in from today's date whatever a cell leaves out.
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

from rsclf.data.files.numbers import Numbers
from rsclf.errors import InputError
from rsclf.support.text import quoted

DAY = 86_400
_EXCEL_DAYS_AT_EPOCH = 25_569
# In English whatever the locale, which strptime's %b would follow.
MONTHS = "january february march april may june july august september october november december"
_FILLER = r"(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?|st|nd|rd|th|of|at|t"
# The formats of a day once it is tidied, so that "March 31st, 2024" is "m3 31 2024".
_FORMATS = (
    *("%Y %m %d", "%Y%m%d", "%Y %m", "%m %Y"),
    *("%d m%m %Y", "m%m %d %Y", "%Y m%m %d", "%Y %d m%m", "m%m %Y", "%Y m%m"),
    *("%d m%m %y", "m%m %d %y"),
)
# The formats that a cell cannot choose between, by the part that comes first.
ORDERS = {
    "day": ("%d %m %Y", "%d %m %y"),
    "month": ("%m %d %Y", "%m %d %y"),
    "year": ("%y %m %d",),
}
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
NUMBER = r"-?\d+([.,]\d+)?"


class Moments(NamedTuple):
    """Cells as the seconds since 1970 that their own clocks show. An impossible reading is NaN.

    ``plain`` reads the cells that show their own order, and ``by_order`` reads the others in each
    of ``ORDERS``. A year of two digits is read as one from 1969 to 2068.
    """

    plain: Numbers
    by_order: dict[str, Numbers]
    has_short_year: np.ndarray
    utc_offsets: Numbers

    @property
    def is_date(self) -> np.ndarray:
        return np.asarray(~np.isnan([self.plain, *self.by_order.values()]).all(axis=0))


def read_moments(spellings: Sequence[str], date_format: str | None = None) -> Moments:
    """Read each cell in every way that it can be, or else by a format of ``strptime``'s.

    Beside a format, a cell that shows its own order is still read.
    """
    cells = pd.Series([each if each.isascii() else _plain(each) for each in spellings], dtype="str")
    written_days, clock, utc_offsets = _split_off_times(cells.str.lower())
    is_number = cells.str.fullmatch(NUMBER).to_numpy()
    codes, days = pd.factorize(written_days.mask(is_number, ""))  # many timestamps share each day
    days = _tidied(pd.Series(days))
    plain = _parsed(days, _FORMATS)[codes] + clock
    plain[is_number] = _from_numbers(cells[is_number].str.replace(",", ".").to_numpy(np.float64))
    is_time_alone = (days == "").to_numpy()[codes] & cells.str.contains(r"\d:\d").to_numpy()
    plain[is_time_alone] = clock[is_time_alone]
    has_short_year = days.str.fullmatch(r"(m?\d\d? ){2}\d\d").to_numpy()[codes]
    if date_format is None:
        by_order = {order: _parsed(days, forms)[codes] + clock for order, forms in ORDERS.items()}
        return Moments(plain, by_order, has_short_year, utc_offsets)
    stated = _by_format(cells, date_format)
    if "%z" in date_format.lower():  # pandas has moved these to UTC
        utc_offsets[~np.isnan(stated) & np.isnan(utc_offsets)] = 0
        stated = stated + utc_offsets
    left = np.isnan(stated)  # the format may be that of the day alone
    stated[left] = _by_format(written_days[left].str.strip(" ,t"), date_format) + clock[left]
    has_short_year = np.where(np.isnan(stated), has_short_year, "%y" in date_format)
    return Moments(np.where(np.isnan(stated), plain, stated), {}, has_short_year, utc_offsets)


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
    hour = np.where((parts["half"] == "a") & (hour > 12), np.nan, hour)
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
    days = days.str.replace(r"^([a-z]+)(?:-| ?')(\d\d)$", r"1 \1 \2", regex=True)  # Nov-22
    days = days.str.replace(r"[^\pL\d]|[年月日년월일]", " ", regex=True)
    if days.str.contains("[a-z]").any():
        days = days.str.replace(r"([a-z]+)", r" \1 ", regex=True)
        days = days.str.replace(f" ({_FILLER}) ", " ", regex=True)
        for number, name in enumerate(MONTHS.split(), 1):
            days = days.str.replace(f" ({name[:3]}|{name[:4]}|{name}) ", f" m{number} ", regex=True)
    return days.str.replace(" +", " ", regex=True).str.strip()


def _parsed(days: pd.Series, formats: Sequence[str]) -> Numbers:
    """Return the start of each day that is in one of these formats, and NaN for the others."""
    seconds = np.full(len(days), np.nan)
    for form in formats:
        # strptime is slow to fail, and would take 2024111 for a day.
        shape = form.replace("%m%d", r"\d{4}").replace("%Y", r"\d{4}")
        shape = re.sub("%[yHMS]", r"\\d\\d", re.sub("%[dm]", r"\\d\\d?", shape))
        if (fits := days.str.fullmatch(shape).to_numpy()).any():
            seconds[fits] = _by_format(days[fits], form)
    return seconds


def _by_format(cells: pd.Series, form: str) -> Numbers:
    """Return the seconds of each cell that is in this format, and NaN for the others."""
    try:
        if "%" not in form:
            raise ValueError(form)
        dated = cells.mask(cells.isin(["now", "today"]))  # pandas takes these in any format
        moments = pd.to_datetime(dated, format=form, errors="coerce", utc=True).dt.tz_localize(None)
    except (ValueError, re.error):
        raise InputError(
            f"--date-format {quoted(form)} is not a format of strptime's.\n"
            "For 31/03/2024, it is %d/%m/%Y."
        ) from None
    return np.asarray((moments.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "s"))


def _from_numbers(numbers: Numbers) -> Numbers:
    """Read Unix time in seconds or milliseconds, Excel's count of days, 2024 or 20240331."""
    if not len(numbers):
        return numbers
    size = np.abs(numbers)
    usual = np.median(size)  # Unix time passes through 0, so the column shows its unit
    if 1e8 <= usual < 1e10:
        return np.where(size < 1e12, numbers, np.where(size < 1e13, numbers / 1000, np.nan))
    whole = np.where((size < 1e14) & (numbers == np.floor(numbers)), numbers, 0).astype(np.int64)
    digits = pd.Series(whole).astype("str")
    if usual >= 1e10:
        if digits.str.match("19|20").all():
            stamps = _parsed(digits, ("%Y%m%d%H%M", "%Y%m%d%H%M%S"))
            if not np.isnan(stamps).any():
                return stamps
        return np.where((usual < 1e13) & (size < 1e15), numbers / 1000, np.nan)
    days = np.where((numbers >= 1000) & (numbers < 1e5), numbers - _EXCEL_DAYS_AT_EPOCH, np.nan)
    spelt = _parsed(digits.mask((whole >= 2200) & (whole < 1e7), ""), ("%Y", "%Y%m%d"))
    return np.where(np.isnan(spelt), np.round(days * DAY), spelt)
