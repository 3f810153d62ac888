"""The rules themselves, each against the plain computation."""

import numpy as np
import pytest
from sklearn.metrics import precision_score, recall_score

from rsclf.decisions import (
    FEWEST_FLAGGED,
    THRESHOLDS,
    Cutoffs,
    DecisionRule,
    Goal,
    PairCosts,
    RuleRequest,
    best_single_class,
    describe_costs,
    threshold_text,
)
from rsclf.errors import InputError
from rsclf.metrics import COST, ScoredRows

CHURN = PairCosts(miss=200, false_alarm=20, hit=20)


def scored_rows(seed, n=400, share=0.3):
    random = np.random.RandomState(seed)
    is_positive = random.rand(n) < share
    return is_positive, 1 / (1 + np.exp(-(random.randn(n) + 1.5 * is_positive - 1.5)))


@pytest.mark.parametrize("positive", [0, 1])
def test_two_classes_are_cut_at_the_threshold_that_the_costs_give(positive):
    costs = CHURN.matrix("churn", ["a", "b"], positive)
    rule = DecisionRule.least_cost(costs, positive)
    assert rule.threshold == 0.1
    p = np.array([0.0999, 0.1, 0.7])
    probabilities = np.array([p, 1 - p] if positive == 0 else [1 - p, p])
    assert (rule.classes(probabilities) == positive).tolist() == [False, True, True]
    assert describe_costs(costs, positive) == "a miss costs 200, a false alarm 20 and a hit 20"


@pytest.mark.parametrize(("n_classes", "positive"), [(2, 0), (2, 1), (4, None), (4, 2)])
def test_the_cost_is_that_of_the_class_of_least_expected_cost(n_classes, positive):
    random = np.random.RandomState(n_classes)
    matrix = random.uniform(1, 50, (n_classes, n_classes))
    np.fill_diagonal(matrix, random.uniform(-5, 1, n_classes))
    true = random.randint(n_classes, size=(3, 50))
    p = random.dirichlet(np.ones(n_classes), size=(3, 50))
    expected = [
        np.mean([matrix[t, np.argmin(row @ matrix)] for t, row in zip(*fold, strict=True)])
        for fold in zip(true, p, strict=True)
    ]
    costs = tuple(map(tuple, matrix.tolist()))
    found = COST.each(ScoredRows(true, p.transpose(0, 2, 1), positive, costs))
    np.testing.assert_allclose(found, expected)


def test_among_many_classes_a_row_that_is_not_flagged_gets_the_likeliest_other_class():
    rule = DecisionRule.least_cost(CHURN.matrix("grades", list("abc"), 1), 1)
    probabilities = np.array([[0.5, 0.1, 0.4], [0.3, 0.05, 0.65], [0.9, 0.05, 0.05]]).T
    assert rule.classes(probabilities).tolist() == [1, 2, 0]
    with pytest.raises(InputError, match="3 classes and no positive one"):
        CHURN.matrix("grades", list("abc"), None)


def test_the_best_single_class_need_not_be_the_commonest():
    costs = CHURN.matrix("churn", ["no", "yes"], 1)
    assert best_single_class(costs, [73, 27]) == (1, 20)
    assert best_single_class(costs, [98, 2]) == (0, 4)


@pytest.mark.parametrize("seed", range(3))
def test_a_chosen_threshold_is_the_one_that_trying_each_would_find(seed):
    is_positive, p = scored_rows(seed)
    cutoffs = Cutoffs.of(Cutoffs.count(is_positive, p))
    flagged = p >= THRESHOLDS[:, None]
    hits, sizes = (flagged & is_positive).sum(axis=1), flagged.sum(axis=1)

    threshold, reached = cutoffs.choose(Goal("recall", 0.8))
    assert threshold == THRESHOLDS[hits / is_positive.sum() >= 0.8].max()
    assert reached == pytest.approx(recall_score(is_positive, p >= threshold))

    threshold, reached = cutoffs.choose(Goal("precision", 0.7))
    allowed = (hits >= 0.7 * sizes) & (sizes >= FEWEST_FLAGGED)
    assert (is_positive & (p >= threshold)).sum() == hits[allowed].max()
    assert reached == pytest.approx(precision_score(is_positive, p >= threshold))
    assert reached >= 0.7


def test_a_precision_out_of_reach_is_an_error_that_gives_one_within_reach():
    # The top row alone has a precision of 1, but one row is no evidence.
    p = np.linspace(0.99, 0.01, 100)
    cutoffs = Cutoffs.of(Cutoffs.count(np.arange(100) % 3 == 0, p))

    def rule(precision):
        request = RuleRequest(goal=Goal("precision", precision))
        return request.rule("churn", ["no", "yes"], 1, DecisionRule(), cutoffs)

    with pytest.raises(InputError, match=r"The best is 0\.4,(.|\n)*--precision 0\.4 or less"):
        rule(0.9)
    assert (p >= rule(0.4).threshold).sum() == 10


def test_a_threshold_that_is_printed_can_be_given_again():
    assert [float(threshold_text(one)) for one in THRESHOLDS] == THRESHOLDS.tolist()
    assert (np.diff(THRESHOLDS) > 0).all()
    assert threshold_text(1 / 11) == "0.09091"
