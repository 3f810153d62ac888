"""Polynomial expansions.

Columns are sorted by order, so the expansion of order r is a leading block of that of order r + 1.
"""

from collections import Counter
from itertools import combinations_with_replacement
from math import comb, factorial, prod, sqrt

import numpy as np

from rsclf.numerics.arrays import Array

EXPANSIONS = ("rm2", "rm", "full")


def reciprocal_sigmoid(X: Array) -> Array:
    """Return φ(x) = 1 + exp(−x) for each value."""
    basis: Array = np.exp(-X)
    basis += 1.0
    return basis


def count_terms(expansion: str, n_features: int, order: int) -> int:
    """Return K, the number of terms in an expansion, including the constant."""
    if expansion == "full":
        return comb(n_features + order, order)
    return 1 + n_features * (2 * order - 1) + (order if expansion == "rm" else 0)


def expand(Z: Array, expansion: str, order: int) -> Array:
    """Return the n × K design matrix in column-major layout, with the constant first."""
    terms = np.empty((count_terms(expansion, Z.shape[1], order), len(Z)))
    terms[0] = 1.0
    terms[1 : 1 + Z.shape[1]] = Z.T
    if expansion == "full":
        _fill_monomials(terms, Z.shape[1], order)
    else:
        _fill_reduced(terms, Z.shape[1], order, with_sum_powers=expansion == "rm")
    return terms.T


def _fill_reduced(terms: Array, n_features: int, order: int, *, with_sum_powers: bool) -> None:
    """Fill in RM or RM2. With s = Σ z_j, order k adds z_j^k, z_j·s^(k−1) and RM's s^k."""
    z = powers = crosses = terms[1 : 1 + n_features]
    total = z.sum(axis=0)
    at = 1 + n_features
    for k in range(1, order + 1):
        if k > 1:
            powers = np.multiply(powers, z, out=terms[at : at + n_features])
            at += n_features
            crosses = np.multiply(crosses, total, out=terms[at : at + n_features])
            at += n_features
        if with_sum_powers:
            terms[at] = total**k
            at += 1


def _fill_monomials(terms: Array, n_features: int, order: int) -> None:
    """Fill in every monomial. A degree's are z_j times the last degree's in z_j, z_(j+1), …"""
    starts = list(range(1, 1 + n_features))
    at = 1 + n_features
    for _ in range(1, order):
        end = at
        for j, start in enumerate(starts):
            starts[j] = at
            np.multiply(terms[start:end], terms[1 + j], out=terms[at : at + end - start])
            at += end - start


def multinomial_roots(n_features: int, degree: int) -> Array:
    """Return the weights that make the full expansion the feature map of (1 + x·z)^degree."""
    roots = []
    for k in range(degree + 1):
        for monomial in combinations_with_replacement(range(n_features), k):
            repeats = prod(map(factorial, Counter(monomial).values()))
            roots.append(sqrt(factorial(degree) // (factorial(degree - k) * repeats)))
    return np.array(roots)
