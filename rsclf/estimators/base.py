"""What all our classifiers share: validation, scaling, weights, and scores to classes."""

from collections.abc import Mapping
from math import inf, isfinite
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from rsclf.estimators.costs import Shape, require_room
from rsclf.flags import Flag
from rsclf.numerics.arrays import Array
from rsclf.numerics.scaling import Scaling, learn_scaling
from rsclf.support.split import Rows

ClassWeight = Mapping[Any, float] | str | None

# The score of a class that no training row has. Finite, for scikit-learn's scorers.
NEVER = -1e300


def count_outputs(n_classes: int) -> int:
    """Return how many scores a model gives a row: one for each class, or just one for two."""
    return n_classes if n_classes > 2 else 1


def class_targets(codes: Rows, n_classes: int) -> Array:
    """Return a 0/1 column for each class or, for two classes, a single column of ±1."""
    if n_classes <= 2:
        return np.where(codes == 1, 1.0, -1.0)[:, None]
    return np.asarray(codes[:, None] == np.arange(n_classes), dtype=np.float64)


def winners(scores: Array, tolerance: float) -> Rows:
    """Return the class with the largest score, for scores shaped (..., outputs, rows).

    A tie goes to the first class. The tolerance keeps round-off from breaking an exact tie.
    """
    n_outputs = scores.shape[-2]
    if n_outputs == 1:
        return (scores[..., 0, :] > tolerance).view(np.uint8)
    leading = scores >= np.maximum.reduce(scores, axis=-2, keepdims=True) - tolerance
    if scores.size < 4096:
        return np.asarray(leading.argmax(axis=-2), dtype=np.min_scalar_type(n_outputs))
    # The same, but argmax is slow across so short an axis.
    countdown = np.arange(n_outputs - 1, -1, -1, dtype=np.min_scalar_type(n_outputs))[:, None]
    return np.asarray(countdown[0] - (leading * countdown).max(axis=-2))


def over_all_classes(scores: Array, present: Rows, n_classes: int) -> Array:
    """Return decision values for all classes, from a model that saw just the ``present`` ones."""
    if n_classes == len(present) == 2:
        return scores if present[1] else -scores
    if len(present) == 1:
        scores = np.full(scores.shape, -NEVER)
    elif len(present) == 2:
        scores = np.concatenate([-scores, scores])
    placed = np.full((n_classes, scores.shape[1]), NEVER)
    placed[present] = scores
    return placed if n_classes > 2 else placed[-1:]


def check_whole(name: str, value: object) -> None:
    """Raise ValueError unless a parameter is a whole number from 1 up."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise ValueError(f"{name} must be a whole number, 1 or more; got {value!r}.")


def check_real(name: str, value: object, low: float = 0.0, below: float = inf) -> None:
    """Raise ValueError unless a parameter is a number from ``low`` to just under ``below``."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and low <= float(value) < below):  # type: ignore[arg-type]
        upper = f" and below {below:g}" if isfinite(below) else ""
        raise ValueError(f"{name} must be a number, at least {low:g}{upper}; got {value!r}.")


def check_choice(name: str, value: object, choices: tuple[str | None, ...]) -> None:
    """Raise ValueError unless a parameter is one of the choices."""
    if not (value is None or isinstance(value, str)) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")


def check_rho(rho: object) -> None:
    """Raise ValueError unless ρ is None, or a number from 0 to just under 1."""
    if rho is not None:
        check_real("rho", rho, below=1.0)


def check_sample_weight(sample_weight: ArrayLike | None, n_rows: int) -> Array | None:
    """Return the weights as an array, or raise ValueError if they cannot weigh these rows."""
    if sample_weight is None:
        return None
    if isinstance(sample_weight, Real):
        sample_weight = np.full(n_rows, sample_weight)
    weights: Array = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
    )
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but there are {n_rows} rows.")
    if weights.min() < 0 or not weights.any():
        raise ValueError("sample_weight must not be negative, and its weights not all zero.")
    return weights


class ScoringClassifier(ClassifierMixin, BaseEstimator):
    """A classifier that scales its input, scores each class, and predicts the highest."""

    scaling: str | None

    def _tie_tolerance(self, n_features: int) -> float:
        """Return the distance within which two scores differ only by round-off."""
        return 1e-10

    def _check_params(self) -> None:
        check_choice("scaling", self.scaling, self._scalings())
        class_weight = self._class_weight()
        if isinstance(class_weight, Mapping):
            for label, weight in class_weight.items():
                check_real(f"class_weight[{label!r}]", weight)
        else:
            check_choice("class_weight, unless it is a dict,", class_weight, ("balanced", None))

    def _scalings(self) -> tuple[str | None, ...]:
        return ("minmax", "maxabs", None)

    def _learn_scaling(self, X: Array, rows: Rows, weights: Array | None) -> Scaling:
        return learn_scaling(self.scaling, X, rows, weights)

    def _class_weight(self) -> ClassWeight:
        return getattr(self, "class_weight", None)

    def _n_terms(self, n_features: int) -> int | None:
        """Return how many terms the model has for each class, if it writes them out."""
        return None

    def _fit_scaled(self, Z: Array, codes: Rows, weights: Array | None) -> frozenset[Flag]:
        raise NotImplementedError

    def _scores(self, Z: Array) -> Array:
        """Return rows × outputs."""
        raise NotImplementedError

    def _validate_training(self, X: ArrayLike, y: ArrayLike) -> tuple[Array, Rows]:
        self._check_params()
        features, labels = validate_data(self, X, y, dtype=np.float64, order="C")
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        return features, codes

    def _weights_by_class(self, classes: NDArray[Any], totals: Array) -> Array | None:
        """Return each class's weight, given its total weight among the training rows, or None."""
        class_weight = self._class_weight()
        if class_weight is None:
            return None
        if not isinstance(class_weight, Mapping):
            balanced = totals.sum() / np.count_nonzero(totals)
            return np.asarray(balanced / np.where(totals > 0, totals, balanced))
        labels = classes.tolist()
        unknown = [label for label in class_weight if label not in labels]
        # A fold may lack a class, so an unknown label is a fault only if some class has no weight.
        if unknown and any(label not in class_weight for label in labels):
            raise ValueError(f"class_weight names {unknown}, but the classes are {labels}.")
        return np.array([class_weight.get(label, 1.0) for label in labels], dtype=np.float64)

    def _fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        features, codes = self._validate_training(X, y)
        require_room(self, Shape.of(features, len(self.classes_)))
        own_weights = weights = check_sample_weight(sample_weight, len(codes))
        totals = np.bincount(codes, own_weights).astype(np.float64)
        by_class = self._weights_by_class(self.classes_, totals)
        if by_class is not None:
            weights = by_class[codes] * (1.0 if own_weights is None else own_weights)
        rows = np.arange(len(codes)) if weights is None else np.flatnonzero(weights)
        if not len(rows):
            raise ValueError("class_weight gives every row a weight of zero.")
        self._scale = self._learn_scaling(features, rows, own_weights)
        if weights is not None:
            features, codes, weights = features[rows], codes[rows], weights[rows]
        with np.errstate(over="ignore", invalid="ignore"):
            self._flags = self._fit_scaled(self._scale(features), codes, weights)
        return self

    def _finite_scores(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        features = validate_data(self, X, dtype=np.float64, order="C", reset=False)
        with np.errstate(over="ignore", invalid="ignore"):
            Z = self._scale(features)
            scores = self._scores(Z)
            # A row so far out that its terms overflow is drawn in until they do not.
            for limit in 2.0 ** np.arange(24, -8, -1):
                far = ~np.isfinite(scores).all(axis=1)
                if not far.any():
                    break
                scores[far] = self._scores(Z[far].clip(-limit, limit))
        return scores

    def decision_function(self, X: ArrayLike) -> Array:
        """Return a score for each class; for two classes, one that is positive for the second."""
        scores = self._finite_scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return the class with the largest score. A tie goes to the first class."""
        codes = winners(self._finite_scores(X).T, self._tie_tolerance(self.n_features_in_))
        return np.asarray(self.classes_.take(codes, mode="clip"))


class WeightedClassifier(ScoringClassifier):
    """A ``ScoringClassifier`` whose ``fit`` takes a weight for each row."""

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the model. A row of zero weight has no effect, on the scaling either."""
        return self._fit(X, y, sample_weight)
