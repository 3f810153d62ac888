"""The best blend of several fits, from their leave-one-out residuals."""

import numpy as np
from scipy.optimize import nnls

from rsclf.numerics.arrays import Array, Floats


def stack(residuals: Floats) -> Array:
    """Return each fit's share in the blend that has the least squared residuals.

    ``residuals`` is fits × rows × classes. The shares are not negative, and sum to 1. Minimising
    |Ru|² + (Σu − 1)² over u ≥ 0 gives a multiple of them.
    """
    R = residuals.reshape(len(residuals), -1).astype(np.float64)
    values, vectors = np.linalg.eigh(R @ R.T)
    root = np.sqrt(values.clip(0) / (values.max() or 1))[:, None] * vectors.T
    multiple, _ = nnls(np.vstack([root, np.ones(len(R))]), np.append(np.zeros(len(R)), 1))
    return np.asarray(multiple / multiple.sum())
