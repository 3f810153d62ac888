"""The table of metrics: each one's name, what it needs, its direction and its function.

All but the cost are defined as in scikit-learn. Every function takes a batch of folds at once.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from functools import cached_property
from math import prod, sqrt
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator

from rsclf.decisions import CostMatrix, DecisionRule
from rsclf.errors import InputError, suggest
from rsclf.support.split import Rows

Counts = NDArray[np.integer]
Values = NDArray[np.float64]
# Numerators and denominators. The metric is the mean of the ratios whose denominator is not 0.
Ratios = tuple[NDArray[Any], NDArray[Any]]

_LEAST_PROBABILITY = float(np.finfo(np.float64).eps)


class OutputKind(StrEnum):
    """The kind of output that a method gives for a row, from least to most informative.

    Runs store the values, under the key ``answer``.
    """

    LABELS = "labels"
    DECISION_VALUES = "decision values"
    PROBABILITIES = "probabilities"

    def covers(self, needed: "OutputKind") -> bool:
        """Return whether this kind of output is enough for a metric that needs the other."""
        return list(OutputKind).index(self) >= list(OutputKind).index(needed)


class Totals(NamedTuple):
    """The counts that the metrics of labels need: each class's correct, true and predicted rows.

    The classes are the last axis. Any axes before it are a batch of folds or of candidates.
    """

    hits: Counts
    true: Counts
    predicted: Counts
    positive: int | None = None

    @classmethod
    def of(
        cls,
        true: Counts,
        predicted: Counts,
        n_classes: int,
        positive: int | None = None,
        folds: Counts | None = None,
    ) -> "Totals":
        """Return the counts for each row of ``predicted``, or for each fold if ``folds`` is given.

        ``folds`` holds the fold of each prediction, in rising order.
        """
        batch = predicted.shape[:-1] if folds is None else (int(folds[-1]) + 1,)
        if folds is None:
            folds = np.arange(prod(batch)).reshape(*batch, 1)
        offsets = n_classes * folds

        def count(bins: Counts) -> Counts:
            counts = np.bincount(bins.ravel(), minlength=prod(batch) * n_classes)
            return counts.reshape(*batch, n_classes)

        guesses = predicted + offsets
        hits = count(guesses[predicted == true])
        return cls(hits, count(true + offsets), count(guesses), positive)


@dataclass(frozen=True, eq=False)
class ScoredRows:
    """Test rows with their true classes and a method's scores, which the metrics of scores need.

    ``scores`` has the shape (..., classes, rows), and ``true`` broadcasts to (..., rows). Decision
    values for two classes are a single row, which is positive for the second class. ``costs`` are
    the data set's, if it has any.
    """

    true: Counts
    scores: Values
    positive: int | None = None
    costs: CostMatrix | None = None

    def against_the_rest(self) -> tuple[NDArray[np.bool_], Values]:
        """Return whether each row is in a class, and its score, for each class that is ranked.

        Of two classes only the positive one is ranked. Of more, each is ranked against the rest.
        """
        n_columns = self.scores.shape[-2]
        if n_columns > 2:
            return self.true[..., None, :] == np.arange(n_columns)[:, None], self.scores
        positive = 1 if self.positive is None else self.positive
        if n_columns == 2:
            return self.true[..., None, :] == positive, self.scores[..., positive, None, :]
        return self.true[..., None, :] == positive, self.scores if positive else -self.scores

    @cached_property
    def ranked(self) -> tuple[NDArray[np.bool_], Counts, Counts]:
        """The rows sorted from the highest score down, as three arrays.

        They say whether each row is in the class, and give the first and the last place of the rows
        that have the same score as it.
        """
        members, scores = self.against_the_rest()
        order = np.argsort(-scores, axis=-1)
        members = np.take_along_axis(np.broadcast_to(members, scores.shape), order, axis=-1)
        scores = np.take_along_axis(scores, order, axis=-1)
        places = np.arange(scores.shape[-1], dtype=np.int32)
        first, last = np.tile(places, (2, *scores.shape[:-1], 1))
        tied = scores[..., 1:] == scores[..., :-1]
        first[..., 1:][tied] = 0
        last[..., :-1][tied] = len(places)
        last = np.minimum.accumulate(last[..., ::-1], axis=-1)[..., ::-1]
        return members, np.maximum.accumulate(first, axis=-1), last

    def of_true_class(self) -> Values:
        """Return the score that each row got for its true class."""
        true = np.broadcast_to(self.true[..., None, :], self.scores[..., :1, :].shape)
        return np.take_along_axis(self.scores, true, axis=-2)[..., 0, :]


@dataclass(frozen=True)
class Metric:
    """A measure of how good some predictions are.

    ``function`` takes ``Totals`` if the metric needs only labels, and otherwise ``ScoredRows``.
    """

    name: str
    title: str
    # What it measures, in a line for `rsclf methods`.
    meaning: str
    function: Callable[[Any], Ratios]
    needs: OutputKind = OutputKind.LABELS
    lower_is_better: bool = False

    @property
    def direction(self) -> int:
        """What to multiply a score by, so that higher is better."""
        return -1 if self.lower_is_better else 1

    def exact_each(self, batch: Totals) -> list[Fraction]:
        """Return a metric of labels for each fold as an exact fraction, so that ties stay ties."""
        above, below = (np.atleast_2d(side).tolist() for side in self.function(batch))
        return [
            mean([Fraction(a) / b for a, b in zip(tops, bottoms, strict=True) if b])
            for tops, bottoms in zip(above, below, strict=True)
        ]

    def each(self, batch: Totals | ScoredRows) -> Values:
        """Return the metric for each fold as a float, or NaN where it is not defined."""
        above, below = self.function(batch)
        ratios = np.where(below > 0, above / np.maximum(below, 1), 0.0)
        with np.errstate(invalid="ignore"):
            return np.asarray(ratios.sum(axis=-1) / (below > 0).sum(axis=-1))

    def over_folds(self, values: Values, sizes: Counts, starts: Counts) -> Values:
        """Return each repeat's value of a metric of scores, as a mean of its folds' ``values``.

        ``sizes`` holds each fold's rows, and ``starts`` each repeat's first fold. Different fitted
        models rank on different scales, so each fold of a ranking metric counts equally.
        Probabilities share a scale, so there each row counts equally.
        """
        weights = ~np.isnan(values) * (sizes if self.needs is OutputKind.PROBABILITIES else 1)
        sums = np.add.reduceat(np.nan_to_num(values) * weights, starts)
        with np.errstate(invalid="ignore"):
            return np.asarray(sums / np.add.reduceat(weights, starts))


def _summed(values: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(values.sum(axis=-1, keepdims=True))


def _accuracy(totals: Totals) -> Ratios:
    return _summed(totals.hits), _summed(totals.true)


def _balanced_accuracy(totals: Totals) -> Ratios:
    return totals.hits, totals.true


def _macro_f1(totals: Totals) -> Ratios:
    return 2 * totals.hits, totals.true + totals.predicted


def _for_the_positive_class(totals: Totals, above: Counts, below: Counts) -> Ratios:
    """Return the positive class's ratio, or else that of each class that occurs or is predicted.

    As in scikit-learn, 0/0 counts as 0.
    """
    if totals.positive is None:
        return above, np.maximum(below, totals.true + totals.predicted > 0)
    return above[..., totals.positive, None], np.maximum(below[..., totals.positive, None], 1)


def _precision(totals: Totals) -> Ratios:
    return _for_the_positive_class(totals, totals.hits, totals.predicted)


def _recall(totals: Totals) -> Ratios:
    return _for_the_positive_class(totals, totals.hits, totals.true)


def _f1(totals: Totals) -> Ratios:
    return _for_the_positive_class(totals, *_macro_f1(totals))


def _mcc(totals: Totals) -> Ratios:
    hits, true, predicted = (counts.astype(np.float64) for counts in totals[:3])
    rows = _summed(true)
    covariance = _summed(hits) * rows - _summed(true * predicted)
    spreads = (rows**2 - _summed(true**2)) * (rows**2 - _summed(predicted**2))
    return covariance / np.sqrt(np.maximum(spreads, 1)), np.ones(rows.shape, dtype=np.int64)


def _roc_auc(scored: ScoredRows) -> Ratios:
    members, first, last = scored.ranked
    inside = members.sum(axis=-1)
    outside = members.shape[-1] - inside
    # The pairs in the wrong order, with half for a tie, follow from the members' mean places.
    wrong = ((first + last) * members).sum(axis=-1) / 2 - inside * (inside - 1) / 2
    return inside * outside - wrong, inside * outside


def _average_precision(scored: ScoredRows) -> Ratios:
    members, _, last = scored.ranked
    found = np.cumsum(members, axis=-1, dtype=np.int32)
    precisions = np.take_along_axis(found, last, axis=-1) / (last + 1)
    inside = found[..., -1]
    return (precisions * members).sum(axis=-1), inside * (inside < members.shape[-1])


def _mean_over_rows(losses: Values) -> Ratios:
    return _summed(losses), np.full((*losses.shape[:-1], 1), losses.shape[-1])


def _log_loss(scored: ScoredRows) -> Ratios:
    right = scored.of_true_class().clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
    return _mean_over_rows(-np.log(right))


def _brier(scored: ScoredRows) -> Ratios:
    n_classes = scored.scores.shape[-2]
    errors = scored.scores - (scored.true[..., None, :] == np.arange(n_classes)[:, None])
    return _mean_over_rows((errors**2).sum(axis=-2) / (2 if n_classes == 2 else 1))


def _cost(scored: ScoredRows) -> Ratios:
    assert scored.costs is not None
    decided = DecisionRule.least_cost(scored.costs, scored.positive).classes(scored.scores)
    return _mean_over_rows(np.array(scored.costs)[scored.true, decided])


# The mean cost of a row, when each gets the class of least expected cost. It needs --costs.
COST = Metric(
    "cost",
    "cost",
    "the mean cost of a row, with --costs",
    _cost,
    OutputKind.PROBABILITIES,
    lower_is_better=True,
)
METRICS = {
    metric.name: metric
    for metric in [
        Metric("accuracy", "accuracy", "the share of rows that get the right class", _accuracy),
        Metric(
            "balanced-accuracy",
            "balanced accuracy",
            "the mean recall over the classes, so a rare class counts fully",
            _balanced_accuracy,
        ),
        Metric("macro-f1", "macro F1", "the mean F1 over the classes", _macro_f1),
        Metric(
            "mcc", "MCC", "the correlation between predicted and true classes, from -1 to 1", _mcc
        ),
        Metric(
            "precision", "precision", "the share of positive predictions that are right", _precision
        ),
        Metric("recall", "recall", "the share of positive rows that are found", _recall),
        Metric("f1", "F1", "a balance of precision and recall (their harmonic mean)", _f1),
        Metric(
            "roc-auc",
            "ROC AUC",
            "how often a positive row is rated above another row; a coin gets 0.5",
            _roc_auc,
            OutputKind.DECISION_VALUES,
        ),
        Metric(
            "average-precision",
            "average precision",
            "the mean precision over all recalls; good for a rare class",
            _average_precision,
            OutputKind.DECISION_VALUES,
        ),
        Metric(
            "log-loss",
            "log loss",
            "the error of the probabilities, which is harsh on confident mistakes",
            _log_loss,
            OutputKind.PROBABILITIES,
            lower_is_better=True,
        ),
        Metric(
            "brier",
            "Brier score",
            "the mean squared error of the probabilities",
            _brier,
            OutputKind.PROBABILITIES,
            lower_is_better=True,
        ),
        COST,
    ]
}
OF_LABELS = [metric for metric in METRICS.values() if metric.needs is OutputKind.LABELS]
OF_SCORES = [metric for metric in METRICS.values() if metric.needs is not OutputKind.LABELS]


def metrics_with(costs: CostMatrix | None) -> list[Metric]:
    """Return the metrics that a data set has, which include the cost only if it has costs."""
    return [metric for metric in METRICS.values() if costs or metric is not COST]


def metric_named(name: str) -> Metric:
    """Return the metric with this name, or raise an error that lists the names."""
    if name not in METRICS:
        raise InputError(
            f'There is no metric "{name}".{suggest(name, METRICS)}\n'
            f"Choose one of {', '.join(METRICS)}."
        )
    return METRICS[name]


def rarer_of_two(class_counts: Sequence[int]) -> int | None:
    """Return the position of the rarer of two classes, the last on a tie, or None if more."""
    return int(class_counts[1] <= class_counts[0]) if len(class_counts) == 2 else None


def mean(values: Sequence[Fraction]) -> Fraction:
    """Return the exact mean of some fractions."""
    return sum(values, Fraction(0)) / len(values)


@dataclass(frozen=True)
class Spread:
    """A summary of one result's scores over its repeats. ``std`` divides by n, not by n − 1."""

    min: Fraction
    mean: Fraction
    max: Fraction
    std: float

    @classmethod
    def of(cls, scores: Sequence[Fraction]) -> "Spread":
        centre = mean(scores)
        variance = mean([(value - centre) ** 2 for value in scores])
        return cls(min(scores), centre, max(scores), sqrt(variance))


@dataclass(frozen=True, eq=False)
class Confusion:
    """The counts of true classes × decided classes, and the figures that follow from them."""

    matrix: Counts
    positive: int | None

    @classmethod
    def of(cls, true: Rows, decided: Rows, n_classes: int, positive: int | None) -> Self:
        """Return the counts of some rows, given each one's true class and decided class."""
        counts = np.bincount(true.astype(np.intp) * n_classes + decided, minlength=n_classes**2)
        return cls(counts.reshape(n_classes, n_classes), positive)

    @property
    def flagged(self) -> float:
        """The share of the rows that are predicted as the positive class."""
        return float(self.matrix[:, self.positive].sum() / self.matrix.sum())

    @property
    def precision(self) -> float | None:
        """The share of the flagged rows that are positive, or None if no row is flagged."""
        return self._share_of(self.matrix[:, self.positive])

    @property
    def recall(self) -> float | None:
        """The share of the positive rows that are flagged, or None if no row is positive."""
        return self._share_of(self.matrix[self.positive, :])

    def _share_of(self, counts: Counts) -> float | None:
        return float(counts[self.positive] / counts.sum()) if counts.any() else None

    def against_the_rest(self) -> tuple[int, int, int, int]:
        """Return the counts of hits, misses, false alarms, and rows rightly left alone."""
        hits = int(self.matrix[self.positive, self.positive])
        misses = int(self.matrix[self.positive, :].sum()) - hits
        false_alarms = int(self.matrix[:, self.positive].sum()) - hits
        return hits, misses, false_alarms, int(self.matrix.sum()) - hits - misses - false_alarms

    def cost(self, costs: CostMatrix) -> float:
        """Return the mean cost of a row."""
        return float((self.matrix * np.array(costs)).sum() / self.matrix.sum())

    def score(self, metric: Metric) -> float:
        """Return a metric of classes, such as F1, over all the rows together."""
        sums = self.matrix.sum(axis=1), self.matrix.sum(axis=0)
        return float(metric.each(Totals(self.matrix.diagonal(), *sums, self.positive)))


# A field of a config or a stored record that names a metric.
MetricName = Annotated[str, AfterValidator(lambda name: metric_named(name).name)]
