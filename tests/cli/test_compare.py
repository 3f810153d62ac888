import json
from pathlib import Path

import pandas as pd
import pytest

import rsclf
from rsclf.api import checked_plan
from rsclf.planning.request import compare_request, make_request
from rsclf.runs.run import Run
from tests.helpers import blobs, write_table

DEFAULT_METHODS = compare_request("iris").config.methods


def plan_for(path, *methods, **options):
    return checked_plan(compare_request([str(path)], methods or None, options))


def write_numbers(path, n_rows, n_columns):
    X, y = blobs(n_rows, n_columns, 2)
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_parquet(path)
    return path


@pytest.fixture
def churn(tmp_path):
    table = pd.read_csv(write_table(tmp_path / "churn.csv", n_rows=90))
    table.insert(0, "customer id", [f"c{at}" for at in table.index])
    table.to_csv(tmp_path / "churn.csv", index=False)
    return tmp_path / "churn.csv"


def test_from_a_table_to_a_leaderboard_and_the_command_that_it_gives(cli, churn):
    result = cli("compare", "churn.csv", "--repeats", 1, "--folds", 3, "--format", "html")
    assert result.exit_code == 0
    assert "pass --keep 'customer id'" in result.stderr
    run, lines = rsclf.load_run("results/compare-churn"), result.stdout.splitlines()
    assert set(run.summary.metric) == {"roc-auc"}
    named = [line.split()[0] for line in lines if line.split(" ")[0] in DEFAULT_METHODS]
    listed = named[: len(DEFAULT_METHODS)]  # the notes under the table name some again
    assert listed == run.summary.sort_values("mean", ascending=False).method.tolist()
    assert max(map(len, lines)) <= 100
    assert lines[-1] == "Report: results/compare-churn/report.html"
    command = lines[-2].replace("NEW.csv", "churn.csv").split()[2:]
    assert f"Fitting {listed[0]} on churn" in cli(*command).stderr
    assert len(pd.read_csv("predictions.csv")) == 90


def test_an_id_can_be_kept(churn):
    assert plan_for(churn).records[0].features == 4
    assert plan_for(churn, keep=["customer id"]).records[0].features == 5
    with pytest.raises(rsclf.RsclfError, match='Did you mean "customer id"'):
        plan_for(churn, keep=["customerid"])


@pytest.mark.parametrize(
    ("shape", "options", "expected"),
    [
        ((200, 4), {}, (5, 5)),
        ((3000, 4), {}, (2, 5)),
        ((200, 2000), {}, (1, 5)),
        ((4, 2), {}, (1, 4)),
        ((3000, 4), {"repeats": 3, "folds": 2}, (3, 2)),
    ],
)
def test_repeats_and_folds_follow_the_size(tmp_path, shape, options, expected):
    (record,) = plan_for(write_numbers(tmp_path / "t.parquet", *shape), "knn", **options).records
    assert (record.repeats, record.folds) == expected


def test_a_slow_default_is_left_out_on_any_machine_unless_it_is_named(tmp_path):
    path = write_numbers(tmp_path / "big.parquet", 60_000, 3)
    for jobs in (1, 64):
        plan = plan_for(path, jobs=jobs)
        assert list(plan.records[0].left_out_methods) == ["svm-rbf"]
        assert len(plan.results) == len(DEFAULT_METHODS) - 1
    assert [cell.method.label for cell in plan_for(path, "svm-rbf").results] == ["svm-rbf"]


def test_leave_one_out_ranks_by_balanced_accuracy(cli, tmp_path, no_report):
    write_table(tmp_path / "few.csv", n_rows=12)
    assert cli("compare", "few.csv", "-m", "majority,glm", "--folds", 12).exit_code == 0
    run = rsclf.load_run("results/compare-few")
    assert set(run.summary.metric) == {"balanced-accuracy"}
    assert "roc-auc" not in set(run.metrics.metric)


def test_a_dry_run_prints_the_plan_and_writes_nothing(cli, tmp_path):
    write_numbers(tmp_path / "big.parquet", 20_000, 20)
    result = cli("bench", "-d", "big.parquet", "--dry-run")
    assert result.exit_code == 0
    (row,) = (line for line in result.stdout.splitlines() if line.startswith("fp-invsig-l  "))
    assert row.endswith(" GB")
    assert [path.name for path in tmp_path.iterdir()] == ["big.parquet"]


def test_a_run_in_fewer_formats_leaves_no_report_of_the_run_before(cli):
    arguments = ["bench", "-m", "glm", "--repeats", 1, "--out", "out", "--format"]
    cli(*arguments, "md", "-d", "wine")
    assert Path("out/report.md").exists()
    assert cli(*arguments, "csv", "-d", "iris").stdout.endswith("Report: out/tables\n")
    stored = {"run.json", "predictions.npz", "scores.npz"}
    others = [p for p in Path("out").glob("[!.]*") if p.is_file() and p.name not in stored]
    assert {path.suffix for path in [*others, *Path("out").glob("[!.]*/*")]} == {".csv"}
    assert "format" not in json.loads(Path("out/run.json").read_text())["config"]
    assert 'no format "pdf"' in cli(*arguments, "pdf", "-d", "iris").stderr


@pytest.mark.parametrize(
    ("file", "folder"), [("sales.2024.csv", "compare-sales-2024"), ("a b.tsv.gz", "compare-a-b")]
)
def test_the_run_folder_keeps_all_of_a_name_but_its_ending(file, folder):
    assert compare_request([file]).out == Path("results", folder)


def test_an_id_can_be_kept_by_its_position(churn):
    assert plan_for(churn, keep=["1"]).records[0].features == 5


def test_methods_without_scores_are_ranked_by_balanced_accuracy(churn):
    plan = plan_for(churn, "tests.models:Centroid")
    assert plan.request.config.metric == "balanced-accuracy"
    assert plan_for(churn, "tests.models:Centroid", "glm").request.config.metric == "roc-auc"


def test_forward_folds_fit_a_tiny_table(tmp_path):
    path = write_numbers(tmp_path / "t.parquet", 5, 2)
    assert plan_for(path, "majority", splits="forward").records[0].folds == 4


def test_a_config_replaces_the_defaults_and_a_flag_wins_over_it(cli, churn, no_report):
    Path("mine.yaml").write_text(
        "target: left\nfolds: 4\nrepeats: 2\nmethods:\n  near: {use: knn, params: {n_neighbors: 3}}"
    )
    assert cli("compare", "churn.csv", "--config", "mine.yaml", "--folds", 3).exit_code == 0
    run = Run(Path("results/compare-churn"))
    record = run.datasets["churn"]
    assert (record.repeats, record.folds, record.columns.roles["customer id"]) == (2, 3, "id")
    assert (list(run.methods), run.manifest.metric) == (["near"], "roc-auc")
    assert run.manifest.leaderboard
    assert not run.manifest.config["skip_costly"]


def test_compare_needs_a_data_set_of_its_own_or_from_its_config(cli, churn):
    assert "no data set to compare on" in cli("compare").stderr
    request = compare_request(None, config={"datasets": ["churn.csv"]})
    assert request.out == Path("results/compare-churn")


def test_bench_takes_each_of_the_presets_options(churn):
    options = {"drop_ids": True, "folds": "auto", "metric": "auto"}
    plan = checked_plan(make_request(None, str(churn), "glm", options))
    (record,) = plan.records
    assert (record.features, record.folds, record.repeats) == (4, 5, 10)
    assert plan.request.config.metric == "roc-auc"


def test_when_only_majority_runs_the_advice_is_about_the_failure(cli, churn):
    Path("c.yaml").write_text("methods: {majority: {}, knn: {params: {n_neighbors: 100000}}}\n")
    said = cli("compare", churn, "--config", "c.yaml", "--repeats", 1, "--format", "csv").stdout
    assert "First get knn to run." in " ".join(said.split())
    assert "More rows" not in said
