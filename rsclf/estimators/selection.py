"""Choosing among the candidates of a grid."""

from collections.abc import Mapping, Sequence
from itertools import product
from numbers import Real
from typing import Any

import numpy as np

from rsclf.numerics.arrays import Array

# Means of the same fractions can differ in their last bits. Real differences are far larger.
_TIE = 1e-12


def grid_candidates(grid: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    """Every combination, in order of preference: lower order, then lower ρ, then as listed."""
    names = sorted(grid)
    distinct = [list({repr(value): value for value in grid[name]}.values()) for name in names]
    candidates = [dict(zip(names, values, strict=True)) for values in product(*distinct)]

    def rank(candidate: Mapping[str, Any]) -> list[float]:
        values = (candidate.get("order"), candidate.get("rho"))
        return [float(value) if isinstance(value, Real) else -1.0 for value in values]

    return sorted(candidates, key=rank)


def best_candidate(mean_scores: Array) -> int | None:
    """The first of the best. NaN marks a candidate that is left out; None means all were."""
    if np.isnan(mean_scores).all():
        return None
    return int(np.argmax(mean_scores >= np.nanmax(mean_scores) - _TIE))
