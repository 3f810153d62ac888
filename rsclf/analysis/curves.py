"""How a method errs on one data set: its curves, its calibration and its confusion matrix."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rsclf.analysis.advice import has_rare_class
from rsclf.metrics import Counts, OutputKind, ScoredRows, Values
from rsclf.runs.records import DatasetRecord
from rsclf.runs.run import Run

# Where the curves are sampled: false positive rates for the ROC curve, and recalls for the other.
GRID = np.linspace(0, 1, 401)
BINS = 10
# A rare class gets a bin for every this many of its rows, so that a share is not mere noise.
_RARE_ROWS_IN_A_BIN = 10
# With more scores than this in a repeat, only every second, third or n-th row is used.
MOST_SCORES = 10**6


@dataclass(frozen=True, eq=False)
class MethodCurves:
    """One method's ROC, precision-recall and calibration curves. The first two follow GRID."""

    true_positive_rates: Values
    precisions: Values
    # For each bin of rows, the mean probability given and the share that came true.
    calibration: tuple[Values, Values] | None


def curves_of(run: Run, dataset: str, method: str) -> MethodCurves | None:
    """Return a method's curves in the first repeat, or None if the run has no scores for it.

    They are averaged over the folds and the classes, as their areas are in the metrics.
    """
    record = run.datasets[dataset]
    found = (run.fold_predictions(dataset, method, with_scores=True) or [])[: record.folds]
    step = 1 + sum(one.scores.size for *_, one in found if one.scores is not None) // MOST_SCORES
    folds = [
        ScoredRows(true[::step], one.scores[:, ::step], record.positive_position)
        for _, true, one in found
        if one.scores is not None
    ]
    by_fold = [np.mean(curves, axis=0) for fold in folds if (curves := _by_class(fold))]
    if not by_fold:
        return None
    rates, precisions = np.mean(by_fold, axis=0)
    has_probabilities = run.results[dataset, method].answer is OutputKind.PROBABILITIES
    calibration = _calibration(folds, has_rare_positive(record)) if has_probabilities else None
    return MethodCurves(rates, precisions, calibration)


def has_rare_positive(record: DatasetRecord) -> bool:
    """Return whether the data set has a positive class, and that class is rare."""
    return record.positive_position is not None and has_rare_class(record)


def _by_class(fold: ScoredRows) -> list[tuple[Values, Values]]:
    """Return the true positive rates and the precisions of each class that the fold can rank."""
    curves = []
    for members, _, last_ties in zip(*fold.ranked, strict=True):
        if members.any() and not members.all():
            ends = np.flatnonzero(last_ties == np.arange(len(members)))
            hits = np.cumsum(members)[ends]
            false_alarms = ends + 1 - hits
            recalls = hits / hits[-1]
            rates = np.interp(GRID, np.r_[0, false_alarms / false_alarms[-1]], np.r_[0, recalls])
            reached = np.searchsorted(recalls, GRID.clip(1e-9))
            curves.append((rates, (hits / (ends + 1))[reached]))
    return curves


def _calibration(folds: list[ScoredRows], is_rare: bool) -> tuple[Values, Values]:
    """Return each bin's mean probability, and the share of its rows for which that came true.

    The probability is that of the positive class or, without one, of the likeliest. Rows with equal
    probabilities share a bin. The bins hold equally many rows or, if the positive class is rare,
    equally many of its rows: nearly all other rows lie below any threshold that one would use.
    """
    scores = np.concatenate([fold.scores for fold in folds], axis=1)
    true = np.concatenate([fold.true for fold in folds])
    claimed = scores.argmax(axis=0) if folds[0].positive is None else folds[0].positive
    given = scores[claimed, np.arange(len(true))]
    spread = given[true == claimed] if is_rare else given
    n_bins = np.clip(len(spread) // _RARE_ROWS_IN_A_BIN, 2, BINS) if is_rare else BINS
    edges = np.quantile(spread, np.arange(1, n_bins) / n_bins)
    _, bins = np.unique(np.searchsorted(edges, given), return_inverse=True)
    sizes = np.bincount(bins)
    return np.bincount(bins, given) / sizes, np.bincount(bins, true == claimed) / sizes


def confusion_matrix(run: Run, dataset: str, method: str) -> Counts | None:
    """Return the counts of true classes × predicted classes, summed over the repeats."""
    if run.confusion is None or run.totals is None:  # Reading the totals checks the classes.
        return None
    rows = run.confusion[
        (run.confusion["dataset"] == dataset) & (run.confusion["method"] == method)
    ]
    classes = pd.Index(run.datasets[dataset].classes)
    matrix = np.zeros((len(classes), len(classes)), dtype=np.int64)
    places = classes.get_indexer(rows["true"]), classes.get_indexer(rows["predicted"])
    np.add.at(matrix, places, rows["count"].to_numpy())
    return matrix
