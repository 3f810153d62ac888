"""The three ways to turn a table into numbers: ``train``, ``paper`` and ``none``."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from rsclf.experiment.problem import Problem
from rsclf.numerics.arrays import Array
from rsclf.numerics.scaling import learn_scaling
from rsclf.support.split import Rows


def as_in_the_paper(problem: Problem) -> Problem:
    """Code levels 1, 2, 3, …, and divide each column by its largest size over all rows."""
    values = np.array(problem.values)
    values[:, list(problem.levels)] += 1
    scale = learn_scaling("maxabs", values, np.arange(len(values)))
    return replace(problem, values=scale(values), levels={})


def train_transformer(problem: Problem, *, standardise: bool) -> Any:
    """``preprocessing: train``, for the problem's data frame. Our methods scale for themselves."""
    impute = SimpleImputer(strategy="median", keep_empty_features=True)
    numeric = make_pipeline(impute, StandardScaler()) if standardise else impute
    nominal = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return ColumnTransformer(
        [("numeric", numeric, problem.numeric), ("nominal", nominal, list(problem.levels))]
    )


@dataclass(frozen=True)
class Coding:
    """What ``train_transformer`` learns. Folds with equal codings share one matrix."""

    medians: tuple[float, ...] = ()
    levels_seen: tuple[bytes, ...] = ()


class Coder:
    """The shortcut for ``train_transformer(problem, standardise=False)``."""

    def __init__(self, problem: Problem) -> None:
        self._values, self._numeric = problem.values, problem.numeric
        gappy = np.isnan(problem.values.min(axis=0))
        self._gappy = [at for at in self._numeric if gappy[at]]
        # Each cell's rank among its column's sorted levels. Missing is a level, and comes last.
        self._ranks: list[tuple[Rows, int]] = []
        for at, levels in problem.levels.items():
            rank = np.append(np.argsort(np.argsort(np.array(levels, dtype=object))), len(levels))
            positions = np.nan_to_num(problem.values[:, at], nan=len(levels)).astype(np.intp)
            self._ranks.append((rank[positions].astype(np.int32), len(rank)))

    @property
    def changes_nothing(self) -> bool:
        return not (self._gappy or self._ranks)

    @property
    def width(self) -> int:
        """The most columns that any coding gives."""
        return len(self._numeric) + sum(len(np.unique(ranks)) for ranks, _ in self._ranks)

    def learn(self, rows: Rows) -> Coding:
        known = (
            column[~np.isnan(column)] for column in (self._values[rows, at] for at in self._gappy)
        )
        return Coding(
            tuple(float(np.median(column)) if len(column) else 0.0 for column in known),
            tuple(
                (np.bincount(ranks[rows], minlength=n) > 0).tobytes() for ranks, n in self._ranks
            ),
        )

    def apply(self, coding: Coding) -> Array:
        if self.changes_nothing:
            return self._values
        seen = [np.frombuffer(levels, dtype=bool) for levels in coding.levels_seen]
        start = len(self._numeric)
        X = np.zeros((len(self._values), start + sum(int(levels.sum()) for levels in seen)))
        X[:, :start] = self._values[:, self._numeric]
        for at, median in zip(self._gappy, coding.medians, strict=True):
            X[np.isnan(self._values[:, at]), self._numeric.index(at)] = median
        for (ranks, _), levels in zip(self._ranks, seen, strict=True):
            rows = np.flatnonzero(levels[ranks])
            X[rows, start + (np.cumsum(levels) - 1)[ranks[rows]]] = 1.0
            start += int(levels.sum())
        return X
