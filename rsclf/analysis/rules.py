"""Choosing the method and the decision rule to use, from a run's held-out probabilities."""

import logging

import numpy as np

from rsclf.analysis.advice import method_to_fit
from rsclf.analysis.findings import Findings
from rsclf.decisions import Cutoffs, DecisionRule, RuleRequest
from rsclf.errors import InputError
from rsclf.metrics import Answer
from rsclf.runs.frames import require_result
from rsclf.runs.recosted import with_costs
from rsclf.runs.run import StoredRun
from rsclf.support.text import listed, printable

log = logging.getLogger(__name__)


def method_and_rule(
    run: StoredRun, dataset: str, method: str | None, asked: RuleRequest
) -> tuple[str, DecisionRule]:
    """Return the method to fit and the rule to follow, as ``rsclf report`` gives them.

    If the user names no method, it is the recommended one, by cost if costs are asked for.
    """
    if method is None:
        ranked = with_costs(run, asked.costs)
        method = method_to_fit(ranked, dataset)
        if asked.option and not gives_probabilities(run, dataset, method):
            first, method = (
                method,
                next(iter(with_probabilities(Findings(ranked), dataset)), method),
            )
            if method != first:
                log.info(
                    "%s gives no probabilities, which %s needs. %s is the best method that does.",
                    *(printable(first), asked.option, printable(method)),
                )
    require_result(run, dataset, method)
    if run.datasets[dataset].costs and not (
        asked.option or gives_probabilities(run, dataset, method)
    ):
        log.warning(
            "%s gives no probabilities, so its predictions ignore the run's costs.",
            printable(method),
        )
    return method, rule_for(run, dataset, method, asked)


def rule_for(run: StoredRun, dataset: str, method: str, asked: RuleRequest) -> DecisionRule:
    """Return the rule for one method: the one asked for, or else that of the run's own costs."""
    record, default = run.datasets[dataset], DecisionRule()
    if not gives_probabilities(run, dataset, method):
        if asked.option is None:
            return default
        others = with_probabilities(Findings(run), dataset)
        fix = f"Choose {listed(others, 6, 'or')} with -m" if others else "Compare one that does"
        raise InputError(
            f"{printable(method)} gives no probabilities in {run.path}, which {asked.option} needs."
            f"\n{printable(fix)}."
        )
    if record.costs:
        default = DecisionRule.least_cost(record.costs, record.positive_position)
    cutoffs = held_out_cutoffs(run, dataset, method) if asked.goal else None
    where = f"{dataset} with {method}" if asked.goal else dataset
    return asked.rule(where, record.classes, record.positive_position, default, cutoffs)


def gives_probabilities(run: StoredRun, dataset: str, method: str) -> bool:
    return run.cells[dataset, method].answer is Answer.PROBABILITIES


def with_probabilities(findings: Findings, dataset: str) -> list[str]:
    """Return the methods that give probabilities, best first. Mere guessing is left out."""
    run = findings.run
    return [
        method
        for method in findings.scores.best_first(dataset)
        if gives_probabilities(run, dataset, method) and run.methods[method].use != "majority"
    ]


def held_out_cutoffs(run: StoredRun, dataset: str, method: str) -> Cutoffs | None:
    """Return what each threshold flags among all of a method's test rows.

    It is None without a positive class, or without stored probabilities.
    """
    record, folds = run.datasets[dataset], run.probabilities(dataset, method)
    positive = record.positive_position
    if folds is None or positive is None:
        return None
    counts = sum(Cutoffs.count(true == positive, p[positive]) for _, true, p in folds)
    return Cutoffs.of(np.asarray(counts), record.repeats)
