"""Choosing the method and the decision rule to use, from a run's held-out probabilities."""

import json
import logging
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rsclf.analysis.advice import advise
from rsclf.analysis.findings import Findings
from rsclf.analysis.outcomes import RuleOutcome
from rsclf.decisions import Cutoffs, DecisionRule, RuleRequest
from rsclf.errors import InputError
from rsclf.metrics import OutputKind
from rsclf.runs.folder import private_folder
from rsclf.runs.frames import require_result
from rsclf.runs.recosted import with_costs
from rsclf.runs.run import StoredRun
from rsclf.support.atomic import write_atomically
from rsclf.support.text import listed, printable, shell_word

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
    run: StoredRun, dataset: str, method: str | None, asked: RuleRequest
) -> tuple[str, DecisionRule]:
    """Return the method to fit and the rule to follow, as ``rsclf report`` gives them.

    If the user names no method, it is the recommended one, by cost if costs are asked for.
    """
    has_rule = asked.option or run.datasets[dataset].costs
    if method is None:
        ranked = with_costs(run, asked.costs)
        method = method_to_fit(ranked, dataset)
        if has_rule:
            request = RuleRequest(threshold=asked.threshold, goal=asked.goal)
            method, why = _able_method(Findings(ranked, asked=request), dataset, method)
            if why:
                log.info("%s", printable(why))
    require_result(run, dataset, method)
    rule = rule_for(run, dataset, method, asked)
    if has_rule and not rule.needs_probabilities:
        log.warning("%s gives no probabilities, so it ignores the run's costs.", printable(method))
    return method, rule


def method_to_fit(run: StoredRun, dataset: str) -> str:
    """Return the method that is fitted for use when the user names none.

    It logs a warning if that method is not recommended, or if the report names another.
    """
    findings = Findings(run)
    advice, name = advise(findings, dataset), printable(dataset)
    if advice is None:
        raise InputError(
            f"No method in {run.path} has a value for {run.manifest.metric} on {name}.\n"
            "Name one with -m."
        )
    method = printable(advice.method)
    if not advice.is_recommended:
        log.warning(
            "No method was shown to beat guessing on %s. %s has the best score, but do not rely "
            "on its predictions.",
            *(name, method),
        )
    with suppress(OSError, ValueError, KeyError):  # The file is private, and may be deleted.
        other, metric = json.loads(_reported_picks(run).read_bytes())[dataset]
        if other != advice.method:
            log.warning(
                "The report recommends %s, but it was made with other options (ranked by %s). "
                "Here the choice, by %s, is %s. To follow the report, pass -m %s.",
                *(printable(other), metric, findings.metric_name, method, shell_word(other)),
            )
    return advice.method


def record_reported_picks(findings: Findings) -> None:
    """Note what a report recommends, so that ``method_to_fit`` can say if it chooses otherwise."""
    names = findings.run.datasets if findings.has_leaderboard else ()
    picks = {
        name: [advice.method, findings.metric_name]
        for name in names
        if (advice := advise(findings, name)) and advice.is_recommended
    }
    if picks:
        write_atomically(_reported_picks(findings.run), json.dumps(picks))
    else:
        _reported_picks(findings.run).unlink(missing_ok=True)


def _reported_picks(run: StoredRun) -> Path:
    return private_folder(run.path) / "reported-picks.json"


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


def rule_for(run: StoredRun, dataset: str, method: str, asked: RuleRequest) -> DecisionRule:
    """Return the rule for one method: the one asked for, or else that of the run's own costs."""
    record, default = run.datasets[dataset], DecisionRule()
    if run.cells[dataset, method].answer is not OutputKind.PROBABILITIES:
        if asked.option is None:
            return default
        fix = "Run it again with a method that gives them, such as logistic."
        if run.cells[dataset, method].predates_scores:
            fix = "rsclf 0.1.0 made the run, and stored none. Run it again with this version."
        if others := with_probabilities(run, dataset, list(run.methods)):
            fix = f"Choose {printable(listed(others, 6, 'or'))} with -m."
        raise InputError(
            f"{asked.option} needs probabilities, and {run.path} has none for {printable(method)} "
            f"on {printable(dataset)}.\n{fix}"
        )
    if record.costs:
        default = DecisionRule.least_cost(record.costs, record.positive_position)
    cutoffs = held_out_cutoffs(run, dataset, method) if asked.goal else None
    where = f"{dataset} with {method}" if cutoffs else dataset
    return asked.rule(where, record.classes, record.positive_position, default, cutoffs)


def with_probabilities(run: StoredRun, dataset: str, methods: list[str]) -> list[str]:
    """Return those of the methods that give probabilities on the data set, and do not guess."""
    cells = (run.cells.get((dataset, method)) for method in dict.fromkeys(methods))
    return [
        cell.method
        for cell in cells
        if cell and cell.answer is OutputKind.PROBABILITIES and cell.use != "majority"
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
