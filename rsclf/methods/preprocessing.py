"""What is done to a data set's features before a method sees them: train, paper, none or raw."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from rsclf.data.kinds import Numeric
from rsclf.data.problem import Problem
from rsclf.errors import InputError
from rsclf.estimators.abilities import ReadsTables, ScalesNumbers, can
from rsclf.methods.catalogue import Entry
from rsclf.methods.encoder import Encoder
from rsclf.numerics.arrays import Array
from rsclf.numerics.scaling import Scaling, learn_scaling
from rsclf.support.paper_settings import PaperSettings
from rsclf.support.text import quoted

PreprocessingName = Literal["train", "paper", "none", "raw"]
Steps = list[tuple[str, Any]]


@dataclass(frozen=True)
class Preprocessing:
    """What is done to the features before a method sees them.

    This base class is ``preprocessing: none``, which hands on the columns as rsclf typed them. Its
    subclasses are ``train``, ``paper`` and ``raw``.
    """

    name: ClassVar[PreprocessingName] = "none"
    # Whether it learns from each fold's training rows. Our methods then also scale for themselves.
    is_learnt: ClassVar[bool] = False
    # Whether it needs ``Problem.raw``, which takes a second reading of the file.
    needs_raw: ClassVar[bool] = False

    # Whether the estimator gets a data frame even where an array would lose only the names.
    keeps_names: bool = False

    @property
    def encodes(self) -> bool:
        """Whether it fills gaps and one-hot codes levels."""
        return False

    def expands(self, problem: Problem) -> bool:
        """Return whether the problem has text or dates that it first turns into features."""
        return self.is_learnt and bool(problem.text_and_dates)

    def applied(self, problem: Problem) -> Problem:
        """Return the problem after the part of the preprocessing that is the same in every fold."""
        return problem

    def table(self, problem: Problem) -> Any:
        """Return the input of the method's pipeline, given the problem from ``applied``."""
        return problem.frame() if self.keeps_names or problem.levels else problem.values

    def steps(self, table: Any) -> Steps:
        """Return the unfitted pipeline steps that come before the estimator."""
        return []

    def for_new_rows(self, problem: Problem, table: Any) -> tuple[Any, Steps]:
        """Return the table to fit a model on, and the steps that turn typed rows into its like.

        ``problem`` is the one before ``applied``, and ``table`` is what cross-validation used.
        """
        if isinstance(table, pd.DataFrame):
            return table, []
        return table, [("numbers", AsNumbers(self._scaling(problem), problem.levels))]

    def _scaling(self, problem: Problem) -> Scaling:
        return Scaling(np.zeros(len(problem.columns)), np.ones(len(problem.columns)))


@dataclass(frozen=True)
class Train(Preprocessing):
    """``preprocessing: train``, which learns from each fold's training rows.

    It fills gaps, one-hot codes levels and standardises numbers, apart from whatever the estimator
    does for itself.
    """

    name = "train"
    is_learnt = True

    # What the estimator does for itself: take categories and gaps, or scale complete numbers.
    reads_tables: bool = False
    scales: bool = False
    # Whether its categories must be in the plain form that the boosting libraries all take.
    numbers_categories: bool = False
    takes_sparse: bool = False

    @property
    def encodes(self) -> bool:
        return not self.reads_tables

    def table(self, problem: Problem) -> Any:
        needs_no_step = self.scales and problem.is_numbers and not self.expands(problem)
        return problem.values if needs_no_step else problem.frame()

    def steps(self, table: Any) -> Steps:
        if self.numbers_categories:
            return [("prepare", NumberedCategories())]
        if isinstance(table, np.ndarray) or not self.encodes:
            return []
        return [("prepare", Encoder(not self.scales, may_be_sparse=self.takes_sparse))]

    def for_new_rows(self, problem: Problem, table: Any) -> tuple[Any, Steps]:
        # New rows may have gaps although these have none, so the encoder is never skipped.
        return (table if isinstance(table, pd.DataFrame) else problem.frame()), []


@dataclass(frozen=True)
class Paper(Preprocessing):
    """``preprocessing: paper``, which does what the paper appears to have done.

    Levels are numbered from 1. Each column is then divided by ``divisor`` if the data set has one,
    or else by its largest absolute value in any row.
    """

    name = "paper"
    divisor: float | None = None

    def applied(self, problem: Problem) -> Problem:
        values = self._scaling(problem)(problem.values)
        return replace(problem, values=values, kinds=[Numeric()] * len(problem.columns))

    def table(self, problem: Problem) -> Any:
        return problem.values

    def _scaling(self, problem: Problem) -> Scaling:
        offset = np.zeros(len(problem.columns))
        offset[list(problem.levels)] = -1
        if self.divisor is not None:
            return Scaling(offset, np.full(len(offset), self.divisor))
        rows = np.arange(len(problem.values))
        return Scaling(offset, learn_scaling("maxabs", problem.values - offset, rows).width)


@dataclass(frozen=True)
class Raw(Preprocessing):
    """``preprocessing: raw``, which gives a user's pipeline what ``pandas.read_csv`` would."""

    name = "raw"
    needs_raw = True

    def table(self, problem: Problem) -> Any:
        return problem.raw


def preprocessing_for(
    name: PreprocessingName,
    estimator: Any,
    entry: Entry | None = None,
    paper: PaperSettings | None = None,
) -> Preprocessing:
    """Return the named preprocessing as it applies to this estimator and data set.

    ``paper`` applies only to the paper's data sets and methods. Elsewhere it means ``train``.
    """
    is_library = entry is not None and entry.native_categories
    train = Train(
        reads_tables=can(estimator, ReadsTables) or is_library,
        scales=can(estimator, ScalesNumbers),
        numbers_categories=is_library,
        takes_sparse=entry is not None and entry.takes_sparse,
    )
    is_rival = entry is not None and entry.baseline
    return {
        "train": train,
        "paper": train if paper is None or is_rival else Paper(divisor=paper.divisor),
        "none": Preprocessing(keeps_names=entry is None),
        "raw": Raw(),
    }[name]


class AsNumbers(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """The pipeline step that turns typed rows into a scaled array. A level becomes its position.

    ``levels`` holds the training levels of each nominal column, by the column's position.
    """

    def __init__(self, scaling: Scaling, levels: dict[int, tuple[str, ...]]) -> None:
        self.scaling = scaling
        self.levels = levels

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def transform(self, X: pd.DataFrame) -> Array:
        X = X.copy(deep=False)
        for at, levels in self.levels.items():
            column = X.iloc[:, at]
            if unseen := column.cat.categories[len(levels) :].tolist():
                raise InputError(
                    f"Column {quoted(column.name)} holds {quoted(unseen[0])}, which has no code "
                    "in the paper's preprocessing.\nUse a method with preprocessing: train."
                )
            X.isetitem(at, column.cat.codes.where(column.notna(), np.nan))
        return self.scaling(X.to_numpy(np.float64))

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        return np.asarray(input_features, dtype=object)


class NumberedCategories(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """The pipeline step that gives LightGBM, XGBoost and CatBoost a frame that each accepts.

    Between them they refuse some column names, a level that is new, and a gap in a category. So the
    columns are named by position, the training levels are numbered from 1, and anything else is 0.
    """

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.levels_ = [
            column.dropna().unique().tolist() if column.dtype == "category" else None
            for _, column in X.items()
        ]
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        X = X.set_axis([f"column_{at}" for at in range(X.shape[1])], axis=1)
        for name, levels in zip(X.columns, self.levels_, strict=True):
            if levels is not None:
                numbers = pd.Index(levels).get_indexer(X[name].astype(object)) + 1
                X[name] = pd.Categorical.from_codes(numbers, list(range(len(levels) + 1)))
        return X

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        return np.asarray(input_features, dtype=object)
