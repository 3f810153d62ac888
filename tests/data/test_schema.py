from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rsclf
from rsclf.data.files.assembly import as_stored, times_in, with_roles
from rsclf.data.in_memory import normalised
from rsclf.data.load import Loader
from rsclf.data.options import FileOptions, SourceOptions
from rsclf.model.steps import TypedColumns
from rsclf.planning.dataset_list import load_datasets
from rsclf.planning.request import compare_request
from rsclf.runs.upgrade import upgraded
from rsclf.support.roles import StoredSchema

N = 120
random = np.random.RandomState(0)
TABLE = pd.DataFrame(
    {
        "name": [f"S{at // 4:02}_{at % 4}" for at in range(N)],
        "row": range(N),
        "mail": [f"user{at % 30}@example.org" for at in range(N)],
        "note": [f"the parcel number {at} came late" for at in range(N)],
        "day": pd.date_range("2024-01-01", periods=N).strftime("%d/%m/%Y"),
        "ward": random.choice(["a", "b", "c", None], N),
        "size": random.randn(N).round(3),
        "secret": random.choice(["p", "q"], N),
        "y": ["", *random.choice(["u", "v"], N - 1)],
    }
)
OPTIONS = FileOptions(drop="secret")


@pytest.fixture(params=["csv", "parquet", "frame"])
def load(request, tmp_path):
    path = tmp_path / f"t.{request.param}"
    if request.param == "frame":
        return lambda stored=None: normalised(rsclf.load_dataset(TABLE, drop="secret"), stored)
    getattr(TABLE, f"to_{request.param}")(path, index=False)
    return lambda stored=None: Loader(SourceOptions()).load(str(path), OPTIONS, stored=stored)


def test_the_schema_has_every_column_with_its_role_and_its_look(load):
    schema = load().schema
    assert list(schema.roles) == list(TABLE)
    assert (schema.target, schema.named("left-out")) == ("y", ["day", "secret"])
    looks = {"name": "ids", "row": "ids", "mail": "emails", "note": "text", "day": "dates"}
    assert schema.looks_like == looks


def test_any_column_gives_its_cells_for_the_labelled_rows(load):
    dataset = with_roles(load(), ids=["name", "row"]).take(np.array([5, 0]))
    for name in TABLE.columns.drop("ward"):
        assert dataset.cells(name).tolist() == TABLE[name][[6, 1]].tolist()
    assert dataset.packed().table.frame.empty


@pytest.mark.parametrize(
    ("changes", "gone"),
    [
        ({"groups": "name", "group_pattern": r"(.*)_"}, {"name", "day"}),
        ({"groups": "ward", "ids": ["row"], "time": "size"}, {"ward", "row", "size", "day"}),
        ({"time": "day", "features": ["day", "note"], "left_out": ["mail"]}, {"mail"}),
        ({"time": "day", "groups": "row"}, {"day", "row"}),
    ],
)
def test_the_stored_schema_gives_the_same_data_set_again(load, changes, gone):
    dataset = with_roles(load(), **changes)
    assert list(dataset.X) == [name for name in TABLE.columns[:-2] if name not in gone]
    text = dataset.schema.stored().model_dump_json()
    assert "example.org" not in text
    stored = StoredSchema.model_validate_json(text)
    again = as_stored(load(stored), stored)
    assert again.fingerprint() == dataset.fingerprint() != load().fingerprint()
    assert (again.kinds, again.schema.roles) == (dataset.kinds, dataset.schema.roles)


def test_groups_and_times_come_from_the_cells(load):
    dataset = with_roles(load(), groups="name", group_pattern=r"(.*)_", time="day")
    assert dataset.groups[:4].tolist() == ["S00", "S00", "S00", "S01"]
    assert dataset.time[0] == pd.Timestamp("2024-01-02").timestamp()
    assert times_in(load(), "day").equals(dataset.time)
    gaps = TABLE["ward"][1:].isna().sum()
    assert with_roles(load(), groups="ward").groups.nunique() == 3 + gaps


def test_the_time_can_be_named_as_the_table_is_read():
    frame = TABLE[["size", "y", "day"]]
    dataset = rsclf.load_dataset(frame, time="day")
    assert (list(dataset.X), dataset.y.name, dataset.time.name) == (["size"], "y", "day")
    assert list(rsclf.load_dataset(frame, time="day", dates="day").X) == ["size", "day"]


def test_an_older_run_keeps_as_a_category_what_now_looks_like_dates():
    Path("t.csv").write_text("month,day,y\n2023-01,2023-01-05,u\n2023-02,2023-02-06,v\n")
    warning = 'Left out column "day", which holds dates or times.'
    old = {"format_version": 2, "datasets": [{"warnings": [warning]}], "methods": [], "cells": []}
    stored = StoredSchema(**upgraded(old)["datasets"][0]["columns"])
    dataset = Loader(SourceOptions()).load("t.csv", stored=stored)
    assert (list(dataset.X), dataset.nominal) == (["month"], ["month"])


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (["01/02/2024", "03/04/2024"], {"dates": "d", "date_format": "%d/%m/%Y"}),
        (["01022024", "03042024"], {"date_format": "d=%d%m%Y"}),
    ],
)
def test_a_date_format_holds_for_training_rows_and_new_ones(cells, options):
    Path("t.csv").write_text("d,y\n{},u\n{},v\n".format(*cells))
    dataset = rsclf.load_dataset("t.csv", **options)
    assert dataset.X.d.tolist() == [pd.Timestamp(2024, m, m - 1).timestamp() for m in (2, 4)]
    new = TypedColumns(dataset.schema_for_a_model()).transform(pd.DataFrame({"d": cells}))
    assert new.equals(dataset.X)


@pytest.mark.parametrize("n_open", [3, 100])
def test_far_off_dates_do_not_flatten_the_others(n_open):
    days = random.permutation(300)
    ends = (pd.Timestamp("2022-01-01") + pd.to_timedelta(days, "D")).strftime("%Y-%m-%d").tolist()
    frame = pd.DataFrame({"ends": ends + ["9999-12-31"] * n_open})
    frame["y"] = [*(days > 150), *[True] * n_open]
    options = {"repeats": 1, "folds": 2, "jobs": 1, "format": "csv", "keep": "ends"}
    run = rsclf.compare(frame, methods="logistic", **options)
    assert run.summary["mean"][0] > 0.97


def test_durations_are_seconds():
    frame = pd.DataFrame({"took": pd.to_timedelta(["1min", None, "2h"]), "y": [0, 1, 1]})
    np.testing.assert_array_equal(rsclf.load_dataset(frame).X.took, [60, np.nan, 7200])


def test_an_entrys_own_nominal_keeps_an_id():
    TABLE[["name", "row", "size", "y"]].to_csv("t.csv", index=False)
    request = compare_request(None, config={"datasets": [{"path": "t.csv", "nominal": "name"}]})
    ((dataset, _),), _ = load_datasets(request)
    assert list(dataset.X) == ["name", "size"]
