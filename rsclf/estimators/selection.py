"""Choosing among the candidates of a grid."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rsclf.numerics.arrays import Array

Candidate = Mapping[str, Any]

# Means of the same fractions can differ in their last bits. Real differences are far larger.
_TIE = 1e-12


def grid_candidates(grid: Mapping[str, Iterable[Any]]) -> list[dict[str, Any]]:
    """Return every combination, in order of preference: lower order, lower ρ, then as listed."""
    names = sorted(grid)
    distinct = [list({repr(value): value for value in grid[name]}.values()) for name in names]
    candidates = [dict(zip(names, values, strict=True)) for values in product(*distinct)]

    def rank(candidate: Candidate) -> list[float]:
        values = (candidate.get("order"), candidate.get("rho"))
        return [float(value) if isinstance(value, Real) else -1.0 for value in values]

    return sorted(candidates, key=rank)


def candidate_families(candidates: Sequence[Candidate], nested: str | None) -> list[list[int]]:
    """Group the positions of the candidates that differ only in the ``nested`` parameter."""
    families: dict[str, list[int]] = {}
    for position, candidate in enumerate(candidates):
        others = [item for item in candidate.items() if item[0] != nested]
        families.setdefault(repr(others), []).append(position)
    return list(families.values())


def sound_or_doubtful(mean_scores: Callable[[bool], Array]) -> tuple[Array, NDArray[np.bool_]]:
    """Search without the ill-conditioned candidates, or with them where that leaves none.

    ``mean_scores(skip)`` is searches × candidates. Also return which searches needed them.
    """
    means = mean_scores(True)
    doubtful = np.isnan(means).all(axis=1)
    if doubtful.any():
        means[doubtful] = mean_scores(False)[doubtful]
    return means, np.asarray(doubtful)


def best_candidate(mean_scores: Array) -> int | None:
    """Return the position of the first of the best, or None if every score is NaN."""
    if np.isnan(mean_scores).all():
        return None
    return int(np.argmax(mean_scores >= np.nanmax(mean_scores) - _TIE))
