"""Scoring many folds and candidates at once, with the results of a separate fit for each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import isfinite
from typing import Any, ClassVar, Self, TypeGuard

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from rsclf.estimators.base import (
    NEVER,
    ScoringClassifier,
    class_targets,
    count_outputs,
    over_all_classes,
)
from rsclf.estimators.selection import Candidate, candidate_families
from rsclf.numerics.arrays import Array, HeldOutScores
from rsclf.numerics.scaling import Scaling, learn_scaling
from rsclf.support.split import Rows, Split
from rsclf.support.threads import single_blas_thread


@dataclass(frozen=True, eq=False)
class TrainingData:
    """Rows with their classes. ``codes`` holds each row's position in ``classes``."""

    X: Array
    codes: Rows
    classes: NDArray[Any]
    weights: Array | None = None


@dataclass(frozen=True, eq=False)
class SharedDesign:
    """Holdouts that learnt the same scaling and class weights, and so can share their work."""

    X: Array
    targets: Array
    scale: Scaling
    weights: Array | None
    holdouts: list[Split]
    skip_ill_conditioned: bool
    threads: int


class FoldScorer(ScoringClassifier):
    """The base of the classifiers whose folds can share one factorisation: the *shortcut*.

    A class takes the shortcut only if it sets ``_has_shortcut`` itself. A user's subclass may
    override anything, so it is fitted fold by fold.
    """

    _has_shortcut: ClassVar[bool]

    # A parameter whose values all come from one factorisation.
    _nested_parameter: ClassVar[str | None] = None

    def _score_shared(self, design: SharedDesign, values: Sequence[Any]) -> Iterator[HeldOutScores]:
        """Yield results whose ``models`` are positions in the ascending nested ``values``."""
        raise NotImplementedError

    def _probabilities(self, scores: Array) -> Array | None:
        """Return probabilities, (..., classes, rows), for these scores, if the model has them."""
        return None

    def _score_folds(
        self,
        data: TrainingData,
        holdouts: Sequence[Split],
        candidates: Sequence[Candidate],
        *,
        skip_ill_conditioned: bool = False,
    ) -> Iterator[HeldOutScores]:
        """Yield, in any order, results whose ``models`` are positions in ``candidates``."""
        targets = class_targets(data.codes, len(data.classes))
        absent = _absent_classes(data, holdouts)
        groups: dict[str, list[tuple[Scaling, Array | None, list[Split]]]] = {}
        with single_blas_thread() as threads, np.errstate(over="ignore", invalid="ignore"):
            for model, values, positions in self._families(candidates):
                learner = repr((model.scaling, model._class_weight()))
                if learner not in groups:
                    groups[learner] = model._group_by_learnt_values(data, holdouts)
                for scale, by_class, members in groups[learner]:
                    weights = _row_weights(data, by_class)
                    design = SharedDesign(
                        data.X, targets, scale, weights, members, skip_ill_conditioned, threads
                    )
                    for result in model._score_shared(design, values):
                        holdout, scores = result.holdout, result.scores
                        chosen = [positions[at] for at in result.models]
                        if scores is not None and not _rule_out_absent(scores, absent.get(holdout)):
                            scores = self._refit(data, holdout, [candidates[c] for c in chosen])
                        yield result._replace(models=chosen, scores=scores)

    def _families(
        self, candidates: Sequence[Candidate]
    ) -> Iterator[tuple[Self, list[Any], list[int]]]:
        """Yield a model for each family, with its nested values ascending and their positions."""
        nested = self._nested_parameter or ""
        for members in candidate_families(candidates, nested):
            value_at = {at: candidates[at].get(nested, getattr(self, nested, 0)) for at in members}
            positions = sorted(members, key=value_at.__getitem__)
            model = clone(self).set_params(**candidates[positions[-1]])
            yield model, [value_at[at] for at in positions], positions

    def _group_by_learnt_values(
        self, data: TrainingData, holdouts: Sequence[Split]
    ) -> list[tuple[Scaling, Array | None, list[Split]]]:
        groups: dict[bytes, tuple[Scaling, Array | None, list[Split]]] = {}
        weighs_classes = self._class_weight() is not None
        if self.scaling is None and not weighs_classes:
            return [(learn_scaling(None, data.X, holdouts[0].test), None, list(holdouts))]
        for holdout in holdouts:
            rows, by_class = holdout.train, None
            if weighs_classes:
                by_class = self._weights_by_class(data.classes, _class_totals(data, rows))
            weights = _row_weights(data, by_class)
            if weights is not None:
                rows = rows[weights[rows] > 0]
            scale = learn_scaling(self.scaling, data.X, rows)
            key = scale.key + (b"" if by_class is None else by_class.tobytes())
            groups.setdefault(key, (scale, by_class, []))[2].append(holdout)
        return list(groups.values())

    def _refit(self, data: TrainingData, holdout: Split, candidates: Sequence[Candidate]) -> Array:
        """Score by ordinary fits, which keep a far-out test row's scores finite."""
        train, test = holdout.train, holdout.test
        weights = None if data.weights is None else data.weights[train]
        n_classes = len(data.classes)
        scores = np.zeros((len(candidates), count_outputs(n_classes), len(test)))
        present = np.unique(data.codes[train])
        for into, candidate in zip(scores, candidates, strict=True):
            model = clone(self).set_params(**candidate)
            if isinstance(weight_of := model._class_weight(), Mapping):
                # Every class gets a weight, so that one which these rows lack is no fault.
                model.set_params(
                    class_weight=dict.fromkeys(data.classes.tolist(), 1) | {**weight_of}
                )
            model._fit(data.X[train], data.classes[data.codes[train]], weights)
            found = model._finite_scores(data.X[test]).T
            into[:] = over_all_classes(found, present, n_classes)
        return scores


def has_shortcut(estimator: Any) -> TypeGuard[FoldScorer]:
    """Return whether the estimator scores many folds and candidates without a fit for each."""
    return "_has_shortcut" in vars(type(estimator))


def _rule_out_absent(scores: Array, absent: NDArray[np.bool_] | None) -> bool:
    """Give the lowest score to the classes that a fold's training rows lack, in place.

    Return False if the scores still differ from an ordinary fit's, so that one must be made.
    """
    if not isfinite(scores.sum()):
        return False
    if absent is None:
        return True
    if np.count_nonzero(~absent) <= 2:
        # A fit of its own has one score, and not one for each class.
        return False
    scores[:, absent] = NEVER
    return True


def _class_totals(data: TrainingData, rows: Rows) -> Array:
    weights = None if data.weights is None else data.weights[rows]
    return np.bincount(data.codes[rows], weights, len(data.classes)).astype(np.float64)


def _absent_classes(
    data: TrainingData, holdouts: Sequence[Split]
) -> dict[Split, NDArray[np.bool_]]:
    """Return which classes have no training row, for each holdout that lacks some."""
    counts = np.bincount(data.codes, minlength=len(data.classes))
    fewest, absent = counts.min(), {}
    for holdout in holdouts:
        if not holdout.trains_on_the_rest:
            left = np.bincount(data.codes[holdout.train], minlength=len(counts))
        elif sum(map(len, holdout.parts)) >= fewest:
            left = counts - np.bincount(data.codes[holdout.test], minlength=len(counts))
        else:
            continue
        if not left.all():
            absent[holdout] = left == 0
    return absent


def _row_weights(data: TrainingData, by_class: Array | None) -> Array | None:
    if by_class is None:
        return data.weights
    return by_class[data.codes] * (1.0 if data.weights is None else data.weights)
