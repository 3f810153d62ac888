"""Costs and thresholds, from the command line to the report, against scikit-learn by hand."""

import html
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import confusion_matrix, precision_score, recall_score
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier

import rsclf
from rsclf import load_run, run_benchmark
from rsclf.metrics import OutputKind
from tests.report.synthetic import make_run

COSTS = "miss=200,false-alarm=20,hit=20"
MATRIX = np.array([[0, 20], [200, 20]])
QUICK = {"folds": 3, "repeats": 2, "jobs": 1, "format": "csv"}
METHODS = ["logistic", "knn", "svm-rbf", "majority"]


def customers(n=450, seed=0):
    random = np.random.RandomState(seed)
    X = random.randn(n, 2)
    leaves = random.rand(n) < expit(2 * X[:, 0] - 1.8)
    return pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "left": np.where(leaves, "yes", "no")})


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A folder with a table, and its runs with costs and without."""
    folder = tmp_path_factory.mktemp("costs")
    customers().to_csv(folder / "churn.csv", index=False)
    options = {"datasets": [folder / "churn.csv"], "methods": METHODS, "leaderboard": True}
    run_benchmark(**options, **QUICK, metric="roc-auc", out=folder / "plain")
    run_benchmark(**options, **QUICK, metric="auto", costs=COSTS, out=folder / "priced")
    return folder


@pytest.fixture
def runs(made):
    shutil.copytree(made, ".", dirs_exist_ok=True)


def held_out(run="plain", method="logistic"):
    frame = load_run(run).predictions("churn", method)
    return frame.assign(y=(frame["true"] == "yes").astype(int), p=frame["p:yes"])


def words(result):
    assert result.exit_code == 0, result.output
    return " ".join(result.stdout.split())


def test_the_cost_is_that_of_cutting_where_the_costs_say(runs):
    rows, summary = held_out("priced"), load_run("priced").summary.set_index("method")
    assert set(summary["metric"]) == {"cost"}
    by_hand = MATRIX[rows.y, (rows.p >= 0.1).astype(int)].mean()
    assert summary.loc["logistic", "mean"] == pytest.approx(by_hand, abs=1e-6)
    assert summary.loc["majority", "mean"] == 20
    assert np.isnan(summary.loc["svm-rbf", "mean"])


def test_costs_add_a_metric_and_change_no_other(runs):
    assert Path("priced/folds.csv").read_bytes() == Path("plain/folds.csv").read_bytes()
    for name in ("metrics.csv", "fold_metrics.csv"):
        assert "cost" not in Path("plain", name).read_text()
    priced, plain = (load_run(name).metrics for name in ("priced", "plain"))
    assert priced[priced.metric != "cost"].reset_index(drop=True).equals(plain)


def test_a_report_with_costs_equals_a_run_with_them_and_changes_no_stored_file(cli, runs):
    stored = {path: path.read_bytes() for path in Path("plain").glob("*.*") if path.name[0] != "."}
    text = words(cli("report", "plain", "--costs", COSTS, "--format", "csv"))
    assert all(path.read_bytes() == content for path, content in stored.items())
    for table in ("results", "tests", "decisions", "cutoffs"):
        assert Path(f"plain/tables/{table}.csv").read_text() == (
            Path(f"priced/tables/{table}.csv").read_text()
        )
    assert "No cost, because the method gives no probabilities" in text
    method = re.search(r'With (\S+) on churn, predict "yes" when .* at least 0\.1 ', text)[1]
    rows = held_out(method=method)
    saved = pd.Series(20 - MATRIX[rows.y, (rows.p >= 0.1).astype(int)]).groupby(rows.row).mean()
    said = re.search(r"saving is (\S+) for each 1,000 rows \(95% .*?: (\S+) to (\S+)\)", text)
    margin = 1.965 * saved.sem()
    expected = 1000 * (saved.mean() + np.array([0, -margin, margin]))
    assert [float(n.replace(",", "")) for n in said.groups()] == pytest.approx(expected, abs=1)


def test_the_table_of_thresholds_equals_scikit_learns(runs):
    table = pd.read_csv("priced/tables/cutoffs.csv")
    assert ",".join(table) == "dataset,method,threshold,flagged,precision,recall,cost"
    assert list(pd.read_csv("plain/tables/cutoffs.csv")) == list(table)[:-1]
    assert set(table.method) == {"logistic", "knn"}
    rows = held_out()
    for line in table[table.method == "logistic"].iloc[::14].itertuples():
        flagged = (rows.p >= line.threshold).astype(int)
        expected = [
            flagged.mean(),
            precision_score(rows.y, flagged, zero_division=np.nan),
            recall_score(rows.y, flagged),
            MATRIX[rows.y, flagged].mean(),
        ]
        assert line[4:] == pytest.approx(expected, abs=1e-6, nan_ok=True)


def test_a_threshold_decides_the_confusion_matrix(cli, runs):
    text = words(cli("report", "plain", "--threshold", "0.237", "--format", "csv"))
    rows = held_out(method=re.search(r"With (\S+) on churn, .* at least 0\.237\.", text)[1])
    shown = pd.read_csv("plain/tables/confusion.csv").iloc[:, 2:4]
    assert shown.to_numpy().tolist() == confusion_matrix(rows.y, rows.p >= 0.237).tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--precision", "80"], "For 80%, give 0.8"),
        (["--recall", "0"], "not between 0 and 1"),
        (["--threshold", "nan"], "not between 0 and 1"),
        (["--threshold", "0.2", "--costs", COSTS], "Keep one"),
        (["--metric", "cost"], "made without costs"),
    ],
)
def test_a_bad_rule_leaves_the_report_as_it_was(cli, runs, options, message):
    before = Path("plain/tables/leaderboard.csv").read_bytes()
    result = cli("report", "plain", *options)
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert Path("plain/tables/leaderboard.csv").read_bytes() == before


def test_a_run_without_its_scores_says_what_it_lacks(cli, runs):
    Path("priced/scores.npz").unlink()
    assert cli("report", "priced", "--format", "csv").exit_code == 0
    for rule in (["--costs", "miss=2,false-alarm=1"], ["--recall", "0.9"]):
        result = cli("report", "priced", *rule)
        assert (result.exit_code, "keep_scores: true" in result.stderr) == (2, True)


def test_predictions_from_a_file_have_a_cost(cli, runs):
    held_out().drop(columns=["y", "p"]).to_csv("theirs.csv", index=False)
    methods = {"theirs": {"predictions": "theirs.csv"}}
    run_benchmark(datasets=["churn.csv"], methods=methods, **QUICK, out="later")
    costs = {"miss": 200, "false-alarm": 20, "hit": 20}
    run = run_benchmark(datasets=["churn.csv"], methods=methods, **QUICK, costs=costs, out="now")
    cost = load_run("priced").summary.set_index("method").loc["logistic", "mean"]
    assert run.metrics.set_index("metric").loc["cost", "mean"] == cost
    assert f"{cost:.4f}" in words(cli("report", "later", "--costs", COSTS, "--format", "csv"))


def test_other_costs_are_not_taken_from_the_saved_results(cli, runs):
    def cost(costs):
        options = {"datasets": ["churn.csv"], "methods": "majority", "metric": "cost", **QUICK}
        return run_benchmark(**options, costs=costs, out="again").summary["mean"].item()

    assert (cost(COSTS), cost("miss=200,false-alarm=10,hit=10")) == (20, 10)
    result = cli("bench", "-d", "churn.csv", "-m", "majority", "--metric", "cost")
    assert (result.exit_code, "Add --costs" in result.stderr) == (2, True)


def test_tuning_for_cost_equals_grid_search():
    frame, grid = customers(240), {"n_neighbors": [3, 9, 27, 81]}
    frame.to_csv("churn.csv", index=False)
    knn = {"use": "knn", "grid": grid, "preprocessing": "none"}
    options = {**QUICK, "repeats": 1, "folds": 4, "metric": "cost", "costs": COSTS}
    run = run_benchmark(datasets=["churn.csv"], methods={"knn": knn}, **options)
    X, y = frame[["a", "b"]].to_numpy(), (frame["left"] == "yes").to_numpy(int)

    def saving(model, X, y):
        return -MATRIX[y, (model.predict_proba(X)[:, 1] >= 0.1).astype(int)].mean()

    splits = run.splits("churn")
    for (train, test), chosen in zip(splits, run.folds["params"], strict=True):
        inner = [(np.setdiff1d(train, other), other) for _, other in splits if other[0] != test[0]]
        search = GridSearchCV(KNeighborsClassifier(), grid, scoring=saving, cv=inner, refit=False)
        assert json.loads(chosen) == search.fit(X, y).best_params_


def test_many_classes_take_a_file_that_lies_beside_the_config(cli):
    matrix = np.array([[0, 1, 1], [1, 0, 1], [5, 40, 0]])
    names = ["setosa", "versicolor", "virginica"]
    Path("lab").mkdir()
    pd.DataFrame(matrix, names, names).iloc[::-1].to_csv("lab/costs.csv")
    Path("lab/c.yaml").write_text("costs: costs.csv\nrepeats: 1\nformat: csv\n")
    text = words(cli("compare", "iris", "-m", "logistic", "--config", "lab/c.yaml", "--out", "r"))
    rows = load_run("r").predictions("iris", "logistic")
    decided = (rows.filter(like="p:").to_numpy() @ matrix).argmin(axis=1)
    cost = matrix[rows["true"].map(names.index), decided].mean()
    assert f"its cost is {cost:.4f}" in text
    assert 'treat everyone alike is to predict "virginica", which costs 667' in text
    for rule in (["--threshold", "0.3"], ["--costs", COSTS]):
        result = cli("report", "r", *rule)
        assert (result.exit_code, "--positive CLASS" in result.stderr) == (2, True)


def test_a_releases_run_takes_a_rule(cli):
    shutil.copytree(Path(__file__).parents[1] / "runs", "stored")
    names = ["setosa", "versicolor", "virginica"]
    pd.DataFrame(1 - np.eye(3), names, names).to_csv("costs.csv")
    words(cli("report", "stored/version_2", "--costs", "costs.csv", "--format", "csv"))
    # If every mistake costs 1, the cost is the share of mistakes.
    cost = pd.read_csv("stored/version_2/tables/results.csv")["logistic"].item()
    accuracy = load_run("stored/version_2").metrics.set_index(["method", "metric"])["mean"]
    assert cost == pytest.approx(1 - accuracy["logistic", "accuracy"], abs=1e-4)
    result = cli("report", "stored/version_1", "--costs", COSTS)
    assert (result.exit_code, "format version 1" in result.stderr) == (2, True)


def test_the_gate_allows_a_few_mistakes_whatever_the_currency(cli):
    def check(wrong, price, *options, new_price=None):
        for name, n, each in ("old", 50, price), ("new", wrong, new_price or price):
            fields = {"rows": 2000, "repeats": 1, "costs": ((0, each), (each, 0))}
            settings = {"datasets": {"x": fields}, "answers": {"a": OutputKind.PROBABILITIES}}
            make_run(Path(name), {"x": {"a": n}}, metric="cost", **settings)
        return cli("check", "new", "--baseline", "old", *options)

    for price in (0.1, 5000):
        assert [check(wrong, price, "--metric", "cost").exit_code for wrong in (52, 54)] == [0, 1]
    assert check(54, 5000, "--tolerance", "10", "--metric", "cost").exit_code == 0
    assert check(55, 5000, "--tolerance", "10").exit_code == 1
    assert check(50, 5000, "--tolerance", "10", "--metric", "accuracy").exit_code == 2
    cheaper = check(50, 5000, new_price=1)
    assert (cheaper.exit_code, "The costs of x changed" in cheaper.stdout) == (1, True)
    assert check(50, 1, "--metric", "accuracy", new_price=5000).stdout.count("worse") == 1


PROBE = """<script>
const input = document.querySelector(".slider input");
const shown = () => [...document.querySelectorAll(".slider output")].map((one) => one.textContent);
const first = shown();
const steps = Array.from({ length: Number(input.max) + 1 }, (_, at) => {
  input.value = at;
  input.dispatchEvent(new Event("input"));
  return shown();
});
const texts = (row) => [...row.cells].map((cell) => cell.textContent || "n/a");
document.body.textContent = JSON.stringify({
  first,
  steps,
  isVisible: input.offsetWidth > 0,
  table: [...document.getElementById("thresholds").tBodies[0].rows].map(texts),
});
</script>"""


def test_the_slider_agrees_with_the_table_in_a_browser(cli, runs, browser):
    words(cli("report", "priced", "--format", "html,csv", "--digits", "6"))
    source, page = Path("priced/report.html").read_text(encoding="utf-8"), Path("page.html")
    # Without scripts the slider stays hidden, and the table says it all.
    assert re.search(r'<div class="slider" [^>]* hidden>', source)
    page.write_text(source + PROBE, encoding="utf-8")
    body = re.search(r"<body>(.*)</body>", browser(page.resolve()), re.DOTALL)[1]
    seen = json.loads(html.unescape(body))

    assert seen["isVisible"]
    assert seen["first"][0] == "0.1"
    assert len(seen["table"]) > 10
    assert all(row in [step[:5] for step in seen["steps"]] for row in seen["table"])
    method = re.search(r"Thresholds for (\S+) on", source)[1]
    table = pd.read_csv("priced/tables/cutoffs.csv", dtype=str).fillna("n/a")
    assert [step[:5] for step in seen["steps"]] == (
        table[table.method == method].iloc[:, 2:].to_numpy().tolist()
    )
    rows = held_out(method=method)
    for step in seen["steps"][::10]:
        counts = confusion_matrix(rows.y, rows.p >= float(step[0]))[::-1, ::-1]
        assert step[-4:] == [f"{n:,}" for n in counts.ravel()]


def test_a_threshold_follows_held_out_rows_where_the_probabilities_are_off(cli):
    random = np.random.RandomState(0)
    x = random.normal(size=1500)
    labels = np.where(1.5 * x - 3 + random.logistic(size=1500) > 0, "yes", "no")
    methods = {
        "plain": "logistic",
        "weighted": {"use": "logistic", "params": {"class_weight": "balanced"}},
    }
    options = {"costs": "miss=10,false-alarm=1", "repeats": 1, "format": "csv"}
    run = rsclf.compare(pd.DataFrame({"x": x, "y": labels}), methods=methods, **options)
    plain, weighted = (run.save(f"{name}.rsclf", method=name).card for name in methods)
    assert plain.rule.threshold == pytest.approx(1 / 11)
    assert 0.3 < weighted.rule.threshold < 0.7
    assert weighted.expected["cost"] == pytest.approx(plain.expected["cost"], rel=0.1)
    alone = rsclf.compare(
        pd.DataFrame({"x": x, "y": labels}), methods={"w": methods["weighted"]}, **options
    )
    said = (
        words(cli("report", alone.path, "--format", "md")) + (alone.path / "report.md").read_text()
    )
    assert "With the threshold below, it costs less" in said


def test_a_slices_cost_is_judged_against_using_no_model_there(no_report):
    """Most monthly customers leave, so they cost most, but only there does the model help."""
    random = np.random.RandomState(0)
    x, is_monthly = random.normal(size=2000), np.arange(2000) % 2 == 0
    has_left = np.where(
        is_monthly, 4 * x + random.logistic(size=2000) > 0, random.rand(2000) < 0.02
    )
    plan = np.where(is_monthly, "monthly", "yearly")
    table = pd.DataFrame({"plan": plan, "x": x, "y": np.where(has_left, "yes", "no")})
    options = {"costs": "miss=200,false-alarm=20,hit=20", "repeats": 1, "format": "csv"}
    run = rsclf.compare(table, methods="logistic", **options)
    monthly, yearly = run.explain(by="plan")._record.slices
    assert monthly.score > yearly.score
    assert (monthly.verdict, monthly.without_model) == ("better", pytest.approx(20))
    assert yearly.without_model == pytest.approx(200 * has_left[~is_monthly].mean())
    assert yearly.verdict != "better"
