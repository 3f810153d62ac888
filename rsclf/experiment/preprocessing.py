"""The three ways to turn a table into numbers: ``train``, ``paper`` and ``none``."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from rsclf.experiment.problem import Problem
from rsclf.numerics.arrays import Array
from rsclf.numerics.scaling import learn_scaling
from rsclf.support.split import Rows

# An id or free text would get a column for nearly every row, and a run would take days. In such a
# column, only the levels that recur are coded.
_MANY_LEVELS = 50
ROWS_TO_RECUR = 5


def as_in_the_paper(problem: Problem) -> Problem:
    """Code levels 1, 2, 3, …, and divide each column by its largest size over all rows."""
    values = np.array(problem.values)
    values[:, list(problem.levels)] += 1
    scale = learn_scaling("maxabs", values, np.arange(len(values)))
    return replace(problem, values=scale(values), levels={})


def _is_id_like(counts: Rows, n_missing: int) -> bool:
    """``counts`` is the training rows of each level, and missing is one of the levels."""
    return bool(np.count_nonzero(counts) > max(_MANY_LEVELS, (counts.sum() - n_missing) / 2))


def _levels_to_code(counts: Rows, n_missing: int) -> NDArray[np.bool_]:
    return counts >= (ROWS_TO_RECUR if _is_id_like(counts, n_missing) else 1)


def _level_positions(problem: Problem, at: int) -> Rows:
    """Each cell's position among its column's levels. Missing is a level, and comes last."""
    return np.nan_to_num(problem.values[:, at], nan=len(problem.levels[at])).astype(np.intp)


def _has_many_levels(problem: Problem, at: int) -> bool:
    return len(problem.levels[at]) + 1 > _MANY_LEVELS


def _level_counts(problem: Problem, at: int) -> Iterator[Rows]:
    """Level counts in each split's training rows. With few levels, all rows stand for them."""
    positions, n_levels = _level_positions(problem, at), len(problem.levels[at]) + 1
    if not _has_many_levels(problem, at):
        yield np.bincount(positions, minlength=n_levels)
        return
    for split in problem.splits:
        yield np.bincount(positions[split.train], minlength=n_levels)


def coded_width(problem: Problem) -> int:
    """The most columns that any split's coding gives."""
    return len(problem.numeric) + sum(
        max(int(_levels_to_code(counts, counts[-1]).sum()) for counts in _level_counts(problem, at))
        for at in problem.levels
    )


def id_like_columns(problem: Problem) -> list[str]:
    """The columns whose rare levels are left out in some split."""
    return [
        problem.columns[at]
        for at in problem.levels
        if _has_many_levels(problem, at)
        and any(_is_id_like(counts, counts[-1]) for counts in _level_counts(problem, at))
    ]


class _OneHot(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """scikit-learn's one-hot coding, less the rare levels of id-like columns."""

    def fit(self, X: pd.DataFrame, y: object = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: pd.DataFrame, y: object = None) -> Any:
        self.encoder_ = OneHotEncoder(handle_unknown="ignore")
        coded = self.encoder_.fit_transform(X)
        ends = np.cumsum([len(levels) for levels in self.encoder_.categories_])
        counts = np.split(np.bincount(coded.indices), ends[:-1])
        self.kept_ = np.concatenate(list(map(_levels_to_code, counts, X.isna().sum())))
        return coded[:, self.kept_].toarray()

    def transform(self, X: pd.DataFrame) -> Any:
        return self.encoder_.transform(X)[:, self.kept_].toarray()


def train_transformer(problem: Problem, *, standardise: bool) -> Any:
    """``preprocessing: train``, for the problem's data frame. Our methods scale for themselves."""
    impute = SimpleImputer(strategy="median", keep_empty_features=True)
    numeric = make_pipeline(impute, StandardScaler()) if standardise else impute
    return ColumnTransformer(
        [("numeric", numeric, problem.numeric), ("nominal", _OneHot(), list(problem.levels))]
    )


@dataclass(frozen=True)
class Coding:
    """What ``train_transformer`` learns. Folds with equal codings share one matrix."""

    medians: tuple[float, ...] = ()
    levels_coded: tuple[bytes, ...] = ()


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
            self._ranks.append((rank[_level_positions(problem, at)].astype(np.int32), len(rank)))

    @property
    def changes_nothing(self) -> bool:
        return not (self._gappy or self._ranks)

    def learn(self, rows: Rows) -> Coding:
        known = (
            column[~np.isnan(column)] for column in (self._values[rows, at] for at in self._gappy)
        )
        counts = (np.bincount(ranks[rows], minlength=n) for ranks, n in self._ranks)
        return Coding(
            tuple(float(np.median(column)) if len(column) else 0.0 for column in known),
            tuple(_levels_to_code(column, column[-1]).tobytes() for column in counts),
        )

    def apply(self, coding: Coding) -> Array:
        if self.changes_nothing:
            return self._values
        coded = [np.frombuffer(levels, dtype=bool) for levels in coding.levels_coded]
        start = len(self._numeric)
        X = np.zeros((len(self._values), start + sum(int(levels.sum()) for levels in coded)))
        X[:, :start] = self._values[:, self._numeric]
        for at, median in zip(self._gappy, coding.medians, strict=True):
            X[np.isnan(self._values[:, at]), self._numeric.index(at)] = median
        for (ranks, _), levels in zip(self._ranks, coded, strict=True):
            rows = np.flatnonzero(levels[ranks])
            X[rows, start + (np.cumsum(levels) - 1)[ranks[rows]]] = 1.0
            start += int(levels.sum())
        return X
