"""What following a decision rule achieves on a run's held-out rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from math import sqrt

import numpy as np
import scipy

from rsclf.analysis.scores import Untestable
from rsclf.analysis.significance import LEVEL
from rsclf.analysis.within_dataset import deal_into_parts, related_rows
from rsclf.decisions import Cutoffs, DecisionRule, Goal, best_single_class
from rsclf.metrics import Confusion, Counts, Values
from rsclf.runs.run import Run
from rsclf.support.split import Rows


@dataclass(frozen=True)
class Saving:
    """How much less a row costs under a rule than if every row got the best single class."""

    single_class: int
    single_cost: float
    amount: float
    # Half the width of its 95% confidence interval, or None and the reason that there is none.
    margin: float | None
    why_no_margin: str = ""


@dataclass(frozen=True, eq=False)
class RuleOutcome:
    """What a rule did to the held-out rows of all repeats. ``saving`` is None without costs."""

    confusion: Confusion
    saving: Saving | None


def outcome_of(
    run: Run, dataset: str, method: str, rule: DecisionRule, goal: Goal | None = None
) -> RuleOutcome | None:
    """Return the outcome of a rule, or None if the run lacks the method's probabilities.

    If the rule's threshold was chosen for a ``goal``, these same rows chose it, which would flatter
    it. So each row is decided with a threshold that other rows chose for that goal.
    """
    record, folds = run.datasets[dataset], run.probabilities(dataset, method)
    if folds is None:
        return None
    parts: list[tuple[Rows, Rows, Rows]] = []
    groups = run.groups(dataset)
    for _, members in groupby(folds, lambda fold: fold[0].repeat):
        repeat = [(split.test, true, scores) for split, true, scores in members]
        if goal is None:
            parts += [(rows, true, rule.classes(scores)) for rows, true, scores in repeat]
        else:
            repeat = repeat if len(repeat) > 1 else _halves(*repeat[0], groups)
            parts += _decided_by_others(repeat, rule, goal, record.split_kind == "forward")
    if not parts:
        return None
    rows, true, decided = (np.concatenate(side) for side in zip(*parts, strict=True))
    confusion = Confusion.of(true, decided, len(record.classes), record.positive_position)
    if rule.costs is None:
        return RuleOutcome(confusion, None)
    single, single_cost = best_single_class(rule.costs, confusion.matrix.sum(axis=1).tolist())
    savings = np.array(rule.costs)[true, single] - np.array(rule.costs)[true, decided]
    saving = Saving(single, single_cost, float(savings.mean()), None)
    try:
        units = related_rows(run, record)
        saving = replace(saving, margin=_margin(savings, rows if units is None else units[rows]))
    except Untestable as reason:
        saving = replace(saving, why_no_margin=str(reason))
    return RuleOutcome(confusion, saving)


# Some test rows, with their true classes and their probabilities.
_Part = tuple[Rows, Rows, Values]


def _halves(rows: Rows, true: Rows, scores: Values, groups: Rows | None) -> list[_Part]:
    """Return a single split's test rows as two halves that are alike, with each group whole."""
    half = deal_into_parts(true, None if groups is None else groups[rows], 2)
    return [(rows[half == at], true[half == at], scores[:, half == at]) for at in (0, 1)]


def _decided_by_others(
    parts: list[_Part], rule: DecisionRule, goal: Goal, in_time_order: bool
) -> Iterator[tuple[Rows, Rows, Rows]]:
    """Decide each part with the threshold that the other parts choose, or only the earlier ones."""

    def count(part: _Part) -> Counts:
        return Cutoffs.count(part[1] == rule.positive, part[2][rule.positive])

    total, earlier = sum(map(count, parts)), 0 * count(parts[0])
    for part in parts:
        rows, true, scores = part
        own = count(part)
        others = earlier if in_time_order else total - own
        if others.any():
            threshold, _ = Cutoffs.of(others).choose(goal)
            yield rows, true, replace(rule, threshold=threshold).classes(scores)
        earlier = earlier + own


def _margin(values: Values, units: Rows) -> float:
    """Return the margin of the values' mean, where values of one unit may resemble each other.

    A row that several repeats test is one unit, so repeats do not narrow the interval.
    """
    n_units = np.count_nonzero(np.bincount(units))
    if n_units < 3:
        raise Untestable("the test rows come from fewer than three groups")
    by_unit = np.bincount(units, values - values.mean())
    error = sqrt(by_unit @ by_unit * n_units / (n_units - 1)) / len(values)
    return float(scipy.stats.t.isf(LEVEL / 2, n_units - 1)) * error


def at_thresholds(
    run: Run, dataset: str, method: str, thresholds: Sequence[float]
) -> list[Confusion]:
    """Return the counts of all held-out rows at each threshold, or [] if the run lacks them."""
    record, folds = run.datasets[dataset], run.probabilities(dataset, method)
    positive, n = record.positive_position, len(record.classes)
    if folds is None or positive is None:
        return []
    # By the number of thresholds that a row reaches, its true class, and its class if not flagged.
    counts = np.zeros((len(thresholds) + 1, n, n), dtype=np.int64)
    for _, true, scores in folds:
        reached = np.searchsorted(thresholds, scores[positive], side="right")
        np.add.at(counts, (reached, true, DecisionRule(np.inf, positive).classes(scores)), 1)
    matrices = counts.cumsum(axis=0)[:-1]
    matrices[:, :, positive] = counts.sum(axis=(0, 2)) - matrices.sum(axis=2)
    return [Confusion(matrix, positive) for matrix in matrices]
