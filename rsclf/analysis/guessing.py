"""Whether a method does better than guessing, allowing for its being the best of several.

The spread over the folds is a poor guide to this. Folds are few, a single split has no spread, and
more repeats shrink it although they add no data. So the test goes back to the rows.
docs/statistics.md gives the method, and benchmarks/advice.py measures its error rate.
"""

from functools import cache
from math import sqrt

import numpy as np
import scipy

from rsclf.analysis.scores import Batch, Scores, Untestable, scored_batches
from rsclf.analysis.significance import LEVEL
from rsclf.analysis.within_dataset import related_rows, shares_test_rows
from rsclf.metrics import METRICS, OF_LABELS, ScoredRows, Totals, Values
from rsclf.predictions import Predictions
from rsclf.support.split import Rows

# The metrics that are a mean over the rows. By these a method can know something about the
# classes, and still do no better than always naming the commonest one.
_MEANS_OVER_ROWS = {"accuracy", "log-loss", "brier", "cost"}
# A larger table is scaled down to this many scores, to work out what guessing gives.
_MOST_GUESSES = 10**6
# Stored scores have six decimals.
_ROUNDING = 1e-6


class GuessingTest:
    """Tests the methods on one data set against always guessing its commonest class.

    Under the metric ``cost``, the guess is the cheapest class to give every row.
    ``score`` is what guessing achieves, or None if the run's files cannot tell. ``guessers`` are
    the run's methods that only guess, and it need not have any.
    """

    def __init__(self, scores: Scores, dataset: str) -> None:
        self._scores, self._run, self._record = scores, scores.run, scores.run.datasets[dataset]
        self._metric = METRICS[scores.metric]
        methods = scores.best_first(dataset)
        self.guessers = [m for m in methods if self._run.methods[m].use == "majority"]
        self._n_tried = len(methods) - len(self.guessers)
        if self.guessers:
            self.score: float | None = float(scores.mean(dataset, self.guessers[0]))
        else:
            self.score = score_from_class_counts(scores, dataset)
        # Why a method's lead could not be tested, once that has happened.
        self.why_untested = ""
        self.is_passed_by = cache(self._is_passed_by)

    def _is_passed_by(self, method: str) -> bool:
        """Return whether a method is shown to beat guessing. ``is_passed_by`` caches it."""
        if method in self.guessers:
            return False
        try:
            # Bonferroni's correction, because any of the methods could have been the lucky one.
            return self.p_value(method) * self._n_tried <= LEVEL
        except Untestable as reason:
            self.why_untested = str(reason)
            return False

    def lead(self, method: str) -> float | None:
        """Return how much better than guessing a method scores: 0 if no better, None if unknown."""
        if self.score is None:
            return None
        lead = self._metric.direction * (self._scores.mean(self._record.name, method) - self.score)
        return lead if lead > _ROUNDING else 0.0

    def p_value(self, method: str) -> float:
        """Return the one-sided p-value of a method's lead over guessing, with no correction."""
        if (lead := self.lead(method)) is None:
            raise Untestable("the run folder lacks predictions.npz")
        if lead == 0:
            return 1.0
        try:
            batches = scored_batches(self._run, self._record.name, method, self._metric)
            units = related_rows(self._run, self._record)
        except Untestable as reason:
            return self._p_from_folds(method, lead, reason)
        # A lead must pass every test that applies, so the largest p-value counts.
        p = self._p_of_association(batches, units)
        if self._metric.name in _MEANS_OVER_ROWS:
            p = max(p, self._p_of_mean_lead(batches, units))
        return p

    def _p_of_association(self, batches: list[Batch], units: Rows | None) -> float:
        """Test whether rows stand higher for their own class than for a class drawn at random.

        For two classes and one split, this is the Mann-Whitney test of the AUC.
        """
        batches = [batch for batch in batches if np.ptp(batch.true)]
        if not batches:
            raise Untestable("the test rows hold only one class")
        n_rows = self._record.rows
        true, times_tested = np.zeros(n_rows, dtype=np.intp), np.zeros(n_rows)
        for batch in batches:
            true[batch.rows] = batch.true
            times_tested[batch.rows] += 1
        is_tested = times_tested > 0
        shares = np.bincount(true[is_tested]) / is_tested.sum()

        # Each row's standing for its own class, and the first three moments for a random class.
        own, first, second, third = np.zeros((4, n_rows))
        between_units, tested_units = 0.0, None if units is None else units[is_tested]
        for position in np.flatnonzero(shares).tolist():
            standing = np.zeros(n_rows)
            for batch in batches:
                standing[batch.rows] += _standing(batch, position)
            own += standing * (true == position)
            first += shares[position] * standing
            second += shares[position] * standing**2
            third += shares[position] * standing**2 * standing
            if tested_units is not None:
                surplus = (true[is_tested] == position) - shares[position]
                between_units += _variance_between(tested_units, surplus, standing[is_tested])
        n, excess = is_tested.sum(), own - first
        variance = np.sum(second - first**2) * n / (n - 1)
        if variance <= 0:
            return 1.0
        # The skew matters when a class is rare, and most rows have the same score.
        skew = np.sum(third - first * (3 * second - 2 * first**2)) / variance**1.5
        # The classes' terms rise and fall together, since each row is in exactly one class.
        between_units *= 1 + 1 / (np.count_nonzero(shares) - 1)
        z = excess.sum() / sqrt(max(variance, between_units) * self._overlap())
        p = float(scipy.stats.pearson3.sf(z, max(skew, 0)))
        if units is None:
            return p
        # A real signal shows most in the rows of a rare class.
        weights = np.zeros(n_rows)
        weights[is_tested] = times_tested[is_tested] * (1 - shares[true[is_tested]]) ** 2
        return max(p, _p_over_units(excess, weights, units, self._overlap()))

    def _overlap(self) -> float:
        """Return the factor by which the splits' sharing of rows raises the variance.

        In cross-validation, two rows that happen to be alike count twice: each is once the test
        row, with the other among the training rows.
        """
        is_one_way = self._record.split_kind == "forward"
        return 1 if is_one_way or shares_test_rows(self._run, self._record) else 2

    def _p_of_mean_lead(self, batches: list[Batch], units: Rows | None) -> float:
        """Test each row's score against that of the best guess that is the same for all rows."""
        n_rows, n_classes = self._record.rows, len(self._record.classes)
        counts = sum(np.bincount(batch.true, minlength=n_classes) for batch in batches)
        classes, shares = np.arange(n_classes), np.asarray(counts) / np.sum(counts)
        guess = np.full(n_classes, shares.argmax()), np.tile(shares[:, None], n_classes)
        of_guess = self._row_by_row(Batch(classes, classes, Predictions(*guess)))
        leads, times_tested = np.zeros((2, n_rows))
        true = np.zeros(n_rows, dtype=np.intp)
        for batch in batches:
            leads[batch.rows] += self._row_by_row(batch) - of_guess[batch.true]
            times_tested[batch.rows] += 1
            true[batch.rows] = batch.true
        # The guess is right on one class and wrong on the others. That is no luck, so each class's
        # mean lead is moved to the overall one, and only the spread within classes counts.
        by_class = np.bincount(true, leads, n_classes) / np.maximum(counts, 1)
        leads -= times_tested * (by_class[true] - shares @ by_class)
        units = np.arange(n_rows) if units is None else units
        return _p_over_units(self._metric.direction * leads, times_tested, units)

    def _row_by_row(self, batch: Batch) -> Values:
        """Return the metric of each row on its own."""
        true = batch.true[:, None]
        if self._metric not in OF_LABELS and batch.found.scores is not None:
            positive, costs = self._record.positive_position, self._record.costs
            return self._metric.each(
                ScoredRows(true, batch.found.scores.T[:, :, None], positive, costs)
            )
        return np.asarray(batch.found.classes == batch.true, dtype=float)

    def _p_from_folds(self, method: str, lead: float, reason: Untestable) -> float:
        """Fall back on the corrected t-test, with no credit for further repeats."""
        record = self._record
        folds = list((self._scores.by_fold(record.name, method) or {}).values())
        if len(folds) < 2:
            raise reason
        overlap = record.mean_test_rows / record.mean_train_rows
        error = np.std(folds, ddof=1) * sqrt(1 / min(record.folds, len(folds)) + overlap)
        return float(scipy.stats.t.sf(lead / max(error, _ROUNDING), len(folds) - 1))


def _standing(batch: Batch, position: int) -> Values:
    """Return how strongly the method favours a class for each row, with a mean of 0 in the batch.

    It is the rank of the row's score or, without scores, whether the class was predicted.
    """
    if batch.found.scores is None:
        values = (batch.found.classes == position).astype(float)
    else:
        # Decision values for two classes are one row, which is positive for the second.
        given = batch.found.scores
        scores = given if len(given) > 1 else (-given[0], given[0])
        values = scipy.stats.rankdata(scores[position]) / len(batch.rows)
    return np.asarray(values - values.mean())


def _variance_between(units: Rows, surplus: Values, standing: Values) -> float:
    """Return the variance of Σ surplus · standing, if whole units swapped their mean standings.

    It is large where the rows of a unit share both a class and a score.
    """
    sizes = np.bincount(units)
    mean_square = np.sum(np.bincount(units, standing) ** 2 / np.maximum(sizes, 1)) / len(units)
    n_units = int(np.count_nonzero(sizes))
    spread = mean_square * n_units / max(n_units - 1, 1)
    return float(spread * np.sum(np.bincount(units, surplus) ** 2))


def _p_over_units(values: Values, weights: Values, units: Rows, overlap: float = 1) -> float:
    """Test whether Σ values / Σ weights is positive, by leaving out one unit at a time.

    Each unit has one vote, whatever its size. Rows of no weight were not tested.
    """
    is_tested = weights > 0
    _, members, sizes = np.unique(units[is_tested], return_inverse=True, return_counts=True)
    if len(sizes) < 3:
        raise Untestable("the test rows come from fewer than three groups")
    values, weights = (np.bincount(members, one[is_tested]) / sizes for one in (values, weights))
    without = (values.sum() - values) / (weights.sum() - weights)
    error = sqrt(overlap * (len(sizes) - 1) * without.var())
    # If a few units hold most of the weight, the evidence rests on those few.
    effective_units = float(weights.sum() ** 2 / np.sum(weights**2))
    t = np.sum(values) / np.sum(weights) / max(error, _ROUNDING)
    return float(scipy.stats.t.sf(t, max(effective_units - 1, 1)))


def score_from_class_counts(scores: Scores, dataset: str) -> float | None:
    """Return what always guessing the commonest class would score, if the files can tell."""
    record, metric = scores.run.datasets[dataset], METRICS[scores.metric]
    counts = tested = np.array(record.class_counts)
    if record.split_kind in ("fixed", "forward", "subsample"):
        if (truth := scores.run.truth(dataset)) is None:
            return None
        true, splits = truth
        tested = np.bincount(true[np.concatenate([s.test for s in splits])], minlength=len(counts))
        counts = np.bincount(true[splits[-1].train], minlength=len(counts))
    classes, positive = np.arange(len(counts)), record.positive_position
    if metric in OF_LABELS:
        is_guess = classes == counts.argmax()
        totals = Totals(is_guess * tested, tested, is_guess * tested.sum(), positive)
        return float(metric.each(totals))
    kept = min(1, _MOST_GUESSES / len(counts) / tested.sum())
    true = np.repeat(classes, np.ceil(kept * tested).astype(int))
    shares = np.repeat(counts[:, None] / counts.sum(), len(true), axis=1)
    return float(metric.each(ScoredRows(true, shares, positive, record.costs)))
