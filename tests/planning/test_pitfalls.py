import numpy as np
import pandas as pd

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


def test_a_data_sets_own_splits_that_test_on_training_rows():
    X, y = blobs(40, 2, 2)
    split = Split.of(0, 0, 40, np.arange(30), np.arange(20, 40))
    (record,) = plan_of(rsclf.Dataset("d", X, y, splits=(split,)), "glm").records
    assert "10 of the 20 test rows are training rows too" in record.warnings[0]


def test_an_auc_that_rests_on_a_few_folds():
    X, y = blobs(60, 2, 2)[0], np.arange(60) < 3
    assert "rest on only 3 folds" in warnings_for(X, y, metric="roc-auc", folds=5, repeats=1)
    assert "rest on" not in warnings_for(X, y, metric="f1", folds=5, repeats=1)
