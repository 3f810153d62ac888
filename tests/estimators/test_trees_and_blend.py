import doctest
import pickle

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.utils.estimator_checks import check_estimator

from rsclf import (
    AdaptiveKernelClassifier,
    BlendClassifier,
    BoostedTreesClassifier,
    Dataset,
    NeuralNetClassifier,
    run_benchmark,
)
from rsclf.estimators import blend, boosted_trees, neural_net, tree_inputs
from rsclf.estimators.inner_folds import Labels
from rsclf.estimators.members import MemberStore
from rsclf.numerics.adaptive.encoding import FeatureMap
from rsclf.numerics.network import training
from tests.estimators.test_adaptive import customers

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

MODELS = [BoostedTreesClassifier, NeuralNetClassifier, BlendClassifier]
EACH = pytest.mark.parametrize("Model", MODELS)


@pytest.fixture
def few_rounds(monkeypatch):
    monkeypatch.setattr(boosted_trees, "_MOST_ROUNDS", 8)
    monkeypatch.setattr(training, "_USUAL_STEPS", 30)


@EACH
@pytest.mark.filterwarnings("ignore")
@pytest.mark.usefixtures("few_rounds")
def test_scikit_learns_checks(Model):
    results = check_estimator(Model(), on_fail=None)
    assert [one["check_name"] for one in results if one["status"] == "failed"] == []
    assert len(results) > 50


@pytest.mark.parametrize("module", [blend, boosted_trees, neural_net])
def test_the_docstring_example(module):
    results = doctest.testmod(module)
    assert (results.failed, results.attempted > 0) == (0, True)


@pytest.mark.usefixtures("few_rounds")
def test_the_answer_is_the_same_whatever_the_spelling():
    X, y = customers(150)
    first = BlendClassifier().fit(X, y).predict_proba(X)
    levels = X.plan.map({"day": "z", "month": "a", "year": "m"})
    X["plan"] = pd.Categorical(levels, ["m", "unused", "z", "a"])
    y = pd.Series(y).map({"asked": 3, "left": 2, "stayed": 1})
    np.testing.assert_array_equal(BlendClassifier().fit(X, y).predict_proba(X)[:, ::-1], first)


@pytest.mark.usefixtures("few_rounds")
@pytest.mark.parametrize(
    ("Model", "n_rows"), [(AdaptiveKernelClassifier, 1510), (BlendClassifier, 150)]
)
def test_a_fitted_model_holds_only_values_that_skops_can_save(Model, n_rows):
    X, y = customers(n_rows)
    X["town"] = [f"t{row % 40}" for row in range(n_rows)]
    model = Model().fit(X, y)
    saved = skops.io.dumps(model)
    types = skops.io.get_untrusted_types(data=saved)
    assert {name.partition(".")[0] for name in types} <= {"rsclf", "sklearn"}
    loaded = skops.io.loads(saved, trusted=types)
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))


def awkward_tables():
    X, y = customers(30)
    one_value = np.append(1.0, np.full(29, np.nan))
    extremes = np.linspace(-1, 1, 30) * 1e308
    yield "empty columns", X.assign(none=np.nan, no_text=None, once=one_value), y, {}
    yield "nothing to learn from", X[[]].assign(none=np.nan), y, {}
    yield "huge numbers", X.assign(up=extremes, down=-extremes), y, {}
    yield "a class of one row", X, np.append("rare", y[1:]), {}
    yield "two classes, one of one row", X, np.arange(30) == 7, {}
    yield "one class", X, np.zeros(30), {}
    yield "two rows", X[:2], np.array([0, 1]), {}
    yield "one group", X, y, {"groups": np.zeros(30)}
    yield "a group for each class", X, y, {"groups": y}
    yield "classes in time order", X, np.sort(y), {"in_time_order": True}
    yield "groups that recur", X, y, {"groups": np.arange(30) % 2, "in_time_order": True}


@pytest.mark.usefixtures("few_rounds")
@pytest.mark.parametrize("case", list(awkward_tables()), ids=lambda case: case[0])
def test_an_awkward_table_gives_every_class_a_probability(case):
    _, X, y, options = case
    for Model in MODELS:
        found = Model().fit(X, y, **options).predict_proba(X)
        assert found.shape == (len(X), len(set(y)))
        assert found.min() > 0
        np.testing.assert_allclose(found.sum(axis=1), 1)


@EACH
def test_thirty_rows_are_enough_for_a_simple_rule(Model):
    X, y = customers(230)
    assert Model().fit(X[:30], y[:30]).score(X[30:], y[30:]) > 0.8


@pytest.mark.usefixtures("few_rounds")
def test_a_third_value_of_a_two_valued_measurement_counts_as_the_nearer():
    dose = np.tile([0.0, 10.0], 20)[:, None]
    model = BlendClassifier().fit(dose, dose[:, 0] > 0)
    np.testing.assert_allclose(model.predict_proba([[1], [50]]), model.predict_proba([[0], [10]]))


def test_a_hundred_classes(monkeypatch):
    monkeypatch.setattr(boosted_trees, "_MOST_ROUNDS", 2)
    y = np.arange(600) % 100
    X = np.column_stack([y // 10, y % 10]) + 0.05 * np.random.RandomState(0).randn(600, 2)
    store = MemberStore()
    for model in (NeuralNetClassifier(), BlendClassifier()):
        assert model.fit(X[:400], y[:400], store=store).score(X[400:], y[400:]) > 0.8


@pytest.mark.parametrize("Model", [BoostedTreesClassifier, NeuralNetClassifier])
def test_thousands_of_levels_teach_what_they_hold_and_no_more(Model):
    random = np.random.RandomState(0)
    useful, noise = random.randint(1000, size=6000), random.randint(2000, size=6000)
    y = (useful % 2 == 0) ^ (random.rand(6000) < 0.1)
    X = pd.DataFrame({"useful": useful, "noise": noise, "id": range(6000)}).astype(str)

    def held_out(columns):
        model = Model().fit(X[columns][:5000], y[:5000])
        return model.predict_proba(X[columns][5000:])[:, 1]

    assert roc_auc_score(y[5000:], held_out(list(X))) > 0.85
    assert log_loss(y[5000:], held_out(["noise", "id"])) < np.log(2) + 0.01


def test_the_network_finds_the_useful_columns_among_thousands():
    X = np.random.RandomState(0).randn(260, 2000)
    y = np.arange(260) % 2
    X[:, :40] += y[:, None]
    assert NeuralNetClassifier().fit(X[:160], y[:160]).score(X[160:], y[160:]) > 0.85


def test_the_network_learns_a_product_and_stays_finite_far_outside_its_training_rows():
    X = np.random.RandomState(0).randn(700, 3)
    y = X[:, 0] * X[:, 1] > 0
    model = NeuralNetClassifier().fit(X[:400], y[:400])
    assert model.score(X[400:], y[400:]) > 0.92
    assert model.predict([[1e308, 1e308, 0], [1e308, -1e308, np.nan]]).tolist() == [True, False]


@pytest.mark.usefixtures("few_rounds")
def test_a_fitted_network_does_not_grow_with_the_rows():
    X, y = customers(3000)
    few, many = (pickle.dumps(NeuralNetClassifier().fit(X[:n], y[:n])) for n in (300, 3000))
    assert len(many) == pytest.approx(len(few), abs=1000)


@pytest.mark.usefixtures("few_rounds")
def test_working_in_blocks_changes_nothing(monkeypatch):
    X, y = customers(200)
    X["town"] = [f"t{row % 40}" for row in range(200)]
    whole = BlendClassifier().fit(X, y).predict_proba(X)

    def short_blocks(n_rows, *_):
        return [slice(start, start + 70) for start in range(0, n_rows, 70)]

    for module in (blend, boosted_trees, neural_net, tree_inputs):
        monkeypatch.setattr(module, "block_slices", short_blocks)
    np.testing.assert_allclose(BlendClassifier().fit(X, y).predict_proba(X), whole, atol=1e-9)


def test_a_sample_of_a_large_table_gives_nearly_the_same_logistic_member(monkeypatch):
    random = np.random.RandomState(0)
    X = random.randn(6000, 3)
    y = np.append(2, X[1:, 0] + random.logistic(size=5999) > 0)
    whole = BlendClassifier(["logistic"]).fit(X, y).predict_proba(X)
    monkeypatch.setattr(blend, "_MOST_LOGISTIC_ROWS", 2000)
    monkeypatch.setattr(blend, "_MOST_ROWS_TO_WEIGH", 2000)
    assert (
        0 < np.abs(BlendClassifier(["logistic"]).fit(X, y).predict_proba(X) - whole).mean() < 0.02
    )


def test_the_logistic_members_indicators_are_scikit_learns():
    table = np.array([[0, 1, 2, np.nan, 1], [0, 0, 1, 1, 3]]).T
    inputs = blend.LinearInputs.learn(table, FeatureMap.learn(table, np.ones(2, bool)))
    new = np.vstack([table, [[-1, np.nan], [5, 2], [np.nan, 7]]])
    np.testing.assert_array_equal(inputs(new).toarray(), inputs.one_hot.transform(new).toarray())


def test_trees_find_the_ratio_of_two_correlated_columns():
    random = np.random.RandomState(0)
    size, rate = np.exp(random.randn(600)), random.uniform(0.98, 1.02, 600)
    X, y = np.column_stack([size, size * rate]), rate > 1
    assert BoostedTreesClassifier().fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.95


def test_the_member_that_suits_the_table_gets_most_weight():
    random = np.random.RandomState(0)
    X = random.rand(500, 4)
    stripes = BlendClassifier().fit(X, (X[:, 0] * 12).astype(int) % 2).weights_
    plane = BlendClassifier().fit(X, X.sum(axis=1) > 2).weights_
    assert max(stripes, key=stripes.get) == "boosted-trees"
    assert min(plane, key=plane.get) == "boosted-trees"


def test_the_blend_is_not_confident_on_wide_noise():
    """The kernel's own leave-one-out looks excellent here, since its weights saw the labels."""
    X, y = np.random.RandomState(0).randn(600, 200), np.arange(600) % 2
    found = BlendClassifier().fit(X[:100], y[:100]).predict_proba(X[100:])
    assert log_loss(y[100:], found) < 0.8


@EACH
def test_a_model_that_is_told_of_groups_or_time_does_not_trust_its_memory(Model, monkeypatch):
    """Each patient has six like rows in a row, and a label that says nothing about the next."""
    random = np.random.RandomState(0)
    patient = np.arange(900) // 6
    X = random.randn(150, 5)[patient] + 0.01 * random.randn(900, 5)
    y = random.randint(2, size=150)[patient]
    monkeypatch.setattr(boosted_trees, "_MOST_ROUNDS", 100)
    grouped, forward, naive = (
        log_loss(y[300:], Model().fit(X[:300], y[:300], **given).predict_proba(X[300:]))
        for given in ({"groups": patient[:300]}, {"in_time_order": True}, {})
    )
    assert max(grouped, forward) < np.log(2) + 0.15 < naive


def test_inner_folds_keep_groups_whole_and_never_train_on_later_rows():
    codes, groups = np.arange(100) % 2, np.arange(100) // 5
    grouped = Labels.of(codes, groups.astype(str), False).inner_folds()
    forward = Labels.of(codes, None, True).inner_folds()
    assert [set(groups[f.train]) & set(groups[f.test]) for f in grouped] == [set()] * 4
    assert [f.train.max() < f.test.min() for f in forward] == [True] * 4


@pytest.mark.parametrize("Model", [BoostedTreesClassifier, NeuralNetClassifier])
def test_in_time_order_the_newest_rows_are_learnt_too(Model):
    x = np.random.RandomState(0).rand(200)
    x[180:] += 2
    y = np.where(x > 2, 2, x > 0.5)
    model = Model().fit(x[:, None], y, in_time_order=True)
    assert model.predict([[0.2], [0.8], [2.5]]).tolist() == [0, 1, 2]


@pytest.mark.usefixtures("few_rounds")
def test_a_run_gives_the_blend_its_groups_and_reports_its_weights(tmp_path):
    (X, y), groups = customers(120), np.arange(120) // 4
    options = {"repeats": 1, "folds": 2, "jobs": 1, "format": "csv", "out": tmp_path}
    run = run_benchmark(datasets=[Dataset("ours", X, y, groups=groups)], methods="blend", **options)
    plain = pd.DataFrame(
        BlendClassifier().fit(X.iloc[train], y[train], groups=groups[train]).weights_
        for train, _ in run.splits("ours")
    )
    reported = pd.read_csv(tmp_path / "tables/blend-weights.csv")[list(plain)]
    np.testing.assert_allclose(reported.iloc[0], plain.mean(), atol=0.0051)
