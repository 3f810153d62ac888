import gc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from rsclf.data.dataset import Dataset
from rsclf.data.in_memory import normalised
from rsclf.data.load import load_dataset
from rsclf.errors import InputError
from rsclf.support.split import Split

random = np.random.RandomState(0)
Y = np.repeat([0, 1, 2], 40)
NOISE = random.randn(120)


def warnings_for(y=Y, **columns):
    return normalised(Dataset("d", pd.DataFrame({"noise": NOISE, **columns}), y)).warnings


def test_ordinary_columns_raise_no_warning():
    ordinary = {"income": random.randint(10**5, size=120), "useful": Y + NOISE, "flat": 1.0}
    assert warnings_for(**ordinary, kind=random.choice(["a", "b"], 120)) == ()


@pytest.mark.parametrize(
    ("name", "column", "problem"),
    [
        ("a", random.permutation(120), "an id"),
        ("customer_id", random.randint(10**9, size=120), "an id"),
        ("a", [f"name {i}" for i in range(120)], "an id or free text"),
    ],
)
def test_ids_are_found(name, column, problem):
    (warning,) = warnings_for(**{name: column})
    assert f'Column "{name}"' in warning
    assert problem in warning


def test_rare_classes_are_named():
    (warning,) = warnings_for(["yes"] * 60 + ["no"] * 56 + ["maybe", "later", "later", "later"])
    assert 'fewer than 10 rows: "later" (3) and "maybe" (1)' in warning


def test_a_frame_is_brought_to_the_contract():
    frame = pd.DataFrame(
        {
            0: pd.array([1, None, 3, 4], dtype="Int8"),
            "0": [True, False, True, True],
            "mixed": np.array([1, "2.5", None, 4.0], dtype=object),
            "size": pd.Categorical(["S", "L", "M", "S"], ["S", "M", "L"]),
            "when": pd.date_range("2024-01-01", periods=4),
            "y": np.float32([1, 2, 3, 4]),
        }
    ).set_axis(list("abcd"))
    split = Split.of(0, 0, 4, np.array([0, 1, 2]), np.array([3]))
    given = Dataset("d\udc80", frame, [1.0, 2.0, None, 1.0], groups=[7, 7, 8, 9], splits=(split,))
    dataset = normalised(given)
    assert dataset.name == "d?"
    assert dataset.X.dtypes.astype(str).to_dict() == {
        "0": "float64",
        "0_2": "category",
        "mixed": "float64",
        "size": "category",
        "y": "float64",
    }
    assert list(dataset.X["size"].cat.categories) == ["S", "M", "L"]
    assert (dataset.y.tolist(), dataset.groups.tolist()) == ([1, 2, 1], ["7", "7", "9"])
    assert dataset.X.index.tolist() == [0, 1, 2]
    assert dataset.splits[0].test.tolist() == [2]
    assert len(frame) == 4


@pytest.mark.parametrize("kind", [np.array, sparse.csr_array, list])
def test_arrays_get_column_names(kind):
    dataset = normalised(Dataset("d", kind([[1, 0], [0, 2]]), np.array([["u"], ["v"]])))
    assert dataset.X.to_dict("list") == {"x1": [1, 0], "x2": [0, 2]}
    assert dataset.y.tolist() == ["u", "v"]


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[1], [2]], [0, 1, 1], "X has 2 rows, but y"),
        (np.ones((2, 2, 2)), [0, 1], "not a table"),
        ([[1], [np.inf]], [0, 1], "row 1.*infinite"),
        ([[1], [2], [3]], [0.1, 0.2, 0.3], "continuous"),
        ([[1], [2], ["x"]], [0, 1, 1], "make the column categorical"),
        (
            pd.DataFrame({"a": [1, 2]}, ["p", "q"]),
            pd.Series([0, 1], ["q", "p"]),
            "different orders",
        ),
    ],
)
def test_bad_arrays_are_refused(X, y, message):
    with pytest.raises(InputError, match=message):
        normalised(Dataset("d", X, y))


def test_a_loaded_data_set_is_unchanged():
    loaded = load_dataset("tic-tac-toe")
    again = normalised(loaded)
    pd.testing.assert_frame_equal(again.X, loaded.X)
    pd.testing.assert_series_equal(again.y, loaded.y)
    assert (again.paper, again.warnings) == (loaded.paper, ())


def test_a_huge_sparse_matrix_is_refused_before_it_is_made_dense():
    with pytest.raises(InputError, match="the limit"):
        normalised(Dataset("d", sparse.eye_array(200_000), np.arange(200_000) % 2))


def plainly_gives_away(column, classes, is_nominal):
    n_classes, allowed = len(set(classes)), 0.01 * (len(classes) - np.bincount(classes).max())
    if len(set(column)) <= len(column) / 5:
        return len(column) - pd.crosstab(column, classes).max(axis=1).sum() <= allowed
    orders = [np.lexsort((sign * classes, column)) for sign in (1, -1)]
    changes = max(np.count_nonzero(np.diff(classes[order])) for order in orders)
    return not is_nominal and changes <= n_classes - 1 + allowed


def test_loading_leaves_the_garbage_collector_on_even_after_an_error(tmp_path):
    (tmp_path / "empty.csv").write_text("")
    with pytest.raises(InputError):
        load_dataset(tmp_path / "empty.csv")
    assert gc.isenabled()


def test_sorting_does_not_make_a_measurement_an_id():
    income = np.random.RandomState(0).randint(20_000, 90_000, 120)
    assert warnings_for(Y % 2, income=income) == warnings_for(Y % 2, income=np.sort(income)) == ()


def test_a_large_table_that_holds_most_numbers_of_a_range_has_no_id():
    draws = np.random.RandomState(0).randint(150_000, size=(2, 200_000))
    X = pd.DataFrame({"cents": draws[0], "row": np.arange(200_000.0), "zip": draws[1] // 4})
    dataset = normalised(Dataset("d", X.astype({"zip": "category"}), draws[0] % 2))
    assert dataset.schema.looks_like == {"row": "ids"}


def test_indexes_that_disagree_are_refused():
    X, y = pd.DataFrame({"noise": NOISE}), pd.Series(np.arange(120) % 2)
    shuffled = y.sample(frac=1, random_state=0)
    for pair in [(X.sort_values("noise"), y), (X, shuffled), (X[1:], y[2:].reindex(range(2, 121)))]:
        with pytest.raises(InputError, match=r"y.loc\[X.index\].*y.to_numpy"):
            normalised(Dataset("d", *pair))
    for pair in [(X.to_numpy(), shuffled), (X[::2], y[:60]), (X.rename("r{}".format), y)]:
        assert normalised(Dataset("d", *pair)).y.tolist() == pair[1].tolist()
