import matplotlib
import pytest

from rsclf.analysis.findings import Findings
from rsclf.report.build import write_report
from rsclf.report.document import Paragraph
from rsclf.report.outline import Additions, compose
from rsclf.report.terminal import terminal_summary
from rsclf.runs.records import MissingDataset
from rsclf.runs.run import Run
from rsclf.studies import all_studies
from tests.report.scenarios import paper_run, sweep_run
from tests.report.synthetic import make_run, read_table, report_text

pytestmark = pytest.mark.filterwarnings("error")


def test_too_few_data_sets_are_called_so(tmp_path):
    def summary(n):
        return terminal_summary(
            Findings(make_run(tmp_path, {f"d{at}": {"a": 9, "b": at} for at in range(n)}))
        )

    assert "5 data sets are too few" in summary(5)
    assert "b is significantly better than a" in " ".join(summary(6).split())


def test_any_other_sweep_or_grid_is_drawn_under_its_own_name(tmp_path):
    document = compose(
        Findings(sweep_run(tmp_path, "mine", "mine", drawings=["rm-invsig"])), all_studies
    )
    assert [figure.name for figure in document.figures] == ["sweep", "boundaries", "landscapes"]


def test_many_methods_on_few_data_sets_go_down_the_page(tmp_path):
    run = make_run(tmp_path, {name: {f"m{at}": at for at in range(13)} for name in "xy"})
    write_report(Findings(run), formats=["csv"])
    last = read_table(run, "results")[-1]
    assert (last["Method"], last["y"], last["Mean rank"]) == ("m12", "0.8800", "13.00")


@pytest.mark.parametrize(
    "errors", [{"x": {"a": "failed"}}, {"x": {"a": 1, "b": "failed"}, "y": {"a": "failed", "b": 1}}]
)
def test_a_run_with_nothing_to_rank_still_has_a_report(tmp_path, errors):
    missing = [MissingDataset(name="far", reason='No file "/home/someone/data/far.csv"')]
    run = make_run(tmp_path, errors, missing_datasets=missing)
    write_report(Findings(run))
    assert "not ranked" in report_text(run)
    assert 'Not available: far. No file "far.csv".' in report_text(run)


def test_the_report_depends_on_the_run_alone(tmp_path):
    def contents(folder):
        run = make_run(tmp_path / folder, {"x": {"a": 1, "b": 2}})
        return {
            path.relative_to(run.path): path.read_bytes() for path in write_report(Findings(run))
        }

    first = contents("one")
    with matplotlib.rc_context({"font.size": 30, "text.usetex": True}):
        assert contents("two") == first
        assert matplotlib.rcParams["font.size"] == 30


def test_only_the_last_reports_own_files_are_removed(tmp_path):
    folder = tmp_path / "run"
    write_report(Findings(paper_run(folder, [17])), all_studies, formats=["csv"])
    (folder / "tables/mine.csv").write_text("mine")
    (folder / "tables/table6.csv").write_text("edited")
    write_report(Findings(make_run(folder, {"x": {"a": 1}})), formats=["md"])
    tables = {path.name for path in (folder / "tables").iterdir()}
    assert {name for name in tables if name.startswith("table")} == {"table6.csv"}
    assert {"mine.csv", "results.csv", "results.md"} <= tables
    assert Run(folder).datasets.keys() == {"x"}


def test_a_study_can_open_the_report_and_replace_a_table(tmp_path):
    text = [Paragraph("mine")]
    added = Additions(opening={"First": text}, replacements={"results": text})
    first, second, third, *_ = compose(
        Findings(make_run(tmp_path, {"x": {"a": 1}})), lambda _: added
    ).sections
    assert (first.title, second.title, third.blocks) == ("First", "Conclusion", text)
