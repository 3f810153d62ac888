"""Ridge regression on class indicators, over a polynomial of x or of φ(x) = 1 + exp(−x)."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from rsclf.estimators.base import (
    ClassWeight,
    WeightedClassifier,
    check_choice,
    check_real,
    check_rho,
    check_whole,
    class_targets,
)
from rsclf.estimators.fold_scoring import FoldScorer, SharedDesign
from rsclf.estimators.ridge_models import fit_all_rows, scores_in_blocks
from rsclf.flags import Flag
from rsclf.numerics.arrays import Array, HeldOutScores
from rsclf.numerics.expansions import EXPANSIONS, count_terms, expand, reciprocal_sigmoid
from rsclf.numerics.ridge_cv import cross_validate_ridge
from rsclf.numerics.ridge_problem import RidgeProblem
from rsclf.numerics.scaling import scaling_space
from rsclf.support.split import Rows


class _PolynomialRidge(WeightedClassifier):
    """Ridge regression on class indicators, over the terms that a subclass defines."""

    order: int
    rho: float | None
    alpha: float

    def _expansion(self) -> str:
        return "rm2"

    def _terms(self, Z: Array) -> Array:
        return expand(Z, self._expansion(), self.order)

    def _check_params(self) -> None:
        super()._check_params()
        check_choice("expansion", self._expansion(), EXPANSIONS)
        check_whole("order", self.order)
        check_rho(self.rho)
        check_real("alpha", self.alpha)

    def _n_terms(self, n_features: int) -> int:
        return count_terms(self._expansion(), n_features, int(self.order))

    def _problem(
        self, scaled: Callable[[Rows], Array], n_features: int, Y: Array, weights: Array | None
    ) -> RidgeProblem:
        factors = scaling_space(self.rho)
        return RidgeProblem(
            terms=lambda rows, copy: self._terms(scaled(rows) * factors[copy]),
            n_terms=count_terms(self._expansion(), n_features, self.order),
            targets=Y,
            # Three equal copies of every row are the same as a third of the ridge.
            ridge=self.alpha / 3 if self.rho == 0 else self.alpha,
            copies=len(factors),
            weights=weights,
        )

    def _fit_scaled(self, Z: Array, codes: Rows, weights: Array | None) -> frozenset[Flag]:
        targets = class_targets(codes, len(self.classes_))
        fit = fit_all_rows(self._problem(Z.__getitem__, Z.shape[1], targets, weights))
        self.intercept_, self.coef_ = fit.coefficients[0], fit.coefficients[1:].T
        return fit.flags

    def _scores(self, Z: Array) -> Array:
        return scores_in_blocks(self._terms, Z, np.vstack([self.intercept_, self.coef_.T]))


class _AllOrdersAtOnce(_PolynomialRidge, FoldScorer):
    """A polynomial model whose lower orders all come from the highest one's factorisation."""

    _nested_parameter = "order"

    def _score_shared(self, design: SharedDesign, values: Sequence[Any]) -> Iterator[HeldOutScores]:
        n_features = design.X.shape[1]
        problem = self._problem(
            lambda rows: design.scale(design.X.take(rows, axis=0)),
            n_features,
            design.targets,
            design.weights,
        )
        sizes = [count_terms(self._expansion(), n_features, order) for order in values]
        position = {size: at for at, size in enumerate(sizes)}
        for result in cross_validate_ridge(
            problem, design.holdouts, sizes, skip_ill_conditioned=design.skip_ill_conditioned
        ):
            yield result._replace(models=[position[size] for size in result.models])


class ReciprocalSigmoidClassifier(_AllOrdersAtOnce):
    """The reciprocal-sigmoid classifier of Toh (Machine Learning 65, 2006).

    Each scaled feature becomes z_j = 1 + exp(−x_j). With s = Σ z_j, the terms are 1, z_j^k for
    k = 1..r and z_j·s^(k−1) for k = 2..r. Their coefficients Θ minimise ‖Y − PΘ‖² + b‖Θ‖² for
    the class indicators Y. The constant is penalised too.

    Parameters
    ----------
    order
        The order r.
    rho
        With a number from 0 to below 1, train on (1−ρ)x, x and (1+ρ)x: the paper's scaling space.
        0 still triples the rows. None trains on x alone.
    alpha
        The ridge b.
    scaling
        "minmax", "maxabs" or None. It is learnt from the training rows.
    class_weight
        None, "balanced", or a weight for each label.

    Attributes
    ----------
    classes_
        The labels, sorted.
    intercept_, coef_
        The coefficient of the constant, and of the other terms by ascending order. There is a row
        for each class, or one row for two classes.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from rsclf import ReciprocalSigmoidClassifier
    >>> X, y = load_wine(return_X_y=True)
    >>> model = ReciprocalSigmoidClassifier(order=2, rho=0.1).fit(X[::2], y[::2])
    >>> model.predict(X[[1, 71, 171]]).tolist()
    [0, 1, 2]
    >>> model.coef_.shape
    (3, 39)
    """

    _has_shortcut = True

    def __init__(
        self,
        *,
        order: int = 3,
        rho: float | None = None,
        alpha: float = 1e-4,
        scaling: str | None = "minmax",
        class_weight: ClassWeight = None,
    ) -> None:
        self.order = order
        self.rho = rho
        self.alpha = alpha
        self.scaling = scaling
        self.class_weight = class_weight

    def _terms(self, Z: Array) -> Array:
        return super()._terms(reciprocal_sigmoid(Z))


class PolynomialClassifier(_AllOrdersAtOnce):
    """Ridge regression on class indicators, over a polynomial of the scaled features.

    Parameters
    ----------
    expansion
        With s = Σ x_j: "rm2" is 1, x_j^k and x_j·s^(k−1); "rm" adds s^k; "full" is every
        monomial. k runs up to ``order``.
    order, rho, alpha, scaling, class_weight
        As in ``ReciprocalSigmoidClassifier``, whose attributes it has too. With ``alpha=0`` a
        rank-deficient problem gets the solution of least norm.

    Examples
    --------
    >>> from rsclf import PolynomialClassifier
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], ["same", "differ", "differ", "same"]
    >>> PolynomialClassifier(expansion="full", order=2).fit(X, y).predict(X).tolist()
    ['same', 'differ', 'differ', 'same']
    """

    _has_shortcut = True

    def __init__(
        self,
        *,
        expansion: str = "rm2",
        order: int = 3,
        rho: float | None = None,
        alpha: float = 1e-4,
        scaling: str | None = "minmax",
        class_weight: ClassWeight = None,
    ) -> None:
        self.expansion = expansion
        self.order = order
        self.rho = rho
        self.alpha = alpha
        self.scaling = scaling
        self.class_weight = class_weight

    def _expansion(self) -> str:
        return self.expansion


class BaggedPolynomialClassifier(_PolynomialRidge):
    """The mean of full-polynomial ridge fits on ``n_bags`` bootstrap samples."""

    rho = None

    def __init__(
        self,
        *,
        order: int = 3,
        alpha: float = 0.1,
        n_bags: int = 50,
        scaling: str | None = "minmax",
        random_state: int | None = None,
    ) -> None:
        self.order = order
        self.alpha = alpha
        self.n_bags = n_bags
        self.scaling = scaling
        self.random_state = random_state

    def _expansion(self) -> str:
        return "full"

    def _check_params(self) -> None:
        super()._check_params()
        check_whole("n_bags", self.n_bags)

    def _fit_scaled(self, Z: Array, codes: Rows, weights: Array | None) -> frozenset[Flag]:
        P, targets = self._terms(Z), class_targets(codes, len(self.classes_))
        random = check_random_state(self.random_state)
        fits = []
        for drawn in random.randint(len(Z), size=(self.n_bags, len(Z))):
            # A row drawn m times is that row with the weight m.
            times = np.bincount(drawn, None if weights is None else weights[drawn], len(Z))
            bag = RidgeProblem(
                lambda rows, _: P[rows],
                P.shape[1],
                targets,
                self.alpha,
                weights=times.astype(np.float64),
            )
            fits.append(fit_all_rows(bag))
        mean = np.mean([fit.coefficients for fit in fits], axis=0)
        self.intercept_, self.coef_ = mean[0], mean[1:].T
        return frozenset().union(*(fit.flags for fit in fits))
