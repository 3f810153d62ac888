import json
import shutil
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import binomtest, spearmanr
from sklearn.compose import make_column_transformer
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import rsclf
from rsclf.explain import explanation, fold_models, importance, slices
from rsclf.explain.columns import ColumnValues, overlaps
from rsclf.refit.training import Refit
from rsclf.support.split import Split

QUICK = {"repeats": 1, "folds": 3, "jobs": 1, "format": "csv"}


def customers(n_rows=900):
    """Price and plan decide who leaves, except in the west, where it is the toss of a coin."""
    random = np.random.RandomState(0)
    price, plan = random.uniform(10, 90, n_rows).round(2), random.choice(["day", "year"], n_rows)
    region = random.choice(["east", "north", "west", "isle"], n_rows, p=[0.39, 0.39, 0.21, 0.01])
    logit = np.where(region == "west", 0, (price - 55) / 6 + 3 * (plan == "day") - 2)
    columns = {"noise": random.randn(n_rows), "plan": plan, "price": price, "region": region}
    left = np.where(random.rand(n_rows) < expit(logit), "left", "stayed")
    return pd.DataFrame(columns).assign(left=left)


def run_on(table, methods="logistic", **options):
    table.to_csv("table.csv", index=False)
    options = {**QUICK, "metric": "roc-auc", "out": "run", **options}
    return rsclf.run_benchmark(datasets="table.csv", methods=methods, **options)


def test_the_command_finds_the_true_causes_and_the_weak_slice(cli):
    run_on(customers(), ["majority", "logistic"], drop="region")
    result = cli("explain", "run", "--by", "region,price")
    printed = " ".join(result.stdout.split())
    assert printed.count("not cause") == 1
    assert 'worse where region is "west" than' in printed
    assert "4 of 4 steps done" in result.stderr

    found = pd.read_csv("run/tables/importance.csv")
    assert list(found) == ["dataset", "method", "column", "loss", "std"]
    assert found.column.tolist() == ["price", "plan", "noise"]
    assert set(found.method) == {"logistic"}
    assert found.loss[1] > found["std"][1] > abs(found.loss[2])

    by = pd.read_csv("run/tables/slices.csv")
    assert ",".join(by) == "dataset,method,column,value,rows,metric,score,low,high"
    assert by.rows[by.column == "price"].tolist() == [225] * 4
    west = by.set_index("value").loc["west"]
    predictions = rsclf.load_run("run").predictions("table", "logistic")
    own = predictions[customers().region[predictions.row].to_numpy() == "west"]
    assert west.score == pytest.approx(roc_auc_score(own.true == "left", own["p:left"]), abs=1e-6)
    # Where the labels are random, the AUC has the standard error of Mann and Whitney's statistic.
    error = np.sqrt((west.rows + 1) / 12 / own.true.value_counts().prod())
    assert west.high - west.low == pytest.approx(2 * 1.96 * error, rel=0.15)


def test_importances_and_effects_agree_with_scikit_learns():
    table = customers()
    X, y = table.drop(columns="left"), table.left
    coding = make_column_transformer(
        (OneHotEncoder(), ["plan", "region"]), remainder=StandardScaler()
    )
    model = make_pipeline(coding, LogisticRegression())
    run = run_on(table, {"ours": {"use": model, "preprocessing": "raw"}}, metric="log-loss")
    found = run.explain()
    prices = found.effects[found.effects.column == "price"]
    # A value is shown rounded, since it is one row's.
    exact = np.quantile(X.price, np.linspace(0.05, 0.95, 10), method="nearest")
    np.testing.assert_allclose(prices.value.astype(float), exact, rtol=0.05)
    grid, theirs, curves = {"price": exact}, [], []
    for train, test in run.splits("table"):
        model.fit(X.iloc[train], y[train])
        options = {"scoring": "neg_log_loss", "n_repeats": 6, "random_state": 0}
        theirs.append(permutation_importance(model, X.iloc[test], y[test], **options).importances)
        curves.append(
            partial_dependence(model, X.iloc[test], ["price"], custom_values=grid).average
        )
    ours, theirs = found.importance.set_index("column").loc[list(X)], np.hstack(theirs)
    # The shuffles differ, so the means can differ by a few of their standard errors.
    assert (abs(ours.loss - theirs.mean(axis=1)) <= theirs.std(axis=1)).all()
    np.testing.assert_allclose(ours["std"][1:3], theirs.std(axis=1)[1:3], rtol=0.6)
    assert set(prices["class"]) == {"left"}
    np.testing.assert_allclose(prices.prediction, 1 - np.mean(curves, axis=0)[0], atol=1e-9)


def test_an_explanation_survives_a_report_and_goes_with_its_run(cli):
    run_on(customers(200), ["logistic", "svm-rbf"])
    cli("explain", "run", "-m", "logistic", "--by", "plan")
    assert 'share predicted as "left"' in cli("explain", "run", "-m", "svm-rbf").stdout
    Path("run/tables/importance.csv").unlink()
    cli("report", "run", "--format", "csv,md")
    assert set(pd.read_csv("run/tables/importance.csv").method) == {"logistic", "svm-rbf"}
    assert Path("run/report.md").read_text(encoding="utf-8").count("not cause") == 1
    assert Path("run/figures/effects-2.png").exists()

    shutil.copy("run/explanations.json", "old.json")
    run_on(customers(150))
    left_over = [*Path("run").glob("**/importance*"), *Path("run").glob("**/slices*")]
    assert [*left_over, *Path("run").glob("explanations*")] == []
    # An earlier release would write a new run and leave the file behind.
    shutil.copy("old.json", "run/explanations.json")
    cli("report", "run", "--format", "csv")
    assert not Path("run/tables/importance.csv").exists()


def test_a_tuned_method_gets_the_settings_that_each_fold_chose(monkeypatch):
    tuned = {"use": KNeighborsClassifier(), "grid": {"n_neighbors": [1, 25]}}
    run, used = run_on(customers(150), {"knn": tuned}), []
    fit = KNeighborsClassifier.fit
    monkeypatch.setattr(
        KNeighborsClassifier,
        "fit",
        lambda self, X, y: used.append(self.n_neighbors) or fit(self, X, y),
    )
    run.explain()
    assert used == [json.loads(params)["n_neighbors"] for params in run.folds.params] == [25] * 3


def test_text_dates_units_and_costs_are_in_the_users_terms():
    random = np.random.RandomState(0)
    days, is_angry, price = random.randint(700, size=400), random.rand(400) < 0.5, random.rand(400)
    words = np.where(is_angry, "awful service", "lovely staff")
    table = pd.DataFrame(
        {
            "note": [f"{text} {random.randint(10**6)}" for text in words],
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"),
            "price": [f"${100 * value:.0f}" for value in price],
            "noise": random.randn(400),
            "left": is_angry + days / 400 + 1.5 * price > 2.3,
        }
    )
    run = run_on(table, text="note", dates="joined", costs="miss=50,false-alarm=20", metric="cost")
    found = run.explain(by="joined")
    assert set(found.importance.column[:3]) == {"note", "joined", "price"}
    assert found.importance.loss[2] > 1
    values = found.effects.groupby("column").value.first()
    assert "note" not in values
    assert values["joined"].startswith("2020-0")
    assert values["price"].startswith("$")
    assert found.slices.value.str.fullmatch(r"202\d-..-.. to 202\d-..-..").sum() == 4
    cost = np.average(found.slices.score, weights=found.slices.rows)
    assert cost == pytest.approx(run.summary["mean"][0], abs=1e-5)


def test_by_takes_the_groups_and_columns_that_a_sampled_run_left_out():
    table = customers(300).assign(shop=np.arange(300) // 10, day=pd.date_range("2020", periods=300))
    run = run_on(table, target="left", groups="shop", drop="region", sample=200, metric="accuracy")
    found = run.explain(by=["shop", "region", "day"]).slices
    assert found.groupby("column").rows.sum().tolist() == [200] * 3
    shops = found.value[found.column == "shop"].astype(int)
    table["region"] = table.region.replace("isle", "(1 rare or private value)")
    regions = found[found.column == "region"].set_index("value").rows
    assert regions.to_dict() == table.region[table.shop.isin(shops)].value_counts().to_dict()


def test_a_wide_table_is_screened_and_its_causes_survive(monkeypatch):
    monkeypatch.setattr(importance, "MOST_COLUMNS", 10)
    X = pd.DataFrame(np.random.RandomState(0).randn(300, 120)).add_prefix("x")
    lasso = LogisticRegression(C=0.1, l1_ratio=1, solver="liblinear")
    found = run_on(X.assign(y=X.x7 - X.x99 > 0), {"lasso": lasso}).explain()
    assert set(found.importance.column[:2]) == {"x7", "x99"}
    assert "Of the 120 columns, only the 10" in " ".join(repr(found).split())


@pytest.mark.parametrize(("n_rows", "n_columns"), [(10**7, 20), (10**5, 5000), (200, 20_000)])
def test_the_work_is_bounded(n_rows, n_columns):
    tests = np.array_split(np.arange(n_rows), 10)
    effort = importance.plan_effort([Split(n_rows, (test,)) for test in tests], n_columns)
    assert len(effort.splits) * effort.rows * effort.shuffles * min(n_columns, 100) <= 300_000


def test_leave_one_out_still_finds_the_cause():
    run = run_on(customers(40)[["noise", "price", "left"]], folds=40, metric="accuracy")
    assert run.explain().importance.set_index("column").loss["price"] > 0.1


def test_small_slices_have_wide_intervals_and_are_not_ranked_on_noise(monkeypatch):
    monkeypatch.setattr(slices, "_DRAWS", 300)
    table = customers(600).query("region != 'west'")
    shops = np.random.RandomState(1).geometric(0.15, len(table))
    table.insert(0, "shop", [f"s{number}" for number in shops])
    found = run_on(table, drop="shop", metric="accuracy").explain(by="shop")
    assert "No value stands out" in repr(found)
    for one in found.slices[found.slices.rows >= 5].itertuples():
        wilson = binomtest(round(one.score * one.rows), one.rows).proportion_ci(method="wilson")
        assert (one.low, one.high) == pytest.approx(wilson, abs=1.2 / one.rows + 0.01)


def test_a_slice_without_the_class_that_the_metric_needs_has_no_score():
    found = run_on(customers(200), metric="recall").explain(by="left")
    assert found.slices.score.isna().tolist() == [False, True]


def test_repeats_and_groups_do_not_narrow_an_interval_as_new_rows_would():
    def width(table, **options):
        found = run_on(table, target="left", metric="accuracy", **options).explain(by="plan").slices
        return (found.high - found.low).mean()

    table = customers(150)
    copies = pd.concat([table.assign(person=table.index)] * 4)
    assert width(table, repeats=4) == pytest.approx(width(table), rel=0.25)
    assert width(copies, groups="person") == pytest.approx(width(table), rel=0.25)


def test_columns_that_say_the_same_are_named():
    random = np.random.RandomState(0)
    size, other = random.randn(2, 500)
    loose = size + random.randn(500)
    cells = {
        "size": size,
        "weight": np.exp(size + 0.2 * other),
        "band": pd.qcut(size, 4).astype(str),
        "loose": loose,
        "name": np.arange(500).astype(str),
        "constant": np.ones(500),
    }
    found = overlaps(
        [ColumnValues.of(name, pd.Series(one)) for name, one in cells.items()], range(6)
    )
    assert 0.6 < spearmanr(size, loose).statistic < 0.8
    assert list(map(len, found.values())) == [2, 2, 2, 0, 0, 0]
    assert set(found[0]) == {"weight", "band"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--by", "prise"], 'no column "prise", which --by names. Did you mean "price"'),
        (
            ["-m", "svm-rbf"],
            "has no log loss to explain, because the method gives no probabilities",
        ),
        (["-m", "forest"], '"forest"'),
    ],
)
def test_a_mistake_is_named_before_anything_is_fitted(cli, arguments, message):
    run_on(customers(60), ["logistic", "svm-rbf"], metric="log-loss")
    result = cli("explain", "run", *arguments)
    assert (result.exit_code, "Explaining" in result.stderr) == (2, False)
    assert message in " ".join(result.stderr.split())


def test_a_notebook_shows_the_plots_of_several_classes():
    table = rsclf.load_dataset("iris")
    frame = table.X.assign(species=table.y)
    frame.iloc[::10, 3] = np.nan
    found = rsclf.compare(frame, methods="logistic", **QUICK).explain()
    assert found.effects["class"].nunique() == 3
    assert "(missing)" in set(found.effects.value)
    assert found._repr_html_().count("<img") == 2


def test_a_negative_value_stays_a_number_in_the_files():
    random = np.random.RandomState(0)
    x = random.randint(-2, 2, 200)
    run = run_on(pd.DataFrame({"x": x, "y": x + random.normal(size=200) > 0}))
    run.explain(by="x")
    for name in ("effects", "slices"):
        assert pd.read_csv(run.path / "tables" / f"{name}.csv").value.tolist() == [-2, -1, 0, 1]


def test_the_answers_do_not_depend_on_the_number_of_processes(monkeypatch):
    run, started = run_on(customers(300), "random-forest"), []
    helpers = explanation.Helpers
    monkeypatch.setattr(explanation, "Helpers", lambda n: started.append(n) or helpers(n))
    monkeypatch.setattr(explanation, "_SECONDS_WORTH_HELPERS", 0)
    found = []
    for cores in (1, 2):
        monkeypatch.setattr(explanation, "cpu_count", lambda cores=cores: cores)
        found.append(run.explain())
    assert started == [0, 1]
    assert found[0].importance.equals(found[1].importance)
    assert found[0].effects.equals(found[1].effects)


@pytest.mark.parametrize("batch_values", [50, 2**20])
@pytest.mark.parametrize("names", [["noise", "price"], ["noise", "price", "plan", "region"]])
def test_predicting_each_altered_row_once_equals_predicting_every_copy(
    monkeypatch, batch_values, names
):
    monkeypatch.setattr(fold_models, "_BATCH_VALUES", batch_values)
    table = customers(120).round(0)
    table.loc[::7, names[2:]] = None
    run = run_on(table[[*names, "left"]])
    (model,) = fold_models.fold_models(run, Refit(run).result, run.require_truth("table")[1][:1])
    rows, random = model.split.test, np.random.RandomState(0)
    donors = np.array([random.permutation(rows) for _ in range(3)])
    choices = [*([at] for at in range(len(names))), [0, 1]]
    changes = [fold_models.Alteration(columns, donors) for columns in choices]
    plain, altered = model.predict_altered(rows, changes)
    assert plain.scores == pytest.approx(model.predict(rows).scores)
    for (columns, givers), found in zip(product(choices, donors), altered, strict=True):
        copy = pd.DataFrame(model.table).take(rows)
        for at in columns:
            copy.isetitem(at, pd.DataFrame(model.table).iloc[givers, at].array)
        copy = copy.to_numpy() if isinstance(model.table, np.ndarray) else copy
        assert found.scores == pytest.approx(model.pipeline.predict_proba(copy).T)
