"""The score to expect on new rows, from a method that was picked as the best of several.

The stored test rows are resampled. The best method on each resample is scored on the rows that the
resample left out (Tsamardinos, Greasidou and Borboudakis, 2018), so nothing is fitted again.
benchmarks/expected.py measures how often the interval holds the truth.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot, inf

import numpy as np
import scipy

from rsclf.analysis.influence import influence
from rsclf.analysis.scores import Scores, Untestable, score_of, scored_batches
from rsclf.analysis.significance import LEVEL
from rsclf.analysis.within_dataset import related_rows, stretches_of_time
from rsclf.decisions import worst_mistake
from rsclf.metrics import COST, METRICS, Metric, OutputKind, Values
from rsclf.runs.records import DatasetRecord
from rsclf.support.split import Rows

_RESAMPLES = 2000
# More rows or groups than this are dealt at random into this many parts, which are resampled.
MOST_PARTS = 500
# Repeats test the same rows again, so they are read only until they hold this many predictions.
ENOUGH_PREDICTIONS = 100_000
# Resampling cannot show a mistake that never happened. By the rule of three, rows with no mistake
# still allow about this many.
_UNSEEN_MISTAKES = 3


@dataclass(frozen=True)
class Expected:
    """The score to expect on new rows, and its 95% interval."""

    score: float
    low: float
    high: float


def expected_score(scores: Scores, dataset: str, methods: Sequence[str]) -> Expected:
    """Return what to expect of the first of these methods, which was picked for scoring best.

    It raises Untestable if the run lacks what that needs.
    """
    run, record, metric = scores.run, scores.run.datasets[dataset], METRICS[scores.metric]
    units = related_rows(run, record)
    # With both groups and time, either may be the larger source of doubt.
    groupings = [np.arange(record.rows) if units is None else units]
    if record.split_kind == "forward" and run.groups(dataset) is not None:
        groupings.append(stretches_of_time(run, record))

    influences, times_tested = zip(*(_by_row(scores, dataset, m) for m in methods), strict=True)
    merits = np.array([float(scores.merit(dataset, method)) for method in methods])
    found = [_resample(merits, influences, times_tested[0], one) for one in groupings]
    merit = min(merits[0], *(centre for centre, _, _ in found))
    true = run.require_truth(dataset)[0]
    unseen = _UNSEEN_MISTAKES * _one_mistake(metric, record, true, groupings[0], times_tested[0])
    worst = merit - hypot(max(below for _, below, _ in found), unseen)
    best = max(merits[0], merit + max(above for _, _, above in found))
    values = np.clip(metric.direction * np.array([merit, worst, best]), *_limits(metric, record))
    return Expected(float(values[0]), *sorted(values[1:].tolist()))


def _by_row(scores: Scores, dataset: str, method: str) -> tuple[Values, Values]:
    """Return each row's influence on a method's merit, summed over its tests, and their number."""
    record, metric = scores.run.datasets[dataset], METRICS[scores.metric]
    batches = scored_batches(scores.run, dataset, method, metric, ENOUGH_PREDICTIONS)
    values = np.array([score_of(metric, record, batch.true, batch.found) for batch in batches])
    if np.isnan(values).all():
        raise Untestable(f"the stored rows have no value of {metric.title}")
    total, times_tested = np.zeros((2, record.rows))
    # A batch's own luck is put down to its rows, and mostly to those of a rare class.
    blame = 1 / np.maximum(record.class_counts, 1) ** 2
    for batch, luck in zip(batches, values - np.nanmean(values), strict=True):
        if not np.isnan(luck):
            shares = blame[batch.true] / blame[batch.true].mean()
            total[batch.rows] += influence(metric, record, batch.true, batch.found) + luck * shares
            times_tested[batch.rows] += 1
    return metric.direction * total, times_tested


def _resample(
    merits: Values, influences: Sequence[Values], times_tested: Values, units: Rows
) -> tuple[float, float, float]:
    """Return the winner's mean merit on the rows left out, and the margins below and above it."""
    random, is_tested = np.random.default_rng(0), times_tested > 0
    names, unit_of_row = np.unique(units[is_tested], return_inverse=True)
    if len(names) < 3:
        raise Untestable("the test rows come from fewer than three groups")
    n_parts = min(len(names), MOST_PARTS)
    parts = (random.permutation(len(names)) % n_parts)[unit_of_row]
    sums = np.column_stack([np.bincount(parts, one[is_tested]) for one in influences])
    sizes = np.bincount(parts, times_tested[is_tested])

    def merits_of(weights: Values) -> Values:
        return np.asarray(weights @ sums / (weights @ sizes)[:, None])

    # How often each resample drew each part.
    picks = random.integers(n_parts, size=(_RESAMPLES, n_parts))
    picks += n_parts * np.arange(_RESAMPLES)[:, None]
    drawn = np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape)
    drawn = drawn[(drawn == 0).any(axis=1)].astype(float)
    winners = (merits + merits_of(drawn)).argmax(axis=1)
    left_out = merits_of((drawn == 0).astype(float))
    # Taking out each method's mean leaves a method without rivals exactly its own score.
    left_out += merits - left_out.mean(axis=0)
    earned = left_out[np.arange(len(drawn)), winners]
    centre, (low, high) = earned.mean(), np.quantile(earned, [LEVEL / 2, 1 - LEVEL / 2])
    # A few groups show their own spread poorly, as in a t-interval.
    widening = scipy.special.stdtrit(n_parts - 1, LEVEL / 2) / scipy.special.ndtri(LEVEL / 2)
    return float(centre), float(widening * (centre - low)), float(widening * (high - centre))


def _one_mistake(
    metric: Metric, record: DatasetRecord, true: Rows, units: Rows, times_tested: Values
) -> float:
    """Return about how much one more mistake would move the metric."""
    true, units = true[times_tested > 0].astype(np.intp), units[times_tested > 0]
    class_of_unit = np.full(units.max() + 1, -1)
    class_of_unit[units] = true
    if np.array_equal(class_of_unit[units], true):
        # The rows of a group that has one class can all be wrong together.
        true = class_of_unit[class_of_unit >= 0]
    if metric.name == "accuracy" or metric.needs is OutputKind.PROBABILITIES:
        return (worst_mistake(record.costs or ()) if metric is COST else 1) / len(true)
    counts = np.bincount(true, minlength=len(record.classes))
    is_of_all_classes = metric.name in ("roc-auc", "balanced-accuracy", "macro-f1")
    if is_of_all_classes or record.positive_position is None:
        return float(np.mean(1 / counts[counts > 0]) / np.count_nonzero(counts))
    return float(1 / max(counts[record.positive_position], 1))


def _limits(metric: Metric, record: DatasetRecord) -> tuple[float, float]:
    """Return the least and the greatest value that the metric can have."""
    if metric is COST and record.costs:
        return min(map(min, record.costs)), max(map(max, record.costs))
    return -1 if metric.name == "mcc" else 0, inf if metric.lower_is_better else 1
