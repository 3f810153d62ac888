"""The record that carries a result, from the estimator to the run folder."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from rsclf.decisions import DecisionRule
from rsclf.flags import Flag
from rsclf.metrics import OutputKind, Values
from rsclf.support.split import Rows


class InnerScore(NamedTuple):
    """A candidate's mean score on the inner folds, and how far to trust it. Higher is better."""

    value: float = 0.0
    # Every candidate was ill-conditioned, so round-off may have decided the score.
    is_doubtful: bool = False
    # It is the accuracy, because the run's metric had no value on the inner folds.
    is_fallback: bool = False


@dataclass(frozen=True, eq=False)
class Predictions:
    """What a method said about the test rows of one split.

    A class is its position in the data set's list. ``scores`` is classes × rows, and ``answer``
    says what kind they are. Decision values for two classes are one row, which is positive for the
    second. ``metrics`` holds the metrics that need scores, so that the scores can be dropped.

    While a grid is tuned, the arrays have a first axis for the candidates. The one that is chosen
    keeps its position in the grid as ``candidate``, its values as ``params``, and its inner score.
    """

    classes: Rows
    scores: Values | None = None
    answer: OutputKind = OutputKind.LABELS
    flags: frozenset[Flag] = frozenset()
    active_terms: float | None = None
    metrics: dict[str, float] = field(default_factory=dict)
    candidate: int = 0
    params: dict[str, Any] = field(default_factory=dict)
    inner_score: InnerScore = field(default_factory=InnerScore)
    condition: float | None = None
    member_weights: dict[str, float] = field(default_factory=dict)

    def decided_by(self, rule: DecisionRule) -> "Predictions":
        """Return these predictions with the classes that the rule chooses from their scores."""
        has_probabilities = self.answer is OutputKind.PROBABILITIES
        if self.scores is None or not (has_probabilities and rule.needs_probabilities):
            return self
        return replace(self, classes=rule.classes(self.scores))

    def of_rows(self, rows: Rows | slice) -> "Predictions":
        """Return the classes and the scores of some of the rows."""
        scores = None if self.scores is None else self.scores[:, rows]
        return Predictions(self.classes[rows], scores, self.answer)

    def of_candidate(self, position: int, **details: Any) -> "Predictions":
        """Return one candidate's predictions, with any further fields set."""
        scores = None if self.scores is None else self.scores[position]
        return replace(self, classes=self.classes[position], scores=scores, **details)
