"""A model's card, which tells people what the model is, what it expects and how well it did."""

from math import nan
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationInfo, computed_field, field_validator

from rsclf.decisions import Cutoffs, DecisionRule, RuleRequest
from rsclf.errors import InputError
from rsclf.metrics import COST, METRICS, OF_SCORES, Confusion, MetricName, OutputKind
from rsclf.model.profile import ColumnProfile
from rsclf.support.text import printable

FORMAT_VERSION = 2


class ModelCard(BaseModel):
    """What a saved model's ``model.json`` holds."""

    model_config = ConfigDict(frozen=True)

    format: Literal["rsclf model"] = "rsclf model"
    format_version: int = FORMAT_VERSION
    method: str
    dataset: str
    rows: int
    # None for a class of the user's, about which rsclf cannot tell.
    holds_training_rows: bool | None
    target: str
    classes: list[str]
    positive: str | None
    gives_probabilities: bool
    rule: DecisionRule
    # The run's metric, and each metric's mean in cross-validation, as the run reports them. They
    # take no account of a rule that was given later.
    metric: MetricName
    scores: dict[str, float]
    # What to expect of new rows under the rule, allowing for the method's having been picked.
    expected: dict[str, float]
    # The 95% interval of each of those scores that has one.
    intervals: dict[str, tuple[float, float]] = {}
    # How many different rows the cross-validation tested, and each class's rows in that data.
    tested_rows: int | None = None
    class_counts: list[int] = []
    # What the audit chose for that cross-validation, and why.
    how_it_was_tested: list[str] = []
    # Each column's kind, with its range or its levels.
    columns: dict[str, dict[str, Any]]
    versions: dict[str, str]
    # What each threshold flagged in cross-validation, so that another can be chosen later.
    cutoffs: Cutoffs | None = None
    # Each column's typical value and spread. Format 1 has none.
    profile: dict[str, ColumnProfile] | None = None
    # Whether it was cross-validated on a sample that has extra rows of a rare class.
    sample_is_skewed: bool = False

    @field_validator("positive")
    @classmethod
    def _check_positive(cls, positive: str | None, info: ValidationInfo) -> str | None:
        if positive is not None and positive not in info.data.get("classes", ()):
            raise ValueError("it is not one of the classes")
        return positive

    @field_validator("rule")
    @classmethod
    def _check_rule(cls, rule: DecisionRule, info: ValidationInfo) -> DecisionRule:
        """Refuse a rule that cannot be followed. The card is plain text, so it may be edited."""
        classes = info.data.get("classes", ())
        n_classes = len(classes)
        if rule.needs_probabilities and not info.data.get("gives_probabilities"):
            raise ValueError("it needs probabilities, and the model gives none")
        if rule.threshold is not None and not 0 <= rule.threshold <= 1:
            raise ValueError("the threshold is not between 0 and 1")
        if rule.threshold is not None and rule.positive not in range(n_classes):
            raise ValueError("a threshold needs the position of the positive class")
        if rule.threshold is not None and classes[rule.positive or 0] != info.data.get("positive"):
            raise ValueError("its positive class is not the card's")
        if rule.costs is not None and {len(rule.costs), *map(len, rule.costs)} != {n_classes}:
            raise ValueError("the costs need a row and a column for each class")
        return rule

    @computed_field  # type: ignore[prop-decorator]
    @property
    def decision(self) -> str:
        """The rule in words. It is stored for people, and never read back."""
        return self.rule.describe(self.classes)

    @property
    def positive_position(self) -> int | None:
        """The position of the positive class in ``classes``, if there is one."""
        return self.classes.index(self.positive) if self.positive in self.classes else None

    def with_rule(self, asked: RuleRequest) -> "ModelCard":
        """Return the card of the same model under another rule, if one is asked for."""
        if asked.option is None:
            return self
        if not self.gives_probabilities:
            raise InputError(
                f"{printable(self.method)} gives no probabilities, which {asked.option} needs.\n"
                "Save a method that does, with `rsclf fit RUN -m METHOD`."
            )
        if self.sample_is_skewed:
            refuse_goal_on_skewed_sample(asked, self.dataset)
        rule = asked.rule(
            self.dataset, self.classes, self.positive_position, self.rule, self.cutoffs
        )
        # The run is no longer there to say how the new rule would have done.
        expected = whatever_the_rule(self.expected)
        intervals = {name: ends for name, ends in self.intervals.items() if name in expected}
        return self.model_copy(update={"rule": rule, "expected": expected, "intervals": intervals})


def refuse_goal_on_skewed_sample(asked: RuleRequest, dataset: str) -> None:
    """Raise InputError if a threshold is to be chosen for a precision or a recall.

    On a sample with extra rows of a rare class, that class gets higher probabilities than a model
    of all the rows would give it. A threshold that was chosen there would miss its goal by far.
    """
    if asked.goal:
        raise InputError(
            f"The sample of {printable(dataset)} has extra rows of a rare class, so a threshold "
            f"that gives {asked.goal} there would not give it on new rows.\n"
            "Compare again with a larger --sample or with none, or give --costs or --threshold."
        )


def whatever_the_rule(scores: dict[str, float]) -> dict[str, float]:
    """Return the scores that do not depend on which class a row is given, such as ROC AUC."""
    names = {metric.name for metric in OF_SCORES if metric is not COST}
    return {name: score for name, score in scores.items() if name in names}


def scores_of_rule(confusion: Confusion, rule: DecisionRule, metric: str) -> dict[str, float]:
    """Return the scores of a rule's classes, with the run's ``metric`` if that is of classes.

    The precision is NaN if no row is flagged, and the recall is NaN if no row is positive.
    """
    scores = {}
    if METRICS[metric].needs is OutputKind.LABELS:
        scores[metric] = confusion.score(METRICS[metric])
    if confusion.positive is not None:
        for name, share in [("precision", confusion.precision), ("recall", confusion.recall)]:
            if name == metric or rule.threshold is not None:
                scores[name] = nan if share is None else share
    return scores | ({COST.name: confusion.cost(rule.costs)} if rule.costs else {})
