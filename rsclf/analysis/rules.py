"""Choosing the method and the decision rule to use, from a run's held-out probabilities."""

import logging
from dataclasses import dataclass

import numpy as np

from rsclf.analysis.advice import advise
from rsclf.analysis.findings import Findings
from rsclf.analysis.outcomes import RuleOutcome
from rsclf.decisions import Cutoffs, DecisionRule, RuleRequest
from rsclf.errors import InputError
from rsclf.metrics import COST, OutputKind
from rsclf.runs.recosted import with_costs
from rsclf.runs.run import Run
from rsclf.support.text import capital, listed, printable, shell_word

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Decision:
    """A method with its rule. ``outcome`` is None if the run lacks each row's probabilities."""

    method: str
    rule: DecisionRule
    outcome: RuleOutcome | None
    # Why it is not the method that would be recommended without the rule, if it is not.
    why_not_first: str = ""


def decision_on(findings: Findings, dataset: str) -> Decision | None:
    """Return what a report advises under its rule, or None if no rule is in force there."""
    advice = advise(findings, dataset) if findings.has_rule else None
    if advice is None:
        return None
    method, why = _able_method(findings, dataset, advice.method)
    rule = rule_for(findings.run, dataset, method, findings.asked)
    if not rule.needs_probabilities:
        return None
    return Decision(method, rule, findings.outcome(dataset, method, rule), why)


def method_and_rule(
    run: Run, dataset: str, method: str | None, asked: RuleRequest, *, is_for_use: bool = True
) -> tuple[str, DecisionRule]:
    """Return the method to fit and the rule to follow, as ``rsclf report`` gives them.

    If the user names no method, it is the recommended one, by cost if costs are asked for.
    ``is_for_use`` is as in ``method_to_fit``.
    """
    has_rule = asked.option or run.datasets[dataset].costs
    if method is None:
        ranked = with_costs(run, asked.costs)
        method = method_to_fit(ranked, dataset, is_for_use=is_for_use)
        if has_rule:
            request = RuleRequest(threshold=asked.threshold, goal=asked.goal)
            method, why = _able_method(Findings(ranked, asked=request), dataset, method)
            if why:
                log.info("%s", printable(why))
    run.require_result(dataset, method)
    rule = rule_for(run, dataset, method, asked)
    if has_rule and not rule.needs_probabilities:
        log.warning("%s gives no probabilities, so it ignores the run's costs.", printable(method))
    return method, rule


def method_to_fit(run: Run, dataset: str, *, is_for_use: bool = True) -> str:
    """Return the method that is fitted when the user names none.

    If none is recommended, a model for use is refused. One that is only to be studied is the best.
    """
    findings = Findings(run)
    advice, name = advise(findings, dataset), printable(dataset)
    if advice is None:
        raise InputError(
            f"No method in {run.path} has a value for {run.manifest.metric} on {name}.\n"
            "Name one with -m."
        )
    if objection := advice.objection:
        cause = printable(f"{capital(objection.claim)} on {dataset}, so none is recommended.")
        if is_for_use:
            raise InputError(
                f"{cause} {printable(objection.details)}\nTo fit one anyway, name it: "
                f"-m {shell_word(advice.best)}, or method={advice.best!r} in Python."
            )
        log.warning("%s %s has the best score.", cause, printable(advice.best))
    return advice.method


def _able_method(findings: Findings, dataset: str, first: str) -> tuple[str, str]:
    """Return the first method if it can follow the rule, or else the best that can, and why.

    A precision that it cannot reach is sought only among the methods tied with the best.
    """
    run, goal = findings.run, findings.asked.goal
    able = with_probabilities(run, dataset, [first, *findings.leaders[dataset].order])
    if not able:
        return first, ""
    reached = {}
    for method in able:
        is_contender = method == able[0] or method in findings.leaders[dataset].tied
        if goal and is_contender and (cutoffs := held_out_cutoffs(run, dataset, method)):
            reached[method] = min(cutoffs.choose(goal)[1], goal.value)
            if reached[method] == goal.value:
                break
    method = max(reached, key=reached.__getitem__, default=able[0])
    if method == first or first in findings.guessing[dataset].guessers:
        return method, ""
    lack = f"cannot reach {goal}" if first in able else "gives no probabilities for the rule to use"
    return method, f"{first} {lack}, so {method} takes its place."


def rule_for(run: Run, dataset: str, method: str, asked: RuleRequest) -> DecisionRule:
    """Return the rule for one method: the one asked for, or else that of the run's own costs."""
    record, default = run.datasets[dataset], DecisionRule()
    if run.results[dataset, method].answer is not OutputKind.PROBABILITIES:
        if asked.option is None:
            return default
        fix = "Run it again with a method that gives them, such as logistic."
        if others := with_probabilities(run, dataset, list(run.methods)):
            fix = f"Choose {printable(listed(others, 6, 'or'))} with -m."
        raise InputError(
            f"{asked.option} needs probabilities, and {run.path} has none for {printable(method)} "
            f"on {printable(dataset)}: {run.why_no_value((dataset, method), COST)}.\n{fix}"
        )
    if record.costs:
        default = DecisionRule.least_cost(record.costs, record.positive_position)
    cutoffs = held_out_cutoffs(run, dataset, method) if asked.goal else None
    where = f"{dataset} with {method}" if cutoffs else dataset
    return asked.rule(where, record.classes, record.positive_position, default, cutoffs)


def with_probabilities(run: Run, dataset: str, methods: list[str]) -> list[str]:
    """Return those of the methods that give probabilities on the data set, and do not guess."""
    results = (run.results.get((dataset, method)) for method in dict.fromkeys(methods))
    return [
        result.method
        for result in results
        if result and result.answer is OutputKind.PROBABILITIES and result.use != "majority"
    ]


def held_out_cutoffs(run: Run, dataset: str, method: str) -> Cutoffs | None:
    """Return what each threshold flags among all of a method's test rows.

    It is None without a positive class, or without stored probabilities.
    """
    record, folds = run.datasets[dataset], run.probabilities(dataset, method)
    positive = record.positive_position
    if folds is None or positive is None:
        return None
    counts = sum(Cutoffs.count(true == positive, p[positive]) for _, true, p in folds)
    return Cutoffs.of(np.asarray(counts), record.repeats)
