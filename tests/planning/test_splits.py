import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.random import RandomState
from sklearn.model_selection import TimeSeriesSplit

from rsclf import Dataset, load_dataset
from rsclf.errors import InputError
from rsclf.planning.config import Config
from rsclf.planning.splits import make_splits, split_fingerprint
from rsclf.support.folds import divide, stratified_folds


def dataset(labels, groups=None, **fields):
    X = pd.DataFrame({"x": np.arange(len(labels), dtype=float)})
    groups = None if groups is None else pd.Series(groups)
    return Dataset("d", X, pd.Series(labels), groups=groups, **fields)


def forward(n_rows, groups=None, **keys):
    return make_splits(dataset(np.arange(n_rows) % 2, groups, in_time_order=True), Config(**keys))[
        1
    ]


@given(
    st.lists(st.integers(0, 5), min_size=10, max_size=80), st.integers(2, 10), st.integers(0, 99)
)
def test_folds_and_classes_are_as_even_as_they_can_be(labels, n_folds, seed):
    folds = stratified_folds(np.array(labels), n_folds, RandomState(seed))
    counts = np.zeros((n_folds, 6), dtype=int)
    np.add.at(counts, (folds, labels), 1)
    assert counts.sum(axis=1).min() >= 1
    assert np.ptp(counts.sum(axis=1)) <= 1
    assert np.ptp(counts, axis=0).max() <= 1


def test_splits_depend_on_the_seed_but_not_on_label_spelling():
    labels = np.arange(40) % 3

    def fingerprint(names, seed=0):
        return split_fingerprint(
            make_splits(dataset(np.array(names)[labels]), Config(seed=seed))[1]
        )

    assert fingerprint(["a", "b", "c"]) == fingerprint([9, 2, 5]) != fingerprint([9, 2, 5], seed=1)


def test_the_splits_of_a_seed_never_change():
    """Stored baselines depend on them."""
    _, splits = make_splits(dataset(np.arange(12) % 2), Config(folds=3, repeats=2))
    assert [split.test.tolist() for split in splits] == [
        [1, 4, 6, 11],
        [0, 3, 5, 8],
        [2, 7, 9, 10],
        [0, 1, 8, 11],
        [2, 3, 4, 5],
        [6, 7, 9, 10],
    ]


def test_repeats_are_different_partitions_or_there_are_fewer(caplog):
    _, splits = make_splits(dataset([0, 0, 1, 1]), Config(folds=2, repeats=10))
    assert len({tuple(split.test) for split in splits}) == len(splits) == 4
    assert "2 of the 10 repeats" in caplog.text


@pytest.mark.parametrize("kind", ["stratified", "grouped", "holdout", "subsample"])
def test_a_group_is_never_on_both_sides(kind):
    groups = RandomState(0).randint(14, size=90)
    _, splits = make_splits(dataset(np.arange(90) % 3, groups), Config(splits=kind, folds=4))
    assert len(splits) == {"holdout": 1, "subsample": 10}.get(kind, 40)
    for split in splits:
        assert len(split.test) > 9
        assert not set(groups[split.train]) & set(groups[split.test])


def test_a_holdout_is_stratified():
    labels = np.repeat([0, 1], [80, 20])
    _, (split,) = make_splits(dataset(labels), Config(splits="holdout", train_size=0.75))
    assert np.bincount(labels[split.train]).tolist() == [60, 15]


def test_a_fixed_split_wins_and_subsamples_come_from_its_training_part():
    led = load_dataset("led")
    (fixed,) = led.splits
    assert make_splits(led, Config()) == ("fixed", [fixed])
    _, draws = make_splits(led, Config(splits="subsample", train_size=100, repeats=3))
    assert len({tuple(split.train) for split in draws}) == 3
    for split in draws:
        assert len(set(split.train) & set(fixed.train)) == 100
        assert split.test is fixed.test


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"folds": 7}, "6 rows cannot fill 7 folds"),
        ({"splits": "grouped"}, "--groups"),
        ({"splits": "holdout", "train_size": 6}, "train_size"),
    ],
)
def test_impossible_splits_are_explained(keys, message):
    with pytest.raises(InputError, match=message):
        make_splits(dataset([0, 1] * 3), Config(**keys))


@pytest.mark.parametrize(("n_rows", "folds"), [(23, 4), (300, 10), (3, 2)])
def test_forward_splits_are_scikit_learns(n_rows, folds):
    splits = forward(n_rows, folds=folds)
    expected = TimeSeriesSplit(folds).split(np.zeros(n_rows))
    assert [(s.train.tolist(), s.test.tolist()) for s in splits] == [
        (train.tolist(), test.tolist()) for train, test in expected
    ]


def test_forward_splits_keep_a_group_on_one_side():
    splits = forward(40, np.arange(40) // 7, folds=3)
    assert [len(split.train) for split in splits] == [7, 14, 28]
    recurring = np.arange(120) % 12
    for split in forward(120, recurring, folds=3):
        assert split.train.max() < split.test.min()
        assert not set(recurring[split.train]) & set(recurring[split.test])
    with pytest.raises(InputError, match="too few groups"):
        forward(40, np.zeros(40, int))


def test_inner_forward_folds_skip_those_that_lie_within_the_first_group():
    days = np.arange(60) // 20
    splits = divide(np.arange(60) % 2, 5, days, in_time_order=True)
    assert [(len(s.train), s.test[0]) for s in splits] == [(20, 20), (20, 30), (40, 40), (40, 50)]
    assert divide(np.arange(60) % 2, 5, np.zeros(60, int), in_time_order=True) == []
