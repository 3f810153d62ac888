"""The decimals, bold type, marks and captions of tables and figures."""

from pathlib import Path

import pytest

from rsclf.analysis.findings import Findings
from rsclf.report.build import write_report
from rsclf.report.document import Column, Entry, Note, Table
from rsclf.report.outline import compose
from tests.report.synthetic import make_run, read_table, report_text

# "a" and "b" are tied on every data set, and "c" is far behind.
CLOSE = {f"d{n}": {"a": [5, 6], "b": [6, 7], "c": 45} for n in range(5)}


def test_digits_change_scores_and_nothing_else(cli):
    run = make_run(Path("run"), CLOSE)
    cli("report", "run", "--format", "csv", "--digits", 6)
    first = read_table(run, "results")[0]
    assert (first["a"], first["a std"]) == ("0.945000", "0.005000")
    assert read_table(run, "tests")[0]["Difference"] == "-0.010000"
    assert read_table(run, "ranks")[0]["Mean rank"] == "1.00"


@pytest.mark.parametrize(
    ("options", "n_bold"), [(["--bold", "tied"], 10), (["--bold", "best"], 5), ([], 5)]
)
def test_bold_marks_the_best_alone_if_asked_or_if_most_are_tied(cli, monkeypatch, options, n_bold):
    monkeypatch.setattr("rsclf.report.canvas.render", lambda _: {"png": b"", "pdf": b""})
    run = make_run(Path("run"), CLOSE)
    cli("report", "run", "--format", "csv,tex", *options)
    table = Path("run/tables/results.tex").read_text()
    assert table.count(r"\textbf") == n_bold
    assert ("10 of the 15 results" in table) == (n_bold == 5)
    assert r"{\downarrow}" not in table
    assert "Every result under c is significantly worse than a." in table
    remarks = read_table(run, "results")[0]["Remarks"]
    assert "b: best or not shown worse; c: significantly worse" in remarks
    assert ("a: best, " in remarks) == ("best" in options)


@pytest.mark.parametrize(("n_flagged", "is_said_once"), [(3, False), (4, True), (6, True)])
def test_a_footnote_on_most_of_a_column_moves_to_the_caption(n_flagged, is_said_once):
    note = Note("odd", "It is odd.")
    rows = [[Entry("1", 1.0, notes=(note,) * (at < n_flagged))] for at in range(6)]
    table = Table("t", "", [Column("x")], rows).with_common_marks_in_caption()
    assert ("It is odd." in table.caption) == is_said_once
    has_a_letter = [bool(entry.notes) for (entry,) in table.rows]
    assert has_a_letter == [(at < n_flagged) != is_said_once for at in range(6)]


@pytest.mark.parametrize(("n_datasets", "separates"), [(5, False), (7, True)])
def test_the_diagram_denies_evidence_only_if_it_separates_nothing(tmp_path, n_datasets, separates):
    errors = {f"d{n}": {"a": 1, "b": 2 + n, "c": 12 + n, "d": 22 + n} for n in range(n_datasets)}
    findings = Findings(make_run(tmp_path, errors))
    assert (findings.across.groups != [["a", "b", "c", "d"]]) == separates
    diagram = compose(findings).figures[0]
    assert ("no evidence" in diagram.caption) != separates
    assert ("those from the control" in diagram.caption) == separates


def test_one_data_set_has_its_ranks_only_as_files(tmp_path):
    run = make_run(tmp_path, {"x": {"a": 5, "b": 9}})
    write_report(Findings(run), formats=["md", "csv"])
    assert "Mean rank" not in report_text(run)
    assert "Wins" not in report_text(run)
    assert read_table(run, "ranks")[1]["Against a Losses"] == "1"
    assert "Wins" in (tmp_path / "tables/ranks.md").read_text(encoding="utf-8")
