"""Kernel ridge regression on class indicators, with a polynomial kernel of φ(x)."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from rsclf.estimators.base import (
    ClassWeight,
    WeightedClassifier,
    check_real,
    check_whole,
    class_targets,
)
from rsclf.estimators.fold_scoring import FoldScorer, SharedDesign
from rsclf.estimators.ridge_models import fit_all_rows, scores_in_blocks
from rsclf.flags import Flag
from rsclf.numerics.arrays import Array, HeldOutScores
from rsclf.numerics.expansions import count_terms, expand, multinomial_roots, reciprocal_sigmoid
from rsclf.numerics.kernel_cv import cross_validate_kernel_ridge
from rsclf.numerics.kernel_ridge import KernelModel, KernelProblem, Points, fit_kernel_ridge
from rsclf.numerics.ridge_cv import cross_validate_ridge
from rsclf.numerics.ridge_problem import RidgeProblem
from rsclf.support.split import Rows
from rsclf.support.threads import single_blas_thread


class ReciprocalSigmoidKernelClassifier(WeightedClassifier, FoldScorer):
    """Kernel ridge regression with (1 + φ(x)·φ(z))^d, where φ(x) = 1 + exp(−x).

    For a large d the ridge falls below round-off. It is then raised to n·ε of the kernel's
    diagonal, and the predictions depend on that floor.

    Parameters
    ----------
    degree
        The degree d, or "n_features" for the paper's FP-InvSig-l.
    alpha, scaling, class_weight
        As in ``ReciprocalSigmoidClassifier``.

    Attributes
    ----------
    classes_
        The labels, sorted.

    Examples
    --------
    >>> from rsclf import ReciprocalSigmoidKernelClassifier
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], ["same", "differ", "differ", "same"]
    >>> ReciprocalSigmoidKernelClassifier(degree=2).fit(X, y).predict(X).tolist()
    ['same', 'differ', 'differ', 'same']
    """

    _has_shortcut = True

    def __init__(
        self,
        *,
        degree: int | str = 3,
        alpha: float = 1e-4,
        scaling: str | None = "minmax",
        class_weight: ClassWeight = None,
    ) -> None:
        self.degree = degree
        self.alpha = alpha
        self.scaling = scaling
        self.class_weight = class_weight

    def _check_params(self) -> None:
        super()._check_params()
        if self.degree != "n_features":
            check_whole('degree, unless it is "n_features",', self.degree)
        check_real("alpha", self.alpha)

    def _degree(self, n_features: int) -> int:
        return n_features if self.degree == "n_features" else int(self.degree)

    def _tie_tolerance(self, n_features: int) -> float:
        # With a large degree all scores can be tiny, and still differ for good reason.
        return 0.0 if self._degree(n_features) > 100 else super()._tie_tolerance(n_features)

    def _explicit_terms(self, n_rows: int, n_features: int) -> int | None:
        """Return the width of the kernel's feature map if writing that out is cheaper, or None."""
        n_terms = count_terms("full", n_features, self._degree(n_features))
        return n_terms if 3 * n_terms <= n_rows else None

    def _explicit_problem(
        self, Z: Array, targets: Array, weights: Array | None
    ) -> tuple[RidgeProblem, Array]:
        roots = multinomial_roots(Z.shape[1], self._degree(Z.shape[1]))
        problem = RidgeProblem(
            lambda rows, _: self._monomials(Z[rows]) * roots,
            len(roots),
            targets,
            self.alpha,
            weights=weights,
        )
        return problem, roots

    def _monomials(self, Z: Array) -> Array:
        return expand(reciprocal_sigmoid(Z), "full", self._degree(Z.shape[1]))

    def _kernel_problem(self, Z: Array, targets: Array, weights: Array | None) -> KernelProblem:
        degree = self._degree(Z.shape[1])
        return KernelProblem.of(reciprocal_sigmoid(Z), targets, degree, self.alpha, weights)

    def _fit_scaled(self, Z: Array, codes: Rows, weights: Array | None) -> frozenset[Flag]:
        targets = class_targets(codes, len(self.classes_))
        self._model: KernelModel | Array
        if self._explicit_terms(*Z.shape):
            problem, roots = self._explicit_problem(Z, targets, weights)
            fit = fit_all_rows(problem)
            self._model = fit.coefficients * roots[:, None]
            return fit.flags
        with single_blas_thread() as threads:
            kernel_problem = self._kernel_problem(Z, targets, weights)
            self._model = fit_kernel_ridge(kernel_problem, np.arange(len(Z)), threads)
        return self._model.flags

    def _scores(self, Z: Array) -> Array:
        if isinstance(self._model, KernelModel):
            return self._model.scores(Points.of(reciprocal_sigmoid(Z), self._degree(Z.shape[1])))
        return scores_in_blocks(self._monomials, Z, self._model)

    def _score_shared(self, design: SharedDesign, values: Sequence[Any]) -> Iterator[HeldOutScores]:
        Z = design.scale(design.X)
        if n_terms := self._explicit_terms(*Z.shape):
            problem, _ = self._explicit_problem(Z, design.targets, design.weights)
            skip = design.skip_ill_conditioned
            for result in cross_validate_ridge(
                problem, design.holdouts, [n_terms], skip_ill_conditioned=skip
            ):
                yield result._replace(models=[0])
        else:
            kernel_problem = self._kernel_problem(Z, design.targets, design.weights)
            yield from cross_validate_kernel_ridge(kernel_problem, design.holdouts, design.threads)
