"""Making a model's card from the run that compared its method."""

from math import isnan

from rsclf.analysis.outcomes import outcome_of
from rsclf.analysis.rules import held_out_cutoffs
from rsclf.data.kinds import Text
from rsclf.data.schema import Schema
from rsclf.decisions import DecisionRule, Goal
from rsclf.model.card import ModelCard, scores_of_rule, whatever_the_rule
from rsclf.planning.plan import PlannedResult
from rsclf.runs.fingerprints import environment
from rsclf.runs.run import Run

# Besides the adaptive kernel, the catalogue's classifiers that keep training rows, scaled or coded.
_KEEP_ROWS = {
    "KNeighborsClassifier",
    "RVC",
    "ReciprocalSigmoidKernelClassifier",
    "SVC",
}


def make_card(
    run: Run,
    result: PlannedResult,
    schema: Schema,
    rule: DecisionRule,
    goal: Goal | None,
    *,
    n_rows: int,
    gives_probabilities: bool,
    sample_is_skewed: bool,
) -> ModelCard:
    """Return the card of a run's method, once it is fitted on ``n_rows``.

    ``goal`` is the precision or the recall that the rule's threshold was chosen for, if any.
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
        expected = _expected(run, result, scores, rule, goal)
    software = environment(result.method.provenance.libraries)
    return ModelCard(
        method=method,
        dataset=record.name,
        rows=n_rows,
        holds_training_rows=_holds_training_rows(result, schema),
        target=schema.target,
        classes=record.classes,
        positive=None if position is None else record.classes[position],
        gives_probabilities=gives_probabilities,
        rule=rule,
        metric=run.manifest.metric,
        scores=scores,
        expected=expected,
        columns={name: kind.summary() for name, kind in schema.features.items()},
        versions={"python": software.python, **software.libraries},
        cutoffs=None if sample_is_skewed else held_out_cutoffs(run, record.name, method),
        sample_is_skewed=sample_is_skewed,
    )


def _holds_training_rows(result: PlannedResult, schema: Schema) -> bool | None:
    """Return whether the model keeps training rows or their texts, or None if rsclf cannot tell."""
    if any(isinstance(kind, Text) and kind.levels for kind in schema.features.values()):
        return True
    if not result.method.entry:
        return None
    estimator = result.method.estimator
    has_kernel = "adaptive-kernel" in getattr(estimator, "member_names", ())
    return has_kernel or type(estimator).__name__ in _KEEP_ROWS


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
