"""The stretchy classifier, and the lasso on the same terms, with which it is compared."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso, LassoLars

from rsclf.estimators.base import (
    ClassWeight,
    WeightedClassifier,
    check_choice,
    check_real,
    check_whole,
    class_targets,
)
from rsclf.estimators.ridge_models import scores_in_blocks
from rsclf.flags import Flag
from rsclf.numerics.arrays import Array
from rsclf.numerics.expansions import count_terms, expand
from rsclf.numerics.ridge import TermOverflowError
from rsclf.numerics.scaling import Scaling, learn_scaling
from rsclf.numerics.stretchy import stretchy_closed_form, stretchy_exact
from rsclf.support.split import Rows

_ACTIVE_SHARE = 0.01
_LOWEST_STABLE_K = 1.2
_MOST_LASSO_STEPS = 50_000


class _CountedTerms(WeightedClassifier):
    """A fit of ±1 targets on the full polynomial, which counts the coefficients that matter."""

    order: int
    alpha: float
    a: float

    def _scalings(self) -> tuple[str | None, ...]:
        return (*super()._scalings(), "exponential", "exp", "standard")

    def _check_params(self) -> None:
        super()._check_params()
        check_whole("order", self.order)
        check_real("alpha", self.alpha)
        check_real("a", self.a, low=-10.0, below=10.0)
        if self.a == 0:
            raise ValueError("a must not be 0, which would make every feature constant.")

    def _learn_scaling(self, X: Array, rows: Rows, weights: Array | None) -> Scaling:
        if self.scaling == "exponential":
            return replace(learn_scaling("exp", X, rows, weights), rate=float(self.a))
        return super()._learn_scaling(X, rows, weights)

    def _n_terms(self, n_features: int) -> int:
        return count_terms("full", n_features, int(self.order))

    def _terms(self, Z: Array) -> Array:
        return expand(Z, "full", self.order)

    def _solve(self, P: Array, positive: NDArray[np.bool_], weights: Array) -> tuple[Array, bool]:
        """Return the coefficients for one class against the rest, and whether they converged."""
        raise NotImplementedError

    def _fit_scaled(self, Z: Array, codes: Rows, weights: Array | None) -> frozenset[Flag]:
        P = self._terms(Z)
        if not np.isfinite(P).all():
            raise TermOverflowError
        weights = np.ones(len(Z)) if weights is None else weights
        sides = class_targets(codes, len(self.classes_)).T > 0
        fits = [self._solve(P, positive, weights) for positive in sides]
        coefficients = np.array([alpha for alpha, _ in fits])
        if not np.isfinite(coefficients).all():
            raise TermOverflowError
        self.intercept_, self.coef_ = coefficients[:, 0], coefficients[:, 1:]
        sizes = np.abs(self.coef_)
        matters = (sizes >= _ACTIVE_SHARE * sizes.max(axis=1, keepdims=True)) & (sizes > 0)
        self.n_active_ = matters.sum(axis=1)
        return frozenset() if all(done for _, done in fits) else frozenset({Flag.ITERATION_CAP})

    def _scores(self, Z: Array) -> Array:
        return scores_in_blocks(self._terms, Z, np.vstack([self.intercept_, self.coef_.T]))


class StretchyClassifier(_CountedTerms):
    """A linear or polynomial model of ±1 targets that aims at a small ℓ_k norm.

    This is a reconstruction from the abstract of Toh, Lin, Sun and Li (Neural Networks 97, 2018)
    and the authors' related work. It does not claim to reproduce that paper's results. More than
    two classes are fitted one against the rest.

    Parameters
    ----------
    k
        The norm, above 1. 2 is ridge regression, and values nearer 1 favour fewer terms.
    order
        1 is linear. A higher order takes every monomial up to it.
    alpha
        The ridge b.
    solver
        "closed-form" is α = (SᵀWP + bI)⁻¹SᵀWy with S = P^(1/(k−1)) element-wise. It needs terms
        that are not negative, and does not reach the least norm. "exact" minimises
        b‖α‖_k² + ‖y − Pα‖²_W.
    scaling
        "minmax", "maxabs", None, or "exponential" for exp(a·z) of the z-scores, which is how the
        classifier's author makes features positive. "exp" is that with a = −0.2. The exact solver
        also takes "standard", for the z-scores themselves.
    a
        The rate of the exponential scaling. The author's value is not known.
    class_weight
        None, a weight for each label, or "balanced", which gives a class and the rest half of
        the weight each.

    Attributes
    ----------
    classes_
        The labels, sorted.
    intercept_, coef_
        For the scaled terms: a row for each class, or one row for two classes.
    n_active_
        For each row of ``coef_``, how many coefficients are at least 1% of the largest.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from rsclf import StretchyClassifier
    >>> X, y = load_wine(return_X_y=True)
    >>> model = StretchyClassifier(k=1.2, solver="exact").fit(X[::2], y[::2])
    >>> model.predict(X[[1, 71, 171]]).tolist()
    [0, 1, 2]
    """

    def __init__(
        self,
        *,
        k: float = 1.5,
        order: int = 1,
        alpha: float = 1e-4,
        solver: str = "closed-form",
        scaling: str | None = "minmax",
        a: float = 0.5,
        class_weight: ClassWeight = None,
    ) -> None:
        self.k = k
        self.order = order
        self.alpha = alpha
        self.solver = solver
        self.scaling = scaling
        self.a = a
        self.class_weight = class_weight

    def _scalings(self) -> tuple[str | None, ...]:
        allows_negatives = self.solver == "exact"
        return tuple(kind for kind in super()._scalings() if allows_negatives or kind != "standard")

    def _check_params(self) -> None:
        check_choice("solver", self.solver, ("closed-form", "exact"))
        super()._check_params()
        check_real("k", self.k, low=1.0)
        if self.k == 1:
            raise ValueError("k must be above 1; got 1.")

    def _weights_by_class(self, classes: NDArray[Any], totals: Array) -> Array | None:
        # "balanced" differs for each class against the rest, so it is applied in the fit.
        if self.class_weight == "balanced":
            return None
        return super()._weights_by_class(classes, totals)

    def _fit_scaled(self, Z: Array, codes: Rows, weights: Array | None) -> frozenset[Flag]:
        if self.solver == "closed-form":
            self._check_closed_form(Z)
        return super()._fit_scaled(Z, codes, weights)

    def _check_closed_form(self, Z: Array) -> None:
        if Z.min() < 0:
            raise ValueError(
                "The closed form needs features that are not negative. "
                'Use scaling="minmax" or "exponential", or solver="exact".'
            )
        if self.k < _LOWEST_STABLE_K:
            message = (
                f'The closed form is unreliable below k = {_LOWEST_STABLE_K}: use solver="exact".'
            )
            warnings.warn(message, stacklevel=5)

    def _solve(self, P: Array, positive: NDArray[np.bool_], weights: Array) -> tuple[Array, bool]:
        if self.class_weight == "balanced":
            side = positive.astype(np.intp)
            weights = weights * weights.sum() / (2 * np.bincount(side, weights)[side])
        y = np.where(positive, 1.0, -1.0)
        if self.solver == "exact":
            return stretchy_exact(P, y, weights, self.k, self.alpha)
        try:
            return stretchy_closed_form(P, y, weights, self.k, self.alpha), True
        except np.linalg.LinAlgError:
            raise ValueError("The closed form is singular here. Raise alpha.") from None


class LassoClassifier(_CountedTerms):
    """scikit-learn's lasso on ±1 targets, with the terms and scalings of ``StretchyClassifier``.

    It minimises ‖y − Pα‖²/2n + alpha·‖α‖₁, and does not penalise the intercept.
    """

    def __init__(
        self, *, order: int = 1, alpha: float = 0.01, scaling: str | None = "minmax", a: float = 0.5
    ) -> None:
        self.order = order
        self.alpha = alpha
        self.scaling = scaling
        self.a = a

    def _solve(self, P: Array, positive: NDArray[np.bool_], weights: Array) -> tuple[Array, bool]:
        terms, y = P[:, 1:], np.where(positive, 1.0, -1.0)
        roots = np.sqrt(weights / weights.mean())
        centred = roots[:, None] * (terms - np.average(terms, axis=0, weights=weights))
        # Coordinate descent crawls on such collinear terms. LARS is quick, but can stop short of
        # the optimum, so it gives the start and coordinate descent checks and finishes the fit.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            start = LassoLars(alpha=self.alpha, max_iter=_MOST_LASSO_STEPS, fit_intercept=False)
            start.fit(centred, roots * y)
        lasso = Lasso(alpha=self.alpha, max_iter=_MOST_LASSO_STEPS, warm_start=True)
        lasso.coef_ = start.coef_.ravel()
        lasso.fit(terms, y, weights)
        return np.append(lasso.intercept_, lasso.coef_), lasso.n_iter_ < _MOST_LASSO_STEPS
