import json
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from rsclf import Dataset, load_run, run_benchmark
from rsclf.execution import compute
from rsclf.execution.worker_process import INLINE_BYTES
from rsclf.methods.catalogue import CATALOGUE
from rsclf.planning.config import shipped_configs
from tests.helpers import blobs, cells_of, write_config, write_table

pytestmark = pytest.mark.usefixtures("no_report")

QUICK = ["--offline", "--repeats", 1, "--folds", 3]
CUSTOM = Path("results/custom")
BUILT_IN = {"tic-tac-toe", "wdbc", "iris", "balance-scale", "wine", "waveform", "led"}


@pytest.mark.parametrize("command", [[], ["bench"], ["datasets", "show"], ["check"]])
def test_help_imports_no_numerical_library(command):
    arguments = [sys.executable, "-X", "importtime", "-m", "rsclf", *command, "--help"]
    result = subprocess.run(arguments, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"numpy", "scipy", "pandas", "sklearn", "matplotlib"}


def test_with_no_network_the_built_in_sets_run_and_the_rest_are_named(cli):
    result = cli("bench", *QUICK)
    assert result.exit_code == 0
    assert set(load_run("results/paper").summary.dataset) == BUILT_IN
    assert "33 of 40 data sets could not be loaded" in result.stderr
    assert "pendigits" in result.stderr
    assert "rsclf datasets fetch" in result.stderr
    assert cli("bench", *QUICK, "--strict").exit_code == 1
    assert cli("bench", *QUICK, "-d", "iris,pima").exit_code == 2


def test_folds_are_the_same_bytes_for_any_jobs_and_order(cli, mylab, monkeypatch):
    monkeypatch.setattr(compute, "_IN_PROCESS_SECONDS", 0)
    methods = ["fp-invsig-l", "glm", "mylab:Centroid", "knn", "rm-invsig-s"]
    one = cli(
        "bench", *QUICK, "-d", "wdbc,iris", "-m", ",".join(methods), "--jobs", 1, "--out", "a"
    )
    cli(
        "bench",
        *QUICK,
        "-d",
        "iris",
        "-d",
        "wdbc",
        "-m",
        ",".join(methods[::-1]),
        "--jobs",
        2,
        "--out",
        "b",
    )
    assert one.exit_code == 0
    assert "chatter" not in one.stdout
    assert Path("a/folds.csv").read_bytes() == Path("b/folds.csv").read_bytes()
    assert len(load_run("a").folds) == 30


def test_a_floored_kernel_does_not_depend_on_idle_cores(cli, monkeypatch):
    monkeypatch.setattr(compute, "_IN_PROCESS_SECONDS", 0)
    for jobs in (1, 2):
        cli(
            "bench",
            *QUICK,
            "--folds",
            6,
            "-d",
            "tic-tac-toe",
            "-m",
            "fp-invsig-l",
            "--jobs",
            jobs,
            "--out",
            jobs,
        )
    assert load_run("1").summary["flags"].tolist() == ["ridge-floor"]
    assert Path("1/folds.csv").read_bytes() == Path("2/folds.csv").read_bytes()


def test_a_plain_script_on_our_folds_gets_the_same_counts(cli, tmp_path):
    table = pd.read_csv(write_table(tmp_path / "churn.csv"))
    method = {"use": "sklearn.ensemble:ExtraTreesClassifier", "params": {"n_estimators": 3}}
    write_config(tmp_path / "mine.yaml", datasets=["churn.csv"], methods={"trees": method}, seed=5)
    assert cli("bench", "mine.yaml", "--repeats", 2).exit_code == 0
    numeric = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    nominal = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    coding = ColumnTransformer(
        [("a", numeric, ["age", "spend", "visits"]), ("b", nominal, ["plan"])]
    )
    run, X, scores = load_run("results/mine"), table.drop(columns="left"), []
    for split, (repeat, fold) in zip(run.splits("churn"), np.ndindex(2, 10), strict=True):
        seed = np.random.SeedSequence([5, repeat, fold]).generate_state(1)[0] // 2
        model = make_pipeline(coding, ExtraTreesClassifier(n_estimators=3, random_state=seed))
        scores += cross_val_score(model, X, table.left, cv=[split]).tolist()
    np.testing.assert_allclose(run.folds.correct / run.folds.total, scores)


def test_a_failing_cell_fails_alone(cli, mylab):
    methods = "mylab:Broken,mylab:Crashing,mylab:Inventive,mylab:Greedy,mylab:Centroid,rm2"
    result = cli("bench", *QUICK, "-d", "iris", "-m", methods)
    assert result.exit_code == 1
    cells = {method: (c["status"], c["reason"]) for (_, method), c in cells_of(CUSTOM).items()}
    assert [status for status, _ in cells.values()] == [*["failed"] * 3, "skipped", "ok", "ok"]
    assert cells["mylab:Broken"][1].startswith("RuntimeError: the weights diverged (mylab.py, line")
    assert "worker process died" in cells["mylab:Crashing"][1]
    assert "'unicorn'" in cells["mylab:Inventive"][1]
    assert "the weights diverged" in result.stdout
    assert set(load_run(CUSTOM).folds.method) == {"mylab:Centroid", "rm2"}


def test_a_cell_too_large_for_memory_is_skipped_with_its_size(cli, tmp_path):
    X, y = blobs(300_000, 30, 2)
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_parquet("big.parquet")
    methods = {"rm2": {"params": {"order": 20_000}}}
    write_config(tmp_path / "big.yaml", datasets=["big.parquet"], methods=methods)
    assert cli("bench", "big.yaml", *QUICK).exit_code == 0
    (wide,) = (cell["reason"] for cell in cells_of(Path("results/big")).values())
    assert wide.startswith("A model of 1,199,971 terms would need")
    assert cli("bench", "big.yaml", *QUICK, "--strict").exit_code == 1


def test_large_data_is_mapped_from_a_file_with_the_same_result(cli, monkeypatch, tmp_path):
    write_table(tmp_path / "churn.csv")
    arguments = ["bench", *QUICK, "-d", "churn.csv", "-m", "glm,knn", "--out"]
    cli(*arguments, "inline")
    monkeypatch.setattr(compute, "_IN_PROCESS_SECONDS", 0)
    monkeypatch.setattr("rsclf.execution.workers.INLINE_BYTES", 0)
    assert cli(*arguments, "mapped").exit_code == 0
    assert Path("inline/folds.csv").read_bytes() == Path("mapped/folds.csv").read_bytes()
    assert not Path("mapped/.rsclf/scratch").exists()


def test_large_scores_come_back_by_file_with_the_same_result(monkeypatch, tmp_path):
    datasets = [Dataset("many", *blobs(12_000, 2, 10))]
    methods = {"fm-reg": {"params": {"order": 1}, "preprocessing": "none"}}
    here = run_benchmark(datasets=datasets, methods=methods, out=tmp_path / "here")
    monkeypatch.setattr(compute, "_IN_PROCESS_SECONDS", 0)
    there = run_benchmark(datasets=datasets, methods=methods, out=tmp_path / "there")
    assert (there.path / "scores.npz").stat().st_size > INLINE_BYTES
    assert there.predictions("many", "fm-reg").equals(here.predictions("many", "fm-reg"))
    assert not (there.path / ".rsclf/scratch").exists()


@pytest.mark.filterwarnings("ignore")
def test_every_catalogue_method_runs_on_a_users_file(cli, tmp_path):
    write_table(tmp_path / "churn.csv")
    listed = cli("methods").stdout
    assert all(f"{name} " in listed for name in CATALOGUE)
    result = cli("bench", *QUICK, "-d", "churn.csv", "-m", ",".join(CATALOGUE))
    assert result.exit_code == 0
    assert '"left"' in result.stderr
    cells = cells_of(CUSTOM)
    assert {cell["preprocessing"] for cell in cells.values()} == {"train"}
    assert set(cells["churn", "rm-invsig-s"]["grid"]) == {"order", "rho"}
    assert cells["churn", "stretchy-exact"]["active_terms"] > 0


def test_a_config_with_every_kind_of_method(cli, mylab, tmp_path):
    folder = tmp_path / "study"
    methods = {
        "rm-invsig-s": {
            "params": {"order": "paper"},
            "preprocessing": "paper",
            "datasets": ["iris"],
        },
        "tuned": {"use": "rm-invsig", "grid": {"order": [1, 2]}},
        "fm-reg": {"sweep": {"order": [2, 3], "alpha": [1]}},
        "logistic": {"preprocessing": "paper"},
        "mine": {
            "use": "mylab:by_column_name",
            "params": {"decisiontreeclassifier__max_depth": 1},
            "preprocessing": "none",
            "datasets": ["churn"],
        },
    }
    datasets = ["iris", {"name": "churn", "path": "data.csv", "target": "left", "drop": ["age"]}]
    write_config(
        folder / "a.yaml",
        datasets=datasets,
        methods=methods,
        repeats=7,
        out="here",
        metric="macro-f1",
    )
    write_table(folder / "data.csv")
    assert cli("bench", "study/a.yaml", *QUICK).exit_code == 0
    run, cells = load_run(folder / "here"), cells_of(folder / "here")
    assert (run.folds.repeat.max(), set(run.summary.metric), len(cells)) == (0, {"macro-f1"}, 10)
    paper = cells["iris", "rm-invsig-s"]["params"]
    assert (paper["order"], paper["rho"], paper["scaling"]) == (4, 0.1, None)
    assert cells["iris", "logistic"]["preprocessing"] == "train"
    assert json.loads(run.folds[run.folds.method == "tuned"].params.iloc[0])["order"] in (1, 2)

    cli("bench", "study/a.yaml", *QUICK, "-d", "churn", "-m", "fm-reg[order=2,alpha=1],knn")
    assert list(cells_of(folder / "here")) == [
        ("churn", "fm-reg[order=2,alpha=1]"),
        ("churn", "knn"),
    ]


def test_a_copy_of_a_shipped_config_behaves_the_same(cli):
    Path("copy.yaml").write_bytes(shipped_configs()["nested"].read_bytes())
    for config in ("nested", "copy.yaml"):
        assert cli("bench", config, *QUICK, "-d", "iris").exit_code == 0
    assert cells_of(Path("results/copy")).keys() == cells_of(Path("results/nested")).keys()
    assert (
        Path("results/copy/folds.csv").read_bytes() == Path("results/nested/folds.csv").read_bytes()
    )


def test_files_with_one_stem_are_told_apart_and_a_comma_in_a_path_is_kept(cli, tmp_path):
    for seed, folder in enumerate(["a,b", "c"]):
        (tmp_path / folder).mkdir()
        write_table(tmp_path / folder / "data.csv", seed=seed)
    cli(
        "bench",
        *QUICK,
        "-d",
        "a,b/data.csv",
        "-d",
        "c/data.csv",
        "-d",
        "c/data.csv",
        "-m",
        "glm,glm",
    )
    assert load_run(CUSTOM).summary.dataset.tolist() == ["a,b/data.csv", "c/data.csv"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["papr"], 'Did you mean "paper"'),
        (["-m", "rm-invsg"], 'Did you mean "rm-invsig"'),
        (["-d", "irsi"], 'Did you mean "iris"'),
        (["-d", ""], "-d is empty"),
        (["-m", "nosuch.models:Net"], 'no module "nosuch.models"'),
        (["-m", "mylab:Centriod"], 'Did you mean "Centroid"'),
        (["-m", "sklearn.linear_model:Ridge"], "is a regressor"),
        (["-m", "collections:Counter"], "has no fit"),
        (["-d", "iris", "--target", "x"], "for files only"),
        (["-d", "iris", "--folds", 151], "150 rows cannot fill 151 folds"),
        (["--fresh", "--resume"], "contradict"),
        (["--seed", 2**32], "seed"),
    ],
)
def test_bad_usage_is_explained_before_anything_is_written(cli, mylab, arguments, message):
    result = cli("bench", "--offline", *arguments)
    assert result.exit_code == 2
    assert message in result.stderr
    assert not Path("results").exists()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"repeat": 3}, 'Did you mean "repeats"'),
        ({"repeats": True}, "repeats"),
        ({"control": "svm"}, 'the control "svm"'),
        ({"methods": {"rm": {"params": {"ordr": 2}}}}, 'Did you mean "order"'),
        ({"methods": {"rm": {"grid": {"order": [1, 0]}}}}, "order must be a whole number"),
        ({"methods": {"rm": {"grid": {"order": []}}}}, "order"),
        ({"methods": {"rm": {"params": {"order": 1}, "grid": {"order": [2]}}}}, "more than one"),
        ({"methods": {"rm": {"datasets": ["irs"]}}}, 'Did you mean "iris"'),
    ],
)
def test_a_bad_config_is_explained(cli, tmp_path, keys, message):
    write_config(tmp_path / "bad.yaml", **{"datasets": ["iris"], "methods": ["rm"], **keys})
    result = cli("bench", "bad.yaml", "--offline")
    assert result.exit_code == 2
    assert message in result.stderr
    assert "bad.yaml" in result.stderr


def test_the_papers_table_4_is_reproduced(cli, mirror):
    """The bounds are the project's stated ones; a separate implementation meets them too."""
    assert (
        cli("bench", "-m", "rm-invsig,rm-invsig-s", "--mirror", mirror, "--strict").exit_code == 0
    )
    ours = load_run(CUSTOM).summary.set_index(["method", "dataset"])["mean"]
    printed = pd.read_csv(files("rsclf.studies.toh2006") / "printed/accuracy.csv").query(
        "table == 4"
    )
    printed = printed.assign(method=printed.method.str.lower()).set_index(["method", "dataset"])[
        "mean"
    ]
    for method in ("rm-invsig", "rm-invsig-s"):
        gaps = ours[method] - printed[method]
        assert gaps.count() == 40
        assert abs(gaps.mean()) <= 0.006
        assert gaps.abs().median() <= 0.006
        assert (gaps.abs() <= 0.02).sum() >= 31
