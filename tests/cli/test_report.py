from pathlib import Path

import pytest

from tests.report.synthetic import make_run


@pytest.fixture
def run():
    return make_run(Path("run"), {"x": {"ridge": 30, "forest": 2}})


def test_only_the_formats_asked_for_are_written(cli, run):
    result = cli("report", "run", "--format", "csv")
    assert (result.exit_code, result.stdout.split()) == (0, [str(Path("run/tables"))])
    assert {path.suffix for path in Path("run/tables").iterdir()} == {".csv"}
    assert not Path("run/figures").exists()
    cli("report", "run", "--format", "md, TEX")
    assert {path.name for path in Path("run").glob("report.*")} == {"report.md", "report.tex"}
    assert Path("run/tables/results.csv").exists()


def test_control_and_metric_change_the_report_and_not_the_run(cli, run):
    stored = {path: path.read_bytes() for path in Path("run").glob("*.*") if path.is_file()}
    cli("report", "run", "--format", "md", "--control", "forest", "--metric", "macro-f1")
    report = Path("run/report.md").read_text(encoding="utf-8")
    assert "forest has the highest macro F1 on x" in report
    assert "ridge is significantly worse than forest" in report
    assert len(stored) == 7
    assert all(path.read_bytes() == content for path, content in stored.items())


@pytest.mark.parametrize(
    ("option", "value", "hint"),
    [
        ("--control", "forrest", "forest"),
        ("--metric", "macro_f1", "macro-f1"),
        ("--format", "htm", "html"),
    ],
)
def test_a_mistyped_name_lists_the_close_ones(cli, run, option, value, hint):
    result = cli("report", "run", option, value)
    assert result.exit_code == 2
    assert f'Did you mean "{hint}"' in result.stderr


def test_a_mistyped_folder_is_not_created(cli):
    result = cli("report", "nowhere")
    assert (result.exit_code, "no such folder" in result.stderr) == (2, True)
    assert not Path("nowhere").exists()


def test_files_that_disagree_are_refused(cli, run):
    path = Path("run/folds.csv")
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]))
    result = cli("report", "run")
    assert (result.exit_code, "9 folds of ridge on x" in result.stderr) == (2, True)
