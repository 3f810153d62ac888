"""A model's card, which tells people what the model is, what it expects and how well it did."""

from typing import Any, Literal

from rsclf.analysis.outcomes import Confusion, outcome_of
from rsclf.analysis.rules import held_out_cutoffs
from rsclf.data.dataset import Reading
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
    # The rule in words, and as it is applied.
    decision: str
    rule: DecisionRule
    # The run's metric, and each metric's mean in cross-validation. A metric of classes, such as
    # accuracy, is of the method's own classes, whatever the rule.
    metric: MetricName
    scores: dict[str, float]
    # What to expect of new rows under the rule, by the same cross-validation.
    expected: dict[str, float]
    # Each column's kind, with its range or its levels.
    columns: dict[str, dict[str, Any]]
    versions: dict[str, str]
    # What each threshold flagged in cross-validation, so that another can be chosen later.
    cutoffs: Cutoffs | None = None

    @property
    def positive_position(self) -> int | None:
        return None if self.positive is None else self.classes.index(self.positive)

    def with_rule(self, asked: RuleRequest) -> "ModelCard":
        """Return the card of the same model under another rule, if one is asked for."""
        if asked.option is None:
            return self
        if not self.gives_probabilities:
            raise InputError(
                f"{printable(self.method)} gives no probabilities, which {asked.option} needs.\n"
                "Save a method that does, with `rsclf fit RUN -m METHOD`."
            )
        rule = asked.rule(
            self.dataset, self.classes, self.positive_position, self.rule, self.cutoffs
        )
        # The run is no longer there to say how the new rule would have done.
        expected = _whatever_the_rule(self.expected)
        changes = {"rule": rule, "decision": rule.describe(self.classes), "expected": expected}
        return self.model_copy(update=changes)


def make_card(
    run: StoredRun, cell: Cell, reading: Reading, rule: DecisionRule, goal: Goal | None
) -> ModelCard:
    """Return the card of a run's method, whose rule's threshold may be for a ``goal``."""
    assert cell.setup is not None
    record, method, entry = cell.dataset, cell.method.label, cell.method.entry
    metrics = run.metrics[
        (run.metrics["dataset"] == record.name) & (run.metrics["method"] == method)
    ]
    scores = metrics.set_index("metric")["mean"].dropna().to_dict()
    expected = {name: score for name, score in scores.items() if name == run.manifest.metric}
    if rule.needs_probabilities:
        outcome = outcome_of(run, record.name, method, rule, goal)
        expected = _whatever_the_rule(expected)
        if outcome is not None:
            expected |= scores_of_rule(outcome.confusion, rule, run.manifest.metric)
    software = environment(cell.method.provenance.libraries)
    position = record.positive_position
    return ModelCard(
        method=method,
        dataset=record.name,
        rows=record.rows,
        holds_training_rows=type(cell.setup.estimator).__name__ in _KEEP_ROWS if entry else None,
        target=reading.target,
        classes=record.classes,
        positive=None if position is None else record.classes[position],
        gives_probabilities=run.cells[record.name, method].answer is OutputKind.PROBABILITIES,
        decision=rule.describe(record.classes),
        rule=rule,
        metric=run.manifest.metric,
        scores=scores,
        expected=expected,
        columns={name: kind.summary() for name, kind in reading.kinds.items()},
        versions={"python": software.python, **software.libraries},
        cutoffs=held_out_cutoffs(run, record.name, method),
    )


def _whatever_the_rule(scores: dict[str, float]) -> dict[str, float]:
    """Return the scores that do not depend on which class a row is given, such as ROC AUC."""
    names = {metric.name for metric in OF_SCORES if metric is not COST}
    return {name: score for name, score in scores.items() if name in names}


def scores_of_rule(confusion: Confusion, rule: DecisionRule, metric: str) -> dict[str, float]:
    """Return the scores of a rule's classes, with the run's ``metric`` if that is of classes."""
    names = [metric] if METRICS[metric].needs is OutputKind.LABELS else []
    names += ["precision", "recall"] if rule.threshold is not None else []
    scores = {name: confusion.score(METRICS[name]) for name in names}
    return scores | ({COST.name: confusion.cost(rule.costs)} if rule.costs else {})
