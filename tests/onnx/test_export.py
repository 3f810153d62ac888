"""An ONNX file gives the model's answers, on rows that the model has not seen."""

import json
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from onnx import helper
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression

import rsclf
from rsclf.decisions import DecisionRule, RuleRequest, TableCosts
from rsclf.errors import RsclfError
from rsclf.methods.encoder import Encoder
from rsclf.onnx import can_export, save_onnx
from rsclf.onnx.graph import DOUBLE, OPSETS, STRING, Graph, Tensor, arctan2
from rsclf.onnx.hashing import hashed_lookup
from rsclf.onnx.steps import _month
from rsclf.refit.training import Refit

pytestmark = [
    pytest.mark.usefixtures("no_report"),
    pytest.mark.filterwarnings("ignore::UserWarning"),
]

COMPACT = rsclf.BlendClassifier(members=("boosted-trees", "neural-net", "logistic"))
FEW_COLUMNS = ["spend", "plan", "label"]


def customers(n_rows, n_classes=2, seed=0):
    """A table with a column for each way in which the models treat one."""
    random = np.random.RandomState(seed)
    months, debt = random.randint(0, 14, n_rows), random.randn(n_rows)
    table = pd.DataFrame(
        {
            "months": months,
            "spend": months * 3 + random.randint(0, 6, n_rows) * (months > 0.0),
            "debt": debt,
            "overdraft": debt + 0.5 * random.randn(n_rows),
            # As floats, these would all be the same number.
            "meter": 2e9 + random.randint(0, 50, n_rows),
            "lines": random.choice([1.5, 4.0], n_rows),
            "plan": random.choice(["basic", "pro", "größer"], n_rows),
            "town": [f"town {at}" for at in random.randint(0, 40, n_rows)],
            "joined": pd.to_datetime(random.randint(-(10**8), 10**8, n_rows), unit="s"),
        }
    )
    score = debt + (table.meter - 2e9) / 15 + 3 * table.spend / (months + 1) / 2
    score += (table.plan == "pro") + table.town.str.len() + (table.joined.dt.month > 6)
    table["label"] = pd.qcut(score, n_classes, ["stay", "leave", "pause"][:n_classes]).astype(str)
    for name in ("debt", "lines", "plan", "town", "joined"):
        table[name] = table[name].mask(random.rand(n_rows) < 0.08)
    return table


def new_customers():
    rows = customers(200, seed=1).drop(columns="label")
    rows.loc[:9, ["plan", "town"]] = "unheard of"
    rows.loc[10:19, ["months", "spend", "meter"]] = np.nan
    rows.loc[20:29, "months"] *= -1
    rows.loc[25:34, "spend"] *= -1
    rows.loc[35:39, "lines"] = 3.0
    return rows


def fitted(table, method, **options):
    """Return the model, and its typed training rows."""
    table.to_csv("table.csv", index=False)
    options["target"] = "label"
    options |= {"dates": "joined"} if "joined" in table else {}
    run = rsclf.run_benchmark(
        datasets="table.csv", methods={"it": method}, splits="holdout", repeats=1, jobs=1, **options
    )
    refit = Refit(run, label="it")
    return refit.fit(), refit.dataset.X


def exported(model, rows):
    save_onnx(model, Path("model.onnx"), rows)
    onnx.checker.check_model("model.onnx")
    return onnxruntime.InferenceSession("model.onnx")


def run_on(session, rows):
    def cells(column):
        if column.dtype.kind == "M":
            return (column - pd.Timestamp(0)).dt.total_seconds().to_numpy()
        return (
            column.fillna("").to_numpy(object) if column.dtype == "str" else column.to_numpy(float)
        )

    return session.run(
        None, {one.name: cells(rows[one.name])[:, None] for one in session.get_inputs()}
    )


def assert_agrees(model, training, rows):
    session = exported(model, training)
    assert [len(output) for output in run_on(session, rows[:0])] == [0, 0]
    predicted, scores = run_on(session, rows)
    if hasattr(model, "predict_proba"):
        np.testing.assert_allclose(scores, model.predict_proba(rows), rtol=0, atol=1e-6)
    else:
        expected = model.decision_function(rows).reshape(len(rows), -1)
        np.testing.assert_allclose(scores, expected, rtol=1e-6, atol=1e-6)
    assert predicted.tolist() == list(map(str, model.predict(rows)))
    assert len(set(predicted)) > 1


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "method",
    [
        "logistic",
        {"use": "random-forest", "params": {"n_estimators": 10}},
        {"use": "gradient-boosting", "params": {"max_iter": 15}},
        COMPACT,
        {"use": "rm-invsig", "params": {"order": 3}},
        "glm",
    ],
    ids=["logistic", "forest", "boosting", "compact-blend", "rm-invsig", "glm"],
)
def test_gaps_new_levels_and_dates_give_the_models_answers(method, n_classes):
    model, training = fitted(customers(300, n_classes), method)
    assert_agrees(model, training, new_customers())


@pytest.mark.parametrize("columns", [["debt", "label"], ["plan", "label"], None])
@pytest.mark.parametrize("method", ["boosted-trees", "neural-net"])
def test_members_alone_and_tables_of_one_kind(method, columns):
    table = customers(200)
    model, training = fitted(table[columns or table.columns], method)
    assert_agrees(model, training, new_customers())


@pytest.mark.parametrize(
    ("method", "params"),
    [
        ("rm", {"order": 3}),
        ("rm2", {"order": 1}),
        ("fm-reg", {"order": 3}),
        ("fm-reg-bagging", {"order": 2, "n_bags": 2}),
        ("stretchy", {"order": 2}),
        ("lasso", {}),
        ("fp-invsig-3", {}),
        ("fp-invsig-l", {"alpha": 10.0}),
    ],
)
def test_each_polynomial_gives_scores_in_place_of_probabilities(method, params):
    table = customers(200, 3)[FEW_COLUMNS].assign(constant=0.3)
    model, training = fitted(table, {"use": method, "params": params})
    assert_agrees(model, training, new_customers().assign(constant=0.1 + 0.2))
    outputs = onnxruntime.InferenceSession("model.onnx").get_outputs()
    assert [output.name for output in outputs] == ["predicted", "scores"]


def test_trees_do_not_split_on_the_round_off_of_a_ratio():
    random = np.random.RandomState(0)
    minutes, rate = random.randint(1, 900, 400) / 10, random.choice([0.17, 0.19], 400)
    table = pd.DataFrame({"charge": (minutes * rate).round(3), "minutes": minutes})
    is_rounded_up = np.arctan2(table.charge, minutes) > np.arctan2(rate, 1)
    table["label"] = is_rounded_up | (rate > 0.18)
    model, training = fitted(table, "boosted-trees")
    assert_agrees(model, training, table)


def test_a_row_that_the_model_refuses_gets_no_class():
    method = {"use": "rm2", "params": {"order": 2}, "preprocessing": "none"}
    model, training = fitted(customers(100)[["spend", "months", "label"]], method)
    rows = pd.DataFrame({"spend": [3.0, np.nan], "months": [1.0, 1.0]})
    predicted, _ = run_on(exported(model, training), rows)
    assert predicted.tolist() == [model.predict(rows[:1])[0], ""]


def test_a_forest_whose_votes_equal_the_threshold_is_flagged():
    model, training = fitted(
        customers(200), {"use": "random-forest", "params": {"n_estimators": 30}}
    )
    model, rows = model.with_rule(RuleRequest(threshold=0.7)), new_customers()
    assert (model.predict_proba(rows)[:, model.rule.positive] == 0.7).any()
    assert_agrees(model, training, rows)


def test_the_file_follows_the_rule_and_holds_the_card():
    plain, training = fitted(customers(200, 3), "logistic", positive="leave")
    costs = {
        "stay": {"stay": 0, "leave": 1, "pause": 9},
        "leave": {"stay": 30, "leave": 0, "pause": 2},
        "pause": {"stay": 1, "leave": 5, "pause": 0},
    }
    rows = new_customers()
    for asked in (RuleRequest(threshold=0.9), RuleRequest(costs=TableCosts("costs", costs))):
        model = plain.with_rule(asked)
        assert (model.predict(rows) != plain.predict(rows)).any()
        assert_agrees(model, training, rows)
        proto = onnx.load("model.onnx")
        assert {node.domain for node in proto.graph.node} == {"", "ai.onnx.ml"}
        (card,) = proto.metadata_props
        assert (card.key, json.loads(card.value)["decision"]) == ("card", model.card.decision)


def test_levels_and_labels_are_spelt_as_in_the_users_file():
    table = customers(200)[FEW_COLUMNS]
    table = table.assign(label=table.label == "stay", zone=np.arange(200) % 3)
    model, training = fitted(table, LogisticRegression(), nominal="zone")
    rows = pd.DataFrame(
        {"spend": 20.0, "plan": [" pro", "NA", "", "basic"], "zone": ["1.0", "2", "", "7"]}
    )
    assert_agrees(model, training, rows.assign(spend=[1.0, 9, 20, 40]))


def test_a_step_that_has_drifted_from_its_export_writes_nothing(monkeypatch):
    model, training = fitted(customers(100)[["spend", "label"]], "logistic")
    # Only a gap shows this change, and the training rows have none.
    transform = Encoder.transform
    monkeypatch.setattr(Encoder, "transform", lambda self, X: transform(self, X.fillna(0)))
    with pytest.raises(RsclfError, match=r"not written.*probabilities differ.* in 1 of 102 rows"):
        save_onnx(model, Path("model.onnx"), training)
    assert not Path("model.onnx").exists()


def test_a_rule_that_has_drifted_from_its_export_writes_nothing(monkeypatch):
    model, training = fitted(customers(100)[["spend", "label"]], "logistic")
    monkeypatch.setattr(DecisionRule, "classes", lambda self, found: found.argmin(axis=-2))
    with pytest.raises(RsclfError, match="gives another class"):
        save_onnx(model.with_rule(RuleRequest(threshold=0.5)), Path("model.onnx"), training)


def test_only_known_classifiers_can_be_exported():
    class Mine(RandomForestClassifier):
        pass

    assert can_export(COMPACT)
    with_levels = HistGradientBoostingClassifier(categorical_features=[0])
    assert not any(map(can_export, [rsclf.BlendClassifier(), Mine(), with_levels]))


def computed(function, *columns):
    """Return a function's output for some inputs, and its graph as bytes."""
    graph, names = Graph(), ["a", "b"][: len(columns)]
    function(*(Tensor(graph, name) for name in names)).named("out")
    kind, tensor = STRING if columns[0].dtype == object else DOUBLE, helper.make_tensor_value_info
    inputs, output = [tensor(name, kind, None) for name in names], tensor("out", DOUBLE, None)
    content = helper.make_model_gen_version(
        helper.make_graph(graph.nodes, "test", inputs, [output], graph.constants),
        opset_imports=[helper.make_opsetid(*opset) for opset in OPSETS.items()],
    ).SerializeToString()
    session = onnxruntime.InferenceSession(content)
    return session.run(None, dict(zip(names, columns, strict=True)))[0], content


def test_a_hashed_lookup_equals_a_dictionarys_and_holds_no_key():
    known = ["", "ann@example.org", "Zoë Ñandú", "山田太郎", "two\nlines", "[^a]\\", "🙂"]
    known += [f"C{number:04}" for number in range(0, 10_000, 2)]
    codes = {key: code for code, key in enumerate(known)}
    others = [" ", "ann@example.org ", "ann@example.orgs" * 9, "Zoë Ñandù", "山田太", "🙂🙃"]
    others += [f"C{number:04}" for number in range(1, 10_000, 2)]
    cells = np.array(known + others, object)[:, None]
    found, content = computed(lambda text: hashed_lookup(text, codes, -1).cast(), cells)
    assert found.ravel().tolist() == [*codes.values(), *[-1] * len(others)]
    assert not any(key.encode() in content for key in known[1:20])


def test_the_month_of_every_day_in_eight_centuries():
    days = np.arange("1599-01-01", "2402-01-01", dtype="datetime64[D]")
    months = computed(_month, days.astype(float))[0] % 12
    np.testing.assert_array_equal(months, days.astype("datetime64[M]").astype(int) % 12)


def test_an_angle_is_numpys():
    values = [0, -0.0, np.nan, 1e150, 1e-30, *range(-20, 21), *np.random.RandomState(0).randn(100)]
    y, x = (grid.ravel() for grid in np.meshgrid(values, values))
    ours, numpys = computed(arctan2, y, x)[0], np.arctan2(y, x)
    np.testing.assert_allclose(ours, numpys, rtol=3e-15)
