"""The metrics that need scores, taken in the worker so that the scores need not be kept."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from rsclf.data.dataset import Dataset
from rsclf.metrics import OF_SCORES, OutputKind, ScoredRows, metrics_with
from rsclf.predictions import Predictions

# Folds of one size are scored together, up to this many values: a call costs more than a row.
BATCH_VALUES = 2**17


def with_metrics(
    dataset: Dataset, predictions: Mapping[int, Predictions], *, keep_scores: bool
) -> dict[int, Predictions]:
    """Return each split's predictions with their metrics, and their scores only if kept."""
    alike: dict[tuple[OutputKind, tuple[int, ...]], list[int]] = defaultdict(list)
    for at, one in predictions.items():
        if one.scores is not None:
            alike[one.answer, one.scores.shape].append(at)
    done = dict(predictions)
    wanted = [metric for metric in metrics_with(dataset.costs) if metric in OF_SCORES]
    for (answer, (width, n_rows)), members in alike.items():
        step = BATCH_VALUES // (width * n_rows) + 1
        for batch in (members[start : start + step] for start in range(0, len(members), step)):
            true = dataset.codes[np.stack([dataset.splits[at].test for at in batch])]
            scores = np.stack([np.asarray(predictions[at].scores) for at in batch])
            scored = ScoredRows(true, scores, dataset.positive, dataset.costs)
            values = {m.name: m.each(scored).tolist() for m in wanted if answer.covers(m.needs)}
            for place, at in enumerate(batch):
                metrics = {name: each[place] for name, each in values.items()}
                kept = predictions[at].scores if keep_scores else None
                done[at] = replace(predictions[at], scores=kept, metrics=metrics)
    return done
