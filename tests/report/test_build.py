import csv
import re

import matplotlib
import pytest

from rsclf.analysis.findings import Findings
from rsclf.report.build import write_report
from rsclf.report.outline import compose
from rsclf.report.terminal import terminal_summary
from rsclf.runs.records import MissingDataset
from rsclf.runs.run import StoredRun
from tests.report.scenarios import hostile_run, nested_run, paper_run, sweep_run
from tests.report.synthetic import make_run

pytestmark = pytest.mark.filterwarnings("error")


def read_table(run, name):
    with (run.path / "tables" / f"{name}.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def drawn(run):
    return {path.stem for path in (run.path / "figures").glob("*.png")}


def report_text(run):
    return (run.path / "report.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    def wrong(number, label):
        return "failed" if (number, label) == (2, "glm") else 5 if label == "rm-invsig-s" else 10

    cells = {("set1", "fp-invsig-l"): {"flags": ["ridge-floor"]}}
    run = paper_run(tmp_path_factory.mktemp("paper"), range(1, 41), wrong, cells=cells)
    write_report(run)
    return run


def test_a_paper_run_has_its_tables_and_figures(paper):
    for number in range(3, 10):
        assert f"Table {number}:" in (paper.path / f"tables/table{number}.md").read_text("utf-8")
        assert read_table(paper, f"table{number}")
    others = {"against-paper", "critical-difference", "score-against-time"}
    assert drawn(paper) == {f"figure{n}" for n in (7, 8, 9, 10, 11, 14)} | others
    for name in drawn(paper):
        assert (paper.path / f"figures/{name}.pdf").read_bytes().startswith(b"%PDF")
    links = re.findall(r"\]\((.*?)\)", report_text(paper))
    assert links
    assert all((paper.path / link).is_file() and not link.endswith(".pdf") for link in links)


def test_the_papers_value_and_the_difference_stand_beside_ours(paper):
    iris = read_table(paper, "table4")[16]
    assert [iris[f"RM-InvSig-S {name}"] for name in ("Ave", "Paper", "Diff")] == [
        "0.9500",
        "0.9840",
        "-0.0340",
    ]
    assert read_table(paper, "table4")[-1]["RM-InvSig Paper"] == "0.8391"
    table6 = read_table(paper, "table6")
    assert "ridge-floor" in table6[0]["Remarks"]
    assert (table6[6]["FP-InvSig-l Ave"], table6[6]["FP-InvSig-l Paper"]) == ("0.9000", "")
    assert (table6[24]["FP-InvSig-3 Paper"], table6[24]["FP-InvSig-3 Diff"]) == ("0.4233", "")
    assert len(read_table(paper, "table5")) == 14


def test_a_failed_cell_is_shown_and_never_averaged(paper):
    table7 = read_table(paper, "table7")
    assert table7[1]["GLM Ave"] == "failed"
    assert [row["Data set"] for row in table7[40:]] == [
        "Average of 39 of 40 sets",
        "Average of 38 of 40 sets",
    ]
    assert read_table(paper, "results")[40]["Data set"] == "Mean of 39 of 40 data sets"
    assert read_table(paper, "table9")[-1]["Ours Equal"] == "39"
    for text in report_text(paper), terminal_summary(paper):
        assert "Failed: glm on set2. It broke." in text


def test_the_report_says_what_the_run_really_did(paper):
    text = report_text(paper)
    assert "This run used 2 repeats of stratified 5-fold cross-validation, where the paper" in text
    assert "a fixed training and test split on 6 data sets" in text
    assert "McNemar's exact test" in text
    assert "test rows included" in text
    assert "grid search" not in text


def test_the_terminal_summary_fits_and_is_plain(paper, tmp_path):
    for run in paper, hostile_run(tmp_path / "a"), sweep_run(tmp_path / "b"):
        lines = terminal_summary(run).split("\n")
        assert all(line.isprintable() for line in lines)
        assert all(len(line) <= 120 for line in lines if " " in line.strip())
    assert re.search(r"RM-InvSig +40 +0\.8850 +0\.8391 +\+0\.0459", terminal_summary(paper))


def test_too_few_data_sets_are_called_so(tmp_path):
    def summary(n):
        return terminal_summary(
            make_run(tmp_path, {f"d{at}": {"a": 9, "b": at} for at in range(n)})
        )

    assert "5 data sets are too few" in summary(5)
    assert "b is significantly better than a" in " ".join(summary(6).split())


def test_a_nested_run_shows_its_choices_and_what_survives(tmp_path):
    run = nested_run(tmp_path)
    write_report(run, formats=["md", "csv"])
    assert [row["% kept"] for row in read_table(run, "scaling-space")] == ["", "50", "25"]
    assert read_table(run, "tuned")[0]["plain-both Diff"] == "-0.0200"
    choices = read_table(run, "choices")[0]
    assert choices["plain-both order"] == "2 (80%), 3 (20%)"
    assert choices["Remarks"] == "plain-both order: grid-edge"
    assert {"choices1", "choices2", "choices3"} <= drawn(run)


def test_ripleys_study_has_the_papers_figures(tmp_path):
    run = sweep_run(tmp_path, drawings=["rm-invsig", "rm-invsig-s", "mlp"])
    write_report(run, formats=["md", "csv"])
    assert drawn(run) == {f"figure{n}" for n in (1, 2, 3, 4, 5, 6, 12, 13)}
    first, *_, last = read_table(run, "sweep")
    assert (first["order 10"], first["order 10 std"], last["order 1"]) == (
        "22.00",
        "2.00",
        "skipped",
    )
    assert "Wilcoxon" not in report_text(run)


def test_any_other_sweep_or_grid_is_drawn_under_its_own_name(tmp_path):
    document = compose(Findings(sweep_run(tmp_path, "mine", drawings=["rm-invsig"])))
    assert [figure.name for figure in document.figures] == ["sweep", "boundaries", "landscapes"]


def test_many_methods_on_few_data_sets_go_down_the_page(tmp_path):
    run = make_run(tmp_path, {name: {f"m{at}": at for at in range(13)} for name in "xy"})
    write_report(run, formats=["csv"])
    last = read_table(run, "results")[-1]
    assert (last["Method"], last["y"], last["Mean rank"]) == ("m12", "0.8800", "13.00")


def test_the_count_of_coefficients_that_matter_is_shown(tmp_path):
    cells = {("x", "stretchy"): {"terms": 1001, "active_terms": 12.5}}
    run = make_run(tmp_path, {"x": {"stretchy": 4}}, cells=cells)
    write_report(run, formats=["md", "csv"])
    assert read_table(run, "coefficients")[0]["That matter"] == "12.5"
    assert "reconstruction" in report_text(run)


@pytest.mark.parametrize(
    "errors", [{"x": {"a": "failed"}}, {"x": {"a": 1, "b": "failed"}, "y": {"a": "failed", "b": 1}}]
)
def test_a_run_with_nothing_to_rank_still_has_a_report(tmp_path, errors):
    missing = [MissingDataset(name="far", reason='No file "/home/someone/data/far.csv"')]
    run = make_run(tmp_path, errors, missing_datasets=missing)
    write_report(run)
    assert "not ranked" in report_text(run)
    assert 'Not available: far. No file "far.csv".' in report_text(run)


def test_the_report_depends_on_the_run_alone(tmp_path):
    def contents(folder):
        run = make_run(tmp_path / folder, {"x": {"a": 1, "b": 2}})
        return {path.relative_to(run.path): path.read_bytes() for path in write_report(run)}

    first = contents("one")
    with matplotlib.rc_context({"font.size": 30, "text.usetex": True}):
        assert contents("two") == first
        assert matplotlib.rcParams["font.size"] == 30


def test_only_the_last_reports_own_files_are_removed(tmp_path):
    folder = tmp_path / "run"
    write_report(paper_run(folder, [17]), formats=["csv"])
    (folder / "tables/mine.csv").write_text("mine")
    (folder / "tables/table6.csv").write_text("edited")
    write_report(make_run(folder, {"x": {"a": 1}}), formats=["md"])
    tables = {path.name for path in (folder / "tables").iterdir()}
    assert {name for name in tables if name.startswith("table")} == {"table6.csv"}
    assert {"mine.csv", "results.csv", "results.md"} <= tables
    assert StoredRun(folder).datasets.keys() == {"x"}
