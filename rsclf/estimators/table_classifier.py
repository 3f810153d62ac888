"""What the classifiers that take a data frame share: reading it, and naming the classes."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from rsclf.estimators.costs import Shape, require_room
from rsclf.estimators.inner_folds import Labels
from rsclf.estimators.members import FittedMember, Member, MemberStore, TableModel, fit_member
from rsclf.estimators.vocabulary import Vocabulary, as_frame
from rsclf.numerics.arrays import Array
from rsclf.support.split import Rows
from rsclf.support.threads import single_blas_thread


class TableClassifier(ClassifierMixin, BaseEstimator):
    """A classifier that takes categories and gaps as they are, and gives probabilities.

    A subclass lists its ``_members``. One that has several says how to ``_combine`` them.
    """

    # It asks for these through scikit-learn's metadata routing.
    __metadata_request__fit: ClassVar = {"groups": True, "in_time_order": True, "store": True}

    _model: TableModel

    @property
    def member_names(self) -> tuple[str, ...]:
        """The names of the members that ``fit`` needs, and can share through a store."""
        return tuple(member.name for member in self._members())

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        groups: ArrayLike | None = None,
        in_time_order: bool = False,
        store: MemberStore | None = None,
    ) -> Self:
        """Fit the model, or raise ``MemoryError`` beforehand if there is no room for it.

        Rows with the same value in ``groups`` stay in one inner fold. If the rows are
        ``in_time_order``, oldest first, each inner model is judged only on later rows.
        Classifiers that get the same ``store`` share the members that they have in common.
        """
        # If this fit fails, an earlier model must not answer for the new columns and classes.
        self.__dict__.pop("_model", None)
        members, fit = self._members(), fit_member if store is None else store.fitted
        table, nominal, codes = self._read_training(X, y)
        labels = Labels.of(codes, groups, in_time_order)
        fitted = {member.name: fit(member, table, nominal, labels) for member in members}
        with single_blas_thread():
            self._model = self._combine(fitted, table, nominal, labels)
        return self

    def _members(self) -> list[Member]:
        raise NotImplementedError

    def _combine(
        self,
        fitted: dict[str, FittedMember],
        table: Array,
        nominal: NDArray[np.bool_],
        labels: Labels,
    ) -> TableModel:
        (only,) = fitted.values()
        return only.model

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def _read_training(self, X: ArrayLike, y: ArrayLike) -> tuple[Array, NDArray[np.bool_], Rows]:
        """Return the table as numbers, which of its columns are nominal, and each row's class."""
        labels = validate_data(self, y=y)
        check_classification_targets(labels)
        frame = as_frame(X)
        validate_data(self, X, skip_check_array=True)
        check_consistent_length(frame, labels)
        # Numbered by first appearance, so that the spelling of the classes plays no part.
        codes, classes = pd.factorize(labels)
        # The table must fit in memory before its columns are looked at.
        n_rows, n_columns = frame.shape
        require_room(self, Shape(n_rows, n_columns, n_columns, len(classes)))
        self._vocabulary, self._class_order = Vocabulary.learn(frame), np.argsort(classes)
        self.classes_ = classes[self._class_order]
        return self._vocabulary.numbers(frame), self._vocabulary.nominal(n_columns), codes

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return each row's probability of each class, in the order of ``classes_``."""
        check_is_fitted(self)
        frame = as_frame(X)
        validate_data(self, X, skip_check_array=True, reset=False)
        with single_blas_thread():
            probabilities = self._model.probabilities(self._vocabulary.numbers(frame))
        return probabilities[:, self._class_order]

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return the most probable class. A tie goes to the first class."""
        most_probable = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[most_probable])
