from functools import partial

import numpy as np
import pytest
from sklearn import metrics as sk

from rsclf.errors import InputError
from rsclf.metrics import (
    METRICS,
    OF_LABELS,
    OF_SCORES,
    ScoredRows,
    Totals,
    metric_named,
    rarer_of_two,
)

pytestmark = pytest.mark.filterwarnings("ignore")


def of_labels(name, true, predicted, positive):
    chosen = {} if positive is None else {"labels": [positive]}
    averaged = {"average": "macro", "zero_division": 0, **chosen}
    return {
        "accuracy": sk.accuracy_score,
        "balanced-accuracy": sk.balanced_accuracy_score,
        "macro-f1": partial(sk.f1_score, average="macro"),
        "mcc": sk.matthews_corrcoef,
        "precision": partial(sk.precision_score, **averaged),
        "recall": partial(sk.recall_score, **averaged),
        "f1": partial(sk.f1_score, **averaged),
    }[name](true, predicted)


def of_scores(name, true, probabilities, positive):
    classes = list(range(probabilities.shape[1]))
    if name == "log-loss":
        return sk.log_loss(true, probabilities, labels=classes)
    if name == "brier":
        return sk.brier_score_loss(true, probabilities, labels=classes)
    function = sk.roc_auc_score if name == "roc-auc" else sk.average_precision_score
    ranked = [positive] if len(classes) == 2 else np.unique(true)
    return np.mean([function(true == c, probabilities[:, c]) for c in ranked])


# The classes, those that the fold holds, and the positive one.
FOLDS = [(2, 2, 0), (2, 2, 1), (5, 5, None), (5, 3, None), (5, 4, 2)]


@pytest.mark.parametrize("metric", OF_LABELS, ids=lambda metric: metric.name)
@pytest.mark.parametrize(("n_classes", "held", "positive"), [*FOLDS, (2, 1, 1)])
def test_metrics_of_labels_equal_scikit_learns(metric, n_classes, held, positive):
    random = np.random.RandomState(0)
    true, predicted = random.randint(held, size=40), random.randint(n_classes, size=(4, 40))
    predicted[0], predicted[1] = 0, true
    expected = [of_labels(metric.name, true, one, positive) for one in predicted]
    totals = Totals.of(true, predicted, n_classes, positive)
    np.testing.assert_allclose(metric.each(totals), expected, atol=1e-12)
    np.testing.assert_allclose(list(map(float, metric.exact_each(totals))), expected, atol=1e-12)


@pytest.mark.parametrize(
    "metric", [m for m in OF_SCORES if m.name != "cost"], ids=lambda metric: metric.name
)
@pytest.mark.parametrize(("n_classes", "held", "positive"), FOLDS)
def test_metrics_of_scores_equal_scikit_learns_with_ties_and_zeros(
    metric, n_classes, held, positive
):
    random = np.random.RandomState(1)
    true = random.randint(held, size=(3, 60))
    votes = random.multinomial(4, np.full(n_classes, 1 / n_classes), size=(3, 60)) / 4
    votes[0] = 1 / n_classes
    expected = [of_scores(metric.name, *fold, positive) for fold in zip(true, votes, strict=True)]
    found = metric.each(ScoredRows(true, votes.transpose(0, 2, 1), positive))
    np.testing.assert_allclose(found, expected, rtol=1e-12)


@pytest.mark.parametrize("positive", [0, 1])
def test_one_decision_value_ranks_either_class(positive):
    true, values = np.array([0, 1, 1, 0, 1]), np.array([-2.0, 0.5, -1.0, 0.5, 3.0])
    expected = sk.average_precision_score(true == positive, values if positive else -values)
    found = METRICS["average-precision"].each(ScoredRows(true, values[None], positive))
    assert found == pytest.approx(expected)


@pytest.mark.parametrize("name", ["roc-auc", "average-precision"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_fold_of_one_class_has_no_ranking_and_is_passed_over(name, n_classes):
    metric, scores = METRICS[name], np.random.RandomState(0).rand(n_classes, 6)
    assert np.isnan(metric.each(ScoredRows(np.ones(6, dtype=int), scores, 1)))
    by_repeat = metric.over_folds(
        np.array([0.5, np.nan, 1, np.nan]), np.array([9, 5, 1, 5]), [0, 3]
    )
    np.testing.assert_array_equal(by_repeat, [0.75, np.nan])


def test_the_positive_class_is_the_rarer_or_the_last():
    assert [rarer_of_two(c) for c in ([3, 9], [9, 3], [5, 5], [1, 2, 3])] == [0, 1, 1, None]


def test_an_unknown_metric_is_an_error():
    with pytest.raises(InputError, match='Did you mean "roc-auc"'):
        metric_named("roc_auc")
