import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import rsclf
from rsclf.runs.run import Run
from tests.helpers import write_table

TUNED = {"use": "rm-invsig", "grid": {"order": [1, 2]}}
STORED = Path(__file__).parent.parent / "runs"


def bench(out, datasets="iris", methods="glm", **options):
    options = {"repeats": 2, "folds": 3, "format": "csv"} | options
    return rsclf.run_benchmark(datasets=datasets, methods=methods, out=out, **options).path


def contents(*folders):
    return {
        path: path.read_bytes()
        for one in folders
        for path in Path(one).rglob("*")
        if path.is_file()
    }


@pytest.fixture
def merge(cli):
    return lambda *runs, out="merged": cli("merge", *runs, "--out", out, "--format", "csv")


def test_merged_runs_equal_one_run_of_everything_and_serve_every_command(cli, merge, tmp_path):
    write_table(tmp_path / "churn.csv")
    methods = {"glm": "glm", "tuned": TUNED, "knn": "knn"}
    bench("whole", "churn.csv,wine", methods, metric="roc-auc")
    parts = [
        bench("far/away/a", "churn.csv", {"glm": "glm", "tuned": TUNED}, metric="roc-auc"),
        bench("b", "wine", methods, metric="roc-auc"),
        bench("c", "churn.csv", "knn,glm"),
    ]
    before = contents(*parts)
    result = merge(*parts)
    assert result.exit_code == 0
    assert "machines" not in result.stdout
    assert contents(*parts) == before
    tables = ["folds", "summary", "metrics", "fold_metrics", "confusion", "tables/tests"]
    for name in (f"{table}.csv" for table in tables):
        assert Path("merged", name).read_bytes() == Path("whole", name).read_bytes(), name
    merged, whole = (
        rsclf.load_run(name).predictions("churn", "knn") for name in ("merged", "whole")
    )
    pd.testing.assert_frame_equal(merged, whole)

    assert cli("check", "merged", "--baseline", "whole").exit_code == 0
    assert cli("export", "merged", "--to", "exported").exit_code == 0
    shutil.rmtree("far")
    scored = [cli("predict", run, "churn.csv", "-d", "churn").stdout for run in ("merged", "whole")]
    assert scored[0] == scored[1] != ""


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ({"seed": 1}, "has the seed 0"),
        ({"folds": 4}, 'different splits of "iris".*--folds 3 against.*--folds 4'),
        ({"datasets": [{"name": "iris", "path": "wine"}]}, "different data.*150 rows.*178 rows"),
        ({"positive": "setosa"}, "positive"),
        ({"methods": {"glm": "knn"}}, 'conflicting results for "glm" on "iris"'),
        ({"methods": {"glm": "knn"}, "datasets": "wine"}, "not the same method.*use"),
        ({"methods": {"tuned": TUNED}, "metric": "macro-f1"}, "tuned its methods for macro-f1"),
    ],
)
def test_runs_that_do_not_fit_are_refused_with_the_cause(merge, no_report, other, cause):
    result = merge(bench("a"), bench("b", **other))
    assert result.exit_code == 2
    assert pd.Series([result.stderr]).str.contains(cause).all(), result.stderr
    assert not Path("merged").exists()


def test_an_input_is_never_the_output_and_a_baseline_is_too_little(cli, merge, no_report):
    runs = bench("a"), bench("b", "wine")
    assert "would change a" in merge(*runs, out="a").stderr
    cli("check", "a", "--baseline", "baseline", "--accept")
    assert "no predictions.npz" in merge("baseline", "b").stderr


def test_a_gap_a_copy_and_another_machine_are_all_said(merge):
    runs = bench("a", methods="glm,knn"), bench("b", ["wine", {"name": "flowers", "path": "iris"}])
    manifest = json.loads(Path("b/run.json").read_text()) | {"machine": "another"}
    Path("b/run.json").write_text(json.dumps(manifest))
    result = merge(*runs)
    assert "knn has no result on wine and flowers" in result.stderr
    assert "times come from different machines" in " ".join(result.stdout.split())
    run = Run(Path("merged"))
    assert (run.methods["knn"].datasets, run.datasets["flowers"].copy_of) == (["iris"], "iris")
    assert "different machines" in " ".join(merge("merged", "a", out="again").stdout.split())


@pytest.mark.parametrize("version", ["version_1", "version_2"])
@pytest.mark.parametrize(("blas", "said"), [([], "times may come"), (["other"], "times come")])
def test_a_run_of_a_release_merges_with_a_new_one(cli, merge, version, blas, said):
    old = Run(STORED / version)
    cli("bench", old.path.with_suffix(".yaml"), "-m", "rm2", "--out", "new", "--format", "csv")
    # A release recorded no machine, so its platform and BLAS are all there is to go by.
    manifest, theirs = json.loads(Path("new/run.json").read_text()), old.manifest.environment
    manifest["environment"] |= {"platform": theirs.platform, "blas": [*theirs.blas, *blas]}
    Path("new/run.json").write_text(json.dumps(manifest))
    result = merge(old.path, "new")
    assert result.exit_code == 0, result.stderr
    assert f"{said} from different machines" in " ".join(result.stdout.split())
    for name in ("folds.csv", "summary.csv", "confusion.csv"):
        lines = [set((run / name).read_text().splitlines()) for run in (old.path, Path("new"))]
        assert set(Path("merged", name).read_text().splitlines()) == lines[0] | lines[1]
    assert cli("export", "merged", "--to", "exported").exit_code == 0


def test_a_users_module_is_found_from_the_run_that_it_came_from(cli, merge, mylab, tmp_path):
    write_table(tmp_path / "churn.csv")
    Path("lab").mkdir()
    Path("mylab.py").rename("lab/mylab.py")
    Path("lab/own.yaml").write_text("datasets: [../churn.csv]\nmethods: ['mylab:Centroid']\n")
    cli("bench", "lab/own.yaml", "--repeats", 2, "--folds", 3, "--format", "csv", "--out", "own")
    assert merge(bench("a", "churn.csv"), "own", out="deep/merged").exit_code == 0
    base = Run(Path("deep/merged")).methods["mylab:Centroid"].base
    assert base == "../../lab"
    options = ["-m", "mylab:Centroid", "--trust", "mylab:Centroid"]
    assert cli("predict", "deep/merged", "churn.csv", *options).exit_code == 0
