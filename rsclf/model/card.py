"""A model's card, which tells people what the model is, what it expects and how well it did."""

from typing import Any, Literal

import numpy as np

from rsclf.analysis.rules import held_out_cutoffs
from rsclf.data.dataset import Reading
from rsclf.decisions import Cutoffs, DecisionRule, RuleRequest
from rsclf.errors import InputError
from rsclf.metrics import COST, METRICS, Answer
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
    # Each column's kind, with its range or its levels.
    columns: dict[str, dict[str, Any]]
    versions: dict[str, str]
    # What each threshold flagged in cross-validation, so that another can be chosen later.
    cutoffs: Cutoffs | None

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
        scores = dict(self.scores)
        if rule.costs != self.rule.costs:
            scores.pop(COST.name, None)
        changes = {"rule": rule, "decision": rule.describe(self.classes), "scores": scores}
        return self.model_copy(update=changes)

    def expected(self) -> dict[str, float]:
        """Return the cross-validated scores that say what to expect under the card's rule."""
        follows_costs = self.rule.costs is not None and self.rule == DecisionRule.least_cost(
            self.rule.costs, self.positive_position
        )
        names = [self.metric, *[COST.name] * follows_costs]
        if self.rule.needs_probabilities:
            # The other scores are of classes that this rule does not choose.
            names = [name for name in names if METRICS[name].needs is not Answer.LABELS]
            names = [name for name in names if follows_costs or name != COST.name]
        return {name: self.scores[name] for name in names if name in self.scores} | self._flagging()

    def _flagging(self) -> dict[str, float]:
        """Return the precision and recall that the rule's threshold had in cross-validation."""
        if self.rule.threshold is None or self.cutoffs is None or not self.cutoffs.hits[0]:
            return {}
        at = np.searchsorted(self.cutoffs.thresholds, self.rule.threshold - 1e-12)
        hits, flagged = ((*counts, 0)[at] for counts in (self.cutoffs.hits, self.cutoffs.flagged))
        return {"precision": hits / max(flagged, 1), "recall": hits / self.cutoffs.hits[0]}


def make_card(run: StoredRun, cell: Cell, reading: Reading, rule: DecisionRule) -> ModelCard:
    """Return the card of a run's method, for when it is fitted on all the rows."""
    assert cell.setup is not None
    record, method, entry = cell.dataset, cell.method.label, cell.method.entry
    metrics = run.metrics[
        (run.metrics["dataset"] == record.name) & (run.metrics["method"] == method)
    ]
    scores = metrics.set_index("metric")["mean"].dropna().to_dict()
    if rule.costs != run.datasets[record.name].costs:
        scores.pop(COST.name, None)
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
        gives_probabilities=run.cells[record.name, method].answer is Answer.PROBABILITIES,
        decision=rule.describe(record.classes),
        rule=rule,
        metric=run.manifest.metric,
        scores=scores,
        columns={name: kind.summary() for name, kind in reading.kinds.items()},
        versions={"python": software.python, **software.libraries},
        cutoffs=held_out_cutoffs(run, record.name, method),
    )
