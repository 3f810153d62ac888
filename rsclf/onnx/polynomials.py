"""The scores of the polynomial classifiers, for rows that are already scaled."""

from itertools import combinations_with_replacement
from typing import Any

from rsclf.estimators.kernel import ReciprocalSigmoidKernelClassifier
from rsclf.estimators.polynomial import ReciprocalSigmoidClassifier
from rsclf.numerics import kernel_ridge
from rsclf.numerics.kernel_ridge import KernelModel
from rsclf.onnx.graph import Tensor, hstack


def linear(model: Any, terms: Tensor) -> Tensor:
    return terms.affine(model.coef_.T, model.intercept_)


def full(model: Any, Z: Tensor) -> Tensor:
    return linear(model, _monomials(Z, model.n_features_in_, model.order))


def of_any_expansion(model: Any, Z: Tensor) -> Tensor:
    if model._expansion() == "full":
        return full(model, Z)
    return linear(model, _reduced(Z, model.order, with_sum_powers=model._expansion() == "rm"))


def of_reciprocal_sigmoids(model: ReciprocalSigmoidClassifier, Z: Tensor) -> Tensor:
    return of_any_expansion(model, _reciprocal_sigmoid(Z))


def kernel(model: ReciprocalSigmoidKernelClassifier, Z: Tensor) -> Tensor:
    Z, fitted = _reciprocal_sigmoid(Z), model._model
    degree = model._degree(model.n_features_in_)
    if not isinstance(fitted, KernelModel):
        return _monomials(Z, model.n_features_in_, degree).affine(fitted[1:], fitted[0])
    lengths = ((Z * Z).sum() + 1).op("Sqrt")
    support = fitted.support.directions.T
    cosines = Z.affine(support[1:], support[0]) / lengths
    exponents = lengths.op("Log") * degree - fitted.reference
    exponents = exponents.clip(-kernel_ridge._MAX_EXPONENT, kernel_ridge._MAX_EXPONENT)
    return exponents.op("Exp") * (cosines.op("Pow", degree) @ fitted.dual)


def _reciprocal_sigmoid(Z: Tensor) -> Tensor:
    return (-Z).op("Exp") + 1


def _reduced(Z: Tensor, order: int, *, with_sum_powers: bool) -> Tensor:
    """Return the terms of RM or RM2, without the constant."""
    terms, powers, crosses, total = [Z], Z, Z, Z.sum()
    for k in range(1, order + 1):
        if k > 1:
            powers, crosses = powers * Z, crosses * total
            terms += [powers, crosses]
        if with_sum_powers:
            terms.append(total.op("Pow", k))
    return hstack(terms)


def _monomials(Z: Tensor, n_features: int, order: int) -> Tensor:
    """Return every monomial but the constant. Each is a feature times one of the degree below."""
    terms = [Z]
    below: dict[tuple[int, ...], int] = {(feature,): feature for feature in range(n_features)}
    for degree in range(2, order + 1):
        monomials = list(combinations_with_replacement(range(n_features), degree))
        rest = terms[-1].columns([below[monomial[1:]] for monomial in monomials])
        terms.append(rest * Z.columns([monomial[0] for monomial in monomials]))
        below = {monomial: at for at, monomial in enumerate(monomials)}
    return hstack(terms)
