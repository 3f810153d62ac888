"""The one rule that picks the method to use. The terminal, the report and predict all follow it."""

from dataclasses import dataclass, field

from rsclf.analysis.findings import Findings
from rsclf.metrics import COST, OutputKind
from rsclf.runs.records import DatasetRecord

# A class is rare if it has less than this much of an equal share: under 10% with two classes.
_RARE = 0.2
# An average precision is no worse than another if it reaches this share of it.
_NO_WORSE = 0.95
# A method is offered as the quick alternative if it takes at most this share of the time.
_QUICKER = 0.5


@dataclass(frozen=True)
class Advice:
    """Which method to use on one data set.

    ``best`` has the best score. ``method`` is the one to use, which may be another that is tied
    with it. If no method beats guessing, ``method`` is the best but is not recommended.
    """

    best: str
    method: str
    is_recommended: bool
    # Why ``method`` is preferred to the best: for its probabilities, its precision, or both.
    adds_probabilities: bool = False
    adds_precision: bool = False
    # Each method's average precision, if a class is rare.
    precisions: dict[str, float] = field(default_factory=dict)
    # A method that would serve as well, in much less time.
    quicker: str | None = None


def advise(findings: Findings, dataset: str) -> Advice | None:
    """Return the advice for a data set, or None if no method has a score there."""
    run, leaders = findings.run, findings.leaders[dataset]
    if not leaders.order:
        return None
    best = leaders.order[0]
    useful = [m for m in leaders.contenders if findings.guessing[dataset].is_passed_by(m)]
    if not useful:
        return Advice(best, best, is_recommended=False)

    def has_probabilities(method: str) -> bool:
        return run.results[dataset, method].answer is OutputKind.PROBABILITIES

    precisions = {}
    # Costs already say what a rare class is worth, so nothing else needs to stand in for that.
    if has_rare_class(run.datasets[dataset]) and findings.scores.metric != COST.name:
        precisions = findings.means(dataset, "average-precision")
    preferred = _precise_enough([m for m in useful if has_probabilities(m)], useful[0], precisions)
    preferred = preferred or _precise_enough(useful, useful[0], precisions)
    method = preferred[0]
    return Advice(
        best,
        method,
        is_recommended=True,
        adds_probabilities=has_probabilities(method) and not has_probabilities(best),
        adds_precision=precisions.get(method, 0) > precisions.get(best, 1),
        precisions=precisions,
        quicker=_quick_alternative(findings, dataset, method, preferred),
    )


def has_rare_class(record: DatasetRecord) -> bool:
    """Return whether the positive class is rare or, if there is none, any class is."""
    counts, positive = record.class_counts, record.positive_position
    fewest = min(counts) if positive is None else counts[positive]
    return fewest < _RARE * sum(counts) / len(counts)


def _precise_enough(methods: list[str], first: str, precisions: dict[str, float]) -> list[str]:
    """Return the methods whose average precision is no worse than each other's, or the first's."""
    highest = max(precisions.get(method, 0) for method in [first, *methods])
    return [method for method in methods if precisions.get(method, 0) >= _NO_WORSE * highest]


def _quick_alternative(
    findings: Findings, dataset: str, chosen: str, preferred: list[str]
) -> str | None:
    """Return the quickest preferred method that no other beats on both score and time."""
    scores = findings.scores
    timed = ((m, scores.seconds([dataset], m)) for m in findings.leaders[dataset].order)
    seconds = {method: time for method, time in timed if time is not None}

    def is_outdone(method: str) -> bool:
        return any(
            scores.merit(dataset, other) > scores.merit(dataset, method) and time <= seconds[method]
            for other, time in seconds.items()
        )

    limit = _QUICKER * seconds.get(chosen, float("inf"))
    quick = [m for m in preferred if m in seconds and seconds[m] < limit and not is_outdone(m)]
    return min(quick, key=seconds.__getitem__, default=None)
