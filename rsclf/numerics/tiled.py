"""Cholesky factor and inverse of a large matrix, in place, in tiles.

A threaded LAPACK rounds differently for each thread count, which changes predictions when the
matrix is nearly singular. Here the tiles are fixed and each is one single-threaded product, so
any number of threads gives the same bits. Only lower triangles are meaningful.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from scipy.linalg import blas, lapack

from rsclf.numerics.arrays import Array

_PANEL = 256
_TILE = 2 * _PANEL


def each_tile(work: Callable[[slice], None], start: int, stop: int, threads: int) -> None:
    tiles = [slice(at, min(at + _TILE, stop)) for at in range(start, stop, _TILE)]
    if threads == 1 or len(tiles) < 2:
        for tile in tiles:
            work(tile)
        return
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, tiles))


def _panels(size: int) -> list[slice]:
    return [slice(at, min(at + _PANEL, size)) for at in range(0, size, _PANEL)]


def cholesky(A: Array, threads: int = 1) -> bool:
    """Overwrite A with L, where A = LLᵀ. Return False if A is not positive definite."""

    def update(panel: slice, tile: slice) -> None:
        A[tile, panel] -= A[tile, : panel.start] @ A[panel, : panel.start].T

    for panel in _panels(len(A)):
        if panel.start:
            each_tile(partial(update, panel), panel.start, len(A), threads)
        L, failed = lapack.dpotrf(A[panel, panel], lower=1)
        if failed:
            return False
        A[panel, panel] = L
        A[panel, panel.stop :] = 0.0
        if panel.stop < len(A):
            A[panel.stop :, panel] = blas.dtrsm(1.0, L, A[panel.stop :, panel].T, lower=1).T
    return True


def invert_from_cholesky(A: Array, threads: int = 1) -> None:
    """Overwrite L with the symmetric (LLᵀ)⁻¹ = WᵀW, where W = L⁻¹."""
    buffer = np.empty((min(_PANEL, len(A)), len(A)))

    def eliminate(panel: slice, tile: slice) -> None:
        known = slice(tile.start, panel.start)
        buffer[: panel.stop - panel.start, tile] = A[panel, known] @ A[known, tile]

    def multiply(panel: slice, tile: slice) -> None:
        below = A[panel.start :]
        buffer[: panel.stop - panel.start, tile] = below[:, panel].T @ below[:, tile]

    for panel in _panels(len(A)):
        L = np.asfortranarray(A[panel, panel])
        if panel.start:
            each_tile(partial(eliminate, panel), 0, panel.start, threads)
            sums = buffer[: len(L), : panel.start]
            A[panel, : panel.start] = blas.dtrsm(-1.0, L, sums.T, side=1, lower=1, trans_a=1).T
        A[panel, panel] = lapack.dtrtri(L, lower=1)[0]
    for panel in _panels(len(A)):
        each_tile(partial(multiply, panel), 0, panel.stop, threads)
        A[panel, : panel.stop] = buffer[: panel.stop - panel.start, : panel.stop]
        A[: panel.start, panel] = A[panel, : panel.start].T
