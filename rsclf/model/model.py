"""The fitted model: all that is needed to predict new rows, without the run or its data."""

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.pipeline import Pipeline
from sklearn.utils.metaestimators import available_if

from rsclf.data.files.table import column_names
from rsclf.decisions import DecisionRule, RuleRequest
from rsclf.errors import InputError
from rsclf.methods import answers
from rsclf.methods.answers import model_and_input
from rsclf.methods.relabelled import Relabelled
from rsclf.model.card import ModelCard
from rsclf.model.reasons import MOST_REASONS, effects_of, reasons_frame
from rsclf.model.steps import RawColumns, TypedColumns
from rsclf.predictions import Predictions
from rsclf.support.text import printable


def _estimator_has(method: str) -> Callable[[Any], bool]:
    """Return a test of whether a model's last step has this method."""
    return lambda model: hasattr(model.pipeline[-1], method)


def _has_no_rows(X: Any) -> bool:
    """Return whether X is empty, which scikit-learn's steps would refuse."""
    return bool((X.shape[0] if hasattr(X, "shape") else len(X)) == 0)


class Model(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn classifier that takes a raw data frame, and follows a decision rule.

    It holds plain values and no path, so that it can be saved and used elsewhere.

    Parameters
    ----------
    pipeline
        The fitted steps. The first knows how the training columns were read.
    run_labels
        The sorted classes as the run and the pipeline spell them, such as "true".
    own_labels
        The same classes as the user has them, such as True.
    rule
        How the pipeline's answers become a class.
    card
        What the model is, and how well it did in cross-validation.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        run_labels: list[Any],
        own_labels: list[Any],
        rule: DecisionRule,
        card: ModelCard | None = None,
    ) -> None:
        self.pipeline = pipeline
        self.run_labels = run_labels
        self.own_labels = own_labels
        self.rule = rule
        self.card = card

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __repr__(self) -> str:
        about = f": {self.card.method} on {self.card.dataset}" if self.card else ""
        return f"<Model{about}>"

    def fit(self, X: Any, y: Any = None) -> NoReturn:
        """Raise an error, since its decision rule belongs to the rows that it was fitted on."""
        raise InputError(
            "This model is already fitted.\nTo fit its steps on other rows, clone its pipeline."
        )

    @property
    def first_step(self) -> TypedColumns | RawColumns:
        """The step that finds and reads the training columns."""
        step: TypedColumns | RawColumns = self.pipeline[0]
        return step

    @property
    def classes_(self) -> NDArray[Any]:
        return np.asarray(pd.Index(self.own_labels))

    @property
    def feature_names_in_(self) -> Any:
        return self.first_step.feature_names_in_

    @property
    def n_features_in_(self) -> int:
        return len(self.feature_names_in_)

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the class that the decision rule chooses for each row."""
        if _has_no_rows(X):
            return self.classes_[:0]
        return np.asarray(self.classes_[self._answers(self.pipeline, X).classes])

    @available_if(_estimator_has("predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        """Return each row's probability of each class, in the order of ``classes_``."""
        if _has_no_rows(X):
            return np.empty((0, len(self.run_labels)))
        return _probabilities(self.pipeline, X, self.run_labels)

    @available_if(_estimator_has("decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Any:
        """Return the estimator's own decision values."""
        if _has_no_rows(X):
            return np.empty((0,) if len(self.run_labels) == 2 else (0, len(self.run_labels)))
        estimator, rows = model_and_input(self.pipeline, X)
        return estimator.decision_function(rows)

    def reasons(self, frame: Any, n: int = 3) -> pd.DataFrame:
        """Return, for each row, the ``n`` columns that moved its probability most.

        The result has the frame's index. ``reason1`` holds a column and its value, such as
        "plan = monthly", and ``effect1`` its Shapley value against a typical training row. Then
        come ``reason2`` and so on. The probability is that of the positive class or, if there is
        none, of the class that the row is given.
        """
        self.require_reasons(n)
        if _has_no_rows(frame):
            return reasons_frame(np.empty((0, 0)), [], pd.DataFrame(), n)
        rows = self.first_step.transform(frame)
        cells = self.first_step.cells_of(frame)
        found = self.reasons_of_typed(rows, cells, self.answer_typed(rows), n)
        return found.set_axis(rows.index)

    def require_reasons(self, n: int) -> None:
        """Raise InputError unless the model can give this many reasons."""
        if not isinstance(n, int | np.integer) or not 1 <= n <= MOST_REASONS:
            raise InputError(f"The number of reasons is {n!r}.\nGive 1 to {MOST_REASONS}.")
        if self.card is None or self.card.profile is None:
            raise InputError(
                "Reasons are measured from a typical row, and this model has none, as rsclf 0.3.0 "
                "saved none.\nFit it again with `rsclf fit RUN --out MODEL`."
            )
        if not self.card.gives_probabilities:
            raise InputError(
                f"{printable(self.card.method)} gives no probabilities, which reasons need.\n"
                "Save a method that does, with `rsclf fit RUN -m METHOD`."
            )

    def reasons_of_typed(
        self, rows: pd.DataFrame, cells: pd.DataFrame, found: Predictions, n: int
    ) -> pd.DataFrame:
        """Return the reasons for these answers. ``cells`` are the rows as the user wrote them."""
        assert self.card is not None
        positive, steps = self.card.positive_position, self.pipeline[1:]
        classes = found.classes if positive is None else np.full(len(rows), positive)
        effects = effects_of(
            lambda mixed: _probabilities(steps, mixed, self.run_labels).T,
            rows,
            self.card.profile or {},
            classes,
        )
        return reasons_frame(effects, column_names(rows), cells, n)

    def with_rule(self, asked: RuleRequest) -> "Model":
        """Return the same model under another decision rule, if one is asked for."""
        assert self.card is not None
        card = self.card.with_rule(asked)
        return Model(self.pipeline, self.run_labels, self.own_labels, card.rule, card)

    def answer_typed(self, rows: pd.DataFrame) -> Predictions:
        """Return the classes and scores of rows that the first step has already read."""
        return self._answers(self.pipeline[1:], rows)

    def _answers(self, steps: Pipeline, X: Any) -> Predictions:
        """Return what these steps predict for X, with the classes that the rule chooses."""
        labels = pd.Index(self.run_labels)
        found = answers.predict(steps, X, labels, np.arange(len(labels)))
        return found.of_candidate(0).decided_by(self.rule)

    def as_pipeline(self) -> Pipeline:
        """Return the model as a pipeline, which ends in the estimator itself where it can."""
        *steps, (name, estimator) = self.pipeline.steps
        pairs = list(zip(self.own_labels, self.run_labels, strict=True))
        same_labels = all(own == ours and type(own) is type(ours) for own, ours in pairs)
        is_scikit_learns = hasattr(estimator, "__sklearn_tags__") and hasattr(estimator, "classes_")
        if self.rule.needs_probabilities:
            last = Pipeline([(name, estimator)])
            estimator = Model(last, self.run_labels, self.own_labels, self.rule)
        elif not (same_labels and is_scikit_learns):
            estimator = Relabelled.around(estimator, dict(pairs))
        return Pipeline([*steps, (name, estimator)])


def _probabilities(steps: Pipeline, X: Any, labels: list[Any]) -> NDArray[np.float64]:
    estimator, rows = model_and_input(steps, X)
    order = np.argsort(getattr(estimator, "classes_", labels))
    return np.asarray(estimator.predict_proba(rows))[:, order]
