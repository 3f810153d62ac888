"""Choosing a candidate inside each training fold.

The inner folds of a split are the other folds of its repeat, so the fit without folds i and j
serves both: fold j scores it for split i, and fold i for split j. A split without such siblings
gets folds of its own training part. Either way, its test labels never reach its choice.
"""

from collections.abc import Sequence
from itertools import combinations, groupby
from typing import NamedTuple

import numpy as np

from rsclf.estimators.selection import best_candidate
from rsclf.experiment.predictors import Predicted, Predictor
from rsclf.experiment.problem import Problem
from rsclf.experiment.splits import inner_folds
from rsclf.flags import Flag
from rsclf.numerics.arrays import Array
from rsclf.numerics.holdout import Holdout
from rsclf.support.split import Rows, Split


class Choice(NamedTuple):
    """One split's predictions, with the candidate that made them and its inner score."""

    classes: Rows
    flags: frozenset[Flag]
    active_terms: float | None = None
    candidate: int = 0
    inner_score: float = 0.0


def holdout_of(split: Split) -> Holdout:
    return Holdout(split.n_rows, (split.test,), split.listed_train)


def fold_scores(predicted: Rows, true: Rows, n_classes: int, metric: str) -> Array:
    """The metric for each row of ``predicted``, in floating point and all at once."""
    correct = predicted == true
    if metric == "accuracy":
        return np.asarray(np.add.reduce(correct, axis=1, dtype=np.int32) / len(true))
    shape = (len(predicted), n_classes)
    bins = predicted + n_classes * np.arange(len(predicted))[:, None]
    hits = np.bincount(bins[correct], minlength=shape[0] * n_classes).reshape(shape)
    totals = np.broadcast_to(np.bincount(true, minlength=n_classes), shape)
    if metric == "macro-f1":
        hits = 2 * hits
        totals = totals + np.bincount(bins.ravel(), minlength=hits.size).reshape(shape)
    return np.asarray((hits / np.maximum(totals, 1)).sum(axis=1) / (totals > 0).sum(axis=1))


def are_folds(holdouts: Sequence[Holdout]) -> bool:
    """Whether these divide the rows between them, with enough folds to leave out two."""
    if len(holdouts) < 3 or not all(holdout.trains_on_the_rest for holdout in holdouts):
        return False
    tested = np.concatenate([holdout.test for holdout in holdouts])
    return bool((np.bincount(tested, minlength=holdouts[0].n_rows) == 1).all())


def tune(
    predictor: Predictor, problem: Problem, splits: Sequence[Split], metric: str
) -> tuple[list[Choice | None], dict[int, str]]:
    """Return each split's choice, and why any candidate was left out of some split."""
    outer = [holdout_of(split) for split in splits]
    position = {holdout: at for at, holdout in enumerate(outer)}
    means = np.zeros((len(splits), len(predictor.candidates)))
    left_out: dict[int, str] = {}

    def add(result: Predicted, data: Problem, served: Sequence[int], n_inner: int) -> None:
        """Credit the score on each of the result's folds to the split that it serves."""
        start, candidates = 0, np.array(result.candidates)
        for at, fold in zip(served, result.holdout.folds, strict=True):
            if result.classes is None:
                means[at, candidates] = np.nan
                left_out.update(dict.fromkeys(result.candidates, result.reason))
            else:
                classes = result.classes[:, start : start + len(fold)]
                scores = fold_scores(classes, data.codes[fold], len(data.classes), metric)
                means[at][candidates] += scores / n_inner
            start += len(fold)

    pairs: dict[Holdout, tuple[tuple[int, int], int]] = {}
    for _, numbers in groupby(range(len(splits)), key=lambda at: splits[at].repeat):
        siblings = list(numbers)
        if are_folds([outer[at] for at in siblings]):
            for i, j in combinations(siblings, 2):
                pair = Holdout(splits[i].n_rows, (splits[i].test, splits[j].test))
                pairs[pair] = ((j, i), len(siblings) - 1)
            continue
        for at in siblings:
            part = problem.take(outer[at].train)
            folds = inner_folds(part.codes, part.groups, predictor.seed)
            inner = [Holdout(len(part.codes), (fold,)) for fold in folds]
            for result in predictor.predict(part, inner):
                add(result, part, [at], len(folds))

    finals: dict[tuple[int, int], Choice] = {}
    for result in predictor.predict(problem, [*pairs, *outer]):
        if result.holdout in pairs:
            add(result, problem, *pairs[result.holdout])
        elif result.classes is None:
            add(result, problem, [position[result.holdout]], 1)
        else:
            for candidate, classes in zip(result.candidates, result.classes, strict=True):
                final = Choice(classes, result.flags, result.active_terms, candidate)
                finals[position[result.holdout], candidate] = final

    choices: list[Choice | None] = []
    for at, scores in enumerate(means):
        best = best_candidate(scores)
        choices.append(
            None if best is None else finals[at, best]._replace(inner_score=scores[best])
        )
    return choices, left_out
