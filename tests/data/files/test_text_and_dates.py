"""Reading the columns that --text and --dates name, in training and among new rows."""

import csv
import datetime

import numpy as np
import pandas as pd
import pytest

from rsclf import load_dataset
from rsclf.data.files.matching import RowReader
from rsclf.data.kinds import Date, Text
from rsclf.data.options import FileOptions
from rsclf.errors import InputError
from rsclf.model.steps import TypedColumns


def seconds(*moments):
    return [np.nan if one is None else pd.Timestamp(one).timestamp() for one in moments]


def dated(cells):
    frame = pd.DataFrame({"when": cells, "y": np.arange(len(cells)) % 2})
    return load_dataset(frame, dates="when")


def read_new(training, new):
    step = TypedColumns(dated(training).schema_for_a_model())
    return step.transform(pd.DataFrame({"when": new}))["when"].tolist()


@pytest.mark.parametrize(
    ("cell", "meant"),
    [
        ("2024-03-31", "2024-03-31"),
        ("2024/3/31 7:05", "2024-03-31 07:05"),
        ("2024-03-31T14:30:15.250", "2024-03-31 14:30:15.25"),
        ("31.03.2024 14:30:15,5", "2024-03-31 14:30:15.5"),
        ("31-03-99", "1999-03-31"),
        ("3/31/69, 12:05 AM", "1969-03-31 00:05"),
        ("3/31/2024 2:30:00 p.m.", "2024-03-31 14:30"),
        ("31-Mar-24", "2024-03-31"),
        ("Sunday, March 31st, 2024 at 2:30pm", "2024-03-31 14:30"),
        ("Sun Mar 31 14:30:00 +0000 2024", "2024-03-31 14:30"),
        ("Sun, 31 Mar 2024 14:30:00 GMT", "2024-03-31 14:30"),
        ("Sept. 2024", "2024-09-01"),
        ("2024-03", "2024-03-01"),
        ("03/2024", "2024-03-01"),
        ("2024年3月31日", "2024-03-31"),
        ("20240331", "2024-03-31"),
        ("1986", "1986-01-01"),
        ("45382", "2024-03-31"),
        ("45382.6041666667", "2024-03-31 14:30"),
        (45382.5, "2024-03-31 12:00"),
        (1711895400, "2024-03-31 14:30"),
        (1711895400000, "2024-03-31 14:30"),
        ("14:30", "1970-01-01 14:30"),
        ("9999-12-31", "9999-12-31"),
        (datetime.date(2024, 3, 31), "2024-03-31"),
        (pd.Timestamp("1600-03-31 14:30"), "1600-03-31 14:30"),
        (pd.Period("2024-03"), "2024-03-01"),
    ],
)
def test_ways_to_write_a_date(cell, meant):
    np.testing.assert_array_equal(dated([cell, None]).X["when"], seconds(meant, None))


@pytest.mark.parametrize(
    "cell",
    [
        *["soon", "today", "March", "March 3", "31 mars 2024", "2024-02-30", "13/13/2024", "12"],
        *["2024-03-31 25:00", "2024-03-31 14:30 XYZ", "1/2/3/2024", "3 days 00:00:00", "9" * 400],
    ],
)
def test_a_cell_that_is_no_date_is_named(cell):
    with pytest.raises(InputError, match=r'row 1: column "when" holds .* not a date'):
        dated(["2024-03-31", cell])


def test_the_whole_column_settles_day_and_month_and_new_rows_follow():
    assert read_new(["01/02/2024", "25/04/2024"], ["03/04/2024"]) == seconds("2024-04-03")
    assert read_new(["01/02/2024", "04/25/2024"], ["03/04/2024"]) == seconds("2024-03-04")
    assert read_new(["01/02/2024", "25/04/2024"], ["2024-03-04"]) == seconds("2024-03-04")
    with pytest.raises(InputError, match=r'"04/25/2024", but .* their day first'):
        read_new(["01/02/2024", "25/04/2024"], ["04/25/2024"])
    with pytest.raises(InputError, match=r'row 2: .*"04/25/2024", with the month first'):
        dated(["25/04/2024", "26/04/2024", "04/25/2024"])


def test_new_rows_follow_trainings_century_and_its_year_first():
    assert read_new(["45/03/01", "70/01/09", "99/03/31"], ["30/03/15"]) == seconds("1930-03-15")


def test_new_rows_settle_an_order_that_training_did_not():
    training = ["2024-01-01", "2024-12-31"]
    expected = seconds("2024-04-03", "2024-04-25")
    assert read_new(training, ["03/04/2024", "25/04/2024"]) == expected
    with pytest.raises(InputError, match="whether the day or the month comes first"):
        read_new(training, ["03/04/2024"])


def test_every_time_goes_onto_the_clock_of_most_training_rows():
    training = ["2024-01-01 09:00+01:00", "2024-07-01T09:00:00+0200", "2024-12-01 09:00 CET"]
    expected = seconds("2024-01-01 09:00", "2024-07-01 08:00", "2024-12-01 09:00")
    assert dated(training).X["when"].tolist() == expected
    same = ["2024-03-01T23:30Z", "2024-03-02 05:00+05:30", "2024-03-01 18:30-05", "2024-03-02 0:30"]
    assert read_new(training, same) == seconds("2024-03-02 00:30") * 4
    typed = pd.to_datetime(["2024-03-02 08:30"]).tz_localize("Asia/Tokyo")
    assert read_new(training, typed) == seconds("2024-03-02 00:30")


@pytest.mark.parametrize(
    ("new", "warning"),
    [
        (["2024-03-01 09:00+02:00"], "training dates had none"),
        (["1970-01-01 09:00"], "ran from 2024-01-01 to 2025-01-01: 1970-01-01 09:00"),
        (["2024-03-01"] * 10, "no time of day"),
    ],
)
def test_new_dates_that_are_unlike_training_get_a_warning(new, warning):
    with pytest.warns(UserWarning, match=warning):
        read_new(["2024-01-01 09:00", "2024-12-31 17:00"], new)


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_every_format_gives_the_frames_data(tmp_path, suffix):
    frame = pd.DataFrame(
        {
            "y": ["a", "b"] * 3,
            "when": pd.to_datetime(["2024-03-01 10:00", None, "2024-03-25 00:00"] * 2),
            "note": ['say "hi",\nthen go', "", "007", "naïve 好", "NA", "1,5"],
        }
    )
    path = tmp_path / f"data.{suffix}"
    getattr(frame, {"xlsx": "to_excel"}.get(suffix, f"to_{suffix}"))(path, index=False)
    found, expected = (load_dataset(one, text="note", dates="2") for one in (path, frame))
    pd.testing.assert_frame_equal(found.X, expected.X)
    assert found.y.name == "y"
    assert found.X["note"].isna().tolist() == [False, True, False, False, True, False]
    assert [type(kind) for kind in found.kinds.values()] == [Date, Text]
    assert found.kinds == expected.kinds


def test_a_cell_may_be_a_whole_document(tmp_path):
    document, limit = 'a "long", long\nstory ' * 20_000 + "end", csv.field_size_limit()
    frame = pd.DataFrame({"note": [document, "short"], "x": [1, 2], "y": ["a", "b"]})
    frame.to_csv(tmp_path / "long.csv", index=False)
    dataset = load_dataset(tmp_path / "long.csv", text="note")
    step = TypedColumns(dataset.schema_for_a_model())
    ((_, new),) = step.read_file(tmp_path / "long.csv", FileOptions(), RowReader(step.schema))
    assert dataset.X["note"].tolist() == new["note"].tolist() == [document, "short"]
    assert csv.field_size_limit() == limit


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"text": "nope"}, 'no column "nope", which --text names'),
        ({"text": "a", "dates": "a"}, 'both --text and --dates name "a"'),
        ({"dates": "a", "drop": "a"}, 'both --dates and --drop name "a"'),
        ({"text": "y", "target": "y"}, "--text names the target"),
    ],
)
def test_contradictory_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        load_dataset(pd.DataFrame({"a": ["x", "z"], "b": [1, 2], "y": [0, 1]}), **options)


def test_declared_columns_are_no_ids_and_change_the_fingerprint():
    days = pd.date_range("2024-01-01", periods=40)
    frame = pd.DataFrame(
        {"note": [f"row {i}" for i in range(40)], "day_id": days, "y": [0, 1] * 20}
    )
    as_text = load_dataset(frame, text="note", dates="day_id", groups="day_id")
    as_category = load_dataset(frame, dates="day_id", groups="day_id")
    assert (len(as_text.warnings), len(as_category.warnings)) == (0, 1)
    assert as_text.X.equals(as_category.X)
    assert as_text.packed().fingerprint() != as_category.packed().fingerprint()
