"""Asking a fitted pipeline for its classes and scores, in the data set's order of classes."""

from contextlib import nullcontext
from typing import Any

import numpy as np
import pandas as pd
from sklearn.svm import SVC

from rsclf.errors import InputError
from rsclf.estimators.base import ScoringClassifier, count_outputs, over_all_classes
from rsclf.estimators.table_classifier import TableClassifier
from rsclf.metrics import OutputKind, Values
from rsclf.predictions import Predictions
from rsclf.support.split import Rows
from rsclf.support.stopwatch import Stopwatch

# A sum of float32 probabilities is this far from 1.
_SUM_TOLERANCE = 1e-4
_NEAR_A_TIE = 1e-9


def predict(
    pipeline: Any, rows: Any, labels: pd.Index, trained_on: Rows, stopwatch: Stopwatch | None = None
) -> Predictions:
    """Return what a fitted pipeline says about the rows, as the predictions of one candidate.

    ``labels`` is the data set's classes, and ``trained_on`` the classes of the training rows.
    """
    model, test = model_and_input(pipeline, rows)
    stopwatch = stopwatch or Stopwatch()
    answer, scores = _scores(model, test, len(rows), labels, trained_on, stopwatch)
    if scores is not None and type(model) is SVC and _signs_decide(scores):
        # Its predict would work out all the kernels a second time.
        classes: Rows = (scores > 0).astype(np.uint8)
    elif (
        scores is not None
        and getattr(type(model), "predict", None) is TableClassifier.predict
        and _has_no_tie(scores)
    ):
        # Its predict would work out these probabilities a second time.
        classes = scores.argmax(axis=0).astype(np.min_scalar_type(len(labels)))[None]
    else:
        # One pass over the rows is timed, and the scores were that pass if there are any.
        with stopwatch.timing("predict") if scores is None else nullcontext():
            predicted = model.predict(test)
        classes = _as_classes(predicted, labels, len(rows))[None]
    scores = None if scores is None else scores[None]
    if isinstance(model, TableClassifier):
        return Predictions(classes, scores, answer, member_weights=getattr(model, "weights_", {}))
    if not isinstance(model, ScoringClassifier):
        return Predictions(classes, scores, answer)
    active = float(np.mean(model.n_active_)) if hasattr(model, "n_active_") else None
    return Predictions(classes, scores, answer, getattr(model, "_flags", frozenset()), active)


def _signs_decide(scores: Values) -> bool:
    """Return whether these are the decision values of two classes, with none near a tie."""
    return len(scores) == 1 and bool((np.abs(scores) > _NEAR_A_TIE).all())


def _has_no_tie(probabilities: Values) -> bool:
    return bool(((probabilities == probabilities.max(axis=0)).sum(axis=0) == 1).all())


def _as_classes(predictions: Any, labels: pd.Index, n_rows: int) -> Rows:
    """Return predicted labels as positions among the classes, or say what is wrong with them."""
    found = np.asarray(predictions)
    if found.size != n_rows:
        raise InputError(f"predict returned the shape {found.shape} for {n_rows} rows.")
    found = found.ravel().astype(np.int64) if found.dtype == bool else found.ravel()
    classes = labels.get_indexer(found)
    if classes.min() < 0:
        stranger = found[classes < 0].tolist()[0]
        raise InputError(f"predict returned {stranger!r}, which is not one of the classes.")
    return np.asarray(classes.astype(np.min_scalar_type(len(labels))))


def _scores(
    model: Any, test: Any, n_rows: int, labels: pd.Index, trained_on: Rows, stopwatch: Stopwatch
) -> tuple[OutputKind, Values | None]:
    """Return the kind of the best scores that the model gives, and those as classes × rows."""
    if hasattr(model, "classes_"):
        present = _as_classes(model.classes_, labels, len(model.classes_))
    else:
        present = np.unique(trained_on)
    if hasattr(model, "predict_proba"):
        with stopwatch.timing("predict"):
            returned = model.predict_proba(test)
        found = _columns(returned, n_rows, len(present), "predict_proba")
        if found.min() < -_SUM_TOLERANCE or np.abs(found.sum(axis=0) - 1).max() > _SUM_TOLERANCE:
            raise InputError("predict_proba returned values that are negative or do not sum to 1.")
        probabilities = np.zeros((len(labels), n_rows))
        probabilities[present] = found
        return OutputKind.PROBABILITIES, probabilities
    # Decision values for pairs of classes rank no single class.
    is_pairwise = len(present) > 2 and getattr(model, "decision_function_shape", None) == "ovo"
    if is_pairwise or not hasattr(model, "decision_function"):
        return OutputKind.LABELS, None
    width = count_outputs(len(present))
    with stopwatch.timing("predict"):
        returned = model.decision_function(test)
    found = _columns(returned, n_rows, width, "decision_function")
    return OutputKind.DECISION_VALUES, over_all_classes(found, present, len(labels))


def _columns(returned: Any, n_rows: int, width: int, name: str) -> Values:
    """Return a model's rows × width of scores as width × rows, after checking their shape."""
    found = np.asarray(returned, dtype=np.float64)
    if found.size != n_rows * width or len(found) != n_rows:
        raise InputError(f"{name} returned the shape {found.shape}, not ({n_rows}, {width}).")
    if np.isnan(found).any():
        raise InputError(f"{name} returned NaN.")
    return found.reshape(n_rows, width).T


def model_and_input(pipeline: Any, table: Any) -> tuple[Any, Any]:
    """Return a pipeline's last step, and the table as that step receives it.

    The table is then prepared only once for all of the model's answers.
    """
    *transformers, model = (step for _, step in pipeline.steps)
    for transformer in transformers:
        table = transformer.transform(table)
    return model, table
