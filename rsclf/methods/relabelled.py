"""Giving a classifier other labels than the data's, along with its parameters that name them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if

from rsclf.methods.building import unfitted_copy

_KEYED_BY_CLASS = ("class_weight", "class_weights", "sampling_strategy")

# Pairs of a label and what the classifier inside calls it. A dictionary would do, but a saved
# model could not keep the types of its keys.
Spellings = Sequence[tuple[Any, Any]]


def is_keyed_by_class(name: str, value: Any) -> bool:
    """Return whether a parameter maps classes to values, as ``class_weight`` can."""
    return name.endswith(_KEYED_BY_CLASS) and isinstance(value, Mapping)


def change_keyed_params(model: Any, change: Callable[[Mapping[Any, Any]], Any]) -> Any:
    """Return the model, with ``change`` applied in place to each parameter keyed by class."""
    for name, value in model.get_params().items():
        if is_keyed_by_class(name, value):
            model.set_params(**{name: change(value)})
    return model


def rekeyed(weights: Mapping[Any, Any], own_labels: Mapping[Any, Any]) -> dict[Any, Any]:
    """Return the weights keyed by our spelling of each label, which is "true" for True."""
    ours = {own: label for label, own in own_labels.items()}
    ours |= {label: label for label in own_labels}
    return {ours.get(key, ours.get(str(key), key)): item for key, item in weights.items()}


def _inner_has(method: str) -> Callable[[Any], bool]:
    return lambda self: hasattr(getattr(self, "estimator_", self.estimator), method)


class Relabelled(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier that is fitted on other labels, and whose answers are translated back.

    ``spellings`` pairs each label with the estimator's name for it, and None numbers the training
    classes from 0. The fitted estimator is ``estimator_``.
    """

    def __init__(self, estimator: Any, spellings: Spellings | None = None) -> None:
        self.estimator = estimator
        self.spellings = spellings

    @classmethod
    def around(cls, fitted: Any, spellings: Mapping[Any, Any]) -> Self:
        """Return a classifier that is already fitted, behind the labels that ``spellings`` maps."""
        pairs = list(spellings.items())
        if isinstance(fitted, Relabelled):
            inner = dict(fitted._pairs)
            fitted, pairs = fitted.estimator_, [(label, inner[name]) for label, name in pairs]
        return cls(fitted, pairs)._adopt(fitted, pairs)

    def fit(self, X: Any, y: Any, **params: Any) -> Self:
        present, positions = np.unique(y, return_inverse=True)
        names = dict(self.spellings or zip(present.tolist(), range(len(present)), strict=True))
        model = change_keyed_params(
            unfitted_copy(self.estimator),
            lambda weights: {names.get(label, label): item for label, item in weights.items()},
        )
        model.fit(X, np.array([names[label] for label in present.tolist()])[positions], **params)
        return self._adopt(model, list(names.items()))

    def _adopt(self, fitted: Any, pairs: Spellings) -> Self:
        self.estimator_, self._pairs = fitted, pairs
        classes = self._translated(getattr(fitted, "classes_", [name for _, name in pairs]))
        # scikit-learn's metrics take the classes, and so the columns of scores, to be sorted.
        self._columns = np.argsort(classes)
        self.classes_ = classes[self._columns]
        return self

    def _translated(self, names: Any) -> Any:
        labels, known = (pd.Index(list(side)) for side in zip(*self._pairs, strict=True))
        found = np.ravel(names)
        if bool in (found.dtype, known.dtype):
            # A model that is fitted on booleans may answer with 0 and 1, or the other way round.
            found, known = found.astype(int), known.astype(int)
        positions = known.get_indexer(found)
        if (positions < 0).any():
            stranger = found[positions < 0].tolist()[0]
            raise ValueError(f"It returned {stranger!r}, which is not one of the classes.")
        return labels.to_numpy()[positions]

    def predict(self, X: Any) -> Any:
        return self._translated(self.estimator_.predict(X))

    @available_if(_inner_has("predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        return np.asarray(self.estimator_.predict_proba(X))[:, self._columns]

    @available_if(_inner_has("decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Any:
        values = np.asarray(self.estimator_.decision_function(X))
        if len(self.classes_) == 2:
            return -values if self._columns[0] else values
        return values[:, self._columns]
