"""The date parser against the standard library's calendar, and telling dates from other cells."""

import datetime

import numpy as np
import pandas as pd
import pytest

from rsclf.data.files.dates import looks_like_dates, training_dates
from rsclf.data.files.number_reader import NumberReader
from rsclf.data.files.table import RawTable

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
    [["14:30", "9:05"], ["2024-03", "2024-04"], ["March 2024", "", "NA"], ["3/4/24", "9999-12-31"]],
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
