"""A model's card, which tells people what the model is, what it expects and how well it did."""

from math import isnan, nan
from typing import Any, Literal

from pydantic import ValidationInfo, computed_field, field_validator

from rsclf.analysis.outcomes import Confusion, outcome_of
from rsclf.analysis.rules import held_out_cutoffs
from rsclf.data.dataset import Reading
from rsclf.data.kinds import Text
from rsclf.decisions import Cutoffs, DecisionRule, Goal, RuleRequest
from rsclf.errors import InputError
from rsclf.metrics import COST, METRICS, OF_SCORES, OutputKind
from rsclf.planning.fingerprints import environment
from rsclf.planning.plan import Cell
from rsclf.runs.records import MetricName, Record
from rsclf.runs.run import StoredRun
from rsclf.support.text import printable

FORMAT_VERSION = 1
# The catalogue's classifiers that keep some or all of their training rows, scaled or coded.
_KEEP_ROWS = {
    "AdaptiveKernelClassifier",
    "BlendClassifier",
    "KNeighborsClassifier",
    "RVC",
    "ReciprocalSigmoidKernelClassifier",
    "SVC",
}


class ModelCard(Record):
    """What a saved model's ``model.json`` holds."""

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
    # What to expect of new rows under the rule, by the same cross-validation.
    expected: dict[str, float]
    # Each column's kind, with its range or its levels.
    columns: dict[str, dict[str, Any]]
    versions: dict[str, str]
    # What each threshold flagged in cross-validation, so that another can be chosen later.
    cutoffs: Cutoffs | None = None
    # Whether it was cross-validated on a sample that has extra rows of a rare class.
    sample_is_skewed: bool = False

    @field_validator("rule")
    @classmethod
    def _check_rule(cls, rule: DecisionRule, info: ValidationInfo) -> DecisionRule:
        """Refuse a rule that cannot be followed. The card is plain text, so it may be edited."""
        n_classes = len(info.data.get("classes", ()))
        if rule.needs_probabilities and not info.data.get("gives_probabilities"):
            raise ValueError("it needs probabilities, and the model gives none")
        if rule.threshold is not None and not 0 <= rule.threshold <= 1:
            raise ValueError("the threshold is not between 0 and 1")
        if rule.threshold is not None and rule.positive not in range(n_classes):
            raise ValueError("a threshold needs the position of the positive class")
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
        return self.model_copy(update={"rule": rule, "expected": _whatever_the_rule(self.expected)})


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


def make_card(
    run: StoredRun,
    cell: Cell,
    reading: Reading,
    rule: DecisionRule,
    goal: Goal | None,
    *,
    n_rows: int,
    sample_is_skewed: bool,
) -> ModelCard:
    """Return the card of a run's method, once it is fitted on ``n_rows``.

    ``goal`` is the precision or the recall that the rule's threshold was chosen for, if any.
    """
    assert cell.setup is not None
    record, method = cell.dataset, cell.method.label
    result, position = run.cells[record.name, method], record.positive_position
    metrics = run.metrics[
        (run.metrics["dataset"] == record.name) & (run.metrics["method"] == method)
    ]
    scores = metrics.set_index("metric")["mean"].dropna().to_dict()
    if sample_is_skewed:
        # ROC AUC does not depend on the classes' shares, so it alone carries over to new rows.
        expected = {name: score for name, score in scores.items() if name == "roc-auc"}
    else:
        expected = _expected(run, cell, scores, rule, goal)
    gives_probabilities = result.answer is OutputKind.PROBABILITIES or (
        result.predates_scores and hasattr(cell.setup.estimator, "predict_proba")
    )
    software = environment(cell.method.provenance.libraries)
    return ModelCard(
        method=method,
        dataset=record.name,
        rows=n_rows,
        holds_training_rows=_holds_training_rows(cell, reading),
        target=reading.target,
        classes=record.classes,
        positive=None if position is None else record.classes[position],
        gives_probabilities=gives_probabilities,
        rule=rule,
        metric=run.manifest.metric,
        scores=scores,
        expected=expected,
        columns={name: kind.summary() for name, kind in reading.kinds.items()},
        versions={"python": software.python, **software.libraries},
        cutoffs=None if sample_is_skewed else held_out_cutoffs(run, record.name, method),
        sample_is_skewed=sample_is_skewed,
    )


def _holds_training_rows(cell: Cell, reading: Reading) -> bool | None:
    """Return whether the model keeps training rows or their texts, or None if rsclf cannot tell."""
    assert cell.setup is not None
    if any(isinstance(kind, Text) and kind.levels for kind in reading.kinds.values()):
        return True
    return type(cell.setup.estimator).__name__ in _KEEP_ROWS if cell.method.entry else None


def _expected(
    run: StoredRun, cell: Cell, scores: dict[str, float], rule: DecisionRule, goal: Goal | None
) -> dict[str, float]:
    """Return the cross-validated scores that new rows should get under the rule."""
    metric = run.manifest.metric
    expected = {name: score for name, score in scores.items() if name == metric}
    if not rule.needs_probabilities:
        # A method that cannot give the run's metric, such as a cost, still has an accuracy.
        return expected or {name: score for name, score in scores.items() if name == "accuracy"}
    outcome = outcome_of(run, cell.dataset.name, cell.method.label, rule, goal)
    of_rule = scores_of_rule(outcome.confusion, rule, metric) if outcome else {}
    return _whatever_the_rule(expected) | {n: s for n, s in of_rule.items() if not isnan(s)}


def _whatever_the_rule(scores: dict[str, float]) -> dict[str, float]:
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
