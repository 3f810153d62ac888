"""Predicting many holdouts with many candidates: by a method's own shortcut, or fit by fit."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from rsclf.errors import InputError
from rsclf.estimators.base import winners
from rsclf.estimators.fold_scoring import Candidate, FoldScorer, Labelled
from rsclf.experiment.building import describe_exception
from rsclf.experiment.methods import Setup, is_ours
from rsclf.experiment.preprocessing import Coder, Coding, train_transformer
from rsclf.experiment.problem import Problem
from rsclf.flags import Flag
from rsclf.numerics.holdout import Holdout
from rsclf.support.split import Rows


class Predicted(NamedTuple):
    """``classes`` is candidates × test rows, or None with the reason they were left out."""

    holdout: Holdout
    candidates: Sequence[int]
    classes: Rows | None
    flags: frozenset[Flag] = frozenset()
    reason: str = ""
    active_terms: float | None = None


def has_shortcut(estimator: object) -> bool:
    return is_ours(estimator) and isinstance(estimator, FoldScorer)


@dataclass(frozen=True, eq=False)
class Predictor:
    """With ``lenient``, a candidate that fails or is ill-conditioned is left out, not fatal."""

    setup: Setup
    seed: int
    candidates: Sequence[Candidate] = field(default=({},))
    lenient: bool = False

    def predict(self, problem: Problem, holdouts: Sequence[Holdout]) -> Iterator[Predicted]:
        if is_ours(self.setup.estimator) and self.setup.preprocessing != "train":
            _require_numbers(problem)
        if has_shortcut(self.setup.estimator):
            return self._by_shortcut(problem, holdouts)
        return self._fit_by_fit(problem, holdouts)

    def _by_shortcut(self, problem: Problem, holdouts: Sequence[Holdout]) -> Iterator[Predicted]:
        estimator, coder = self.setup.estimator, Coder(problem)
        by_coding: dict[Coding, list[Holdout]] = defaultdict(list)
        if coder.changes_nothing:
            by_coding[Coding()] = list(holdouts)
        else:
            for holdout in holdouts:
                by_coding[coder.learn(holdout.train)].append(holdout)
        for coding, members in by_coding.items():
            data = Labelled(coder.apply(coding), problem.codes, problem.classes)
            tolerance = estimator._tie_tolerance(data.X.shape[1])
            for holdout, models, scores, flags in estimator._score_folds(
                data, members, self.candidates, skip_ill_conditioned=self.lenient
            ):
                if scores is None:
                    yield Predicted(holdout, models, None, reason=Flag.ILL_CONDITIONED)
                else:
                    yield Predicted(holdout, models, winners(scores, tolerance), flags)

    def _fit_by_fit(self, problem: Problem, holdouts: Sequence[Holdout]) -> Iterator[Predicted]:
        table = self.table(problem)
        labels = pd.Index(problem.classes)
        for holdout in holdouts:
            for position, candidate in enumerate(self.candidates):
                try:
                    model, test = self.fit(problem, table, holdout, candidate)
                    classes = _as_classes(model.predict(test), labels, len(test))
                except Exception as error:
                    if not self.lenient:
                        raise
                    yield Predicted(holdout, [position], None, reason=describe_exception(error))
                    continue
                flags = model._flags if is_ours(model) else frozenset()
                active = getattr(model, "n_active_", None) if is_ours(model) else None
                active_terms = None if active is None else float(np.mean(active))
                yield Predicted(holdout, [position], classes[None], flags, "", active_terms)

    def table(self, problem: Problem) -> Any:
        """What ``fit`` takes its rows from: an array if that loses nothing, else a data frame."""
        as_it_is = self.setup.preprocessing == "none" and (self.setup.is_users or problem.levels)
        return problem.frame() if self._transforms(problem) or as_it_is else problem.values

    def _transforms(self, problem: Problem) -> bool:
        if self.setup.preprocessing != "train":
            return False
        return not is_ours(self.setup.estimator) or not _is_numbers(problem)

    def fit(
        self, problem: Problem, table: Any, holdout: Holdout, candidate: Candidate
    ) -> tuple[Any, Any]:
        """Return the fitted model, and the test rows ready for it."""
        rows = holdout.train
        train, test = table.take(rows, axis=0), table.take(holdout.test, axis=0)
        model = clone(self.setup.estimator)
        if candidate:
            model.set_params(**clone(dict(candidate), safe=False))
        if self.setup.preprocessing == "train" and isinstance(table, pd.DataFrame):
            transformer = train_transformer(problem, standardise=not is_ours(model))
            train, test = transformer.fit_transform(train), transformer.transform(test)
        if self.setup.is_users:
            # For a class that has no random_state, and draws from the global generators.
            random.seed(self.seed)
            np.random.seed(self.seed)
        model.fit(train, problem.classes[problem.codes[rows]])
        return model, test


def _is_numbers(problem: Problem) -> bool:
    return not problem.levels and not np.isnan(problem.values).any()


def _require_numbers(problem: Problem) -> None:
    if not _is_numbers(problem):
        raise InputError(
            "The data has nominal columns or missing cells, which this method cannot take as "
            "they are. Use preprocessing: train."
        )


def _as_classes(predictions: Any, labels: pd.Index, n_rows: int) -> Rows:
    found = np.asarray(predictions)
    if found.size != n_rows:
        raise InputError(f"predict returned the shape {found.shape} for {n_rows} rows.")
    found = found.ravel().astype(np.int64) if found.dtype == bool else found.ravel()
    classes = labels.get_indexer(found)
    if classes.min() < 0:
        stranger = found[classes < 0].tolist()[0]
        raise InputError(f"predict returned {stranger!r}, which is not one of the classes.")
    return np.asarray(classes.astype(np.min_scalar_type(len(labels))))
