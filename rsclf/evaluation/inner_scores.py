"""Each candidate's mean score over the inner folds of each split."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rsclf.data.dataset import Dataset
from rsclf.evaluation.fold_metrics import BATCH_VALUES
from rsclf.metrics import METRICS, Metric, OutputKind, ScoredRows, Totals, Values
from rsclf.predictions import Predictions
from rsclf.support.split import Rows, Split

# What a grid is tuned for when the method cannot give the run's metric, or no fold defines it.
FALLBACK = METRICS["accuracy"]


class InnerScores:
    """Running totals of the inner folds' scores, signed so that higher is always better.

    Predictions wait in batches, because scoring many of one fold together is much quicker.
    """

    def __init__(self, dataset: Dataset, metric: Metric, n_splits: int, n_candidates: int) -> None:
        self._n_classes, self._positive = len(dataset.classes), dataset.positive
        self._costs = dataset.costs
        self._metrics = [metric] if metric.needs is OutputKind.LABELS else [metric, FALLBACK]
        self._sums = np.zeros((len(self._metrics), n_splits, n_candidates))
        self._folds = np.zeros(self._sums.shape)
        # By the metric and the fold's true classes: the splits and candidates, and their answers.
        self._waiting: dict[tuple[int, bytes], list[tuple[int, Sequence[int], NDArray[Any]]]]
        self._waiting, self._size = defaultdict(list), 0
        self._code_type = dataset.codes.dtype

    def add(
        self,
        codes: Rows,
        fit: Split,
        served: Sequence[int],
        candidates: Sequence[int],
        found: Predictions,
    ) -> None:
        """Credit the score on each of the fit's test parts to the split that the part serves."""
        for number, metric in enumerate(self._metrics):
            answers = found.classes if metric.needs is OutputKind.LABELS else found.scores
            if answers is None or not found.answer.covers(metric.needs):
                continue
            start = 0
            for at, rows in zip(served, fit.parts, strict=True):
                part = answers[..., start : start + len(rows)]
                self._waiting[number, codes[rows].tobytes()].append((at, candidates, part))
                start += len(rows)
            self._size += answers.size
        if self._size > BATCH_VALUES:
            self._flush()

    def leave_out(self, served: Sequence[int], candidates: Sequence[int]) -> None:
        """Rule out these candidates for these splits, because a fit of theirs failed."""
        self._sums[np.ix_(range(len(self._metrics)), served, candidates)] = np.nan

    def means(self) -> tuple[Values, list[bool]]:
        """Return the means as splits × candidates, and which splits used the fallback metric.

        A candidate that is left out has NaN.
        """
        self._flush()
        with np.errstate(invalid="ignore"):
            means = self._sums / self._folds
        fell_back = np.isnan(means[0]).all(axis=1) & ~np.isnan(means[-1]).all(axis=1)
        return np.where(fell_back[:, None], means[-1], means[0]), fell_back.tolist()

    def _flush(self) -> None:
        for (number, labels), batch in self._waiting.items():
            true = np.frombuffer(labels, dtype=self._code_type)
            values = self._score(self._metrics[number], true, [part for _, _, part in batch])
            places = [(at, candidate) for at, candidates, _ in batch for candidate in candidates]
            where = (number, *np.transpose(places))
            np.add.at(self._sums, where, np.nan_to_num(values))
            np.add.at(self._folds, where, ~np.isnan(values))
        self._waiting.clear()
        self._size = 0

    def _score(self, metric: Metric, true: Rows, parts: list[NDArray[Any]]) -> Values:
        if len({part.shape[1:] for part in parts}) > 1:
            return np.concatenate([self._score(metric, true, [part]) for part in parts])
        answers = np.concatenate(parts)
        if metric.needs is OutputKind.LABELS:
            values = metric.each(Totals.of(true, answers, self._n_classes, self._positive))
        else:
            values = metric.each(ScoredRows(true, answers, self._positive, self._costs))
        return metric.direction * values
