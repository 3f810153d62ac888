"""Metrics as exact fractions of whole counts, so that a tie is a tie."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import sqrt

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[np.integer]


def confusion_matrix(true: Counts, predicted: Counts, n_classes: int) -> Counts:
    """Count true classes (rows) against predicted ones (columns)."""
    pairs = true.astype(np.int64) * n_classes + predicted
    return np.bincount(pairs, minlength=n_classes**2).reshape(n_classes, n_classes)


def score(confusion: Counts, metric: str) -> Fraction:
    return score_from_totals(
        confusion.diagonal().tolist(),
        confusion.sum(axis=1).tolist(),
        confusion.sum(axis=0).tolist(),
        metric,
    )


def score_from_totals(
    hits: Sequence[int], true: Sequence[int], predicted: Sequence[int], metric: str
) -> Fraction:
    """Score from each class's correct, true and predicted counts.

    As in scikit-learn, balanced accuracy averages over the classes that occur, and macro F1 over
    those that occur or are predicted.
    """
    if metric == "accuracy":
        return Fraction(sum(hits), sum(true))
    if metric == "balanced-accuracy":
        parts = [Fraction(h, t) for h, t in zip(hits, true, strict=True) if t]
    else:
        by_class = zip(hits, true, predicted, strict=True)
        parts = [Fraction(2 * h, t + p) for h, t, p in by_class if t + p]
    return mean(parts)


def mean(values: Sequence[Fraction]) -> Fraction:
    return sum(values, Fraction(0)) / len(values)


@dataclass(frozen=True)
class Spread:
    """A cell's scores over its repeats. As in the paper, ``std`` divides by their number."""

    min: Fraction
    mean: Fraction
    max: Fraction
    std: float

    @classmethod
    def of(cls, scores: Sequence[Fraction]) -> "Spread":
        centre = mean(scores)
        variance = mean([(value - centre) ** 2 for value in scores])
        return cls(min(scores), centre, max(scores), sqrt(variance))
