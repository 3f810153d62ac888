"""The additive model: ridge regression on step functions of each numeric column.

A kernel fit sees only the rows of one leaf. This model learns each column's effect from all rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from rsclf.numerics.arrays import Array, Floats, block_slices
from rsclf.support.split import Rows

RIDGES = 2.0 ** np.arange(13)
MOST_STEPS = 768
MOST_ENCODED = 512
ROWS_PER_STEP = 20
_BLOCK_VALUES = 2**20
# A leverage nearer to 1 than this is mostly round-off.
_MOST_LEVERAGE = 1 - 1e-4


class Staircase(NamedTuple):
    """Step functions of one column: whether it exceeds each cut. A gap counts as the median."""

    column: int
    median: float
    cuts: Array


@dataclass(frozen=True, eq=False)
class Design:
    """The additive model's inputs: the most important of E's columns, and then the staircases."""

    encoded: Rows
    staircases: list[Staircase]

    @classmethod
    def learn(
        cls, table: Array, measurements: Rows, medians: Array, importance: Floats
    ) -> "Design":
        """Choose E's columns by ``importance``, and cut at quantiles of the distinct values."""
        encoded = np.sort(np.argsort(-importance, kind="stable")[:MOST_ENCODED])
        n_cuts = min(len(table) // ROWS_PER_STEP, MOST_STEPS) // max(len(measurements), 1)
        if n_cuts == 0:
            return cls(encoded, [])
        staircases = [
            Staircase(column, median, _cuts(table[:, column], n_cuts))
            for column, median in zip(measurements, medians, strict=True)
        ]
        return cls(encoded, staircases)

    @property
    def width(self) -> int:
        return len(self.encoded) + sum(len(staircase.cuts) for staircase in self.staircases)

    def blocks(self, table: Array, E: Floats, outputs: int = 0) -> Iterator[tuple[slice, Floats]]:
        """Yield the design matrix in blocks, sized to leave room for ``outputs`` numbers a row."""
        for rows in block_slices(len(table), self.width + outputs, _BLOCK_VALUES):
            P = np.empty((len(E[rows]), self.width), E.dtype, order="F")
            start = len(self.encoded)
            P[:, :start] = E[rows, self.encoded]
            for column, median, cuts in self.staircases:
                values = np.nan_to_num(table[rows, column], nan=median)
                P.T[start : start + len(cuts)] = values > cuts[:, None]
                start += len(cuts)
            yield rows, P


@dataclass(frozen=True, eq=False)
class AdditiveFit:
    """A fitted additive model."""

    design: Design
    ridge: float
    coefficients: Array
    intercept: Array

    def scores(self, table: Array, E: Floats) -> Floats:
        coefficients = self.coefficients.astype(E.dtype)
        scores = np.vstack([P @ coefficients for _, P in self.design.blocks(table, E)])
        return scores + self.intercept.astype(E.dtype)


def fit_additive(design: Design, table: Array, E: Floats, Y: Floats) -> tuple[AdditiveFit, Floats]:
    """Fit centred ``Y`` with the best of the ridges, and give its leave-one-out residuals.

    With PᵀP = V·diag(s)·Vᵀ for the centred design P, and U = PV, the fit under ridge b is
    U·diag(1/(s + b))·UᵀY. A row's residual is divided by 1 − h, for its leverage
    h = 1/n + Σ U²/(s + b).
    """
    n_rows, n_classes = Y.shape
    mean, gram, moments = _sums(design, table, E, Y)
    spectrum, V = eigh(gram, driver="evd")
    shrinkage = 1 / (spectrum.clip(0)[:, None] + RIDGES)
    rotated = shrinkage[:, :, None] * (V.T @ moments)[:, None, :]

    n_outputs = len(RIDGES) * n_classes
    every_fit = rotated.reshape(design.width, n_outputs).astype(E.dtype)
    centre, rotation, inverses = (one.astype(E.dtype) for one in (mean, V, shrinkage))
    divisors, errors = np.empty((n_rows, len(RIDGES)), E.dtype), np.zeros(len(RIDGES))
    for rows, P in design.blocks(table, E, n_outputs):
        P -= centre
        U = P @ rotation
        misfit = Y[rows, None] - (U @ every_fit).reshape(len(U), len(RIDGES), n_classes)
        leverage = 1 / n_rows + np.square(U, out=U) @ inverses
        divisors[rows] = 1 - np.minimum(leverage, _MOST_LEVERAGE)
        errors += (np.vecdot(misfit, misfit) / divisors[rows] ** 2).sum(axis=0, dtype=np.float64)

    best = np.argmin(errors)
    coefficients = V @ rotated[:, best]
    fit = AdditiveFit(design, RIDGES[best], coefficients, -mean @ coefficients)
    return fit, (Y - fit.scores(table, E)) / divisors[:, best, None]


def _sums(design: Design, table: Array, E: Floats, Y: Floats) -> tuple[Array, Array, Array]:
    """Return the design's mean, and PᵀP and PᵀY for the centred design."""
    gram, moments = np.zeros((design.width, design.width)), np.zeros((design.width, Y.shape[1]))
    total = np.zeros(design.width)
    for rows, P in design.blocks(table, E):
        total += P.sum(axis=0)
        gram += P.T @ P
        moments += P.T @ Y[rows]
    mean = total / len(Y)
    return mean, gram - np.outer(total, mean), moments


def _cuts(values: Array, n_cuts: int) -> Array:
    distinct = np.unique(values[~np.isnan(values)])
    places = np.arange(1, n_cuts + 1) * (len(distinct) - 1) // (n_cuts + 1)
    return distinct[np.unique(places)]
