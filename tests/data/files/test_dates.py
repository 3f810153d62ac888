"""The date parser against the standard library's calendar, and telling dates from other cells."""

import datetime

import numpy as np
import pandas as pd
import pytest

from rsclf.data.files.dates import looks_like_dates, new_dates, training_dates
from rsclf.data.files.number_reader import NumberReader
from rsclf.data.files.table import RawTable
from rsclf.errors import InputError

DAYS = ["%Y-%m-%d", "%Y/%m/%d", "%Y年%m月%d日", "%d/%m/%Y", "%d.%m.%y", "%m-%d-%Y", "%d-%b-%y"]
DAYS += ["%A, %B %d, %Y", "%d%b%Y"]
TIMES = ["", " %H:%M", "T%H:%M:%S.%f", " %I:%M:%S %p", " %H:%M:%S+05:30", " %H:%M UTC"]


def reader():
    return NumberReader(RawTable("t", pd.DataFrame()), None)


def read(cells, **options):
    return training_dates(pd.Series(cells, name="when"), reader(), **options)


@pytest.mark.parametrize("day", DAYS)
def test_written_dates_are_found_and_read_as_strptime_reads_them(day):
    moments = pd.to_datetime(np.random.default_rng(0).integers(1.7e15, size=60), unit="us")
    for form in (day + time for time in TIMES):
        cells = [moment.strftime(form) for moment in moments]
        meant = [datetime.datetime.strptime(cell, form) for cell in cells]
        expected = [moment.replace(tzinfo=datetime.UTC).timestamp() for moment in meant]
        np.testing.assert_allclose(read(cells).seconds, expected, rtol=0, atol=1e-6)
        assert looks_like_dates(cells)


@pytest.mark.parametrize(
    "cells",
    [
        ["14:30", "9:05"],
        ["Nov-22"],
        ["2024-03", "2024-04"],
        ["March 2024", "", "NA"],
        ["3/4/24", "9999-12-31"],
    ],
)
def test_times_and_months_look_like_dates(cells):
    assert looks_like_dates(cells)


@pytest.mark.parametrize(
    "cells",
    [
        *[[], [""], ["May", "June"], ["sat", "sun"], ["2024", "2023"], ["20240331"], ["45382.5"]],
        *[["1.2.3"], ["1.2.10", "3.11.12"], ["10.4.11"], ["1-2", "2-1"], ["2:1"], ["10-14", "5-9"]],
        *[["1001-1"], ["4711-02"], ["1-1000", "10-5000"], ["MAR-1234"], ["C85"], ["10.0.0.1"]],
        *[["555-12-1234"], ["1 000"], ["due 2024-03-31"], ["1/2", "3/4"], ["1990-1999"]],
    ],
)
def test_words_numbers_and_codes_do_not_look_like_dates(cells):
    assert not looks_like_dates(cells)


def test_over_nine_in_ten_must_be_dates():
    days = pd.date_range("2020-01-01", periods=901).strftime("%Y-%m-%d").tolist()
    words = [f"word {number}" for number in range(100)]
    assert looks_like_dates(words + days)
    assert not looks_like_dates(words + days[1:])


def seconds(days):
    return np.array(days, "datetime64[s]").astype(float).tolist()


def random_days(first, last):
    days = pd.date_range(first, last)
    return days[np.random.default_rng(0).integers(len(days), size=300)]


@pytest.mark.parametrize("form", ["%d/%m/%y", "%m-%d-%y", "%y/%m/%d", "%d-%b-%y"])
@pytest.mark.parametrize(
    ("first", "last"), [("1945", "2005"), ("1938", "1960"), ("2021", "2024"), ("2015", "2045")]
)
def test_short_years_get_their_order_and_century_and_new_rows_follow(form, first, last):
    days = random_days(first, last)
    cells = days.strftime(form).tolist()
    dates = read(cells)
    assert dates.seconds.tolist() == seconds(days)
    style = {"year_first": dates.year_first, "last_year": dates.last_year}
    for at in (days.argmin(), days.argmax()):
        new = new_dates(pd.Series([cells[at]]), reader(), dates.day_first, None, **style)
        assert new[0] == dates.seconds[at]


def test_training_in_full_years_gives_new_rows_their_century():
    last_year = read(["1950-01-01", "1960-01-01", "9999-12-31"]).last_year
    new = new_dates(pd.Series(["1-Mar-55"]), reader(), None, None, last_year=last_year)
    assert new.tolist() == seconds(["1955-03-01"])


@pytest.mark.parametrize(
    ("cells", "formats"),
    [
        (["01/02/2024", "01/03/2024"], ["%d/%m/%Y", "%m/%d/%Y"]),
        (["01.02.2024 14:30", "03.04.2024 09:00"], ["%d.%m.%Y", "%m.%d.%Y"]),
        (["23-06-15", "22-07-18"], ["%d-%m-%y", "%y-%m-%d"]),
    ],
)
def test_an_order_in_doubt_stops_with_the_formats_that_go_on(cells, formats):
    with pytest.raises(InputError, match=f"--date-format {' or --date-format '.join(formats)}$"):
        read(cells)
    for form in formats:
        meant = pd.to_datetime(cells, format=form + " %H:%M" * (":" in cells[0]))
        assert read(cells, date_format=form).seconds.tolist() == seconds(meant)


def test_a_long_monthly_series_or_one_slip_does_not_put_the_year_first():
    for months in ("MS", "ME"):
        with pytest.raises(InputError, match="no date shows whether"):
            read(pd.date_range("2001", "2027", freq=months).strftime("%d/%m/%y"))
    with pytest.raises(InputError, match=r'"31/02/24", .* have the day first'):
        read([*random_days("2021", "2024").strftime("%d/%m/%y"), "31/02/24"])


def test_an_order_that_makes_no_difference_is_not_asked_for():
    assert read(["01/01/2023", "01/01/2024"]).seconds.tolist() == seconds(["2023", "2024"])


def test_a_format_reads_what_nothing_else_does_and_plain_dates_beside_it():
    cells = pd.Series(["31032024 14h30+0200", "2024-03-31 13:30+01:00", ""])
    new = new_dates(cells, reader(), None, 0, date_format="%d%m%Y %Hh%M%z")
    np.testing.assert_array_equal(new, [*seconds(["2024-03-31T12:30"] * 2), np.nan])
    for cell in ("04/25/2024", "today"):
        with pytest.raises(InputError, match='not a date in the format "%d/%m/%Y"'):
            read([cell], date_format="%d/%m/%Y")
    for form in ("dd/mm/yyyy", "%Q", "%d%d"):
        with pytest.raises(InputError, match="not a format of strptime's"):
            read(["2024-03-31"], date_format=form)


@pytest.mark.parametrize(
    ("cells", "meant"),
    [
        (["Nov-22", "May '20"], ["2022-11", "2020-05"]),
        ([481075200000, 0, -315619200000], ["1985-03-31", "1970", "1960"]),
        ([481075200, 86400, -315619200], ["1985-03-31", "1970-01-02", "1960"]),
        ([202403311430], ["2024-03-31T14:30"]),
        (["0001-01-01", "9999-12-31", "2024-03-31"], ["0001", "9999-12-31", "2024-03-31"]),
    ],
)
def test_other_columns(cells, meant):
    assert read(cells).seconds.tolist() == seconds(meant)


@pytest.mark.parametrize("cell", ["13:00 am", "2024-03-31 13:00 AM", "Nov 22"])
def test_a_contradictory_or_partial_cell_is_refused(cell):
    with pytest.raises(InputError, match="not a date"):
        read([cell])
