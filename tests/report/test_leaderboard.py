import re
from itertools import cycle

import numpy as np
import pytest
from scipy import stats

from rsclf.analysis.findings import Findings
from rsclf.metrics import METRICS, OutputKind
from rsclf.report.build import write_report
from rsclf.report.outline import compose
from rsclf.report.terminal import terminal_summary
from tests.report.scenarios import HOSTILE
from tests.report.synthetic import drawn, make_run, read_table, report_text

pytestmark = pytest.mark.filterwarnings("error")

# In this order the methods take 0.5, 1.5, 2.5 and 3.5 seconds.
ERRORS = {"poor": 24, "quick": 3, "best": 2, "broken": "failed"}
ANSWERS = {"quick": OutputKind.DECISION_VALUES, "best": OutputKind.PROBABILITIES}


def compared(folder, errors=None, **options):
    options = {"leaderboard": True, "answers": ANSWERS} | options
    return make_run(folder, errors or {"x": ERRORS}, **options)


def words(run):
    return " ".join(terminal_summary(Findings(run)).split())


def test_the_advice_opens_the_report_and_ends_the_summary(tmp_path):
    left_out = {"x": {"left_out_methods": {"svm-rbf": "it would take too long"}}}
    run = compared(tmp_path, datasets=left_out, methods={"best": {"grid": {"k": [1, 2]}}})
    write_report(Findings(run))
    rows = read_table(run, "leaderboard")
    assert [row["Method"] for row in rows] == ["best", "quick", "poor", "broken"]
    assert ["not shown worse" in row["Remarks"] for row in rows] == [True, True, False, False]
    assert "Method: tuned" in rows[0]["Remarks"]
    assert "Log loss: the method gives no probabilities" in rows[1]["Remarks"]
    assert re.findall("^## (.*)", report_text(run), re.MULTILINE)[:2] == [
        "Recommendation",
        "Leaderboard",
    ]
    assert [row["Tied with best"] for row in rows] == ["best", "yes", "no", ""]
    assert {"curves", "calibration"} <= drawn(run)
    counts = read_table(run, "confusion")[1]
    assert float(counts["Recall"]) == int(counts["Predicted yes"]) / 50
    for text in words(run), report_text(run):
        assert "Left out: svm-rbf on x. It would take too long." in text
        assert 'The positive class is "yes".' in text
    assert re.search(
        r"Use best on x: it has the best accuracy, 0.9800. On new rows, expect about 0.9\d+ .* "
        r"It is statistically tied with quick, though a gap of up to 0.0\d+ is still possible.$",
        words(run),
    )


def test_predictions_from_a_file_are_never_the_quickest(tmp_path):
    errors = {"x": {"quick": 3, "best": 2}}
    answers = dict.fromkeys(errors["x"], OutputKind.PROBABILITIES)
    offer = "If time matters, quick is statistically tied with it and quicker (0.9700, in 0.50 s),"
    assert offer in words(compared(tmp_path, errors, answers=answers))
    run = compared(tmp_path, errors, answers=answers, methods={"quick": {"predictions": "q.csv"}})
    assert "It is statistically tied with quick," in words(run)
    write_report(Findings(run), formats=["csv"])
    assert read_table(run, "leaderboard")[1]["Time (s)"] == "n/a"


@pytest.mark.parametrize("leaderboard", [False, True])
def test_a_warning_when_no_method_beats_majority(tmp_path, leaderboard):
    # A quarter of the rows are of the rarer class.
    assert "beats majority" in words(compared(tmp_path, {"x": {"a": 24}}, leaderboard=leaderboard))
    assert "majority" not in words(compared(tmp_path, {"x": {"a": 4}}, leaderboard=leaderboard))


@pytest.mark.parametrize(("metric", "window"), list(zip(METRICS, cycle([80, 200]))))
def test_the_leaderboard_fits_under_every_metric(tmp_path, monkeypatch, metric, window):
    monkeypatch.setenv("COLUMNS", str(window))
    summary = terminal_summary(
        Findings(compared(tmp_path, {"x": ERRORS | {HOSTILE[-1]: 9}}, metric=metric))
    )
    assert summary.count("\nMethod") == 1
    assert "±" in summary.split("\nbest")[1].splitlines()[0]
    assert max(len(line) for line in summary.splitlines() if " " in line) <= min(window, 100)


def test_each_data_set_has_its_leaderboard(tmp_path):
    run = compared(tmp_path, {"x": {"a": 1, "b": 9}, "y": {"a": 9, "b": 1}})
    assert re.search("Use a on x: .* Use b on y: ", words(run))
    many = compared(tmp_path, {f"d{n}": {"a": 1, "b": 9} for n in range(9)})
    assert "Mean rank" in words(many)
    assert sum(t.name.startswith("leaderboard") for t in compose(Findings(many)).tables) == 9


def test_without_the_scores_the_report_says_why_it_has_no_curves(tmp_path):
    run = compared(tmp_path, metric="roc-auc")
    (tmp_path / "scores.npz").unlink()
    document = compose(Findings(run))
    assert [figure.name for figure in document.figures] == ["score-against-time"]
    assert "keep_scores" in str(document.sections)


def test_every_difference_has_its_interval(tmp_path):
    run = make_run(tmp_path, {f"d{n}": {"a": 10, "b": 8 + n} for n in range(7)})
    write_report(Findings(run), formats=["csv", "md"])
    a, b = run.folds.query("dataset == 'd0'").eval("correct / total").to_numpy().reshape(2, 10)
    error = np.std(b - a, ddof=1) * np.sqrt(1 / 10 + 1 / 4)
    row = read_table(run, "tests")[0]
    ends = stats.t.interval(0.95, 9, 0.02, error)
    assert (float(row["low"]), float(row["high"])) == pytest.approx(ends, abs=1e-4)
    low, high = stats.ttest_1samp((2 - np.arange(7)) / 100, 0).confidence_interval()
    row = read_table(run, "ranks")[1]
    ends = float(row["Against a low"]), float(row["Against a high"])
    assert ends == pytest.approx((low, high), abs=1e-4)
    assert f"a gap of up to {-low:.4f} is still possible" in report_text(run)


def test_the_tests_do_not_repeat_the_recommendation(tmp_path):
    sections = {
        one.title: str(one.blocks) for one in compose(Findings(compared(tmp_path))).sections
    }
    assert "0.9800" in sections["Recommendation"]
    assert "0.9800" not in sections["What the tests show"]
    assert "poor is significantly worse than the best" in sections["What the tests show"]


def test_the_methods_table_gives_all_of_a_users_parameters(tmp_path):
    run = make_run(
        tmp_path,
        {"x": {"elm": 5}},
        methods={"elm": {"use": "elm:ELM", "params": {"alpha": 2}}},
        cells={("x", "elm"): {"params": {"alpha": 2, "n_hidden": 100}}},
    )
    write_report(Findings(run), formats=["csv", "md"])
    assert read_table(run, "methods")[0]["Settings"] == "alpha = 2; n_hidden = 100"
    assert not re.search("Toh|paper", report_text(run))


def test_bold_marks_all_that_are_tied_with_the_best(tmp_path):
    def bold(**options):
        run = make_run(tmp_path, {"x": {"a": 5, "b": 6, "c": 40}}, **options)
        (row,) = compose(Findings(run)).tables[0].rows
        return [entry.bold for entry in row[1:]]

    assert bold() == [True, True, False]
    assert bold(significance=False) == [False, False, False]


def test_the_report_names_tuning_copies_and_the_forward_protocol(tmp_path):
    forward = {"split_kind": "forward", "repeats": 1}
    run = make_run(
        tmp_path,
        {name: {"a": 5, "b": 6} for name in "xy"},
        datasets={"x": forward, "y": forward | {"copy_of": "x"}},
        methods={"a": {"grid": {"k": [1, 2]}}},
    )
    text = str(compose(Findings(run)).sections)
    assert "a were tuned within each training fold. The others were not tuned." in text
    assert "y repeats x" in text
    assert "5 forward splits, each testing on a block of the file" in text
    assert "assumes that the blocks" in text
    assert "Nadeau" not in text
