"""A kernel classifier that tunes itself by exact leave-one-out."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from rsclf.estimators.adaptive_input import Vocabulary, as_frame
from rsclf.estimators.base import Footprint
from rsclf.numerics.adaptive.cost import fit_bytes, fit_flops
from rsclf.numerics.adaptive.encoding import SIGMOIDS, FeatureMap
from rsclf.numerics.adaptive.model import fit_adaptive
from rsclf.numerics.arrays import Array
from rsclf.support.memory import available_memory, require_memory
from rsclf.support.threads import single_blas_thread


class AdaptiveKernelClassifier(ClassifierMixin, BaseEstimator):
    """Sigmoids of each column, learnt column weights, and a blend of kernel ridge fits.

    It has no parameters, and gives the same answer on every run. ``X`` is an array or a data
    frame, taken as it is: text and categorical columns are nominal, and NaN or None is a gap.
    Above 1,000 rows it adds an additive fit and fits the kernels locally, so that its time grows
    about in proportion to the rows.

    Attributes
    ----------
    classes_
        The labels, sorted.

    Examples
    --------
    >>> import pandas as pd
    >>> from rsclf import AdaptiveKernelClassifier
    >>> X = pd.DataFrame({"plan": ["monthly", "yearly"] * 4, "calls": [5, 0, 7, 1, None, 2, 6, 1]})
    >>> model = AdaptiveKernelClassifier().fit(X, ["left", "stayed"] * 4)
    >>> new = pd.DataFrame({"plan": ["monthly", "yearly"], "calls": [6, None]})
    >>> model.predict(new).tolist()
    ['left', 'stayed']
    >>> model.predict_proba(new).shape
    (2, 2)
    """

    _reads_tables = True

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags

    def _footprint(self, n_rows: int, n_features: int, n_classes: int) -> Footprint:
        """Before the table is seen, each feature is taken for a measurement."""
        return _footprint(n_rows, n_features, SIGMOIDS * n_features, n_classes)

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the model, or raise ``MemoryError`` beforehand if there is no room for it."""
        labels = validate_data(self, y=y)
        check_classification_targets(labels)
        frame = as_frame(X)
        validate_data(self, X, skip_check_array=True)
        check_consistent_length(frame, labels)
        # Numbered by first appearance, so that the spelling of the classes plays no part.
        codes, classes = pd.factorize(labels)
        # The table must fit before its columns are looked at, and their encoding afterwards.
        n_rows, n_columns = frame.shape
        _require_room(n_rows, n_columns, 0, len(classes))
        vocabulary = Vocabulary.learn(frame)
        table = vocabulary.numbers(frame)
        features = FeatureMap.learn(table, vocabulary.nominal(n_columns))
        _require_room(n_rows, n_columns, features.width, len(classes))
        with single_blas_thread():
            self._model = fit_adaptive(features, table, codes)
        self._vocabulary, self._class_order = vocabulary, np.argsort(classes)
        self.classes_ = classes[self._class_order]
        return self

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return each row's probability of each class, in the order of ``classes_``."""
        check_is_fitted(self, "classes_")
        frame = as_frame(X)
        validate_data(self, X, skip_check_array=True, reset=False)
        with single_blas_thread():
            probabilities = self._model.probabilities(self._vocabulary.numbers(frame))
        return probabilities[:, self._class_order]

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return the most probable class. A tie goes to the first class."""
        most_probable = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[most_probable])


def _footprint(n_rows: int, n_columns: int, width: int, n_classes: int) -> Footprint:
    subject = (
        f"An adaptive kernel on {n_rows:,} rows, {n_columns:,} columns and {n_classes:,} classes"
    )
    flops = fit_flops(n_rows, width, n_classes)
    return Footprint(None, subject, fit_bytes(n_rows, n_columns, width, n_classes), flops, 0, flops)


def _require_room(n_rows: int, n_columns: int, width: int, n_classes: int) -> None:
    footprint = _footprint(n_rows, n_columns, width, n_classes)
    if footprint.bytes > 1e8:
        require_memory(footprint.bytes, available_memory(), footprint.subject)
