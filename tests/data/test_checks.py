import gc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from rsclf.data.dataset import Dataset
from rsclf.data.in_memory import normalised
from rsclf.data.leaks import give_away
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
        ("a", np.array(["p", "q", "r"])[Y], "gives away the target"),
        ("a", Y + NOISE / 100, "gives away the target"),
    ],
)
def test_ids_and_leaks_are_found(name, column, problem):
    (warning,) = warnings_for(**{name: column})
    assert f'Column "{name}"' in warning
    assert problem in warning


def test_a_leak_through_missing_cells_is_found():
    (warning,) = warnings_for(Y == 0, left_at=np.where(Y == 0, NOISE, np.nan))
    assert "gives away" in warning


def test_a_rare_class_does_not_make_every_column_a_leak():
    assert not any("gives away" in each for each in warnings_for(np.arange(120) < 1, flat=1.0))


def test_duplicates_and_odd_classes_are_found():
    labels = ["yes"] * 60 + ["no"] * 56 + ["yEs", "NA", "NA", "NA"]
    found = "\n".join(warnings_for(labels, noise=[*NOISE[:117], 0, 0, 0]))
    assert "2 duplicate rows" in found
    assert 'fewer than 10 rows: "NA" (3) and "yEs" (1)' in found
    assert '"NA" is read as a class' in found
    assert '"yEs" and "yes" look like one' in found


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


def test_leaks_found_in_bulk_are_those_found_column_by_column():
    noise = np.random.RandomState(1).randn(60, 120) * np.geomspace(0.05, 0.5, 60)[:, None]
    columns = {f"c{i}": (Y + each).round(i % 4) for i, each in enumerate(noise)}
    found = "".join(warnings_for(**columns))
    expected = [plainly_gives_away(column, Y, False) for column in columns.values()]
    assert [f'"{name}" gives away' in found for name in columns] == expected
    assert 10 < sum(expected) < 50


def plainly_gives_away(column, classes, is_nominal):
    n_classes, allowed = len(set(classes)), 0.01 * (len(classes) - np.bincount(classes).max())
    if len(set(column)) <= len(column) / 5:
        return len(column) - pd.crosstab(column, classes).max(axis=1).sum() <= allowed
    orders = [np.lexsort((sign * classes, column)) for sign in (1, -1)]
    changes = max(np.count_nonzero(np.diff(classes[order])) for order in orders)
    return not is_nominal and changes <= n_classes - 1 + allowed


@pytest.mark.parametrize("n_classes", [2, 3, 5])
def test_leaks_found_in_bulk_are_those_found_one_column_at_a_time(n_classes):
    random = np.random.default_rng(n_classes)
    classes = random.integers(n_classes, size=300)
    spreads = random.choice([1, 3, 100], size=(40, 1))
    columns = (classes * spreads + random.integers(spreads, size=(40, 300))).astype(float)
    columns[random.random(columns.shape) < random.choice([0, 0.005, 0.05], size=(40, 1))] = np.inf
    is_nominal = random.random(40) < 0.3
    expected = [plainly_gives_away(c, classes, n) for c, n in zip(columns, is_nominal, strict=True)]
    assert 0 < sum(expected) < len(expected)
    assert give_away(columns, classes, is_nominal).tolist() == expected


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


@pytest.mark.parametrize("drop", [(), ("other",)])
@pytest.mark.parametrize(
    ("other", "copies"),
    [
        (range(60), 56),
        ([f"C-{at}" for at in range(60)], 56),
        ([f"Message number {at}" for at in [*range(58), 0, 0]], 1),
        (np.arange(60) / 7, 0),
    ],
    ids=["numbers", "codes", "text", "measurements"],
)
def test_duplicates_are_equal_in_the_file_apart_from_ids(tmp_path, other, copies, drop):
    table = pd.DataFrame({"other": other, "size": np.arange(60) % 4, "y": np.arange(60) // 2 % 2})
    table.loc[59, ["size", "y"]] = 0
    table.to_csv(tmp_path / "t.csv", index=False)
    found = [
        text for text in load_dataset(tmp_path / "t.csv", drop=drop).warnings if "dupl" in text
    ]
    assert [int(text.split()[1]) for text in found] == [copies] * bool(copies)


def test_rows_of_different_dates_are_not_duplicates():
    days = pd.date_range("2024-01-01", periods=120)
    assert not any("duplicate" in text for text in warnings_for(noise=np.arange(120) % 2, day=days))


def test_indexes_that_disagree_are_refused():
    X, y = pd.DataFrame({"noise": NOISE}), pd.Series(np.arange(120) % 2)
    shuffled = y.sample(frac=1, random_state=0)
    for pair in [(X.sort_values("noise"), y), (X, shuffled), (X[1:], y[2:].reindex(range(2, 121)))]:
        with pytest.raises(InputError, match=r"y.loc\[X.index\].*y.to_numpy"):
            normalised(Dataset("d", *pair))
    for pair in [(X.to_numpy(), shuffled), (X[::2], y[:60]), (X.rename("r{}".format), y)]:
        assert normalised(Dataset("d", *pair)).y.tolist() == pair[1].tolist()
