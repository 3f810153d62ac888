"""Every metric of a result, for each fold and for each repeat."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from rsclf.data.dataset import Dataset
from rsclf.metrics import OF_LABELS, OF_SCORES, Counts, Totals, Values
from rsclf.predictions import Predictions


@dataclass(frozen=True, eq=False)
class ResultScores:
    """The metrics of one method on one data set, with the counts that they come from.

    A metric that the method cannot give is absent. NaN marks a fold or a repeat where a metric is
    not defined.
    """

    fold_totals: Totals
    repeat_totals: Totals
    # For each repeat: the true class, the predicted class and the count, where that is not 0.
    confusions: dict[int, list[tuple[int, int, int]]]
    by_fold: dict[str, Values]
    by_repeat: dict[str, Values]

    @classmethod
    def of(cls, dataset: Dataset, result: Sequence[Predictions]) -> "ResultScores":
        """Score a result's predictions, which are given in the order of the dataset's splits."""
        n_classes, confusions, totals = len(dataset.classes), {}, []
        paired = zip(dataset.splits, result, strict=True)
        for repeat, members in groupby(paired, key=lambda pair: pair[0].repeat):
            splits, found = zip(*members, strict=True)
            true = dataset.codes[np.concatenate([split.test for split in splits])]
            predicted = np.concatenate([one.classes for one in found])
            folds = np.repeat(np.arange(len(found)), [len(one.classes) for one in found])
            totals.append(np.array(Totals.of(true, predicted, n_classes, folds=folds)[:3]))
            confusions[repeat] = _confusion(true, predicted, n_classes)
        fold_totals = Totals._make([*np.concatenate(totals, axis=1), dataset.positive])
        pooled = np.stack([one.sum(axis=1) for one in totals], axis=1)
        repeat_totals = Totals._make([*pooled, dataset.positive])

        by_fold = {metric.name: metric.each(fold_totals) for metric in OF_LABELS}
        by_repeat = {metric.name: metric.each(repeat_totals) for metric in OF_LABELS}
        starts = np.cumsum([0, *(one.shape[1] for one in totals[:-1])])
        for metric in OF_SCORES:
            if all(metric.name in one.metrics for one in result):
                values = by_fold[metric.name] = np.array(
                    [one.metrics[metric.name] for one in result]
                )
                by_repeat[metric.name] = metric.over_folds(values, fold_totals.true.sum(1), starts)
        return cls(fold_totals, repeat_totals, confusions, by_fold, by_repeat)


def _confusion(true: Counts, predicted: Counts, n_classes: int) -> list[tuple[int, int, int]]:
    counts = np.bincount(true.astype(np.intp) * n_classes + predicted)
    return [(*divmod(at, n_classes), int(counts[at])) for at in np.flatnonzero(counts).tolist()]
