"""Each result's score under one metric, as exact fractions so that round-off makes no ties."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import groupby
from statistics import fmean

import numpy as np

from rsclf.analysis.integrity import (
    FoldCounts,
    SplitId,
    repeat_accuracies,
    stale_metrics,
    stored_folds,
    stored_score,
)
from rsclf.errors import InputError
from rsclf.metrics import (
    METRICS,
    OF_LABELS,
    Metric,
    OutputKind,
    ScoredRows,
    Spread,
    Totals,
    mean,
    metric_named,
)
from rsclf.predictions import Predictions
from rsclf.runs.records import DatasetRecord
from rsclf.runs.run import Key, Run
from rsclf.support.split import Rows

_ACCURACY = METRICS["accuracy"].exact_each


class Untestable(Exception):
    """Raised when a test cannot be made. The message is the reason, to end a sentence with."""


@dataclass(frozen=True)
class Tally:
    """How often one method scored above, the same as, and below another."""

    wins: int
    ties: int
    losses: int

    @classmethod
    def of(cls, differences: Iterable[Fraction]) -> "Tally":
        signs = Counter(map(sign, differences))
        return cls(signs[1], signs[0], signs[-1])

    @property
    def total(self) -> int:
        return self.wins + self.ties + self.losses

    @property
    def win_share(self) -> Fraction:
        return Fraction(self.wins, self.total)

    def lead_over(self, other: "Tally") -> Fraction:
        return self.win_share - other.win_share


def sign(value: Fraction | float) -> int:
    return (value > 0) - (value < 0)


def average(spreads: Sequence[Spread]) -> Spread:
    """Return the mean of each statistic, as in the last row of the paper's tables."""
    return Spread(
        mean([spread.min for spread in spreads]),
        mean([spread.mean for spread in spreads]),
        mean([spread.max for spread in spreads]),
        fmean(spread.std for spread in spreads),
    )


def score_of(metric: Metric, record: DatasetRecord, true: Rows, found: Predictions) -> float:
    """Return the metric of predictions for some of a data set's rows, or NaN if it has no value."""
    true, positive = true.astype(np.intp), record.positive_position
    if metric in OF_LABELS:
        totals = Totals.of(true, found.classes.astype(np.intp), len(record.classes), positive)
        return float(metric.each(totals))
    if found.scores is None:
        return np.nan
    return float(metric.each(ScoredRows(true, found.scores, positive, record.costs)))


@dataclass(frozen=True, eq=False)
class Batch:
    """Test rows that a metric scores together, with their true classes and their predictions."""

    rows: Rows
    true: Rows
    found: Predictions


def scored_batches(
    run: Run, dataset: str, method: str, metric: Metric, enough: int | None = None
) -> list[Batch]:
    """Return a result's folds, or its repeats for a metric that pools the folds.

    Repeats are left out once the earlier ones hold ``enough`` predictions.
    """
    needs_scores = metric not in OF_LABELS
    folds = run.fold_predictions(dataset, method, with_scores=needs_scores)
    if folds is None or (needs_scores and folds[0][2].scores is None):
        raise Untestable(f"the run lacks each row's {'scores' if needs_scores else 'prediction'}")
    batches: list[Batch] = []
    for _, members in groupby(folds, lambda fold: fold[0].repeat):
        if enough is not None and sum(len(batch.rows) for batch in batches) >= enough:
            break
        if metric.needs is OutputKind.DECISION_VALUES:
            batches += [Batch(split.test, true, found) for split, true, found in members]
            continue
        splits, classes, answers = zip(*members, strict=True)
        pooled = Predictions(
            np.concatenate([one.classes for one in answers]),
            np.hstack([one.scores for one in answers]) if needs_scores else None,
        )
        rows = np.concatenate([split.test for split in splits])
        batches.append(Batch(rows, np.concatenate(classes), pooled))
    return batches


class Scores:
    """A run's scores under one metric.

    ``spreads[dataset, method]`` has a result's mean and spread over the repeats. A result with no
    value for the metric is absent. ``direction`` is 1 if higher is better, and otherwise -1.
    """

    def __init__(self, run: Run, counts: dict[Key, FoldCounts], metric: str) -> None:
        self._metric = metric_named(metric)
        self.run, self.metric, self._counts = run, metric, counts
        self.direction = self._metric.direction
        self._folds: dict[Key, dict[SplitId, float] | None] = {}
        if metric == "accuracy":
            self.spreads = {key: Spread.of(repeat_accuracies(c)) for key, c in counts.items()}
        elif self._metric in OF_LABELS and run.totals is not None:
            self.spreads = {key: self._exact(key, run.totals.get(key)) for key in counts}
        else:
            self.spreads = self._stored()

    def _exact(self, key: Key, totals: Totals | None) -> Spread:
        """Work a metric of labels out from the counts in confusion.csv."""
        counted = repeat_accuracies(self._counts[key])
        if totals is None or not totals.true.any(axis=1).all() or _ACCURACY(totals) != counted:
            raise InputError(
                f"{self.run.path}: confusion.csv and folds.csv differ on {key[1]} on {key[0]}."
                "\nRestore the files, or run `rsclf bench` again."
            )
        return Spread.of(self._metric.exact_each(totals))

    def _stored(self) -> dict[Key, Spread]:
        """Read the scores from summary.csv or, for another metric, from metrics.csv."""
        run = self.run
        table = run.summary.dropna() if self.metric == run.manifest.metric else run.metrics
        if self.metric != run.manifest.metric and not (run.path / "metrics.csv").exists():
            if self._metric in OF_LABELS:
                cause = f"has no confusion.csv, which {self.metric} needs"
            else:
                cause = f"has no metrics.csv, which {self.metric} needs"
            raise InputError(f"{run.path} {cause}.\nRun `rsclf bench` again, or restore the file.")
        if self.metric != run.manifest.metric and (problem := next(stale_metrics(run), None)):
            raise InputError(
                f"{run.path}: {problem}.\nRestore the files, or run `rsclf bench` again."
            )
        return {
            (row.dataset, row.method): Spread(
                stored_score(row.min), stored_score(row.mean), stored_score(row.max), row.std
            )
            for row in table[table.metric == self.metric].itertuples()
            if (row.dataset, row.method) in self._counts
        }

    def mean(self, dataset: str, method: str) -> Fraction:
        return self.spreads[dataset, method].mean

    def merit(self, dataset: str, method: str) -> Fraction:
        """Return the mean score, negated if need be so that higher is better."""
        return self.direction * self.mean(dataset, method)

    def mean_over(self, datasets: Iterable[str], method: str) -> Fraction:
        return mean([self.mean(dataset, method) for dataset in datasets])

    def shared(self, methods: Sequence[str]) -> list[str]:
        """Return the data sets on which all these methods have a result. Copies count once."""
        found: dict[str, str] = {}
        for name, record in self.run.datasets.items():
            if all((name, method) in self.spreads for method in methods):
                found.setdefault(record.copy_of or name, name)
        return list(found.values())

    def differences(self, datasets: Iterable[str], method: str, other: str) -> list[Fraction]:
        """Return one method's score minus the other's, on each data set."""
        return [self.mean(dataset, method) - self.mean(dataset, other) for dataset in datasets]

    def leads(self, datasets: Iterable[str], method: str, other: str) -> list[Fraction]:
        """Return the differences, negated if need be so that positive favours ``method``."""
        return [self.direction * gap for gap in self.differences(datasets, method, other)]

    def best_first(self, dataset: str) -> list[str]:
        """Return the methods that have a score, best first. A tie keeps the run's order."""
        methods = [method for method in self.run.methods if (dataset, method) in self.spreads]
        return sorted(methods, key=lambda method: -self.merit(dataset, method))

    def is_best(self, dataset: str, method: str) -> bool:
        """Return whether a method has the best score of several, or shares it exactly."""
        order = self.best_first(dataset)
        if len(order) < 2 or method not in order:
            return False
        return self.mean(dataset, method) == self.mean(dataset, order[0])

    def seconds(self, datasets: Iterable[str], method: str) -> float | None:
        """Return a method's total compute time, or None if its predictions came from a file."""
        if self.run.methods[method].predictions is not None:
            return None
        return sum(self.run.results[dataset, method].seconds for dataset in datasets)

    @property
    def file_of_folds(self) -> str:
        """The file that ``by_fold`` needs."""
        return "predictions.npz" if self._metric in OF_LABELS else "fold_metrics.csv"

    def by_fold(self, dataset: str, method: str) -> dict[SplitId, float] | None:
        """Return the score of each fold that has one, or None if the run lacks the files."""
        if (dataset, method) not in self._folds:
            self._folds[dataset, method] = self._score_folds(dataset, method)
        return self._folds[dataset, method]

    def _score_folds(self, dataset: str, method: str) -> dict[SplitId, float] | None:
        if self.metric == "accuracy":
            counts = sorted(self._counts[dataset, method].items())
            return {at: correct / total for at, (correct, total) in counts}
        stored = self._stored_folds.get((dataset, method))
        if stored is not None or self._metric not in OF_LABELS:
            return stored
        if (folds := self.run.fold_predictions(dataset, method)) is None:
            return None
        record = self.run.datasets[dataset]
        return {
            (split.repeat, split.fold): score_of(self._metric, record, true, one)
            for split, true, one in folds
        }

    @cached_property
    def _stored_folds(self) -> dict[Key, dict[SplitId, float]]:
        return stored_folds(self.run, self.metric)
