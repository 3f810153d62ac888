import doctest
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_estimator
from threadpoolctl import threadpool_limits

from rsclf import AdaptiveKernelClassifier, Dataset, load_dataset, run_benchmark
from rsclf.errors import TooLargeError
from rsclf.estimators import adaptive
from tests.helpers import blobs

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

# One size for a single fit, and one for the additive fit and a tree.
SIZES = pytest.mark.parametrize("n_rows", [150, 1510])


def customers(n_rows, seed=0):
    random = np.random.RandomState(seed)
    plan, calls = random.choice(["day", "month", "year"], n_rows), random.randn(n_rows)
    y = np.where(plan == "day", "left", np.where(calls > 0, "asked", "stayed"))
    X = pd.DataFrame({"plan": plan, "calls": calls, "age": random.randint(18, 80, n_rows)})
    X.loc[::25, "calls"] = np.nan
    X.loc[::40, "plan"] = None
    return X, y


def fit(X, y):
    return AdaptiveKernelClassifier().fit(X, y)


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks():
    results = check_estimator(AdaptiveKernelClassifier(), on_fail=None)
    assert [one["check_name"] for one in results if one["status"] == "failed"] == []
    assert len(results) > 50


def test_the_docstring_example():
    results = doctest.testmod(adaptive)
    assert results.attempted > 0
    assert results.failed == 0


@SIZES
def test_the_answer_is_the_same_whatever_the_threads_and_the_spelling(n_rows):
    X, y = customers(n_rows)
    with threadpool_limits(1):
        first = pickle.loads(pickle.dumps(fit(X, y))).predict_proba(X)
    levels = X.plan.map({"day": "z", "month": "a", "year": "m"})
    X["plan"] = pd.Categorical(levels, ["m", "unused", "z", "a"])
    with threadpool_limits(2):
        second = fit(X, pd.Series(y).map({"asked": 3, "left": 2, "stayed": 1})).predict_proba(X)
    np.testing.assert_array_equal(second[:, ::-1], first)


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize(
    "convert",
    [
        pd.DataFrame.convert_dtypes,
        pd.DataFrame.to_numpy,
        lambda X: X.to_numpy().tolist(),
        lambda X: X.astype(object).where(X.notna(), None),
        lambda X: X.convert_dtypes(dtype_backend="pyarrow"),
        lambda X: X.astype({"plan": "category"}),
        lambda X: X.set_axis([0] * len(X)),
    ],
)
def test_the_same_table_in_another_container(convert):
    X, y = customers(60)
    model = fit(X, y)
    expected = model.predict_proba(X)
    np.testing.assert_array_equal(fit(convert(X), y).predict_proba(convert(X)), expected)
    np.testing.assert_array_equal(model.predict_proba(convert(X)), expected)


def test_levels_that_look_like_numbers_are_known_when_read_as_numbers():
    model = fit(pd.DataFrame({"code": ["1", "2", "x"] * 5}), ["a", "b", "c"] * 5)
    assert model.predict(pd.DataFrame({"code": [2.0, 1.0, np.nan]}))[:2].tolist() == ["b", "a"]


@pytest.mark.parametrize("start", [pd.Timestamp(2020, 1, 1, tz="UTC"), pd.Timedelta(0)], ids=repr)
def test_times_are_measurements(start):
    days = np.append(np.arange(40.0), np.nan)
    X, y = pd.DataFrame({"when": start + pd.to_timedelta(days, "D")}), days > 20
    expected = fit(days[:, None], y).predict_proba(days[:, None])
    np.testing.assert_allclose(fit(X, y).predict_proba(X), expected, atol=1e-4)


def test_new_levels_and_new_gaps_are_predicted():
    model = fit(*customers(150))
    new = pd.DataFrame({"plan": ["week", "never", "day", "year"], "calls": 2.0, "age": None})
    week, never, *_ = model.predict_proba(new)
    np.testing.assert_allclose(week, never)
    assert model.predict(new)[2:].tolist() == ["left", "asked"]


@SIZES
def test_columns_that_say_nothing_change_nothing(n_rows):
    X, y = customers(n_rows)
    more = X.assign(id=[f"c{row}" for row in range(n_rows)], one=1.0, same="a", empty=np.nan)
    np.testing.assert_array_equal(fit(more, y).predict_proba(more), fit(X, y).predict_proba(X))


def with_a_class_of_one_row(X, y):
    return X, np.append(y[:-1], "odd")


def with_duplicates(X, y):
    rows = np.arange(len(y)) % (len(y) // 2)
    return X.iloc[rows], y[rows]


def with_wild_outliers(X, y):
    X.loc[[1, 2, 3], "calls"] = [1.7e308, -1.7e308, 1e12]
    return X, y


@SIZES
@pytest.mark.parametrize("spoil", [with_a_class_of_one_row, with_duplicates, with_wild_outliers])
def test_awkward_tables(spoil, n_rows):
    def widen(X):
        return X.assign(
            copy=X.calls, id=range(len(X)), spike=np.append([1, 1e9], [0] * (len(X) - 2))
        )

    X, y = spoil(*customers(n_rows))
    model = fit(widen(X), y)
    X, y = with_wild_outliers(*customers(300, seed=1))
    np.testing.assert_allclose(model.predict_proba(widen(X)).sum(axis=1), 1)
    assert model.score(widen(X), y) > 0.9


@SIZES
def test_equal_rows_get_the_class_shares(n_rows):
    model = fit(np.ones((n_rows, 2)), np.arange(n_rows) >= 0.7 * n_rows)
    np.testing.assert_allclose(model.predict_proba([[1, 1], [5, 0]]), [[0.7, 0.3]] * 2, atol=0.04)


@pytest.mark.parametrize("n_rows", [1, 5, 1001])
def test_one_class(n_rows):
    X = np.arange(n_rows)[:, None]
    assert fit(X, ["a"] * n_rows).predict_proba(X[:1]).tolist() == [[1.0]]


@pytest.mark.parametrize("n_rows", [400, 1600])
def test_a_hundred_classes(n_rows):
    random = np.random.RandomState(0)
    y = np.arange(n_rows + 200) % 100
    X = random.randn(100, 6)[y] + 0.1 * random.randn(len(y), 6)
    assert fit(X[200:], y[200:]).score(X[:200], y[:200]) > 0.95


def test_far_more_columns_than_rows():
    X, y = np.random.RandomState(0).randn(100, 5000), np.arange(100) % 2
    X[:, :100] += 1.5 * y[:, None]
    assert fit(X[:40], y[:40]).score(X[40:], y[40:]) > 0.95


def test_a_table_too_large_is_refused_before_it_is_copied():
    X = np.broadcast_to(0.0, (100_000, 1_000_000))
    tracemalloc.start()
    with pytest.raises(TooLargeError, match=r"1,000,000 columns and 2 classes would need .*TB"):
        fit(X, np.arange(len(X)) % 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e8


def test_an_encoding_too_large_is_refused(monkeypatch):
    monkeypatch.setattr("rsclf.estimators.costs.available_memory", lambda: 2e8)
    X = pd.DataFrame({name: np.arange(2000) // 4 for name in "abcdefgh"}).astype("category")
    with pytest.raises(TooLargeError, match="2,000 rows"):
        fit(X, np.arange(2000) % 2)


@pytest.mark.usefixtures("no_report")
@pytest.mark.parametrize("preprocessing", ["train", "paper", "none"])
def test_a_benchmark_gives_it_the_table_as_it_is(tmp_path, preprocessing):
    datasets = [Dataset("customers", *customers(90)), load_dataset("iris")]
    methods = {"ours": {"use": "adaptive-kernel", "preprocessing": preprocessing}}
    options = {"repeats": 1, "folds": 3, "jobs": 1, "metric": "log-loss", "out": tmp_path}
    run = run_benchmark(datasets=datasets, methods=methods, **options)
    for data, found in zip(datasets, run.summary["mean"], strict=True):
        model, splits = AdaptiveKernelClassifier(), run.splits(data.name)
        plain = cross_val_score(model, data.X, data.y, cv=splits, scoring="neg_log_loss")
        assert found == pytest.approx(-plain.mean(), abs=1e-6)


def test_bad_cells_are_named():
    X, y = customers(30)
    with pytest.raises(ValueError, match='Column "age" holds infinity'):
        fit(X.assign(age=np.inf), y)
    with pytest.raises(ValueError, match=r"""Column "age" held numbers.*'3O'"""):
        fit(X, y).predict(X.assign(age="3O"))
    with pytest.raises(ValueError, match="at least one row and one column"):
        fit(X[[]], y)


@pytest.mark.parametrize("gap", [0.3, np.nan])
def test_a_column_that_is_constant_up_to_round_off_teaches_nothing(gap):
    X, y = blobs(80, 3, 2)
    exact, rounded = np.full(80, 0.3), np.where(y, 0.3, 0.1 + 0.2)
    exact[:9] = rounded[:9] = gap
    tables = [np.column_stack([X, column]) for column in (exact, rounded)]
    first, second = (AdaptiveKernelClassifier().fit(T, y).predict_proba(T) for T in tables)
    np.testing.assert_array_equal(first, second)
