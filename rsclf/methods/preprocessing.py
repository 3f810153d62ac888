"""The two ways to turn a table into numbers: ``train`` and ``paper``."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from rsclf.data.checks import is_id_like
from rsclf.data.kinds import Numeric
from rsclf.data.problem import Problem
from rsclf.numerics.arrays import Array
from rsclf.numerics.scaling import Scaling, learn_scaling
from rsclf.support.split import Rows

Preprocessing = Literal["train", "paper", "none", "raw"]

# An id or free text would get a column for nearly every row, and a run would take days. In such a
# column, only the levels that recur are coded.
_MANY_LEVELS = 50
ROWS_TO_RECUR = 5


def paper_scaling(problem: Problem, divisor: float | None = None) -> Scaling:
    """Count levels from 1. Divide each column by the divisor, or its largest size over all rows."""
    offset = np.zeros(len(problem.columns))
    offset[list(problem.levels)] = -1
    if divisor is not None:
        return Scaling(offset, np.full(len(offset), divisor))
    rows = np.arange(len(problem.values))
    return Scaling(offset, learn_scaling("maxabs", problem.values - offset, rows).width)


def as_in_the_paper(problem: Problem, divisor: float | None = None) -> Problem:
    values = paper_scaling(problem, divisor)(problem.values)
    return replace(problem, values=values, kinds=[Numeric()] * len(problem.columns))


def _is_id_like(counts: Rows, n_missing: int) -> bool:
    """``counts`` is the training rows of each level, and missing is one of the levels."""
    n_levels = int(np.count_nonzero(counts))
    return n_levels > _MANY_LEVELS and is_id_like(n_levels, int(counts.sum() - n_missing))


def levels_to_code(counts: Rows, n_missing: int) -> NDArray[np.bool_]:
    return counts >= (ROWS_TO_RECUR if _is_id_like(counts, n_missing) else 1)


def level_positions(problem: Problem, at: int) -> Rows:
    """Each cell's position among its column's levels. Missing is a level, and comes last."""
    return np.nan_to_num(problem.values[:, at], nan=len(problem.levels[at])).astype(np.intp)


def _has_many_levels(problem: Problem, at: int) -> bool:
    return len(problem.levels[at]) + 1 > _MANY_LEVELS


def _level_counts(problem: Problem, at: int) -> Iterator[Rows]:
    """Level counts in each split's training rows. With few levels, all rows stand for them."""
    positions, n_levels = level_positions(problem, at), len(problem.levels[at]) + 1
    if not _has_many_levels(problem, at):
        yield np.bincount(positions, minlength=n_levels)
        return
    for split in problem.splits:
        yield np.bincount(positions[split.train], minlength=n_levels)


def coded_width(problem: Problem) -> int:
    """The most columns that any split's coding gives."""
    return len(problem.numeric) + sum(
        max(int(levels_to_code(counts, counts[-1]).sum()) for counts in _level_counts(problem, at))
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


class OneHot(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """scikit-learn's one-hot coding of categorical columns, less the rare levels of id-like ones.

    It works on the categories' codes, which is many times quicker than on their text.
    """

    def fit(self, X: pd.DataFrame, y: object = None) -> Self:
        # For each column: the levels that are coded, sorted, and whether missing is, after them.
        self.levels_: list[tuple[pd.Index, bool]] = []
        for _, column in X.items():
            levels, codes = column.array.categories, column.array.codes
            counts = np.roll(np.bincount(codes.astype(np.intp) + 1, minlength=len(levels) + 1), -1)
            coded = levels_to_code(counts, counts[-1])
            self.levels_.append((pd.Index(sorted(levels[coded[:-1]])), bool(coded[-1])))
        return self

    def transform(self, X: pd.DataFrame) -> Array:
        coded = np.zeros((len(X), sum(len(levels) + gaps for levels, gaps in self.levels_)))
        start = 0
        for (_, column), (levels, gaps) in zip(X.items(), self.levels_, strict=True):
            places = levels.get_indexer(column.array.categories)
            places = np.append(places, len(levels) if gaps else -1)[column.array.codes]
            rows = np.flatnonzero(places >= 0)
            coded[rows, start + places[rows]] = 1.0
            start += len(levels) + gaps
        return coded


def train_transformer(problem: Problem, *, standardise: bool) -> Any:
    """``preprocessing: train``, for the problem's data frame. Our methods scale for themselves."""
    # Slow to import, and our own methods need none of them.
    from sklearn.compose import ColumnTransformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    impute = SimpleImputer(strategy="median", keep_empty_features=True)
    numeric = make_pipeline(impute, StandardScaler()) if standardise else impute
    return ColumnTransformer(
        [("numeric", numeric, problem.numeric), ("nominal", OneHot(), list(problem.levels))]
    )
