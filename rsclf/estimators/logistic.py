"""The paper's GLM: unpenalised logistic regression, one class against the rest."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, log_expit, softmax

from rsclf.estimators.base import check_rho, check_whole, class_targets
from rsclf.estimators.fold_scoring import FoldScorer, SharedDesign
from rsclf.flags import Flag
from rsclf.numerics.arrays import Array, HeldOutScores
from rsclf.numerics.logistic import LogisticDesign, LogisticFits, Mask, fit_logistic
from rsclf.numerics.scaling import scaling_space
from rsclf.support.split import Rows

_MAX_BATCH_VALUES = 2**23
_CAPPED = frozenset({Flag.ITERATION_CAP})


class LogisticGLMClassifier(FoldScorer):
    """Unpenalised logistic regression with an intercept, fitted by Newton's method from zero.

    A step is halved until the deviance falls, and is the step of least norm where the Hessian is
    singular. On separable data there is no optimum, and the fit stops at ``max_iter``.

    Parameters
    ----------
    rho, scaling
        As in ``ReciprocalSigmoidClassifier``.
    max_iter
        The most Newton steps for each class.

    Attributes
    ----------
    classes_
        The labels, sorted.
    intercept_, coef_
        For the scaled features: a row for each class, or one row for two classes.
    n_iter_
        The steps taken for each of those rows.

    Examples
    --------
    >>> from rsclf import LogisticGLMClassifier
    >>> hours, passed = [[1], [2], [3], [4], [5], [6]], ["no", "no", "yes", "no", "yes", "yes"]
    >>> model = LogisticGLMClassifier().fit(hours, passed)
    >>> model.predict_proba([[3.5], [6]]).round(2).tolist()
    [[0.5, 0.5], [0.05, 0.95]]
    """

    _has_shortcut = True

    def __init__(
        self, *, rho: float | None = None, max_iter: int = 20, scaling: str | None = "minmax"
    ) -> None:
        self.rho = rho
        self.max_iter = max_iter
        self.scaling = scaling

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the model."""
        return self._fit(X, y)

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return each class's probability against the rest, scaled to sum to 1."""
        found = self._probabilities(self._finite_scores(X).T).T
        return found if len(self.classes_) > 1 else np.ones((len(found), 1))

    def _probabilities(self, scores: Array) -> Array:
        """Return probabilities, (..., classes, rows), for scores shaped (..., outputs, rows)."""
        if scores.shape[-2] == 1:
            return np.asarray(expit(np.concatenate([-scores, scores], axis=-2)))
        return np.asarray(softmax(log_expit(scores), axis=-2))

    def _check_params(self) -> None:
        super()._check_params()
        check_rho(self.rho)
        check_whole("max_iter", self.max_iter)

    def _tie_tolerance(self, n_features: int) -> float:
        # Newton's method stops short of the optimum by more than round-off.
        return 1e-7

    def _n_terms(self, n_features: int) -> int:
        return n_features + 1

    def _design(self, Z: Array) -> LogisticDesign:
        # Without a penalty, three equal copies of each row change nothing.
        return LogisticDesign(np.concatenate([Z * factor for factor in scaling_space(self.rho)]))

    def _solve(self, design: LogisticDesign, targets: Array, training: Mask) -> list[LogisticFits]:
        copies = len(scaling_space(self.rho))
        training = np.tile(training, copies)
        return [
            fit_logistic(design, np.tile(target > 0, copies), training, self.max_iter)
            for target in targets.T
        ]

    def _fit_scaled(self, Z: Array, codes: Rows, weights: Array | None) -> frozenset[Flag]:
        targets = class_targets(codes, len(self.classes_))
        fits = self._solve(self._design(Z), targets, np.ones((1, len(Z)), dtype=bool))
        coefficients = np.concatenate([fit.coefficients for fit in fits])
        self.intercept_, self.coef_ = coefficients[:, 0], coefficients[:, 1:]
        self.n_iter_ = np.concatenate([fit.steps for fit in fits])
        return frozenset() if all(fit.converged[0] for fit in fits) else _CAPPED

    def _scores(self, Z: Array) -> Array:
        return np.asarray(Z @ self.coef_.T + self.intercept_)

    def _score_shared(self, design: SharedDesign, values: Sequence[Any]) -> Iterator[HeldOutScores]:
        Z = design.scale(design.X)
        step = _MAX_BATCH_VALUES // max(len(Z), (Z.shape[1] + 1) ** 2) + 1
        # Holdouts with rows of their own have too little in common to be solved together.
        batches = [[holdout] for holdout in design.holdouts if not holdout.trains_on_the_rest]
        shared = [holdout for holdout in design.holdouts if holdout.trains_on_the_rest]
        batches += [shared[at : at + step] for at in range(0, len(shared), step)]
        for batch in batches:
            training = np.ones((len(batch), len(Z)), dtype=bool)
            for mask, holdout in zip(training, batch, strict=True):
                mask[holdout.test] = False
            rows = np.flatnonzero(training.any(axis=0)) if len(batch) > 1 else batch[0].train
            used = training[:, rows] if len(batch) > 1 else np.ones((1, len(rows)), dtype=bool)
            fits = self._solve(self._design(Z[rows]), design.targets[rows], used)
            coefficients = np.stack([fit.coefficients for fit in fits], axis=1)
            converged = np.all([fit.converged for fit in fits], axis=0)
            for holdout, theta, done in zip(batch, coefficients, converged, strict=True):
                scores = theta[:, 1:] @ Z[holdout.test].T + theta[:, :1]
                yield HeldOutScores(holdout, [0], scores[None], frozenset() if done else _CAPPED)
