import numpy as np
import pandas as pd
import pytest

import rsclf
from rsclf.support.split import Split
from tests.helpers import blobs, plan_of


def warnings_for(X, y, **options):
    (record,) = plan_of(rsclf.Dataset("d", X, y), "glm", **options).records
    return " ".join(record.warnings)


def test_accuracy_on_lopsided_classes_is_warned_of():
    X, y = blobs(100, 2, 4)
    assert 'always predicting "0" has an accuracy of 75%' in warnings_for(X, (y == 0).astype(int))
    assert "imbalanced" not in warnings_for(X, y == 0, metric="roc-auc")
    assert "imbalanced" not in warnings_for(X, y)


def test_a_random_walk_is_warned_of_unless_the_splits_go_forward():
    random = np.random.RandomState(0)
    X, y = random.randn(300, 2).cumsum(axis=0), random.randint(2, size=300)
    assert "--splits forward" in warnings_for(X, y)
    assert warnings_for(X, y, splits="forward") == ""


@pytest.mark.parametrize("keys", [["y"], [0], ["y", 0]], ids=str)
def test_a_sorted_file_is_not_taken_for_time(keys):
    X, y = blobs(300, 3, 3)
    table = pd.DataFrame(X).assign(y=y).sort_values(keys)
    assert "forward" not in warnings_for(table.drop(columns="y").to_numpy(), table.y.to_numpy())


def test_dates_tell_the_order_and_its_direction():
    X, y = blobs(60, 2, 2)
    table = pd.DataFrame(X, columns=["a", "b"]).assign(day=pd.date_range("2020-01-01", periods=60))
    assert 'in the order of "day"' in warnings_for(table, y)
    backwards = table.iloc[::-1].reset_index(drop=True)
    assert "train on the future" in warnings_for(backwards, y, splits="forward")


def test_copies_are_found_in_any_order_and_under_any_names(caplog):
    X, y = blobs(60, 3, 2)
    rows = np.random.RandomState(0).permutation(60)
    datasets = [
        rsclf.Dataset("first", X, y),
        rsclf.Dataset("other labels", X, y[rows]),
        rsclf.Dataset("disguised", X[rows, ::-1], np.array(["z", "a"])[y[rows]]),
    ]
    assert [d.copy_of for d in plan_of(datasets, "glm").records] == [None, None, "first"]
    assert "first and disguised are copies" in caplog.text


def forward_notices(days, **keys):
    X, y = blobs(len(days), 2, 2)
    dataset = rsclf.Dataset("d", pd.DataFrame(X).assign(day=days), y, **keys)
    (record,) = plan_of(dataset, "glm", splits="forward", folds=5).records
    return [one for one in record.notices if one.kind.endswith("time-order")]


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y"])
def test_forward_splits_of_a_panel_need_it_sorted_by_date(spelling):
    days = pd.date_range("2024-01-01", periods=50).strftime(spelling)
    (notice,) = forward_notices(np.tile(days, 4))
    assert (notice.kind, notice.subject) == ("out-of-time-order", "day")
    assert "sort the file by it" in notice.text
    assert forward_notices(np.repeat(days, 4)) == []


def test_forward_splits_that_cut_through_dates_need_groups():
    months = np.repeat(pd.date_range("2024-01-01", periods=7, freq="MS"), 12)
    (notice,) = forward_notices(months)
    assert "30 of 70 test rows share a date" in notice.text
    assert "--groups day" in notice.text
    assert forward_notices(months, groups=months.astype(str)) == []


def test_a_data_sets_own_splits_that_test_on_training_rows():
    X, y = blobs(40, 2, 2)
    split = Split.of(0, 0, 40, np.arange(30), np.arange(20, 40))
    (record,) = plan_of(rsclf.Dataset("d", X, y, splits=(split,)), "glm").records
    assert "10 of the 20 test rows are training rows too" in record.warnings[0]


def test_an_auc_that_rests_on_a_few_folds():
    X, y = blobs(60, 2, 2)[0], np.arange(60) < 3
    assert "rest on only 3 folds" in warnings_for(X, y, metric="roc-auc", folds=5, repeats=1)
    assert "rest on" not in warnings_for(X, y, metric="f1", folds=5, repeats=1)
