import numpy as np
import pandas as pd
import pytest

import rsclf
from rsclf.data.sampling import require_enough, sampled
from rsclf.planning.plan import make_plan
from rsclf.planning.request import make_request
from rsclf.support.split import Split
from tests.helpers import blobs
from tests.methods.test_text_and_dates import messages


def table(counts, **keys):
    y = np.random.RandomState(0).permutation(np.repeat(np.arange(len(counts)), counts))
    return rsclf.Dataset(
        "d", pd.DataFrame({"row": np.arange(len(y), dtype=float)}), pd.Series(y), **keys
    )


@pytest.mark.parametrize(
    ("counts", "least", "expected"),
    [
        ([6000, 3000, 1000], 1, [600, 300, 100]),
        ([9800, 200], 1, [980, 20]),
        # As a stored run of format 3 drew them.
        ([9800, 200], 100, [900, 100]),
        ([9000, 993, 7], 100, [893, 100, 7]),
    ],
)
def test_classes_keep_their_shares(counts, least, expected):
    whole = table(counts)
    sample = sampled(whole, 1000, 0, least)
    assert np.bincount(sample.y).tolist() == expected
    assert sample.X["row"].is_monotonic_increasing
    assert sample.y.tolist() == whole.y[sample.X["row"]].tolist()
    assert "sample of 1,000 of its 10,000 rows" in sample.notes[0]
    assert sample.X.equals(sampled(whole, 1000, 0, least).X)
    assert not sample.X.equals(sampled(whole, 1000, 1, least).X)


def test_groups_are_taken_whole_with_enough_of_a_rare_class():
    sample = sampled(table([9960, 40], groups=pd.Series(np.arange(10_000) // 10)), 1000, 0, 100)
    assert set(sample.groups.value_counts()) == {10}
    assert sample.y.sum() == 40
    assert 1000 <= len(sample.y) <= 1400


def test_own_splits_keep_their_sides_and_a_small_table_is_left_alone():
    whole = table([500, 500], splits=(Split(1000, (np.arange(700, 1000),)),))
    sample = sampled(whole, 100, seed=0)
    (split,) = sample.splits
    assert sample.X["row"][split.train].max() < 700 <= sample.X["row"][split.test].min()
    assert sampled(whole, 1000, seed=0) is whole


def test_a_run_compares_on_the_sample_and_predicts_from_all_the_rows(cli, monkeypatch):
    X, y = blobs(600, 2, 2)
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv("big.csv", index=False)
    options = ["-m", "logistic", "--repeats", 1, "--folds", 2, "--format", "md", "--out"]
    assert (
        "sample of 100 of its 600"
        in cli("compare", "big.csv", *options, "a", "--sample", 100).stdout
    )
    cli("compare", "big.csv", *options, "whole")
    assert rsclf.load_run("a").datasets["big"].rows == 100
    predicted = cli("predict", "a", "big.csv", "-m", "logistic")
    assert "on all 600 rows" in predicted.stderr
    assert predicted.stdout == cli("predict", "whole", "big.csv").stdout
    cli("export", "a", "--to", "out")
    rows = pd.read_csv("out/big/predictions.csv").merge(pd.read_csv("out/big/data.csv"), on="row")
    assert len(rows) == 100
    assert rows["true"].equals(rows["y"])

    monkeypatch.setattr("rsclf.execution.estimates._SECONDS", 0)
    monkeypatch.setattr("rsclf.execution.estimates._SECONDS_PER_ROW", 0)
    on_the_sample = cli("predict", "a", "big.csv", "-m", "logistic")
    assert "sample of 100, not on all 600 rows" in on_the_sample.stderr
    assert on_the_sample.stdout != predicted.stdout


def test_all_the_rows_decide_which_class_is_positive():
    groups = pd.Series(np.arange(2100) // 50, name="site")
    y = (groups < 20).rename("y")
    whole = rsclf.Dataset("d", pd.DataFrame({"x": np.arange(2100) % 7}), y, groups=groups)
    rarer_in_samples = set()
    for seed in range(4):
        options = {"sample": 500, "seed": seed, "folds": 2, "repeats": 1}
        (record,) = make_plan(make_request({}, whole, "majority", options)).records
        assert record.positive == "true"
        rarer_in_samples.add(record.classes[np.argmin(record.class_counts)])
    assert "false" in rarer_in_samples


@pytest.mark.parametrize("options", [{"sample": 60}, {"drop_ids": True}])
def test_a_raw_frame_keeps_its_types_and_dates_when_rows_or_ids_are_left_out(options):
    frame = messages().assign(calls=np.arange(120) % 5, id=np.arange(120))
    frame.to_csv("tickets.csv", index=False)
    method = {"own": {"use": "majority", "preprocessing": "raw"}}
    options = options | {"target": "y", "text": "note", "folds": 2, "repeats": 1}
    problem = make_plan(make_request({}, "tickets.csv", method, options)).datasets["tickets"]
    by_pandas = pd.read_csv("tickets.csv").drop(columns="y")
    if "sample" in options:
        by_pandas = by_pandas.iloc[problem.X["id"].astype(int)].reset_index(drop=True)
    else:
        by_pandas = by_pandas.drop(columns="id")
    pd.testing.assert_frame_equal(problem.raw, by_pandas)
    assert set(problem.texts[0].levels) == set(by_pandas["note"].dropna())


def test_a_sample_too_small_for_a_rare_class_is_a_stop_that_gives_the_size():
    whole = table([7840, 160])
    with pytest.raises(rsclf.RsclfError, match=r"about 16 rows.*\nPass --sample 1000 or more"):
        require_enough(whole, 800)
    require_enough(whole, 1000)
