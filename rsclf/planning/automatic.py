"""The values that ``auto`` stands for in a config: the folds, the repeats and the metric.

They follow from the data alone, so that a second run is identical.
"""

import logging
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from rsclf.data.dataset import Dataset
from rsclf.planning.config import AUTO, Config

log = logging.getLogger(__name__)

_FOLDS = 5
# Repeats steady the scores of a small table, where they are also cheap: (most rows, repeats).
_REPEATS = ((1_000, 5), (2_000, 3), (4_000, 2))
# Wider tables get fewer repeats: 100 columns count as twice the rows.
_USUAL_WIDTH = 50


def fold_count(dataset: Dataset, config: Config) -> int:
    """Return the config's folds. ``auto`` is five, or as many as the rows or groups can fill."""
    if isinstance(config.folds, int):
        return config.folds
    if dataset.in_time_order:
        most = len(dataset.X) - 1
    else:
        most = len(dataset.X) if dataset.groups is None else int(dataset.groups.nunique())
    return max(min(_FOLDS, most), 2)


def repeat_count(dataset: Dataset, config: Config) -> int:
    """Return the config's repeats. ``auto`` gives more of them to a smaller table."""
    if isinstance(config.repeats, int):
        return config.repeats
    n_rows, n_columns = dataset.X.shape
    size = n_rows * max(n_columns / _USUAL_WIDTH, 1)
    repeats = next((repeats for most, repeats in _REPEATS if size <= most), 1)
    # A subsample is a single split, where a repeat of folds is several.
    return repeats * _FOLDS if config.splits == "subsample" else repeats


def chosen_metric(config: Config, datasets: Iterable[Dataset], estimators: Sequence[Any]) -> str:
    """Return the config's metric. ``auto`` is the cost if there are costs, or else ROC AUC."""
    if config.metric != AUTO:
        return config.metric
    if config.costs is not None:
        return "cost"
    if reason := _why_no_auc(datasets, estimators):
        log.info("%s, so balanced accuracy stands in for ROC AUC.", reason)
        return "balanced-accuracy"
    return "roc-auc"


def _why_no_auc(datasets: Iterable[Dataset], estimators: Sequence[Any]) -> str | None:
    """Return the reason that ROC AUC could not rank the methods, or None if it can."""
    for dataset in datasets:
        if not any(np.ptp(dataset.codes[split.test]) for split in dataset.splits):
            return "No test fold holds two classes"
    scorers = ("predict_proba", "decision_function")
    if not any(hasattr(one, name) for one in estimators for name in scorers):
        return "No method gives probabilities or decision values"
    return None
