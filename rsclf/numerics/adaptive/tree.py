"""Dividing many rows into overlapping leaves, each small enough for a kernel fit."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rsclf.numerics.arrays import Floats
from rsclf.support.split import Rows

LEAF_ROWS = 1500
CHILD_SHARE = 0.55
_ROWS_FOR_A_DIRECTION = 1000
_POWER_STEPS = 20


class Leaf(NamedTuple):
    """A leaf's rows. Each row is one leaf's ``own``, and ``borrowed`` by those that overlap."""

    own: Rows
    borrowed: Rows


@dataclass(frozen=True, eq=False)
class Fork:
    """A split along a direction. Each child is another fork, or the number of a leaf."""

    direction: Floats
    median: float
    low: "Fork | int"
    high: "Fork | int"


def grow_tree(Z: Floats) -> tuple[Fork | int, list[Leaf]]:
    """Split at the median of the first principal direction, until the leaves are small.

    Rows are divided by rank, so the children are smaller even if all rows are equal.
    """
    leaves: list[Leaf] = []

    def grow(rows: Rows, is_own: NDArray[np.bool_]) -> Fork | int:
        if len(rows) <= LEAF_ROWS:
            leaves.append(Leaf(rows[is_own], rows[~is_own]))
            return len(leaves) - 1
        direction = principal_direction(Z[rows[:_ROWS_FOR_A_DIRECTION]])
        along = Z[rows] @ direction
        rank = np.empty(len(rows), dtype=np.intp)
        rank[np.argsort(along, kind="stable")] = np.arange(len(rows))
        size = ceil(CHILD_SHARE * len(rows))
        low, high, is_below = rank < size, rank >= len(rows) - size, rank < len(rows) / 2
        return Fork(
            direction,
            float(np.median(along)),
            grow(rows[low], (is_own & is_below)[low]),
            grow(rows[high], (is_own & ~is_below)[high]),
        )

    # Shuffled, so that a node's first rows are a fair sample, and ties do not fall in file order.
    shuffled = np.random.RandomState(0).permutation(len(Z))
    return grow(shuffled, np.ones(len(Z), dtype=bool)), leaves


def leaf_layout(n_rows: int) -> tuple[int, int]:
    """Return how many leaves a table of this many rows gets, and the rows in each."""
    n_leaves = 1
    while n_rows > LEAF_ROWS:
        n_leaves, n_rows = 2 * n_leaves, ceil(CHILD_SHARE * n_rows)
    return n_leaves, n_rows


def route(node: Fork | int, Z: Floats, rows: Rows) -> Iterator[tuple[int, Rows]]:
    """Yield each leaf that some of ``rows`` fall in, with those rows."""
    if not len(rows):
        return
    if isinstance(node, int):
        yield node, rows
        return
    is_below = Z[rows] @ node.direction <= node.median
    yield from route(node.low, Z, rows[is_below])
    yield from route(node.high, Z, rows[~is_below])


def principal_direction(Z: Floats) -> Floats:
    """Return the first principal direction, by a few steps of power iteration.

    Where that converges slowly, the leading directions are about equally good.
    """
    centred = Z - Z.mean(axis=0)
    direction: Floats = np.random.RandomState(0).normal(size=Z.shape[1:]).astype(Z.dtype)
    for _ in range(_POWER_STEPS):
        direction = (centred @ direction) @ centred
        direction /= np.linalg.norm(direction) or 1
    return direction
