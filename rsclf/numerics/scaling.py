"""Scaling each column by statistics that are learnt from the training rows."""

from dataclasses import dataclass

import numpy as np

from rsclf.numerics.arrays import EPSILON, Array, block_rows, blocks
from rsclf.support.split import Rows

# Values this close, for their size, are one value: 0.3 and 0.1 + 0.2.
ROUND_OFF = 10 * EPSILON


@dataclass(frozen=True, eq=False)
class Scaling:
    """A learnt scaling: x → (x − offset) / width, and then exp(rate·x) if ``exponential``."""

    offset: Array
    width: Array
    exponential: bool = False
    constant_columns: tuple[int, ...] = ()
    rate: float = -0.2

    @property
    def key(self) -> bytes:
        """Equal for two scalings of one kind that give the same numbers."""
        return self.offset.tobytes() + self.width.tobytes()

    def __call__(self, X: Array) -> Array:
        scaled = X - self.offset
        for at in self.constant_columns:
            # Left in, the round-off would be a feature, which a model without a ridge can fit.
            scaled[np.abs(scaled[:, at]) <= ROUND_OFF * abs(self.offset[at]), at] = 0.0
        scaled /= self.width
        return np.exp(self.rate * scaled) if self.exponential else scaled


def learn_scaling(kind: str | None, X: Array, rows: Rows, weights: Array | None = None) -> Scaling:
    """Return the scaling of this kind, as learnt from the given rows of X.

    A column that is constant in those rows is shifted, but not stretched.
    """
    offset, width = np.zeros(X.shape[1]), np.ones(X.shape[1])
    if kind is None:
        return Scaling(offset, width)
    low, high = _ranges(X, rows)
    if kind == "maxabs":
        largest = np.maximum(np.abs(low), np.abs(high))
        return Scaling(offset, np.where(largest > 0, largest, 1.0))
    offset, width = low, high - low
    constant = width <= ROUND_OFF * np.abs(low)
    if kind != "minmax":
        row_weights = None if weights is None else weights[rows]
        offset = np.where(constant, low, np.average(X[rows], axis=0, weights=row_weights))
        width = np.sqrt(np.average((X[rows] - offset) ** 2, axis=0, weights=row_weights))
    width = np.where(~constant & (width > 0), width, 1.0)
    constant_columns = tuple(np.flatnonzero(constant & (low != 0)).tolist())
    return Scaling(offset, width, kind == "exp", constant_columns)


def _ranges(X: Array, rows: Rows) -> tuple[Array, Array]:
    low, high = np.full(X.shape[1], np.inf), np.full(X.shape[1], -np.inf)
    for block in blocks(rows, block_rows(X.shape[1]) // 4 + 1):
        # take is the quicker, but would copy the whole of X for each block if X lay by columns.
        chosen = X.take(block, axis=0) if X.flags.c_contiguous else X[block]
        # NumPy reduces fastest along the contiguous axis.
        columns = chosen.T.copy()
        np.minimum(low, columns.min(axis=1), out=low)
        np.maximum(high, columns.max(axis=1), out=high)
    return low, high


def scaling_space(rho: float | None) -> tuple[float, ...]:
    """Return the factors by which the training copies are scaled. ρ = 0 needs only one copy."""
    return (1.0, 1.0 - rho, 1.0 + rho) if rho else (1.0,)
