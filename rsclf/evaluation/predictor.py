"""Predicting many splits with many candidates: by a method's own shortcut, or fit by fit."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import pandas as pd

from rsclf.data.problem import Problem
from rsclf.estimators.abilities import ScoresFolds, ScoresGiveProbabilities, can
from rsclf.estimators.base import winners
from rsclf.estimators.fold_scoring import TrainingData
from rsclf.estimators.selection import Candidate
from rsclf.flags import Flag
from rsclf.methods.answers import predict
from rsclf.methods.encoder import Codable, Coding
from rsclf.methods.expansion import expanded_problems
from rsclf.methods.pipeline import MethodSetup
from rsclf.metrics import OutputKind
from rsclf.predictions import Predictions
from rsclf.support.split import Split

# A split, the positions of some candidates, and their predictions or why they have none.
Predicted = tuple[Split, Sequence[int], Predictions | str]


def predict_splits(
    setup: MethodSetup,
    problem: Problem,
    splits: Sequence[Split],
    candidates: Sequence[Candidate] = ({},),
    *,
    lenient: bool = False,
) -> Iterator[Predicted]:
    """Yield the predictions for every split and candidate.

    With ``lenient``, a candidate that fails or is ill-conditioned yields the reason, and no error.
    """
    estimator = setup.estimator
    if not can(estimator, ScoresFolds):
        return _fit_by_fit(setup, problem, splits, candidates, lenient)
    if not setup.preprocessing.expands(problem):
        return _by_shortcut(estimator, problem, splits, candidates, lenient)
    return (
        (originals[split], positions, found)
        for part, originals in expanded_problems(problem, splits)
        for split, positions, found in _by_shortcut(
            estimator, part, list(originals), candidates, lenient
        )
    )


def _by_shortcut(
    estimator: ScoresFolds,
    problem: Problem,
    splits: Sequence[Split],
    candidates: Sequence[Candidate],
    lenient: bool,
) -> Iterator[Predicted]:
    """Yield predictions from the estimator's own shortcut, which shares work between folds."""
    table = Codable.of_problem(problem)
    with_probabilities = estimator if can(estimator, ScoresGiveProbabilities) else None
    by_coding: dict[Coding, list[Split]] = defaultdict(list)
    if problem.is_numbers and splits:
        # Complete numbers are coded alike in every fold, so no fold's rows need to be listed.
        by_coding[table.learn(slice(None))] = list(splits)
    else:
        for split in splits:
            by_coding[table.learn(split.train)].append(split)
    for coding, members in by_coding.items():
        data = TrainingData(table.coded(coding), problem.codes, problem.classes)
        tolerance = estimator._tie_tolerance(data.X.shape[1])
        for split, positions, scores, flags, condition in estimator._score_folds(
            data, members, candidates, skip_ill_conditioned=lenient
        ):
            if scores is None:
                yield split, positions, Flag.ILL_CONDITIONED
                continue
            classes, answer = winners(scores, tolerance), OutputKind.DECISION_VALUES
            if with_probabilities is not None:
                scores, answer = with_probabilities._probabilities(scores), OutputKind.PROBABILITIES
            yield split, positions, Predictions(classes, scores, answer, flags, condition=condition)


def _fit_by_fit(
    setup: MethodSetup,
    problem: Problem,
    splits: Sequence[Split],
    candidates: Sequence[Candidate],
    lenient: bool,
) -> Iterator[Predicted]:
    """Yield predictions from an ordinary fit for each split and candidate."""
    table, labels = setup.table(problem), pd.Index(problem.classes)
    for split in splits:
        train, test = split.train, table.take(split.test, axis=0)
        for position, candidate in enumerate(candidates):
            found: Predictions | str
            try:
                pipeline = setup.fit(problem, table, train, candidate)
                found = predict(pipeline, test, labels, problem.codes[train])
            except Exception as error:
                if not lenient:
                    raise
                found = setup.explain_failure(error, problem)
            yield split, [position], found
