"""How far apart two runs of a randomised method can be through their seeds alone.

Each split has a seed of its own and the splits are fixed, so the folds' differences between two
runs are independent. benchmarks/gate.py measures how often the gate fails a harmless change.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from math import sqrt
from statistics import fmean, harmonic_mean, stdev

import scipy

from rsclf.analysis.integrity import SplitId
from rsclf.metrics import Metric
from rsclf.runs.records import DatasetRecord


@dataclass(frozen=True)
class Noise:
    """The standard error of the change in a result's score, and its degrees of freedom."""

    error: float
    degrees: float
    lacks_baseline_folds: bool = False

    def margin(self, level: float) -> float:
        """Return the fall that a one-sided t-test at this level just accepts as luck."""
        return float(-scipy.special.stdtrit(self.degrees, level) * self.error)


def noise_over_folds(
    before: Mapping[SplitId, float], after: Mapping[SplitId, float]
) -> Noise | None:
    """Return the noise that the folds' scores show, or None without two folds of the run."""
    count = len(after)
    if count < 2:
        return None
    if before.keys() == after.keys():
        return Noise(stdev(after[at] - before[at] for at in after) / sqrt(count), count - 1)
    # The run's own spread holds its seeds' noise, as well as the differences between the folds.
    return Noise(stdev(after.values()) * sqrt(2 / count), count - 1, lacks_baseline_folds=True)


def noise_of_one_split(metric: Metric, score: float, record: DatasetRecord) -> Noise | None:
    """Return the noise if a new seed decided each test row afresh, or None for a loss.

    A single split has no spread to measure. A loss is no share of the rows, so it has no such
    bound either. ``score`` is the mean of the two runs' scores, as in a test of two proportions.
    """
    if metric.lower_is_better:
        return None
    share, n_rows = abs(score), record.mean_test_rows
    if metric.name != "accuracy":
        # Every class weighs the same, so uneven classes are worth fewer rows.
        counts = [count for count in record.class_counts if count]
        n_rows *= harmonic_mean(counts) / fmean(counts)
    return Noise(sqrt(2 * share * (1 - share) / n_rows), max(n_rows - 1, 1))
