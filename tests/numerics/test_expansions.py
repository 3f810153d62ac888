from itertools import combinations_with_replacement

import numpy as np
import pytest

from rsclf.numerics.expansions import EXPANSIONS, count_terms, expand, multinomial_roots

Z = np.random.RandomState(0).rand(7, 3) + 0.5


def test_reduced_terms_by_hand():
    z = np.array([[2.0, 3.0]])
    assert expand(z, "rm2", 3).tolist() == [[1, 2, 3, 4, 9, 10, 15, 8, 27, 50, 75]]
    assert expand(z, "rm", 2).tolist() == [[1, 2, 3, 5, 4, 9, 10, 15, 25]]


def test_full_is_every_monomial():
    monomials = [m for k in range(5) for m in combinations_with_replacement(range(3), k)]
    expected = np.column_stack([Z[:, list(m)].prod(axis=1) for m in monomials])
    np.testing.assert_allclose(expand(Z, "full", 4), expected)


@pytest.mark.parametrize("expansion", EXPANSIONS)
def test_each_order_is_a_leading_block_of_the_next(expansion):
    for order in range(1, 6):
        leading = expand(Z, expansion, order + 1)[:, : count_terms(expansion, 3, order)]
        np.testing.assert_array_equal(expand(Z, expansion, order), leading)


def test_weighted_monomials_are_the_kernels_feature_map():
    P = expand(Z, "full", 4) * multinomial_roots(3, 4)
    np.testing.assert_allclose(P @ P.T, (1 + Z @ Z.T) ** 4)
