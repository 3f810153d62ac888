"""The classifiers that can be exported, and what each says about a table."""

from collections.abc import Callable
from typing import Any, NamedTuple

from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from rsclf.estimators.base import ScoringClassifier
from rsclf.estimators.blend import BlendClassifier
from rsclf.estimators.boosted_trees import BoostedTreesClassifier
from rsclf.estimators.kernel import ReciprocalSigmoidKernelClassifier
from rsclf.estimators.logistic import LogisticGLMClassifier
from rsclf.estimators.neural_net import NeuralNetClassifier
from rsclf.estimators.polynomial import (
    BaggedPolynomialClassifier,
    PolynomialClassifier,
    ReciprocalSigmoidClassifier,
)
from rsclf.estimators.stretchy import LassoClassifier, StretchyClassifier
from rsclf.methods.relabelled import Relabelled
from rsclf.onnx import members, polynomials, scikit_learn
from rsclf.onnx.graph import INTEGER, Tensor, hstack, where
from rsclf.onnx.steps import Table, in_vocabulary, matrix, scaled

_Converters = dict[type, Callable[[Any, Tensor], Tensor]]

# These go by exact type, because a subclass may predict in another way.
_OF_TABLES = (BoostedTreesClassifier, NeuralNetClassifier, BlendClassifier)
_SCIKIT_LEARNS: _Converters = {
    LogisticRegression: scikit_learn.logistic,
    RandomForestClassifier: scikit_learn.forest,
    HistGradientBoostingClassifier: scikit_learn.gradient_boosting,
}
_SCORING: _Converters = {
    ReciprocalSigmoidClassifier: polynomials.of_reciprocal_sigmoids,
    PolynomialClassifier: polynomials.of_any_expansion,
    BaggedPolynomialClassifier: polynomials.full,
    StretchyClassifier: polynomials.full,
    LassoClassifier: polynomials.full,
    ReciprocalSigmoidKernelClassifier: polynomials.kernel,
    LogisticGLMClassifier: polynomials.linear,
}


class Answer(NamedTuple):
    """A classifier's probabilities or else its decision values, and the class that it chooses."""

    scores: Tensor
    chosen: Tensor


def can_export(estimator: Any) -> bool:
    """Return whether an estimator, fitted or not, has a form in ONNX."""
    if type(estimator) in _OF_TABLES:
        return members.MEMBER_NAMES.issuperset(estimator.member_names)
    if type(estimator) is HistGradientBoostingClassifier:
        # skl2onnx would take a split on levels for one on numbers.
        named = estimator.categorical_features
        return named is None or isinstance(named, str)
    return type(estimator) in _SCIKIT_LEARNS | _SCORING


def answer(estimator: Any, table: Table) -> Answer:
    """Return a fitted classifier's answer, in the order of its ``classes_``."""
    if type(estimator) in _SCORING:
        return _of_scores(estimator, matrix(table))
    if type(estimator) is Relabelled:
        found = answer(estimator.estimator_, table).scores.columns(estimator._columns)
    elif type(estimator) in _OF_TABLES:
        found = members.probabilities(estimator._model, in_vocabulary(estimator._vocabulary, table))
        found = found.columns(estimator._class_order)
    else:
        found = _SCIKIT_LEARNS[type(estimator)](estimator, matrix(table))
    return Answer(found, found.argmax())


def _of_scores(model: ScoringClassifier, rows: Tensor) -> Answer:
    scores = _SCORING[type(model)](model, scaled(model._scale, rows))
    tolerance, are_two = model._tie_tolerance(model.n_features_in_), len(model.classes_) == 2
    if are_two:
        chosen = (scores > tolerance).cast(INTEGER)
    else:
        chosen = (scores >= scores.max() - tolerance).cast().argmax()
    if not isinstance(model, LogisticGLMClassifier):
        return Answer(scores, chosen)
    logits = hstack([-scores, scores]) if are_two else scores
    log_expit = where(logits < 0, logits, 0) - ((-logits.op("Abs")).op("Exp") + 1).op("Log")
    return Answer(log_expit.op("Softmax"), chosen)
