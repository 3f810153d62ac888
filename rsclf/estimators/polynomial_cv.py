"""The reciprocal-sigmoid classifier with its settings chosen by cross-validation."""

import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import check_scoring
from sklearn.model_selection import KFold, check_cv

from rsclf.estimators.base import (
    ClassWeight,
    ScoringClassifier,
    check_sample_weight,
    winners,
)
from rsclf.estimators.costs import Shape, require_room
from rsclf.estimators.fold_scoring import TrainingData
from rsclf.estimators.polynomial import ReciprocalSigmoidClassifier
from rsclf.estimators.selection import Candidate, best_candidate, grid_candidates, sound_or_doubtful
from rsclf.numerics.arrays import Array
from rsclf.support.split import Rows, Split

DEFAULT_ORDERS = (1, 2, 3, 4, 5, 6, 7, 8, 9, 10)
DEFAULT_RHOS = (0.0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45)
_DEFAULT_FOLDS = 5


class ReciprocalSigmoidClassifierCV(ScoringClassifier):
    """``ReciprocalSigmoidClassifier`` with order, ρ and ridge chosen by cross-validation.

    It picks what ``GridSearchCV`` picks, with the scaling learnt on each training fold, but one
    factorisation serves every order, and every fold that learns the same scaling. A tie goes to
    the lower order, then the lower ρ, then the alpha listed first. Candidates so ill-conditioned
    that round-off would decide their score are left out, with a warning.

    Parameters
    ----------
    orders, rhos, alphas
        The values to try. ``rhos`` may hold None, for no scaling space.
    cv
        As in scikit-learn: a number of stratified folds, a splitter, or (train, test) pairs.
        None is five folds.
    scoring
        A scikit-learn scorer or its name. None is accuracy.
    scaling, class_weight
        As in ``ReciprocalSigmoidClassifier``.

    Attributes
    ----------
    order_, rho_, alpha_
        The chosen values.
    best_score_
        Their mean score over the folds.
    classes_, intercept_, coef_
        Those of the model refitted on all rows.

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> from rsclf import ReciprocalSigmoidClassifierCV
    >>> X, y = make_circles(100, factor=0.3, noise=0.05, random_state=0)
    >>> model = ReciprocalSigmoidClassifierCV(orders=[1, 2, 3], rhos=[0, 0.1]).fit(X, y)
    >>> print(model.order_, model.best_score_)
    2 1.0
    """

    def __init__(
        self,
        *,
        orders: Sequence[int] = DEFAULT_ORDERS,
        rhos: Sequence[float | None] = DEFAULT_RHOS,
        alphas: Sequence[float] = (1e-4,),
        cv: Any = None,
        scoring: Any = None,
        scaling: str | None = "minmax",
        class_weight: ClassWeight = None,
    ) -> None:
        self.orders = orders
        self.rhos = rhos
        self.alphas = alphas
        self.cv = cv
        self.scoring = scoring
        self.scaling = scaling
        self.class_weight = class_weight

    def _model(self, **settings: Any) -> ReciprocalSigmoidClassifier:
        return ReciprocalSigmoidClassifier(
            scaling=self.scaling, class_weight=self.class_weight, **settings
        )

    def _candidates(self) -> list[dict[str, Any]]:
        grid = {"order": self.orders, "rho": self.rhos, "alpha": self.alphas}
        for name, values in grid.items():
            if np.ndim(np.asarray(values, dtype=object)) != 1 or not len(values):
                raise ValueError(f"{name}s must be a list of at least one value; got {values!r}.")
        return grid_candidates({n: np.asarray(v, dtype=object).tolist() for n, v in grid.items()})

    def _check_params(self) -> None:
        for candidate in self._candidates():
            self._model(**candidate)._check_params()

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Choose the settings, then fit on all rows. The weights count in the scores too."""
        features, codes = self._validate_training(X, y)
        require_room(self, Shape.of(features, len(self.classes_)))
        weights = check_sample_weight(sample_weight, len(codes))
        data = TrainingData(features, codes, self.classes_, weights)
        holdouts, candidates = self._holdouts(data), self._candidates()
        (means,), (doubtful,) = sound_or_doubtful(
            lambda skip: self._mean_scores(data, holdouts, candidates, skip)[None]
        )
        if doubtful:
            warnings.warn("Every candidate is ill-conditioned. Scale the features.", stacklevel=2)
        elif left_out := int(np.isnan(means).sum()):
            message = f"{left_out} of {len(means)} candidates are ill-conditioned, and left out."
            warnings.warn(message, stacklevel=2)
        best = best_candidate(means)
        if best is None:
            raise ValueError("The scorer gave no candidate a score on every fold. Use fewer folds.")
        model = self._model(**candidates[best]).fit(features, self.classes_[codes], weights)
        self.order_, self.rho_, self.alpha_ = model.order, model.rho, model.alpha
        self.best_score_ = float(means[best])
        self.intercept_, self.coef_ = model.intercept_, model.coef_
        self._best, self._scale, self._flags = model, model._scale, model._flags
        return self

    def _scores(self, Z: Array) -> Array:
        return self._best._scores(Z)

    def _holdouts(self, data: TrainingData) -> list[Split]:
        cv, n_rows = self.cv, len(data.codes)
        if cv is None:
            # A handful of rows gets as many folds as it can fill.
            cv = min(_DEFAULT_FOLDS, int(np.bincount(data.codes).max()))
            cv = cv if cv > 1 else KFold(2)
        pairs = check_cv(cv, data.codes, classifier=True).split(data.X, data.codes)
        rows = np.arange(n_rows)
        holdouts = [Split(n_rows, (rows[test],), rows[train]) for train, test in pairs]
        if data.weights is not None:
            weights = data.weights
            holdouts = [h for h in holdouts if weights[h.test].any() and weights[h.train].any()]
        if not holdouts:
            raise ValueError("cv gives no fold with both training and test rows.")
        return holdouts

    def _mean_scores(
        self,
        data: TrainingData,
        holdouts: Sequence[Split],
        candidates: Sequence[Candidate],
        skip: bool,
    ) -> Array:
        scorer = None if self.scoring is None else check_scoring(self, self.scoring)
        totals = np.zeros(len(candidates))
        results = self._model()._score_folds(data, holdouts, candidates, skip_ill_conditioned=skip)
        for holdout, models, scores, *_ in results:
            if scores is None:
                totals[list(models)] = np.nan
                continue
            test = holdout.test
            weights = None if data.weights is None else data.weights[test]
            predicted = winners(scores, self._tie_tolerance(self.n_features_in_))
            if scorer is None:
                totals[list(models)] += np.average(predicted == data.codes[test], 1, weights)
                continue
            extra = {} if weights is None else {"sample_weight": weights}
            for model, decisions, codes in zip(models, scores, predicted, strict=True):
                answers = _KnownScores(self.classes_, decisions, codes)
                true = self.classes_[data.codes[test]]
                totals[model] += scorer(answers, data.X[test], true, **extra)
        return totals / len(holdouts)


class _KnownScores(ClassifierMixin, BaseEstimator):
    """A stand-in for a fitted model, through which a scorer reads scores that are already known."""

    def __init__(self, classes: NDArray[Any], scores: Array, codes: Rows) -> None:
        self.classes_, self._decisions, self._codes = classes, scores, codes

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        return self.classes_[self._codes]

    def decision_function(self, X: ArrayLike) -> Array:
        return self._decisions[0] if len(self._decisions) == 1 else self._decisions.T
