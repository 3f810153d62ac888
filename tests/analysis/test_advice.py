"""The pick, and the test against guessing, on runs whose scores are chosen here."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from rsclf.analysis.advice import advise
from rsclf.analysis.findings import Findings
from rsclf.analysis.rules import method_and_rule, method_to_fit
from rsclf.decisions import RuleRequest
from rsclf.errors import InputError
from rsclf.metrics import OutputKind
from rsclf.report.build import write_report
from rsclf.report.terminal import terminal_summary
from rsclf.runs.run import Run
from tests.report.synthetic import make_run, read_table, report_text, scored_run

DECISIONS = OutputKind.DECISION_VALUES


def labels(n_rows, share=0.5):
    return (np.arange(n_rows) % round(1 / share) == 0).astype(int)


def noise(n_methods, n_rows, seed=0):
    draws = np.random.RandomState(seed).randn(n_methods, n_rows)
    return {f"m{at}": values for at, values in enumerate(draws)}


def pick(run, **options):
    return advise(Findings(run, **options), "x")


def words(run):
    return " ".join(terminal_summary(Findings(run)).split())


def test_on_one_split_the_lead_in_auc_gets_the_mann_whitney_test(tmp_path):
    true = labels(200)
    scores = noise(1, 200)["m0"] + 0.6 * true
    run = scored_run(tmp_path, true, {"a": scores}, folds=1)
    tested, classes = scores[100:], true[100:]
    expected = stats.mannwhitneyu(
        tested[classes == 1], tested[classes == 0], alternative="greater", use_continuity=False
    )
    assert Findings(run).guessing["x"].p_value("a") == pytest.approx(expected.pvalue)


@pytest.mark.parametrize("metric", ["roc-auc", "accuracy", "f1", "log-loss"])
@pytest.mark.parametrize(("share", "group_size"), [(0.5, 1), (0.05, 1), (0.5, 10)])
def test_scores_that_are_noise_rarely_lead_and_a_signal_does(tmp_path, metric, share, group_size):
    groups = np.arange(800) // group_size
    true = labels(800, share)[groups]
    scores = {name: values[groups] for name, values in noise(40, 800).items()}
    scores["real"] = scores["m0"] + 6 * true - 3
    run = scored_run(tmp_path, true, scores, folds=1, groups=groups if group_size > 1 else None)
    guessing = Findings(run, metric=metric).guessing["x"]
    assert sum(guessing.p_value(name) <= 0.05 for name in scores if name != "real") <= 5
    assert [name for name in scores if guessing.is_passed_by(name)] == ["real"]


def test_the_luckiest_of_many_is_not_recommended(tmp_path, caplog):
    run = scored_run(tmp_path, labels(200), noise(30, 200), folds=1)
    advice = pick(run)
    assert Findings(run).guessing["x"].p_value(advice.best) < 0.05
    assert not advice.is_recommended
    assert "none is recommended" in words(run)
    with pytest.raises(InputError, match=f"(?s)none is recommended.*name it: -m {advice.best},"):
        method_and_rule(run, "x", None, RuleRequest())
    assert method_and_rule(run, "x", "m3", RuleRequest())[0] == "m3"
    assert method_and_rule(run, "x", None, RuleRequest(), is_for_use=False)[0] == advice.best
    assert "none is recommended" in caplog.text


@pytest.mark.parametrize(
    ("wrong", "method", "without_rows"),
    [
        ({"knn": 50, "logistic": 52}, "logistic", None),
        # Tied, but too far behind.
        ({"knn": 50, "logistic": 58}, "knn", "logistic"),
        ({"knn": 50, "mine": 51}, "knn", None),
        ({"mine": 50, "logistic": 51}, "mine", None),
    ],
)
def test_a_method_that_holds_no_rows_is_preferred_if_it_costs_little(
    tmp_path, wrong, method, without_rows
):
    options = {"datasets": {"x": {"rows": 1000}}, "methods": {"mine": {"use": "module:Class"}}}
    run = make_run(tmp_path, {"x": wrong}, leaderboard=True, **options)
    assert Findings(run).leaders["x"].tied == list(wrong)
    assert (pick(run).method, pick(run).without_rows) == (method, without_rows)
    assert ("and holds no training rows" in words(run)) == (method == "logistic")
    assert ("A saved knn holds training rows" in words(run)) == bool(without_rows)


def test_knowing_something_is_not_enough_to_beat_guessing_in_accuracy(tmp_path):
    true = labels(2000, 0.1)
    odds = noise(1, 2000)["m0"] + true - 10
    # It flags 22 rows, of which 12 are right: two more than are wrong.
    odds[np.flatnonzero(true)[:12]] = odds[np.flatnonzero(true == 0)[:10]] = 1
    run = scored_run(tmp_path, true, {"a": odds})
    assert pick(run).is_recommended
    assert Findings(run, metric="accuracy").guessing["x"].lead("a") > 0
    assert not pick(run, metric="accuracy").is_recommended


def test_a_few_groups_are_enough_if_each_shows_the_signal(tmp_path):
    true, groups = labels(600), np.searchsorted([60, 120, 180, 240], np.arange(600), "right")
    run = scored_run(tmp_path, true, {"a": noise(1, 600)["m0"] + 2 * true}, groups=groups)
    assert pick(run).is_recommended


def test_a_recommended_method_is_never_tied_with_majority(tmp_path):
    true = labels(400)
    scores = {name: values + 0.6 * true for name, values in noise(6, 400).items()}
    findings = Findings(scored_run(tmp_path, true, scores | {"majority": 0 * true}, folds=3))
    assert findings.pair_tests["x"].run(findings.leaders["x"].order[0], "majority")[0] > 0.05 / 21
    assert advise(findings, "x").is_recommended
    assert "majority" not in findings.leaders["x"].tied


def test_without_the_rows_the_folds_decide_or_nothing_is_recommended(tmp_path):
    true = labels(200)
    for folds, is_recommended in (5, True), (1, False):
        scored_run(tmp_path, true, {"a": noise(1, 200)["m0"] + 3 * true}, folds=folds)
        (tmp_path / "scores.npz").unlink()
        assert pick(Run(tmp_path)).is_recommended == is_recommended
    assert "its lead cannot be tested" in words(Run(tmp_path))


@pytest.mark.parametrize("metric", ["accuracy", "roc-auc"])
def test_a_single_split_resamples_whole_groups(tmp_path, metric):
    groups = np.arange(2000) // 20
    true = labels(100)[groups]
    scores = {name: values[groups] + true - 0.5 for name, values in noise(12, 100).items()}

    def share_significant(groups):
        run = scored_run(tmp_path, true, scores, folds=1, groups=groups)
        test = Findings(run, metric=metric).pair_tests["x"]
        return np.mean([test.run(*pair)[0] <= 0.05 for pair in combinations(scores, 2)])

    assert share_significant(groups) <= 0.1 < 0.4 < share_significant(None)


@pytest.fixture
def close_race(tmp_path):
    """The best AUC is that of a method with no probabilities, by a hair."""
    true, draws = labels(600), noise(2, 600)
    sharp = draws["m0"] + 2 * true
    scores = {"svm": sharp, "logistic": sharp + 0.15 * draws["m1"]}
    return scored_run(tmp_path, true, scores, answers={"svm": DECISIONS})


def test_among_ties_probabilities_are_preferred_everywhere(close_race):
    assert (pick(close_race).best, method_to_fit(close_race, "x")) == ("svm", "logistic")
    write_report(Findings(close_race), formats=["md"])
    for text in words(close_race), report_text(close_race):
        assert "Use logistic on x" in text
        assert "it gives probabilities, and svm does not" in text
    assert "Confusion matrix of logistic" in report_text(close_race)


@pytest.fixture
def rare(tmp_path):
    """One method has the better AUC, but the other puts most of the rare rows at the very top."""
    true, draws = labels(2000, 0.02), noise(2, 2000)
    is_easy = np.arange(2000) % 150 > 0
    scores = {"broad": draws["m0"] + 1.7 * true, "sharp": draws["m1"] + 6 * true * is_easy}
    return scored_run(tmp_path, true, scores)


def test_with_a_rare_class_average_precision_counts(rare):
    advice = pick(rare)
    assert (advice.best, advice.method) == ("broad", "sharp")
    assert 'Only 2% of the rows are "yes", so average precision counts' in words(rare)
    write_report(Findings(rare), formats=["csv"])
    assert {"Average precision", "Log loss"} <= read_table(rare, "leaderboard")[0].keys()


def test_a_report_by_another_metric_says_that_predict_differs(tmp_path):
    true, draws = labels(600), noise(2, 600)
    scores = {"ranks": draws["m0"] + 4 * true + 5, "decides": draws["m1"] + 1.5 * true - 0.75}
    run = scored_run(tmp_path, true, scores)
    write_report(Findings(run, metric="accuracy"), formats=["md"])
    assert "give it -m decides" in report_text(run)
    assert method_to_fit(run, "x") == "ranks"


def test_the_quick_alternative_is_never_beaten_on_both_score_and_time(tmp_path):
    by_fold = {
        "steady": [0.89, 0.889, 0.891, 0.89, 0.89],
        "noisy": [0.99, 0.7, 0.98, 0.72, 0.9],
        "slow": [0.9] * 5,
    }
    true = labels(400)
    scores = {name: noise(1, 400)["m0"] + 2 * true for name in by_fold}
    scored_run(tmp_path, true, scores, seconds={"steady": 1, "noisy": 2, "slow": 10})
    for name in ("fold_metrics", "summary"):
        table = pd.read_csv(tmp_path / f"{name}.csv")
        for method, values in by_fold.items():
            column, new = ("mean", np.mean(values)) if name == "summary" else ("roc-auc", values)
            table.loc[table["method"] == method, column] = new
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    findings = Findings(Run(tmp_path))
    assert findings.leaders["x"].tied == ["slow", "noisy"]
    assert advise(findings, "x").quicker is None


def test_draws_with_their_own_test_rows_are_tested(cli):
    cli("compare", "iris", "-m", "glm,majority", "--splits", "subsample", "--format", "csv")
    run = Run(Path("results/compare-iris"))
    assert Findings(run).leaders["iris"].tied == ["glm"]
    assert "and the rest for testing" in words(run)
