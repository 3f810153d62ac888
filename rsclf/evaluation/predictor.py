"""Predicting many splits with many candidates: by a method's own shortcut, or fit by fit."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import pandas as pd

from rsclf.data.dataset import Dataset
from rsclf.estimators.base import winners
from rsclf.estimators.fold_scoring import FoldScorer, TrainingData, has_shortcut
from rsclf.estimators.selection import Candidate
from rsclf.flags import Flag
from rsclf.methods.answers import predict
from rsclf.methods.encoder import Codable, Coding
from rsclf.methods.expansion import expanded_datasets
from rsclf.methods.method import Method
from rsclf.metrics import OutputKind
from rsclf.predictions import Predictions
from rsclf.support.failures import describe_exception
from rsclf.support.split import Split
from rsclf.support.stopwatch import Stopwatch

# A split, the positions of some candidates, and their predictions or why they have none.
Predicted = tuple[Split, Sequence[int], Predictions | str]


def predict_splits(
    method: Method,
    dataset: Dataset,
    splits: Sequence[Split],
    candidates: Sequence[Candidate] = ({},),
    *,
    lenient: bool = False,
    stopwatch: Stopwatch | None = None,
) -> Iterator[Predicted]:
    """Yield the predictions for every split and candidate.

    With ``lenient``, a candidate that fails or is ill-conditioned yields the reason, and no error.
    """
    estimator, stopwatch = method.estimator, stopwatch or Stopwatch()
    if not has_shortcut(estimator):
        return _fit_by_fit(method, dataset, splits, candidates, lenient, stopwatch)
    if not method.preprocessing.expands(dataset):
        return _by_shortcut(estimator, dataset, splits, candidates, lenient, stopwatch)
    return (
        (originals[split], positions, found)
        for part, originals in expanded_datasets(dataset, splits)
        for split, positions, found in _by_shortcut(
            estimator, part, list(originals), candidates, lenient, stopwatch
        )
    )


def _by_shortcut(
    estimator: FoldScorer,
    dataset: Dataset,
    splits: Sequence[Split],
    candidates: Sequence[Candidate],
    lenient: bool,
    stopwatch: Stopwatch,
) -> Iterator[Predicted]:
    """Yield predictions from the estimator's own shortcut, which shares work between folds."""
    table = Codable.of_dataset(dataset)
    by_coding: dict[Coding, list[Split]] = defaultdict(list)
    if dataset.is_numbers and splits:
        # Complete numbers are coded alike in every fold, so no fold's rows need to be listed.
        by_coding[table.learn(slice(None))] = list(splits)
    else:
        for split in splits:
            by_coding[table.learn(split.train)].append(split)
    for coding, members in by_coding.items():
        data = TrainingData(table.coded(coding), dataset.codes, dataset.classes)
        tolerance = estimator._tie_tolerance(data.X.shape[1])
        scored = estimator._score_folds(data, members, candidates, skip_ill_conditioned=lenient)
        for split, positions, scores, flags, condition in stopwatch.fitting_each(scored):
            if scores is None:
                yield split, positions, Flag.ILL_CONDITIONED
                continue
            classes, answer = winners(scores, tolerance), OutputKind.DECISION_VALUES
            if (probabilities := estimator._probabilities(scores)) is not None:
                scores, answer = probabilities, OutputKind.PROBABILITIES
            yield split, positions, Predictions(classes, scores, answer, flags, condition=condition)


def _fit_by_fit(
    method: Method,
    dataset: Dataset,
    splits: Sequence[Split],
    candidates: Sequence[Candidate],
    lenient: bool,
    stopwatch: Stopwatch,
) -> Iterator[Predicted]:
    """Yield predictions from an ordinary fit for each split and candidate."""
    table, labels = method.table(dataset), pd.Index(dataset.classes)
    for split in splits:
        train, test = split.train, table.take(split.test, axis=0)
        for position, candidate in enumerate(candidates):
            found: Predictions | str
            try:
                pipeline = method.fit(
                    dataset, table, train, candidate, method.seed_for(split), stopwatch
                )
                found = predict(pipeline, test, labels, dataset.codes[train], stopwatch)
            except Exception as error:
                if not lenient:
                    raise
                found = describe_exception(error)
            yield split, [position], found
