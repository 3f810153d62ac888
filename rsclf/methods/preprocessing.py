"""What is done to a data set's features before a method sees them: train, paper, none or raw."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import get_tags

from rsclf.data.dataset import Dataset
from rsclf.errors import InputError
from rsclf.estimators.base import ScoringClassifier
from rsclf.methods.catalogue import CatalogueEntry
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
    # Whether it needs ``Dataset.raw``.
    needs_raw: ClassVar[bool] = False

    # Whether the estimator gets a data frame even where an array would lose only the names.
    keeps_names: bool = False

    @property
    def encodes(self) -> bool:
        """Whether it fills gaps and one-hot codes levels."""
        return False

    def expands(self, dataset: Dataset) -> bool:
        """Return whether the dataset has text or dates that it first turns into features."""
        return self.is_learnt and bool(dataset.text_and_dates)

    def applied(self, dataset: Dataset) -> Dataset:
        """Return the dataset after the part of the preprocessing that is the same in every fold."""
        return dataset

    def table(self, dataset: Dataset) -> Any:
        """Return the input of the method's pipeline, given the dataset from ``applied``."""
        return dataset.X if self.keeps_names or dataset.levels else dataset.values

    def steps(self, table: Any) -> Steps:
        """Return the unfitted pipeline steps that come before the estimator."""
        return []

    def for_new_rows(self, dataset: Dataset, table: Any) -> tuple[Any, Steps]:
        """Return the table to fit a model on, and the steps that turn typed rows into its like.

        ``dataset`` is the one before ``applied``, and ``table`` is what cross-validation used.
        """
        if isinstance(table, pd.DataFrame):
            return table, []
        return table, [("numbers", AsNumbers(self._scaling(dataset), dataset.levels))]

    def _scaling(self, dataset: Dataset) -> Scaling:
        return Scaling(np.zeros(dataset.X.shape[1]), np.ones(dataset.X.shape[1]))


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

    def table(self, dataset: Dataset) -> Any:
        needs_no_step = self.scales and dataset.is_numbers and not self.expands(dataset)
        return dataset.values if needs_no_step else dataset.X

    def steps(self, table: Any) -> Steps:
        if self.numbers_categories:
            return [("prepare", NumberedCategories())]
        if isinstance(table, np.ndarray) or not self.encodes:
            return []
        return [("prepare", Encoder(not self.scales, may_be_sparse=self.takes_sparse))]

    def for_new_rows(self, dataset: Dataset, table: Any) -> tuple[Any, Steps]:
        # New rows may have gaps although these have none, so the encoder is never skipped.
        return (table if isinstance(table, pd.DataFrame) else dataset.X), []


@dataclass(frozen=True)
class Paper(Preprocessing):
    """``preprocessing: paper``, which does what the paper appears to have done.

    Levels are numbered from 1. Each column is then divided by ``divisor`` if the data set has one,
    or else by its largest absolute value in any row.
    """

    name = "paper"
    divisor: float | None = None

    def applied(self, dataset: Dataset) -> Dataset:
        values = self._scaling(dataset)(dataset.values)
        return dataset.with_features(pd.DataFrame(values, columns=dataset.X.columns, copy=False))

    def table(self, dataset: Dataset) -> Any:
        return dataset.values

    def _scaling(self, dataset: Dataset) -> Scaling:
        offset = np.zeros(dataset.X.shape[1])
        offset[list(dataset.levels)] = -1
        if self.divisor is not None:
            return Scaling(offset, np.full(len(offset), self.divisor))
        rows = np.arange(len(dataset.values))
        return Scaling(offset, learn_scaling("maxabs", dataset.values - offset, rows).width)


@dataclass(frozen=True)
class Raw(Preprocessing):
    """``preprocessing: raw``, which gives a user's pipeline what ``pandas.read_csv`` would."""

    name = "raw"
    needs_raw = True

    def table(self, dataset: Dataset) -> Any:
        return dataset.raw


def preprocessing_for(
    name: PreprocessingName,
    estimator: Any,
    entry: CatalogueEntry | None = None,
    paper: PaperSettings | None = None,
) -> Preprocessing:
    """Return the named preprocessing as it applies to this estimator and data set.

    ``paper`` applies only to the paper's data sets and methods. Elsewhere it means ``train``.
    """
    is_library = entry is not None and entry.native_categories
    train = Train(
        reads_tables=_reads_tables(estimator) or is_library,
        scales=isinstance(estimator, ScoringClassifier),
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


def _reads_tables(estimator: Any) -> bool:
    """Return whether the estimator's tags say that it takes text and gaps as they are."""
    if not isinstance(estimator, BaseEstimator):
        return False
    tags = get_tags(estimator).input_tags
    return bool(tags.string and tags.allow_nan)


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
