import re

import pytest

from rsclf.analysis.findings import Findings
from rsclf.report.build import write_report
from rsclf.report.formats import markdown
from rsclf.report.outline import compose
from rsclf.report.terminal import terminal_summary
from rsclf.studies import all_studies
from rsclf.studies.toh2006.scaling_space import nested_gains, swept_gains
from tests.report.scenarios import hostile_run, nested_run, paper_run, sweep_run
from tests.report.synthetic import drawn, make_run, read_table, report_text

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    def wrong(number, label):
        return "failed" if (number, label) == (2, "glm") else 5 if label == "rm-invsig-s" else 10

    cells = {("set1", "fp-invsig-l"): {"flags": ["ridge-floor"]}}
    run = paper_run(tmp_path_factory.mktemp("paper"), range(1, 41), wrong, cells=cells)
    write_report(Findings(run), all_studies)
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
    for text in report_text(paper), terminal_summary(Findings(paper), all_studies):
        assert "Failed: glm on set2. It broke." in text


def test_the_report_says_what_the_run_really_did(paper):
    text = report_text(paper)
    assert "This run used 2 repeats of stratified 5-fold cross-validation, where the paper" in text
    assert "a fixed training and test split on 6 data sets" in text
    assert "McNemar's exact test" in text
    assert "test rows included" in text
    assert "grid search" not in text


@pytest.mark.parametrize("window", [80, 120])
def test_the_terminal_summary_fits_and_is_plain(paper, tmp_path, monkeypatch, window):
    monkeypatch.setenv("COLUMNS", str(window))
    for run in paper, hostile_run(tmp_path / "a"), sweep_run(tmp_path / "b"):
        lines = terminal_summary(Findings(run), all_studies).split("\n")
        assert all(line.isprintable() for line in lines)
        assert all(len(line) <= window for line in lines if " " in line.strip())
    assert re.search(
        r"RM-InvSig +40 +0\.8850 +0\.8391 +\+0\.0459",
        terminal_summary(Findings(paper), all_studies),
    )


def test_a_nested_run_shows_its_choices_and_what_survives(tmp_path):
    run = nested_run(tmp_path)
    write_report(Findings(run), all_studies, formats=["md", "csv"])
    assert [row["% kept"] for row in read_table(run, "scaling-space")] == ["", "50", "25"]
    assert read_table(run, "tuned")[0]["plain-both Diff"] == "-0.0200"
    choices = read_table(run, "choices")[0]
    assert choices["plain-both order"] == "2 (80%), 3 (20%)"
    assert choices["Remarks"] == "plain-both order: grid-edge"
    assert [name for name in drawn(run) if name.startswith("cho")] == ["chosen-values"]


def test_ripleys_study_has_the_papers_figures(tmp_path):
    run = sweep_run(tmp_path, drawings=["rm-invsig", "rm-invsig-s", "mlp"])
    write_report(Findings(run), all_studies, formats=["md", "csv"])
    assert drawn(run) == {f"figure{n}" for n in (1, 2, 3, 4, 5, 6, 12, 13)}
    first, *_, last = read_table(run, "sweep")
    assert (first["order 10"], first["order 10 std"], last["order 1"]) == (
        "22.00",
        "2.00",
        "skipped",
    )
    assert "Wilcoxon" not in report_text(run)


def test_the_count_of_coefficients_that_matter_is_shown(tmp_path):
    cells = {("x", "stretchy"): {"terms": 1001, "active_terms": 12.5}}
    run = make_run(tmp_path, {"x": {"stretchy": 4}}, cells=cells)
    write_report(Findings(run), all_studies, formats=["md", "csv"])
    assert read_table(run, "coefficients")[0]["That matter"] == "12.5"
    assert "reconstruction" in report_text(run)


def test_the_gain_from_scaling_space_compares_like_with_like(tmp_path):
    gains = nested_gains(Findings(nested_run(tmp_path)))
    assert [(g.method, g.baseline, 100 * g.difference, share) for g, share in gains] == [
        ("scaled", "plain", 4, None),
        ("scaled-both", "plain-both", 2, 0.5),
        ("scaled-rho", "plain", 1, 0.25),
    ]


def test_a_swept_method_is_paired_with_its_twin(tmp_path):
    (sweep,) = Findings(sweep_run(tmp_path)).sweeps
    pairs = [(scaled.name, plain.name) for scaled, plain, _ in swept_gains(sweep)]
    assert pairs == [("fm-reg-s", "fm-reg"), ("rm-invsig-s", "rm-invsig")]


def test_a_users_own_file_named_ripley_is_not_taken_for_the_papers(tmp_path):
    run = sweep_run(tmp_path, fingerprint="another", drawings=["rm-invsig"])
    document = compose(Findings(run), all_studies)
    assert [figure.name for figure in document.figures] == ["sweep", "boundaries", "landscapes"]
    assert "Toh" not in markdown.render(document)
