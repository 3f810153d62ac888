"""Making a model's card from the run that compared its method."""

from collections.abc import Iterator
from contextlib import suppress
from math import isnan

import numpy as np

from rsclf.analysis.advice import holds_rows
from rsclf.analysis.expected import Expected
from rsclf.analysis.findings import Findings
from rsclf.analysis.outcomes import outcome_of
from rsclf.analysis.rules import held_out_cutoffs
from rsclf.analysis.scores import Untestable
from rsclf.data.kinds import Text
from rsclf.data.schema import Schema
from rsclf.decisions import RECALIBRATED, DecisionRule, Goal, RuleRequest
from rsclf.metrics import COST, METRICS
from rsclf.model.card import ModelCard, scores_of_rule, whatever_the_rule
from rsclf.model.profile import ColumnProfile
from rsclf.planning.plan import PlannedResult
from rsclf.runs.fingerprints import environment
from rsclf.runs.records import MethodRecord
from rsclf.runs.recosted import with_costs
from rsclf.runs.run import Run


def make_card(
    run: Run,
    result: PlannedResult,
    schema: Schema,
    rule: DecisionRule,
    asked: RuleRequest,
    *,
    profile: dict[str, ColumnProfile],
    n_rows: int,
    gives_probabilities: bool,
    sample_is_skewed: bool,
) -> ModelCard:
    """Return the card of a run's method, once it is fitted on ``n_rows``.

    ``asked`` is what the user asked for, which led to the ``rule``.
    """
    record, method = result.record, result.method.label
    position = record.positive_position
    metrics = run.metrics[
        (run.metrics["dataset"] == record.name) & (run.metrics["method"] == method)
    ]
    scores = metrics.set_index("metric")["mean"].dropna().to_dict()
    if sample_is_skewed:
        # ROC AUC does not depend on the classes' shares, so it alone carries over to new rows.
        expected = {name: score for name, score in scores.items() if name == "roc-auc"}
    else:
        expected = _expected(run, result, scores, rule, asked.goal)
    intervals = {}
    for name, honest in _honest_scores(with_costs(run, asked.costs), record.name, method):
        # The run's score holds only under the run's own rule, unless no rule can change it.
        is_moved = asked.goal or asked.threshold is not None or rule.purpose == RECALIBRATED
        is_runs_rule = bool(rule.costs and not is_moved)
        is_runs_rule = is_runs_rule if name == COST.name else not rule.needs_probabilities
        if name in (expected if is_runs_rule else whatever_the_rule(expected)):
            # The rule's own score may be the worse, as when its threshold was chosen too.
            worse = max if METRICS[name].lower_is_better else min
            expected[name] = worse(expected[name], round(honest.score, 6))
            intervals[name] = round(honest.low, 6), round(honest.high, 6)
    splits = (run.truth(record.name) or (None, []))[1]
    software = environment(result.method.provenance.libraries)
    return ModelCard(
        method=method,
        dataset=record.name,
        rows=n_rows,
        holds_training_rows=holds_training_rows(run.methods[method], schema),
        target=schema.target,
        classes=record.classes,
        positive=None if position is None else record.classes[position],
        gives_probabilities=gives_probabilities,
        rule=rule,
        metric=run.manifest.metric,
        scores=scores,
        expected=expected,
        intervals=intervals,
        tested_rows=len(np.unique(np.hstack([one.test for one in splits]))) if splits else None,
        class_counts=record.class_counts,
        how_it_was_tested=record.about_the_test,
        profile=profile,
        columns={name: kind.summary() for name, kind in schema.features.items()},
        versions={"python": software.python, **software.libraries},
        cutoffs=None if sample_is_skewed else held_out_cutoffs(run, record.name, method),
        sample_is_skewed=sample_is_skewed,
    )


def holds_training_rows(method: MethodRecord, schema: Schema) -> bool | None:
    """Return whether the model keeps training rows or their texts, or None if rsclf cannot tell."""
    has_texts = any(isinstance(kind, Text) and kind.levels for kind in schema.features.values())
    return has_texts or holds_rows(method)


def _honest_scores(run: Run, dataset: str, method: str) -> Iterator[tuple[str, Expected]]:
    """Yield the run's metric with the score to expect, allowing for the method's luck, if known."""
    findings = Findings(run)
    leaders = findings.leaders[dataset]
    if method in leaders.order:
        with suppress(Untestable):
            yield run.manifest.metric, findings.expected(dataset, leaders.picked_from(method))


def _expected(
    run: Run, result: PlannedResult, scores: dict[str, float], rule: DecisionRule, goal: Goal | None
) -> dict[str, float]:
    """Return the cross-validated scores that new rows should get under the rule."""
    metric = run.manifest.metric
    expected = {name: score for name, score in scores.items() if name == metric}
    if not rule.needs_probabilities:
        # A method that cannot give the run's metric, such as a cost, still has an accuracy.
        return expected or {name: score for name, score in scores.items() if name == "accuracy"}
    outcome = outcome_of(run, result.record.name, result.method.label, rule, goal)
    of_rule = scores_of_rule(outcome.confusion, rule, metric) if outcome else {}
    return whatever_the_rule(expected) | {n: s for n, s in of_rule.items() if not isnan(s)}
