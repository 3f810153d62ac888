"""Which method to use on one data set: the best, those as good, and whether any is of use."""

from dataclasses import dataclass
from itertools import combinations
from math import sqrt

import numpy as np

from rsclf.analysis.scores import Scores
from rsclf.analysis.significance import LEVEL, holm
from rsclf.analysis.within_dataset import PairTest, Untestable
from rsclf.metrics import METRICS, OF_LABELS, Scored, Totals

# A lead over guessing counts from this many standard errors.
STANDARD_ERRORS = 2
_MOST_GUESSES = 10**6


@dataclass(frozen=True)
class Leaders:
    """``order`` holds the methods that have a value, best first."""

    order: list[str]
    # Those of them that are not shown to be worse than another. Empty if there was no test.
    unbeaten: list[str]
    why_untested: str = ""


def find_leaders(scores: Scores, dataset: str, test: PairTest) -> Leaders:
    """Any method could have come first, so the correction is for all pairs, not just the best's."""
    order = scores.best_first(dataset)
    if not scores.run.manifest.significance:
        return Leaders(order, [], "the config turns the tests off")
    try:
        found = {pair: test.run(*pair, to_one_row=True) for pair in combinations(order, 2)}
    except Untestable as reason:
        return Leaders(order, [], str(reason))
    adjusted = holm({pair: p for pair, (p, _) in found.items()})
    beaten = {pair[1] for pair, (_, lead) in found.items() if lead > 0 and adjusted[pair] <= LEVEL}
    return Leaders(order, [method for method in order if method not in beaten])


def guessing_score(scores: Scores, dataset: str) -> float | None:
    """What ``majority`` scored, or else what the class counts say. None if they cannot tell."""
    for method in scores.run.methods.values():
        if method.use == "majority" and (dataset, method.label) in scores.spreads:
            return float(scores.mean(dataset, method.label))
    return score_from_class_counts(scores, dataset)


def score_from_class_counts(scores: Scores, dataset: str) -> float | None:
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
    # Only the shares matter, so a large table is scaled down.
    kept = min(1, _MOST_GUESSES / len(counts) / tested.sum())
    true = np.repeat(classes, np.ceil(kept * tested).astype(int))
    shares = np.repeat(counts[:, None] / counts.sum(), len(true), axis=1)
    return float(metric.each(Scored(true, shares, positive)))


def beats_guessing(scores: Scores, dataset: str, method: str, guessing: float | None) -> bool:
    if guessing is None:
        return True
    record, folds = scores.run.datasets[dataset], scores.by_fold(dataset, method) or {}
    error = 0.0
    if len(folds) > 1:
        overlap = record.mean_test_rows / record.mean_train_rows
        error = sqrt((1 / len(folds) + overlap) * np.var(list(folds.values()), ddof=1))
    lead = float(scores.merit(dataset, method)) - scores.direction * guessing
    # Stored scores have six decimals.
    return lead > STANDARD_ERRORS * error + 1e-6
