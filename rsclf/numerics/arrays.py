"""The types that the numerics share, and dividing rows into blocks to bound memory."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rsclf.flags import Flag
from rsclf.support.split import Rows, Split

Array = NDArray[np.float64]
Floats = NDArray[np.floating[Any]]

EPSILON = float(np.finfo(np.float64).eps)
_BLOCK_VALUES = 2**18


class HeldOutScores(NamedTuple):
    """The scores that some models give to one holdout's test rows.

    ``scores[i]`` is outputs × test rows for ``models[i]``. It is None if the models were skipped as
    ill-conditioned. ``condition`` is the condition number of the triangular factor behind the
    scores, if there is such a factor and it serves a single model.
    """

    holdout: Split
    models: Sequence[int]
    scores: Array | None
    flags: frozenset[Flag] = frozenset()
    condition: float | None = None


def block_rows(width: int) -> int:
    """Return how many rows of this width to process at once.

    They are few enough to stay in cache, but enough to outweigh updating a width × width factor.
    """
    return max(_BLOCK_VALUES // max(width, 1), min(8 * width, 2**24 // max(width, 1)), 1)


def blocks(rows: Rows, size: int) -> list[Rows]:
    """Divide the rows into blocks of at most ``size``."""
    if len(rows) <= size:
        return [rows]
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def block_slices(n_rows: int, width: int, values: int = _BLOCK_VALUES) -> list[slice]:
    """Return slices of consecutive rows, each holding about ``values`` numbers."""
    size = max(values // max(width, 1), 1)
    return [slice(start, start + size) for start in range(0, n_rows, size)]
