"""Choosing a threshold and a method, and scoring the threshold on rows that did not choose it."""

import logging

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import confusion_matrix

from rsclf.analysis.curves import curves_of
from rsclf.analysis.findings import Findings
from rsclf.analysis.outcomes import outcome_of
from rsclf.analysis.rules import decision_on, method_and_rule
from rsclf.decisions import THRESHOLDS, DecisionRule, Goal, PairCosts, RuleRequest
from rsclf.errors import InputError
from rsclf.metrics import OutputKind
from rsclf.report.terminal import terminal_summary
from tests.report.synthetic import scored_run

RECALL = RuleRequest(goal=Goal("recall", 0.8))
CHURN = RuleRequest(PairCosts(miss=200, false_alarm=20, hit=20))


def calibrated(n, centre=-1.5, spread=1.5, seed=0):
    """Return the classes, and the log odds with which they were drawn."""
    random = np.random.RandomState(seed)
    odds = centre + spread * random.randn(n)
    return (random.rand(n) < expit(odds)).astype(int), odds


def threshold_for_recall(true, p):
    return max(t for t in THRESHOLDS if (p[true == 1] >= t).mean() >= 0.8)


@pytest.mark.parametrize("kind", ["folds", "forward", "one split"])
def test_each_part_is_scored_with_the_threshold_that_others_chose(tmp_path, kind):
    true, odds = calibrated(300)
    rows, p = np.arange(300), expit(odds)
    groups = rows // 10 if kind == "one split" else None
    run = scored_run(tmp_path, true, {"a": odds}, folds=3 if groups is None else 1, groups=groups)
    parts = np.array_split(rows, 3)
    pairs = [(part, np.setdiff1d(rows, part)) for part in parts]
    if kind == "forward":
        run.datasets["x"] = run.datasets["x"].model_copy(update={"split_kind": "forward"})
        pairs = [(part, rows[: part[0]]) for part in parts[1:]]
    if kind == "one split":
        dealt = sorted(range(15, 30), key=lambda group: true[10 * group])
        halves = [rows[np.isin(groups, dealt[at::2])] for at in (0, 1)]
        pairs, rows = [halves, halves[::-1]], rows[150:]
    expected = sum(
        confusion_matrix(true[part], p[part] >= threshold_for_recall(true[others], p[others]))
        for part, others in pairs
    )
    decision = decision_on(Findings(run, asked=RECALL), "x")
    assert decision.outcome.confusion.matrix.tolist() == expected.tolist()
    assert decision.rule.threshold == threshold_for_recall(true[rows], p[rows])
    assert method_and_rule(run, "x", None, RECALL) == ("a", decision.rule)


def test_a_precision_that_luck_reached_is_not_claimed(tmp_path):
    chosen_on, reported = [], []
    for seed in range(12):
        true, odds = calibrated(250, -0.85, 0, seed)[0], calibrated(250, seed=100 + seed)[1]
        run, goal = scored_run(tmp_path, true, {"a": odds}), Goal("precision", 0.36)
        try:
            _, rule = method_and_rule(run, "x", "a", RuleRequest(goal=goal))
        except InputError:
            continue
        chosen_on.append(outcome_of(run, "x", "a", rule).confusion.precision)
        reported.append(outcome_of(run, "x", "a", rule, goal).confusion.precision)
    assert len(reported) >= 4
    assert np.mean(reported) < 0.36 <= min(chosen_on)


def test_a_rule_passes_over_a_method_that_cannot_follow_it(tmp_path, caplog):
    true, odds = calibrated(600)
    noisy = odds + 2 * calibrated(600, 0, 1, seed=1)[1]
    answers = {"decides": OutputKind.DECISION_VALUES}
    run = scored_run(tmp_path, true, {"decides": odds, "noisy": noisy}, answers=answers)
    assert method_and_rule(run, "x", None, RuleRequest()) == ("decides", DecisionRule())
    with caplog.at_level(logging.INFO):
        assert method_and_rule(run, "x", None, RECALL)[0] == "noisy"
    assert "decides gives no probabilities" in caplog.text
    assert decision_on(Findings(run, asked=RECALL), "x").method == "noisy"
    with pytest.raises(InputError, match="Choose noisy with -m"):
        method_and_rule(run, "x", "decides", CHURN)


def test_costs_can_change_the_pick_and_predict_follows_the_report(tmp_path):
    true, odds = calibrated(2000)
    blurred = odds + 0.5 * calibrated(2000, 0, 1, seed=1)[1]
    run = scored_run(tmp_path, true, {"ranks-well": odds - 3, "calibrated": blurred})
    assert method_and_rule(run, "x", None, RuleRequest())[0] == "ranks-well"
    decision = decision_on(Findings(run, asked=CHURN), "x")
    assert method_and_rule(run, "x", None, CHURN) == ("calibrated", decision.rule)
    assert decision.method == "calibrated"


def test_under_costs_a_better_average_precision_does_not_outweigh_a_lower_cost(tmp_path):
    true, odds = calibrated(3000, centre=-4)
    # It is sure of a few positive rows, and too timid where the costs cut.
    showy = np.where((true == 1) & (odds > -1.5), 5, odds - 1.5)
    run = scored_run(tmp_path, true, {"showy": showy, "cheap": odds})
    findings = Findings(run, asked=RuleRequest(PairCosts(miss=500, false_alarm=10)))
    precisions = findings.means("x", "average-precision")
    assert precisions["showy"] > 1.1 * precisions["cheap"]
    assert findings.leaders["x"].tied == ["cheap", "showy"]
    assert decision_on(findings, "x").method == "cheap"


def test_beating_the_commonest_class_is_not_enough_under_costs(tmp_path):
    # Nearly every row is worth flagging, so the model saves nothing, although it ranks them well.
    true, odds = calibrated(1000, centre=-0.5, spread=0.6)
    run = scored_run(tmp_path, true, {"a": odds})
    assert "Use a on x" in terminal_summary(Findings(run))
    text = " ".join(terminal_summary(Findings(run, asked=CHURN)).split())
    assert "none is recommended. Always guessing the cheapest class scores 20.0000" in text
    assert "Treating everyone alike may be just as cheap" in text


def test_copies_of_a_row_in_its_group_do_not_narrow_the_interval(tmp_path):
    true, odds = calibrated(200)

    def margin(copies):
        rows = np.repeat(np.arange(200), copies)
        run = scored_run(tmp_path, true[rows], {"a": odds[rows]}, groups=rows)
        return decision_on(Findings(run, asked=CHURN), "x").outcome.saving.margin

    assert margin(5) == pytest.approx(margin(1))


def test_the_calibration_of_a_rare_class_covers_where_one_would_cut(tmp_path):
    true, odds = calibrated(20_000, centre=-5.5, spread=1.8)
    assert true.mean() < 0.02
    given, observed = curves_of(scored_run(tmp_path, true, {"a": odds}), "x", "a").calibration
    # Bins of equally many rows would leave a single point above 0.03.
    assert (given > 0.03).sum() >= 5
    np.testing.assert_allclose(np.log(observed), np.log(given), atol=0.5)
