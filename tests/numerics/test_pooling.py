import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import softmax

from rsclf.numerics.pooling import pool, pooling_weights


def members(n_rows):
    """An underconfident member, a noisy one and one that is always wrong; and the true classes."""
    random = np.random.RandomState(0)
    logits = 2 * random.randn(n_rows, 3)
    codes = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
    return softmax([logits / 2, logits + 3 * random.randn(n_rows, 3), -logits], axis=2), codes


def test_the_pool_is_a_weighted_geometric_mean_in_which_no_member_has_a_veto():
    found = pool(np.array([[[0.2, 0.8]], [[1.0, 0.0]]]), np.array([2.0, 0.5]))
    np.testing.assert_allclose(found, [[0.04 / 0.0464, 0.0064 / 0.0464]])


def test_the_weights_equal_a_search_by_finite_differences():
    held_out, codes = members(60)

    def loss(weights):
        of_truth = pool(held_out, weights)[np.arange(60), codes]
        return 15 * np.square(weights - 1 / 3).sum() - np.log(of_truth).sum()

    plain = minimize(loss, np.ones(3), bounds=[(0, 5)] * 3, tol=1e-10).x
    np.testing.assert_allclose(pooling_weights(held_out, codes), plain, atol=2e-3)


def test_the_weights_calibrate_and_leave_out_a_harmful_member():
    assert pooling_weights(*members(5000)) == pytest.approx([2, 0, 0], abs=0.15)
