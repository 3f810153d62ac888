"""The one rule that picks the method to use. The terminal, the report and predict all follow it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from rsclf.analysis.expected import Expected
from rsclf.analysis.findings import Findings
from rsclf.analysis.scores import Untestable
from rsclf.metrics import COST, OutputKind
from rsclf.runs.records import DatasetRecord, MethodRecord
from rsclf.support.text import decimal, listed

# A class is rare if it has less than this much of an equal share: under 10% with two classes.
_RARE = 0.2
# An average precision is no worse than another if it reaches this share of it.
_NO_WORSE = 0.95
# A method is offered as the quick alternative if it takes at most this share of the time.
_QUICKER = 0.5
# To hold no training rows, a tied method may give up this share of the lead over guessing. A tie
# alone is not enough: on a small table it can hide a wide gap.
_PRICE_OF_NO_ROWS = 0.02
_HOLD_ROWS = {
    "adaptive-kernel",
    "blend",
    "knn",
    "svm-rbf",
    "svm-poly",
    "rvm-poly",
    "fp-invsig-3",
    "fp-invsig-l",
}


@dataclass(frozen=True)
class Objection:
    """Why no method is recommended.

    ``claim`` can be followed by "on iris", and ``details`` is whole sentences.
    """

    claim: str
    details: str


@dataclass(frozen=True)
class Advice:
    """Which method to use on one data set.

    ``best`` has the best score. ``method`` is the one to use, which may be another that is tied
    with it. If there is an ``objection``, ``method`` is the best but is not recommended.
    """

    best: str
    method: str
    objection: Objection | None = None
    # The score of ``method`` to expect on new rows, or None and the reason that it is not known.
    expected: Expected | None = None
    why_no_expected: str = ""
    # Why ``method`` is preferred to the best. There may be several reasons.
    adds_probabilities: bool = False
    adds_precision: bool = False
    spares_rows: bool = False
    # If ``method`` holds training rows: the best that holds none and beats guessing, tied or not.
    without_rows: str | None = None
    # Each method's average precision, if a class is rare.
    precisions: dict[str, float] = field(default_factory=dict)
    # A method that would serve as well, in much less time.
    quicker: str | None = None

    @property
    def is_recommended(self) -> bool:
        return self.objection is None


def advise(findings: Findings, dataset: str) -> Advice | None:
    """Return the advice for a data set, or None if no method has a score there."""
    run, leaders = findings.run, findings.leaders[dataset]
    if not leaders.order:
        return None
    best = leaders.order[0]
    if objection := _objection(findings, dataset):
        return Advice(best, best, objection)

    def has_probabilities(method: str) -> bool:
        return run.results[dataset, method].answer is OutputKind.PROBABILITIES

    useful = [m for m in leaders.contenders if findings.guessing[dataset].is_passed_by(m)]
    precisions = {}
    # Costs already say what a rare class is worth, so nothing else needs to stand in for that.
    if has_rare_class(run.datasets[dataset]) and findings.scores.metric != COST.name:
        precisions = findings.means(dataset, "average-precision")
    preferred = _precise_enough([m for m in useful if has_probabilities(m)], useful[0], precisions)
    preferred = preferred or _precise_enough(useful, useful[0], precisions)
    method = _sparing_rows(findings, dataset, preferred)

    try:
        expected, why = findings.expected(dataset, leaders.picked_from(method)), ""
    except Untestable as reason:
        expected, why = None, str(reason)
    return Advice(
        best,
        method,
        expected=expected,
        why_no_expected=why,
        adds_probabilities=has_probabilities(method) and not has_probabilities(best),
        adds_precision=precisions.get(method, 0) > precisions.get(best, 1),
        spares_rows=method != preferred[0],
        without_rows=_without_rows(findings, dataset, method),
        precisions=precisions,
        quicker=_quick_alternative(findings, dataset, method, preferred),
    )


def _objection(findings: Findings, dataset: str) -> Objection | None:
    """Return why no method can be recommended, if that is so. Every such reason belongs here."""
    if misleads := findings.run.datasets[dataset].misleads:
        return Objection("the test as it was run misleads", misleads)
    leaders, guessing = findings.leaders[dataset], findings.guessing[dataset]
    results, methods = findings.run.results.values(), findings.run.methods
    failed = [one.method for one in results if one.dataset == dataset and one.status != "ok"]
    if failed and all(methods[one].use == "majority" for one in leaders.order):
        return Objection("only majority has a score", f"First get {listed(failed)} to run.")
    if not any(map(guessing.is_passed_by, leaders.contenders)):
        details = " ".join(_against_guessing(findings, dataset, leaders.order[0]))
        return Objection("no method clearly beats majority", details)
    return None


def _against_guessing(findings: Findings, dataset: str, best: str) -> Iterator[str]:
    """Yield sentences on how the best method falls short of beating guessing."""
    guessing, metric = findings.guessing[dataset], findings.metric_name
    if guessing.score is not None:
        yield f"Always guessing {findings.guess} scores {decimal(guessing.score)} in {metric}."
    if guessing.lead(best) == 0:
        yield "No method scores better."
    else:
        yield f"{best} has the best score, {decimal(findings.scores.mean(dataset, best))},"
        if guessing.why_untested:
            yield f"but its lead cannot be tested, because {guessing.why_untested}."
            return
        yield "but with this much data that could be luck."
    more = "rows" if findings.run.groups(dataset) is None else "groups"
    yield f"More {more}, or more informative columns, may help."


def is_users_class(record: MethodRecord) -> bool:
    """Return whether a method is named by its module and class, and not by the catalogue."""
    return ":" in record.use


def holds_rows(record: MethodRecord) -> bool | None:
    """Return whether a method's fitted model holds training rows, or None if that is unknown."""
    if is_users_class(record) or record.predictions is not None:
        return None
    if blends := record.grid.get("members") or list(filter(None, [record.params.get("members")])):
        return any(_HOLD_ROWS.intersection(members) for members in blends)
    return record.use in _HOLD_ROWS


def _sparing_rows(findings: Findings, dataset: str, preferred: list[str]) -> str:
    """Return the first method or, if it holds training rows, one nearly as good that holds none."""
    methods, scores, first = findings.run.methods, findings.scores, preferred[0]
    if not holds_rows(methods[first]):
        return first
    price = _PRICE_OF_NO_ROWS * (findings.guessing[dataset].lead(first) or 0)
    close = (
        m for m in preferred if scores.merit(dataset, first) - scores.merit(dataset, m) <= price
    )
    return next((m for m in close if holds_rows(methods[m]) is False), first)


def _without_rows(findings: Findings, dataset: str, chosen: str) -> str | None:
    """Return the best useful method that holds no training rows, if the chosen one holds them."""
    methods = findings.run.methods
    if not holds_rows(methods[chosen]):
        return None
    others = (m for m in findings.leaders[dataset].order if holds_rows(methods[m]) is False)
    return next(filter(findings.guessing[dataset].is_passed_by, others), None)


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
